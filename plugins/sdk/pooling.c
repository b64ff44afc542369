#include "sdk/pooling.h"

#include "sdk/arguments.h"

#include <inttypes.h>

#define UNIMPLEMENTED(call, ...) FAIL((call)->status, TFP_UNIMPLEMENTED, __VA_ARGS__)

/* Clears `*known` if the list is an input whose values are still to come. */
static tfp_code read_list(tfp_call *call, const struct window *window, const char *name,
                          int32_t input, struct image *list, bool *known) {
  const tfp_attr *attr = attr_of(call->attrs, name);
  if (attr != NULL) {
    return window_list(call, window, name, attr->ints, attr->count, list);
  }
  TRY(expect_rank(call, input, name, 1, 1));
  struct ints given;
  TRY(read_ints(call, input, &given));
  if (!given.all_known) {
    *known = false;
    return TFP_OK;
  }
  return window_list(call, window, name, given.values, given.count, list);
}

static tfp_code resolve_channel_pool(tfp_call *call, const struct image *sizes,
                                     const struct image *strides, struct pooling *pooling) {
  const struct pooling_form *form = call->data;
  int64_t channels = pooling->source.channels;
  if (form->averages || form->rank != 4 || image_pixels(sizes) != 1) {
    return UNIMPLEMENTED(call, "only a 2-D max pool whose window is one pixel can join channels");
  }
  if (strides->channels != sizes->channels) {
    return UNIMPLEMENTED(call, "a pool over channels needs a stride equal to its window");
  }
  if (channels != TFP_UNKNOWN_SIZE && channels % sizes->channels != 0) {
    return UNIMPLEMENTED(call, "a window of %" PRId64 " does not divide %" PRId64 " channels",
                         sizes->channels, channels);
  }
  pooling->result = pooling->source;
  pooling->result.channels = channels == TFP_UNKNOWN_SIZE ? channels : channels / sizes->channels;
  return TFP_OK;
}

tfp_code pooling_resolve_over(tfp_call *call, const int64_t *source_dims, struct pooling *pooling) {
  const struct pooling_form *form = call->data;
  struct window *window = &pooling->window;
  struct image sizes = {0};
  struct image strides = {0};
  bool known = true;
  TRY(window_start(call, form->rank, window));
  TRY(read_list(call, window, "ksize", call->input_count - 2, &sizes, &known));
  TRY(read_list(call, window, "strides", call->input_count - 1, &strides, &known));
  pooling->source = image_from_dims(window, source_dims);
  pooling->channel_window = sizes.channels;
  if (!known) {
    pooling->result = image_from_dims(window, NULL);
    pooling->result.batch = pooling->source.batch;
    return TFP_OK;
  }
  if (sizes.batch != 1 || strides.batch != 1) {
    return UNIMPLEMENTED(call, "ksize and strides must be 1 for the batch");
  }
  if (sizes.channels != 1) {
    return resolve_channel_pool(call, &sizes, &strides, pooling);
  }
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    struct window_axis *axis = &window->axes[i];
    axis->size = sizes.extent[i];
    axis->stride = strides.extent[i];
    if (max_i64(axis->before, axis->after) >= axis->size) {
      return INVALID(call, "explicit_paddings must be smaller than the window, which is %" PRId64,
                     axis->size);
    }
  }
  TRY(window_slide(call, window, &pooling->source));
  pooling->result = window_output(window, pooling->source.batch, pooling->source.channels);
  return TFP_OK;
}

tfp_code pooling_resolve(tfp_call *call, struct pooling *pooling) {
  const struct pooling_form *form = call->data;
  const tfp_tensor *source = call->inputs[0];
  TRY(expect_rank(call, 0, "the input", form->rank, form->rank));
  return pooling_resolve_over(call, source->rank == TFP_UNKNOWN_SIZE ? NULL : source->dims,
                              pooling);
}

tfp_code infer_pooling(tfp_call *call) {
  struct pooling pooling;
  TRY(pooling_resolve(call, &pooling));
  int64_t dims[IMAGE_MAX_RANK];
  image_to_dims(&pooling.window, &pooling.result, dims);
  return host->call->set_shape(call, 0, pooling.window.rank, dims);
}
