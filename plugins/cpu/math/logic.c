/* Ops that give or take truth values: comparisons, connectives and selection. */
#include "elementwise.h"
#include "families.h"

#include <math.h>
#include <string.h>

#define ORDERING(name, expression)                                                                 \
  COMPARISON(name##_real, double, expression)                                                      \
  COMPARISON(name##_integer, int64_t, expression)                                                  \
  COMPARISON(name##_int32, int32_t, expression)                                                    \
  COMPARISON(name##_unsigned, uint64_t, expression)
ORDERING(greater, x > y)
ORDERING(greater_equal, x >= y)
ORDERING(less, x < y)
ORDERING(less_equal, x <= y)

#define EQUALITY(name, expression)                                                                 \
  COMPARISON(name##_real, double, expression)                                                      \
  COMPARISON(name##_integer, int64_t, expression)                                                  \
  COMPARISON(name##_complex, complex128, expression)
EQUALITY(equal, x == y)
EQUALITY(not_equal, x != y)

CONVERSION(is_finite_real, double, uint8_t, isfinite(x) != 0)
CONVERSION(is_inf_real, double, uint8_t, isinf(x) != 0)
CONVERSION(is_nan_real, double, uint8_t, isnan(x) != 0)
BINARY(and_boolean, uint8_t, x &y)
BINARY(or_boolean, uint8_t, x | y)
UNARY(not_boolean, uint8_t, x == 0)

#define ORDERS(loop, name)                                                                         \
  FUNCTION(2, loop, name##_real, name##_integer, name##_unsigned, .int32 = name##_int32,           \
           .gives_bool = true)
#define EQUATES(loop, name)                                                                        \
  { 2, loop, name##_real, name##_integer, .complex128 = name##_complex, .gives_bool = true }

static const struct function equal_function = EQUATES(VECTOR_EQUAL, equal);
static const struct function not_equal_function = EQUATES(VECTOR_NOT_EQUAL, not_equal);
static const struct function select_function = {3, .selects = true};

/* Whether the inputs' shapes fail to broadcast, as far as they are known. */
static bool shapes_clash(const tfp_call *call) {
  const tfp_tensor *x = call->inputs[0];
  const tfp_tensor *y = call->inputs[1];
  for (int32_t axis = -1; - axis <= x->rank && -axis <= y->rank; axis--) {
    int64_t dim = dim_of(x, axis);
    if (dim != 1 && dim_of(y, axis) != 1 && !merge_dim(&dim, dim_of(y, axis))) {
      return true;
    }
  }
  return false;
}

static tfp_code infer_equality(tfp_call *call) {
  if (attr_int(call->attrs, "incompatible_shape_error")) {
    return infer_broadcast(call);
  }
  if (shapes_clash(call)) {
    return infer_scalars(call);
  }
  const tfp_tensor *x = call->inputs[0];
  const tfp_tensor *y = call->inputs[1];
  bool settled = (x->count >= 0 && y->count >= 0) || x->count == 1 || y->count == 1;
  return settled ? infer_broadcast(call) : TFP_OK;
}

static tfp_code plan_equality(tfp_call *call) {
  return shapes_clash(call) ? TFP_OK : plan_elementwise(call);
}

static tfp_code compare_strings(tfp_call *call, const struct element_row *row) {
  bool wants_equal = call->data == &equal_function;
  tfp_bytes y = row_string(row, 1, 0);
  for (int64_t i = 0; i < row->count; i++) {
    tfp_bytes x = row_string(row, 0, i);
    y = row->steps[1] == 0 ? y : row_string(row, 1, i);
    bool equal = x.size == y.size && (x.size == 0 || memcmp(x.data, y.data, x.size) == 0);
    ((uint8_t *)row->out)[i] = equal == wants_equal;
  }
  return TFP_OK;
}

static tfp_code run_equality(tfp_call *call) {
  if (call->plan != NULL) {
    return run_elementwise(call);
  }
  if (shapes_clash(call)) {
    *(uint8_t *)call->outputs[0]->data = call->data == &not_equal_function;
    return TFP_OK;
  }
  return visit_elements(call, NULL, compare_strings);
}

/* The older op does not broadcast. Its condition is a scalar, one value for each row, or full. */
static tfp_code infer_select(tfp_call *call) {
  const tfp_tensor *condition = call->inputs[0];
  int64_t dims[TFP_MAX_RANK];
  int32_t rank = TFP_UNKNOWN_SIZE;
  if (!merge_shape(&rank, dims, call->inputs[1]) || !merge_shape(&rank, dims, call->inputs[2])) {
    return INVALID(call, "t and e must have one shape, but have %s and %s",
                   shape_text(call->inputs[1]).text, shape_text(call->inputs[2]).text);
  }
  bool fits = true;
  if (condition->rank > 1) {
    fits = merge_shape(&rank, dims, condition);
  } else if (condition->rank == 1 && rank != TFP_UNKNOWN_SIZE) {
    fits = rank > 0 && merge_dim(&dims[0], condition->dims[0]);
  }
  if (!fits) {
    return INVALID(
        call, "a condition of shape %s fits neither shape %s nor its rows; SelectV2 broadcasts",
        shape_text(condition).text, dims_text(rank, dims).text);
  }
  return host->call->set_shape(call, 0, rank, dims);
}

static bool selects_rows(const tfp_call *call) {
  return call->inputs[0]->rank == 1 && strcmp(call->op, "Select") == 0;
}

static tfp_code plan_select(tfp_call *call) {
  bool is_plain = !type_among(call->outputs[0]->dtype, VISITED_TYPES);
  return is_plain && selects_rows(call) ? plan_along_axis(call, 0, 0) : plan_elementwise(call);
}

static tfp_code copy_selected(tfp_call *call, const struct element_row *row) {
  int64_t size = element_size(call->outputs[0]);
  for (int64_t i = 0; i < row->count; i++) {
    int32_t chosen = ((const uint8_t *)row->in[0])[i * row->steps[0]] ? 1 : 2;
    TRY(host->tensor->copy_elements(call->outputs[0]->dtype, (char *)row->out + i * size,
                                    (const char *)row->in[chosen] + i * row->steps[chosen] * size,
                                    1, call->status));
  }
  return TFP_OK;
}

static tfp_code run_select(tfp_call *call) {
  if (call->plan != NULL) {
    return run_elementwise(call);
  }
  int64_t dims[TFP_MAX_RANK];
  tfp_shape shapes[] = {
      selects_rows(call) ? shape_along_axis(call->outputs[0], 0, dims) : shape_of(call->inputs[0]),
      shape_of(call->inputs[1]),
      shape_of(call->inputs[2]),
  };
  return visit_elements(call, shapes, copy_selected);
}

#define EQUALITY_TYPES (~(TYPE(RESOURCE) | TYPE(VARIANT)))

COMPARISON(is_near_real, double, fabs(x - y) < span->parameter)

static const struct cpu_op ops[] = {
    {CPU_OP("ApproximateEqual", "x: T; y: T", "z: bool",
            "T: numbertype; tolerance: float = 0.00001"),
     .op.flags = TFP_OP_COMMUTATIVE,
     ELEMENTWISE_WITH(infer_one_shape, plan_elementwise, run_elementwise, FLOAT_TYPES,
                      FUNCTION(2, .real = is_near_real, .gives_bool = true))},
    {CPU_OP("Equal", "x: T; y: T", "z: bool", "T: type; incompatible_shape_error: bool = true"),
     .op.flags = TFP_OP_COMMUTATIVE,
     POINTWISE_WITH(infer_equality, plan_equality, run_equality, EQUALITY_TYPES, &equal_function)},
    {CPU_OP("Greater", "x: T; y: T", "z: bool", "T: realnumbertype"),
     ELEMENTWISE(REAL_TYPES, ORDERS(VECTOR_GREATER, greater))},
    {CPU_OP("GreaterEqual", "x: T; y: T", "z: bool", "T: realnumbertype"),
     ELEMENTWISE(REAL_TYPES, ORDERS(VECTOR_GREATER_EQUAL, greater_equal))},
    {CPU_OP("IsFinite", "x: T", "y: bool", FLOAT_T),
     ELEMENTWISE(FLOAT_TYPES, FUNCTION(1, VECTOR_IS_FINITE, is_finite_real, .gives_bool = true))},
    {CPU_OP("IsInf", "x: T", "y: bool", FLOAT_T),
     ELEMENTWISE(FLOAT_TYPES, FUNCTION(1, VECTOR_IS_INF, is_inf_real, .gives_bool = true))},
    {CPU_OP("IsNan", "x: T", "y: bool", FLOAT_T),
     ELEMENTWISE(FLOAT_TYPES, FUNCTION(1, VECTOR_IS_NAN, is_nan_real, .gives_bool = true))},
    {CPU_OP("Less", "x: T; y: T", "z: bool", "T: realnumbertype"),
     ELEMENTWISE(REAL_TYPES, ORDERS(VECTOR_LESS, less))},
    {CPU_OP("LessEqual", "x: T; y: T", "z: bool", "T: realnumbertype"),
     ELEMENTWISE(REAL_TYPES, ORDERS(VECTOR_LESS_EQUAL, less_equal))},
    {CPU_OP("LogicalAnd", "x: bool; y: bool", "z: bool", NULL), .op.flags = TFP_OP_COMMUTATIVE,
     ELEMENTWISE(0, FUNCTION(2, .boolean = and_boolean))},
    {CPU_OP("LogicalNot", "x: bool", "y: bool", NULL),
     ELEMENTWISE(0, FUNCTION(1, .boolean = not_boolean))},
    {CPU_OP("LogicalOr", "x: bool; y: bool", "z: bool", NULL), .op.flags = TFP_OP_COMMUTATIVE,
     ELEMENTWISE(0, FUNCTION(2, .boolean = or_boolean))},
    {CPU_OP("NotEqual", "x: T; y: T", "z: bool", "T: type; incompatible_shape_error: bool = true"),
     .op.flags = TFP_OP_COMMUTATIVE,
     POINTWISE_WITH(infer_equality, plan_equality, run_equality, EQUALITY_TYPES,
                    &not_equal_function)},
    {CPU_OP("Select", "condition: bool; t: T; e: T", "output: T", "T: type"),
     ELEMENTWISE_WITH(infer_select, plan_select, run_select, 0, &select_function)},
    {CPU_OP("SelectV2", "condition: bool; t: T; e: T", "output: T", "T: type"),
     POINTWISE_WITH(infer_broadcast, plan_select, run_select, 0, &select_function)},
};

const struct cpu_family logic_family = {CPU_OPS(ops)};
