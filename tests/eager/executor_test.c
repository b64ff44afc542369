/* Executors, failures in the background, and cancellation. A Recv holds an executor up until the
 * test sends to it. */
#include "eager/ops.h"

#include <pthread.h>
#include <stdatomic.h>

#define GATE                                                                                       \
  ATTR_STRING("tensor_name", "gate"), ATTR_STRING("send_device", cpu(0)),                          \
      ATTR_STRING("recv_device", cpu(0)), ATTR_INT("send_device_incarnation", 1)

static TFE_Op *new_gate(void) {
  return NEW_OP("Recv", ATTR_TYPE("tensor_type", TF_FLOAT), GATE);
}

/* Another thread has the context's own executor, which is synchronous. */
static void open_gate(TF_Tensor *value) {
  accepted(finish_op(start_op(NEW_OP("Send", IN(value), GATE))));
}

static void delete_executor(void *executor) {
  TFE_DeleteExecutor(executor);
}

/* It ends after the context. */
static TFE_Executor *use_async_executor(int limit) {
  TFE_Executor *executor = test_defer(delete_executor, TFE_NewExecutor(true, false, limit));
  TFE_ContextSetExecutorForThread(test_context(), executor);
  return executor;
}

static TF_Status *wait_for(TFE_Executor *executor) {
  TF_Status *status = test_status();
  TFE_ExecutorWaitForAllPendingNodes(executor, status);
  return status;
}

static TF_Status *outcome_of(handle value) {
  TF_Status *status = test_status();
  TFE_TensorHandleGetStatus(value, status);
  return status;
}

static void ops_return_at_once_and_run_in_order(void **state) {
  (void)state;
  TFE_Executor *executor = use_async_executor(0);
  TFE_Executor *current =
      test_defer(delete_executor, TFE_ContextGetExecutorForThread(test_context()));
  assert_true(TFE_ExecutorIsAsync(current));
  handle v = new_variable("v", accepted(execute(new_gate())));
  for (int i = 0; i < 10; i++) {
    EAGER("AssignAddVariableOp", USE(v), USE(value_of(v)));
  }
  handle result = value_of(v);
  assert_int_equal(TFE_TensorHandleDataType(result), TF_FLOAT);
  open_gate(F32(SCALAR, 3));
  assert_ok(wait_for(executor));
  assert_tensor(resolve(result), F32(SCALAR, 3 * 1024));
}

static void another_thread_waits_for_a_pending_input(void **state) {
  (void)state;
  use_async_executor(0);
  struct errand *user = start_op(NEW_OP("Neg", USE(accepted(execute(new_gate())))));
  pause_briefly();
  assert_false(has_returned(user));
  open_gate(F32(SHAPE(2), 1, 2));
  assert_tensor(resolve(accepted(finish_op(user))), F32(SHAPE(2), -1, -2));
}

struct submitter {
  TFE_Executor *executor;
  TFE_Op *ops[3];
  struct execution *execution;
  atomic_int submitted;
};

static void *submit_all(void *argument) {
  struct submitter *submitter = argument;
  TFE_ContextSetExecutorForThread(test_context(), submitter->executor);
  for (int i = 0; i < 3; i++) {
    TFE_Execute(submitter->ops[i], &submitter->execution->out[i], &(int){1},
                submitter->execution->status);
    submitter->submitted++;
  }
  return NULL;
}

static void the_limit_holds_the_caller_back(void **state) {
  (void)state;
  struct submitter submitter = {
      test_defer(delete_executor, TFE_NewExecutor(true, false, 2)),
      {new_gate(), NEW_OP("Neg", IN(F32(SCALAR, 1))), NEW_OP("Neg", IN(F32(SCALAR, 2)))},
      new_execution()};
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, submit_all, &submitter), 0);
  do {
    pause_briefly();
  } while (submitter.submitted < 2);
  pause_briefly();
  int before_opening = submitter.submitted;
  open_gate(F32(SCALAR, 0));
  pthread_join(thread, NULL);
  assert_int_equal(before_opening, 2);
  assert_tensor(resolve(submitter.execution->out[2]), F32(SCALAR, -2));
}

static void a_failure_poisons_what_follows_until_it_is_cleared(void **state) {
  (void)state;
  TFE_Executor *executor = use_async_executor(0);
  handle v = new_variable("v", on_host(F32(SCALAR, 7)));
  handle good = accepted(execute(new_gate()));
  handle bad = EAGER("AddV2", USE(good), IN(F32(SHAPE(3), 1)));
  handle dependent = EAGER("Neg", USE(bad));
  EAGER("AssignVariableOp", USE(v), USE(dependent));
  open_gate(F32(SHAPE(2), 1));

  TF_Status *status = test_status();
  assert_null(TFE_TensorHandleResolve(dependent, status));
  assert_error(status, TF_INVALID_ARGUMENT, "AddV2");
  assert_int_equal(TFE_TensorHandleNumDims(bad, status), -1);
  assert_error(status, TF_INVALID_ARGUMENT, "AddV2");
  assert_error(wait_for(executor), TF_INVALID_ARGUMENT, "AddV2");
  assert_error(wait_for(executor), TF_INVALID_ARGUMENT, "AddV2");
  assert_error(execute(NEW_OP("Neg", USE(good)))->status, TF_INVALID_ARGUMENT, "AddV2");

  TFE_ExecutorClearError(executor);
  assert_ok(wait_for(executor));
  assert_tensor(resolve(EAGER("Neg", USE(good))), F32(SHAPE(2), -1));
  assert_tensor(resolve(value_of(v)), F32(SCALAR, 7));
  assert_error(outcome_of(bad), TF_INVALID_ARGUMENT, "AddV2");
  assert_error(FAILURE_OF("Neg", USE(bad)), TF_INVALID_ARGUMENT, "AddV2");
}

static void a_failure_stays_with_its_executor(void **state) {
  (void)state;
  TFE_Executor *executor = use_async_executor(0);
  handle bad = EAGER("AddV2", IN(F32(SHAPE(2), 1)), IN(F32(SHAPE(3), 1)));
  assert_error(wait_for(executor), TF_INVALID_ARGUMENT, "AddV2");
  assert_ok(finish_op(start_op(NEW_OP("Neg", IN(F32(SCALAR, 1)))))->status);
  assert_error(finish_op(start_op(NEW_OP("Neg", USE(bad))))->status, TF_INVALID_ARGUMENT, "AddV2");
  assert_error(wait_for_context(), TF_INVALID_ARGUMENT, "AddV2");
  assert_ok(wait_for_context());
}

static void an_op_can_be_cancelled_before_or_while_it_runs(void **state) {
  (void)state;
  TFE_Op *gate = new_gate();
  TFE_CancellationManager *manager = make_cancellable(gate);
  struct errand *waiting = start_op(gate);
  pause_briefly();
  TFE_CancellationManagerStartCancel(manager);
  assert_error(settled(finish_op(waiting)), TF_CANCELLED, "cancelled");
  TFE_Op *late = NEW_OP("Neg", IN(F32(SCALAR, 1)));
  TFE_OpSetCancellationManager(late, manager, test_status());
  assert_error(settled(execute(late)), TF_CANCELLED, "cancelled");
  assert_ok(FAILURE_OF("Neg", IN(F32(SCALAR, 1))));
}

static void an_endless_loop_can_be_cancelled(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SCALAR);
  add_function("negate", PORTS(x), PORTS(OP("Neg", IN(x))));
  x = placeholder(TF_FLOAT, SCALAR);
  add_function("is_small", PORTS(x), PORTS(OP("Less", IN(x), CONSTANT(F32(SCALAR, 2)))));
  TFE_Op *loop = NEW_OP("While", LIST(IN(F32(SCALAR, 1))), ATTR_FUNCTION("cond", "is_small"),
                        ATTR_FUNCTION("body", "negate"));
  TFE_CancellationManager *manager = make_cancellable(loop);
  struct errand *looping = start_op(loop);
  pause_briefly();
  TFE_CancellationManagerStartCancel(manager);
  assert_error(settled(finish_op(looping)), TF_CANCELLED, "cancelled");
}

static void count_call(void *count) {
  ++*(int *)count;
}

static void a_manager_calls_each_callback_that_is_left_once(void **state) {
  (void)state;
  TFE_CancellationManager *manager = make_cancellable(NEW_OP("NoOp", NOTHING));
  int calls[3] = {0};
  TFE_CancellationToken tokens[3];
  for (int i = 0; i < 3; i++) {
    tokens[i] = TFE_CancellationManagerGetToken(manager);
    assert_true(TFE_CancellationManagerRegisterCallback(
        manager, tokens[i], &(TFE_CancelCallback){count_call, &calls[i]}, "count"));
  }
  assert_true(TFE_CancellationManagerDeregisterCallback(manager, tokens[1]));
  assert_false(TFE_CancellationManagerIsCancelled(manager));
  TFE_CancellationManagerStartCancel(manager);
  TFE_CancellationManagerStartCancel(manager);
  assert_true(TFE_CancellationManagerIsCancelled(manager));
  assert_false(TFE_CancellationManagerIsCancelling(manager));
  assert_false(TFE_CancellationManagerTryDeregisterCallback(manager, tokens[0]));
  assert_false(TFE_CancellationManagerRegisterCallback(
      manager, TFE_CancellationManagerGetToken(manager),
      &(TFE_CancelCallback){count_call, &calls[1]}, "late"));
  assert_memory_equal(calls, ((int[]){1, 0, 1}), sizeof calls);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_manager_calls_each_callback_that_is_left_once),
      TEST(a_failure_stays_with_its_executor),
      TEST(ops_return_at_once_and_run_in_order),
      TEST(another_thread_waits_for_a_pending_input),
      TEST(the_limit_holds_the_caller_back),
      TEST(a_failure_poisons_what_follows_until_it_is_cleared),
      SYNC_AND_ASYNC(an_op_can_be_cancelled_before_or_while_it_runs),
      SYNC_AND_ASYNC(an_endless_loop_can_be_cancelled),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
