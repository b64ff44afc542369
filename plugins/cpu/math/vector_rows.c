/* The row kernels, compiled for each instruction set. */
#include "cpu/simd/functions.h"
#include "rows.h"

/* Independent accumulators hide the latency of each addition. */
enum { WAYS = 4, STRIP = WAYS * VEC_LANES };

typedef vec (*combiner)(vec total, vec x);

/* Leaves the lanes to be combined. `transform` is applied to each vector with `argument`. */
VEC_INLINE vec fold_row(const float *row, int64_t length, vec identity, combiner combine,
                        combiner transform, vec argument) {
  vec totals[WAYS] = {identity, identity, identity, identity};
  int64_t i = 0;
  for (; i + STRIP <= length; i += STRIP) {
#pragma GCC unroll 4
    for (int64_t way = 0; way < WAYS; way++) {
      totals[way] = combine(totals[way], transform(vec_load(row + i + way * VEC_LANES), argument));
    }
  }
  vec total = combine(combine(totals[0], totals[1]), combine(totals[2], totals[3]));
  for (; i + VEC_LANES <= length; i += VEC_LANES) {
    total = combine(total, transform(vec_load(row + i), argument));
  }
  if (i < length) {
    vec last = transform(vec_load_part(row + i, length - i), argument);
    total = combine(total, vec_select(vec_first(length - i), last, identity));
  }
  return total;
}

VEC_INLINE vec unchanged(vec x, vec argument) {
  (void)argument;
  return x;
}

VEC_INLINE float lanes_product(vec x) {
  float product = x[0];
  for (int i = 1; i < VEC_LANES; i++) {
    product *= x[i];
  }
  return product;
}

VEC_INLINE float lanes_maximum(vec x) {
  return vec_any(vec_is_nan(x)) ? NAN : vec_largest(x);
}

VEC_INLINE float lanes_minimum(vec x) {
  return -lanes_maximum(-x);
}

VEC_INLINE void fold_strip(float *out, const float *in, int64_t height, int64_t stride,
                           vec identity, combiner combine) {
  vec totals[WAYS] = {identity, identity, identity, identity};
  for (int64_t row = 0; row < height; row++) {
#pragma GCC unroll 4
    for (int64_t way = 0; way < WAYS; way++) {
      totals[way] = combine(totals[way], vec_load(in + row * stride + way * VEC_LANES));
    }
  }
#pragma GCC unroll 4
  for (int64_t way = 0; way < WAYS; way++) {
    vec_store(out + way * VEC_LANES, totals[way]);
  }
}

VEC_INLINE void fold_narrow_strip(float *out, const float *in, int64_t width, int64_t height,
                                  int64_t stride, vec identity, combiner combine) {
  vec totals[WAYS] = {identity, identity, identity, identity};
  int64_t row = 0;
  for (; row + WAYS <= height; row += WAYS) {
#pragma GCC unroll 4
    for (int64_t way = 0; way < WAYS; way++) {
      totals[way] = combine(totals[way], vec_load_part(in + (row + way) * stride, width));
    }
  }
  vec total = combine(combine(totals[0], totals[1]), combine(totals[2], totals[3]));
  for (; row < height; row++) {
    total = combine(total, vec_load_part(in + row * stride, width));
  }
  vec_store_part(out, total, width);
}

VEC_INLINE void fold_columns(float *out, const float *in, int64_t width, int64_t height,
                             int64_t stride, vec identity, combiner combine) {
  int64_t i = 0;
  for (; i + STRIP <= width; i += STRIP) {
    fold_strip(out + i, in + i, height, stride, identity, combine);
  }
  for (; i < width; i += VEC_LANES) {
    fold_narrow_strip(out + i, in + i, min_i64(width - i, VEC_LANES), height, stride, identity,
                      combine);
  }
}

#define FOLD(name, identity, combine, finish)                                                      \
  static void name##_rows(float *out, const float *in, int64_t count, int64_t length) {            \
    for (int64_t i = 0; i < count; i++) {                                                          \
      out[i] = finish(                                                                             \
          fold_row(in + i * length, length, vec_splat(identity), combine, unchanged, vec_zero())); \
    }                                                                                              \
  }                                                                                                \
  static void name##_columns(float *out, const float *in, int64_t width, int64_t height,           \
                             int64_t stride) {                                                     \
    fold_columns(out, in, width, height, stride, vec_splat(identity), combine);                    \
  }
FOLD(sum, 0.0F, vec_add, vec_sum)
FOLD(product, 1.0F, vec_mul, lanes_product)
FOLD(maximum, -INFINITY, vec_max, lanes_maximum)
FOLD(minimum, INFINITY, vec_min, lanes_minimum)

/* Skips NaN. */
VEC_INLINE float largest_in_row(const float *row, int64_t length) {
  return vec_largest(
      fold_row(row, length, vec_splat(-INFINITY), vec_at_least, unchanged, vec_zero()));
}

static int64_t find_largest(const float *row, int64_t length, float sign) {
  float largest = vec_largest(
      fold_row(row, length, vec_splat(-INFINITY), vec_at_least, vec_mul, vec_splat(sign)));
  if (largest == -INFINITY) {
    return 0;
  }
  float wanted = largest * sign;
  int64_t i = 0;
  while (i + VEC_LANES < length && !vec_any(vec_equal(vec_load(row + i), vec_splat(wanted)))) {
    i += VEC_LANES;
  }
  while (i < length - 1 && row[i] != wanted) {
    i++;
  }
  return i;
}

/* out = (in - shift) * factor */
VEC_INLINE void rescale_row(float *out, const float *in, int64_t length, float shift,
                            float factor) {
  int64_t i = 0;
  for (; i + VEC_LANES <= length; i += VEC_LANES) {
    vec_store(out + i, (vec_load(in + i) - shift) * factor);
  }
  if (i < length) {
    vec_store_part(out + i, (vec_load_part(in + i, length - i) - shift) * factor, length - i);
  }
}

/* A lane's sum loses precision once it dwarfs its terms, so long rows are summed in pieces. */
enum { PIECE = 256 * VEC_LANES };

/* Writes e^(x - largest), and returns the sum. */
VEC_INLINE float exponentiate_row(float *out, const float *in, int64_t length, float largest) {
  vec sum = vec_zero();
  int64_t whole = length - length % VEC_LANES;
  for (int64_t first = 0; first < whole; first += PIECE) {
    vec piece = vec_zero();
    for (int64_t i = first, end = min_i64(first + PIECE, whole); i < end; i += VEC_LANES) {
      vec power = vec_exp_quick(vec_load(in + i) - largest);
      vec_store(out + i, power);
      piece += power;
    }
    sum += piece;
  }
  if (whole < length) {
    vec last = vec_load_padded(in + whole, length - whole, vec_splat(-INFINITY));
    vec power = vec_exp_quick(last - largest);
    vec_store_part(out + whole, power, length - whole);
    sum += power;
  }
  return vec_sum(sum);
}

/* Each phase goes over a few rows, so that one row's work fills the wait for another's result. */
static int64_t rows_at_once(int64_t length) {
  return length <= 1024 ? WAYS : 1;
}

static void softmax(float *out, const float *in, int64_t count, int64_t length) {
  for (int64_t first = 0; first < count; first += rows_at_once(length)) {
    int64_t rows = min_i64(rows_at_once(length), count - first);
    const float *from = in + first * length;
    float *to = out + first * length;
    float summary[WAYS];
    for (int64_t i = 0; i < rows; i++) {
      summary[i] = largest_in_row(from + i * length, length);
    }
    for (int64_t i = 0; i < rows; i++) {
      summary[i] = 1.0F / exponentiate_row(to + i * length, from + i * length, length, summary[i]);
    }
    for (int64_t i = 0; i < rows; i++) {
      rescale_row(to + i * length, to + i * length, length, 0.0F, summary[i]);
    }
  }
}

VEC_INLINE float sum_in_pieces(const float *row, int64_t length, combiner transform,
                               float argument) {
  vec sum = vec_zero();
  for (int64_t first = 0; first < length; first += PIECE) {
    sum += fold_row(row + first, min_i64(PIECE, length - first), vec_zero(), vec_add, transform,
                    vec_splat(argument));
  }
  return vec_sum(sum);
}

VEC_INLINE vec exp_of_difference(vec x, vec largest) {
  return vec_exp_quick(x - largest);
}

static void log_softmax(float *out, const float *in, int64_t count, int64_t length) {
  for (int64_t i = 0; i < count; i++, in += length, out += length) {
    float largest = largest_in_row(in, length);
    float sum = sum_in_pieces(in, length, exp_of_difference, largest);
    rescale_row(out, in, length, largest, 1.0F);
    rescale_row(out, out, length, logf(sum), 1.0F);
  }
}

VEC_INLINE vec squared_difference(vec x, vec mean) {
  return (x - mean) * (x - mean);
}

VEC_INLINE void normalise_row(float *out, const float *in, int64_t length, float mean, float factor,
                              const float *scale, const float *offset) {
  int64_t i = 0;
  for (; i + VEC_LANES <= length; i += VEC_LANES) {
    vec standard = (vec_load(in + i) - mean) * factor;
    vec_store(out + i, vec_fma(standard, vec_load(scale + i), vec_load(offset + i)));
  }
  int64_t rest = length - i;
  if (rest > 0) {
    vec standard = (vec_load_part(in + i, rest) - mean) * factor;
    vec last = vec_fma(standard, vec_load_part(scale + i, rest), vec_load_part(offset + i, rest));
    vec_store_part(out + i, last, rest);
  }
}

static void layer_norm(float *out, const float *in, int64_t count, int64_t length,
                       const float *scale, const float *offset, float epsilon) {
  for (int64_t first = 0; first < count; first += rows_at_once(length)) {
    int64_t rows = min_i64(rows_at_once(length), count - first);
    const float *from = in + first * length;
    float means[WAYS];
    float factors[WAYS];
    for (int64_t i = 0; i < rows; i++) {
      means[i] = sum_in_pieces(from + i * length, length, unchanged, 0.0F) / (float)length;
    }
    for (int64_t i = 0; i < rows; i++) {
      float squares = sum_in_pieces(from + i * length, length, squared_difference, means[i]);
      factors[i] = 1.0F / sqrtf(squares / (float)length + epsilon);
    }
    for (int64_t i = 0; i < rows; i++) {
      normalise_row(out + (first + i) * length, from + i * length, length, means[i], factors[i],
                    scale, offset);
    }
  }
}

const struct row_kernels SIMD_NAME(row_kernels) = {
    .fold_rows = {sum_rows, product_rows, maximum_rows, minimum_rows},
    .fold_columns = {sum_columns, product_columns, maximum_columns, minimum_columns},
    .find_largest = find_largest,
    .softmax = softmax,
    .log_softmax = log_softmax,
    .layer_norm = layer_norm,
};
