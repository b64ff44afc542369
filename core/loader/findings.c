#include "loader/findings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void findings_add(struct findings *findings, tfp_log_level level, const char *plugin,
                  const char *format, ...) {
  char *message = NULL;
  va_list arguments;
  va_start(arguments, format);
  int size = vasprintf(&message, format, arguments);
  va_end(arguments);
  if (size < 0) {
    findings->failed = true;
    return;
  }
  struct finding finding = {level, arena_string(&findings->arena, plugin, strlen(plugin)),
                            arena_string(&findings->arena, message, (size_t)size)};
  free(message);
  if (finding.plugin == NULL || finding.message == NULL || !ARRAY_PUSH(&findings->list, finding)) {
    findings->failed = true;
  }
}

void findings_take(struct findings *findings, const char *plugin, tfp_status *status) {
  findings_add(findings, TFP_LOG_ERROR, plugin, "%s", status_message(status));
  status_clear(status);
}

void findings_free(struct findings *findings) {
  free(findings->list.items);
  arena_free(&findings->arena);
}
