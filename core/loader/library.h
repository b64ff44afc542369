/* Opens plugin files. One thread at a time, because libltdl has no locks. */
#ifndef CORE_LOADER_LIBRARY_H
#define CORE_LOADER_LIBRARY_H

#include "base/status.h"
#include "loader/pin.h"

#include <stdbool.h>
#include <tf_plugin/plugin.h>

struct library_request {
  const char *path;           /* absolute */
  const struct ini_line *pin; /* its value is 64 hex digits; NULL checks nothing */
  const char *pin_command;    /* with a pin: for the message about a stale one */
  bool sealed;                /* with a pin: load a copy that cannot change after it is hashed */
  bool trust_any_writer;      /* accept a file that every user may change */
  const char *name;           /* for a library that has none of its own; may be NULL */
  bool by_call;               /* the program named the file, and no config did */
  bool is_bridged;            /* no plugin, but the library that one asks for */
};

/* A flag of the descriptors that an adapter makes. Their lists of tables work only on the thread
 * that got them, and only until it loads another library. */
#define PLUGIN_ADAPTED (UINT32_C(1) << 31)

/* Turns libraries that were written to another interface into plugins. */
struct library_adapter {
  /* Called with a verified file before it is mapped, and so before its constructors run. */
  tfp_code (*begin)(int file, const struct library_request *request, tfp_status *status);
  /* Called after every attempt, with its code, and returns the final one. `handle`, libltdl's, is
   * NULL unless the file is mapped and has no descriptor. It may then supply one. */
  tfp_code (*end)(tfp_code code, void *handle, const struct library_request *request,
                  const tfp_plugin **descriptor, tfp_status *status);
};

/* Call it before any library is opened. */
void library_use_adapter(const struct library_adapter *adapter);

/* Returns the plugin's own descriptor, unchecked. No code of the file runs before its pin has been
 * checked. A file is mapped once, however it is reached, and never unloaded. */
tfp_code library_open(const struct library_request *request, const tfp_plugin **descriptor,
                      tfp_status *status);

/* The same for a bridged library. `*address` is NULL if it has no such symbol. */
tfp_code library_find_symbol(const struct library_request *request, const char *symbol,
                             void **address, tfp_status *status);

/* The SHA-256 of a file that library_open would go on to hash. */
tfp_code library_digest(const struct library_request *request, char digest[PIN_DIGITS + 1],
                        tfp_status *status);

bool library_is_same_file(const char *path, const char *other_path);

#endif
