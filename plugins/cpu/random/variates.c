#include "cpu/random/variates.h"

#include "cpu/math/special_functions.h"

#include <float.h>
#include <math.h>

/* From this mean on, rejection is quicker than counting. */
enum { LARGE_MEAN = 10 };

static double uniform(struct dice *dice) {
  if (dice->uniform.left == 0) {
    uint32_t words[BLOCK_WORDS];
    philox_draw(&dice->philox, words, 1);
    dice->uniform.values[0] = unit_double(words);
    dice->uniform.values[1] = unit_double(words + 2);
    dice->uniform.left = 2;
  }
  return dice->uniform.values[--dice->uniform.left];
}

static double normal(struct dice *dice) {
  if (dice->normal.left == 0) {
    uint32_t words[BLOCK_WORDS];
    philox_draw(&dice->philox, words, 1);
    normal_doubles(words, dice->normal.values);
    dice->normal.left = 2;
  }
  return dice->normal.values[--dice->normal.left];
}

/* Marsaglia and Tsang, 2000. */
double gamma_variate(struct dice *dice, const double *parameters) {
  double shape = parameters[0];
  if (!(shape > 0) || isinf(shape)) {
    return shape >= 0 ? shape : NAN;
  }
  if (shape == 1) {
    return -log1p(-uniform(dice));
  }
  double mode = shape + (shape < 1 ? 2.0 : -1.0) / 3;
  for (;;) {
    double x = normal(dice);
    double root = 1 + x / (3 * sqrt(mode));
    if (root <= 0) {
      continue;
    }
    double cube = root * root * root;
    double u = uniform(dice);
    if (u < 1 - 0.0331 * x * x * x * x || log(u) < x * x / 2 + mode * (1 - cube + log(cube))) {
      return mode * cube * (shape < 1 ? pow(uniform(dice), 1 / shape) : 1);
    }
  }
}

/* log(k! / from!), without the cancellation of two large logarithms. */
static double log_factorial_ratio(double k, double from) {
  if (fmin(k, from) < 1e6) {
    return log_gamma(k + 1) - log_gamma(from + 1);
  }
  return (k + 0.5) * log1p((k - from) / from) + (k - from) * (log(from) - 1);
}

/* Hormann's PTRS, 1993. */
static double large_poisson(struct dice *dice, double rate) {
  double b = 0.931 + 2.53 * sqrt(rate);
  double a = -0.059 + 0.02483 * b;
  double mode = floor(rate);
  /* Stirling's formula, where the exact one would cancel. */
  double log_peak =
      rate < 1e6 ? mode * log(rate) - rate - log_gamma(mode + 1) : -log(2 * M_PI * rate) / 2;
  for (;;) {
    double u = uniform(dice) - 0.5;
    double v = uniform(dice);
    double edge = 0.5 - fabs(u);
    double k = floor((2 * a / edge + b) * u + rate + 0.43);
    if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) {
      return k;
    }
    double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
    if (k >= 0 && log(height) <= log_peak + (k - mode) * log(rate) - log_factorial_ratio(k, mode)) {
      return k;
    }
  }
}

double poisson_variate(struct dice *dice, const double *parameters) {
  double rate = parameters[0];
  if (!(rate >= 0) || isinf(rate)) {
    return rate > 0 ? rate : NAN;
  }
  if (rate >= LARGE_MEAN) {
    return large_poisson(dice, rate);
  }
  double threshold = exp(-rate);
  double product = uniform(dice);
  int count = 0;
  for (; product > threshold; count++) {
    product *= uniform(dice);
  }
  return count;
}

/* Hormann's BTRS, 1993. */
static double large_binomial(struct dice *dice, double trials, double chance) {
  double deviation = sqrt(trials * chance * (1 - chance));
  double b = 1.15 + 2.53 * deviation;
  double a = -0.0873 + 0.0248 * b + 0.01 * chance;
  double mode = floor((trials + 1) * chance);
  for (;;) {
    double u = uniform(dice) - 0.5;
    double v = uniform(dice);
    double edge = 0.5 - fabs(u);
    double k = floor((2 * a / edge + b) * u + trials * chance + 0.5);
    if (!(k >= 0 && k <= trials)) {
      continue;
    }
    if (edge >= 0.07 && v <= 0.92 - 4.2 / b) {
      return k;
    }
    double height = v * (2.83 + 5.1 / b) * deviation / (a / (edge * edge) + b);
    if (log(height) <= (k - mode) * log(chance / (1 - chance)) - log_factorial_ratio(k, mode) -
                           log_factorial_ratio(trials - k, trials - mode)) {
      return k;
    }
  }
}

/* Adds up the waits between successes. */
static double small_binomial(struct dice *dice, double trials, double chance) {
  double used = 0;
  for (int count = 0;; count++) {
    used += ceil(log(uniform(dice)) / log1p(-chance));
    if (used > trials || isinf(used)) {
      return count;
    }
  }
}

double binomial_variate(struct dice *dice, const double *parameters) {
  double trials = parameters[0];
  double chance = parameters[1];
  if (trials <= 0 || chance <= 0) {
    return 0;
  }
  if (!isfinite(trials) || isnan(chance)) {
    return trials * chance;
  }
  if (chance >= 1) {
    return trials;
  }
  double rarer = fmin(chance, 1 - chance);
  double count =
      (trials * rarer >= LARGE_MEAN ? large_binomial : small_binomial)(dice, trials, rarer);
  return chance > 0.5 ? trials - count : count;
}

/* A standard normal between bounds with low + high >= 0. */
static double normal_between(struct dice *dice, double low, double high) {
  if (low < 5) {
    double above_low = erfc(low * M_SQRT1_2) / 2;
    double above_high = erfc(high * M_SQRT1_2) / 2;
    double share = uniform(dice) + DBL_EPSILON / 2;
    return -normal_quantile(above_high + share * (above_low - above_high));
  }
  /* Far out, reject from an exponential tail. */
  for (;;) {
    double excess = -log1p(uniform(dice) * expm1(-low * (high - low))) / low;
    if (!(uniform(dice) > exp(-excess * excess / 2))) {
      return low + excess;
    }
  }
}

double bounded_normal_variate(struct dice *dice, const double *parameters) {
  double mean = parameters[0];
  double deviation = parameters[1];
  double low = (parameters[2] - mean) / deviation;
  double high = (parameters[3] - mean) / deviation;
  if (!(deviation > 0 && low <= high)) {
    return NAN;
  }
  double x = low < -high ? -normal_between(dice, -high, -low) : normal_between(dice, low, high);
  return fmin(fmax(mean + x * deviation, parameters[2]), parameters[3]);
}
