/* The commands that messages tell people to run. */
#ifndef CORE_LOADER_ADVICE_H
#define CORE_LOADER_ADVICE_H

#include "loader/catalog.h"

/* A shell command, in the catalog's arena, that does `tfplug plugins ACTION` to this process's
 * config from any shell. `line` is the one that it has to change, or NULL. Never NULL. */
const char *advice_command(struct catalog *catalog, const char *action, const struct plugin *plugin,
                           const struct ini_line *line);

#endif
