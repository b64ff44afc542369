/* Loops over dense runs of elements, from which every elementwise op is put together. */
#ifndef PLUGINS_CPU_MATH_LOOP_H
#define PLUGINS_CPU_MATH_LOOP_H

#include "cpu/simd/dispatch.h"

enum { MOST_OPERANDS = 3 };

struct span {
  /* It may be the same as an operand with elements of its size. */
  void *out;
  const void *in[MOST_OPERANDS];
  int64_t count;
  /* For the few loops that have one, such as LeakyRelu's slope. */
  float parameter;
  /* A loop sets it to a static message when an operand is outside its domain. */
  const char *error;
};

typedef void (*element_loop)(struct span *span);

typedef double _Complex complex128;

/* Each defines a loop that computes an expression of x, y and z, strictly from first to last. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define SCALAR_LOOP(name, In, Out, operands, expression)                                           \
  static void name(struct span *span) {                                                            \
    const In *in[MOST_OPERANDS] = {span->in[0], span->in[1], span->in[2]};                         \
    Out *out = span->out;                                                                          \
    for (int64_t i = 0, count = span->count; i < count; i++) {                                     \
      In operands;                                                                                 \
      out[i] = (Out)(expression);                                                                  \
    }                                                                                              \
  }
/* NOLINTEND(bugprone-macro-parentheses) */
#define ONE_OPERAND x = in[0][i]
#define TWO_OPERANDS x = in[0][i], y = in[1][i]
#define THREE_OPERANDS x = in[0][i], y = in[1][i], z = in[2][i]
#define CONVERSION(name, In, Out, expression) SCALAR_LOOP(name, In, Out, ONE_OPERAND, expression)
#define UNARY(name, T, expression) SCALAR_LOOP(name, T, T, ONE_OPERAND, expression)
#define BINARY(name, T, expression) SCALAR_LOOP(name, T, T, TWO_OPERANDS, expression)
#define COMPARISON(name, T, expression) SCALAR_LOOP(name, T, uint8_t, TWO_OPERANDS, expression)
#define TERNARY(name, T, expression) SCALAR_LOOP(name, T, T, THREE_OPERANDS, expression)

/* The vectorised loops on float32. Those from VECTOR_FIRST_COSTLY on take several times longer. */
enum vector_loop {
  VECTOR_NONE,
  VECTOR_ABS,
  VECTOR_ADD,
  VECTOR_CEIL,
  VECTOR_CLIP,
  VECTOR_DIVIDE,
  VECTOR_DIVIDE_NO_NAN,
  VECTOR_ELU_GRAD,
  VECTOR_EQUAL,
  VECTOR_FILL, /* repeats the operand's first element */
  VECTOR_FLOOR,
  VECTOR_FROM_INT32,
  VECTOR_FROM_UINT8,
  VECTOR_GREATER,
  VECTOR_GREATER_EQUAL,
  VECTOR_HALF_SQUARE,
  VECTOR_HARD_SWISH,
  VECTOR_IS_FINITE,
  VECTOR_IS_INF,
  VECTOR_IS_NAN,
  VECTOR_LEAKY_RELU,
  VECTOR_LEAKY_RELU_GRAD,
  VECTOR_LESS,
  VECTOR_LESS_EQUAL,
  VECTOR_MAXIMUM,
  VECTOR_MINIMUM,
  VECTOR_MULTIPLY,
  VECTOR_MULTIPLY_NO_NAN,
  VECTOR_NEGATE,
  VECTOR_NOT_EQUAL,
  VECTOR_RECIPROCAL,
  VECTOR_RECIPROCAL_GRAD,
  VECTOR_RELU,
  VECTOR_RELU6,
  VECTOR_RELU6_GRAD,
  VECTOR_RELU_GRAD,
  VECTOR_ROUND,
  VECTOR_RSQRT_GRAD,
  VECTOR_SELECT,
  VECTOR_SELU_GRAD,
  VECTOR_SIGMOID_GRAD,
  VECTOR_SIGN,
  VECTOR_SOFTSIGN,
  VECTOR_SOFTSIGN_GRAD,
  VECTOR_SQRT,
  VECTOR_SQRT_GRAD,
  VECTOR_SQUARE,
  VECTOR_SQUARED_DIFFERENCE,
  VECTOR_SUBTRACT,
  VECTOR_TANH_GRAD,
  VECTOR_TO_INT32,
  VECTOR_TRUNCATE,
  VECTOR_XDIVY,
  VECTOR_FIRST_COSTLY,
  VECTOR_COS = VECTOR_FIRST_COSTLY,
  VECTOR_ELU,
  VECTOR_ERF,
  VECTOR_ERFC,
  VECTOR_EXP,
  VECTOR_EXPM1,
  VECTOR_GELU,
  VECTOR_GELU_TANH,
  VECTOR_LOG,
  VECTOR_LOG1P,
  VECTOR_NEXT_AFTER,
  VECTOR_POWER,
  VECTOR_RSQRT,
  VECTOR_SELU,
  VECTOR_SIGMOID,
  VECTOR_SIN,
  VECTOR_SOFTPLUS,
  VECTOR_SOFTPLUS_GRAD,
  VECTOR_SWISH,
  VECTOR_TANH,
  VECTOR_XLOG1PY,
  VECTOR_XLOGY,
  VECTOR_LOOP_COUNT
};

struct vector_loops {
  element_loop at[VECTOR_LOOP_COUNT];
};
SIMD_DECLARE(struct vector_loops, vector_loops);

static inline element_loop vector_loop(enum vector_loop which) {
  return SIMD_PICK(vector_loops)->at[which];
}

/* For a loop of one or two operands. */
static inline void apply_loop(enum vector_loop which, void *out, const float *x, const float *y,
                              int64_t count) {
  vector_loop(which)(&(struct span){out, {x, y}, count});
}

#define SELU_SCALE 1.0507009873554805
#define SELU_SCALED_ALPHA 1.7580993408473768

#endif
