/* tfplug bench */
#include "call.h"
#include "display.h"
#include "elements.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum { DEFAULT_MS = 2000, FEWEST_RUNS = 5, MOST_RUNS = 100000 };

static double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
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

static bool complete_inputs(struct call *call, TF_Status *status) {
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

static bool time_run(struct call *call, double *ms, TF_Status *status) {
  double start = now_ms();
  bool ok = call_run(call, status);
  *ms = now_ms() - start;
  return ok;
}

static int compare_times(const void *a, const void *b) {
  double first = *(const double *)a;
  double second = *(const double *)b;
  return (first > second) - (first < second);
}

static bool time_later_runs(struct call *call, int wanted, TF_Status *status) {
  int most = wanted > 0 ? wanted : MOST_RUNS;
  double *times = calloc(most, sizeof *times);
  if (times == NULL) {
    return NO_MEMORY(status);
  }
  int count = 0;
  bool ok = true;
  double end = now_ms() + DEFAULT_MS;
  while (ok && count < most && (wanted > 0 || count < FEWEST_RUNS || now_ms() < end)) {
    ok = time_run(call, &times[count++], status);
  }
  if (ok) {
    qsort(times, count, sizeof *times, compare_times);
    printf("later runs   %.4f ms median, %.4f fastest, %.4f 90th percentile, of %d\n",
           times[count / 2], times[0], times[count * 9 / 10], count);
  }
  free(times);
  return ok;
}

static bool measure(struct call *call, const struct arguments *arguments, TF_Status *status) {
  double start = now_ms();
  if (!call_open(call, arguments, status)) {
    return false;
  }
  double load_ms = now_ms() - start;
  double first_ms;
  if (!call_bind(call, arguments, status) || !complete_inputs(call, status) ||
      !time_run(call, &first_ms, status)) {
    return false;
  }
  printf("load         %.1f ms\nfirst run    %.1f ms\n", load_ms, first_ms);
  if (!time_later_runs(call, arguments->runs, status)) {
    return false;
  }
  struct rusage usage;
  if (getrusage(RUSAGE_SELF, &usage) == 0) {
    printf("peak memory  %.1f MiB\n", (double)usage.ru_maxrss / 1024);
  }
  return true;
}

static bool bench(const struct arguments *arguments, TF_Status *status) {
  struct call call = {0};
  bool ok = measure(&call, arguments, status);
  call_free(&call);
  return ok;
}

const struct command bench_command = {
    .name = "bench",
    .takes_model = true,
    .options = OPTION_INPUT | OPTION_SIGNATURE | OPTION_TAGS | OPTION_THREADS | OPTION_DEVICE |
               OPTION_SPLIT_BATCH | OPTION_RUNS,
    .summary = "Time a model, making up the inputs that are not given",
    .run = bench,
};
