/* TF_LoadSessionFromSavedModel, and models whose files are missing or damaged. */
#include "model/fixtures.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TAGS(...) COUNTED(const char *const, __VA_ARGS__)
#define SERVE TAGS("serve")

static void delete_session(void *session) {
  TF_Status *status = TF_NewStatus();
  TF_DeleteSession(session, status);
  TF_DeleteStatus(status);
}

static void delete_buffer(void *buffer) {
  TF_DeleteBuffer(buffer);
}

struct loaded {
  TF_Session *session;
  TF_Buffer *meta_graph;
  TF_Status *status;
};

static struct loaded load_into_current_graph(const char *folder, const char *const *tags,
                                             int count) {
  struct loaded loaded = {NULL, test_defer(delete_buffer, TF_NewBuffer()), test_status()};
  loaded.session = TF_LoadSessionFromSavedModel(test_session_options(1), NULL, folder, tags, count,
                                                test_graph(), loaded.meta_graph, loaded.status);
  assert_int_equal(loaded.session != NULL, TF_GetCode(loaded.status) == TF_OK);
  if (loaded.session != NULL) {
    test_defer(delete_session, loaded.session);
  }
  return loaded;
}

static struct loaded load(const char *folder, const char *const *tags, int count) {
  new_graph();
  return load_into_current_graph(folder, tags, count);
}

/* Of the legacy model, for x = [1, 2]. */
static TF_Tensor *try_output(struct loaded loaded, const char *name) {
  TF_Output input = named_output(test_graph(), "x");
  TF_Output output = named_output(test_graph(), name);
  TF_Tensor *x = F32(SHAPE(2), 1, 2);
  TF_Tensor *value = NULL;
  TF_SessionRun(loaded.session, NULL, &input, &x, 1, &output, &value, 1, NULL, 0, NULL,
                loaded.status);
  return value != NULL ? test_own(value) : NULL;
}

static void check_legacy(struct loaded loaded, double shift) {
  assert_ok(loaded.status);
  TF_Tensor *y = try_output(loaded, "y");
  assert_ok(loaded.status);
  assert_tensor(y, F32(SHAPE(2), 3 + shift, 6 + shift));
  TF_Tensor *path = try_output(loaded, "path");
  assert_ok(loaded.status);
  assert_tensor(path, STRINGS(SCALAR, fixture("legacy/assets/words.txt")));
}

/* Each of the three graphs names its init op in another way. */
static void tags_choose_the_graph(void **state) {
  (void)state;
  check_legacy(load(fixture("legacy"), SERVE), 0);
  check_legacy(load(fixture("legacy/"), TAGS("gpu", "serve", "gpu")), 1);
  check_legacy(load(fixture("legacy"), TAGS("eval")), 2);
}

static void wrong_tags_list_the_right_ones(void **state) {
  (void)state;
  const char *choices = "{serve}, {serve,gpu}, {eval}";
  assert_error(load(fixture("legacy"), TAGS("gpu")).status, TF_NOT_FOUND, choices);
  assert_error(load(fixture("legacy"), TAGS("serve", "x")).status, TF_NOT_FOUND, "{serve,x}");
  assert_error(load(fixture("legacy"), NULL, 0).status, TF_NOT_FOUND, choices);
}

static void the_meta_graph_and_static_shapes_are_given(void **state) {
  (void)state;
  struct loaded loaded = load(fixture("convnet"), SERVE);
  assert_ok(loaded.status);
  assert_static_shape(named_output(test_graph(), "serving_default_image"), SHAPE(-1, -1, -1, 3));
  assert_static_shape(named_output(test_graph(), "StatefulPartitionedCall:1"), SHAPE(-1, 5));

  /* The file is a version of two bytes, and then this message after a tag and its length. */
  size_t size;
  const char *file = read_whole_file(fixture("convnet/saved_model.pb"), &size);
  assert_int_equal(loaded.meta_graph->length, size - 6);
  assert_memory_equal(loaded.meta_graph->data, file + 6, size - 6);
}

static void the_graph_must_be_empty(void **state) {
  (void)state;
  placeholder(TF_FLOAT, SCALAR);
  assert_error(load_into_current_graph(fixture("legacy"), SERVE).status, TF_INVALID_ARGUMENT,
               "non-empty");
}

static void a_missing_model_is_explained(void **state) {
  (void)state;
  const char *folder = temp_folder();
  assert_error(load(path_in(folder, "absent"), SERVE).status, TF_NOT_FOUND, "no such folder");
  assert_error(load(folder, SERVE).status, TF_NOT_FOUND, "has no saved_model.pb");
  assert_error(load(fixture("legacy/saved_model.pb"), SERVE).status, TF_NOT_FOUND, "is a file");
  write_whole_file(path_in(folder, "saved_model.pbtxt"), "", 0);
  assert_error(load(folder, SERVE).status, TF_UNIMPLEMENTED, "text format");
}

static void missing_weights_are_explained(void **state) {
  (void)state;
  const char *folder = temp_copy(fixture("convnet"));
  assert_int_equal(remove(path_in(folder, DATA_FILE)), 0);
  assert_error(load(folder, SERVE).status, TF_NOT_FOUND, DATA_FILE);

  /* TensorFlow takes a model without an index for one without variables. */
  assert_int_equal(remove(path_in(folder, INDEX_FILE)), 0);
  tfp_model *model = open_model(folder, 1);
  struct recorded_case recorded = read_case(model, "convnet", 0);
  assert_error(try_case(model, &recorded), TF_FAILED_PRECONDITION, INDEX_FILE);
}

static void check_truncations(const char *file, off_t shortest, TF_Code code) {
  const char *folder = temp_copy(fixture("updating"));
  const char *path = path_in(folder, file);
  struct stat info;
  assert_int_equal(stat(path, &info), 0);
  for (off_t size = info.st_size - 1; size >= shortest; size -= 1 + size / 16) {
    test_case("%s cut to %d bytes", file, (int)size);
    assert_int_equal(truncate(path, size), 0);
    TF_Status *status = load(folder, SERVE).status;
    assert_error(status, code, file);
    assert_error(status, code, "again");
  }
}

/* The codes are TensorFlow's. */
static void truncated_files_are_named(void **state) {
  (void)state;
  check_truncations("saved_model.pb", 3, TF_OUT_OF_RANGE);
  check_truncations(INDEX_FILE, 0, TF_DATA_LOSS);
  check_truncations(DATA_FILE, 0, TF_OUT_OF_RANGE);

  const char *folder = temp_folder();
  write_whole_file(path_in(folder, "saved_model.pb"), "", 0);
  assert_error(load(folder, SERVE).status, TF_NOT_FOUND, "empty or truncated");
  write_whole_file(path_in(folder, "saved_model.pb"), "\x07text", 5);
  assert_error(load(folder, SERVE).status, TF_DATA_LOSS, "damaged");
  check_case(open_model(fixture("convnet"), 1), "convnet", 0);
}

static void a_wrong_checksum_names_the_tensor(void **state) {
  (void)state;
  const char *folder = temp_copy(fixture("branches"));
  flip_byte(path_in(folder, DATA_FILE), 5);
  assert_error(load(folder, SERVE).status, TF_DATA_LOSS, "'weights/");

  /* In a large file it shows when the tensor is first needed, and each time after that. */
  enlarge(path_in(folder, DATA_FILE));
  tfp_model *model = open_model(folder, 1);
  struct recorded_case recorded = read_case(model, "branches", 0);
  assert_error(try_case(model, &recorded), TF_DATA_LOSS, "'weights/");
  assert_error(try_case(model, &recorded), TF_DATA_LOSS, DATA_FILE);
}

static void a_file_changed_before_the_first_run_is_data_loss(void **state) {
  (void)state;
  const char *folder = enlarged_copy("convnet");
  tfp_model *model = open_model(folder, 1);
  write_whole_file(path_in(folder, DATA_FILE), "other", 5);
  struct recorded_case recorded = read_case(model, "convnet", 0);
  assert_error(try_case(model, &recorded), TF_DATA_LOSS, DATA_FILE);
}

static void a_model_that_has_run_outlives_a_change(void **state) {
  (void)state;
  const char *folder = enlarged_copy("convnet");
  tfp_model *model = open_model(folder, 1);
  check_case(model, "convnet", 0);
  write_whole_file(path_in(folder, DATA_FILE), "other", 5);
  check_case(model, "convnet", 0);
  check_case(model, "convnet", 1);
}

static void a_file_may_be_replaced_or_removed_at_any_time(void **state) {
  (void)state;
  const char *folder = enlarged_copy("convnet");
  tfp_model *model = open_model(folder, 1);
  write_whole_file(path_in(folder, "new"), "other", 5);
  assert_int_equal(rename(path_in(folder, "new"), path_in(folder, DATA_FILE)), 0);
  check_case(model, "convnet", 0);
}

static void unknown_ops_are_listed_together(void **state) {
  (void)state;
  const char *folder = temp_copy(fixture("convnet"));
  rename_in_model(folder, "Softmax", "Softmix");
  rename_in_model(folder, "AvgPool", "OddPool");
  TF_Status *status = test_status();
  tfp_model *model = try_open(folder, 1, status);
  if (model != NULL) {
    struct recorded_case recorded = read_case(model, "convnet", 0);
    status = try_case(model, &recorded);
  }
  assert_error(status, TF_NOT_FOUND, "Softmix");
  assert_error(status, TF_NOT_FOUND, "OddPool");
  check_case(open_model(fixture("convnet"), 1), "convnet", 0);
}

static void ops_that_only_save_need_no_plugin(void **state) {
  (void)state;
  const char *folder = temp_copy(fixture("frames"));
  rename_in_model(folder, "SaveV2", "SaveV9");
  check_case(open_model(folder, 1), "frames", 1);

  rename_in_model(folder, "Tanh", "Tanq");
  rename_in_model(folder, "MatMul", "MatMol");
  tfp_model *model = open_model(folder, 1);
  struct recorded_case recorded = read_case(model, "frames", 1);
  TF_Status *status = try_case(model, &recorded);
  assert_error(status, TF_NOT_FOUND, "Tanq");
  assert_error(status, TF_NOT_FOUND, "MatMol");
}

/* Any outcome will do but a crash, a leak, or a failure without a message. */
static void check_mutations(const char *name, const char *signature, struct dims shape) {
  int failures = 0;
  for (int round = 0; round < 300; round++) {
    test_case("%s, round %d", name, round);
    const char *folder = temp_copy(fixture(name));
    const char *path = path_in(folder, "saved_model.pb");
    size_t size;
    char *bytes = read_whole_file(path, &size);
    mutate(bytes, size);
    write_whole_file(path, bytes, size);
    TF_Status *status = test_status();
    tfp_model *model = try_open(folder, 1, status);
    if (model != NULL) {
      tfp_model_ops(model, status);
      TF_Tensor *x = iota(TF_FLOAT, shape);
      TF_Tensor *y;
      tfp_model_run(model, signature, (const char *[]){"x"}, &x, 1, (const char *[]){"y"}, &y, 1,
                    status);
      TF_DeleteTensor(y);
    }
    failures += TF_GetCode(status) != TF_OK;
    assert_int_equal(TF_GetCode(status) != TF_OK, strlen(TF_Message(status)) > 0);
    test_release();
  }
  assert_in_range(failures, 10, 290);
}

static void mutated_models_do_no_harm(void **state) {
  (void)state;
  check_mutations("legacy", NULL, SHAPE(2));
  check_mutations("updating", "predict", SHAPE(1, 2));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(tags_choose_the_graph),
      TEST(wrong_tags_list_the_right_ones),
      TEST(the_meta_graph_and_static_shapes_are_given),
      TEST(the_graph_must_be_empty),
      TEST(a_missing_model_is_explained),
      TEST(missing_weights_are_explained),
      TEST(truncated_files_are_named),
      TEST(a_wrong_checksum_names_the_tensor),
      TEST(a_file_changed_before_the_first_run_is_data_loss),
      TEST(a_model_that_has_run_outlives_a_change),
      TEST(a_file_may_be_replaced_or_removed_at_any_time),
      TEST(unknown_ops_are_listed_together),
      TEST(ops_that_only_save_need_no_plugin),
      TEST(mutated_models_do_no_harm),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
