/* Where a read is costly, a model's weights are read while it loads, in the order of the file. But
 * exports often hold variables that no signature uses, and those stay where they are. */
#ifndef CORE_MODEL_PREFETCH_H
#define CORE_MODEL_PREFETCH_H

#include "exec/session.h"
#include "model/meta_graph.h"

/* Whether `prefetch_weights` can find the weights. It knows only resource variables. */
bool prefetch_applies(const struct graph *graph);

/* For after the restore op, if that ran under `shard_begin_deferring`. */
tfp_code prefetch_weights(const struct meta_graph *meta, struct session *session,
                          tfp_status *status);

#endif
