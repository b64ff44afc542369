/* What tfplug offers beyond TensorFlow's C API: running a model by the names in its signatures,
 * using wrapper devices, and looking at models, devices and plugins.
 *
 * Errors. A call that takes a status sets it, to TF_OK too, and hands nothing back if it fails.
 *
 * Ownership. Arguments are borrowed for the call. Descriptions belong to the model or list that
 * they came from, never change, and hold no NULL string. Later versions may add fields at their
 * ends, so they travel only by pointer. Lists of pointers end with NULL.
 *
 * Options. A struct that the caller fills and that begins with `struct_size` may grow too. Zero the
 * whole of it, and set that field to its `sizeof`.
 *
 * Threads. Any call may come from any thread, and several may use one model at once. */
#ifndef TFPLUG_H
#define TFPLUG_H

#include <stdint.h>
#include <tensorflow/c/c_api.h>
#include <tensorflow/c/eager/c_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* tfplug's own version, such as "1.2.0". TF_Version gives that of the API which it answers. */
TF_CAPI_EXPORT const char *tfp_version(void);
/* A static name such as "float32". */
TF_CAPI_EXPORT const char *tfp_type_name(TF_DataType dtype);

/* The log. */

/* The higher, the more is said. */
enum { TFP_LEVEL_ERROR = 1, TFP_LEVEL_WARNING = 2, TFP_LEVEL_INFO = 3, TFP_LEVEL_DEBUG = 4 };

/* Called on any thread, but one call at a time. The message has no line end, and is borrowed. A
 * hook must not call this library. */
typedef void (*tfp_log_hook)(void *context, int32_t level, const char *message);
/* Sends the messages up to `level` to the hook, whatever TFPLUG_LOG sends to standard error. NULL
 * removes it. Once this returns, the previous hook is not running and will not be called again. */
TF_CAPI_EXPORT void tfp_set_log_hook(tfp_log_hook hook, void *context, int32_t level);

/* Models. */

typedef struct tfp_model tfp_model;

/* Zero is the default of every field but the first. */
typedef struct tfp_model_options {
  uint32_t struct_size;
  /* Threads that work on one run. By default, as many as the process may use. */
  int32_t threads;
  /* Which graph of the SavedModel, such as "serve,gpu". By default its only one, or "serve". */
  const char *tags;
  /* Where the nodes run that name no device, such as "CPU:1". It may be a wrapper device. */
  const char *device;
  /* Non-zero says that the rows of a batch are independent. A wrapper device with several
   * components needs it: each gets some rows of every input that is no scalar, and the outputs are
   * joined. */
  int32_t split_batch;
  /* The URI of a manifest from `tfplug sum`, in place of the config's. The model's files are then
   * read into memory and checked, and a mismatch is DATA_LOSS. */
  const char *checksums;
} tfp_model_options;

/* Loads a SavedModel from its folder or from a zip or tar archive, or a frozen graph from its file.
 * `options` may be NULL. NOT_FOUND if there is no such model, or it needs ops that no plugin has;
 * OUT_OF_RANGE or DATA_LOSS if a file is truncated or damaged. Large weights on a local disk are
 * read and checked when a run first needs them. */
TF_CAPI_EXPORT tfp_model *tfp_model_open(const char *uri, const tfp_model_options *options,
                                         TF_Status *status);

/* It travels in arrays, and so will never grow. */
typedef struct tfp_memory_file {
  const char *name; /* such as "variables/variables.index" */
  const void *data;
  size_t size;
} tfp_memory_file;

/* The same from the files of a SavedModel, or from one file such as "model.zip" or "graph.pb".
 * Their bytes are not copied, and must stay as they are until the model is closed. */
TF_CAPI_EXPORT tfp_model *tfp_model_open_memory(const tfp_memory_file *files, int32_t count,
                                                const tfp_model_options *options,
                                                TF_Status *status);
/* Reads only what describes the model. That works without its ops or weights, and gives a model
 * that cannot run. */
TF_CAPI_EXPORT tfp_model *tfp_model_inspect(const char *uri, const tfp_model_options *options,
                                            TF_Status *status);
/* No other call may be using the model. Its outputs stay valid. Accepts NULL. */
TF_CAPI_EXPORT void tfp_model_close(tfp_model *model);

/* An input or output. */
typedef struct tfp_signature_tensor {
  const char *name;
  /* For TF_SessionRun, such as "serving_default_x:0". "" if the tensor is sparse or composite. */
  const char *graph_name;
  TF_DataType dtype;
  int32_t rank;        /* -1 if unknown */
  const int64_t *dims; /* -1 for any size */
} tfp_signature_tensor;

/* Inputs and outputs are sorted by name. */
typedef struct tfp_signature {
  const char *name;
  const char *method;
  int32_t input_count;
  int32_t output_count;
  const tfp_signature_tensor *const *inputs;
  const tfp_signature_tensor *const *outputs;
} tfp_signature;

/* The tags of the graph that was chosen, joined by commas. */
TF_CAPI_EXPORT const char *tfp_model_tags(const tfp_model *model);
/* Sorted by name. */
TF_CAPI_EXPORT const tfp_signature *const *tfp_model_signatures(const tfp_model *model);
/* A NULL name means the only signature, or else "serving_default". NOT_FOUND lists the names. */
TF_CAPI_EXPORT const tfp_signature *tfp_model_signature(const tfp_model *model, const char *name,
                                                        TF_Status *status);
/* The place of a name among the inputs or outputs. A NULL name means the only one. -1 with
 * INVALID_ARGUMENT lists the names. */
TF_CAPI_EXPORT int32_t tfp_signature_input(const tfp_signature *signature, const char *name,
                                           TF_Status *status);
TF_CAPI_EXPORT int32_t tfp_signature_output(const tfp_signature *signature, const char *name,
                                            TF_Status *status);

/* A frozen graph has one signature, whose inputs are its placeholders and whose outputs are the
 * nodes that nothing uses. A run may also name any other of its tensors, as "node" or "node:1", and
 * this describes one. NULL with NOT_FOUND if there is none, or the model is no frozen graph. */
TF_CAPI_EXPORT const tfp_signature_tensor *tfp_model_tensor(tfp_model *model, const char *name,
                                                            TF_Status *status);

/* Runs a signature, chosen as by tfp_model_signature. NULL for an array of names means all the
 * inputs, or outputs, in the signature's order. Each of `outputs` is the caller's, for
 * TF_DeleteTensor; after a failure they are NULL. INVALID_ARGUMENT if an input is missing, or has a
 * type or shape that the signature rules out. With a NULL model it leaves in the status the reason
 * why opening failed. */
TF_CAPI_EXPORT void tfp_model_run(tfp_model *model, const char *signature,
                                  const char *const *input_names, TF_Tensor *const *inputs,
                                  int32_t input_count, const char *const *output_names,
                                  TF_Tensor **outputs, int32_t output_count, TF_Status *status);

/* The same, but it copies each output's elements into the caller's buffer. `sizes` says how many
 * bytes each has room for, and then how many the output has. OUT_OF_RANGE, with nothing written, if
 * one is too small; INVALID_ARGUMENT for an output of strings. */
TF_CAPI_EXPORT void tfp_model_run_into(tfp_model *model, const char *signature,
                                       const char *const *input_names, TF_Tensor *const *inputs,
                                       int32_t input_count, const char *const *output_names,
                                       void *const *buffers, size_t *sizes, int32_t output_count,
                                       TF_Status *status);

/* Gives TF_LoadSessionFromSavedModel what tfp_model_options.checksums describes. */
TF_CAPI_EXPORT void tfp_session_options_set_checksums(TF_SessionOptions *options,
                                                      const char *manifest, TF_Status *status);

/* What a model needs an op for. An op with neither bit only saves or trains, or is never called. */
enum { TFP_NEEDED_TO_RUN = 1 << 0, TFP_NEEDED_TO_LOAD = 1 << 1 };

typedef struct tfp_model_op {
  const char *name;
  /* Nodes that the signatures use, or, if there are none, nodes in the whole model. */
  int64_t count;
  uint32_t needed;
  /* "" if it is available. Otherwise why not, with the remedy if a plugin has it. */
  const char *missing;
} tfp_model_op;

/* Every op in the model, sorted by name. The first call opens the plugins that provide them. */
TF_CAPI_EXPORT const tfp_model_op *const *tfp_model_ops(tfp_model *model, TF_Status *status);

/* Wrapper devices, such as the parallel device. */

/* Gives sessions with these options what tfp_model_options.device and `split_batch` describe. */
TF_CAPI_EXPORT void tfp_session_options_set_device(TF_SessionOptions *options, const char *device,
                                                   int32_t split_batch, TF_Status *status);

/* Adds a wrapper device of an enabled plugin's type, such as "PARALLEL", with the next free
 * ordinal. `settings` has the lines of its config section, as in "devices = CPU:0, CPU:1\nasync =
 * yes". CPUs that it names are added too. Returns its full name, borrowed from the context. */
TF_CAPI_EXPORT const char *tfp_context_add_device(TFE_Context *context, const char *type,
                                                  const char *settings, TF_Status *status);

/* How many values a handle on the device stands for; 0 if it cannot pack. -1 on failure. */
TF_CAPI_EXPORT int32_t tfp_component_count(TFE_Context *context, const char *device,
                                           TF_Status *status);
/* A handle on the device that is `components[i]` on component i. They have one type, and may be
 * anywhere. INVALID_ARGUMENT for another count than the device's. */
TF_CAPI_EXPORT TFE_TensorHandle *tfp_pack(TFE_Context *context, const char *device,
                                          TFE_TensorHandle *const *components, int32_t count,
                                          TF_Status *status);
/* The reverse. Each of `components` is the caller's; after a failure they are NULL. */
TF_CAPI_EXPORT void tfp_unpack(TFE_TensorHandle *packed, TFE_TensorHandle **components,
                               int32_t count, TF_Status *status);
/* A handle on the device: an int32 scalar that is i on component i. */
TF_CAPI_EXPORT TFE_TensorHandle *tfp_component_index(TFE_Context *context, const char *device,
                                                     TF_Status *status);

/* Describes any handle's value for people, as snprintf would. */
TF_CAPI_EXPORT void tfp_handle_summary(TFE_TensorHandle *handle, char *text, size_t capacity,
                                       TF_Status *status);

/* A device's own objects, for a program that also uses its vendor's interface. The plugin's manual
 * page says what they are. */

/* Borrowed, until the process ends. NOT_FOUND if the device has no object of that name. */
TF_CAPI_EXPORT void *tfp_device_object(TFE_Context *context, const char *device, const char *name,
                                       TF_Status *status);
/* On a device that holds typed arrays and no bytes: the handle's array, which is borrowed from it
 * and must not change. INVALID_ARGUMENT if the value is anywhere else. */
TF_CAPI_EXPORT void *tfp_handle_array(TFE_TensorHandle *handle, TF_Status *status);
/* The reverse. If it succeeds, the handle owns the array; if not, the caller still does. */
TF_CAPI_EXPORT TFE_TensorHandle *tfp_handle_from_array(TFE_Context *context, const char *device,
                                                       void *array, TF_Status *status);

/* Jobs of several processes, such as mpirun starts. */

/* This process's number, from 0, and how many there are: 0 of 1 unless a transport plugin is
 * enabled and a launcher started it. The first call, or the first collective, joins the job and may
 * wait for the others. -1 on failure, which is DEADLINE_EXCEEDED if one does not arrive in time. */
TF_CAPI_EXPORT int32_t tfp_rank(TF_Status *status);
TF_CAPI_EXPORT int32_t tfp_rank_count(TF_Status *status);

/* Plugins and devices. */

typedef struct tfp_option_summary {
  const char *key;
  const char *help;
  const char *values;   /* what it takes, in words */
  const char *fallback; /* what applies without it, or "" */
} tfp_option_summary;

typedef struct tfp_plugin_summary {
  const char *name;
  const char *version; /* "" if unknown */
  const char *path;
  const char *state;      /* "loaded", "disabled" or "failed" */
  const char *reason;     /* why it is not loaded, with the remedy */
  const char *decided_by; /* "FILE:LINE" of what turned it on or off */
  const char *pin;        /* its SHA-256 in the config, or "" */
  int32_t priority;
  const char *tie; /* something that another plugin claims with the same priority, or "" */
  const tfp_option_summary *const *options; /* that it declares */
  const char *const *ops;                   /* that it defines */
  const char *const *kernels;               /* the ops that it has kernels for */
  const char *const *device_types;
  const char *const *wrapper_types;
  const char *const *schemes; /* "" stands for plain paths */
  const char *const *transports;
} tfp_plugin_summary;

typedef struct tfp_device_summary {
  const char *name; /* "/job:localhost/replica:0/task:0/device:CPU:0" */
  const char *type;
  const char *description;
  uint64_t memory_bytes; /* 0 if unknown */
  /* What this process has of that: in use now, at the most so far, and held for use and reuse. All
   * are 0 if the driver does not count. */
  uint64_t used_bytes;
  uint64_t peak_bytes;
  uint64_t reserved_bytes;
} tfp_device_summary;

/* The plugins that the manifests and the config name, sorted by name. It opens the enabled ones, to
 * tell whether they work. For tfp_list_free. */
TF_CAPI_EXPORT const tfp_plugin_summary *const *tfp_list_plugins(TF_Status *status);
/* The devices that a session gets by default, then the wrappers that the config defines. For
 * tfp_list_free. */
TF_CAPI_EXPORT const tfp_device_summary *const *tfp_list_devices(TF_Status *status);
/* Accepts NULL. */
TF_CAPI_EXPORT void tfp_list_free(const void *list);

#ifdef __cplusplus
}
#endif

#endif
