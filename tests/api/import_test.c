/* Importing GraphDefs. */
#include "api/protos.h"

#include <stdio.h>

#define CURRENT PRODUCER(1000)

static void takes_nodes_in_any_order_and_fills_defaults(void **state) {
  (void)state;
  assert_ok(IMPORT(NODE("y", "MatMul", INPUT("n:0"), INPUT("x"), INPUT("^k"), T_FLOAT),
                   unary_node("n", "Neg", "x"), scalar_node("k", 1),
                   placeholder_node("x", SHAPE(-1, 2)), CURRENT));
  assert_static_shape(output_named("y"), SHAPE(-1, 2));
  assert_int_equal(TF_OperationNumControlInputs(output_named("y").oper), 1);
  feed(output_named("x"), F32(SHAPE(2, 2), 1, 2, 3, 4));
  assert_tensor(fetch(output_named("y")), F32(SHAPE(2, 2), -7, -10, -15, -22));
}

static void takes_a_long_chain_written_backwards(void **state) {
  (void)state;
  enum { LENGTH = 100000 };
  struct pb model = unary_node("n000001", "Identity", "n000000");
  size_t name = (const char *)memmem(model.data, model.size, "n000001", 7) - model.data;
  size_t input = (const char *)memmem(model.data, model.size, "n000000", 7) - model.data;
  char *nodes = test_memory(LENGTH, model.size);
  for (int i = 0; i < LENGTH; i++) {
    char *node = memcpy(nodes + i * model.size, model.data, model.size);
    char names[32];
    snprintf(names, sizeof names, "n%06dn%06d", LENGTH - i, LENGTH - i - 1);
    memcpy(node + name, names, 7);
    memcpy(node + input, names + 7, 7);
  }
  assert_ok(IMPORT({nodes, LENGTH * model.size}, placeholder_node("n000000", SHAPE(5)), CURRENT));
  assert_static_shape(output_named("n100000"), SHAPE(5));
}

static void expect_constant(TF_Tensor *expected, struct pb values) {
  new_graph();
  assert_ok(IMPORT(const_node("c", TF_TensorType(expected), dims_of(expected), values)));
  assert_tensor(fetch(output_named("c")), expected);
  /* What is exported reads back the same. */
  TF_Buffer *graph_def = test_buffer();
  TF_GraphToGraphDef(test_graph(), graph_def, test_status());
  new_graph();
  assert_ok(IMPORT(pb_of(graph_def)));
  assert_tensor(fetch(output_named("c")), expected);
}

#define PACKED(number, type, ...)                                                                  \
  pb_field(number, (struct pb){(const char *)(type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})})

static void decodes_every_encoding_of_a_tensor(void **state) {
  (void)state;
  expect_constant(F32(SHAPE(2), 1, 2), PACKED(4, float, 1, 2));
  expect_constant(F32(SHAPE(7), 1, 2, 2, 2, 2, 2, 2), PACKED(5, float, 1, 2));
  expect_constant(F32(SHAPE(1), 1), PB(pb_float(5, 1), pb_float(5, 2)));
  expect_constant(F32(SHAPE(2, 2), 0), PB_NOTHING);
  expect_constant(zeros(TF_FLOAT, SHAPE(0, 3)), PB_NOTHING);
  expect_constant(F64(SHAPE(2), 0.1), PACKED(6, double, 0.1));
  expect_constant(I32(SHAPE(2), -1, 5), PB(pb_int(7, -1), pb_int(7, 5)));
  expect_constant(INTEGERS(TF_INT8, SHAPE(3), -128, 7, 7), PB(pb_int(7, -128), pb_int(7, 7)));
  expect_constant(INTEGERS(TF_UINT16, SCALAR, 65535), pb_int(7, 65535));
  expect_constant(I64(SCALAR, INT64_MIN), pb_int(10, INT64_MIN));
  expect_constant(INTEGERS(TF_UINT32, SCALAR, 4000000000), pb_int(16, 4000000000));
  expect_constant(INTEGERS(TF_UINT64, SCALAR, INT64_MAX), pb_int(17, INT64_MAX));
  expect_constant(BOOLS(SHAPE(3), 0, 1, 1), PB(pb_int(11, 0), pb_int(11, 256)));
  expect_constant(VALUES(TF_HALF, SHAPE(2), 1), pb_int(13, 0x3c00));
  expect_constant(VALUES(TF_BFLOAT16, SHAPE(2), 1), pb_int(13, 0x3f80));
  expect_constant(VALUES(TF_COMPLEX64, SHAPE(2), 1, 2, 1, 2), PACKED(9, float, 1, 2));
  expect_constant(VALUES(TF_COMPLEX128, SCALAR, 3, 4), PACKED(12, double, 3, 4));
  expect_constant(STRINGS(SHAPE(3), "", "b", "b"), PB(pb_string(8, ""), pb_string(8, "b")));
  expect_constant(STRINGS(SHAPE(3), "xy", "", "z"), pb_field(4, PB_RAW("\2\0\1xyz")));
}

static void refuses_impossible_tensors(void **state) {
  (void)state;
  only_on_tfplug(); /* TensorFlow finds these only when it runs them. */
  assert_error(IMPORT(const_node("c", TF_FLOAT, SHAPE(3), PACKED(4, float, 1, 2))),
               TF_INVALID_ARGUMENT, "8 bytes");
  assert_error(IMPORT(const_node("c", TF_STRING, SHAPE(2), pb_field(4, PB_RAW("\1\5ab")))),
               TF_INVALID_ARGUMENT, "4 bytes");
  assert_error(IMPORT(const_node("c", TF_BOOL, SCALAR, pb_field(4, PB_RAW("\2")))),
               TF_INVALID_ARGUMENT, "bool");
  assert_error(IMPORT(const_node("c", TF_FLOAT, SHAPE(0, -1), PB_NOTHING)), TF_INVALID_ARGUMENT,
               "incomplete");
  assert_error(IMPORT(const_node("c", TF_FLOAT, SHAPE(1 << 20, 1 << 20), pb_float(5, 1))),
               TF_INVALID_ARGUMENT, "2 GiB");
  assert_error(IMPORT(const_node("c", TF_RESOURCE, SCALAR, PB_NOTHING)), TF_UNIMPLEMENTED,
               "resource");
}

static void old_graphs_write_an_unknown_shape_as_an_empty_one(void **state) {
  (void)state;
  assert_ok(IMPORT(placeholder_node("x", SCALAR), PRODUCER(22)));
  assert_static_shape(output_named("x"), SCALAR);
  new_graph();
  assert_ok(IMPORT(placeholder_node("x", SCALAR), unary_node("y", "Neg", "x"), PRODUCER(21)));
  assert_static_shape(output_named("x"), ANY_SHAPE);
  feed(output_named("x"), F32(SHAPE(2), 1, 2));
  assert_tensor(fetch(output_named("y")), F32(SHAPE(2), -1, -2));
}

static struct pb with_output_shape(struct dims shape) {
  return PB(placeholder_node("x", SHAPE(-1, 3)), CURRENT, unary_node("z", "Neg", "y"),
            NODE("y", "Neg", INPUT("x"), T_FLOAT,
                 ATTR("_output_shapes", PB_MESSAGE(1, pb_field(7, pb_shape(shape))))));
}

static void recorded_output_shapes_refine_inferred_ones(void **state) {
  (void)state;
  assert_refused(IMPORT(with_output_shape(SHAPE(2, 4))), TF_INVALID_ARGUMENT, "_output_shapes");
  assert_ok(IMPORT(with_output_shape(SHAPE(2, -1))));
  assert_static_shape(output_named("z"), SHAPE(2, 3));
}

static void expect_refusal(TF_Code code, const char *fragment, struct pb nodes) {
  test_case("%s", fragment);
  struct pb good = PB(scalar_node("a", 1), LIBRARY(unary_function("F", "Neg", "y")), CURRENT);
  assert_refused(IMPORT(good, nodes), code, fragment);
  assert_int_equal(count_operations(test_graph()), 1);
  /* TensorFlow keeps the functions. */
  assert_true(TF_GraphNumFunctions(test_graph()) == 0 || !on_tfplug());
}

static void failure_leaves_the_graph_as_it_was(void **state) {
  (void)state;
  assert_ok(IMPORT(scalar_node("old", 4), CURRENT));
  TF_Code invalid = TF_INVALID_ARGUMENT;
  expect_refusal(invalid, "two nodes", scalar_node("a", 2));
  expect_refusal(invalid, "already exists", scalar_node("old", 2));
  expect_refusal(invalid, "no node 'gone'", unary_node("b", "Neg", "gone"));
  expect_refusal(invalid, "no node 'old'", unary_node("b", "Neg", "old"));
  expect_refusal(invalid, "no output 1", unary_node("b", "Neg", "a:1"));
  expect_refusal(invalid, "a:x", unary_node("b", "Neg", "a:x"));
  expect_refusal(invalid, "cycle", PB(unary_node("b", "Neg", "c"), unary_node("c", "Neg", "b")));
  expect_refusal(invalid, "cycle", NODE("b", "NoOp", INPUT("^b")));
  expect_refusal(invalid, "come last", NODE("b", "Neg", INPUT("^a"), INPUT("a"), T_FLOAT));
  expect_refusal(invalid, "takes 2", unary_node("b", "AddV2", "a"));
  expect_refusal(invalid, "'T' is missing", NODE("b", "Neg", INPUT("a")));
  expect_refusal(invalid, "must be int32", NODE("b", "Neg", INPUT("a"), TYPE_ATTR("T", TF_INT32)));
  expect_refusal(invalid, "MatMul", NODE("b", "MatMul", INPUT("a"), INPUT("a"), T_FLOAT));
  expect_refusal(invalid, "invalid characters", scalar_node("no spaces", 2));
  expect_refusal(invalid, "valid name", NODE("b", "", PB_NOTHING));
  expect_refusal(invalid, "upgrade", PB_MESSAGE(4, pb_int(2, 1000000)));
  expect_refusal(invalid, "different function", LIBRARY(unary_function("F", "Abs", "y")));
  expect_refusal(invalid, "GraphDef", PB_RAW("\x0a\x7f"));
  expect_refusal(TF_NOT_FOUND, "Nowhere", unary_node("b", "Nowhere", "a"));
  assert_tensor(fetch(output_named("old")), F32(SCALAR, 4));
}

static struct pb call_node(const char *name, const char *function, const char *input) {
  return NODE_DEF(name, "PartitionedCall", INPUT(input), TYPES_ATTR("Tin", TF_FLOAT),
                  TYPES_ATTR("Tout", TF_FLOAT), FUNCTION_ATTR("f", function, PB_NOTHING));
}

static void lists_every_missing_op_at_once(void **state) {
  (void)state;
  only_on_tfplug();
  struct pb library = PB(
      LIBRARY(unary_function("inner", "Deep", "y")), LIBRARY(unary_function("unused", "Idle", "y")),
      LIBRARY(SIGNATURE("outer", ARGUMENT("x", TF_FLOAT), RESULT("y", TF_FLOAT)),
              BODY_NODE("a", "Shallow", INPUT("x")), pb_field(3, call_node("b", "inner", "a:y:0")),
              RETURN("y", "b:output:0")));
  struct pb calls = PB(scalar_node("a", 1), pb_field(1, call_node("call", "outer", "a")), library);
  TF_Status *status = IMPORT(calls, unary_node("b", "First", "a"), unary_node("c", "First", "b"),
                             unary_node("d", "Second", "c"));
  assert_error(status, TF_NOT_FOUND, "4 ops");
  for (const char *const *op = (const char *const[]){"First", "Second", "Shallow", "Deep", NULL};
       *op != NULL; op++) {
    assert_contains(TF_Message(status), *op);
  }
  assert_null(strstr(TF_Message(status), "Idle"));

  /* A function is decoded when it is first run. */
  assert_ok(IMPORT(calls));
  status = TRY_FETCH(output_named("call")).status;
  assert_error(status, TF_NOT_FOUND, "Deep");
  assert_contains(TF_Message(status), "Shallow");
}

static void bounds_the_nesting_of_attributes(void **state) {
  (void)state;
  struct pb value = pb_int(3, 1);
  for (int depth = 0; depth < 500; depth++) {
    value = PB_MESSAGE(10, pb_string(1, "f"), PB_MESSAGE(2, pb_string(1, "k"), pb_field(2, value)));
  }
  assert_refused(IMPORT(NODE("n", "NoOp", ATTR("_deep", value))), TF_INVALID_ARGUMENT, "nested");
}

static struct pb small_graph(void) {
  return PB(scalar_node("a", 3), NODE("gate", "NoOp", PB_NOTHING), CURRENT,
            NODE("b", "Neg", INPUT("a"), INPUT("^gate"), T_FLOAT,
                 ATTR("_class", PB_MESSAGE(1, pb_string(2, "loc:@a")))));
}

static void prefixes_and_numbers_keep_names_apart(void **state) {
  (void)state;
  TF_ImportGraphDefOptions *options = test_import_options();
  TF_ImportGraphDefOptionsSetUniquifyNames(options, 1);
  for (int i = 0; i < 3; i++) {
    assert_ok(import_with(small_graph(), options));
  }
  assert_ptr_equal(TF_OperationInput((TF_Input){output_named("b_2").oper, 0}).oper,
                   output_named("a_2").oper);

  options = test_import_options();
  TF_ImportGraphDefOptionsSetPrefix(options, "p");
  TF_ImportGraphDefOptionsSetDefaultDevice(options, "/cpu:0");
  assert_ok(import_with(small_graph(), options));
  TF_ImportGraphDefOptionsSetUniquifyPrefix(options, 1);
  assert_ok(import_with(small_graph(), options));
  assert_tensor(fetch(output_named("p_1/b")), F32(SCALAR, -3));
  assert_string_equal(TF_OperationDevice(output_named("p/a").oper), "/cpu:0");
  TF_Buffer *node_def = test_buffer();
  TF_OperationToNodeDef(output_named("p_1/b").oper, node_def, test_status());
  assert_true(pb_contains(pb_of(node_def), pb_string(2, "loc:@p_1/a")));
  TF_ImportGraphDefOptionsSetPrefix(options, "_p");
  assert_refused(import_with(small_graph(), options), TF_INVALID_ARGUMENT, "prefix");
}

static void maps_inputs_and_returns_results(void **state) {
  (void)state;
  TF_Output ten = constant(F32(SCALAR, 10));
  TF_Operation *first = OP("NoOp", NAMED("first")).oper;
  TF_Operation *other_gate = OP("NoOp", NAMED("other_gate")).oper;
  TF_ImportGraphDefOptions *options = test_import_options();
  TF_ImportGraphDefOptionsAddInputMapping(options, "a", 0, ten);
  TF_ImportGraphDefOptionsAddInputMapping(options, "absent", 2, ten);
  TF_ImportGraphDefOptionsRemapControlDependency(options, "gate", other_gate);
  TF_ImportGraphDefOptionsAddControlDependency(options, first);
  TF_ImportGraphDefOptionsAddReturnOutput(options, "b", 0);
  TF_ImportGraphDefOptionsAddReturnOutput(options, "a", 0);
  TF_ImportGraphDefOptionsAddReturnOperation(options, "gate");
  struct pb bytes = small_graph();
  TF_Status *status = test_status();
  TF_ImportGraphDefResults *results = TF_GraphImportGraphDefWithResults(
      test_graph(), &(TF_Buffer){bytes.data, bytes.size, NULL}, options, status);
  assert_ok(status);

  int count = 0;
  TF_Output *outputs = NULL;
  TF_ImportGraphDefResultsReturnOutputs(results, &count, &outputs);
  assert_int_equal(count, 2);
  assert_ptr_equal(outputs[1].oper, ten.oper);
  assert_tensor(fetch(outputs[0]), F32(SCALAR, -10));
  assert_int_equal(TF_OperationNumControlOutputs(other_gate), 1);
  assert_int_equal(TF_OperationNumControlOutputs(first), 3);
  TF_Operation **opers = NULL;
  TF_ImportGraphDefResultsReturnOperations(results, &count, &opers);
  assert_int_equal(count, 1);
  assert_ptr_equal(opers[0], output_named("gate").oper);
  const char **names = NULL;
  int *indexes = NULL;
  TF_ImportGraphDefResultsMissingUnusedInputMappings(results, &count, &names, &indexes);
  assert_int_equal(count, 1);
  assert_string_equal(names[0], "absent");
  assert_int_equal(indexes[0], 2);
  TF_DeleteImportGraphDefResults(results);
}

static void refuses_to_return_what_is_not_there(void **state) {
  (void)state;
  only_on_tfplug(); /* TensorFlow does not return from the second import. */
  struct pb bytes = small_graph();
  TF_Buffer buffer = {bytes.data, bytes.size, NULL};
  TF_Status *status = test_status();
  TF_Output output;
  TF_ImportGraphDefOptions *options = test_import_options();
  TF_GraphImportGraphDefWithReturnOutputs(test_graph(), &buffer, options, &output, 1, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "0 outputs");
  TF_ImportGraphDefOptionsAddReturnOutput(options, "b", 1);
  TF_GraphImportGraphDefWithReturnOutputs(test_graph(), &buffer, options, &output, 1, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "no output 1");
  assert_int_equal(count_operations(test_graph()), 0);
}

static void a_queue_that_is_fed_past_does_no_harm(void **state) {
  (void)state;
  struct pb types = TYPES_ATTR("component_types", TF_FLOAT);
  assert_ok(IMPORT(NODE("queue", "FIFOQueueV2", types),
                   NODE("next", "QueueDequeueV2", INPUT("queue"), types),
                   unary_node("y", "Neg", "next")));
  feed(output_named("next"), F32(SCALAR, 2));
  assert_tensor(fetch(output_named("y")), F32(SCALAR, -2));
  only_on_tfplug();
  feed(output_named("next"), NULL);
  assert_error(TRY_FETCH(output_named("y")).status, TF_INVALID_ARGUMENT, "FIFOQueueV2");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_queue_that_is_fed_past_does_no_harm),
      TEST(takes_nodes_in_any_order_and_fills_defaults),
      TEST(takes_a_long_chain_written_backwards),
      TEST(decodes_every_encoding_of_a_tensor),
      TEST(refuses_impossible_tensors),
      TEST(old_graphs_write_an_unknown_shape_as_an_empty_one),
      TEST(recorded_output_shapes_refine_inferred_ones),
      TEST(failure_leaves_the_graph_as_it_was),
      TEST(lists_every_missing_op_at_once),
      TEST(bounds_the_nesting_of_attributes),
      TEST(prefixes_and_numbers_keep_names_apart),
      TEST(maps_inputs_and_returns_results),
      TEST(refuses_to_return_what_is_not_there),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
