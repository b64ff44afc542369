#include "base/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const char *const level_names[] = {
    [TFP_LOG_ERROR] = "error",
    [TFP_LOG_WARNING] = "warning",
    [TFP_LOG_INFO] = "info",
    [TFP_LOG_DEBUG] = "debug",
};

static pthread_once_t threshold_once = PTHREAD_ONCE_INIT;
static tfp_log_level threshold;

static void read_threshold(void) {
  const char *wanted = secure_getenv("TFPLUG_LOG");
  for (tfp_log_level level = TFP_LOG_ERROR; wanted != NULL && level <= TFP_LOG_DEBUG; level++) {
    if (strcasecmp(wanted, level_names[level]) == 0) {
      threshold = level;
    }
  }
}

bool log_enabled(tfp_log_level level) {
  pthread_once(&threshold_once, read_threshold);
  return level >= TFP_LOG_ERROR && level <= threshold;
}

void log_message(tfp_log_level level, const char *format, ...) {
  if (!log_enabled(level)) {
    return;
  }
  va_list arguments;
  va_start(arguments, format);
  flockfile(stderr);
  fprintf(stderr, "tfplug %s: ", level_names[level]);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  funlockfile(stderr);
  va_end(arguments);
}
