#include "parallel/runs.h"

#include <pthread.h>
#include <stdlib.h>

struct run {
  pthread_t thread;
  TF_Session *session;
  TF_Output output;
  TF_Output input;
  TF_Tensor *value;
  struct outcome outcome;
};

void use_config(const char *name) {
  assert_int_equal(setenv("TFPLUG_CONFIG", path_in(source_path("tests/parallel"), name), 1), 0);
  test_release();
}

static void *repeat_run(void *argument) {
  struct run *run = argument;
  TF_Status *status = run->outcome.status;
  for (int i = 0; i < run->outcome.count && TF_GetCode(status) == TF_OK; i++) {
    TF_SessionRun(run->session, NULL, &run->input, &run->value, run->value != NULL, &run->output,
                  &run->outcome.out[i], 1, NULL, 0, NULL, status);
  }
  return NULL;
}

struct run *start_run(TF_Output output, TF_Output input, TF_Tensor *value, int repeats) {
  struct run *run = test_memory(1, sizeof *run);
  *run = (struct run){.session = test_session(), .output = output, .input = input, .value = value};
  run->outcome =
      (struct outcome){test_status(), test_memory((size_t)repeats, sizeof(TF_Tensor *)), repeats};
  assert_int_equal(pthread_create(&run->thread, NULL, repeat_run, run), 0);
  return run;
}

struct outcome finish_run(struct run *run) {
  pthread_join(run->thread, NULL);
  for (int i = 0; i < run->outcome.count && run->outcome.out[i] != NULL; i++) {
    test_own(run->outcome.out[i]);
  }
  return run->outcome;
}

TF_Output send_as(const char *name, TF_Output value) {
  return OP("Send", IN(value), KEY(name, 0, 1), ON_DEVICE(cpu(0)));
}

TF_Output receive(const char *name, TF_DataType dtype) {
  return OP("Recv", ATTR_TYPE("tensor_type", dtype), KEY(name, 0, 1), ON_DEVICE(cpu(1)));
}

TF_Output sum_across(TF_Output value, int ordinal, int size, int instance) {
  return OP("CollectiveReduceV2", IN(value), GROUP_INPUTS(size, 1, instance), NO_TOKENS,
            MERGE("Add", "Id"), ordinal < 0 ? NOTHING : ON_DEVICE(cpu(ordinal)));
}

TF_Output one_unless(TF_Output fails) {
  return OP("GatherV2", CONSTANT(F32(SHAPE(1), 1)), IN(fails), CONSTANT(I32(SCALAR, 0)));
}
