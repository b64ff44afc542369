/* Ops that are one formula, or a few. */
#include "sdk/accelerator/maps.h"
#include "sdk/axes.h"

#define OF(name) .data = (&(const enum formula){FORMULA_##name})

static enum formula formula_of(const tfp_call *call) {
  return *(const enum formula *)call->data;
}

/* Input `vector` runs along `axis` of the result. -1 for none. */
static tfp_code add_formula(tfp_call *call, struct recipe *recipe, int32_t vector, int32_t axis) {
  const tfp_tensor *result = call->outputs[0];
  int64_t dims[TFP_MAX_RANK];
  struct dense tensors[MAP_TENSORS] = {dense_output(recipe, 0)};
  for (int32_t i = 0; i < call->input_count; i++) {
    tensors[i + 1] = dense_input(recipe, i);
    if (i == vector) {
      tensors[i + 1].shape = shape_along_axis(result, axis, dims);
    }
    if (call->inputs[i]->count == result->count && call->inputs[i]->dtype == result->dtype) {
      host->call->allow_in_place(call, 0, i);
    }
  }
  const tfp_attr *alpha = attr_of(call->attrs, "alpha");
  return add_broadcast(recipe, formula_of(call), alpha == NULL ? 0 : alpha->floats[0], tensors);
}

static tfp_code write_formula(tfp_call *call, struct recipe *recipe) {
  return add_formula(call, recipe, -1, 0);
}
PLANNER(formula)

static tfp_code write_bias_add(tfp_call *call, struct recipe *recipe) {
  return add_formula(call, recipe, 1, bias_axis(call));
}
PLANNER(bias_add)

static tfp_code write_select(tfp_call *call, struct recipe *recipe) {
  return add_formula(call, recipe, call->inputs[0]->rank == 1 ? 0 : -1, 0);
}
PLANNER(select)

/* Shapes that clash may be allowed, and then give one answer for all. */
static tfp_code write_equality(tfp_call *call, struct recipe *recipe) {
  if (call->outputs[0]->rank >= call->inputs[0]->rank) {
    return write_formula(call, recipe);
  }
  bool differs =
      formula_of(call) == FORMULA_NOT_EQUAL || formula_of(call) == FORMULA_NOT_EQUAL_INTS;
  return add_broadcast(recipe, FORMULA_FILL_BOOL, differs,
                       (struct dense[MAP_TENSORS]){dense_output(recipe, 0)});
}
PLANNER(equality)

static tfp_code write_sum(tfp_call *call, struct recipe *recipe) {
  if (call->input_count == 1) {
    return host->call->alias_output(call, 0, 0, 0);
  }
  for (int32_t i = 1; i < call->input_count; i++) {
    struct dense sum = dense_output(recipe, 0);
    struct dense tensors[MAP_TENSORS] = {sum, i == 1 ? dense_input(recipe, 0) : sum,
                                         dense_input(recipe, i)};
    TRY(add_broadcast(recipe, FORMULA_ADD, 0, tensors));
  }
  return TFP_OK;
}
PLANNER(sum)

static int32_t casts_to_float(const tfp_attrs *attrs, const void *data) {
  (void)data;
  return attr_int(attrs, "DstT") == TFP_FLOAT && !attr_int(attrs, "Truncate");
}

static int32_t casts_from_float(const tfp_attrs *attrs, const void *data) {
  (void)data;
  return attr_int(attrs, "SrcT") == TFP_FLOAT;
}

#define FLOATS(name, formula)                                                                      \
  { FLOAT_KERNEL(name, plan_formula), OF(formula) }
#define INTS(name, formula)                                                                        \
  { ANY_KERNEL(name, plan_formula), .types = TYPE(INT32), OF(formula) }
#define BOTH(name, formula) FLOATS(name, formula), INTS(name, formula##_INTS)
#define CAST(test, attr, type, formula)                                                            \
  ANY_KERNEL("Cast", plan_formula), .type_attr = (attr), .types = TYPE(type), .fits = (test),      \
                                    OF(formula)

static const tfp_kernel kernels[] = {
    FLOATS("Abs", ABS),
    BOTH("Add", ADD),
    {FLOAT_KERNEL("AddN", plan_sum)},
    BOTH("AddV2", ADD),
    {FLOAT_KERNEL("BiasAdd", plan_bias_add), OF(ADD)},
    {FLOAT_KERNEL("BiasAddV1", plan_bias_add), OF(ADD)},
    {CAST(casts_to_float, "SrcT", FLOAT, COPY_4)},
    {CAST(casts_to_float, "SrcT", BOOL, FLOAT_OF_BOOL)},
    {CAST(casts_to_float, "SrcT", UINT8, FLOAT_OF_BYTE)},
    {CAST(casts_to_float, "SrcT", INT32, FLOAT_OF_INT)},
    {CAST(casts_to_float, "SrcT", INT64, FLOAT_OF_LONG)},
    {CAST(casts_from_float, "DstT", INT64, LONG_OF_FLOAT)},
    {CAST(casts_from_float, "DstT", UINT8, BYTE_OF_FLOAT)},
    {CAST(casts_to_float, "SrcT", INT16, FLOAT_OF_SHORT)},
    {CAST(casts_from_float, "DstT", INT16, SHORT_OF_FLOAT)},
    {CAST(casts_from_float, "DstT", BOOL, BOOL_OF_FLOAT)},
    {CAST(casts_from_float, "DstT", INT32, INT_OF_FLOAT)},
    FLOATS("Ceil", CEIL),
    FLOATS("ClipByValue", CLIP),
    FLOATS("Cos", COS),
    FLOATS("Div", DIVIDE),
    FLOATS("DivNoNan", DIVIDE_NO_NAN),
    FLOATS("Elu", ELU),
    {FLOAT_KERNEL("Equal", plan_equality), OF(EQUAL)},
    {ANY_KERNEL("Equal", plan_equality), .types = TYPE(INT32), OF(EQUAL_INTS)},
    FLOATS("Erf", ERF),
    FLOATS("Erfc", ERFC),
    FLOATS("Exp", EXP),
    FLOATS("Expm1", EXPM1),
    FLOATS("Floor", FLOOR),
    BOTH("Greater", GREATER),
    BOTH("GreaterEqual", GREATER_EQUAL),
    FLOATS("LeakyRelu", LEAKY_RELU),
    BOTH("Less", LESS),
    BOTH("LessEqual", LESS_EQUAL),
    FLOATS("Log", LOG),
    FLOATS("Log1p", LOG1P),
    {ANY_KERNEL("LogicalAnd", plan_formula), OF(AND)},
    {ANY_KERNEL("LogicalNot", plan_formula), OF(NOT)},
    {ANY_KERNEL("LogicalOr", plan_formula), OF(OR)},
    FLOATS("Maximum", MAXIMUM),
    FLOATS("Minimum", MINIMUM),
    BOTH("Mul", MULTIPLY),
    FLOATS("Neg", NEGATE),
    {FLOAT_KERNEL("NotEqual", plan_equality), OF(NOT_EQUAL)},
    {ANY_KERNEL("NotEqual", plan_equality), .types = TYPE(INT32), OF(NOT_EQUAL_INTS)},
    FLOATS("Pow", POWER),
    FLOATS("RealDiv", DIVIDE),
    FLOATS("Reciprocal", RECIPROCAL),
    FLOATS("Relu", RELU),
    FLOATS("Relu6", RELU6),
    FLOATS("Rint", ROUND),
    FLOATS("Round", ROUND),
    FLOATS("Rsqrt", RSQRT),
    {ANY_KERNEL("Select", plan_select), .types = TYPE(FLOAT) | TYPE(INT32), OF(SELECT_4)},
    {ANY_KERNEL("SelectV2", plan_formula), .types = TYPE(FLOAT) | TYPE(INT32), OF(SELECT_4)},
    FLOATS("Selu", SELU),
    FLOATS("Sigmoid", SIGMOID),
    FLOATS("Sign", SIGN),
    FLOATS("Sin", SIN),
    FLOATS("Softplus", SOFTPLUS),
    FLOATS("Softsign", SOFTSIGN),
    FLOATS("Sqrt", SQRT),
    FLOATS("Square", SQUARE),
    FLOATS("SquaredDifference", SQUARED_DIFFERENCE),
    BOTH("Sub", SUBTRACT),
    FLOATS("Tanh", TANH),
    FLOATS("_Gelu", GELU),
    FLOATS("_GeluTanh", GELU_TANH),
    FLOATS("_HardSwish", HARD_SWISH),
    FLOATS("_Swish", SWISH),
};

const struct kernel_rows elementwise_rows = {kernels, COUNT_OF(kernels)};
