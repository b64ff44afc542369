/* Gradients of calls, branches and loops, in graphs and on the tape. */
#include "autodiff/tapes.h"

static TF_Output times(TF_Output a, TF_Output b) {
  return OP("Mul", IN(a), IN(b));
}

static TF_Output plus(TF_Output a, TF_Output b) {
  return OP("AddV2", IN(a), IN(b));
}

static TF_Output arg(TF_DataType dtype) {
  return placeholder(dtype, ANY_SHAPE);
}

/* The first two derivatives of a function of one float32, both ways. */
static void check_derivatives(const char *function, TF_Tensor *at, TF_Tensor *first,
                              TF_Tensor *second) {
  test_step("in a graph");
  TF_Output x = fed(at);
  TF_Output slope = ADD_GRADIENT(OP(function, IN(x)), x);
  assert_close(fetch(slope), first, 1e-6);
  test_step("twice in a graph");
  assert_close(fetch(ADD_GRADIENT(slope, x)), second, 1e-6);
  test_step("on a tape");
  tfp_tape *outer = new_tape(0);
  tfp_tape *inner = new_tape(0);
  handle input = watch(outer, watch(inner, on_host(at)));
  handle gradient = GRADIENT(inner, EAGER(function, USE(input)), input);
  assert_close(resolve(gradient), first, 1e-6);
  assert_close(resolve(GRADIENT(outer, gradient, input)), second, 1e-6);
}

#define CHECK_SCALAR(function, at, first, second)                                                  \
  check_derivatives(function, F32(SCALAR, at), F32(SCALAR, first), F32(SCALAR, second))

static void define_powers(void) {
  TF_Output x = arg(TF_FLOAT);
  add_function("square", PORTS(x), PORTS(times(x, x)));
  x = arg(TF_FLOAT);
  add_function("cube", PORTS(x), PORTS(times(OP("square", IN(x)), x)));
}

static void calls_nest(void **state) {
  (void)state;
  define_powers();
  TF_Output x = arg(TF_FLOAT);
  TF_Output cube =
      OP("PartitionedCall", LIST(IN(x)), ATTR_FUNCTION("f", "cube"), ATTR_TYPES("Tout", TF_FLOAT));
  add_function("outer", PORTS(x),
               PORTS(plus(cube, OP("StopGradient", IN(cube))), x, OP("Shape", IN(x))));
  CHECK_SCALAR("outer", 2, 12, 12);
}

static void a_branch_has_the_gradient_of_the_way_taken(void **state) {
  (void)state;
  define_powers();
  TF_Output x = arg(TF_FLOAT);
  add_function("seven", PORTS(x), PORTS(constant(F32(SCALAR, 7))));
  x = arg(TF_FLOAT);
  TF_Output is_small = OP("Less", IN(x), CONSTANT(F32(SCALAR, 3)));
  add_function("either", PORTS(x),
               PORTS(times(x, OP("If", IN(is_small), LIST(IN(x)), ATTR_TYPES("Tout", TF_FLOAT),
                                 ATTR_FUNCTION("then_branch", "square"),
                                 ATTR_FUNCTION("else_branch", "seven")))));
  CHECK_SCALAR("either", 2, 12, 12);
  TF_Output big = fed(F32(SCALAR, 4));
  assert_tensor(fetch(ADD_GRADIENT(OP("either", IN(big)), big)), F32(SCALAR, 7));

  /* An AttrValue with the list of functions [square, cube]. */
  static const char branches[] = "\x0a\x12\x4a\x08\x0a\x06square\x4a\x06\x0a\x04"
                                 "cube";
  new_graph();
  x = arg(TF_FLOAT);
  add_function("chosen", PORTS(x),
               PORTS(OP("Case", IN(OP("Cast", IN(x), ATTR_TYPE("DstT", TF_INT32))), LIST(IN(x)),
                        ATTR_TYPES("Tout", TF_FLOAT),
                        ATTR_PROTO("branches", branches, sizeof branches - 1))));
  CHECK_SCALAR("chosen", 0.5, 1, 2);
  CHECK_SCALAR("chosen", 1, 3, 6);
  CHECK_SCALAR("chosen", 9, 243, 54);
}

/* NAME_test and NAME_body for a loop that counts down and carries (count, a, b). */
static void define_loop(const char *name, TF_DataType a_type, TF_DataType b_type,
                        void (*step)(TF_Output *values)) {
  TF_Output args[] = {arg(TF_INT32), arg(a_type), arg(b_type)};
  add_function(test_format("%s_test", name), args, 3,
               PORTS(OP("Greater", IN(args[0]), CONSTANT(I32(SCALAR, 0)))));
  TF_Output inputs[] = {arg(TF_INT32), arg(a_type), arg(b_type)};
  TF_Output next[] = {plus(inputs[0], constant(I32(SCALAR, -1))), inputs[1], inputs[2]};
  step(next);
  add_function(test_format("%s_body", name), inputs, 3, next, 3);
}

/* The last value of `a`. */
static TF_Output loop(const char *name, int count, TF_Output a, TF_Output b) {
  return nth_output(OP("While", LIST(CONSTANT(I32(SCALAR, count)), IN(a), IN(b)),
                       ATTR_FUNCTION("cond", test_format("%s_test", name)),
                       ATTR_FUNCTION("body", test_format("%s_body", name))),
                    1);
}

static void multiply(TF_Output *values) {
  values[1] = times(values[1], values[2]);
}

static void a_loop_has_the_gradient_of_all_its_iterations(void **state) {
  (void)state;
  define_loop("power", TF_FLOAT, TF_FLOAT, multiply);
  for (int count = 0; count < 4; count++) {
    test_case("%d iterations", count);
    const char *name = test_format("power%d", count);
    new_graph();
    TF_Output x = arg(TF_FLOAT);
    add_function(name, PORTS(x), PORTS(loop("power", count, times(x, x), x)));
    int exponent = count + 2;
    CHECK_SCALAR(name, 2, exponent << (exponent - 1), (exponent * (exponent - 1)) << count);
  }
}

static void integers_have_gradients_if_they_are_asked_for(void **state) {
  (void)state;
  define_loop("power", TF_INT32, TF_INT32, multiply);
  TF_Output x = fed(I32(SCALAR, 2));
  assert_tensor(fetch(ADD_GRADIENT(loop("power", 3, x, x), x)), I32(SCALAR, 32));
}

static void multiply_crosswise(TF_Output *values) {
  TF_Output product = times(values[1], values[2]);
  values[1] = values[2];
  values[2] = product;
}

static void raise_in_a_loop(TF_Output *values) {
  values[1] = loop("power", 2, values[1], values[2]);
}

static void gradients_cross_between_carried_values_and_loops(void **state) {
  (void)state;
  define_loop("fibonacci", TF_FLOAT, TF_FLOAT, multiply_crosswise);
  define_loop("power", TF_FLOAT, TF_FLOAT, multiply);
  define_loop("nested", TF_FLOAT, TF_FLOAT, raise_in_a_loop);
  TF_Output x = arg(TF_FLOAT);
  add_function("fifth", PORTS(x), PORTS(loop("fibonacci", 6, x, constant(F32(SCALAR, 1)))));
  x = arg(TF_FLOAT);
  add_function("sixth", PORTS(x), PORTS(loop("nested", 3, constant(F32(SCALAR, 1)), x)));
  CHECK_SCALAR("fifth", 2, 80, 160);
  CHECK_SCALAR("sixth", 2, 192, 480);
}

static void append_squares(TF_Output *values) {
  values[1] = OP("ConcatV2", LIST(IN(values[1]), IN(times(values[1], values[1]))),
                 CONSTANT(I32(SCALAR, 0)));
}

static void a_carried_value_may_grow(void **state) {
  (void)state;
  define_loop("grow", TF_FLOAT, TF_FLOAT, append_squares);
  TF_Output x = arg(TF_FLOAT);
  add_function("grown", PORTS(x), PORTS(loop("grow", 2, x, x)));
  /* The sum is x + 2 x^2 + x^4. */
  check_derivatives("grown", F32(SHAPE(2), 1, 2), F32(SHAPE(2), 9, 41), F32(SHAPE(2), 16, 52));
}

#define OF_FLOATS ATTR_TYPE("element_dtype", TF_FLOAT)

static void square_an_element(TF_Output *values) {
  TF_Output element =
      OP("TensorListGetItem", IN(values[2]), IN(values[0]), CONSTANT(I32(SCALAR, -1)), OF_FLOATS);
  values[1] = OP("TensorListSetItem", IN(values[1]), IN(values[0]), IN(times(element, element)));
}

static void gradients_pass_through_lists(void **state) {
  (void)state;
  define_loop("map", TF_VARIANT, TF_VARIANT, square_an_element);
  TF_Output x = arg(TF_FLOAT);
  TF_Output row = constant(VECTOR(2));
  TF_Output squares =
      loop("map", 3, OP("TensorListReserve", IN(row), CONSTANT(I32(SCALAR, 3)), OF_FLOATS),
           OP("TensorListFromTensor", IN(x), IN(row)));
  add_function("mapped", PORTS(x), PORTS(OP("TensorListStack", IN(squares), IN(row), OF_FLOATS)));
  check_derivatives("mapped", iota(TF_FLOAT, SHAPE(3, 2)), F32(SHAPE(3, 2), 0, 2, 4, 6, 8, 10),
                    F32(SHAPE(3, 2), 2));
}

static void multiply_by_variable(TF_Output *values) {
  values[1] = times(values[1], read_variable(values[2], TF_FLOAT));
}

static void a_variable_in_a_loop_gets_the_sum(void **state) {
  (void)state;
  define_loop("weigh", TF_FLOAT, TF_RESOURCE, multiply_by_variable);
  TF_Output weight = arg(TF_RESOURCE);
  add_function("weighed", PORTS(weight), PORTS(loop("weigh", 3, constant(F32(SCALAR, 1)), weight)));
  weight = variable("weight", TF_FLOAT, SCALAR);
  TF_Output y = OP("weighed", IN(weight), AFTER(assign(weight, constant(F32(SCALAR, 2)))));
  assert_tensor(fetch(ADD_GRADIENT(y, weight)), F32(SCALAR, 12));
  tfp_tape *tape = new_tape(0);
  handle watched = watch(tape, new_variable("weight", on_host(F32(SCALAR, 2))));
  assert_tensor(resolve(GRADIENT(tape, EAGER("weighed", USE(watched)), watched)), F32(SCALAR, 12));
}

static void only_the_tape_follows_variables_that_change_places(void **state) {
  (void)state;
  TF_Output args[] = {arg(TF_FLOAT), arg(TF_RESOURCE), arg(TF_RESOURCE)};
  add_function("is_small", args, 3, PORTS(OP("Less", IN(args[0]), CONSTANT(F32(SCALAR, 5)))));
  TF_Output x = arg(TF_FLOAT);
  TF_Output a = arg(TF_RESOURCE);
  TF_Output b = arg(TF_RESOURCE);
  add_function("in_turn", PORTS(x, a, b), PORTS(times(x, read_variable(a, TF_FLOAT)), b, a));
  a = arg(TF_RESOURCE);
  b = arg(TF_RESOURCE);
  add_function("product", PORTS(a, b),
               PORTS(OP("While", LIST(CONSTANT(F32(SCALAR, 1)), IN(a), IN(b)),
                        ATTR_FUNCTION("cond", "is_small"), ATTR_FUNCTION("body", "in_turn"))));
  a = variable("a", TF_FLOAT, SCALAR);
  TF_Status *status = test_status();
  try_add_gradient(OP("product", IN(a), IN(variable("b", TF_FLOAT, SCALAR))), a, status);
  assert_error(status, TF_UNIMPLEMENTED, "in the place of");

  tfp_tape *tape = new_tape(TFP_TAPE_WATCH_VARIABLES);
  handle two = new_variable("a", on_host(F32(SCALAR, 2)));
  handle three = new_variable("b", on_host(F32(SCALAR, 3)));
  handle *gradients = GRADIENTS(tape, EAGER("product", USE(two), USE(three)), two, three);
  assert_tensor(resolve(gradients[0]), F32(SCALAR, 3));
  assert_tensor(resolve(gradients[1]), F32(SCALAR, 2));
}

static void only_the_tape_differentiates_what_cannot_be_repeated(void **state) {
  (void)state;
  TF_Output x = arg(TF_FLOAT);
  TF_Output noise = OP("RandomUniform", IN(OP("Shape", IN(x))), ATTR_TYPE("dtype", TF_FLOAT));
  add_function("noisy", PORTS(x), PORTS(times(x, noise)));
  x = arg(TF_FLOAT);
  TF_Output counter = arg(TF_RESOURCE);
  TF_Output before = read_variable(counter, TF_FLOAT);
  assign(counter, plus(before, constant(F32(SCALAR, 1))));
  add_function("counting", PORTS(x, counter), PORTS(times(x, before)));
  x = arg(TF_FLOAT);
  counter = arg(TF_RESOURCE);
  OP("AssignAddVariableOp", IN(counter), IN(x));
  add_function("tallying", PORTS(x, counter), PORTS(times(x, x)));

  x = fed(F32(SCALAR, 3));
  counter = variable("counter", TF_FLOAT, SCALAR);
  RUN_TARGETS(assign(counter, constant(F32(SCALAR, 0))));
  TF_Status *status = test_status();
  try_add_gradient(OP("noisy", IN(x)), x, status);
  assert_error(status, TF_UNIMPLEMENTED, "RandomUniform");
  try_add_gradient(OP("counting", IN(x), IN(counter)), x, status);
  assert_error(status, TF_UNIMPLEMENTED, "AssignVariableOp");
  TF_Output y = OP("tallying", IN(x), IN(counter));
  assert_tensor(FETCH_ALL(ADD_GRADIENT(y, x), y)[0], F32(SCALAR, 6));
  assert_tensor(fetch(read_variable(counter, TF_FLOAT)), F32(SCALAR, 3));

  tfp_tape *tape = new_tape(TFP_TAPE_PERSISTENT);
  handle ones = watch(tape, on_host(F32(SHAPE(8), 1)));
  handle drawn = EAGER("noisy", USE(ones));
  assert_tensor(resolve(GRADIENT(tape, drawn, ones)), resolve(drawn));
  handle count = new_variable("count", on_host(F32(SCALAR, 5)));
  handle counted = EAGER("counting", USE(ones), USE(count));
  assert_tensor(resolve(GRADIENT(tape, counted, ones)), F32(SHAPE(8), 5));
  assert_tensor(resolve(value_of(count)), F32(SCALAR, 6));
}

static void failures_inside_a_function_are_named(void **state) {
  (void)state;
  TF_Output x = arg(TF_FLOAT);
  add_function("opaque", PORTS(x), PORTS(probe_scale(x, constant(F32(SCALAR, 2)))));
  x = arg(TF_FLOAT);
  add_function("endless", PORTS(x),
               PORTS(OP("PartitionedCall", LIST(IN(x)), ATTR_FUNCTION("f", "endless"),
                        ATTR_TYPES("Tout", TF_FLOAT))));
  x = fed(F32(SHAPE(1), 3));
  TF_Status *status = test_status();
  try_add_gradient(OP("opaque", IN(x)), x, status);
  assert_error(status, TF_NOT_FOUND, "ProbeScale");
  try_add_gradient(OP("endless", IN(x)), x, status);
  assert_error(status, TF_UNIMPLEMENTED, "recursion");
  tfp_tape *tape = new_tape(0);
  handle input = watch(tape, on_host(F32(SHAPE(1), 3)));
  assert_error(FAILURE_OF("endless", USE(input)), TF_UNIMPLEMENTED, "recursion");
  assert_error(FAILURE_OF("opaque", USE(input), ON_DEVICE("CPU:7")), TF_INVALID_ARGUMENT, "CPU:7");
  assert_error(try_gradients(tape, EAGER("opaque", USE(input)), HANDLES(input))->status,
               TF_NOT_FOUND, "ProbeScale");
}

static void gradient_functions_are_exported(void **state) {
  (void)state;
  TF_Status *status = test_status();
  define_loop("power", TF_FLOAT, TF_FLOAT, multiply);
  TF_Output x = constant(F32(SCALAR, 2));
  OP("Identity", IN(ADD_GRADIENT(loop("power", 2, x, x), x)), NAMED("slope"));
  TF_Buffer *proto = TF_NewBuffer();
  TF_GraphToGraphDef(test_graph(), proto, status);
  new_graph();
  TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
  TF_GraphImportGraphDef(test_graph(), proto, options, status);
  TF_DeleteImportGraphDefOptions(options);
  TF_DeleteBuffer(proto);
  assert_ok(status);
  assert_tensor(fetch(named_output(test_graph(), "slope")), F32(SCALAR, 12));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(calls_nest),
      TEST(a_branch_has_the_gradient_of_the_way_taken),
      TEST(a_loop_has_the_gradient_of_all_its_iterations),
      TEST(integers_have_gradients_if_they_are_asked_for),
      TEST(gradients_cross_between_carried_values_and_loops),
      TEST(a_carried_value_may_grow),
      TEST(gradients_pass_through_lists),
      TEST(a_variable_in_a_loop_gets_the_sum),
      TEST(only_the_tape_follows_variables_that_change_places),
      TEST(only_the_tape_differentiates_what_cannot_be_repeated),
      TEST(failures_inside_a_function_are_named),
      TEST(gradient_functions_are_exported),
  };
  return RUN_WITH_PROBE(tests);
}
