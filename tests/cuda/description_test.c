/* cuDNN accepts the plugin's descriptions of convolutions, and finds the same shapes. Its
 * descriptors work without a GPU. */
#include "cuda/description.h"
#include "support/scope.h"

static struct window_axis random_axis(void) {
  struct window_axis axis = {.size = random_int(1, 5),
                             .stride = random_int(1, 3),
                             .dilation = random_int(1, 3),
                             .before = random_int(0, 4),
                             .after = random_int(0, 4)};
  int64_t spare = axis.before + axis.after - ((axis.size - 1) * axis.dilation + 1);
  axis.input = max_i64(1, -spare) + random_int(0, 9);
  axis.output = (axis.input + spare) / axis.stride + 1;
  return axis;
}

static struct convolution random_convolution(void) {
  struct convolution geometry = {.transposed = random_int(0, 1) == 1,
                                 .window.rank = (int32_t)random_int(4, 5),
                                 .groups = random_int(1, 3),
                                 .group_sources = random_int(1, 4),
                                 .group_results = random_int(1, 4)};
  geometry.source.batch = geometry.result.batch = random_int(1, 3);
  geometry.source.channels = geometry.groups * geometry.group_sources;
  geometry.result.channels = geometry.groups * geometry.group_results;
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    bool is_absent = i == 0 && geometry.window.rank == 4;
    struct window_axis axis = is_absent ? (struct window_axis){1, 1, 1, 1, 1} : random_axis();
    geometry.window.axes[i] = axis;
    geometry.source.extent[i] = geometry.transposed ? axis.output : axis.input;
    geometry.result.extent[i] = geometry.transposed ? axis.input : axis.output;
  }
  return geometry;
}

static void check_shapes(const struct descriptors *descriptors, const struct convolution *geometry,
                         const struct description *description) {
  int rank = geometry->window.rank;
  int dims[IMAGE_MAX_RANK];
  assert_int_equal(descriptors_set(descriptors, geometry, description, false), 0);
  assert_int_equal(cudnnGetConvolutionNdForwardOutputDim(descriptors->convolution, descriptors->x,
                                                         descriptors->filter, rank, dims),
                   0);
  assert_int_equal(dims[0], geometry->source.batch);
  assert_int_equal(dims[1], (geometry->transposed ? geometry->source : geometry->result).channels);
  for (int i = 2, axis = IMAGE_MAX_RANK - rank; i < rank; i++, axis++) {
    const struct window_axis *window = &geometry->window.axes[axis];
    assert_int_equal(dims[i], window->output);
    assert_int_equal(description->padding[axis] + description->margin_before[axis], window->before);
    assert_true(description->margin_before[axis] + window->input <= description->x.extent[axis]);
  }
}

static void cudnn_finds_the_same_shapes(void **state) {
  (void)state;
  struct descriptors descriptors = {0};
  assert_int_equal(descriptors_create(&descriptors), 0);
  int with_margin = 0;
  for (int i = 0; i < 2000; i++) {
    test_case("convolution %d", i);
    struct convolution geometry = random_convolution();
    struct description description;
    assert_true(describe_convolution(&geometry, &description));
    check_shapes(&descriptors, &geometry, &description);
    with_margin += description.has_margin;
  }
  assert_in_range(with_margin, 100, 1900);
  descriptors_destroy(&descriptors);
}

static void cudnn_sees_the_channels_last(void **state) {
  (void)state;
  struct descriptors descriptors = {0};
  assert_int_equal(descriptors_create(&descriptors), 0);
  cudnnTensorDescriptor_t own = NULL;
  assert_int_equal(cudnnCreateTensorDescriptor(&own), 0);
  for (int i = 0; i < 100; i++) {
    struct convolution geometry = random_convolution();
    struct description description;
    assert_true(describe_convolution(&geometry, &description));
    assert_int_equal(descriptors_set(&descriptors, &geometry, &description, false), 0);
    cudnnDataType_t type = CUDNN_DATA_HALF;
    int rank = 0;
    int dims[IMAGE_MAX_RANK];
    int strides[2][IMAGE_MAX_RANK] = {0};
    cudnnGetTensorNdDescriptor(descriptors.x, IMAGE_MAX_RANK, &type, &rank, dims, strides[0]);
    assert_int_equal(cudnnSetTensorNdDescriptorEx(own, CUDNN_TENSOR_NHWC, type, rank, dims), 0);
    cudnnGetTensorNdDescriptor(own, IMAGE_MAX_RANK, &type, &rank, dims, strides[1]);
    assert_memory_equal(strides[0], strides[1], sizeof strides[0]);
  }
  cudnnDestroyTensorDescriptor(own);
  descriptors_destroy(&descriptors);
}

static void sizes_beyond_32_bits_are_not_described(void **state) {
  (void)state;
  struct description description;
  struct convolution geometry = random_convolution();
  geometry.source.batch = geometry.result.batch = INT64_C(1) << 31;
  assert_false(describe_convolution(&geometry, &description));
  geometry = random_convolution();
  geometry.window.axes[2].stride = INT64_C(1) << 32;
  assert_false(describe_convolution(&geometry, &description));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(cudnn_finds_the_same_shapes),
      TEST(cudnn_sees_the_channels_last),
      TEST(sizes_beyond_32_bits_are_not_described),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
