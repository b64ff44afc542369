/* Formula numbers are those of the NIST Digital Library of Mathematical Functions. */
#include "special_functions.h"

#include <float.h>
#include <math.h>

/* Bounds the time for one element. Series and fractions in `a` need about 9 sqrt(a) terms. */
enum { MOST_TERMS = 20000 };

/* B(2k) / 2k for k from 1. They serve asymptotic series from LARGE on. */
enum { BERNOULLI_COUNT = 8, LARGE = 12 };
static const double bernoulli[BERNOULLI_COUNT] = {1.0 / 12,   -1.0 / 120,    1.0 / 252,
                                                  -1.0 / 240, 1.0 / 132,     -691.0 / 32760,
                                                  1.0 / 12,   -3617.0 / 8160};

static bool is_whole(double x) {
  return x == floor(x);
}

static bool is_negligible(double term, double sum) {
  return !(fabs(term) > DBL_EPSILON / 2 * fabs(sum));
}

double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

/* 5.5.4, 5.5.2 and 5.11.2. */
double digamma(double x) {
  if (x <= 0) {
    return is_whole(x) ? NAN : digamma(1 - x) - M_PI / tan(M_PI * (x - round(x)));
  }
  double sum = 0;
  while (x < LARGE) {
    sum -= 1 / x;
    x++;
  }
  double tail = 0;
  for (int k = BERNOULLI_COUNT - 1; k >= 0; k--) {
    tail = (tail + bernoulli[k]) / (x * x);
  }
  return sum + log(x) - 0.5 / x - tail;
}

/* The first terms, and the Euler-Maclaurin formula for the rest. */
double hurwitz_zeta(double x, double q) {
  if (!(x > 1) || isnan(q)) {
    return x == 1 ? INFINITY : NAN;
  }
  if (q <= 0 && (is_whole(q) || !is_whole(x))) {
    return is_whole(q) && is_whole(x / 2) ? INFINITY : NAN;
  }
  if (q < 0) {
    /* The terms below zero mirror those from the nearest one on. */
    double fraction = q - floor(q);
    double mirrored = hurwitz_zeta(x, ceil(q) - q) - hurwitz_zeta(x, 1 - q);
    return hurwitz_zeta(x, fraction) + (is_whole(x / 2) ? mirrored : -mirrored);
  }
  double sum = 0;
  while (q < LARGE + 2 * x) {
    double term = pow(q++, -x);
    sum += term;
    if (is_negligible(term, sum)) {
      return sum;
    }
  }
  double power = pow(q, -x);
  sum += pow(q, 1 - x) / (x - 1) + power / 2;
  double factor = power * x / q;
  for (int k = 0; k < BERNOULLI_COUNT && factor > 0; k++) {
    sum += bernoulli[k] * factor;
    factor *= (x + 2 * k + 1) / q * (x + 2 * k + 2) / q / ((2 * k + 2) * (2 * k + 3));
  }
  return sum;
}

/* 25.11.12. */
double polygamma(double order, double x) {
  if (order < 0 || !is_whole(order)) {
    return NAN;
  }
  if (order == 0) {
    return digamma(x);
  }
  return (is_whole(order / 2) ? -1 : 1) * tgamma(order + 1) * hurwitz_zeta(order + 1, x);
}

/* A value and its derivative by the parameter a. */
struct sloped {
  double value;
  double slope;
};

/* The lower function over x^a e^-x / gamma(a): 8.7.1. */
static struct sloped gamma_series(double a, double x) {
  double term = 1 / a;
  double log_slope = -1 / a;
  struct sloped sum = {term, term * log_slope};
  for (int k = 1; k < MOST_TERMS && !is_negligible(term, sum.value); k++) {
    term *= x / (a + k);
    log_slope -= 1 / (a + k);
    sum.value += term;
    sum.slope += term * log_slope;
  }
  return sum;
}

/* The upper function over the same: the even part of 8.9.2, by Lentz's method. */
static struct sloped gamma_fraction(double a, double x) {
  struct sloped up = {1 / DBL_MIN, 0};
  struct sloped down = {x + 1 - a, -1};
  double value = 1 / down.value;
  double log_slope = value;
  for (int k = 1; k < MOST_TERMS; k++) {
    double numerator = k * (a - k);
    double denominator = x + 1 - a + 2 * k;
    up = (struct sloped){denominator + numerator / up.value,
                         (k - numerator * up.slope / up.value) / up.value - 1};
    down = (struct sloped){denominator + numerator / down.value,
                           (k - numerator * down.slope / down.value) / down.value - 1};
    double change = up.slope / up.value - down.slope / down.value;
    value *= up.value / down.value;
    log_slope += change;
    if (is_negligible((up.value - down.value) / 4, up.value) &&
        is_negligible(change / 4, log_slope)) {
      break;
    }
  }
  return (struct sloped){value, value * log_slope};
}

static bool suits_fraction(double a, double x) {
  return x > a + 1;
}

static double gamma_weight(double a, double x) {
  return exp(a * log(x) - x - log_gamma(a));
}

double incomplete_gamma(double a, double x, bool upper) {
  if (x == 0 && !upper) {
    return 0;
  }
  if (!(x >= 0 && a > 0)) {
    return NAN;
  }
  if (isinf(x)) {
    return isinf(a) ? (double)NAN : (double)!upper;
  }
  /* Where the series would be too long, the cube root is close to normal (Wilson and Hilferty). */
  if (a > 2e6) {
    double deviations = (cbrt(x / a) - 1 + 1 / (9 * a)) * 3 * sqrt(a);
    return erfc((upper ? deviations : -deviations) * M_SQRT1_2) / 2;
  }
  bool gives_upper = suits_fraction(a, x);
  double part = gamma_weight(a, x) * (gives_upper ? gamma_fraction : gamma_series)(a, x).value;
  return gives_upper == upper ? part : 1 - part;
}

/* The lower function's derivative over gamma_weight. */
static double weighted_slope(double a, double x) {
  if (!(x > 0 && a > 0)) {
    return NAN;
  }
  bool gives_upper = suits_fraction(a, x);
  struct sloped part = (gives_upper ? gamma_fraction : gamma_series)(a, x);
  double slope = part.slope + part.value * (log(x) - digamma(a));
  return gives_upper ? -slope : slope;
}

double incomplete_gamma_slope(double a, double x) {
  return x == 0 ? 0 : weighted_slope(a, x) * gamma_weight(a, x);
}

double gamma_sample_slope(double a, double x) {
  return x == 0 ? 0 : -weighted_slope(a, x) * x;
}

static double away_from_zero(double x) {
  return x == 0 ? 0x1p-500 : x;
}

/* 8.17.22, by Lentz's method. */
static double beta_from_below(double a, double b, double x) {
  double up = 1;
  double down = 0;
  double fraction = 1;
  for (int k = 1; k < MOST_TERMS; k++) {
    int m = k / 2;
    double numerator = (k % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x / ((a + k - 1) * (a + k));
    up = away_from_zero(1 + numerator / up);
    down = 1 / away_from_zero(1 + numerator * down);
    fraction *= up * down;
    if (k % 2 && is_negligible((up * down - 1) / 4, 1)) {
      break;
    }
  }
  double log_beta = log_gamma(a) + log_gamma(b) - log_gamma(a + b);
  return exp(a * log(x) + b * log1p(-x) - log_beta) / (a * fraction);
}

double incomplete_beta(double a, double b, double x) {
  if (!(a > 0 && b > 0 && x >= 0 && x <= 1)) {
    return NAN;
  }
  if (x == 0 || x == 1) {
    return x;
  }
  return x < (a + 1) / (a + b + 2) ? beta_from_below(a, b, x) : 1 - beta_from_below(b, a, 1 - x);
}

/* The y >= 0 with erf(y) = inner and erfc(y) = outer, of which the smaller is exact: Winitzki's
 * estimate, refined by Halley's method. */
static double solve_erf(double inner, double outer) {
  if (!(outer > 0)) {
    return outer == 0 ? INFINITY : NAN;
  }
  const double shape = 0.147;
  double log_rest = inner < outer ? log1p(-inner * inner) : log(outer * (2 - outer));
  double middle = 2 / (M_PI * shape) + log_rest / 2;
  double y = sqrt(fmax(sqrt(middle * middle - log_rest / shape) - middle, 0));
  for (int step = 0; step < 4; step++) {
    double excess = inner < outer ? erf(y) - inner : outer - erfc(y);
    double newton = excess / (M_2_SQRTPI * fmax(exp(-y * y), DBL_TRUE_MIN));
    y -= newton / (1 + y * newton);
    if (fabs(newton) <= 1e-7 * y) {
      break;
    }
  }
  return y;
}

double inverse_erf(double x) {
  return copysign(solve_erf(fabs(x), 1 - fabs(x)), x);
}

double normal_quantile(double p) {
  return copysign(M_SQRT2 * solve_erf(fabs(2 * p - 1), 2 * (p < 0.5 ? p : 1 - p)), p - 0.5);
}

/* 10.25.2, and 10.40.1 for large arguments. */
double scaled_bessel_i(int order, double x) {
  double size = fabs(x);
  bool is_large = size > 20;
  double term = 1;
  double sum = 1;
  for (int k = 1; !is_negligible(term, sum); k++) {
    term *= is_large ? ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size)
                     : size * size / (4 * k * (k + order));
    sum += term;
  }
  sum *= is_large ? 1 / (sqrt(2 * M_PI) * sqrt(size)) : exp(-size) * (order ? size / 2 : 1);
  return order ? copysign(sum, x) : sum;
}

/* 10.32.9 by the trapezoidal rule, whose error falls exponentially with the step here. */
double scaled_bessel_k(int order, double x) {
  if (!(x > 0) || isinf(x)) {
    return x == 0 ? INFINITY : x > 0 ? 0 : NAN;
  }
  if (x < DBL_EPSILON) {
    return order ? 1 / x : M_LN2 + digamma(1) - log(x);
  }
  double step = fmin(0.2, 0.5 / sqrt(x));
  double term = 1;
  double sum = 0.5;
  for (int k = 1; !is_negligible(term, sum); k++) {
    double half_sine = sinh(k * step / 2);
    double rise = 2 * half_sine * half_sine;
    term = exp(-x * rise) * (1 + order * rise);
    sum += term;
  }
  return sum * step;
}
