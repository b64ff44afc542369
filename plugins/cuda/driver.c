/* Finding, opening and closing GPUs. */
#include "cuda/memory.h"
#include "cuda/streams.h"

#include <stdlib.h>

enum { DLPACK_CUDA = 2 };

const char accelerator_type[] = "GPU";

static tfp_code count_gpus(int32_t requested, int32_t *count, tfp_status *status) {
  int present = 0;
  TRY(CUDA(cudaGetDeviceCount(&present), status));
  *count = requested >= 0 && requested < present ? requested : present;
  return TFP_OK;
}

/* Accepts one that is only partly open. */
static void close_gpu(void *device) {
  struct gpu *gpu = device;
  cudaSetDevice(gpu->ordinal);
  convolutions_destroy(gpu->convolutions);
  products_destroy(gpu->products);
  staging_destroy(gpu->staging);
  cudaFreeHost(gpu->fault);
  if (gpu->library != NULL) {
    cudaLibraryUnload(gpu->library);
  }
  if (gpu->pool != NULL) {
    cudaMemPoolDestroy(gpu->pool);
  }
  if (gpu->spare != NULL) {
    cudaStreamDestroy(gpu->spare);
  }
  free(gpu);
}

static tfp_code start_gpu(struct gpu *gpu, tfp_status *status) {
  TRY(gpu_enter(gpu, status));
  TRY(CUDA(cudaGetDeviceProperties(&gpu->properties, gpu->ordinal), status));
  TRY(CUDA(cudaStreamCreateWithFlags(&gpu->spare, cudaStreamNonBlocking), status));
  /* With unified addressing, kernels reach it by the same address. */
  void *fault = NULL;
  TRY(CUDA(cudaHostAlloc(&fault, sizeof *gpu->fault, cudaHostAllocMapped), status));
  gpu->fault = fault;
  *gpu->fault = (struct fault){0};
  TRY(pool_open(gpu, status));
  TRY(functions_load(gpu, status));
  gpu->staging = staging_create(&pinned_memory, gpu);
  return gpu->staging == NULL ? no_memory(status) : TFP_OK;
}

static tfp_code open_gpu(int32_t ordinal, void **device, tfp_device_info *info,
                         tfp_status *status) {
  struct gpu *gpu = calloc(1, sizeof *gpu);
  if (gpu == NULL) {
    return no_memory(status);
  }
  gpu->ordinal = ordinal;
  tfp_code code = start_gpu(gpu, status);
  if (code != TFP_OK) {
    close_gpu(gpu);
    return code;
  }
  info->description = gpu->properties.name;
  if (TFP_HAS_FIELD(tfp_device_info, info, memory_bytes)) {
    info->memory_bytes = gpu->limit;
  }
  *device = gpu;
  return TFP_OK;
}

const tfp_device_driver accelerator_driver = {
    .struct_size = TFP_DEVICE_DRIVER_SIZE,
    .type = accelerator_type,
    .flags = TFP_DEVICE_STAGES_UPLOADS,
    .threading = TFP_THREADING_PER_DEVICE,
    .count = count_gpus,
    .open = open_gpu,
    .close = close_gpu,
    .allocate = pool_allocate,
    .deallocate = pool_deallocate,
    .copy_to_device = copy_to_device,
    .copy_to_host = copy_to_host,
    .copy_within = copy_within,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_synchronize = stream_synchronize,
    .stream_wait = stream_wait,
    .event_record = event_record,
    .event_query = event_query,
    .event_synchronize = event_synchronize,
    .event_destroy = event_destroy,
    .capture_begin = capture_begin,
    .capture_end = capture_end,
    .capture_launch = capture_launch,
    .capture_destroy = capture_destroy,
    .dlpack_type = DLPACK_CUDA,
    .limit_memory = pool_limit,
    .memory_statistics = pool_statistics,
};
