/* Ops of the cpu plugin against others that must agree with them, and their refusals. */
#include "support/support.h"

#include <math.h>
#include <stdlib.h>

#define CHECK_INVALID(fragment, ...) CHECK_OP_FAILS(TF_INVALID_ARGUMENT, fragment, __VA_ARGS__)

static TF_Tensor *noise(struct dims shape) {
  return random_tensor(TF_FLOAT, shape, -1, 1);
}

static double dot(const TF_Tensor *a, const TF_Tensor *b) {
  assert_int_equal(TF_TensorElementCount(a), TF_TensorElementCount(b));
  double sum = 0;
  for (int64_t i = 0; i < TF_TensorElementCount(a); i++) {
    sum += value_at(a, i) * value_at(b, i);
  }
  return sum;
}

/* For y = f(x) that is linear in x, and dx its gradient for dy. */
static void check_adjoint(const TF_Tensor *x, const TF_Tensor *y, const TF_Tensor *dx,
                          const TF_Tensor *dy) {
  assert_true(fabs(dot(x, dx) - dot(y, dy)) <= 1e-4 * sqrt(dot(y, y) * dot(dy, dy)));
}

static void filter_gradients_are_adjoint_to_convolution(void **state) {
  (void)state;
  use_threads(3);
  for (int trial = 0; trial < 30; trial++) {
    test_case("trial %d", trial);
    int64_t groups = random_int(1, 3);
    int64_t channels = random_int(1, 5);
    TF_Tensor *x =
        noise(SHAPE(random_int(1, 3), random_int(7, 20), random_int(7, 20), groups * channels));
    TF_Tensor *filter =
        noise(SHAPE(random_int(1, 3), random_int(1, 3), channels, groups * random_int(1, 9)));
    struct node_part strides = ATTR_INTS("strides", 1, random_int(1, 2), random_int(1, 2), 1);
    struct node_part dilations = ATTR_INTS("dilations", 1, random_int(1, 2), 1, 1);
    struct node_part padding = ATTR_STRING("padding", trial % 2 ? "SAME" : "VALID");
    TF_Tensor *y = RUN_OP("Conv2D", IN(x), IN(filter), strides, dilations, padding);
    TF_Tensor *dy = noise(dims_of(y));
    check_adjoint(
        filter, y,
        RUN_OP("Conv2DBackpropFilterV2", IN(x), IN(filter), IN(dy), strides, dilations, padding),
        dy);
  }
}

static void resize_gradients_are_adjoint_to_resizing(void **state) {
  (void)state;
  static const char *const methods[] = {"ResizeBilinear", "ResizeBicubic"};
  use_threads(3);
  for (int trial = 0; trial < 30; trial++) {
    test_case("trial %d", trial);
    TF_Tensor *x = noise(SHAPE(2, random_int(1, 30), random_int(1, 30), random_int(1, 6)));
    struct node_part sampling = ATTR_BOOL(trial % 3 ? "half_pixel_centers" : "align_corners", true);
    TF_Tensor *y = RUN_OP(methods[trial % 2], IN(x),
                          IN(VECTOR(random_int(1, 30), random_int(1, 30))), sampling);
    TF_Tensor *dy = noise(dims_of(y));
    check_adjoint(x, y, RUN_OP(test_format("%sGrad", methods[trial % 2]), IN(dy), IN(x), sampling),
                  dy);
  }
}

static void padded_convolutions_equal_their_parts(void **state) {
  (void)state;
  for (int trial = 0; trial < 12; trial++) {
    test_case("trial %d", trial);
    TF_Tensor *x = noise(SHAPE(2, random_int(3, 14), random_int(3, 14), 3));
    TF_Tensor *size = VECTOR(random_int(3, 14), random_int(3, 14));
    TF_Tensor *margins = I32(SHAPE(4, 2), 0, 0, 1, 2, 2, random_int(0, 2), 0, 0);
    TF_Tensor *filter = noise(SHAPE(3, 2, 3, 5));
    struct node_part mode = ATTR_STRING("mode", trial % 2 ? "REFLECT" : "SYMMETRIC");
    struct node_part strides = ATTR_INTS("strides", 1, random_int(1, 2), 1, 1);
    struct node_part padding = ATTR_STRING("padding", trial % 3 ? "SAME" : "VALID");
    TF_Tensor *resized =
        RUN_OP("ResizeBilinear", IN(x), IN(size), ATTR_BOOL("align_corners", trial > 5));
    TF_Tensor *padded = RUN_OP("MirrorPad", IN(resized), IN(margins), mode);
    TF_Tensor *y = RUN_OP("Conv2D", IN(padded), IN(filter), strides, padding);
    CHECK_OP_CLOSE(y, 1e-5, "FusedPadConv2D", IN(resized), IN(margins), IN(filter), mode, strides,
                   padding);
    CHECK_OP_CLOSE(y, 1e-5, "FusedResizeAndPadConv2D", IN(x), IN(size), IN(margins), IN(filter),
                   mode, strides, padding, ATTR_BOOL("resize_align_corners", trial > 5));
  }
}

static void local_response_follows_its_formula(void **state) {
  (void)state;
  use_threads(3);
  for (int trial = 0; trial < 12; trial++) {
    int64_t channels = random_int(1, 40);
    int64_t radius = random_int(0, 6);
    double beta = 0.25 * (trial % 4);
    TF_Tensor *x = noise(SHAPE(2, 9, 11, channels));
    TF_Tensor *y = zeros(TF_FLOAT, dims_of(x));
    for (int64_t i = 0; i < TF_TensorElementCount(x); i++) {
      double norm = 2;
      for (int64_t k = i - i % channels; k < i - i % channels + channels; k++) {
        norm += llabs(k - i) <= radius ? 0.5 * pow(value_at(x, k), 2) : 0;
      }
      set_value_at(y, i, value_at(x, i) * pow(norm, -beta));
    }
    CHECK_OP_CLOSE(y, 1e-6, "LRN", IN(x), ATTR_INT("depth_radius", radius), ATTR_FLOAT("bias", 2),
                   ATTR_FLOAT("alpha", 0.5), ATTR_FLOAT("beta", beta));
  }
}

/* TensorFlow 2.19 has no plain CPU kernel for these, or refuses them in a new graph. */
static void older_and_newer_versions_work(void **state) {
  (void)state;
  TF_Tensor *x = F32(SHAPE(3), 2, 5, 3);
  CHECK_OP(F32(SHAPE(4), 7, 0, 3, 0), "SegmentSumV2", IN(x), IN(VECTOR(0, 0, 2)),
           IN(I32(SCALAR, 4)));
  CHECK_OP(F32(SHAPE(3), 10, 1, 3), "SegmentProdV2", IN(x), IN(VECTOR(0, 0, 2)),
           IN(I32(SCALAR, 3)));
  CHECK_OP(F32(SHAPE(2), 5, 3), "SegmentMaxV2", IN(x), IN(VECTOR(0, 0, 1)), IN(I32(SCALAR, 2)));
  CHECK_OP(F32(SHAPE(2), 2, 3), "SegmentMinV2", IN(x), IN(VECTOR(0, 0, 1)), IN(I32(SCALAR, 2)));
  CHECK_OP_ALL(OUTPUTS(F32(SHAPE(2), 5, 3), VECTOR(1, 2)), 0, "TopK", IN(x), ATTR_INT("k", 2));
  CHECK_OP_CLOSE(F32(SHAPE(1, 1, 2, 1), 10, 13), 1e-6, "BatchNormWithGlobalNormalization",
                 IN(F32(SHAPE(1, 1, 2, 1), 1, 3)), IN(F32(SHAPE(1), 1)), IN(F32(SHAPE(1), 3)),
                 IN(F32(SHAPE(1), 10)), IN(F32(SHAPE(1), 3)), ATTR_FLOAT("variance_epsilon", 1),
                 ATTR_BOOL("scale_after_normalization", true));
  CHECK_OP(I32(SHAPE(2, 3), 0, 8, 9, 3, 4, 5), "XlaDynamicUpdateSlice",
           IN(iota(TF_INT32, SHAPE(2, 3))), IN(I32(SHAPE(1, 2), 8, 9)), IN(VECTOR(-4, 7)));
}

enum { STEPS = 5, CLASSES = 3, BLANK = CLASSES - 1 };

/* Adds up every alignment that spells the labels. */
static double chance_of(const TF_Tensor *chances, const TF_Tensor *labels) {
  double total = 0;
  for (int alignment = 0; alignment < pow(CLASSES, STEPS); alignment++) {
    double chance = 1;
    int64_t spelled = 0;
    for (int step = 0, rest = alignment, previous = BLANK; step < STEPS; step++, rest /= CLASSES) {
      int label = rest % CLASSES;
      chance *= value_at(chances, step * CLASSES + label);
      if (label != BLANK && label != previous) {
        chance *= spelled < TF_TensorElementCount(labels) && value_at(labels, spelled) == label;
        spelled++;
      }
      previous = label;
    }
    total += spelled == TF_TensorElementCount(labels) ? chance : 0;
  }
  return total;
}

static void a_wide_beam_is_exact(void **state) {
  (void)state;
  enum { PATHS = 6 };
  for (int trial = 0; trial < 10; trial++) {
    TF_Tensor *logits = random_tensor(TF_DOUBLE, SHAPE(STEPS, 1, CLASSES), -2, 2);
    TF_Tensor *chances = RUN_OP("Softmax", IN(logits));
    TF_Tensor **out = RUN_OP_ALL("CTCBeamSearchDecoder", IN(logits), IN(VECTOR(STEPS)),
                                 ATTR_INT("beam_width", 100), ATTR_INT("top_paths", PATHS),
                                 ATTR_BOOL("merge_repeated", false));
    const TF_Tensor *logarithms = out[PATHS + PATHS + PATHS];
    for (int path = 0; path < PATHS; path++) {
      assert_true(fabs(exp(value_at(logarithms, path)) - chance_of(chances, out[PATHS + path])) <
                  1e-12);
      assert_true(path == 0 || value_at(logarithms, path) <= value_at(logarithms, path - 1));
    }
  }
}

static void sparse_sums_are_dropped_by_their_magnitude(void **state) {
  (void)state;
  TF_Tensor *places = I64(SHAPE(4, 1), 0, 1, 2, 3);
  TF_Tensor *shape = I64(SHAPE(1), 4);
  TF_Tensor *threshold = F32(SCALAR, 5);
  TF_Tensor *kept = I64(SHAPE(2, 1), 0, 2);
  TF_Tensor *reals = F32(SHAPE(4), -3, 2, 2.5, -2);
  CHECK_OP_ALL(OUTPUTS(kept, F32(SHAPE(2), -6, 5), shape), 0, "SparseAdd", IN(places), IN(reals),
               IN(shape), IN(places), IN(reals), IN(shape), IN(threshold));
  TF_Tensor *waves = VALUES(TF_COMPLEX64, SHAPE(4), 0, 3, 1, 0, -2, 2, 2, 1);
  CHECK_OP_ALL(OUTPUTS(kept, VALUES(TF_COMPLEX64, SHAPE(2), 0, 6, -4, 4), shape), 0, "SparseAdd",
               IN(places), IN(waves), IN(shape), IN(places), IN(waves), IN(shape), IN(threshold));
}

static void bad_indices_are_named(void **state) {
  (void)state;
  TF_Tensor *x = F32(SHAPE(2), 1, 2);
  TF_Tensor *places = I64(SHAPE(2, 2), 0, 0, 1, 7);
  TF_Tensor *shape = I64(SHAPE(2), 2, 2);
  CHECK_INVALID("7", "SparseToDense", IN(places), IN(shape), IN(x), IN(F32(SCALAR, 0)));
  CHECK_INVALID("7", "SparseTensorDenseMatMul", IN(places), IN(x), IN(shape),
                IN(noise(SHAPE(2, 2))));
  CHECK_INVALID("7", "UnsortedSegmentSum", IN(x), IN(VECTOR(0, 7)), IN(I32(SCALAR, 2)));
  CHECK_INVALID("7", "SparseSegmentSum", IN(x), IN(VECTOR(7)), IN(VECTOR(0)));
  CHECK_INVALID("7", "DynamicPartition", IN(x), IN(VECTOR(0, 7)), ATTR_INT("num_partitions", 2));
  CHECK_INVALID("7", "RaggedTensorToSparse", LIST(IN(I64(SHAPE(2), 0, 7))), IN(x));
  CHECK_INVALID("7", "MirrorPadGrad", IN(x), IN(I32(SHAPE(1, 2), 7, 0)),
                ATTR_STRING("mode", "REFLECT"));
  CHECK_OP_FAILS(TF_FAILED_PRECONDITION, "7", "CTCGreedyDecoder", IN(noise(SHAPE(2, 1, 3))),
                 IN(VECTOR(7)));
  TF_Output none = OP("OptionalNone", NOTHING);
  TF_Output value = OP("OptionalGetValue", IN(none), ATTR_TYPES("output_types", TF_FLOAT),
                       ATTR_SHAPES("output_shapes", SCALAR));
  assert_error(TRY_FETCH(value).status, TF_INVALID_ARGUMENT, "no value");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(filter_gradients_are_adjoint_to_convolution),
      TEST(resize_gradients_are_adjoint_to_resizing),
      TEST(padded_convolutions_equal_their_parts),
      TEST(local_response_follows_its_formula),
      TEST(older_and_newer_versions_work),
      TEST(a_wide_beam_is_exact),
      TEST(sparse_sums_are_dropped_by_their_magnitude),
      TEST(bad_indices_are_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
