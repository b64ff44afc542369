/* Functions and variables. */
#include "eager/ops.h"

static void add_unary(const char *name, const char *type) {
  TF_Output x = placeholder(TF_FLOAT, ANY_SHAPE);
  add_function(name, PORTS(x), PORTS(OP(type, IN(x))));
}

static void remove_function(const char *name) {
  TF_Status *status = test_status();
  TFE_ContextRemoveFunction(test_context(), name, status);
  assert_ok(status);
}

static void a_function_takes_any_shape_and_calls_others(void **state) {
  (void)state;
  add_unary("square", "Square");
  TF_Output a = placeholder(TF_FLOAT, ANY_SHAPE);
  TF_Output b = placeholder(TF_FLOAT, ANY_SHAPE);
  add_function("pair", PORTS(a, b), PORTS(OP("AddV2", IN(OP("square", IN(a))), IN(b)), b));
  const struct dims shapes[] = {SCALAR, SHAPE(3), SHAPE(5), SHAPE(2, 2), SHAPE(3)};
  for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
    handle x = on_host(F32(shapes[i], 3));
    struct execution *pair = execute(NEW_OP("pair", USE(x), IN(F32(SCALAR, 1))));
    assert_tensor(resolve(accepted(pair)), F32(shapes[i], 10));
    assert_tensor(resolve(pair->out[1]), F32(SCALAR, 1));
    assert_tensor(resolve(x), F32(shapes[i], 3));
  }
  assert_error(FAILURE_OF("square", IN(I32(SCALAR, 1))), TF_INVALID_ARGUMENT, "int32");
  assert_error(FAILURE_OF("pair", IN(F32(SHAPE(2), 1)), IN(F32(SHAPE(3), 1))), TF_INVALID_ARGUMENT,
               "[3]");
}

static void ops_call_functions(void **state) {
  (void)state;
  add_unary("square", "Square");
  add_unary("negate", "Neg");
  TF_Output arg = placeholder(TF_FLOAT, SCALAR);
  add_function("is_small", PORTS(arg), PORTS(OP("Less", IN(arg), CONSTANT(F32(SCALAR, 50)))));
  handle x = on_host(F32(SCALAR, 3));
  assert_tensor(resolve(EAGER("StatefulPartitionedCall", LIST(USE(x)), ATTR_TYPES("Tout", TF_FLOAT),
                              ATTR_FUNCTION("f", "negate"))),
                F32(SCALAR, -3));
  for (int taken = 0; taken < 2; taken++) {
    handle y =
        EAGER("If", IN(BOOLS(SCALAR, taken)), LIST(USE(x)), ATTR_TYPES("Tout", TF_FLOAT),
              ATTR_FUNCTION("then_branch", "square"), ATTR_FUNCTION("else_branch", "negate"));
    assert_tensor(resolve(y), F32(SCALAR, taken ? 9 : -3));
  }
  assert_tensor(resolve(EAGER("While", LIST(USE(x)), ATTR_FUNCTION("cond", "is_small"),
                              ATTR_FUNCTION("body", "square"))),
                F32(SCALAR, 81));
  assert_error(FAILURE_OF("PartitionedCall", LIST(USE(x)), ATTR_TYPES("Tout", TF_FLOAT),
                          ATTR_FUNCTION("f", "absent")),
               TF_NOT_FOUND, "absent");
}

static TF_Function *unary_function(const char *name, const char *type) {
  TF_Output x = placeholder(TF_FLOAT, ANY_SHAPE);
  TF_Output y = OP(type, IN(x));
  TF_Function *function = TF_GraphToFunction(test_graph(), name, 0, -1, NULL, 1, &x, 1, &y, NULL,
                                             NULL, NULL, test_status());
  new_graph();
  return function;
}

static TF_Status *add_and_delete(TF_Function *function) {
  TF_Status *status = test_status();
  TFE_ContextAddFunction(test_context(), function, status);
  TF_DeleteFunction(function);
  return status;
}

static void a_removed_function_can_be_defined_anew(void **state) {
  (void)state;
  assert_ok(add_and_delete(unary_function("f", "Neg")));
  assert_tensor(resolve(EAGER("f", IN(F32(SCALAR, 3)))), F32(SCALAR, -3));
  assert_ok(wait_for_context());
  remove_function("f");
  assert_false(TFE_ContextHasFunction(test_context(), "f"));
  TF_Status *status = test_status();
  assert_null(TFE_NewOp(test_context(), "f", status));
  assert_error(status, TF_NOT_FOUND, "no function");
  TFE_ContextRemoveFunction(test_context(), "f", status);
  assert_error(status, TF_INVALID_ARGUMENT, "'f'");
  assert_ok(add_and_delete(unary_function("f", "Square")));
  assert_tensor(resolve(EAGER("f", IN(F32(SCALAR, 3)))), F32(SCALAR, 9));
}

static void a_function_stays_until_removed_as_often_as_added(void **state) {
  (void)state;
  assert_ok(add_and_delete(unary_function("f", "Neg")));
  TF_Status *status = test_status();
  TF_Buffer *proto = TF_NewBuffer();
  TFE_ContextGetFunctionDef(test_context(), "f", proto, status);
  TFE_ContextAddFunctionDef(test_context(), proto->data, proto->length, status);
  TF_DeleteBuffer(proto);
  assert_ok(status);
  remove_function("f");
  assert_true(TFE_ContextHasFunction(test_context(), "f"));
  assert_error(add_and_delete(unary_function("f", "Square")), TF_INVALID_ARGUMENT, "'f'");
  assert_error(add_and_delete(unary_function("Neg", "Square")), TF_INVALID_ARGUMENT, "is an op");
  assert_tensor(resolve(EAGER("f", IN(F32(SCALAR, 3)))), F32(SCALAR, -3));
}

static handle variable_named(const char *name, int ordinal) {
  return EAGER("VarHandleOp", ATTR_STRING("shared_name", name), ATTR_TYPE("dtype", TF_FLOAT),
               ATTR_SHAPE("shape", ANY_SHAPE), ON_DEVICE(cpu(ordinal)));
}

static bool is_initialized(handle variable) {
  return value_at(resolve(EAGER("VarIsInitializedOp", USE(variable))), 0) != 0;
}

static void a_variable_is_known_by_its_name_and_device(void **state) {
  (void)state;
  use_cpus(2);
  handle v = variable_named("v", 1);
  assert_false(is_initialized(v));
  assert_error(FAILURE_OF("ReadVariableOp", USE(v), ATTR_TYPE("dtype", TF_FLOAT)),
               TF_FAILED_PRECONDITION, "'v'");
  EAGER("AssignVariableOp", USE(v), IN(F32(SHAPE(2), 1, 2)));
  handle before = value_of(v);
  EAGER("AssignAddVariableOp", USE(variable_named("v", 1)), IN(F32(SHAPE(2), 10)));
  assert_tensor(resolve(value_of(v)), F32(SHAPE(2), 11, 12));
  assert_tensor(resolve(before), F32(SHAPE(2), 1, 2));
  assert_string_equal(device_of(before), cpu(1));
  assert_false(is_initialized(variable_named("v", 0)));
  assert_false(is_initialized(variable_named("w", 1)));
  assert_error(FAILURE_OF("ReadVariableOp", USE(v), ATTR_TYPE("dtype", TF_INT32)),
               TF_INVALID_ARGUMENT, "int32");
  EAGER("DestroyResourceOp", USE(v));
  assert_false(is_initialized(v));
}

/* Repeated calls compile a variable's value in, and must notice when it changes. */
static void a_function_sees_the_latest_value_of_each_variable(void **state) {
  (void)state;
  TF_Output weights = placeholder(TF_RESOURCE, SCALAR);
  TF_Output x = placeholder(TF_FLOAT, ANY_SHAPE);
  add_function("apply", PORTS(weights, x),
               PORTS(OP("MatMul", IN(x), IN(read_variable(weights, TF_FLOAT)))));
  handle variables[2];
  double values[] = {1, 2};
  for (int i = 0; i < 2; i++) {
    variables[i] = new_variable(test_format("w%d", i), on_host(F32(SHAPE(2, 2), values[i])));
  }
  handle ones = on_host(F32(SHAPE(1, 2), 1));
  for (int step = 0; step < 60; step++) {
    int64_t which = random_int(0, 1);
    if (random_int(0, 5) == 0) {
      EAGER("AssignAddVariableOp", USE(variables[which]), IN(F32(SHAPE(2, 2), 1)));
      values[which]++;
    }
    assert_tensor(resolve(EAGER("apply", USE(variables[which]), USE(ones))),
                  F32(SHAPE(1, 2), 2 * values[which]));
  }
}

static void threads_call_one_function_that_updates_a_variable(void **state) {
  (void)state;
  enum { THREADS = 6 };
  TF_Output counter = placeholder(TF_RESOURCE, SCALAR);
  TF_Output update = OP("AssignAddVariableOp", IN(counter), CONSTANT(F32(SCALAR, 1)));
  add_function(
      "count", PORTS(counter),
      PORTS(OP("ReadVariableOp", IN(counter), ATTR_TYPE("dtype", TF_FLOAT), AFTER(update))));
  handle v = new_variable("v", on_host(F32(SCALAR, 0)));
  struct errand *errands[THREADS];
  for (int i = 0; i < THREADS; i++) {
    errands[i] = start_op(NEW_OP("count", USE(v)));
  }
  for (int i = 0; i < THREADS; i++) {
    assert_in_range(value_at(resolve(accepted(finish_op(errands[i]))), 0), 1, THREADS);
  }
  assert_tensor(resolve(value_of(v)), F32(SCALAR, THREADS));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SYNC_AND_ASYNC(a_function_takes_any_shape_and_calls_others),
      SYNC_AND_ASYNC(ops_call_functions),
      SYNC_AND_ASYNC(a_removed_function_can_be_defined_anew),
      TEST(a_function_stays_until_removed_as_often_as_added),
      SYNC_AND_ASYNC(a_variable_is_known_by_its_name_and_device),
      SYNC_AND_ASYNC(a_function_sees_the_latest_value_of_each_variable),
      SYNC_AND_ASYNC(threads_call_one_function_that_updates_a_variable),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
