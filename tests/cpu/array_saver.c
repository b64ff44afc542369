/* Saving and restoring, the string ops of a saver, and Assert. */
#include "cpu/array_reference.h"

#include <unistd.h>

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
  assert_shape(
      outputs_of(TRY_OP("RestoreV2", IN(prefix()), IN(STRINGS(SHAPE(1), "sliced")),
                        IN(STRINGS(SHAPE(1), "4 1,1")), ATTR_TYPES("dtypes", TF_FLOAT)))[0],
      SHAPE(1));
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

static struct outcome try_save(const char *path, const char *key, const char *slice,
                               TF_Tensor *value) {
  new_graph();
  TF_Output save = OP("SaveV2", FED(STRINGS(SCALAR, path)), FED(STRINGS(SHAPE(1), key)),
                      FED(STRINGS(SHAPE(1), slice)), LIST(FED(value)));
  return try_run(NULL, 0, &save, 1);
}

static struct outcome try_merge(TF_Tensor *parts, const char *path, bool allow_missing) {
  new_graph();
  TF_Output merge = OP("MergeV2Checkpoints", FED(parts), FED(STRINGS(SCALAR, path)),
                       ATTR_BOOL("allow_missing_files", allow_missing));
  return try_run(NULL, 0, &merge, 1);
}

static struct outcome try_restore(const char *path, const char *key, const char *slice,
                                  TF_DataType dtype) {
  return TRY_OP("RestoreV2", IN(STRINGS(SCALAR, path)), IN(STRINGS(SHAPE(1), key)),
                IN(STRINGS(SHAPE(1), slice)), ATTR_TYPES("dtypes", dtype));
}

static void what_is_saved_is_restored(void **state) {
  (void)state;
  const char *path = path_in(temp_folder(), "new/model");
  TF_Tensor *values[] = {iota(TF_HALF, SHAPE(2, 3)),
                         I64(SCALAR, -1),
                         zeros(TF_FLOAT, SHAPE(0, 2)),
                         STRINGS(SHAPE(3), "", "a string that is too long to be held inline", "b"),
                         zeros(TF_STRING, SHAPE(0)),
                         iota(TF_COMPLEX128, SHAPE(5))};
  for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
    test_case("value %zu", i);
    assert_ok(try_save(path, "key", "", values[i]).status);
    assert_tensor(outputs_of(try_restore(path, "key", "", TF_TensorType(values[i])))[0], values[i]);
  }
}

static void a_failed_save_leaves_the_earlier_checkpoint(void **state) {
  (void)state;
  const char *path = path_in(temp_folder(), "model");
  assert_ok(try_save(path, "key", "", VECTOR(1, 2)).status);
  assert_error(try_save(path, "key", "9 0,3", VECTOR(3, 4)).status, TF_INVALID_ARGUMENT, "[2]");
  assert_error(try_save(path, "", "", VECTOR(3, 4)).status, TF_INVALID_ARGUMENT, "name");
  assert_tensor(outputs_of(try_restore(path, "key", "", TF_INT32))[0], VECTOR(1, 2));
  assert_error(try_save(path_in(temp_folder(), "a/b/c"), "key", "", VECTOR(1)).status, TF_NOT_FOUND,
               "a/b/c");
}

enum { ROWS = 150, COLUMNS = 7 };

static const char *box_text(struct dims start, struct dims size) {
  return test_format("%d %d %d,%d:%d,%d", ROWS, COLUMNS, (int)start.size[0], (int)size.size[0],
                     (int)start.size[1], (int)size.size[1]);
}

static void any_slice_is_restored_from_any_partition(void **state) {
  (void)state;
  for (int round = 0; round < 10; round++) {
    test_case("round %d", round);
    TF_Tensor *whole = iota(TF_INT32, SHAPE(ROWS, COLUMNS));
    const char *folder = temp_folder();
    int64_t rows[] = {0, random_int(1, ROWS - 1), ROWS};
    int64_t columns[] = {0, random_int(1, COLUMNS - 1), COLUMNS};
    const char *parts[4];
    for (int i = 0; i < 4; i++) {
      struct dims start = SHAPE(rows[i / 2], columns[i % 2]);
      struct dims size = SHAPE(rows[i / 2 + 1] - start.size[0], columns[i % 2 + 1] - start.size[1]);
      parts[i] = path_in(folder, test_format("parts/%d", i));
      assert_ok(try_save(parts[i], "w", box_text(start, size), box_of(whole, start, size)).status);
    }
    const char *path = path_in(folder, "all");
    assert_ok(try_merge(from_strings(SHAPE(4), parts, 4), path, false).status);
    assert_int_equal(access(path_in(folder, "parts"), F_OK), -1);
    assert_tensor(outputs_of(try_restore(path, "w", "", TF_INT32))[0], whole);
    for (int i = 0; i < 5; i++) {
      struct dims start = SHAPE(random_int(0, ROWS - 1), random_int(0, COLUMNS - 1));
      struct dims size =
          SHAPE(random_int(1, ROWS - start.size[0]), random_int(1, COLUMNS - start.size[1]));
      assert_tensor(outputs_of(try_restore(path, "w", box_text(start, size), TF_INT32))[0],
                    box_of(whole, start, size));
    }
  }
}

static void a_merge_needs_distinct_parts_that_exist(void **state) {
  (void)state;
  const char *folder = temp_folder();
  const char *path = path_in(folder, "all");
  TF_Tensor *parts = STRINGS(SHAPE(2), path_in(folder, "a"), path_in(folder, "b"));
  assert_error(try_merge(parts, path, true).status, TF_INVALID_ARGUMENT, "none of the 2");
  assert_ok(try_save(string_at(parts, 0), "key", "", VECTOR(1)).status);
  assert_error(try_merge(parts, path, false).status, TF_INVALID_ARGUMENT, "b.index");
  assert_ok(try_merge(parts, path, true).status);
  assert_tensor(outputs_of(try_restore(path, "key", "", TF_INT32))[0], VECTOR(1));
  assert_ok(try_save(string_at(parts, 0), "key", "", VECTOR(2)).status);
  assert_ok(try_save(string_at(parts, 1), "key", "", VECTOR(3)).status);
  assert_error(try_merge(parts, path, false).status, TF_INVALID_ARGUMENT, "'key' is saved twice");
  assert_tensor(outputs_of(try_restore(path, "key", "", TF_INT32))[0], VECTOR(1));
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
                                     TEST(refuses_what_was_not_saved),
                                     TEST(what_is_saved_is_restored),
                                     TEST(a_failed_save_leaves_the_earlier_checkpoint),
                                     TEST(any_slice_is_restored_from_any_partition),
                                     TEST(a_merge_needs_distinct_parts_that_exist),
                                     TEST(builds_file_names),
                                     TEST(asserts)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
