/* Times small eager ops on a two-way parallel device, and measures what it uses while idle. Given
 * libtensorflow's path, it times that library's plain op in the same rounds.
 *
 *   TFPLUG_CONFIG=bench/parallel.conf parallel [LIBTENSORFLOW] */
#include "timing.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/eager/c_api_experimental.h>
#include <tfplug.h>
#include <time.h>
#include <unistd.h>

/* musl lacks it, and has no libtensorflow whose symbols would clash with ours. */
#ifndef RTLD_DEEPBIND
#define RTLD_DEEPBIND 0
#endif

enum { ROUNDS = 21, OPS_PER_ROUND = 2000, ELEMENTS = 4, IDLE_SECONDS = 2 };

/* Both libraries export the same names, so each is reached through a table of its own. */
struct library {
  void *symbols;
  TF_Status *status;
  TFE_Context *context;
  TFE_Op *op;
  TFE_TensorHandle *ones;
  __typeof__(TFE_OpReset) *reset;
  __typeof__(TFE_OpAddInput) *add_input;
  __typeof__(TFE_Execute) *execute;
  __typeof__(TFE_DeleteTensorHandle) *delete_handle;
};
#define CALL(library, name) ((__typeof__(name) *)dlsym((library)->symbols, #name))

struct contender {
  const char *name;
  void (*describe)(const struct library *library, TFE_TensorHandle *operand);
  const struct library *library;
  TFE_TensorHandle *operand;
  double seconds[ROUNDS];
};

static void check(const struct library *library) {
  if (CALL(library, TF_GetCode)(library->status) != TF_OK) {
    fprintf(stderr, "parallel: %s\n", CALL(library, TF_Message)(library->status));
    exit(1);
  }
}

/* NULL is the one that this program is linked to. */
static struct library open_library(const char *path) {
  struct library opened = {dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND)};
  struct library *library = &opened;
  if (library->symbols == NULL || CALL(library, TFE_OpReset) == NULL) {
    fprintf(stderr, "parallel: %s\n", dlerror());
    exit(1);
  }
  library->reset = CALL(library, TFE_OpReset);
  library->add_input = CALL(library, TFE_OpAddInput);
  library->execute = CALL(library, TFE_Execute);
  library->delete_handle = CALL(library, TFE_DeleteTensorHandle);
  TF_Status *status = library->status = CALL(library, TF_NewStatus)();
  library->context = CALL(library, TFE_NewContext)(CALL(library, TFE_NewContextOptions)(), status);
  check(library);
  library->op = CALL(library, TFE_NewOp)(library->context, "AddV2", status);
  check(library);
  const float ones[ELEMENTS] = {1, 1, 1, 1};
  TF_Tensor *tensor =
      CALL(library, TF_AllocateTensor)(TF_FLOAT, (int64_t[]){ELEMENTS}, 1, sizeof ones);
  memcpy(CALL(library, TF_TensorData)(tensor), ones, sizeof ones);
  library->ones = CALL(library, TFE_NewTensorHandle)(tensor, status);
  check(library);
  return opened;
}

static TFE_TensorHandle *ones_on(const struct library *own, const char *device) {
  TFE_TensorHandle *packed =
      tfp_pack(own->context, device, (TFE_TensorHandle *[]){own->ones, own->ones}, 2, own->status);
  check(own);
  return packed;
}

static void describe_addition(const struct library *library, TFE_TensorHandle *operand) {
  library->reset(library->op, "AddV2", NULL, library->status);
  library->add_input(library->op, operand, library->status);
  library->add_input(library->op, operand, library->status);
}

static void describe_collective(const struct library *own, TFE_TensorHandle *operand) {
  TFE_OpReset(own->op, "CollectiveReduce", NULL, own->status);
  TFE_OpAddInput(own->op, operand, own->status);
  TFE_OpSetAttrInt(own->op, "group_size", 2);
  TFE_OpSetAttrInt(own->op, "group_key", 1);
  TFE_OpSetAttrInt(own->op, "instance_key", 1);
  TFE_OpSetAttrString(own->op, "merge_op", "Add", strlen("Add"));
  TFE_OpSetAttrString(own->op, "final_op", "Id", strlen("Id"));
  TFE_OpSetAttrIntList(own->op, "subdiv_offsets", NULL, 0);
}

static double time_round(const struct contender *contender) {
  const struct library *library = contender->library;
  double start = seconds_now();
  for (int i = 0; i < OPS_PER_ROUND; i++) {
    TFE_TensorHandle *result = NULL;
    contender->describe(library, contender->operand);
    library->execute(library->op, &result, &(int){1}, library->status);
    library->delete_handle(result);
  }
  check(library);
  CALL(library, TFE_ContextAsyncWait)(library->context, library->status);
  check(library);
  return (seconds_now() - start) / OPS_PER_ROUND;
}

static double cpu_seconds(void) {
  struct timespec time = {0};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Before libtensorflow has threads in the process. The collectives start those of the devices. */
static void report_idle_time(const struct contender *collectives, int count) {
  for (int i = 0; i < count; i++) {
    time_round(&collectives[i]);
  }
  double start = cpu_seconds();
  sleep(IDLE_SECONDS);
  printf("%d idle devices used %.0f us of CPU time in %d s\n\n", count,
         (cpu_seconds() - start) * 1e6, IDLE_SECONDS);
}

int main(int argc, char **argv) {
  struct library own = open_library(NULL);
  TFE_TensorHandle *sync = ones_on(&own, "PARALLEL:0");
  TFE_TensorHandle *async = ones_on(&own, "PARALLEL:1");
  struct contender contenders[] = {
      {"CollectiveReduce, parallel", describe_collective, &own, sync},
      {"CollectiveReduce, parallel, async", describe_collective, &own, async},
      {"AddV2, parallel", describe_addition, &own, sync},
      {"AddV2, parallel, async", describe_addition, &own, async},
      {"AddV2, one CPU", describe_addition, &own, own.ones},
      {"AddV2, one CPU, libtensorflow", describe_addition},
  };
  report_idle_time(contenders, 2);

  int count = (int)(sizeof contenders / sizeof *contenders) - (argc < 2);
  struct contender *baseline = &contenders[count - 1];
  struct library other;
  if (argc >= 2) {
    other = open_library(argv[1]);
    baseline->library = &other;
    baseline->operand = other.ones;
  }
  for (int round = 0; round < ROUNDS; round++) {
    for (int i = 0; i < count; i++) {
      contenders[i].seconds[round] = time_round(&contenders[i]);
    }
  }
  printf("%-36s %9s %16s\n", "", "us per op", "of the last row");
  for (int i = 0; i < count; i++) {
    double seconds = median(contenders[i].seconds, ROUNDS);
    printf("%-36s %9.3f %16.2f\n", contenders[i].name, seconds * 1e6,
           seconds / median(baseline->seconds, ROUNDS));
  }
  return 0;
}
