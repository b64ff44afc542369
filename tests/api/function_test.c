/* Making, importing and calling functions. */
#include "api/protos.h"

static void delete_function(void *function) {
  TF_DeleteFunction(function);
}

static TF_Function *owned(TF_Function *function) {
  return test_defer(delete_function, function);
}

static TF_Function *function_of(struct pb function_def) {
  TF_Status *status = test_status();
  TF_Function *function =
      owned(TF_FunctionImportFunctionDef(function_def.data, function_def.size, status));
  assert_ok(status);
  return function;
}

static TF_Status *add_function(const TF_Function *function) {
  TF_Status *status = test_status();
  TF_GraphCopyFunction(test_graph(), function, NULL, status);
  return status;
}

#define PORTS(...) COUNTED(const TF_Output, __VA_ARGS__)
#define WHOLE_GRAPH NULL, -1
#define BODY(...) COUNTED(const TF_Operation *const, __VA_ARGS__)

static TF_Function *capture(const char *name, bool hash, const TF_Operation *const *body,
                            int body_count, const TF_Output *inputs, int input_count,
                            const TF_Output *outputs, int output_count, TF_Status *status) {
  return owned(TF_GraphToFunction(test_graph(), name, hash, body_count, body, input_count, inputs,
                                  output_count, outputs, NULL, NULL, "a test", status));
}

static void a_captured_graph_can_be_called(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Output x = OP("Placeholder", NAMED("In/X"), ATTR_TYPE("dtype", TF_FLOAT));
  TF_Output parts = OP("Unpack", NAMED("in_x"), IN(x), ATTR_INT("num", 2));
  TF_Output difference = OP("Sub", IN(nth_output(parts, 1)), IN(parts), AFTER(x));
  TF_Function *function =
      capture("f", false, WHOLE_GRAPH, PORTS(x), PORTS(difference, x, difference), status);
  assert_ok(status);
  assert_string_equal(TF_FunctionName(function), "f");

  new_graph();
  assert_ok(add_function(function));
  TF_Output call = OP("f", FED(F32(SHAPE(2), 3, 10)));
  TF_Tensor **results = FETCH_ALL(call, nth_output(call, 1), nth_output(call, 2));
  assert_tensor(results[0], F32(SCALAR, 7));
  assert_tensor(results[1], F32(SHAPE(2), 3, 10));
  assert_tensor(results[2], F32(SCALAR, 7));
}

static void capture_refuses_edges_from_outside(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Output x = OP("Placeholder", NAMED("x"), ATTR_TYPE("dtype", TF_FLOAT));
  TF_Output two = OP("Unpack", NAMED("two"), IN(x), ATTR_INT("num", 2));
  TF_Output sum = OP("AddV2", IN(x), IN(two));
  TF_Output gated = OP("Neg", IN(x), AFTER(two));
  assert_null(capture("f", false, BODY(sum.oper), PORTS(x), PORTS(sum), status));
  assert_refused(status, TF_INVALID_ARGUMENT, "'two'");
  assert_null(capture("f", false, BODY(gated.oper), PORTS(x), PORTS(gated), status));
  assert_refused(status, TF_INVALID_ARGUMENT, "'two'");
  assert_null(capture("f", false, WHOLE_GRAPH, PORTS(x, x), PORTS(sum), status));
  assert_refused(status, TF_INVALID_ARGUMENT, "more than once");
  assert_null(capture("f", false, WHOLE_GRAPH, PORTS(two), PORTS(sum), status));
  assert_refused(status, TF_INVALID_ARGUMENT, "must be listed");
  assert_null(capture("f", false, WHOLE_GRAPH, PORTS(x), PORTS(nth_output(sum, 3)), status));
  assert_refused(status, TF_OUT_OF_RANGE, "no output 3");
  assert_non_null(capture("f", false, BODY(sum.oper), PORTS(x, two), PORTS(sum), status));
}

static void the_hash_follows_the_body(void **state) {
  (void)state;
  const char *names[3];
  for (int i = 0; i < 3; i++) {
    new_graph();
    TF_Output x = OP("Placeholder", NAMED("x"), ATTR_TYPE("dtype", TF_FLOAT));
    TF_Output y = OP(i == 2 ? "Abs" : "Neg", NAMED("y"), IN(x));
    names[i] = TF_FunctionName(capture("f", true, WHOLE_GRAPH, PORTS(x), PORTS(y), test_status()));
  }
  assert_int_equal(strlen(names[0]), strlen("f_") + 11);
  assert_string_equal(names[0], names[1]);
  assert_string_not_equal(names[0], names[2]);
}

static void a_library_holds_each_name_once(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Function *negate = function_of(unary_function("f", "Neg", "y"));
  assert_ok(add_function(negate));
  assert_ok(add_function(negate));
  assert_refused(add_function(function_of(unary_function("f", "Abs", "y"))), TF_INVALID_ARGUMENT,
                 "different");
  TF_GraphCopyFunction(test_graph(), negate, function_of(unary_function("g", "Neg", "y")), status);
  assert_ok(status);
  assert_int_equal(TF_GraphNumFunctions(test_graph()), 2);

  TF_Buffer *graph_def = test_buffer();
  TF_GraphToGraphDef(test_graph(), graph_def, status);
  new_graph();
  assert_ok(IMPORT(pb_of(graph_def)));
  TF_GraphCopyFunction(test_graph(), negate, function_of(unary_function("h", "Neg", "y")), status);
  assert_refused(status, TF_INVALID_ARGUMENT, "gradient 'g'");
  TF_Function *copy = NULL;
  assert_int_equal(TF_GraphGetFunctions(test_graph(), &copy, 1, status), 1);
  assert_int_equal(strlen(TF_FunctionName(owned(copy))), 1);
  assert_tensor(fetch(OP("g", FED(F32(SCALAR, 2)))), F32(SCALAR, -2));
}

static struct pb gradient_def(const char *function, const char *gradient) {
  return PB_MESSAGE(2, PB_MESSAGE(2, pb_string(1, function), pb_string(2, gradient)));
}

static void an_import_gives_a_gradient_to_a_function_that_is_there(void **state) {
  (void)state;
  assert_ok(IMPORT(LIBRARY(unary_function("f", "Neg", "y"))));
  assert_ok(IMPORT(LIBRARY(unary_function("g", "Neg", "y")), gradient_def("f", "g")));
  assert_ok(IMPORT(gradient_def("f", "g")));
  assert_refused(IMPORT(LIBRARY(unary_function("h", "Neg", "y")), gradient_def("f", "h")),
                 TF_INVALID_ARGUMENT, "gradient 'g'");
}

static void a_function_keeps_attributes(void **state) {
  (void)state;
  TF_Status *status = test_status();
  assert_null(TF_FunctionImportFunctionDef("\x0a\x7f", 2, status));
  assert_refused(status, TF_INVALID_ARGUMENT, "FunctionDef");
  TF_Function *function = function_of(unary_function("f", "Neg", "y"));
  TF_FunctionGetAttrValueProto(function, "k", test_buffer(), status);
  assert_refused(status, TF_INVALID_ARGUMENT, "'k'");
  TF_FunctionSetAttrValueProto(function, "k", "\x18\x01", 2, status);
  TF_FunctionSetAttrValueProto(function, "k", "\x18\x02", 2, status);
  TF_Buffer *function_def = test_buffer();
  TF_Buffer *value = test_buffer();
  TF_FunctionToFunctionDef(function, function_def, status);
  TF_FunctionGetAttrValueProto(function_of(pb_of(function_def)), "k", value, status);
  assert_int_equal(value->length, 2);
  assert_memory_equal(value->data, "\x18\x02", 2);
}

#define FROM_FUNCTION(name) ATTR(name, pb_string(9, name))

/* sum[N, T](xs: N * T) -> y: T, with its nodes out of order and a whole list as one input. */
static struct pb generic_sum(void) {
  return PB(
      SIGNATURE("sum", PB_MESSAGE(2, pb_string(1, "xs"), pb_string(4, "T"), pb_string(5, "N")),
                PB_MESSAGE(3, pb_string(1, "y"), pb_string(4, "T")),
                PB_MESSAGE(4, pb_string(1, "T"), pb_string(2, "type")),
                PB_MESSAGE(4, pb_string(1, "N"), pb_string(2, "int"), pb_int(5, 1), pb_int(6, 1))),
      BODY_NODE("add", "AddN", INPUT("unpack:output"), FROM_FUNCTION("T"), FROM_FUNCTION("N")),
      BODY_NODE("unpack", "Unpack", INPUT("pack:output:0"), FROM_FUNCTION("T"),
                ATTR("num", pb_string(9, "N"))),
      BODY_NODE("pack", "Pack", INPUT("xs"), FROM_FUNCTION("T"), FROM_FUNCTION("N")),
      RETURN("y", "add:sum:0"));
}

static void attributes_specialise_a_function(void **state) {
  (void)state;
  only_on_tfplug(); /* TensorFlow's optimizer rejects a whole list as one input. */
  assert_ok(add_function(function_of(generic_sum())));
  TF_Output real = fed(F32(SCALAR, 1.5));
  TF_Output whole = fed(I64(SCALAR, 4));
  struct pb f = PB_MESSAGE(10, pb_string(1, "sum"),
                           PB_MESSAGE(2, pb_string(1, "T"), PB_MESSAGE(2, pb_int(6, TF_FLOAT))),
                           PB_MESSAGE(2, pb_string(1, "N"), PB_MESSAGE(2, pb_int(3, 3))));
  TF_Tensor **sums = FETCH_ALL(OP("sum", LIST(IN(real), IN(real))),
                               OP("sum", LIST(IN(whole), IN(whole), IN(whole))),
                               OP("PartitionedCall", LIST(IN(real), IN(real), IN(real)),
                                  ATTR_TYPES("Tout", TF_FLOAT), ATTR_PROTO("f", f.data, f.size)));
  assert_tensor(sums[0], F32(SCALAR, 3));
  assert_tensor(sums[1], I64(SCALAR, 12));
  assert_tensor(sums[2], F32(SCALAR, 4.5));
}

/* The value of a variable, first 1, after a call of a function that stores its argument there and
 * returns something else. */
static double value_after_call(bool partitioned, struct pb control_output,
                               struct pb control_return) {
  new_graph();
  assert_ok(add_function(function_of(PB(
      SIGNATURE("store", ARGUMENT("v", TF_RESOURCE), ARGUMENT("x", TF_FLOAT), RESULT("y", TF_FLOAT),
                pb_int(17, 1), control_output),
      BODY_NODE("assign", "AssignVariableOp", INPUT("v"), INPUT("x"), TYPE_ATTR("dtype", TF_FLOAT)),
      BODY_NODE("neg", "Neg", INPUT("x"), T_FLOAT), RETURN("y", "neg:y:0"), control_return))));
  TF_Output v = OP("VarHandleOp", ATTR_TYPE("dtype", TF_FLOAT), ATTR_SHAPE("shape", SCALAR),
                   ATTR_STRING("shared_name", "v"));
  RUN_TARGETS(OP("AssignVariableOp", IN(v), CONSTANT(F32(SCALAR, 1))));
  TF_Output x = fed(F32(SCALAR, 5));
  TF_Output call = partitioned ? OP("StatefulPartitionedCall", LIST(IN(v), IN(x)),
                                    ATTR_TYPES("Tout", TF_FLOAT), ATTR_FUNCTION("f", "store"))
                               : OP("store", IN(v), IN(x));
  assert_tensor(fetch(call), F32(SCALAR, -5));
  return value_at(fetch(OP("ReadVariableOp", IN(v), ATTR_TYPE("dtype", TF_FLOAT))), 0);
}

static void effects_run_though_no_result_needs_them(void **state) {
  (void)state;
  struct pb control_return = PB_MESSAGE(6, pb_string(1, "done"), pb_string(2, "assign"));
  for (int partitioned = 0; partitioned < 2; partitioned++) {
    test_case("partitioned: %d", partitioned);
    assert_int_equal(value_after_call(partitioned, pb_string(20, "done"), control_return), 5);
    /* When TensorFlow inlines a partitioned call, it drops the effects that are not named. */
    if (on_tfplug() || !partitioned) {
      assert_int_equal(value_after_call(partitioned, PB_NOTHING, PB_NOTHING), 5);
    }
  }
}

static void expect_broken(const char *fragment, struct pb body) {
  test_case("%s", fragment);
  new_graph();
  assert_ok(add_function(
      function_of(PB(SIGNATURE("f", ARGUMENT("x", TF_FLOAT), RESULT("y", TF_FLOAT)), body))));
  assert_refused(TRY_FETCH(OP("f", FED(F32(SCALAR, 1)))).status, TF_INVALID_ARGUMENT, fragment);
}

static void a_broken_body_fails_when_it_is_called(void **state) {
  (void)state;
  only_on_tfplug(); /* TensorFlow finds some of these when the function is added. */
  struct pb negate = BODY_NODE("n", "Neg", INPUT("x"), T_FLOAT);
  expect_broken("has no value", negate);
  expect_broken("'n:z:0'", PB(negate, RETURN("y", "n:z:0")));
  expect_broken("'n:y:1'", PB(negate, RETURN("y", "n:y:1")));
  expect_broken("'w'", PB(BODY_NODE("n", "Neg", INPUT("w"), T_FLOAT), RETURN("y", "n:y:0")));
  expect_broken("type of result",
                PB(BODY_NODE("n", "Size", INPUT("x"), T_FLOAT), RETURN("y", "n:output:0")));
  expect_broken("cycle", PB(BODY_NODE("n", "Neg", INPUT("n:y:0"), T_FLOAT), RETURN("y", "n:y:0")));
  expect_broken("refers to 'T'",
                PB(BODY_NODE("n", "Neg", INPUT("x"), FROM_FUNCTION("T")), RETURN("y", "n:y:0")));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_captured_graph_can_be_called),
      TEST(capture_refuses_edges_from_outside),
      TEST(the_hash_follows_the_body),
      TEST(a_library_holds_each_name_once),
      TEST(an_import_gives_a_gradient_to_a_function_that_is_there),
      TEST(a_function_keeps_attributes),
      TEST(attributes_specialise_a_function),
      TEST(effects_run_though_no_result_needs_them),
      TEST(a_broken_body_fails_when_it_is_called),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
