/* Runs the recorded cases of tests/ops while memory runs out: a few of each family, or with
 * FAULT_SWEEP=all every one. */
#include "faults/sweep.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLED_CASES = 2, MOST_CASES = 2000, MOST_PORTS = 32 };

static TF_Buffer graph_def;

struct ports {
  TF_Output items[MOST_PORTS];
  TF_Tensor *values[MOST_PORTS];
  int count;
};

static struct ports ports_named(TF_Graph *graph, const char *lead) {
  struct ports ports = {0};
  size_t position = 0;
  for (TF_Operation *node; (node = TF_GraphNextOperation(graph, &position)) != NULL;) {
    if (strncmp(TF_OperationName(node), lead, strlen(lead)) == 0 && ports.count < MOST_PORTS) {
      ports.items[ports.count++] = (TF_Output){node, 0};
    }
  }
  return ports;
}

/* Each attempt has a session of its own, since a failed run may have changed some state. */
static void run_case(void) {
  static const char one_thread[] = "\x10\x01";
  TF_Graph *graph = TF_NewGraph();
  TF_ImportGraphDefOptions *import_options = TF_NewImportGraphDefOptions();
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_SetConfig(options, one_thread, strlen(one_thread), status);
  TF_GraphImportGraphDef(graph, &graph_def, import_options, status);
  struct ports inputs = ports_named(graph, "input");
  struct ports results = ports_named(graph, "result_");
  for (int i = 0; i < inputs.count; i++) {
    TF_OperationGetAttrTensor(inputs.items[i].oper, "value", &inputs.values[i], status);
  }
  TF_Status *own = TF_NewStatus();
  ATTEMPT({
    inject_watch(false);
    TF_Session *session = TF_NewSession(graph, options, own);
    inject_watch(true);
    TF_SessionRun(session, NULL, inputs.items, inputs.values, inputs.count, results.items,
                  results.values, results.count, NULL, 0, NULL, status);
    TF_DeleteSession(session, own);
  });
  for (int i = 0; i < results.count; i++) {
    observe_tensor(results.values[i]);
  }
  for (int i = 0; i < inputs.count; i++) {
    TF_DeleteTensor(inputs.values[i]);
  }
  TF_DeleteStatus(own);
  TF_DeleteSessionOptions(options);
  TF_DeleteImportGraphDefOptions(import_options);
  TF_DeleteGraph(graph);
}

struct family {
  const char *name;
  const char *plugin;
};

static void sweep_family(void **state) {
  const struct family *family = *state;
  skip_without_plugin(family->plugin);
  size_t size = 0;
  const char *path = source_path(test_format("tests/ops/answers/%s.cases", family->name));
  const char *bytes = read_whole_file(path, &size);
  TF_Buffer *cases = test_memory(MOST_CASES, sizeof *cases);
  int count = 0;
  for (const char *next = bytes; next < bytes + size && count < MOST_CASES; count++) {
    uint32_t length = 0;
    memcpy(&length, next, sizeof length);
    cases[count] = (TF_Buffer){next + sizeof length, length};
    next += sizeof length + length;
  }
  bool is_whole = getenv("FAULT_SWEEP") != NULL;
  for (int i = 0; i < (is_whole ? count : SAMPLED_CASES); i++) {
    int number = is_whole ? i : (int)random_int(0, count - 1);
    test_case("case %d", number);
    graph_def = cases[number];
    sweep(run_case);
  }
}

static struct family families[] = {
    {"arithmetic", "cpu"},  {"quantization", "cpu"}, {"arrays", "cpu"},      {"indices", "cpu"},
    {"sparse", "cpu"},      {"ragged", "cpu"},       {"random", "cpu"},      {"windows", "cpu"},
    {"vision", "cpu"},      {"sequences", "cpu"},    {"optimisers", "cpu"},  {"text", "text"},
    {"unicode", "unicode"}, {"hashes", "hash"},      {"records", "records"}, {"lookup", "lookup"},
    {"image", "image"},     {"signal", "signal"},    {"linalg", "linalg"},
};

int main(int argc, char **argv) {
  struct CMUnitTest tests[sizeof families / sizeof *families];
  for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
    tests[i] =
        (struct CMUnitTest){families[i].name, sweep_family, NULL, test_teardown, &families[i]};
  }
  if (argc > 1) {
    cmocka_set_test_filter(argv[1]);
  }
  return cmocka_run_group_tests(tests, NULL, NULL);
}
