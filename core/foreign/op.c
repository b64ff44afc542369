#include "foreign/op.h"

#include "foreign/client.h"
#include "foreign/tables.h"
#include "graph/export.h"
#include "graph/wire.h"
#include "op/call.h"
#include "op/spec.h"

#include <stdlib.h>

enum { OP_DEF_DEPRECATION = 8, OP_DEF_IS_AGGREGATE = 16, OP_DEF_ALLOWS_UNINITIALIZED_INPUT = 19 };
enum { DEPRECATION_VERSION = 1, DEPRECATION_EXPLANATION = 2 };

/* A shape function expects the shape of what a reference holds, as it gets in a graph. */
static bool sees_handles_for_references(tfp_call *call) {
  const struct op_use *use = call_of(call)->use;
  return use->source != NULL && (use->def->flags & TFP_OP_TAKES_VARIABLES) != 0;
}

static tfp_code infer(tfp_call *call) {
  const TF_OpDefinitionBuilder *op = call->data;
  /* TensorFlow runs an eager op without asking for its shapes, and nothing here relies on them. */
  bool is_eager = call_of(call)->use->name == NULL && !call_of(call)->on_facts;
  if (op->infer == NULL || is_eager || sees_handles_for_references(call)) {
    return TFP_OK;
  }
  return CLIENT_CALL(call->status, op->infer, (TF_ShapeInferenceContext *)call);
}

static bool has_resource(const struct arg_def *args, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    if (args[i].dtype == TFP_RESOURCE) {
      return true;
    }
  }
  return false;
}

static tfp_code complete_table(TF_OpDefinitionBuilder *op, tfp_status *status) {
  if (op->name.failed || op->inputs.failed || op->outputs.failed || op->attrs.failed ||
      op->deprecation.failed) {
    return status_no_memory(status);
  }
  op->table = (tfp_op){TFP_OP_SIZE,
                       text_string(&op->name),
                       text_string(&op->inputs),
                       text_string(&op->outputs),
                       text_string(&op->attrs),
                       op->table.flags | TFP_OP_PUBLIC,
                       op,
                       infer};
  const char *problem = table_types[TABLE_OP].complete(&op->table);
  if (problem != NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "%s", problem);
  }
  struct arena arena = {0};
  struct op_def def;
  tfp_code code = spec_parse(&op->table, &arena, &def, status);
  if (code == TFP_OK &&
      (has_resource(def.inputs, def.input_count) || has_resource(def.outputs, def.output_count))) {
    op->table.flags |= TFP_OP_STATEFUL;
  }
  for (int32_t i = 0; code == TFP_OK && i < def.input_count; i++) {
    op->table.flags |= def.inputs[i].is_ref ? TFP_OP_STATEFUL | TFP_OP_TAKES_VARIABLES : 0;
  }
  arena_free(&arena);
  return code;
}

static bool are_alike(const tfp_op *one, const tfp_op *other) {
  return strcmp(one->inputs, other->inputs) == 0 && strcmp(one->outputs, other->outputs) == 0 &&
         strcmp(one->attrs, other->attrs) == 0 && one->flags == other->flags;
}

tfp_code foreign_op_register(TF_OpDefinitionBuilder *op, tfp_status *status) {
  tfp_code code = complete_table(op, status);
  const tfp_op *earlier = code == TFP_OK ? foreign_find(TABLE_OP, op->table.name) : NULL;
  /* A library's constructor may have called its TF_InitKernel already. */
  if (earlier != NULL && !are_alike(earlier, &op->table)) {
    code = FAIL(status, TFP_ALREADY_EXISTS, "it has been defined differently before");
  }
  if (code == TFP_OK && earlier == NULL) {
    code = foreign_register(TABLE_OP, &op->table, status);
  }
  if (code != TFP_OK) {
    status_add_context(status, "the definition of op %s", text_string(&op->name));
    foreign_note_failure(status);
  }
  if (code != TFP_OK || earlier != NULL) {
    foreign_op_destroy(op);
  }
  return code;
}

void foreign_op_destroy(TF_OpDefinitionBuilder *op) {
  text_free(&op->name);
  text_free(&op->inputs);
  text_free(&op->outputs);
  text_free(&op->attrs);
  text_free(&op->deprecation);
  free(op);
}

void foreign_op_encode(const struct op_def *def, struct text *out) {
  op_def_encode(def, out);
  if (def->op == NULL || def->op->infer != infer) {
    return;
  }
  const TF_OpDefinitionBuilder *op = def->op->data;
  if (op->deprecated_since != 0 || op->deprecation.size > 0) {
    size_t mark = wire_begin(out, OP_DEF_DEPRECATION);
    wire_put_int(out, DEPRECATION_VERSION, op->deprecated_since);
    wire_put_string(out, DEPRECATION_EXPLANATION, text_string(&op->deprecation));
    wire_end(out, mark);
  }
  if (op->is_aggregate) {
    wire_put_int(out, OP_DEF_IS_AGGREGATE, 1);
  }
  if (op->allows_uninitialized_input) {
    wire_put_int(out, OP_DEF_ALLOWS_UNINITIALIZED_INPUT, 1);
  }
}
