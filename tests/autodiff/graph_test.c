/* TF_AddGradients and SymbolicGradient. */
#include "autodiff/tapes.h"

#include <string.h>

static TF_Output times(TF_Output a, TF_Output b) {
  return OP("Mul", IN(a), IN(b));
}

static void gradients_serve_any_shape_that_is_fed(void **state) {
  (void)state;
  TF_Output x[] = {placeholder(TF_FLOAT, SHAPE(-1, 2)), placeholder(TF_FLOAT, ANY_SHAPE)};
  TF_Output y[] = {times(times(x[0], x[0]), x[1]), x[0]};
  TF_Output seeds[] = {OP("OnesLike", IN(y[0])), times(x[0], constant(F32(SCALAR, 100)))};
  TF_Output dx[2];
  TF_Status *status = test_status();
  TF_AddGradients(test_graph(), y, 2, x, 2, seeds, status, dx);
  assert_ok(status);
  feed(x[0], F32(SHAPE(1, 2), 1, 2));
  feed(x[1], F32(SCALAR, 3));
  assert_tensor(fetch(dx[0]), F32(SHAPE(1, 2), 106, 212));
  assert_tensor(fetch(dx[1]), F32(SCALAR, 5));
  feed(x[0], F32(SHAPE(2, 2), 1, 2, 3, 4));
  feed(x[1], F32(SHAPE(2), 1, 0));
  assert_tensor(fetch(dx[0]), F32(SHAPE(2, 2), 102, 200, 306, 400));
  assert_tensor(fetch(dx[1]), F32(SHAPE(2), 10, 20));
}

static void gradients_have_gradients(void **state) {
  (void)state;
  TF_Output x = fed(F32(SCALAR, 2));
  TF_Output y = times(times(x, x), x);
  assert_tensor(fetch(ADD_GRADIENT(ADD_GRADIENT(y, x), x)), F32(SCALAR, 12));
}

static void variables_have_dense_gradients(void **state) {
  (void)state;
  TF_Output table = variable("table", TF_FLOAT, SHAPE(3));
  RUN_TARGETS(assign(table, constant(F32(SHAPE(3), 1, 2, 3))));
  TF_Output rows =
      OP("ResourceGather", IN(table), CONSTANT(VECTOR(2, 2, 0)), ATTR_TYPE("dtype", TF_FLOAT));
  assert_tensor(fetch(ADD_GRADIENT(times(rows, rows), table)), F32(SHAPE(3), 2, 0, 12));
  TF_Output old = OP("VariableV2", ATTR_TYPE("dtype", TF_FLOAT), ATTR_SHAPE("shape", SCALAR));
  RUN_TARGETS(OP("Assign", IN(old), CONSTANT(F32(SCALAR, 4))));
  assert_tensor(fetch(ADD_GRADIENT(times(old, old), old)), F32(SCALAR, 8));
}

static const char *name_under(const char *prefix, TF_Output y, TF_Output x, TF_Status *status) {
  TF_Output dx = {0};
  TF_AddGradientsWithPrefix(test_graph(), prefix, &y, 1, &x, 1, NULL, status, &dx);
  return dx.oper == NULL ? "" : TF_OperationName(dx.oper);
}

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static void each_call_has_a_prefix_of_its_own(void **state) {
  (void)state;
  TF_Output x = fed(F32(SCALAR, 2));
  TF_Output y = OP("Square", IN(x), NAMED("layer/square"));
  TF_Status *status = test_status();
  assert_true(starts_with(name_under(NULL, y, x, status), "gradients/"));
  assert_true(starts_with(name_under(NULL, y, x, status), "gradients_1/"));
  assert_true(starts_with(name_under("lay", y, x, status), "lay/"));
  name_under("", y, x, status);
  assert_error(status, TF_INVALID_ARGUMENT, "empty");
  const char *const taken[] = {"lay", "layer", "layer/square"};
  for (int i = 0; i < 3; i++) {
    name_under(taken[i], y, x, status);
    assert_error(status, TF_INVALID_ARGUMENT, "is taken");
  }
}

static void what_has_no_gradient_is_told_apart(void **state) {
  (void)state;
  TF_Output x = fed(F32(SHAPE(2), 2, 3));
  TF_Output stopped = OP("StopGradient", IN(x));
  assert_tensor(fetch(ADD_GRADIENT(times(stopped, x), x)), F32(SHAPE(2), 2, 3));
  assert_null(ADD_GRADIENT(stopped, x).oper);
  TF_Status *status = test_status();
  try_add_gradient(x, OP("Neg", IN(x), NAMED("later")), status);
  assert_error(status, TF_INVALID_ARGUMENT, "'later' is unreachable");
  try_add_gradient(probe_scale(x, constant(F32(SCALAR, 2))), x, status);
  assert_error(status, TF_NOT_FOUND, "ProbeScale");
  try_add_gradient(OP("PreventGradient", IN(x), ATTR_STRING("message", "not here")), x, status);
  assert_contains(TF_Message(status), "not here");
  assert_null(ADD_GRADIENT(OP("Shape", IN(x)), x).oper);
  try_add_gradient(OP("Less", IN(x), IN(x)), x, status);
  assert_error(status, TF_INVALID_ARGUMENT, "bool");
  try_add_gradient((TF_Output){0}, x, status);
  assert_error(status, TF_INVALID_ARGUMENT, "y[0]");
  try_add_gradient(x, nth_output(x, 1), status);
  assert_error(status, TF_OUT_OF_RANGE, "x[0]");
}

static void an_attribute_without_a_value_is_refused(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SCALAR);
  /* AttrValue { placeholder: "g" } */
  TF_Output y = OP("PartitionedCall", LIST(IN(x)), ATTR_TYPES("Tout", TF_FLOAT),
                   ATTR_PROTO("f", "\x4a\x01g", 3));
  TF_Status *status = test_status();
  try_add_gradient(y, x, status);
  assert_error(status, TF_INVALID_ARGUMENT, "'g', which has no value");
}

static void the_indices_of_a_stitch_have_none(void **state) {
  (void)state;
  TF_Output indices = fed(VECTOR(1, 0));
  TF_Output values = fed(F32(SHAPE(2), 2, 3));
  TF_Output stitched = OP("DynamicStitch", LIST(IN(indices)), LIST(IN(values)));
  assert_null(ADD_GRADIENT(stitched, indices).oper);
  assert_tensor(fetch(ADD_GRADIENT(times(stitched, stitched), values)), F32(SHAPE(2), 4, 6));
}

static void a_function_may_bring_its_gradient(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Function *functions[2];
  for (int i = 0; i < 2; i++) {
    TF_Output args[] = {placeholder(TF_FLOAT, ANY_SHAPE), placeholder(TF_FLOAT, ANY_SHAPE)};
    TF_Output result = i == 0 ? OP("Floor", IN(args[0])) : times(args[0], args[1]);
    functions[i] = TF_GraphToFunction(test_graph(), i == 0 ? "steps" : "steps_gradient", 0, 1,
                                      (const TF_Operation *[]){result.oper}, i + 1, args, 1,
                                      &result, NULL, NULL, NULL, status);
    new_graph();
  }
  TF_GraphCopyFunction(test_graph(), functions[0], functions[1], status);
  TF_DeleteFunction(functions[0]);
  TF_DeleteFunction(functions[1]);
  assert_ok(status);
  TF_Output x = fed(F32(SCALAR, 2.5));
  assert_tensor(fetch(ADD_GRADIENT(OP("steps", IN(x)), x)), F32(SCALAR, 2.5));
  TF_Output slope = OP("SymbolicGradient", LIST(IN(x), CONSTANT(F32(SCALAR, 2))),
                       ATTR_TYPES("Tout", TF_FLOAT), ATTR_FUNCTION("f", "steps"));
  assert_tensor(fetch(slope), F32(SCALAR, 5));
}

static size_t graph_size(void) {
  TF_Buffer *proto = TF_NewBuffer();
  TF_GraphToGraphDef(test_graph(), proto, test_status());
  size_t size = proto->length;
  TF_DeleteBuffer(proto);
  return size;
}

static void symbolic_gradient_takes_a_function_or_an_op(void **state) {
  (void)state;
  TF_Output a = placeholder(TF_FLOAT, ANY_SHAPE);
  TF_Output unused = placeholder(TF_INT32, ANY_SHAPE);
  finish_function("cube", PORTS(a, unused), PORTS(times(times(a, a), a)));
  TF_Output x = fed(F32(SHAPE(2), 2, 3));
  TF_Output seed = constant(F32(SHAPE(2), 1, 10));
  TF_Output slope = OP("SymbolicGradient", LIST(IN(x), CONSTANT(VECTOR(7)), IN(seed)),
                       ATTR_FUNCTION("f", "cube"), ATTR_TYPES("Tout", TF_FLOAT, TF_INT32));
  assert_static_shape(slope, SHAPE(2));
  size_t size = graph_size();
  assert_tensor(fetch(slope), F32(SHAPE(2), 12, 270));
  assert_tensor(fetch(nth_output(slope, 1)), VECTOR(0));
  assert_int_equal(graph_size(), size);
  assert_tensor(fetch(ADD_GRADIENT(slope, x)), F32(SHAPE(2), 12, 180));
  assert_tensor(fetch(OP("SymbolicGradient", LIST(IN(x), IN(seed)), ATTR_FUNCTION("f", "Square"),
                         ATTR_TYPES("Tout", TF_FLOAT))),
                F32(SHAPE(2), 4, 60));
  TF_Output short_of_a_seed = OP("SymbolicGradient", LIST(IN(x)), ATTR_FUNCTION("f", "Square"),
                                 ATTR_TYPES("Tout", TF_FLOAT));
  assert_error(TRY_FETCH(short_of_a_seed).status, TF_INVALID_ARGUMENT, "a gradient for each");
}

static void symbolic_gradient_runs_eagerly(void **state) {
  (void)state;
  TF_Output a = placeholder(TF_FLOAT, ANY_SHAPE);
  add_function("cube", PORTS(a), PORTS(times(times(a, a), a)));
  handle x = on_host(F32(SCALAR, 2));
  tfp_tape *tape = new_tape(0);
  handle slope = NULL;
  for (int round = 0; round < 2; round++) {
    slope = EAGER("SymbolicGradient", LIST(USE(x), IN(F32(SCALAR, 5))), ATTR_FUNCTION("f", "cube"),
                  ATTR_TYPES("Tout", TF_FLOAT));
    assert_tensor(resolve(slope), F32(SCALAR, 60));
    watch(tape, x);
  }
  assert_tensor(resolve(GRADIENT(tape, slope, x)), F32(SCALAR, 60));
}

static void a_long_chain_needs_no_deep_stack(void **state) {
  (void)state;
  TF_Output x = fed(F32(SCALAR, 2));
  TF_Output y = x;
  for (int i = 0; i < 5001; i++) {
    y = OP("Neg", IN(y));
  }
  assert_tensor(fetch(ADD_GRADIENT(y, x)), F32(SCALAR, -1));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(gradients_serve_any_shape_that_is_fed),
      TEST(gradients_have_gradients),
      TEST(variables_have_dense_gradients),
      TEST(each_call_has_a_prefix_of_its_own),
      TEST(what_has_no_gradient_is_told_apart),
      TEST(an_attribute_without_a_value_is_refused),
      TEST(the_indices_of_a_stitch_have_none),
      TEST(a_function_may_bring_its_gradient),
      TEST(symbolic_gradient_takes_a_function_or_an_op),
      TEST(symbolic_gradient_runs_eagerly),
      TEST(a_long_chain_needs_no_deep_stack),
  };
  return RUN_WITH_PROBE(tests);
}
