/* One register tile, instantiated for each shape. */
#include "cpu/dense/tiles.h"

#include "cpu/simd/simd.h"

typedef vec tile_sums[TILE_MAX_ROWS][TILE_MAX_VECTORS];

VEC_INLINE vec add_products(vec left, vec right, vec sums) {
#ifdef SIMD_PAIRS
  return _mm512_dpbf16_ps(sums, (__m512bh)right, (__m512bh)left);
#else
  return vec_fma(left, right, sums);
#endif
}

/* Only a panel's last vector can be partial. */
VEC_INLINE vec load_columns(const float *line, int64_t vector, int vectors, int64_t last_lanes) {
  const float *from = line + vector * VEC_LANES;
  return vector + 1 < vectors || last_lanes == VEC_LANES ? vec_load(from)
                                                         : vec_load_part(from, last_lanes);
}

VEC_INLINE void start_tile(const struct strip *strip, int64_t row, tile_sums sums, int rows,
                           int vectors, int64_t last_lanes) {
#pragma GCC unroll 32
  for (int64_t v = 0; v < vectors; v++) {
    vec bias = strip->bias == NULL ? vec_zero() : load_columns(strip->bias, v, vectors, last_lanes);
#pragma GCC unroll 32
    for (int r = 0; r < rows; r++) {
      sums[r][v] = bias;
    }
  }
  const float *wanted = strip->addend == NULL ? strip->result : strip->addend;
#pragma GCC unroll 32
  for (int r = 0; r < rows; r++) {
    const float *line = wanted + strip->row_offsets[row + r];
#pragma GCC unroll 32
    for (int column = 0; column < vectors * VEC_LANES; column += CACHE_LINE_FLOATS) {
      __builtin_prefetch(line + column);
    }
  }
}

VEC_INLINE void accumulate_tile(struct strip *strip, int64_t row, tile_sums sums, int rows,
                                int vectors) {
  const float *panel = strip->panel;
  uintptr_t prefetch = strip->prefetch;
  for (int64_t segment = 0; segment < strip->segments; segment++) {
    /* Counting up to zero from the lines' ends spares a register. */
    const float *ends[TILE_MAX_ROWS];
#pragma GCC unroll 32
    for (int r = 0; r < rows; r++) {
      ends[r] = strip->left[segment * strip->left_stride + row + r] + strip->run;
    }
    for (int64_t k = -strip->run; k != 0; k++) {
      vec right[TILE_MAX_VECTORS];
#pragma GCC unroll 32
      for (int64_t v = 0; v < vectors; v++) {
        right[v] = vec_load(panel + v * VEC_LANES);
      }
      panel += strip->panel_stride;
      /* The narrowest tiles have no load to spare. */
      if (vectors > 1) {
        __builtin_prefetch((const void *)prefetch, 0, 2); // NOLINT(performance-no-int-to-ptr)
        prefetch += strip->prefetch_step;
      }
#pragma GCC unroll 32
      for (int r = 0; r < rows; r++) {
        vec left = vec_splat(ends[r][k]);
#pragma GCC unroll 32
        for (int v = 0; v < vectors; v++) {
          sums[r][v] = add_products(left, right[v], sums[r][v]);
        }
      }
    }
  }
  strip->prefetch = prefetch;
}

/* One row alone would wait for each sum in turn, so it keeps several partial ones. */
VEC_INLINE void accumulate_row(const struct strip *strip, int64_t row, tile_sums sums,
                               int vectors) {
  const int parts = vectors <= 2 ? 4 : 2;
#pragma GCC unroll 32
  for (int i = 0; i < (parts - 1) * vectors; i++) {
    sums[1 + i / vectors][i % vectors] = vec_zero();
  }
  const float *panel = strip->panel;
  for (int64_t segment = 0; segment < strip->segments; segment++) {
    const float *left = strip->left[segment * strip->left_stride + row];
    for (int64_t k = 0; k < strip->run; k += parts) {
#pragma GCC unroll 32
      for (int part = 0; part < parts; part++) {
        if (k + part < strip->run) {
#pragma GCC unroll 32
          for (int64_t v = 0; v < vectors; v++) {
            sums[part][v] = add_products(vec_splat(left[k + part]), vec_load(panel + v * VEC_LANES),
                                         sums[part][v]);
          }
          panel += strip->panel_stride;
        }
      }
    }
  }
#pragma GCC unroll 32
  for (int i = 0; i < (parts - 1) * vectors; i++) {
    sums[0][i % vectors] += sums[1 + i / vectors][i % vectors];
  }
}

VEC_INLINE void finish_tile(const struct strip *strip, int64_t row, tile_sums sums, int rows,
                            int vectors, int64_t last_lanes) {
  if (strip->addend != NULL) {
#pragma GCC unroll 32
    for (int r = 0; r < rows; r++) {
      const float *line = strip->addend + strip->row_offsets[row + r];
#pragma GCC unroll 32
      for (int v = 0; v < vectors; v++) {
        sums[r][v] += load_columns(line, v, vectors, last_lanes);
      }
    }
  }
  if (strip->clamps) {
    vec low = vec_splat(strip->low);
    vec high = vec_splat(strip->high);
#pragma GCC unroll 32
    for (int r = 0; r < rows; r++) {
#pragma GCC unroll 32
      for (int v = 0; v < vectors; v++) {
        sums[r][v] = vec_clamp(sums[r][v], low, high);
      }
    }
  }
#pragma GCC unroll 32
  for (int r = 0; r < rows; r++) {
    float *line = strip->result + strip->row_offsets[row + r];
#pragma GCC unroll 32
    for (int64_t v = 0; v < vectors; v++) {
      if (v + 1 < vectors || last_lanes == VEC_LANES) {
        vec_store(line + v * VEC_LANES, sums[r][v]);
      } else {
        vec_store_part(line + v * VEC_LANES, sums[r][v], last_lanes);
      }
    }
  }
}

VEC_INLINE void run_tiles(struct strip *strip, int64_t row, int64_t count, int rows, int vectors) {
  int64_t last_lanes = strip->columns - (int64_t)(vectors - 1) * VEC_LANES;
  for (; count > 0; count--, row += rows) {
    tile_sums sums;
    start_tile(strip, row, sums, rows, vectors, last_lanes);
    if (rows == 1) {
      accumulate_row(strip, row, sums, vectors);
    } else {
      accumulate_tile(strip, row, sums, rows, vectors);
    }
    finish_tile(strip, row, sums, rows, vectors, last_lanes);
  }
}

#define TILE(rows, columns) SIMD_NAME(f32_gemm_##rows##x##columns)
#define DEFINE_TILE(rows, columns)                                                                 \
  static void TILE(rows, columns)(struct strip * strip, int64_t row, int64_t count) {              \
    run_tiles(strip, row, count, rows, (columns) / VEC_LANES);                                     \
  }
#define LIST_TILE(rows, columns) TILE(rows, columns),
#define UP_TO_5(X, columns) X(1, columns) X(2, columns) X(3, columns) X(4, columns) X(5, columns)
#define UP_TO_6(X, columns) UP_TO_5(X, columns) X(6, columns)
#define UP_TO_8(X, columns) UP_TO_6(X, columns) X(7, columns) X(8, columns)

#if VEC_LANES == 16
UP_TO_8(DEFINE_TILE, 16)
UP_TO_8(DEFINE_TILE, 32)
UP_TO_8(DEFINE_TILE, 48)
UP_TO_6(DEFINE_TILE, 64)
const struct tile_kernels SIMD_NAME(tile_kernels) = {
    .lanes = VEC_LANES,
    .max_vectors = 4,
    .max_rows = {8, 8, 8, 6},
    .kernels = {{UP_TO_8(LIST_TILE, 16)},
                {UP_TO_8(LIST_TILE, 32)},
                {UP_TO_8(LIST_TILE, 48)},
                {UP_TO_6(LIST_TILE, 64)}},
};
#elif VEC_LANES == 8
UP_TO_8(DEFINE_TILE, 8)
UP_TO_6(DEFINE_TILE, 16)
const struct tile_kernels SIMD_NAME(tile_kernels) = {
    .lanes = VEC_LANES,
    .max_vectors = 2,
    .max_rows = {8, 6},
    .kernels = {{UP_TO_8(LIST_TILE, 8)}, {UP_TO_6(LIST_TILE, 16)}},
};
#elif VEC_REGISTERS == 32
UP_TO_8(DEFINE_TILE, 4)
UP_TO_8(DEFINE_TILE, 8)
UP_TO_6(DEFINE_TILE, 12)
UP_TO_5(DEFINE_TILE, 16)
const struct tile_kernels SIMD_NAME(tile_kernels) = {
    .lanes = VEC_LANES,
    .max_vectors = 4,
    .max_rows = {8, 8, 6, 5},
    .kernels = {{UP_TO_8(LIST_TILE, 4)},
                {UP_TO_8(LIST_TILE, 8)},
                {UP_TO_6(LIST_TILE, 12)},
                {UP_TO_5(LIST_TILE, 16)}},
};
#else
UP_TO_6(DEFINE_TILE, 4)
UP_TO_6(DEFINE_TILE, 8)
const struct tile_kernels SIMD_NAME(tile_kernels) = {
    .lanes = VEC_LANES,
    .max_vectors = 2,
    .max_rows = {6, 6},
    .kernels = {{UP_TO_6(LIST_TILE, 4)}, {UP_TO_6(LIST_TILE, 8)}},
};
#endif
