/* The process's config as a whole, for an operator: what it says, and what is wrong with it. Both
 * open the enabled plugins, and need registry_start as inventory_list does. */
#ifndef CORE_LOADER_AUDIT_H
#define CORE_LOADER_AUDIT_H

#include "loader/findings.h"

tfp_code audit_check(struct findings *findings, tfp_status *status);

/* The strings last as long as the process. */
struct setting {
  const char *plugin; /* "" for [core] */
  const char *section;
  const char *key;
  const char *value; /* "" if it is secret */
  bool is_secret;
  const char *path; /* of the line that gives it; "" for a default */
  int line;
};

/* Zero is empty. */
struct settings {
  struct arena arena;
  ARRAY_OF(struct setting) list;
};

/* Every key that counts, section by section: those of the core with their defaults, and the options
 * that the config sets. The caller frees the list and the arena, after a failure too. */
tfp_code audit_settings(struct settings *settings, tfp_status *status);

#endif
