/* The checkpoint that 0.1 wrote opens, whole. `checkpoint_test PREFIX` writes such a one. */
#include "support/support.h"

#include <tensorflow/c/c_api_experimental.h>

static const char *prefix_to_write;

static const TF_DataType number_types[] = {
    TF_FLOAT, TF_DOUBLE, TF_HALF,   TF_BFLOAT16, TF_INT8,   TF_INT16,     TF_INT32,
    TF_INT64, TF_UINT8,  TF_UINT16, TF_UINT32,   TF_UINT64, TF_COMPLEX64, TF_COMPLEX128,
};
enum { NUMBER_COUNT = sizeof number_types / sizeof *number_types, ENTRY_COUNT = NUMBER_COUNT + 4 };

struct entry {
  const char *key;
  TF_Tensor *value;
};

static struct entry entry_at(int index) {
  if (index < NUMBER_COUNT) {
    return (struct entry){test_format("layer/type_%d", (int)number_types[index]),
                          iota(number_types[index], SHAPE(2, 3))};
  }
  const struct entry others[] = {{"flags", BOOLS(SHAPE(3), 1, 0, 1)},
                                 {"words", STRINGS(SHAPE(3), "", "caf\xc3\xa9", "end")},
                                 {"step", I64(SCALAR, INT64_MIN + 1)},
                                 {"empty", zeros(TF_FLOAT, SHAPE(0, 4))}};
  return others[index - NUMBER_COUNT];
}

static struct node_part text(const char *value) {
  return FED(STRINGS(SHAPE(1), value));
}

/* In two shards, with a tensor that is divided between them. */
static void write_checkpoint(void **state) {
  (void)state;
  const char *keys[ENTRY_COUNT + 1] = {[ENTRY_COUNT] = "divided"};
  const char *slices[ENTRY_COUNT + 1] = {[ENTRY_COUNT] = "3 2 0,2:-"};
  struct node_part values[ENTRY_COUNT + 1] = {[ENTRY_COUNT] = FED(iota(TF_FLOAT, SHAPE(2, 2)))};
  for (int i = 0; i < ENTRY_COUNT; i++) {
    keys[i] = entry_at(i).key;
    slices[i] = "";
    values[i] = FED(entry_at(i).value);
  }
  const char *first = test_format("%s_first", prefix_to_write);
  struct dims count = SHAPE(ENTRY_COUNT + 1);
  RUN_TARGETS(
      OP("SaveV2", FED(STRINGS(SCALAR, first)), FED(from_strings(count, keys, ENTRY_COUNT + 1)),
         FED(from_strings(count, slices, ENTRY_COUNT + 1)), LIST_OF(values, ENTRY_COUNT + 1)));
  const char *second = test_format("%s_second", prefix_to_write);
  RUN_TARGETS(OP("SaveV2", FED(STRINGS(SCALAR, second)), text("divided"), text("3 2 2,1:-"),
                 LIST(FED(F32(SHAPE(1, 2), 4, 5)))));
  RUN_TARGETS(OP("MergeV2Checkpoints", FED(STRINGS(SHAPE(2), first, second)),
                 FED(STRINGS(SCALAR, prefix_to_write)), ATTR_BOOL("delete_old_dirs", false)));
}

static void delete_reader(void *reader) {
  TF_DeleteCheckpointReader(reader);
}

static void expect_entry(const char *prefix, TF_CheckpointReader *reader, struct entry entry) {
  test_case("%s", entry.key);
  TF_Status *status = test_status();
  TF_Tensor *value = test_own(TF_CheckpointReaderGetTensor(reader, entry.key, status));
  assert_ok(status);
  assert_tensor(value, entry.value);
  assert_tensor(RUN_OP("RestoreV2", FED(STRINGS(SCALAR, prefix)), text(entry.key), text(""),
                       ATTR_TYPES("dtypes", TF_TensorType(entry.value))),
                entry.value);
}

static void every_tensor_is_as_it_was_saved(void **state) {
  (void)state;
  const char *prefix = source_path("tests/abi/0.1/checkpoint");
  TF_Status *status = test_status();
  TF_CheckpointReader *reader = TF_NewCheckpointReader(prefix, status);
  assert_ok(status);
  test_defer(delete_reader, reader);
  assert_int_equal(TF_CheckpointReaderSize(reader), ENTRY_COUNT + 1);
  for (int i = 0; i < ENTRY_COUNT; i++) {
    expect_entry(prefix, reader, entry_at(i));
  }
  expect_entry(prefix, reader, (struct entry){"divided", iota(TF_FLOAT, SHAPE(3, 2))});
}

int main(int count, char **words) {
  prefix_to_write = count > 1 ? words[1] : NULL;
  const struct CMUnitTest writing[] = {TEST(write_checkpoint)};
  const struct CMUnitTest tests[] = {TEST(every_tensor_is_as_it_was_saved)};
  return prefix_to_write != NULL ? cmocka_run_group_tests(writing, NULL, NULL)
                                 : cmocka_run_group_tests(tests, NULL, NULL);
}
