/* A graph optimiser for TensorFlow, and so the passes of tf_plugin/pass.h. */
#include "foreign/plugins.h"

#include <math.h>
#include <stdlib.h>

static int load(void **state) {
  (void)state;
  load_plugin(TF_LoadLibrary, "ops");
  return load_plugin(TF_LoadPluggableDeviceLibrary, "optimizer");
}

static const char *told(const char *variable) {
  const char *value = getenv(variable);
  return value != NULL ? value : "";
}

/* sin(-sin(x * x)). TensorFlow leaves smaller graphs alone, and merges unary ops beforehand. */
static TF_Output waves(TF_Tensor *value) {
  TF_Output x = OP("Placeholder", ATTR_TYPE("dtype", TF_TensorType(value)),
                   ATTR_SHAPE("shape", dims_of(value)), NAMED("x"));
  feed(x, value);
  TF_Output inner = OP("Sin", IN(OP("Mul", IN(x), FED(value))), NAMED("inner"));
  return OP("Sin", IN(OP("Sub", FED(zeros(TF_TensorType(value), SCALAR)), IN(inner))),
            NAMED("outer"));
}

static void rewrites_all_but_the_preserved_nodes(void **state) {
  (void)state;
  TF_Output outer = waves(F32(SHAPE(1), 1));
  assert_close(fetch(outer), F32(SHAPE(1), sin(-cos(1))), 1e-6);
  assert_contains(told("OPTIMIZER_PRESERVED"), " x ");
  assert_contains(told("OPTIMIZER_PRESERVED"), " outer ");
  assert_contains(told("OPTIMIZER_FETCHES"), " outer");
  assert_string_equal(told("OPTIMIZER_OP_INPUT"), "tensor");
  assert_string_equal(TF_OperationOpType(output_named("inner").oper), "Sin");
  assert_close(FETCH_ALL(outer, output_named("inner"))[0], F32(SHAPE(1), sin(-sin(1))), 1e-6);
}

static void sees_types_and_shapes(void **state) {
  (void)state;
  assert_close(fetch(waves(F64(SHAPE(1), 1))), F64(SHAPE(1), sin(-sin(1))), 1e-6);
  new_graph();
  assert_close(fetch(waves(F32(SHAPE(1, 1), 1))), F32(SHAPE(1, 1), sin(-sin(1))), 1e-6);
}

static void sees_inside_calls(void **state) {
  (void)state;
  assert_ok(IMPORT(LIBRARY(unary_function("wave", "Sin", "y"))));
  TF_Output once = OP("wave", IN(OP("Abs", IN(fed(F32(SHAPE(1), 1))))));
  TF_Output twice = OP("wave", IN(once));
  TF_Output result = OP("Identity", IN(OP("Neg", IN(twice))), NAMED("result"));
  assert_close(fetch(result), F32(SHAPE(1), -cos(cos(1))), 1e-6);
  assert_contains(told("OPTIMIZER_PRESERVED"), " result ");
}

/* Another kernel that waits changes how the order is recorded. */
static void keeps_reads_and_writes_in_order(void **state) {
  (void)state;
  for (int waits = 0; waits < 2; waits++) {
    new_graph();
    TF_Output variable = float_variable("v", SHAPE(1), "");
    TF_Output wave = OP("Sin", IN(fed(F32(SHAPE(1), 0))));
    TF_Output two = waits ? OP("DoubleLater", IN(wave)) : OP("AddV2", IN(wave), IN(wave));
    TF_Output first = OP("AssignVariableOp", IN(variable), IN(two));
    TF_Output between =
        OP("ReadVariableOp", IN(variable), ATTR_TYPE("dtype", TF_FLOAT), AFTER(first));
    TF_Output second =
        OP("AssignVariableOp", IN(variable), CONSTANT(F32(SHAPE(1), 7)), AFTER(between));
    TF_Output last =
        OP("ReadVariableOp", IN(variable), ATTR_TYPE("dtype", TF_FLOAT), AFTER(second));
    TF_Tensor **out = FETCH_ALL(last, between);
    assert_tensor(out[0], F32(SHAPE(1), 7));
    assert_tensor(out[1], F32(SHAPE(1), 2));
    assert_tensor(fetch(read_floats(variable)), F32(SHAPE(1), 7));
  }
}

static void keeps_loops_and_their_functions(void **state) {
  (void)state;
  struct pb arguments = PB(ARGUMENT("limit", TF_FLOAT), ARGUMENT("value", TF_FLOAT));
  struct pb operands = PB(INPUT("value"), INPUT("limit"), T_FLOAT);
  assert_ok(IMPORT(
      LIBRARY(SIGNATURE("loop_condition", arguments, RESULT("goes_on", TF_BOOL)),
              BODY_NODE("less", "Less", operands), RETURN("goes_on", "less:z:0")),
      LIBRARY(SIGNATURE("loop_body", arguments, RESULT("same", TF_FLOAT), RESULT("next", TF_FLOAT)),
              BODY_NODE("sum", "AddV2", INPUT("value"), INPUT("value"), T_FLOAT),
              RETURN("same", "limit"), RETURN("next", "sum:z:0"))));
  TF_Output start = OP("Sum", IN(OP("Sin", IN(fed(F32(SHAPE(3), 0))))), CONSTANT(VECTOR(0)));
  TF_Output loop = OP("While", LIST(FED(F32(SCALAR, 20)), IN(start)),
                      ATTR_FUNCTION("cond", "loop_condition"), ATTR_FUNCTION("body", "loop_body"));
  TF_Tensor **out = FETCH_ALL(nth_output(loop, 1), loop);
  assert_tensor(out[0], F32(SCALAR, 24));
  assert_tensor(out[1], F32(SCALAR, 20));
  assert_string_equal(told("OPTIMIZER_FUNCTION_INPUT"), "limit");
}

static void keeps_the_branches_and_variables_of_tensorflow_1(void **state) {
  (void)state;
  TF_Output variable =
      OP("VariableV2", ATTR_TYPE("dtype", TF_FLOAT), ATTR_SHAPE("shape", SHAPE(1)));
  RUN_TARGETS(OP("Assign", IN(variable), CONSTANT(F32(SHAPE(1), 1))));
  TF_Output choice = placeholder(TF_BOOL, SCALAR);
  TF_Output fork = OP("Switch", IN(OP("Sin", IN(variable))), IN(choice));
  TF_Output merged =
      OP("Merge", LIST(IN(OP("Neg", IN(fork))), IN(OP("Abs", IN(nth_output(fork, 1))))));
  for (int taken = 0; taken < 2; taken++) {
    feed(choice, BOOLS(SCALAR, taken));
    assert_close(fetch(merged), F32(SHAPE(1), taken ? cos(1) : -cos(1)), 1e-6);
  }
}

static void unset_fault(void *unused) {
  (void)unused;
  unsetenv("OPTIMIZER_FAULT");
}

static void set_fault(const char *fault) {
  setenv("OPTIMIZER_FAULT", fault, 1);
  test_defer(unset_fault, NULL);
}

static void runs_the_graph_as_it_was_after_a_failure(void **state) {
  (void)state;
  set_fault("fail");
  assert_close(fetch(waves(F32(SHAPE(1), 1))), F32(SHAPE(1), sin(-sin(1))), 1e-6);
}

static void names_an_optimiser_that_returns_nonsense(void **state) {
  (void)state;
  only_on_tfplug();
  set_fault("Xyz");
  TF_Status *status = TRY_FETCH(waves(F32(SHAPE(1), 1))).status;
  assert_error(status, TF_NOT_FOUND, "Xyz");
  assert_contains(TF_Message(status), "pass \"optimizer_plugin\"");
}

static void a_rewrite_neither_gives_nor_takes_trust(void **state) {
  (void)state;
  only_on_tfplug();
  const char *path = path_in(temp_folder(), "file");
  write_whole_file(path, "words", strlen("words"));
  assert_ok(IMPORT(const_node("path", TF_STRING, SCALAR, pb_string(8, path)),
                   NODE("read", "ReadFile", INPUT("path"))));
  TF_Output rewritten = waves(F32(SHAPE(1), 1));
  TF_Tensor **results = FETCH_ALL(rewritten, OP("ReadFile", IN(output_named("path"))));
  assert_close(results[0], F32(SHAPE(1), sin(-cos(1))), 1e-6);
  assert_tensor(results[1], STRINGS(SCALAR, "words"));
  assert_error(TRY_FETCH(rewritten, output_named("read")).status, TF_PERMISSION_DENIED, path);
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(rewrites_all_but_the_preserved_nodes),
                                     TEST(sees_types_and_shapes),
                                     TEST(sees_inside_calls),
                                     TEST(keeps_reads_and_writes_in_order),
                                     TEST(keeps_loops_and_their_functions),
                                     TEST(keeps_the_branches_and_variables_of_tensorflow_1),
                                     TEST(a_rewrite_neither_gives_nor_takes_trust),
                                     TEST(runs_the_graph_as_it_was_after_a_failure),
                                     TEST(names_an_optimiser_that_returns_nonsense)};
  return cmocka_run_group_tests(tests, load, NULL);
}
