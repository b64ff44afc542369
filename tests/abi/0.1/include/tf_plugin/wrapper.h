/* Wrapper devices, which run nothing themselves: they receive whole ops and whole functions, and
 * pass them on to other devices, their children.
 *
 * A config defines device TYPE:0 with a `devices` key under [plugin.NAME], and TYPE:N with one
 * under [plugin.NAME.N]; a client can add more at run time. The host reads that key, finds the
 * children and refuses a cycle. A child may be a wrapper itself. Each eager context, and each
 * session that uses one, has its own instance of a device.
 *
 * The host calls a wrapper on the client's thread, whatever that thread's executor, and all that
 * it does for a wrapper is finished when the call returns. A wrapper that wants to work in the
 * background has threads of its own. */
#ifndef TF_PLUGIN_WRAPPER_H
#define TF_PLUGIN_WRAPPER_H

#include "host.h"
#include "kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A counted reference to an immutable tensor on some device. */
typedef struct tfp_handle tfp_handle;
/* A wrapper device, and one of its children. Both are valid until its `destroy` returns. */
typedef struct tfp_wrapper_device tfp_wrapper_device;
typedef struct tfp_child tfp_child;

enum {
  /* It calls a function: by name, or through an attribute, as If and PartitionedCall do. */
  TFP_OPERATION_FUNCTION = 1 << 0,
  /* It may have an effect, so its order among other such operations matters. */
  TFP_OPERATION_STATEFUL = 1 << 1
};

/* An op or function to run. Only the host makes these, and they never change. */
typedef struct tfp_operation {
  uint32_t struct_size;
  const char *name;
  const tfp_attrs *attrs; /* for tfp_call_services.attr */
  uint32_t flags;
  /* Lists are flattened. Types agree with the attributes. An input may be on any device: the host
   * has copied nothing. */
  int32_t input_count;
  int32_t output_count;
  tfp_handle *const *inputs;
  const tfp_dtype *output_types;
  tfp_cancellation *cancellation; /* NULL if nothing can cancel it */
} tfp_operation;
#define TFP_OPERATION_SIZE TFP_SIZE_THROUGH(tfp_operation, cancellation)

/* What a device is made of. `name`, `self` and `children` are valid until `destroy` returns, and
 * the options and their values until `create` does. */
typedef struct tfp_wrapper_setup {
  uint32_t struct_size;
  const char *name; /* "/job:localhost/replica:0/task:0/device:PARALLEL:0" */
  tfp_wrapper_device *self;
  int32_t child_count; /* at least 1 */
  tfp_child *const *children;
  const tfp_options *options; /* this device's own section */
} tfp_wrapper_setup;
#define TFP_WRAPPER_SETUP_SIZE TFP_SIZE_THROUGH(tfp_wrapper_setup, options)

/* One child's share of some work of the host's, such as its rows of a batch. */
typedef tfp_code (*tfp_child_task)(void *context, int32_t child, tfp_cancellation *cancellation,
                                   tfp_status *status);

enum {
  /* Its children work at the same time. The host divides the threads that one op may use among
   * those that compute on the CPU, and gives each at least one. */
  TFP_WRAPPER_CONCURRENT_CHILDREN = 1 << 0
};

/* One type of wrapper device. Static. Several threads may call one device at once. */
typedef struct tfp_wrapper {
  uint32_t struct_size;
  /* Mandatory. Capital letters, digits and underscores: the TYPE of "/device:TYPE:0". */
  const char *type;
  uint32_t flags;

  /* Both mandatory. Children are created before their wrapper and destroyed after it. No other
   * call with this `state` is in progress during `destroy`, which ends the device's threads and
   * drops the operations that it kept. Handles may outlive it: see the payload slots. */
  tfp_code (*create)(const tfp_wrapper_setup *setup, void **state, tfp_status *status);
  void (*destroy)(void *state);

  /* Mandatory. Runs an operation that a client placed here, or that has no device and an input
   * here. It fills `output_count` outputs, of the operation's types and on any device. */
  tfp_code (*execute)(void *state, const tfp_operation *operation, tfp_handle **outputs,
                      tfp_status *status);
  /* Optional; NULL means never. Answers tfp_handle_services.is_cheap for a wrapper of this one. */
  int32_t (*is_cheap)(void *state, const tfp_operation *operation);

  /* Both mandatory, though either may refuse. `copy_on` makes a handle here from one elsewhere.
   * `copy_off` makes one elsewhere from one here, when a client reads it or uses it on the device
   * `target`; the host takes the result the rest of the way. */
  tfp_code (*copy_on)(void *state, tfp_handle *handle, tfp_handle **copy, tfp_status *status);
  tfp_code (*copy_off)(void *state, tfp_handle *handle, const char *target, tfp_handle **copy,
                       tfp_status *status);

  /* All three, or none. A handle here stands for `component_count` others, which may be 0 if this
   * device cannot pack. `pack` takes handles on any device and copies each to where its component
   * belongs; `unpack` takes a handle here. Another `count` is INVALID_ARGUMENT. */
  int32_t (*component_count)(void *state);
  tfp_code (*pack)(void *state, tfp_handle *const *components, int32_t count, tfp_handle **packed,
                   tfp_status *status);
  tfp_code (*unpack)(void *state, tfp_handle *packed, tfp_handle **components, int32_t count,
                     tfp_status *status);

  /* Optional; a session needs it to split a batch over the device. Calls `task` once for each
   * child, at the same time if it can, and returns when all have returned. When one fails it
   * cancels the others and returns that first failure. The host divides the rows and joins the
   * results. `cancellation` may be NULL. */
  tfp_code (*for_each_child)(void *state, tfp_child_task task, void *context,
                             tfp_cancellation *cancellation, tfp_status *status);

  /* Optional, for a device that works in the background. Waits for all that it has been given,
   * and returns the first failure since the last call. The host calls it on every device when a
   * client waits for its pending work, on a wrapper before its children. */
  tfp_code (*synchronize)(void *state, tfp_status *status);

  /* The payload slots act on what was given to tfp_handle_services.wrap. They may be called after
   * `destroy`, so a payload must not need the device's state.
   *
   * `release` and `shape` are mandatory. The shape is valid until `release`. It has
   * TFP_UNKNOWN_SIZE where components differ, and fails if their ranks do. `wait` returns the
   * failure, if any, of the background work that makes the value. `summarize` describes the value
   * for people, as snprintf would. */
  void (*release)(void *payload);
  tfp_code (*shape)(void *payload, tfp_shape *shape, tfp_status *status);
  tfp_code (*wait)(void *payload, tfp_status *status);
  tfp_code (*summarize)(void *payload, char *text, uint64_t capacity, tfp_status *status);
} tfp_wrapper;
#define TFP_WRAPPER_SIZE TFP_SIZE_THROUGH(tfp_wrapper, summarize)

typedef struct tfp_handle_services {
  uint32_t struct_size;

  /* Both accept NULL. `ref` returns its argument. */
  tfp_handle *(*ref)(tfp_handle *handle);
  void (*unref)(tfp_handle *handle);
  /* A handle on `self` that owns `payload`. If it fails, it has released the payload. */
  tfp_code (*wrap)(tfp_wrapper_device *self, tfp_dtype dtype, void *payload, tfp_handle **handle,
                   tfp_status *status);
  /* Borrowed from the handle. NULL unless the handle is on `self`. */
  void *(*payload)(const tfp_handle *handle, const tfp_wrapper_device *self);

  /* The name and the shape are borrowed from the handle. The last three wait for its value. */
  tfp_dtype (*dtype)(const tfp_handle *handle);
  const char *(*device_name)(const tfp_handle *handle);
  tfp_code (*shape)(tfp_handle *handle, tfp_shape *shape, tfp_status *status);
  tfp_code (*wait)(tfp_handle *handle, tfp_status *status);
  tfp_code (*summarize)(tfp_handle *handle, char *text, uint64_t capacity, tfp_status *status);

  /* A handle on the first CPU that keeps a tensor from tfp_tensor_services; and a handle's value
   * in host memory, for tfp_tensor_services.release. */
  tfp_code (*from_tensor)(const tfp_tensor *tensor, tfp_handle **handle, tfp_status *status);
  tfp_code (*to_tensor)(tfp_handle *handle, tfp_tensor **tensor, tfp_status *status);

  /* The child's full name. */
  const char *(*child_name)(const tfp_child *child);
  /* The same value on the child; the handle itself if it is there already. */
  tfp_code (*copy_to)(tfp_child *child, tfp_handle *handle, tfp_handle **copy, tfp_status *status);
  /* The child's own slots. One that cannot pack has 0 components, and gives UNIMPLEMENTED. */
  int32_t (*component_count)(tfp_child *child);
  tfp_code (*pack)(tfp_child *child, tfp_handle *const *components, int32_t count,
                   tfp_handle **packed, tfp_status *status);
  tfp_code (*unpack)(tfp_child *child, tfp_handle *packed, tfp_handle **components, int32_t count,
                     tfp_status *status);

  /* Runs the operation on the child, with `input_count` other inputs of the same types and another
   * token, which may be NULL. Several threads may forward one operation at once. */
  tfp_code (*forward)(tfp_child *child, const tfp_operation *operation, tfp_handle *const *inputs,
                      tfp_cancellation *cancellation, tfp_handle **outputs, tfp_status *status);
  /* Non-zero if that `forward` would wait for nothing and its inputs are so small that waking
   * another thread would cost more than running it. */
  int32_t (*is_cheap)(tfp_child *child, const tfp_operation *operation, tfp_handle *const *inputs);

  /* A copy, for `operation_release`, that stays valid after `execute` returns. So do its inputs
   * and its token. */
  tfp_code (*operation_keep)(const tfp_operation *operation, tfp_operation **kept,
                             tfp_status *status);
  /* Accepts NULL. */
  void (*operation_release)(tfp_operation *operation);

  /* A token that fires when `cancel` is called on it or `parent` fires, and has fired already if
   * that has. `parent` may be NULL, and must outlive it. NULL if memory ran out. To hear of it,
   * use tfp_call_services.subscribe. */
  tfp_cancellation *(*cancellation_create)(tfp_cancellation *parent);
  /* Nothing may be using it. Accepts NULL. */
  void (*cancellation_destroy)(tfp_cancellation *token);
  /* Only for a token from `cancellation_create`. A token stays fired. */
  void (*cancel)(tfp_cancellation *token);
} tfp_handle_services;
#define TFP_HANDLE_SERVICES_SIZE TFP_SIZE_THROUGH(tfp_handle_services, cancel)

#ifdef __cplusplus
}
#endif

#endif
