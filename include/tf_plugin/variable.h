/* Resource variables and checkpoints. The host owns both, because it treats a variable that a plan
 * does not write as a constant, and reads a restored one only when something uses it. */
#ifndef TF_PLUGIN_VARIABLE_H
#define TF_PLUGIN_VARIABLE_H

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Changes the elements of `value` in place. It must not use the same variable again, and must
 * leave the elements alone if it fails. */
typedef tfp_code (*tfp_variable_editor)(void *context, const tfp_tensor *value, tfp_status *status);

/* `handle` is a resource tensor. Each call gives INVALID_ARGUMENT if it is no variable's, and
 * FAILED_PRECONDITION if a value is needed and the variable has none. */
typedef struct tfp_variable_services {
  uint32_t struct_size;
  /* The present value, in host memory, for `release`. Later writes do not change it. */
  tfp_code (*read)(const tfp_tensor *handle, tfp_tensor **value, tfp_status *status);
  /* Replaces the value with one of the same type. Plans that folded the old one become stale. */
  tfp_code (*assign)(const tfp_tensor *handle, const tfp_tensor *value, tfp_status *status);
  /* Calls `editor` with the variable locked and its elements unshared. Otherwise like `assign`. */
  tfp_code (*edit)(const tfp_tensor *handle, tfp_variable_editor editor, void *context,
                   tfp_status *status);
} tfp_variable_services;
#define TFP_VARIABLE_SERVICES_SIZE TFP_SIZE_THROUGH(tfp_variable_services, edit)

/* An open checkpoint in TensorFlow's bundle format. */
typedef struct tfp_checkpoint tfp_checkpoint;

typedef struct tfp_checkpoint_services {
  uint32_t struct_size;
  /* Reads and checks the index `prefix`.index. NOT_FOUND; DATA_LOSS. */
  tfp_code (*open)(const char *prefix, tfp_checkpoint **checkpoint, tfp_status *status);
  /* Tensors from the checkpoint stay valid. Accepts NULL. */
  void (*close)(tfp_checkpoint *checkpoint);
  /* The tensor under `key`, read and checked, for `release`. NOT_FOUND; OUT_OF_RANGE if its
   * data file is truncated; DATA_LOSS. */
  tfp_code (*read)(tfp_checkpoint *checkpoint, tfp_bytes key, tfp_tensor **tensor,
                   tfp_status *status);
  /* The same with only its type and shape: the host reads the elements when something needs them.
   * Pass it to nothing but `set_output`, a variable's `assign`, and `release`. */
  tfp_code (*refer)(tfp_checkpoint *checkpoint, tfp_bytes key, tfp_tensor **tensor,
                    tfp_status *status);
} tfp_checkpoint_services;
#define TFP_CHECKPOINT_SERVICES_SIZE TFP_SIZE_THROUGH(tfp_checkpoint_services, refer)

#ifdef __cplusplus
}
#endif

#endif
