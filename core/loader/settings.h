/* What the sections and keys of a config mean. */
#ifndef CORE_LOADER_SETTINGS_H
#define CORE_LOADER_SETTINGS_H

#include "loader/catalog.h"

/* Lays a file, whose path is absolute, over what earlier ones said. */
tfp_code settings_apply(struct catalog *catalog, const struct ini_file *file, tfp_status *status);

/* The last line that sets a key, or NULL. */
const struct ini_line *settings_line(const struct catalog *catalog, const char *section,
                                     const char *key);

/* The keys that the core takes under any [plugin.NAME], ended by NULL. */
extern const char *const settings_plugin_keys[];
/* By enum verify_mode. */
extern const char *const settings_verify_names[];

#endif
