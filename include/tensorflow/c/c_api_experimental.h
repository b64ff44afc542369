/* Calls that TensorFlow declares apart from its stable ones. The conventions are those of c_api.h
 * and eager/c_api.h. */
#ifndef TENSORFLOW_C_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_C_C_API_EXPERIMENTAL_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Graphs and sessions ---- */

/* In protobuf's text format, to be freed. NULL if memory ran out. */
TF_CAPI_EXPORT const char *TF_GraphDebugString(TF_Graph *graph, size_t *length);
TF_CAPI_EXPORT char *TF_FunctionDebugString(TF_Function *function, size_t *length);
/* An edit, as c_api.h describes them. TF_INVALID_ARGUMENT if there is no such function. */
TF_CAPI_EXPORT void TF_GraphRemoveFunction(TF_Graph *graph, const char *name, TF_Status *status);
/* By default, an import refuses a node that is to share a device with one that the GraphDef lacks.
 */
TF_CAPI_EXPORT void
TF_ImportGraphDefOptionsSetValidateColocationConstraints(TF_ImportGraphDefOptions *options,
                                                         unsigned char enable);

/* A serialized ConfigProto and RunOptions, for the caller to delete. */
TF_CAPI_EXPORT TF_Buffer *TF_CreateConfig(unsigned char enable_xla, unsigned char gpu_memory_grows,
                                          unsigned int num_cpu_devices);
TF_CAPI_EXPORT TF_Buffer *TF_CreateRunOptions(unsigned char enable_full_trace);

/* Fetches the node "fifo_queue_dequeue_ID". TF_INTERNAL if there is none. */
TF_CAPI_EXPORT TF_Tensor *TF_DequeueNamedTensor(TF_Session *session, int id, TF_Status *status);
/* Feeds "arg_tensor_enqueue_ID", and runs "fifo_queue_enqueue_ID". */
TF_CAPI_EXPORT void TF_EnqueueNamedTensor(TF_Session *session, int id, TF_Tensor *tensor,
                                          TF_Status *status);

/* ---- XLA's switches ----
 *
 * They have no effect, but can be read back. A setter that returns something gives the old value.
 */

TF_CAPI_EXPORT void TF_EnableXLACompilation(TF_SessionOptions *options, unsigned char enable);
TF_CAPI_EXPORT unsigned char TF_SetXlaEnableLazyCompilation(unsigned char enable);
TF_CAPI_EXPORT unsigned char TF_SetTfXlaCpuGlobalJit(unsigned char enable);
TF_CAPI_EXPORT void TF_SetXlaAutoJitMode(const char *mode);
TF_CAPI_EXPORT unsigned char TF_GetXlaAutoJitEnabled(void);
TF_CAPI_EXPORT void TF_SetXlaMinClusterSize(int size);
TF_CAPI_EXPORT void TF_SetXlaConstantFoldingDisabled(unsigned char disable);
TF_CAPI_EXPORT unsigned char TF_GetXlaConstantFoldingDisabled(void);

/* ---- Reading checkpoints ---- */

typedef struct TF_CheckpointReader TF_CheckpointReader;

/* `prefix` is the index's name without ".index". TF_NOT_FOUND; TF_DATA_LOSS. Safe from any thread.
 */
TF_CAPI_EXPORT TF_CheckpointReader *TF_NewCheckpointReader(const char *prefix, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteCheckpointReader(TF_CheckpointReader *reader);
/* The tensors' names in sorted order. They last as long as the reader. NULL past the last. */
TF_CAPI_EXPORT int TF_CheckpointReaderSize(TF_CheckpointReader *reader);
TF_CAPI_EXPORT const char *TF_CheckpointReaderGetVariable(TF_CheckpointReader *reader, int index);
TF_CAPI_EXPORT int TF_CheckpointReaderHasTensor(TF_CheckpointReader *reader, const char *name);
/* For a name that it lacks: the type 0, the rank -1, and TF_NOT_FOUND. */
TF_CAPI_EXPORT TF_DataType TF_CheckpointReaderGetVariableDataType(TF_CheckpointReader *reader,
                                                                  const char *name);
TF_CAPI_EXPORT int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader *reader,
                                                         const char *name);
TF_CAPI_EXPORT void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader *reader,
                                                        const char *name, int64_t *dims,
                                                        int num_dims, TF_Status *status);
/* A new tensor, whole even if it was saved in slices. */
TF_CAPI_EXPORT TF_Tensor *TF_CheckpointReaderGetTensor(TF_CheckpointReader *reader,
                                                       const char *name, TF_Status *status);

/* ---- Asking about ops ---- */

TF_CAPI_EXPORT int TF_OpIsStateful(const char *op, TF_Status *status);
/* The attribute that gives the length of an input argument. It lasts as long as the process. */
TF_CAPI_EXPORT const char *TF_GetNumberAttrForOpListInput(const char *op, int index,
                                                          TF_Status *status);

typedef struct TF_AttrBuilder TF_AttrBuilder;

TF_CAPI_EXPORT TF_AttrBuilder *TF_NewAttrBuilder(const char *op);
TF_CAPI_EXPORT void TF_DeleteAttrBuilder(TF_AttrBuilder *builder);
TF_CAPI_EXPORT void TF_AttrBuilderSetType(TF_AttrBuilder *builder, const char *name,
                                          TF_DataType value);
TF_CAPI_EXPORT void TF_AttrBuilderSetTypeList(TF_AttrBuilder *builder, const char *name,
                                              const TF_DataType *values, int num_values);
/* TF_NOT_FOUND unless that type of device has a kernel for the op with those types. */
TF_CAPI_EXPORT void TF_AttrBuilderCheckCanRunOnDevice(TF_AttrBuilder *builder,
                                                      const char *device_type, TF_Status *status);

/* -1 is an unknown rank or dimension, and 0 an unknown type. */
typedef struct TF_ShapeAndType {
  int num_dims;
  int64_t *dims;
  TF_DataType dtype;
} TF_ShapeAndType;

typedef struct TF_ShapeAndTypeList {
  int num_items;
  TF_ShapeAndType *items;
} TF_ShapeAndTypeList;

/* Its items start as scalars. It owns their dimensions. */
TF_CAPI_EXPORT TF_ShapeAndTypeList *TF_NewShapeAndTypeList(int num_shapes);
TF_CAPI_EXPORT void TF_ShapeAndTypeListSetShape(TF_ShapeAndTypeList *list, int index,
                                                const int64_t *dims, int num_dims);
TF_CAPI_EXPORT void TF_ShapeAndTypeListSetUnknownShape(TF_ShapeAndTypeList *list, int index);
TF_CAPI_EXPORT void TF_ShapeAndTypeListSetDtype(TF_ShapeAndTypeList *list, int index,
                                                TF_DataType dtype);
TF_CAPI_EXPORT void TF_DeleteShapeAndTypeList(TF_ShapeAndTypeList *list);
/* The lists, and the array, which came from malloc. */
TF_CAPI_EXPORT void TF_DeleteShapeAndTypeListArray(TF_ShapeAndTypeList **lists, int num_lists);

/* The shapes of an op's outputs, as a new list. The op needs its attributes, but no inputs.
 * `input_tensors` gives known values and `input_contents` what resources hold; either, or any of
 * their entries, may be NULL. As in TensorFlow, `input_tensors_as_shapes` is not used and there are
 * no `output_contents`. */
TF_CAPI_EXPORT void TFE_InferShapes(TFE_Op *op, TF_ShapeAndTypeList *input_shapes,
                                    TF_Tensor **input_tensors,
                                    TF_ShapeAndTypeList *input_tensors_as_shapes,
                                    TF_ShapeAndTypeList **input_contents,
                                    TF_ShapeAndTypeList **output_shapes,
                                    TF_ShapeAndTypeList ***output_contents, TF_Status *status);

/* ---- The rest ---- */

TF_CAPI_EXPORT void TF_MakeInternalErrorStatus(TF_Status *status, const char *message);
/* No effect. */
TF_CAPI_EXPORT void TF_InitMain(const char *usage, int *argc, char ***argv);
/* A TCP port that was free a moment ago, or -1. */
TF_CAPI_EXPORT int TF_PickUnusedPortOrDie(void);

/* A handle on the first CPU with a copy of one number, which is `length` bytes long. */
TF_CAPI_EXPORT TFE_TensorHandle *TFE_NewTensorHandleFromScalar(TF_DataType type, void *data,
                                                               size_t length, TF_Status *status);

/* TF_LoadLibrary and TF_DeleteLibraryHandle. Only later sessions and contexts get the devices. */
TF_CAPI_EXPORT TF_Library *TF_LoadPluggableDeviceLibrary(const char *name, TF_Status *status);
TF_CAPI_EXPORT void TF_DeletePluggableDeviceLibraryHandle(TF_Library *library);

/* UNIMPLEMENTED. Collectives among this process's devices need no setting up, and a cancellation
 * manager ends them. */
TF_CAPI_EXPORT TF_Buffer *TFE_GetServerDef(const char *text_proto, TF_Status *status);
TF_CAPI_EXPORT void TFE_EnableCollectiveOps(TFE_Context *context, const void *proto, size_t length,
                                            TF_Status *status);
TF_CAPI_EXPORT void TFE_AbortCollectiveOps(TFE_Context *context, TF_Status *status);
TF_CAPI_EXPORT void TFE_CollectiveOpsCheckPeerHealth(TFE_Context *context, const char *task,
                                                     int64_t timeout_in_ms, TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif
