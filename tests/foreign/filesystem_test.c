/* A filesystem plugin for TensorFlow. */
#include "foreign/plugins.h"

static int load(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_RegisterFilesystemPlugin(plugin_path("filesystem"), status);
  assert_ok(status);
  test_release();
  return 0;
}

/* A model's scores for one image, or NULL. */
static TF_Tensor *classify(const char *folder, TF_Tensor *image, TF_Status *status) {
  TF_Graph *graph = TF_NewGraph();
  TF_Session *session = TF_LoadSessionFromSavedModel(
      test_session_options(1), NULL, folder, (const char *[]){"serve"}, 1, graph, NULL, status);
  TF_Tensor *scores = NULL;
  if (session != NULL) {
    TF_Output input = named_output(graph, "serving_default_image");
    TF_Output output = named_output(graph, "StatefulPartitionedCall:1");
    TF_SessionRun(session, NULL, &input, &image, 1, &output, &scores, 1, NULL, 0, NULL, status);
    TF_DeleteSession(session, test_status());
  }
  TF_DeleteGraph(graph);
  return scores == NULL ? NULL : test_own(scores);
}

static void loads_a_model(void **state) {
  (void)state;
  TF_Status *status = test_status();
  const char *folder = source_path("tests/model/data/convnet");
  TF_Tensor *image = random_tensor(TF_FLOAT, SHAPE(1, 12, 12, 3), 0, 1);
  TF_Tensor *expected = classify(folder, image, status);
  assert_ok(status);
  const char *const uris[] = {test_format("shelf://host%s", folder),
                              test_format("shelf:///nowhere/.././/%s", folder)};
  for (size_t i = 0; i < sizeof uris / sizeof uris[0]; i++) {
    test_case("%s", uris[i]);
    TF_Tensor *scores = classify(uris[i], image, status);
    assert_ok(status);
    assert_tensor(scores, expected);
  }
}

static void says_what_is_missing(void **state) {
  (void)state;
  TF_Status *status = test_status();
  assert_null(classify("shelf://host/nowhere", NULL, status));
  assert_error(status, TF_NOT_FOUND, "shelf://host/nowhere");
  TF_RegisterFilesystemPlugin(plugin_path("optimizer"), status);
  assert_error(status, TF_NOT_FOUND, "TF_InitPlugin");
}

static void keeps_a_scheme_for_the_first_to_claim_it(void **state) {
  (void)state;
  size_t size = 0;
  const char *bytes = read_whole_file(plugin_path("filesystem"), &size);
  const char *copy = path_in(temp_folder(), "copy.so");
  write_whole_file(copy, bytes, size);
  TF_Status *status = test_status();
  TF_RegisterFilesystemPlugin(copy, status);
  assert_error(status, TF_ALREADY_EXISTS, "");
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(loads_a_model), TEST(says_what_is_missing),
                                     TEST(keeps_a_scheme_for_the_first_to_claim_it)};
  return cmocka_run_group_tests(tests, load, NULL);
}
