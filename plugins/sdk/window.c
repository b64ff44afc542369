#include "sdk/window.h"

#include <inttypes.h>
#include <string.h>

/* With steps and paddings of 32 bits, this keeps every position within 64. */
#define LARGEST_EXTENT (INT64_C(1) << 48)

static int32_t first_axis(const struct window *window) {
  return IMAGE_MAX_RANK - window->rank;
}

static int32_t channel_dim(const struct window *window) {
  return window->channels_first ? 1 : window->rank - 1;
}

static int32_t spatial_dim(const struct window *window, int32_t axis) {
  return axis - first_axis(window) + (window->channels_first ? 2 : 1);
}

static tfp_code read_paddings(tfp_call *call, const tfp_attr *paddings, struct window *window) {
  if (paddings->count != 2 * window->rank) {
    return INVALID(call, "explicit_paddings must have %d values, but has %d", 2 * window->rank,
                   paddings->count);
  }
  for (int32_t i = 0; i < paddings->count; i++) {
    int64_t amount = paddings->ints[i];
    if (amount < 0 || amount > INT32_MAX) {
      return INVALID(call, "explicit_paddings must be in [0, 2^31), but has %" PRId64, amount);
    }
    if (amount != 0 && (i / 2 == 0 || i / 2 == channel_dim(window))) {
      return INVALID(call, "explicit_paddings must be 0 for the batch and the channels");
    }
  }
  for (int32_t i = first_axis(window); i < WINDOW_AXES; i++) {
    int64_t dim = spatial_dim(window, i);
    window->axes[i].before = paddings->ints[2 * dim];
    window->axes[i].after = paddings->ints[2 * dim + 1];
  }
  return TFP_OK;
}

tfp_code window_start(tfp_call *call, int32_t rank, struct window *window) {
  const tfp_attr *declared = attr_of(call->attrs, "data_format");
  const char *format = declared != NULL ? declared->strings[0].data : rank == 4 ? "NHWC" : "NDHWC";
  const char *padding = attr_string(call->attrs, "padding");
  *window = (struct window){
      .rank = rank,
      .channels_first = format[1] == 'C',
      .same_padding = strcmp(padding, "SAME") == 0,
  };
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    window->axes[i] = (struct window_axis){.size = 1, .stride = 1, .dilation = 1};
  }
  if (strlen(format) != (size_t)rank) {
    return FAIL(call->status, TFP_UNIMPLEMENTED,
                "data_format %s is not supported; put the channels first or last", format);
  }
  const tfp_attr *paddings = attr_of(call->attrs, "explicit_paddings");
  if (strcmp(padding, "EXPLICIT") == 0) {
    return read_paddings(call, paddings, window);
  }
  if (paddings != NULL && paddings->count != 0) {
    return INVALID(call, "explicit_paddings must be empty unless padding is EXPLICIT");
  }
  return TFP_OK;
}

tfp_code window_list(tfp_call *call, const struct window *window, const char *name,
                     const int64_t *values, int64_t count, struct image *list) {
  if (count != window->rank) {
    return INVALID(call, "%s must have %d values, but has %" PRId64, name, window->rank, count);
  }
  for (int64_t i = 0; i < count; i++) {
    if (values[i] < 1 || values[i] > INT32_MAX) {
      return INVALID(call, "%s must be in [1, 2^31), but has %" PRId64, name, values[i]);
    }
  }
  *list = image_from_dims(window, values);
  return TFP_OK;
}

static tfp_code slide_axis(tfp_call *call, bool same_padding, struct window_axis *axis) {
  axis->output = TFP_UNKNOWN_SIZE;
  if (axis->input > LARGEST_EXTENT || axis->size > INT32_MAX) {
    return INVALID(call, "a window of %" PRId64 " over %" PRId64 " elements is too large",
                   axis->size, axis->input);
  }
  if (axis->input == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  if (same_padding) {
    axis->output = divide_up(axis->input, axis->stride);
  }
  if (axis->size == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  int64_t span = (axis->size - 1) * axis->dilation + 1;
  if (same_padding) {
    int64_t total = max_i64(0, (axis->output - 1) * axis->stride + span - axis->input);
    axis->before = total / 2;
    axis->after = total - axis->before;
    return TFP_OK;
  }
  /* As in TensorFlow, a window that is only a little too large gives an empty output. */
  int64_t padded = axis->input + axis->before + axis->after;
  axis->output = (padded - span + axis->stride) / axis->stride;
  if (axis->output < 0) {
    return INVALID(call,
                   "the window spans %" PRId64 " elements, but the padded input has only %" PRId64,
                   span, padded);
  }
  return TFP_OK;
}

tfp_code window_slide(tfp_call *call, struct window *window, const struct image *input) {
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    window->axes[i].input = input->extent[i];
    TRY(slide_axis(call, window->same_padding, &window->axes[i]));
  }
  return TFP_OK;
}

struct image image_from_dims(const struct window *window, const int64_t *dims) {
  struct image image = {
      .batch = dims == NULL ? TFP_UNKNOWN_SIZE : dims[0],
      .extent = {1, 1, 1},
      .channels = dims == NULL ? TFP_UNKNOWN_SIZE : dims[channel_dim(window)],
  };
  for (int32_t i = first_axis(window); i < WINDOW_AXES; i++) {
    image.extent[i] = dims == NULL ? TFP_UNKNOWN_SIZE : dims[spatial_dim(window, i)];
  }
  return image;
}

tfp_code image_from_input(tfp_call *call, const struct window *window, int32_t input,
                          const char *what, struct image *image) {
  TRY(expect_rank(call, input, what, window->rank, window->rank));
  const tfp_tensor *tensor = call->inputs[input];
  *image = image_from_dims(window, tensor->rank == TFP_UNKNOWN_SIZE ? NULL : tensor->dims);
  return TFP_OK;
}

void image_to_dims(const struct window *window, const struct image *image, int64_t *dims) {
  dims[0] = image->batch;
  dims[channel_dim(window)] = image->channels;
  for (int32_t i = first_axis(window); i < WINDOW_AXES; i++) {
    dims[spatial_dim(window, i)] = image->extent[i];
  }
}

struct image window_output(const struct window *window, int64_t batch, int64_t channels) {
  const struct window_axis *axes = window->axes;
  return (struct image){batch, {axes[0].output, axes[1].output, axes[2].output}, channels};
}
