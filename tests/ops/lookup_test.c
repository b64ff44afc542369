/* Lookup tables against a plain array, and vocabulary files as people save them. */
#include "support/support.h"

enum { KEYS = 300 };

static void check_against_array(TF_Output table) {
  TF_Output keys = placeholder(TF_INT64, SHAPE(-1));
  TF_Output values = placeholder(TF_FLOAT, SHAPE(-1));
  TF_Output insert = OP("LookupTableInsertV2", IN(table), IN(keys), IN(values));
  TF_Output remove = OP("LookupTableRemoveV2", IN(table), IN(keys));
  TF_Output all = OP("LookupTableFindV2", IN(table), CONSTANT(iota(TF_INT64, SHAPE(KEYS))),
                     CONSTANT(F32(SCALAR, 0)));
  TF_Output size = OP("LookupTableSizeV2", IN(table));
  TF_Tensor *model = zeros(TF_FLOAT, SHAPE(KEYS));
  for (int round = 0; round < 60; round++) {
    bool removes = round % 3 == 2;
    TF_Tensor *some = random_tensor(TF_INT64, SHAPE(random_int(0, 70)), 0, KEYS - 1);
    TF_Tensor *fresh = random_tensor(TF_FLOAT, dims_of(some), 1, 2);
    feed(keys, some);
    feed(values, fresh);
    RUN_TARGETS(removes ? remove : insert);
    for (int64_t i = 0; i < TF_TensorElementCount(some); i++) {
      set_value_at(model, (int64_t)value_at(some, i), removes ? 0 : value_at(fresh, i));
    }
    int64_t count = 0;
    for (int64_t i = 0; i < KEYS; i++) {
      count += value_at(model, i) != 0;
    }
    assert_tensor(fetch(all), model);
    assert_tensor(fetch(size), I64(SCALAR, count));
  }
  TF_Output saved = OP("LookupTableExportV2", IN(table), ATTR_TYPE("Tkeys", TF_INT64),
                       ATTR_TYPE("Tvalues", TF_FLOAT));
  TF_Tensor **parts = FETCH_ALL(saved, nth_output(saved, 1));
  feed(keys, iota(TF_INT64, SHAPE(KEYS)));
  feed(values, F32(SHAPE(KEYS), 9));
  RUN_TARGETS(insert);
  RUN_TARGETS(OP("LookupTableImportV2", IN(table), IN(parts[0]), IN(parts[1])));
  assert_tensor(fetch(all), model);
}

static void a_mutable_table_follows_its_changes(void **state) {
  (void)state;
  check_against_array(OP("MutableHashTableV2", ATTR_TYPE("key_dtype", TF_INT64),
                         ATTR_TYPE("value_dtype", TF_FLOAT)));
}

static void a_dense_table_follows_its_changes(void **state) {
  (void)state;
  TF_Output table =
      OP("MutableDenseHashTableV2", CONSTANT(I64(SCALAR, -1)), CONSTANT(I64(SCALAR, -2)),
         ATTR_TYPE("value_dtype", TF_FLOAT), ATTR_INT("initial_num_buckets", 4));
  check_against_array(table);
  TF_Output reserved =
      OP("LookupTableInsertV2", IN(table), IN(I64(SHAPE(1), -1)), IN(F32(SHAPE(1), 1)));
  assert_error(try_run(NULL, 0, &reserved, 1).status, TF_INVALID_ARGUMENT, "empty_key");
}

/* Maps each line to its number, and looks up three words. */
static struct outcome try_vocabulary(const char *contents, size_t size) {
  enum { WHOLE_LINE = -2, LINE_NUMBER = -1 };
  const char *path = path_in(temp_folder(), "words.txt");
  write_whole_file(path, contents, size);
  new_graph();
  TF_Output table =
      OP("HashTableV2", ATTR_TYPE("key_dtype", TF_STRING), ATTR_TYPE("value_dtype", TF_INT64));
  TF_Output load = OP("InitializeTableFromTextFileV2", IN(table), IN(STRINGS(SCALAR, path)),
                      ATTR_INT("key_index", WHOLE_LINE), ATTR_INT("value_index", LINE_NUMBER));
  return TRY_FETCH(OP("LookupTableFindV2", IN(table), IN(STRINGS(SHAPE(3), "two", "ten", "one")),
                      IN(I64(SCALAR, -1)), AFTER(load)));
}

#define VOCABULARY(literal) try_vocabulary(literal, sizeof(literal) - 1)

static void line_ends_do_not_matter(void **state) {
  (void)state;
  TF_Tensor *expected = I64(SHAPE(3), 1, -1, 0);
  assert_tensor(outputs_of(VOCABULARY("one\ntwo\n"))[0], expected);
  assert_tensor(outputs_of(VOCABULARY("one\ntwo"))[0], expected);
  assert_tensor(outputs_of(VOCABULARY("one\r\ntwo\r\n\r\n"))[0], expected);
}

static void doubtful_files_are_explained(void **state) {
  (void)state;
  assert_error(VOCABULARY("one\n\ntwo\n").status, TF_INVALID_ARGUMENT, "line 2");
  assert_error(VOCABULARY("one\none\n").status, TF_FAILED_PRECONDITION, "line 2");
  assert_error(VOCABULARY("\xff\xfeo\0n\0").status, TF_INVALID_ARGUMENT, "UTF-16");
}

static void a_fixed_table_must_be_filled_once(void **state) {
  (void)state;
  TF_Output table =
      OP("HashTableV2", ATTR_TYPE("key_dtype", TF_INT64), ATTR_TYPE("value_dtype", TF_INT64));
  TF_Tensor *one = I64(SHAPE(1), 1);
  TF_Output found = OP("LookupTableFindV2", IN(table), IN(one), IN(I64(SCALAR, 0)));
  assert_error(TRY_FETCH(found).status, TF_FAILED_PRECONDITION, "initiali");
  RUN_TARGETS(OP("InitializeTableV2", IN(table), IN(one), IN(one)));
  assert_tensor(fetch(found), one);
  TF_Output insert = OP("LookupTableInsertV2", IN(table), IN(one), IN(one));
  assert_error(try_run(NULL, 0, &insert, 1).status, TF_UNIMPLEMENTED, "Mutable");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_mutable_table_follows_its_changes),
      TEST(a_dense_table_follows_its_changes),
      TEST(line_ends_do_not_matter),
      TEST(doubtful_files_are_explained),
      TEST(a_fixed_table_must_be_filled_once),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
