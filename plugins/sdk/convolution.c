#include "sdk/convolution.h"

#include "sdk/arguments.h"

#include <inttypes.h>
#include <string.h>

static tfp_code read_steps(tfp_call *call, const struct window *window, const char *name,
                           struct image *steps) {
  const tfp_attr *attr = attr_of(call->attrs, name);
  TRY(window_list(call, window, name, attr->ints, attr->count, steps));
  if (steps->batch == 1 && steps->channels == 1) {
    return TFP_OK;
  }
  /* TensorFlow's code for this differs from op to op. */
  const struct convolution_form *form = call->data;
  bool is_conv2d = form->kind == CONVOLUTION_FORWARD && window->rank == 4;
  const char *message = "must be 1 for the batch and the channels";
  return is_conv2d ? FAIL(call->status, TFP_UNIMPLEMENTED, "%s %s", name, message)
                   : INVALID(call, "%s %s", name, message);
}

static tfp_code read_window(tfp_call *call, const tfp_tensor *filter, struct window *window) {
  const struct convolution_form *form = call->data;
  int32_t rank = form->rank;
  if (rank == 0) {
    rank = (int32_t)strlen(attr_string(call->attrs, "data_format"));
  }
  struct image strides;
  struct image dilations;
  TRY(window_start(call, rank, window));
  TRY(read_steps(call, window, "strides", &strides));
  TRY(read_steps(call, window, "dilations", &dilations));
  if (filter->rank != rank && filter->rank != TFP_UNKNOWN_SIZE) {
    return INVALID(call, "the filter must have rank %d, but has shape %s", rank,
                   shape_text(filter).text);
  }
  for (int32_t i = IMAGE_MAX_RANK - rank; i < WINDOW_AXES; i++) {
    struct window_axis *axis = &window->axes[i];
    axis->size = dim_of(filter, i - IMAGE_MAX_RANK);
    axis->stride = strides.extent[i];
    axis->dilation = dilations.extent[i];
    if (axis->size == 0) {
      return INVALID(call, "the filter %s has an empty window", shape_text(filter).text);
    }
  }
  return TFP_OK;
}

/* The filter's last two dimensions are `narrow`, for one group's share of `channels`, and `wide`,
 * which spans all groups. Sets the number of groups, and one group's share of `wide`. */
static tfp_code split_groups(tfp_call *call, const tfp_tensor *filter, int64_t channels,
                             int64_t *groups, int64_t *share) {
  int64_t narrow = dim_of(filter, -2);
  int64_t wide = dim_of(filter, -1);
  *groups = TFP_UNKNOWN_SIZE;
  *share = TFP_UNKNOWN_SIZE;
  if (channels == TFP_UNKNOWN_SIZE || narrow == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  if (channels != narrow && (narrow == 0 || channels == 0 || channels % narrow != 0)) {
    return INVALID(call, "the filter %s takes a multiple of %" PRId64 " channels, not %" PRId64,
                   shape_text(filter).text, narrow, channels);
  }
  *groups = channels == narrow ? 1 : channels / narrow;
  if (wide == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  if (wide % *groups != 0) {
    return INVALID(call,
                   "the last dimension of the filter %s does not split into %" PRId64 " groups",
                   shape_text(filter).text, *groups);
  }
  *share = wide / *groups;
  return TFP_OK;
}

static tfp_code resolve_forward(tfp_call *call, const tfp_tensor *filter,
                                struct convolution *conv) {
  conv->group_sources = dim_of(filter, -2);
  if (conv->group_sources == 0) {
    return INVALID(call, "the filter %s takes no channels", shape_text(filter).text);
  }
  TRY(split_groups(call, filter, conv->source.channels, &conv->groups, &conv->group_results));
  TRY(window_slide(call, &conv->window, &conv->source));
  conv->result = window_output(&conv->window, conv->source.batch, dim_of(filter, -1));
  return TFP_OK;
}

static tfp_code resolve_depthwise(tfp_call *call, const tfp_tensor *filter,
                                  struct convolution *conv) {
  if (!merge_dim(&conv->source.channels, dim_of(filter, -2))) {
    return INVALID(call, "the filter %s does not fit an input with %" PRId64 " channels",
                   shape_text(filter).text, conv->source.channels);
  }
  conv->groups = conv->source.channels;
  conv->group_sources = 1;
  conv->group_results = dim_of(filter, -1);
  int64_t channels = TFP_UNKNOWN_SIZE;
  if (conv->groups != TFP_UNKNOWN_SIZE && conv->group_results != TFP_UNKNOWN_SIZE &&
      __builtin_mul_overflow(conv->groups, conv->group_results, &channels)) {
    return INVALID(call, "the filter %s gives too many channels", shape_text(filter).text);
  }
  TRY(window_slide(call, &conv->window, &conv->source));
  conv->result = window_output(&conv->window, conv->source.batch, channels);
  return TFP_OK;
}

/* Reads `input_sizes`: the result's whole shape or, in two dimensions, its height and width. */
static tfp_code read_result_shape(tfp_call *call, const tfp_tensor *filter,
                                  struct convolution *conv) {
  const struct window *window = &conv->window;
  conv->result = image_from_dims(window, NULL);
  TRY(expect_rank(call, 0, "input_sizes", 1, 1));
  int64_t count = dim_of(call->inputs[0], 0);
  bool is_spatial = count == 2 && window->rank == 4;
  if (count != TFP_UNKNOWN_SIZE && count != window->rank && !is_spatial) {
    return INVALID(call, "input_sizes must have %d values, but has %" PRId64, window->rank, count);
  }
  struct ints given;
  TRY(read_ints(call, 0, &given));
  const int64_t *sizes = given.values;
  int64_t dims[IMAGE_MAX_RANK] = {-1, -1, -1, -1, -1};
  for (int64_t i = 0; sizes != NULL && i < count; i++) {
    if (sizes[i] < 0 && sizes[i] != TFP_UNKNOWN_INT) {
      return INVALID(call, "input_sizes must not be negative, but has %" PRId64, sizes[i]);
    }
    dims[i] = sizes[i] == TFP_UNKNOWN_INT ? TFP_UNKNOWN_SIZE : sizes[i];
  }
  if (is_spatial) {
    int64_t channels = dim_of(filter, -2);
    conv->result = (struct image){TFP_UNKNOWN_SIZE, {1, dims[0], dims[1]}, channels};
  } else {
    conv->result = image_from_dims(window, dims);
  }
  return TFP_OK;
}

static tfp_code resolve_transposed(tfp_call *call, const tfp_tensor *filter,
                                   struct convolution *conv) {
  TRY(read_result_shape(call, filter, conv));
  conv->group_results = dim_of(filter, -2);
  TRY(split_groups(call, filter, conv->result.channels, &conv->groups, &conv->group_sources));
  TRY(window_slide(call, &conv->window, &conv->result));
  struct image wanted = window_output(&conv->window, conv->result.batch, dim_of(filter, -1));
  bool fits = merge_dim(&conv->result.batch, conv->source.batch) &&
              merge_dim(&conv->source.channels, wanted.channels);
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    fits = fits && merge_dim(&conv->source.extent[i], wanted.extent[i]);
  }
  if (!fits) {
    int64_t dims[IMAGE_MAX_RANK];
    image_to_dims(&conv->window, &wanted, dims);
    return INVALID(call, "out_backprop has shape %s, but input_sizes and the filter call for %s",
                   shape_text(call->inputs[conv->source_input]).text,
                   dims_text(conv->window.rank, dims).text);
  }
  return TFP_OK;
}

tfp_code convolution_resolve(tfp_call *call, struct convolution *convolution) {
  const struct convolution_form *form = call->data;
  const tfp_tensor *filter = call->inputs[CONVOLUTION_FILTER];
  bool transposed = form->kind == CONVOLUTION_TRANSPOSED;
  *convolution = (struct convolution){.transposed = transposed, .source_input = transposed ? 2 : 0};
  TRY(read_window(call, filter, &convolution->window));
  TRY(image_from_input(call, &convolution->window, convolution->source_input,
                       transposed ? "out_backprop" : "the input", &convolution->source));
  return transposed ? resolve_transposed(call, filter, convolution)
                    : convolution_resolve_forward(call, call->inputs[0], filter, convolution);
}

tfp_code convolution_resolve_forward(tfp_call *call, const tfp_tensor *source,
                                     const tfp_tensor *filter, struct convolution *convolution) {
  const struct convolution_form *form = call->data;
  *convolution = (struct convolution){0};
  TRY(read_window(call, filter, &convolution->window));
  convolution->source =
      image_from_dims(&convolution->window, source->rank == TFP_UNKNOWN_SIZE ? NULL : source->dims);
  return form->kind == CONVOLUTION_DEPTHWISE ? resolve_depthwise(call, filter, convolution)
                                             : resolve_forward(call, filter, convolution);
}

tfp_code infer_convolution(tfp_call *call) {
  struct convolution convolution;
  TRY(convolution_resolve(call, &convolution));
  int64_t dims[IMAGE_MAX_RANK];
  image_to_dims(&convolution.window, &convolution.result, dims);
  return host->call->set_shape(call, 0, convolution.window.rank, dims);
}
