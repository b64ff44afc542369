/* Polynomials are evaluated at 0, +-NEAR, +-FAR and infinity. These two points lose several times
 * less precision than 1 and 2, and their squares are exact in float32. */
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
  vec near = times_plus(NEAR2, g[2], g[0]);
  vec far = times_plus(FAR2, g[2], g[0]);
  out[0] = g[0];
  out[1] = times_plus(NEAR, g[1], near);
  out[2] = times_plus(-NEAR, g[1], near);
  out[3] = times_plus(FAR, g[1], far);
  out[4] = times_plus(-FAR, g[1], far);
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

/* This also divides by each point's distances from the others, which costs the least here. */
VEC_INLINE void interpolate(const vec m[WINOGRAD_SPAN], vec out[WINOGRAD_RESULTS]) {
  const float near = 1 / (2 * NEAR2 * (NEAR2 - FAR2));
  const float far = 1 / (2 * FAR2 * (FAR2 - NEAR2));
  vec near_sum = (m[1] + m[2]) * near;
  vec near_difference = (m[1] - m[2]) * (near * NEAR);
  vec far_sum = (m[3] + m[4]) * far;
  vec far_difference = (m[3] - m[4]) * (far * FAR);
  out[0] = times_plus(1 / (NEAR2 * FAR2), m[0], near_sum + far_sum);
  out[1] = near_difference + far_difference;
  out[2] = times_plus(NEAR2, near_sum, far_sum * FAR2);
  out[3] = times_plus(NEAR2, near_difference, times_plus(FAR2, far_difference, m[5]));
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

static void copy_taps(float *to, const struct winograd_taps *taps, int64_t first, int64_t count) {
  for (int64_t tap = 0; tap < taps->count; tap++) {
    const float *row = taps->rows[tap];
    for (int64_t column = first; column < first + count; column += VEC_LANES, to += VEC_LANES) {
      int64_t lanes = min_i64(VEC_LANES, first + count - column);
      vec x = row == NULL ? vec_zero() : vec_load_some(row + column, lanes);
      vec_store(to, taps->scale == NULL ? x : x * vec_load_some(taps->scale + column, lanes));
    }
  }
}

static void transform_filter(float *points, int64_t step, const float *taps, int64_t width) {
  int64_t down = WINOGRAD_TAPS * width;
  for (int64_t column = 0; column < width; column += VEC_LANES) {
    vec columns[WINOGRAD_TAPS][WINOGRAD_SPAN];
    for (int64_t x = 0; x < WINOGRAD_TAPS; x++) {
      const float *top = taps + x * width + column;
      spread_taps((const vec[]){vec_load(top), vec_load(top + down), vec_load(top + 2 * down)},
                  columns[x]);
    }
    float *to = points + column;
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
  float *to = points;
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

static void transform_source(float *points, int64_t step, int64_t spread, const float *image,
                             const struct winograd_patch *shared) {
  const struct winograd_patch patch = *shared;
  int64_t whole = is_square(&patch, WINOGRAD_SPAN) ? patch.channels : 0;
  int64_t channel = 0;
  for (; channel + VEC_LANES <= whole; channel += VEC_LANES) {
    source_vector(points + channel * spread, step, image, &patch, channel, VEC_LANES, true);
  }
  for (; channel + VEC_LANES <= patch.channels; channel += VEC_LANES) {
    source_vector(points + channel * spread, step, image, &patch, channel, VEC_LANES, false);
  }
  if (channel < patch.channels) {
    source_vector(points + channel * spread, step, image, &patch, channel, patch.channels - channel,
                  false);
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

/* The adjoint of `interpolate`, whose divisions it leaves to `gather_taps`. */
VEC_INLINE void spread_results(const vec y[WINOGRAD_RESULTS], vec out[WINOGRAD_SPAN]) {
  vec near_even = times_plus(NEAR2, y[2], y[0]);
  vec near_odd = times_plus(NEAR2, y[3], y[1]);
  vec far_even = times_plus(FAR2, y[2], y[0]);
  vec far_odd = times_plus(FAR2, y[3], y[1]);
  out[0] = y[0];
  out[1] = times_plus(NEAR, near_odd, near_even);
  out[2] = times_plus(-NEAR, near_odd, near_even);
  out[3] = times_plus(FAR, far_odd, far_even);
  out[4] = times_plus(-FAR, far_odd, far_even);
  out[5] = y[3];
}

/* The adjoint of `spread_taps`. */
VEC_INLINE void gather_taps(const vec m[WINOGRAD_SPAN], vec out[WINOGRAD_TAPS]) {
  vec line[WINOGRAD_RESULTS];
  interpolate(m, line);
  out[0] = line[0];
  out[1] = line[1];
  out[2] = line[2] + m[5];
}

VEC_INLINE void result_adjoint_vector(float *to, int64_t step, const float *image,
                                      const struct winograd_patch *patch, int64_t lanes,
                                      bool is_whole) {
  vec columns[WINOGRAD_RESULTS][WINOGRAD_SPAN];
#pragma GCC unroll 32
  for (int x = 0; x < WINOGRAD_RESULTS; x++) {
    int64_t offset = patch->offset + x * patch->pixel_step;
    vec d[WINOGRAD_RESULTS];
#pragma GCC unroll 32
    for (int y = 0; y < WINOGRAD_RESULTS; y++) {
      KEEP_IN_REGISTER(offset);
      d[y] = is_whole || exists(patch, y, x) ? vec_load_some(image + offset, lanes) : vec_zero();
      offset += patch->line_step;
    }
    spread_results(d, columns[x]);
  }
#pragma GCC unroll 32
  for (int y = 0; y < WINOGRAD_SPAN; y++) {
    vec row[WINOGRAD_SPAN];
    spread_results((const vec[]){columns[0][y], columns[1][y], columns[2][y], columns[3][y]}, row);
    to = store_points(to, step, row);
  }
}

static void result_adjoint(float *points, int64_t step, const float *image,
                           const struct winograd_patch *shared) {
  const struct winograd_patch patch = *shared;
  int64_t whole = is_square(&patch, WINOGRAD_RESULTS) ? patch.channels : 0;
  int64_t channel = 0;
  for (; channel + VEC_LANES <= whole; channel += VEC_LANES) {
    result_adjoint_vector(points + channel, step, image + channel, &patch, VEC_LANES, true);
  }
  for (; channel < patch.channels; channel += VEC_LANES) {
    result_adjoint_vector(points + channel, step, image + channel, &patch,
                          min_i64(VEC_LANES, patch.channels - channel), false);
  }
}

static void filter_adjoint(float *taps, int64_t tap_step, const float *points, int64_t step,
                           int64_t count) {
  for (int64_t column = 0; column < count; column += VEC_LANES) {
    vec rows[WINOGRAD_SPAN][WINOGRAD_TAPS];
    for (int64_t y = 0; y < WINOGRAD_SPAN; y++) {
      vec m[WINOGRAD_SPAN];
#pragma GCC unroll 32
      for (int64_t x = 0; x < WINOGRAD_SPAN; x++) {
        m[x] = vec_load(points + (y * WINOGRAD_SPAN + x) * step + column);
      }
      gather_taps(m, rows[y]);
    }
    for (int64_t x = 0; x < WINOGRAD_TAPS; x++) {
      vec line[WINOGRAD_TAPS];
      gather_taps(
          (const vec[]){rows[0][x], rows[1][x], rows[2][x], rows[3][x], rows[4][x], rows[5][x]},
          line);
      for (int64_t y = 0; y < WINOGRAD_TAPS; y++) {
        vec_store_some(taps + (y * WINOGRAD_TAPS + x) * tap_step + column, line[y],
                       min_i64(VEC_LANES, count - column));
      }
    }
  }
}

static void transform_line_filter(float *points, int64_t step, const float *taps, int64_t width) {
  for (int64_t column = 0; column < width; column += VEC_LANES) {
    const float *first = taps + column;
    vec row[WINOGRAD_SPAN];
    spread_taps(
        (const vec[]){vec_load(first), vec_load(first + width), vec_load(first + 2 * width)}, row);
    store_points(points + column, step, row);
  }
}

VEC_INLINE void line_source_vector(float *points, int64_t step, const float *image,
                                   const struct winograd_patch *patch, int64_t channel,
                                   int64_t lanes, bool is_whole) {
  vec d[WINOGRAD_SPAN];
#pragma GCC unroll 32
  for (int x = 0; x < WINOGRAD_SPAN; x++) {
    int64_t offset = patch->offset + x * patch->pixel_step + channel;
    d[x] = is_whole || exists(patch, 0, x) ? vec_load_some(image + offset, lanes) : vec_zero();
  }
  vec row[WINOGRAD_SPAN];
  mix_pixels(d, row);
  store_points(points + channel, step, row);
}

/* Lines are never spread. */
static void transform_line_source(float *points, int64_t step, int64_t spread, const float *image,
                                  const struct winograd_patch *shared) {
  (void)spread;
  const struct winograd_patch patch = *shared;
  bool is_whole = patch.top < patch.bottom && patch.left == 0 && patch.right == WINOGRAD_SPAN;
  int64_t channel = 0;
  for (; is_whole && channel + VEC_LANES <= patch.channels; channel += VEC_LANES) {
    line_source_vector(points, step, image, &patch, channel, VEC_LANES, true);
  }
  for (; channel < patch.channels; channel += VEC_LANES) {
    line_source_vector(points, step, image, &patch, channel,
                       min_i64(VEC_LANES, patch.channels - channel), false);
  }
}

static void transform_line_result(const float *points, int64_t step,
                                  const struct winograd_output *shared_output,
                                  const struct winograd_patch *shared) {
  const struct winograd_patch patch = *shared;
  const struct winograd_output output = *shared_output;
  vec low = vec_splat(output.activation->low);
  vec high = vec_splat(output.activation->high);
  for (int64_t channel = 0; channel < patch.channels; channel += VEC_LANES) {
    int64_t lanes = min_i64(VEC_LANES, patch.channels - channel);
    vec m[WINOGRAD_SPAN];
#pragma GCC unroll 32
    for (int x = 0; x < WINOGRAD_SPAN; x++) {
      m[x] = vec_load(points + x * step + channel);
    }
    vec line[WINOGRAD_RESULTS];
    interpolate(m, line);
    vec bias = output.bias == NULL ? vec_zero() : vec_load_some(output.bias + channel, lanes);
#pragma GCC unroll 32
    for (int x = 0; x < WINOGRAD_RESULTS; x++) {
      int64_t offset = patch.offset + x * patch.pixel_step + channel;
      vec sum = line[x] + bias;
      if (x < patch.right && output.residual != NULL) {
        sum += vec_load_some(output.residual + offset, lanes);
      }
      if (x < patch.right) {
        vec_store_some(output.result + offset, vec_clamp(sum, low, high), lanes);
      }
    }
  }
}

/* A register tile has half a row of points for a group of patches. A slice of the source channels
 * stays in the first cache while all tiles use it. */
enum { GROUP = VEC_REGISTERS / 4, HALF_ROW = WINOGRAD_SPAN / 2, SLICE = 32 };
enum { TAPS_STEP = WINOGRAD_TAPS * WINOGRAD_TAPS * VEC_LANES };

struct half_row {
  const float *sources;
  const float *taps;
  int64_t channels;
  float *sums;
  bool is_first;
  /* Where the columns of taps are evaluated. */
  float point;
  uintptr_t prefetch;
  uintptr_t prefetch_step;
};

/* At 0 and at infinity the value of a column of taps is just one of them. */
VEC_INLINE void weigh_half_row(const float *taps, vec point, bool is_outer, bool is_second,
                               vec weights[HALF_ROW]) {
  vec g[WINOGRAD_TAPS];
#pragma GCC unroll 32
  for (int64_t x = 0; x < WINOGRAD_TAPS; x++) {
    g[x] = vec_load(taps + x * VEC_LANES);
    if (!is_outer) {
      vec middle = vec_load(taps + (x + WINOGRAD_TAPS) * VEC_LANES);
      vec bottom = vec_load(taps + (x + WINOGRAD_TAPS + WINOGRAD_TAPS) * VEC_LANES);
      g[x] = vec_fma(vec_fma(bottom, point, middle), point, g[x]);
    }
  }
  vec row[WINOGRAD_SPAN];
  spread_taps(g, row);
#pragma GCC unroll 32
  for (int x = 0; x < HALF_ROW; x++) {
    weights[x] = row[is_second ? x + HALF_ROW : x];
  }
}

VEC_INLINE void multiply_half_row(struct half_row *tile, int patches, bool is_outer,
                                  bool is_second) {
  int64_t first_point = is_second ? HALF_ROW : 0;
  float *place = tile->sums + first_point * VEC_LANES;
  vec sums[GROUP * HALF_ROW];
#pragma GCC unroll 32
  for (int64_t i = 0; i < (int64_t)patches * HALF_ROW; i++) {
    const float *from = place + (i / HALF_ROW * WINOGRAD_POINTS + i % HALF_ROW) * VEC_LANES;
    sums[i] = tile->is_first ? vec_zero() : vec_load(from);
  }
  vec point = vec_splat(tile->point);
  const float *taps = tile->taps;
  uintptr_t prefetch = tile->prefetch;
  for (int64_t first = 0; first < tile->channels; first += VEC_LANES) {
    const float *from = tile->sources + (first * WINOGRAD_POINTS + first_point * VEC_LANES) * GROUP;
    for (const float *end = from + min_i64(VEC_LANES, tile->channels - first); from < end; from++) {
      vec weights[HALF_ROW];
      weigh_half_row(taps, point, is_outer, is_second, weights);
      taps += TAPS_STEP;
      __builtin_prefetch((const void *)prefetch, 0, 2); // NOLINT(performance-no-int-to-ptr)
      prefetch += tile->prefetch_step;
#pragma GCC unroll 32
      for (int64_t i = 0; i < (int64_t)patches * HALF_ROW; i++) {
        vec source = vec_splat(from[(i % HALF_ROW * GROUP + i / HALF_ROW) * VEC_LANES]);
        sums[i] = vec_fma(source, weights[i % HALF_ROW], sums[i]);
      }
    }
  }
  tile->prefetch = prefetch;
#pragma GCC unroll 32
  for (int64_t i = 0; i < (int64_t)patches * HALF_ROW; i++) {
    vec_store(place + (i / HALF_ROW * WINOGRAD_POINTS + i % HALF_ROW) * VEC_LANES, sums[i]);
  }
}

/* Moves the tile's pointers on. */
VEC_INLINE void multiply_group(struct half_row *tile, int patches) {
  static const float points[WINOGRAD_SPAN] = {0, NEAR, -NEAR, FAR, -FAR};
  for (int y = 0; y < WINOGRAD_SPAN; y++) {
    tile->point = points[y];
    if (y == 0 || y == WINOGRAD_SPAN - 1) {
      tile->taps += y == 0 ? 0 : TAPS_STEP - WINOGRAD_TAPS * VEC_LANES;
      multiply_half_row(tile, patches, true, false);
      multiply_half_row(tile, patches, true, true);
    } else {
      multiply_half_row(tile, patches, false, false);
      multiply_half_row(tile, patches, false, true);
    }
    tile->sources += (int64_t)WINOGRAD_SPAN * GROUP * VEC_LANES;
    tile->sums += (int64_t)WINOGRAD_SPAN * VEC_LANES;
  }
}

static void SIMD_NAME(f32_winograd_product)(const struct winograd_product *product) {
  int64_t steps = divide_up(product->patches, GROUP) * 2 * WINOGRAD_SPAN;
  struct half_row tile = {.prefetch_step =
                              min_i64(64, divide_up(TAPS_STEP * sizeof(float), steps))};
  for (int64_t first = 0; first < product->channels; first += SLICE) {
    tile.channels = min_i64(SLICE, product->channels - first);
    tile.is_first = first == 0;
    tile.prefetch = (uintptr_t)(product->taps + (first + tile.channels) * TAPS_STEP);
    for (int64_t patch = 0; patch < product->patches; patch += GROUP) {
      tile.sources =
          product->sources + patch / GROUP * product->group_step + first * WINOGRAD_POINTS * GROUP;
      tile.taps = product->taps + first * TAPS_STEP;
      tile.sums = product->sums + patch * WINOGRAD_POINTS * VEC_LANES;
      if (product->patches - patch > GROUP / 2) {
        multiply_group(&tile, GROUP);
      } else {
        multiply_group(&tile, GROUP / 2);
      }
    }
  }
}

const struct winograd_kernels SIMD_NAME(winograd_kernels) = {
    .group_patches = GROUP,
    .product = SIMD_NAME(f32_winograd_product),
    .copy_taps = copy_taps,
    .forms =
        {
            [WINOGRAD_SQUARE] = {transform_filter, transform_source, transform_result},
            [WINOGRAD_LINE] = {transform_line_filter, transform_line_source, transform_line_result},
        },
    .adjoints = {result_adjoint, filter_adjoint},
};
