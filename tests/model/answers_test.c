/* Whole models give TensorFlow's answers. */
#include "model/fixtures.h"

#include "npy.h"

#include <pthread.h>

enum { MAX_CASES = 4, CALLERS = 4, RUNS_EACH = 12 };

struct subject {
  const char *name;
  int case_count;
};

/* The cases differ in shape, and the second round comes back to earlier ones. */
static void check_all_cases(const char *folder, const struct subject *subject, int threads) {
  test_case("%s with %d threads", folder, threads);
  tfp_model *model = open_model(folder, threads);
  for (int run = 0; run < 2 * subject->case_count; run++) {
    check_case(model, subject->name, run % subject->case_count);
  }
}

struct caller {
  pthread_t thread;
  tfp_model *model;
  TF_Status *status;
  const struct recorded_case *cases[RUNS_EACH];
  TF_Tensor *outputs[RUNS_EACH][MAX_PORTS];
};

static void *call_repeatedly(void *context) {
  struct caller *caller = context;
  for (int run = 0; run < RUNS_EACH && TF_GetCode(caller->status) == TF_OK; run++) {
    const struct recorded_case *recorded = caller->cases[run];
    tfp_model_run(caller->model, NULL, NULL, recorded->inputs, recorded->input_count, NULL,
                  caller->outputs[run], recorded->output_count, caller->status);
  }
  return NULL;
}

/* From the first run on, so that the callers also race to compile and to read the weights. */
static void check_concurrent_runs(const struct subject *subject) {
  test_case("concurrent runs");
  tfp_model *model = open_model(enlarged_copy(subject->name), 2);
  struct recorded_case cases[MAX_CASES];
  for (int i = 0; i < subject->case_count; i++) {
    cases[i] = read_case(model, subject->name, i);
  }
  struct caller callers[CALLERS];
  for (int i = 0; i < CALLERS; i++) {
    callers[i] = (struct caller){.model = model, .status = test_status()};
    for (int run = 0; run < RUNS_EACH; run++) {
      callers[i].cases[run] = &cases[random_int(0, subject->case_count - 1)];
    }
    assert_int_equal(pthread_create(&callers[i].thread, NULL, call_repeatedly, &callers[i]), 0);
  }
  for (int i = 0; i < CALLERS; i++) {
    pthread_join(callers[i].thread, NULL);
  }
  for (int i = 0; i < CALLERS; i++) {
    assert_ok(callers[i].status);
    for (int run = 0; run < RUNS_EACH; run++) {
      check_outputs(callers[i].outputs[run], callers[i].cases[run]);
    }
  }
}

static void check_model(struct subject subject) {
  check_all_cases(fixture(subject.name), &subject, 1);
  check_all_cases(enlarged_copy(subject.name), &subject, 3);
  check_concurrent_runs(&subject);
}

static void convolutional_network(void **state) {
  (void)state;
  check_model((struct subject){"convnet", 3});
}

static void attention_block(void **state) {
  (void)state;
  check_model((struct subject){"attention", 3});
}

static void bidirectional_lstm(void **state) {
  (void)state;
  check_model((struct subject){"bilstm", 4});
}

static void branches_loops_and_strings(void **state) {
  (void)state;
  check_model((struct subject){"branches", 4});
}

static void loops_drawn_as_cycles(void **state) {
  (void)state;
  check_model((struct subject){"frames", 4});
}

static TF_Tensor *call(tfp_model *model, const char *signature, TF_Tensor *input) {
  TF_Status *status = test_status();
  TF_Tensor *output;
  tfp_model_run(model, signature, NULL, &input, 1, NULL, &output, 1, status);
  assert_ok(status);
  return test_own(output);
}

static void check_updates(const char *folder) {
  tfp_model *model = open_model(folder, 1);
  TF_Tensor *x = F32(SHAPE(1, 2), 1, 1);
  TF_Tensor *first = call(model, "predict", x);
  assert_tensor(first, F32(SHAPE(1, 2), 18, 32));

  assert_tensor(call(model, "add_to_bias", F32(SHAPE(2), 1, 2)), F32(SHAPE(2), 11, 22));
  assert_tensor(call(model, "predict", x), F32(SHAPE(1, 2), 19, 34));
  assert_tensor(call(model, "add_to_bias", F32(SHAPE(2), 1, 2)), F32(SHAPE(2), 12, 24));

  /* The variable shares its elements with neither the caller's input nor the output. */
  TF_Tensor *weights = F32(SHAPE(2, 2), 1, 0, 0, 5);
  set_value_at(call(model, "set_weights", weights), 3, -1);
  set_value_at(weights, 0, -1);
  assert_tensor(call(model, "predict", x), F32(SHAPE(1, 2), 14, 34));
  assert_tensor(call(model, "predict", F32(SHAPE(2, 2), 1, 0, 0, 1)),
                F32(SHAPE(2, 2), 14, 24, 12, 34));

  assert_tensor(first, F32(SHAPE(1, 2), 18, 32));
  assert_tensor(call(open_model(folder, 1), "predict", x), first);
}

static void runs_see_assignments(void **state) {
  (void)state;
  check_updates(fixture("updating"));
  check_updates(enlarged_copy("updating"));
}

static void a_variable_can_be_updated_before_it_is_read(void **state) {
  (void)state;
  tfp_model *model = open_model(enlarged_copy("updating"), 1);
  assert_tensor(call(model, "add_to_bias", F32(SHAPE(2), 1, 2)), F32(SHAPE(2), 11, 22));
  assert_tensor(call(model, "predict", F32(SHAPE(1, 2), 1, 1)), F32(SHAPE(1, 2), 19, 34));
}

static void the_example_knows_its_sample(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Tensor *picture = test_own(npy_load(source_path("examples/triangle.npy"), status));
  TF_Tensor *label;
  tfp_model_run(open_model(source_path("examples/shapes"), 1), NULL, NULL, &picture, 1,
                (const char *[]){"label"}, &label, 1, status);
  assert_ok(status);
  assert_tensor(test_own(label), STRINGS(SHAPE(1), "triangle"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(convolutional_network),        TEST(attention_block),
      TEST(bidirectional_lstm),           TEST(branches_loops_and_strings),
      TEST(runs_see_assignments),         TEST(a_variable_can_be_updated_before_it_is_read),
      TEST(the_example_knows_its_sample), TEST(loops_drawn_as_cycles),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
