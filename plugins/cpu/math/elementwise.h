/* What the elementwise ops share. The `data` of each one's kernel is its function. */
#ifndef PLUGINS_CPU_MATH_ELEMENTWISE_H
#define PLUGINS_CPU_MATH_ELEMENTWISE_H

#include "schedule.h"
#include "sdk/axes.h"

/* Lists of types for definitions, in the order that TensorFlow gives them. */
#define FLOAT_NAMES "bfloat16, half, float, double"
#define SIGNED_NAMES "int8, int16, int32, int64"
#define COMPLEX_NAMES "complex64, complex128"
#define FLOAT_T "T: {" FLOAT_NAMES "}"
#define INEXACT_T "T: {" FLOAT_NAMES ", " COMPLEX_NAMES "}"
#define INEXACT_TYPES (FLOAT_TYPES | COMPLEX_TYPES)

/* The rest of a row of `struct cpu_op`. */
#define ELEMENTWISE_WITH(infer_phase, plan_phase, run_phase, kernel_types, function)               \
  .op.infer = (infer_phase), .kernel.plan = (plan_phase), .kernel.run = (run_phase),               \
  .kernel.types = (kernel_types), .kernel.data = (function)
/* For an op whose every result follows from the elements in its own place. */
#define POINTWISE_WITH(...) ELEMENTWISE_WITH(__VA_ARGS__), .op.row_inputs = rows_that_match
#define ELEMENTWISE(kernel_types, function)                                                        \
  POINTWISE_WITH(infer_broadcast, plan_elementwise, run_elementwise, kernel_types, function)
#define FUNCTION(...) (&(const struct function){__VA_ARGS__})

tfp_code infer_broadcast(tfp_call *call);
/* For inputs that must all have the shape of the output. */
tfp_code infer_one_shape(tfp_call *call);
tfp_code infer_like_leading_inputs(tfp_call *call, int32_t count);
tfp_code plan_elementwise(tfp_call *call);
tfp_code run_elementwise(tfp_call *call);

/* Plans a program on the call's inputs for run_elementwise. `shapes` NULL means their own. */
tfp_code plan_program(tfp_call *call, const struct program *program, const tfp_shape *shapes);

/* The same for the kernel's function. */
tfp_code plan_function(tfp_call *call, const tfp_shape *shapes);

/* Plans the kernel's function with input `index` seen as a vector along `axis` of the output. */
tfp_code plan_along_axis(tfp_call *call, int32_t index, int32_t axis);

/* Joins what a tensor's shape says into `*rank` and `dims`. False if the two differ. */
bool merge_shape(int32_t *rank, int64_t *dims, const tfp_tensor *tensor);

/* The function of an op whose inputs simply broadcast, or NULL. */
const struct function *elementwise_function(const char *op);

/* LeakyRelu's `alpha` or ApproximateEqual's `tolerance`; 0 for other ops. */
float elementwise_parameter(const tfp_attrs *attrs);

/* For the ops that build on them. */
extern const struct function add_function, subtract_function, multiply_function, divide_function,
    maximum_function, minimum_function, squared_difference_function, exp_function, floor_function,
    truncate_function;
complex128 complex_log1p(complex128 x);

/* Strings and objects cannot be moved as bytes, so their kernels visit the elements, row by row. */
#define VISITED_TYPES (TYPE(STRING) | TYPE(RESOURCE) | TYPE(VARIANT))
struct element_row {
  int64_t count;
  void *out;
  const void *in[MOST_OPERANDS];
  int64_t steps[MOST_OPERANDS]; /* in elements: 1, or 0 where an operand repeats */
};
typedef tfp_code (*element_visitor)(tfp_call *call, const struct element_row *row);

static inline tfp_bytes row_string(const struct element_row *row, int32_t operand, int64_t index) {
  return host->tensor->string_view((const tfp_string *)row->in[operand] +
                                   index * row->steps[operand]);
}
tfp_code visit_elements(tfp_call *call, const tfp_shape *shapes, element_visitor visit);

#endif
