/* Activation functions. sdk/patterns/activations.c makes the private ones. */
#include "elementwise.h"
#include "families.h"

#include <math.h>

UNARY(elu_real, double, x < 0 ? expm1(x) : x)
UNARY(leaky_relu_real, double, x > 0 ? x : span->parameter * x)
UNARY(relu_integer, int64_t, max_i64(x, 0))
UNARY(relu_real, double, x < 0 ? 0 : x)
UNARY(relu_unsigned, uint64_t, x)
UNARY(relu6_integer, int64_t, min_i64(max_i64(x, 0), 6))
UNARY(relu6_real, double, isnan(x) ? x : fmin(fmax(x, 0), 6))
UNARY(relu6_unsigned, uint64_t, x > 6 ? 6 : x)
UNARY(selu_real, double, x < 0 ? SELU_SCALED_ALPHA * expm1(x) : SELU_SCALE * x)
UNARY(softplus_real, double, fmax(x, 0) + log1p(exp(-fabs(x))))
UNARY(softsign_real, double, x / (1 + fabs(x)))

#define PRIVATE_ACTIVATION(name, loop)                                                             \
  CPU_OP(name, "x: T", "y: T", "T: {float}"), ELEMENTWISE(TYPE(FLOAT), FUNCTION(1, loop))

static const struct cpu_op ops[] = {
    {CPU_OP("Elu", "features: T", "activations: T", "T: {half, bfloat16, float, double}"),
     ELEMENTWISE(FLOAT_TYPES, FUNCTION(1, VECTOR_ELU, elu_real))},
    {CPU_OP("LeakyRelu", "features: T", "activations: T",
            "alpha: float = 0.2; T: {half, bfloat16, float, double} = DT_FLOAT"),
     ELEMENTWISE(FLOAT_TYPES, FUNCTION(1, VECTOR_LEAKY_RELU, leaky_relu_real))},
    {CPU_OP("Relu", "features: T", "activations: T", "T: {realnumbertype, qint8}"),
     ELEMENTWISE(REAL_TYPES, FUNCTION(1, VECTOR_RELU, relu_real, relu_integer, relu_unsigned))},
    {CPU_OP("Relu6", "features: T", "activations: T", "T: realnumbertype"),
     ELEMENTWISE(REAL_TYPES, FUNCTION(1, VECTOR_RELU6, relu6_real, relu6_integer, relu6_unsigned))},
    {CPU_OP("Selu", "features: T", "activations: T", "T: {half, bfloat16, float, double}"),
     ELEMENTWISE(FLOAT_TYPES, FUNCTION(1, VECTOR_SELU, selu_real))},
    {CPU_OP("Softplus", "features: T", "activations: T", "T: {half, bfloat16, float, double}"),
     ELEMENTWISE(FLOAT_TYPES, FUNCTION(1, VECTOR_SOFTPLUS, softplus_real))},
    {CPU_OP("Softsign", "features: T", "activations: T", "T: {half, bfloat16, float, double}"),
     ELEMENTWISE(FLOAT_TYPES, FUNCTION(1, VECTOR_SOFTSIGN, softsign_real))},
    {PRIVATE_ACTIVATION("_Gelu", VECTOR_GELU)},
    {PRIVATE_ACTIVATION("_GeluTanh", VECTOR_GELU_TANH)},
    {PRIVATE_ACTIVATION("_HardSwish", VECTOR_HARD_SWISH)},
    {PRIVATE_ACTIVATION("_Swish", VECTOR_SWISH)},
};

const struct cpu_family activation_family = {CPU_OPS(ops)};
