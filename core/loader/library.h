/* Opens plugin files. One thread at a time, because libltdl has no locks. */
#ifndef CORE_LOADER_LIBRARY_H
#define CORE_LOADER_LIBRARY_H

#include "base/status.h"
#include "loader/ini.h"

#include <stdbool.h>
#include <tf_plugin/plugin.h>

struct library_request {
  const char *path;           /* absolute */
  const struct ini_line *pin; /* its value is 64 hex digits; NULL checks nothing */
  bool sealed;                /* with a pin: load a copy that cannot change after it is hashed */
  bool trust_any_writer;      /* accept a file that every user may change */
};

/* Returns the plugin's own descriptor, unchecked. No code of the file runs before its pin has been
 * checked. A file is mapped once, however it is reached, and never unloaded. */
tfp_code library_open(const struct library_request *request, const tfp_plugin **descriptor,
                      tfp_status *status);

bool library_is_same_file(const char *path, const char *other_path);

#endif
