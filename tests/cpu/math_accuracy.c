/* Sweeps the float32 functions over every binade, against the C library's doubles. */
#include "math_shapes.h"

#include <float.h>
#include <math.h>
#include <string.h>

static double sigmoid(double x) {
  return 1 / (1 + exp(-x));
}

static double rsqrt(double x) {
  return 1 / sqrt(x);
}

static double softplus(double x) {
  return x > 40 ? x : log1p(exp(x));
}

static double elu(double x) {
  return x < 0 ? expm1(x) : x;
}

static double selu(double x) {
  return 1.0507009873554805 * (x < 0 ? 1.6732632423543772 * expm1(x) : x);
}

static double softsign(double x) {
  return x / (1 + fabs(x));
}

static double swish(double x) {
  return x * sigmoid(x);
}

static double hard_swish(double x) {
  return x * (fmin(fmax(x + 3, 0), 6) / 6);
}

static double gelu(double x) {
  return x * (erfc(-x / sqrt(2)) / 2);
}

static double gelu_tanh(double x) {
  return x * ((1 + tanh(sqrt(2 / acos(-1)) * (x + 0.044715 * x * x * x))) / 2);
}

static TF_Output times(double factor, TF_Output x) {
  return OP("Mul", CONSTANT(F32(SCALAR, factor)), IN(x));
}

static TF_Output plus(double term, TF_Output x) {
  return OP("AddV2", CONSTANT(F32(SCALAR, term)), IN(x));
}

/* What x is multiplied by in the activations that fusion recognises. */
static TF_Output swish_gate(TF_Output x) {
  return OP("Sigmoid", IN(x));
}

static TF_Output hard_swish_gate(TF_Output x) {
  return times(1.0 / 6, OP("Relu6", IN(plus(3, x))));
}

static TF_Output gelu_gate(TF_Output x) {
  return times(0.5, OP("Erfc", IN(times(-sqrt(0.5), x))));
}

static TF_Output gelu_tanh_gate(TF_Output x) {
  TF_Output cubic = OP("Mul", IN(x), IN(plus(1, times(0.044715, OP("Square", IN(x))))));
  return times(0.5, plus(1, OP("Tanh", IN(times(sqrt(2 / acos(-1)), cubic)))));
}

static const struct {
  const char *op;
  double (*reference)(double x);
  double relative;
  double absolute;
  TF_Output (*gate)(TF_Output x);
} functions[] = {
    {"Abs", fabs},
    {"Ceil", ceil},
    {"Floor", floor},
    {"Rint", nearbyint},
    {"Round", nearbyint},
    {"Cos", cos, 5e-7},
    {"Elu", elu, 5e-7},
    {"Erf", erf, 5e-7},
    {"Erfc", erfc, 5e-7},
    {"Exp", exp, 5e-7},
    {"Expm1", expm1, 5e-7},
    {"Log", log, 5e-7},
    {"Log1p", log1p, 5e-7},
    {"Rsqrt", rsqrt, 5e-7},
    {"Selu", selu, 5e-7},
    {"Sigmoid", sigmoid, 5e-7},
    {"Sin", sin, 5e-7},
    {"Softplus", softplus, 5e-7},
    {"Softsign", softsign, 5e-7},
    {"Sqrt", sqrt, 5e-7},
    {"Tan", tan, 5e-7},
    {"Tanh", tanh, 5e-7},
    {"GELU", gelu, 5e-7, 1e-6, gelu_gate},
    {"GELU with tanh", gelu_tanh, 5e-7, 1e-6, gelu_tanh_gate},
    {"hard swish", hard_swish, 5e-7, 0, hard_swish_gate},
    {"swish", swish, 5e-7, 1e-35, swish_gate},
};

/* Subnormal inputs are left out: a run may treat them as zero. */
static TF_Tensor *sweep(void) {
  static const float special[] = {0,     -0.0F,    1,         -1,  0.5F,    1.5F,     2.5F,
                                  -2.5F, INFINITY, -INFINITY, NAN, FLT_MAX, -FLT_MAX, 88.7F};
  enum { COUNT = 40001 };
  TF_Tensor *x = random_tensor(TF_FLOAT, SHAPE(COUNT), -12, 12);
  float *values = TF_TensorData(x);
  for (int i = 0; i < COUNT; i += 2) {
    int reach = i % 4 == 0 ? 126 : 14;
    values[i] = ldexpf((float)random_real(1, 1.999), (int)random_int(-reach, reach)) *
                (random_int(0, 1) ? 1.0F : -1.0F);
  }
  memcpy(values, special, sizeof special);
  return x;
}

static void functions_stay_within_their_bounds(void **state) {
  (void)state;
  TF_Tensor *x = sweep();
  for (int f = 0; f < COUNT_OF(functions); f++) {
    TF_Output in = fed(x);
    TF_Output out = functions[f].gate == NULL ? OP(functions[f].op, IN(in))
                                              : OP("Mul", IN(in), IN(functions[f].gate(in)));
    const float *y = TF_TensorData(fetch(out));
    for (int64_t i = 0; i < TF_TensorElementCount(x); i++) {
      double exact = functions[f].reference(value_at(x, i));
      double bound = functions[f].relative * fabs(exact) + functions[f].absolute + 2 * FLT_MIN;
      bool right = isfinite((float)exact) ? fabs(y[i] - exact) <= bound
                                          : y[i] == (float)exact || (isnan(y[i]) && isnan(exact));
      if (!right) {
        test_fail("%s(%.9g) is %.9g, not %.9g", functions[f].op, value_at(x, i), y[i], exact);
      }
    }
  }
}

static void landmarks_are_exact(void **state) {
  (void)state;
  CHECK_OP(F32(SHAPE(2), 1, 0), "Exp", IN(F32(SHAPE(2), 0, -INFINITY)));
  CHECK_OP(F32(SCALAR, 0), "Log", IN(F32(SCALAR, 1)));
  CHECK_OP(F32(SCALAR, 1), "Cos", IN(F32(SCALAR, 0)));
  CHECK_OP(F32(SHAPE(3), 0, 0.5, 1), "Sigmoid", IN(F32(SHAPE(3), -200, 0, 200)));
  CHECK_OP(F32(SHAPE(3), -1, 0, 1), "Tanh", IN(F32(SHAPE(3), -20, 0, 20)));
  CHECK_OP(F32(SHAPE(3), 2, 1, 0), "Erfc", IN(F32(SHAPE(3), -20, 0, 20)));
  CHECK_OP(F32(SHAPE(5), 100, -8, 1024, 3, 1), "Pow", IN(F32(SHAPE(5), 10, -2, 2, 9, NAN)),
           IN(F32(SHAPE(5), 2, 3, 10, 0.5, 0)));
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(functions_stay_within_their_bounds),
                                     TEST(landmarks_are_exact)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
