#include "cuda/description.h"

#define TRY_CUDNN(expression)                                                                      \
  do {                                                                                             \
    cudnnStatus_t result = (expression);                                                           \
    if (result != CUDNN_STATUS_SUCCESS) {                                                          \
      return result;                                                                               \
    }                                                                                              \
  } while (0)

static bool axis_fits(const struct window_axis *axis) {
  int64_t most = max_i64(max_i64(axis->before, axis->after), max_i64(axis->stride, axis->dilation));
  return most < INT16_MAX && axis->size < INT16_MAX && axis->input < INT32_MAX / 2;
}

static bool image_fits(const struct image *image) {
  double count = (double)image->batch * (double)image->channels;
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    count *= (double)image->extent[i];
  }
  return count <= INT32_MAX;
}

/* With a stride, the last of the padding may never be read. */
static bool works_with_even_padding(const struct window_axis *axis) {
  int64_t travel = axis->input + 2 * axis->before - ((axis->size - 1) * axis->dilation + 1);
  return travel >= 0 && travel / axis->stride + 1 == axis->output;
}

bool describe_convolution(const struct convolution *geometry, struct description *description) {
  *description = (struct description){
      .x = *slid_image(geometry), .y = geometry->transposed ? geometry->source : geometry->result};
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    const struct window_axis *axis = &geometry->window.axes[i];
    if (!axis_fits(axis)) {
      return false;
    }
    description->padding[i] = axis->before;
    if (!works_with_even_padding(axis)) {
      int64_t shared = description->padding[i] = min_i64(axis->before, axis->after);
      description->has_margin = true;
      description->margin_before[i] = axis->before - shared;
      description->x.extent[i] += axis->before + axis->after - 2 * shared;
    }
  }
  double weights = (double)window_taps(&geometry->window) * (double)geometry->group_sources *
                   (double)geometry->result.channels;
  return image_fits(&description->x) && image_fits(&description->y) && weights <= INT32_MAX;
}

cudnnStatus_t descriptors_create(struct descriptors *descriptors) {
  TRY_CUDNN(cudnnCreateTensorDescriptor(&descriptors->x));
  TRY_CUDNN(cudnnCreateTensorDescriptor(&descriptors->y));
  TRY_CUDNN(cudnnCreateFilterDescriptor(&descriptors->filter));
  return cudnnCreateConvolutionDescriptor(&descriptors->convolution);
}

void descriptors_destroy(const struct descriptors *descriptors) {
  cudnnDestroyTensorDescriptor(descriptors->x);
  cudnnDestroyTensorDescriptor(descriptors->y);
  cudnnDestroyFilterDescriptor(descriptors->filter);
  cudnnDestroyConvolutionDescriptor(descriptors->convolution);
}

/* Dimensions are always listed as batch, channels and then space. The strides give the layout. */
static cudnnStatus_t set_image(cudnnTensorDescriptor_t descriptor, const struct image *image,
                               int spatial) {
  int dims[IMAGE_MAX_RANK] = {(int)image->batch, (int)image->channels};
  int strides[IMAGE_MAX_RANK] = {(int)image->channels, 1};
  for (int i = spatial - 1; i >= 0; i--) {
    dims[2 + i] = (int)image->extent[WINDOW_AXES - spatial + i];
    strides[2 + i] = strides[0];
    strides[0] *= dims[2 + i];
  }
  return cudnnSetTensorNdDescriptor(descriptor, CUDNN_DATA_FLOAT, spatial + 2, dims, strides);
}

cudnnStatus_t descriptors_set(const struct descriptors *descriptors,
                              const struct convolution *geometry,
                              const struct description *description, bool tf32) {
  int spatial = geometry->window.rank == IMAGE_MAX_RANK ? 3 : 2;
  int filter[IMAGE_MAX_RANK] = {(int)description->y.channels,
                                (int)(description->x.channels / geometry->groups)};
  int padding[WINDOW_AXES] = {0};
  int strides[WINDOW_AXES] = {0};
  int dilations[WINDOW_AXES] = {0};
  for (int i = 0, axis = WINDOW_AXES - spatial; i < spatial; i++, axis++) {
    filter[2 + i] = (int)geometry->window.axes[axis].size;
    padding[i] = (int)description->padding[axis];
    strides[i] = (int)geometry->window.axes[axis].stride;
    dilations[i] = (int)geometry->window.axes[axis].dilation;
  }
  TRY_CUDNN(set_image(descriptors->x, &description->x, spatial));
  TRY_CUDNN(set_image(descriptors->y, &description->y, spatial));
  TRY_CUDNN(cudnnSetFilterNdDescriptor(descriptors->filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC,
                                       spatial + 2, filter));
  TRY_CUDNN(cudnnSetConvolutionNdDescriptor(descriptors->convolution, spatial, padding, strides,
                                            dilations, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
  TRY_CUDNN(cudnnSetConvolutionGroupCount(descriptors->convolution, (int)geometry->groups));
  /* cuDNN's default allows TF32. */
  return cudnnSetConvolutionMathType(descriptors->convolution,
                                     tf32 ? CUDNN_DEFAULT_MATH : CUDNN_FMA_MATH);
}
