/* Loads and launches what nvcc made of functions.cu. */
#include "cuda/gpu.h"

#include <inttypes.h>

__asm__(".pushsection .rodata\n"
        ".balign 16\n"
        "device_code:\n"
        ".incbin \"" DEVICE_CODE_FILE "\"\n"
        ".popsection");
extern const char device_code[] __attribute__((visibility("hidden")));

#define MAP_NAME(name, ...) "map_" #name,
#define FUNCTION_NAME(name, ...) #name,
static const char *const entry_names[ENTRY_COUNT] = {FORMULAS(MAP_NAME) FUNCTIONS(FUNCTION_NAME)};

tfp_code functions_load(struct gpu *gpu, tfp_status *status) {
  TRY(CUDA(cudaLibraryLoadData(&gpu->library, device_code, NULL, NULL, 0, NULL, NULL, 0), status));
  for (int32_t i = 0; i < ENTRY_COUNT; i++) {
    TRY(CUDA(cudaLibraryGetKernel(&gpu->entries[i], gpu->library, entry_names[i]), status));
  }
  return TFP_OK;
}

tfp_code launch_function(tfp_call *call, const struct dispatch *dispatch) {
  struct gpu *gpu = call->device;
  if (dispatch->groups > INT32_MAX) {
    return FAIL(call->status, TFP_UNIMPLEMENTED,
                "%" PRId64 " blocks are more than one launch can have; use a smaller batch",
                dispatch->groups);
  }
  struct offsets offsets;
  void *arguments[BUFFERS + 3] = {[BUFFERS] = &gpu->fault, &offsets, (void *)&dispatch->parameters};
  for (int32_t i = 0; i < BUFFERS; i++) {
    arguments[i] = (void *)&dispatch->buffers[i].memory;
    /* Device code tells an absent operand by its null address. */
    offsets.bytes[i] = dispatch->buffers[i].memory == NULL ? 0 : (i64)dispatch->buffers[i].offset;
  }
  dim3 grid = {(unsigned)dispatch->groups, 1, 1};
  dim3 block = {GROUP_SIZE, 1, 1};
  TRY(gpu_enter(gpu, call->status));
  return CUDA(
      cudaLaunchKernel(gpu->entries[dispatch->entry], grid, block, arguments, 0, call->stream),
      call->status);
}
