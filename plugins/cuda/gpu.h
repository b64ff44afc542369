/* An open GPU. The host holds a lock of its own for each, around every slot and kernel. */
#ifndef PLUGINS_CUDA_GPU_H
#define PLUGINS_CUDA_GPU_H

#include "sdk/accelerator/launch.h"

#include <cuda_runtime_api.h>

struct cuda_settings {
  int32_t tf32;
  int32_t graphs;
  int64_t memory_mib; /* 0 for all */
};
extern struct cuda_settings cuda_settings;

struct gpu {
  int ordinal;
  struct cudaDeviceProp properties;
  /* It serves the calls that have no stream, and it is the recorder. */
  cudaStream_t spare;
  struct staging *staging;
  struct fault *fault; /* pinned, so kernels write it and the host reads it without a copy */

  cudaMemPool_t pool;
  uint64_t limit;
  uint64_t in_use;
  uint64_t peak;

  cudaLibrary_t library;
  cudaKernel_t entries[ENTRY_COUNT];
  /* Each is NULL until a kernel needs it, since these take long to start. */
  struct products *products;
  struct convolutions *convolutions;
};

/* Turns the result of a runtime call, of which `call` is the text, into a status. */
tfp_code cuda_status(cudaError_t error, const char *call, tfp_status *status);
#define CUDA(call, status) cuda_status((call), #call, (status))

/* The runtime's current device belongs to the thread, so each entry into the plugin starts here. */
static inline tfp_code gpu_enter(const struct gpu *gpu, tfp_status *status) {
  return CUDA(cudaSetDevice(gpu->ordinal), status);
}

static inline cudaStream_t gpu_stream(const struct gpu *gpu, void *stream) {
  return stream != NULL ? stream : gpu->spare;
}

/* Waits for work that was given no stream. */
static inline tfp_code gpu_settle(const struct gpu *gpu, void *stream, tfp_status *status) {
  return stream != NULL ? TFP_OK : CUDA(cudaStreamSynchronize(gpu->spare), status);
}

static inline void *pointer_to(struct address address) {
  return address.memory == NULL ? NULL : (char *)address.memory + address.offset;
}

tfp_code functions_load(struct gpu *gpu, tfp_status *status);
/* These accept NULL. */
void products_destroy(struct products *products);
void convolutions_destroy(struct convolutions *convolutions);

#endif
