/* Plugins that a call names, in place of the config. Safe from any thread. */
#ifndef CORE_LOADER_BY_CALL_H
#define CORE_LOADER_BY_CALL_H

#include "loader/inventory.h"

#include <tf_plugin/plugin.h>

/* What it provides. The names last as long as the process. */
struct called_plugin {
  struct name_list ops;
  struct name_list schemes;
};

/* Opens the file at an absolute path, once the registry has started. If the config has a section
 * for that file, the section rules. Otherwise ALREADY_EXISTS if it claims another plugin's scheme
 * or device type. */
tfp_code loader_open_file(const char *path, struct called_plugin *plugin, tfp_status *status);

/* Registers tables of the program's own. It needs no started registry, so that a constructor does
 * not make the process read its config before `main`. */
tfp_code loader_add_tables(const tfp_plugin *descriptor, tfp_status *status);

#endif
