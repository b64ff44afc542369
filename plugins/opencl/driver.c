/* Devices, their memory, and streams. `memory` is a cl_mem, and an event a cl_event. */
#include "opencl/opencl.h"

#include <inttypes.h>
#include <stdlib.h>

enum { DLPACK_OPENCL = 4 };

static cl_command_queue queue_of(const struct device *device, const struct stream *stream) {
  return (stream != NULL ? stream : device->own_stream)->queue;
}

static void stream_destroy(void *device, void *handle) {
  struct stream *stream = handle;
  if (stream->queue != NULL) {
    clFinish(stream->queue);
    clReleaseCommandQueue(stream->queue);
  }
  if (stream->fault != NULL) {
    clReleaseMemObject(stream->fault);
  }
  memory_pool_forget_stream(((struct device *)device)->pool, stream);
  free(stream);
}

static tfp_code stream_create(void *handle, void **created, tfp_status *status) {
  struct device *device = handle;
  struct stream *stream = calloc(1, sizeof *stream);
  if (stream == NULL) {
    return no_memory(status);
  }
  cl_int result = CL_SUCCESS;
  stream->queue = clCreateCommandQueue(device->context, device->id, 0, &result);
  if (result == CL_SUCCESS) {
    stream->fault = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                   sizeof(struct fault), &(struct fault){0}, &result);
  }
  if (result != CL_SUCCESS) {
    stream_destroy(device, stream);
    return check_cl(result, "create a queue", status);
  }
  *created = stream;
  return TFP_OK;
}

static tfp_code event_record(void *device, void *stream, void **event, tfp_status *status) {
  cl_command_queue queue = queue_of(device, stream);
  cl_event marker = NULL;
  TRY(check_cl(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker), "record an event", status));
  clFlush(queue);
  *event = marker;
  return TFP_OK;
}

static tfp_code event_query(void *device, void *event, int32_t *happened, tfp_status *status) {
  (void)device;
  cl_int state = CL_QUEUED;
  cl_int result =
      clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
  /* A negative state is a failure, which the wait reports. */
  *happened = state <= CL_COMPLETE;
  return check_cl(result, "query an event", status);
}

static tfp_code event_synchronize(void *device, void *event, tfp_status *status) {
  (void)device;
  return check_cl(clWaitForEvents(1, &(cl_event){event}), "finish queued work", status);
}

static void event_destroy(void *device, void *event) {
  (void)device;
  clReleaseEvent(event);
}

static tfp_code stream_wait(void *device, void *stream, void *event, tfp_status *status) {
  return check_cl(
      clEnqueueBarrierWithWaitList(queue_of(device, stream), 1, &(cl_event){event}, NULL),
      "wait for an event", status);
}

/* No kernel may come between reading the fault and zeroing it, or its own would be lost. */
static cl_int queue_fault_reading(struct device *device, struct stream *stream,
                                  struct fault *fault) {
  static const struct fault none;
  cl_int result = CL_SUCCESS;
  pthread_mutex_lock(&device->launching);
  if (stream->may_have_fault) {
    stream->may_have_fault = false;
    result = clEnqueueReadBuffer(stream->queue, stream->fault, CL_FALSE, 0, sizeof *fault, fault, 0,
                                 NULL, NULL);
    clEnqueueWriteBuffer(stream->queue, stream->fault, CL_FALSE, 0, sizeof none, &none, 0, NULL,
                         NULL);
  }
  pthread_mutex_unlock(&device->launching);
  return result;
}

/* Only an event tells of a command that failed after it was queued: clFinish need not. */
static tfp_code stream_synchronize(void *device, void *handle, tfp_status *status) {
  struct stream *stream = handle;
  struct fault fault = {0};
  void *event = NULL;
  TRY(check_cl(queue_fault_reading(device, stream, &fault), "read from the device", status));
  tfp_code code = event_record(device, stream, &event, status);
  if (code == TFP_OK) {
    code = event_synchronize(device, event, status);
    clReleaseEvent(event);
  }
  if (code != TFP_OK) {
    clFinish(stream->queue);
    return code;
  }
  return fault_status(&fault, status);
}

static tfp_code reserve(void *handle, uint64_t size, void **memory, tfp_status *status) {
  const struct device *device = handle;
  if (size > device->largest_buffer) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED, "the device's largest buffer has %" PRIu64 " bytes",
                device->largest_buffer);
  }
  cl_int result = CL_SUCCESS;
  *memory = clCreateBuffer(device->context, CL_MEM_READ_WRITE, size, NULL, &result);
  return check_cl(result, "create a buffer", status);
}

static void release(void *device, void *memory) {
  (void)device;
  clReleaseMemObject(memory);
}

static tfp_code allocate(void *device, void *stream, uint64_t size, void **memory,
                         tfp_status *status) {
  return memory_pool_allocate(((struct device *)device)->pool, stream, size, memory, status);
}

static void deallocate(void *device, void *stream, void *memory, uint64_t size) {
  memory_pool_deallocate(((struct device *)device)->pool, stream, memory, size);
}

static void memory_statistics(void *device, tfp_memory_statistics *statistics) {
  memory_pool_statistics(((struct device *)device)->pool, statistics);
}

/* Drivers page-lock a buffer that they allocate on the host, and copy from its mapping by DMA. */
static tfp_code pin(void *handle, uint64_t size, struct pinned *pinned, tfp_status *status) {
  const struct device *device = handle;
  cl_int result = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, size, NULL, &result);
  TRY(check_cl(result, "allocate pinned memory", status));
  void *data = clEnqueueMapBuffer(queue_of(device, NULL), buffer, CL_TRUE,
                                  CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &result);
  if (result != CL_SUCCESS) {
    clReleaseMemObject(buffer);
    return check_cl(result, "map pinned memory", status);
  }
  *pinned = (struct pinned){data, buffer};
  return TFP_OK;
}

static void unpin(void *device, struct pinned pinned) {
  clEnqueueUnmapMemObject(queue_of(device, NULL), pinned.handle, pinned.data, 0, NULL, NULL);
  clReleaseMemObject(pinned.handle);
}

static tfp_code upload(void *device, void *stream, void *memory, uint64_t offset, const void *from,
                       uint64_t size, tfp_status *status) {
  return check_cl(clEnqueueWriteBuffer(queue_of(device, stream), memory, stream == NULL, offset,
                                       size, from, 0, NULL, NULL),
                  "copy to the device", status);
}

static tfp_code copy_to_device(void *device, void *stream, void *memory, uint64_t offset,
                               const void *from, uint64_t size, tfp_status *status) {
  if (size == 0) {
    return TFP_OK;
  }
  return stream == NULL ? upload(device, NULL, memory, offset, from, size, status)
                        : staging_upload(((struct device *)device)->staging, stream, memory, offset,
                                         from, size, status);
}

static tfp_code copy_to_host(void *device, void *stream, void *to, void *memory, uint64_t offset,
                             uint64_t size, tfp_status *status) {
  if (size == 0) {
    return TFP_OK;
  }
  return check_cl(clEnqueueReadBuffer(queue_of(device, stream), memory, stream == NULL, offset,
                                      size, to, 0, NULL, NULL),
                  "copy from the device", status);
}

static tfp_code copy_within(void *device, void *stream, void *to_memory, uint64_t to_offset,
                            void *from_memory, uint64_t from_offset, uint64_t size,
                            tfp_status *status) {
  if (size == 0) {
    return TFP_OK;
  }
  cl_command_queue queue = queue_of(device, stream);
  cl_int result = clEnqueueCopyBuffer(queue, from_memory, to_memory, from_offset, to_offset, size,
                                      0, NULL, NULL);
  if (result == CL_SUCCESS && stream == NULL) {
    result = clFinish(queue);
  }
  return check_cl(result, "copy on the device", status);
}

static tfp_code count_devices(int32_t requested, int32_t *count, tfp_status *status) {
  (void)status;
  *count = requested >= 0 && requested < settings.count ? requested : settings.count;
  return TFP_OK;
}

static void close_device(void *handle) {
  struct device *device = handle;
  staging_destroy(device->staging);
  if (device->own_stream != NULL) {
    stream_destroy(device, device->own_stream);
  }
  memory_pool_destroy(device->pool);
  for (int32_t i = 0; i < ENTRY_COUNT; i++) {
    if (device->kernels[i] != NULL) {
      clReleaseKernel(device->kernels[i]);
    }
  }
  if (device->context != NULL) {
    clReleaseContext(device->context);
  }
  pthread_mutex_destroy(&device->launching);
  free(device);
}

static uint64_t read_size(cl_device_id id, cl_device_info which) {
  cl_ulong size = 0;
  clGetDeviceInfo(id, which, sizeof size, &size, NULL);
  return size;
}

static tfp_code start_device(struct device *device, tfp_device_info *info, tfp_status *status) {
  static const struct memory_source memory_source = {reserve, release};
  static const struct staging_source staging_source = {pin, unpin, upload, &accelerator_driver};
  describe_device(device->id, device->description, sizeof device->description);
  device->largest_buffer = read_size(device->id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  uint64_t limit = read_size(device->id, CL_DEVICE_GLOBAL_MEM_SIZE);
  if (settings.memory_limit != 0 && settings.memory_limit < limit) {
    limit = settings.memory_limit;
  }
  info->description = device->description;
  if (TFP_HAS_FIELD(tfp_device_info, info, memory_bytes)) {
    info->memory_bytes = limit;
  }
  cl_int result = CL_SUCCESS;
  device->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &result);
  TRY(check_cl(result, "create a context", status));
  device->pool = memory_pool_create(&memory_source, device, limit);
  device->staging = staging_create(&staging_source, device);
  if (device->pool == NULL || device->staging == NULL) {
    return no_memory(status);
  }
  void *stream = NULL;
  TRY(stream_create(device, &stream, status));
  device->own_stream = stream;
  return TFP_OK;
}

static tfp_code open_device(int32_t ordinal, void **opened, tfp_device_info *info,
                            tfp_status *status) {
  if (ordinal < 0 || ordinal >= settings.count) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "there is no OpenCL device %d", ordinal);
  }
  struct device *device = calloc(1, sizeof *device);
  if (device == NULL) {
    return no_memory(status);
  }
  device->id = settings.ids[ordinal];
  pthread_mutex_init(&device->launching, NULL);
  tfp_code code = start_device(device, info, status);
  if (code != TFP_OK) {
    close_device(device);
    return code;
  }
  *opened = device;
  return TFP_OK;
}

const tfp_device_driver accelerator_driver = {
    .struct_size = TFP_DEVICE_DRIVER_SIZE,
    .type = accelerator_type,
    .flags = TFP_DEVICE_STAGES_UPLOADS,
    .threading = TFP_THREADING_CONCURRENT,
    .count = count_devices,
    .open = open_device,
    .close = close_device,
    .allocate = allocate,
    .deallocate = deallocate,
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
    .dlpack_type = DLPACK_OPENCL,
    .memory_statistics = memory_statistics,
};
