/* Mathematical functions of one operand. */
#include "complex_literals.h"
#include "elementwise.h"
#include "families.h"

#include <math.h>

static complex128 complex_expm1(complex128 x) {
  double half_sine = sin(cimag(x) / 2);
  return CMPLX(expm1(creal(x)) * cos(cimag(x)) - 2 * half_sine * half_sine,
               exp(creal(x)) * sin(cimag(x)));
}

complex128 complex_log1p(complex128 x) {
  if (!(cabs(x) < 0.5)) {
    return clog(1 + x);
  }
  return CMPLX(log1p(creal(x) * (2 + creal(x)) + cimag(x) * cimag(x)) / 2, carg(1 + x));
}

/* Unsigned arithmetic wraps, as TensorFlow's integers do. */
UNARY(abs_integer, uint64_t, (int64_t)x < 0 ? -x : x)
UNARY(negate_integer, uint64_t, -x)
UNARY(same_integer, int64_t, x)
UNARY(sign_integer, int64_t, (x > 0) - (x < 0))
UNARY(square_integer, uint64_t, x *x)

UNARY(abs_real, double, fabs(x))
UNARY(ceil_real, double, ceil(x))
UNARY(erf_real, double, erf(x))
UNARY(erfc_real, double, erfc(x))
UNARY(floor_real, double, floor(x))
UNARY(round_real, double, nearbyint(x))
UNARY(truncate_real, double, trunc(x))

#define INEXACT(name, real, complex_form)                                                          \
  UNARY(name##_real, double, real)                                                                 \
  UNARY(name##_complex, complex128, complex_form)
INEXACT(acos, acos(x), cacos(x))
INEXACT(acosh, acosh(x), cacosh(x))
INEXACT(asin, asin(x), casin(x))
INEXACT(asinh, asinh(x), casinh(x))
INEXACT(atan, atan(x), catan(x))
INEXACT(atanh, atanh(x), catanh(x))
INEXACT(cos, cos(x), ccos(x))
INEXACT(cosh, cosh(x), ccosh(x))
INEXACT(exp, exp(x), cexp(x))
INEXACT(expm1, expm1(x), complex_expm1(x))
INEXACT(log, log(x), clog(x))
INEXACT(log1p, log1p(x), complex_log1p(x))
INEXACT(negate, -x, -x)
INEXACT(reciprocal, 1 / x, 1 / x)
INEXACT(rsqrt, 1 / sqrt(x), 1 / csqrt(x))
INEXACT(sigmoid, 1 / (1 + exp(-x)), 1 / (1 + cexp(-x)))
INEXACT(sign, isnan(x) ? x : (x > 0) - (x < 0), x == 0 ? 0 : x / cabs(x))
INEXACT(sin, sin(x), csin(x))
INEXACT(sinh, sinh(x), csinh(x))
INEXACT(sqrt, sqrt(x), csqrt(x))
INEXACT(square, x *x, x *x)
INEXACT(tan, tan(x), ctan(x))
INEXACT(tanh, tanh(x), ctanh(x))

#define BOTH(name) name##_real, .complex128 = name##_complex

const struct function exp_function = {1, VECTOR_EXP, BOTH(exp)};
const struct function floor_function = {1, VECTOR_FLOOR, floor_real};
const struct function truncate_function = {1, VECTOR_TRUNCATE, truncate_real};
static const struct function reciprocal_function = {1, VECTOR_RECIPROCAL, BOTH(reciprocal)};
static const struct function round_function = {1, VECTOR_ROUND, round_real, same_integer};

static const struct cpu_op ops[] = {
    {CPU_OP("Abs", "x: T", "y: T", "T: {" FLOAT_NAMES ", " SIGNED_NAMES "}"),
     ELEMENTWISE(FLOAT_TYPES | SIGNED_TYPES, FUNCTION(1, VECTOR_ABS, abs_real, abs_integer))},
    {CPU_OP("Acos", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_NONE, BOTH(acos)))},
    {CPU_OP("Acosh", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_NONE, BOTH(acosh)))},
    {CPU_OP("Asin", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_NONE, BOTH(asin)))},
    {CPU_OP("Asinh", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_NONE, BOTH(asinh)))},
    {CPU_OP("Atan", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_NONE, BOTH(atan)))},
    {CPU_OP("Atanh", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_NONE, BOTH(atanh)))},
    {CPU_OP("Ceil", "x: T", "y: T", FLOAT_T),
     ELEMENTWISE(FLOAT_TYPES, FUNCTION(1, VECTOR_CEIL, ceil_real))},
    {CPU_OP("Cos", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_COS, BOTH(cos)))},
    {CPU_OP("Cosh", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_NONE, BOTH(cosh)))},
    {CPU_OP("Erf", "x: T", "y: T", FLOAT_T),
     ELEMENTWISE(FLOAT_TYPES, FUNCTION(1, VECTOR_ERF, erf_real))},
    {CPU_OP("Erfc", "x: T", "y: T", FLOAT_T),
     ELEMENTWISE(FLOAT_TYPES, FUNCTION(1, VECTOR_ERFC, erfc_real))},
    {CPU_OP("Exp", "x: T", "y: T", INEXACT_T), ELEMENTWISE(INEXACT_TYPES, &exp_function)},
    {CPU_OP("Expm1", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_EXPM1, BOTH(expm1)))},
    {CPU_OP("Floor", "x: T", "y: T", FLOAT_T), ELEMENTWISE(FLOAT_TYPES, &floor_function)},
    {CPU_OP("Inv", "x: T", "y: T", "T: {" FLOAT_NAMES ", " SIGNED_NAMES ", " COMPLEX_NAMES "}"),
     ELEMENTWISE(INEXACT_TYPES, &reciprocal_function)},
    {CPU_OP("Log", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_LOG, BOTH(log)))},
    {CPU_OP("Log1p", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_LOG1P, BOTH(log1p)))},
    {CPU_OP("Neg", "x: T", "y: T", "T: {" FLOAT_NAMES ", " SIGNED_NAMES ", " COMPLEX_NAMES "}"),
     ELEMENTWISE(INEXACT_TYPES | SIGNED_TYPES,
                 FUNCTION(1, VECTOR_NEGATE, BOTH(negate), .integer = negate_integer))},
    {CPU_OP("Reciprocal", "x: T", "y: T",
            "T: {" FLOAT_NAMES ", " SIGNED_NAMES ", " COMPLEX_NAMES "}"),
     ELEMENTWISE(INEXACT_TYPES, &reciprocal_function)},
    {CPU_OP("Rint", "x: T", "y: T", FLOAT_T), ELEMENTWISE(FLOAT_TYPES, &round_function)},
    {CPU_OP("Round", "x: T", "y: T", "T: {" FLOAT_NAMES ", " SIGNED_NAMES ", " COMPLEX_NAMES "}"),
     ELEMENTWISE(FLOAT_TYPES | SIGNED_TYPES, &round_function)},
    {CPU_OP("Rsqrt", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_RSQRT, BOTH(rsqrt)))},
    {CPU_OP("Sigmoid", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_SIGMOID, BOTH(sigmoid)))},
    {CPU_OP("Sign", "x: T", "y: T", "T: {" FLOAT_NAMES ", " SIGNED_NAMES ", " COMPLEX_NAMES "}"),
     ELEMENTWISE(INEXACT_TYPES | SIGNED_TYPES,
                 FUNCTION(1, VECTOR_SIGN, BOTH(sign), .integer = sign_integer))},
    {CPU_OP("Sin", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_SIN, BOTH(sin)))},
    {CPU_OP("Sinh", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_NONE, BOTH(sinh)))},
    {CPU_OP("Sqrt", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_SQRT, BOTH(sqrt)))},
    {CPU_OP("Square", "x: T", "y: T",
            "T: {" FLOAT_NAMES ", " SIGNED_NAMES ", uint8, uint16, uint32, uint64, " COMPLEX_NAMES
            "}"),
     ELEMENTWISE(NUMBER_TYPES,
                 FUNCTION(1, VECTOR_SQUARE, BOTH(square), .integer = square_integer))},
    {CPU_OP("Tan", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_NONE, BOTH(tan)))},
    {CPU_OP("Tanh", "x: T", "y: T", INEXACT_T),
     ELEMENTWISE(INEXACT_TYPES, FUNCTION(1, VECTOR_TANH, BOTH(tanh)))},
};

const struct cpu_family unary_family = {CPU_OPS(ops)};
