/* The ops into which TensorFlow's optimize_for_inference folds a resize and a mirror padding with
 * the convolution after them. */
#include "cpu/array/copy.h"
#include "cpu/dense/multiplier.h"
#include "cpu/vision/families.h"
#include "cpu/vision/taps.h"
#include "cpu/vision/views.h"

#include <string.h>

/* How many pixels one product gives. */
enum { CHUNK = 96 };

struct job {
  int32_t filter_input;
  struct image source;
  struct image resized;
  struct image padded;
  struct image result;
  int64_t margins[4][2];
  int64_t skipped; /* 1 if the mirror does not repeat the edge */
  struct window window;
  float *output; /* of one image */
  float *image;  /* padded */
  float *patches;
  float *results;
  struct multiplier multiplier;
};

static tfp_code read_margins(tfp_call *call, struct job *job) {
  struct ints margins;
  TRY(expect_dims(call, job->filter_input - 1, "paddings", DIMS(4, 2)));
  TRY(read_ints(call, job->filter_input - 1, &margins));
  job->padded = job->resized;
  for (int32_t i = 0; i < 8; i++) {
    int32_t axis = i / 2;
    int64_t margin = job->margins[axis][i % 2] = int_at(&margins, i);
    bool is_spatial = axis == HEIGHT || axis == WIDTH;
    int64_t size = is_spatial ? job->resized.extent[axis] : job->skipped;
    if (margin != TFP_UNKNOWN_INT &&
        (margin < 0 || (size != ANY && margin > size - job->skipped))) {
      return INVALID(call, "padding %" PRId64 " does not fit dimension %d", margin, axis);
    }
    TRY(is_spatial ? dim_add(call, &job->padded.extent[axis], margin) : TFP_OK);
  }
  return TFP_OK;
}

static tfp_code resolve(tfp_call *call, struct job *job) {
  *job = (struct job){call->input_count - 1,
                      .skipped = strcmp(attr_string(call->attrs, "mode"), "REFLECT") == 0};
  const tfp_tensor *filter = call->inputs[job->filter_input];
  TRY(window_start(call, 4, &job->window));
  TRY(expect_pixels(call, 0, "the input"));
  TRY(image_from_input(call, &job->window, 0, "the input", &job->source));
  TRY(expect_dims(call, job->filter_input, "the filter",
                  DIMS(ANY, ANY, job->source.channels, ANY)));
  job->resized = job->source;
  TRY(call->input_count == 4 ? read_sizes(call, 1, "size", 2, 1, &job->resized.extent[HEIGHT])
                             : TFP_OK);
  TRY(read_margins(call, job));
  struct image sizes = {.extent = {1, dim_of(filter, 0), dim_of(filter, 1)}};
  if (sizes.extent[HEIGHT] == 0 || sizes.extent[WIDTH] == 0) {
    return INVALID(call, "the filter %s has an empty window", shape_text(filter).text);
  }
  TRY(window_slide_sized(call, &job->window, &sizes, &job->padded));
  job->result = window_output(&job->window, job->source.batch, dim_of(filter, 3));
  return TFP_OK;
}

static tfp_code infer_padded_conv(tfp_call *call) {
  struct job job;
  int64_t dims[4];
  TRY(resolve(call, &job));
  image_to_dims(&job.window, &job.result, dims);
  return set_dims(call, 0, 4, dims);
}

/* Two neighbours in the source, and their weights. */
struct blend {
  int64_t pixels[2];
  float weights[2];
};

static struct blend blend_at(const struct job *job, bool aligns_corners, int32_t axis,
                             int64_t padded) {
  int64_t from = job->source.extent[axis];
  int64_t to = job->resized.extent[axis];
  int64_t at = padded - job->margins[axis][0];
  at = at < 0 ? job->skipped - 1 - at : at;
  at = at >= to ? 2 * to - 1 - job->skipped - at : at;
  int64_t ends = aligns_corners && to > 1;
  float position = (float)at * ((float)(from - ends) / (float)(to - ends));
  float weight = position - floorf(position);
  return (struct blend){
      {min_i64((int64_t)position, from - 1), min_i64((int64_t)ceilf(position), from - 1)},
      {1 - weight, weight}};
}

static void pad_image(const struct job *job, bool aligns_corners, const float *source) {
  int64_t channels = job->source.channels;
  float *to = memset(job->image, 0, (size_t)(image_pixels(&job->padded) * channels) * sizeof *to);
  for (int64_t y = 0; y < job->padded.extent[HEIGHT]; y++) {
    struct blend rows = blend_at(job, aligns_corners, HEIGHT, y);
    for (int64_t x = 0; x < job->padded.extent[WIDTH]; x++, to += channels) {
      struct blend columns = blend_at(job, aligns_corners, WIDTH, x);
      for (int i = 0; i < 4; i++) {
        float weight = rows.weights[i / 2] * columns.weights[i % 2];
        int64_t pixel = rows.pixels[i / 2] * job->source.extent[WIDTH] + columns.pixels[i % 2];
        add_scaled(to, source + pixel * channels, weight, weight == 0 ? 0 : channels);
      }
    }
  }
}

static void add_to_chunk(const void *context, const struct place *place) {
  const struct job *job = context;
  int64_t channels = job->source.channels;
  int64_t depth = job->multiplier.right.depth;
  int64_t columns = job->result.channels;
  int64_t slot = place->pixel % CHUNK;
  float *patch = memset(job->patches + slot * depth, 0, (size_t)depth * sizeof *patch);
  for (const struct tap *tap = place->taps; tap < place->taps + place->tap_count; tap++) {
    memcpy(patch + tap->index * channels, job->image + tap->pixel * channels,
           (size_t)channels * sizeof *patch);
  }
  if (slot + 1 == CHUNK || place->pixel + 1 == image_pixels(&job->result)) {
    memset(job->results, 0, (size_t)(CHUNK * columns) * sizeof *patch);
    multiplier_add(&job->multiplier, job->patches, depth, job->results, columns);
    memcpy(job->output + (place->pixel - slot) * columns, job->results,
           (size_t)((slot + 1) * columns) * sizeof *patch);
  }
}

static tfp_code run_padded_conv(tfp_call *call) {
  struct job job;
  TRY(resolve(call, &job));
  if (call->outputs[0]->count == 0 || job.source.channels == 0) {
    return fill_tensor(call, call->outputs[0], &zero_element);
  }
  struct views views = {TFP_FLOAT, ONLY(0) | ONLY(job.filter_input), FIRST(1)};
  TRY(views_open(call, &views));
  int64_t depth = dims_product(call->inputs[job.filter_input]->dims, 0, 3);
  job.image = call_table(call, dims_product(job.padded.extent, 0, WINDOW_AXES), job.source.channels,
                         sizeof(float));
  job.patches = call_table(call, CHUNK, depth, sizeof(float));
  job.results = call_table(call, CHUNK, job.result.channels, sizeof(float));
  if (job.image == NULL || job.patches == NULL || job.results == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  TRY(matrix_reserve(call, depth, job.result.channels, 1, &job.multiplier.right));
  matrix_pack(&job.multiplier.right, views.in[job.filter_input], job.result.channels, call->pool);
  TRY(multiplier_prepare(call, CHUNK, &job.multiplier));
  for (int64_t i = 0; i < job.source.batch; i++) {
    pad_image(&job, attr_int_or(call->attrs, "resize_align_corners", false),
              (const float *)views.in[0] + i * image_pixels(&job.source) * job.source.channels);
    job.output = (float *)views.out[0] + i * image_pixels(&job.result) * job.result.channels;
    TRY(walk_window(call, &job.window, 1, 1, WALK_ALONE, add_to_chunk, &job));
  }
  return views_close(call, &views);
}

#define PADDED_CONV(name, size, attrs)                                                             \
  CPU_OP(name, "input: T; " size "paddings: int32; filter: T", "output: T",                        \
         attrs                                                                                     \
         "; mode: {'REFLECT', 'SYMMETRIC'}; strides: list(int); padding: {'SAME', 'VALID'}"),      \
      .op.infer = infer_padded_conv, .kernel.types = FLOAT_TYPES & ~TYPE(DOUBLE),                  \
      .kernel.run = run_padded_conv

static const struct cpu_op ops[] = {
    {PADDED_CONV("FusedPadConv2D", "", "T: {half, bfloat16, float, double}")},
    {PADDED_CONV("FusedResizeAndPadConv2D", "size: int32; ",
                 "T: {half, float, double}; resize_align_corners: bool = false")},
};

const struct cpu_family padded_conv_family = {CPU_OPS(ops)};
