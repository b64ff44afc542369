/* What the eager API's opaque types are: TFE_Context is a struct context, TFE_Op and TFE_OpAttrs a
 * struct op, TFE_TensorHandle a tfp_handle and TFE_Executor a struct executor. */
#ifndef CORE_API_EAGER_H
#define CORE_API_EAGER_H

#include "api/internal.h"
#include "eager/op.h"

#include <tensorflow/c/c_api_experimental.h>
#include <tensorflow/c/eager/c_api_experimental.h>

static inline struct context *api_context(const TFE_Context *context) {
  return (struct context *)context;
}

static inline struct op *api_op(const TFE_Op *op) {
  return (struct op *)op;
}

static inline tfp_handle *api_handle(const TFE_TensorHandle *handle) {
  return (tfp_handle *)handle;
}

static inline TFE_TensorHandle *client_handle(tfp_handle *handle) {
  return (TFE_TensorHandle *)handle;
}

static inline tfp_handle *const *api_handles(TFE_TensorHandle *const *handles) {
  return (tfp_handle *const *)handles;
}

/* Fills an array for results, which may be NULL, with NULL. */
static inline void api_clear_handles(TFE_TensorHandle **handles, int count) {
  for (int i = 0; handles != NULL && i < count; i++) {
    handles[i] = NULL;
  }
}

/* INVALID_ARGUMENT unless they are all there. `noun` is what one of them is called. */
tfp_code api_check_handles(TFE_TensorHandle *const *handles, int count, const char *noun,
                           tfp_status *status);

/* INVALID_ARGUMENT unless a client may make a tensor of that type and shape. */
tfp_code api_count_elements(tfp_dtype dtype, tfp_shape shape, int64_t *count, tfp_status *status);

/* INVALID_ARGUMENT, as it has no memory, unless `wrapper` is NULL. */
tfp_code api_refuse_wrapper(const tfp_wrapper_device *wrapper, tfp_status *status);

/* A handle over plain elements that stay the client's. After a failure nothing has been called. */
tfp_code api_handle_over(tfp_device *device, tfp_dtype dtype, tfp_shape shape, void *data,
                         size_t size, buffer_deallocator deallocate, void *context,
                         tfp_handle **handle, tfp_status *status);

/* What the client gave TFE_NewCustomDeviceTensorHandle. Both need a handle on a custom device. */
void *api_custom_data(const tfp_handle *handle);
const TFE_CustomDeviceTensorHandle *api_custom_methods(const tfp_handle *handle);

#endif
