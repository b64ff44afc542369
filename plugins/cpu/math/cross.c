/* Cross: the product of three-element vectors. */
#include "elementwise.h"
#include "families.h"

#include <string.h>

enum { BLOCK = 3 * 64 };

/* Turns each vector of wide elements by one place. */
static void rotate(char *to, const char *from, int64_t count, size_t size) {
  memcpy(to, from + size, (size_t)(count - 1) * size);
  for (size_t i = 0; i < (size_t)count; i += 3) {
    memcpy(to + (i + 2) * size, from + i * size, size);
  }
}

/* a x b is the turn of a * turn(b) - b * turn(a). */
static tfp_code run_cross(tfp_call *call) {
  const tfp_tensor *product = call->outputs[0];
  tfp_dtype wide = wide_type(product->dtype);
  int32_t size = type_size(product->dtype);
  size_t wide_size = (size_t)type_size(wide);
  element_loop widen = conversion_loop(product->dtype, wide);
  element_loop narrow = conversion_loop(wide, product->dtype);
  element_loop multiply = function_loop(&multiply_function, wide);
  for (int64_t first = 0; first < product->count; first += BLOCK) {
    int64_t count = min_i64(BLOCK, product->count - first);
    _Alignas(double) char plain[2][BLOCK * sizeof(double)];
    _Alignas(double) char turned[2][BLOCK * sizeof(double)];
    for (int i = 0; i < 2; i++) {
      convert_elements(widen, size, plain[i], (char *)call->inputs[i]->data + first * size, count);
      rotate(turned[i], plain[i], count, wide_size);
    }
    multiply(&(struct span){plain[0], {plain[0], turned[1]}, count});
    multiply(&(struct span){plain[1], {plain[1], turned[0]}, count});
    function_loop(&subtract_function, wide)(&(struct span){plain[0], {plain[0], plain[1]}, count});
    rotate(turned[0], plain[0], count, wide_size);
    convert_elements(narrow, size, (char *)product->data + first * size, turned[0], count);
  }
  return TFP_OK;
}

static tfp_code infer_cross(tfp_call *call) {
  for (int32_t i = 0; i < 2; i++) {
    TRY(expect_rank(call, i, "each operand", 1, TFP_MAX_RANK));
    if (!merge_dim(&(int64_t){3}, dim_of(call->inputs[i], -1))) {
      return INVALID(call, "the last dimension must be 3, but the shape is %s",
                     shape_text(call->inputs[i]).text);
    }
  }
  return infer_one_shape(call);
}

static const struct cpu_op ops[] = {
    {CPU_OP("Cross", "a: T; b: T", "product: T", "T: realnumbertype"), .op.infer = infer_cross,
     .kernel.types = REAL_TYPES, .kernel.run = run_cross},
};

const struct cpu_family cross_family = {CPU_OPS(ops)};
