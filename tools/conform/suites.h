/* The parts of the suite, and the plugin that they check. */
#ifndef TOOLS_CONFORM_SUITES_H
#define TOOLS_CONFORM_SUITES_H

#include "check.h"
#include "loader/tables.h"

/* Each field is set by a required check. */
struct candidate {
  const tfp_plugin *theirs;
  tfp_plugin descriptor; /* the checked copy */
  struct arena arena;
};
extern struct candidate candidate;

/* Loads the file and checks what needs no `init`. */
void check_descriptor(void);
void print_manifest(void);
/* Starts the host with the plugin in it. */
void check_startup(void);

/* After check_startup: the host's own copy of the plugin's table, or NULL past the last. */
const void *registered_table(enum table_kind kind, uint32_t index);

void check_devices(void);
/* The part of those that is for a driver with TFP_DEVICE_ARRAYS. */
void check_arrays(const char *group, const struct tfp_device_driver *driver);
void check_filesystems(void);
void check_kernels(void);
void check_gradients(void);
void check_wrappers(void);
void check_transports(void);

/* The check of an entry for the host's own arithmetic, such as TFP_GRADIENT_SUM. NULL for an op's.
 */
check_body arithmetic_check(const char *name);
/* For those checks and the other gradients'; context_destroy ends it. */
struct context *gradient_context(void);

#endif
