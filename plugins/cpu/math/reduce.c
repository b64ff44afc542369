/* Sum, Mean, Prod, Max, Min, All, Any, and the norms and gradient that are sums. */
#include "elementwise.h"
#include "families.h"
#include "layout.h"
#include "reduction.h"

#include <complex.h>
#include <math.h>

UNARY(half_square_real, double, x *x / 2)
UNARY(norm_complex, complex128, conj(x) * x)
UNARY(norm_integer, uint64_t, x *x)
UNARY(norm_real, double, x *x)
UNARY(root_complex, complex128, sqrt(creal(x)))
UNARY(root_integer, uint64_t, sqrt((double)x))
UNARY(root_real, double, sqrt(x))

static const struct function half_square = {1, VECTOR_HALF_SQUARE, half_square_real};
static const struct function norm = {1, VECTOR_SQUARE, norm_real, norm_integer,
                                     .complex128 = norm_complex};
static const struct function root = {1, VECTOR_SQRT, root_real, root_integer,
                                     .complex128 = root_complex};

static tfp_code infer_reduce(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  if (input->rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  bool keep_dims = attr_int(call->attrs, "keep_dims");
  bool folded[TFP_MAX_RANK] = {false};
  bool known = false;
  TRY(read_reduced_axes(call, folded, &known));
  if (!known) {
    return keep_dims ? host->call->set_shape(call, 0, input->rank, NULL) : TFP_OK;
  }
  int64_t dims[TFP_MAX_RANK];
  int32_t rank = 0;
  for (int32_t axis = 0; axis < input->rank; axis++) {
    if (keep_dims || !folded[axis]) {
      dims[rank++] = folded[axis] ? 1 : input->dims[axis];
    }
  }
  return host->call->set_shape(call, 0, rank, dims);
}

static tfp_code plan_fold(tfp_call *call, const bool *folded) {
  const tfp_tensor *input = call->inputs[0];
  const struct reducer *reducer = call->data;
  if (input->count == 0) {
    return TFP_OK;
  }
  if (input->count == call->outputs[0]->count && reducer->before == NULL) {
    return host->call->alias_output(call, 0, 0, 0);
  }
  struct reduction *reduction = NULL;
  TRY(reduction_plan(call, *reducer, input->dtype, shape_of(input), folded, &reduction));
  host->call->reserve_scratch(call, (uint64_t)reduction_scratch_size(reduction));
  call->plan = reduction;
  return TFP_OK;
}

static tfp_code plan_reduce(tfp_call *call) {
  bool folded[TFP_MAX_RANK] = {false};
  bool known = false;
  TRY(read_reduced_axes(call, folded, &known));
  return known ? plan_fold(call, folded) : TFP_OK;
}

/* -1 keeps none. */
static tfp_code plan_all_but(tfp_call *call, int32_t kept) {
  bool folded[TFP_MAX_RANK] = {false};
  for (int32_t axis = 0; axis < call->inputs[0]->rank; axis++) {
    folded[axis] = axis != kept;
  }
  return plan_fold(call, folded);
}

static tfp_code plan_total(tfp_call *call) {
  return plan_all_but(call, -1);
}

static tfp_code infer_bias_gradient(tfp_call *call) {
  TRY(expect_rank(call, 0, "out_backprop", 2, TFP_MAX_RANK));
  int64_t channels = dim_of(call->inputs[0], bias_axis(call));
  return host->call->set_shape(call, 0, 1, &channels);
}

static tfp_code plan_bias_gradient(tfp_call *call) {
  return plan_all_but(call, bias_axis(call));
}

/* As the bits of an int64 or uint64. */
static uint64_t integer_identity(enum fold fold, tfp_dtype dtype) {
  if (fold == FOLD_SUM || fold == FOLD_PRODUCT) {
    return fold == FOLD_PRODUCT;
  }
  bool is_signed = type_among(dtype, SIGNED_TYPES);
  uint64_t highest = UINT64_MAX >> (64 - 8 * type_size(dtype) + is_signed);
  if (fold == FOLD_MINIMUM) {
    return highest;
  }
  return is_signed ? ~highest : 0;
}

/* Gives each output the result of folding nothing. */
static void fill_identity(const struct reducer *reducer, const tfp_tensor *output) {
  static const double identities[FOLD_COUNT] = {0, 1, -INFINITY, INFINITY};
  double real = reducer->averages ? NAN : identities[reducer->fold];
  tfp_dtype wide = wide_type(output->dtype);
  union {
    float single;
    uint64_t integer;
    complex128 pair;
  } identity = {.pair = real}, element;
  if (wide == TFP_FLOAT) {
    identity.single = (float)real;
  } else if (type_among(wide, INTEGER_TYPES)) {
    identity.integer = integer_identity(reducer->fold, output->dtype);
  }
  convert_elements(conversion_loop(wide, output->dtype), type_size(wide), &element, &identity, 1);
  repeat_bytes(output->data, &element, element_size(output), output->count);
}

static tfp_code run_reduce(tfp_call *call) {
  if (call->plan != NULL) {
    reduction_run(call, call->plan, call->inputs[0]->data, call->outputs[0]->data, call->scratch);
  } else if (call->outputs[0]->count > 0) {
    fill_identity(call->data, call->outputs[0]);
  }
  return TFP_OK;
}

#define AXES_T "Tidx: {int32, int64} = DT_INT32"
#define REDUCES_WITH(infer_phase, plan_phase, ...)                                                 \
  .op.infer = (infer_phase), .op.row_inputs = rows_of_first_input, .kernel.plan = (plan_phase),    \
  .kernel.run = run_reduce, .kernel.data = (&(const struct reducer){__VA_ARGS__})
#define REDUCES(...) REDUCES_WITH(infer_reduce, plan_reduce, __VA_ARGS__)
#define NUMERIC_REDUCTION(name, names, kernel_types)                                               \
  CPU_OP(name, "input: T; reduction_indices: Tidx", "output: T",                                   \
         "keep_dims: bool = false; T: " names "; " AXES_T),                                        \
      .kernel.types = (kernel_types)
#define LOGICAL_REDUCTION(name)                                                                    \
  CPU_OP(name, "input: bool; reduction_indices: Tidx", "output: bool",                             \
         "keep_dims: bool = false; " AXES_T)

static const struct cpu_op ops[] = {
    {LOGICAL_REDUCTION("All"), REDUCES(FOLD_MINIMUM)},
    {LOGICAL_REDUCTION("Any"), REDUCES(FOLD_MAXIMUM)},
    {CPU_OP("BiasAddGrad", "out_backprop: T", "output: T",
            "T: numbertype; data_format: {'NHWC', 'NCHW'} = 'NHWC'"),
     .kernel.types = NUMBER_TYPES, REDUCES_WITH(infer_bias_gradient, plan_bias_gradient, FOLD_SUM)},
    {NUMERIC_REDUCTION("EuclideanNorm", "numbertype", NUMBER_TYPES),
     REDUCES(FOLD_SUM, .before = &norm, .after = &root)},
    {CPU_OP("L2Loss", "t: T", "output: T", "T: {half, bfloat16, float, double}"),
     .kernel.types = FLOAT_TYPES,
     REDUCES_WITH(infer_scalars, plan_total, FOLD_SUM, .before = &half_square)},
    {NUMERIC_REDUCTION("Max", "{realnumbertype, quantizedtype}", REAL_TYPES),
     REDUCES(FOLD_MAXIMUM)},
    {NUMERIC_REDUCTION("Mean", "numbertype", NUMBER_TYPES), REDUCES(FOLD_SUM, .averages = true)},
    {NUMERIC_REDUCTION("Min", "{realnumbertype, quantizedtype}", REAL_TYPES),
     REDUCES(FOLD_MINIMUM)},
    {NUMERIC_REDUCTION("Prod", "numbertype", NUMBER_TYPES), REDUCES(FOLD_PRODUCT)},
    {NUMERIC_REDUCTION("Sum", "numbertype", NUMBER_TYPES), REDUCES(FOLD_SUM)},
};

const struct cpu_family reduce_family = {CPU_OPS(ops)};
