/* The gradients of elementwise ops. Their operands do not broadcast. */
#include "elementwise.h"
#include "families.h"

#include <complex.h>
#include <math.h>

/* x is the incoming gradient, and y the activation's input or output. */
BINARY(elu_real, double, y < 0 ? (y + 1) * x : x)
BINARY(leaky_relu_real, double, y > 0 ? x : x * span->parameter)
BINARY(relu_integer, int64_t, y > 0 ? x : 0)
BINARY(relu_real, double, (y > 0) * x)
BINARY(relu_unsigned, uint64_t, y > 0 ? x : 0)
BINARY(relu6_integer, int64_t, y > 0 && y < 6 ? x : 0)
BINARY(relu6_real, double, (y > 0 && y < 6) * x)
BINARY(selu_real, double, (y < 0 ? y + SELU_SCALED_ALPHA : SELU_SCALE) * x)
BINARY(softplus_real, double, x / (exp(-y) + 1))
BINARY(softsign_real, double, x / ((fabs(y) + 1) * (fabs(y) + 1)))

/* x is the function's output, and y the incoming gradient. */
BINARY(reciprocal_real, double, y == 0 ? 0 : -y * (x * x))
BINARY(rsqrt_real, double, y == 0 ? 0 : -0.5 * (y * x) * (x * x))
BINARY(sigmoid_real, double, y *x *(1 - x))
BINARY(sqrt_real, double, y == 0 ? 0 : 0.5 * y / x)
BINARY(tanh_real, double, (1 - x * x) * y)
BINARY(reciprocal_complex, complex128, y == 0 ? 0 : -y * conj(x * x))
BINARY(rsqrt_complex, complex128, y == 0 ? 0 : -0.5 * y * conj(x * x * x))
BINARY(sigmoid_complex, complex128, (1 - x) * x * y)
BINARY(sqrt_complex, complex128, y == 0 ? 0 : 0.5 * y / conj(x))
BINARY(tanh_complex, complex128, (1 - x * x) * y)

/* TensorFlow asks of these operands only that they are equally many. */
static tfp_code infer_same_count(tfp_call *call) {
  const tfp_tensor *y = call->inputs[0];
  const tfp_tensor *dy = call->inputs[1];
  if (y->count >= 0 && dy->count >= 0 && y->count != dy->count) {
    return INVALID(call, "y and dy must have as many elements, but have shapes %s and %s",
                   shape_text(y).text, shape_text(dy).text);
  }
  return infer_like_input(call);
}

static tfp_code plan_same_count(tfp_call *call) {
  tfp_shape shape = shape_of(call->inputs[0]);
  return plan_function(call, (tfp_shape[]){shape, shape});
}

#define ACTIVATION_T "T: {half, bfloat16, float, double}"
#define OF_ACTIVATION(name, operand, attrs, types, ...)                                            \
  CPU_OP(name, "gradients: T; " operand ": T", "backprops: T", attrs),                             \
      ELEMENTWISE_WITH(infer_one_shape, plan_elementwise, run_elementwise, types,                  \
                       FUNCTION(2, __VA_ARGS__))
#define OF_FUNCTION(name, vector, loops)                                                           \
  CPU_OP(name, "y: T; dy: T", "z: T", INEXACT_T),                                                  \
      ELEMENTWISE_WITH(infer_same_count, plan_same_count, run_elementwise, INEXACT_TYPES,          \
                       FUNCTION(2, vector, loops##_real, .complex128 = loops##_complex))

static const struct cpu_op ops[] = {
    {OF_ACTIVATION("EluGrad", "outputs", ACTIVATION_T, FLOAT_TYPES, VECTOR_ELU_GRAD, elu_real)},
    {OF_FUNCTION("InvGrad", VECTOR_RECIPROCAL_GRAD, reciprocal)},
    {OF_ACTIVATION("LeakyReluGrad", "features", "alpha: float = 0.2; " ACTIVATION_T " = DT_FLOAT",
                   FLOAT_TYPES, VECTOR_LEAKY_RELU_GRAD, leaky_relu_real)},
    {OF_FUNCTION("ReciprocalGrad", VECTOR_RECIPROCAL_GRAD, reciprocal)},
    {OF_ACTIVATION("Relu6Grad", "features", "T: realnumbertype", REAL_TYPES, VECTOR_RELU6_GRAD,
                   relu6_real, relu6_integer)},
    {OF_ACTIVATION("ReluGrad", "features", "T: realnumbertype", REAL_TYPES, VECTOR_RELU_GRAD,
                   relu_real, relu_integer, relu_unsigned)},
    {OF_FUNCTION("RsqrtGrad", VECTOR_RSQRT_GRAD, rsqrt)},
    {OF_ACTIVATION("SeluGrad", "outputs", ACTIVATION_T, FLOAT_TYPES, VECTOR_SELU_GRAD, selu_real)},
    {OF_FUNCTION("SigmoidGrad", VECTOR_SIGMOID_GRAD, sigmoid)},
    {OF_ACTIVATION("SoftplusGrad", "features", ACTIVATION_T, FLOAT_TYPES, VECTOR_SOFTPLUS_GRAD,
                   softplus_real)},
    {OF_ACTIVATION("SoftsignGrad", "features", ACTIVATION_T, FLOAT_TYPES, VECTOR_SOFTSIGN_GRAD,
                   softsign_real)},
    {OF_FUNCTION("SqrtGrad", VECTOR_SQRT_GRAD, sqrt)},
    {OF_FUNCTION("TanhGrad", VECTOR_TANH_GRAD, tanh)},
};

const struct cpu_family gradients_family = {CPU_OPS(ops)};
