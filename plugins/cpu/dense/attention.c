/* Takes a few queries at a time through both products and the softmax, so that the scores never
 * leave the cache, and memory grows with the number of keys and not with its square. */
#include "cpu/dense/attention.h"

#include "cpu/dense/machine.h"
#include "cpu/dense/multiplier.h"
#include "cpu/math/loop.h"
#include "cpu/math/rows.h"

/* A multiple of every full tile's height. */
enum { BLOCK_ROWS = 24 };

enum { SCORING, BLENDING, PRODUCTS };

struct attention_plan {
  struct attention_axes axes;
  /* Their data is in each worker's scratch. The values have none if they are read in place. */
  struct packed_matrix right[PRODUCTS];
  bool reads_values_in_place;
  /* For a full block of rows, and for the last one. */
  struct gemm gemms[2][PRODUCTS];
  const float *scale; /* for each key */
  const int64_t *mask_uses;
  int64_t masks_before;
  const float *fills;
  int64_t row_blocks;
  int64_t units;
  int64_t tasks;
  /* In a worker's scratch, which starts with that of the products. */
  int64_t right_offsets[PRODUCTS];
  int64_t scores_offset;
  int64_t spare_row_offset;
  int64_t worker_scratch;
};

static tfp_code describe_right(tfp_call *call, const struct attention_axis *depth,
                               const struct attention_axis *columns, int32_t tensor,
                               struct packed_matrix *matrix) {
  *matrix = (struct packed_matrix){
      .depth = depth->size,
      .columns = columns->size,
      .column_offsets = gemm_even_offsets(call, columns->size, columns->strides[tensor]),
      .format = gemm_choose_format(depth->size, depth->size, depth->size, columns->size),
  };
  return matrix->column_offsets == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

static int64_t plan_products(const struct attention_plan *plan, int64_t rows,
                             struct gemm gemms[PRODUCTS]) {
  const struct attention_axes *axes = &plan->axes;
  int64_t bytes = matrix_plan(&plan->right[SCORING], rows, 1, &gemms[SCORING]);
  if (!plan->reads_values_in_place) {
    return max_i64(bytes, matrix_plan(&plan->right[BLENDING], rows, 1, &gemms[BLENDING]));
  }
  struct gemm_shape shape = {
      1, rows, axes->columns.size, 1, axes->keys.size, axes->keys.strides[ATTENTION_VALUES]};
  return max_i64(bytes, gemm_plan(&gemms[BLENDING], &shape, 1));
}

static void plan_worker(struct attention_plan *plan) {
  const struct attention_axes *axes = &plan->axes;
  int64_t rows = min_i64(BLOCK_ROWS, axes->rows.size);
  int64_t last_rows = axes->rows.size - (plan->row_blocks - 1) * BLOCK_ROWS;
  plan->reads_values_in_place = plan->row_blocks == 1 &&
                                axes->columns.strides[ATTENTION_VALUES] == 1 &&
                                axes->keys.strides[ATTENTION_VALUES] != 0 &&
                                gemm_packed_size(1, axes->columns.size) == axes->columns.size;
  int64_t *size = &plan->worker_scratch;
  scratch_add(size, max_i64(plan_products(plan, rows, plan->gemms[0]),
                            plan_products(plan, last_rows, plan->gemms[1])));
  for (int32_t i = 0; i < PRODUCTS - plan->reads_values_in_place; i++) {
    const struct packed_matrix *right = &plan->right[i];
    plan->right_offsets[i] =
        scratch_add_floats(size, gemm_format_size(right->format, right->depth, right->columns));
  }
  plan->scores_offset = scratch_add_floats(size, rows * axes->keys.size);
  plan->spare_row_offset = scratch_add_floats(size, axes->keys.size);
}

/* Each task packs the keys and values of its batches, so few batches make few tasks. */
static void share_work(struct attention_plan *plan, int32_t threads) {
  const struct attention_axes *axes = &plan->axes;
  int64_t batches = 1;
  for (int32_t i = 0; i < axes->batch_count; i++) {
    batches *= axes->batches[i].size;
  }
  plan->units = batches * plan->row_blocks;
  double operations = (double)batches * (double)(axes->rows.size + 4) * (double)axes->keys.size *
                      (double)(axes->depth.size + axes->columns.size) / CACHE_LINE_FLOATS;
  int64_t useful = useful_threads(operations, threads);
  int64_t each = batches % useful == 0 ? batches / useful : 1;
  while (each % 2 == 0 && task_count(each * useful, useful) < each * useful) {
    each /= 2;
  }
  plan->tasks = task_count(min_i64(plan->units, each * useful), useful);
}

static tfp_code plan_attention(tfp_call *call) {
  struct attention_plan *plan = call_zeroed(call, sizeof *plan);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  call->plan = plan;
  const struct attention_axes *axes = &plan->axes;
  TRY(attention_resolve(call, &plan->axes));
  if (call->outputs[0]->count == 0 || axes->keys.size == 0) {
    return TFP_OK;
  }
  float *scale = host->call->allocate(call, (uint64_t)axes->keys.size * sizeof *scale);
  TRY(scale == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK);
  float factor = attr_float(call->attrs, "scale");
  for (int64_t i = 0; i < axes->keys.size; i++) {
    scale[i] = factor;
  }
  plan->scale = scale;
  plan->mask_uses = attr_of(call->attrs, "mask_uses")->ints;
  plan->masks_before = attr_int(call->attrs, "masks_before");
  plan->fills = attr_of(call->attrs, "fills")->floats;
  plan->row_blocks = divide_up(axes->rows.size, BLOCK_ROWS);
  TRY(describe_right(call, &axes->depth, &axes->keys, ATTENTION_KEYS, &plan->right[SCORING]));
  TRY(describe_right(call, &axes->keys, &axes->columns, ATTENTION_VALUES, &plan->right[BLENDING]));
  plan_worker(plan);
  share_work(plan, call->threads);
  int64_t scratch = 0;
  scratch_add_array(&scratch, plan->tasks == 1 ? 1 : call->threads, plan->worker_scratch);
  host->call->reserve_scratch(call, (uint64_t)scratch);
  return TFP_OK;
}

/* Some rows of one batch, in one worker's scratch. */
struct query_block {
  const tfp_call *call;
  const struct attention_plan *plan;
  void *scratch;
  int64_t batch;
  int64_t first_row;
  int64_t rows;
};

/* Where the block starts in a tensor. */
static int64_t offset_in(const struct query_block *block, int32_t tensor) {
  const struct attention_axes *axes = &block->plan->axes;
  int64_t offset = block->first_row * axes->rows.strides[tensor];
  int64_t batch = block->batch;
  for (int32_t i = axes->batch_count - 1; i >= 0; i--) {
    offset += batch % axes->batches[i].size * axes->batches[i].strides[tensor];
    batch /= axes->batches[i].size;
  }
  return offset;
}

static const float *floats_in(const struct query_block *block, int32_t input) {
  const tfp_tensor *tensor = block->call->inputs[input];
  /* With no depth, nothing is read. */
  return tensor->count == 0 ? block->plan->scale
                            : (const float *)tensor->data + offset_in(block, input);
}

static void pack_batch(const struct query_block *block) {
  const struct attention_plan *plan = block->plan;
  struct packed_matrix keys = plan->right[SCORING];
  keys.data = scratch_at(block->scratch, plan->right_offsets[SCORING]);
  matrix_pack_scaled(&keys, floats_in(block, ATTENTION_KEYS),
                     plan->axes.depth.strides[ATTENTION_KEYS], plan->scale, NULL);
  if (!plan->reads_values_in_place) {
    struct packed_matrix values = plan->right[BLENDING];
    values.data = scratch_at(block->scratch, plan->right_offsets[BLENDING]);
    matrix_pack(&values, floats_in(block, ATTENTION_VALUES),
                plan->axes.keys.strides[ATTENTION_VALUES], NULL);
  }
}

static const float *repeated(const struct query_block *block, float number) {
  float *row = scratch_at(block->scratch, block->plan->spare_row_offset);
  vector_loop(VECTOR_FILL)(&(struct span){row, {&number}, block->plan->axes.keys.size});
  return row;
}

static void select_scores(const struct query_block *block, int32_t mask, float *scores) {
  const struct attention_axes *axes = &block->plan->axes;
  int32_t slot = ATTENTION_TENSORS + mask;
  int64_t length = axes->keys.size;
  const uint8_t *keeps = block->call->inputs[ATTENTION_FIRST_MASK + mask]->data;
  const float *fill = repeated(block, block->plan->fills[mask]);
  keeps += offset_in(block, slot);
  for (int64_t row = 0; row < block->rows; row++, scores += length) {
    const uint8_t *line = keeps + row * axes->rows.strides[slot];
    if (axes->keys.strides[slot] != 0) {
      vector_loop(VECTOR_SELECT)(&(struct span){scores, {line, scores, fill}, length});
    } else if (*line == 0) {
      memcpy(scores, fill, (size_t)length * sizeof *scores);
    }
  }
}

static void combine_scores(const struct query_block *block, int32_t mask, float *scores) {
  static const enum vector_loop loops[] = {[MASK_ADD] = VECTOR_ADD,
                                           [MASK_SUBTRACT] = VECTOR_SUBTRACT,
                                           [MASK_MULTIPLY] = VECTOR_MULTIPLY};
  const struct attention_axes *axes = &block->plan->axes;
  element_loop loop = vector_loop(loops[block->plan->mask_uses[mask]]);
  int32_t slot = ATTENTION_TENSORS + mask;
  const float *terms = block->call->inputs[ATTENTION_FIRST_MASK + mask]->data;
  terms += offset_in(block, slot);
  for (int64_t row = 0; row < block->rows; row++, scores += axes->keys.size) {
    const float *line = terms + row * axes->rows.strides[slot];
    line = axes->keys.strides[slot] == 0 ? repeated(block, *line) : line;
    loop(&(struct span){scores, {scores, line}, axes->keys.size});
  }
}

static void apply_masks(const struct query_block *block, int64_t first, int64_t end,
                        float *scores) {
  for (int32_t mask = (int32_t)first; mask < end; mask++) {
    bool selects = block->plan->mask_uses[mask] == MASK_SELECT;
    (selects ? select_scores : combine_scores)(block, mask, scores);
  }
}

static void weigh_scores(const struct query_block *block, float *scores) {
  const struct attention_plan *plan = block->plan;
  apply_masks(block, 0, plan->masks_before, scores);
  int64_t length = plan->axes.softmax_length;
  int64_t count = block->rows * plan->axes.keys.size / length;
  SIMD_PICK(row_kernels)->softmax(scores, scores, count, length);
  apply_masks(block, plan->masks_before, block->call->input_count - ATTENTION_FIRST_MASK, scores);
}

static void attend(const struct query_block *block) {
  const struct attention_plan *plan = block->plan;
  const struct attention_axes *axes = &plan->axes;
  const struct gemm *gemms = plan->gemms[block->first_row + block->rows == axes->rows.size];
  float *scores = scratch_at(block->scratch, plan->scores_offset);
  struct multiplication scoring = {
      .left = floats_in(block, ATTENTION_QUERIES),
      .left_stride = axes->rows.strides[ATTENTION_QUERIES],
      .right = scratch_at(block->scratch, plan->right_offsets[SCORING]),
      .result = scores,
      .result_stride = axes->keys.size,
  };
  multiply_matrices(&gemms[SCORING], &scoring, block->scratch, NULL);
  weigh_scores(block, scores);
  struct multiplication blending = {
      .left = scores,
      .left_stride = axes->keys.size,
      .right = plan->reads_values_in_place
                   ? floats_in(block, ATTENTION_VALUES)
                   : scratch_at(block->scratch, plan->right_offsets[BLENDING]),
      .result = (float *)block->call->outputs[0]->data + offset_in(block, ATTENTION_RESULT),
      .result_stride = axes->rows.strides[ATTENTION_RESULT],
  };
  multiply_matrices(&gemms[BLENDING], &blending, block->scratch, NULL);
}

static void attention_task(void *context, int64_t task, int32_t worker) {
  const tfp_call *call = context;
  const struct attention_plan *plan = call->plan;
  struct query_block block = {call, plan, scratch_at(call->scratch, worker * plan->worker_scratch)};
  int64_t first = share_start(plan->units, plan->tasks, task);
  int64_t end = share_start(plan->units, plan->tasks, task + 1);
  for (int64_t unit = first; unit < end; unit++) {
    block.batch = unit / plan->row_blocks;
    block.first_row = unit % plan->row_blocks * BLOCK_ROWS;
    block.rows = min_i64(BLOCK_ROWS, plan->axes.rows.size - block.first_row);
    if (unit == first || block.first_row == 0) {
      pack_batch(&block);
    }
    attend(&block);
  }
}

static tfp_code run_attention(tfp_call *call) {
  const struct attention_plan *plan = call->plan;
  const tfp_tensor *result = call->outputs[0];
  if (plan->tasks != 0) {
    run_tasks(call->pool, plan->tasks, attention_task, call);
  } else if (result->count != 0) {
    memset(result->data, 0, (size_t)result->count * sizeof(float));
  }
  return TFP_OK;
}

static const struct cpu_op ops[] = {
    {CPU_OP(ATTENTION, "queries: float; keys: float; values: float; masks: Tmasks", "output: float",
            "Tmasks: list(type) >= 0; subscripts: list(string); row_label: string; scale: float; "
            "mask_uses: list(int); masks_before: int; fills: list(float)"),
     .op.infer = infer_attention, .op.row_inputs = rows_of_attention, .kernel.plan = plan_attention,
     .kernel.run = run_attention},
};

const struct cpu_family cpu_attention_family = {CPU_OPS(ops)};
