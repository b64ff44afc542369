/* The ops of special functions. Every type is computed as a double. */
#include "elementwise.h"
#include "families.h"
#include "special_functions.h"

#include <math.h>

/* In two factors, so that it overflows no earlier than its result. */
static double grown(double scaled, double x) {
  return scaled * exp(x / 2) * exp(x / 2);
}

UNARY(bessel_i0, double, grown(scaled_bessel_i(0, x), fabs(x)))
UNARY(bessel_i0e, double, scaled_bessel_i(0, x))
UNARY(bessel_i1, double, grown(scaled_bessel_i(1, x), fabs(x)))
UNARY(bessel_i1e, double, scaled_bessel_i(1, x))
UNARY(bessel_j0, double, j0(x))
UNARY(bessel_j1, double, j1(x))
UNARY(bessel_k0, double, grown(scaled_bessel_k(0, x), -x))
UNARY(bessel_k0e, double, scaled_bessel_k(0, x))
UNARY(bessel_k1, double, grown(scaled_bessel_k(1, x), -x))
UNARY(bessel_k1e, double, scaled_bessel_k(1, x))
UNARY(bessel_y0, double, y0(x))
UNARY(bessel_y1, double, y1(x))
UNARY(digamma_loop, double, digamma(x))
UNARY(erfinv_loop, double, inverse_erf(x))
UNARY(lgamma_loop, double, log_gamma(x))
UNARY(ndtri_loop, double, normal_quantile(x))
BINARY(igamma_loop, double, incomplete_gamma(x, y, false))
BINARY(igamma_slope_loop, double, incomplete_gamma_slope(x, y))
BINARY(igammac_loop, double, incomplete_gamma(x, y, true))
BINARY(polygamma_loop, double, polygamma(x, y))
BINARY(sample_slope_loop, double, gamma_sample_slope(x, y))
BINARY(zeta_loop, double, hurwitz_zeta(x, y))
TERNARY(betainc_loop, double, incomplete_beta(x, y, z))

static tfp_code infer_betainc(tfp_call *call) {
  int64_t dims[TFP_MAX_RANK];
  int32_t rank = TFP_UNKNOWN_SIZE;
  for (int32_t i = 0; i < call->input_count; i++) {
    const tfp_tensor *input = call->inputs[i];
    if (input->rank != 0 && !merge_shape(&rank, dims, input)) {
      return INVALID(call, "each input must be a scalar or have shape %s, but one has shape %s",
                     dims_text(rank, dims).text, shape_text(input).text);
    }
  }
  return infer_broadcast(call);
}

#define SPECIAL(arity, loop) ELEMENTWISE(FLOAT_TYPES, FUNCTION(arity, VECTOR_NONE, loop))
#define OF_ONE(name, loop) CPU_OP(name, "x: T", "y: T", FLOAT_T), SPECIAL(1, loop)
#define WIDE_T "T: {float, double}"

static const struct cpu_op ops[] = {
    {OF_ONE("BesselI0", bessel_i0)},
    {OF_ONE("BesselI0e", bessel_i0e)},
    {OF_ONE("BesselI1", bessel_i1)},
    {OF_ONE("BesselI1e", bessel_i1e)},
    {OF_ONE("BesselJ0", bessel_j0)},
    {OF_ONE("BesselJ1", bessel_j1)},
    {OF_ONE("BesselK0", bessel_k0)},
    {OF_ONE("BesselK0e", bessel_k0e)},
    {OF_ONE("BesselK1", bessel_k1)},
    {OF_ONE("BesselK1e", bessel_k1e)},
    {OF_ONE("BesselY0", bessel_y0)},
    {OF_ONE("BesselY1", bessel_y1)},
    {CPU_OP("Betainc", "a: T; b: T; x: T", "z: T", WIDE_T),
     ELEMENTWISE_WITH(infer_betainc, plan_elementwise, run_elementwise, FLOAT_TYPES,
                      FUNCTION(3, VECTOR_NONE, betainc_loop))},
    {OF_ONE("Digamma", digamma_loop)},
    {OF_ONE("Erfinv", erfinv_loop)},
    {CPU_OP("Igamma", "a: T; x: T", "z: T", FLOAT_T), SPECIAL(2, igamma_loop)},
    {CPU_OP("IgammaGradA", "a: T; x: T", "z: T", WIDE_T), SPECIAL(2, igamma_slope_loop)},
    {CPU_OP("Igammac", "a: T; x: T", "z: T", FLOAT_T), SPECIAL(2, igammac_loop)},
    {OF_ONE("Lgamma", lgamma_loop)},
    {OF_ONE("Ndtri", ndtri_loop)},
    {CPU_OP("Polygamma", "a: T; x: T", "z: T", WIDE_T), SPECIAL(2, polygamma_loop)},
    {CPU_OP("RandomGammaGrad", "alpha: T; sample: T", "output: T", WIDE_T),
     SPECIAL(2, sample_slope_loop)},
    {CPU_OP("Zeta", "x: T; q: T", "z: T", WIDE_T), SPECIAL(2, zeta_loop)},
};

const struct cpu_family special_family = {CPU_OPS(ops)};
