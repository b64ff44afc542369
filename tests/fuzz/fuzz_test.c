/* A short run of each fuzz target from a fixed seed, and the inputs that once showed a fault. */
#include "api/internal.h"
#include "conform/values.h"
#include "fuzz/kernel_target.h"
#include "fuzz/lines.h"
#include "fuzz/running.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

static struct seeds kernel_seeds;

static void every_kernel_has_a_seed(void **state) {
  (void)state;
  struct text missed = {0};
  print_message("%zu ops run\n", add_kernel_seeds(&kernel_seeds, &missed));
  if (missed.size > 0) {
    fail_msg("tests/fuzz/seeds/kernels.txt needs a line for each of:%s", text_string(&missed));
  }
}

/* Each input is a seed after a few changes, of which all but the last were accepted. */
static void mutations_do_no_harm(void **state) {
  enum { CHANGES = 5 };
  const struct fuzz_target *target = *state;
  if (target->plugin != NULL && !has_plugin(target->plugin)) {
    skip();
  }
  struct seeds seeds = {0};
  if (target == &kernel_target) {
    seeds = kernel_seeds;
  } else {
    target->add_seeds(&seeds);
  }
  struct random random = {1};
  struct text kept = {0};
  int accepted = 0;
  for (int run = 0; run < target->seeded_runs; run++) {
    if (run % CHANGES == 0) {
      tfp_bytes seed = seeds.inputs.items[(size_t)(run / CHANGES) % seeds.inputs.count];
      kept.size = 0;
      text_append(&kept, seed.data, seed.size);
    }
    struct text changed = {0};
    target->mutate(text_bytes(&kept), &random, &changed);
    bool is_accepted = fuzz_run(target, text_bytes(&changed));
    accepted += is_accepted;
    text_free(is_accepted ? &kept : &changed);
    kept = is_accepted ? changed : kept;
  }
  text_free(&kept);
  seeds_free(&seeds);
  /* Otherwise the changes are too mild, or too rough to get anywhere. */
  assert_in_range(accepted, target->seeded_runs / 50, target->seeded_runs * 49 / 50);
}

static TF_Code code_named(const char *name) {
  static const char *const names[] = {
      [TF_OK] = "OK",
      [TF_INVALID_ARGUMENT] = "INVALID_ARGUMENT",
      [TF_RESOURCE_EXHAUSTED] = "RESOURCE_EXHAUSTED",
      [TF_FAILED_PRECONDITION] = "FAILED_PRECONDITION",
      [TF_OUT_OF_RANGE] = "OUT_OF_RANGE",
      [TF_UNIMPLEMENTED] = "UNIMPLEMENTED",
      [TF_NOT_FOUND] = "NOT_FOUND",
  };
  for (size_t code = 0; code < COUNT_OF(names); code++) {
    if (names[code] != NULL && strcmp(names[code], name) == 0) {
      return (TF_Code)code;
    }
  }
  check_fail("%s is no code", name);
}

static TF_Graph *graph_of(const char *line) {
  struct text bytes = {0};
  line_read(line, &bytes);
  TF_Graph *graph = import_graph(text_bytes(&bytes));
  text_free(&bytes);
  return graph;
}

/* The first output of the last op. */
static TF_Tensor *result_of(const char *line) {
  TF_Graph *graph = graph_of(line);
  TF_Output last = {0};
  size_t place = 0;
  for (TF_Operation *node; (node = TF_GraphNextOperation(graph, &place)) != NULL;) {
    last.oper = TF_OperationNumOutputs(node) > 0 &&
                        TF_OperationOutputNumConsumers((TF_Output){node, 0}) == 0
                    ? node
                    : last.oper;
  }
  TF_Session *session = open_session(graph, 1, 0);
  TF_Tensor *result = NULL;
  TF_SessionRun(session, NULL, NULL, NULL, 0, &last, &result, 1, NULL, 0, NULL, fuzz_status());
  assert_true(succeeded());
  TF_DeleteSession(session, fuzz_status());
  TF_DeleteGraph(graph);
  return result;
}

static void expect_result(const char *line, const char *tensor) {
  struct text identity = {0};
  text_format(&identity, "Identity %s", tensor);
  TF_Tensor *actual = result_of(line);
  TF_Tensor *wanted = result_of(text_string(&identity));
  assert_int_equal(TF_TensorType(actual), TF_TensorType(wanted));
  expect_same_values(&api_tensor(actual)->view, &api_tensor(wanted)->view, 0, line);
  TF_DeleteTensor(actual);
  TF_DeleteTensor(wanted);
  text_free(&identity);
}

static void expect_outcome(const char *line, TF_Code code, enum feeding feeding) {
  limit_allocations();
  TF_Graph *graph = graph_of(line);
  if (graph != NULL) {
    run_graph(graph, feeding, 1);
  }
  TF_DeleteGraph(graph);
  lift_allocation_limit();
  if (TF_GetCode(fuzz_status()) != code) {
    fail_msg("%s gives the code %d: %s", line, TF_GetCode(fuzz_status()),
             TF_Message(fuzz_status()));
  }
}

static void faults_stay_mended(void **state) {
  (void)state;
  struct arena arena = {0};
  char *rest = (char *)read_source("tests/fuzz/faults.txt", &arena).data;
  for (char *line; (line = next_line(&rest)) != NULL;) {
    if (line[strcspn(line, " :")] == ':' && !has_plugin(strsep(&line, ":"))) {
      continue;
    }
    line += strspn(line, " ");
    TF_Code code = code_named(strsep(&line, " "));
    char *arrow = strstr(line, " => ");
    if (arrow != NULL) {
      *arrow = '\0';
    }
    expect_outcome(line, code, FEED_PLACEHOLDERS);
    expect_outcome(line, code, FEED_CONSTANTS_TOO);
    if (arrow != NULL) {
      expect_result(line, arrow + strlen(" => "));
    }
  }
  arena_free(&arena);
}

int main(void) {
  enum { MOST_TESTS = 32 };
  fuzz_start();
  struct CMUnitTest tests[MOST_TESTS] = {cmocka_unit_test(faults_stay_mended),
                                         cmocka_unit_test(every_kernel_has_a_seed)};
  size_t count = 2;
  for (const struct fuzz_target *const *target = fuzz_targets; *target != NULL; target++) {
    tests[count++] = (struct CMUnitTest){(*target)->name, mutations_do_no_harm,
                                         .initial_state = (void *)*target};
  }
  return _cmocka_run_group_tests("fuzz", tests, count, NULL, NULL);
}
