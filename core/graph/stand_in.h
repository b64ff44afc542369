/* A SavedModel describes the ops of its graph. Where no plugin has one, that description stands in
 * for it: such nodes load, and fail only in a run that needs them. */
#ifndef CORE_GRAPH_STAND_IN_H
#define CORE_GRAPH_STAND_IN_H

#include "graph/node.h"

/* Zero, plus an OpList, is ready. */
struct described_ops {
  tfp_bytes list;
  bool is_indexed;
  struct map by_name;
  struct arena arena;
};

/* The OpDef of that name, or NULL. */
const tfp_bytes *described_op(struct described_ops *ops, tfp_bytes name);
void described_ops_free(struct described_ops *ops);

/* It lasts as long as the decoder's results. */
tfp_code stand_in_create(tfp_bytes proto, struct attr_decoder *decoder, const struct op_def **def,
                         tfp_status *status);
bool is_stand_in(const struct op_def *def);

#endif
