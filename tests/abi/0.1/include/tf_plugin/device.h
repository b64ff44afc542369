/* Devices that own memory and run kernels.
 *
 * `device`, `memory`, `stream` and `event` are the driver's own pointers, opaque to the host. Work
 * queued on one stream happens in order. The failure of queued work is returned by the next
 * `stream_synchronize`, or `event_synchronize` of a later event. A NULL stream means that the work
 * is done when the call returns. */
#ifndef TF_PLUGIN_DEVICE_H
#define TF_PLUGIN_DEVICE_H

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  /* `memory` is an ordinary address, and kernels can use any host memory. Such a driver needs no
   * copy slots. */
  TFP_DEVICE_HOST_MEMORY = 1 << 0,
  /* `copy_to_device` has read its source when it returns, so the host need not wait for it. */
  TFP_DEVICE_STAGES_UPLOADS = 1 << 1,
  /* It has no untyped bytes: each `memory` is an array, which is one whole tensor with its type and
   * shape, and never changes. The `array_` slots take the place of `allocate` and the copies, and
   * `deallocate` frees an array. Its kernels have TFP_KERNEL_SETS_OUTPUTS and no scratch, and hand
   * over their results with `adopt_output`. */
  TFP_DEVICE_ARRAYS = 1 << 2
};

/* The host enforces the model, on the driver's slots and on the kernels that run on the device. */
typedef int32_t tfp_threading;
enum {
  TFP_THREADING_SERIAL = 0,     /* one call at a time, over all of the driver's devices */
  TFP_THREADING_PER_DEVICE = 1, /* one call at a time on each device */
  TFP_THREADING_CONCURRENT = 2
};

/* The host zeroes it and sets `struct_size`; the driver fills the fields that fit. */
typedef struct tfp_device_info {
  uint32_t struct_size;
  const char *description; /* valid until `close` */
  uint64_t memory_bytes;   /* 0 if unknown */
} tfp_device_info;
#define TFP_DEVICE_INFO_SIZE TFP_SIZE_THROUGH(tfp_device_info, memory_bytes)

/* Filled like tfp_device_info. Sizes are as the driver rounds them. */
typedef struct tfp_memory_statistics {
  uint32_t struct_size;
  uint64_t used_bytes;     /* allocated, and not yet deallocated */
  uint64_t peak_bytes;     /* the most that has been */
  uint64_t reserved_bytes; /* those in use, and those kept for reuse */
} tfp_memory_statistics;
#define TFP_MEMORY_STATISTICS_SIZE TFP_SIZE_THROUGH(tfp_memory_statistics, reserved_bytes)

/* One type of device. Static. */
typedef struct tfp_device_driver {
  uint32_t struct_size;
  /* Mandatory. Capital letters, digits and underscores: the TYPE of "/device:TYPE:0". */
  const char *type;
  uint32_t flags;
  tfp_threading threading;
  /* DLPack's DLDeviceType for its memory, or 0 for none. With one, a `memory` is what DLPack calls
   * `data`, the ordinal that `open` got is the `device_id`, and the copies and kernels also accept
   * a `memory` that another library allocated. */
  int32_t dlpack_type;

  /* Mandatory. How many devices to offer. `requested` is the client's wish, or -1 for none. */
  tfp_code (*count)(int32_t requested, int32_t *count, tfp_status *status);
  /* Mandatory. The host opens each ordinal once and shares it between sessions. */
  tfp_code (*open)(int32_t ordinal, void **device, tfp_device_info *info, tfp_status *status);
  /* Optional. Called after all of its memory, streams and events are gone. */
  void (*close)(void *device);

  /* Mandatory, but see TFP_DEVICE_ARRAYS. `size` is above 0, and the memory is aligned to 64 bytes.
   * Both calls are ordered on `stream`. RESOURCE_EXHAUSTED, with the sizes. */
  tfp_code (*allocate)(void *device, void *stream, uint64_t size, void **memory,
                       tfp_status *status);
  void (*deallocate)(void *device, void *stream, void *memory, uint64_t size);

  /* Mandatory without TFP_DEVICE_HOST_MEMORY or TFP_DEVICE_ARRAYS. Offsets and sizes are in bytes.
   * The host keeps both sides alive, and the source unchanged, until the stream has done the copy.
   */
  tfp_code (*copy_to_device)(void *device, void *stream, void *memory, uint64_t offset,
                             const void *from, uint64_t size, tfp_status *status);
  tfp_code (*copy_to_host)(void *device, void *stream, void *to, void *memory, uint64_t offset,
                           uint64_t size, tfp_status *status);
  tfp_code (*copy_within)(void *device, void *stream, void *to_memory, uint64_t to_offset,
                          void *from_memory, uint64_t from_offset, uint64_t size,
                          tfp_status *status);

  /* All eight or none: a device without streams does everything at once. The host
   * synchronises a stream before it destroys it. */
  tfp_code (*stream_create)(void *device, void **stream, tfp_status *status);
  void (*stream_destroy)(void *device, void *stream);
  tfp_code (*stream_synchronize)(void *device, void *stream, tfp_status *status);
  /* Later work on the stream starts only after the event. Does not block. */
  tfp_code (*stream_wait)(void *device, void *stream, void *event, tfp_status *status);
  /* A new event, which happens when the work queued so far is done. */
  tfp_code (*event_record)(void *device, void *stream, void **event, tfp_status *status);
  /* Does not block. Sets `happened` to 0 or 1. */
  tfp_code (*event_query)(void *device, void *event, int32_t *happened, tfp_status *status);
  tfp_code (*event_synchronize)(void *device, void *event, tfp_status *status);
  /* Allowed before the event has happened. */
  void (*event_destroy)(void *device, void *event);

  /* All four or none, and only with streams. They let the host record the kernels of a plan once,
   * and then queue them all with one call.
   *
   * `capture_begin` makes a stream that records its work and does none of it. It is given only to
   * `copy_within` and to the `run` of kernels with TFP_KERNEL_CAPTURABLE, and then to
   * `capture_end`, which destroys it whatever the outcome. One thread does all of that, and
   * meanwhile holds the lock that `threading` asks for. If either fails, the host runs the kernels
   * one by one; UNIMPLEMENTED says that this is as intended. */
  tfp_code (*capture_begin)(void *device, void **recorder, tfp_status *status);
  tfp_code (*capture_end)(void *device, void *recorder, void **capture, tfp_status *status);
  /* Queues the recorded work, on the same memory, which the host has kept allocated. */
  tfp_code (*capture_launch)(void *device, void *stream, void *capture, tfp_status *status);
  /* Called when no launch is pending. The memory may be gone by then. */
  void (*capture_destroy)(void *device, void *capture);

  /* Optional. A driver that has it obeys a client's GPUOptions. `visible_device_list` then picks
   * the ordinals that `open` gets, and a `per_process_gpu_memory_fraction` leads to this call: use
   * at most that part of the device's memory, above 0 and up to 1, and unless `grows`, claim it
   * now. It comes for each session or context that states one, perhaps with memory in use. */
  tfp_code (*limit_memory)(void *device, double fraction, int32_t grows, tfp_status *status);

  /* Optional. */
  void (*memory_statistics)(void *device, tfp_memory_statistics *statistics);

  /* These three are mandatory with TFP_DEVICE_ARRAYS. The tensors are numbers in host memory, and
   * may be empty.
   *
   * `array_create` has read the elements when it returns, unless `may_keep` lets it use them for
   * longer, through tfp_tensor_services.keep. `array_read` queues a copy into a tensor of the
   * array's type and shape, which the host keeps alive. `array_describe` checks that an array from
   * a client is on this device; the shape is borrowed from the array. */
  tfp_code (*array_create)(void *device, void *stream, const tfp_tensor *from, int32_t may_keep,
                           void **memory, tfp_status *status);
  tfp_code (*array_read)(void *device, void *stream, void *memory, const tfp_tensor *to,
                         tfp_status *status);
  tfp_code (*array_describe)(void *device, void *memory, tfp_dtype *dtype, tfp_shape *shape,
                             tfp_status *status);
  /* Both or none. `array_map` waits for the array and gives the address of its row-major elements,
   * valid until `array_unmap`; or NULL, and the host then calls `array_read`. The host writes there
   * only if a kernel made the array and nothing will use it again. */
  void *(*array_map)(void *device, void *memory);
  void (*array_unmap)(void *device, void *memory);

  /* Optional. One of the vendor's own objects behind the device, for a client that uses both
   * interfaces. It stays the driver's. NULL for a name that the driver does not know. */
  void *(*native_object)(void *device, const char *name);
} tfp_device_driver;
#define TFP_DEVICE_DRIVER_SIZE TFP_SIZE_THROUGH(tfp_device_driver, native_object)

#ifdef __cplusplus
}
#endif

#endif
