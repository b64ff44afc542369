/* Times a small eager op with no tape, beside a tape, on one, and with its gradient. */
#include "timing.h"

#include <stdio.h>
#include <tensorflow/c/c_api_experimental.h>
#include <tensorflow/c/eager/c_api_experimental.h>
#include <tfplug_tape.h>

enum { ROUNDS = 41, CHAIN_LENGTH = 1000 };
enum manner { NO_TAPE, UNWATCHED, RECORDED, DIFFERENTIATED, MANNER_COUNT };

static TF_Status *status;

static void check(void) {
  if (TF_GetCode(status) != TF_OK) {
    fprintf(stderr, "tape: %s\n", TF_Message(status));
    exit(1);
  }
}

static TFE_TensorHandle *new_one(void) {
  TFE_TensorHandle *one =
      TFE_NewTensorHandleFromScalar(TF_FLOAT, &(float){1}, sizeof(float), status);
  check();
  return one;
}

/* The start, multiplied by the factor again and again. */
static TFE_TensorHandle *run_chain(TFE_Op *op, TFE_TensorHandle *start, TFE_TensorHandle *factor) {
  TFE_TensorHandle *value = TFE_TensorHandleCopySharingTensor(start, status);
  for (int i = 0; i < CHAIN_LENGTH; i++) {
    TFE_TensorHandle *next = NULL;
    TFE_OpReset(op, "Mul", NULL, status);
    TFE_OpAddInput(op, value, status);
    TFE_OpAddInput(op, factor, status);
    TFE_Execute(op, &next, &(int){1}, status);
    check();
    TFE_DeleteTensorHandle(value);
    value = next;
  }
  return value;
}

static double seconds_per_op(TFE_Context *context, TFE_Op *op, enum manner manner) {
  TFE_TensorHandle *start = new_one();
  TFE_TensorHandle *factor = new_one();
  TFE_TensorHandle *gradient = NULL;
  double began = seconds_now();
  tfp_tape *tape = manner == NO_TAPE ? NULL : tfp_tape_new(context, 0, status);
  if (manner >= RECORDED) {
    tfp_tape_watch(tape, start, status);
  }
  check();
  TFE_TensorHandle *end = run_chain(op, start, factor);
  if (manner == DIFFERENTIATED) {
    tfp_tape_gradient(tape, &end, 1, NULL, &start, 1, &gradient, status);
    check();
  }
  tfp_tape_delete(tape);
  double seconds = seconds_now() - began;
  TFE_DeleteTensorHandle(gradient);
  TFE_DeleteTensorHandle(end);
  TFE_DeleteTensorHandle(factor);
  TFE_DeleteTensorHandle(start);
  return seconds / CHAIN_LENGTH;
}

int main(void) {
  static const char *const names[] = {"with no tape", "beside a tape", "recorded",
                                      "recorded and differentiated"};
  status = TF_NewStatus();
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_Context *context = TFE_NewContext(options, status);
  check();
  TFE_Op *op = TFE_NewOp(context, "Mul", status);
  check();
  double seconds[MANNER_COUNT][ROUNDS];
  for (int round = 0; round < ROUNDS; round++) {
    for (enum manner manner = 0; manner < MANNER_COUNT; manner++) {
      seconds[manner][round] = seconds_per_op(context, op, manner);
    }
  }
  for (enum manner manner = 0; manner < MANNER_COUNT; manner++) {
    printf("a scalar Mul, %-28s %6.0f ns\n", names[manner], median(seconds[manner], ROUNDS) * 1e9);
  }
  TFE_DeleteOp(op);
  TFE_DeleteContext(context);
  TFE_DeleteContextOptions(options);
  TF_DeleteStatus(status);
  return 0;
}
