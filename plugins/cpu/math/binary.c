/* Arithmetic on two operands. */
#include "elementwise.h"
#include "families.h"

#include <complex.h>
#include <math.h>
#include <string.h>

static int64_t refuse(struct span *span, const char *error) {
  span->error = error;
  return 0;
}

static int64_t zero_divisor(struct span *span) {
  return refuse(span, "integer division by zero");
}

/* The lowest integer over -1 would trap. */
static int64_t quotient(int64_t x, int64_t y) {
  return y == -1 ? (int64_t)(0 - (uint64_t)x) : x / y;
}

static int64_t rest(int64_t x, int64_t y) {
  return y == -1 ? 0 : x % y;
}

static bool truncation_rounds_up(int64_t x, int64_t y) {
  return rest(x, y) != 0 && (x < 0) != (y < 0);
}

static double floored_rest(double x, double y) {
  double truncated = fmod(x, y);
  return truncated != 0 && (truncated < 0) != (y < 0) ? truncated + y : truncated;
}

static int64_t whole_power(uint64_t base, int64_t exponent) {
  uint64_t result = 1;
  for (; exponent > 0; exponent /= 2) {
    result *= exponent % 2 == 1 ? base : 1;
    base *= base;
  }
  return (int64_t)result;
}

/* Unsigned arithmetic wraps, as TensorFlow's integers do. */
BINARY(add_integer, uint64_t, x + y)
BINARY(divide_integer, int64_t, y == 0 ? zero_divisor(span) : quotient(x, y))
BINARY(floor_divide_integer, int64_t,
       y == 0 ? zero_divisor(span) : quotient(x, y) - truncation_rounds_up(x, y))
BINARY(floor_mod_integer, int64_t,
       y == 0 ? zero_divisor(span) : rest(x, y) + (truncation_rounds_up(x, y) ? y : 0))
BINARY(maximum_integer, int64_t, max_i64(x, y))
BINARY(minimum_integer, int64_t, min_i64(x, y))
BINARY(mod_integer, int64_t, y == 0 ? zero_divisor(span) : rest(x, y))
BINARY(multiply_integer, uint64_t, x *y)
BINARY(power_integer, int64_t,
       y < 0 ? refuse(span,
                      "an integer cannot be raised to a negative power; cast it to a float first")
             : whole_power((uint64_t)x, y))
BINARY(squared_difference_integer, uint64_t, (x - y) * (x - y))
BINARY(subtract_integer, uint64_t, x - y)

BINARY(add_int32, uint32_t, x + y)
BINARY(multiply_int32, uint32_t, (uint32_t)(x *y))
BINARY(subtract_int32, uint32_t, x - y)

BINARY(divide_unsigned, uint64_t, y == 0 ? (uint64_t)zero_divisor(span) : x / y)
BINARY(maximum_unsigned, uint64_t, x > y ? x : y)
BINARY(minimum_unsigned, uint64_t, x < y ? x : y)
BINARY(mod_unsigned, uint64_t, y == 0 ? (uint64_t)zero_divisor(span) : x % y)

BINARY(add_real, double, x + y)
BINARY(atan2_real, double, atan2(x, y))
BINARY(divide_no_nan_real, double, y == 0 ? 0 : x / y)
BINARY(divide_real, double, x / y)
BINARY(floor_mod_real, double, floored_rest(x, y))
BINARY(maximum_real, double, isnan(y) || y > x ? y : x)
BINARY(minimum_real, double, isnan(y) || y < x ? y : x)
BINARY(mod_real, double, fmod(x, y))
BINARY(multiply_no_nan_real, double, y == 0 ? 0 : x * y)
BINARY(multiply_real, double, x *y)
BINARY(next_after_real, double, nextafter(x, y))
BINARY(power_real, double, pow(x, y))
BINARY(squared_difference_real, double, (x - y) * (x - y))
BINARY(subtract_real, double, x - y)
BINARY(xdivy_real, double, x == 0 ? 0 : x / y)
BINARY(xlog1py_real, double, x == 0 ? 0 : x * log1p(y))
BINARY(xlogy_real, double, x == 0 ? 0 : x * log(y))

BINARY(add_complex, complex128, x + y)
BINARY(divide_complex, complex128, x / y)
BINARY(divide_no_nan_complex, complex128, y == 0 ? 0 : x / y)
BINARY(multiply_complex, complex128, x *y)
BINARY(multiply_no_nan_complex, complex128, y == 0 ? 0 : x * y)
BINARY(power_complex, complex128, y == 0 ? 1 : cpow(x, y))
BINARY(squared_difference_complex, complex128, conj(x - y) * (x - y))
BINARY(subtract_complex, complex128, x - y)
BINARY(xdivy_complex, complex128, x == 0 ? 0 : x / y)
BINARY(xlog1py_complex, complex128, x == 0 ? 0 : x * complex_log1p(y))
BINARY(xlogy_complex, complex128, x == 0 ? 0 : x * clog(y))

#define EVERY(name) name##_real, name##_integer, .complex128 = name##_complex
#define ORDERED(name) name##_real, name##_integer, name##_unsigned

const struct function add_function = {2, VECTOR_ADD, EVERY(add), .int32 = add_int32};
const struct function subtract_function = {2, VECTOR_SUBTRACT, EVERY(subtract),
                                           .int32 = subtract_int32};
const struct function multiply_function = {2, VECTOR_MULTIPLY, EVERY(multiply),
                                           .int32 = multiply_int32};
const struct function divide_function = {2, VECTOR_DIVIDE, ORDERED(divide), divide_complex};
const struct function maximum_function = {2, VECTOR_MAXIMUM, ORDERED(maximum)};
const struct function minimum_function = {2, VECTOR_MINIMUM, ORDERED(minimum)};
const struct function squared_difference_function = {2, VECTOR_SQUARED_DIFFERENCE,
                                                     EVERY(squared_difference)};
static const struct function mod_function = {2, VECTOR_NONE, ORDERED(mod)};

static tfp_code join_strings(tfp_call *call, const struct element_row *row) {
  for (int64_t i = 0; i < row->count; i++) {
    tfp_bytes head = row_string(row, 0, i);
    tfp_bytes tail = row_string(row, 1, i);
    char *joined = host->tensor->string_reset((tfp_string *)row->out + i, head.size + tail.size);
    if (joined == NULL) {
      return FAIL(call->status, TFP_RESOURCE_EXHAUSTED, "no memory for a joined string");
    }
    memcpy(joined, head.data, head.size);
    memcpy(joined + head.size, tail.data, tail.size);
  }
  return TFP_OK;
}

static tfp_code run_add(tfp_call *call) {
  return call->plan == NULL ? visit_elements(call, NULL, join_strings) : run_elementwise(call);
}

#define DIVISION_T                                                                                 \
  "T: {" FLOAT_NAMES ", uint8, int8, uint16, int16, int32, uint32, uint64, int64, " COMPLEX_NAMES  \
  "}"
#define EXTREMUM_T "T: {" FLOAT_NAMES ", int8, uint8, int16, uint16, int32, uint32, int64, uint64}"
#define ZERO_WHERE_X_IS(name, vector, loops)                                                       \
  CPU_OP(name, "x: T; y: T", "z: T", "T: {half, bfloat16, float, double, " COMPLEX_NAMES "}"),     \
      ELEMENTWISE(INEXACT_TYPES, FUNCTION(2, vector, loops##_real, .complex128 = loops##_complex))

static const struct cpu_op ops[] = {
    {CPU_OP("Add", "x: T; y: T", "z: T",
            "T: {" FLOAT_NAMES ", uint8, " SIGNED_NAMES ", " COMPLEX_NAMES ", string}"),
     POINTWISE_WITH(infer_broadcast, plan_elementwise, run_add, NUMBER_TYPES | TYPE(STRING),
                    &add_function)},
    {CPU_OP("AddV2", "x: T; y: T", "z: T",
            "T: {" FLOAT_NAMES ", uint8, uint16, uint32, uint64, " SIGNED_NAMES ", " COMPLEX_NAMES
            "}"),
     .op.flags = TFP_OP_COMMUTATIVE, ELEMENTWISE(NUMBER_TYPES, &add_function)},
    {CPU_OP("Atan2", "y: T; x: T", "z: T", FLOAT_T),
     ELEMENTWISE(FLOAT_TYPES, FUNCTION(2, VECTOR_NONE, atan2_real))},
    {CPU_OP("Div", "x: T; y: T", "z: T", DIVISION_T), ELEMENTWISE(NUMBER_TYPES, &divide_function)},
    {CPU_OP("DivNoNan", "x: T; y: T", "z: T",
            "T: {half, float, bfloat16, double, " COMPLEX_NAMES "}"),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(2, VECTOR_DIVIDE_NO_NAN, divide_no_nan_real,
                                         .complex128 = divide_no_nan_complex))},
    {CPU_OP("FloorDiv", "x: T; y: T", "z: T", DIVISION_T),
     ELEMENTWISE(REAL_TYPES, FUNCTION(2, VECTOR_DIVIDE, divide_real, floor_divide_integer,
                                      divide_unsigned, .then = &floor_function))},
    {CPU_OP("FloorMod", "x: T; y: T", "z: T",
            "T: {" SIGNED_NAMES ", uint8, uint16, uint32, uint64, " FLOAT_NAMES "}"),
     ELEMENTWISE(REAL_TYPES,
                 FUNCTION(2, VECTOR_NONE, floor_mod_real, floor_mod_integer, mod_unsigned))},
    {CPU_OP("Maximum", "x: T; y: T", "z: T", EXTREMUM_T),
     ELEMENTWISE(REAL_TYPES, &maximum_function)},
    {CPU_OP("Minimum", "x: T; y: T", "z: T", EXTREMUM_T),
     ELEMENTWISE(REAL_TYPES, &minimum_function)},
    {CPU_OP("Mod", "x: T; y: T", "z: T", "T: {int32, int64, half, bfloat16, float, double}"),
     ELEMENTWISE(REAL_TYPES, &mod_function)},
    {CPU_OP("Mul", "x: T; y: T", "z: T", DIVISION_T), .op.flags = TFP_OP_COMMUTATIVE,
     ELEMENTWISE(NUMBER_TYPES, &multiply_function)},
    {CPU_OP("MulNoNan", "x: T; y: T", "z: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(2, VECTOR_MULTIPLY_NO_NAN, multiply_no_nan_real,
                                         .complex128 = multiply_no_nan_complex))},
    {CPU_OP("NextAfter", "x1: T; x2: T", "output: T", "T: {double, float} = DT_FLOAT"),
     ELEMENTWISE(FLOAT_TYPES, FUNCTION(2, VECTOR_NEXT_AFTER, next_after_real))},
    {CPU_OP("Pow", "x: T; y: T", "z: T",
            "T: {bfloat16, float, half, double, " SIGNED_NAMES ", " COMPLEX_NAMES "}"),
     ELEMENTWISE(NUMBER_TYPES, FUNCTION(2, VECTOR_POWER, EVERY(power)))},
    {CPU_OP("RealDiv", "x: T; y: T", "z: T", DIVISION_T),
     ELEMENTWISE(INEXACT_TYPES, &divide_function)},
    {CPU_OP("SquaredDifference", "x: T; y: T", "z: T",
            "T: {" FLOAT_NAMES ", int32, int64, " COMPLEX_NAMES "}"),
     .op.flags = TFP_OP_COMMUTATIVE, ELEMENTWISE(NUMBER_TYPES, &squared_difference_function)},
    {CPU_OP("Sub", "x: T; y: T", "z: T",
            "T: {" FLOAT_NAMES ", uint8, int8, uint16, int16, int32, int64, " COMPLEX_NAMES
            ", uint32, uint64}"),
     ELEMENTWISE(NUMBER_TYPES, &subtract_function)},
    {CPU_OP("TruncateDiv", "x: T; y: T", "z: T", DIVISION_T),
     ELEMENTWISE(REAL_TYPES,
                 FUNCTION(2, VECTOR_DIVIDE, ORDERED(divide), .then = &truncate_function))},
    {CPU_OP("TruncateMod", "x: T; y: T", "z: T", "T: {int32, int64, " FLOAT_NAMES "}"),
     ELEMENTWISE(REAL_TYPES, &mod_function)},
    {ZERO_WHERE_X_IS("Xdivy", VECTOR_XDIVY, xdivy)},
    {ZERO_WHERE_X_IS("Xlog1py", VECTOR_XLOG1PY, xlog1py)},
    {ZERO_WHERE_X_IS("Xlogy", VECTOR_XLOGY, xlogy)},
};

const struct cpu_family binary_family = {CPU_OPS(ops)};
