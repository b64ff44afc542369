/* Replays the graphs under answers/, which record_answers.py wrote with TensorFlow's results. */
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

static void import_case(const char *bytes, size_t size) {
  new_graph();
  TF_Status *status = test_status();
  TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
  TF_GraphImportGraphDef(test_graph(), &(TF_Buffer){bytes, size}, options, status);
  TF_DeleteImportGraphDefOptions(options);
  assert_ok(status);
}

static TF_Tensor *value_of(TF_Operation *constant) {
  TF_Status *status = test_status();
  TF_Tensor *value = NULL;
  TF_OperationGetAttrTensor(constant, "value", &value, status);
  assert_ok(status);
  return test_own(value);
}

static void feed_inputs(void) {
  size_t position = 0;
  for (TF_Operation *node; (node = TF_GraphNextOperation(test_graph(), &position)) != NULL;) {
    if (strncmp(TF_OperationName(node), "input", strlen("input")) == 0) {
      feed((TF_Output){node, 0}, value_of(node));
    }
  }
}

static TF_Operation *numbered_node(const char *stem, int number) {
  return TF_GraphOperationByName(test_graph(), test_format("%s_%d", stem, number));
}

static void check_results(double tolerance) {
  enum { MOST_RESULTS = 24 };
  TF_Output results[MOST_RESULTS];
  int count = 0;
  for (; count < MOST_RESULTS && numbered_node("result", count) != NULL; count++) {
    results[count] = (TF_Output){numbered_node("result", count), 0};
  }
  assert_in_range(count, 1, MOST_RESULTS - 1);
  TF_Tensor **values = outputs_of(try_run(results, count, NULL, 0));
  for (int i = 0; i < count; i++) {
    test_step(TF_OperationOpType(TF_OperationInput((TF_Input){results[i].oper, 0}).oper));
    assert_close(values[i], value_of(numbered_node("expected", i)), tolerance);
  }
  test_step("");
}

struct family {
  const char *name;
  const char *plugin;
  double tolerance;
};

static bool is_built(const char *plugin) {
  const char *built = getenv("BUNDLED_PLUGINS");
  return built == NULL || strstr(test_format(" %s ", built), test_format(" %s ", plugin)) != NULL;
}

static void replay(void **state) {
  const struct family *family = *state;
  if (!is_built(family->plugin)) {
    skip();
  }
  size_t left;
  const char *bytes =
      read_whole_file(source_path(test_format("tests/ops/answers/%s.cases", family->name)), &left);
  assert_true(left > 0);
  for (int number = 0; left > 0; number++) {
    uint32_t size;
    memcpy(&size, bytes, sizeof size);
    assert_true(sizeof size + size <= left);
    test_case("case %d, with constants", number);
    import_case(bytes + sizeof size, size);
    check_results(family->tolerance);
    test_case("case %d, fed", number);
    import_case(bytes + sizeof size, size);
    feed_inputs();
    check_results(family->tolerance);
    bytes += sizeof size + size;
    left -= sizeof size + size;
  }
}

static struct family families[] = {
    {"arithmetic", "cpu", 2e-5}, {"quantization", "cpu", 1e-5}, {"arrays", "cpu", 1e-6},
    {"indices", "cpu", 1e-6},    {"sparse", "cpu", 1e-6},       {"ragged", "cpu", 1e-6},
    {"random", "cpu", 2e-6},     {"windows", "cpu", 1e-5},      {"vision", "cpu", 1e-5},
    {"sequences", "cpu", 1e-5},  {"text", "text", 0},           {"unicode", "unicode", 0},
    {"hashes", "hash", 0},       {"records", "records", 0},     {"lookup", "lookup", 0},
    {"image", "image", 1e-7},    {"signal", "signal", 1e-5},    {"linalg", "linalg", 2e-5},
    {"optimisers", "cpu", 1e-5},
};

int main(void) {
  struct CMUnitTest tests[sizeof families / sizeof *families];
  for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
    tests[i] = (struct CMUnitTest){families[i].name, replay, NULL, test_teardown, &families[i]};
  }
  return cmocka_run_group_tests(tests, NULL, NULL);
}
