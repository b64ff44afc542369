/* A handle is a counted tensor on a device: present, promised by an executor, or a wrapper's.
 * Safe from any thread. It needs no context, and may outlive the one that made it. */
#ifndef CORE_EAGER_HANDLE_H
#define CORE_EAGER_HANDLE_H

#include "base/event_count.h"
#include "tensor/device.h"
#include "tensor/tensor.h"

#include <tf_plugin/wrapper.h>

/* Atomic counting is a fifth of a small op's time, and a process with one thread needs none. */
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define HAS_ONE_THREAD __libc_single_threaded
#else
#define HAS_ONE_THREAD false
#endif

/* Where a handle or an op is. At most one is set. */
struct target {
  tfp_device *device;
  tfp_wrapper_device *wrapper;
};

enum handle_state { HANDLE_READY, HANDLE_PENDING, HANDLE_FAILED };

struct handle_tag;

struct tfp_handle {
  atomic_int references;
  tfp_dtype dtype;
  _Atomic enum handle_state state;
  event_count settled;
  struct target target;
  _Atomic(struct handle_tag *) tag; /* NULL until a tape knows it */
  void *payload;                    /* on a wrapper */
  tfp_status failure;               /* once it has failed */
  struct tensor tensor; /* on a device, once it is ready; perhaps in host memory all the same */
};

const char *target_name(struct target target);

/* One whose empty tensor its maker is to fill. NULL if memory ran out. */
tfp_handle *handle_create(tfp_dtype dtype, tfp_device *device);
/* One with undefined numbers in host memory, of the model's type and shape. NULL likewise. */
tfp_handle *handle_allocate(const struct tensor *model, tfp_device *device);
/* It shares the tensor's elements if they are in the device's memory, and otherwise copies them. */
tfp_code handle_from_tensor(const struct tensor *tensor, tfp_device *device, tfp_handle **handle,
                            tfp_status *status);
/* One on `device` with the value of a handle that is ready, and its elements at `home`. */
tfp_code handle_transfer(const tfp_handle *from, tfp_device *device, tfp_device *home,
                         tfp_handle **handle, tfp_status *status);
/* One on the first CPU, with a copy of one plain element. */
tfp_code handle_from_scalar(tfp_dtype dtype, const void *element, tfp_handle **handle,
                            tfp_status *status);
/* tfp_handle_services.wrap. */
tfp_code handle_wrap(tfp_wrapper_device *wrapper, tfp_dtype dtype, void *payload,
                     tfp_handle **handle, tfp_status *status);
/* Ends HANDLE_PENDING with that outcome. The caller holds a reference. */
void handle_settle(tfp_handle *handle, const tfp_status *outcome);

/* Gives the number of references before. */
static inline int handle_count(tfp_handle *handle, int change, memory_order order) {
  if (!HAS_ONE_THREAD) {
    return atomic_fetch_add_explicit(&handle->references, change, order);
  }
  int before = atomic_load_explicit(&handle->references, memory_order_relaxed);
  atomic_store_explicit(&handle->references, before + change, memory_order_relaxed);
  return before;
}

static inline tfp_handle *handle_ref(tfp_handle *handle) {
  handle_count(handle, 1, memory_order_relaxed);
  return handle;
}

/* Whether the caller's reference is the only one. */
static inline bool handle_is_alone(const tfp_handle *handle) {
  return atomic_load_explicit(&handle->references, memory_order_acquire) == 1;
}

/* For one that nothing refers to. The first may keep it as a spare. */
void handle_discard(tfp_handle *handle);
void handle_free(tfp_handle *handle);

/* Accepts NULL. */
static inline void handle_unref(tfp_handle *handle) {
  if (handle != NULL &&
      (handle_is_alone(handle) || handle_count(handle, -1, memory_order_acq_rel) == 1)) {
    handle_discard(handle);
  }
}

/* Leaves NULL in their places. */
void handles_unref(tfp_handle **handles, int32_t count);

/* As in tfp_handle_services. */
tfp_code handle_wait(tfp_handle *handle, tfp_status *status);
tfp_code handle_shape(tfp_handle *handle, tfp_shape *shape, tfp_status *status);
tfp_code handle_summarize(tfp_handle *handle, char *text, uint64_t capacity, tfp_status *status);

/* A handle on `target` with the same value, which it may wait for. */
tfp_code handle_copy(tfp_handle *handle, struct target target, tfp_handle **copy,
                     tfp_status *status);
/* A handle that is ready and whose tensor the host can read. */
tfp_code handle_to_host(tfp_handle *handle, tfp_handle **on_host, tfp_status *status);

#endif
