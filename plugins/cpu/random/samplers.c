/* Samples from distributions whose parameters are the op's last inputs. */
#include "cpu/math/layout.h"
#include "cpu/math/tasks.h"
#include "cpu/random/families.h"
#include "cpu/random/source.h"
#include "cpu/random/variates.h"

enum { MOST_PARAMETERS = 4, VARIATE_COST = 16 * COST_SCALAR };

/* Where the parameters' shape, the batch, stands in the output's. */
enum batch_place {
  BATCH_APPENDED, /* after the shape input */
  BATCH_LAST,     /* at the end of the shape input */
  BATCH_FIRST,    /* it is a vector, along the first axis */
};

struct sampler {
  double (*variate)(struct dice *dice, const double *parameters);
  int32_t parameter_count;
  enum batch_place place;
  tfp_code (*check)(tfp_call *call, const double *parameters); /* optional */
};

struct job {
  const struct sampler *sampler;
  const tfp_tensor *const *parameters;
  const tfp_tensor *output;
  struct layout layout;
  int64_t batch;
  struct philox philox;
};

static const struct sampler *sampler_of(const tfp_call *call) {
  return ((const struct random_op *)call->data)->distribution;
}

static tfp_code read_batch(tfp_call *call, struct partial_shape *batch) {
  batch->rank = 0;
  for (int32_t i = call->input_count - sampler_of(call)->parameter_count; i < call->input_count;
       i++) {
    TRY(broadcast_shapes(call, shape_view(batch), shape_of(call->inputs[i]), &batch->rank,
                         batch->dims));
  }
  return TFP_OK;
}

static bool batch_fits(enum batch_place place, tfp_shape batch, tfp_shape shape) {
  if (batch.rank <= 0 || shape.rank == TFP_UNKNOWN_SIZE) {
    return true;
  }
  if (batch.rank > shape.rank) {
    return false;
  }
  if (place == BATCH_LAST) {
    return shapes_agree(batch, shape_tail(shape, shape.rank - batch.rank));
  }
  return batch.rank == 1 && (batch.dims[0] == 1 || shapes_agree(batch, (tfp_shape){1, shape.dims}));
}

static tfp_code infer_samples(tfp_call *call) {
  struct partial_shape shape;
  struct partial_shape batch;
  TRY(read_random_shape(call, &shape));
  TRY(read_batch(call, &batch));
  enum batch_place place = sampler_of(call)->place;
  if (place == BATCH_APPENDED) {
    TRY(shape_append(call, &shape, shape_view(&batch)));
  } else if (!batch_fits(place, shape_view(&batch), shape_view(&shape))) {
    return INVALID(call, "shape %s must %s with that of the parameters, %s",
                   view_text(shape_view(&shape)).text, place == BATCH_LAST ? "end" : "start",
                   view_text(shape_view(&batch)).text);
  }
  return set_shape(call, 0, shape_view(&shape));
}

static void read_parameters(const struct job *job, int64_t member, double *parameters) {
  for (int32_t i = 0; i < job->sampler->parameter_count; i++) {
    parameters[i] =
        real_at(job->parameters[i], layout_offset(&job->layout, i, job->layout.rank, member));
  }
}

/* Draws are numbered member by member of the batch, and each has its own stretch of blocks. */
static void draw_samples(void *context, int64_t first, int64_t end, int32_t worker) {
  (void)worker;
  const struct job *job = context;
  int64_t samples = job->output->count / job->batch;
  for (int64_t draw = first; draw < end; draw++) {
    double parameters[MOST_PARAMETERS];
    read_parameters(job, draw / samples, parameters);
    struct dice dice = {philox_after(job->philox, (uint64_t)draw * BLOCKS_PER_RESULT)};
    int64_t at =
        job->sampler->place == BATCH_FIRST ? draw : draw % samples * job->batch + draw / samples;
    set_real(job->output, at, job->sampler->variate(&dice, parameters));
  }
}

static tfp_code run_samples(tfp_call *call) {
  const struct sampler *sampler = sampler_of(call);
  struct job job = {sampler, call->inputs + call->input_count - sampler->parameter_count,
                    call->outputs[0]};
  if (job.output->count == 0) {
    return TFP_OK;
  }
  struct partial_shape batch;
  TRY(read_batch(call, &batch));
  job.batch = shape_count(shape_view(&batch));
  tfp_shape shapes[MOST_PARAMETERS];
  for (int32_t i = 0; i < sampler->parameter_count; i++) {
    shapes[i] = shape_of(job.parameters[i]);
  }
  TRY(layout_plan(call, shape_view(&batch), shapes, sampler->parameter_count, &job.layout));
  for (int64_t member = 0; sampler->check != NULL && member < job.batch; member++) {
    double parameters[MOST_PARAMETERS];
    read_parameters(&job, member, parameters);
    TRY(sampler->check(call, parameters));
  }
  TRY(take_blocks(call, (uint64_t)job.output->count * BLOCKS_PER_RESULT, &job.philox));
  struct division draws = divide_work(call, job.output->count, 1, VARIATE_COST);
  run_divided(call, &draws, draw_samples, &job);
  return TFP_OK;
}

static tfp_code check_bounded_normal(tfp_call *call, const double *parameters) {
  if (!(parameters[1] > 0 && parameters[2] < parameters[3])) {
    return INVALID(call, "the deviation %g must be positive, and minval %g below maxval %g",
                   parameters[1], parameters[2], parameters[3]);
  }
  return TFP_OK;
}

static const struct sampler gamma_appended = {gamma_variate, 1, BATCH_APPENDED};
static const struct sampler gamma_last = {gamma_variate, 1, BATCH_LAST};
static const struct sampler poisson_appended = {poisson_variate, 1, BATCH_APPENDED};
static const struct sampler poisson_last = {poisson_variate, 1, BATCH_LAST};
static const struct sampler binomial = {binomial_variate, 2, BATCH_LAST};
static const struct sampler normal_first = {bounded_normal_variate, 4, BATCH_FIRST,
                                            check_bounded_normal};
static const struct sampler normal_last = {bounded_normal_variate, 4, BATCH_LAST,
                                           check_bounded_normal};

#define SAMPLES .op.infer = infer_samples, .kernel.run = run_samples
#define REALS "{half, float, double}"
#define NUMBERS "{half, float, double, int32, int64}"
#define BINOMIAL_T "T: " NUMBERS " = DT_DOUBLE; dtype: " NUMBERS " = DT_INT64"

static const struct cpu_op ops[] = {
    {CPU_OP("ParameterizedTruncatedNormal",
            "shape: T; means: dtype; stdevs: dtype; minvals: dtype; maxvals: dtype",
            "output: dtype",
            SEED_ATTRS "dtype: {half, bfloat16, float, double}; T: {int32, int64}"),
     FROM_NODE(&normal_first), SAMPLES},
    {CPU_OP("RandomGamma", "shape: S; alpha: T", "output: T",
            SEED_ATTRS "S: {int32, int64}; T: " REALS),
     FROM_NODE(&gamma_appended), SAMPLES},
    {CPU_OP("RandomPoisson", "shape: S; rate: dtype", "output: dtype",
            SEED_ATTRS "S: {int32, int64}; dtype: " REALS),
     FROM_NODE(&poisson_appended), SAMPLES},
    {CPU_OP("RandomPoissonV2", "shape: S; rate: R", "output: dtype",
            SEED_ATTRS "S: {int32, int64}; R: " NUMBERS " = DT_DOUBLE; dtype: " NUMBERS
                       " = DT_INT64"),
     FROM_NODE(&poisson_appended), SAMPLES},
    {CPU_OP("StatefulRandomBinomial", VARIABLE_INPUTS "; shape: S; counts: T; probs: T",
            "output: dtype", "S: {int32, int64}; " BINOMIAL_T),
     FROM_VARIABLE(&binomial), SAMPLES},
    {CPU_OP("StatelessParameterizedTruncatedNormal",
            "shape: S; seed: Tseed; means: dtype; stddevs: dtype; minvals: dtype; maxvals: dtype",
            "output: dtype", "S: {int32, int64}; " SEED_T "; dtype: " REALS),
     FROM_SEED(&normal_last), SAMPLES},
    {CPU_OP("StatelessRandomBinomial", "shape: S; seed: Tseed; counts: T; probs: T",
            "output: dtype", "S: {int32, int64}; " SEED_T "; " BINOMIAL_T),
     FROM_SEED(&binomial), SAMPLES},
    {CPU_OP("StatelessRandomGammaV2", "shape: T; seed: Tseed; alpha: dtype", "output: dtype",
            "dtype: " REALS "; T: {int32, int64}; " SEED_T),
     FROM_SEED(&gamma_last), SAMPLES},
    {CPU_OP("StatelessRandomGammaV3", "shape: shape_dtype; " KEY_INPUTS "; alpha: dtype",
            "output: dtype", "dtype: " REALS "; shape_dtype: {int32, int64} = DT_INT32"),
     FROM_KEY(&gamma_last), SAMPLES},
    {CPU_OP("StatelessRandomPoisson", "shape: T; seed: Tseed; lam: Rtype", "output: dtype",
            "Rtype: " NUMBERS "; dtype: " NUMBERS "; T: {int32, int64}; " SEED_T),
     FROM_SEED(&poisson_last), SAMPLES},
};

const struct cpu_family samplers_family = {CPU_OPS(ops)};
