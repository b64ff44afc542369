/* MatMul, BatchMatMul and Einsum, as one batch of matrix products. An operand or result whose axes
 * do not form matrices goes through scratch. */
#include "sdk/accelerator/ending.h"

enum role { BATCH, ROWS, COLUMNS, DEPTH, ROLES };

/* One tensor's axes, by role. The first stride of each is the tensor's. */
struct roles {
  struct axes of[ROLES];
};

static enum role role_of(const struct contraction_axis *axis) {
  if (!axis->named[CONTRACTION_RESULT]) {
    return DEPTH;
  }
  if (axis->strides[CONTRACTION_RIGHT] == 0) {
    return ROWS;
  }
  return axis->strides[CONTRACTION_LEFT] == 0 ? COLUMNS : BATCH;
}

static struct roles roles_of(const struct contraction *contraction, int32_t tensor) {
  struct roles roles = {{{.count = 1}, {.count = 1}, {.count = 1}, {.count = 1}}};
  for (int32_t i = 0; i < contraction->axis_count; i++) {
    const struct contraction_axis *axis = &contraction->axes[i];
    axes_add(&roles.of[role_of(axis)], (struct axis){axis->size, {axis->strides[tensor]}});
  }
  return roles;
}

/* The axes of a copy between a tensor, whose strides are at index `own`, and dense matrices. */
static struct axes beside_dense(const struct roles *roles, enum role lines, enum role elements,
                                int32_t own) {
  const enum role order[] = {BATCH, lines, elements};
  int64_t span = roles->of[BATCH].count * roles->of[lines].count * roles->of[elements].count;
  struct axes axes = {.count = 1};
  for (size_t i = 0; i < COUNT_OF(order); i++) {
    const struct axes *group = &roles->of[order[i]];
    for (int32_t j = 0; j < group->rank; j++) {
      struct axis axis = {group->at[j].size};
      span /= axis.size;
      axis.strides[own] = group->at[j].strides[0];
      axis.strides[1 - own] = span;
      axes_add(&axes, axis);
    }
  }
  return axes;
}

static int64_t stride_or(const struct axes *axes, int64_t otherwise) {
  return axes->rank == 0 ? otherwise : axes->at[0].strides[0];
}

static bool find_lines(const struct axes *lines, const struct axes *elements, int64_t *stride) {
  *stride = stride_or(lines, elements->count);
  return lines->rank <= 1 && elements->rank <= 1 && stride_or(elements, 1) == 1 &&
         *stride >= elements->count;
}

static tfp_code add_operand(struct recipe *recipe, const struct contraction *contraction,
                            int32_t operand, struct matrices *matrices) {
  enum role down = operand == CONTRACTION_LEFT ? ROWS : DEPTH;
  enum role across = operand == CONTRACTION_LEFT ? DEPTH : COLUMNS;
  struct roles roles = roles_of(contraction, operand);
  struct address source = input_address(recipe, operand);
  *matrices = (struct matrices){source, .batch_stride = stride_or(&roles.of[BATCH], 0)};
  if (roles.of[BATCH].rank <= 1) {
    matrices->transposed = !find_lines(&roles.of[down], &roles.of[across], &matrices->line_stride);
    if (!matrices->transposed ||
        find_lines(&roles.of[across], &roles.of[down], &matrices->line_stride)) {
      return TFP_OK;
    }
  }
  struct axes axes = beside_dense(&roles, down, across, 1);
  *matrices = (struct matrices){scratch_floats(recipe, axes.count), false, roles.of[across].count,
                                roles.of[down].count * roles.of[across].count};
  return add_map(recipe, FORMULA_COPY_4, 0, &axes,
                 (struct address[MAP_TENSORS]){matrices->start, source});
}

static tfp_code add_sums(tfp_call *call, struct recipe *recipe,
                         const struct contraction *contraction, struct address result) {
  struct roles roles = roles_of(contraction, CONTRACTION_LEFT);
  return add_reduction(call, recipe, REDUCE_SUM, &roles.of[ROWS], &roles.of[DEPTH], result,
                       input_address(recipe, 0));
}

static tfp_code add_contraction(tfp_call *call, struct recipe *recipe,
                                const struct contraction *contraction,
                                const struct ending *ending) {
  struct roles roles = roles_of(contraction, CONTRACTION_RESULT);
  struct axes back = beside_dense(&roles, ROWS, COLUMNS, 0);
  bool is_in_order = !contraction->is_diagonal && back.rank <= 1;
  struct product product = {roles.of[BATCH].count, roles.of[ROWS].count, roles.of[COLUMNS].count,
                            roles.of[DEPTH].count, .finish.columns = 1};
  product.result = is_in_order ? ending->product.start : scratch_floats(recipe, back.count);
  if (is_in_order) {
    product.finish = ending->finish;
  }
  if (contraction->operands == 1) {
    TRY(add_sums(call, recipe, contraction, product.result));
  } else {
    TRY(add_operand(recipe, contraction, CONTRACTION_LEFT, &product.left));
    TRY(add_operand(recipe, contraction, CONTRACTION_RIGHT, &product.right));
    TRY(add_product(recipe, &product));
  }
  if (is_in_order) {
    return TFP_OK;
  }
  TRY(add_map(recipe, FORMULA_COPY_4, 0, &back,
              (struct address[MAP_TENSORS]){ending->product.start, product.result}));
  return add_finish(recipe, ending);
}

static tfp_code write_product(tfp_call *call, struct recipe *recipe) {
  struct contraction contraction;
  TRY(contraction_resolve(call, &contraction));
  tfp_shape shape = {contraction.result_rank, contraction.result_dims};
  struct ending ending = ending_open(call, recipe, shape);
  bool has_no_terms =
      call->inputs[0]->count == 0 || call->inputs[contraction.operands - 1]->count == 0;
  if (has_no_terms || contraction.is_diagonal) {
    TRY(add_fill(recipe, ending.product.start, shape_count(shape), 0));
  }
  TRY(has_no_terms ? add_finish(recipe, &ending)
                   : add_contraction(call, recipe, &contraction, &ending));
  return ending_close(recipe, &ending);
}
PLANNER(product)

static int32_t has_only_floats(const tfp_attrs *attrs, const void *data) {
  (void)data;
  return attr_int(attrs, "Ta") == TFP_FLOAT && attr_int(attrs, "Tb") == TFP_FLOAT &&
         attr_int(attrs, "Tout") == TFP_FLOAT;
}

static const tfp_kernel kernels[] = {
    {HEAVY_KERNEL("BatchMatMul", plan_product), .types = TYPE(FLOAT),
     .data = &product_of_equal_batches},
    {HEAVY_KERNEL("BatchMatMulV2", plan_product), .types = TYPE(FLOAT),
     .data = &product_of_batches},
    {HEAVY_KERNEL("BatchMatMulV3", plan_product), .fits = has_only_floats,
     .data = &product_of_batches},
    {HEAVY_KERNEL("Einsum", plan_product), .types = TYPE(FLOAT), .data = &product_by_equation},
    {HEAVY_KERNEL("MatMul", plan_product), .types = TYPE(FLOAT), .data = &product_of_matrices},
    {HEAVY_KERNEL(FUSED_PRODUCT, plan_product), .data = &product_with_epilogue},
};

const struct kernel_rows product_rows = {kernels, COUNT_OF(kernels)};
