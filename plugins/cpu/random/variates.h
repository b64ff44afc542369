/* Single draws from distributions with parameters. Parameters that make no distribution give
 * NaN, except that a binomial's are clamped. */
#ifndef PLUGINS_CPU_RANDOM_VARIATES_H
#define PLUGINS_CPU_RANDOM_VARIATES_H

#include "cpu/random/philox.h"

/* Start it as {philox}. Each block gives two numbers of one kind, used last first as TensorFlow's
 * samplers do. */
struct dice {
  struct philox philox;
  struct {
    double values[2];
    int left;
  } uniform, normal;
};

/* The parameter is the shape. */
double gamma_variate(struct dice *dice, const double *parameters);
/* The parameter is the rate. */
double poisson_variate(struct dice *dice, const double *parameters);
/* The parameters are the number of trials and the chance of each. */
double binomial_variate(struct dice *dice, const double *parameters);
/* The parameters are the mean, the deviation, and the two bounds. */
double bounded_normal_variate(struct dice *dice, const double *parameters);

#endif
