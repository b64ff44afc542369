#include "autodiff/tapes.h"

static void delete_tape(void *tape) {
  tfp_tape_delete(tape);
}

tfp_tape *new_tape(uint32_t flags) {
  TF_Status *status = test_status();
  tfp_tape *tape = tfp_tape_new(test_context(), flags, status);
  assert_ok(status);
  return test_defer(delete_tape, tape);
}

handle watch(tfp_tape *tape, handle value) {
  TF_Status *status = test_status();
  tfp_tape_watch(tape, value, status);
  expect_status(status, TF_OK, "");
  return value;
}

int64_t op_count(tfp_tape *tape) {
  return tfp_tape_op_count(tape, test_status());
}

struct execution *try_gradients(tfp_tape *tape, handle target, const handle *sources, int count) {
  struct execution *execution = new_execution();
  tfp_tape_gradient(tape, &target, 1, NULL, sources, count, execution->out, execution->status);
  return execution;
}

handle *all_accepted(struct execution *execution) {
  expect_status(execution->status, TF_OK, "");
  return execution->out;
}

handle loose_op(const char *type, handle input) {
  TF_Status *status = test_status();
  TFE_Op *op = TFE_NewOp(test_context(), type, status);
  TFE_OpAddInput(op, input, status);
  handle output = NULL;
  TFE_Execute(op, &output, &(int){1}, status);
  TFE_DeleteOp(op);
  assert_ok(status);
  return output;
}

TF_Output try_add_gradient(TF_Output y, TF_Output x, TF_Status *status) {
  TF_Status *outcome = status != NULL ? status : test_status();
  TF_Output gradient = {0};
  TF_AddGradients(test_graph(), &y, 1, &x, 1, NULL, outcome, &gradient);
  if (status == NULL) {
    expect_status(outcome, TF_OK, "");
  }
  return gradient;
}
