/* tfplug bench */
#include "measuring.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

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
  for (double start = now_ms(); ok && wants_another_run(wanted, count, start);) {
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
    .options = OPTION_INPUT | OPTION_SIGNATURE | OPTION_TAGS | OPTION_CHECKSUMS | OPTION_THREADS |
               OPTION_DEVICE | OPTION_SPLIT_BATCH | OPTION_RUNS,
    .summary = "Time a model, making up the inputs that are not given",
    .run = bench,
};
