/* The library that a bridge plugin loads: its two keys in the config, and its pin. */
#ifndef CORE_LOADER_BRIDGE_H
#define CORE_LOADER_BRIDGE_H

#include "loader/catalog.h"
#include "loader/library.h"

#define BRIDGE_PATH_KEY "library"
#define BRIDGE_PIN_KEY "library_sha256"
/* Takes the manifest's `library` and the plugin's name. */
#define BRIDGE_ADVICE "install %s and put \"" BRIDGE_PATH_KEY " = ITS-PATH\" under [plugin.%s]"

bool bridge_has_key(const struct plugin *plugin, const char *key);
tfp_code bridge_check_line(const struct ini_line *line, tfp_status *status);

/* The path is NULL unless the plugin is a bridge and the config names its library. The pin is set
 * whatever `verify` says. */
struct library_request bridge_request(const struct plugin *plugin);
/* FAILED_PRECONDITION if the config demands pins, and the library has none. */
tfp_code bridge_check_pinned(struct catalog *catalog, const struct plugin *plugin,
                             tfp_status *status);

/* tfp_host.open_library. */
tfp_code bridge_open_library(const tfp_options *options, const char *symbol, void **address,
                             tfp_status *status);

#endif
