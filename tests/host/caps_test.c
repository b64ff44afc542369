/* The config's cap on a session's memory, and its timeout. */
#include "eager/ops.h"
#include "host/loaded.h"
#include "host/runner.h"

#include <sys/wait.h>
#include <tfplug_tape.h>
#include <unistd.h>

#define MEMORY_KEY "session_memory_mb"

enum { CAP_MB = 16, FLOATS_PER_MB = 1 << 18 };

static TF_Output ones(TF_Output size) {
  return OP("Fill", IN(size), CONSTANT(F32(SCALAR, 1)));
}

static TF_Output last_sum(TF_Output values) {
  TF_Output sums = OP("Cumsum", IN(values), CONSTANT(I32(SCALAR, 0)));
  return OP("Max", IN(sums), CONSTANT(I32(SCALAR, 0)));
}

static void a_run_beyond_the_cap_fails_and_the_next_works(void **state) {
  (void)state;
  use_threads(3);
  TF_Output size = placeholder(TF_INT32, SHAPE(1));
  TF_Output sum = last_sum(ones(size));
  for (int round = 0; round < 3; round++) {
    feed(size, VECTOR((int64_t)CAP_MB * FLOATS_PER_MB));
    assert_error(TRY_FETCH(sum).status, TF_RESOURCE_EXHAUSTED, MEMORY_KEY);
    feed(size, VECTOR((int64_t)4 * FLOATS_PER_MB));
    assert_tensor(fetch(sum), F32(SCALAR, 4 * FLOATS_PER_MB));
  }
}

static void it_counts_arenas_constants_and_variables(void **state) {
  (void)state;
  TF_Output too_many = constant(VECTOR((int64_t)CAP_MB * FLOATS_PER_MB));
  assert_error(TRY_FETCH(last_sum(ones(too_many))).status, TF_RESOURCE_EXHAUSTED, MEMORY_KEY);
  TF_Output planned = OP("Fill", IN(too_many), FED(F32(SCALAR, 1)));
  assert_error(TRY_FETCH(last_sum(planned)).status, TF_RESOURCE_EXHAUSTED, MEMORY_KEY);

  TF_Output third = ones(fed(VECTOR((int64_t)6 * FLOATS_PER_MB)));
  RUN_TARGETS(assign(variable("a", TF_FLOAT, ANY_SHAPE), third));
  RUN_TARGETS(assign(variable("b", TF_FLOAT, ANY_SHAPE), third));
  TF_Output last = assign(variable("c", TF_FLOAT, ANY_SHAPE), third);
  assert_error(try_run(NULL, 0, &last, 1).status, TF_RESOURCE_EXHAUSTED, MEMORY_KEY);
  /* Another session has a cap of its own. */
  use_threads(1);
  RUN_TARGETS(last);
}

static void results_that_the_program_keeps_do_not_count(void **state) {
  (void)state;
  TF_Output numbers = ones(fed(VECTOR((int64_t)4 * FLOATS_PER_MB)));
  char *word = memset(test_memory(1 << 20, 1), 'a', (1 << 20) - 1);
  TF_Output words = OP("Fill", CONSTANT(VECTOR(4)), FED(text(word)));
  for (int round = 0; round < 6; round++) {
    assert_string_equal(string_at(FETCH_ALL(numbers, words)[1], 3), word);
  }
}

/* A loop that never ends, whose body is one op on what it carries. */
static TF_Output endless(TF_Output first, TF_Output (*turn)(TF_Output carried)) {
  TF_DataType dtype = TF_OperationOutputType(first);
  struct pb so_far = current_graph_def();
  const char *name = TF_OperationName(first.oper);
  new_graph();
  TF_Output carried = placeholder(dtype, ANY_SHAPE);
  finish_function("always", PORTS(carried), PORTS(constant(BOOLS(SCALAR, true))));
  carried = placeholder(dtype, ANY_SHAPE);
  finish_function("turn", PORTS(carried), PORTS(turn(carried)));
  TF_ImportGraphDefOptions *options = test_import_options();
  TF_ImportGraphDefOptionsSetPrefix(options, "start");
  assert_ok(import_with(so_far, options));
  return OP("While", LIST(IN(output_named(test_format("start/%s", name)))),
            ATTR_FUNCTION("cond", "always"), ATTR_FUNCTION("body", "turn"));
}

static TF_Output doubled(TF_Output string) {
  return OP("StringJoin", LIST(IN(string), IN(string)));
}

static void a_string_that_doubles_meets_the_cap(void **state) {
  (void)state;
  TF_Output loop = endless(constant(text("a")), doubled);
  assert_error(TRY_FETCH(loop).status, TF_RESOURCE_EXHAUSTED, MEMORY_KEY);
  /* All that it held is free again. */
  FETCH_ALL(ones(fed(VECTOR((int64_t)(CAP_MB - 1) * FLOATS_PER_MB))));
}

static TF_Output reserved(int count) {
  return OP("TensorListReserve", CONSTANT(I32(SCALAR, -1)), FED(I32(SCALAR, count)),
            ATTR_TYPE("element_dtype", TF_FLOAT));
}

static void a_long_list_meets_the_cap(void **state) {
  (void)state;
  assert_error(TRY_FETCH(OP("TensorListLength", IN(reserved(1 << 26)))).status,
               TF_RESOURCE_EXHAUSTED, MEMORY_KEY);
  TF_Output items =
      OP("TensorListFromTensor", FED(zeros(TF_FLOAT, SHAPE(1 << 18))), CONSTANT(I32(SCALAR, -1)));
  assert_error(TRY_FETCH(OP("TensorListLength", IN(items))).status, TF_RESOURCE_EXHAUSTED,
               MEMORY_KEY);
}

static void a_huge_constant_is_refused_at_import(void **state) {
  (void)state;
  struct pb one = pb_float(5, 1);
  assert_error(IMPORT(const_node("c", TF_FLOAT, SHAPE(CAP_MB, FLOATS_PER_MB), one)),
               TF_RESOURCE_EXHAUSTED, MEMORY_KEY);
  assert_ok(IMPORT(const_node("c", TF_FLOAT, SHAPE(FLOATS_PER_MB), one)));
}

static void work_within_the_cap_can_be_repeated(void **state) {
  (void)state;
  const char *names[] = {"convnet", "bilstm", "branches"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    assert_true(job_cycle((struct job[]){job_for(names[i], fixture(names[i]), 0)}, 2));
  }
  TF_Output sum = last_sum(ones(fed(VECTOR(FLOATS_PER_MB))));
  for (int round = 0; round < 2 * CAP_MB; round++) {
    FETCH_ALL(sum);
  }
}

static TF_Output negated(TF_Output number) {
  return OP("Neg", IN(number));
}

static TF_Status *load_with(const char *folder, struct pb run_options) {
  TF_Status *status = test_status();
  new_graph();
  assert_null(TF_LoadSessionFromSavedModel(
      test_session_options(1), &(TF_Buffer){run_options.data, run_options.size, NULL}, folder,
      (const char *[]){"serve"}, 1, test_graph(), NULL, status));
  return status;
}

static void an_endless_loop_is_stopped_even_while_loading(void **state) {
  (void)state;
  const char *folder = temp_folder();
  TF_Output loop = endless(constant(F32(SCALAR, 1)), negated);
  save_model(folder, loop, init_op(loop));
  assert_error(load_with(folder, pb_int(2, 20)), TF_DEADLINE_EXCEEDED, "20 ms");
  assert_error(load_with(folder, pb_int(2, 1000000)), TF_DEADLINE_EXCEEDED, "run_timeout");
}

static void an_endless_run_is_stopped_and_the_next_works(void **state) {
  (void)state;
  TF_Output loop = endless(constant(F32(SCALAR, 1)), negated);
  assert_error(TRY_FETCH(loop).status, TF_DEADLINE_EXCEEDED, "run_timeout");
  assert_tensor(fetch(negated(fed(F32(SCALAR, 1)))), F32(SCALAR, -1));
}

static void an_endless_call_of_a_model_is_stopped(void **state) {
  (void)state;
  const char *folder = temp_folder();
  TF_Status *status = test_status();
  save_model(folder, endless(constant(F32(SCALAR, 1)), negated), PB_NOTHING);
  tfp_model_call(open_model(folder, 1), test_context(), NULL, (handle[]){on_host(text(""))}, 1,
                 &(handle){NULL}, 1, status);
  assert_error(status, TF_DEADLINE_EXCEEDED, "run_timeout");
}

int main(void) {
  const struct CMUnitTest memory_tests[] = {
      TEST(a_run_beyond_the_cap_fails_and_the_next_works),
      TEST(it_counts_arenas_constants_and_variables),
      TEST(results_that_the_program_keeps_do_not_count),
      TEST(a_string_that_doubles_meets_the_cap),
      TEST(a_long_list_meets_the_cap),
      TEST(a_huge_constant_is_refused_at_import),
      TEST(work_within_the_cap_can_be_repeated),
  };
  const struct CMUnitTest time_tests[] = {
      TEST(an_endless_loop_is_stopped_even_while_loading),
      TEST(an_endless_run_is_stopped_and_the_next_works),
      TEST(an_endless_call_of_a_model_is_stopped),
  };
  /* A process reads one config, and on a slow machine the others would meet the timeout. */
  pid_t child = fork();
  if (child == 0) {
    use_config("[core]\nrun_timeout = 1\n");
    return cmocka_run_group_tests(time_tests, NULL, NULL);
  }
  int outcome = -1;
  waitpid(child, &outcome, 0);
  use_config(test_format("[core]\n" MEMORY_KEY " = %d\n", CAP_MB));
  return cmocka_run_group_tests(memory_tests, NULL, NULL) != 0 || outcome != 0;
}
