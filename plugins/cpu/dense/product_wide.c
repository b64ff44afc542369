/* Any contraction of any type, by plain loops. */
#include "cpu/dense/machine.h"
#include "cpu/dense/product.h"
#include "cpu/dense/wide.h"

#include <string.h>

struct wide_plan {
  struct product_plan base;
  const struct arithmetic *type;
  struct contraction contraction;
  int64_t offsets[CONTRACTION_TENSORS];
  /* Room for the axes of one pass. */
  struct contraction_axis *pass;
};

static void accumulate(const struct arithmetic *type, const struct contraction_axis *axes,
                       int32_t count, void *left, void *right, void *sums) {
  static const struct contraction_axis single = {.size = 1};
  const struct contraction_axis *axis = count == 0 ? &single : axes;
  const int64_t *strides = axis->strides;
  if (count <= 1) {
    type->multiply_add((struct wide_line){sums, strides[CONTRACTION_RESULT]},
                       (struct wide_line){left, strides[CONTRACTION_LEFT]},
                       (struct wide_line){right, strides[CONTRACTION_RIGHT]}, axis->size);
    return;
  }
  for (int64_t i = 0; i < axis->size; i++) {
    accumulate(type, axes + 1, count - 1, (char *)left + i * strides[CONTRACTION_LEFT] * type->size,
               (char *)right + i * strides[CONTRACTION_RIGHT] * type->size,
               (char *)sums + i * strides[CONTRACTION_RESULT] * type->size);
  }
}

static bool is_lone(const struct contraction_axis *axis, int32_t operand) {
  return !axis->named[CONTRACTION_RESULT] && !axis->named[1 - operand];
}

/* Adds up an operand along each axis that only it has, into that axis's first position. Left to
 * the product, such an axis would multiply the work. */
static void sum_lone_axes(const struct wide_plan *plan, int32_t operand, char *data) {
  const struct contraction *contraction = &plan->contraction;
  for (int32_t lone = 0; lone < contraction->axis_count; lone++) {
    if (!is_lone(&contraction->axes[lone], operand)) {
      continue;
    }
    int32_t count = 0;
    for (int32_t i = 0; i < contraction->axis_count; i++) {
      const struct contraction_axis *axis = &contraction->axes[i];
      int64_t stride = axis->strides[operand];
      if (i == lone) {
        plan->pass[count++] = (struct contraction_axis){axis->size - 1, {stride, 0, 0}};
      } else if (stride != 0 && !(i < lone && is_lone(axis, operand))) {
        plan->pass[count++] = (struct contraction_axis){axis->size, {stride, 0, stride}};
      }
    }
    char *second = data + contraction->axes[lone].strides[operand] * plan->type->size;
    accumulate(plan->type, plan->pass, count, second, (void *)plan->type->one, data);
  }
}

/* The axes of the product, with the one that has the shortest steps innermost. */
static int32_t order_axes(const struct wide_plan *plan) {
  const struct contraction *contraction = &plan->contraction;
  struct contraction_axis *axes = plan->pass;
  int32_t count = 0;
  for (int32_t i = 0; i < contraction->axis_count; i++) {
    struct contraction_axis axis = contraction->axes[i];
    if (axis.size == 1 || is_lone(&axis, CONTRACTION_LEFT) || is_lone(&axis, CONTRACTION_RIGHT)) {
      continue;
    }
    axes[count] = axis;
    if (count > 0 && axes[count - 1].strides[CONTRACTION_RIGHT] == 1) {
      axes[count] = axes[count - 1];
      axes[count - 1] = axis;
    }
    count++;
  }
  return count;
}

static void run_wide(tfp_call *call) {
  const struct wide_plan *plan = call->plan;
  const struct arithmetic *type = plan->type;
  const tfp_tensor *result = call->outputs[0];
  void *sums = scratch_at(call->scratch, plan->offsets[CONTRACTION_RESULT]);
  memset(sums, 0, (size_t)(result->count * type->size));
  void *operands[2] = {(void *)type->one, (void *)type->one};
  bool is_empty = false;
  for (int32_t i = 0; i < plan->contraction.operands && !is_empty; i++) {
    is_empty = call->inputs[i]->count == 0;
  }
  for (int32_t i = 0; i < plan->contraction.operands && !is_empty; i++) {
    operands[i] = scratch_at(call->scratch, plan->offsets[i]);
    widen(type, operands[i], call->inputs[i], plan->contraction.conjugates[i]);
    sum_lone_axes(plan, i, operands[i]);
  }
  if (!is_empty) {
    accumulate(type, plan->pass, order_axes(plan), operands[0], operands[1], sums);
  }
  narrow(type, result, sums);
}

tfp_code product_wide_plan(tfp_call *call, struct contraction *contraction) {
  struct wide_plan *plan =
      call_zeroed(call, sizeof *plan + (size_t)contraction->axis_count * sizeof *plan->pass);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  *plan = (struct wide_plan){{run_wide}, arithmetic_for(call->outputs[0]->dtype), *contraction};
  plan->pass = (struct contraction_axis *)(plan + 1);
  int64_t scratch = 0;
  for (int32_t i = 0; i < contraction->operands; i++) {
    plan->offsets[i] = scratch_add_array(&scratch, call->inputs[i]->count, plan->type->size);
  }
  plan->offsets[CONTRACTION_RESULT] =
      scratch_add_array(&scratch, call->outputs[0]->count, plan->type->size);
  host->call->reserve_scratch(call, (uint64_t)scratch);
  call->plan = plan;
  return TFP_OK;
}
