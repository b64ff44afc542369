/* Convolutions and pools against plain loops. */
#include "support/support.h"

#include <float.h>
#include <math.h>

enum padding { VALID, SAME, EXPLICIT };
static const char *const padding_names[] = {"VALID", "SAME", "EXPLICIT"};

struct axis {
  int64_t input, size, stride, dilation, before, after, output;
};

/* A window over `axes` spatial axes. Channels are those of the forward direction. */
struct geometry {
  TF_DataType dtype;
  int axes;
  bool channels_first;
  enum padding padding;
  int64_t batch, groups, group_inputs, group_outputs;
  struct axis axis[3];
};

static struct axis fitted(struct axis axis, enum padding padding) {
  int64_t span = (axis.size - 1) * axis.dilation + 1;
  if (padding == SAME) {
    axis.output = (axis.input + axis.stride - 1) / axis.stride;
    int64_t total = (axis.output - 1) * axis.stride + span - axis.input;
    axis.before = total > 0 ? total / 2 : 0;
    return axis;
  }
  if (padding == VALID) {
    axis.before = 0;
    axis.after = 0;
  }
  if (axis.input + axis.before + axis.after < span) {
    axis.input = span;
  }
  axis.output = (axis.input + axis.before + axis.after - span) / axis.stride + 1;
  return axis;
}

static struct geometry random_geometry(int axes, bool dilates) {
  static const TF_DataType types[] = {TF_FLOAT, TF_FLOAT, TF_FLOAT, TF_FLOAT, TF_DOUBLE};
  struct geometry g = {
      .dtype = types[random_int(0, 4)],
      .axes = axes,
      .channels_first = random_int(0, 5) == 0,
      .padding = random_int(VALID, axes == 2 ? EXPLICIT : SAME),
      .batch = random_int(1, 2),
      .groups = random_int(0, 3) == 0 ? random_int(2, 3) : 1,
      .group_inputs = random_int(0, 7) == 0 ? random_int(48, 52) : random_int(1, 6),
      .group_outputs = random_int(1, 20),
  };
  for (int i = 0; i < axes; i++) {
    struct axis axis = {random_int(1, axes == 2 ? 11 : 4), random_int(1, axes == 2 ? 4 : 2),
                        random_int(1, 3), dilates && random_int(0, 2) == 0 ? random_int(2, 3) : 1};
    axis.before = random_int(0, dilates ? 3 : axis.size - 1);
    axis.after = random_int(0, dilates ? 3 : axis.size - 1);
    g.axis[i] = fitted(axis, g.padding);
  }
  return g;
}

/* One value for each dimension of an image, in its order. */
static struct dims per_dimension(const struct geometry *g, int64_t batch, size_t field,
                                 int64_t channels) {
  struct dims shape = {g->axes + 2, {batch}};
  shape.size[g->channels_first ? 1 : g->axes + 1] = channels;
  for (int i = 0; i < g->axes; i++) {
    shape.size[i + 1 + g->channels_first] = *(const int64_t *)((const char *)&g->axis[i] + field);
  }
  return shape;
}
#define PER_DIMENSION(g, batch, field, channels)                                                   \
  per_dimension(g, batch, offsetof(struct axis, field), channels)

static struct dims input_shape(const struct geometry *g) {
  return PER_DIMENSION(g, g->batch, input, g->groups * g->group_inputs);
}

static struct dims output_shape(const struct geometry *g) {
  return PER_DIMENSION(g, g->batch, output, g->groups * g->group_outputs);
}

static int64_t volume(const struct geometry *g, size_t field) {
  return dims_count(per_dimension(g, 1, field, 1));
}
#define VOLUME(g, field) volume(g, offsetof(struct axis, field))

/* The input pixel that a tap of an output pixel reads, or -1 for the padding. */
static int64_t source_of(const struct geometry *g, int64_t output, int64_t tap) {
  int64_t pixel = 0;
  int64_t step = 1;
  for (int i = g->axes - 1; i >= 0; i--) {
    const struct axis *axis = &g->axis[i];
    int64_t at =
        output % axis->output * axis->stride + tap % axis->size * axis->dilation - axis->before;
    if (at < 0 || at >= axis->input) {
      return -1;
    }
    pixel += at * step;
    step *= axis->input;
    output /= axis->output;
    tap /= axis->size;
  }
  return pixel;
}

struct image {
  double *values;
  int64_t pixels, channels;
  bool channels_first;
};

static struct image image_of(const struct geometry *g, const TF_Tensor *tensor) {
  int64_t count = TF_TensorElementCount(tensor);
  int64_t channels = TF_Dim(tensor, g->channels_first ? 1 : g->axes + 1);
  struct image image = {test_memory((size_t)count, sizeof(double)), count / g->batch / channels,
                        channels, g->channels_first};
  for (int64_t i = 0; i < count; i++) {
    image.values[i] = value_at(tensor, i);
  }
  return image;
}

static double *element(const struct image *image, int64_t n, int64_t pixel, int64_t channel) {
  return image->values + n * image->pixels * image->channels +
         (image->channels_first ? channel * image->pixels + pixel
                                : pixel * image->channels + channel);
}

static TF_Tensor *convolved(const struct geometry *g, const TF_Tensor *x, const TF_Tensor *filter,
                            bool transposed) {
  struct dims shape = transposed ? input_shape(g) : output_shape(g);
  struct image from = image_of(g, x);
  struct image to = image_of(g, zeros(TF_DOUBLE, shape));
  int64_t outputs = g->groups * g->group_outputs;
  int64_t pixels = VOLUME(g, output);
  for (int64_t i = 0; i < TF_TensorElementCount(filter); i += outputs) {
    for (int64_t at = 0; at < g->batch * pixels; at++) {
      int64_t source = source_of(g, at % pixels, i / outputs / g->group_inputs);
      for (int64_t out = 0; source >= 0 && out < outputs; out++) {
        int64_t in = out / g->group_outputs * g->group_inputs + i / outputs % g->group_inputs;
        double *near = element(transposed ? &to : &from, at / pixels, source, in);
        double *far = element(transposed ? &from : &to, at / pixels, at % pixels, out);
        *(transposed ? near : far) += value_at(filter, i + out) * *(transposed ? far : near);
      }
    }
  }
  return from_doubles(g->dtype, shape, to.values, (int)dims_count(shape));
}

static struct node_part list_attr(const char *name, struct dims values) {
  struct dims *kept = test_memory(1, sizeof *kept);
  *kept = values;
  return ATTR_INTS_OF(name, kept->size, kept->rank);
}

static struct node_part paddings_attr(const struct geometry *g) {
  struct dims both = {2 * (g->axes + 2)};
  for (int64_t i = 0; i < g->axes + 2; i++) {
    both.size[2 * i] = PER_DIMENSION(g, 0, before, 0).size[i];
    both.size[2 * i + 1] = PER_DIMENSION(g, 0, after, 0).size[i];
  }
  return g->padding == EXPLICIT ? list_attr("explicit_paddings", both) : NOTHING;
}

static const char *format_of(const struct geometry *g) {
  static const char *const formats[2][2] = {{"NHWC", "NCHW"}, {"NDHWC", "NCDHW"}};
  return formats[g->axes - 2][g->channels_first];
}

#define WINDOW(g)                                                                                  \
  list_attr("strides", PER_DIMENSION(g, 1, stride, 1)), paddings_attr(g),                          \
      ATTR_STRING("padding", padding_names[(g)->padding]),                                         \
      ATTR_STRING("data_format", format_of(g))

static void describe(const struct geometry *g, const char *op) {
  test_case("%s, type %d, %s %s %s to %s, window %s, strides %s, dilations %s, %d groups", op,
            g->dtype, format_of(g), padding_names[g->padding], dims_text(input_shape(g)),
            dims_text(output_shape(g)), dims_text(PER_DIMENSION(g, 1, size, 1)),
            dims_text(PER_DIMENSION(g, 1, stride, 1)), dims_text(PER_DIMENSION(g, 1, dilation, 1)),
            (int)g->groups);
}

enum kind { FORWARD, DEPTHWISE, TRANSPOSED };

static void check_convolution(const struct geometry *g, enum kind kind) {
  static const char *const ops[][2] = {{"Conv2D", "Conv3D"},
                                       {"DepthwiseConv2dNative"},
                                       {"Conv2DBackpropInput", "Conv3DBackpropInputV2"}};
  const char *op = ops[kind][g->axes - 2];
  describe(g, op);
  struct dims shape = {g->axes + 2, {g->axis[0].size, g->axis[1].size, g->axis[2].size}};
  shape.size[g->axes] = kind == DEPTHWISE ? g->groups : g->group_inputs;
  shape.size[g->axes + 1] = g->group_outputs * (kind == DEPTHWISE ? 1 : g->groups);
  TF_Tensor *filter = random_tensor(g->dtype, shape, -1, 1);
  struct dims input = input_shape(g);
  TF_Tensor *x = random_tensor(g->dtype, kind == TRANSPOSED ? output_shape(g) : input, -1, 1);
  TF_Tensor *expected = convolved(g, x, filter, kind == TRANSPOSED);
  struct node_part dilations = list_attr("dilations", PER_DIMENSION(g, 1, dilation, 1));
  if (kind == TRANSPOSED) {
    TF_Tensor *sizes = int32_vector(input.size, input.rank);
    CHECK_OP_CLOSE(expected, 1e-4, op, IN(sizes), IN(filter), IN(x), WINDOW(g), dilations);
    CHECK_OP_CLOSE(expected, 1e-4, op, CONSTANT(sizes), CONSTANT(filter), IN(x), WINDOW(g),
                   dilations);
  } else {
    CHECK_OP_CLOSE(expected, 1e-4, op, IN(x), IN(filter), WINDOW(g), dilations);
  }
  test_release();
}

static void random_convolutions(void **state) {
  (void)state;
  for (int i = 0; i < 300; i++) {
    use_threads(i % 3 == 0 ? 3 : 1);
    struct geometry g = random_geometry(i % 5 == 0 ? 3 : 2, true);
    check_convolution(&g, i % 2 == 0 ? FORWARD : TRANSPOSED);
  }
}

static void random_depthwise_convolutions(void **state) {
  (void)state;
  for (int i = 0; i < 120; i++) {
    use_threads(i % 3 == 0 ? 3 : 1);
    struct geometry g = random_geometry(2, true);
    g.groups = random_int(1, 40);
    g.group_inputs = 1;
    g.group_outputs = i % 4 == 0 ? random_int(2, 3) : 1;
    g.axis[1].input = random_int(1, 40);
    g.axis[1].size = random_int(1, 7) | i % 2;
    g.axis[1] = fitted(g.axis[1], g.padding);
    check_convolution(&g, DEPTHWISE);
  }
}

/* With a constant filter these take Winograd's algorithm, and with a fed one the direct one. */
static void large_3x3_convolutions(void **state) {
  (void)state;
  static const int64_t channels[][2] = {{16, 16}, {19, 70}, {33, 17}};
  for (int i = 0; i < 6; i++) {
    use_threads(i % 2 == 0 ? 3 : 1);
    struct geometry g = {TF_FLOAT,          2, false, i % 3, 1 + i % 2, 1, channels[i / 2][0],
                         channels[i / 2][1]};
    for (int axis = 0; axis < 2; axis++) {
      g.axis[axis] = fitted((struct axis){random_int(15, 21), 3, 1, 1, 3, 1}, g.padding);
    }
    check_convolution(&g, FORWARD);
  }
}

/* Filters in pieces, along one axis or two, with few results or many. */
static void long_and_dilated_convolutions(void **state) {
  (void)state;
  for (int i = 0; i < 40; i++) {
    use_threads(i % 3 == 0 ? 3 : 1);
    struct geometry g = {TF_FLOAT,
                         i % 8 == 0 ? 3 : 2,
                         false,
                         random_int(VALID, SAME),
                         random_int(1, 2),
                         1,
                         i % 2 == 0 ? 32 : random_int(13, 30),
                         i % 5 == 0 ? random_int(1, 8) : random_int(17, 36)};
    int64_t flat = random_int(0, 3);
    for (int axis = 0; axis < g.axes; axis++) {
      bool is_long = axis != flat && axis + 2 >= g.axes;
      g.axis[axis] =
          fitted(is_long ? (struct axis){random_int(9, 14), random_int(3, flat < 2 ? 8 : 4), 1,
                                         1 + i % 3 / 2}
                         : (struct axis){3, random_int(1, 2), random_int(1, 2), 1},
                 g.padding);
    }
    check_convolution(&g, FORWARD);
  }
}

/* So many channels for so small an image that the filter is transformed at each use. */
static void a_large_filter_in_pieces(void **state) {
  (void)state;
  struct geometry g = {TF_FLOAT, 2, false, SAME, 1, 1, 45, 50};
  for (int axis = 0; axis < 2; axis++) {
    g.axis[axis] = fitted((struct axis){8, 6 - axis, 1, 1}, SAME);
  }
  check_convolution(&g, FORWARD);
}

static void windows_deeper_than_a_block(void **state) {
  (void)state;
  use_threads(3);
  static const int64_t widths_and_channels[][2] = {{2, 1100}, {70, 20}, {80, 48}};
  for (int i = 0; i < 3; i++) {
    struct geometry g = {TF_FLOAT, 2, false, SAME, 1, 1, widths_and_channels[i][1], 3};
    g.axis[0] = fitted((struct axis){2, 2, 1, 1}, SAME);
    g.axis[1] = fitted((struct axis){40, widths_and_channels[i][0], 3, 1}, SAME);
    check_convolution(&g, FORWARD);
  }
}

static TF_Tensor *pooled(const struct geometry *g, const TF_Tensor *x, bool averages) {
  struct image from = image_of(g, x);
  struct image to = image_of(g, zeros(TF_DOUBLE, output_shape(g)));
  int64_t taps = VOLUME(g, size);
  for (int64_t i = 0; i < g->batch * to.pixels * to.channels; i++) {
    int64_t n = i / to.channels / to.pixels;
    int64_t pixel = i / to.channels % to.pixels;
    double largest = -INFINITY;
    double sum = 0;
    int count = 0;
    for (int64_t tap = 0; tap < taps; tap++) {
      int64_t source = source_of(g, pixel, tap);
      if (source >= 0) {
        largest = fmax(largest, *element(&from, n, source, i % to.channels));
        sum += *element(&from, n, source, i % to.channels);
        count++;
      }
    }
    *element(&to, n, pixel, i % to.channels) = averages ? sum / count : largest;
  }
  return from_doubles(g->dtype, output_shape(g), to.values, (int)dims_count(output_shape(g)));
}

static void random_pools(void **state) {
  (void)state;
  static const char *const ops[2][2] = {{"MaxPool", "MaxPool3D"}, {"AvgPool", "AvgPool3D"}};
  static const TF_DataType exact_types[] = {TF_HALF, TF_BFLOAT16, TF_INT8, TF_INT64};
  for (int i = 0; i < 150; i++) {
    use_threads(i % 3 == 0 ? 3 : 1);
    struct geometry g = random_geometry(i % 5 == 0 ? 3 : 2, false);
    bool averages = i % 2 == 0 && g.padding != EXPLICIT;
    if (!averages && g.dtype != TF_FLOAT) {
      g.dtype = exact_types[random_int(0, g.axes == 2 ? 3 : 1)];
    }
    g.group_inputs = random_int(1, 90);
    g.group_outputs = g.group_inputs;
    describe(&g, ops[averages][g.axes - 2]);
    TF_Tensor *x = random_tensor(g.dtype, input_shape(&g), -9, 3);
    CHECK_OP_CLOSE(pooled(&g, x, averages), averages ? 1e-5 : 0, ops[averages][g.axes - 2], IN(x),
                   list_attr("ksize", PER_DIMENSION(&g, 1, size, 1)), WINDOW(&g));
    test_release();
  }
}

#define UNIT_STRIDES ATTR_INTS("strides", 1, 1, 1, 1)
#define NO_PADDING ATTR_STRING("padding", "VALID")

static void max_pool_corners(void **state) {
  (void)state;
  CHECK_OP(F32(SHAPE(1, 1, 3, 1), 1, 1, -FLT_MAX), "MaxPoolV2",
           IN(F32(SHAPE(1, 1, 4, 1), NAN, 1, NAN, -INFINITY)), IN(VECTOR(1, 1, 2, 1)),
           IN(VECTOR(1, 1, 1, 1)), NO_PADDING);
  CHECK_OP(F32(SHAPE(1, 2, 1, 2), 1, 3, 5, 7), "MaxPool", IN(iota(TF_FLOAT, SHAPE(1, 2, 1, 4))),
           ATTR_INTS("ksize", 1, 1, 1, 2), ATTR_INTS("strides", 1, 1, 1, 2), NO_PADDING);
}

static void max_pools_reach_the_lowest_integer(void **state) {
  (void)state;
  static const struct {
    TF_DataType dtype;
    int64_t lowest;
  } types[] = {{TF_INT8, INT8_MIN},   {TF_INT16, INT16_MIN}, {TF_INT32, INT32_MIN},
               {TF_INT64, INT64_MIN}, {TF_UINT8, 0},         {TF_UINT16, 0}};
  for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
    int64_t lowest = types[i].lowest;
    test_case("type %d", types[i].dtype);
    CHECK_OP(INTEGERS(types[i].dtype, SHAPE(1, 1, 2, 1), lowest, 7), "MaxPool",
             IN(INTEGERS(types[i].dtype, SHAPE(1, 1, 3, 1), lowest, lowest, 7)),
             ATTR_INTS("ksize", 1, 1, 2, 1), UNIT_STRIDES, NO_PADDING);
  }
}

static void empty_images(void **state) {
  (void)state;
  TF_Tensor *filter = F32(SHAPE(2, 2, 2, 3), 1);
  CHECK_OP(zeros(TF_FLOAT, SHAPE(0, 2, 2, 3)), "Conv2D", IN(zeros(TF_FLOAT, SHAPE(0, 3, 3, 2))),
           IN(filter), UNIT_STRIDES, NO_PADDING);
  CHECK_OP(F32(SHAPE(1, 1, 1, 3), 0), "Conv2D", IN(zeros(TF_FLOAT, SHAPE(1, 2, 0, 2))), IN(filter),
           UNIT_STRIDES, ATTR_STRING("padding", "EXPLICIT"),
           ATTR_INTS("explicit_paddings", 0, 0, 0, 0, 1, 1, 0, 0));
  CHECK_OP(F32(SHAPE(1, 1, 1, 2), 0), "Conv2DBackpropInput", IN(VECTOR(1, 1)), IN(filter),
           IN(zeros(TF_FLOAT, SHAPE(1, 0, 0, 3))), UNIT_STRIDES, NO_PADDING);
  CHECK_OP(F32(SHAPE(1, 2, 2, 2), 0), "Conv2DBackpropInput", IN(VECTOR(1, 2, 2, 2)),
           IN(zeros(TF_FLOAT, SHAPE(2, 2, 2, 0))), IN(zeros(TF_FLOAT, SHAPE(1, 1, 1, 0))),
           UNIT_STRIDES, NO_PADDING);
}

static void partial_shapes_are_inferred(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1, 9, -1, -1));
  TF_Output filter = placeholder(TF_FLOAT, SHAPE(-1, 3, 4, 2));
  assert_static_shape(OP("DepthwiseConv2dNative", IN(x), IN(filter),
                         ATTR_INTS("strides", 1, 2, 2, 1), ATTR_STRING("padding", "SAME")),
                      SHAPE(-1, 5, -1, 8));
  assert_static_shape(
      OP("Conv2D", IN(placeholder(TF_FLOAT, ANY_SHAPE)), IN(filter), UNIT_STRIDES, NO_PADDING),
      SHAPE(-1, -1, -1, 2));
}

static void bad_windows_are_refused(void **state) {
  (void)state;
  TF_Tensor *x = zeros(TF_FLOAT, SHAPE(1, 2, 2, 3));
  TF_Tensor *filter = zeros(TF_FLOAT, SHAPE(1, 1, 3, 3));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "channels", "Conv2D", IN(x),
                 IN(zeros(TF_FLOAT, SHAPE(1, 1, 2, 2))), UNIT_STRIDES, NO_PADDING);
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "spans 5", "Conv2D", IN(x),
                 IN(zeros(TF_FLOAT, SHAPE(5, 1, 3, 2))), UNIT_STRIDES, NO_PADDING);
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "strides", "Conv2D", IN(x), IN(filter),
                 ATTR_INTS("strides", 1, 0, 1, 1), NO_PADDING);
  CHECK_OP_FAILS(TF_UNIMPLEMENTED, "batch", "Conv2D", IN(x), IN(filter),
                 ATTR_INTS("strides", 2, 1, 1, 1), NO_PADDING);
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "explicit_paddings", "Conv2D", IN(x), IN(filter),
                 UNIT_STRIDES, ATTR_STRING("padding", "EXPLICIT"));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "out_backprop", "Conv2DBackpropInput", IN(VECTOR(1, 3, 2, 3)),
                 IN(filter), IN(x), UNIT_STRIDES, NO_PADDING);
  CHECK_OP_FAILS(TF_UNIMPLEMENTED, "channels", "AvgPool", IN(x), ATTR_INTS("ksize", 1, 1, 1, 3),
                 UNIT_STRIDES, NO_PADDING);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(random_convolutions),
      TEST(random_depthwise_convolutions),
      TEST(large_3x3_convolutions),
      TEST(long_and_dilated_convolutions),
      TEST(a_large_filter_in_pieces),
      TEST(windows_deeper_than_a_block),
      TEST(random_pools),
      TEST(max_pool_corners),
      TEST(max_pools_reach_the_lowest_integer),
      TEST(empty_images),
      TEST(partial_shapes_are_inferred),
      TEST(bad_windows_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
