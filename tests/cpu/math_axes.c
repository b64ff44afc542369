/* Ops that work along axes: reductions, scans, searches, softmax and batch norm. */
#include "math_shapes.h"

#include <math.h>

static const TF_DataType some_types[] = {TF_FLOAT, TF_DOUBLE, TF_FLOAT, TF_INT32,
                                         TF_FLOAT, TF_INT64,  TF_HALF};

enum { SUM, MEAN, MAX, MIN, PROD, REDUCTION_COUNT };
static const char *const reductions[] = {"Sum", "Mean", "Max", "Min", "Prod"};

/* Whole numbers whose sums and products are exact in any order. */
static TF_Tensor *terms(TF_DataType dtype, struct dims shape, bool for_product) {
  TF_Tensor *tensor = zeros(dtype, shape);
  for (int64_t i = 0, count = dims_count(shape); i < count; i++) {
    set_value_at(tensor, i, (double)(for_product ? 2 * random_int(0, 1) - 1 : random_int(-99, 99)));
  }
  return tensor;
}

static TF_Tensor *reduce_slowly(int op, const TF_Tensor *x, struct dims kept) {
  const double identities[] = {0, 0, -INFINITY, INFINITY, 1};
  struct dims shape = dims_of(x);
  int64_t count = dims_count(kept);
  double *totals = test_memory((size_t)count, sizeof *totals);
  for (int64_t i = 0; i < count; i++) {
    totals[i] = identities[op];
  }
  for (int64_t i = 0, end = dims_count(shape); i < end; i++) {
    double *total = &totals[index_in_part(kept, shape, i)];
    double term = value_at(x, i);
    const double next[] = {*total + term, *total + term, fmax(*total, term), fmin(*total, term),
                           *total * term};
    *total = next[op];
  }
  int64_t divisor = op == MEAN ? dims_count(shape) / count : 1;
  for (int64_t i = 0; i < count; i++) {
    totals[i] /= (double)divisor;
  }
  return from_doubles(TF_TensorType(x), kept, totals, (int)count);
}

static void reductions_fold_any_axes(void **state) {
  (void)state;
  use_threads(3);
  for (int round = 0; round < 210; round++) {
    int op = round % REDUCTION_COUNT;
    TF_DataType dtype = some_types[round % COUNT_OF(some_types)];
    struct dims shape = random_shape(1, round % 8 == 0 ? 150000 : 6000);
    struct dims kept = shape;
    int64_t axes[TEST_MAX_RANK];
    int count = 0;
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
      if (random_int(0, 1) || (axis == 0 && count == 0)) {
        axes[count++] = axis - random_int(0, 1) * shape.rank;
        kept.size[axis] = 1;
      }
    }
    test_case("%s of type %d from %s to %s", reductions[op], dtype, dims_text(shape),
              dims_text(kept));
    TF_Tensor *x = terms(dtype, shape, op == PROD);
    assert_close(
        RUN_OP(reductions[op], IN(x), IN(int32_vector(axes, count)), ATTR_BOOL("keep_dims", true)),
        reduce_slowly(op, x, kept), dtype == TF_HALF ? 1e-3 : 1e-6);
    test_release();
  }
}

static void reductions_at_their_edges(void **state) {
  (void)state;
  TF_Tensor *first = I32(SCALAR, 0);
  CHECK_OP(F32(SHAPE(2), NAN), "Mean", IN(zeros(TF_FLOAT, SHAPE(0, 2))), IN(first));
  CHECK_OP(F64(SCALAR, -INFINITY), "Max", IN(zeros(TF_DOUBLE, SHAPE(0))), IN(first));
  CHECK_OP(I32(SCALAR, INT32_MIN), "Max", IN(zeros(TF_INT32, SHAPE(0))), IN(first));
  CHECK_OP(INTEGERS(TF_UINT8, SCALAR, 255), "Min", IN(zeros(TF_UINT8, SHAPE(0))), IN(first));
  CHECK_OP(BOOLS(SCALAR, 1), "All", IN(zeros(TF_BOOL, SHAPE(0))), IN(first));
  CHECK_OP(BOOLS(SHAPE(2), 1, 0), "Any", IN(BOOLS(SHAPE(2, 2), 0, 0, 1, 0)), IN(first));
  CHECK_OP(I32(SCALAR, INT32_MAX), "Mean", IN(VECTOR(INT32_MAX, INT32_MAX)), IN(first));
  CHECK_OP(VALUES(TF_COMPLEX64, SCALAR, 2, 3), "Mean",
           IN(VALUES(TF_COMPLEX64, SHAPE(2), 1, 2, 3, 4)), IN(first));
  TF_Tensor *x = F32(SHAPE(2, 2), 1, NAN, 3, 4);
  CHECK_OP(F32(SHAPE(2), 3, NAN), "Max", IN(x), IN(first));
  CHECK_OP(F32(SHAPE(2), NAN, 3), "Min", IN(x), IN(VECTOR(1)));
  CHECK_OP(x, "Sum", IN(x), IN(zeros(TF_INT32, SHAPE(0))));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "twice", "Sum", IN(x), IN(VECTOR(0, -2)));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "axis 2", "Sum", IN(x), IN(VECTOR(2)));
}

static void long_sums_keep_their_precision(void **state) {
  (void)state;
  TF_Tensor *x = F32(SHAPE(400000, 2), 0.1);
  assert_close(RUN_OP("Mean", IN(x), IN(VECTOR(0))), F32(SHAPE(2), 0.1), 2e-6);
  assert_close(RUN_OP("Mean", IN(x), IN(VECTOR(0, 1))), F32(SCALAR, 0.1), 2e-6);
}

static int64_t stride_of(struct dims shape, int axis) {
  int64_t stride = 1;
  while (++axis < shape.rank) {
    stride *= shape.size[axis];
  }
  return stride;
}

static void scans_run_either_way(void **state) {
  (void)state;
  for (int round = 0; round < 112; round++) {
    bool exclusive = round & 1;
    bool reverse = round & 2;
    TF_DataType dtype = some_types[round % COUNT_OF(some_types)];
    bool product = (round & 4) || dtype == TF_HALF;
    struct dims shape = random_shape(1, 4000);
    int axis = (int)random_int(0, shape.rank - 1);
    test_case("round %d: axis %d of %s", round, axis, dims_text(shape));
    TF_Tensor *x = terms(dtype, shape, product);
    TF_Tensor *expected = zeros(dtype, shape);
    int64_t stride = stride_of(shape, axis);
    int64_t length = shape.size[axis];
    for (int64_t line = 0; line < dims_count(shape) / length; line++) {
      double total = product;
      for (int64_t step = 0; step < length; step++) {
        int64_t at = (line / stride * length + (reverse ? length - 1 - step : step)) * stride +
                     line % stride;
        double next = product ? total * value_at(x, at) : total + value_at(x, at);
        set_value_at(expected, at, exclusive ? total : next);
        total = next;
      }
    }
    assert_tensor(RUN_OP(product ? "Cumprod" : "Cumsum", IN(x), IN(I32(SCALAR, axis)),
                         ATTR_BOOL("exclusive", exclusive), ATTR_BOOL("reverse", reverse)),
                  expected);
  }
}

static void the_first_extreme_wins(void **state) {
  (void)state;
  for (int round = 0; round < 84; round++) {
    double sign = round % 2 ? 1 : -1;
    struct dims shape = random_shape(1, 4000);
    int axis = (int)random_int(0, shape.rank - 1);
    test_case("round %d: axis %d of %s", round, axis, dims_text(shape));
    TF_Tensor *x = terms(some_types[round % COUNT_OF(some_types)], shape, false);
    TF_Tensor *found = RUN_OP(sign > 0 ? "ArgMax" : "ArgMin", IN(x), IN(I32(SCALAR, axis)));
    int64_t stride = stride_of(shape, axis);
    assert_int_equal(TF_TensorElementCount(found), dims_count(shape) / shape.size[axis]);
    for (int64_t line = 0; line < TF_TensorElementCount(found); line++) {
      int64_t start = line / stride * shape.size[axis] * stride + line % stride;
      int64_t best = 0;
      for (int64_t i = 0; i < shape.size[axis]; i++) {
        best = sign * value_at(x, start + i * stride) > sign * value_at(x, start + best * stride)
                   ? i
                   : best;
      }
      assert_int_equal((int64_t)value_at(found, line), best);
    }
  }
  TF_Tensor *first = I32(SCALAR, 0);
  CHECK_OP(I32(SCALAR, 2), "ArgMax", IN(F32(SHAPE(3), NAN, 1, 2)), IN(first),
           ATTR_TYPE("output_type", TF_INT32));
  CHECK_OP(I64(SCALAR, 1), "ArgMin", IN(F64(SHAPE(3), NAN, 1, 2)), IN(first));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "empty", "ArgMax", IN(zeros(TF_FLOAT, SHAPE(0))), IN(first));
}

static void top_k_is_a_stable_sort(void **state) {
  (void)state;
  for (int round = 0; round < 21; round++) {
    int64_t length = random_int(1, 400);
    int64_t k = random_int(0, length);
    TF_Tensor *x = terms(some_types[round % COUNT_OF(some_types)], SHAPE(2, length), false);
    TF_Tensor *values = zeros(TF_TensorType(x), SHAPE(2, k));
    TF_Tensor *indices = zeros(TF_INT32, SHAPE(2, k));
    for (int64_t i = 0; i < 2 * length; i++) {
      int64_t ahead = 0;
      for (int64_t j = i - i % length; j < i - i % length + length; j++) {
        ahead += value_at(x, j) > value_at(x, i) || (value_at(x, j) == value_at(x, i) && j < i);
      }
      if (ahead < k) {
        set_value_at(values, i / length * k + ahead, value_at(x, i));
        set_value_at(indices, i / length * k + ahead, (double)(i % length));
      }
    }
    CHECK_OP_ALL(OUTPUTS(values, indices), 0, "TopKV2", IN(x), IN(I32(SCALAR, k)));
  }
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "k is 3", "TopKV2", IN(F32(SHAPE(2), 0)), IN(I32(SCALAR, 3)));
}

static void softmax_normalises_rows(void **state) {
  (void)state;
  use_threads(2);
  static const TF_DataType types[] = {TF_FLOAT, TF_DOUBLE, TF_HALF};
  for (int round = 0; round < 60; round++) {
    bool logarithmic = round % 2;
    struct dims shape = random_shape(1, 25000);
    int64_t length = shape.size[shape.rank - 1];
    test_case("round %d: %s", round, dims_text(shape));
    TF_Tensor *x = random_tensor(types[round % 3], shape, 90, 105);
    TF_Tensor *expected = zeros(types[round % 3], shape);
    for (int64_t row = 0; row < dims_count(shape); row += length) {
      double sum = 0;
      for (int64_t i = row; i < row + length; i++) {
        sum += exp(value_at(x, i));
      }
      for (int64_t i = row; i < row + length; i++) {
        set_value_at(expected, i,
                     logarithmic ? value_at(x, i) - log(sum) : exp(value_at(x, i)) / sum);
      }
    }
    assert_close(RUN_OP(logarithmic ? "LogSoftmax" : "Softmax", IN(x)), expected,
                 round % 3 == 2 ? 1e-3 : 1e-6);
    test_release();
  }
  CHECK_OP(F32(SHAPE(3, 2), 0, 1, NAN, NAN, NAN, NAN), "Softmax",
           IN(F32(SHAPE(3, 2), -INFINITY, 0, NAN, 0, -INFINITY, -INFINITY)));
}

static void batch_norm_trains(void **state) {
  (void)state;
  TF_Tensor *scale = F32(SHAPE(2), 3, 6);
  TF_Tensor *old = F32(SHAPE(2), 1, 2);
  TF_Tensor *none = zeros(TF_FLOAT, SHAPE(0));
  CHECK_OP_ALL(OUTPUTS(F32(SHAPE(2, 1, 2, 2), -2, -4, 0, 0, 2, 4, 4, 8), F32(SHAPE(2), 1.5, 2.5),
                       F32(SHAPE(2), 29.0 / 12, 38.0 / 12), F32(SHAPE(2), 3, 4), F32(SHAPE(2), 5)),
               1e-6, "FusedBatchNorm", IN(iota(TF_FLOAT, SHAPE(2, 1, 2, 2))), IN(scale), IN(old),
               IN(old), IN(old), ATTR_FLOAT("epsilon", 4),
               ATTR_FLOAT("exponential_avg_factor", 0.25F));
  CHECK_OP_ALL(OUTPUTS(VALUES(TF_HALF, SHAPE(1, 2, 1, 1, 2), -0.5, 2.5, -1, 5),
                       F32(SHAPE(2), 0.5, 2.5), F32(SHAPE(2), 0.5), NULL, NULL, NULL),
               1e-6, "FusedBatchNormV3", IN(iota(TF_HALF, SHAPE(1, 2, 1, 1, 2))), IN(scale),
               IN(old), IN(none), IN(none), ATTR_FLOAT("epsilon", 0.75F),
               ATTR_STRING("data_format", "NCDHW"));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "mean", "FusedBatchNorm", IN(F32(SHAPE(1, 1, 1, 2), 0)),
                 IN(scale), IN(old), IN(none), IN(none), ATTR_BOOL("is_training", false));
}

static void batch_norm_infers_with_fed_or_constant_parameters(void **state) {
  (void)state;
  for (int round = 0; round < 4; round++) {
    bool channels_first = round & 1;
    struct dims shape = SHAPE(2, 5, 7, 19);
    struct dims channels = channels_first ? SHAPE(5, 1, 1) : SHAPE(19);
    TF_Tensor *x = random_tensor(TF_FLOAT, shape, -3, 3);
    TF_Tensor *parameters[4];
    TF_Output in[4];
    for (int i = 0; i < 4; i++) {
      parameters[i] = random_tensor(TF_FLOAT, SHAPE(channels.size[0]), 0.5, 2);
      in[i] = round & 2 ? constant(parameters[i]) : fed(parameters[i]);
    }
    TF_Tensor *expected = zeros(TF_FLOAT, shape);
    for (int64_t i = 0; i < dims_count(shape); i++) {
      int64_t c = index_in_part(channels, shape, i);
      double standard =
          (value_at(x, i) - value_at(parameters[2], c)) / sqrt(value_at(parameters[3], c) + 1e-4);
      set_value_at(expected, i, standard * value_at(parameters[0], c) + value_at(parameters[1], c));
    }
    TF_Output y = OP("FusedBatchNormV3", IN(fed(x)), IN(in[0]), IN(in[1]), IN(in[2]), IN(in[3]),
                     ATTR_BOOL("is_training", false),
                     ATTR_STRING("data_format", channels_first ? "NCHW" : "NHWC"));
    assert_close(fetch(y), expected, 2e-6);
    assert_tensor(FETCH_ALL(y, nth_output(y, 2))[1], parameters[3]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(reductions_fold_any_axes),
      TEST(reductions_at_their_edges),
      TEST(long_sums_keep_their_precision),
      TEST(scans_run_either_way),
      TEST(the_first_extreme_wins),
      TEST(top_k_is_a_stable_sort),
      TEST(softmax_normalises_rows),
      TEST(batch_norm_trains),
      TEST(batch_norm_infers_with_fed_or_constant_parameters),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
