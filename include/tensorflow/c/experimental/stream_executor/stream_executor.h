/* Pluggable devices: what a library that defines SE_InitPlugin fills in.
 *
 * The host zeroes each struct and sets its `struct_size`. The plugin fills those named SP_ and sets
 * their `struct_size` again; `ext` is its own there, and reserved in those named SE_. Callbacks are
 * called from any thread. Those marked "unused" are for TensorFlow, which demands most of them. */
#ifndef TENSORFLOW_C_EXPERIMENTAL_STREAM_EXECUTOR_STREAM_EXECUTOR_H_
#define TENSORFLOW_C_EXPERIMENTAL_STREAM_EXECUTOR_STREAM_EXECUTOR_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_status.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SE_MAJOR 0
#define SE_MINOR 0
#define SE_PATCH 1

/* The plugin defines these three structs. */
typedef struct SP_Stream_st *SP_Stream;
typedef struct SP_Event_st *SP_Event;
typedef struct SP_Timer_st *SP_Timer;
typedef void (*SE_StatusCallbackFn)(void *argument, TF_Status *status);

typedef struct SP_TimerFns {
  size_t struct_size;
  void *ext;
  uint64_t (*nanoseconds)(SP_Timer timer);
} SP_TimerFns;
#define SP_TIMER_FNS_STRUCT_SIZE TF_OFFSET_OF_END(SP_TimerFns, nanoseconds)

typedef struct SP_AllocatorStats {
  size_t struct_size;
  int64_t num_allocs;
  int64_t bytes_in_use;
  int64_t peak_bytes_in_use;
  int64_t largest_alloc_size;
  int8_t has_bytes_limit;
  int64_t bytes_limit;
  int64_t bytes_reserved;
  int64_t peak_bytes_reserved;
  int8_t has_bytes_reservable_limit;
  int64_t bytes_reservable_limit;
  int64_t largest_free_block_bytes;
} SP_AllocatorStats;
#define SP_ALLOCATORSTATS_STRUCT_SIZE TF_OFFSET_OF_END(SP_AllocatorStats, largest_free_block_bytes)

typedef enum SE_EventStatus {
  SE_EVENT_UNKNOWN,
  SE_EVENT_ERROR,
  SE_EVENT_PENDING,
  SE_EVENT_COMPLETE
} SE_EventStatus;

/* Bytes on a device. The host never reads through `opaque`, but may add an offset to it. */
typedef struct SP_DeviceMemoryBase {
  size_t struct_size;
  void *ext;
  void *opaque;
  uint64_t size;
  uint64_t payload; /* as in TensorFlow, it does not survive `allocate` */
} SP_DeviceMemoryBase;
#define SP_DEVICE_MEMORY_BASE_STRUCT_SIZE TF_OFFSET_OF_END(SP_DeviceMemoryBase, payload)

typedef struct SP_Device {
  size_t struct_size;
  void *ext;
  int32_t ordinal;
  void *device_handle; /* the plugin's own */
  /* For people; each may be NULL. */
  const char *hardware_name;
  const char *device_vendor;
  const char *pci_bus_id;
} SP_Device;
#define SP_DEVICE_STRUCT_SIZE TF_OFFSET_OF_END(SP_Device, pci_bus_id)

typedef struct SE_CreateDeviceParams {
  size_t struct_size;
  void *ext;
  int32_t ordinal;
  SP_Device *device;
} SE_CreateDeviceParams;
#define SE_CREATE_DEVICE_PARAMS_STRUCT_SIZE                                                        \
  (offsetof(SE_CreateDeviceParams, device) + sizeof(void *))

/* Unused. A negative answer means that it is unknown. */
typedef struct SP_DeviceFns {
  size_t struct_size;
  void *ext;
  int32_t (*get_numa_node)(const SP_Device *device);
  int64_t (*get_memory_bandwidth)(const SP_Device *device); /* in bytes a second */
  double (*get_gflops)(const SP_Device *device);
} SP_DeviceFns;
#define SP_DEVICE_FNS_STRUCT_SIZE TF_OFFSET_OF_END(SP_DeviceFns, get_gflops)

typedef struct SE_CreateDeviceFnsParams {
  size_t struct_size;
  void *ext;
  SP_DeviceFns *device_fns;
} SE_CreateDeviceFnsParams;
#define SE_CREATE_DEVICE_FNS_PARAMS_STRUCT_SIZE                                                    \
  (offsetof(SE_CreateDeviceFnsParams, device_fns) + sizeof(void *))

/* Serves all of a platform's devices. Each slot is mandatory unless its comment says otherwise. */
typedef struct SP_StreamExecutor {
  size_t struct_size;
  void *ext;

  /* Leaves `memory->opaque` NULL if there is no room. `memory_space` is 0. */
  void (*allocate)(const SP_Device *device, uint64_t size, int64_t memory_space,
                   SP_DeviceMemoryBase *memory);
  void (*deallocate)(const SP_Device *device, SP_DeviceMemoryBase *memory);
  /* These five are unused. */
  void *(*host_memory_allocate)(const SP_Device *device, uint64_t size);
  void (*host_memory_deallocate)(const SP_Device *device, void *memory);
  void *(*unified_memory_allocate)(const SP_Device *device, uint64_t size);
  void (*unified_memory_deallocate)(const SP_Device *device, void *memory);
  TF_Bool (*get_allocator_stats)(const SP_Device *device, SP_AllocatorStats *stats);
  /* Optional. In bytes; false if they are unknown. */
  TF_Bool (*device_memory_usage)(const SP_Device *device, int64_t *free, int64_t *total);

  /* Work on a stream happens in order. */
  void (*create_stream)(const SP_Device *device, SP_Stream *stream, TF_Status *status);
  void (*destroy_stream)(const SP_Device *device, SP_Stream stream);
  /* Unused. */
  void (*create_stream_dependency)(const SP_Device *device, SP_Stream dependent, SP_Stream other,
                                   TF_Status *status);
  /* Optional. Whether work has failed, without waiting for any. */
  void (*get_stream_status)(const SP_Device *device, SP_Stream stream, TF_Status *status);

  void (*create_event)(const SP_Device *device, SP_Event *event, TF_Status *status);
  void (*destroy_event)(const SP_Device *device, SP_Event event);
  SE_EventStatus (*get_event_status)(const SP_Device *device, SP_Event event);
  /* The event happens when the work queued so far is done. */
  void (*record_event)(const SP_Device *device, SP_Stream stream, SP_Event event,
                       TF_Status *status);
  /* Holds back the stream's later work, and not the caller. */
  void (*wait_for_event)(const SP_Device *device, SP_Stream stream, SP_Event event,
                         TF_Status *status);

  /* These four are unused. */
  void (*create_timer)(const SP_Device *device, SP_Timer *timer, TF_Status *status);
  void (*destroy_timer)(const SP_Device *device, SP_Timer timer);
  void (*start_timer)(const SP_Device *device, SP_Stream stream, SP_Timer timer, TF_Status *status);
  void (*stop_timer)(const SP_Device *device, SP_Stream stream, SP_Timer timer, TF_Status *status);

  /* Queued copies. The descriptions of the memory last only for the call. */
  void (*memcpy_dtoh)(const SP_Device *device, SP_Stream stream, void *to,
                      const SP_DeviceMemoryBase *from, uint64_t size, TF_Status *status);
  void (*memcpy_htod)(const SP_Device *device, SP_Stream stream, SP_DeviceMemoryBase *to,
                      const void *from, uint64_t size, TF_Status *status);
  /* Optional: without it, a copy within the device goes through the host. */
  void (*memcpy_dtod)(const SP_Device *device, SP_Stream stream, SP_DeviceMemoryBase *to,
                      const SP_DeviceMemoryBase *from, uint64_t size, TF_Status *status);
  /* These three are unused. */
  void (*sync_memcpy_dtoh)(const SP_Device *device, void *to, const SP_DeviceMemoryBase *from,
                           uint64_t size, TF_Status *status);
  void (*sync_memcpy_htod)(const SP_Device *device, SP_DeviceMemoryBase *to, const void *from,
                           uint64_t size, TF_Status *status);
  void (*sync_memcpy_dtod)(const SP_Device *device, SP_DeviceMemoryBase *to,
                           const SP_DeviceMemoryBase *from, uint64_t size, TF_Status *status);

  void (*block_host_for_event)(const SP_Device *device, SP_Event event, TF_Status *status);
  /* Optional: without it, the host records an event and waits for that. */
  void (*block_host_until_done)(const SP_Device *device, SP_Stream stream, TF_Status *status);

  /* The rest are unused. */
  void (*synchronize_all_activity)(const SP_Device *device, TF_Status *status);
  void (*mem_zero)(const SP_Device *device, SP_Stream stream, SP_DeviceMemoryBase *memory,
                   uint64_t size, TF_Status *status);
  void (*memset)(const SP_Device *device, SP_Stream stream, SP_DeviceMemoryBase *memory,
                 uint8_t pattern, uint64_t size, TF_Status *status);
  void (*memset32)(const SP_Device *device, SP_Stream stream, SP_DeviceMemoryBase *memory,
                   uint32_t pattern, uint64_t size, TF_Status *status);
  TF_Bool (*host_callback)(const SP_Device *device, SP_Stream stream, SE_StatusCallbackFn callback,
                           void *argument);
} SP_StreamExecutor;
#define SP_STREAMEXECUTOR_STRUCT_SIZE TF_OFFSET_OF_END(SP_StreamExecutor, host_callback)

typedef struct SE_CreateStreamExecutorParams {
  size_t struct_size;
  void *ext;
  SP_StreamExecutor *stream_executor;
} SE_CreateStreamExecutorParams;
#define SE_CREATE_STREAM_EXECUTOR_PARAMS_STRUCT_SIZE                                               \
  (offsetof(SE_CreateStreamExecutorParams, stream_executor) + sizeof(void *))

typedef struct SP_Platform {
  size_t struct_size;
  void *ext;
  /* Both are mandatory, static, and made of capital letters and underscores. */
  const char *name;
  const char *type; /* as in "/device:TYPE:0" */
  TF_Bool supports_unified_memory;
  /* The host is to keep freed memory for reuse. */
  TF_Bool use_bfc_allocator;
  /* Unused: the host never reserves memory ahead of need. */
  TF_Bool force_memory_growth;
} SP_Platform;
#define SP_PLATFORM_STRUCT_SIZE TF_OFFSET_OF_END(SP_Platform, force_memory_growth)

/* Each `destroy_` frees what its `create_` put in the struct, and not the struct itself. */
typedef struct SP_PlatformFns {
  size_t struct_size;
  void *ext;
  void (*get_device_count)(const SP_Platform *platform, int *count, TF_Status *status);
  void (*create_device)(const SP_Platform *platform, SE_CreateDeviceParams *params,
                        TF_Status *status);
  void (*destroy_device)(const SP_Platform *platform, SP_Device *device);
  /* These two are unused. */
  void (*create_device_fns)(const SP_Platform *platform, SE_CreateDeviceFnsParams *params,
                            TF_Status *status);
  void (*destroy_device_fns)(const SP_Platform *platform, SP_DeviceFns *functions);
  void (*create_stream_executor)(const SP_Platform *platform, SE_CreateStreamExecutorParams *params,
                                 TF_Status *status);
  void (*destroy_stream_executor)(const SP_Platform *platform, SP_StreamExecutor *executor);
  /* The rest are unused. */
  void (*create_timer_fns)(const SP_Platform *platform, SP_TimerFns *functions, TF_Status *status);
  void (*destroy_timer_fns)(const SP_Platform *platform, SP_TimerFns *functions);
} SP_PlatformFns;
#define SP_PLATFORM_FNS_STRUCT_SIZE TF_OFFSET_OF_END(SP_PlatformFns, destroy_timer_fns)

typedef struct SE_PlatformRegistrationParams {
  size_t struct_size;
  void *ext;
  int32_t major_version;
  int32_t minor_version;
  int32_t patch_version;
  /* The plugin fills these two, and sets the other two. */
  SP_Platform *platform;
  SP_PlatformFns *platform_fns;
  void (*destroy_platform)(SP_Platform *platform);
  void (*destroy_platform_fns)(SP_PlatformFns *functions);
} SE_PlatformRegistrationParams;
#define SE_PLATFORM_REGISTRATION_PARAMS_STRUCT_SIZE                                                \
  TF_OFFSET_OF_END(SE_PlatformRegistrationParams, destroy_platform_fns)

/* The plugin defines this. */
TF_CAPI_EXPORT void SE_InitPlugin(SE_PlatformRegistrationParams *params, TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif
