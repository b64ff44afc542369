/* What the sections and keys of a config mean. */
#ifndef CORE_LOADER_SETTINGS_H
#define CORE_LOADER_SETTINGS_H

#include "loader/catalog.h"

/* Lays a file, whose path is absolute, over what earlier ones said. */
tfp_code settings_apply(struct catalog *catalog, const struct ini_file *file, tfp_status *status);

#endif
