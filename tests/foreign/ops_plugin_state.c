/* Ops on variables and lists. */
#include "registration.h"

#include <string.h>

static void copy(TF_OpKernelContext *context, TF_Tensor *source, TF_Tensor *target) {
  (void)context;
  memcpy(TF_TensorData(target), TF_TensorData(source), TF_TensorByteSize(source));
  TF_DeleteTensor(source);
  TF_DeleteTensor(target);
}

static void store(void *state, TF_OpKernelContext *context) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  TF_AssignVariable(context, 0, 1, true, copy, status);
  conclude(context, status);
}

static void add_multiple(TF_OpKernelContext *context, TF_Tensor *variable, TF_Tensor *value,
                         int times) {
  (void)context;
  for (int64_t i = 0; i < TF_TensorElementCount(value); i++) {
    ((float *)TF_TensorData(variable))[i] += (float)times * ((float *)TF_TensorData(value))[i];
  }
  TF_DeleteTensor(variable);
  TF_DeleteTensor(value);
}

static void add_thrice(void *state, TF_OpKernelContext *context) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  TF_AssignUpdateVariable(context, 0, 1, 3, 0, copy, add_multiple, status);
  conclude(context, status);
}

/* Moves 1 from the first element of one variable to that of the other. */
static void move_one(void *state, TF_OpKernelContext *context) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  TF_VariableInputLockHolder *holder = NULL;
  TF_MaybeLockVariableInputMutexesInOrder(context, true, false, (int[]){0, 1}, 2, copy, &holder,
                                          status);
  for (int i = 0; i < 2 && TF_GetCode(status) == TF_OK; i++) {
    TF_Tensor *value = NULL;
    TF_GetInputTensorFromVariable(context, i, true, false, false, copy, &value, status);
    if (value != NULL) {
      *(float *)TF_TensorData(value) += i == 0 ? -1 : 1;
    }
    TF_DeleteTensor(value);
  }
  TF_ReleaseVariableInputLockHolder(holder);
  conclude(context, status);
}

static void store_by_reference(void *state, TF_OpKernelContext *context) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  TF_AssignRefVariable(context, 0, 0, 1, true, false, copy, status);
  conclude(context, status);
}

static void add_by_reference(void *state, TF_OpKernelContext *context) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  TF_Tensor *variable = NULL;
  TF_GetInputTensorFromVariable(context, 0, false, false, false, copy, &variable, status);
  if (variable != NULL) {
    bool is_reference = TF_IsRefInput(context, 0, status) && !TF_IsRefInput(context, 1, status) &&
                        TF_NumOutputs(context) == 1;
    add_multiple(context, variable, input_at(context, 1, status), is_reference);
    TF_OpKernelContext_ForwardRefInputToRefOutput(context, 0, 0);
  }
  conclude(context, status);
}

static void take_temporary(void *state, TF_OpKernelContext *context) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  TF_DestroyTemporaryVariable(context, 0, &(TF_StringView){"scratch", strlen("scratch")}, status);
  conclude(context, status);
}

static void describe_handle(void *state, TF_OpKernelContext *context) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  TF_Buffer *proto = TF_NewBuffer();
  TF_GetSerializedResourceHandleProto(context, 0, proto, status);
  TF_Tensor *bytes = TF_AllocateOutput(context, 0, TF_UINT8, &(int64_t){(int64_t)proto->length}, 1,
                                       proto->length, status);
  memcpy(TF_TensorData(bytes), proto->data, proto->length);
  TF_DeleteTensor(bytes);
  TF_DeleteBuffer(proto);
  conclude(context, status);
}

static void fill_with_zeros(TF_OpKernelContext *context, TF_Tensor *input, TF_Tensor *zeros) {
  (void)context;
  memset(TF_TensorData(zeros), 0, TF_TensorByteSize(zeros));
  TF_DeleteTensor(input);
  TF_DeleteTensor(zeros);
}

static void zero_list(void *state, TF_OpKernelContext *context) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  TF_ZerosLikeVariant(context, fill_with_zeros, status);
  conclude(context, status);
}

static void add_pair(TF_OpKernelContext *context, TF_Tensor *a, TF_Tensor *b, TF_Tensor *sum) {
  memcpy(TF_TensorData(sum), TF_TensorData(a), TF_TensorByteSize(a));
  TF_DeleteTensor(a);
  add_multiple(context, sum, b, 1);
}

static void add_lists(void *state, TF_OpKernelContext *context) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  TF_AddNVariant(context, add_pair, status);
  conclude(context, status);
}

static void define(const char *name, const char *const *inputs, const char *const *outputs,
                   void (*compute)(void *, TF_OpKernelContext *)) {
  register_op(new_op(name, inputs, outputs, NULL));
  register_kernel(TF_NewKernelBuilder(name, "CPU", NULL, compute, NULL), 0);
}

__attribute__((constructor)) static void register_stateful_ops(void) {
  define("Store", SPECS("variable: resource", "value: float"), NULL, store);
  define("AddThrice", SPECS("variable: resource", "value: float"), NULL, add_thrice);
  define("MoveOne", SPECS("from: resource", "to: resource"), NULL, move_one);
  define("StoreByReference", SPECS("variable: Ref(float)", "value: float"),
         SPECS("same: Ref(float)"), store_by_reference);
  define("AddByReference", SPECS("variable: Ref(float)", "value: float"), SPECS("same: Ref(float)"),
         add_by_reference);
  define("TakeTemporary", SPECS("variable: Ref(float)"), SPECS("value: float"), take_temporary);
  define("DescribeHandle", SPECS("variable: resource"), SPECS("proto: uint8"), describe_handle);
  define("ZeroList", SPECS("list: variant"), SPECS("zeros: variant"), zero_list);
  define("AddLists", SPECS("a: variant", "b: variant"), SPECS("sum: variant"), add_lists);
}
