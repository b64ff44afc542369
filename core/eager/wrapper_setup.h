/* Adds wrapper devices to a context, and ends them. */
#ifndef CORE_EAGER_WRAPPER_SETUP_H
#define CORE_EAGER_WRAPPER_SETUP_H

#include "eager/wrapper.h"
#include "loader/wrapper_definition.h"

/* NULL if memory ran out. */
const char *wrapper_full_name(const struct wrapper_definition *definition, struct arena *arena);

/* Those that the config defines, children first. A cycle is INVALID_ARGUMENT. */
tfp_code wrappers_open_configured(struct context *context, tfp_status *status);
/* Whether their children exist, without creating any: that could write a file. */
tfp_code wrappers_check_configured(const struct device_set *devices, tfp_status *status);
/* When nothing uses the context any more. */
void wrappers_close(struct context *context);

/* One more device of a plugin's type, from the lines of a config section. It gets the next free
 * ordinal, and is borrowed from the context. */
tfp_code wrapper_add(struct context *context, const char *type, const char *settings,
                     tfp_wrapper_device **wrapper, tfp_status *status);

/* A client's own device, which has a full name and no children. It takes `state` only on success.
 * INVALID_ARGUMENT; ALREADY_EXISTS. */
tfp_code wrapper_add_custom(struct context *context, const char *name, const tfp_wrapper *table,
                            const struct custom_hooks *hooks, void *state, tfp_status *status);

#endif
