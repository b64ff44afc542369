/* A pluggable device for TensorFlow. TOY_FAULT=slot or =status makes it faulty, and TOY_FAULT=lean
 * leaves out all that only TensorFlow demands. */
#include "toy_queue.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/experimental/stream_executor/stream_executor.h>

enum { QUEUE_LENGTH = 256, TOY_MEMORY = 64 << 20, ALIGNMENT = 256 };
#define DEVICE_BIT (SIZE_MAX / 2 + 1)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct toy_work queue[QUEUE_LENGTH];
static size_t queued;

static void run_queue(void) {
  for (size_t i = 0; i < queued; i++) {
    queue[i].run(&queue[i]);
  }
  queued = 0;
}

static void drain(void) {
  pthread_mutex_lock(&lock);
  run_queue();
  pthread_mutex_unlock(&lock);
}

void toy_enqueue(struct toy_work work) {
  pthread_mutex_lock(&lock);
  if (queued == QUEUE_LENGTH) {
    run_queue();
  }
  queue[queued++] = work;
  pthread_mutex_unlock(&lock);
}

void toy_copy(const struct toy_work *work) {
  memcpy(work->to, work->from[0], work->size);
}

void *toy_flip(const void *pointer) {
  size_t bits = 0;
  void *flipped = NULL;
  memcpy(&bits, &pointer, sizeof bits);
  bits ^= DEVICE_BIT;
  memcpy(&flipped, &bits, sizeof flipped);
  return flipped;
}

static bool has_fault(const char *name) {
  const char *fault = getenv("TOY_FAULT");
  return fault != NULL && strcmp(fault, name) == 0;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters): the interface has many, and a toy needs few. */

/* Where a leak checker can see them, since the host keeps only their flipped addresses. */
static void *blocks[1024];

static void replace_block(const void *old, void *new) {
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < sizeof blocks / sizeof blocks[0]; i++) {
    if (blocks[i] == old) {
      blocks[i] = new;
      break;
    }
  }
  pthread_mutex_unlock(&lock);
}

static void *host_allocate(const SP_Device *device, uint64_t size) {
  return aligned_alloc(ALIGNMENT, (size / ALIGNMENT + 1) * ALIGNMENT);
}

static void host_deallocate(const SP_Device *device, void *memory) {
  free(memory);
}

static void allocate(const SP_Device *device, uint64_t size, int64_t space,
                     SP_DeviceMemoryBase *memory) {
  void *block = size <= TOY_MEMORY ? host_allocate(device, size) : NULL;
  replace_block(NULL, block);
  memory->opaque = block == NULL ? NULL : toy_flip(block);
  memory->size = size;
}

static void deallocate(const SP_Device *device, SP_DeviceMemoryBase *memory) {
  if (memory->opaque != NULL) {
    replace_block(toy_flip(memory->opaque), NULL);
    /* Queued work that still reads it gets nonsense. */
    memset(toy_flip(memory->opaque), 0x55, memory->size);
    free(toy_flip(memory->opaque));
  }
}

static TF_Bool get_stats(const SP_Device *device, SP_AllocatorStats *stats) {
  return false;
}

static TF_Bool memory_usage(const SP_Device *device, int64_t *unused, int64_t *total) {
  *unused = *total = TOY_MEMORY;
  return true;
}

static void create_stream(const SP_Device *device, SP_Stream *stream, TF_Status *status) {
  *stream = (SP_Stream)queue;
}

static void destroy_stream(const SP_Device *device, SP_Stream stream) {
  drain();
}

/* With one queue, everything is in order already. */
static void depend(const SP_Device *device, SP_Stream later, SP_Stream earlier, TF_Status *status) {
}
static void order_event(const SP_Device *device, SP_Stream stream, SP_Event event,
                        TF_Status *status) {
}
static void stream_status(const SP_Device *device, SP_Stream stream, TF_Status *status) {
}

static void create_event(const SP_Device *device, SP_Event *event, TF_Status *status) {
  *event = malloc(1);
}

static void destroy_event(const SP_Device *device, SP_Event event) {
  free(event);
}

static SE_EventStatus event_status(const SP_Device *device, SP_Event event) {
  drain();
  return SE_EVENT_COMPLETE;
}

static void wait_for_event(const SP_Device *device, SP_Event event, TF_Status *status) {
  drain();
}

static void wait_for_all(const SP_Device *device, TF_Status *status) {
  drain();
}

static void download(const SP_Device *device, SP_Stream stream, void *to,
                     const SP_DeviceMemoryBase *from, uint64_t size, TF_Status *status) {
  toy_enqueue(
      (struct toy_work){.run = toy_copy, .to = to, .from = {toy_flip(from->opaque)}, .size = size});
}

static void upload(const SP_Device *device, SP_Stream stream, SP_DeviceMemoryBase *to,
                   const void *from, uint64_t size, TF_Status *status) {
  toy_enqueue(
      (struct toy_work){.run = toy_copy, .to = toy_flip(to->opaque), .from = {from}, .size = size});
}

static void duplicate(const SP_Device *device, SP_Stream stream, SP_DeviceMemoryBase *to,
                      const SP_DeviceMemoryBase *from, uint64_t size, TF_Status *status) {
  upload(device, stream, to, toy_flip(from->opaque), size, status);
}

static TF_Bool call_back(const SP_Device *device, SP_Stream stream, SE_StatusCallbackFn callback,
                         void *argument) {
  drain();
  TF_Status *status = TF_NewStatus();
  callback(argument, status);
  TF_DeleteStatus(status);
  return true;
}

/* For the slots that TensorFlow demands and these tests never reach. */
static void unreached(void) {
  abort();
}
#define UNREACHED(slot) ((slot) = (__typeof__(slot))unreached)

static void fill_unused_slots(SP_StreamExecutor *executor) {
  executor->host_memory_allocate = host_allocate;
  executor->host_memory_deallocate = host_deallocate;
  executor->get_allocator_stats = get_stats;
  executor->device_memory_usage = memory_usage;
  executor->create_stream_dependency = depend;
  executor->get_stream_status = stream_status;
  executor->memcpy_dtod = duplicate;
  executor->synchronize_all_activity = wait_for_all;
  executor->host_callback = call_back;
  UNREACHED(executor->create_timer);
  UNREACHED(executor->destroy_timer);
  UNREACHED(executor->start_timer);
  UNREACHED(executor->stop_timer);
  UNREACHED(executor->sync_memcpy_dtoh);
  UNREACHED(executor->sync_memcpy_htod);
  UNREACHED(executor->sync_memcpy_dtod);
  UNREACHED(executor->mem_zero);
  UNREACHED(executor->memset);
  UNREACHED(executor->memset32);
}

static void create_executor(const SP_Platform *platform, SE_CreateStreamExecutorParams *params,
                            TF_Status *status) {
  *params->stream_executor = (SP_StreamExecutor){
      .struct_size = SP_STREAMEXECUTOR_STRUCT_SIZE,
      .allocate = allocate,
      .deallocate = deallocate,
      .create_stream = create_stream,
      .destroy_stream = destroy_stream,
      .create_event = create_event,
      .destroy_event = destroy_event,
      .get_event_status = event_status,
      .record_event = order_event,
      .wait_for_event = order_event,
      .memcpy_dtoh = download,
      .memcpy_htod = has_fault("slot") ? NULL : upload,
      .block_host_for_event = wait_for_event,
  };
  if (!has_fault("lean")) {
    fill_unused_slots(params->stream_executor);
  }
}

static void count_devices(const SP_Platform *platform, int *count, TF_Status *status) {
  *count = 2;
}

static void create_device(const SP_Platform *platform, SE_CreateDeviceParams *params,
                          TF_Status *status) {
  params->device->struct_size = SP_DEVICE_STRUCT_SIZE;
  params->device->ordinal = params->ordinal;
  params->device->hardware_name = "a toy";
}

static void create_device_fns(const SP_Platform *platform, SE_CreateDeviceFnsParams *params,
                              TF_Status *status) {
  params->device_fns->struct_size = SP_DEVICE_FNS_STRUCT_SIZE;
}

static void create_timer_fns(const SP_Platform *platform, SP_TimerFns *functions,
                             TF_Status *status) {
  UNREACHED(functions->nanoseconds);
}

static void destroy_device(const SP_Platform *platform, SP_Device *device) {
}
static void destroy_device_fns(const SP_Platform *platform, SP_DeviceFns *functions) {
}
static void destroy_executor(const SP_Platform *platform, SP_StreamExecutor *executor) {
}
static void destroy_timer_fns(const SP_Platform *platform, SP_TimerFns *functions) {
}
static void destroy_platform(SP_Platform *platform) {
}
static void destroy_platform_fns(SP_PlatformFns *functions) {
}

/* NOLINTEND(misc-unused-parameters) */

void SE_InitPlugin(SE_PlatformRegistrationParams *params, TF_Status *status) {
  if (has_fault("status")) {
    TF_SetStatus(status, TF_UNAVAILABLE, "the toy is in its box");
    return;
  }
  *params->platform = (SP_Platform){.struct_size = SP_PLATFORM_STRUCT_SIZE,
                                    .name = "TOY_PLATFORM",
                                    .type = "TOY",
                                    .use_bfc_allocator = !has_fault("lean"),
                                    .force_memory_growth = true};
  *params->platform_fns = (SP_PlatformFns){
      .struct_size = SP_PLATFORM_FNS_STRUCT_SIZE,
      .get_device_count = count_devices,
      .create_device = create_device,
      .destroy_device = destroy_device,
      .create_device_fns = create_device_fns,
      .destroy_device_fns = destroy_device_fns,
      .create_stream_executor = create_executor,
      .destroy_stream_executor = destroy_executor,
      .create_timer_fns = create_timer_fns,
      .destroy_timer_fns = destroy_timer_fns,
  };
  params->destroy_platform = destroy_platform;
  params->destroy_platform_fns = destroy_platform_fns;
}
