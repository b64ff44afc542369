/* The special functions that the C library lacks. Outside its domain each gives NaN. */
#ifndef PLUGINS_CPU_MATH_SPECIAL_FUNCTIONS_H
#define PLUGINS_CPU_MATH_SPECIAL_FUNCTIONS_H

#include <stdbool.h>

/* lgamma, without its global variable. */
double log_gamma(double x);
double digamma(double x);
double polygamma(double order, double x);
double hurwitz_zeta(double x, double q);

/* The regularised incomplete gamma function, lower or upper. */
double incomplete_gamma(double a, double x, bool upper);
/* The lower one's derivative by a. */
double incomplete_gamma_slope(double a, double x);
/* The derivative by a of the quantile x of the gamma distribution. */
double gamma_sample_slope(double a, double x);
double incomplete_beta(double a, double b, double x);

double inverse_erf(double x);
double normal_quantile(double p);

/* Modified Bessel functions of order 0 or 1: I(x) e^-|x| and K(x) e^x. */
double scaled_bessel_i(int order, double x);
double scaled_bessel_k(int order, double x);

#endif
