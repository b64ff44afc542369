/* An operator's changes to the config, and the check of its pins. These read the config afresh, and
 * run no plugin's code. */
#ifndef CORE_LOADER_EDIT_H
#define CORE_LOADER_EDIT_H

#include "loader/findings.h"
#include "loader/inventory.h"

enum edit_action { EDIT_ENABLE, EDIT_DISABLE, EDIT_PIN, EDIT_UNPIN, EDIT_ACTION_COUNT };

/* Changes `path`, or the main file if that is NULL, for all the plugins or for none. After success
 * there is a finding for each: an error if the edit is made but has no effect. */
tfp_code edit_config(enum edit_action action, struct name_list plugins, const char *path,
                     struct findings *findings, tfp_status *status);

/* Compares the files of these plugins, or of all if none is named, with their pins. */
tfp_code verify_pins(struct name_list plugins, struct findings *findings, tfp_status *status);

#endif
