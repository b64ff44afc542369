#include "graph/stand_in.h"

#include "graph/fields.h"
#include "graph/signature.h"

static const tfp_op stand_in = {TFP_OP_SIZE, ""};

/* What it cannot read, or finds no memory for, stays undescribed. */
static void index_ops(struct described_ops *ops) {
  struct wire list = wire_open(ops->list);
  for (tfp_bytes proto; wire_next_bytes(&list, OP_LIST_OP, &proto);) {
    struct wire fields = wire_open(proto);
    tfp_bytes name;
    tfp_bytes *kept = arena_copy(&ops->arena, &proto, sizeof proto);
    if (kept != NULL && wire_next_bytes(&fields, OP_DEF_NAME, &name)) {
      map_put(&ops->by_name, name.data, name.size, kept);
    }
  }
  ops->is_indexed = true;
}

const tfp_bytes *described_op(struct described_ops *ops, tfp_bytes name) {
  if (!ops->is_indexed) {
    index_ops(ops);
  }
  return map_find(&ops->by_name, name.data, name.size);
}

void described_ops_free(struct described_ops *ops) {
  map_free(&ops->by_name);
  arena_free(&ops->arena);
}

tfp_code stand_in_create(tfp_bytes proto, struct attr_decoder *decoder, const struct op_def **def,
                         tfp_status *status) {
  struct op_def *decoded = NULL;
  TRY(op_def_decode(proto, decoder, decoder->owner->arena, &decoded, status));
  decoded->op = &stand_in;
  /* So that nothing tries to fold it. */
  decoded->flags = TFP_OP_STATEFUL;
  *def = decoded;
  return TFP_OK;
}

bool is_stand_in(const struct op_def *def) {
  return def->op == &stand_in;
}
