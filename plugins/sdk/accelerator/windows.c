/* Convolutions and pools. Images with their channels first are transposed on the way in and out. */
#include "sdk/accelerator/ending.h"
#include "sdk/accelerator/filters.h"
#include "sdk/pooling.h"

static tfp_code read_image(struct recipe *recipe, const struct window *window,
                           const struct image *image, struct address *source) {
  if (!window->channels_first) {
    return TFP_OK;
  }
  struct address given = *source;
  *source = scratch_floats(recipe, image_count(image));
  return add_transposition(recipe, *source, given, image->batch, image->channels,
                           image_pixels(image));
}

/* Where to compute an image, before write_image. */
static struct address image_room(struct recipe *recipe, const struct window *window,
                                 const struct image *image, struct address result) {
  return window->channels_first ? scratch_floats(recipe, image_count(image)) : result;
}

static tfp_code write_image(struct recipe *recipe, const struct window *window,
                            const struct image *image, struct address room) {
  if (!window->channels_first) {
    return TFP_OK;
  }
  return add_transposition(recipe, output_address(recipe, 0), room, image->batch,
                           image_pixels(image), image->channels);
}

static void set_axes(struct window_parameters *parameters, const struct window *window,
                     const struct image *source, const struct image *result) {
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    const struct window_axis *axis = &window->axes[i];
    parameters->axes[i] = (struct sliding_axis){source->extent[i], result->extent[i], axis->size,
                                                axis->stride,      axis->dilation,    axis->before};
  }
  parameters->source_channels = source->channels;
}

/* A filter is [taps, narrow, wide], or turned [wide, taps, narrow], where `wide` spans groups. */
static void set_filter_steps(struct window_parameters *parameters,
                             const struct convolution_launch *launch) {
  const struct convolution *conv = &launch->geometry;
  int64_t narrow = conv->transposed ? conv->group_results : conv->group_sources;
  int64_t share = conv->transposed ? conv->group_sources : conv->group_results;
  bool turned = wants_turned_filter(launch->kind);
  int64_t narrow_step = turned ? 1 : share * conv->groups;
  int64_t wide_step = turned ? window_taps(&conv->window) * narrow : 1;
  parameters->tap_step = narrow * narrow_step;
  parameters->group_step = share * wide_step;
  parameters->source_step = conv->transposed ? wide_step : narrow_step;
  parameters->result_step = conv->transposed ? narrow_step : wide_step;
}

static struct dispatch window_dispatch(int32_t entry, const struct convolution_launch *launch,
                                       struct address result, int64_t count) {
  const struct convolution *conv = &launch->geometry;
  struct dispatch dispatch = finish_dispatch(&launch->finish, result, count);
  struct window_parameters parameters = {
      dispatch.parameters.finish, .group_sources = conv->group_sources,
      .group_results = conv->group_results, .transposed = conv->transposed};
  set_axes(&parameters, &conv->window, &conv->source, &conv->result);
  set_filter_steps(&parameters, launch);
  dispatch.entry = entry;
  dispatch.buffers[SOURCE_BUFFER] = launch->source;
  dispatch.buffers[FILTER_BUFFER] = launch->filter;
  dispatch.size = sizeof parameters;
  dispatch.parameters.window = parameters;
  return dispatch;
}

tfp_code launch_direct_convolution(tfp_call *call, const struct convolution_launch *launch) {
  struct dispatch dispatch = window_dispatch(FUNCTION_convolve, launch, launch->result,
                                             image_count(&launch->geometry.result));
  return launch_function(call, &dispatch);
}

tfp_code launch_patches(tfp_call *call, const struct convolution_launch *launch, int64_t first,
                        int64_t pixels) {
  const struct convolution *conv = &launch->geometry;
  int64_t count = pixels * window_taps(&conv->window) * conv->source.channels;
  struct dispatch dispatch = window_dispatch(FUNCTION_patches, launch, launch->scratch, count);
  dispatch.parameters.window.first_pixel = first;
  return launch_function(call, &dispatch);
}

static tfp_code find_filter(tfp_call *call, struct recipe *recipe,
                            struct convolution_launch *launch) {
  if (call->state != NULL) {
    launch->filter = resident_address(recipe);
    launch->finish.scale = (struct address){0};
    return TFP_OK;
  }
  struct address given = launch->filter = input_address(recipe, CONVOLUTION_FILTER);
  if (!wants_turned_filter(launch->kind)) {
    return TFP_OK;
  }
  const tfp_tensor *filter = call->inputs[CONVOLUTION_FILTER];
  int64_t columns = filter_columns(launch->kind, filter);
  launch->filter = scratch_floats(recipe, filter->count);
  return add_transposition(recipe, launch->filter, given, 1, filter->count / columns, columns);
}

static tfp_code write_convolving(tfp_call *call, struct recipe *recipe) {
  struct convolution_launch launch = {((const struct convolution_form *)call->data)->kind};
  const struct convolution *conv = &launch.geometry;
  TRY(convolution_resolve(call, &launch.geometry));
  int64_t dims[IMAGE_MAX_RANK];
  image_to_dims(&conv->window, &conv->result, dims);
  struct ending ending = ending_open(call, recipe, (tfp_shape){conv->window.rank, dims});
  if (call->inputs[conv->source_input]->count == 0 ||
      call->inputs[CONVOLUTION_FILTER]->count == 0) {
    TRY(add_fill(recipe, ending.product.start, image_count(&conv->result), 0));
    TRY(add_finish(recipe, &ending));
    return ending_close(recipe, &ending);
  }
  launch.finish = ending.finish;
  launch.finish.columns = conv->result.channels;
  launch.source = input_address(recipe, conv->source_input);
  launch.result = image_room(recipe, &conv->window, &conv->result, ending.product.start);
  TRY(read_image(recipe, &conv->window, &conv->source, &launch.source));
  TRY(find_filter(call, recipe, &launch));
  TRY(add_convolution(recipe, &launch));
  TRY(write_image(recipe, &conv->window, &conv->result, launch.result));
  return ending_close(recipe, &ending);
}
PLANNER(convolving)

static tfp_code write_pool(tfp_call *call, struct recipe *recipe) {
  struct pooling pool;
  TRY(pooling_resolve(call, &pool));
  struct window_parameters parameters = {
      .finish.count = call->outputs[0]->count,
      .averages = ((const struct pooling_form *)call->data)->averages,
  };
  set_axes(&parameters, &pool.window, &pool.source, &pool.result);
  if (pool.channel_window != 1) {
    /* Each pixel becomes an image: a line of pixels that have one channel. */
    int64_t size = pool.channel_window;
    parameters.axes[0] = parameters.axes[1] = (struct sliding_axis){1, 1, 1, 1, 1};
    parameters.axes[2] =
        (struct sliding_axis){pool.source.channels, pool.result.channels, size, size, 1};
    parameters.source_channels = 1;
  }
  struct address source = input_address(recipe, 0);
  struct address result = image_room(recipe, &pool.window, &pool.result, output_address(recipe, 0));
  TRY(read_image(recipe, &pool.window, &pool.source, &source));
  struct dispatch dispatch = {FUNCTION_pool,
                              divide_up(parameters.finish.count, GROUP_SIZE),
                              {result, source},
                              sizeof parameters,
                              .parameters.window = parameters};
  TRY(add_dispatch(recipe, &dispatch));
  return write_image(recipe, &pool.window, &pool.result, result);
}
PLANNER(pool)

static int32_t has_no_gate(const tfp_attrs *attrs, const void *data) {
  (void)data;
  return !attr_int(attrs, "has_gate");
}

#define CONVOLUTION(name, kind, rank)                                                              \
  HEAVY_KERNEL(name, plan_convolving),                                                             \
      .create = create_filter, .destroy = destroy_filter,                                          \
      .host_inputs = CONVOLUTION_##kind == CONVOLUTION_TRANSPOSED ? ARGUMENT(0) : 0,               \
      .data = (&(const struct convolution_form){CONVOLUTION_##kind, rank})
#define POOL(name, rank, averages)                                                                 \
  FLOAT_KERNEL(name, plan_pool), .data = (&(const struct pooling_form){rank, averages})

static const tfp_kernel kernels[] = {
    {CONVOLUTION("Conv2D", FORWARD, 4), .types = TYPE(FLOAT)},
    {CONVOLUTION("Conv2DBackpropInput", TRANSPOSED, 4), .types = TYPE(FLOAT)},
    {CONVOLUTION("Conv3D", FORWARD, 5), .types = TYPE(FLOAT)},
    {CONVOLUTION("Conv3DBackpropInputV2", TRANSPOSED, 5), .types = TYPE(FLOAT)},
    {CONVOLUTION("DepthwiseConv2dNative", DEPTHWISE, 4), .types = TYPE(FLOAT)},
    {CONVOLUTION(FUSED_CONVOLUTION, FORWARD, 0), .fits = has_no_gate},
    {CONVOLUTION(FUSED_DEPTHWISE, DEPTHWISE, 0)},
    {CONVOLUTION(FUSED_TRANSPOSED, TRANSPOSED, 0)},
    {POOL("AvgPool", 4, true)},
    {POOL("AvgPool3D", 5, true)},
    {POOL("MaxPool", 4, false)},
    {POOL("MaxPool3D", 5, false)},
    {POOL("MaxPoolV2", 4, false), .host_inputs = ARGUMENT(1) | ARGUMENT(2)},
};

const struct kernel_rows window_rows = {kernels, COUNT_OF(kernels)};
