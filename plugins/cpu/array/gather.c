/* Ops that read the parts of a tensor that indices name. */
#include "cpu/array/families.h"
#include "cpu/array/indexed.h"
#include "sdk/axes.h"

static tfp_code gathered_shape(tfp_call *call, tfp_shape params, struct partial_shape *shape) {
  tfp_shape indices = shape_of(call->inputs[1]);
  shape->rank = TFP_UNKNOWN_SIZE;
  if (params.rank == 0) {
    return INVALID(call, "params must not be a scalar");
  }
  if (params.rank == TFP_UNKNOWN_SIZE || indices.rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  struct gather_axes axes;
  TRY(find_gather_axes(call, params, &axes));
  if (axes.axis == TFP_UNKNOWN_SIZE) {
    return shape_of_rank(call, shape, params.rank - 1 + indices.rank - axes.batch_count);
  }
  shape_assign(shape, (tfp_shape){axes.axis, params.dims});
  for (int32_t i = 0; i < axes.batch_count; i++) {
    if (!merge_dim(&shape->dims[i], indices.dims[i])) {
      return INVALID(call, "params %s and indices %s differ in batch dimension %d",
                     view_text(params).text, view_text(indices).text, i);
    }
  }
  TRY(shape_append(call, shape, shape_tail(indices, axes.batch_count)));
  return shape_append(call, shape, shape_tail(params, axes.axis + 1));
}

static tfp_code gather_layout(tfp_call *call, const tfp_tensor *params, struct indexed *layout) {
  const tfp_tensor *indices = call->inputs[1];
  struct gather_axes axes;
  TRY(find_gather_axes(call, shape_of(params), &axes));
  if (axes.axis == TFP_UNKNOWN_SIZE) {
    return FAIL(call->status, TFP_INTERNAL, "the axis is not known yet");
  }
  *layout = (struct indexed){.dtype = params->dtype,
                             .batches = dims_product(params->dims, 0, axes.batch_count),
                             .outer = dims_product(params->dims, axes.batch_count, axes.axis),
                             .rows = params->dims[axes.axis],
                             .picks = dims_product(indices->dims, axes.batch_count, indices->rank),
                             .width = dims_product(params->dims, axes.axis + 1, params->rank)};
  return TFP_OK;
}

static tfp_code gather_into(tfp_call *call, const struct indexed *layout, const tfp_tensor *params,
                            const tfp_tensor *output) {
  if (output->count == 0) {
    return TFP_OK;
  }
  TRY(pick_rows(call, call->inputs[1], layout->rows, call->scratch));
  return gather_rows(call, layout, call->scratch, output->data, params->data);
}

/* Picks sizes out of a shape. A bad index is left for the run to report. */
static tfp_code gather_ints(tfp_call *call) {
  struct ints indices;
  TRY(read_ints(call, 1, &indices));
  const int64_t *params = host->call->input_ints(call, 0);
  int64_t values[SHAPE_ARITHMETIC_LIMIT];
  for (int64_t i = 0; i < indices.count; i++) {
    int64_t index = int_at(&indices, i);
    bool known = params != NULL && index >= 0 && index < call->inputs[0]->count;
    values[i] = known ? params[index] : TFP_UNKNOWN_INT;
  }
  return host->call->set_ints(call, 0, values);
}

static tfp_code infer_gather(tfp_call *call) {
  const tfp_tensor *params = call->inputs[0];
  if (call->input_count > 2) {
    TRY(expect_rank(call, 2, "axis", 0, 0));
  }
  struct partial_shape shape;
  TRY(gathered_shape(call, shape_of(params), &shape));
  TRY(set_shape(call, 0, shape_view(&shape)));
  if (params->rank == 1 && is_index_type(params->dtype) &&
      suits_shape_arithmetic(shape_of(params)) && suits_shape_arithmetic(shape_view(&shape))) {
    return gather_ints(call);
  }
  return TFP_OK;
}

static tfp_code plan_picks(tfp_call *call) {
  return reserve_picks(call, call->inputs[1]->count);
}

static tfp_code plan_gather(tfp_call *call) {
  call->plan = host->call->allocate(call, sizeof(struct indexed));
  if (call->plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  TRY(gather_layout(call, call->inputs[0], call->plan));
  return plan_picks(call);
}

static tfp_code run_gather(tfp_call *call) {
  return gather_into(call, call->plan, call->inputs[0], call->outputs[0]);
}

static tfp_code infer_resource_gather(tfp_call *call) {
  const tfp_tensor *content = host->call->input_content(call, 0);
  if (content == NULL) {
    return TFP_OK;
  }
  struct partial_shape shape;
  TRY(gathered_shape(call, shape_of(content), &shape));
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code gather_from_value(tfp_call *call, const tfp_tensor *params) {
  struct partial_shape shape;
  struct indexed layout;
  const tfp_tensor *output;
  TRY(gathered_shape(call, shape_of(params), &shape));
  TRY(gather_layout(call, params, &layout));
  TRY(new_output(call, 0, shape_view(&shape), &output));
  return gather_into(call, &layout, params, output);
}

static tfp_code read_variable(tfp_call *call, tfp_code (*gather)(tfp_call *, const tfp_tensor *)) {
  tfp_tensor *params;
  TRY(host->variable->read(call->inputs[0], &params, call->status));
  tfp_code code = expect_variable_type(call, params, call->outputs[0]->dtype);
  if (code == TFP_OK) {
    code = gather(call, params);
  }
  host->tensor->release(params);
  return code;
}

static tfp_code run_resource_gather(tfp_call *call) {
  return read_variable(call, gather_from_value);
}

static tfp_code infer_resource_gather_nd(tfp_call *call) {
  const tfp_tensor *content = host->call->input_content(call, 0);
  if (content == NULL) {
    return TFP_OK;
  }
  struct partial_shape shape;
  TRY(tuples_select(call, shape_of(content), shape_of(call->inputs[1]), &shape));
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code gather_tuples_from_value(tfp_call *call, const tfp_tensor *params) {
  struct partial_shape shape;
  struct indexed layout;
  int64_t *picked;
  const tfp_tensor *output;
  TRY(tuples_select(call, shape_of(params), shape_of(call->inputs[1]), &shape));
  TRY(tuples_find(call, params, call->inputs[1], &layout, &picked));
  TRY(new_output(call, 0, shape_view(&shape), &output));
  return gather_rows(call, &layout, picked, output->data, params->data);
}

static tfp_code run_resource_gather_nd(tfp_call *call) {
  return read_variable(call, gather_tuples_from_value);
}

static tfp_code infer_gather_nd(tfp_call *call) {
  struct partial_shape shape;
  TRY(tuples_select(call, shape_of(call->inputs[0]), shape_of(call->inputs[1]), &shape));
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code plan_gather_nd(tfp_call *call) {
  return tuples_plan(call, call->inputs[0], call->inputs[1]);
}

static tfp_code run_gather_nd(tfp_call *call) {
  const struct indexed *layout;
  TRY(tuples_pick(call, call->inputs[0], call->inputs[1], &layout));
  return gather_rows(call, layout, call->scratch, call->outputs[0]->data, call->inputs[0]->data);
}

static uint64_t rows_of_gather(tfp_call *call) {
  const int64_t *axis = host->call->input_ints(call, 2);
  return INPUT_BIT(1) | (axis != NULL && *axis > 0 ? INPUT_BIT(0) : 0);
}

static const struct cpu_op ops[] = {
    {CPU_OP("Gather", "params: Tparams; indices: Tindices", "output: Tparams",
            "validate_indices: bool = true; Tparams: type; Tindices: {int32, int64}"),
     .op.infer = infer_gather, .kernel.plan = plan_gather, .kernel.run = run_gather},
    {CPU_OP("GatherV2", "params: Tparams; indices: Tindices; axis: Taxis", "output: Tparams",
            "batch_dims: int = 0; Tparams: type; Tindices: {int16, int32, int64}; "
            "Taxis: {int32, int64}"),
     .op.row_inputs = rows_of_gather, .op.infer = infer_gather, .kernel.plan = plan_gather,
     .kernel.run = run_gather},
    {CPU_OP("ResourceGather", "resource: resource; indices: Tindices", "output: dtype",
            "batch_dims: int = 0; validate_indices: bool = true; dtype: type; "
            "Tindices: {int32, int64}"),
     .op.flags = TFP_OP_STATEFUL | TFP_OP_READS_ONLY, .op.infer = infer_resource_gather,
     .kernel.flags = TFP_KERNEL_SETS_OUTPUTS, .kernel.plan = plan_picks,
     .kernel.run = run_resource_gather},
    {CPU_OP("ResourceGatherNd", "resource: resource; indices: Tindices", "output: dtype",
            "dtype: type; Tindices: {int32, int64}"),
     .op.flags = TFP_OP_STATEFUL | TFP_OP_READS_ONLY, .op.infer = infer_resource_gather_nd,
     .kernel.flags = TFP_KERNEL_SETS_OUTPUTS, .kernel.run = run_resource_gather_nd},
    {CPU_OP("GatherNd", "params: Tparams; indices: Tindices", "output: Tparams",
            "Tparams: type; Tindices: {int16, int32, int64}; bad_indices_policy: string = ''"),
     .op.infer = infer_gather_nd, .kernel.plan = plan_gather_nd, .kernel.run = run_gather_nd},
};

const struct cpu_family gather_family = {CPU_OPS(ops)};
