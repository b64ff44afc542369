/* Resizing by a filter down the rows and one along them, and the gradient of every resize. */
#include "cpu/array/resize.h"
#include "cpu/vision/families.h"
#include "cpu/vision/filters.h"
#include "cpu/vision/views.h"

#include <string.h>

struct method {
  filter_maker make;
  bool is_gradient;
};

struct resampling {
  struct filter rows;
  struct filter columns;
  int64_t channels;
  const float *from;
  float *to;
  float *lines; /* one of the original's width for each worker */
};

static inline void blend_columns(const struct filter *columns, float *to, const float *line,
                                 int64_t channels) {
  for (int64_t x = 0; x < columns->resized; x++, to += channels) {
    const float *from = line + columns->firsts[x] * channels;
    const float *weights = columns->weights + x * columns->width;
    for (int64_t first = 0; first < channels; first += 4) {
      /* The line has room to spare for the last vector. */
      four_floats sum = {0};
      for (int64_t i = 0; i < columns->counts[x]; i++) {
        sum += *(const four_floats *)(from + i * channels + first) * weights[i];
      }
      for (int64_t i = 0; i < 4 && first + i < channels; i++) {
        to[first + i] = sum[i];
      }
    }
  }
}

static int64_t line_room(const struct resampling *job) {
  return round_up(job->columns.original * job->channels + 3, 16);
}

static void resize_rows(void *context, int64_t first, int64_t end, int32_t worker) {
  const struct resampling *job = context;
  const struct filter *rows = &job->rows;
  int64_t length = job->columns.original * job->channels;
  float *line = job->lines + worker * line_room(job);
  for (int64_t row = first; row < end; row++) {
    int64_t y = row % rows->resized;
    const float *from =
        job->from + (row / rows->resized * rows->original + rows->firsts[y]) * length;
    memset(line, 0, (size_t)length * sizeof *line);
    for (int64_t i = 0; i < rows->counts[y]; i++) {
      add_scaled(line, from + i * length, rows->weights[y * rows->width + i], length);
    }
    blend_columns(&job->columns, job->to + row * job->columns.resized * job->channels, line,
                  job->channels);
  }
}

/* The transpose of that, for whole images. */
static void spread_images(void *context, int64_t first, int64_t end, int32_t worker) {
  const struct resampling *job = context;
  const struct filter *rows = &job->rows;
  const struct filter *columns = &job->columns;
  int64_t length = columns->original * job->channels;
  float *line = job->lines + worker * line_room(job);
  for (int64_t row = first * rows->resized; row < end * rows->resized; row++) {
    memset(line, 0, (size_t)length * sizeof *line);
    for (int64_t x = 0; x < columns->resized; x++) {
      const float *from = job->from + (row * columns->resized + x) * job->channels;
      for (int64_t i = 0; i < columns->counts[x]; i++) {
        add_scaled(line + (columns->firsts[x] + i) * job->channels, from,
                   columns->weights[x * columns->width + i], job->channels);
      }
    }
    int64_t y = row % rows->resized;
    float *to = job->to + (row / rows->resized * rows->original + rows->firsts[y]) * length;
    for (int64_t i = 0; i < rows->counts[y]; i++) {
      add_scaled(to + i * length, line, rows->weights[y * rows->width + i], length);
    }
  }
}

/* The same for doubles, and for integers that a float would round. */
static void spread_precisely(const struct resampling *job, const struct views *views,
                             int64_t images) {
  const struct filter *rows = &job->rows;
  const struct filter *columns = &job->columns;
  const double *from = views->in[0];
  for (int64_t pixel = 0; pixel < images * rows->resized * columns->resized; pixel++) {
    int64_t x = pixel % columns->resized;
    int64_t y = pixel / columns->resized % rows->resized;
    int64_t top = pixel / columns->resized / rows->resized * rows->original + rows->firsts[y];
    for (int64_t tap = 0; tap < rows->counts[y] * columns->counts[x]; tap++) {
      int64_t down = tap / columns->counts[x];
      int64_t across = tap % columns->counts[x];
      double weight = (double)rows->weights[y * rows->width + down] *
                      columns->weights[x * columns->width + across];
      double *to = (double *)views->out[0] +
                   ((top + down) * columns->original + columns->firsts[x] + across) * job->channels;
      for (int64_t i = 0; i < job->channels; i++) {
        to[i] += from[pixel * job->channels + i] * weight;
      }
    }
  }
}

static tfp_code run_resample(tfp_call *call) {
  const struct method *method = call->data;
  const tfp_tensor *original = method->is_gradient ? call->outputs[0] : call->inputs[0];
  const tfp_tensor *resized = method->is_gradient ? call->inputs[0] : call->outputs[0];
  bool is_precise = type_among(call->outputs[0]->dtype, TYPE(DOUBLE) | INTEGER_TYPES);
  struct views views = {is_precise ? TFP_DOUBLE : TFP_FLOAT, FIRST(1), FIRST(1),
                        .starts_at_zero = method->is_gradient};
  TRY(views_open(call, &views));
  if (original->count == 0 || resized->count == 0) {
    return views_close(call, &views);
  }
  struct resampling job = {{original->dims[HEIGHT], resized->dims[HEIGHT]},
                           {original->dims[WIDTH], resized->dims[WIDTH]},
                           original->dims[CHANNELS],
                           views.in[0],
                           views.out[0]};
  TRY(method->make(call, 0, &job.rows));
  TRY(method->make(call, 1, &job.columns));
  if (is_precise) {
    spread_precisely(&job, &views, resized->dims[BATCH]);
    return views_close(call, &views);
  }
  job.lines = call_table(call, call->threads, line_room(&job), sizeof(float));
  if (job.lines == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  int64_t units = resized->dims[BATCH] * (method->is_gradient ? 1 : resized->dims[HEIGHT]);
  run_units(call, units, max_i64(original->count, resized->count) / units,
            method->is_gradient ? spread_images : resize_rows, &job);
  return views_close(call, &views);
}

static tfp_code check_placement(tfp_call *call) {
  if (call->input_count == 4) {
    TRY(expect_dims(call, 2, "scale", DIMS(2)));
    TRY(expect_dims(call, 3, "translation", DIMS(2)));
  }
  return TFP_OK;
}

static tfp_code infer_translated(tfp_call *call) {
  TRY(check_placement(call));
  return infer_resize(call);
}

static tfp_code infer_like_original(tfp_call *call) {
  const tfp_tensor *original = call->inputs[1];
  TRY(check_sampling(call));
  TRY(check_placement(call));
  TRY(expect_rank(call, 1, "original_image", 4, 4));
  TRY(expect_dims(call, 0, "grads",
                  DIMS(dim_of(original, BATCH), ANY, ANY, dim_of(original, CHANNELS))));
  return host->call->set_shape(call, 0, 4, original->rank == 4 ? original->dims : NULL);
}

#define RESAMPLE(shape_function, ...)                                                              \
  .op.infer = (shape_function), .kernel.data = &(const struct method){__VA_ARGS__},                \
  .kernel.run = run_resample
#define IMAGE_TYPE "T: {int8, uint8, int16, uint16, int32, int64, half, float, double, bfloat16}; "
#define SAMPLING "align_corners: bool = false; half_pixel_centers: bool = false"
#define CURVE "kernel_type: string = 'lanczos3'; antialias: bool = true"

static const struct cpu_op ops[] = {
    {CPU_OP("ResizeBicubic", "images: T; size: int32", "resized_images: float",
            IMAGE_TYPE SAMPLING),
     RESAMPLE(infer_resize, bicubic_filter)},
    {CPU_OP("ResizeArea", "images: T; size: int32", "resized_images: float",
            IMAGE_TYPE "align_corners: bool = false"),
     RESAMPLE(infer_resize, area_filter)},
    {CPU_OP("ScaleAndTranslate", "images: T; size: int32; scale: float; translation: float",
            "resized_images: float", IMAGE_TYPE CURVE),
     RESAMPLE(infer_translated, translating_filter)},
    {CPU_OP("ResizeNearestNeighborGrad", "grads: T; size: int32", "output: T",
            "T: {uint8, int8, int32, half, float, double, bfloat16}; " SAMPLING),
     RESAMPLE(infer_resize, nearest_filter, true)},
    {CPU_OP("ResizeBilinearGrad", "grads: float; original_image: T", "output: T",
            "T: {float, bfloat16, half, double}; " SAMPLING),
     RESAMPLE(infer_like_original, bilinear_filter, true)},
    {CPU_OP("ResizeBicubicGrad", "grads: float; original_image: T", "output: T",
            "T: {float, double}; " SAMPLING),
     RESAMPLE(infer_like_original, bicubic_filter, true)},
    {CPU_OP("ScaleAndTranslateGrad",
            "grads: T; original_image: T; scale: float; translation: float", "output: T",
            "T: {float}; " CURVE),
     RESAMPLE(infer_like_original, translating_filter, true)},
};

const struct cpu_family resample_family = {CPU_OPS(ops)};
