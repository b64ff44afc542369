/* The gradients of pools, and the max pool that says where it found each maximum. */
#include "cpu/training/backward.h"
#include "cpu/vision/families.h"
#include "cpu/vision/taps.h"
#include "cpu/vision/views.h"
#include "sdk/pooling.h"

/* The gradient's place among the inputs, of a max pool, an average pool and a pool with argmax. */
enum { MAXIMUM_GRADIENT = 2, AVERAGE_GRADIENT = 1, INDEXED_GRADIENT = 1, ARGMAX = 2 };

/* The `data` of an op and its kernel. */
struct variant {
  struct pooling_form form;
  /* It takes a gradient of the input's shape to one of the output's. */
  bool is_second_order;
};

struct pool_job {
  const tfp_call *call;
  struct pooling pooling;
  int64_t source_dims[IMAGE_MAX_RANK];
  int64_t result_dims[IMAGE_MAX_RANK];
  int64_t image_size; /* what an argmax counts within, or 0 for the whole batch */
  struct views views;
  bool is_vectorised;
};

static tfp_code resolve(tfp_call *call, struct pool_job *job) {
  const struct pooling_form *form = call->data;
  job->call = call;
  if (form->averages) {
    TRY(read_sizes(call, 0, "orig_input_shape", form->rank, 0, job->source_dims));
  } else {
    TRY(expect_rank(call, 0, "the input", form->rank, form->rank));
    for (int32_t i = 0; i < form->rank; i++) {
      job->source_dims[i] = dim_of(call->inputs[0], i);
    }
  }
  TRY(pooling_resolve_over(call, job->source_dims, &job->pooling));
  if (job->pooling.channel_window > 1) {
    return FAIL(call->status, TFP_UNIMPLEMENTED, "ksize must be 1 for the channels");
  }
  image_to_dims(&job->pooling.window, &job->pooling.result, job->result_dims);
  if (!attr_int_or(call->attrs, "include_batch_in_index", true)) {
    job->image_size = dims_product(job->source_dims, 1, form->rank);
  }
  return TFP_OK;
}

static tfp_code infer_gradient(tfp_call *call, int32_t gradient, int32_t other, const char *what) {
  const struct variant *variant = call->data;
  int32_t rank = variant->form.rank;
  struct pool_job job = {0};
  TRY(resolve(call, &job));
  bool is_reversed = variant->is_second_order;
  TRY(expect_dims(call, gradient, "grad", rank, is_reversed ? job.source_dims : job.result_dims));
  TRY(what == NULL ? TFP_OK : expect_dims(call, other, what, rank, job.result_dims));
  return host->call->set_shape(call, 0, rank, is_reversed ? job.result_dims : job.source_dims);
}

static tfp_code infer_maximum(tfp_call *call) {
  return infer_gradient(call, MAXIMUM_GRADIENT, 1, "orig_output");
}

static tfp_code infer_average(tfp_call *call) {
  return infer_gradient(call, AVERAGE_GRADIENT, 0, NULL);
}

static tfp_code infer_indexed(tfp_call *call) {
  return infer_gradient(call, INDEXED_GRADIENT, ARGMAX, "argmax");
}

static tfp_code infer_argmax(tfp_call *call) {
  struct pool_job job = {0};
  TRY(resolve(call, &job));
  TRY(host->call->set_shape(call, 0, 4, job.result_dims));
  return host->call->set_shape(call, 1, 4, job.result_dims);
}

static inline double viewed_at(const struct views *views, int32_t input, int64_t at) {
  return views->dtype == TFP_FLOAT ? ((const float *)views->in[input])[at]
                                   : ((const double *)views->in[input])[at];
}

static inline void add_real(const struct views *views, int64_t at, double value) {
  if (views->dtype == TFP_FLOAT) {
    ((float *)views->out[0])[at] += (float)value;
  } else {
    ((double *)views->out[0])[at] += value;
  }
}

/* Where the input has the first maximum of a window that has taps. */
static inline int64_t find_maximum(const struct pool_job *job, const struct place *place,
                                   int64_t channel) {
  int64_t channels = job->pooling.source.channels;
  int64_t winner = place->taps[0].pixel;
  double best = viewed_at(&job->views, 0, winner * channels + channel);
  for (int64_t i = 1; i < place->tap_count; i++) {
    int64_t pixel = place->taps[i].pixel;
    double value = viewed_at(&job->views, 0, pixel * channels + channel);
    winner += (pixel - winner) * (value > best);
    best = value > best ? value : best;
  }
  return winner * channels + channel;
}

static void route_gradient(const void *context, const struct place *place) {
  const struct pool_job *job = context;
  bool is_reversed = ((const struct variant *)job->call->data)->is_second_order;
  int64_t channels = job->pooling.source.channels;
  for (int64_t channel = 0; place->tap_count != 0 && channel < channels; channel++) {
    int64_t source = find_maximum(job, place, channel);
    int64_t result = place->pixel * channels + channel;
    add_real(&job->views, is_reversed ? result : source,
             viewed_at(&job->views, MAXIMUM_GRADIENT, is_reversed ? source : result));
  }
}

static void spread_gradient(const void *context, const struct place *place) {
  const struct pool_job *job = context;
  const struct views *views = &job->views;
  int64_t channels = job->pooling.source.channels;
  int64_t from = place->pixel * channels;
  for (int64_t i = 0; i < place->tap_count; i++) {
    int64_t to = place->taps[i].pixel * channels;
    if (views->dtype == TFP_FLOAT) {
      add_scaled((float *)views->out[0] + to, (const float *)views->in[AVERAGE_GRADIENT] + from,
                 1 / (float)place->tap_count, channels);
      continue;
    }
    for (int64_t channel = 0; channel < channels; channel++) {
      add_real(views, to + channel,
               viewed_at(views, AVERAGE_GRADIENT, from + channel) / (double)place->tap_count);
    }
  }
}

static void record_maximum(const void *context, const struct place *place) {
  const struct pool_job *job = context;
  int64_t channels = job->pooling.source.channels;
  for (int64_t channel = 0; channel < channels; channel++) {
    int64_t source = find_maximum(job, place, channel);
    int64_t result = place->pixel * channels + channel;
    add_real(&job->views, result, viewed_at(&job->views, 0, source));
    index_set(job->call->outputs[1], result,
              job->image_size == 0 ? source : source % job->image_size);
  }
}

static tfp_code open_job(tfp_call *call, uint32_t inputs, struct pool_job *job) {
  TRY(resolve(call, job));
  bool fits_float = TFP_TYPE_BIT(call->outputs[0]->dtype) & (FLOAT_TYPES & ~TYPE(DOUBLE));
  job->is_vectorised = fits_float && (inputs & ONLY(MAXIMUM_GRADIENT)) != 0 &&
                       !((const struct variant *)call->data)->is_second_order &&
                       call->outputs[0]->count != 0 && max_pool_gradient_suits(&job->pooling);
  uint32_t moved = job->pooling.window.channels_first ? ~0U : 0;
  job->views = (struct views){
      fits_float ? TFP_FLOAT : TFP_DOUBLE, inputs, FIRST(1), moved, moved, !job->is_vectorised};
  return views_open(call, &job->views);
}

static tfp_code run_walk(tfp_call *call, uint32_t inputs, place_visitor visit) {
  struct pool_job job = {0};
  TRY(open_job(call, inputs, &job));
  if (job.is_vectorised) {
    struct backward_operands operands = {job.views.in[0], job.views.in[MAXIMUM_GRADIENT],
                                         job.views.out[0]};
    TRY(max_pool_gradient(call, &job.pooling, &operands));
  } else {
    TRY(walk_window(call, &job.pooling.window, job.pooling.source.batch,
                    job.pooling.source.channels, WALK_BY_IMAGES, visit, &job));
  }
  return views_close(call, &job.views);
}

static tfp_code run_maximum(tfp_call *call) {
  return run_walk(call, ONLY(0) | ONLY(MAXIMUM_GRADIENT), route_gradient);
}

static tfp_code run_average(tfp_call *call) {
  return run_walk(call, ONLY(AVERAGE_GRADIENT), spread_gradient);
}

static tfp_code run_argmax(tfp_call *call) {
  if (call->outputs[1]->dtype == TFP_INT32 && call->inputs[0]->count > INT32_MAX) {
    return INVALID(call, "an input of shape %s needs int64 for Targmax",
                   shape_text(call->inputs[0]).text);
  }
  return run_walk(call, ONLY(0), record_maximum);
}

static tfp_code run_indexed(tfp_call *call) {
  const tfp_tensor *argmax = call->inputs[ARGMAX];
  bool is_reversed = ((const struct variant *)call->data)->is_second_order;
  struct pool_job job = {0};
  TRY(open_job(call, ONLY(INDEXED_GRADIENT), &job));
  int64_t limit = job.image_size == 0 ? call->inputs[0]->count : job.image_size;
  int64_t per_image = dims_product(argmax->dims, 1, argmax->rank);
  for (int64_t result = 0; result < argmax->count; result++) {
    int64_t source = index_at(argmax, result);
    if (source < 0 || source >= limit) {
      return INVALID(call, "argmax has %" PRId64 ", outside [0, %" PRId64 ")", source, limit);
    }
    source += result / per_image * job.image_size;
    add_real(&job.views, is_reversed ? result : source,
             viewed_at(&job.views, INDEXED_GRADIENT, is_reversed ? source : result));
  }
  return views_close(call, &job.views);
}

static const struct variant maximum_2d = {{4}};
static const struct variant maximum_3d = {{5}};
static const struct variant second_2d = {{4}, true};
static const struct variant second_3d = {{5}, true};
static const struct variant average_2d = {{4, true}};
static const struct variant average_3d = {{5, true}};

#define POOL(variant, kind)                                                                        \
  .op.data = &(variant), .op.infer = infer_##kind, .kernel.data = &(variant),                      \
  .kernel.run = run_##kind
#define ORIGINALS "orig_input: T; orig_output: T; grad: T"
#define SIZES_2D "ksize: list(int) >= 4; strides: list(int) >= 4; "
#define PADDING "padding: {'SAME', 'VALID'}; "
#define FORMAT_2D "data_format: {'NHWC', 'NCHW'} = 'NHWC'; "
#define WINDOW_3D                                                                                  \
  "ksize: list(int) >= 5; strides: list(int) >= 5; " PADDING                                       \
  "data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'; "
#define REALS "T: realnumbertype"
#define FLOATS "T: {half, bfloat16, float, double}"
#define COUNTING PADDING "include_batch_in_index: bool = false; "
#define INDEXED(name)                                                                              \
  CPU_OP(name, "input: T; grad: T; argmax: Targmax", "output: T",                                  \
         SIZES_2D COUNTING "Targmax: {int32, int64}; " REALS)

static const struct cpu_op ops[] = {
    {CPU_OP("MaxPoolGrad", ORIGINALS, "output: T",
            SIZES_2D "padding: {'SAME', 'VALID', 'EXPLICIT'}; "
                     "explicit_paddings: list(int) = []; " FORMAT_2D REALS " = DT_FLOAT"),
     POOL(maximum_2d, maximum)},
    {CPU_OP("MaxPoolGradV2", ORIGINALS "; ksize: int32; strides: int32", "output: T",
            PADDING FORMAT_2D REALS " = DT_FLOAT"),
     POOL(maximum_2d, maximum)},
    {CPU_OP("MaxPool3DGrad", "orig_input: TInput; orig_output: TInput; grad: T", "output: T",
            WINDOW_3D "T: {half, bfloat16, float} = DT_FLOAT; "
                      "TInput: {half, bfloat16, float} = DT_FLOAT"),
     POOL(maximum_3d, maximum)},
    {CPU_OP("MaxPoolGradGrad", ORIGINALS, "output: T", SIZES_2D PADDING FORMAT_2D REALS),
     POOL(second_2d, maximum)},
    {CPU_OP("MaxPoolGradGradV2", ORIGINALS "; ksize: int32; strides: int32", "output: T",
            PADDING FORMAT_2D REALS),
     POOL(second_2d, maximum)},
    {CPU_OP("MaxPool3DGradGrad", ORIGINALS, "output: T", WINDOW_3D REALS),
     POOL(second_3d, maximum)},
    {CPU_OP("AvgPoolGrad", "orig_input_shape: int32; grad: T", "output: T",
            SIZES_2D PADDING FORMAT_2D FLOATS),
     POOL(average_2d, average)},
    {CPU_OP("AvgPool3DGrad", "orig_input_shape: int32; grad: T", "output: T", WINDOW_3D FLOATS),
     POOL(average_3d, average)},
    {CPU_OP("MaxPoolWithArgmax", "input: T", "output: T; argmax: Targmax",
            SIZES_2D "Targmax: {int32, int64} = DT_INT64; " COUNTING REALS),
     POOL(maximum_2d, argmax)},
    {INDEXED("MaxPoolGradWithArgmax"), POOL(maximum_2d, indexed)},
    {INDEXED("MaxPoolGradGradWithArgmax"), POOL(second_2d, indexed)},
};

const struct cpu_family pool_gradients_family = {CPU_OPS(ops)};
