/* Ops that write to the parts of a tensor that indices name. */
#include "cpu/array/families.h"
#include "cpu/array/indexed.h"
#include "cpu/array/numbers.h"
#include "cpu/math/elementwise.h"

static void add_rows(tfp_dtype dtype, void *to, const void *from, int64_t count) {
  enum { BLOCK = 256 };
  tfp_dtype wide = wide_type(dtype);
  element_loop add = function_loop(&add_function, wide);
  if (wide == dtype) {
    add(&(struct span){.out = to, .in = {to, from}, .count = count});
    return;
  }
  int64_t size = type_size(dtype);
  union wide_number sums[BLOCK];
  union wide_number terms[BLOCK];
  for (int64_t first = 0; first < count; first += BLOCK) {
    int64_t length = min_i64(BLOCK, count - first);
    widen_elements(dtype, sums, (char *)to + first * size, length);
    widen_elements(dtype, terms, (const char *)from + first * size, length);
    add(&(struct span){.out = sums, .in = {sums, terms}, .count = length});
    narrow_elements(dtype, (char *)to + first * size, sums, length);
  }
}

/* The output has this shape, and the updates are the input after the indices. */
static tfp_code infer_scattered(tfp_call *call, tfp_shape shape, int32_t indices) {
  const tfp_tensor *updates = call->inputs[indices + 1];
  struct partial_shape expected;
  TRY(expect_rank(call, indices, "indices", 2, TFP_MAX_RANK));
  TRY(tuples_select(call, shape, shape_of(call->inputs[indices]), &expected));
  if (!shapes_agree(shape_view(&expected), shape_of(updates))) {
    return INVALID(call, "updates must have shape %s, but has shape %s",
                   view_text(shape_view(&expected)).text, shape_text(updates).text);
  }
  return set_shape(call, 0, shape);
}

static tfp_code scatter_updates(tfp_call *call, int32_t indices, row_combiner combine) {
  const tfp_tensor *output = call->outputs[0];
  const struct indexed *layout;
  TRY(tuples_pick(call, output, call->inputs[indices], &layout));
  return scatter_rows(call, layout, call->scratch, output->data, call->inputs[indices + 1]->data,
                      combine);
}

static tfp_code infer_scatter_nd(tfp_call *call) {
  struct ints sizes;
  struct partial_shape shape;
  TRY(expect_rank(call, 2, "shape", 1, 1));
  TRY(read_ints(call, 2, &sizes));
  TRY(shape_from_ints(call, &shape, &sizes));
  return infer_scattered(call, shape_view(&shape), 0);
}

static tfp_code plan_scatter_nd(tfp_call *call) {
  return tuples_plan(call, call->outputs[0], call->inputs[0]);
}

static tfp_code run_scatter_nd(tfp_call *call) {
  TRY(fill_tensor(call, call->outputs[0], &zero_element));
  return scatter_updates(call, 0, add_rows);
}

static tfp_code infer_tensor_scatter(tfp_call *call) {
  return infer_scattered(call, shape_of(call->inputs[0]), 1);
}

static tfp_code plan_tensor_scatter(tfp_call *call) {
  host->call->allow_in_place(call, 0, 0);
  return tuples_plan(call, call->inputs[0], call->inputs[1]);
}

static tfp_code run_tensor_scatter_update(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  if (call->outputs[0]->data != input->data) {
    TRY(copy_tensor(call, call->outputs[0]->data, input));
  }
  return scatter_updates(call, 1, NULL);
}

static const struct cpu_op ops[] = {
    {CPU_OP("ScatterNd", "indices: Tindices; updates: T; shape: Tindices", "output: T",
            "T: type; Tindices: {int16, int32, int64}; bad_indices_policy: string = ''"),
     .op.infer = infer_scatter_nd, .kernel.types = NUMBER_TYPES | TYPE(BOOL),
     .kernel.plan = plan_scatter_nd, .kernel.run = run_scatter_nd},
    {CPU_OP("TensorScatterUpdate", "tensor: T; indices: Tindices; updates: T", "output: T",
            "T: type; Tindices: {int16, int32, int64, uint16}; bad_indices_policy: string = ''"),
     .op.infer = infer_tensor_scatter, .kernel.plan = plan_tensor_scatter,
     .kernel.run = run_tensor_scatter_update},
};

const struct cpu_family scatter_family = {CPU_OPS(ops)};
