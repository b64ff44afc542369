/* Each component of PARALLEL:0 squares a number of its own, and then they add up the squares. */
#include <stdio.h>
#include <stdlib.h>
#include <tfplug.h>

static TF_Status *status;

static void check(void) {
  if (TF_GetCode(status) != TF_OK) {
    fprintf(stderr, "%s\n", TF_Message(status));
    exit(1);
  }
}

/* An op runs where its input is. This deletes both. */
static TFE_TensorHandle *apply(TFE_Op *op, TFE_TensorHandle *input) {
  check();
  TFE_OpAddInput(op, input, status);
  check();
  TFE_TensorHandle *output = NULL;
  TFE_Execute(op, &output, &(int){1}, status);
  check();
  TFE_DeleteTensorHandle(input);
  TFE_DeleteOp(op);
  return output;
}

static TFE_Op *new_sum(TFE_Context *context, int group_size) {
  TFE_Op *op = TFE_NewOp(context, "CollectiveReduce", status);
  check();
  TFE_OpSetAttrInt(op, "group_size", group_size);
  TFE_OpSetAttrInt(op, "group_key", 1);
  TFE_OpSetAttrInt(op, "instance_key", 1);
  TFE_OpSetAttrString(op, "merge_op", "Add", 3);
  TFE_OpSetAttrString(op, "final_op", "Id", 2);
  TFE_OpSetAttrIntList(op, "subdiv_offsets", NULL, 0);
  return op;
}

int main(void) {
  status = TF_NewStatus();
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_Context *context = TFE_NewContext(options, status);
  check();

  TFE_TensorHandle *parts[2];
  for (int i = 0; i < 2; i++) {
    TF_Tensor *number = TF_AllocateTensor(TF_FLOAT, NULL, 0, sizeof(float));
    *(float *)TF_TensorData(number) = 3.0F + (float)i;
    parts[i] = TFE_NewTensorHandle(number, status);
    TF_DeleteTensor(number);
  }
  TFE_TensorHandle *x = tfp_pack(context, "PARALLEL:0", parts, 2, status);
  check();
  TFE_DeleteTensorHandle(parts[0]);
  TFE_DeleteTensorHandle(parts[1]);

  x = apply(TFE_NewOp(context, "Square", status), x);
  x = apply(new_sum(context, 2), x);

  tfp_unpack(x, parts, 2, status);
  check();
  for (int i = 0; i < 2; i++) {
    TF_Tensor *sum = TFE_TensorHandleResolve(parts[i], status);
    check();
    printf("%s has %g\n", TFE_TensorHandleDeviceName(parts[i], status),
           *(float *)TF_TensorData(sum));
    TF_DeleteTensor(sum);
    TFE_DeleteTensorHandle(parts[i]);
  }

  TFE_DeleteTensorHandle(x);
  TFE_DeleteContext(context);
  TFE_DeleteContextOptions(options);
  TF_DeleteStatus(status);
  return 0;
}
