/* ops.h: defining an op. */
#include "api/internal.h"
#include "foreign/op.h"

#include <stdlib.h>

TF_OpDefinitionBuilder *TF_NewOpDefinitionBuilder(const char *op_name) {
  TF_OpDefinitionBuilder *builder = calloc(1, sizeof *builder);
  if (builder != NULL) {
    text_format(&builder->name, "%s", op_name);
  }
  return builder;
}

void TF_RegisterOpDefinition(TF_OpDefinitionBuilder *builder, TF_Status *status) {
  foreign_op_register(builder, api_status(status));
}

void TF_DeleteOpDefinitionBuilder(TF_OpDefinitionBuilder *builder) {
  if (builder != NULL) {
    foreign_op_destroy(builder);
  }
}

static void add_item(struct text *list, const char *spec) {
  text_format(list, "%s%s", list->size == 0 ? "" : "; ", spec);
}

void TF_OpDefinitionBuilderAddAttr(TF_OpDefinitionBuilder *builder, const char *spec) {
  add_item(&builder->attrs, spec);
}

void TF_OpDefinitionBuilderAddInput(TF_OpDefinitionBuilder *builder, const char *spec) {
  add_item(&builder->inputs, spec);
}

void TF_OpDefinitionBuilderAddOutput(TF_OpDefinitionBuilder *builder, const char *spec) {
  add_item(&builder->outputs, spec);
}

/* As in TensorFlow, these four only ever turn their property on. */

void TF_OpDefinitionBuilderSetIsStateful(TF_OpDefinitionBuilder *builder, bool is_stateful) {
  builder->table.flags |= is_stateful ? TFP_OP_STATEFUL : 0;
}

void TF_OpDefinitionBuilderSetIsCommutative(TF_OpDefinitionBuilder *builder, bool is_commutative) {
  builder->table.flags |= is_commutative ? TFP_OP_COMMUTATIVE : 0;
}

void TF_OpDefinitionBuilderSetIsAggregate(TF_OpDefinitionBuilder *builder, bool is_aggregate) {
  builder->is_aggregate |= is_aggregate;
}

void TF_OpDefinitionBuilderSetAllowsUninitializedInput(TF_OpDefinitionBuilder *builder,
                                                       bool allows) {
  builder->allows_uninitialized_input |= allows;
}

void TF_OpDefinitionBuilderDeprecated(TF_OpDefinitionBuilder *builder, int version,
                                      const char *explanation) {
  builder->deprecated_since = version;
  text_free(&builder->deprecation);
  text_format(&builder->deprecation, "%s", explanation);
}

void TF_OpDefinitionBuilderSetShapeInferenceFunction(
    TF_OpDefinitionBuilder *builder,
    void (*function)(TF_ShapeInferenceContext *context, TF_Status *status)) {
  builder->infer = function;
}
