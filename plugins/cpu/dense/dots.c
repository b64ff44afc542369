/* The microkernels for a product with fewer columns than a vector has lanes. */
#include "cpu/dense/tiles.h"
#include "cpu/simd/simd.h"

enum { ROWS = 4, MOST_COLUMNS = 4, SUMS = ROWS * MOST_COLUMNS };

VEC_INLINE void add_step(vec sums[SUMS], const float *const left[ROWS], const float *right,
                         int64_t stride, int64_t k, int columns, int64_t lanes) {
  vec weights[MOST_COLUMNS];
#pragma GCC unroll 32
  for (int c = 0; c < columns; c++) {
    weights[c] = vec_load_some(right + c * stride + k, lanes);
  }
#pragma GCC unroll 32
  for (int r = 0; r < ROWS; r++) {
    vec x = vec_load_some(left[r] + k, lanes);
#pragma GCC unroll 32
    for (int c = 0; c < columns; c++) {
      sums[r * MOST_COLUMNS + c] = vec_fma(x, weights[c], sums[r * MOST_COLUMNS + c]);
    }
  }
}

/* Lane i of the result is the sum of the lanes of vector i. It changes the vectors. */
VEC_INLINE vec sum_each(vec vectors[VEC_LANES]) {
#pragma GCC unroll 32
  for (int half = VEC_LANES / 2; half > 0; half /= 2) {
#pragma GCC unroll 32
    for (int i = 0; i < half; i++) {
      vectors[i] =
          vec_zip_low(vectors[i], vectors[i + half]) + vec_zip_high(vectors[i], vectors[i + half]);
    }
  }
  return vectors[0];
}

VEC_INLINE void finish_rows(const struct strip *strip, int64_t row, int64_t count, vec sums[SUMS],
                            int columns) {
  float totals[SUMS];
#pragma GCC unroll 32
  for (int i = 0; i < SUMS; i += columns == 1 ? MOST_COLUMNS : VEC_LANES) {
    if (columns == 1) {
      totals[i] = vec_sum(sums[i]);
    } else {
      vec_store(totals + i, sum_each(sums + i));
    }
  }
  for (int64_t r = 0; r < count; r++) {
    int64_t offset = strip->row_offsets[row + r];
    const float *own = totals + r * MOST_COLUMNS;
    vec x = columns == 1 ? vec_splat(*own) : vec_load_part(own, columns);
    if (strip->bias != NULL) {
      x += vec_load_part(strip->bias, columns);
    }
    if (strip->addend != NULL) {
      x += vec_load_part(strip->addend + offset, columns);
    }
    if (strip->clamps) {
      x = vec_clamp(x, vec_splat(strip->low), vec_splat(strip->high));
    }
    /* A masked store would hold up the next masked load that is near it. */
    memcpy(strip->result + offset, &x, (size_t)columns * sizeof(float));
  }
}

VEC_INLINE void run_dots(const struct strip *shared, int64_t rows, int columns) {
  const struct strip strip = *shared;
  for (int64_t row = 0; row < rows; row += ROWS) {
    vec sums[SUMS];
#pragma GCC unroll 32
    for (int i = 0; i < SUMS; i++) {
      sums[i] = vec_zero();
    }
    for (int64_t segment = 0; segment < strip.segments; segment++) {
      const float *right = strip.panel + segment * strip.run;
      const float *left[ROWS];
#pragma GCC unroll 32
      for (int r = 0; r < ROWS; r++) {
        left[r] = strip.left[segment * strip.left_stride + min_i64(row + r, rows - 1)];
      }
      int64_t k = 0;
      for (; k + VEC_LANES <= strip.run; k += VEC_LANES) {
        add_step(sums, left, right, strip.panel_stride, k, columns, VEC_LANES);
      }
      if (k < strip.run) {
        add_step(sums, left, right, strip.panel_stride, k, columns, strip.run % VEC_LANES);
      }
    }
    finish_rows(&strip, row, min_i64(ROWS, rows - row), sums, columns);
  }
}

#define DOTS(columns) SIMD_NAME(f32_dots_4x##columns)
#define DEFINE_DOTS(columns)                                                                       \
  static void DOTS(columns)(const struct strip *strip, int64_t rows) {                             \
    run_dots(strip, rows, columns);                                                                \
  }
DEFINE_DOTS(1)
DEFINE_DOTS(2)
DEFINE_DOTS(3)
DEFINE_DOTS(4)

const struct dot_kernels SIMD_NAME(dot_kernels) = {
    .max_columns = VEC_REGISTERS == 32 ? 4 : 3,
    .kernels = {DOTS(1), DOTS(2), DOTS(3), DOTS(4)},
};
