/* The random ops' distributions. Seeds are fixed, so no outcome is left to chance. */
#include "support/support.h"

#include <math.h>
#include <stdlib.h>

enum { DRAWS = 20000 };

static int by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

typedef double (*cumulative)(double x, const double *parameters);

/* Kolmogorov's statistic at the values drawn, against the bound that one sample in 1,000 passes. */
static void check_distribution(const TF_Tensor *draws, cumulative below, const double *parameters) {
  assert_int_equal(TF_TensorElementCount(draws), DRAWS);
  double *sorted = test_memory(DRAWS, sizeof *sorted);
  for (int i = 0; i < DRAWS; i++) {
    sorted[i] = value_at(draws, i);
  }
  qsort(sorted, DRAWS, sizeof *sorted, by_value);
  for (int i = 0; i < DRAWS; i++) {
    bool is_last_of_equals = i + 1 == DRAWS || sorted[i + 1] != sorted[i];
    if (is_last_of_equals &&
        !(fabs(below(sorted[i], parameters) - (i + 1.0) / DRAWS) < 1.95 / sqrt(DRAWS))) {
      test_fail("%d draws are at most %g, not %g", i + 1, sorted[i],
                DRAWS * below(sorted[i], parameters));
    }
  }
}

static double normal_above(double x) {
  return erfc(x / sqrt(2)) / 2;
}

/* The mean, the deviation and the bounds. */
static double truncated_normal(double x, const double *parameters) {
  double low = normal_above((parameters[2] - parameters[0]) / parameters[1]);
  double high = normal_above((parameters[3] - parameters[0]) / parameters[1]);
  return (low - normal_above((x - parameters[0]) / parameters[1])) / (low - high);
}

static double gamma_below(double x, const double *shape) {
  double term = exp(*shape * log(x) - x - lgamma(*shape + 1));
  double sum = term;
  for (int k = 1; term > 1e-12 * sum; k++) {
    term *= x / (*shape + k);
    sum += term;
  }
  return sum;
}

static double poisson_below(double x, const double *rate) {
  double sum = 0;
  for (int k = 0; k <= x; k++) {
    sum += exp(k * log(*rate) - *rate - lgamma(k + 1));
  }
  return sum;
}

/* The number of trials and the chance of each. */
static double binomial_below(double x, const double *parameters) {
  double trials = parameters[0];
  double sum = 0;
  for (int k = 0; k <= x; k++) {
    sum += exp(lgamma(trials + 1) - lgamma(k + 1) - lgamma(trials - k + 1) +
               k * log(parameters[1]) + (trials - k) * log1p(-parameters[1]));
  }
  return sum;
}

static double tabled(double x, const double *totals) {
  return totals[(int)x];
}

#define SEEDED ATTR_INT("seed", 5)
#define SEED IN(VECTOR(5, 6))
#define MANY IN(VECTOR(DRAWS))

static void normals(void **state) {
  (void)state;
  struct node_part type = ATTR_TYPE("dtype", TF_FLOAT);
  check_distribution(RUN_OP("RandomStandardNormal", MANY, type, SEEDED), truncated_normal,
                     (double[]){0, 1, -INFINITY, INFINITY});
  check_distribution(RUN_OP("TruncatedNormal", MANY, type, SEEDED), truncated_normal,
                     (double[]){0, 1, -2, 2});
  static const double cases[][4] = {
      {1, 2, -3, 4}, {0, 1, -0.1, 0.2}, {0, 1, 5, 6}, {3, 0.5, -1, 1}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    test_case("bounds %zu", i);
    struct node_part mean = IN(F64(SCALAR, cases[i][0]));
    struct node_part deviation = IN(F64(SCALAR, cases[i][1]));
    struct node_part low = IN(F64(SCALAR, cases[i][2]));
    struct node_part high = IN(F64(SCALAR, cases[i][3]));
    check_distribution(
        RUN_OP("ParameterizedTruncatedNormal", MANY, mean, deviation, low, high, SEEDED),
        truncated_normal, cases[i]);
    check_distribution(
        RUN_OP("StatelessParameterizedTruncatedNormal", MANY, SEED, mean, deviation, low, high),
        truncated_normal, cases[i]);
  }
}

static void gammas(void **state) {
  (void)state;
  static const double shapes[] = {0.2, 1, 2.5, 60};
  for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
    test_case("shape %g", shapes[i]);
    struct node_part shape = IN(F64(SCALAR, shapes[i]));
    check_distribution(RUN_OP("RandomGamma", MANY, shape, SEEDED), gamma_below, &shapes[i]);
    check_distribution(RUN_OP("StatelessRandomGammaV2", MANY, SEED, shape), gamma_below,
                       &shapes[i]);
    check_distribution(RUN_OP("StatelessRandomGammaV3", MANY, IN(INTEGERS(TF_UINT64, SHAPE(1), 1)),
                              IN(INTEGERS(TF_UINT64, SHAPE(2), 2)), IN(I32(SCALAR, 1)), shape),
                       gamma_below, &shapes[i]);
  }
}

static void poissons(void **state) {
  (void)state;
  static const double rates[] = {0.3, 9.9, 10, 900};
  for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
    test_case("rate %g", rates[i]);
    struct node_part rate = IN(F64(SCALAR, rates[i]));
    check_distribution(RUN_OP("RandomPoisson", MANY, rate, SEEDED), poisson_below, &rates[i]);
    check_distribution(RUN_OP("RandomPoissonV2", MANY, rate, SEEDED), poisson_below, &rates[i]);
    check_distribution(
        RUN_OP("StatelessRandomPoisson", MANY, SEED, rate, ATTR_TYPE("dtype", TF_INT32)),
        poisson_below, &rates[i]);
  }
}

static void binomials(void **state) {
  (void)state;
  static const double cases[][2] = {{1, 0.5}, {12, 0.9}, {500, 0.004}, {500, 0.3}, {80, 0.7}};
  TF_Output generator =
      OP("VarHandleOp", ATTR_TYPE("dtype", TF_INT64), ATTR_SHAPE("shape", SHAPE(3)));
  RUN_TARGETS(OP("AssignVariableOp", IN(generator), CONSTANT(I64(SHAPE(3), 1, 2, 3))));
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    test_case("%g trials of chance %g", cases[i][0], cases[i][1]);
    struct node_part trials = IN(F64(SCALAR, cases[i][0]));
    struct node_part chance = IN(F64(SCALAR, cases[i][1]));
    check_distribution(RUN_OP("StatelessRandomBinomial", MANY, SEED, trials, chance),
                       binomial_below, cases[i]);
    check_distribution(fetch(OP("StatefulRandomBinomial", IN(generator), IN(I64(SCALAR, 1)), MANY,
                                trials, chance)),
                       binomial_below, cases[i]);
  }
}

static void choices(void **state) {
  (void)state;
  TF_Tensor *logits = F32(SHAPE(1, 4), log(1), -INFINITY, log(6), log(3));
  check_distribution(RUN_OP("Multinomial", IN(logits), IN(I32(SCALAR, DRAWS)), SEEDED), tabled,
                     (double[]){0.1, 0.1, 0.7, 1});
  TF_Output shuffled = OP("RandomShuffle", IN(VECTOR(0, 1, 2)), SEEDED);
  TF_Tensor *orders = zeros(TF_INT32, SHAPE(DRAWS));
  for (int i = 0; i < DRAWS; i++) {
    const int32_t *order = TF_TensorData(fetch(shuffled));
    assert_int_equal(1 << order[0] | 1 << order[1] | 1 << order[2], 7);
    set_value_at(orders, i, 2 * order[0] + (order[1] > order[2]));
  }
  check_distribution(orders, tabled, (double[]){1 / 6.0, 2 / 6.0, 3 / 6.0, 4 / 6.0, 5 / 6.0, 1});
}

static void threads_change_no_draw(void **state) {
  (void)state;
  TF_Tensor *uniform = RUN_OP("StatelessRandomUniform", IN(VECTOR(300001)), SEED);
  TF_Tensor *gamma = RUN_OP("StatelessRandomGammaV2", MANY, SEED, IN(F32(SCALAR, 2)));
  use_threads(3);
  assert_tensor(RUN_OP("StatelessRandomUniform", IN(VECTOR(300001)), SEED), uniform);
  assert_tensor(RUN_OP("StatelessRandomGammaV2", MANY, SEED, IN(F32(SCALAR, 2))), gamma);
}

static void each_run_draws_anew(void **state) {
  (void)state;
  for (int seed = 0; seed < 2; seed++) {
    TF_Output draw = OP("RandomUniform", CONSTANT(VECTOR(1)), ATTR_TYPE("dtype", TF_DOUBLE),
                        ATTR_INT("seed", seed));
    double first = value_at(fetch(draw), 0);
    assert_true(value_at(fetch(draw), 0) != first);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(normals),
      TEST(gammas),
      TEST(poissons),
      TEST(binomials),
      TEST(choices),
      TEST(threads_change_no_draw),
      TEST(each_run_draws_anew),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
