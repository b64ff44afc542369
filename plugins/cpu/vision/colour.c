/* Hue, saturation and contrast. */
#include "cpu/vision/families.h"
#include "cpu/vision/views.h"

#include <math.h>

struct colour {
  double parts[3];
};

/* Every change of a pixel goes through this form. */
struct shade {
  double hue; /* in turns */
  double low;
  double high;
};

static double within_unit(double x) {
  x = x < 0 ? 0 : x;
  return x > 1 ? 1 : x;
}

static struct shade shade_of(struct colour rgb) {
  const double *parts = rgb.parts;
  int top = parts[1] > parts[0];
  top = parts[2] > parts[top] ? 2 : top;
  double next = parts[(top + 1) % 3];
  double previous = parts[(top + 2) % 3];
  struct shade shade = {0, next < previous ? next : previous, parts[top]};
  if (shade.high > shade.low) {
    shade.hue = ((next - previous) / (shade.high - shade.low) + 2 * top) / 6;
    shade.hue += shade.hue < 0;
  }
  return shade;
}

static struct colour rgb_of(struct shade shade) {
  double sixths = shade.hue * 6;
  double range = shade.high - shade.low;
  return (struct colour){{shade.low + range * within_unit(fabs(sixths - 3) - 1),
                          shade.low + range * within_unit(2 - fabs(sixths - 2)),
                          shade.low + range * within_unit(2 - fabs(sixths - 4))}};
}

static double saturation_of(struct shade shade) {
  return shade.high > 0 ? (shade.high - shade.low) / shade.high : 0;
}

static struct colour to_hsv(struct colour rgb, double amount) {
  (void)amount;
  struct shade shade = shade_of(rgb);
  return (struct colour){{shade.hue, saturation_of(shade), shade.high}};
}

static struct colour from_hsv(struct colour hsv, double amount) {
  (void)amount;
  return rgb_of((struct shade){hsv.parts[0], hsv.parts[2] * (1 - hsv.parts[1]), hsv.parts[2]});
}

static struct colour turn_hue(struct colour rgb, double amount) {
  struct shade shade = shade_of(rgb);
  shade.hue += amount;
  shade.hue -= floor(shade.hue);
  return rgb_of(shade);
}

static struct colour saturate(struct colour rgb, double amount) {
  struct shade shade = shade_of(rgb);
  shade.low = shade.high * (1 - within_unit(saturation_of(shade) * amount));
  return rgb_of(shade);
}

struct change {
  struct colour (*apply)(struct colour colour, double amount);
  int32_t lowest_rank;
};

struct recolouring {
  const struct change *change;
  double amount;
  struct views views;
};

static void recolour(void *context, int64_t first, int64_t end, int32_t worker) {
  (void)worker;
  const struct recolouring *job = context;
  for (int64_t i = first; i < end; i++) {
    if (job->views.dtype == TFP_DOUBLE) {
      ((struct colour *)job->views.out[0])[i] =
          job->change->apply(((const struct colour *)job->views.in[0])[i], job->amount);
      continue;
    }
    const float *from = (const float *)job->views.in[0] + 3 * i;
    struct colour colour =
        job->change->apply((struct colour){{from[0], from[1], from[2]}}, job->amount);
    for (int part = 0; part < 3; part++) {
      ((float *)job->views.out[0])[3 * i + part] = (float)colour.parts[part];
    }
  }
}

static tfp_code run_recolour(tfp_call *call) {
  const tfp_tensor *images = call->inputs[0];
  struct recolouring job = {
      call->data,
      call->input_count == 1 ? 0 : *(const float *)call->inputs[1]->data,
      {images->dtype == TFP_DOUBLE ? TFP_DOUBLE : TFP_FLOAT, FIRST(1), FIRST(1)},
  };
  TRY(views_open(call, &job.views));
  run_units(call, images->count / 3, 3, recolour, &job);
  return views_close(call, &job.views);
}

static tfp_code infer_recolour(tfp_call *call) {
  const struct change *change = call->data;
  TRY(expect_rank(call, 0, "images", change->lowest_rank, TFP_MAX_RANK));
  if (!merge_dim(&(int64_t){3}, dim_of(call->inputs[0], -1))) {
    return INVALID(call, "images must have 3 channels, but have shape %s",
                   shape_text(call->inputs[0]).text);
  }
  TRY(call->input_count == 1 ? TFP_OK : expect_rank(call, 1, "the amount", 0, 0));
  return infer_like_input(call);
}

static tfp_code infer_contrast(tfp_call *call) {
  TRY(expect_rank(call, 0, "images", 3, TFP_MAX_RANK));
  TRY(expect_rank(call, 1, "contrast_factor", 0, 0));
  return infer_like_input(call);
}

static tfp_code run_contrast(tfp_call *call) {
  const tfp_tensor *images = call->inputs[0];
  struct views views = {TFP_FLOAT, FIRST(1), FIRST(1)};
  TRY(views_open(call, &views));
  float factor = *(const float *)call->inputs[1]->data;
  int64_t channels = dim_of(images, -1);
  int64_t size = dims_product(images->dims, images->rank - 3, images->rank);
  for (int64_t start = 0; start < images->count; start += size) {
    const float *from = (const float *)views.in[0] + start;
    float *to = (float *)views.out[0] + start;
    for (int64_t channel = 0; channel < channels; channel++) {
      double sum = 0;
      for (int64_t i = channel; i < size; i += channels) {
        sum += from[i];
      }
      float mean = (float)(sum * (double)channels / (double)size);
      for (int64_t i = channel; i < size; i += channels) {
        to[i] = (from[i] - mean) * factor + mean;
      }
    }
  }
  return views_close(call, &views);
}

static const struct change hsv = {to_hsv, 1};
static const struct change rgb = {from_hsv, 1};
static const struct change hue = {turn_hue, 3};
static const struct change saturation = {saturate, 3};

#define RECOLOUR(change)                                                                           \
  .op.data = &(change), .op.infer = infer_recolour, .kernel.data = &(change),                      \
  .kernel.run = run_recolour
#define ALL_FLOATS "T: {half, bfloat16, float, double} = DT_FLOAT"
#define SOME_FLOATS "T: {half, float} = DT_FLOAT"

static const struct cpu_op ops[] = {
    {CPU_OP("RGBToHSV", "images: T", "output: T", ALL_FLOATS), RECOLOUR(hsv)},
    {CPU_OP("HSVToRGB", "images: T", "output: T", ALL_FLOATS), RECOLOUR(rgb)},
    {CPU_OP("AdjustHue", "images: T; delta: float", "output: T", SOME_FLOATS), RECOLOUR(hue)},
    {CPU_OP("AdjustSaturation", "images: T; scale: float", "output: T", SOME_FLOATS),
     RECOLOUR(saturation)},
    {CPU_OP("AdjustContrastv2", "images: T; contrast_factor: float", "output: T", SOME_FLOATS),
     .op.infer = infer_contrast, .kernel.run = run_contrast},
};

const struct cpu_family colour_family = {CPU_OPS(ops)};
