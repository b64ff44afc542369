/* What a check or an edit has to tell an operator. */
#ifndef CORE_LOADER_FINDINGS_H
#define CORE_LOADER_FINDINGS_H

#include "base/arena.h"
#include "base/array.h"
#include "base/status.h"

#include <tf_plugin/host.h>

struct finding {
  tfp_log_level level; /* ERROR, WARNING or INFO */
  const char *plugin;  /* or "" */
  const char *message;
};

/* Zero is empty. If memory runs out it sets `failed`, so one check at the end is enough. */
struct findings {
  struct arena arena;
  ARRAY_OF(struct finding) list;
  bool failed;
};

void findings_add(struct findings *findings, tfp_log_level level, const char *plugin,
                  const char *format, ...) TFP_PRINTF(4, 5);
/* Adds the message of a failed status as an error, and clears the status. */
void findings_take(struct findings *findings, const char *plugin, tfp_status *status);
void findings_free(struct findings *findings);

#endif
