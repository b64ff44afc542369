/* A plugin's own keys in the config. */
#ifndef CORE_LOADER_OPTIONS_H
#define CORE_LOADER_OPTIONS_H

#include "loader/ini.h"

#include <tf_plugin/host.h>

/* The last line that sets the key, or NULL. */
const struct ini_line *options_line(const tfp_options *options, const char *key);

/* tfp_host.option, option_bool and option_int. */
const char *options_string(const tfp_options *options, const char *key);
tfp_code options_bool(const tfp_options *options, const char *key, int32_t *value,
                      tfp_status *status);
tfp_code options_int(const tfp_options *options, const char *key, int64_t lowest, int64_t highest,
                     int64_t *value, tfp_status *status);

#endif
