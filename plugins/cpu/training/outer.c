#include "cpu/training/outer.h"

#include "cpu/simd/simd.h"

enum { MOST_ROWS = 6, MOST_VECTORS = VEC_REGISTERS / 8 };

/* It advances by `step` bytes with each k. */
struct fetch {
  uintptr_t address;
  uintptr_t step;
};

VEC_INLINE void add_tile(const struct outer_strip *strip, struct fetch *fetch, int64_t row,
                         int rows, int vectors) {
  float *to = strip->sums + row * vectors * VEC_LANES;
  const float *starts[MOST_ROWS];
  vec sums[MOST_ROWS][MOST_VECTORS];
#pragma GCC unroll 32
  for (int64_t r = 0; r < rows; r++) {
    starts[r] = strip->left + strip->row_offsets[row + r];
    KEEP_IN_REGISTER(starts[r]);
#pragma GCC unroll 32
    for (int64_t v = 0; v < vectors; v++) {
      __builtin_prefetch(to + (r * vectors + v) * VEC_LANES);
      sums[r][v] = vec_zero();
    }
  }
  const float *panel = strip->panel;
  for (const int64_t *step = strip->steps, *end = step + strip->depth; step < end; step++) {
    vec right[MOST_VECTORS];
#pragma GCC unroll 32
    for (int64_t v = 0; v < vectors; v++) {
      right[v] = vec_load(panel + v * VEC_LANES);
    }
    panel += strip->panel_stride;
    __builtin_prefetch((const void *)fetch->address, 0, 2); // NOLINT(performance-no-int-to-ptr)
    fetch->address += fetch->step;
#pragma GCC unroll 32
    for (int r = 0; r < rows; r++) {
      vec left = vec_splat(starts[r][*step]);
#pragma GCC unroll 32
      for (int v = 0; v < vectors; v++) {
        sums[r][v] = vec_fma(left, right[v], sums[r][v]);
      }
    }
  }
  if (!strip->starts) {
#pragma GCC unroll 32
    for (int64_t i = 0; i < (int64_t)rows * vectors; i++) {
      sums[i / vectors][i % vectors] += vec_load(to + i * VEC_LANES);
    }
  }
#pragma GCC unroll 32
  for (int64_t i = 0; i < (int64_t)rows * vectors; i++) {
    vec_store(to + i * VEC_LANES, sums[i / vectors][i % vectors]);
  }
}

/* The tiles have nearly equal heights, since a very low one would be slow. */
VEC_INLINE void add_tiles(const struct outer_strip *strip, int vectors) {
  int64_t tiles = divide_up(strip->rows, MOST_ROWS);
  int64_t low = strip->rows / tiles;
  int64_t taller = strip->rows % tiles;
  int64_t share = divide_up(strip->next_count * (int64_t)sizeof(float), tiles * strip->depth);
  struct fetch fetch = {(uintptr_t)(share == 0 ? strip->panel : strip->next),
                        (uintptr_t)min_i64(64, share)};
  for (int64_t tile = 0; tile < tiles; tile++) {
    int64_t row = tile * low + min_i64(tile, taller);
    switch (low + (tile < taller)) {
    case 1:
      add_tile(strip, &fetch, row, 1, vectors);
      break;
    case 2:
      add_tile(strip, &fetch, row, 2, vectors);
      break;
    case 3:
      add_tile(strip, &fetch, row, 3, vectors);
      break;
    case 4:
      add_tile(strip, &fetch, row, 4, vectors);
      break;
    case 5:
      add_tile(strip, &fetch, row, 5, vectors);
      break;
    default:
      add_tile(strip, &fetch, row, MOST_ROWS, vectors);
      break;
    }
  }
}

static void SIMD_NAME(f32_outer)(const struct outer_strip *strip) {
  int64_t vectors = strip->width / VEC_LANES;
  if (vectors == MOST_VECTORS) {
    add_tiles(strip, MOST_VECTORS);
  } else if (vectors == 1) {
    add_tiles(strip, 1);
#if VEC_REGISTERS == 32
  } else if (vectors == 2) {
    add_tiles(strip, 2);
  } else {
    add_tiles(strip, 3);
#endif
  }
}

const struct outer_kernels SIMD_NAME(outer_kernels) = {
    .lanes = VEC_LANES,
    .most_width = (int64_t)VEC_LANES * MOST_VECTORS,
    .add = SIMD_NAME(f32_outer),
};
