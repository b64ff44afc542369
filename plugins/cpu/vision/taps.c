#include "cpu/vision/taps.h"

#include "cpu/vision/views.h"

struct walk {
  const struct window_axis *axes;
  int64_t pixels_per_unit;
  int64_t most_taps;
  struct tap *taps; /* that many for each worker */
  place_visitor visit;
  const void *context;
};

static int64_t list_taps(const struct window_axis *axes, int64_t pixel, struct tap *taps) {
  int64_t origin[WINDOW_AXES];
  int64_t first[WINDOW_AXES];
  int64_t end[WINDOW_AXES];
  for (int32_t i = WINDOW_AXES - 1; i >= 0; i--) {
    const struct window_axis *axis = &axes[i];
    origin[i] = window_source(axis, pixel % axis->output, 0);
    pixel /= axis->output;
    first[i] = origin[i] < 0 ? divide_up(-origin[i], axis->dilation) : 0;
    end[i] = origin[i] + (axis->size - 1) * axis->dilation < axis->input
                 ? axis->size
                 : divide_up(max_i64(axis->input - origin[i], 0), axis->dilation);
    if (first[i] >= end[i]) {
      return 0;
    }
  }
  int64_t count = 0;
  for (int64_t z = first[0]; z < end[0]; z++) {
    int64_t plane = pixel * axes[0].input + origin[0] + z * axes[0].dilation;
    for (int64_t y = first[1]; y < end[1]; y++) {
      int64_t row = plane * axes[1].input + origin[1] + y * axes[1].dilation;
      for (int64_t x = first[2]; x < end[2]; x++) {
        taps[count++] = (struct tap){(z * axes[1].size + y) * axes[2].size + x,
                                     row * axes[2].input + origin[2] + x * axes[2].dilation};
      }
    }
  }
  return count;
}

static void walk_units(void *context, int64_t first, int64_t end, int32_t worker) {
  const struct walk *walk = context;
  struct tap *taps = walk->taps + worker * walk->most_taps;
  for (int64_t i = first * walk->pixels_per_unit; i < end * walk->pixels_per_unit; i++) {
    walk->visit(walk->context, &(struct place){i, list_taps(walk->axes, i, taps), taps});
  }
}

tfp_code walk_window(tfp_call *call, const struct window *window, int64_t batch, int64_t tap_cost,
                     enum walk_sharing sharing, place_visitor visit, const void *context) {
  const struct window_axis *axes = window->axes;
  int64_t pixels =
      shape_count((tfp_shape){DIMS(batch, axes[0].output, axes[1].output, axes[2].output)});
  if (pixels == 0 || tap_cost == 0) {
    return TFP_OK;
  }
  int64_t units = sharing == WALK_ALONE ? 1 : sharing == WALK_BY_IMAGES ? batch : pixels;
  struct walk walk = {axes, pixels / units, 1, NULL, visit, context};
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    TRY(dim_multiply(call, &walk.most_taps, min_i64(axes[i].size, axes[i].input)));
  }
  walk.taps = call_table(call, call->threads, walk.most_taps, sizeof *walk.taps);
  if (walk.taps == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  run_units(call, units,
            shape_count((tfp_shape){DIMS(walk.pixels_per_unit, walk.most_taps, tap_cost)}),
            walk_units, &walk);
  return TFP_OK;
}

tfp_code window_steps(tfp_call *call, const struct window *window, const char *name,
                      struct image *steps) {
  const tfp_attr *attr = attr_of(call->attrs, name);
  *steps = (struct image){1, {1, 1, 1}, 1};
  TRY(attr == NULL ? TFP_OK : window_list(call, window, name, attr->ints, attr->count, steps));
  if (steps->batch != 1 || steps->channels != 1) {
    return FAIL(call->status, TFP_UNIMPLEMENTED, "%s must be 1 for the batch and the channels",
                name);
  }
  return TFP_OK;
}

tfp_code window_slide_sized(tfp_call *call, struct window *window, const struct image *sizes,
                            const struct image *input) {
  struct image strides;
  struct image rates;
  TRY(window_steps(call, window, "strides", &strides));
  TRY(window_steps(call, window, "rates", &rates));
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    window->axes[i].size = sizes->extent[i];
    window->axes[i].stride = strides.extent[i];
    window->axes[i].dilation = rates.extent[i];
  }
  return window_slide(call, window, input);
}
