/* Changing operations after they are made, and loops. */
#include "api/protos.h"

#include <stdlib.h>
#include <tensorflow/c/c_api_experimental.h>

static TF_Status *set_attr(TF_Output output, const char *name, struct pb value) {
  TF_Status *status = test_status();
  TF_SetAttr(test_graph(), output.oper, name, &(TF_Buffer){value.data, value.size, NULL}, status);
  return status;
}

static TF_Status *update_edge(TF_Output from, TF_Output to, int index) {
  TF_Status *status = test_status();
  TF_UpdateEdge(test_graph(), from, (TF_Input){to.oper, index}, status);
  return status;
}

static void an_edge_may_come_from_a_later_node(void **state) {
  (void)state;
  TF_Output old = constant(F32(SHAPE(2), 1, 2));
  TF_Output result = OP("Square", IN(OP("Neg", IN(old), NAMED("neg"))));
  TF_Output later = OP("Abs", CONSTANT(F32(SHAPE(2), -3, 4)));
  TF_Output neg = output_named("neg");
  assert_refused(update_edge(constant(F32(SHAPE(3), 0)), neg, 0), TF_INVALID_ARGUMENT, "[3]");
  assert_refused(update_edge(nth_output(later, 1), neg, 0), TF_OUT_OF_RANGE, "no output 1");
  assert_refused(update_edge(later, neg, 1), TF_OUT_OF_RANGE, "no input 1");
  assert_ok(update_edge(later, neg, 0));
  assert_ptr_equal(TF_OperationInput((TF_Input){neg.oper, 0}).oper, later.oper);
  assert_int_equal(TF_OperationOutputNumConsumers(old), 0);
  assert_int_equal(TF_OperationOutputNumConsumers(later), 1);
  assert_tensor(fetch(result), F32(SHAPE(2), 9, 16));
}

static void a_cycle_fails_the_run(void **state) {
  (void)state;
  TF_Output first = OP("Neg", FED(F32(SCALAR, 1)));
  TF_Output second = OP("Neg", IN(first));
  assert_ok(update_edge(second, first, 0));
  only_on_tfplug();
  assert_error(TRY_FETCH(second).status, TF_INVALID_ARGUMENT, "cycle");
  assert_ok(update_edge(constant(F32(SCALAR, 5)), first, 0));
  assert_tensor(fetch(second), F32(SCALAR, 5));
}

static void edits_reach_a_session_that_has_run(void **state) {
  (void)state;
  only_on_tfplug();
  TF_Status *status = test_status();
  TF_Output size = constant(VECTOR(2));
  TF_Output doubled = OP("AddV2", IN(size), IN(size));
  assert_tensor(fetch(doubled), VECTOR(4));
  assert_ok(
      set_attr(size, "value",
               PB_MESSAGE(8, pb_int(1, TF_INT32), pb_field(2, pb_shape(SHAPE(1))), pb_int(7, 5))));
  assert_tensor(fetch(doubled), VECTOR(10));
  TF_Tensor *value = NULL;
  assert_true(TF_TryEvaluateConstant(test_graph(), doubled, &value, status));
  assert_tensor(test_own(value), VECTOR(10));
  assert_refused(set_attr(doubled, "T", pb_int(3, 1)), TF_INVALID_ARGUMENT, "T");
  assert_ok(set_attr(doubled, "T", pb_int(6, TF_FLOAT)));
  assert_error(TRY_FETCH(doubled).status, TF_INVALID_ARGUMENT, "must be float32");
  assert_ok(set_attr(doubled, "T", pb_int(6, TF_INT32)));
  TF_AddOperationControlInput(test_graph(), doubled.oper, NULL);
  assert_error(TRY_FETCH(doubled).status, TF_INVALID_ARGUMENT, "an earlier edit");
}

static void attributes_devices_and_types_change(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Output matrix = constant(F32(SHAPE(2, 2), 1, 2, 3, 4));
  TF_Output product = OP("MatMul", IN(matrix), IN(matrix));
  assert_ok(set_attr(product, "transpose_b", pb_int(5, 1)));
  assert_ok(set_attr(product, "_note", pb_string(2, "kept")));
  assert_ok(set_attr(product, "_gone", pb_string(2, "dropped")));
  TF_ClearAttr(test_graph(), product.oper, "_gone", status);
  assert_ok(status);
  TF_SetRequestedDevice(test_graph(), product.oper, "/device:CPU:0");
  assert_string_equal(TF_OperationDevice(product.oper), "/device:CPU:0");
  struct pb type = PB(pb_int(1, 3), PB_MESSAGE(2, pb_int(1, 2)));
  TF_SetFullType(test_graph(), product.oper, &(TF_Buffer){type.data, type.size, NULL});
  TF_Buffer *node = test_buffer();
  TF_OperationToNodeDef(product.oper, node, status);
  assert_true(pb_contains(pb_of(node), PB_RAW("kept")));
  assert_false(pb_contains(pb_of(node), PB_RAW("dropped")));
  assert_true(pb_contains(pb_of(node), pb_field(7, type)));
  assert_tensor(fetch(product), F32(SHAPE(2, 2), 5, 11, 11, 25));
}

static void control_edges_come_and_go(void **state) {
  (void)state;
  TF_Output value = OP("Neg", FED(F32(SCALAR, 1)));
  TF_Output check = OP("Assert", FED(BOOLS(SCALAR, 0)), LIST(CONSTANT(VECTOR(7))));
  TF_AddOperationControlInput(test_graph(), value.oper, check.oper);
  TF_AddOperationControlInput(test_graph(), value.oper, check.oper);
  assert_int_equal(TF_OperationNumControlInputs(value.oper), 1);
  assert_int_equal(TF_OperationNumControlOutputs(check.oper), 1);
  assert_error(TRY_FETCH(value).status, TF_INVALID_ARGUMENT, "7");
  TF_RemoveAllControlInputs(test_graph(), value.oper);
  assert_int_equal(TF_OperationNumControlOutputs(check.oper), 0);
  only_on_tfplug();
  assert_tensor(fetch(value), F32(SCALAR, -1));
}

/* As a binding builds one: the Merge first takes a stand-in for the back edge. */
static void a_back_edge_closes_a_loop(void **state) {
  (void)state;
  TF_Output entered = OP("Enter", FED(F32(SCALAR, 1)), ATTR_STRING("frame_name", "f"));
  TF_Output limit = OP("Enter", FED(F32(SCALAR, 100)), ATTR_STRING("frame_name", "f"),
                       ATTR_BOOL("is_constant", true));
  TF_Output merged = OP("Merge", LIST(IN(entered), IN(entered)));
  TF_Output switched =
      OP("Switch", IN(merged), IN(OP("LoopCond", IN(OP("Less", IN(merged), IN(limit))))));
  TF_Output inside = OP("Identity", IN(nth_output(switched, 1)));
  assert_ok(update_edge(OP("NextIteration", IN(OP("AddV2", IN(inside), IN(inside)))), merged, 1));
  assert_tensor(fetch(OP("Exit", IN(switched))), F32(SCALAR, 128));
}

static void tells_what_a_handle_holds(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Output variable =
      OP("VarHandleOp", ATTR_TYPE("dtype", TF_FLOAT), ATTR_SHAPE("shape", SHAPE(2, 3)));
  TF_Buffer *data = own_buffer(TF_GetHandleShapeAndType(test_graph(), variable));
  assert_true(
      pb_contains(pb_of(data), PB(pb_field(1, pb_shape(SHAPE(2, 3))), pb_int(2, TF_FLOAT))));
  TF_Output other = placeholder(TF_RESOURCE, SCALAR);
  assert_null(TF_GetHandleShapeAndType(test_graph(), other));
  TF_SetHandleShapeAndType(test_graph(), other, data->data, data->length, status);
  assert_ok(status);
  assert_static_shape(OP("ReadVariableOp", IN(other), ATTR_TYPE("dtype", TF_FLOAT)), SHAPE(2, 3));
  TF_SetHandleShapeAndType(test_graph(), other, "\x12\x7f", 2, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "HandleData");
  if (on_tfplug()) {
    struct pb odd = PB_MESSAGE(2, pb_field(1, pb_shape(SHAPE(2))), pb_int(2, 99));
    TF_SetHandleShapeAndType(test_graph(), other, odd.data, odd.size, status);
    assert_refused(status, TF_INVALID_ARGUMENT, "99");
  }
}

static void a_function_can_be_removed_and_replaced(void **state) {
  (void)state;
  TF_Status *status = test_status();
  assert_ok(IMPORT(LIBRARY(unary_function("f", "Neg", "y"))));
  TF_GraphRemoveFunction(test_graph(), "f", status);
  assert_ok(status);
  assert_int_equal(TF_GraphNumFunctions(test_graph()), 0);
  TF_GraphRemoveFunction(test_graph(), "f", status);
  assert_refused(status, TF_INVALID_ARGUMENT, "'f'");
  assert_ok(IMPORT(LIBRARY(unary_function("f", "Square", "y"))));
  assert_tensor(fetch(OP("f", FED(F32(SCALAR, 3)))), F32(SCALAR, 9));
}

static void a_placeholder_becomes_an_attribute_of_the_function(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Output x = placeholder(TF_FLOAT, SCALAR);
  TF_OperationDescription *desc = TF_NewOperation(test_graph(), "LeakyRelu", "leaky");
  TF_AddInput(desc, x);
  TF_SetAttrPlaceholder(desc, "alpha", "slope");
  TF_Output y = {TF_FinishOperation(desc, status), 0};
  assert_ok(status);
  TF_Function *function =
      TF_GraphToFunction(test_graph(), "leak", 0, -1, NULL, 1, &x, 1, &y, NULL, NULL, NULL, status);
  size_t length = 0;
  char *text = test_defer(free, TF_FunctionDebugString(function, &length));
  assert_int_equal(strlen(text), length);
  assert_contains(text, on_tfplug() ? "name: \"slope\"\n    type: \"float\"" : "slope:float");
  if (on_tfplug()) {
    feed(x, F32(SCALAR, 1));
    assert_error(TRY_FETCH(y).status, TF_INVALID_ARGUMENT, "'slope', which has no value");
  }
  new_graph();
  TF_GraphCopyFunction(test_graph(), function, NULL, status);
  TF_DeleteFunction(function);
  assert_tensor(fetch(OP("leak", FED(F32(SCALAR, -8)), ATTR_FLOAT("slope", 0.25F))),
                F32(SCALAR, -2));
}

static void an_import_checks_colocations_unless_told_not_to(void **state) {
  (void)state;
  struct pb node = NODE("n", "NoOp", ATTR("_class", PB_MESSAGE(1, pb_string(2, "loc:@absent"))));
  assert_refused(IMPORT(node), TF_INVALID_ARGUMENT, "'absent'");
  TF_ImportGraphDefOptions *options = test_import_options();
  TF_ImportGraphDefOptionsSetValidateColocationConstraints(options, 0);
  assert_ok(import_with(node, options));
}

static void describes_a_graph_as_text(void **state) {
  (void)state;
  OP("LeakyRelu", CONSTANT(F32(SCALAR, 2)), ATTR_FLOAT("alpha", 0.1F),
     ATTR_STRING("_s", "a\"\n\xe9"), NAMED("r"));
  size_t length = 0;
  const char *text = test_defer(free, (void *)TF_GraphDebugString(test_graph(), &length));
  assert_contains(text, "node {\n  name: \"r\"\n  op: \"LeakyRelu\"\n");
  assert_contains(text, "    value {\n      f: 0.1\n    }\n");
  assert_contains(text, "s: \"a\\\"\\n\\351\"");
  assert_contains(text, "type: DT_FLOAT");
}

static TF_Output add_to(TF_Graph *graph, const char *op, const char *name, const TF_Output *inputs,
                        int count) {
  TF_Status *status = test_status();
  TF_OperationDescription *desc = TF_NewOperation(graph, op, name);
  for (int i = 0; i < count; i++) {
    TF_AddInput(desc, inputs[i]);
  }
  TF_Output output = {TF_FinishOperation(desc, status), 0};
  assert_ok(status);
  return output;
}
#define ADD_TO(graph, op, name, ...) add_to(graph, op, name, COUNTED(const TF_Output, __VA_ARGS__))

static TF_Output two_in(TF_Graph *graph) {
  TF_OperationDescription *desc = TF_NewOperation(graph, "Const", "two");
  TF_SetAttrTensor(desc, "value", I32(SCALAR, 2), test_status());
  TF_SetAttrType(desc, "dtype", TF_INT32);
  return (TF_Output){TF_FinishOperation(desc, test_status()), 0};
}

/* Doubles the first variable until it reaches the second. */
static TF_WhileParams doubling(TF_Graph *graph, TF_Output first, TF_Output limit) {
  TF_Status *status = test_status();
  /* TensorFlow reads the array when the loop is finished. */
  TF_Output *inputs = test_memory(2, sizeof *inputs);
  inputs[0] = first;
  inputs[1] = limit;
  TF_WhileParams loop = TF_NewWhile(graph, inputs, 2, status);
  assert_ok(status);
  loop.cond_output =
      ADD_TO(loop.cond_graph, "Less", "less", loop.cond_inputs[0], loop.cond_inputs[1]);
  loop.body_outputs[0] =
      ADD_TO(loop.body_graph, "Mul", "twice", loop.body_inputs[0], two_in(loop.body_graph));
  loop.body_outputs[1] = loop.body_inputs[1];
  loop.name = "doubling";
  return loop;
}

static TF_Status *finish(const TF_WhileParams *loop, TF_Output *outputs) {
  TF_Status *status = test_status();
  TF_FinishWhile(loop, status, outputs);
  return status;
}

static void loops_run_and_nest(void **state) {
  (void)state;
  TF_Output one = fed(I32(SCALAR, 1));
  TF_Output plain[2];
  TF_WhileParams first = doubling(test_graph(), one, fed(I32(SCALAR, 20)));
  assert_ok(finish(&first, plain));

  /* Each round goes to the next power of two from three times the value: 1, 4, 16, 64, 256. */
  TF_WhileParams outer = doubling(test_graph(), one, fed(I32(SCALAR, 100)));
  outer.name = "outer";
  TF_Output thrice =
      ADD_TO(outer.body_graph, "AddV2", "thrice", outer.body_outputs[0], outer.body_inputs[0]);
  TF_WhileParams inner = doubling(outer.body_graph, outer.body_inputs[0], thrice);
  inner.name = "inner";
  TF_Output nested[2];
  assert_ok(finish(&inner, nested));
  outer.body_outputs[0] = nested[0];
  assert_ok(finish(&outer, nested));
  assert_tensor(fetch(plain[0]), I32(SCALAR, 32));
  assert_tensor(fetch(nested[0]), I32(SCALAR, 256));
}

static void an_incomplete_loop_is_refused(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Output one = constant(I32(SCALAR, 1));
  TF_Output outputs[2];
  TF_NewWhile(test_graph(), NULL, 0, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "at least one");
  TF_WhileParams aborted = doubling(test_graph(), one, one);
  TF_AbortWhile(&aborted);
  assert_int_equal(count_operations(test_graph()), 1);

  TF_WhileParams unset = doubling(test_graph(), one, one);
  unset.body_outputs[1].oper = NULL;
  assert_refused(finish(&unset, outputs), TF_INVALID_ARGUMENT, "body_outputs is not set");
  TF_WhileParams nameless = doubling(test_graph(), one, one);
  nameless.name = NULL;
  assert_refused(finish(&nameless, outputs), TF_INVALID_ARGUMENT, "name");
  TF_WhileParams mistyped = doubling(test_graph(), one, one);
  mistyped.cond_output = mistyped.cond_inputs[0];
  assert_refused(finish(&mistyped, outputs), TF_INVALID_ARGUMENT, "must be bool");
  TF_WhileParams foreign = doubling(test_graph(), one, one);
  foreign.name = "foreign";
  foreign.body_outputs[0] = one;
  assert_refused(finish(&foreign, outputs), TF_INVALID_ARGUMENT, "another graph");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(an_edge_may_come_from_a_later_node),
      TEST(a_cycle_fails_the_run),
      TEST(edits_reach_a_session_that_has_run),
      TEST(attributes_devices_and_types_change),
      TEST(control_edges_come_and_go),
      TEST(a_back_edge_closes_a_loop),
      TEST(tells_what_a_handle_holds),
      TEST(a_function_can_be_removed_and_replaced),
      TEST(a_placeholder_becomes_an_attribute_of_the_function),
      TEST(an_import_checks_colocations_unless_told_not_to),
      TEST(describes_a_graph_as_text),
      TEST(loops_run_and_nest),
      TEST(an_incomplete_loop_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
