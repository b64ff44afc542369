/* What the plugins offer. A lookup opens the plugins whose manifests promise an answer.
 *
 * Safe from any thread. The tables are the core's own full-sized copies, checked, and last as long
 * as the process. So do the lists. `type_attr`, `destroy` and `close` have defaults; the other
 * optional slots stay NULL, so that their callers can skip work. */
#ifndef CORE_LOADER_REGISTRY_H
#define CORE_LOADER_REGISTRY_H

#include "base/status.h"
#include "loader/limits.h"
#include "loader/wrapper_definition.h"

#include <tf_plugin/device.h>
#include <tf_plugin/filesystem.h>
#include <tf_plugin/fusion.h>
#include <tf_plugin/gradient.h>
#include <tf_plugin/kernel.h>
#include <tf_plugin/pass.h>
#include <tf_plugin/plugin.h>
#include <tf_plugin/transport.h>
#include <tf_plugin/wrapper.h>

/* Reads the config and the manifests, registers `builtin` (the core's own ops), and opens the
 * plugins that cannot wait. Only the first call does anything; later ones repeat its outcome,
 * unless that was a passing failure. */
tfp_code registry_start(const tfp_host *host, const tfp_plugin *builtin, tfp_status *status);

/* The config's key `checksums`, or NULL. */
const char *registry_checksums(void);
/* The config's key `strict_placement`. */
bool registry_strict_placement(void);
/* All that it points to lasts as long as the process. */
struct model_limits registry_model_limits(void);

/* NOT_FOUND if no plugin knows the op. If one does but is off or failed to load,
 * FAILED_PRECONDITION with the plugin, the reason and the remedy. */
tfp_code registry_op(const char *name, const tfp_op **op, tfp_status *status);

/* The kernels of an op, for all device types, best first. There may be none. */
tfp_code registry_kernels(const char *op, const tfp_kernel *const **kernels, size_t *count,
                          tfp_status *status);

/* For two of those that both fit a node: FAILED_PRECONDITION if no priority settles it. */
tfp_code registry_check_kernel_tie(const tfp_kernel *best, const tfp_kernel *rival,
                                   tfp_status *status);
/* The name of the plugin that one of those is from. */
const char *registry_kernel_plugin(const tfp_kernel *kernel);
/* Continues a message with each plugin that has a kernel for the op, but is off or has failed. */
void registry_describe_absent_kernels(const char *op, struct text *text);

/* Fails like registry_op. */
tfp_code registry_gradient(const char *op, const tfp_gradient **gradient, tfp_status *status);

/* The patterns of all enabled plugins, for all device types, by ascending stage. */
tfp_code registry_fusions(const tfp_fusion *const **fusions, size_t *count, tfp_status *status);

/* The passes of all enabled plugins, for all device types, by name. */
tfp_code registry_passes(const tfp_pass *const **passes, size_t *count, tfp_status *status);

/* The ops of all enabled plugins, by name. Of several with one name, the first is in force. */
tfp_code registry_ops(const tfp_op *const **ops, size_t *count, tfp_status *status);

/* The drivers of all enabled plugins, one for each type, by name. A plugin that fails to load is
 * skipped. Two that claim a type with the same priority are FAILED_PRECONDITION. */
tfp_code registry_drivers(const tfp_device_driver *const **drivers, size_t *count,
                          tfp_status *status);
/* Fails like registry_op. */
tfp_code registry_driver(const char *type, const tfp_device_driver **driver, tfp_status *status);

/* Fails like registry_op. The table's optional slots may be NULL. */
tfp_code registry_wrapper(const char *type, const tfp_wrapper **wrapper, tfp_status *status);
/* Checks a client's settings for such a wrapper against the options that its plugin declares. */
tfp_code registry_review_wrapper(const struct wrapper_definition *definition, tfp_status *status);
/* The wrapper devices that the config defines for plugins that load, by type and ordinal. */
tfp_code registry_wrapper_definitions(const struct wrapper_definition *const **definitions,
                                      size_t *count, tfp_status *status);

/* Fails like registry_op. `scheme` is in lower case. */
tfp_code registry_filesystem(const char *scheme, const tfp_filesystem **filesystem,
                             tfp_status *status);

/* The transport of the enabled plugin with the highest priority, or NULL if none has one.
 * FAILED_PRECONDITION if that plugin does not load, or another is level with it. */
tfp_code registry_transport(const tfp_transport **transport, tfp_status *status);

#endif
