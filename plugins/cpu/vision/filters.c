#include "cpu/vision/filters.h"

#include "cpu/array/resize.h"
#include "sdk/arguments.h"

#include <float.h>
#include <math.h>

static tfp_code allocate_filter(tfp_call *call, int64_t width, struct filter *filter) {
  filter->width = min_i64(width, filter->original);
  filter->firsts = call_table(call, filter->resized, 2, sizeof(int64_t));
  filter->weights = call_table(call, filter->resized, filter->width, sizeof(float));
  if (filter->firsts == NULL || filter->weights == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  filter->counts = filter->firsts + filter->resized;
  return TFP_OK;
}

/* Sources come in order. One beyond the edge counts as the edge. */
static void add_tap(const struct filter *filter, int64_t index, int64_t source, float weight) {
  source = min_i64(max_i64(source, 0), filter->original - 1);
  if (filter->counts[index] == 0) {
    filter->firsts[index] = source;
  }
  int64_t tap = min_i64(source - filter->firsts[index], filter->width - 1);
  filter->weights[index * filter->width + tap] += weight;
  filter->counts[index] = tap + 1;
}

static void normalise(const struct filter *filter, int64_t index) {
  float *weights = filter->weights + index * filter->width;
  float sum = 0;
  for (int64_t i = 0; i < filter->counts[index]; i++) {
    sum += weights[i];
  }
  float factor = fabsf(sum) < 1000 * FLT_MIN ? 0 : 1 / sum;
  for (int64_t i = 0; i < filter->counts[index]; i++) {
    weights[i] *= factor;
  }
}

tfp_code nearest_filter(tfp_call *call, int32_t axis, struct filter *filter) {
  (void)axis;
  struct sampling sampling = sampling_between(call, filter->original, filter->resized);
  TRY(allocate_filter(call, 1, filter));
  for (int64_t i = 0; i < filter->resized; i++) {
    add_tap(filter, i, nearest_pixel(&sampling, i), 1);
  }
  return TFP_OK;
}

tfp_code bilinear_filter(tfp_call *call, int32_t axis, struct filter *filter) {
  (void)axis;
  struct sampling sampling = sampling_between(call, filter->original, filter->resized);
  TRY(allocate_filter(call, 2, filter));
  for (int64_t i = 0; i < filter->resized; i++) {
    float position = sampling_position(&sampling, i);
    float weight = position - floorf(position);
    add_tap(filter, i, (int64_t)floorf(position), 1 - weight);
    add_tap(filter, i, (int64_t)ceilf(position), weight);
  }
  return TFP_OK;
}

/* Keys's family of cubics, for a distance in [0, 2]. */
static float cubic(float a, float x) {
  return x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : a * (((x - 5) * x + 8) * x - 4);
}

tfp_code bicubic_filter(tfp_call *call, int32_t axis, struct filter *filter) {
  (void)axis;
  const float steps = 1024; /* TensorFlow rounds positions to this part of a pixel */
  struct sampling sampling = sampling_between(call, filter->original, filter->resized);
  bool is_centred = sampling.offset != 0;
  TRY(allocate_filter(call, 4, filter));
  for (int64_t i = 0; i < filter->resized; i++) {
    float position = sampling_position(&sampling, i);
    float fraction = rintf((position - floorf(position)) * steps) / steps;
    for (int64_t tap = -1; tap <= 2; tap++) {
      int64_t source = (int64_t)floorf(position) + tap;
      if (!is_centred || (source >= 0 && source < filter->original)) {
        add_tap(filter, i, source,
                cubic(is_centred ? -0.5F : -0.75F, fabsf((float)tap - fraction)));
      }
    }
    if (is_centred) {
      normalise(filter, i);
    }
  }
  return TFP_OK;
}

tfp_code area_filter(tfp_call *call, int32_t axis, struct filter *filter) {
  (void)axis;
  float scale = sampling_between(call, filter->original, filter->resized).scale;
  TRY(allocate_filter(call, (int64_t)scale + 3, filter));
  for (int64_t i = 0; i < filter->resized; i++) {
    float start = (float)i * scale;
    float end = (float)(i + 1) * scale;
    if (start == end) {
      add_tap(filter, i, (int64_t)start, 1);
      continue;
    }
    for (int64_t source = (int64_t)start; source < (int64_t)ceilf(end); source++) {
      float covered = fminf(end, (float)(source + 1)) - fmaxf(start, (float)source);
      add_tap(filter, i, source, covered / scale);
    }
  }
  return TFP_OK;
}

/* Each of these takes a distance in [0, radius). */

static float lanczos(float x, float radius) {
  float angle = (float)M_PI * x;
  return x <= 1e-3F ? 1 : radius * sinf(angle) * sinf(angle / radius) / (angle * angle);
}

static float gaussian(float x, float radius) {
  float deviations = 3 * x / radius;
  return expf(-deviations * deviations / 2);
}

static float box(float x, float radius) {
  return x == radius / 2 ? 0.5F : (float)(x < radius / 2);
}

static float triangle(float x, float radius) {
  return radius - x;
}

static float keys_cubic(float x, float radius) {
  (void)radius;
  return cubic(-0.5F, x);
}

static float mitchell_cubic(float x, float radius) {
  (void)radius;
  return (x < 1 ? (21 * x - 36) * x * x + 16 : ((-7 * x + 36) * x - 60) * x + 32) / 18;
}

static const struct curve {
  const char *name;
  float radius;
  float (*at)(float x, float radius);
} curves[] = {
    {"lanczos1", 1, lanczos},
    {"lanczos3", 3, lanczos},
    {"lanczos5", 5, lanczos},
    {"gaussian", 1.5F, gaussian},
    {"box", 1, box},
    {"triangle", 1, triangle},
    {"keyscubic", 2, keys_cubic},
    {"mitchellcubic", 2, mitchell_cubic},
};

static tfp_code find_curve(tfp_call *call, const struct curve **curve) {
  const char *name = attr_string(call->attrs, "kernel_type");
  for (size_t i = 0; i < COUNT_OF(curves); i++) {
    if (same_word(name, curves[i].name)) {
      *curve = &curves[i];
      return TFP_OK;
    }
  }
  return INVALID(call,
                 "kernel_type '%s' is none of lanczos1, lanczos3, lanczos5, gaussian, box, "
                 "triangle, keyscubic and mitchellcubic",
                 name);
}

tfp_code translating_filter(tfp_call *call, int32_t axis, struct filter *filter) {
  const struct curve *curve = NULL;
  TRY(find_curve(call, &curve));
  float scale = ((const float *)call->inputs[2]->data)[axis];
  float translation = ((const float *)call->inputs[3]->data)[axis];
  if (!(scale > 0)) {
    return INVALID(call, "scale must be positive, but has %g", scale);
  }
  float step = 1 / scale;
  float spread = attr_int(call->attrs, "antialias") ? fmaxf(step, 1) : 1;
  float size = (float)filter->original;
  float reach = fminf(curve->radius * spread, size + 1);
  TRY(allocate_filter(call, 2 * (int64_t)ceilf(reach) + 1, filter));
  for (int64_t i = 0; i < filter->resized; i++) {
    float centre = ((float)i + 0.5F) * step - step * translation;
    if (!(centre >= 0 && centre <= size)) {
      continue;
    }
    int64_t last = min_i64((int64_t)floorf(centre + reach - 0.5F), filter->original - 1);
    for (int64_t source = max_i64((int64_t)ceilf(centre - reach - 0.5F), 0); source <= last;
         source++) {
      float distance = fabsf(((float)source + 0.5F - centre) * (1 / spread));
      add_tap(filter, i, source, distance < curve->radius ? curve->at(distance, curve->radius) : 0);
    }
    normalise(filter, i);
  }
  return TFP_OK;
}
