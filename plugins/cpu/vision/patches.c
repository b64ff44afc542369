/* Lays each window of an image or volume out as the channels of one pixel. */
#include "cpu/vision/families.h"
#include "cpu/vision/taps.h"
#include "sdk/arguments.h"

#include <string.h>

struct patches {
  struct window window;
  struct image source;
  const char *from;
  char *to;
  int64_t pixel_size;
};

static tfp_code resolve(tfp_call *call, struct patches *patches) {
  struct image sizes;
  TRY(window_start(call, *(const int32_t *)call->data, &patches->window));
  TRY(window_steps(call, &patches->window, "ksizes", &sizes));
  TRY(image_from_input(call, &patches->window, 0, "the input", &patches->source));
  return window_slide_sized(call, &patches->window, &sizes, &patches->source);
}

static tfp_code infer_patches(tfp_call *call) {
  struct patches patches;
  TRY(resolve(call, &patches));
  struct image result =
      window_output(&patches.window, patches.source.batch, patches.source.channels);
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    TRY(dim_multiply(call, &result.channels, patches.window.axes[i].size));
  }
  int64_t dims[IMAGE_MAX_RANK];
  image_to_dims(&patches.window, &result, dims);
  return host->call->set_shape(call, 0, patches.window.rank, dims);
}

static void copy_patch(const void *context, const struct place *place) {
  const struct patches *patches = context;
  int64_t size = patches->pixel_size;
  int64_t taps = window_taps(&patches->window);
  char *to = patches->to + place->pixel * taps * size;
  if (place->tap_count < taps) {
    memset(to, 0, (size_t)(taps * size));
  }
  for (int64_t i = 0, run = 1; i < place->tap_count; i += run) {
    const struct tap *tap = &place->taps[i];
    run = 1;
    while (i + run < place->tap_count && tap[run].index == tap->index + run &&
           tap[run].pixel == tap->pixel + run) {
      run++;
    }
    memcpy(to + tap->index * size, patches->from + tap->pixel * size, (size_t)(run * size));
  }
}

static tfp_code run_patches(tfp_call *call) {
  if (call->outputs[0]->count == 0) {
    return TFP_OK;
  }
  struct patches patches = {.from = call->inputs[0]->data, .to = call->outputs[0]->data};
  TRY(resolve(call, &patches));
  patches.pixel_size = patches.source.channels * element_size(call->inputs[0]);
  return walk_window(call, &patches.window, patches.source.batch, patches.source.channels,
                     WALK_BY_PIXELS, copy_patch, &patches);
}

static const int32_t image_rank = 4;
static const int32_t volume_rank = 5;

#define PATCHES(rank)                                                                              \
  .op.data = &(rank), .op.infer = infer_patches, .kernel.data = &(rank), .kernel.run = run_patches

static const struct cpu_op ops[] = {
    {CPU_OP("ExtractImagePatches", "images: T", "patches: T",
            "ksizes: list(int) >= 4; strides: list(int) >= 4; rates: list(int) >= 4; "
            "T: {bfloat16, half, float, double, int8, int16, int32, int64, uint8, uint16, uint32, "
            "uint64, complex64, complex128, bool}; padding: {'SAME', 'VALID'}"),
     PATCHES(image_rank)},
    {CPU_OP("ExtractVolumePatches", "input: T", "patches: T",
            "ksizes: list(int) >= 5; strides: list(int) >= 5; T: realnumbertype; "
            "padding: {'SAME', 'VALID'}"),
     PATCHES(volume_rank)},
};

const struct cpu_family patches_family = {CPU_OPS(ops)};
