/* The LSTM and GRU cells that TensorFlow 1 graphs have as single ops. */
#include "cpu/dense/multiplier.h"
#include "cpu/math/loop.h"
#include "cpu/sequence/families.h"
#include "cpu/vision/views.h"

#include <string.h>

/* The `data` of an op and its kernel. */
struct cell_form {
  int32_t x; /* the first input after any sequence length */
  int32_t weights;
  int32_t weight_count;
  bool forgets_second; /* the order of an LSTM's gates: input, forget, cell, output */
};

/* Constant weights are packed once. */
static tfp_code pack_weights(tfp_call *call, const float *values, const tfp_tensor *weights,
                             struct packed_matrix *packed) {
  TRY(matrix_reserve(call, weights->dims[0], weights->dims[1], 1, packed));
  matrix_pack(packed, values, weights->dims[1], call->pool);
  return TFP_OK;
}

static tfp_code create_cell(tfp_call *call) {
  const struct cell_form *form = call->data;
  struct packed_matrix *packed = call->state =
      zeroed_array(call, form->weight_count, sizeof *packed);
  if (packed == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  for (int32_t i = 0; i < form->weight_count; i++) {
    const tfp_tensor *weights = host->call->input_value(call, form->weights + i);
    if (weights != NULL && weights->dtype == TFP_FLOAT && weights->rank == 2) {
      TRY(pack_weights(call, weights->data, weights, &packed[i]));
    }
  }
  return TFP_OK;
}

struct cell {
  struct views views;
  int64_t batch;
  int64_t features;
  int64_t units;
  float *joined; /* [batch, features + units] */
  float *gates;  /* [batch, the columns of the first weights] */
  struct multiplier multipliers[2];
};

static tfp_code open_cell(tfp_call *call, struct cell *cell) {
  const struct cell_form *form = call->data;
  const struct packed_matrix *packed = call->state;
  *cell = (struct cell){{TFP_FLOAT, FIRST(call->input_count) & ~FIRST(form->x),
                         FIRST(call->output_count), .starts_at_zero = form->x > 0},
                        dim_of(call->inputs[form->x], -2),
                        dim_of(call->inputs[form->x], -1),
                        dim_of(call->outputs[0], -1)};
  TRY(views_open(call, &cell->views));
  for (int32_t i = 0; i < form->weight_count; i++) {
    struct multiplier *multiplier = &cell->multipliers[i];
    multiplier->right = packed[i];
    if (packed[i].data == NULL) {
      TRY(pack_weights(call, cell->views.in[form->weights + i], call->inputs[form->weights + i],
                       &multiplier->right));
    }
    TRY(multiplier_prepare(call, cell->batch, multiplier));
  }
  cell->joined = call_table(call, cell->batch, cell->features + cell->units, sizeof(float));
  cell->gates = call_table(call, cell->batch, cell->multipliers[0].right.columns, sizeof(float));
  return cell->joined == NULL || cell->gates == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

/* result = [x, h] * weights + bias */
static void project(const struct cell *cell, const struct multiplier *multiplier, const float *x,
                    const float *h, const float *bias, float *result) {
  int64_t width = cell->features + cell->units;
  int64_t columns = multiplier->right.columns;
  for (int64_t row = 0; row < cell->batch; row++) {
    float *joined = cell->joined + row * width;
    memcpy(joined, x + row * cell->features, (size_t)cell->features * sizeof *x);
    memcpy(joined + cell->features, h + row * cell->units, (size_t)cell->units * sizeof *h);
    memcpy(result + row * columns, bias, (size_t)columns * sizeof *bias);
  }
  multiplier_add(multiplier, cell->joined, width, result, columns);
}

static int64_t scaled_size(int64_t size, int64_t factor) {
  return size == ANY || size > INT64_MAX / factor ? ANY : size * factor;
}

/* Checks x and the states after it, and gives the rows that the weights must have. */
static tfp_code read_states(tfp_call *call, int64_t *batch, int64_t *units, int64_t *rows) {
  const struct cell_form *form = call->data;
  TRY(expect_rank(call, form->x, "x", 2 + form->x, 2 + form->x));
  *batch = dim_of(call->inputs[form->x], -2);
  *rows = dim_of(call->inputs[form->x], -1);
  *units = ANY;
  for (int32_t i = form->x + 1; i < form->weights; i++) {
    TRY(expect_dims(call, i, "the previous state", DIMS(*batch, *units)));
    merge_dim(batch, dim_of(call->inputs[i], 0));
    merge_dim(units, dim_of(call->inputs[i], 1));
  }
  return dim_add(call, rows, *units);
}

enum {
  LSTM_X,
  LSTM_CELL,
  LSTM_HIDDEN,
  LSTM_WEIGHTS,
  PEEP_INPUT,
  PEEP_FORGET,
  PEEP_OUTPUT,
  LSTM_BIAS
};
enum { INPUT_GATE, CELL, FORGET_GATE, OUTPUT_GATE, CANDIDATE, SQUASHED_CELL, HIDDEN, LSTM_OUTPUTS };

static tfp_code infer_lstm(tfp_call *call) {
  const struct cell_form *form = call->data;
  int64_t dims[3];
  int64_t rows;
  TRY(form->x > 0 ? expect_scalar(call, 0, "seq_len_max") : TFP_OK);
  TRY(read_states(call, &dims[1], &dims[2], &rows));
  dims[0] = dim_of(call->inputs[form->x], 0);
  TRY(expect_dims(call, form->weights, "w", DIMS(rows, scaled_size(dims[2], 4))));
  TRY(expect_dims(call, form->x + LSTM_BIAS, "b", DIMS(scaled_size(dims[2], 4))));
  bool peeps = attr_int(call->attrs, "use_peephole");
  for (int32_t i = PEEP_INPUT; i <= PEEP_OUTPUT; i++) {
    TRY(expect_dims(call, form->x + i, "each peephole", DIMS(peeps ? dims[2] : ANY)));
  }
  for (int32_t i = 0; i < LSTM_OUTPUTS; i++) {
    TRY(set_dims(call, i, 2 + form->x, dims + 1 - form->x));
  }
  return TFP_OK;
}

struct lstm {
  struct cell cell;
  const float *const *in; /* from x on */
  bool forgets_second;
  bool peeps;
  float forget_bias;
  float clip;
};

static void open_gate(const struct lstm *lstm, float *gate, float *sums, int32_t peephole,
                      const float *state) {
  for (int64_t i = 0; lstm->peeps && i < lstm->cell.units; i++) {
    sums[i] += lstm->in[peephole][i] * state[i];
  }
  apply_loop(VECTOR_SIGMOID, gate, sums, NULL, lstm->cell.units);
}

/* `at` is the row's place in each output. */
static void advance_row(const struct lstm *lstm, float *gates, const float *before, int64_t at) {
  int64_t units = lstm->cell.units;
  float *out[LSTM_OUTPUTS];
  for (int32_t i = 0; i < LSTM_OUTPUTS; i++) {
    out[i] = (float *)lstm->cell.views.out[i] + at;
  }
  float *forget = gates + (lstm->forgets_second ? 1 : 2) * units;
  for (int64_t i = 0; i < units; i++) {
    forget[i] += lstm->forget_bias;
  }
  open_gate(lstm, out[INPUT_GATE], gates, PEEP_INPUT, before);
  open_gate(lstm, out[FORGET_GATE], forget, PEEP_FORGET, before);
  apply_loop(VECTOR_TANH, out[CANDIDATE], gates + (lstm->forgets_second ? 2 : 1) * units, NULL,
             units);
  for (int64_t i = 0; i < units; i++) {
    float state = out[CANDIDATE][i] * out[INPUT_GATE][i] + before[i] * out[FORGET_GATE][i];
    out[CELL][i] =
        lstm->clip > 0 && fabsf(state) > lstm->clip ? copysignf(lstm->clip, state) : state;
  }
  apply_loop(VECTOR_TANH, out[SQUASHED_CELL], out[CELL], NULL, units);
  open_gate(lstm, out[OUTPUT_GATE], gates + 3 * units, PEEP_OUTPUT, out[CELL]);
  apply_loop(VECTOR_MULTIPLY, out[HIDDEN], out[SQUASHED_CELL], out[OUTPUT_GATE], units);
}

static tfp_code run_lstm(tfp_call *call) {
  const struct cell_form *form = call->data;
  int64_t steps = form->x > 0 ? index_at(call->inputs[0], 0) : 1;
  if (form->x > 0 && (steps < 0 || steps > call->inputs[1]->dims[0])) {
    return INVALID(call, "seq_len_max is %" PRId64 ", but x has shape %s", steps,
                   shape_text(call->inputs[1]).text);
  }
  if (call->outputs[0]->count == 0) {
    return TFP_OK;
  }
  struct lstm lstm = {.forgets_second = form->forgets_second,
                      .peeps = attr_int(call->attrs, "use_peephole"),
                      .forget_bias =
                          form->forgets_second ? 0 : attr_float(call->attrs, "forget_bias"),
                      .clip = attr_float(call->attrs, "cell_clip")};
  const struct cell *cell = &lstm.cell;
  TRY(open_cell(call, &lstm.cell));
  const float *in[LSTM_BIAS + 1];
  for (int32_t i = 0; i <= LSTM_BIAS; i++) {
    in[i] = cell->views.in[form->x + i];
  }
  lstm.in = in;
  for (int64_t step = 0; step < steps; step++) {
    int64_t at = step * cell->batch * cell->units;
    project(cell, cell->multipliers, in[LSTM_X], in[LSTM_HIDDEN], in[LSTM_BIAS], cell->gates);
    for (int64_t row = 0; row < cell->batch * cell->units; row += cell->units) {
      advance_row(&lstm, cell->gates + 4 * row, in[LSTM_CELL] + row, at + row);
    }
    in[LSTM_X] += cell->batch * cell->features;
    in[LSTM_CELL] = (const float *)cell->views.out[CELL] + at;
    in[LSTM_HIDDEN] = (const float *)cell->views.out[HIDDEN] + at;
  }
  return views_close(call, &cell->views);
}

enum { GRU_X, GRU_HIDDEN, GATE_WEIGHTS, CANDIDATE_WEIGHTS, GATE_BIAS, CANDIDATE_BIAS };

static tfp_code infer_gru(tfp_call *call) {
  int64_t dims[2];
  int64_t rows;
  TRY(read_states(call, &dims[0], &dims[1], &rows));
  TRY(expect_dims(call, GATE_WEIGHTS, "w_ru", DIMS(rows, scaled_size(dims[1], 2))));
  TRY(expect_dims(call, CANDIDATE_WEIGHTS, "w_c", DIMS(rows, dims[1])));
  TRY(expect_dims(call, GATE_BIAS, "b_ru", DIMS(scaled_size(dims[1], 2))));
  TRY(expect_dims(call, CANDIDATE_BIAS, "b_c", DIMS(dims[1])));
  for (int32_t i = 0; i < call->output_count; i++) {
    TRY(set_dims(call, i, 2, dims));
  }
  return TFP_OK;
}

static tfp_code run_gru(tfp_call *call) {
  int64_t count = call->outputs[0]->count;
  if (count == 0) {
    return TFP_OK;
  }
  struct cell cell;
  TRY(open_cell(call, &cell));
  const void *const *in = cell.views.in;
  const float *before = in[GRU_HIDDEN];
  float *reset = cell.views.out[0];
  float *update = cell.views.out[1];
  float *candidate = cell.views.out[2];
  float *hidden = cell.views.out[3];
  project(&cell, &cell.multipliers[0], in[GRU_X], before, in[GATE_BIAS], cell.gates);
  for (int64_t row = 0; row < count; row += cell.units) {
    apply_loop(VECTOR_SIGMOID, reset + row, cell.gates + 2 * row, NULL, cell.units);
    apply_loop(VECTOR_SIGMOID, update + row, cell.gates + 2 * row + cell.units, NULL, cell.units);
  }
  apply_loop(VECTOR_MULTIPLY, hidden, before, reset, count);
  project(&cell, &cell.multipliers[1], in[GRU_X], hidden, in[CANDIDATE_BIAS], candidate);
  apply_loop(VECTOR_TANH, candidate, candidate, NULL, count);
  for (int64_t i = 0; i < count; i++) {
    hidden[i] = update[i] * (before[i] - candidate[i]) + candidate[i];
  }
  return views_close(call, &cell.views);
}

static const struct cell_form lstm_step = {0, LSTM_WEIGHTS, 1};
static const struct cell_form lstm_sequence = {1, 1 + LSTM_WEIGHTS, 1};
static const struct cell_form lstm_sequence_v2 = {1, 1 + LSTM_WEIGHTS, 1, true};
static const struct cell_form gru_step = {0, GATE_WEIGHTS, 2};

#define CELL_OP(form, kind)                                                                        \
  .op.data = &(form), .op.infer = infer_##kind, .kernel.data = &(form),                            \
  .kernel.create = create_cell, .kernel.run = run_##kind
#define LSTM_OP(name, length, attrs)                                                               \
  CPU_OP(name, length "x: T; cs_prev: T; h_prev: T; w: T; wci: T; wcf: T; wco: T; b: T",           \
         "i: T; cs: T; f: T; o: T; ci: T; co: T; h: T",                                            \
         attrs "; use_peephole: bool = false; T: {half, float}")
#define FIRST_ATTRS "forget_bias: float = 1; cell_clip: float = 3"

static const struct cpu_op ops[] = {
    {LSTM_OP("BlockLSTM", "seq_len_max: int64; ", FIRST_ATTRS), CELL_OP(lstm_sequence, lstm)},
    {LSTM_OP("BlockLSTMV2", "seq_len_max: int64; ", "cell_clip: float = 0"),
     CELL_OP(lstm_sequence_v2, lstm)},
    {CPU_OP("GRUBlockCell", "x: T; h_prev: T; w_ru: T; w_c: T; b_ru: T; b_c: T",
            "r: T; u: T; c: T; h: T", "T: {float}"),
     CELL_OP(gru_step, gru)},
    {LSTM_OP("LSTMBlockCell", "", FIRST_ATTRS), CELL_OP(lstm_step, lstm)},
};

const struct cpu_family cells_family = {CPU_OPS(ops)};
