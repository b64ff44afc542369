/* Ops that change or report shapes, and how partial shapes flow through them. */
#include "cpu/array_reference.h"

static void reshapes(void **state) {
  (void)state;
  TF_Tensor *x = iota(TF_FLOAT, SHAPE(2, 1, 3));
  TF_Tensor *empty = zeros(TF_FLOAT, SHAPE(0, 6));
  CHECK_OP(iota(TF_FLOAT, SHAPE(3, 2)), "Reshape", IN(x), IN(VECTOR(-1, 2)));
  CHECK_OP(zeros(TF_FLOAT, SHAPE(0, 2)), "Reshape", IN(empty), IN(VECTOR(-1, 2)));
  CHECK_OP(zeros(TF_FLOAT, SHAPE(3, 0, 2)), "Reshape", IN(empty), IN(VECTOR(-1, 0, 2)));
  CHECK_INVALID("6 elements", "Reshape", IN(x), IN(VECTOR(-1, 4)));
  CHECK_INVALID("6 elements", "Reshape", IN(x), IN(I64(SHAPE(2), INT64_MAX, INT64_MAX)));
  CHECK_INVALID("only one", "Reshape", IN(x), IN(VECTOR(-1, -1)));
  CHECK_INVALID("rank 300", "Reshape", IN(x), IN(I32(SHAPE(300), 1)));
  CHECK_OP(iota(TF_FLOAT, SHAPE(2, 3)), "Squeeze", IN(x));
  CHECK_OP(iota(TF_FLOAT, SHAPE(2, 3)), "Squeeze", IN(x), ATTR_INTS("squeeze_dims", -2));
  CHECK_INVALID("must be 1", "Squeeze", IN(x), ATTR_INTS("squeeze_dims", 0));
  CHECK_OP(iota(TF_FLOAT, SHAPE(2, 1, 3, 1)), "ExpandDims", IN(x), IN(I32(SCALAR, -1)));
  CHECK_INVALID("axis 4", "ExpandDims", IN(x), IN(I32(SCALAR, 4)));
  CHECK_OP(x, "EnsureShape", IN(x), ATTR_SHAPE("shape", SHAPE(-1, 1, 3)));
  CHECK_INVALID("[?,2,3]", "EnsureShape", IN(x), ATTR_SHAPE("shape", SHAPE(-1, 2, 3)));
}

static void bitcasts(void **state) {
  (void)state;
  TF_Tensor *words = I32(SHAPE(2), 0x01010101, -1);
  TF_Tensor *halves = INTEGERS(TF_INT16, SHAPE(2, 2), 0x0101, 0x0101, -1, -1);
  CHECK_OP(halves, "Bitcast", IN(words), ATTR_TYPE("type", TF_INT16));
  CHECK_OP(words, "Bitcast", IN(halves), ATTR_TYPE("type", TF_INT32));
  CHECK_INVALID("must be 4", "Bitcast", IN(halves), ATTR_TYPE("type", TF_INT64));
}

static void reports_shapes(void **state) {
  (void)state;
  TF_Tensor *x = zeros(TF_STRING, SHAPE(2, 1, 3));
  CHECK_OP(VECTOR(2, 1, 3), "Shape", IN(x));
  CHECK_OP_ALL(OUTPUTS(I64(SHAPE(3), 2, 1, 3), zeros(TF_INT64, SHAPE(0))), 0, "ShapeN",
               LIST(IN(x), IN(zeros(TF_STRING, SCALAR))), ATTR_TYPE("out_type", TF_INT64));
  CHECK_OP(I32(SCALAR, 6), "Size", IN(x));
  CHECK_OP(I32(SCALAR, 3), "Rank", IN(x));
  CHECK_INVALID("int32", "Shape", IN(zeros(TF_FLOAT, SHAPE(0, INT64_C(1) << 31))));
  CHECK_OP(VECTOR(2, 4, 3), "BroadcastArgs", IN(VECTOR(2, 1, 3)), IN(VECTOR(4, 1)));
  CHECK_INVALID("broadcast", "BroadcastArgs", IN(VECTOR(2)), IN(VECTOR(3)));
  CHECK_OP(VECTOR(1, 2, 0), "InvertPermutation", IN(VECTOR(2, 0, 1)));
  CHECK_INVALID("x[1] = 0", "InvertPermutation", IN(VECTOR(0, 0)));
}

static TF_Output element_of(TF_Output vector, int64_t index) {
  return OP("StridedSlice", IN(vector), CONSTANT(VECTOR(index)), CONSTANT(VECTOR(index + 1)),
            CONSTANT(VECTOR(1)), ATTR_INT("shrink_axis_mask", 1));
}

static void partial_shapes_flow_through_shape_arithmetic(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1, 4, 6));
  TF_Output shape = OP("Shape", IN(x));
  TF_Output packed = OP("Pack", LIST(IN(element_of(shape, 0)), CONSTANT(I32(SCALAR, 1)),
                                     IN(element_of(shape, 2)), IN(element_of(shape, 1))));
  TF_Output y = OP("Reshape", IN(x), IN(packed));
  assert_static_shape(y, SHAPE(-1, 1, 6, 4));

  TF_Output head = OP("Slice", IN(shape), CONSTANT(VECTOR(0)), CONSTANT(VECTOR(2)));
  TF_Output picked = OP("GatherV2", IN(shape), CONSTANT(VECTOR(2, 0)), CONSTANT(I32(SCALAR, 0)));
  TF_Output joined = OP("ConcatV2", LIST(IN(head), IN(picked)), CONSTANT(I32(SCALAR, 0)));
  TF_Output filled = OP("Fill", IN(joined), CONSTANT(F32(SCALAR, 1)));
  assert_static_shape(filled, SHAPE(-1, 4, 6, -1));

  TF_Output width = nth_output(OP("Unpack", IN(shape), ATTR_INT("num", 3)), 2);
  assert_static_shape(OP("Range", CONSTANT(I32(SCALAR, 0)), IN(width), CONSTANT(I32(SCALAR, 1))),
                      SHAPE(6));

  for (int64_t batch = 0; batch < 3; batch++) {
    feed(x, iota(TF_FLOAT, SHAPE(batch, 4, 6)));
    assert_tensor(fetch(y), iota(TF_FLOAT, SHAPE(batch, 1, 6, 4)));
    assert_shape(fetch(filled), SHAPE(batch, 4, 6, batch));
  }
}

static void infers_what_is_known(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1, 4, 6));
  TF_Output any = placeholder(TF_FLOAT, ANY_SHAPE);
  TF_Output axis = placeholder(TF_INT32, SCALAR);
  TF_Output last = constant(I32(SCALAR, -1));
  assert_static_shape(OP("ConcatV2", LIST(IN(x), IN(x)), IN(last)), SHAPE(-1, 4, 12));
  assert_static_shape(OP("ConcatV2", LIST(IN(any), IN(x)), IN(last)), SHAPE(-1, 4, -1));
  assert_static_shape(OP("ConcatV2", LIST(IN(x), IN(x)), IN(axis)), SHAPE(-1, -1, -1));
  assert_static_shape(OP("Split", IN(last), IN(x), ATTR_INT("num_split", 3)), SHAPE(-1, 4, 2));
  assert_static_shape(OP("Pad", IN(x), CONSTANT(I32(SHAPE(3, 2), 1))), SHAPE(-1, 6, 8));
  assert_static_shape(OP("Transpose", IN(x), CONSTANT(VECTOR(2, 0, 1))), SHAPE(6, -1, 4));
  assert_static_shape(OP("Transpose", IN(any), CONSTANT(VECTOR(1, 0))), SHAPE(-1, -1));
  assert_static_shape(OP("Squeeze", IN(x)), ANY_SHAPE);
  assert_static_shape(OP("Squeeze", IN(x), ATTR_INTS("squeeze_dims", 0)), SHAPE(4, 6));
  assert_static_shape(
      OP("Slice", IN(x), IN(placeholder(TF_INT32, SHAPE(3))), CONSTANT(VECTOR(2, -1, 3))),
      SHAPE(2, -1, 3));
  assert_static_shape(OP("Where", IN(x)), SHAPE(-1, 3));
}

static void follows_arguments_that_change_between_runs(void **state) {
  (void)state;
  TF_Output x = fed(iota(TF_FLOAT, SHAPE(3, 2)));
  TF_Output begin = placeholder(TF_INT32, SHAPE(1));
  TF_Output row = OP("StridedSlice", IN(x), IN(begin), IN(begin), CONSTANT(VECTOR(1)),
                     ATTR_INT("shrink_axis_mask", 1));
  TF_Output twice = OP("Tile", IN(row), CONSTANT(VECTOR(2)));
  for (int i = 0; i < 3; i++) {
    feed(begin, VECTOR(i));
    assert_tensor(fetch(twice), F32(SHAPE(4), 2 * i, 2 * i + 1, 2 * i, 2 * i + 1));
  }
  feed(begin, VECTOR(3));
  assert_error(TRY_FETCH(twice).status, TF_INVALID_ARGUMENT, "index 3");
}

static void counts_ranges(void **state) {
  (void)state;
  CHECK_OP(VECTOR(7, 4, 1), "Range", IN(I32(SCALAR, 7)), IN(I32(SCALAR, 0)), IN(I32(SCALAR, -3)));
  CHECK_OP(I64(SHAPE(3), INT64_MIN, -1, INT64_MAX - 1), "Range", IN(I64(SCALAR, INT64_MIN)),
           IN(I64(SCALAR, INT64_MAX)), IN(I64(SCALAR, INT64_MAX)));
  const TF_DataType types[] = {TF_HALF, TF_BFLOAT16, TF_FLOAT, TF_DOUBLE};
  for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
    TF_Tensor *one = VALUES(types[i], SCALAR, 1);
    TF_Tensor *two = VALUES(types[i], SCALAR, 2);
    CHECK_OP(VALUES(types[i], SHAPE(3), 1, 1.375, 1.75), "Range", IN(one), IN(two),
             IN(VALUES(types[i], SCALAR, 0.375)));
    CHECK_INVALID("do not lead", "Range", IN(two), IN(one), IN(one));
    CHECK_INVALID("steps of 0", "Range", IN(one), IN(one), IN(zeros(types[i], SCALAR)));
  }
  /* In double precision this would take a fourth step. */
  assert_shape(RUN_OP("Range", IN(F32(SCALAR, 0)), IN(F32(SCALAR, 0.3)), IN(F32(SCALAR, 0.1))),
               SHAPE(3));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(reshapes),
      TEST(bitcasts),
      TEST(reports_shapes),
      TEST(partial_shapes_flow_through_shape_arithmetic),
      TEST(infers_what_is_known),
      TEST(follows_arguments_that_change_between_runs),
      TEST(counts_ranges),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
