/* Cast. */
#include "complex_literals.h"
#include "elementwise.h"
#include "families.h"
#include "tasks.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Partly known shapes are passed on through casts. Asking for other values would only have the
 * host plan again whenever they change. */
enum { LONGEST_SHAPE = 16 };

static tfp_code pass_on_ints(tfp_call *call) {
  const tfp_tensor *x = call->inputs[0];
  tfp_dtype to = (tfp_dtype)attr_int(call->attrs, "DstT");
  if (!type_among(x->dtype, INDEX_TYPES) || !type_among(to, INDEX_TYPES) || x->rank != 1 ||
      x->count < 2 || x->count > LONGEST_SHAPE) {
    return TFP_OK;
  }
  const int64_t *known = host->call->input_ints(call, 0);
  if (known == NULL) {
    return TFP_OK;
  }
  int64_t cast[LONGEST_SHAPE];
  for (int64_t i = 0; i < x->count; i++) {
    cast[i] = known[i] == TFP_UNKNOWN_INT || to == TFP_INT64 ? known[i] : (int32_t)known[i];
  }
  return host->call->set_ints(call, 0, cast);
}

static tfp_code infer_cast(tfp_call *call) {
  TRY(infer_like_input(call));
  return pass_on_ints(call);
}

static int32_t significant_bits(tfp_dtype dtype) {
  switch (dtype) {
  case TFP_BFLOAT16:
    return 8;
  case TFP_HALF:
    return 11;
  case TFP_FLOAT:
  case TFP_COMPLEX64:
    return FLT_MANT_DIG;
  default:
    return DBL_MANT_DIG;
  }
}

static double keep_bits(double x, float count) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  bits &= UINT64_MAX << (DBL_MANT_DIG - (int)count);
  double kept;
  memcpy(&kept, &bits, sizeof kept);
  return isnan(x) ? x : kept;
}

UNARY(truncate_real, double, keep_bits(x, span->parameter))
UNARY(truncate_complex, complex128,
      CMPLX(keep_bits(creal(x), span->parameter), keep_bits(cimag(x), span->parameter)))

static tfp_code plan_cast(tfp_call *call) {
  tfp_dtype from = call->inputs[0]->dtype;
  tfp_dtype to = call->outputs[0]->dtype;
  if (from == to) {
    return host->call->alias_output(call, 0, 0, 0);
  }
  if (!type_among(from, NUMBER_TYPES | TYPE(BOOL)) || !type_among(to, NUMBER_TYPES | TYPE(BOOL))) {
    return FAIL(call->status, TFP_UNIMPLEMENTED,
                "%s cannot be cast to %s; only numbers and bools can",
                host->tensor->dtype_name(from), host->tensor->dtype_name(to));
  }
  struct program program = {0};
  int32_t value = program_input(&program, from);
  if (attr_int(call->attrs, "Truncate") && type_among(from, INEXACT_TYPES) &&
      significant_bits(to) < significant_bits(from)) {
    tfp_dtype wide = to == TFP_COMPLEX64 ? TFP_COMPLEX128 : TFP_DOUBLE;
    value = program_convert(&program, value, wide);
    value =
        program_step(&program, (struct value){wide,
                                              wide == TFP_DOUBLE ? truncate_real : truncate_complex,
                                              1,
                                              {value},
                                              (float)significant_bits(to),
                                              COST_SCALAR});
  }
  program_convert(&program, value, to);
  return plan_program(call, &program, NULL);
}

/* A cast to the same type would hide its operand from other patterns. */
static tfp_code drop_idle_cast(tfp_graph *graph, tfp_node *root, const void *data,
                               tfp_status *status) {
  (void)data;
  tfp_value *x = host->graph->input(root, 0);
  tfp_value *y = host->graph->output(root, 0);
  bool is_idle = host->graph->describe(x)->dtype == host->graph->describe(y)->dtype;
  return is_idle ? host->graph->replace(graph, y, x, status) : TFP_OK;
}

static const struct cpu_op ops[] = {
    {CPU_OP("Cast", "x: SrcT", "y: DstT", "SrcT: type; DstT: type; Truncate: bool = false"),
     POINTWISE_WITH(infer_cast, plan_cast, run_elementwise, 0, NULL)},
};

static const tfp_fusion fusions[] = {
    {CPU_FUSION("idle cast"), .roots = (const char *const[]){"Cast", NULL}, .stage = STAGE_SIMPLIFY,
     .rewrite = drop_idle_cast},
};

const struct cpu_family cast_family = {CPU_OPS(ops), CPU_FUSIONS(fusions)};
