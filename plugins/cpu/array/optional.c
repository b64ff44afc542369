/* Optionals, in which the branches of an If leave values for its gradient. */
#include "cpu/array/families.h"
#include "cpu/array/tuple.h"

/* One with no value has no items. */
static const tfp_object_type optional_type = {TFP_OBJECT_TYPE_SIZE, "tensorflow::data::Optional",
                                              tuple_destroy};

static tfp_code run_wrap(tfp_call *call) {
  return tuple_of_inputs(call, &optional_type);
}

static tfp_code infer_has_value(tfp_call *call) {
  TRY(expect_scalar(call, 0, "optional"));
  return infer_scalars(call);
}

static tfp_code run_has_value(tfp_call *call) {
  const struct tuple *tuple;
  TRY(tuple_at(call, &optional_type, 0, &tuple));
  *(uint8_t *)call->outputs[0]->data = tuple->count > 0;
  return TFP_OK;
}

static tfp_code infer_value(tfp_call *call) {
  const tfp_attr *shapes = attr_of(call->attrs, "output_shapes");
  if (shapes->count != call->output_count) {
    return INVALID(call, "output_shapes and output_types differ in length");
  }
  for (int32_t i = 0; i < call->output_count; i++) {
    TRY(set_shape(call, i, shapes->shapes[i]));
  }
  return expect_scalar(call, 0, "optional");
}

static tfp_code run_value(tfp_call *call) {
  const struct tuple *tuple;
  TRY(tuple_at(call, &optional_type, 0, &tuple));
  return tuple->count == 0 ? INVALID(call, "the optional has no value")
                           : tuple_to_outputs(call, tuple);
}

static const struct cpu_op ops[] = {
    {CPU_OP("OptionalFromValue", "components: Toutput_types", "optional: variant",
            "Toutput_types: list(type) >= 1"),
     .op.infer = infer_scalars, .kernel.run = run_wrap},
    {CPU_OP("OptionalGetValue", "optional: variant", "components: output_types",
            "output_types: list(type) >= 1; output_shapes: list(shape) >= 1"),
     .op.infer = infer_value, .kernel.flags = TFP_KERNEL_SETS_OUTPUTS, .kernel.run = run_value},
    {CPU_OP("OptionalHasValue", "optional: variant", "has_value: bool", NULL),
     .op.infer = infer_has_value, .kernel.run = run_has_value},
    {CPU_OP("OptionalNone", NULL, "optional: variant", NULL), .op.infer = infer_scalars,
     .kernel.run = run_wrap},
};

const struct cpu_family optional_family = {CPU_OPS(ops)};
