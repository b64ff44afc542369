#include "cuda/streams.h"

static tfp_code copy(const struct gpu *gpu, void *stream, void *to, const void *from, uint64_t size,
                     enum cudaMemcpyKind kind, tfp_status *status) {
  if (size == 0) {
    return TFP_OK;
  }
  TRY(gpu_enter(gpu, status));
  TRY(CUDA(cudaMemcpyAsync(to, from, size, kind, gpu_stream(gpu, stream)), status));
  return gpu_settle(gpu, stream, status);
}

static tfp_code upload(void *device, void *stream, void *memory, uint64_t offset, const void *from,
                       uint64_t size, tfp_status *status) {
  return copy(device, stream, (char *)memory + offset, from, size, cudaMemcpyHostToDevice, status);
}

static tfp_code pin(void *device, uint64_t size, struct pinned *pinned, tfp_status *status) {
  TRY(gpu_enter(device, status));
  return CUDA(cudaHostAlloc(&pinned->data, size, cudaHostAllocDefault), status);
}

static void unpin(void *device, struct pinned pinned) {
  (void)device;
  cudaFreeHost(pinned.data);
}

const struct staging_source pinned_memory = {pin, unpin, upload, &accelerator_driver};

tfp_code copy_to_device(void *device, void *stream, void *memory, uint64_t offset, const void *from,
                        uint64_t size, tfp_status *status) {
  const struct gpu *gpu = device;
  return stream == NULL ? upload(device, NULL, memory, offset, from, size, status)
                        : staging_upload(gpu->staging, stream, memory, offset, from, size, status);
}

/* The runtime stages it, and so may wait. The host waits after a download in any case. */
tfp_code copy_to_host(void *device, void *stream, void *to, void *memory, uint64_t offset,
                      uint64_t size, tfp_status *status) {
  return copy(device, stream, to, (char *)memory + offset, size, cudaMemcpyDeviceToHost, status);
}

tfp_code copy_within(void *device, void *stream, void *to_memory, uint64_t to_offset,
                     void *from_memory, uint64_t from_offset, uint64_t size, tfp_status *status) {
  return copy(device, stream, (char *)to_memory + to_offset, (char *)from_memory + from_offset,
              size, cudaMemcpyDeviceToDevice, status);
}

/* It does not wait for the default stream, which the program may use for work of its own. */
tfp_code stream_create(void *device, void **stream, tfp_status *status) {
  cudaStream_t created = NULL;
  TRY(gpu_enter(device, status));
  TRY(CUDA(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking), status));
  *stream = created;
  return TFP_OK;
}

void stream_destroy(void *device, void *stream) {
  (void)device;
  cudaStreamDestroy(stream);
}

tfp_code stream_synchronize(void *device, void *stream, tfp_status *status) {
  const struct gpu *gpu = device;
  TRY(gpu_enter(gpu, status));
  TRY(CUDA(cudaStreamSynchronize(gpu_stream(gpu, stream)), status));
  struct fault fault = *gpu->fault;
  *gpu->fault = (struct fault){0};
  return fault_status(&fault, status);
}

tfp_code stream_wait(void *device, void *stream, void *event, tfp_status *status) {
  TRY(gpu_enter(device, status));
  TRY(CUDA(cudaStreamWaitEvent(gpu_stream(device, stream), event, 0), status));
  return gpu_settle(device, stream, status);
}

tfp_code event_record(void *device, void *stream, void **event, tfp_status *status) {
  cudaEvent_t created = NULL;
  TRY(gpu_enter(device, status));
  TRY(CUDA(cudaEventCreateWithFlags(&created, cudaEventDisableTiming), status));
  tfp_code code = CUDA(cudaEventRecord(created, gpu_stream(device, stream)), status);
  if (code != TFP_OK) {
    cudaEventDestroy(created);
    return code;
  }
  *event = created;
  return TFP_OK;
}

tfp_code event_query(void *device, void *event, int32_t *happened, tfp_status *status) {
  TRY(gpu_enter(device, status));
  cudaError_t error = cudaEventQuery(event);
  *happened = error != cudaErrorNotReady;
  if (!*happened) {
    cudaGetLastError(); /* which would keep that answer as an error */
    return TFP_OK;
  }
  return cuda_status(error, "cudaEventQuery", status);
}

tfp_code event_synchronize(void *device, void *event, tfp_status *status) {
  TRY(gpu_enter(device, status));
  return CUDA(cudaEventSynchronize(event), status);
}

void event_destroy(void *device, void *event) {
  (void)device;
  cudaEventDestroy(event);
}

/* The stricter modes would forbid allocations meanwhile, which cuDNN and other threads may make. */
tfp_code capture_begin(void *device, void **recorder, tfp_status *status) {
  const struct gpu *gpu = device;
  if (!cuda_settings.graphs) {
    return FAIL(status, TFP_UNIMPLEMENTED, "the config has graphs = no");
  }
  TRY(gpu_enter(gpu, status));
  *recorder = gpu->spare;
  return CUDA(cudaStreamBeginCapture(gpu->spare, cudaStreamCaptureModeRelaxed), status);
}

tfp_code capture_end(void *device, void *recorder, void **capture, tfp_status *status) {
  (void)device;
  cudaGraph_t graph = NULL;
  cudaGraphExec_t runnable = NULL;
  TRY(CUDA(cudaStreamEndCapture(recorder, &graph), status));
  tfp_code code = CUDA(cudaGraphInstantiate(&runnable, graph, 0), status);
  cudaGraphDestroy(graph);
  *capture = runnable;
  return code;
}

tfp_code capture_launch(void *device, void *stream, void *capture, tfp_status *status) {
  TRY(gpu_enter(device, status));
  TRY(CUDA(cudaGraphLaunch(capture, gpu_stream(device, stream)), status));
  return gpu_settle(device, stream, status);
}

void capture_destroy(void *device, void *capture) {
  (void)device;
  cudaGraphExecDestroy(capture);
}
