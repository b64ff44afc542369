#include "host/runner.h"

#include <math.h>
#include <stdio.h>

struct job job_for(const char *name, const char *folder, int number) {
  TF_Status *status = test_status();
  tfp_model *described = tfp_model_inspect(folder, NULL, status);
  assert_ok(status);
  struct job job = {folder, read_case(described, name, number)};
  tfp_model_close(described);
  return job;
}

static bool finish(TF_Status *status) {
  bool is_ok = TF_GetCode(status) == TF_OK;
  if (!is_ok) {
    fprintf(stderr, "%s\n", TF_Message(status));
  }
  TF_DeleteStatus(status);
  return is_ok;
}

tfp_model *job_open(const struct job *job, int threads) {
  TF_Status *status = TF_NewStatus();
  const tfp_model_options options = {sizeof options, threads};
  tfp_model *model = tfp_model_open(job->folder, &options, status);
  finish(status);
  return model;
}

static bool agree(const TF_Tensor *actual, const TF_Tensor *expected) {
  bool is_same = actual != NULL && TF_TensorByteSize(actual) == TF_TensorByteSize(expected);
  int64_t count = TF_TensorType(expected) == TF_STRING ? 0 : TF_TensorElementCount(expected);
  for (int64_t i = 0; is_same && i < count; i++) {
    double wanted = value_at(expected, i);
    is_same = fabs(value_at(actual, i) - wanted) <= 1e-4 * (1 + fabs(wanted));
  }
  return is_same;
}

bool job_run(const struct job *job, tfp_model *model) {
  const struct recorded_case *recorded = &job->recorded;
  TF_Status *status = TF_NewStatus();
  TF_Tensor *outputs[MAX_PORTS] = {0};
  tfp_model_run(model, NULL, NULL, recorded->inputs, recorded->input_count, NULL, outputs,
                recorded->output_count, status);
  bool is_right = finish(status);
  for (int i = 0; i < recorded->output_count; i++) {
    is_right = is_right && agree(outputs[i], recorded->outputs[i]);
    TF_DeleteTensor(outputs[i]);
  }
  return is_right;
}

bool job_cycle(const struct job *job, int threads) {
  tfp_model *model = job_open(job, threads);
  bool is_right = job_run(job, model);
  tfp_model_close(model);
  return is_right;
}
