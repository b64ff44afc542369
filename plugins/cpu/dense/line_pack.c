/* Packs several panels in one sweep, so that a matrix is read in long runs. */
#include "cpu/dense/gemm.h"
#include "cpu/simd/simd.h"

static void pack_lines(const struct line_packing *shared) {
  const struct line_packing packing = *shared;
  int64_t width = packing.panel_width;
  int64_t whole = packing.columns / width * width;
  int64_t last_width = round_up(packing.columns - whole, VEC_LANES);
  for (int64_t k = 0; k < packing.depth; k++) {
    const float *from = packing.data + k * packing.stride;
    float *panel = packing.panels;
    for (int64_t column = 0; column < whole; column += width, panel += packing.panel_step) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < (int64_t)TILE_MAX_VECTORS * VEC_LANES; i += VEC_LANES) {
        if (i < width) {
          vec_store(panel + k * width + i, vec_load(from + column + i));
        }
      }
    }
    for (int64_t i = 0; i < last_width; i += VEC_LANES) {
      vec_store(panel + k * last_width + i,
                vec_load_some(from + whole + i, min_i64(VEC_LANES, packing.columns - whole - i)));
    }
  }
}

const struct line_packer SIMD_NAME(line_packer) = {pack_lines};
