#include "cpu/dense/pool_lines.h"

#include "cpu/simd/simd.h"

#include <float.h>

enum { MOST_VECTORS = 4 };

/* Pools `vectors` vectors of one pixel's channels. Only a single one may be partial. */
VEC_INLINE void pool_channels(const struct pool_line *line, const float *from, int64_t width,
                              float *to, bool averages, int vectors, int64_t lanes) {
  vec pooled[MOST_VECTORS];
#pragma GCC unroll 32
  for (int v = 0; v < vectors; v++) {
    pooled[v] = vec_splat(averages ? 0 : -FLT_MAX);
  }
  for (int64_t plane = 0; plane < line->planes; plane++) {
    for (int64_t row = 0; row < line->rows; row++) {
      const float *start = from + plane * line->plane_step + row * line->row_step;
      for (int64_t x = 0; x < width; x++) {
#pragma GCC unroll 32
        for (int64_t v = 0; v < vectors; v++) {
          vec next = vec_load_some(start + x * line->channels + v * VEC_LANES, lanes);
          pooled[v] = averages ? pooled[v] + next : vec_at_least(pooled[v], next);
        }
      }
    }
  }
  float count = (float)(line->planes * line->rows * width);
#pragma GCC unroll 32
  for (int64_t v = 0; v < vectors; v++) {
    vec_store_some(to + v * VEC_LANES, averages ? pooled[v] / count : pooled[v], lanes);
  }
}

VEC_INLINE void pool_pixels(const struct pool_line *line, bool averages) {
  const int64_t most = (int64_t)MOST_VECTORS * VEC_LANES;
  int64_t channels = line->channels;
  for (int64_t x = 0; x < line->across->output; x++) {
    struct pool_span span = pool_span_of(line->across, x);
    const float *from = (const float *)line->source + span.first * channels;
    float *to = (float *)line->result + x * channels;
    int64_t at = 0;
    for (; at + most <= channels; at += most) {
      pool_channels(line, from + at, span.count, to + at, averages, MOST_VECTORS, VEC_LANES);
    }
    for (; at + VEC_LANES <= channels; at += VEC_LANES) {
      pool_channels(line, from + at, span.count, to + at, averages, 1, VEC_LANES);
    }
    if (at < channels) {
      pool_channels(line, from + at, span.count, to + at, averages, 1, channels - at);
    }
  }
}

static void SIMD_NAME(f32_max_pool)(const struct pool_line *line) {
  pool_pixels(line, false);
}

static void SIMD_NAME(f32_average_pool)(const struct pool_line *line) {
  pool_pixels(line, true);
}

const struct pool_kernels SIMD_NAME(pool_kernels) = {SIMD_NAME(f32_max_pool),
                                                     SIMD_NAME(f32_average_pool)};
