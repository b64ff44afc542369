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
/* The same for several variables, whose values are in the order of their handles. */
typedef tfp_code (*tfp_variables_editor)(void *context, const tfp_tensor *const *values,
                                         tfp_status *status);
#define TFP_MAX_EDITED_VARIABLES 16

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
  /* Like `edit`, with all the variables locked at once, as an optimiser needs. INVALID_ARGUMENT if
   * one comes twice, or there are more than TFP_MAX_EDITED_VARIABLES. */
  tfp_code (*edit_together)(const tfp_tensor *const *handles, int32_t count,
                            tfp_variables_editor editor, void *context, tfp_status *status);
} tfp_variable_services;
#define TFP_VARIABLE_SERVICES_SIZE TFP_SIZE_THROUGH(tfp_variable_services, edit_together)

/* An open checkpoint in TensorFlow's bundle format. */
typedef struct tfp_checkpoint tfp_checkpoint;

/* A box within a tensor of shape `whole`. Each array has `rank` elements. A size of
 * TFP_UNKNOWN_SIZE, with a start of 0, takes all of that dimension. */
typedef struct tfp_slice {
  int32_t rank;
  const int64_t *whole;
  const int64_t *starts;
  const int64_t *sizes;
} tfp_slice;

/* Something to save: all of `key`, or the slice of it that a partitioned variable holds. */
typedef struct tfp_saved_tensor {
  tfp_bytes key;
  const tfp_tensor *tensor; /* numbers or strings, in host memory */
  const tfp_slice *slice;   /* or NULL */
} tfp_saved_tensor;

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
  /* Like `refer`, for a slice, however the tensor was divided when it was saved. INVALID_ARGUMENT
   * if it has another shape, or some of the slice was not saved. */
  tfp_code (*refer_slice)(tfp_checkpoint *checkpoint, tfp_bytes key, const tfp_slice *slice,
                          tfp_tensor **tensor, tfp_status *status);

  /* Writes `prefix`.index and one data file, making their folder if need be. Files of those names
   * are replaced only once both are complete. INVALID_ARGUMENT if a key is empty or comes twice. */
  tfp_code (*save)(const char *prefix, const tfp_saved_tensor *tensors, int32_t count,
                   tfp_status *status);
  /* Makes one checkpoint of several. It takes over their data files and removes their indexes. */
  tfp_code (*merge)(const char *prefix, const char *const *parts, int32_t count,
                    tfp_status *status);
} tfp_checkpoint_services;
#define TFP_CHECKPOINT_SERVICES_SIZE TFP_SIZE_THROUGH(tfp_checkpoint_services, merge)

#ifdef __cplusplus
}
#endif

#endif
