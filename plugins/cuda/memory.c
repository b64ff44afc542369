#include "cuda/memory.h"

#include <inttypes.h>

/* A claim leaves this much free, for the code and handles of cuBLAS and cuDNN. */
#define HEADROOM (UINT64_C(512) << 20)

static uint64_t smaller(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

/* The config's limit holds whatever a client asks for. */
static tfp_code set_limit(struct gpu *gpu, uint64_t limit, tfp_status *status) {
  uint64_t configured = (uint64_t)cuda_settings.memory_mib << 20;
  gpu->limit = configured > 0 ? smaller(limit, configured) : limit;
  /* By default a pool gives all that is unused back at each wait. */
  return CUDA(cudaMemPoolSetAttribute(gpu->pool, cudaMemPoolAttrReleaseThreshold, &gpu->limit),
              status);
}

tfp_code pool_open(struct gpu *gpu, tfp_status *status) {
  struct cudaMemPoolProps properties = {
      .allocType = cudaMemAllocationTypePinned,
      .location = {.type = cudaMemLocationTypeDevice, .id = gpu->ordinal},
  };
  TRY(CUDA(cudaMemPoolCreate(&gpu->pool, &properties), status));
  return set_limit(gpu, gpu->properties.totalGlobalMem, status);
}

static uint64_t room_under_limit(const struct gpu *gpu) {
  return gpu->limit - smaller(gpu->in_use, gpu->limit);
}

static uint64_t bytes_held(const struct gpu *gpu) {
  uint64_t held = 0;
  cudaMemPoolGetAttribute(gpu->pool, cudaMemPoolAttrReservedMemCurrent, &held);
  return held;
}

static tfp_code report_exhaustion(const struct gpu *gpu, uint64_t size, tfp_status *status) {
  size_t unused = 0;
  size_t total = 0;
  TRY(CUDA(cudaMemGetInfo(&unused, &total), status));
  return FAIL(status, TFP_RESOURCE_EXHAUSTED,
              "out of memory: %" PRIu64 " bytes asked for, with %" PRIu64
              " of the limit of %" PRIu64
              " in use, and %zu of the GPU's %zu free; use a smaller batch",
              size, gpu->in_use, gpu->limit, unused, total);
}

tfp_code pool_allocate(void *device, void *stream, uint64_t size, void **memory,
                       tfp_status *status) {
  struct gpu *gpu = device;
  TRY(gpu_enter(gpu, status));
  if (size > room_under_limit(gpu)) {
    return report_exhaustion(gpu, size, status);
  }
  tfp_code code =
      CUDA(cudaMallocFromPoolAsync(memory, size, gpu->pool, gpu_stream(gpu, stream)), status);
  if (code != TFP_OK) {
    return code == TFP_RESOURCE_EXHAUSTED ? report_exhaustion(gpu, size, status) : code;
  }
  gpu->in_use += size;
  gpu->peak = gpu->in_use > gpu->peak ? gpu->in_use : gpu->peak;
  return gpu_settle(gpu, stream, status);
}

/* It fails only on a broken context, which the next wait reports. */
void pool_deallocate(void *device, void *stream, void *memory, uint64_t size) {
  struct gpu *gpu = device;
  cudaSetDevice(gpu->ordinal);
  cudaFreeAsync(memory, gpu_stream(gpu, stream));
  gpu->in_use -= size;
}

/* What is allocated and freed stays in the pool, up to its release threshold. */
static tfp_code claim(struct gpu *gpu, tfp_status *status) {
  size_t unused = 0;
  size_t total = 0;
  TRY(CUDA(cudaMemGetInfo(&unused, &total), status));
  uint64_t size = smaller(room_under_limit(gpu), unused - smaller(unused, HEADROOM));
  if (size == 0 || bytes_held(gpu) >= gpu->in_use + size) {
    return TFP_OK;
  }
  void *memory = NULL;
  TRY(CUDA(cudaMallocFromPoolAsync(&memory, size, gpu->pool, gpu->spare), status));
  TRY(CUDA(cudaFreeAsync(memory, gpu->spare), status));
  return gpu_settle(gpu, NULL, status);
}

tfp_code pool_limit(void *device, double fraction, int32_t grows, tfp_status *status) {
  struct gpu *gpu = device;
  TRY(gpu_enter(gpu, status));
  TRY(set_limit(gpu, (uint64_t)(fraction * (double)gpu->properties.totalGlobalMem), status));
  TRY(CUDA(cudaMemPoolTrimTo(gpu->pool, gpu->limit), status));
  return grows ? TFP_OK : claim(gpu, status);
}

void pool_statistics(void *device, tfp_memory_statistics *statistics) {
  const struct gpu *gpu = device;
  if (statistics->struct_size >= TFP_MEMORY_STATISTICS_SIZE) {
    statistics->used_bytes = gpu->in_use;
    statistics->peak_bytes = gpu->peak;
    statistics->reserved_bytes = bytes_held(gpu);
  }
}
