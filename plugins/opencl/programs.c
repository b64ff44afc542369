/* Builds the library's device code. Each entry point is a program of its own, so that a model
 * compiles only those that it uses. */
#include "opencl/cache.h"
#include "opencl/opencl.h"

#include <stdio.h>
#include <stdlib.h>

static const char prelude[] = "#define KERNEL __kernel\n"
                              "#define DEVICE_FN static inline __attribute__((always_inline))\n"
                              "#define GLOBAL __global\n"
                              "#define LOCAL __local\n"
                              "#define LOCAL_ARRAY __local\n"
                              "#define GROUP_ID get_group_id(0)\n"
                              "#define LOCAL_ID get_local_id(0)\n"
                              "#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)\n";

static const char functions[] = {
#include "plugins/opencl/functions.inc"
    '\0'};

#define MAP_TEXT(name, ...) {"map_" #name, "MAP_ENTRY(" #name ", " #__VA_ARGS__ ")"},
#define FUNCTION_TEXT(name, parameters) {#name, "ENTRY(" #name ", " #parameters ")"},

static const struct {
  const char *name;
  const char *definition;
} entries[ENTRY_COUNT] = {FORMULAS(MAP_TEXT) FUNCTIONS(FUNCTION_TEXT)};

/* -w, since some drivers print their warnings. */
static const char *options_for(cl_device_id id) {
  cl_device_fp_config can = 0;
  clGetDeviceInfo(id, CL_DEVICE_SINGLE_FP_CONFIG, sizeof can, &can, NULL);
  return (can & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0
             ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
             : "-cl-std=CL1.2 -w";
}

static cl_program load_cached(const struct device *device, const char *key) {
  struct binary binary = cache_read(settings.cache, key);
  if (binary.bytes == NULL) {
    return NULL;
  }
  const unsigned char *bytes = binary.bytes;
  cl_program program =
      clCreateProgramWithBinary(device->context, 1, &device->id, &binary.size, &bytes, NULL, NULL);
  free(binary.bytes);
  if (program != NULL &&
      clBuildProgram(program, 1, &device->id, options_for(device->id), NULL, NULL) != CL_SUCCESS) {
    clReleaseProgram(program);
    return NULL;
  }
  return program;
}

static void save(cl_program program, const char *key) {
  struct binary binary = {0};
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof binary.size, &binary.size, NULL);
  binary.bytes = binary.size == 0 ? NULL : malloc(binary.size);
  if (binary.bytes != NULL && clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary.bytes,
                                               &binary.bytes, NULL) == CL_SUCCESS) {
    cache_write(settings.cache, key, binary);
  }
  free(binary.bytes);
}

static tfp_code explain_failure(cl_program program, cl_device_id id, tfp_code code,
                                tfp_status *status) {
  size_t size = 0;
  clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = calloc(size + 1, 1);
  if (log != NULL) {
    clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    host->fail(status, code, "%s: %.2000s", host->status_message(status), log);
  }
  free(log);
  return code;
}

static tfp_code compile(const struct device *device, const char *source, cl_program *program,
                        tfp_status *status) {
  cl_int result = CL_SUCCESS;
  *program = clCreateProgramWithSource(device->context, 1, &source, NULL, &result);
  TRY(check_cl(result, "create a program", status));
  result = clBuildProgram(*program, 1, &device->id, options_for(device->id), NULL, NULL);
  if (result != CL_SUCCESS) {
    return explain_failure(*program, device->id, check_cl(result, "compile a program", status),
                           status);
  }
  return TFP_OK;
}

tfp_code build_kernel(const struct device *device, int32_t entry, cl_kernel *kernel,
                      tfp_status *status) {
  /* The key adds to the source all else that the binary depends on. */
  char *key = NULL;
  if (asprintf(&key, "%s\n%s\n%s%s%s\n", device->description, options_for(device->id), prelude,
               functions, entries[entry].definition) < 0) {
    return no_memory(status);
  }
  int source_at = snprintf(NULL, 0, "%s\n%s\n", device->description, options_for(device->id));
  cl_program program = settings.cache == NULL ? NULL : load_cached(device, key);
  bool is_cached = program != NULL;
  host->log(TFP_LOG_DEBUG, "OpenCL: %s %s", is_cached ? "the cache has" : "compiling",
            entries[entry].name);
  tfp_code code = is_cached ? TFP_OK : compile(device, key + source_at, &program, status);
  if (code == TFP_OK && !is_cached && settings.cache != NULL) {
    save(program, key);
  }
  if (code == TFP_OK) {
    cl_int result = CL_SUCCESS;
    *kernel = clCreateKernel(program, entries[entry].name, &result);
    code = check_cl(result, "create a kernel", status);
  }
  if (program != NULL) {
    clReleaseProgram(program);
  }
  free(key);
  return code;
}
