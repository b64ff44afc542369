/* CropAndResize and its gradients. */
#include "cpu/vision/families.h"
#include "cpu/vision/views.h"

#include <math.h>

struct crops {
  const int64_t *image_dims;
  const int64_t *crop_dims;
  const float *boxes;
  const int32_t *image_of_box;
  bool is_nearest;
  float outside;
  struct views views;
};

/* Where a crop's row or column lies in the image: between two, unless it is outside. */
struct between {
  bool inside;
  int64_t low;
  int64_t high;
  float weight;
};

/* The same for a pixel, with the offsets of its neighbours, row by row. */
struct sample {
  struct between y;
  struct between x;
  int64_t corners[4];
};

static inline struct between locate(const struct crops *crops, int64_t box, int32_t axis,
                                    int64_t index) {
  float start = crops->boxes[box * 4 + axis - HEIGHT];
  float end = crops->boxes[box * 4 + axis - HEIGHT + 2];
  int64_t last = crops->image_dims[axis] - 1;
  int64_t steps = crops->crop_dims[axis] - 1;
  float at = steps == 0 ? 0.5F * (start + end) * (float)last
                        : start * (float)last +
                              (float)index * ((end - start) * (float)last / (float)steps);
  if (!(at >= 0 && at <= (float)last)) {
    return (struct between){false};
  }
  int64_t low = min_i64(last, (int64_t)(crops->is_nearest ? roundf(at) : at));
  float weight = crops->is_nearest ? 0 : at - (float)low;
  return (struct between){true, low, min_i64(last, low + (weight > 0)), weight};
}

/* Sets the rest of a sample whose row is set. False if it lies outside. */
static inline bool sample_at(const struct crops *crops, int64_t box, int64_t x,
                             struct sample *sample) {
  const int64_t *dims = crops->image_dims;
  sample->x = locate(crops, box, WIDTH, x);
  int64_t top = crops->image_of_box[box] * dims[HEIGHT];
  for (int i = 0; i < 4; i++) {
    int64_t row = top + (i < 2 ? sample->y.low : sample->y.high);
    sample->corners[i] =
        (row * dims[WIDTH] + (i % 2 == 0 ? sample->x.low : sample->x.high)) * dims[CHANNELS];
  }
  return sample->y.inside && sample->x.inside;
}

static inline void blend_corners(float *to, const float *image, const struct sample *sample,
                                 int64_t channels) {
  const float *a = image + sample->corners[0];
  const float *b = image + sample->corners[1];
  const float *c = image + sample->corners[2];
  const float *d = image + sample->corners[3];
  float across = sample->x.weight;
  float down = sample->y.weight;
  int64_t i = 0;
  for (; i + 4 <= channels; i += 4) {
    four_floats top = *(const four_floats *)(a + i);
    four_floats bottom = *(const four_floats *)(c + i);
    top += (*(const four_floats *)(b + i) - top) * across;
    bottom += (*(const four_floats *)(d + i) - bottom) * across;
    *(four_floats *)(to + i) = top + (bottom - top) * down;
  }
  for (; i < channels; i++) {
    float top = a[i] + (b[i] - a[i]) * across;
    float bottom = c[i] + (d[i] - c[i]) * across;
    to[i] = top + (bottom - top) * down;
  }
}

static void crop_rows(void *context, int64_t first, int64_t end, int32_t worker) {
  (void)worker;
  const struct crops *crops = context;
  const int64_t *dims = crops->crop_dims;
  const float *image = crops->views.in[0];
  float *to = (float *)crops->views.out[0] + first * dims[WIDTH] * dims[CHANNELS];
  for (int64_t row = first; row < end; row++) {
    int64_t box = row / dims[HEIGHT];
    struct sample sample = {locate(crops, box, HEIGHT, row % dims[HEIGHT])};
    for (int64_t x = 0; x < dims[WIDTH]; x++, to += dims[CHANNELS]) {
      bool inside = sample_at(crops, box, x, &sample);
      if (inside && !crops->is_nearest) {
        blend_corners(to, image, &sample, dims[CHANNELS]);
        continue;
      }
      for (int64_t i = 0; i < dims[CHANNELS]; i++) {
        to[i] = inside ? image[sample.corners[0] + i] : crops->outside;
      }
    }
  }
}

/* The boxes are input `boxes`, and their images' numbers follow. */
static tfp_code open_crops(tfp_call *call, int32_t boxes, struct crops *crops) {
  crops->boxes = call->inputs[boxes]->data;
  crops->image_of_box = call->inputs[boxes + 1]->data;
  crops->is_nearest = attr_string(call->attrs, "method")[0] == 'n';
  for (int64_t i = 0; i < call->inputs[boxes]->count; i++) {
    int32_t image = crops->image_of_box[i / 4];
    if (image < 0 || image >= crops->image_dims[BATCH]) {
      return FAIL(call->status, TFP_OUT_OF_RANGE, "box_ind has %d, outside [0, %" PRId64 ")", image,
                  crops->image_dims[BATCH]);
    }
    if (!isfinite(crops->boxes[i])) {
      return INVALID(call, "box %" PRId64 " has the coordinate %g", i / 4, crops->boxes[i]);
    }
  }
  return views_open(call, &crops->views);
}

static tfp_code run_crop(tfp_call *call) {
  const int64_t *dims = call->outputs[0]->dims;
  struct crops crops = {call->inputs[0]->dims, dims, .views = {TFP_FLOAT, FIRST(1), FIRST(1)},
                        .outside = attr_float(call->attrs, "extrapolation_value")};
  TRY(open_crops(call, 1, &crops));
  if (call->outputs[0]->count != 0) {
    run_units(call, dims[BATCH] * dims[HEIGHT], dims[WIDTH] * dims[CHANNELS], crop_rows, &crops);
  }
  return TFP_OK;
}

/* `pixel` counts within the crop. */
typedef void (*gradient_step)(const struct crops *crops, int64_t box, int64_t pixel,
                              const struct sample *sample, const float *gradient);

static void add_to_image(const struct crops *crops, int64_t box, int64_t pixel,
                         const struct sample *sample, const float *gradient) {
  (void)box;
  (void)pixel;
  for (int i = 0; i < (crops->is_nearest ? 1 : 4); i++) {
    float down = i < 2 ? 1 - sample->y.weight : sample->y.weight;
    float across = i % 2 == 0 ? 1 - sample->x.weight : sample->x.weight;
    add_scaled((float *)crops->views.out[0] + sample->corners[i], gradient, down * across,
               crops->crop_dims[CHANNELS]);
  }
}

static void add_to_box(const struct crops *crops, int64_t box, int64_t pixel,
                       const struct sample *sample, const float *gradient) {
  const int64_t *dims = crops->crop_dims;
  const int64_t *corners = sample->corners;
  float slopes[2] = {0, 0};
  for (int64_t i = 0; i < dims[CHANNELS]; i++) {
    const float *image = (const float *)crops->views.in[1] + i;
    float twist = image[corners[3]] - image[corners[2]] - image[corners[1]] + image[corners[0]];
    slopes[0] += gradient[i] * (image[corners[2]] - image[corners[0]] + twist * sample->x.weight);
    slopes[1] += gradient[i] * (image[corners[1]] - image[corners[0]] + twist * sample->y.weight);
  }
  int64_t indices[] = {pixel / dims[WIDTH], pixel % dims[WIDTH]};
  float *sides = (float *)crops->views.out[0] + box * 4;
  for (int i = 0; i < 2; i++) {
    int64_t steps = dims[HEIGHT + i] - 1;
    float share = steps == 0 ? 0.5F : (float)indices[i] / (float)steps;
    float total = slopes[i] * (float)(crops->image_dims[HEIGHT + i] - 1);
    sides[i] += total * (1 - share);
    sides[i + 2] += total * share;
  }
}

static tfp_code run_gradient(tfp_call *call, const tfp_tensor *images, int32_t boxes,
                             gradient_step step) {
  const int64_t *dims = call->inputs[0]->dims;
  struct crops crops = {images->dims, dims,
                        .views = {TFP_FLOAT, FIRST(boxes), FIRST(1), .starts_at_zero = true}};
  TRY(open_crops(call, boxes, &crops));
  const float *gradient = crops.views.in[0];
  for (int64_t box = 0; call->inputs[0]->count != 0 && box < dims[BATCH]; box++) {
    for (int64_t y = 0; y < dims[HEIGHT]; y++) {
      struct sample sample = {locate(&crops, box, HEIGHT, y)};
      for (int64_t x = 0; x < dims[WIDTH]; x++, gradient += dims[CHANNELS]) {
        if (sample_at(&crops, box, x, &sample)) {
          step(&crops, box, y * dims[WIDTH] + x, &sample, gradient);
        }
      }
    }
  }
  return views_close(call, &crops.views);
}

static tfp_code run_image_gradient(tfp_call *call) {
  return run_gradient(call, call->outputs[0], 1, add_to_image);
}

static tfp_code run_box_gradient(tfp_call *call) {
  return run_gradient(call, call->inputs[1], 2, add_to_box);
}

/* Checks the boxes and their images' numbers against `*count`, and adds what they tell of it. */
static tfp_code count_boxes(tfp_call *call, int32_t boxes, int64_t *count) {
  TRY(expect_dims(call, boxes, "boxes", DIMS(*count, 4)));
  *count = max_i64(*count, dim_of(call->inputs[boxes], 0));
  TRY(expect_dims(call, boxes + 1, "box_ind", DIMS(*count)));
  *count = max_i64(*count, dim_of(call->inputs[boxes + 1], 0));
  return TFP_OK;
}

static tfp_code infer_crop(tfp_call *call) {
  TRY(expect_pixels(call, 0, "image"));
  int64_t dims[] = {ANY, ANY, ANY, dim_of(call->inputs[0], CHANNELS)};
  TRY(count_boxes(call, 1, &dims[BATCH]));
  TRY(read_sizes(call, 3, "crop_size", 2, 1, dims + HEIGHT));
  return host->call->set_shape(call, 0, 4, dims);
}

static tfp_code infer_image_gradient(tfp_call *call) {
  int64_t dims[4];
  TRY(expect_pixels(call, 0, "grads"));
  TRY(read_sizes(call, 3, "image_size", 4, 0, dims));
  if (dims[HEIGHT] == 0 || dims[WIDTH] == 0) {
    return INVALID(call, "image_size %s has no pixels", dims_text(4, dims).text);
  }
  TRY(expect_dims(call, 0, "grads", DIMS(ANY, ANY, ANY, dims[CHANNELS])));
  TRY(count_boxes(call, 1, &(int64_t){dim_of(call->inputs[0], BATCH)}));
  return host->call->set_shape(call, 0, 4, dims);
}

static tfp_code infer_box_gradient(tfp_call *call) {
  TRY(expect_pixels(call, 0, "grads"));
  TRY(expect_pixels(call, 1, "image"));
  TRY(expect_dims(call, 0, "grads", DIMS(ANY, ANY, ANY, dim_of(call->inputs[1], CHANNELS))));
  int64_t count = dim_of(call->inputs[0], BATCH);
  TRY(count_boxes(call, 2, &count));
  return host->call->set_shape(call, 0, DIMS(count, 4));
}

#define IMAGE_TYPE "T: {uint8, uint16, int8, int16, int32, int64, half, float, double}; "
#define METHOD "method: {'bilinear', 'nearest'} = 'bilinear'"

static const struct cpu_op ops[] = {
    {CPU_OP("CropAndResize", "image: T; boxes: float; box_ind: int32; crop_size: int32",
            "crops: float", IMAGE_TYPE METHOD "; extrapolation_value: float = 0"),
     .op.infer = infer_crop, .kernel.run = run_crop},
    {CPU_OP("CropAndResizeGradImage",
            "grads: float; boxes: float; box_ind: int32; image_size: int32", "output: T",
            "T: {float, half, double}; " METHOD),
     .op.infer = infer_image_gradient, .kernel.run = run_image_gradient},
    {CPU_OP("CropAndResizeGradBoxes", "grads: float; image: T; boxes: float; box_ind: int32",
            "output: float", IMAGE_TYPE "method: {'bilinear'} = 'bilinear'"),
     .op.infer = infer_box_gradient, .kernel.run = run_box_gradient},
};

const struct cpu_family crop_family = {CPU_OPS(ops)};
