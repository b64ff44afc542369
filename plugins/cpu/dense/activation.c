#include "cpu/dense/activation.h"

#include "cpu/simd/functions.h"

VEC_INLINE vec curve_of(enum activation_kind kind, vec x, vec alpha) {
  switch (kind) {
  case ACTIVATION_LEAKY_RELU:
    return vec_leaky_relu(x, alpha);
  case ACTIVATION_SIGMOID:
    return vec_sigmoid(x);
  case ACTIVATION_TANH:
    return vec_tanh(x);
  case ACTIVATION_SWISH:
    return vec_swish(x);
  case ACTIVATION_GELU:
    return vec_gelu(x);
  case ACTIVATION_GELU_TANH:
    return vec_gelu_tanh(x);
  default:
    return vec_hard_swish(x);
  }
}

VEC_INLINE void apply(enum activation_kind kind, float *data, const int64_t *row_offsets,
                      int64_t rows, int64_t columns, vec alpha) {
  for (int64_t row = 0; row < rows; row++) {
    float *line = data + row_offsets[row];
    int64_t i = 0;
    for (; i + VEC_LANES <= columns; i += VEC_LANES) {
      vec_store(line + i, curve_of(kind, vec_load(line + i), alpha));
    }
    if (i < columns) {
      vec x = vec_load_part(line + i, columns - i);
      vec_store_part(line + i, curve_of(kind, x, alpha), columns - i);
    }
  }
}

#define DEFINE_CURVE(name, kind)                                                                   \
  static void SIMD_NAME(name)(float *data, const int64_t *row_offsets, int64_t rows,               \
                              int64_t columns, float alpha) {                                      \
    apply(kind, data, row_offsets, rows, columns, vec_splat(alpha));                               \
  }
DEFINE_CURVE(f32_leaky_relu, ACTIVATION_LEAKY_RELU)
DEFINE_CURVE(f32_sigmoid, ACTIVATION_SIGMOID)
DEFINE_CURVE(f32_tanh, ACTIVATION_TANH)
DEFINE_CURVE(f32_swish, ACTIVATION_SWISH)
DEFINE_CURVE(f32_gelu, ACTIVATION_GELU)
DEFINE_CURVE(f32_gelu_tanh, ACTIVATION_GELU_TANH)
DEFINE_CURVE(f32_hard_swish, ACTIVATION_HARD_SWISH)

static void finish(float *data, const float *addend, int64_t count,
                   const struct activation *activation) {
  vec low = vec_splat(activation->low);
  vec high = vec_splat(activation->high);
  for (int64_t i = 0; (addend != NULL || activation->clamps) && i < count; i += VEC_LANES) {
    int64_t lanes = min_i64(VEC_LANES, count - i);
    vec x = vec_load_some(data + i, lanes);
    if (addend != NULL) {
      x += vec_load_some(addend + i, lanes);
    }
    vec_store_some(data + i, vec_clamp(x, low, high), lanes);
  }
  if (activation->curve != NULL) {
    activation->curve(data, &(const int64_t){0}, 1, count, activation->alpha);
  }
}

const struct activation_kernels SIMD_NAME(activation_kernels) = {
    .curves =
        {
            [ACTIVATION_LEAKY_RELU] = SIMD_NAME(f32_leaky_relu),
            [ACTIVATION_SIGMOID] = SIMD_NAME(f32_sigmoid),
            [ACTIVATION_TANH] = SIMD_NAME(f32_tanh),
            [ACTIVATION_SWISH] = SIMD_NAME(f32_swish),
            [ACTIVATION_GELU] = SIMD_NAME(f32_gelu),
            [ACTIVATION_GELU_TANH] = SIMD_NAME(f32_gelu_tanh),
            [ACTIVATION_HARD_SWISH] = SIMD_NAME(f32_hard_swish),
        },
    .finish = finish,
};
