#include "cpu/array/mover.h"

#include <string.h>

enum { FROM_CONSTANT = -1, FROM_OUTPUT = -2 };

/* A plan is a list of these. */
struct move {
  struct move *next;
  int32_t output;
  int32_t source; /* an input, or one of the above */
  const void *constant;
  struct strided_copy copy;
  struct copy_axis axes[];
};

tfp_code mover_ints(struct mover *mover, int32_t input, struct ints *ints) {
  TRY(read_ints(mover->call, input, ints));
  mover->exact = mover->exact && ints->all_known;
  return TFP_OK;
}

tfp_code mover_int(struct mover *mover, int32_t input, const char *what, int64_t *value) {
  TRY(read_int(mover->call, input, what, value));
  mover->exact = mover->exact && *value != TFP_UNKNOWN_INT;
  return TFP_OK;
}

tfp_code mover_shape(struct mover *mover, int32_t output, tfp_shape shape) {
  mover->has_elements = mover->has_elements || shape_count(shape) != 0;
  if (mover->planning) {
    return TFP_OK;
  }
  mover->exact = mover->exact && suits_shape_arithmetic(shape);
  return set_shape(mover->call, output, shape);
}

static tfp_code plan_move(struct mover *mover, struct move header, struct region *region) {
  tfp_call *call = mover->call;
  header.copy = copy_prepare(region, mover->dtype);
  if (mover->may_alias && header.source >= 0 && header.copy.contiguous &&
      region->count == call->outputs[header.output]->count) {
    return host->call->alias_output(call, header.output, header.source, region->from);
  }
  size_t axes_size = (size_t)header.copy.rank * sizeof(struct copy_axis);
  struct move *move = host->call->allocate(call, sizeof *move + axes_size);
  if (move == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  *move = header;
  move->copy.axes = memcpy(move->axes, region->axes, axes_size);
  *mover->last_move = move;
  mover->last_move = &move->next;
  return TFP_OK;
}

static tfp_code move_ints(struct mover *mover, struct move header, struct region *region) {
  int64_t *to = mover->ints[header.output];
  const void *from = header.source == FROM_OUTPUT ? to : header.constant;
  if (header.source >= 0) {
    from = host->call->input_ints(mover->call, header.source);
  }
  return from == NULL ? TFP_OK : copy_region(mover->call, region, TFP_INT64, to, from);
}

static tfp_code add_move(struct mover *mover, struct move header, struct region *region) {
  if (region->count == 0) {
    return TFP_OK;
  }
  return mover->planning ? plan_move(mover, header, region) : move_ints(mover, header, region);
}

tfp_code move_from_input(struct mover *mover, int32_t output, int32_t input,
                         struct region *region) {
  return add_move(mover, (struct move){.output = output, .source = input}, region);
}

tfp_code move_from_constant(struct mover *mover, const void *element, struct region *region) {
  return add_move(mover, (struct move){.source = FROM_CONSTANT, .constant = element}, region);
}

tfp_code move_within_output(struct mover *mover, struct region *region) {
  return add_move(mover, (struct move){.source = FROM_OUTPUT}, region);
}

tfp_code mover_reshape(struct mover *mover, tfp_shape shape) {
  TRY(mover_shape(mover, 0, shape));
  if (!mover_wants_regions(mover)) {
    return TFP_OK;
  }
  struct region region;
  region_start(&region, 0, 0);
  region_axis(&region, mover->inputs[0]->count, 1, 1);
  return move_from_input(mover, 0, 0, &region);
}

tfp_code mover_view(struct mover *mover, tfp_shape shape, int64_t first, const int64_t *strides) {
  TRY(mover_shape(mover, 0, shape));
  if (!mover_wants_regions(mover)) {
    return TFP_OK;
  }
  struct region region;
  region_start(&region, 0, first);
  for (int32_t i = shape.rank - 1; i >= 0; i--) {
    region_axis(&region, shape.dims[i], region.count, strides[i]);
  }
  return move_from_input(mover, 0, 0, &region);
}

static tfp_dtype element_type(const tfp_call *call) {
  return (tfp_dtype)attr_int(call->attrs, attr_of(call->attrs, "T") != NULL ? "T" : "dtype");
}

static bool is_shape_arithmetic(const tfp_call *call) {
  for (int32_t i = 0; i < call->input_count; i++) {
    if (!suits_shape_arithmetic(shape_of(call->inputs[i]))) {
      return false;
    }
  }
  return call->output_count <= SHAPE_ARITHMETIC_LIMIT && is_index_type(element_type(call));
}

tfp_code mover_infer(tfp_call *call) {
  const struct mover_op *op = call->data;
  int64_t ints[SHAPE_ARITHMETIC_LIMIT][SHAPE_ARITHMETIC_LIMIT];
  struct mover mover = {call, call->inputs, TFP_INT64, .exact = is_shape_arithmetic(call),
                        .ints = ints};
  for (int32_t i = 0; mover.exact && i < call->output_count; i++) {
    for (int32_t j = 0; j < SHAPE_ARITHMETIC_LIMIT; j++) {
      ints[i][j] = TFP_UNKNOWN_INT;
    }
  }
  TRY(op->describe(&mover));
  for (int32_t i = 0; mover.exact && i < call->output_count; i++) {
    TRY(host->call->set_ints(call, i, ints[i]));
  }
  return TFP_OK;
}

static tfp_code plan_moves(tfp_call *call, bool may_alias) {
  const struct mover_op *op = call->data;
  struct move *moves = NULL;
  struct mover mover = {call,
                        call->inputs,
                        element_type(call),
                        .planning = true,
                        .may_alias = may_alias,
                        .exact = true,
                        .last_move = &moves};
  TRY(op->describe(&mover));
  call->plan = moves;
  return mover.exact ? TFP_OK : FAIL(call->status, TFP_INTERNAL, "an argument is not known yet");
}

tfp_code mover_plan(tfp_call *call) {
  return plan_moves(call, true);
}

tfp_code mover_plan_copy(tfp_call *call) {
  return plan_moves(call, false);
}

tfp_code mover_run(tfp_call *call) {
  for (const struct move *move = call->plan; move != NULL; move = move->next) {
    void *to = call->outputs[move->output]->data;
    const void *from = move->source == FROM_OUTPUT ? to : move->constant;
    if (move->source >= 0) {
      from = call->inputs[move->source]->data;
    }
    TRY(copy_run(call, &move->copy, to, from));
  }
  return TFP_OK;
}
