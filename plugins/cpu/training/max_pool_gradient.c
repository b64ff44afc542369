/* A max pool's gradient. The pixels of a line whose windows have the same taps make one run. */
#include "cpu/math/tasks.h"
#include "cpu/training/backward.h"
#include "cpu/training/pixel_loops.h"
#include "sdk/arguments.h"

#include <string.h>

struct routing {
  const struct pooling *pooling;
  const struct backward_operands *operands;
  int64_t most_taps;
  int64_t *taps; /* that many for each worker */
};

/* The part of a window that lies inside the input. */
struct box {
  int64_t first[WINDOW_AXES];
  int64_t size[WINDOW_AXES];
};

static void clip(const struct window_axis *axes, int32_t axis, int64_t output, struct box *box) {
  int64_t start = window_source(&axes[axis], output, 0);
  box->first[axis] = max_i64(start, 0);
  box->size[axis] = min_i64(start + axes[axis].size, axes[axis].input) - box->first[axis];
}

static int64_t list_taps(const struct image *source, const struct box *box, int64_t *taps) {
  int64_t count = 0;
  for (int64_t z = box->first[0]; z < box->first[0] + box->size[0]; z++) {
    for (int64_t y = box->first[1]; y < box->first[1] + box->size[1]; y++) {
      for (int64_t x = box->first[2]; x < box->first[2] + box->size[2]; x++) {
        taps[count++] = ((z * source->extent[1] + y) * source->extent[2] + x) * source->channels;
      }
    }
  }
  return count;
}

static void route_line(const struct routing *routing, int64_t image, int64_t line, int64_t *taps) {
  const struct pooling *pooling = routing->pooling;
  const struct backward_operands *operands = routing->operands;
  const struct window_axis *axes = pooling->window.axes;
  int64_t channels = pooling->source.channels;
  int64_t source = image * image_pixels(&pooling->source) * channels;
  int64_t result = image * image_pixels(&pooling->result) + line * axes[2].output;
  struct box box;
  clip(axes, 0, line / axes[1].output, &box);
  clip(axes, 1, line % axes[1].output, &box);
  for (int64_t x = 0, count = 1; x < axes[2].output; x += count, count = 1) {
    clip(axes, 2, x, &box);
    if (box.size[2] == axes[2].size) {
      count += min_i64(axes[2].output - x - 1,
                       (axes[2].input - axes[2].size - box.first[2]) / axes[2].stride);
    }
    struct pixel_run run = {operands->gradient + (result + x) * channels, count, channels,
                            axes[2].stride * channels};
    int64_t tap_count = list_taps(&pooling->source, &box, taps);
    if (tap_count > 0) {
      SIMD_PICK(pixel_loops)
          ->route(&run, operands->known + source, taps, tap_count, operands->result + source);
    }
  }
}

static void route_images(void *context, int64_t first, int64_t end, int32_t worker) {
  const struct routing *routing = context;
  const struct pooling *pooling = routing->pooling;
  int64_t size = image_pixels(&pooling->source) * pooling->source.channels;
  for (int64_t image = first; image < end; image++) {
    memset(routing->operands->result + image * size, 0, (size_t)size * sizeof(float));
    for (int64_t line = 0; line < pooling->result.extent[0] * pooling->result.extent[1]; line++) {
      route_line(routing, image, line, routing->taps + worker * routing->most_taps);
    }
  }
}

static int64_t most_taps(const struct pooling *pooling) {
  int64_t count = 1;
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    count *= min_i64(pooling->window.axes[i].size, pooling->window.axes[i].input);
  }
  return count;
}

bool max_pool_gradient_suits(const struct pooling *pooling) {
  return most_taps(pooling) <= PIXEL_MOST_TAPS;
}

tfp_code max_pool_gradient(tfp_call *call, const struct pooling *pooling,
                           const struct backward_operands *operands) {
  /* Threads do not share a cache line of taps. */
  struct routing routing = {pooling, operands, round_up(most_taps(pooling), 16)};
  routing.taps = call_table(call, call->threads, routing.most_taps, sizeof *routing.taps);
  if (routing.taps == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  struct division images =
      divide_work(call, pooling->source.batch,
                  image_pixels(&pooling->source) * pooling->source.channels, COST_TRANSCENDENTAL);
  run_divided(call, &images, route_images, &routing);
  return TFP_OK;
}
