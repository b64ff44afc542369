/* RestoreV2, the string ops of a saver, and Assert. */
#include "cpu/array_reference.h"

static TF_Tensor *prefix(void) {
  return STRINGS(SCALAR, source_path("tests/model/data/checkpoint/all"));
}

#define RESTORING(key, slice, dtype)                                                               \
  "RestoreV2", IN(prefix()), IN(STRINGS(SHAPE(1), key)), IN(STRINGS(SHAPE(1), slice)),             \
      ATTR_TYPES("dtypes", dtype)
#define CHECK_RESTORES(expected, ...) CHECK_OP(expected, __VA_ARGS__)

static void restores_tensors_and_slices(void **state) {
  (void)state;
  TF_Tensor *saved = iota(TF_FLOAT, SHAPE(2, 3, 4));
  CHECK_OP_ALL(OUTPUTS(saved, I64(SCALAR, -7)), 0, "RestoreV2", IN(prefix()),
               IN(STRINGS(SHAPE(2), "layer/float32", "scalar")), IN(STRINGS(SHAPE(2), "")),
               ATTR_TYPES("dtypes", TF_FLOAT, TF_INT64));
  CHECK_RESTORES(box_of(saved, SHAPE(1, 0, 1), SHAPE(1, 3, 2)),
                 RESTORING("layer/float32", "2 3 4 1,1:-:1,2", TF_FLOAT));
  CHECK_RESTORES(STRINGS(SHAPE(1, 1), "end"), RESTORING("words", "2 2 1,1:1,1", TF_STRING));
}

static void refuses_what_was_not_saved(void **state) {
  (void)state;
  CHECK_INVALID("scalar was saved as int64", RESTORING("scalar", "", TF_INT32));
  CHECK_INVALID("[2,3,4]", RESTORING("layer/float32", "24 0,2", TF_FLOAT));
  const char *const malformed[] = {"2 3 4", "2 3 4 -:-", "2 3 4 -:-:3,2", "2 3 4 -:-:-:-", "-"};
  for (size_t i = 0; i < sizeof malformed / sizeof *malformed; i++) {
    CHECK_INVALID("is not a shape and a slice", RESTORING("layer/float32", malformed[i], TF_FLOAT));
  }
  assert_error(try_op(INPUTS_FED, "RestoreV2",
                      NODE_PARTS(IN(prefix()), IN(STRINGS(SHAPE(1), "absent")),
                                 IN(STRINGS(SHAPE(1), "")), ATTR_TYPES("dtypes", TF_FLOAT)))
                   .status,
               TF_NOT_FOUND, "absent");
}

static void builds_file_names(void **state) {
  (void)state;
  TF_Tensor *pair = STRINGS(SHAPE(2), "", "a name that is too long to be held inline");
  CHECK_OP(STRINGS(SHAPE(2), "x, ", "x, a name that is too long to be held inline"), "StringJoin",
           LIST(IN(STRINGS(SCALAR, "x")), IN(pair)), ATTR_STRING("separator", ", "));
  CHECK_INVALID("[1]", "StringJoin", LIST(IN(pair), IN(STRINGS(SHAPE(1), "x"))));
  CHECK_OP(STRINGS(SCALAR, "part-00002-of-123456"), "ShardedFilename", IN(STRINGS(SCALAR, "part")),
           IN(I32(SCALAR, 2)), IN(I32(SCALAR, 123456)));
}

static void asserts(void **state) {
  (void)state;
  TF_Output condition = placeholder(TF_BOOL, SCALAR);
  TF_Output check = OP("Assert", IN(condition),
                       LIST(CONSTANT(STRINGS(SCALAR, "100%s")), FED(iota(TF_INT8, SHAPE(4))),
                            FED(VALUES(TF_HALF, SCALAR, 0.5))));
  TF_Output guarded = OP("Identity", CONSTANT(I32(SCALAR, 1)), AFTER(check));
  feed(condition, BOOLS(SCALAR, 1));
  assert_tensor(fetch(guarded), I32(SCALAR, 1));
  feed(condition, BOOLS(SCALAR, 0));
  assert_error(TRY_FETCH(guarded).status, TF_INVALID_ARGUMENT,
               "assertion failed: [100%s] [0 1 2...] [0.5]");
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(restores_tensors_and_slices),
                                     TEST(refuses_what_was_not_saved), TEST(builds_file_names),
                                     TEST(asserts)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
