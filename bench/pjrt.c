/* Times a jax2tf export through tfplug against direct calls of the same module on the same client.
 *
 *   pjrt FOLDER...
 *
 * Each folder is one that jax_models.py wrote. A direct call has all of its arguments on the device
 * already and leaves its result there: it only executes, and waits. */
#include "npy.h"
#include "pjrt/interface.h"
#include "timing.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <tfplug.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 100, MOST_RANK = 8, MOST_PAIRS = 20000, SECONDS = 8, PATH_SIZE = 4096 };
enum { PJRT_S32 = 4, PJRT_F32 = 11 };

struct direct {
  pjrt_executable *executable;
  pjrt_buffer *arguments[MOST_ARGUMENTS];
  size_t count;
};

static TF_Status *status;
static TFE_Context *context;
static const struct pjrt_api *api;
static int compilations;

static void require(bool holds, const char *complaint) {
  if (!holds) {
    fprintf(stderr, "%s\n", complaint);
    exit(1);
  }
}

static void require_success(void) {
  require(TF_GetCode(status) == TF_OK, TF_Message(status));
}

static void *object(const char *name) {
  void *found = tfp_device_object(context, "PJRT:0", name, status);
  require_success();
  return found;
}

static void call(enum pjrt_function function, void *arguments) {
  require(api->functions[function](arguments) == NULL, "a direct call failed");
}

static void act(enum pjrt_function function, void *subject) {
  call(function, &(struct pjrt_action){PJRT_HEAD(pjrt_action, subject), subject});
}

static void compile(const char *folder, struct direct *direct) {
  /* One replica and one partition. */
  static const char options[] = "\x1a\x04\x20\x01\x28\x01";
  char path[PATH_SIZE];
  snprintf(path, sizeof path, "%s/module.mlirbc", folder);
  FILE *file = fopen(path, "rb");
  struct stat info;
  require(file != NULL && fstat(fileno(file), &info) == 0, "the folder has no module.mlirbc");
  size_t size = (size_t)info.st_size;
  void *code = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
  require(code != MAP_FAILED, "cannot read module.mlirbc");
  struct pjrt_program program = {PJRT_HEAD(pjrt_program, format_size), code, size, "mlir", 4};
  struct pjrt_compile request = {PJRT_HEAD(pjrt_compile, executable), object("PJRT_Client"),
                                 &program, options, sizeof options - 1};
  call(PJRT_CLIENT_COMPILE, &request);
  direct->executable = request.executable;
  munmap(code, size);
  fclose(file);
}

static pjrt_buffer *upload(const TF_Tensor *tensor) {
  int64_t dims[MOST_RANK];
  require(TF_NumDims(tensor) <= MOST_RANK, "an argument has too many dimensions");
  for (int axis = 0; axis < TF_NumDims(tensor); axis++) {
    dims[axis] = TF_Dim(tensor, axis);
  }
  struct pjrt_from_host sent = {PJRT_HEAD(pjrt_from_host, buffer),
                                .client = object("PJRT_Client"),
                                .data = TF_TensorData(tensor),
                                .type = TF_TensorType(tensor) == TF_FLOAT ? PJRT_F32 : PJRT_S32,
                                .dims = dims,
                                .rank = (size_t)TF_NumDims(tensor),
                                .device = object("PJRT_Device")};
  call(PJRT_CLIENT_BUFFER_FROM_HOST, &sent);
  act(PJRT_EVENT_DESTROY, sent.done_with_data);
  return sent.buffer;
}

/* Returns the last argument, which is the model's input. */
static TF_Tensor *upload_arguments(const char *folder, struct direct *direct) {
  TF_Tensor *last = NULL;
  for (; direct->count < MOST_ARGUMENTS; direct->count++) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s/argument%zu.npy", folder, direct->count);
    if (access(path, R_OK) != 0) {
      break;
    }
    TF_DeleteTensor(last);
    last = npy_load(path, status);
    require_success();
    direct->arguments[direct->count] = upload(last);
  }
  require(last != NULL, "the folder has no arguments");
  return last;
}

static pjrt_buffer *run_directly(const struct direct *direct) {
  pjrt_buffer *result = NULL;
  pjrt_event *done = NULL;
  struct pjrt_execute_options options = {PJRT_HEAD(pjrt_execute_options, incarnations)};
  struct pjrt_execute request = {PJRT_HEAD(pjrt_execute, device),
                                 .executable = direct->executable,
                                 .options = &options,
                                 .inputs = (pjrt_buffer *const *[]){direct->arguments},
                                 .device_count = 1,
                                 .input_count = direct->count,
                                 .outputs = (pjrt_buffer * *[]){&result},
                                 .done = &done};
  call(PJRT_LOADED_EXECUTE, &request);
  act(PJRT_EVENT_AWAIT, done);
  act(PJRT_EVENT_DESTROY, done);
  return result;
}

static TF_Tensor *run_model(tfp_model *model, TF_Tensor *input) {
  TF_Tensor *output = NULL;
  tfp_model_run(model, NULL, NULL, &input, 1, NULL, &output, 1, status);
  require_success();
  return output;
}

static void require_same_result(const struct direct *direct, tfp_model *model, TF_Tensor *input) {
  TFE_TensorHandle *handle = tfp_handle_from_array(context, "PJRT:0", run_directly(direct), status);
  require_success();
  TF_Tensor *theirs = TFE_TensorHandleResolve(handle, status);
  require_success();
  TF_Tensor *ours = run_model(model, input);
  size_t size = TF_TensorByteSize(ours);
  require(TF_TensorByteSize(theirs) == size &&
              memcmp(TF_TensorData(theirs), TF_TensorData(ours), size) == 0,
          "the two results differ");
  TF_DeleteTensor(ours);
  TF_DeleteTensor(theirs);
  TFE_DeleteTensorHandle(handle);
}

static void compare(const char *folder) {
  static double direct_times[MOST_PAIRS];
  static double model_times[MOST_PAIRS];
  struct direct direct = {0};
  compile(folder, &direct);
  TF_Tensor *input = upload_arguments(folder, &direct);
  tfp_model *model = tfp_model_open(folder, NULL, status);
  require_success();
  require_same_result(&direct, model, input);
  compilations = 0;
  size_t count = 0;
  for (double end = seconds_now() + SECONDS; count < MOST_PAIRS && seconds_now() < end; count++) {
    double start = seconds_now();
    act(PJRT_BUFFER_DESTROY, run_directly(&direct));
    double middle = seconds_now();
    TF_DeleteTensor(run_model(model, input));
    direct_times[count] = (middle - start) * 1e3;
    model_times[count] = (seconds_now() - middle) * 1e3;
  }
  double theirs = median(direct_times, count);
  double ours = median(model_times, count);
  printf("%10.4f %10.4f %6.3f %6zu %9d  %s\n", theirs, ours, ours / theirs, count, compilations,
         folder);
  tfp_model_close(model);
  TF_DeleteTensor(input);
}

static void count_compilations(void *unused, int32_t level, const char *message) {
  (void)unused;
  (void)level;
  compilations += strstr(message, "PJRT: compiling") != NULL;
}

int main(int argc, char **argv) {
  require(argc > 1, "usage: pjrt FOLDER...");
  status = TF_NewStatus();
  TFE_ContextOptions *options = TFE_NewContextOptions();
  context = TFE_NewContext(options, status);
  TFE_DeleteContextOptions(options);
  require_success();
  api = object("PJRT_Api");
  tfp_set_log_hook(count_compilations, NULL, TFP_LEVEL_INFO);
  printf("%10s %10s %6s %6s %9s  %s\n", "direct ms", "tfplug ms", "ratio", "pairs", "compiled",
         "model");
  for (int i = 1; i < argc; i++) {
    compare(argv[i]);
  }
  return 0;
}
