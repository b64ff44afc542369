#include "client.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *library;

_Noreturn void give_up(const char *reason) {
  fprintf(stderr, "%s\n", reason);
  exit(1);
}

void (*function_named(const char *name))(void) {
  void *symbol = dlsym(library, name);
  if (symbol == NULL) {
    give_up(dlerror());
  }
  void (*function)(void);
  memcpy(&function, &symbol, sizeof function);
  return function;
}

void open_library(const char *path) {
  library = dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
  if (library == NULL) {
    give_up(dlerror());
  }
}

void expect_success(const TF_Status *status) {
  if (API(TF_GetCode)(status) != TF_OK) {
    give_up(API(TF_Message)(status));
  }
}

TF_Tensor *read_input(const char *path, char **words, int count) {
  enum { MOST_DIMS = 8 };
  if (count > MOST_DIMS + 1) {
    give_up("the input has too many dimensions");
  }
  TF_DataType type = (TF_DataType)strtol(words[0], NULL, 10);
  int64_t dims[MOST_DIMS];
  size_t size = API(TF_DataTypeSize)(type);
  for (int i = 0; i < count - 1; i++) {
    dims[i] = strtoll(words[i + 1], NULL, 10);
    size *= (size_t)dims[i];
  }
  TF_Tensor *input = API(TF_AllocateTensor)(type, dims, count - 1, size);
  FILE *file = fopen(path, "rb");
  if (file == NULL || fread(API(TF_TensorData)(input), size, 1, file) != 1) {
    give_up("cannot read the input");
  }
  fclose(file);
  return input;
}

void write_output(const char *path, const TF_Tensor *output) {
  FILE *file = fopen(path, "wb");
  if (file == NULL ||
      fwrite(API(TF_TensorData)(output), API(TF_TensorByteSize)(output), 1, file) != 1 ||
      fclose(file) != 0) {
    give_up("cannot write the output");
  }
}

TF_Session *load_model(const char *folder, const char *threads, TF_Graph *graph,
                       TF_Status *status) {
  /* intra_op_parallelism_threads, then inter_op_parallelism_threads = -1, which keeps
   * libtensorflow's ops on the caller's thread, where they start soonest. */
  unsigned char config[] = "\x10?\x28\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01";
  config[1] = (unsigned char)strtol(threads, NULL, 10);
  TF_SessionOptions *options = API(TF_NewSessionOptions)();
  API(TF_SetConfig)(options, config, sizeof config - 1, status);
  expect_success(status);
  TF_Session *session = API(TF_LoadSessionFromSavedModel)(
      options, NULL, folder, (const char *[]){"serve"}, 1, graph, NULL, status);
  expect_success(status);
  return session;
}

double peak_megabytes(void) {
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
