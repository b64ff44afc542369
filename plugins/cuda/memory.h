/* A GPU's memory: the runtime's stream-ordered pool, under a limit of the plugin's. */
#ifndef PLUGINS_CUDA_MEMORY_H
#define PLUGINS_CUDA_MEMORY_H

#include "cuda/gpu.h"

tfp_code pool_open(struct gpu *gpu, tfp_status *status);

/* The driver's slots. */
tfp_code pool_allocate(void *device, void *stream, uint64_t size, void **memory,
                       tfp_status *status);
void pool_deallocate(void *device, void *stream, void *memory, uint64_t size);
tfp_code pool_limit(void *device, double fraction, int32_t grows, tfp_status *status);
void pool_statistics(void *device, tfp_memory_statistics *statistics);

#endif
