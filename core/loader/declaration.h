/* The options that a plugin declares, in its descriptor and in its manifest. */
#ifndef CORE_LOADER_DECLARATION_H
#define CORE_LOADER_DECLARATION_H

#include "loader/ini.h"

#include <tf_plugin/plugin.h>

/* No string of an option is NULL. */
struct declaration {
  bool exists; /* without one, the plugin gets any key */
  const tfp_option *options;
  size_t count;
};

/* The results point into the arena. `descriptor` is a checked copy. */
tfp_code declaration_describe(struct arena *arena, const tfp_plugin *descriptor,
                              struct declaration *declaration, tfp_status *status);
tfp_code declaration_read(struct arena *arena, const struct ini_file *manifest,
                          struct declaration *declaration, tfp_status *status);
/* Continues a manifest whose last section is [manifest]. */
void declaration_write(const struct declaration *declaration, struct text *text);

/* NULL if there is none. */
const tfp_option *declaration_find(const struct declaration *declaration, const char *key);

/* The values that an option takes, in words: "yes or no". */
void option_describe_values(const tfp_option *option, struct text *text);
/* INVALID_ARGUMENT, with the line's place, unless the option takes its value. */
tfp_code option_check_value(const tfp_option *option, const struct ini_line *line,
                            tfp_status *status);

#endif
