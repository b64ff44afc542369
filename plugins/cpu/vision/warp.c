/* Projective transforms of images. */
#include "cpu/vision/families.h"
#include "cpu/vision/views.h"

#include <math.h>
#include <string.h>

enum { IMAGES, TRANSFORMS, OUTPUT_SHAPE, FILL_VALUE };
enum { TRANSFORM_SIZE = 8 };

/* Each of these takes a position outside [0, size - 1] to about where its colour comes from. */

static float reflect(float at, float size) {
  float period = 2 * size;
  at -= period * truncf(at / period);
  if (at < 0) {
    return at < -size ? at + period : -at - 1;
  }
  return at >= size ? period - at - 1 : at;
}

static float wrap(float at, float size) {
  return at - size * (truncf(at / (size - 1)) - (float)(at < 0));
}

static float stay(float at, float size) {
  (void)size;
  return at;
}

static const struct fill_mode {
  const char *name;
  float (*bring_in)(float at, float size);
} fill_modes[] = {{"CONSTANT", NULL}, {"REFLECT", reflect}, {"WRAP", wrap}, {"NEAREST", stay}};

struct warp {
  const tfp_call *call;
  const struct fill_mode *mode;
  bool is_nearest;
  /* A pixel of the fill value, and the images: floats, unless `is_nearest`. */
  const char *fill;
  const char *images;
  char *result;
  int64_t pixel_size;
};

static float settle(const struct warp *warp, float at, int64_t size) {
  float last = (float)(size - 1);
  if (warp->mode->bring_in == NULL || !(at < 0 || at > last)) {
    return at;
  }
  return size <= 1 ? 0 : fminf(fmaxf(warp->mode->bring_in(at, (float)size), 0), last);
}

static const void *pixel_at(const struct warp *warp, int64_t image, float y, float x) {
  const int64_t *dims = warp->call->inputs[IMAGES]->dims;
  if (!(y >= 0 && y < (float)dims[HEIGHT] && x >= 0 && x < (float)dims[WIDTH])) {
    return warp->fill;
  }
  return warp->images +
         ((image * dims[HEIGHT] + (int64_t)y) * dims[WIDTH] + (int64_t)x) * warp->pixel_size;
}

static void blend_pixel(const struct warp *warp, int64_t image, float y, float x, float *to) {
  float top = floorf(y);
  float left = floorf(x);
  const float *a = pixel_at(warp, image, top, left);
  const float *b = pixel_at(warp, image, top, left + 1);
  const float *c = pixel_at(warp, image, top + 1, left);
  const float *d = pixel_at(warp, image, top + 1, left + 1);
  for (int64_t i = 0; i < warp->pixel_size / (int64_t)sizeof *to; i++) {
    float upper = (left + 1 - x) * a[i] + (x - left) * b[i];
    float lower = (left + 1 - x) * c[i] + (x - left) * d[i];
    to[i] = (top + 1 - y) * upper + (y - top) * lower;
  }
}

static void warp_rows(void *context, int64_t first, int64_t end, int32_t worker) {
  (void)worker;
  const struct warp *warp = context;
  const tfp_tensor *transforms = warp->call->inputs[TRANSFORMS];
  const int64_t *original = warp->call->inputs[IMAGES]->dims;
  const int64_t *dims = warp->call->outputs[0]->dims;
  char *to = warp->result + first * dims[WIDTH] * warp->pixel_size;
  for (int64_t row = first; row < end; row++) {
    int64_t image = row / dims[HEIGHT];
    const float *t = (const float *)transforms->data + image % transforms->dims[0] * TRANSFORM_SIZE;
    float y = (float)(row % dims[HEIGHT]);
    for (int64_t column = 0; column < dims[WIDTH]; column++, to += warp->pixel_size) {
      float x = (float)column;
      float depth = t[6] * x + t[7] * y + 1;
      float from_x = settle(warp, (t[0] * x + t[1] * y + t[2]) / depth, original[WIDTH]);
      float from_y = settle(warp, (t[3] * x + t[4] * y + t[5]) / depth, original[HEIGHT]);
      if (depth == 0) {
        memcpy(to, warp->fill, (size_t)warp->pixel_size);
      } else if (warp->is_nearest) {
        memcpy(to, pixel_at(warp, image, roundf(from_y), roundf(from_x)), (size_t)warp->pixel_size);
      } else {
        blend_pixel(warp, image, from_y, from_x, (float *)to);
      }
    }
  }
}

static tfp_code read_modes(tfp_call *call, struct warp *warp) {
  const char *interpolation = attr_string(call->attrs, "interpolation");
  warp->is_nearest = strcmp(interpolation, "NEAREST") == 0;
  if (!warp->is_nearest && strcmp(interpolation, "BILINEAR") != 0) {
    return INVALID(call, "interpolation '%s' is neither NEAREST nor BILINEAR", interpolation);
  }
  const char *name = attr_string(call->attrs, "fill_mode");
  for (size_t i = 0; i < COUNT_OF(fill_modes); i++) {
    if (strcmp(name, fill_modes[i].name) == 0) {
      warp->mode = &fill_modes[i];
      return TFP_OK;
    }
  }
  return INVALID(call, "fill_mode '%s' is none of CONSTANT, REFLECT, WRAP and NEAREST", name);
}

static tfp_code run_warp(tfp_call *call) {
  const tfp_tensor *result = call->outputs[0];
  struct warp warp = {call};
  TRY(read_modes(call, &warp));
  if (result->count == 0) {
    return TFP_OK;
  }
  uint32_t blended = warp.is_nearest ? 0 : FIRST(1);
  struct views views = {TFP_FLOAT, blended, blended, .in = {call->inputs[IMAGES]->data},
                        .out = {result->data}};
  TRY(views_open(call, &views));
  tfp_dtype seen = warp.is_nearest ? result->dtype : TFP_FLOAT;
  int64_t size = (int64_t)host->tensor->dtype_size(seen);
  int64_t channels = result->dims[CHANNELS];
  char *fill = call_table(call, channels, 1, size);
  if (fill == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  for (int64_t i = 0; call->input_count > FILL_VALUE && i < channels; i++) {
    double rounded = 0; /* room for any of the types */
    convert_numbers(&rounded, result->dtype, call->inputs[FILL_VALUE]->data, TFP_FLOAT, 1);
    convert_numbers(fill + i * size, seen, &rounded, result->dtype, 1);
  }
  warp.fill = fill;
  warp.images = views.in[IMAGES];
  warp.result = views.out[0];
  warp.pixel_size = channels * size;
  run_units(call, result->dims[BATCH] * result->dims[HEIGHT], result->dims[WIDTH] * channels,
            warp_rows, &warp);
  return views_close(call, &views);
}

static tfp_code infer_warp(tfp_call *call) {
  const tfp_tensor *images = call->inputs[IMAGES];
  TRY(expect_rank(call, IMAGES, "images", 4, 4));
  TRY(expect_rank(call, TRANSFORMS, "transforms", 2, 2));
  int64_t dims[] = {dim_of(images, BATCH), ANY, ANY, dim_of(images, CHANNELS)};
  bool is_shared = dim_of(call->inputs[TRANSFORMS], 0) == 1;
  TRY(expect_dims(call, TRANSFORMS, "transforms",
                  DIMS(is_shared ? 1 : dims[BATCH], TRANSFORM_SIZE)));
  TRY(call->input_count > FILL_VALUE ? expect_rank(call, FILL_VALUE, "fill_value", 0, 0) : TFP_OK);
  TRY(read_sizes(call, OUTPUT_SHAPE, "output_shape", 2, 1, dims + HEIGHT));
  return host->call->set_shape(call, 0, 4, dims);
}

#define WARP(name, more_inputs)                                                                    \
  CPU_OP(name, "images: dtype; transforms: float; output_shape: int32" more_inputs,                \
         "transformed_images: dtype",                                                              \
         "dtype: {uint8, int32, int64, half, bfloat16, float, double}; interpolation: string; "    \
         "fill_mode: string = 'CONSTANT'"),                                                        \
      .op.infer = infer_warp, .kernel.run = run_warp

static const struct cpu_op ops[] = {
    {WARP("ImageProjectiveTransformV2", "")},
    {WARP("ImageProjectiveTransformV3", "; fill_value: float")},
};

const struct cpu_family warp_family = {CPU_OPS(ops)};
