/* Tensors of uniform and normal numbers. Each block of words gives four elements, or two of 64
 * bits, so any part of a tensor can be drawn without the rest. */
#include "cpu/math/convert.h"
#include "cpu/math/tasks.h"
#include "cpu/random/families.h"
#include "cpu/random/source.h"

#include <math.h>

enum { BATCH_BLOCKS = 64, BATCH_WORDS = BATCH_BLOCKS * BLOCK_WORDS };

/* Half and bfloat16 are drawn as floats. */
union batch {
  uint32_t words[BATCH_WORDS];
  uint64_t longs[BATCH_WORDS / 2];
  float floats[BATCH_WORDS];
  double doubles[BATCH_WORDS / 2];
};

struct job {
  const struct distribution *distribution;
  const tfp_tensor *output;
  bool is_64_bits;
  struct philox philox;
  /* For bounded integers. */
  uint64_t lowest;
  uint64_t range;
};

struct distribution {
  void (*draw)(const struct job *job, int64_t first_block, int64_t blocks, union batch *batch);
  bool is_bounded;
};

static void draw_bits(const struct job *job, int64_t first, int64_t blocks, union batch *batch) {
  struct philox philox = philox_after(job->philox, (uint64_t)first);
  philox_draw(&philox, batch->words, blocks);
}

static void draw_integers(const struct job *job, int64_t first, int64_t blocks,
                          union batch *batch) {
  draw_bits(job, first, blocks, batch);
  if (job->is_64_bits) {
    for (int64_t i = 0; i < blocks * 2; i++) {
      batch->longs[i] = job->lowest + batch->longs[i] % job->range;
    }
    return;
  }
  for (int64_t i = 0; i < blocks * BLOCK_WORDS; i++) {
    batch->words[i] = (uint32_t)job->lowest + batch->words[i] % (uint32_t)job->range;
  }
}

static void draw_uniform(const struct job *job, int64_t first, int64_t blocks, union batch *batch) {
  draw_bits(job, first, blocks, batch);
  if (job->is_64_bits) {
    for (int64_t i = 0; i < blocks * 2; i++) {
      batch->doubles[i] = unit_double(&batch->words[2 * i]);
    }
    return;
  }
  static const int fraction_bits[] = {[TFP_FLOAT] = 23, [TFP_HALF] = 10, [TFP_BFLOAT16] = 7};
  int unused_bits = 23 - fraction_bits[job->output->dtype];
  for (int64_t i = 0; i < blocks * BLOCK_WORDS; i++) {
    batch->floats[i] = unit_float(batch->words[i] << unused_bits, 23);
  }
}

static void draw_normal(const struct job *job, int64_t first, int64_t blocks, union batch *batch) {
  union batch bits;
  draw_bits(job, first, blocks, &bits);
  for (int64_t i = 0; i < blocks; i++) {
    const uint32_t *words = &bits.words[i * BLOCK_WORDS];
    if (job->is_64_bits) {
      normal_doubles(words, &batch->doubles[2 * i]);
    } else {
      normal_floats(words, &batch->floats[4 * i]);
      normal_floats(words + 2, &batch->floats[4 * i + 2]);
    }
  }
}

/* Each block's elements are the first within two deviations, from a stretch of their own. */
static void draw_truncated(const struct job *job, int64_t first, int64_t blocks,
                           union batch *batch) {
  int64_t per_block = job->is_64_bits ? 2 : 4;
  for (int64_t block = 0; block < blocks; block++) {
    int64_t next_try = (first + block) * per_block * (BLOCKS_PER_RESULT / BLOCK_WORDS);
    int64_t end = (block + 1) * per_block;
    for (int64_t at = end - per_block; at < end;) {
      union batch tries;
      draw_normal(job, next_try++, 1, &tries);
      for (int64_t i = 0; i < per_block && at < end; i++) {
        if (job->is_64_bits) {
          batch->doubles[at] = tries.doubles[i];
          at += fabs(tries.doubles[i]) < 2;
        } else {
          batch->floats[at] = tries.floats[i];
          at += fabsf(tries.floats[i]) < 2;
        }
      }
    }
  }
}

static void fill_blocks(void *context, int64_t first, int64_t end, int32_t worker) {
  (void)worker;
  const struct job *job = context;
  int32_t size = type_size(job->output->dtype);
  element_loop narrow = size == 2 ? conversion_loop(TFP_FLOAT, job->output->dtype) : NULL;
  int64_t per_block = job->is_64_bits ? 2 : 4;
  for (; first < end; first += BATCH_BLOCKS) {
    union batch batch;
    int64_t blocks = min_i64(BATCH_BLOCKS, end - first);
    job->distribution->draw(job, first, blocks, &batch);
    convert_elements(narrow, size, element_at(job->output, first * per_block), &batch,
                     min_i64(blocks * per_block, job->output->count - first * per_block));
  }
}

static tfp_code read_bounds(tfp_call *call, struct job *job) {
  int64_t low = index_at(call->inputs[call->input_count - 2], 0);
  int64_t high = index_at(call->inputs[call->input_count - 1], 0);
  if (job->output->dtype == TFP_UINT64 && (uint64_t)low >= (uint64_t)high) {
    return INVALID(call, "minval %" PRIu64 " must be below maxval %" PRIu64, (uint64_t)low,
                   (uint64_t)high);
  }
  if (job->output->dtype != TFP_UINT64 && low >= high) {
    return INVALID(call, "minval %" PRId64 " must be below maxval %" PRId64, low, high);
  }
  job->lowest = (uint64_t)low;
  job->range = (uint64_t)high - (uint64_t)low;
  return TFP_OK;
}

static tfp_code run_fill(tfp_call *call) {
  const struct random_op *op = call->data;
  const tfp_tensor *output = call->outputs[0];
  struct job job = {op->distribution, output, element_size(output) == 8};
  if (job.distribution->is_bounded && output->count > 0) {
    TRY(read_bounds(call, &job));
  }
  TRY(take_blocks(call, (uint64_t)output->count * BLOCKS_PER_RESULT, &job.philox));
  struct division blocks =
      divide_work(call, divide_up(output->count, job.is_64_bits ? 2 : 4), BLOCK_WORDS, COST_SCALAR);
  run_divided(call, &blocks, fill_blocks, &job);
  return TFP_OK;
}

static tfp_code infer_fill(tfp_call *call) {
  const struct random_op *op = call->data;
  const struct distribution *distribution = op->distribution;
  if (distribution->is_bounded) {
    TRY(expect_rank(call, call->input_count - 2, "minval", 0, 0));
    TRY(expect_rank(call, call->input_count - 1, "maxval", 0, 0));
  }
  struct partial_shape shape;
  TRY(read_random_shape(call, &shape));
  return set_shape(call, 0, shape_view(&shape));
}

static const struct distribution bits = {draw_bits};
static const struct distribution integers = {draw_integers, .is_bounded = true};
static const struct distribution uniform = {draw_uniform};
static const struct distribution normal = {draw_normal};
static const struct distribution truncated = {draw_truncated};

#define FILLS(attr, kernel_types)                                                                  \
  .op.infer = infer_fill, .kernel.type_attr = (attr), .kernel.types = (kernel_types),              \
  .kernel.run = run_fill
#define FILLS_INTEGERS FILLS("dtype", INDEX_TYPES | TYPE(UINT32) | TYPE(UINT64))
#define REAL_DTYPE "dtype: {half, bfloat16, float, double}"
#define INTEGER_DTYPE "dtype: {int32, int64, uint32, uint64}"
#define BOUNDS "; minval: dtype; maxval: dtype"
#define KEYED_INPUTS "shape: Tshape; " KEY_INPUTS
#define KEYED_SHAPE_T "; Tshape: {int32, int64} = DT_INT32"
#define GENERATOR(name, more_inputs, dtype)                                                        \
  CPU_OP(name, VARIABLE_INPUTS "; shape: shape_dtype" more_inputs, "output: dtype",                \
         "dtype: type = " dtype "; shape_dtype: type = DT_INT64")

#define NODE_REALS(name, what)                                                                     \
  CPU_OP(name, "shape: T", "output: dtype", SEED_ATTRS REAL_DTYPE "; T: {int32, int64}"),          \
      FROM_NODE(what), FILLS("dtype", FLOAT_TYPES)
#define SEED_REALS(name, what)                                                                     \
  CPU_OP(name, "shape: T; seed: Tseed", "output: dtype",                                           \
         REAL_DTYPE " = DT_FLOAT; T: {int32, int64} = DT_INT32; " SEED_T),                         \
      FROM_SEED(what), FILLS("dtype", FLOAT_TYPES)
#define KEY_REALS(name, what)                                                                      \
  CPU_OP(name, KEYED_INPUTS, "output: dtype", REAL_DTYPE " = DT_FLOAT" KEYED_SHAPE_T),             \
      FROM_KEY(what), FILLS("dtype", FLOAT_TYPES)
#define VARIABLE_REALS(name, what)                                                                 \
  GENERATOR(name, "", "DT_FLOAT"), FROM_VARIABLE(what), FILLS("dtype", FLOAT_TYPES)

static const struct cpu_op ops[] = {
    {NODE_REALS("RandomStandardNormal", &normal)},
    {NODE_REALS("RandomUniform", &uniform)},
    {NODE_REALS("TruncatedNormal", &truncated)},
    {CPU_OP("RandomUniformInt", "shape: T; minval: Tout; maxval: Tout", "output: Tout",
            SEED_ATTRS "Tout: {int32, int64}; T: {int32, int64}"),
     FROM_NODE(&integers), FILLS("Tout", INDEX_TYPES)},

    {SEED_REALS("StatelessRandomNormal", &normal)},
    {SEED_REALS("StatelessRandomUniform", &uniform)},
    {SEED_REALS("StatelessTruncatedNormal", &truncated)},
    {CPU_OP("StatelessRandomUniformInt", "shape: T; seed: Tseed" BOUNDS, "output: dtype",
            "dtype: {int32, int64}; T: {int32, int64}; " SEED_T),
     FROM_SEED(&integers), FILLS("dtype", INDEX_TYPES)},
    {CPU_OP("StatelessRandomUniformFullInt", "shape: T; seed: Tseed", "output: dtype",
            INTEGER_DTYPE " = DT_UINT64; T: {int32, int64} = DT_INT32; Tseed: {int32, int64, "
                          "uint32, uint64} = DT_INT64"),
     FROM_SEED(&bits), FILLS_INTEGERS},

    {KEY_REALS("StatelessRandomNormalV2", &normal)},
    {KEY_REALS("StatelessRandomUniformV2", &uniform)},
    {KEY_REALS("StatelessTruncatedNormalV2", &truncated)},
    {CPU_OP("StatelessRandomUniformIntV2", KEYED_INPUTS BOUNDS, "output: dtype",
            INTEGER_DTYPE KEYED_SHAPE_T),
     FROM_KEY(&integers), FILLS_INTEGERS},
    {CPU_OP("StatelessRandomUniformFullIntV2", KEYED_INPUTS, "output: dtype",
            INTEGER_DTYPE " = DT_UINT64" KEYED_SHAPE_T),
     FROM_KEY(&bits), FILLS_INTEGERS},

    {VARIABLE_REALS("StatefulStandardNormalV2", &normal)},
    {VARIABLE_REALS("StatefulUniform", &uniform)},
    {VARIABLE_REALS("StatefulTruncatedNormal", &truncated)},
    {GENERATOR("StatefulUniformInt", BOUNDS, "DT_INT64"), FROM_VARIABLE(&integers), FILLS_INTEGERS},
    {GENERATOR("StatefulUniformFullInt", "", "DT_UINT64"), FROM_VARIABLE(&bits), FILLS_INTEGERS},
};

const struct cpu_family fills_family = {CPU_OPS(ops)};
