/* Takes complex numbers apart and puts them together. */
#include "complex_literals.h"
#include "elementwise.h"
#include "families.h"
#include "tasks.h"

#include <math.h>

typedef float _Complex complex64;

/* The squares of floats cannot overflow a double. */
static double magnitude(double real, double imaginary) {
  double size = sqrt(real * real + imaginary * imaginary);
  return isnan(size) ? hypot(real, imaginary) : size;
}

CONVERSION(abs_single, complex64, float, magnitude(crealf(x), cimagf(x)))
CONVERSION(abs_double, complex128, double, cabs(x))
CONVERSION(angle_single, complex64, float, cargf(x))
CONVERSION(angle_double, complex128, double, carg(x))
CONVERSION(imag_single, complex64, float, cimagf(x))
CONVERSION(imag_double, complex128, double, cimag(x))
CONVERSION(real_single, complex64, float, crealf(x))
CONVERSION(real_double, complex128, double, creal(x))
UNARY(conj_single, complex64, conjf(x))
UNARY(conj_double, complex128, conj(x))
SCALAR_LOOP(join_single, float, complex64, TWO_OPERANDS, CMPLXF(x, y))
SCALAR_LOOP(join_double, double, complex128, TWO_OPERANDS, CMPLX(x, y))

static bool is_double(tfp_dtype dtype) {
  return dtype == TFP_DOUBLE || dtype == TFP_COMPLEX128;
}

static int32_t has_one_precision(const tfp_attrs *attrs, const void *data) {
  (void)data;
  int64_t from = attr_int(attrs, "T");
  return is_double((tfp_dtype)from) == is_double((tfp_dtype)attr_int_or(attrs, "Tout", from));
}

/* The kernel's data is a loop for each precision. */
static tfp_code plan_parts(tfp_call *call) {
  const element_loop *loops = call->data;
  tfp_dtype from = call->inputs[0]->dtype;
  struct value step = {call->outputs[0]->dtype, loops[is_double(from)], call->input_count,
                       .cost = COST_SCALAR};
  struct program program = {0};
  for (int32_t i = 0; i < call->input_count; i++) {
    step.operands[i] = program_input(&program, from);
  }
  program_step(&program, step);
  return plan_program(call, &program, NULL);
}

#define PARTS(types, name)                                                                         \
  .kernel.fits = has_one_precision,                                                                \
  ELEMENTWISE_WITH(infer_broadcast, plan_parts, run_elementwise, types,                            \
                   ((const element_loop[]){name##_single, name##_double}))
#define TO_REAL "T: {" COMPLEX_NAMES "} = DT_COMPLEX64; Tout: {float, double} = DT_FLOAT"

static const struct cpu_op ops[] = {
    {CPU_OP("Angle", "input: T", "output: Tout", TO_REAL), PARTS(COMPLEX_TYPES, angle)},
    {CPU_OP("Complex", "real: T; imag: T", "out: Tout",
            "T: {float, double} = DT_FLOAT; Tout: {" COMPLEX_NAMES "} = DT_COMPLEX64"),
     PARTS(FLOAT_TYPES, join)},
    {CPU_OP("ComplexAbs", "x: T", "y: Tout", TO_REAL), PARTS(COMPLEX_TYPES, abs)},
    {CPU_OP("Conj", "input: T", "output: T", "T: {" COMPLEX_NAMES ", variant} = DT_COMPLEX64"),
     PARTS(COMPLEX_TYPES, conj)},
    {CPU_OP("Imag", "input: T", "output: Tout", TO_REAL), PARTS(COMPLEX_TYPES, imag)},
    {CPU_OP("Real", "input: T", "output: Tout", TO_REAL), PARTS(COMPLEX_TYPES, real)},
};

const struct cpu_family complex_parts_family = {CPU_OPS(ops)};
