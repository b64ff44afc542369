#include "cpu/array/mover.h"

#include <string.h>

/* A plan is a list of these. */
struct move {
  struct move *next;
  struct move_ends ends;
  struct strided_copy copy;
  struct copy_axis axes[];
};

struct planner {
  bool may_alias;
  struct move **last_move;
};

static tfp_code plan_move(struct mover *mover, struct move_ends ends, struct region *region) {
  tfp_call *call = mover->call;
  struct planner *planner = mover->context;
  struct strided_copy copy = copy_prepare(region, mover->dtype);
  if (planner->may_alias && ends.source >= 0 && copy.contiguous &&
      region->count == call->outputs[ends.output]->count) {
    return host->call->alias_output(call, ends.output, ends.source, region->from);
  }
  size_t axes_size = (size_t)copy.rank * sizeof(struct copy_axis);
  struct move *move = host->call->allocate(call, sizeof *move + axes_size);
  if (move == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  *move = (struct move){NULL, ends, copy};
  move->copy.axes = memcpy(move->axes, region->axes, axes_size);
  *planner->last_move = move;
  planner->last_move = &move->next;
  return TFP_OK;
}

static tfp_code move_ints(struct mover *mover, struct move_ends ends, struct region *region) {
  int64_t(*ints)[SHAPE_ARITHMETIC_LIMIT] = mover->context;
  int64_t *to = ints[ends.output];
  const void *from = ends.source == FROM_OUTPUT ? to : ends.constant;
  if (ends.source >= 0) {
    from = host->call->input_ints(mover->call, ends.source);
  }
  return from == NULL ? TFP_OK : copy_region(mover->call, region, TFP_INT64, to, from);
}

static bool is_shape_arithmetic(const tfp_call *call) {
  for (int32_t i = 0; i < call->input_count; i++) {
    if (!suits_shape_arithmetic(shape_of(call->inputs[i]))) {
      return false;
    }
  }
  return call->output_count <= SHAPE_ARITHMETIC_LIMIT && is_index_type(mover_element_type(call));
}

tfp_code mover_infer(tfp_call *call) {
  const struct mover_op *op = call->data;
  int64_t ints[SHAPE_ARITHMETIC_LIMIT][SHAPE_ARITHMETIC_LIMIT];
  struct mover mover = {call,      call->inputs, TFP_INT64,
                        move_ints, ints,         .exact = is_shape_arithmetic(call)};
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
  struct move *moves = NULL;
  TRY(mover_list_regions(call, plan_move, &(struct planner){may_alias, &moves}));
  call->plan = moves;
  return TFP_OK;
}

tfp_code mover_plan(tfp_call *call) {
  return plan_moves(call, true);
}

tfp_code mover_plan_copy(tfp_call *call) {
  return plan_moves(call, false);
}

tfp_code mover_run(tfp_call *call) {
  for (const struct move *move = call->plan; move != NULL; move = move->next) {
    void *to = call->outputs[move->ends.output]->data;
    const void *from = move->ends.source == FROM_OUTPUT ? to : move->ends.constant;
    if (move->ends.source >= 0) {
      from = call->inputs[move->ends.source]->data;
    }
    TRY(copy_run(call, &move->copy, to, from));
  }
  return TFP_OK;
}
