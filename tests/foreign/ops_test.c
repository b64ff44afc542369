/* An op library for TensorFlow. */
#include "foreign/plugins.h"

#include <pthread.h>
#include <tensorflow/c/eager/c_api.h>
#include <tensorflow/c/ops.h>

static void register_own_op(const char *name, TF_Status *status) {
  TF_OpDefinitionBuilder *op = TF_NewOpDefinitionBuilder(name);
  TF_OpDefinitionBuilderAddOutput(op, "y: int64");
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, TF_ShapeInferenceContextSetUnknownShape);
  TF_RegisterOpDefinition(op, status);
}

static int load(void **state) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  register_own_op("BeforeAnyOtherCall", status);
  TF_DeleteStatus(status);
  return load_plugin(TF_LoadLibrary, "ops");
}

static void computes_in_every_kind_of_graph(void **state) {
  (void)state;
  CHECK_OP(F32(SHAPE(2, 2), 3, 6, 9, 12), "Scale", IN(F32(SHAPE(2, 2), 1, 2, 3, 4)),
           ATTR_FLOAT("factor", 3));
  CHECK_OP(zeros(TF_FLOAT, SHAPE(0, 3)), "Scale", IN(zeros(TF_FLOAT, SHAPE(0, 3))));
  CHECK_OP(INTEGERS(TF_UINT8, SHAPE(4), 0, 0, 128, 63), "AsBytes", IN(F32(SCALAR, 1)));
  CHECK_OP(F32(SHAPE(2), 2, 4), "DoubleLater", IN(F32(SHAPE(2), 1, 2)));
}

static void waits_for_an_asynchronous_kernel(void **state) {
  (void)state;
  only_on_tfplug();
  CHECK_OP(F32(SHAPE(2), 2, 4), "DoubleAfterReturning", IN(F32(SHAPE(2), 1, 2)));
  CHECK_OP_FAILS(TF_OUT_OF_RANGE, "unlucky", "DoubleAfterReturning", IN(F32(SCALAR, 13)));
}

static void takes_an_aligned_copy_of_a_slice(void **state) {
  (void)state;
  TF_Output whole = OP("Neg", IN(fed(F32(SHAPE(3), 1, 2, 3))));
  TF_Output part = OP("Slice", IN(whole), CONSTANT(VECTOR(1)), CONSTANT(VECTOR(2)));
  assert_tensor(fetch(OP("Abs", IN(OP("Scale", IN(part))))), F32(SHAPE(2), 4, 6));
}

static void reports_failures(void **state) {
  (void)state;
  assert_error(TRY_OP("Scale", IN(F32(SCALAR, 13))).status, TF_OUT_OF_RANGE, "unlucky");
  assert_error(TRY_OP("DoubleLater", IN(F32(SCALAR, 13))).status, TF_OUT_OF_RANGE, "unlucky");
  assert_error(TRY_OP("Scale", IN(F32(SCALAR, 1)), ATTR_FLOAT("factor", -1)).status,
               TF_INVALID_ARGUMENT, "the factor is negative");
  assert_error(TRY_OP("Scale", IN(F64(SCALAR, 1))).status, TF_INVALID_ARGUMENT, "Scale");
}

static void chooses_by_label_and_priority(void **state) {
  (void)state;
  TF_Tensor *x = F32(SHAPE(2), 1, 2);
  assert_tensor(RUN_OP("Neg", IN(x)), F32(SHAPE(2), -1, -2));
  assert_tensor(RUN_OP("Neg", IN(x), ATTR_STRING("_kernel", "hundredfold")),
                F32(SHAPE(2), 100, 200));
  assert_tensor(RUN_OP("Rint", IN(x)), F32(SHAPE(2), 100, 200));
  assert_tensor(RUN_OP("Rint", IN(F64(SCALAR, 1.25))), F64(SCALAR, 1));
}

static void keeps_its_kernels_among_ops_that_could_be_fused(void **state) {
  (void)state;
  only_on_tfplug();
  TF_Output x = OP("Abs", IN(fed(F32(SHAPE(2), -1, 2))));
  TF_Output labelled = OP("Neg", IN(OP("Rint", IN(x))), ATTR_STRING("_kernel", "hundredfold"));
  assert_tensor(fetch(OP("Sqrt", IN(labelled))), F32(SHAPE(2), 100, 141.42135620117188));
}

/* The gradient of x * Neg(x) runs the Neg again. */
static void keeps_a_label_in_the_gradient_of_a_function(void **state) {
  (void)state;
  only_on_tfplug();
  assert_ok(IMPORT(LIBRARY(
      SIGNATURE("labelled", ARGUMENT("x", TF_FLOAT), RESULT("y", TF_FLOAT)),
      BODY_NODE("n", "Neg", INPUT("x"), T_FLOAT, ATTR("_kernel", pb_string(2, "hundredfold"))),
      BODY_NODE("m", "Mul", INPUT("x"), INPUT("n:y:0"), T_FLOAT), RETURN("y", "m:z:0"))));
  TF_Status *status = test_status();
  TF_Output x = fed(F32(SCALAR, 2));
  TF_Output y = OP("labelled", IN(x));
  TF_Output slope;
  TF_AddGradients(test_graph(), &y, 1, &x, 1, NULL, status, &slope);
  assert_ok(status);
  assert_tensor(fetch(slope), F32(SCALAR, 200 - 2));
}

static void forwards_only_what_nothing_else_needs(void **state) {
  (void)state;
  TF_Tensor *given = F32(SHAPE(2), 1, 2);
  TF_Output first = OP("Increment", IN(fed(given)));
  TF_Output second = OP("Increment", IN(first));
  TF_Tensor **out = FETCH_ALL(second, nth_output(first, 1), nth_output(second, 1));
  assert_tensor(out[0], F32(SHAPE(2), 3, 4));
  assert_tensor(out[1], I32(SCALAR, -1));
  assert_tensor(out[2], I32(SCALAR, 0));
  assert_tensor(given, F32(SHAPE(2), 1, 2));
  out = FETCH_ALL(first, second);
  assert_tensor(out[0], F32(SHAPE(2), 2, 3));
}

static void infers_shapes(void **state) {
  (void)state;
  TF_Output rotated = OP("Rotate", IN(placeholder(TF_FLOAT, SHAPE(2, -1, 5))));
  assert_static_shape(rotated, SHAPE(-1, 5, 4));
  assert_static_shape(nth_output(rotated, 1), SCALAR);
  rotated = OP("Rotate", IN(placeholder(TF_INT32, SHAPE(-1, 7))));
  assert_static_shape(rotated, SHAPE(7, -1));
  assert_static_shape(nth_output(rotated, 1), SHAPE(7));
  assert_static_shape(OP("Rotate", IN(placeholder(TF_FLOAT, ANY_SHAPE))), SHAPE(-1, -1, -1));
  assert_static_shape(OP("AsBytes", IN(placeholder(TF_FLOAT, SCALAR))), ANY_SHAPE);
  TF_Status *status = test_status();
  TRY_ADD_OP(status, "Rotate", IN(placeholder(TF_FLOAT, SHAPE(2))));
  assert_error(status, TF_INVALID_ARGUMENT, "at least");
  TRY_ADD_OP(status, "Rotate", IN(placeholder(TF_FLOAT, SHAPE(1, 1, 1, 1, 1))));
  assert_error(status, TF_INVALID_ARGUMENT, "at most");
}

static void tells_a_kernel_about_its_node(void **state) {
  (void)state;
  assert_ok(IMPORT(LIBRARY(unary_function("callee", "Neg", "y")), PRODUCER(1000)));
  TF_Output parts = OP("Unpack", IN(fed(F32(SHAPE(2), 1, 2))), ATTR_INT("num", 2), NAMED("parts"));
  TF_Output report =
      OP("Report", IN(fed(F64(SCALAR, 2.5))), LIST(IN(nth_output(parts, 1)), IN(parts)),
         ATTR_FUNCTION("f", "callee"), ATTR_TENSOR("tensor", F32(SCALAR, 8)),
         ATTR_SHAPE("shape", SHAPE(2, 3)), NAMED("reporter"));
  TF_Tensor **out = FETCH_ALL(report, nth_output(report, 1), nth_output(report, 2));
  assert_string_equal(string_at(out[0], 0),
                      "reporter reals callee 10 2 5000000000 1 1 sem [2,3] 8 !3 !3 !5 !3 5,0 6 1.5 "
                      "1 9 cde !3 2/5 -1/10 3/-1 -1/2 -1/-1 !3 ");
  assert_string_equal(
      string_at(out[1], 0),
      "3>3 1>7 1010 1-3 !3 2.5 !11 !3 !11 reporter /job:localhost/replica:0/task:0/device:CPU:0 "
      "parts:1 localhost 0 0 1000 !9 callee 1");
  assert_true(value_at(fetch(nth_output(report, 2)), 0) != value_at(out[2], 0));
}

static void changes_variables(void **state) {
  (void)state;
  TF_Output variable = float_variable("weights", SHAPE(2), "");
  TF_Output read = read_floats(variable);
  TF_Output update = OP("AddThrice", IN(variable), CONSTANT(F32(SHAPE(2), 1, 10)));
  RUN_TARGETS(OP("Store", IN(variable), CONSTANT(F32(SHAPE(2), 1, 2))));
  TF_Tensor *before = fetch(read);
  for (int i = 1; i < 6; i++) {
    RUN_TARGETS(update);
    assert_tensor(fetch(read), F32(SHAPE(2), 1 + 3 * i, 2 + 30 * i));
  }
  assert_tensor(before, F32(SHAPE(2), 1, 2));
  TF_Tensor *proto = fetch(OP("DescribeHandle", IN(variable)));
  assert_true(pb_contains((struct pb){TF_TensorData(proto), TF_TensorByteSize(proto)},
                          pb_string(3, "weights")));
}

/* TensorFlow aborts. */
static void refuses_values_that_do_not_fit_a_variable(void **state) {
  (void)state;
  only_on_tfplug();
  TF_Output variable = float_variable("weights", SHAPE(2), "");
  TF_Output update = OP("AddThrice", IN(variable), CONSTANT(F32(SHAPE(3), 1)));
  TF_Output store = OP("Store", IN(variable), CONSTANT(F32(SHAPE(3), 1)));
  assert_error(try_run(NULL, 0, &update, 1).status, TF_FAILED_PRECONDITION, "has no value");
  RUN_TARGETS(OP("Store", IN(variable), CONSTANT(F32(SHAPE(2), 1, 2))));
  assert_error(try_run(NULL, 0, &update, 1).status, TF_INVALID_ARGUMENT, "shape");
  assert_error(try_run(NULL, 0, &store, 1).status, TF_INVALID_ARGUMENT, "shape");
  assert_tensor(fetch(read_floats(variable)), F32(SHAPE(2), 1, 2));
}

static void changes_reference_variables(void **state) {
  (void)state;
  TF_Output variable =
      OP("VariableV2", ATTR_TYPE("dtype", TF_FLOAT), ATTR_SHAPE("shape", SHAPE(2)));
  RUN_TARGETS(OP("Assign", IN(variable), CONSTANT(F32(SHAPE(2), 0))));
  TF_Output stored = OP("StoreByReference", IN(variable), FED(F32(SHAPE(2), 1, 2)));
  TF_Output added = OP("AddByReference", IN(stored), CONSTANT(F32(SHAPE(2), 10, 20)));
  assert_tensor(fetch(OP("Neg", IN(added))), F32(SHAPE(2), -11, -22));
  assert_tensor(fetch(variable), F32(SHAPE(2), 11, 22));
}

/* TensorFlow's own op makes a kind of variable that its TF_DestroyTemporaryVariable does not find.
 */
static void takes_a_temporary_variable(void **state) {
  (void)state;
  only_on_tfplug();
  TF_Output variable = OP("TemporaryVariable", ATTR_TYPE("dtype", TF_FLOAT),
                          ATTR_SHAPE("shape", SCALAR), ATTR_STRING("var_name", "scratch"));
  TF_Output assigned = OP("Assign", IN(variable), CONSTANT(F32(SCALAR, 4)));
  assert_tensor(fetch(OP("TakeTemporary", IN(assigned))), F32(SCALAR, 4));
}

struct mover {
  TF_Session *session;
  const TF_Operation *op;
  int times;
};

static void *keep_moving(void *argument) {
  const struct mover *mover = argument;
  TF_Status *status = TF_NewStatus();
  for (int i = 0; i < mover->times; i++) {
    TF_SessionRun(mover->session, NULL, NULL, NULL, 0, NULL, NULL, 0, &mover->op, 1, NULL, status);
  }
  TF_DeleteStatus(status);
  return NULL;
}

static void locks_variables_in_one_order(void **state) {
  (void)state;
  TF_Output a = float_variable("a", SCALAR, "");
  TF_Output b = float_variable("b", SCALAR, "");
  RUN_TARGETS(OP("Store", IN(a), CONSTANT(F32(SCALAR, 0))),
              OP("Store", IN(b), CONSTANT(F32(SCALAR, 0))));
  struct mover there = {test_session(), OP("MoveOne", IN(a), IN(b)).oper, 3000};
  struct mover back = {test_session(), OP("MoveOne", IN(b), IN(a)).oper, 2000};
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, keep_moving, &there), 0);
  keep_moving(&back);
  pthread_join(thread, NULL);
  assert_tensor(fetch(read_floats(a)), F32(SCALAR, -1000));
  assert_tensor(fetch(read_floats(b)), F32(SCALAR, 1000));
}

static TF_Output stacked(TF_Output list) {
  return OP("TensorListStack", IN(list), CONSTANT(VECTOR(2)), ATTR_TYPE("element_dtype", TF_FLOAT));
}

static void computes_on_lists(void **state) {
  (void)state;
  TF_Output list =
      OP("TensorListFromTensor", IN(fed(F32(SHAPE(2, 2), 1, 2, 3, 4))), CONSTANT(VECTOR(2)));
  assert_tensor(fetch(stacked(OP("ZeroList", IN(list)))), zeros(TF_FLOAT, SHAPE(2, 2)));
  assert_tensor(fetch(stacked(OP("AddLists", IN(list), IN(list)))), F32(SHAPE(2, 2), 2, 4, 6, 8));
}

static void runs_eagerly(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_Context *context = TFE_NewContext(options, status);
  TFE_TensorHandle *value = TFE_NewTensorHandle(F32(SHAPE(2), 1, 2), status);
  const char *const names[] = {"Scale", "DoubleLater"};
  for (int i = 0; i < 2; i++) {
    TFE_Op *op = TFE_NewOp(context, names[i], status);
    TFE_OpAddInput(op, value, status);
    TFE_DeleteTensorHandle(value);
    TFE_Execute(op, &value, &(int){1}, status);
    assert_ok(status);
    TFE_DeleteOp(op);
  }
  assert_tensor(test_own(TFE_TensorHandleResolve(value, status)), F32(SHAPE(2), 4, 8));
  TFE_DeleteTensorHandle(value);
  TFE_DeleteContext(context);
  TFE_DeleteContextOptions(options);
}

static void lists_its_ops(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Library *library = TF_LoadLibrary(plugin_path("ops"), status);
  assert_ok(status);
  TF_Buffer own = TF_GetOpList(library);
  TF_Buffer *all = TF_GetAllOpList();
  assert_true(pb_contains(pb_of(&own), pb_string(1, "Scale")));
  assert_false(pb_contains(pb_of(&own), pb_string(1, "Neg")));
  assert_true(pb_contains(pb_of(all), pb_string(1, "Scale")));
  assert_true(pb_contains(pb_of(all), pb_string(1, "Neg")));
  assert_false(pb_contains(pb_of(all), pb_string(1, "Abandoned")));
  TF_DeleteBuffer(all);
  TF_DeleteLibraryHandle(library);

  TF_Buffer *def = test_buffer();
  TF_GraphGetOpDef(test_graph(), "Described", def, status);
  for (int flag = 16; flag <= 19; flag++) {
    assert_true(pb_contains(pb_of(def), pb_int(flag, 1)));
  }
  assert_true(pb_contains(pb_of(def), PB_MESSAGE(8, pb_int(1, 99999), pb_string(2, "use Scale"))));
}

static void takes_ops_from_the_program(void **state) {
  (void)state;
  TF_Status *status = test_status();
  register_own_op("Homemade", status);
  assert_ok(status);
  assert_int_equal(TF_OperationOutputType(OP("BeforeAnyOtherCall", NOTHING)), TF_INT64);
  assert_int_equal(TF_OperationOutputType(OP("Homemade", NOTHING)), TF_INT64);
}

static void refuses_bad_definitions(void **state) {
  (void)state;
  only_on_tfplug();
  TF_Status *status = test_status();
  TF_RegisterOpDefinition(TF_NewOpDefinitionBuilder("Homemade"), status);
  assert_error(status, TF_ALREADY_EXISTS, "Homemade");
  TF_OpDefinitionBuilder *op = TF_NewOpDefinitionBuilder("Malformed");
  TF_OpDefinitionBuilderAddInput(op, "x: Undeclared");
  TF_RegisterOpDefinition(op, status);
  assert_error(status, TF_INVALID_ARGUMENT, "Undeclared");
}

static void says_when_there_is_no_library(void **state) {
  (void)state;
  TF_Status *status = test_status();
  assert_null(TF_LoadLibrary(plugin_path("absent"), status));
  assert_error(status, TF_NOT_FOUND, "absent_plugin.so");
  assert_null(TF_LoadLibrary("libabsent.so", status));
  assert_error(status, TF_NOT_FOUND, "libabsent.so");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(computes_in_every_kind_of_graph),
      TEST(waits_for_an_asynchronous_kernel),
      TEST(takes_an_aligned_copy_of_a_slice),
      TEST(reports_failures),
      TEST(chooses_by_label_and_priority),
      TEST(keeps_its_kernels_among_ops_that_could_be_fused),
      TEST(keeps_a_label_in_the_gradient_of_a_function),
      TEST(forwards_only_what_nothing_else_needs),
      TEST(infers_shapes),
      TEST(tells_a_kernel_about_its_node),
      TEST(changes_variables),
      TEST(changes_reference_variables),
      TEST(takes_a_temporary_variable),
      TEST(refuses_values_that_do_not_fit_a_variable),
      TEST(locks_variables_in_one_order),
      TEST(computes_on_lists),
      TEST(runs_eagerly),
      TEST(lists_its_ops),
      TEST(takes_ops_from_the_program),
      TEST(refuses_bad_definitions),
      TEST(says_when_there_is_no_library),
  };
  return cmocka_run_group_tests(tests, load, NULL);
}
