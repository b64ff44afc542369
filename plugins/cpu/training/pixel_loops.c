#include "cpu/training/pixel_loops.h"

#include "cpu/simd/simd.h"

/* Calls `step` for each vector of the run's channels, with the first and how many it has. */
#define ACROSS_CHANNELS(step, run, ...)                                                            \
  do {                                                                                             \
    int64_t channel = 0;                                                                           \
    for (; channel + VEC_LANES <= (run).channels; channel += VEC_LANES) {                          \
      step(run, channel, VEC_LANES, __VA_ARGS__);                                                  \
    }                                                                                              \
    if (channel < (run).channels) {                                                                \
      step(run, channel, (run).channels - channel, __VA_ARGS__);                                   \
    }                                                                                              \
  } while (0)

VEC_INLINE vec gradient_at(struct pixel_run run, int64_t pixel, int64_t channel, int64_t lanes) {
  return vec_load_some(run.gradient + pixel * run.channels + channel, lanes);
}

VEC_INLINE void spread_vector(struct pixel_run run, int64_t channel, int64_t lanes,
                              const float *weights, float *source) {
  vec weight = vec_load_some(weights + channel, lanes);
  for (int64_t i = 0; i < run.count; i++) {
    float *to = source + i * run.source_step + channel;
    vec sum = vec_fma(weight, gradient_at(run, i, channel, lanes), vec_load_some(to, lanes));
    vec_store_some(to, sum, lanes);
  }
}

static void spread(const struct pixel_run *run, const float *weights, float *source) {
  ACROSS_CHANNELS(spread_vector, *run, weights, source);
}

/* Two sums, so that neither waits for the other. */
VEC_INLINE void correlate_vector(struct pixel_run run, int64_t channel, int64_t lanes,
                                 const float *source, float *weights) {
  vec even = vec_zero();
  vec odd = vec_zero();
  int64_t i = 0;
  for (; i + 2 <= run.count; i += 2) {
    const float *from = source + i * run.source_step + channel;
    even = vec_fma(vec_load_some(from, lanes), gradient_at(run, i, channel, lanes), even);
    odd = vec_fma(vec_load_some(from + run.source_step, lanes),
                  gradient_at(run, i + 1, channel, lanes), odd);
  }
  if (i < run.count) {
    even = vec_fma(vec_load_some(source + i * run.source_step + channel, lanes),
                   gradient_at(run, i, channel, lanes), even);
  }
  vec_store_some(weights + channel, vec_load_some(weights + channel, lanes) + (even + odd), lanes);
}

static void correlate(const struct pixel_run *run, const float *source, float *weights) {
  ACROSS_CHANNELS(correlate_vector, *run, source, weights);
}

VEC_INLINE void route_vector(struct pixel_run run, int64_t channel, int64_t lanes,
                             const float *source, const int64_t *taps, int64_t tap_count,
                             float *to) {
  for (int64_t i = 0, at = channel; i < run.count; i++, at += run.source_step) {
    vec best = vec_load_some(source + at + taps[0], lanes);
    vec winner = vec_zero();
    vec number = vec_zero();
#pragma GCC unroll 4
    for (int64_t tap = 1; tap < tap_count; tap++) {
      vec value = vec_load_some(source + at + taps[tap], lanes);
      number += 1;
      winner = vec_select(vec_less(best, value), number, winner);
      best = vec_at_least(best, value);
    }
    vec gradient = gradient_at(run, i, channel, lanes);
    number = vec_zero();
#pragma GCC unroll 4
    for (int64_t tap = 0; tap < tap_count; tap++) {
      float *place = to + at + taps[tap];
      vec share = vec_select(vec_equal(winner, number), gradient, vec_zero());
      vec_store_some(place, vec_load_some(place, lanes) + share, lanes);
      number += 1;
    }
  }
}

static void route(const struct pixel_run *run, const float *source, const int64_t *taps,
                  int64_t tap_count, float *to) {
  enum { COMMON_TAPS = 4 };
  if (tap_count == COMMON_TAPS) {
    ACROSS_CHANNELS(route_vector, *run, source, taps, COMMON_TAPS, to);
  } else {
    ACROSS_CHANNELS(route_vector, *run, source, taps, tap_count, to);
  }
}

VEC_INLINE void weigh_vector(struct pixel_run run, int64_t channel, int64_t lanes,
                             const float *source, const float *means, float *sums,
                             float *products) {
  vec mean = vec_load_some(means + channel, lanes);
  vec sum = vec_zero();
  vec product = vec_zero();
  for (int64_t i = 0; i < run.count; i++) {
    vec gradient = gradient_at(run, i, channel, lanes);
    sum += gradient;
    product += gradient * (vec_load_some(source + i * run.source_step + channel, lanes) - mean);
  }
  vec_store_some(sums + channel, sum, lanes);
  vec_store_some(products + channel, product, lanes);
}

static void weigh_deviations(const struct pixel_run *run, const float *source, const float *mean,
                             float *sums, float *products) {
  ACROSS_CHANNELS(weigh_vector, *run, source, mean, sums, products);
}

VEC_INLINE void remove_vector(struct pixel_run run, int64_t channel, int64_t lanes,
                              const float *source, const struct deviation_terms *terms, float *to) {
  vec mean = vec_load_some(terms->mean + channel, lanes);
  vec gain = vec_load_some(terms->gain + channel, lanes);
  vec offset = vec_load_some(terms->offset + channel, lanes);
  vec slope = vec_load_some(terms->slope + channel, lanes);
  for (int64_t i = 0, at = channel; i < run.count; i++, at += run.source_step) {
    vec deviation = vec_load_some(source + at, lanes) - mean;
    vec rest = vec_fnma(slope, deviation, gradient_at(run, i, channel, lanes) - offset);
    vec_store_some(to + at, gain * rest, lanes);
  }
}

static void remove_deviations(const struct pixel_run *run, const float *source,
                              const struct deviation_terms *terms, float *to) {
  ACROSS_CHANNELS(remove_vector, *run, source, terms, to);
}

const struct pixel_loops SIMD_NAME(pixel_loops) = {spread, correlate, route, weigh_deviations,
                                                   remove_deviations};
