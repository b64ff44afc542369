/* One piece of code that runs eagerly or traces a function. */
#include "api/protos.h"

#include <tensorflow/c/eager/c_api_unified_experimental.h>

static void delete_tensor(void *tensor) {
  TF_DeleteAbstractTensor(tensor);
}

static void delete_context(void *context) {
  TF_DeleteExecutionContext(context);
}

static TF_ExecutionContext *eager_context(void) {
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TF_ExecutionContext *context = TF_NewEagerExecutionContext(options, test_status());
  TFE_DeleteContextOptions(options);
  return test_defer(delete_context, context);
}

static TF_ExecutionContext *tracing_context(const char *name) {
  TF_Status *status = test_status();
  TF_SetTracingImplementation("graphdef", status);
  assert_ok(status);
  return TF_CreateFunction(name, status);
}

static TF_AbstractTensor *eager_value(TF_Tensor *tensor) {
  TF_Status *status = test_status();
  return test_defer(delete_tensor, TF_CreateAbstractTensorFromEagerTensor(
                                       TFE_NewTensorHandle(tensor, status), status));
}

static TF_Tensor *value_of(TF_AbstractTensor *tensor) {
  TF_Status *status = test_status();
  return test_own(TFE_TensorHandleResolve(TF_AbstractTensorGetEagerTensor(tensor, status), status));
}

static TF_AbstractTensor *apply(TF_ExecutionContext *context, const char *type,
                                TF_AbstractTensor *a, TF_AbstractTensor *b, TF_Status *status) {
  TF_AbstractOp *op = TF_NewAbstractOp(context);
  TF_AbstractOpSetOpType(op, type, status);
  assert_ok(status);
  if (TF_ExecutionContextGetTFEContext(context, status) == NULL) {
    TF_AbstractOpSetOpName(op, "step", status);
    assert_ok(status);
  }
  TF_OutputList *outputs = TF_NewOutputList();
  TF_OutputListSetNumOutputs(outputs, 1, status);
  TF_ExecuteOperation(op, 2, (TF_AbstractTensor *[]){a, b}, outputs, status);
  TF_AbstractTensor *result =
      TF_GetCode(status) == TF_OK ? test_defer(delete_tensor, TF_OutputListGet(outputs, 0)) : NULL;
  TF_DeleteOutputList(outputs);
  TF_DeleteAbstractOp(op);
  return result;
}

/* (a + b) * a */
static TF_AbstractTensor *formula(TF_ExecutionContext *context, TF_AbstractTensor *a,
                                  TF_AbstractTensor *b) {
  TF_Status *status = test_status();
  TF_AbstractTensor *result =
      apply(context, "Mul", apply(context, "AddV2", a, b, status), a, status);
  assert_ok(status);
  return result;
}

static TF_AbstractTensor *parameter(TF_ExecutionContext *context) {
  return test_defer(delete_tensor, TF_AddFunctionParameter(context, TF_FLOAT, (TF_Shape){-1, NULL},
                                                           test_status()));
}

static void the_same_code_runs_and_traces(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_ExecutionContext *eager = eager_context();
  TF_AbstractTensor *two = eager_value(F32(SCALAR, 2));
  TF_AbstractTensor *five = eager_value(F32(SCALAR, 5));
  assert_tensor(value_of(formula(eager, two, five)), F32(SCALAR, 14));

  TF_ExecutionContext *tracing = tracing_context("formula");
  TF_AbstractTensor *a = parameter(tracing);
  TF_AbstractTensor *b = parameter(tracing);
  TF_OutputList *results = TF_NewOutputList();
  TF_OutputListPushBack(results, formula(tracing, a, b), status);
  assert_int_equal(TF_OutputListNumOutputs(results), 1);
  TF_AbstractFunction *function = TF_FinalizeFunction(tracing, results, status);
  TF_DeleteOutputList(results);
  assert_ok(status);
  TF_ExecutionContextRegisterFunction(eager, function, status);
  TF_DeleteAbstractFunction(function);
  assert_tensor(value_of(apply(eager, "formula", five, two, status)), F32(SCALAR, 35));
}

static void the_two_kinds_do_not_mix(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_ExecutionContext *eager = eager_context();
  TF_ExecutionContext *tracing = test_defer(delete_context, tracing_context("f"));
  TF_AbstractTensor *traced = parameter(tracing);
  TF_AbstractTensor *value = eager_value(F32(SCALAR, 1));
  TF_AbstractTensorGetEagerTensor(traced, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "no value");
  TF_AddFunctionParameter(eager, TF_FLOAT, (TF_Shape){0, NULL}, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "eager");
  apply(tracing, "AddV2", traced, value, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "eager tensor");
  TF_SetTracingImplementation("pencil", status);
  assert_refused(status, TF_INVALID_ARGUMENT, "pencil");
  only_on_tfplug();
  apply(eager, "AddV2", traced, value, status);
  assert_error(status, TF_INVALID_ARGUMENT, "no value");
}

static void a_traced_op_is_described_in_order(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_AbstractOp *op = TF_NewAbstractOp(test_defer(delete_context, tracing_context("f")));
  TF_AbstractOpSetAttrType(op, "dtype", TF_FLOAT, status);
  assert_refused(status, TF_FAILED_PRECONDITION, "first");
  TF_AbstractOpSetOpType(op, "Placeholder", status);
  TF_AbstractOpSetOpName(op, "x", status);
  TF_AbstractOpSetAttrType(op, "dtype", TF_FLOAT, status);
  assert_ok(status);
  TF_AbstractOpSetOpType(op, "Const", status);
  assert_refused(status, TF_FAILED_PRECONDITION, "already");
  TF_AbstractOpSetOpName(op, "y", status);
  assert_refused(status, TF_FAILED_PRECONDITION, "once");
  TF_DeleteAbstractOp(op);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(the_same_code_runs_and_traces),
      TEST(the_two_kinds_do_not_mix),
      TEST(a_traced_op_is_described_in_order),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
