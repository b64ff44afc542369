/* Elementwise arithmetic, as expressions that mean the same in OpenCL C and in CUDA C++.
 *
 * A row is X(name, operands, result's type, a's type, type of b and c, expression of a, b, c and
 * the float alpha). parameters.h has the types. */
#ifndef PLUGINS_SDK_ACCELERATOR_FORMULAS_H
#define PLUGINS_SDK_ACCELERATOR_FORMULAS_H

/* clang-format off */
/* The names of enum activation_kind. */
#define ACTIVATION_FORMULAS(X) \
  X(NONE, 1, f32, f32, f32, a) \
  X(RELU, 1, f32, f32, f32, a < 0.0F ? 0.0F : a) \
  X(RELU6, 1, f32, f32, f32, a < 0.0F ? 0.0F : a > 6.0F ? 6.0F : a) \
  X(LEAKY_RELU, 1, f32, f32, f32, a > 0.0F ? a : a * alpha) \
  X(SIGMOID, 1, f32, f32, f32, 1.0F / (1.0F + exp(-a))) \
  X(TANH, 1, f32, f32, f32, tanh(a)) \
  X(SWISH, 1, f32, f32, f32, a / (1.0F + exp(-a))) \
  X(GELU, 1, f32, f32, f32, 0.5F * a * erfc(-0.70710678F * a)) \
  X(GELU_TANH, 1, f32, f32, f32, a / (1.0F + exp(-1.5957691F * (a + 0.044715F * a * a * a)))) \
  X(HARD_SWISH, 1, f32, f32, f32, a * fmin(fmax(a + 3.0F, 0.0F), 6.0F) / 6.0F)

#define MOVING_FORMULAS(X) \
  X(COPY_1, 1, u8, u8, u8, a) \
  X(COPY_4, 1, u32, u32, u32, a) \
  X(FILL, 0, f32, f32, f32, alpha) \
  X(FILL_BOOL, 0, u8, u8, u8, alpha != 0.0F) \
  X(SELECT_4, 3, u32, u8, u32, a ? b : c) \
  X(FLOAT_OF_BOOL, 1, f32, u8, u8, a ? 1.0F : 0.0F) \
  X(FLOAT_OF_BYTE, 1, f32, u8, u8, (f32)a) \
  X(FLOAT_OF_INT, 1, f32, i32, i32, (f32)a) \
  X(FLOAT_OF_LONG, 1, f32, i64, i64, (f32)a) \
  X(LONG_OF_FLOAT, 1, i64, f32, f32, fabs(a) < 9.2233720e18F ? (i64)a : (i64)-9.2233720e18F) \
  X(BYTE_OF_FLOAT, 1, u8, f32, f32, fabs(a) < 2147483648.0F ? (i32)a : 0) \
  X(FLOAT_OF_SHORT, 1, f32, short, short, (f32)a) \
  X(SHORT_OF_FLOAT, 1, short, f32, f32, fabs(a) < 2147483648.0F ? (i32)a : 0) \
  X(BOOL_OF_FLOAT, 1, u8, f32, f32, a != 0.0F) \
  X(INT_OF_FLOAT, 1, i32, f32, f32, fabs(a) < 2147483648.0F ? (i32)a : -2147483647 - 1)

#define UNARY_FORMULAS(X) \
  X(ABS, 1, f32, f32, f32, fabs(a)) \
  X(NEGATE, 1, f32, f32, f32, -a) \
  X(SIGN, 1, f32, f32, f32, a > 0.0F ? 1.0F : a < 0.0F ? -1.0F : a) \
  X(SQUARE, 1, f32, f32, f32, a * a) \
  X(SQRT, 1, f32, f32, f32, sqrt(a)) \
  X(RSQRT, 1, f32, f32, f32, 1.0F / sqrt(a)) \
  X(RECIPROCAL, 1, f32, f32, f32, 1.0F / a) \
  X(EXP, 1, f32, f32, f32, exp(a)) \
  X(EXPM1, 1, f32, f32, f32, expm1(a)) \
  X(LOG, 1, f32, f32, f32, log(a)) \
  X(LOG1P, 1, f32, f32, f32, log1p(a)) \
  X(SIN, 1, f32, f32, f32, sin(a)) \
  X(COS, 1, f32, f32, f32, cos(a)) \
  X(ERF, 1, f32, f32, f32, erf(a)) \
  X(ERFC, 1, f32, f32, f32, erfc(a)) \
  X(FLOOR, 1, f32, f32, f32, floor(a)) \
  X(CEIL, 1, f32, f32, f32, ceil(a)) \
  X(ROUND, 1, f32, f32, f32, rint(a)) \
  X(ELU, 1, f32, f32, f32, a < 0.0F ? expm1(a) : a) \
  X(SELU, 1, f32, f32, f32, a < 0.0F ? 1.7580993F * expm1(a) : 1.0507010F * a) \
  X(SOFTPLUS, 1, f32, f32, f32, a > 15.0F ? a : log1p(exp(a))) \
  X(SOFTSIGN, 1, f32, f32, f32, a / (1.0F + fabs(a))) \
  X(TIMES_ALPHA, 1, f32, f32, f32, a * alpha)

#define BINARY_FORMULAS(X) \
  X(ADD, 2, f32, f32, f32, a + b) \
  X(SUBTRACT, 2, f32, f32, f32, a - b) \
  X(MULTIPLY, 2, f32, f32, f32, a * b) \
  X(DIVIDE, 2, f32, f32, f32, a / b) \
  X(DIVIDE_NO_NAN, 2, f32, f32, f32, b == 0.0F ? 0.0F : a / b) \
  X(POWER, 2, f32, f32, f32, pow(a, b)) \
  X(MAXIMUM, 2, f32, f32, f32, a < b || b != b ? b : a) \
  X(MINIMUM, 2, f32, f32, f32, a > b || b != b ? b : a) \
  X(SQUARED_DIFFERENCE, 2, f32, f32, f32, (a - b) * (a - b)) \
  X(OVER_DEVIATION, 2, f32, f32, f32, a / sqrt(b + alpha)) \
  X(BLEND, 2, f32, f32, f32, (1.0F - alpha) * a + alpha * b) \
  X(CLIP, 3, f32, f32, f32, (a > c ? c : a) < b ? b : a > c ? c : a) \
  X(CENTRE_AND_SCALE, 3, f32, f32, f32, (a - b) * c) \
  X(ADD_INTS, 2, u32, u32, u32, a + b) \
  X(SUBTRACT_INTS, 2, u32, u32, u32, a - b) \
  X(MULTIPLY_INTS, 2, u32, u32, u32, a * b)

#define LOGIC_FORMULAS(X) \
  X(LESS, 2, u8, f32, f32, a < b) \
  X(LESS_EQUAL, 2, u8, f32, f32, a <= b) \
  X(GREATER, 2, u8, f32, f32, a > b) \
  X(GREATER_EQUAL, 2, u8, f32, f32, a >= b) \
  X(EQUAL, 2, u8, f32, f32, a == b) \
  X(NOT_EQUAL, 2, u8, f32, f32, a != b) \
  X(LESS_INTS, 2, u8, i32, i32, a < b) \
  X(LESS_EQUAL_INTS, 2, u8, i32, i32, a <= b) \
  X(GREATER_INTS, 2, u8, i32, i32, a > b) \
  X(GREATER_EQUAL_INTS, 2, u8, i32, i32, a >= b) \
  X(EQUAL_INTS, 2, u8, i32, i32, a == b) \
  X(NOT_EQUAL_INTS, 2, u8, i32, i32, a != b) \
  X(AND, 2, u8, u8, u8, a && b) \
  X(OR, 2, u8, u8, u8, a || b) \
  X(NOT, 1, u8, u8, u8, !a)

#define FORMULAS(X) \
  ACTIVATION_FORMULAS(X) MOVING_FORMULAS(X) UNARY_FORMULAS(X) BINARY_FORMULAS(X) LOGIC_FORMULAS(X)
/* clang-format on */

/* The other entry points, as X(name, type of its parameters). */
#define FUNCTIONS(X)                                                                               \
  X(reduce_alone, reduce_parameters)                                                               \
  X(reduce_together, reduce_parameters)                                                            \
  X(softmax, row_parameters)                                                                       \
  X(layer_norm, row_parameters)                                                                    \
  X(gather, gather_parameters)                                                                     \
  X(finish, finish_parameters)                                                                     \
  X(convolve, window_parameters)                                                                   \
  X(patches, window_parameters)                                                                    \
  X(pool, window_parameters)

#define FORMULA_ENUMERATOR(name, ...) FORMULA_##name,
enum formula { FORMULAS(FORMULA_ENUMERATOR) FORMULA_COUNT };

#endif
