/* The elementwise loops on float32, compiled for each instruction set. */
#include "cpu/simd/functions.h"
#include "loop.h"

typedef vec (*vec_function)(vec x, vec y, vec z);
typedef vec_mask (*vec_predicate)(vec x, vec y);

/* The operand after the last is the span's parameter. */
VEC_INLINE void map(struct span *span, int arity, vec_function function) {
  const float *x = span->in[0];
  const float *y = span->in[1];
  const float *z = span->in[2];
  float *out = span->out;
  vec parameter = vec_splat(span->parameter);
  int64_t count = span->count;
  int64_t i = 0;
  for (; i + VEC_LANES <= count; i += VEC_LANES) {
    vec_store(out + i, function(vec_load(x + i), arity > 1 ? vec_load(y + i) : parameter,
                                arity > 2 ? vec_load(z + i) : parameter));
  }
  int64_t rest = count - i;
  if (rest > 0) {
    vec last =
        function(vec_load_part(x + i, rest), arity > 1 ? vec_load_part(y + i, rest) : parameter,
                 arity > 2 ? vec_load_part(z + i, rest) : parameter);
    vec_store_part(out + i, last, rest);
  }
}

VEC_INLINE void test(struct span *span, int arity, vec_predicate predicate) {
  const float *x = span->in[0];
  const float *y = span->in[arity - 1];
  uint8_t *out = span->out;
  int64_t count = span->count;
  int64_t i = 0;
  for (; i + VEC_LANES <= count; i += VEC_LANES) {
    vec_store_mask(out + i, predicate(vec_load(x + i), vec_load(y + i)));
  }
  int64_t rest = count - i;
  if (rest > 0) {
    uint8_t last[VEC_LANES];
    vec_store_mask(last, predicate(vec_load_part(x + i, rest), vec_load_part(y + i, rest)));
    memcpy(out + i, last, (size_t)rest);
  }
}

#define MAYBE_UNUSED __attribute__((unused))
#define MAP(name, arity, expression)                                                               \
  VEC_INLINE vec name##_lanes(vec x, MAYBE_UNUSED vec y, MAYBE_UNUSED vec z) {                     \
    return expression;                                                                             \
  }                                                                                                \
  static void name##_loop(struct span *span) {                                                     \
    map(span, arity, name##_lanes);                                                                \
  }
#define TEST(name, arity, expression)                                                              \
  VEC_INLINE vec_mask name##_lanes(vec x, MAYBE_UNUSED vec y) {                                    \
    return expression;                                                                             \
  }                                                                                                \
  static void name##_loop(struct span *span) {                                                     \
    test(span, arity, name##_lanes);                                                               \
  }

VEC_INLINE vec_mask differs(vec x, vec y) {
  return vec_equal(vec_select(vec_equal(x, y), vec_splat(1.0F), vec_zero()), vec_zero());
}

VEC_INLINE vec zero_where_zero(vec x, vec otherwise) {
  return vec_select(vec_equal(x, vec_zero()), vec_zero(), otherwise);
}

/* 1 or 0. */
VEC_INLINE vec below(vec x, vec y) {
  return vec_select(vec_less(x, y), vec_splat(1.0F), vec_zero());
}

VEC_INLINE vec selu_slope(vec output) {
  return vec_select(vec_less(output, vec_zero()), output + (float)SELU_SCALED_ALPHA,
                    vec_splat((float)SELU_SCALE));
}

VEC_INLINE vec next_after(vec x, vec y) {
  for (int i = 0; i < VEC_LANES; i++) {
    x[i] = nextafterf(x[i], y[i]);
  }
  return x;
}

VEC_INLINE vec exponential_unit(vec x, float negative_scale, float positive_scale) {
  vec negative = vec_expm1_bounded(vec_clamp(x, vec_splat(-20.0F), vec_zero()));
  return vec_select(vec_less(x, vec_zero()), negative * negative_scale, x * positive_scale);
}

/* Each lane's result depends on that lane alone, whichever of its neighbours need the library. */
VEC_INLINE vec sine(vec x, int32_t quarter_turns) {
  vec result = vec_sine_bounded(x, quarter_turns);
  vec_mask large = vec_less(vec_splat(VEC_SINE_LIMIT), vec_abs(x));
  if (!vec_any(large)) {
    return result;
  }
  vec exact = x;
  for (int i = 0; i < VEC_LANES; i++) {
    exact[i] = quarter_turns == 0 ? sinf(x[i]) : cosf(x[i]);
  }
  return vec_select(large, exact, result);
}

VEC_INLINE vec power(vec x, vec y) {
  vec result = vec_select(vec_equal(y, vec_splat(2.0F)), x * x, x * x * x);
  vec_mask other = differs(vec_abs(y - 2.5F), vec_splat(0.5F));
  if (!vec_any(other)) {
    return result;
  }
  vec general = x;
  for (int i = 0; i < VEC_LANES; i++) {
    general[i] = powf(x[i], y[i]);
  }
  return vec_select(other, general, result);
}

/* Whatever int32 cannot hold becomes its lowest value, as in TensorFlow on x86. */
VEC_INLINE vec to_int32_bits(vec x) {
  vec held = vec_select(vec_less(vec_abs(x), vec_splat(0x1p31F)), x, vec_splat(-0x1p31F));
  return (vec) __builtin_convertvector(held, ivec);
}

MAP(abs, 1, vec_abs(x))
MAP(add, 2, x + y)
MAP(ceil, 1, vec_ceil(x))
MAP(clip, 3, vec_at_least(vec_at_most(x, z), y))
MAP(cos, 1, sine(x, 1))
MAP(divide, 2, x / y)
MAP(divide_no_nan, 2, zero_where_zero(y, x / y))
MAP(elu, 1, exponential_unit(x, 1.0F, 1.0F))
MAP(elu_grad, 2, vec_select(vec_less(y, vec_zero()), (y + 1.0F) * x, x))
MAP(erf, 1, vec_erf(x))
MAP(erfc, 1, vec_erfc(x))
MAP(exp, 1, vec_exp(x))
MAP(expm1, 1, vec_expm1(x))
MAP(floor, 1, vec_floor(x))
MAP(from_int32, 1, __builtin_convertvector((ivec)x, vec))
MAP(gelu, 1, vec_gelu(x))
MAP(gelu_tanh, 1, vec_gelu_tanh(x))
MAP(half_square, 1, vec_mul(x, x) * 0.5F)
MAP(hard_swish, 1, vec_hard_swish(x))
MAP(leaky_relu, 1, vec_leaky_relu(x, y))
MAP(leaky_relu_grad, 2, vec_select(vec_less(vec_zero(), y), x, vec_mul(x, z)))
MAP(log, 1, vec_log(x))
MAP(log1p, 1, vec_log1p(x))
MAP(maximum, 2, vec_max(x, y))
MAP(minimum, 2, vec_min(x, y))
MAP(multiply, 2, vec_mul(x, y))
MAP(multiply_no_nan, 2, zero_where_zero(y, vec_mul(x, y)))
MAP(negate, 1, -x)
MAP(next_after, 2, next_after(x, y))
MAP(power, 2, power(x, y))
MAP(reciprocal, 1, 1.0F / x)
MAP(reciprocal_grad, 2, zero_where_zero(y, -y *(x *x)))
MAP(relu, 1, vec_relu(x))
MAP(relu6, 1, vec_relu6(x))
MAP(relu6_grad, 2, below(vec_zero(), y) * below(y, vec_splat(6.0F)) * x)
MAP(relu_grad, 2, below(vec_zero(), y) * x)
MAP(round, 1, vec_round(x))
MAP(rsqrt, 1, 1.0F / vec_sqrt(x))
MAP(rsqrt_grad, 2, zero_where_zero(y, -0.5F * (y * x) * (x * x)))
MAP(selu, 1, exponential_unit(x, (float)SELU_SCALED_ALPHA, (float)SELU_SCALE))
MAP(selu_grad, 2, selu_slope(y) * x)
MAP(sigmoid, 1, vec_sigmoid(x))
MAP(sigmoid_grad, 2, vec_mul(y, x) * (1.0F - x))
MAP(sign, 1, zero_where_zero(x, vec_select(vec_is_nan(x), x, vec_with_sign(vec_splat(1.0F), x))))
MAP(sin, 1, sine(x, 0))
MAP(softplus, 1, vec_relu(x) + vec_log1p(vec_exp(-vec_abs(x))))
MAP(softplus_grad, 2, vec_gate(x, y))
MAP(softsign, 1, x / (vec_abs(x) + 1.0F))
MAP(softsign_grad, 2, x / ((vec_abs(y) + 1.0F) * (vec_abs(y) + 1.0F)))
MAP(sqrt, 1, vec_sqrt(x))
MAP(sqrt_grad, 2, zero_where_zero(y, 0.5F * y / x))
MAP(square, 1, vec_mul(x, x))
MAP(squared_difference, 2, (x - y) * (x - y))
MAP(subtract, 2, x - y)
MAP(swish, 1, vec_swish(x))
MAP(tanh, 1, vec_tanh(x))
MAP(tanh_grad, 2, (1.0F - x * x) * y)
MAP(to_int32, 1, to_int32_bits(x))
MAP(truncate, 1, vec_with_sign(vec_floor(vec_abs(x)), x))
MAP(xdivy, 2, zero_where_zero(x, x / y))
MAP(xlog1py, 2, zero_where_zero(x, vec_log1p(y) * x))
MAP(xlogy, 2, zero_where_zero(x, vec_log(y) * x))
TEST(equal, 2, vec_equal(x, y))
TEST(greater, 2, vec_less(y, x))
TEST(greater_equal, 2, vec_less_equal(y, x))
TEST(is_finite, 1, vec_less(vec_abs(x), vec_splat(INFINITY)))
TEST(is_inf, 1, vec_equal(vec_abs(x), vec_splat(INFINITY)))
TEST(is_nan, 1, vec_is_nan(x))
TEST(less, 2, vec_less(x, y))
TEST(less_equal, 2, vec_less_equal(x, y))
TEST(not_equal, 2, differs(x, y))

static void fill_loop(struct span *span) {
  float first;
  memcpy(&first, span->in[0], sizeof first);
  vec value = vec_splat(first);
  float *out = span->out;
  int64_t count = span->count;
  int64_t i = 0;
  for (; i + VEC_LANES <= count; i += VEC_LANES) {
    vec_store(out + i, value);
  }
  vec_store_part(out + i, value, count - i);
}

static void from_uint8_loop(struct span *span) {
  const uint8_t *x = span->in[0];
  float *out = span->out;
  int64_t count = span->count;
  int64_t i = 0;
  /* Compilers vectorise a fixed count on a private copy at any level of optimisation. */
  for (uint8_t bytes[64]; i + (int64_t)sizeof bytes <= count; i += (int64_t)sizeof bytes) {
    memcpy(bytes, x + i, sizeof bytes);
    for (size_t j = 0; j < sizeof bytes; j++) {
      (out + i)[j] = bytes[j];
    }
  }
  for (; i < count; i++) {
    out[i] = x[i];
  }
}

static void select_loop(struct span *span) {
  const uint8_t *condition = span->in[0];
  const float *yes = span->in[1];
  const float *no = span->in[2];
  float *out = span->out;
  int64_t count = span->count;
  int64_t i = 0;
  for (; i + VEC_LANES <= count; i += VEC_LANES) {
    vec_store(out + i,
              vec_select(vec_load_mask(condition + i), vec_load(yes + i), vec_load(no + i)));
  }
  for (; i < count; i++) {
    memmove(out + i, condition[i] ? yes + i : no + i, sizeof *out);
  }
}

const struct vector_loops SIMD_NAME(vector_loops) = {{
    [VECTOR_ABS] = abs_loop,
    [VECTOR_ADD] = add_loop,
    [VECTOR_CEIL] = ceil_loop,
    [VECTOR_CLIP] = clip_loop,
    [VECTOR_COS] = cos_loop,
    [VECTOR_DIVIDE] = divide_loop,
    [VECTOR_DIVIDE_NO_NAN] = divide_no_nan_loop,
    [VECTOR_ELU] = elu_loop,
    [VECTOR_ELU_GRAD] = elu_grad_loop,
    [VECTOR_EQUAL] = equal_loop,
    [VECTOR_ERFC] = erfc_loop,
    [VECTOR_ERF] = erf_loop,
    [VECTOR_EXPM1] = expm1_loop,
    [VECTOR_EXP] = exp_loop,
    [VECTOR_FILL] = fill_loop,
    [VECTOR_FLOOR] = floor_loop,
    [VECTOR_FROM_INT32] = from_int32_loop,
    [VECTOR_FROM_UINT8] = from_uint8_loop,
    [VECTOR_GELU] = gelu_loop,
    [VECTOR_GELU_TANH] = gelu_tanh_loop,
    [VECTOR_GREATER] = greater_loop,
    [VECTOR_GREATER_EQUAL] = greater_equal_loop,
    [VECTOR_HALF_SQUARE] = half_square_loop,
    [VECTOR_HARD_SWISH] = hard_swish_loop,
    [VECTOR_IS_FINITE] = is_finite_loop,
    [VECTOR_IS_INF] = is_inf_loop,
    [VECTOR_IS_NAN] = is_nan_loop,
    [VECTOR_LEAKY_RELU] = leaky_relu_loop,
    [VECTOR_LEAKY_RELU_GRAD] = leaky_relu_grad_loop,
    [VECTOR_LESS] = less_loop,
    [VECTOR_LESS_EQUAL] = less_equal_loop,
    [VECTOR_LOG1P] = log1p_loop,
    [VECTOR_LOG] = log_loop,
    [VECTOR_MAXIMUM] = maximum_loop,
    [VECTOR_MINIMUM] = minimum_loop,
    [VECTOR_MULTIPLY] = multiply_loop,
    [VECTOR_MULTIPLY_NO_NAN] = multiply_no_nan_loop,
    [VECTOR_NEGATE] = negate_loop,
    [VECTOR_NEXT_AFTER] = next_after_loop,
    [VECTOR_NOT_EQUAL] = not_equal_loop,
    [VECTOR_POWER] = power_loop,
    [VECTOR_RECIPROCAL] = reciprocal_loop,
    [VECTOR_RECIPROCAL_GRAD] = reciprocal_grad_loop,
    [VECTOR_RELU6] = relu6_loop,
    [VECTOR_RELU6_GRAD] = relu6_grad_loop,
    [VECTOR_RELU] = relu_loop,
    [VECTOR_RELU_GRAD] = relu_grad_loop,
    [VECTOR_ROUND] = round_loop,
    [VECTOR_RSQRT] = rsqrt_loop,
    [VECTOR_RSQRT_GRAD] = rsqrt_grad_loop,
    [VECTOR_SELECT] = select_loop,
    [VECTOR_SELU] = selu_loop,
    [VECTOR_SELU_GRAD] = selu_grad_loop,
    [VECTOR_SIGMOID] = sigmoid_loop,
    [VECTOR_SIGMOID_GRAD] = sigmoid_grad_loop,
    [VECTOR_SIGN] = sign_loop,
    [VECTOR_SIN] = sin_loop,
    [VECTOR_SOFTPLUS] = softplus_loop,
    [VECTOR_SOFTPLUS_GRAD] = softplus_grad_loop,
    [VECTOR_SOFTSIGN] = softsign_loop,
    [VECTOR_SOFTSIGN_GRAD] = softsign_grad_loop,
    [VECTOR_SQRT] = sqrt_loop,
    [VECTOR_SQRT_GRAD] = sqrt_grad_loop,
    [VECTOR_SQUARED_DIFFERENCE] = squared_difference_loop,
    [VECTOR_SQUARE] = square_loop,
    [VECTOR_SUBTRACT] = subtract_loop,
    [VECTOR_SWISH] = swish_loop,
    [VECTOR_TANH] = tanh_loop,
    [VECTOR_TANH_GRAD] = tanh_grad_loop,
    [VECTOR_TO_INT32] = to_int32_loop,
    [VECTOR_TRUNCATE] = truncate_loop,
    [VECTOR_XDIVY] = xdivy_loop,
    [VECTOR_XLOG1PY] = xlog1py_loop,
    [VECTOR_XLOGY] = xlogy_loop,
}};
