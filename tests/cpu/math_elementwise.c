/* Elementwise ops: broadcasting, types, and the edges of their arithmetic. */
#include "math_shapes.h"

#include <math.h>

static const TF_DataType real_types[] = {TF_FLOAT, TF_DOUBLE, TF_HALF,   TF_BFLOAT16,
                                         TF_INT8,  TF_INT16,  TF_INT32,  TF_INT64,
                                         TF_UINT8, TF_UINT16, TF_UINT32, TF_UINT64};

enum { ADD, MULTIPLY, MAXIMUM, FLOOR_DIVIDE, FLOOR_MOD, LESS, NOT_EQUAL, BINARY_COUNT };
static const char *const binary_ops[] = {"AddV2",    "Mul",  "Maximum", "FloorDiv",
                                         "FloorMod", "Less", "NotEqual"};

static double apply(int op, double x, double y) {
  const double results[] = {x + y, x * y, fmax(x, y), floor(x / y), fmod(x, y), x < y, x != y};
  return results[op];
}

/* Small whole numbers, which every type holds exactly. */
static TF_Tensor *digits(TF_DataType dtype, struct dims shape) {
  TF_Tensor *tensor = zeros(dtype, shape);
  for (int64_t i = 0, count = dims_count(shape); i < count; i++) {
    set_value_at(tensor, i, (double)random_int(1, 9));
  }
  return tensor;
}

static void binary_ops_broadcast(void **state) {
  (void)state;
  use_threads(3);
  for (int round = 0; round < 250; round++) {
    int op = round % BINARY_COUNT;
    TF_DataType dtype = round % 2 ? TF_FLOAT : real_types[random_int(0, COUNT_OF(real_types) - 1)];
    struct dims whole = random_shape(0, round % 10 < 2 ? 150000 : 6000);
    struct dims a = random_part(whole);
    struct dims b = random_part(whole);
    test_case("%s of type %d on %s and %s", binary_ops[op], dtype, dims_text(a), dims_text(b));
    TF_Tensor *x = digits(dtype, a);
    TF_Tensor *y = digits(dtype, b);
    whole = joint_shape(a, b);
    TF_Tensor *expected = zeros(op >= LESS ? TF_BOOL : dtype, whole);
    for (int64_t i = 0, count = dims_count(whole); i < count; i++) {
      set_value_at(expected, i,
                   apply(op, value_at(x, index_in_part(a, whole, i)),
                         value_at(y, index_in_part(b, whole, i))));
    }
    assert_tensor(RUN_OP(binary_ops[op], IN(x), IN(y)), expected);
    test_release();
  }
}

static void selection_broadcasts_three_ways(void **state) {
  (void)state;
  for (int round = 0; round < 60; round++) {
    TF_DataType dtype = real_types[round % COUNT_OF(real_types)];
    struct dims whole = random_shape(0, 5000);
    struct dims shapes[] = {random_part(whole), random_part(whole), random_part(whole)};
    TF_Tensor *in[] = {random_tensor(TF_BOOL, shapes[0], 0, 1), digits(dtype, shapes[1]),
                       digits(dtype, shapes[2])};
    whole = joint_shape(shapes[0], joint_shape(shapes[1], shapes[2]));
    TF_Tensor *expected = zeros(dtype, whole);
    for (int64_t i = 0; i < dims_count(whole); i++) {
      int from = value_at(in[0], index_in_part(shapes[0], whole, i)) != 0 ? 1 : 2;
      set_value_at(expected, i, value_at(in[from], index_in_part(shapes[from], whole, i)));
    }
    assert_tensor(RUN_OP("SelectV2", IN(in[0]), IN(in[1]), IN(in[2])), expected);
  }
}

static void select_takes_rows(void **state) {
  (void)state;
  TF_Tensor *rows = BOOLS(SHAPE(2), 1, 0);
  CHECK_OP(F32(SHAPE(2, 2), 0, 1, 9, 9), "Select", IN(rows), IN(iota(TF_FLOAT, SHAPE(2, 2))),
           IN(F32(SHAPE(2, 2), 9)));
  CHECK_OP(STRINGS(SHAPE(2, 2), "a", "a", "b", "b"), "Select", IN(rows),
           IN(STRINGS(SHAPE(2, 2), "a")), IN(STRINGS(SHAPE(2, 2), "b")));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "SelectV2 broadcasts", "Select", IN(rows),
                 IN(F32(SHAPE(3, 2), 0)), IN(F32(SHAPE(3, 2), 0)));
}

static void shapes_are_checked_and_inferred(void **state) {
  (void)state;
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "[2,3] and [4]", "Mul", IN(F32(SHAPE(2, 3), 0)),
                 IN(F32(SHAPE(4), 0)));
  CHECK_OP(zeros(TF_FLOAT, SHAPE(0, 3)), "Sub", IN(zeros(TF_FLOAT, SHAPE(0, 1))),
           IN(F32(SHAPE(3), 1)));
  CHECK_OP(BOOLS(SCALAR, 1), "NotEqual", IN(F32(SHAPE(2), 0)), IN(F32(SHAPE(3), 0)),
           ATTR_BOOL("incompatible_shape_error", false));
  CHECK_OP(BOOLS(SHAPE(2), 0, 1), "Equal", IN(F32(SHAPE(2), 1, 2)), IN(F32(SHAPE(1), 2)),
           ATTR_BOOL("incompatible_shape_error", false));
  TF_Output sum = OP("AddV2", IN(placeholder(TF_FLOAT, SHAPE(-1, 1, -1))),
                     IN(placeholder(TF_FLOAT, SHAPE(4, 5))));
  assert_static_shape(sum, SHAPE(-1, 4, 5));
}

static void nan_passes(void **state) {
  (void)state;
  for (int i = 0; i < 4; i++) {
    TF_DataType dtype = real_types[i];
    TF_Tensor *x = VALUES(dtype, SHAPE(3), NAN, -2, 7);
    TF_Tensor *y = VALUES(dtype, SHAPE(3), 0, NAN, 0);
    CHECK_OP(VALUES(dtype, SHAPE(3), NAN, NAN, 7), "Maximum", IN(x), IN(y));
    CHECK_OP(VALUES(dtype, SHAPE(3), NAN, NAN, 0), "Minimum", IN(x), IN(y));
    CHECK_OP(VALUES(dtype, SHAPE(3), NAN, 0, 7), "Relu", IN(x));
    CHECK_OP(VALUES(dtype, SHAPE(3), NAN, 0, 6), "Relu6", IN(x));
    CHECK_OP(VALUES(dtype, SHAPE(3), NAN, -1, 1), "Sign", IN(x));
    CHECK_OP(VALUES(dtype, SHAPE(3), NAN, -1, 7), "LeakyRelu", IN(x), ATTR_FLOAT("alpha", 0.5F));
    CHECK_OP(VALUES(dtype, SHAPE(3), 0, NAN, 0), "DivNoNan", IN(x), IN(y));
    CHECK_OP(VALUES(dtype, SHAPE(3), 0, NAN, 0), "MulNoNan", IN(x), IN(y));
    CHECK_OP(VALUES(dtype, SHAPE(3), NAN, -2, 3), "ClipByValue", IN(x), IN(y),
             IN(VALUES(dtype, SCALAR, 3)));
    CHECK_OP(BOOLS(SHAPE(3), 1, 0, 0), "IsNan", IN(x));
    CHECK_OP(BOOLS(SHAPE(3), 0, 0, 1), "GreaterEqual", IN(x), IN(y));
  }
}

static void zeta_keeps_its_digits_just_below_zero(void **state) {
  (void)state;
  CHECK_OP_CLOSE(F64(SHAPE(3), 1e40, -1e60, 1e20), 1e-12, "Zeta", IN(F64(SHAPE(3), 2, 3, 2)),
                 IN(F64(SHAPE(3), -1e-20, -1e-20, -1e-10)));
}

static void integers_divide_and_wrap(void **state) {
  (void)state;
  TF_Tensor *x = I64(SHAPE(5), 7, -7, 7, -7, INT64_MIN);
  TF_Tensor *y = I64(SHAPE(5), 2, 2, -2, -2, -1);
  CHECK_OP(I64(SHAPE(5), 3, -3, -3, 3, INT64_MIN), "Div", IN(x), IN(y));
  CHECK_OP(I64(SHAPE(5), 3, -4, -4, 3, INT64_MIN), "FloorDiv", IN(x), IN(y));
  CHECK_OP(I64(SHAPE(5), 1, -1, 1, -1, 0), "Mod", IN(x), IN(y));
  CHECK_OP(I64(SHAPE(5), 1, 1, -1, -1, 0), "FloorMod", IN(x), IN(y));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "division by zero", "FloorMod", IN(x), IN(I64(SCALAR, 0)));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "negative power", "Pow", IN(x), IN(y));
  CHECK_OP(I32(SHAPE(2), 1, -243), "Pow", IN(I32(SCALAR, -3)), IN(VECTOR(0, 5)));
  CHECK_OP(INTEGERS(TF_INT8, SCALAR, -56), "AddV2", IN(INTEGERS(TF_INT8, SCALAR, 100)),
           IN(INTEGERS(TF_INT8, SCALAR, 100)));
  TF_Tensor *highest = INTEGERS(TF_UINT64, SCALAR, -1);
  CHECK_OP(BOOLS(SCALAR, 1), "Greater", IN(highest), IN(INTEGERS(TF_UINT64, SCALAR, 1)));
  CHECK_OP(INTEGERS(TF_UINT64, SCALAR, INT64_MAX), "Div", IN(highest),
           IN(INTEGERS(TF_UINT64, SCALAR, 2)));
}

static void strings_and_complex_numbers(void **state) {
  (void)state;
  CHECK_OP(STRINGS(SHAPE(2, 2), "a", "ac", "b", "bc"), "Add", IN(STRINGS(SHAPE(2, 1), "a", "b")),
           IN(STRINGS(SHAPE(2), "", "c")));
  CHECK_OP(BOOLS(SHAPE(3), 0, 1, 0), "Equal", IN(STRINGS(SHAPE(3), "", "ab", "ac")),
           IN(STRINGS(SCALAR, "ab")));
  TF_Tensor *z = VALUES(TF_COMPLEX64, SCALAR, 3, 4);
  CHECK_OP(VALUES(TF_COMPLEX64, SCALAR, -7, 24), "Mul", IN(z), IN(z));
  CHECK_OP_CLOSE(VALUES(TF_COMPLEX64, SCALAR, 2, 1), 1e-6, "Sqrt", IN(z));
  CHECK_OP_CLOSE(VALUES(TF_COMPLEX64, SCALAR, 0.6, 0.8), 1e-6, "Sign", IN(z));
}

static void additions_have_their_own_shapes(void **state) {
  (void)state;
  TF_Tensor *x = iota(TF_FLOAT, SHAPE(1, 2, 2));
  TF_Tensor *bias = F32(SHAPE(2), 10, 20);
  CHECK_OP(F32(SHAPE(1, 2, 2), 10, 21, 12, 23), "BiasAdd", IN(x), IN(bias));
  CHECK_OP(F32(SHAPE(1, 2, 2), 10, 11, 22, 23), "BiasAdd", IN(x), IN(bias),
           ATTR_STRING("data_format", "NCHW"));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "bias", "BiasAdd", IN(x), IN(F32(SHAPE(1), 0)));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "one shape", "AddN", LIST(IN(x), IN(bias)));
  TF_Output negated = OP("Neg", IN(fed(bias)));
  TF_Output sum = OP("AddN", LIST(IN(negated), IN(negated), IN(negated)));
  assert_tensor(fetch(OP("Neg", IN(sum))), F32(SHAPE(2), 30, 60));
}

static void variables_accumulate(void **state) {
  (void)state;
  TF_Output handle =
      OP("VarHandleOp", ATTR_TYPE("dtype", TF_INT32), ATTR_SHAPE("shape", ANY_SHAPE));
  RUN_TARGETS(OP("AssignVariableOp", IN(handle), IN(VECTOR(1, 2))));
  TF_Output add = OP("AssignAddVariableOp", IN(handle), IN(VECTOR(10, 20)));
  RUN_TARGETS(add);
  RUN_TARGETS(add);
  RUN_TARGETS(OP("AssignSubVariableOp", IN(handle), IN(VECTOR(1, 1))));
  TF_Output wrong = OP("AssignAddVariableOp", IN(handle), IN(VECTOR(1)));
  assert_error(try_run(NULL, 0, &wrong, 1).status, TF_INVALID_ARGUMENT, "[1]");
  assert_tensor(fetch(OP("ReadVariableOp", IN(handle), ATTR_TYPE("dtype", TF_INT32))),
                VECTOR(20, 41));
}

static TF_Tensor *cast(TF_Tensor *x, TF_DataType dtype) {
  return RUN_OP("Cast", IN(x), ATTR_TYPE("DstT", dtype));
}

static void every_type_casts_to_every_other(void **state) {
  (void)state;
  for (int from = 0; from < COUNT_OF(real_types); from++) {
    TF_Tensor *x = iota(real_types[from], SHAPE(101));
    for (int to = 0; to < COUNT_OF(real_types); to++) {
      test_case("%d to %d", real_types[from], real_types[to]);
      assert_tensor(cast(x, real_types[to]), iota(real_types[to], SHAPE(101)));
    }
    assert_tensor(cast(cast(x, TF_COMPLEX64), real_types[from]), x);
    TF_Tensor *truth = cast(VALUES(real_types[from], SHAPE(2), 0, 2), TF_BOOL);
    assert_tensor(cast(truth, real_types[from]), VALUES(real_types[from], SHAPE(2), 0, 1));
  }
  CHECK_OP_FAILS(TF_UNIMPLEMENTED, "string", "Cast", IN(STRINGS(SCALAR, "1")),
                 ATTR_TYPE("DstT", TF_FLOAT));
}

static void casts_round_and_overflow(void **state) {
  (void)state;
  TF_Tensor *x = F32(SHAPE(4), -1.5, 300.5, 3e9, NAN);
  assert_tensor(cast(x, TF_INT32), VECTOR(-1, 300, INT32_MIN, INT32_MIN));
  assert_tensor(cast(x, TF_UINT8), INTEGERS(TF_UINT8, SHAPE(4), 255, 44, 0, 0));
  assert_tensor(cast(F32(SHAPE(6), 2049, 2051, 65519, 65520, 0x1.8p-24, NAN), TF_HALF),
                VALUES(TF_HALF, SHAPE(6), 2048, 2052, 65504, INFINITY, 0x1p-23, NAN));
  assert_tensor(cast(F32(SHAPE(2), 257, 259), TF_BFLOAT16),
                VALUES(TF_BFLOAT16, SHAPE(2), 256, 260));
  CHECK_OP(VALUES(TF_BFLOAT16, SCALAR, 258), "Cast", IN(F32(SCALAR, 259.5)),
           ATTR_TYPE("DstT", TF_BFLOAT16), ATTR_BOOL("Truncate", true));

  TF_Tensor *halves = zeros(TF_HALF, SHAPE(0x7c01));
  for (uint16_t bits = 0; bits <= 0x7c00; bits++) {
    ((uint16_t *)TF_TensorData(halves))[bits] = bits;
  }
  assert_tensor(cast(cast(halves, TF_FLOAT), TF_HALF), halves);
}

static void shapes_pass_through_casts(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1, 7));
  TF_Output shape = OP("Cast", IN(OP("Shape", IN(x))), ATTR_TYPE("DstT", TF_INT64));
  assert_static_shape(OP("Reshape", IN(placeholder(TF_FLOAT, ANY_SHAPE)), IN(shape)), SHAPE(-1, 7));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(binary_ops_broadcast),
      TEST(selection_broadcasts_three_ways),
      TEST(select_takes_rows),
      TEST(shapes_are_checked_and_inferred),
      TEST(nan_passes),
      TEST(zeta_keeps_its_digits_just_below_zero),
      TEST(integers_divide_and_wrap),
      TEST(strings_and_complex_numbers),
      TEST(additions_have_their_own_shapes),
      TEST(variables_accumulate),
      TEST(every_type_casts_to_every_other),
      TEST(casts_round_and_overflow),
      TEST(shapes_pass_through_casts),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
