/* Random choices among things given: classes by their logits, and an order for rows. */
#include "cpu/random/families.h"
#include "cpu/random/source.h"

#include <math.h>

static tfp_code infer_multinomial(tfp_call *call) {
  TRY(check_source(call));
  TRY(expect_rank(call, 0, "logits", 2, 2));
  TRY(expect_rank(call, 1, "num_samples", 0, 0));
  if (dim_of(call->inputs[0], 1) == 0) {
    return INVALID(call, "logits of shape %s have no class to choose",
                   shape_text(call->inputs[0]).text);
  }
  int64_t samples = 0;
  TRY(read_int(call, 1, "num_samples", &samples));
  if (samples < 0 && samples != TFP_UNKNOWN_INT) {
    return INVALID(call, "num_samples must not be negative, but is %" PRId64, samples);
  }
  int64_t dims[] = {dim_of(call->inputs[0], 0), max_i64(samples, TFP_UNKNOWN_SIZE)};
  return host->call->set_shape(call, 0, 2, dims);
}

/* Running totals of a row's weights. A logit that is not finite has none. */
static void add_weights(const tfp_tensor *logits, int64_t row, double *totals) {
  int64_t classes = logits->dims[1];
  double highest = -INFINITY;
  for (int64_t i = 0; i < classes; i++) {
    totals[i] = real_at(logits, row * classes + i);
    highest = isfinite(totals[i]) && totals[i] > highest ? totals[i] : highest;
  }
  double total = 0;
  for (int64_t i = 0; i < classes; i++) {
    total += isfinite(totals[i]) ? exp(totals[i] - highest) : 0;
    totals[i] = total;
  }
}

static int64_t first_above(const double *totals, int64_t count, double value) {
  int64_t low = 0;
  while (low < count) {
    int64_t middle = low + (count - low) / 2;
    if (totals[middle] > value) {
      count = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

static tfp_code run_multinomial(tfp_call *call) {
  const tfp_tensor *logits = call->inputs[0];
  const tfp_tensor *output = call->outputs[0];
  if (output->count == 0) {
    return TFP_OK;
  }
  int64_t classes = logits->dims[1];
  int64_t samples = output->dims[1];
  double *totals = host->call->allocate(call, (uint64_t)classes * sizeof *totals);
  if (totals == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  uint64_t results = output->dims[0] * round_up(samples, 4) * (logits->dtype == TFP_DOUBLE ? 2 : 1);
  struct stream stream = {0};
  TRY(take_blocks(call, results * BLOCKS_PER_RESULT, &stream.philox));
  for (int64_t i = 0; i < output->count; i++) {
    if (i % samples == 0) {
      add_weights(logits, i / samples, totals);
    }
    uint32_t words[2];
    words[0] = next_word(&stream);
    words[1] = next_word(&stream);
    index_set(output, i, first_above(totals, classes, unit_double(words) * totals[classes - 1]));
  }
  return TFP_OK;
}

static tfp_code infer_shuffle(tfp_call *call) {
  TRY(check_source(call));
  return infer_like_input(call);
}

/* Fisher and Yates's shuffle. */
static tfp_code run_shuffle(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  if (input->count == 0) {
    return TFP_OK;
  }
  int64_t rows = input->rank == 0 ? 1 : input->dims[0];
  int64_t width = input->count / rows;
  int64_t *order = host->call->allocate(call, (uint64_t)rows * sizeof *order);
  if (order == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  struct stream stream = {0};
  TRY(take_blocks(call, (uint64_t)divide_up(rows - 1, BLOCK_WORDS), &stream.philox));
  for (int64_t row = 0; row < rows; row++) {
    order[row] = row;
  }
  for (int64_t row = 0; row < rows; row++) {
    int64_t chosen = row + next_word(&stream) % (rows - row);
    TRY(host->tensor->copy_elements(input->dtype, element_at(call->outputs[0], row * width),
                                    element_at(input, order[chosen] * width), width, call->status));
    order[chosen] = order[row];
  }
  return TFP_OK;
}

#define MULTINOMIAL                                                                                \
  .op.infer = infer_multinomial, .kernel.types = FLOAT_TYPES, .kernel.run = run_multinomial
#define CLASS_T "output_dtype: {int32, int64} = DT_INT64"
#define SHUFFLE .op.infer = infer_shuffle, .kernel.run = run_shuffle

static const struct cpu_op ops[] = {
    {CPU_OP("Multinomial", "logits: T; num_samples: int32", "output: output_dtype",
            SEED_ATTRS "T: realnumbertype; " CLASS_T),
     FROM_NODE(NULL), MULTINOMIAL},
    {CPU_OP("RandomShuffle", "value: T", "output: T", SEED_ATTRS "T: type"), FROM_NODE(NULL),
     SHUFFLE},
    {CPU_OP("StatelessMultinomial", "logits: T; num_samples: int32; seed: Tseed",
            "output: output_dtype", "T: realnumbertype; " SEED_T "; " CLASS_T),
     RANDOM_OP(0, SOURCE_SEED, 2, 0, NULL), MULTINOMIAL},
    {CPU_OP("StatelessShuffle", "value: T; " KEY_INPUTS, "output: T", "T: type"), FROM_KEY(NULL),
     SHUFFLE},
};

const struct cpu_family choices_family = {CPU_OPS(ops)};
