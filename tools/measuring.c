#include "measuring.h"

#include "display.h"
#include "elements.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { DEFAULT_MS = 2000, FEWEST_RUNS = 5 };

double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

bool wants_another_run(int wanted, int done, double start_ms) {
  if (wanted > 0) {
    return done < wanted;
  }
  return done < FEWEST_RUNS || (done < MOST_RUNS && now_ms() < start_ms + DEFAULT_MS);
}

/* Floats are spread over [0, 1). The rest are zero, which is valid as an index too. */
static TF_Tensor *make_up(const tfp_signature_tensor *input, TF_Status *status) {
  if (input->rank < 0 || type_kind(input->dtype) == 0) {
    set_failure(status, TF_INVALID_ARGUMENT,
                "cannot make up input '%s', whose shape or contents are unknown; give --input "
                "%s=FILE.npy",
                input->name, input->name);
    return NULL;
  }
  int64_t *dims = calloc(input->rank + 1, sizeof *dims);
  if (dims == NULL) {
    (void)NO_MEMORY(status);
    return NULL;
  }
  for (int i = 0; i < input->rank; i++) {
    dims[i] = input->dims[i] < 0 ? 1 : input->dims[i];
  }
  TF_Tensor *tensor = new_tensor(input->dtype, input->rank, dims, status);
  free(dims);
  int64_t count = tensor != NULL ? TF_TensorElementCount(tensor) : 0;
  for (int64_t i = 0; i < count; i++) {
    if (input->dtype == TF_FLOAT) {
      ((float *)TF_TensorData(tensor))[i] = (float)drand48();
    } else if (input->dtype == TF_DOUBLE) {
      ((double *)TF_TensorData(tensor))[i] = drand48();
    }
  }
  return tensor;
}

bool complete_inputs(struct call *call, TF_Status *status) {
  for (int i = 0; i < call->signature->input_count; i++) {
    const tfp_signature_tensor *input = call->signature->inputs[i];
    if (is_bound(&call->inputs, input->name)) {
      continue;
    }
    TF_Tensor *tensor = make_up(input, status);
    if (tensor == NULL) {
      return false;
    }
    add_binding(&call->inputs, input->name, "made up", tensor);
  }
  for (int i = 0; i < call->inputs.count; i++) {
    printf("input        %s: ", call->inputs.names[i]);
    print_tensor_type(call->inputs.tensors[i]);
    printf(" (%s)\n", call->inputs.paths[i]);
  }
  return true;
}
