/* TFE_Executor. */
#include "api/eager.h"
#include "eager/thread.h"

static struct executor *api_executor(TFE_Executor *executor) {
  return (struct executor *)executor;
}

TFE_Executor *TFE_NewExecutor(bool is_async, bool streaming, int in_flight_limit) {
  (void)streaming;
  return (TFE_Executor *)executor_create(is_async, in_flight_limit);
}

void TFE_DeleteExecutor(TFE_Executor *executor) {
  executor_unref(api_executor(executor));
}

bool TFE_ExecutorIsAsync(TFE_Executor *executor) {
  return executor_is_async(api_executor(executor));
}

void TFE_ExecutorWaitForAllPendingNodes(TFE_Executor *executor, TF_Status *status) {
  if (api_enter(executor, "executor", status) == TFP_OK) {
    executor_wait(api_executor(executor), own_status(status));
  }
}

void TFE_ExecutorClearError(TFE_Executor *executor) {
  executor_clear_failure(api_executor(executor));
}

void TFE_ContextSetExecutorForThread(TFE_Context *context, TFE_Executor *executor) {
  struct eager_thread *thread = thread_of(api_context(context));
  if (thread != NULL) {
    thread_set_executor(thread,
                        executor != NULL ? api_executor(executor) : api_context(context)->executor);
  }
}

TFE_Executor *TFE_ContextGetExecutorForThread(TFE_Context *context) {
  const struct eager_thread *thread = thread_of(api_context(context));
  return (TFE_Executor *)executor_ref(thread != NULL ? thread_executor(thread)
                                                     : api_context(context)->executor);
}

void TFE_ContextAsyncWait(TFE_Context *context, TF_Status *status) {
  if (api_enter(context, "context", status) == TFP_OK) {
    context_wait(api_context(context), own_status(status));
  }
}
