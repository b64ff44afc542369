/* Plugins' passes, as tf_plugin/pass.h describes them. */
#ifndef CORE_EXEC_REWRITE_H
#define CORE_EXEC_REWRITE_H

#include "exec/ir_export.h"

/* Offers a freshly inlined graph to the passes. If they change it, its compilation starts over from
 * their result, and `*graph` becomes a new one with the same arguments and results. */
tfp_code rewrite_by_plugins(tfp_graph **graph, const struct boundary *boundary, tfp_status *status);

#endif
