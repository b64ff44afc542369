/* Ops that write to the parts of a tensor that indices name. */
#include "cpu/array/families.h"
#include "cpu/array/indexed.h"
#include "cpu/math/elementwise.h"

/* The `data` of each kernel is the function that folds an update in, or NULL to replace. */

/* For a table of this shape. The updates are the input after the indices. */
static tfp_code check_tuple_updates(tfp_call *call, tfp_shape shape, int32_t indices) {
  struct partial_shape expected;
  TRY(expect_rank(call, indices, "indices", 2, TFP_MAX_RANK));
  TRY(tuples_select(call, shape, shape_of(call->inputs[indices]), &expected));
  return expect_shape(call, indices + 1, "updates", shape_view(&expected));
}

static tfp_code infer_scattered(tfp_call *call, tfp_shape shape, int32_t indices) {
  TRY(check_tuple_updates(call, shape, indices));
  return set_shape(call, 0, shape);
}

static tfp_code scatter_updates(tfp_call *call, int32_t indices) {
  const tfp_tensor *output = call->outputs[0];
  const struct indexed *layout;
  TRY(tuples_pick(call, output, call->inputs[indices], &layout));
  struct scattering job = {call->data, output->dtype, layout->picks, layout->width, call->scratch};
  return scatter_rows(&job, output->data, call->inputs[indices + 1]->data, call->status);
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
  return scatter_updates(call, 0);
}

static tfp_code infer_tensor_scatter(tfp_call *call) {
  return infer_scattered(call, shape_of(call->inputs[0]), 1);
}

static tfp_code plan_tensor_scatter(tfp_call *call) {
  host->call->allow_in_place(call, 0, 0);
  return tuples_plan(call, call->inputs[0], call->inputs[1]);
}

static tfp_code start_from_input(tfp_call *call) {
  void *output = call->outputs[0]->data;
  return output == call->inputs[0]->data ? TFP_OK : copy_tensor(call, output, call->inputs[0]);
}

static tfp_code run_tensor_scatter(tfp_call *call) {
  TRY(start_from_input(call));
  return scatter_updates(call, 1);
}

/* Input 1 names rows of a table of this shape, and input 2 has an update for each. */
static tfp_code check_row_updates(tfp_call *call, tfp_shape table) {
  struct partial_shape expected;
  shape_assign(&expected, shape_of(call->inputs[1]));
  TRY(shape_append(call, &expected, shape_tail(table, 1)));
  return expect_shape(call, 2, "updates", shape_view(&expected));
}

static tfp_code infer_inplace(tfp_call *call) {
  TRY(expect_rank(call, 0, "x", 1, TFP_MAX_RANK));
  TRY(expect_rank(call, 1, "i", 1, 1));
  TRY(check_row_updates(call, shape_of(call->inputs[0])));
  return infer_like_input(call);
}

static tfp_code plan_inplace(tfp_call *call) {
  host->call->allow_in_place(call, 0, 0);
  return reserve_picks(call, call->inputs[1]->count);
}

/* Row numbers wrap around. */
static tfp_code run_inplace(tfp_call *call) {
  const tfp_tensor *output = call->outputs[0];
  if (output->count == 0) {
    return TFP_OK;
  }
  int64_t rows = output->dims[0];
  int64_t *picked = call->scratch;
  struct scattering job = {call->data, output->dtype, call->inputs[1]->count, output->count / rows,
                           picked};
  for (int64_t i = 0; i < job.count; i++) {
    picked[i] = (index_at(call->inputs[1], i) % rows + rows) % rows;
  }
  TRY(start_from_input(call));
  return scatter_rows(&job, output->data, call->inputs[2]->data, call->status);
}

/* Checked first, since a failed edit must leave the variable as it was. */
static tfp_code check_divisors(tfp_call *call, const tfp_tensor *updates) {
  if (call->data != &divide_function || !type_among(updates->dtype, INTEGER_TYPES)) {
    return TFP_OK;
  }
  for (int64_t i = 0; i < updates->count; i++) {
    if (index_at(updates, i) == 0) {
      return INVALID(call, "updates[%" PRId64 "] is an integer divisor of zero", i);
    }
  }
  return TFP_OK;
}

/* A scalar update applies to every element of the rows. */
static tfp_code edit_rows(void *context, const tfp_tensor *value, tfp_status *status) {
  tfp_call *call = context;
  const tfp_tensor *updates = call->inputs[2];
  TRY(expect_variable_type(call, value, updates->dtype));
  if (value->rank == 0) {
    return INVALID(call, "the variable must not be a scalar");
  }
  TRY(updates->rank == 0 ? TFP_OK : check_row_updates(call, shape_of(value)));
  TRY(check_divisors(call, updates));
  int64_t *picked;
  TRY(new_ints(call, call->inputs[1]->count, &picked));
  TRY(pick_rows(call, call->inputs[1], value->dims[0], picked));
  struct scattering job = {call->data,
                           value->dtype,
                           call->inputs[1]->count,
                           dims_product(value->dims, 1, value->rank),
                           picked,
                           .repeats = updates->rank == 0};
  if (!job.repeats || job.count == 0) {
    return scatter_rows(&job, value->data, updates->data, status);
  }
  tfp_tensor *row;
  TRY(host->tensor->create(value->dtype, 1, &job.width, &row, status));
  tfp_code code = fill_tensor(call, row, updates->data);
  if (code == TFP_OK) {
    code = scatter_rows(&job, value->data, row->data, status);
  }
  host->tensor->release(row);
  return code;
}

static tfp_code edit_tuples(void *context, const tfp_tensor *value, tfp_status *status) {
  tfp_call *call = context;
  struct indexed layout;
  int64_t *picked;
  TRY(expect_variable_type(call, value, call->inputs[2]->dtype));
  TRY(check_tuple_updates(call, shape_of(value), 1));
  TRY(tuples_find(call, value, call->inputs[1], &layout, &picked));
  struct scattering job = {call->data, value->dtype, layout.picks, layout.width, picked};
  return scatter_rows(&job, value->data, call->inputs[2]->data, status);
}

static tfp_code run_edit_rows(tfp_call *call) {
  return host->variable->edit(call->inputs[0], edit_rows, call, call->status);
}

static tfp_code run_edit_tuples(tfp_call *call) {
  return host->variable->edit(call->inputs[0], edit_tuples, call, call->status);
}

#define INDICES "; Tindices: {int32, int64}"
#define POLICY "; bad_indices_policy: string = ''"
#define LOCKS "; use_locking: bool = true"
#define MAY_LOCK "; use_locking: bool = false"
#define ORDERED_T "T: {half, bfloat16, float, double, int32, int64}"

#define REPLACES .kernel.data = NULL
#define ADDS .kernel.data = &add_function, .kernel.types = NUMBER_TYPES | TYPE(BOOL)
#define SUBTRACTS .kernel.data = &subtract_function, .kernel.types = NUMBER_TYPES
#define MULTIPLIES .kernel.data = &multiply_function, .kernel.types = NUMBER_TYPES
#define DIVIDES .kernel.data = &divide_function, .kernel.types = NUMBER_TYPES
#define RAISES .kernel.data = &maximum_function, .kernel.types = REAL_TYPES | TYPE(BOOL)
#define LOWERS .kernel.data = &minimum_function, .kernel.types = REAL_TYPES | TYPE(BOOL)

#define ON_TENSOR(name, first, attrs)                                                              \
  CPU_OP(name, first ": T; indices: Tindices; updates: T", "output: T", attrs POLICY),             \
      .op.infer = infer_tensor_scatter, .kernel.plan = plan_tensor_scatter,                        \
      .kernel.run = run_tensor_scatter
#define INPLACE(name)                                                                              \
  CPU_OP(name, "x: T; i: int32; v: T", "y: T", "T: type"),                                         \
      .op.infer = infer_inplace, .kernel.plan = plan_inplace, .kernel.run = run_inplace
#define ON_RESOURCE_ROWS(name, types)                                                              \
  CPU_OP(name, "resource: resource; indices: Tindices; updates: dtype", NULL,                      \
         "dtype: " types INDICES),                                                                 \
      .op.flags = TFP_OP_STATEFUL, .kernel.type_attr = "dtype", .kernel.run = run_edit_rows
#define ON_RESOURCE_TUPLES(name)                                                                   \
  CPU_OP(name, "ref: resource; indices: Tindices; updates: T", NULL,                               \
         "T: type" INDICES LOCKS POLICY),                                                          \
      .op.flags = TFP_OP_STATEFUL, .kernel.run = run_edit_tuples
#define ON_REFERENCE(name, attrs, run_function)                                                    \
  CPU_OP(name, "ref: Ref(T); indices: Tindices; updates: T", "output_ref: Ref(T)", attrs),         \
      .op.flags = TFP_OP_STATEFUL | TFP_OP_TAKES_VARIABLES, .op.infer = infer_variable_change,     \
      .kernel.run = (run_function)

static const struct cpu_op ops[] = {
    {CPU_OP("ScatterNd", "indices: Tindices; updates: T; shape: Tindices", "output: T",
            "T: type; Tindices: {int16, int32, int64}" POLICY),
     .op.infer = infer_scatter_nd, .kernel.plan = plan_scatter_nd, .kernel.run = run_scatter_nd,
     ADDS},
    {ON_TENSOR("TensorScatterUpdate", "tensor", "T: type; Tindices: {int16, int32, int64, uint16}"),
     REPLACES},
    {ON_TENSOR("TensorScatterAdd", "tensor", "T: type" INDICES), ADDS},
    {ON_TENSOR("TensorScatterSub", "tensor", "T: type" INDICES), SUBTRACTS},
    {ON_TENSOR("TensorScatterMax", "tensor", "T: type" INDICES), RAISES},
    {ON_TENSOR("TensorScatterMin", "tensor", "T: type" INDICES), LOWERS},
    {ON_TENSOR("ScatterNdNonAliasingAdd", "input", "T: {numbertype, bool}" INDICES), ADDS},
    {INPLACE("InplaceUpdate"), REPLACES},
    {INPLACE("InplaceAdd"), ADDS},
    {INPLACE("InplaceSub"), SUBTRACTS},
    {ON_RESOURCE_ROWS("ResourceScatterUpdate", "type"), REPLACES},
    {ON_RESOURCE_ROWS("ResourceScatterAdd", "numbertype"), ADDS},
    {ON_RESOURCE_ROWS("ResourceScatterSub", "numbertype"), SUBTRACTS},
    {ON_RESOURCE_ROWS("ResourceScatterMul", "numbertype"), MULTIPLIES},
    {ON_RESOURCE_ROWS("ResourceScatterDiv", "numbertype"), DIVIDES},
    {ON_RESOURCE_ROWS("ResourceScatterMax", "numbertype"), RAISES},
    {ON_RESOURCE_ROWS("ResourceScatterMin", "numbertype"), LOWERS},
    {ON_RESOURCE_TUPLES("ResourceScatterNdUpdate"), REPLACES},
    {ON_RESOURCE_TUPLES("ResourceScatterNdAdd"), ADDS},
    {ON_RESOURCE_TUPLES("ResourceScatterNdSub"), SUBTRACTS},
    {ON_RESOURCE_TUPLES("ResourceScatterNdMax"), RAISES},
    {ON_RESOURCE_TUPLES("ResourceScatterNdMin"), LOWERS},
    {ON_REFERENCE("ScatterUpdate", "T: type" INDICES LOCKS, run_edit_rows), REPLACES},
    {ON_REFERENCE("ScatterAdd", "T: numbertype" INDICES MAY_LOCK, run_edit_rows), ADDS},
    {ON_REFERENCE("ScatterSub", "T: numbertype" INDICES MAY_LOCK, run_edit_rows), SUBTRACTS},
    {ON_REFERENCE("ScatterMul", "T: numbertype" INDICES MAY_LOCK, run_edit_rows), MULTIPLIES},
    {ON_REFERENCE("ScatterDiv", "T: numbertype" INDICES MAY_LOCK, run_edit_rows), DIVIDES},
    {ON_REFERENCE("ScatterMax", ORDERED_T INDICES MAY_LOCK, run_edit_rows), RAISES},
    {ON_REFERENCE("ScatterMin", ORDERED_T INDICES MAY_LOCK, run_edit_rows), LOWERS},
    {ON_REFERENCE("ScatterNdUpdate", "T: type" INDICES LOCKS POLICY, run_edit_tuples), REPLACES},
    {ON_REFERENCE("ScatterNdAdd", "T: numbertype" INDICES MAY_LOCK POLICY, run_edit_tuples), ADDS},
    {ON_REFERENCE("ScatterNdSub", "T: numbertype" INDICES MAY_LOCK POLICY, run_edit_tuples),
     SUBTRACTS},
    {ON_REFERENCE("ScatterNdMax", "T: numbertype" INDICES MAY_LOCK POLICY, run_edit_tuples),
     RAISES},
    {ON_REFERENCE("ScatterNdMin", "T: numbertype" INDICES MAY_LOCK POLICY, run_edit_tuples),
     LOWERS},
};

const struct cpu_family scatter_family = {CPU_OPS(ops)};
