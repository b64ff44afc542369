/* A block of pixels along a line shares each load of the source among the taps that read it. */
#include "cpu/dense/depthwise_lines.h"

#include "cpu/simd/simd.h"

enum { BLOCK = 8, WIDEST = 7 };

/* Pixels of one line. Bit i of `inside` says whether the i-th source pixel that they span, from
 * `source_x` on, is in the image. */
struct block {
  int64_t x;
  int64_t count;
  int64_t source_x;
  uint32_t inside;
};

VEC_INLINE int64_t row_offset(const struct depthwise_line *line, int64_t row) {
  return row * line->source_step - (row >= line->wrapped_row ? line->ring_size : 0);
}

VEC_INLINE void start_sums(const struct depthwise_line *line, int64_t channel, int64_t lanes,
                           vec sums[BLOCK]) {
  vec bias = line->bias == NULL ? vec_zero() : vec_load_some(line->bias + channel, lanes);
#pragma GCC unroll 32
  for (int i = 0; i < BLOCK; i++) {
    sums[i] = bias;
  }
}

VEC_INLINE void store_sums(const struct depthwise_line *line, const struct block *block,
                           int64_t channel, int64_t lanes, vec sums[BLOCK]) {
  if (line->activation->clamps && line->residual == NULL) {
    vec low = vec_splat(line->activation->low);
    vec high = vec_splat(line->activation->high);
#pragma GCC unroll 32
    for (int i = 0; i < BLOCK; i++) {
      sums[i] = vec_clamp(sums[i], low, high);
    }
  }
  int64_t channels = line->channels;
  float *to = line->result + block->x * channels + channel;
#pragma GCC unroll 32
  for (int i = 0; i < BLOCK; i++) {
    if (i < block->count) {
      vec_store_some(to + i * channels, sums[i], lanes);
    }
  }
}

/* For any window, and any number of lanes. */
static void add_any_taps(const struct depthwise_line *line, const struct block *block,
                         int64_t channel, int64_t lanes) {
  const struct window_axis across = *line->across;
  const float *weights = line->weights + channel / VEC_LANES * line->weights_step;
  vec sums[BLOCK];
  start_sums(line, channel, lanes, sums);
  for (int64_t row = 0; row < line->tap_rows; row++) {
    const float *source = line->source + row_offset(line, row) + channel;
    for (int64_t tap = 0; tap < across.size; tap++, weights += VEC_LANES) {
      vec weight = vec_load(weights);
#pragma GCC unroll 32
      for (int i = 0; i < BLOCK; i++) {
        int64_t x = block->source_x + i * across.stride + tap * across.dilation;
        if ((uint64_t)x < (uint64_t)across.input) {
          sums[i] = vec_fma(vec_load_some(source + x * line->channels, lanes), weight, sums[i]);
        }
      }
    }
  }
  store_sums(line, block, channel, lanes, sums);
}

VEC_INLINE void add_fixed_taps(const struct depthwise_line *line, const struct block *block,
                               int64_t channel, int size, int stride, uint32_t inside) {
  const float *weights = line->weights + (uint64_t)channel / VEC_LANES * line->weights_step;
  int64_t channels = line->channels;
  vec sums[BLOCK];
  start_sums(line, channel, VEC_LANES, sums);
  for (int64_t row = 0; row < line->tap_rows; row++) {
    vec taps[WIDEST];
#pragma GCC unroll 32
    for (int tap = 0; tap < size; tap++, weights += VEC_LANES) {
      taps[tap] = vec_load(weights);
    }
    int64_t offset = row_offset(line, row) + block->source_x * channels + channel;
#pragma GCC unroll 32
    for (int at = 0; at < (BLOCK - 1) * stride + size; at++) {
      if (__builtin_expect((inside >> at & 1) != 0, 1)) {
        vec x = vec_load(line->source + offset);
#pragma GCC unroll 32
        for (int i = 0; i < BLOCK; i++) {
          if (at >= i * stride && at < i * stride + size) {
            sums[i] = vec_fma(x, taps[at - i * stride], sums[i]);
          }
        }
      }
      offset += channels;
      KEEP_IN_REGISTER(offset);
    }
  }
  store_sums(line, block, channel, VEC_LANES, sums);
}

/* A `size` of 0 stands for any window. */
VEC_INLINE void run_line(const struct depthwise_line *shared, int size, int stride) {
  const struct depthwise_line line = *shared;
  const struct window_axis *across = line.across;
  for (int64_t x = 0; x < across->output; x += BLOCK) {
    struct block block = {x, min_i64(BLOCK, across->output - x), window_source(across, x, 0)};
    int64_t channel = 0;
    if (size != 0) {
      int span = (BLOCK - 1) * stride + size;
      int64_t first = min_i64(span, max_i64(0, -block.source_x));
      int64_t end = min_i64(span, max_i64(first, across->input - block.source_x));
      block.inside = (1U << end) - (1U << first);
      for (; end - first == span && channel + VEC_LANES <= line.channels; channel += VEC_LANES) {
        add_fixed_taps(&line, &block, channel, size, stride, UINT32_MAX);
      }
      for (; channel + VEC_LANES <= line.channels; channel += VEC_LANES) {
        add_fixed_taps(&line, &block, channel, size, stride, block.inside);
      }
    }
    for (; channel < line.channels; channel += VEC_LANES) {
      struct block copy = block;
      add_any_taps(shared, &copy, channel, min_i64(VEC_LANES, line.channels - channel));
    }
    if (line.residual != NULL || line.activation->curve != NULL) {
      int64_t start = x * line.channels;
      SIMD_NAME(activation_kernels)
          .finish(line.result + start, line.residual == NULL ? NULL : line.residual + start,
                  block.count * line.channels, line.activation);
    }
  }
}

#define LINE(size, stride) SIMD_NAME(f32_depthwise_##size##s##stride##_8x1v)
#define DEFINE_LINE(size, stride)                                                                  \
  static void LINE(size, stride)(const struct depthwise_line *line) {                              \
    run_line(line, size, stride);                                                                  \
  }
DEFINE_LINE(3, 1)
DEFINE_LINE(3, 2)
DEFINE_LINE(5, 1)
DEFINE_LINE(5, 2)
DEFINE_LINE(7, 1)

static void SIMD_NAME(f32_depthwise_any_8x1v)(const struct depthwise_line *line) {
  run_line(line, 0, 0);
}

static depthwise_kernel choose(const struct window_axis *across) {
  static const depthwise_kernel fixed[WIDEST + 1][2] = {
      [3] = {LINE(3, 1), LINE(3, 2)},
      [5] = {LINE(5, 1), LINE(5, 2)},
      [7] = {LINE(7, 1)},
  };
  if (across->dilation == 1 && across->size <= WIDEST && across->stride <= 2 &&
      fixed[across->size][across->stride - 1] != NULL) {
    return fixed[across->size][across->stride - 1];
  }
  return SIMD_NAME(f32_depthwise_any_8x1v);
}

const struct depthwise_kernels SIMD_NAME(depthwise_kernels) = {VEC_LANES, choose};
