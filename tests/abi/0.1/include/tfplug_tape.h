/* Gradients of eager ops and of SavedModels, for training from C. The conventions are those of
 * tfplug.h. Handles that a call gives back are the caller's, and NULL after a failure.
 *
 * Threads. A tape records the ops of one thread. While it does, only that thread may use it, other
 * than to delete it. A stopped tape may be used by any one thread at a time. */
#ifndef TFPLUG_TAPE_H
#define TFPLUG_TAPE_H

#include <tfplug.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tfp_tape tfp_tape;

enum {
  /* It keeps its values until it is deleted, and gives gradients any number of times. */
  TFP_TAPE_PERSISTENT = 1 << 0,
  /* It watches every variable that an op is given. */
  TFP_TAPE_WATCH_VARIABLES = 1 << 1
};

/* A tape that records from now on: each TFE_Execute, TFE_TensorHandleCopyToDevice, tfp_pack and
 * tfp_unpack of this thread that depends on something watched. Each waits for its results. Several
 * tapes may record at once, and so record each other's backward passes. */
TF_CAPI_EXPORT tfp_tape *tfp_tape_new(TFE_Context *context, uint32_t flags, TF_Status *status);
/* The only call that may come after its context has gone. If it is recording on another thread, it
 * is freed at that thread's next op, so stop it before the thread ends. Accepts NULL. */
TF_CAPI_EXPORT void tfp_tape_delete(tfp_tape *tape);

/* What runs between these two counts as constant. The tape resumes on the calling thread. */
TF_CAPI_EXPORT void tfp_tape_stop(tfp_tape *tape, TF_Status *status);
TF_CAPI_EXPORT void tfp_tape_resume(tfp_tape *tape, TF_Status *status);

/* Takes a tensor of a floating-point or complex type, a list, or a variable's handle. A tensor is
 * watched until its handle is deleted; a variable for good, through any of its handles. */
TF_CAPI_EXPORT void tfp_tape_watch(tfp_tape *tape, TFE_TensorHandle *handle, TF_Status *status);
/* Non-zero if the tape is recording and one of the inputs is watched, or is of a trainable type and
 * was computed from something that is. */
TF_CAPI_EXPORT int32_t tfp_tape_should_record(tfp_tape *tape, TFE_TensorHandle *const *inputs,
                                              int32_t count, TF_Status *status);
/* How many ops it holds, after dropping those whose results can no longer be reached. -1 on
 * failure. */
TF_CAPI_EXPORT int64_t tfp_tape_op_count(tfp_tape *tape, TF_Status *status);

/* The gradient, with respect to each source, of the sum of the targets times their
 * `target_gradients`. That array, or any of its elements, may be NULL for ones. A source that is
 * not watched, or that no target depends on, gets NULL. A variable's gradient is like its value.
 *
 * Unless the tape is persistent, it stops, frees each value as soon as the pass is done with it,
 * and answers a second call with FAILED_PRECONDITION. NOT_FOUND names an op that a gradient reached
 * and that has none. */
TF_CAPI_EXPORT void tfp_tape_gradient(tfp_tape *tape, TFE_TensorHandle *const *targets,
                                      int32_t target_count,
                                      TFE_TensorHandle *const *target_gradients,
                                      TFE_TensorHandle *const *sources, int32_t source_count,
                                      TFE_TensorHandle **gradients, TF_Status *status);
/* The same, but where only some rows of a source were gathered, as from an embedding, it gives just
 * those: an int64 vector in `indices`, and a row for each in `gradients`. Rows of a repeated index
 * add up. For any other source, `indices` gets NULL. */
TF_CAPI_EXPORT void tfp_tape_sparse_gradient(tfp_tape *tape, TFE_TensorHandle *const *targets,
                                             int32_t target_count,
                                             TFE_TensorHandle *const *target_gradients,
                                             TFE_TensorHandle *const *sources, int32_t source_count,
                                             TFE_TensorHandle **gradients,
                                             TFE_TensorHandle **indices, TF_Status *status);

/* Custom gradients. */

/* What a custom gradient is called with. All but `input_gradients` is borrowed. */
typedef struct tfp_custom_call {
  uint32_t struct_size;
  TFE_Context *context;
  void *data;
  int32_t input_count;
  int32_t output_count;
  TFE_TensorHandle *const *inputs;
  TFE_TensorHandle *const *outputs;
  TFE_TensorHandle *const *output_gradients; /* none is NULL */
  /* They start as NULL, which stands for zeros. The tape takes over those that the function sets,
   * even if it fails. To pass on a borrowed handle, use TFE_TensorHandleCopySharingTensor. */
  TFE_TensorHandle **input_gradients;
} tfp_custom_call;

typedef struct tfp_custom_gradient {
  uint32_t struct_size;
  const char *name; /* for messages, or NULL; copied */
  /* Called during a backward pass, on its thread. It may run ops. */
  void (*differentiate)(const tfp_custom_call *call, TF_Status *status);
  void *data;
  /* Optional. Called once, when no tape needs `data` any more, even if recording failed. */
  void (*release)(void *data);
} tfp_custom_gradient;

/* Tells this thread's tapes that `values` were computed from `inputs`, in whatever way, and have
 * this gradient. `outputs` gets new handles of the same values: go on with those. */
TF_CAPI_EXPORT void tfp_tape_record(const tfp_custom_gradient *gradient,
                                    TFE_TensorHandle *const *inputs, int32_t input_count,
                                    TFE_TensorHandle *const *values, int32_t value_count,
                                    TFE_TensorHandle **outputs, TF_Status *status);

/* Training on several components or ranks. */

/* Zero is the default of every field but the first. */
typedef struct tfp_all_reduce_options {
  uint32_t struct_size;
  int32_t mean; /* non-zero divides the sum by the group's size */
  /* The collective's keys. Calls that overlap in time need different ones. */
  int32_t group_key;
  int32_t instance_key;
  /* By default, all the components of the tensors' device, on all ranks. */
  int32_t group_size;
  float timeout_seconds; /* by default, the collective plugin's */
  int64_t bucket_bytes;  /* by default 4 MiB */
} tfp_all_reduce_options;

/* Replaces each of the tensors with its sum over the group. They travel in buckets, so that many
 * small ones cost one collective. They are on one device, and every member gives the same types and
 * shapes in the same order. A NULL among them stays NULL. `options` may be NULL. After a failure
 * the tensors are as they were. */
TF_CAPI_EXPORT void tfp_all_reduce(TFE_Context *context, TFE_TensorHandle **tensors, int32_t count,
                                   const tfp_all_reduce_options *options, TF_Status *status);

/* Fine-tuning a SavedModel. */

typedef struct tfp_model_variable {
  const char *name;
  TF_DataType dtype;
  int32_t rank;        /* -1 if unknown */
  const int64_t *dims; /* -1 for any size */
  /* Non-zero if the model marks it as trainable, unlike a moving average or a counter. */
  int32_t trainable;
  /* For ops and for tfp_tape_watch; the model's, like the rest. What is assigned to the variable
   * holds for tfp_model_run too. */
  TFE_TensorHandle *handle;
} tfp_model_variable;

/* The variables that the signature uses, in the same order in every process. The signature is
 * chosen as by tfp_model_signature. */
TF_CAPI_EXPORT const tfp_model_variable *const *
tfp_model_variables(tfp_model *model, const char *signature, TF_Status *status);

/* Runs a signature op by op in the context, so that this thread's tapes record it. It takes all the
 * inputs and gives all the outputs, in the signature's order. If inputs are on a parallel device,
 * its components share the variables, whose gradients are the sums over the components. */
TF_CAPI_EXPORT void tfp_model_call(tfp_model *model, TFE_Context *context, const char *signature,
                                   TFE_TensorHandle *const *inputs, int32_t input_count,
                                   TFE_TensorHandle **outputs, int32_t output_count,
                                   TF_Status *status);

/* Writes the model, with the present values of its variables, as a SavedModel in the folder `uri`.
 * That may be the folder that it came from. Each file is replaced only when it is complete. */
TF_CAPI_EXPORT void tfp_model_save(tfp_model *model, const char *uri, TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif
