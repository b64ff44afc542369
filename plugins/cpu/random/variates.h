/* Single draws from distributions with parameters. Outside its domain each gives NaN. */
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

/* The parameters are: the shape */
double gamma_variate(struct dice *dice, const double *parameters);
/* the rate */
double poisson_variate(struct dice *dice, const double *parameters);
/* the number of trials and the chance of each */
double binomial_variate(struct dice *dice, const double *parameters);
/* the mean, the deviation, and the two bounds */
double bounded_normal_variate(struct dice *dice, const double *parameters);

#endif
