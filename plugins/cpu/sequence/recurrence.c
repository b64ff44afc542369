/* Runs a recurrence. A block of samples goes through all steps on one thread. The terms that depend
 * on no state are computed for several steps at once, so that their products have many rows. */
#include "cpu/sequence/recurrence.h"

#include "cpu/dense/machine.h"
#include "cpu/dense/multiplier.h"
#include "cpu/sequence/families.h"
#include "sdk/arguments.h"

#include <string.h>

enum { MOST_BLOCK_ROWS = 48, FEWEST_SHARED_ROWS = 4, MOST_ROWS_AHEAD = 60 };

/* What the attributes say. */
struct outline {
  int32_t first[INPUT_LISTS + 1]; /* input of each list */
  int32_t term_count;
  struct term terms[MOST_TERMS];
  const float *parameters;
  const int64_t *next_states;
  const int64_t *records;
  const int64_t *records_last;
};

struct recurrence {
  struct outline outline;
  /* By term. A constant's is one row. */
  struct packed_matrix weights[MOST_TERMS];
  bool is_ahead[MOST_TERMS];
};

/* Where a term's elements are. */
struct place {
  int64_t offset;  /* in bytes, in a worker's scratch */
  int64_t stride;  /* in floats, from row to row */
  int64_t advance; /* in floats, from step to step */
  struct gemm gemm;
};

struct recurrence_plan {
  int64_t steps;
  int64_t rows;
  int64_t block_rows;
  int64_t blocks;
  int64_t steps_ahead;
  int64_t tasks;
  int64_t worker_scratch;
  struct place places[];
};

static void read_outline(const tfp_call *call, struct outline *outline) {
  outline->first[0] = 0;
  for (int32_t list = 0; list < INPUT_LISTS; list++) {
    outline->first[list + 1] =
        outline->first[list] + (int32_t)attr_int(call->attrs, list_length_attrs[list]);
  }
  const tfp_attr *cell = attr_of(call->attrs, "cell");
  outline->term_count = cell->count / TERM_FIELDS;
  memcpy(outline->terms, cell->ints, (size_t)cell->count * sizeof *cell->ints);
  outline->parameters = attr_of(call->attrs, "parameters")->floats;
  outline->next_states = attr_of(call->attrs, "next_states")->ints;
  outline->records = attr_of(call->attrs, "records")->ints;
  outline->records_last = attr_of(call->attrs, "records_last")->ints;
}

static int32_t list_length(const struct outline *outline, enum input_list list) {
  return outline->first[list + 1] - outline->first[list];
}

static int32_t stack_output(const struct outline *outline, int32_t record) {
  return FIRST_STATE_OUTPUT + list_length(outline, STATES) + record;
}

static tfp_code count_steps(tfp_call *call, const struct outline *outline, int64_t *steps) {
  *steps = INT32_MAX;
  for (int32_t input = outline->first[LIMITS]; input < outline->first[LIMITS + 1]; input++) {
    int64_t limit = 0;
    TRY(read_int(call, input, "a loop's limit", &limit));
    *steps = min_i64(*steps, limit == TFP_UNKNOWN_INT ? ANY : max_i64(0, limit));
  }
  return TFP_OK;
}

static tfp_code expect_items(tfp_call *call, int64_t count, int64_t needed) {
  if (count != ANY && needed > count) {
    return INVALID(call, "index %" PRId64 " is outside a list of %" PRId64 " items", count, count);
  }
  return TFP_OK;
}

static tfp_code count_rows(tfp_call *call, const struct outline *outline, int64_t steps,
                           int64_t *rows) {
  *rows = 1;
  for (int32_t input = outline->first[SEQUENCES]; input < outline->first[CONSTANTS]; input++) {
    const tfp_tensor *tensor = call->inputs[input];
    int64_t own = dim_of(tensor, -2);
    TRY(input < outline->first[STATES] ? expect_items(call, dim_of(tensor, 0), steps) : TFP_OK);
    *rows = *rows == 1 ? own : *rows;
    if (own != 1 && !merge_dim(rows, own) && steps > 0) {
      return INVALID(call, "a recurrent layer for a batch of %" PRId64 " is given the shape %s",
                     *rows, shape_text(tensor).text);
    }
  }
  return TFP_OK;
}

static tfp_code infer_stack(tfp_call *call, const struct outline *outline, int32_t record,
                            int64_t steps, int64_t rows) {
  int64_t length = 0;
  TRY(read_int(call, outline->first[LENGTHS] + record, "num_elements", &length));
  if (length < 0 && length != TFP_UNKNOWN_INT) {
    return INVALID(call, "a list cannot have %" PRId64 " items", length);
  }
  length = length < 0 ? ANY : length;
  TRY(expect_items(call, length, outline->records_last[record] ? min_i64(1, steps) : steps));
  return set_dims(call, stack_output(outline, record),
                  DIMS(length, rows, outline->terms[outline->records[record]].width));
}

static tfp_code infer_recurrence(tfp_call *call) {
  struct outline outline;
  int64_t steps = 0;
  int64_t rows = 0;
  read_outline(call, &outline);
  TRY(count_steps(call, &outline, &steps));
  TRY(count_rows(call, &outline, steps, &rows));
  TRY(set_dims(call, STEPS_OUTPUT, 0, NULL));
  for (int32_t state = 0; state < list_length(&outline, STATES); state++) {
    int64_t own = dim_of(call->inputs[outline.first[STATES] + state], 0);
    int64_t final = steps == 0 ? own : steps > 0 || own == rows ? rows : ANY;
    TRY(set_dims(call, FIRST_STATE_OUTPUT + state, DIMS(final, outline.terms[state].width)));
  }
  for (int32_t record = 0; record < list_length(&outline, LENGTHS); record++) {
    TRY(infer_stack(call, &outline, record, steps, rows));
  }
  return TFP_OK;
}

static tfp_code spread_constant(tfp_call *call, int32_t input, int64_t width, float **row) {
  const tfp_tensor *constant = host->call->input_value(call, input);
  *row = call_table(call, 1, width, sizeof(float));
  if (constant == NULL || *row == NULL) {
    return FAIL(call->status, TFP_RESOURCE_EXHAUSTED, "cannot keep a constant");
  }
  for (int64_t i = 0; i < width; i++) {
    (*row)[i] = ((const float *)constant->data)[constant->count == 1 ? 0 : i];
  }
  return TFP_OK;
}

static tfp_code create_recurrence(tfp_call *call) {
  struct recurrence *recurrence = call_zeroed(call, sizeof *recurrence);
  if (recurrence == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  call->state = recurrence;
  const struct outline *outline = &recurrence->outline;
  read_outline(call, &recurrence->outline);
  for (int32_t i = 0; i < outline->term_count; i++) {
    const struct term *term = &outline->terms[i];
    int32_t input = outline->first[CONSTANTS] + (int32_t)term->detail;
    if (term->kind == TERM_PRODUCT) {
      TRY(matrix_from_input(call, input, -1, &recurrence->weights[i]));
    } else if (term->kind == TERM_CONSTANT) {
      TRY(spread_constant(call, input, term->width, &recurrence->weights[i].data));
    }
    recurrence->is_ahead[i] = term->kind != TERM_STATE;
    for (int64_t j = 0; j < term->operand_count; j++) {
      recurrence->is_ahead[i] &= recurrence->is_ahead[term->operands[j]];
    }
  }
  return TFP_OK;
}

/* With too few rows to share, the threads share each product instead. */
static void choose_blocks(const tfp_call *call, struct recurrence_plan *plan) {
  const struct recurrence *recurrence = call->state;
  double weights = 0;
  for (int32_t i = 0; i < recurrence->outline.term_count; i++) {
    weights += (double)recurrence->weights[i].depth * (double)recurrence->weights[i].columns;
  }
  double operations = weights / CACHE_LINE_FLOATS * (double)plan->rows * (double)plan->steps;
  int64_t useful = useful_threads(operations, call->threads);
  int64_t sharing = plan->rows >= FEWEST_SHARED_ROWS * useful ? useful : 1;
  plan->block_rows =
      divide_up(plan->rows, round_up(divide_up(plan->rows, MOST_BLOCK_ROWS), sharing));
  plan->blocks = divide_up(plan->rows, plan->block_rows);
  plan->tasks = task_count(plan->blocks, sharing);
  int64_t most_ahead = max_i64(1, MOST_ROWS_AHEAD / plan->block_rows);
  plan->steps_ahead = divide_up(plan->steps, divide_up(plan->steps, most_ahead));
}

static void place_terms(const tfp_call *call, struct recurrence_plan *plan) {
  const struct recurrence *recurrence = call->state;
  int32_t threads = plan->tasks == 1 ? call->threads : 1;
  for (int32_t i = 0; i < recurrence->outline.term_count; i++) {
    if (recurrence->outline.terms[i].kind == TERM_PRODUCT) {
      int64_t rows = plan->block_rows * (recurrence->is_ahead[i] ? plan->steps_ahead : 1);
      int64_t bytes = matrix_plan(&recurrence->weights[i], rows, threads, &plan->places[i].gemm);
      plan->worker_scratch = max_i64(plan->worker_scratch, bytes);
    }
  }
  for (int32_t i = 0; i < recurrence->outline.term_count; i++) {
    const struct term *term = &recurrence->outline.terms[i];
    struct place *place = &plan->places[i];
    if (term->kind == TERM_COLUMNS) {
      *place = plan->places[term->operands[0]];
      place->offset += term->detail * (int64_t)sizeof(float);
    } else if (term->kind != TERM_CONSTANT) {
      int64_t size = plan->block_rows * term->width;
      place->stride = term->width;
      place->advance = recurrence->is_ahead[i] ? size : 0;
      place->offset = scratch_add_floats(&plan->worker_scratch,
                                         recurrence->is_ahead[i] ? size * plan->steps_ahead : size);
    }
  }
}

static tfp_code plan_recurrence(tfp_call *call) {
  const struct outline *outline = &((const struct recurrence *)call->state)->outline;
  struct recurrence_plan *plan =
      call_zeroed(call, sizeof *plan + (size_t)outline->term_count * sizeof *plan->places);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  call->plan = plan;
  TRY(count_steps(call, outline, &plan->steps));
  TRY(count_rows(call, outline, plan->steps, &plan->rows));
  if (plan->steps > 0 && plan->rows > 0) {
    choose_blocks(call, plan);
    place_terms(call, plan);
    int64_t scratch = 0;
    scratch_add_array(&scratch, plan->tasks == 1 ? 1 : call->threads, plan->worker_scratch);
    host->call->reserve_scratch(call, (uint64_t)scratch);
  }
  return TFP_OK;
}

/* Some samples, at one step. A last block with too few is filled up with zeros. */
struct block {
  const tfp_call *call;
  const struct recurrence *recurrence;
  const struct recurrence_plan *plan;
  void *scratch;
  int64_t first_row;
  int64_t rows;
  int64_t step;
  int64_t steps_since_ahead;
};

static float *elements_of(const struct block *block, int64_t term) {
  const struct place *place = &block->plan->places[term];
  if (place->stride == 0) {
    return block->recurrence->weights[term].data;
  }
  return (float *)scratch_at(block->scratch, place->offset) +
         block->steps_since_ahead * place->advance;
}

/* Takes the block's rows from one matrix of an input. */
static void load_rows(const struct block *block, const tfp_tensor *input, int64_t matrix,
                      float *to) {
  int64_t width = dim_of(input, -1);
  int64_t own_rows = dim_of(input, -2);
  const float *from = (const float *)input->data + matrix * own_rows * width;
  for (int64_t row = 0; row < block->rows; row++) {
    memcpy(to + row * width, from + (own_rows == 1 ? 0 : block->first_row + row) * width,
           (size_t)width * sizeof *to);
  }
  memset(to + block->rows * width, 0,
         (size_t)((block->plan->block_rows - block->rows) * width) * sizeof *to);
}

static void copy_term(const struct block *block, int64_t term, int64_t rows, float *to) {
  int64_t width = block->recurrence->outline.terms[term].width;
  const float *from = elements_of(block, term);
  for (int64_t row = 0; row < rows; row++) {
    memcpy(to + row * width, from + row * block->plan->places[term].stride,
           (size_t)width * sizeof *to);
  }
}

static void store_rows(const struct block *block, int64_t term, int32_t output, int64_t matrix) {
  const tfp_tensor *tensor = block->call->outputs[output];
  int64_t row = matrix * block->plan->rows + block->first_row;
  copy_term(block, term, block->rows, (float *)tensor->data + row * dim_of(tensor, -1));
}

static void load_items(const struct block *block, int32_t index) {
  const struct outline *outline = &block->recurrence->outline;
  const tfp_tensor *sequence =
      block->call->inputs[outline->first[SEQUENCES] + outline->terms[index].detail];
  int64_t count = min_i64(block->plan->steps_ahead, block->plan->steps - block->step);
  for (int64_t i = 0; i < count; i++) {
    load_rows(block, sequence, block->step + i,
              elements_of(block, index) + i * block->plan->places[index].advance);
  }
}

static void apply_function(const struct block *block, int32_t index, int64_t rows) {
  const struct outline *outline = &block->recurrence->outline;
  const struct term *term = &outline->terms[index];
  struct span span = {elements_of(block, index), .count = term->width,
                      .parameter = outline->parameters[index]};
  bool is_dense = true;
  for (int64_t i = 0; i < term->operand_count; i++) {
    span.in[i] = elements_of(block, term->operands[i]);
    is_dense = is_dense && block->plan->places[term->operands[i]].stride == term->width;
  }
  span.count *= is_dense ? rows : 1;
  element_loop loop = vector_loop((enum vector_loop)term->detail);
  loop(&span);
  for (int64_t row = 1; !is_dense && row < rows; row++) {
    span.out = (float *)span.out + term->width;
    for (int64_t i = 0; i < term->operand_count; i++) {
      span.in[i] = (const float *)span.in[i] + block->plan->places[term->operands[i]].stride;
    }
    loop(&span);
  }
}

static void multiply(const struct block *block, int32_t index) {
  const struct term *term = &block->recurrence->outline.terms[index];
  const struct recurrence_plan *plan = block->plan;
  struct multiplication product = {
      .left = elements_of(block, term->operands[0]),
      .left_stride = plan->places[term->operands[0]].stride,
      .right = block->recurrence->weights[index].data,
      .result = elements_of(block, index),
      .result_stride = term->width,
  };
  multiply_matrices(&plan->places[index].gemm, &product, block->scratch,
                    plan->tasks == 1 ? block->call->pool : NULL);
}

static void compute_terms(const struct block *block, bool ahead) {
  const struct recurrence *recurrence = block->recurrence;
  int64_t rows = block->plan->block_rows * (ahead ? block->plan->steps_ahead : 1);
  for (int32_t i = 0; i < recurrence->outline.term_count; i++) {
    int64_t kind = recurrence->outline.terms[i].kind;
    if (recurrence->is_ahead[i] != ahead) {
      continue;
    }
    if (kind == TERM_FUNCTION) {
      apply_function(block, i, rows);
    } else if (kind == TERM_PRODUCT) {
      multiply(block, i);
    } else if (kind == TERM_ITEM) {
      load_items(block, i);
    }
  }
}

static void end_step(const struct block *block) {
  const struct outline *outline = &block->recurrence->outline;
  bool is_last = block->step + 1 == block->plan->steps;
  for (int32_t i = 0; i < list_length(outline, LENGTHS); i++) {
    if (is_last || !outline->records_last[i]) {
      store_rows(block, outline->records[i], stack_output(outline, i),
                 outline->records_last[i] ? 0 : block->step);
    }
  }
  for (int32_t i = 0; i < list_length(outline, STATES); i++) {
    if (is_last) {
      store_rows(block, outline->next_states[i], FIRST_STATE_OUTPUT + i, 0);
    } else {
      copy_term(block, outline->next_states[i], block->plan->block_rows, elements_of(block, i));
    }
  }
}

static void run_block(struct block *block) {
  const struct outline *outline = &block->recurrence->outline;
  for (int32_t i = 0; i < list_length(outline, STATES); i++) {
    load_rows(block, block->call->inputs[outline->first[STATES] + i], 0, elements_of(block, i));
  }
  for (block->step = 0; block->step < block->plan->steps; block->step++) {
    block->steps_since_ahead = block->step % block->plan->steps_ahead;
    if (block->steps_since_ahead == 0) {
      compute_terms(block, true);
    }
    compute_terms(block, false);
    end_step(block);
  }
}

static void run_blocks(void *context, int64_t task, int32_t worker) {
  const tfp_call *call = context;
  const struct recurrence_plan *plan = call->plan;
  struct block block = {call, call->state, plan,
                        scratch_at(call->scratch, worker * plan->worker_scratch)};
  int64_t end = share_start(plan->blocks, plan->tasks, task + 1);
  for (int64_t index = share_start(plan->blocks, plan->tasks, task); index < end; index++) {
    block.first_row = index * plan->block_rows;
    block.rows = min_i64(plan->block_rows, plan->rows - block.first_row);
    run_block(&block);
  }
}

static void clear_unwritten_items(const tfp_tensor *stack, int64_t written) {
  int64_t first = written * stack->dims[1] * stack->dims[2];
  if (first < stack->count) {
    memset((float *)stack->data + first, 0, (size_t)(stack->count - first) * sizeof(float));
  }
}

static tfp_code run_recurrence(tfp_call *call) {
  const struct outline *outline = &((const struct recurrence *)call->state)->outline;
  const struct recurrence_plan *plan = call->plan;
  *(int32_t *)call->outputs[STEPS_OUTPUT]->data = (int32_t)plan->steps;
  for (int32_t i = 0; i < list_length(outline, LENGTHS); i++) {
    clear_unwritten_items(call->outputs[stack_output(outline, i)],
                          outline->records_last[i] ? min_i64(1, plan->steps) : plan->steps);
  }
  for (int32_t i = 0; plan->steps == 0 && i < list_length(outline, STATES); i++) {
    const tfp_tensor *state = call->inputs[outline->first[STATES] + i];
    if (state->count != 0) {
      memcpy(call->outputs[FIRST_STATE_OUTPUT + i]->data, state->data,
             (size_t)state->count * sizeof(float));
    }
  }
  if (plan->tasks != 0) {
    run_tasks(call->pool, plan->tasks, run_blocks, call);
  }
  return TFP_OK;
}

static const struct cpu_op ops[] = {
    {CPU_OP(RECURRENCE,
            "limits: L * int32; lengths: K * int32; sequences: Q * float; states: S * float; "
            "constants: C * float",
            "steps: int32; final_states: S * float; stacks: K * float",
            "L: int >= 1; K: int >= 0; Q: int >= 1; S: int >= 1; C: int >= 0; cell: list(int); "
            "parameters: list(float); next_states: list(int); records: list(int); "
            "records_last: list(int)"),
     .op.infer = infer_recurrence, .kernel.create = create_recurrence,
     .kernel.plan = plan_recurrence, .kernel.run = run_recurrence},
};

const struct cpu_family recurrence_family = {CPU_OPS(ops)};
