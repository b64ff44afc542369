/* Copies a matrix of any layout into a panel. */
#include "cpu/dense/tiles.h"
#include "cpu/simd/simd.h"

static vec scale_of(const struct panel_source *source, int64_t column, int64_t lanes) {
  return source->scale == NULL ? vec_splat(1.0F) : vec_load_part(source->scale + column, lanes);
}

static bool has_adjacent_columns(const struct panel_source *source) {
  for (int64_t column = 1; column < source->columns; column++) {
    if (source->column_offsets[column] != source->column_offsets[0] + column) {
      return false;
    }
  }
  return true;
}

static void pack_lines(float *panel, int64_t width, const struct panel_source *source) {
  int64_t whole = source->columns / VEC_LANES * VEC_LANES;
  int64_t rest = source->columns - whole;
  for (int64_t k = 0; k < source->depth; k++) {
    const float *from = source->data + source->column_offsets[0] + k * source->depth_stride;
    float *to = panel + k * width;
    for (int64_t column = 0; column < whole; column += VEC_LANES) {
      vec_store(to + column, vec_load(from + column) * scale_of(source, column, VEC_LANES));
    }
    if (rest != 0) {
      vec_store(to + whole, vec_load_part(from + whole, rest) * scale_of(source, whole, rest));
    }
  }
}

/* Each round interleaves the first half of the vectors with the second. */
VEC_INLINE void transpose(vec square[VEC_LANES]) {
#pragma GCC unroll 32
  for (int round = 1; round < VEC_LANES; round *= 2) {
    vec mixed[VEC_LANES];
#pragma GCC unroll 32
    for (int64_t i = 0; i < VEC_LANES / 2; i++) {
      mixed[2 * i] = vec_zip_low(square[i], square[i + VEC_LANES / 2]);
      mixed[2 * i + 1] = vec_zip_high(square[i], square[i + VEC_LANES / 2]);
    }
#pragma GCC unroll 32
    for (int i = 0; i < VEC_LANES; i++) {
      square[i] = mixed[i];
    }
  }
}

/* For one vector of columns that each lie in one piece. Returns how deep it got. */
static int64_t pack_squares(float *to, int64_t width, const struct panel_source *source,
                            int64_t column, int64_t lanes) {
  vec scale = scale_of(source, column, lanes);
  const int64_t *offsets = source->column_offsets + column;
  int64_t k = 0;
  for (; k + VEC_LANES <= source->depth; k += VEC_LANES) {
    vec square[VEC_LANES];
#pragma GCC unroll 32
    for (int i = 0; i < VEC_LANES; i++) {
      square[i] = i < lanes ? vec_load(source->data + offsets[i] + k) : vec_zero();
    }
    transpose(square);
#pragma GCC unroll 32
    for (int i = 0; i < VEC_LANES; i++) {
      vec_store(to + (k + i) * width, square[i] * scale);
    }
  }
  return k;
}

static void pack(float *panel, const struct panel_source *source) {
  int64_t width = round_up(source->columns, VEC_LANES);
  if (has_adjacent_columns(source)) {
    pack_lines(panel, width, source);
    return;
  }
  for (int64_t column = 0; column < width; column += VEC_LANES) {
    int64_t lanes = min_i64(VEC_LANES, source->columns - column);
    float *to = panel + column;
    int64_t k = source->depth_stride == 1 ? pack_squares(to, width, source, column, lanes) : 0;
    for (; k < source->depth; k++) {
      vec_store(to + k * width, vec_zero());
      for (int64_t i = 0; i < lanes; i++) {
        float x = source->data[source->column_offsets[column + i] + k * source->depth_stride];
        to[k * width + i] = source->scale == NULL ? x : x * source->scale[column + i];
      }
    }
  }
}

VEC_INLINE void copy_vector(const struct row_copy *copy, int64_t row, int64_t column, int64_t lanes,
                            bool adjusts) {
  vec x = vec_load_some(copy->from + row * copy->from_stride + column, lanes);
  if (adjusts) {
    x = vec_fma(x, vec_load_some(copy->scale + column, lanes),
                vec_load_some(copy->offset + column, lanes));
    x = vec_clamp(x, vec_splat(copy->low), vec_splat(copy->high));
  }
  vec_store_some(copy->to + row * copy->to_stride + column, x, lanes);
}

VEC_INLINE void copy_each_row(const struct row_copy copy, bool adjusts) {
  int64_t whole = copy.columns / VEC_LANES * VEC_LANES;
  for (int64_t row = 0; row < copy.rows; row++) {
    for (int64_t column = 0; column < whole; column += VEC_LANES) {
      copy_vector(&copy, row, column, VEC_LANES, adjusts);
    }
    if (whole < copy.columns) {
      copy_vector(&copy, row, whole, copy.columns - whole, adjusts);
    }
  }
}

static void copy_rows(const struct row_copy *copy) {
  if (copy->scale != NULL) {
    copy_each_row(*copy, true);
  } else {
    copy_each_row(*copy, false);
  }
}

static void multiply(float *to, const float *a, const float *b, int64_t count) {
  int64_t i = 0;
  for (; i + VEC_LANES <= count; i += VEC_LANES) {
    vec_store(to + i, vec_load(a + i) * vec_load(b + i));
  }
  if (i < count) {
    int64_t rest = count - i;
    vec_store_part(to + i, vec_load_part(a + i, rest) * vec_load_part(b + i, rest), rest);
  }
}

const struct pack_kernels SIMD_NAME(pack_kernels) = {pack, copy_rows, multiply};
