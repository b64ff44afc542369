/* tfp_model_ops: which ops a model uses, what for, and which of them no plugin provides. */
#include "api/model.h"
#include "base/forks.h"
#include "exec/builtin.h"
#include "graph/fields.h"
#include "graph/stand_in.h"
#include "graph/usage.h"
#include "graph/wire.h"
#include "loader/registry.h"

#include <stdlib.h>

struct op_table {
  struct map by_name; /* of tfp_model_op */
  const tfp_model_op **list;
};

static tfp_code list_all(tfp_model *model, const struct op_usage *usage, struct op_table *table,
                         tfp_status *status) {
  struct arena *arena = &model->late_arena;
  tfp_model_op *ops = arena_zeroed(arena, usage->ops.count, sizeof *ops);
  table->list = arena_zeroed(arena, usage->ops.count + 1, sizeof *table->list);
  if (ops == NULL || table->list == NULL) {
    return status_no_memory(status);
  }
  for (size_t i = 0; i < usage->ops.count; i++) {
    const struct op_count *used = &usage->ops.items[i];
    size_t length = strlen(used->op);
    ops[i] = (tfp_model_op){arena_string(arena, used->op, length), (int64_t)used->count, 0, ""};
    if (ops[i].name == NULL || !map_put(&table->by_name, ops[i].name, length, &ops[i])) {
      return status_no_memory(status);
    }
    table->list[i] = &ops[i];
  }
  return TFP_OK;
}

static tfp_code mark_needed(const struct meta_graph *meta, enum root_kinds kind, uint32_t need,
                            struct op_table *table, tfp_status *status) {
  root_list roots = {0};
  struct op_usage usage = {0};
  tfp_code code = meta_graph_roots(meta, kind, &roots, status);
  if (code == TFP_OK && roots.count > 0) {
    code = op_usage_list(meta->graph_def, roots.items, roots.count, &usage, status);
  }
  for (size_t i = 0; code == TFP_OK && i < usage.ops.count; i++) {
    const struct op_count *used = &usage.ops.items[i];
    tfp_model_op *op = map_find(&table->by_name, used->op, strlen(used->op));
    op->needed |= need;
    op->count = need == TFP_NEEDED_TO_RUN ? (int64_t)used->count : op->count;
  }
  op_usage_free(&usage);
  free(roots.items);
  return code;
}

/* Importing needs a definition of each op outside the functions, even if it never runs: a
 * plugin's, or the model's own. */
static void mark_undefined_in_main_graph(const struct meta_graph *meta, struct op_table *table) {
  tfp_status ignored = {0};
  struct described_ops described = {meta->described_ops};
  struct wire graph = wire_open(meta->graph_def);
  for (tfp_bytes node; wire_next_bytes(&graph, GRAPH_NODE, &node);) {
    struct wire fields = wire_open(node);
    tfp_bytes name;
    tfp_model_op *op = wire_next_bytes(&fields, NODE_OP, &name)
                           ? map_find(&table->by_name, name.data, name.size)
                           : NULL;
    const struct op_def *def;
    if (op != NULL && op->needed == 0 && described_op(&described, name) == NULL &&
        op_def_find(op->name, &def, &ignored) != TFP_OK) {
      op->needed = TFP_NEEDED_TO_LOAD;
    }
  }
  described_ops_free(&described);
  status_clear(&ignored);
}

static tfp_code check_available(const char *name, tfp_status *status) {
  const struct op_def *def;
  tfp_code code = op_def_find(name, &def, status);
  if (code != TFP_OK) {
    return code == TFP_NOT_FOUND ? FAIL(status, TFP_NOT_FOUND, "no plugin provides it") : code;
  }
  const tfp_kernel *const *kernels;
  size_t count;
  TRY(registry_kernels(name, &kernels, &count, status));
  if (count == 0 && role_of(def) == ROLE_KERNEL) {
    return FAIL(status, TFP_NOT_FOUND, "no plugin has a kernel for it");
  }
  return TFP_OK;
}

static tfp_code explain_missing(tfp_model *model, struct op_table *table, tfp_status *status) {
  for (size_t i = 0; i < table->by_name.capacity; i++) {
    tfp_model_op *op = table->by_name.entries[i].value;
    tfp_status lack = {0};
    if (table->by_name.entries[i].key == NULL || check_available(op->name, &lack) == TFP_OK) {
      continue;
    }
    const char *reason = status_message(&lack);
    op->missing = arena_string(&model->late_arena, reason, strlen(reason));
    status_clear(&lack);
    if (op->missing == NULL) {
      return status_no_memory(status);
    }
  }
  return TFP_OK;
}

static tfp_code fill_table(tfp_model *model, struct op_usage *usage, struct op_table *table,
                           tfp_status *status) {
  const struct meta_graph *meta = &model->meta;
  TRY(op_usage_list(meta->graph_def, NULL, 0, usage, status));
  TRY(list_all(model, usage, table, status));
  TRY(mark_needed(meta, ROOTS_OF_SIGNATURES, TFP_NEEDED_TO_RUN, table, status));
  TRY(mark_needed(meta, ROOTS_OF_LOADING, TFP_NEEDED_TO_LOAD, table, status));
  mark_undefined_in_main_graph(meta, table);
  return explain_missing(model, table, status);
}

const tfp_model_op *const *tfp_model_ops(tfp_model *model, TF_Status *status) {
  if (api_enter(model, "model", status) != TFP_OK) {
    return NULL;
  }
  tfp_status *own = own_status(status);
  struct op_usage usage = {0};
  struct op_table table = {0};
  mutex_lock(&model->lock);
  if (model->ops == NULL && fill_table(model, &usage, &table, own) == TFP_OK) {
    model->ops = table.list;
  }
  const tfp_model_op *const *ops = model->ops;
  mutex_unlock(&model->lock);
  meta_graph_damaged(&model->meta, own);
  map_free(&table.by_name);
  op_usage_free(&usage);
  return ops;
}
