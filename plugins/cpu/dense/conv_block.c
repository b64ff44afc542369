/* Takes each line of the result through all three stages, so that the wide tensors between them
 * exist only as a few lines in the cache. */
#include "cpu/dense/conv_block.h"

#include "cpu/dense/conv_depthwise.h"
#include "cpu/dense/machine.h"
#include "cpu/dense/multiplier.h"

struct block_weights {
  /* With no columns for a stage that is left out. */
  struct packed_matrix expand;
  struct packed_matrix project;
  const float *depthwise;
};

struct block_plan {
  struct depthwise_sweep sweep;
  struct gemm expand;
  struct gemm project;
  struct activation activations[BLOCK_PROJECT];
  struct epilogue_plan epilogue;
  int64_t ring_lines;
  int64_t lines;
  int64_t tasks;
  int64_t workers_offset;
  /* In a worker's scratch, which starts with that of the products. */
  int64_t ring_offset;
  int64_t line_offset;
  int64_t worker_scratch;
};

static const tfp_tensor *stage_input(const tfp_call *call, enum block_stage stage,
                                     enum stage_input which) {
  return call->inputs[block_input(stage, which)];
}

static bool has_stage(const tfp_call *call, enum block_stage stage) {
  return stage_input(call, stage, STAGE_FILTER)->count != 0;
}

/* Gives the geometry of the middle stage, and the shape of the last one's product. */
static tfp_code resolve_block(tfp_call *call, struct convolution *conv, int64_t dims[4]) {
  const tfp_tensor *filter = stage_input(call, BLOCK_DEPTHWISE, STAGE_FILTER);
  TRY(expect_rank(call, 0, "the input", 4, 4));
  for (int32_t axis = 0; axis < 4; axis++) {
    dims[axis] = dim_of(call->inputs[0], axis);
  }
  if (has_stage(call, BLOCK_EXPAND)) {
    dims[3] = dim_of(stage_input(call, BLOCK_EXPAND, STAGE_FILTER), -1);
  }
  TRY(convolution_resolve_forward(call, &(tfp_tensor){.rank = 4, .dims = dims}, filter, conv));
  image_to_dims(&conv->window, &conv->result, dims);
  if (has_stage(call, BLOCK_PROJECT)) {
    dims[3] = dim_of(stage_input(call, BLOCK_PROJECT, STAGE_FILTER), -1);
  }
  return TFP_OK;
}

static tfp_code infer_block(tfp_call *call) {
  struct convolution conv;
  int64_t dims[4];
  TRY(resolve_block(call, &conv, dims));
  return epilogue_infer(call, 4, dims);
}

static tfp_code pack_pointwise(tfp_call *call, enum block_stage stage,
                               struct packed_matrix *matrix) {
  return has_stage(call, stage) ? matrix_from_input(call, block_input(stage, STAGE_FILTER),
                                                    block_input(stage, STAGE_SCALE), matrix)
                                : TFP_OK;
}

static tfp_code pack_depthwise(tfp_call *call, const float **packed) {
  struct convolution conv;
  int64_t dims[4];
  TRY(resolve_block(call, &conv, dims));
  int32_t input = block_input(BLOCK_DEPTHWISE, STAGE_FILTER);
  const tfp_tensor *filter = host->call->input_value(call, input);
  const tfp_tensor *scale =
      host->call->input_value(call, block_input(BLOCK_DEPTHWISE, STAGE_SCALE));
  if (filter == NULL || scale == NULL) {
    return FAIL(call->status, TFP_INTERNAL, "the weights of a depthwise block are no constants");
  }
  int64_t floats = 0;
  const void *layout = conv_depthwise.lay_out(call, &conv, &floats);
  float *room = host->call->allocate(call, (uint64_t)floats * sizeof *room);
  if (layout == NULL || room == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  conv_depthwise.pack(layout, filter->data, scale->count == 0 ? NULL : scale->data, room, NULL);
  host->call->release_input(call, input);
  *packed = room;
  return TFP_OK;
}

static tfp_code create_block(tfp_call *call) {
  struct block_weights *weights = call_zeroed(call, sizeof *weights);
  if (weights == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  call->state = weights;
  TRY(pack_pointwise(call, BLOCK_EXPAND, &weights->expand));
  TRY(pack_pointwise(call, BLOCK_PROJECT, &weights->project));
  return pack_depthwise(call, &weights->depthwise);
}

static void plan_worker(const struct block_weights *weights, struct block_plan *plan) {
  const struct depthwise_sweep *sweep = &plan->sweep;
  int64_t for_products = 0;
  if (weights->expand.columns != 0 && sweep->across.input != 0) {
    for_products = matrix_plan(&weights->expand, sweep->across.input, 1, &plan->expand);
    plan->ring_lines =
        min_i64(sweep->down.input, (sweep->down.size - 1) * sweep->down.dilation + 1);
  }
  if (weights->project.columns != 0) {
    for_products = max_i64(for_products,
                           matrix_plan(&weights->project, sweep->across.output, 1, &plan->project));
  }
  int64_t *size = &plan->worker_scratch;
  scratch_add(size, for_products);
  plan->ring_offset =
      scratch_add_floats(size, plan->ring_lines * sweep->across.input * sweep->channels);
  plan->line_offset = scratch_add_floats(size, sweep->across.output * sweep->channels);
}

/* Each task expands the lines at its upper edge again, so tasks are not made small. */
static int64_t count_tasks(const tfp_call *call, const struct block_plan *plan) {
  enum { LINES_FOR_EACH_REPEATED = 12 };
  const struct block_weights *weights = call->state;
  const struct depthwise_sweep *sweep = &plan->sweep;
  int64_t depth =
      weights->expand.depth + weights->project.columns + sweep->down.size * sweep->across.size;
  double operations = (double)plan->lines * (double)sweep->across.output *
                      (double)divide_up(sweep->channels, CACHE_LINE_FLOATS) * (double)depth;
  int64_t useful = useful_threads(operations, call->threads);
  int64_t repeated = max_i64(0, plan->ring_lines - sweep->down.stride);
  int64_t fewest_lines = max_i64(1, LINES_FOR_EACH_REPEATED * repeated / sweep->down.stride);
  int64_t each = max_i64(1, plan->lines / fewest_lines / useful);
  return min_i64(plan->lines, task_count(each * useful, useful));
}

static tfp_code plan_block(tfp_call *call) {
  if (call->outputs[0]->count == 0) {
    return TFP_OK;
  }
  struct block_plan *plan = call_zeroed(call, sizeof *plan);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  struct convolution conv;
  int64_t dims[4];
  int64_t scratch = 0;
  TRY(resolve_block(call, &conv, dims));
  TRY(epilogue_plan(call, dims, &scratch, &plan->epilogue));
  epilogue_offer_residual(call, &plan->epilogue);
  for (int32_t stage = 0; stage < BLOCK_PROJECT; stage++) {
    plan->activations[stage] = activation_of(attr_of(call->attrs, "activations")->ints[stage],
                                             attr_of(call->attrs, "alphas")->floats[stage]);
  }
  plan->sweep = depthwise_sweep_of(&conv);
  plan->lines = conv.result.batch * plan->sweep.down.output;
  plan_worker(call->state, plan);
  plan->tasks = count_tasks(call, plan);
  plan->workers_offset =
      scratch_add_array(&scratch, plan->tasks == 1 ? 1 : call->threads, plan->worker_scratch);
  host->call->reserve_scratch(call, (uint64_t)scratch);
  call->plan = plan;
  return TFP_OK;
}

struct block_run {
  const tfp_call *call;
  struct epilogue_target target;
};

/* One task's way down the images. */
struct descent {
  const tfp_call *call;
  void *scratch;
  int64_t image;
  /* The first line of that image that is not expanded yet. */
  int64_t next_line;
};

static const float *bias_of(const tfp_call *call, enum block_stage stage) {
  const tfp_tensor *bias = stage_input(call, stage, STAGE_BIAS);
  return bias->count == 0 ? NULL : bias->data;
}

static const float *source_line(const struct descent *descent, int64_t y) {
  const tfp_tensor *source = descent->call->inputs[0];
  const float *data = source->data;
  return source->count == 0
             ? data
             : data + (descent->image * source->dims[1] + y) * source->dims[2] * source->dims[3];
}

/* The lines that line `y` of the middle stage reads. */
static struct line_ring supply_lines(struct descent *descent, int64_t y) {
  const struct block_plan *plan = descent->call->plan;
  const struct packed_matrix *weights =
      &((const struct block_weights *)descent->call->state)->expand;
  const struct window_axis *down = &plan->sweep.down;
  if (plan->ring_lines == 0) {
    return (struct line_ring){source_line(descent, 0), down->input};
  }
  float *ring = scratch_at(descent->scratch, plan->ring_offset);
  int64_t end = min_i64(down->input, window_source(down, y, down->size - 1) + 1);
  descent->next_line = max_i64(descent->next_line, window_source(down, y, 0));
  for (; descent->next_line < end; descent->next_line++) {
    int64_t slot = descent->next_line % plan->ring_lines;
    struct multiplication expansion = {
        .left = source_line(descent, descent->next_line),
        .left_stride = weights->depth,
        .right = weights->data,
        .result = ring + slot * plan->sweep.across.input * weights->columns,
        .result_stride = weights->columns,
        .bias = bias_of(descent->call, BLOCK_EXPAND),
        .activation = &plan->activations[BLOCK_EXPAND],
    };
    multiply_matrices(&plan->expand, &expansion, descent->scratch, NULL);
  }
  return (struct line_ring){ring, plan->ring_lines};
}

static void run_line(struct descent *descent, int64_t y, const struct epilogue_target *target) {
  const struct block_plan *plan = descent->call->plan;
  const struct block_weights *weights = descent->call->state;
  bool projects = weights->project.columns != 0;
  struct epilogue_target middle = {
      .result = projects ? scratch_at(descent->scratch, plan->line_offset) : target->result,
      .bias = bias_of(descent->call, BLOCK_DEPTHWISE),
      .activation = &plan->activations[BLOCK_DEPTHWISE],
  };
  depthwise_run_line(&plan->sweep, weights->depthwise, supply_lines(descent, y), y, &middle);
  if (projects) {
    struct multiplication projection = {
        .left = middle.result,
        .left_stride = weights->project.depth,
        .right = weights->project.data,
        .result = target->result,
        .result_stride = weights->project.columns,
        .bias = target->bias,
        .addend = target->residual,
        .activation = target->activation,
    };
    multiply_matrices(&plan->project, &projection, descent->scratch, NULL);
  }
}

static void block_task(void *context, int64_t task, int32_t worker) {
  const struct block_run *run = context;
  const tfp_call *call = run->call;
  const struct block_plan *plan = call->plan;
  int64_t height = plan->sweep.down.output;
  int64_t channels = has_stage(call, BLOCK_PROJECT)
                         ? ((const struct block_weights *)call->state)->project.columns
                         : plan->sweep.channels;
  struct descent descent = {
      call, scratch_at(call->scratch, plan->workers_offset + worker * plan->worker_scratch)};
  int64_t end = share_start(plan->lines, plan->tasks, task + 1);
  for (int64_t index = share_start(plan->lines, plan->tasks, task); index < end; index++) {
    descent.image = index / height;
    descent.next_line = index % height == 0 ? 0 : descent.next_line;
    struct epilogue_target target =
        epilogue_from(&run->target, index * plan->sweep.across.output * channels);
    run_line(&descent, index % height, &target);
  }
}

static tfp_code run_block(tfp_call *call) {
  const struct block_plan *plan = call->plan;
  if (call->outputs[0]->count != 0) {
    struct block_run run = {call, epilogue_begin(call, &plan->epilogue)};
    run_tasks(call->pool, plan->tasks, block_task, &run);
    epilogue_end(call, &plan->epilogue);
  }
  return TFP_OK;
}

static uint64_t rows_of_block(tfp_call *call) {
  return rows_that_match(call) & (INPUT_BIT(0) | INPUT_BIT(BLOCK_RESIDUAL));
}

static const struct convolution_form middle_stage = {CONVOLUTION_DEPTHWISE, 4};

static const struct cpu_op ops[] = {
    {CPU_OP(DEPTHWISE_BLOCK,
            "input: float; expand_filter: float; expand_scale: float; expand_bias: float; "
            "depthwise_filter: float; depthwise_scale: float; depthwise_bias: float; "
            "project_filter: float; " EPILOGUE_INPUTS,
            "output: float", "activations: list(int); alphas: list(float); " FUSED_WINDOW_ATTRS),
     .op.data = &middle_stage, .op.infer = infer_block, .op.row_inputs = rows_of_block,
     .kernel.data = &middle_stage, .kernel.create = create_block, .kernel.plan = plan_block,
     .kernel.run = run_block},
};

const struct cpu_family cpu_block_family = {CPU_OPS(ops)};
