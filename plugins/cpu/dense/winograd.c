/* Polynomials are evaluated at 0, +-NEAR, +-FAR and infinity. These two points lose several times
 * less precision than 1 and 2, and all the powers of them used here are exact in float32. */
#include "cpu/dense/winograd.h"

#include "cpu/simd/simd.h"

#define NEAR 0.625F
#define FAR 1.5F
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)

VEC_INLINE vec times_plus(float factor, vec x, vec addend) {
  return vec_fma(vec_splat(factor), x, addend);
}

VEC_INLINE void spread_taps(const vec g[WINOGRAD_TAPS], vec out[WINOGRAD_SPAN]) {
  const float near_weight = 1 / (2 * NEAR2 * (NEAR2 - FAR2));
  const float far_weight = 1 / (2 * FAR2 * (FAR2 - NEAR2));
  vec near = times_plus(NEAR2, g[2], g[0]);
  vec far = times_plus(FAR2, g[2], g[0]);
  out[0] = g[0] * (1 / (NEAR2 * FAR2));
  out[1] = times_plus(NEAR, g[1], near) * near_weight;
  out[2] = times_plus(-NEAR, g[1], near) * near_weight;
  out[3] = times_plus(FAR, g[1], far) * far_weight;
  out[4] = times_plus(-FAR, g[1], far) * far_weight;
  out[5] = g[2];
}

VEC_INLINE void mix_pixels(const vec d[WINOGRAD_SPAN], vec out[WINOGRAD_SPAN]) {
  vec near_even = times_plus(-FAR2, d[2], d[4]);
  vec near_odd = times_plus(-FAR2, d[1], d[3]);
  vec far_even = times_plus(-NEAR2, d[2], d[4]);
  vec far_odd = times_plus(-NEAR2, d[1], d[3]);
  out[0] = times_plus(NEAR2 * FAR2, d[0], times_plus(-(NEAR2 + FAR2), d[2], d[4]));
  out[1] = times_plus(NEAR, near_odd, near_even);
  out[2] = times_plus(-NEAR, near_odd, near_even);
  out[3] = times_plus(FAR, far_odd, far_even);
  out[4] = times_plus(-FAR, far_odd, far_even);
  out[5] = times_plus(NEAR2 * FAR2, d[1], times_plus(-(NEAR2 + FAR2), d[3], d[5]));
}

VEC_INLINE void interpolate(const vec m[WINOGRAD_SPAN], vec out[WINOGRAD_RESULTS]) {
  vec near_sum = m[1] + m[2];
  vec near_difference = m[1] - m[2];
  vec far_sum = m[3] + m[4];
  vec far_difference = m[3] - m[4];
  out[0] = m[0] + near_sum + far_sum;
  out[1] = times_plus(NEAR, near_difference, far_difference * FAR);
  out[2] = times_plus(NEAR2, near_sum, far_sum * FAR2);
  out[3] = times_plus(NEAR2 * NEAR, near_difference, times_plus(FAR2 * FAR, far_difference, m[5]));
}

/* Stores one row of points, and returns where the next goes. */
VEC_INLINE float *store_points(float *to, int64_t step, const vec points[WINOGRAD_SPAN]) {
#pragma GCC unroll 32
  for (int i = 0; i < WINOGRAD_SPAN; i++) {
    vec_store(to, points[i]);
    to += step;
    KEEP_IN_REGISTER(to);
  }
  return to;
}

static void transform_filter(float *points, int64_t step, const float *taps, int64_t tap_step,
                             const float *scale, int64_t channels) {
  for (int64_t channel = 0; channel < channels; channel += VEC_LANES) {
    int64_t lanes = min_i64(VEC_LANES, channels - channel);
    vec factor = scale == NULL ? vec_splat(1) : vec_load_some(scale + channel, lanes);
    vec columns[WINOGRAD_TAPS][WINOGRAD_SPAN];
    for (int64_t x = 0; x < WINOGRAD_TAPS; x++) {
      vec g[WINOGRAD_TAPS];
      for (int64_t y = 0; y < WINOGRAD_TAPS; y++) {
        g[y] = vec_load_some(taps + (y * WINOGRAD_TAPS + x) * tap_step + channel, lanes) * factor;
      }
      spread_taps(g, columns[x]);
    }
    float *to = points + channel;
    for (int y = 0; y < WINOGRAD_SPAN; y++) {
      vec row[WINOGRAD_SPAN];
      spread_taps((const vec[]){columns[0][y], columns[1][y], columns[2][y]}, row);
      to = store_points(to, step, row);
    }
  }
}

VEC_INLINE bool exists(const struct winograd_patch *patch, int y, int x) {
  return y >= patch->top && y < patch->bottom && x >= patch->left && x < patch->right;
}

VEC_INLINE void source_vector(float *points, int64_t step, const float *image,
                              const struct winograd_patch *patch, int64_t channel, int64_t lanes,
                              bool is_whole) {
  vec columns[WINOGRAD_SPAN][WINOGRAD_SPAN];
#pragma GCC unroll 32
  for (int x = 0; x < WINOGRAD_SPAN; x++) {
    int64_t offset = patch->offset + x * patch->pixel_step + channel;
    vec d[WINOGRAD_SPAN];
#pragma GCC unroll 32
    for (int y = 0; y < WINOGRAD_SPAN; y++) {
      KEEP_IN_REGISTER(offset);
      d[y] = is_whole || exists(patch, y, x) ? vec_load_some(image + offset, lanes) : vec_zero();
      offset += patch->line_step;
    }
    mix_pixels(d, columns[x]);
  }
  float *to = points + channel;
#pragma GCC unroll 32
  for (int y = 0; y < WINOGRAD_SPAN; y++) {
    vec row[WINOGRAD_SPAN];
    mix_pixels((const vec[]){columns[0][y], columns[1][y], columns[2][y], columns[3][y],
                             columns[4][y], columns[5][y]},
               row);
    to = store_points(to, step, row);
  }
}

static bool is_square(const struct winograd_patch *patch, int32_t side) {
  return patch->top == 0 && patch->left == 0 && patch->bottom == side && patch->right == side;
}

static void transform_source(float *points, int64_t step, const float *image,
                             const struct winograd_patch *shared) {
  const struct winograd_patch patch = *shared;
  int64_t whole = is_square(&patch, WINOGRAD_SPAN) ? patch.channels : 0;
  int64_t channel = 0;
  for (; channel + VEC_LANES <= whole; channel += VEC_LANES) {
    source_vector(points, step, image, &patch, channel, VEC_LANES, true);
  }
  for (; channel + VEC_LANES <= patch.channels; channel += VEC_LANES) {
    source_vector(points, step, image, &patch, channel, VEC_LANES, false);
  }
  if (channel < patch.channels) {
    source_vector(points, step, image, &patch, channel, patch.channels - channel, false);
  }
}

VEC_INLINE void result_vector(const float *points, int64_t step,
                              const struct winograd_output *output,
                              const struct winograd_patch *patch, int64_t channel, int64_t lanes,
                              bool is_plain) {
  vec rows[WINOGRAD_SPAN][WINOGRAD_RESULTS];
  const float *from = points + channel;
#pragma GCC unroll 32
  for (int y = 0; y < WINOGRAD_SPAN; y++) {
    vec m[WINOGRAD_SPAN];
#pragma GCC unroll 32
    for (int x = 0; x < WINOGRAD_SPAN; x++) {
      m[x] = vec_load(from);
      from += step;
      KEEP_IN_REGISTER(from);
    }
    interpolate(m, rows[y]);
  }
  vec bias = output->bias == NULL ? vec_zero() : vec_load_some(output->bias + channel, lanes);
  vec low = vec_splat(output->activation->low);
  vec high = vec_splat(output->activation->high);
#pragma GCC unroll 32
  for (int x = 0; x < WINOGRAD_RESULTS; x++) {
    vec column[WINOGRAD_RESULTS];
    interpolate(
        (const vec[]){rows[0][x], rows[1][x], rows[2][x], rows[3][x], rows[4][x], rows[5][x]},
        column);
    int64_t offset = patch->offset + x * patch->pixel_step + channel;
#pragma GCC unroll 32
    for (int y = 0; y < WINOGRAD_RESULTS; y++) {
      KEEP_IN_REGISTER(offset);
      if (is_plain || (y < patch->bottom && x < patch->right)) {
        vec sum = column[y] + bias;
        if (!is_plain && output->residual != NULL) {
          sum += vec_load_some(output->residual + offset, lanes);
        }
        vec_store_some(output->result + offset, vec_clamp(sum, low, high), lanes);
      }
      offset += patch->line_step;
    }
  }
}

static void transform_result(const float *points, int64_t step,
                             const struct winograd_output *output,
                             const struct winograd_patch *shared) {
  const struct winograd_patch patch = *shared;
  bool is_plain = is_square(&patch, WINOGRAD_RESULTS) && output->residual == NULL;
  int64_t channel = 0;
  for (; is_plain && channel + VEC_LANES <= patch.channels; channel += VEC_LANES) {
    result_vector(points, step, output, &patch, channel, VEC_LANES, true);
  }
  for (; channel < patch.channels; channel += VEC_LANES) {
    result_vector(points, step, output, &patch, channel,
                  min_i64(VEC_LANES, patch.channels - channel), false);
  }
}

const struct winograd_kernels SIMD_NAME(winograd_kernels) = {transform_filter, transform_source,
                                                             transform_result};
