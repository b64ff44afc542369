/* The float32 methods for gradients, against the plain loops that float64 takes. */
#include "support/support.h"

#include <math.h>

static TF_Tensor *noise(struct dims shape) {
  return random_tensor(TF_FLOAT, shape, -1, 1);
}

static TF_Tensor *as(TF_DataType dtype, TF_Tensor *tensor) {
  TF_Tensor *copy = zeros(dtype, dims_of(tensor));
  for (int64_t i = 0, count = TF_TensorElementCount(tensor); i < count; i++) {
    set_value_at(copy, i, value_at(tensor, i));
  }
  return copy;
}

static TF_Tensor *sizes_of(const TF_Tensor *tensor) {
  struct dims shape = dims_of(tensor);
  return int32_vector(shape.size, shape.rank);
}

struct window {
  struct node_part strides;
  struct node_part dilations;
  struct node_part padding;
  struct node_part margins;
};

#define WINDOW(window) (window).strides, (window).dilations, (window).padding, (window).margins

/* The forward op gives the gradient's shape. The error of a sum grows with its terms. */
static void check_filter(const char *forward, const char *backward, TF_Tensor *x, TF_Tensor *filter,
                         struct window window) {
  TF_Tensor *dy = noise(dims_of(RUN_OP(forward, IN(x), IN(filter), WINDOW(window))));
  TF_Tensor *expected = RUN_OP(backward, IN(as(TF_DOUBLE, x)), IN(sizes_of(filter)),
                               IN(as(TF_DOUBLE, dy)), WINDOW(window));
  double pixels = (double)TF_TensorElementCount(dy) / (double)TF_Dim(dy, TF_NumDims(dy) - 1);
  assert_close(RUN_OP(backward, IN(x), IN(sizes_of(filter)), IN(dy), WINDOW(window)),
               as(TF_FLOAT, expected), 1e-5 * sqrt(pixels));
}

static void check_input(const char *forward, const char *backward, TF_Tensor *x, TF_Tensor *filter,
                        struct window window) {
  TF_Tensor *dy = noise(dims_of(RUN_OP(forward, IN(x), IN(filter), WINDOW(window))));
  TF_Tensor *expected = RUN_OP(backward, IN(sizes_of(x)), IN(as(TF_DOUBLE, filter)),
                               IN(as(TF_DOUBLE, dy)), WINDOW(window));
  assert_close(RUN_OP(backward, IN(sizes_of(x)), IN(filter), IN(dy), WINDOW(window)),
               as(TF_FLOAT, expected), 1e-4);
}

static struct window any_window(int trial, int64_t most_step) {
  static const char *const paddings[] = {"SAME", "VALID", "EXPLICIT"};
  int64_t *numbers = test_memory(16, sizeof *numbers);
  for (int i = 0; i < 8; i++) {
    numbers[i] = i % 4 == 0 || i % 4 == 3 ? 1 : random_int(1, most_step);
    numbers[8 + i] = i < 2 || i > 5 ? 0 : random_int(0, 4);
  }
  return (struct window){ATTR_INTS_OF("strides", numbers, 4),
                         ATTR_INTS_OF("dilations", numbers + 4, 4),
                         ATTR_STRING("padding", paddings[trial % 3]),
                         ATTR_INTS_OF("explicit_paddings", numbers + 8, trial % 3 == 2 ? 8 : 0)};
}

static void filter_gradients_of_any_shape(void **state) {
  (void)state;
  for (int trial = 0; trial < 45; trial++) {
    test_case("trial %d", trial);
    use_threads(1 + trial % 4);
    int64_t groups = trial % 5 == 0 ? 3 : 1;
    int64_t sources = random_int(1, trial % 2 ? 3 : 30);
    TF_Tensor *x =
        noise(SHAPE(random_int(1, 3), random_int(7, 18), random_int(7, 18), groups * sources));
    TF_Tensor *filter = noise(
        SHAPE(random_int(1, 3), random_int(1, 4), sources, groups * random_int(1, 80 / groups)));
    check_filter("Conv2D", "Conv2DBackpropFilter", x, filter, any_window(trial, 2));
    test_release();
  }
}

/* These have enough patches and channels for Winograd's method. */
static void gradients_of_three_by_three_filters(void **state) {
  (void)state;
  for (int trial = 0; trial < 6; trial++) {
    test_case("trial %d", trial);
    use_threads(1 + trial % 4);
    int64_t sources = random_int(16, 35);
    TF_Tensor *x = noise(SHAPE(random_int(4, 5), random_int(15, 18), random_int(15, 18), sources));
    TF_Tensor *filter = noise(SHAPE(3, 3, sources, random_int(16, trial == 0 ? 70 : 35)));
    struct window window = any_window(trial, 1);
    check_filter("Conv2D", "Conv2DBackpropFilter", x, filter, window);
    check_input("Conv2D", "Conv2DBackpropInput", x, filter, window);
    test_release();
  }
}

static void input_gradients_of_few_channels(void **state) {
  (void)state;
  for (int trial = 0; trial < 30; trial++) {
    test_case("trial %d", trial);
    use_threads(1 + trial % 4);
    int64_t channels = random_int(1, 7);
    TF_Tensor *x = noise(SHAPE(random_int(2, 5), random_int(9, 18), random_int(9, 18), channels));
    TF_Tensor *filter =
        noise(SHAPE(random_int(1, 5), random_int(3, 5), channels, random_int(1, 40)));
    check_input("Conv2D", "Conv2DBackpropInput", x, filter, any_window(trial, 1 + trial % 2));
    test_release();
  }
}

static void gradients_in_three_dimensions(void **state) {
  (void)state;
  use_threads(3);
  for (int trial = 0; trial < 8; trial++) {
    test_case("trial %d", trial);
    int64_t sources = random_int(1, 9);
    struct window window = {ATTR_INTS("strides", 1, random_int(1, 2), 1, random_int(1, 2), 1),
                            ATTR_INTS("dilations", 1, 1, random_int(1, 2), 1, 1),
                            ATTR_STRING("padding", trial % 2 ? "SAME" : "VALID")};
    TF_Tensor *x = noise(SHAPE(2, 6, 7, 8, sources));
    TF_Tensor *filter = noise(SHAPE(random_int(1, 3), 2, 3, sources, random_int(1, 20)));
    check_filter("Conv3D", "Conv3DBackpropFilterV2", x, filter, window);
    check_input("Conv3D", "Conv3DBackpropInputV2", x, filter, window);
  }
}

static void a_vast_dilation_needs_no_vast_padding(void **state) {
  (void)state;
  struct window window = {ATTR_INTS("strides", 1, 1, 1, 1),
                          ATTR_INTS("dilations", 1, 1000000, 1000000, 1),
                          ATTR_STRING("padding", "SAME")};
  check_filter("Conv2D", "Conv2DBackpropFilter", noise(SHAPE(1, 4, 4, 2)), noise(SHAPE(3, 3, 2, 5)),
               window);
}

static void depthwise_gradients(void **state) {
  (void)state;
  for (int trial = 0; trial < 24; trial++) {
    test_case("trial %d", trial);
    use_threads(1 + trial % 4);
    int64_t channels = random_int(1, 50);
    TF_Tensor *x = noise(SHAPE(random_int(1, 5), random_int(9, 20), random_int(9, 20), channels));
    TF_Tensor *filter =
        noise(SHAPE(random_int(1, 3), random_int(1, 5), channels, trial % 5 ? 1 : 2));
    struct window window = any_window(trial, 2);
    const char *forward = "DepthwiseConv2dNative";
    check_filter(forward, "DepthwiseConv2dNativeBackpropFilter", x, filter, window);
    check_input(forward, "DepthwiseConv2dNativeBackpropInput", x, filter, window);
    test_release();
  }
}

static void the_first_maximum_of_each_window_gets_its_gradient(void **state) {
  (void)state;
  for (int trial = 0; trial < 30; trial++) {
    test_case("trial %d", trial);
    use_threads(1 + trial % 4);
    struct dims shape =
        SHAPE(random_int(1, 5), random_int(4, 20), random_int(4, 20), random_int(1, 40));
    TF_Tensor *x = as(TF_FLOAT, random_tensor(TF_INT32, shape, -2, 2));
    struct node_part size = ATTR_INTS("ksize", 1, random_int(1, 3), random_int(1, 4), 1);
    struct node_part strides = ATTR_INTS("strides", 1, random_int(1, 3), random_int(1, 3), 1);
    struct node_part padding = ATTR_STRING("padding", trial % 2 ? "SAME" : "VALID");
    TF_Tensor *y = RUN_OP("MaxPool", IN(x), size, strides, padding);
    TF_Tensor *dy = noise(dims_of(y));
    TF_Tensor *expected = RUN_OP("MaxPoolGrad", IN(as(TF_DOUBLE, x)), IN(as(TF_DOUBLE, y)),
                                 IN(as(TF_DOUBLE, dy)), size, strides, padding);
    assert_close(RUN_OP("MaxPoolGrad", IN(x), IN(y), IN(dy), size, strides, padding),
                 as(TF_FLOAT, expected), 1e-6);
    test_release();
  }
}

static void batch_norm_gradients_follow_their_formula(void **state) {
  (void)state;
  enum { CHANNELS = 37, PIXELS = 3 * 25 * 31 };
  use_threads(3);
  TF_Tensor *x = noise(SHAPE(3, 25, 31, CHANNELS));
  TF_Tensor *dy = noise(dims_of(x));
  TF_Tensor *scale = noise(SHAPE(CHANNELS));
  TF_Tensor *mean = noise(SHAPE(CHANNELS));
  TF_Tensor *dx = zeros(TF_FLOAT, dims_of(x));
  TF_Tensor *dscale = zeros(TF_FLOAT, SHAPE(CHANNELS));
  TF_Tensor *doffset = zeros(TF_FLOAT, SHAPE(CHANNELS));
  for (int64_t channel = 0; channel < CHANNELS; channel++) {
    double sum = 0;
    double product = 0;
    for (int64_t i = channel; i < TF_TensorElementCount(x); i += CHANNELS) {
      sum += value_at(dy, i);
      product += value_at(dy, i) * (value_at(x, i) - value_at(mean, channel)) / 2;
    }
    for (int64_t i = channel; i < TF_TensorElementCount(x); i += CHANNELS) {
      double normal = (value_at(x, i) - value_at(mean, channel)) / 2;
      double rest = value_at(dy, i) - (sum + normal * product) / PIXELS;
      set_value_at(dx, i, value_at(scale, channel) / 2 * rest);
    }
    set_value_at(dscale, channel, product);
    set_value_at(doffset, channel, sum);
  }
  CHECK_OP_ALL(OUTPUTS(dx, dscale, doffset, NULL, NULL), 2e-5, "FusedBatchNormGrad", IN(dy), IN(x),
               IN(scale), IN(mean), IN(F32(SHAPE(CHANNELS), 3)), ATTR_FLOAT("epsilon", 1));
}

/* The gradient of a mean over `centred`, with two others. `other` stands where a model has `x`. */
static TF_Output joined_gradients(TF_Output x, TF_Output other, TF_Output mean, TF_Output *spread) {
  TF_Output centred = OP("Sub", IN(x), IN(mean));
  *spread = OP("BroadcastTo", IN(mean), IN(OP("Shape", IN(centred))));
  TF_Output share = OP("RealDiv", IN(*spread), CONSTANT(F32(SCALAR, 3)));
  return OP("AddN",
            LIST(IN(OP("Relu", IN(other))), IN(share), IN(OP("Mul", IN(share), IN(centred)))));
}

static void broadcasts_are_dropped_only_where_shapes_must_agree(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1, 2));
  TF_Output other = placeholder(TF_FLOAT, SHAPE(-1, 2));
  TF_Output mean = fed(F32(SHAPE(1, 2), 3, 6));
  TF_Output spread;
  feed(x, F32(SHAPE(3, 2), 1, -2, 3, 4, -5, 6));
  feed(other, F32(SHAPE(1, 2), 1, 1));
  TF_Output sum = joined_gradients(x, x, mean, &spread);
  TF_Tensor *expected = F32(SHAPE(3, 2), 0, -14, 4, 2, -7, 8);
  assert_tensor(fetch(sum), expected);
  assert_tensor(FETCH_ALL(sum, spread)[0], expected);
  assert_tensor(fetch(OP("Sub", IN(spread), IN(other))), F32(SHAPE(3, 2), 2, 5, 2, 5, 2, 5));
  assert_tensor(fetch(OP("AddV2", IN(spread), IN(spread))), F32(SHAPE(3, 2), 6, 12, 6, 12, 6, 12));
  assert_error(TRY_FETCH(joined_gradients(x, other, mean, &spread)).status, TF_INVALID_ARGUMENT,
               "[1,2]");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(filter_gradients_of_any_shape),
      TEST(gradients_of_three_by_three_filters),
      TEST(input_gradients_of_few_channels),
      TEST(gradients_in_three_dimensions),
      TEST(a_vast_dilation_needs_no_vast_padding),
      TEST(depthwise_gradients),
      TEST(the_first_maximum_of_each_window_gets_its_gradient),
      TEST(batch_norm_gradients_follow_their_formula),
      TEST(broadcasts_are_dropped_only_where_shapes_must_agree),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
