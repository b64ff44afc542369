/* Times a SavedModel on any library that has TensorFlow's C API, and prints the figures as JSON.
 *
 *   session LIBRARY THREADS MODEL INPUT_NODE OUTPUT_NODE INPUT_FILE OUTPUT_FILE TYPE DIM...
 *
 * The files hold bare elements. The second is written, for the caller to check. */
#include "timing.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/c_api.h>

enum { LIBRARY = 1, THREADS, MODEL, INPUT_NODE, OUTPUT_NODE, INPUT_FILE, OUTPUT_FILE, TYPE, DIMS };
enum { FEWEST_RUNS = 5, MOST_RUNS = 20000, MOST_DIMS = 8 };

static void *library;

static _Noreturn void give_up(const char *reason) {
  fprintf(stderr, "%s\n", reason);
  exit(1);
}

static void (*function_named(const char *name))(void) {
  void *symbol = dlsym(library, name);
  if (symbol == NULL) {
    give_up(dlerror());
  }
  void (*function)(void);
  memcpy(&function, &symbol, sizeof function);
  return function;
}
#define API(name) ((__typeof__(name) *)function_named(#name))

static double milliseconds(void) {
  return seconds_now() * 1e3;
}

static void expect_success(const TF_Status *status) {
  if (API(TF_GetCode)(status) != TF_OK) {
    give_up(API(TF_Message)(status));
  }
}

static TF_Tensor *read_input(int argc, char **argv) {
  TF_DataType type = (TF_DataType)strtol(argv[TYPE], NULL, 10);
  int64_t dims[MOST_DIMS];
  size_t size = API(TF_DataTypeSize)(type);
  for (int i = DIMS; i < argc; i++) {
    dims[i - DIMS] = strtoll(argv[i], NULL, 10);
    size *= (size_t)dims[i - DIMS];
  }
  TF_Tensor *input = API(TF_AllocateTensor)(type, dims, argc - DIMS, size);
  FILE *file = fopen(argv[INPUT_FILE], "rb");
  if (file == NULL || fread(API(TF_TensorData)(input), size, 1, file) != 1) {
    give_up("cannot read the input");
  }
  fclose(file);
  return input;
}

static void write_output(const char *path, const TF_Tensor *output) {
  FILE *file = fopen(path, "wb");
  if (file == NULL ||
      fwrite(API(TF_TensorData)(output), API(TF_TensorByteSize)(output), 1, file) != 1 ||
      fclose(file) != 0) {
    give_up("cannot write the output");
  }
}

static TF_Session *load(char **argv, TF_Graph *graph, TF_Status *status) {
  /* intra_op_parallelism_threads, then inter_op_parallelism_threads = -1, which keeps
   * libtensorflow's ops on the caller's thread, where they start soonest. */
  unsigned char config[] = "\x10?\x28\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01";
  config[1] = (unsigned char)strtol(argv[THREADS], NULL, 10);
  TF_SessionOptions *options = API(TF_NewSessionOptions)();
  API(TF_SetConfig)(options, config, sizeof config - 1, status);
  expect_success(status);
  TF_Session *session = API(TF_LoadSessionFromSavedModel)(
      options, NULL, argv[MODEL], (const char *[]){"serve"}, 1, graph, NULL, status);
  expect_success(status);
  return session;
}

static double peak_megabytes(void) {
  static const char key[] = "VmHWM:";
  FILE *file = fopen("/proc/self/status", "r");
  if (file == NULL) {
    give_up("cannot read the peak memory");
  }
  char line[200] = "";
  while (strncmp(line, key, strlen(key)) != 0 && fgets(line, sizeof line, file) != NULL) {
  }
  fclose(file);
  return strtod(line + strlen(key), NULL) / 1024;
}

int main(int argc, char **argv) {
  static double times[MOST_RUNS];
  if (argc <= DIMS || argc > DIMS + MOST_DIMS) {
    give_up("the usage is at the top of bench/session.c");
  }
  double opened = milliseconds();
  library = dlopen(argv[LIBRARY], RTLD_LAZY | RTLD_GLOBAL);
  if (library == NULL) {
    give_up(dlerror());
  }
  TF_Status *status = API(TF_NewStatus)();
  TF_Graph *graph = API(TF_NewGraph)();
  TF_Tensor *input = read_input(argc, argv);
  TF_Session *session = load(argv, graph, status);
  TF_Output from = {API(TF_GraphOperationByName)(graph, argv[INPUT_NODE])};
  TF_Output to = {API(TF_GraphOperationByName)(graph, argv[OUTPUT_NODE])};
  __typeof__(TF_SessionRun) *run = API(TF_SessionRun);
  TF_Tensor *output = NULL;
  run(session, NULL, &from, &input, 1, &to, &output, 1, NULL, 0, NULL, status);
  expect_success(status);
  double first = milliseconds();
  int count = 0;
  for (; count < MOST_RUNS && (count < FEWEST_RUNS || milliseconds() < first + 500); count++) {
    API(TF_DeleteTensor)(output);
    double start = milliseconds();
    run(session, NULL, &from, &input, 1, &to, &output, 1, NULL, 0, NULL, status);
    times[count] = milliseconds() - start;
    expect_success(status);
  }
  write_output(argv[OUTPUT_FILE], output);
  printf("{\"latency\": %g, \"first\": %g, \"memory\": %g}\n", median(times, (size_t)count),
         first - opened, peak_megabytes());
  return 0;
}
