/* Local response normalisation with its gradient, and the oldest op of batch normalisation. */
#include "cpu/math/loop.h"
#include "cpu/vision/families.h"
#include "cpu/vision/views.h"

#include <string.h>

enum { BLOCK_FLOATS = 1024, ROWS = 4 };

/* A channel's norm is bias + alpha * the sum of squares of those within `radius` of it. */
struct response {
  int64_t channels;
  int64_t radius;
  float bias;
  float alpha;
  float beta;
  struct views views;
  int64_t block; /* how many pixels are taken at once */
  float *rooms;
};

static tfp_code infer_response(tfp_call *call) {
  int64_t radius = attr_int(call->attrs, "depth_radius");
  if (radius < 0 || radius > INT32_MAX) {
    return INVALID(call, "depth_radius is %" PRId64 ", but must be from 0 to 2^31 - 1", radius);
  }
  struct partial_shape shape;
  TRY(shape_of_rank(call, &shape, 4));
  for (int32_t i = 0; i < call->input_count; i++) {
    TRY(expect_shape(call, i, "each input", shape_view(&shape)));
    shape_merge(&shape, shape_of(call->inputs[i]));
  }
  return set_shape(call, 0, shape_view(&shape));
}

/* A worker's rows. In `spaced`, `radius` zeros stand around each pixel's channels. */
struct room {
  float *spaced;
  float *norms;
  float *factors;
  float *spare;
};

/* With some to spare for the last vector. */
static int64_t row_size(const struct response *response) {
  return round_up((response->block + 1) * (response->channels + response->radius) + 4, 16);
}

static struct room room_of(const struct response *response, int32_t worker) {
  int64_t size = row_size(response);
  float *first = response->rooms + ROWS * size * worker;
  return (struct room){first, first + size, first + 2 * size, first + 3 * size};
}

/* sums = base + factor * the sum of the values within the radius */
static void sum_neighbours(const struct response *response, float *spaced, int64_t pixels,
                           const float *values, float base, float factor, float *sums) {
  int64_t channels = response->channels;
  int64_t stride = channels + response->radius;
  for (int64_t pixel = 0; pixel < pixels; pixel++) {
    memcpy(spaced + response->radius + pixel * stride, values + pixel * channels,
           (size_t)channels * sizeof *values);
  }
  for (int64_t pixel = 0; pixel < pixels; pixel++) {
    for (int64_t first = 0; first < channels; first += 4) {
      four_floats sum = {0};
      for (int64_t i = 0; i <= 2 * response->radius; i++) {
        sum += *(const four_floats *)(spaced + pixel * stride + first + i);
      }
      *(four_floats *)(sums + pixel * channels + first) = base + factor * sum;
    }
  }
}

/* Sets the norms, and the factors that are those to the power of -beta. */
static void measure_pixels(const struct response *response, const struct room *room, const float *x,
                           int64_t pixels) {
  int64_t count = pixels * response->channels;
  apply_loop(VECTOR_SQUARE, room->factors, x, NULL, count);
  sum_neighbours(response, room->spaced, pixels, room->factors, response->bias, response->alpha,
                 room->norms);
  if (response->beta == 0.5F || response->beta == 0.75F) {
    apply_loop(VECTOR_RSQRT, room->factors, room->norms, NULL, count);
  } else {
    apply_loop(VECTOR_FILL, room->spare, &(const float){-response->beta}, NULL, count);
    apply_loop(VECTOR_POWER, room->factors, room->norms, room->spare, count);
  }
  if (response->beta == 0.75F) {
    apply_loop(VECTOR_SQRT, room->spare, room->factors, NULL, count);
    apply_loop(VECTOR_MULTIPLY, room->factors, room->factors, room->spare, count);
  }
}

static void normalise_pixels(void *context, int64_t first, int64_t end, int32_t worker) {
  const struct response *response = context;
  struct room room = room_of(response, worker);
  for (; first < end; first += response->block) {
    int64_t pixels = min_i64(response->block, end - first);
    int64_t at = first * response->channels;
    const float *x = (const float *)response->views.in[0] + at;
    measure_pixels(response, &room, x, pixels);
    apply_loop(VECTOR_MULTIPLY, (float *)response->views.out[0] + at, x, room.factors,
               pixels * response->channels);
  }
}

static void differentiate_pixels(void *context, int64_t first, int64_t end, int32_t worker) {
  const struct response *response = context;
  struct room room = room_of(response, worker);
  for (; first < end; first += response->block) {
    int64_t pixels = min_i64(response->block, end - first);
    int64_t at = first * response->channels;
    int64_t count = pixels * response->channels;
    const float *gradient = (const float *)response->views.in[0] + at;
    const float *x = (const float *)response->views.in[1] + at;
    measure_pixels(response, &room, x, pixels);
    apply_loop(VECTOR_MULTIPLY, room.spare, gradient, (const float *)response->views.in[2] + at,
               count);
    apply_loop(VECTOR_DIVIDE, room.norms, room.spare, room.norms, count);
    sum_neighbours(response, room.spaced, pixels, room.norms, 0,
                   -2 * response->alpha * response->beta, room.spare);
    for (int64_t i = 0; i < count; i++) {
      ((float *)response->views.out[0])[at + i] =
          gradient[i] * room.factors[i] + x[i] * room.spare[i];
    }
  }
}

static tfp_code run_response(tfp_call *call) {
  const tfp_tensor *output = call->outputs[0];
  if (output->count == 0) {
    return TFP_OK;
  }
  struct response response = {
      output->dims[CHANNELS],          attr_int(call->attrs, "depth_radius"),
      attr_float(call->attrs, "bias"), attr_float(call->attrs, "alpha"),
      attr_float(call->attrs, "beta"), {TFP_FLOAT, FIRST(call->input_count), FIRST(1)}};
  TRY(views_open(call, &response.views));
  response.radius = min_i64(response.radius, response.channels - 1);
  response.block = divide_up(BLOCK_FLOATS, response.channels);
  response.rooms = call_table(call, call->threads, ROWS * row_size(&response), sizeof(float));
  if (response.rooms == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  run_units(call, output->count / response.channels, response.channels,
            call->input_count == 1 ? normalise_pixels : differentiate_pixels, &response);
  return views_close(call, &response.views);
}

static tfp_code infer_global(tfp_call *call) {
  TRY(expect_rank(call, 0, "t", 4, 4));
  for (int32_t i = 1; i < call->input_count; i++) {
    TRY(expect_dims(call, i, "each of m, v, beta and gamma",
                    DIMS(dim_of(call->inputs[0], CHANNELS))));
  }
  return infer_like_input(call);
}

static tfp_code run_global(tfp_call *call) {
  enum { GLOBAL_MEAN = 1, GLOBAL_VARIANCE, BETA, GAMMA };
  struct views views = {TFP_FLOAT, FIRST(call->input_count), FIRST(1)};
  int64_t channels = call->inputs[GAMMA]->count;
  TRY(views_open(call, &views));
  float *factors = zeroed_array(call, channels, sizeof *factors);
  if (factors == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  bool scales = attr_int(call->attrs, "scale_after_normalization");
  float epsilon = attr_float(call->attrs, "variance_epsilon");
  for (int64_t i = 0; i < channels; i++) {
    factors[i] = (scales ? ((const float *)views.in[GAMMA])[i] : 1) /
                 sqrtf(((const float *)views.in[GLOBAL_VARIANCE])[i] + epsilon);
  }
  for (int64_t at = 0; at < call->inputs[0]->count; at += channels) {
    float *row = (float *)views.out[0] + at;
    apply_loop(VECTOR_SUBTRACT, row, (const float *)views.in[0] + at, views.in[GLOBAL_MEAN],
               channels);
    apply_loop(VECTOR_MULTIPLY, row, row, factors, channels);
    apply_loop(VECTOR_ADD, row, row, views.in[BETA], channels);
  }
  return views_close(call, &views);
}

#define RESPONSE(name, inputs)                                                                     \
  CPU_OP(name, inputs, "output: T",                                                                \
         "depth_radius: int = 5; bias: float = 1; alpha: float = 1; beta: float = 0.5; "           \
         "T: {half, bfloat16, float} = DT_FLOAT"),                                                 \
      .op.infer = infer_response, .kernel.run = run_response

static const struct cpu_op ops[] = {
    {CPU_OP("BatchNormWithGlobalNormalization", "t: T; m: T; v: T; beta: T; gamma: T", "result: T",
            "T: numbertype; variance_epsilon: float; scale_after_normalization: bool"),
     .op.infer = infer_global, .kernel.types = TYPE(HALF) | TYPE(FLOAT), .kernel.run = run_global},
    {RESPONSE("LRN", "input: T")},
    {RESPONSE("LRNGrad", "input_grads: T; input_image: T; output_image: T")},
};

const struct cpu_family normalise_family = {CPU_OPS(ops)};
