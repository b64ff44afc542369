#include "sdk/accelerator/maps.h"

#include "sdk/movers/region.h"

#define FORMULA_FACTS(name, operands, result_type, a_type, type, expression)                       \
  {(operands) + 1, {sizeof(result_type), sizeof(a_type), sizeof(type), sizeof(type)}},

static const struct {
  int32_t tensors;
  int64_t sizes[MAP_TENSORS];
} formulas[] = {FORMULAS(FORMULA_FACTS)};

static bool continues(const struct axis *outer, const struct axis *inner) {
  for (int32_t i = 0; i < MAP_TENSORS; i++) {
    if (outer->strides[i] != inner->strides[i] * inner->size) {
      return false;
    }
  }
  return true;
}

void axes_add(struct axes *axes, struct axis axis) {
  /* Only the sizes of an empty tensor can have so large a product. */
  if (__builtin_mul_overflow(axes->count, axis.size, &axes->count)) {
    axes->count = 0;
  }
  if (axis.size == 1 || axes->count == 0) {
    return;
  }
  if (axes->rank > 0 && continues(&axes->at[axes->rank - 1], &axis)) {
    axis.size *= axes->at[--axes->rank].size;
  }
  axes->at[axes->rank++] = axis;
}

/* Axes beyond those that one launch can have become launches. */
static tfp_code add_launches(struct recipe *recipe, struct dispatch dispatch,
                             const struct axis *outer, int32_t outer_rank) {
  if (outer_rank <= 0) {
    return add_dispatch(recipe, &dispatch);
  }
  for (int64_t i = 0; i < outer->size; i++) {
    TRY(add_launches(recipe, dispatch, outer + 1, outer_rank - 1));
    for (int32_t t = 0; t < MAP_TENSORS; t++) {
      int64_t step = outer->strides[t] * formulas[dispatch.entry].sizes[t];
      dispatch.buffers[t] = address_plus(dispatch.buffers[t], step);
    }
  }
  return TFP_OK;
}

tfp_code add_map(struct recipe *recipe, enum formula formula, float alpha, const struct axes *axes,
                 const struct address *tensors) {
  if (axes->count == 0) {
    return TFP_OK;
  }
  struct map_parameters map = {1, .rank = (i32)min_i64(axes->rank, BOX_RANK), .alpha = alpha};
  for (int32_t i = 0; i < map.rank; i++) {
    const struct axis *axis = &axes->at[axes->rank - 1 - i];
    map.dims[i] = axis->size;
    map.count *= axis->size;
    for (int32_t t = 0; t < MAP_TENSORS; t++) {
      map.strides[t][i] = axis->strides[t];
    }
  }
  struct dispatch dispatch = {formula, divide_up(map.count, GROUP_SIZE), .size = sizeof map,
                              .parameters.map = map};
  for (int32_t t = 0; t < formulas[formula].tensors; t++) {
    dispatch.buffers[t] = tensors[t];
  }
  return add_launches(recipe, dispatch, axes->at, axes->rank - BOX_RANK);
}

tfp_code add_broadcast(struct recipe *recipe, enum formula formula, float alpha,
                       const struct dense *tensors) {
  tfp_shape whole = tensors[0].shape;
  if (shape_count(whole) == 0) {
    return TFP_OK;
  }
  struct address starts[MAP_TENSORS] = {0};
  int64_t spans[MAP_TENSORS] = {0};
  for (int32_t t = 0; t < formulas[formula].tensors; t++) {
    starts[t] = tensors[t].start;
    spans[t] = shape_count(tensors[t].shape);
  }
  struct axes axes = {.count = 1};
  for (int32_t i = 0; i < whole.rank; i++) {
    struct axis axis = {whole.dims[i]};
    for (int32_t t = 0; t < formulas[formula].tensors; t++) {
      int32_t own = i - whole.rank + tensors[t].shape.rank;
      if (own >= 0 && tensors[t].shape.dims[own] != 1) {
        spans[t] /= axis.size;
        axis.strides[t] = spans[t];
      }
    }
    axes_add(&axes, axis);
  }
  return add_map(recipe, formula, alpha, &axes, starts);
}

tfp_code add_fill(struct recipe *recipe, struct address result, int64_t count, float value) {
  struct dense tensors[MAP_TENSORS] = {{result, {1, &count}}};
  return add_broadcast(recipe, FORMULA_FILL, value, tensors);
}

tfp_code add_transposition(struct recipe *recipe, struct address result, struct address source,
                           int64_t batch, int64_t rows, int64_t columns) {
  struct axes axes = {.count = 1};
  axes_add(&axes, (struct axis){batch, {rows * columns, rows * columns}});
  axes_add(&axes, (struct axis){columns, {rows, 1}});
  axes_add(&axes, (struct axis){rows, {1, columns}});
  return add_map(recipe, FORMULA_COPY_4, 0, &axes, (struct address[MAP_TENSORS]){result, source});
}

static struct strided_box box_of(const struct axes *axes) {
  struct strided_box box = {axes->count, axes->rank};
  for (int32_t i = 0; i < axes->rank; i++) {
    box.dims[i] = axes->at[axes->rank - 1 - i].size;
    box.strides[i] = axes->at[axes->rank - 1 - i].strides[0];
  }
  return box;
}

/* An item alone reads well only if its neighbours read next to it, and there are enough. */
static bool wants_a_group_each(const struct reduce_parameters *reduce) {
  enum { FILLS_A_DEVICE = 4096 };
  return reduce->reduced.count >= GROUP_SIZE &&
         (reduce->reduced.strides[0] == 1 || reduce->kept.count < FILLS_A_DEVICE);
}

tfp_code add_reduction(tfp_call *call, struct recipe *recipe, enum reducer reducer,
                       const struct axes *kept, const struct axes *reduced, struct address result,
                       struct address source) {
  static const float identities[] = {
      [REDUCE_PRODUCT] = 1, [REDUCE_MAX] = -INFINITY, [REDUCE_MIN] = INFINITY};
  if (kept->count == 0 || reduced->count == 0) {
    return add_fill(recipe, result, kept->count,
                    reducer == REDUCE_MEAN ? NAN : identities[reducer]);
  }
  if (kept->rank > BOX_RANK || reduced->rank > BOX_RANK) {
    return FAIL(call->status, TFP_UNIMPLEMENTED,
                "this device reduces or keeps at most %d separate runs of axes; use the CPU",
                BOX_RANK);
  }
  struct reduce_parameters reduce = {box_of(kept), box_of(reduced), reducer, identities[reducer]};
  struct dispatch dispatch = {FUNCTION_reduce_alone,
                              divide_up(kept->count, GROUP_SIZE),
                              {result, source},
                              sizeof reduce,
                              .parameters.reduce = reduce};
  if (wants_a_group_each(&reduce)) {
    dispatch.entry = FUNCTION_reduce_together;
    dispatch.groups = kept->count;
  }
  return add_dispatch(recipe, &dispatch);
}

tfp_code add_dense_reduction(tfp_call *call, struct recipe *recipe, enum reducer reducer,
                             const bool *folded, struct address result, struct dense source) {
  int64_t strides[TFP_MAX_RANK] = {0};
  if (shape_count(source.shape) > 0) {
    dense_strides(source.shape.rank, source.shape.dims, strides);
  }
  struct axes kept = {.count = 1};
  struct axes reduced = {.count = 1};
  for (int32_t i = 0; i < source.shape.rank; i++) {
    axes_add(folded[i] ? &reduced : &kept, (struct axis){source.shape.dims[i], {strides[i]}});
  }
  return add_reduction(call, recipe, reducer, &kept, &reduced, result, source.start);
}
