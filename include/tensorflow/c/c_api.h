/* Graphs, functions and sessions.
 *
 * Arguments are borrowed for the call, and strings are copied. What a TF_New function returns is
 * the caller's, or NULL if memory ran out; every TF_Delete function accepts NULL. Graphs, their
 * operations and sessions may be used from several threads at once, other objects from one at a
 * time. A TF_Buffer that receives a result must be empty. */
#ifndef TENSORFLOW_C_C_API_H_
#define TENSORFLOW_C_C_API_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_attrtype.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/c/tf_tstring.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The TensorFlow release whose behaviour is followed, then "-tfplug" and tfplug's own version. */
TF_CAPI_EXPORT const char *TF_Version(void);

typedef struct TF_StringView {
  const char *data;
  size_t len;
} TF_StringView;

/* Replaces the contents of `to` with a serialized TensorProto. */
TF_CAPI_EXPORT void TF_TensorFromProto(const TF_Buffer *from, TF_Tensor *to, TF_Status *status);

/* ---- Graphs ---- */

typedef struct TF_Graph TF_Graph;
/* A node. It belongs to its graph, and never moves. */
typedef struct TF_Operation TF_Operation;

typedef struct TF_Input {
  TF_Operation *oper;
  int index;
} TF_Input;

typedef struct TF_Output {
  TF_Operation *oper;
  int index;
} TF_Output;

TF_CAPI_EXPORT TF_Graph *TF_NewGraph(void);
/* The graph lives on until its last session is deleted. */
TF_CAPI_EXPORT void TF_DeleteGraph(TF_Graph *graph);

/* NULL if there is none. */
TF_CAPI_EXPORT TF_Operation *TF_GraphOperationByName(TF_Graph *graph, const char *name);
/* Start with `*position` 0. NULL after the last. */
TF_CAPI_EXPORT TF_Operation *TF_GraphNextOperation(TF_Graph *graph, size_t *position);

/* The static shape of an output, with -1 for a rank or dimension that is unknown. `num_dims` must
 * be the rank. TF_OUT_OF_RANGE if there is no such output. */
TF_CAPI_EXPORT int TF_GraphGetTensorNumDims(TF_Graph *graph, TF_Output output, TF_Status *status);
TF_CAPI_EXPORT void TF_GraphGetTensorShape(TF_Graph *graph, TF_Output output, int64_t *dims,
                                           int num_dims, TF_Status *status);
/* Adds to what is known. TF_INVALID_ARGUMENT if the two disagree. */
TF_CAPI_EXPORT void TF_GraphSetTensorShape(TF_Graph *graph, TF_Output output, const int64_t *dims,
                                           int num_dims, TF_Status *status);

/* Serialized GraphDef, VersionDef, OpDef (of an op or a function) and NodeDef. */
TF_CAPI_EXPORT void TF_GraphToGraphDef(TF_Graph *graph, TF_Buffer *graph_def, TF_Status *status);
TF_CAPI_EXPORT void TF_GraphVersions(TF_Graph *graph, TF_Buffer *version_def, TF_Status *status);
TF_CAPI_EXPORT void TF_GraphGetOpDef(TF_Graph *graph, const char *op, TF_Buffer *op_def,
                                     TF_Status *status);
TF_CAPI_EXPORT void TF_OperationToNodeDef(TF_Operation *oper, TF_Buffer *node_def,
                                          TF_Status *status);

/* ---- Building operations ---- */

typedef struct TF_OperationDescription TF_OperationDescription;

/* `op` names an op or a function of the graph. The calls that follow may come in any order, and
 * those without a status leave their errors to TF_FinishOperation. */
TF_CAPI_EXPORT TF_OperationDescription *TF_NewOperation(TF_Graph *graph, const char *op,
                                                        const char *name);
/* Checks the node, infers its shapes and adds it, or returns NULL. Frees `desc` either way. Type
 * and length attributes that follow from the inputs need not be set. */
TF_CAPI_EXPORT TF_Operation *TF_FinishOperation(TF_OperationDescription *desc, TF_Status *status);

/* The same two: a client never holds a graph's lock. */
TF_CAPI_EXPORT TF_OperationDescription *TF_NewOperationLocked(TF_Graph *graph, const char *op,
                                                              const char *name);
TF_CAPI_EXPORT TF_Operation *TF_FinishOperationLocked(TF_OperationDescription *desc,
                                                      TF_Status *status);

TF_CAPI_EXPORT void TF_SetDevice(TF_OperationDescription *desc, const char *device);
/* One call for each argument of the op, in order. */
TF_CAPI_EXPORT void TF_AddInput(TF_OperationDescription *desc, TF_Output input);
TF_CAPI_EXPORT void TF_AddInputList(TF_OperationDescription *desc, const TF_Output *inputs,
                                    int num_inputs);
/* The node will run after `input`. */
TF_CAPI_EXPORT void TF_AddControlInput(TF_OperationDescription *desc, TF_Operation *input);
/* Records the wish in the attribute "_class". */
TF_CAPI_EXPORT void TF_ColocateWith(TF_OperationDescription *desc, TF_Operation *oper);

TF_CAPI_EXPORT void TF_SetAttrString(TF_OperationDescription *desc, const char *name,
                                     const void *value, size_t length);
TF_CAPI_EXPORT void TF_SetAttrStringList(TF_OperationDescription *desc, const char *name,
                                         const void *const *values, const size_t *lengths,
                                         int num_values);
TF_CAPI_EXPORT void TF_SetAttrInt(TF_OperationDescription *desc, const char *name, int64_t value);
TF_CAPI_EXPORT void TF_SetAttrIntList(TF_OperationDescription *desc, const char *name,
                                      const int64_t *values, int num_values);
TF_CAPI_EXPORT void TF_SetAttrFloat(TF_OperationDescription *desc, const char *name, float value);
TF_CAPI_EXPORT void TF_SetAttrFloatList(TF_OperationDescription *desc, const char *name,
                                        const float *values, int num_values);
TF_CAPI_EXPORT void TF_SetAttrBool(TF_OperationDescription *desc, const char *name,
                                   unsigned char value);
TF_CAPI_EXPORT void TF_SetAttrBoolList(TF_OperationDescription *desc, const char *name,
                                       const unsigned char *values, int num_values);
TF_CAPI_EXPORT void TF_SetAttrType(TF_OperationDescription *desc, const char *name,
                                   TF_DataType value);
TF_CAPI_EXPORT void TF_SetAttrTypeList(TF_OperationDescription *desc, const char *name,
                                       const TF_DataType *values, int num_values);
TF_CAPI_EXPORT void TF_SetAttrFuncName(TF_OperationDescription *desc, const char *name,
                                       const char *value, size_t length);
/* -1 is an unknown rank or dimension. */
TF_CAPI_EXPORT void TF_SetAttrShape(TF_OperationDescription *desc, const char *name,
                                    const int64_t *dims, int num_dims);
TF_CAPI_EXPORT void TF_SetAttrShapeList(TF_OperationDescription *desc, const char *name,
                                        const int64_t *const *dims, const int *num_dims,
                                        int num_shapes);
TF_CAPI_EXPORT void TF_SetAttrTensorShapeProto(TF_OperationDescription *desc, const char *name,
                                               const void *proto, size_t length, TF_Status *status);
TF_CAPI_EXPORT void TF_SetAttrTensorShapeProtoList(TF_OperationDescription *desc, const char *name,
                                                   const void *const *protos, const size_t *lengths,
                                                   int num_shapes, TF_Status *status);
/* The elements are copied. */
TF_CAPI_EXPORT void TF_SetAttrTensor(TF_OperationDescription *desc, const char *name,
                                     TF_Tensor *value, TF_Status *status);
TF_CAPI_EXPORT void TF_SetAttrTensorList(TF_OperationDescription *desc, const char *name,
                                         TF_Tensor *const *values, int num_values,
                                         TF_Status *status);
/* Leaves the value to an attribute of the function that the node will be part of. It cannot decide
 * the type or the length of an argument. */
TF_CAPI_EXPORT void TF_SetAttrPlaceholder(TF_OperationDescription *desc, const char *name,
                                          const char *placeholder);
/* Any value, as a serialized AttrValue. */
TF_CAPI_EXPORT void TF_SetAttrValueProto(TF_OperationDescription *desc, const char *name,
                                         const void *proto, size_t length, TF_Status *status);

/* ---- Reading operations ---- */

/* The strings last as long as the graph. */
TF_CAPI_EXPORT const char *TF_OperationName(TF_Operation *oper);
TF_CAPI_EXPORT const char *TF_OperationOpType(TF_Operation *oper);
TF_CAPI_EXPORT const char *TF_OperationDevice(TF_Operation *oper);

/* An index that is out of range gives the type 0, or an output whose `oper` is NULL. */
TF_CAPI_EXPORT int TF_OperationNumOutputs(TF_Operation *oper);
TF_CAPI_EXPORT TF_DataType TF_OperationOutputType(TF_Output output);
TF_CAPI_EXPORT int TF_OperationNumInputs(TF_Operation *oper);
TF_CAPI_EXPORT TF_DataType TF_OperationInputType(TF_Input input);
TF_CAPI_EXPORT TF_Output TF_OperationInput(TF_Input input);
TF_CAPI_EXPORT void TF_OperationAllInputs(TF_Operation *oper, TF_Output *inputs, int max_inputs);
/* How many tensors the named argument stands for, or -1. */
TF_CAPI_EXPORT int TF_OperationOutputListLength(TF_Operation *oper, const char *arg_name,
                                                TF_Status *status);
TF_CAPI_EXPORT int TF_OperationInputListLength(TF_Operation *oper, const char *arg_name,
                                               TF_Status *status);

/* Those that fill an array return how many there are, even if that is more than fit. */
TF_CAPI_EXPORT int TF_OperationOutputNumConsumers(TF_Output output);
TF_CAPI_EXPORT int TF_OperationOutputConsumers(TF_Output output, TF_Input *consumers,
                                               int max_consumers);
TF_CAPI_EXPORT int TF_OperationNumControlInputs(TF_Operation *oper);
TF_CAPI_EXPORT int TF_OperationGetControlInputs(TF_Operation *oper, TF_Operation **inputs,
                                                int max_inputs);
TF_CAPI_EXPORT int TF_OperationNumControlOutputs(TF_Operation *oper);
TF_CAPI_EXPORT int TF_OperationGetControlOutputs(TF_Operation *oper, TF_Operation **outputs,
                                                 int max_outputs);

typedef struct TF_AttrMetadata {
  unsigned char is_list;
  int64_t list_size; /* -1 unless it is a list */
  TF_AttrType type;
  /* The bytes of all strings, or the dimensions of all shapes. -1 for one shape of unknown rank,
   * and for other types. */
  int64_t total_size;
} TF_AttrMetadata;

/* The attributes in no particular order. A name is written without a NUL. */
TF_CAPI_EXPORT int TF_OperationGetNumAttrs(TF_Operation *oper);
TF_CAPI_EXPORT int TF_OperationGetAttrNameLength(TF_Operation *oper, int index);
TF_CAPI_EXPORT void TF_OperationGetAttrName(TF_Operation *oper, int index, char *name,
                                            TF_Status *status);

/* Each fails if the attribute is absent or of another kind, and writes no more than its limit. */
TF_CAPI_EXPORT TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation *oper, const char *name,
                                                           TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrString(TF_Operation *oper, const char *name, void *value,
                                              size_t max_length, TF_Status *status);
/* `values` will point into `storage`, which needs `total_size` bytes. */
TF_CAPI_EXPORT void TF_OperationGetAttrStringList(TF_Operation *oper, const char *name,
                                                  void **values, size_t *lengths, int max_values,
                                                  void *storage, size_t storage_size,
                                                  TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrInt(TF_Operation *oper, const char *name, int64_t *value,
                                           TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrIntList(TF_Operation *oper, const char *name,
                                               int64_t *values, int max_values, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrFloat(TF_Operation *oper, const char *name, float *value,
                                             TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrFloatList(TF_Operation *oper, const char *name,
                                                 float *values, int max_values, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrBool(TF_Operation *oper, const char *name,
                                            unsigned char *value, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrBoolList(TF_Operation *oper, const char *name,
                                                unsigned char *values, int max_values,
                                                TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrType(TF_Operation *oper, const char *name,
                                            TF_DataType *value, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrTypeList(TF_Operation *oper, const char *name,
                                                TF_DataType *values, int max_values,
                                                TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrShape(TF_Operation *oper, const char *name, int64_t *dims,
                                             int num_dims, TF_Status *status);
/* `dims` will point into `storage`, which needs `total_size` elements. */
TF_CAPI_EXPORT void TF_OperationGetAttrShapeList(TF_Operation *oper, const char *name,
                                                 int64_t **dims, int *num_dims, int num_shapes,
                                                 int64_t *storage, int storage_size,
                                                 TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrTensorShapeProto(TF_Operation *oper, const char *name,
                                                        TF_Buffer *value, TF_Status *status);
/* These three make new buffers or tensors, for the caller to delete. */
TF_CAPI_EXPORT void TF_OperationGetAttrTensorShapeProtoList(TF_Operation *oper, const char *name,
                                                            TF_Buffer **values, int max_values,
                                                            TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrTensor(TF_Operation *oper, const char *name,
                                              TF_Tensor **value, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrTensorList(TF_Operation *oper, const char *name,
                                                  TF_Tensor **values, int max_values,
                                                  TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrValueProto(TF_Operation *oper, const char *name,
                                                  TF_Buffer *attr_value, TF_Status *status);

/* ---- Editing operations ----
 *
 * No other call may use the graph or its sessions meanwhile. An edit applies to every later run, in
 * sessions that exist already too. Inputs that no longer fit, a cycle, and the failure of an edit
 * that takes no status are reported by the next run. */

/* TF_OUT_OF_RANGE for an index; TF_INVALID_ARGUMENT if the old and new shapes disagree. */
TF_CAPI_EXPORT void TF_UpdateEdge(TF_Graph *graph, TF_Output from, TF_Input to, TF_Status *status);
/* Adds an input to a While, whose attribute T must grow as well. */
TF_CAPI_EXPORT void TF_AddWhileInputHack(TF_Graph *graph, TF_Output from, TF_Operation *loop,
                                         TF_Status *status);
TF_CAPI_EXPORT void TF_AddOperationControlInput(TF_Graph *graph, TF_Operation *oper,
                                                TF_Operation *input);
TF_CAPI_EXPORT void TF_RemoveAllControlInputs(TF_Graph *graph, TF_Operation *oper);
TF_CAPI_EXPORT void TF_SetRequestedDevice(TF_Graph *graph, TF_Operation *oper, const char *device);
/* TF_INVALID_ARGUMENT if the op does not allow it, or the node would lose outputs. Clearing an
 * attribute that has a default restores that. */
TF_CAPI_EXPORT void TF_SetAttr(TF_Graph *graph, TF_Operation *oper, const char *name,
                               TF_Buffer *attr_value, TF_Status *status);
TF_CAPI_EXPORT void TF_ClearAttr(TF_Graph *graph, TF_Operation *oper, const char *name,
                                 TF_Status *status);
/* A serialized FullTypeDef, which is only written out again. */
TF_CAPI_EXPORT void TF_SetFullType(TF_Graph *graph, TF_Operation *oper, const TF_Buffer *full_type);

/* What a resource or variant holds, as a serialized HandleData. NULL if that is unknown. */
TF_CAPI_EXPORT TF_Buffer *TF_GetHandleShapeAndType(TF_Graph *graph, TF_Output output);
TF_CAPI_EXPORT void TF_SetHandleShapeAndType(TF_Graph *graph, TF_Output output, const void *proto,
                                             size_t length, TF_Status *status);
/* No effect. */
TF_CAPI_EXPORT void TF_SetRequireShapeInferenceFns(TF_Graph *graph, bool require);

/* ---- Loops and gradients ---- */

/* The client builds on the two graphs' inputs, and sets `cond_output`, `body_outputs` and `name`.
 */
typedef struct TF_WhileParams {
  const int ninputs;
  TF_Graph *const cond_graph;
  const TF_Output *const cond_inputs;
  TF_Output cond_output; /* a scalar bool */
  TF_Graph *const body_graph;
  const TF_Output *const body_inputs;
  TF_Output *const body_outputs;
  const char *name;
} TF_WhileParams;

/* `inputs` are the first values of the loop's variables. After a success, one of the next two must
 * follow, which free all that the struct points to. */
TF_CAPI_EXPORT TF_WhileParams TF_NewWhile(TF_Graph *graph, TF_Output *inputs, int num_inputs,
                                          TF_Status *status);
/* Adds two functions and a node "NAME/While", and gives the variables' last values. */
TF_CAPI_EXPORT void TF_FinishWhile(const TF_WhileParams *params, TF_Status *status,
                                   TF_Output *outputs);
TF_CAPI_EXPORT void TF_AbortWhile(const TF_WhileParams *params);

/* TF_UNIMPLEMENTED. */
TF_CAPI_EXPORT void TF_AddGradients(TF_Graph *graph, TF_Output *y, int ny, TF_Output *x, int nx,
                                    TF_Output *dx, TF_Status *status, TF_Output *dy);
TF_CAPI_EXPORT void TF_AddGradientsWithPrefix(TF_Graph *graph, const char *prefix, TF_Output *y,
                                              int ny, TF_Output *x, int nx, TF_Output *dx,
                                              TF_Status *status, TF_Output *dy);

/* ---- Importing a GraphDef ---- */

typedef struct TF_ImportGraphDefOptions TF_ImportGraphDefOptions;
typedef struct TF_ImportGraphDefResults TF_ImportGraphDefResults;

TF_CAPI_EXPORT TF_ImportGraphDefOptions *TF_NewImportGraphDefOptions(void);
TF_CAPI_EXPORT void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions *options);

/* Imported nodes are named PREFIX/NAME. */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions *options,
                                                      const char *prefix);
/* For the nodes that ask for no device. */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions *options,
                                                             const char *device);
/* A name or prefix that the graph uses already gets a number, instead of failing the import. */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions *options,
                                                             unsigned char uniquify);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions *options,
                                                              unsigned char uniquify);
/* Imported nodes that use the named output, or wait for the named node, use `to` instead. */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions *options,
                                                            const char *name, int index,
                                                            TF_Output to);
TF_CAPI_EXPORT void
TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions *options, const char *name,
                                               TF_Operation *to);
/* Every imported node will run after `oper`. */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions *options,
                                                                 TF_Operation *oper);
/* What the results are to hold, by its name in the GraphDef. */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions *options,
                                                            const char *name, int index);
TF_CAPI_EXPORT int
TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions *options);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions *options,
                                                               const char *name);
TF_CAPI_EXPORT int
TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions *options);

/* A failed import leaves the graph as it was. TF_NOT_FOUND lists all ops that no plugin has. */
TF_CAPI_EXPORT void TF_GraphImportGraphDef(TF_Graph *graph, const TF_Buffer *graph_def,
                                           const TF_ImportGraphDefOptions *options,
                                           TF_Status *status);
TF_CAPI_EXPORT void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph *graph,
                                                            const TF_Buffer *graph_def,
                                                            const TF_ImportGraphDefOptions *options,
                                                            TF_Output *outputs, int num_outputs,
                                                            TF_Status *status);
TF_CAPI_EXPORT TF_ImportGraphDefResults *
TF_GraphImportGraphDefWithResults(TF_Graph *graph, const TF_Buffer *graph_def,
                                  const TF_ImportGraphDefOptions *options, TF_Status *status);

/* TF_UNIMPLEMENTED: its buffer holds an object of TensorFlow's C++ classes. */
TF_CAPI_EXPORT TF_ImportGraphDefResults *
TF_GraphImportGraphDefWithResultsNoSerialization(TF_Graph *graph, const TF_Buffer *graph_def,
                                                 const TF_ImportGraphDefOptions *options,
                                                 TF_Status *status);

/* The arrays last as long as the results. */
TF_CAPI_EXPORT void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults *results,
                                                          int *num_outputs, TF_Output **outputs);
TF_CAPI_EXPORT void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults *results,
                                                             int *num_opers, TF_Operation ***opers);
/* The mappings whose source the GraphDef neither has nor uses. */
TF_CAPI_EXPORT void TF_ImportGraphDefResultsMissingUnusedInputMappings(
    TF_ImportGraphDefResults *results, int *num_mappings, const char ***names, int **indexes);
TF_CAPI_EXPORT void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults *results);

/* ---- Functions ---- */

typedef struct TF_Function TF_Function;
/* There are none: pass NULL. */
typedef struct TF_FunctionOptions TF_FunctionOptions;

/* A function whose body is `opers` or, if `num_opers` is -1, every operation but those of `inputs`.
 * Each edge into the body must come from the body or from `inputs`. `output_names` and
 * `description` may be NULL. NULL on failure. */
TF_CAPI_EXPORT TF_Function *
TF_GraphToFunction(const TF_Graph *graph, const char *name, unsigned char append_hash_to_name,
                   int num_opers, const TF_Operation *const *opers, int num_inputs,
                   const TF_Output *inputs, int num_outputs, const TF_Output *outputs,
                   const char *const *output_names, const TF_FunctionOptions *options,
                   const char *description, TF_Status *status);
/* The control outputs run in every call. Their names may be NULL. */
TF_CAPI_EXPORT TF_Function *TF_GraphToFunctionWithControlOutputs(
    const TF_Graph *graph, const char *name, unsigned char append_hash_to_name, int num_opers,
    const TF_Operation *const *opers, int num_inputs, const TF_Output *inputs, int num_outputs,
    const TF_Output *outputs, const char *const *output_names, int num_control_outputs,
    const TF_Operation *const *control_outputs, const char *const *control_output_names,
    const TF_FunctionOptions *options, const char *description, TF_Status *status);
/* From and to a serialized FunctionDef. */
TF_CAPI_EXPORT TF_Function *TF_FunctionImportFunctionDef(const void *proto, size_t length,
                                                         TF_Status *status);
TF_CAPI_EXPORT void TF_FunctionToFunctionDef(TF_Function *function, TF_Buffer *function_def,
                                             TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteFunction(TF_Function *function);

/* Lasts as long as the function. */
TF_CAPI_EXPORT const char *TF_FunctionName(TF_Function *function);
/* The function's own attributes, as serialized AttrValues. */
TF_CAPI_EXPORT void TF_FunctionSetAttrValueProto(TF_Function *function, const char *name,
                                                 const void *proto, size_t length,
                                                 TF_Status *status);
TF_CAPI_EXPORT void TF_FunctionGetAttrValueProto(TF_Function *function, const char *name,
                                                 TF_Buffer *attr_value, TF_Status *status);

/* Adds a copy of the function, and of its gradient unless that is NULL. Adding the same one again
 * does nothing; another of the same name is TF_INVALID_ARGUMENT. */
TF_CAPI_EXPORT void TF_GraphCopyFunction(TF_Graph *graph, const TF_Function *function,
                                         const TF_Function *gradient, TF_Status *status);
TF_CAPI_EXPORT int TF_GraphNumFunctions(TF_Graph *graph);
/* Copies for the caller to delete. Returns how many it wrote. */
TF_CAPI_EXPORT int TF_GraphGetFunctions(TF_Graph *graph, TF_Function **functions, int max_functions,
                                        TF_Status *status);

/* ---- Sessions ---- */

typedef struct TF_SessionOptions TF_SessionOptions;
typedef struct TF_Session TF_Session;

TF_CAPI_EXPORT TF_SessionOptions *TF_NewSessionOptions(void);
TF_CAPI_EXPORT void TF_DeleteSessionOptions(TF_SessionOptions *options);
/* Only "", this process, can be served: with any other, making a session fails. */
TF_CAPI_EXPORT void TF_SetTarget(TF_SessionOptions *options, const char *target);
/* A serialized ConfigProto, which replaces any earlier one. */
TF_CAPI_EXPORT void TF_SetConfig(TF_SessionOptions *options, const void *proto, size_t length,
                                 TF_Status *status);

/* The graph may go on growing. NULL on failure. */
TF_CAPI_EXPORT TF_Session *TF_NewSession(TF_Graph *graph, const TF_SessionOptions *options,
                                         TF_Status *status);
/* Imports the MetaGraphDef with exactly these tags into `graph`, which must be empty, and restores
 * its variables. `run_options` and `meta_graph_def` may be NULL. NULL on failure. */
TF_CAPI_EXPORT TF_Session *
TF_LoadSessionFromSavedModel(const TF_SessionOptions *options, const TF_Buffer *run_options,
                             const char *directory, const char *const *tags, int num_tags,
                             TF_Graph *graph, TF_Buffer *meta_graph_def, TF_Status *status);
/* Cancels the runs in progress. Later ones are TF_CANCELLED. */
TF_CAPI_EXPORT void TF_CloseSession(TF_Session *session, TF_Status *status);
/* No other thread may be using the session. */
TF_CAPI_EXPORT void TF_DeleteSession(TF_Session *session, TF_Status *status);

/* Feeds `inputs`, runs `targets`, and computes `outputs` into new tensors for the caller to
 * delete; after a failure those are NULL. `run_options` (a serialized RunOptions) and
 * `run_metadata` may be NULL. A timeout stops the run between two ops, with TF_DEADLINE_EXCEEDED. A
 * trace level gives the time of each step, after fusion. */
TF_CAPI_EXPORT void TF_SessionRun(TF_Session *session, const TF_Buffer *run_options,
                                  const TF_Output *inputs, TF_Tensor *const *input_values,
                                  int num_inputs, const TF_Output *outputs,
                                  TF_Tensor **output_values, int num_outputs,
                                  const TF_Operation *const *targets, int num_targets,
                                  TF_Buffer *run_metadata, TF_Status *status);

/* A partial run does one computation in several steps, and no node twice. Setting it up names all
 * that the steps will feed and fetch, each once. A target runs as soon as its inputs are there. The
 * run ends when all has been fed and fetched, or a node fails. A step that asks for something out
 * of turn is TF_INVALID_ARGUMENT, and changes nothing. */
TF_CAPI_EXPORT void TF_SessionPRunSetup(TF_Session *session, const TF_Output *inputs,
                                        int num_inputs, const TF_Output *outputs, int num_outputs,
                                        const TF_Operation *const *targets, int num_targets,
                                        const char **handle, TF_Status *status);
TF_CAPI_EXPORT void TF_SessionPRun(TF_Session *session, const char *handle, const TF_Output *inputs,
                                   TF_Tensor *const *input_values, int num_inputs,
                                   const TF_Output *outputs, TF_Tensor **output_values,
                                   int num_outputs, const TF_Operation *const *targets,
                                   int num_targets, TF_Status *status);
/* Frees the string. A run that has not ended keeps its tensors until the session is deleted. */
TF_CAPI_EXPORT void TF_DeletePRunHandle(const char *handle);

/* A session sees new nodes by itself. This only reports what edits have broken. */
TF_CAPI_EXPORT void TF_ExtendSession(TF_Session *session, TF_Status *status);
/* Closes every session of the process, whatever the containers. */
TF_CAPI_EXPORT void TF_Reset(const TF_SessionOptions *options, const char **containers,
                             int num_containers, TF_Status *status);

/* The older form of a session has a graph of its own, and takes names such as "x" or "x:1". One
 * that the graph lacks is TF_INVALID_ARGUMENT. */
typedef struct TF_DeprecatedSession TF_DeprecatedSession;

TF_CAPI_EXPORT TF_DeprecatedSession *TF_NewDeprecatedSession(const TF_SessionOptions *options,
                                                             TF_Status *status);
TF_CAPI_EXPORT void TF_CloseDeprecatedSession(TF_DeprecatedSession *session, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteDeprecatedSession(TF_DeprecatedSession *session, TF_Status *status);
/* Adds a serialized GraphDef, whose nodes may use those that were added before. */
TF_CAPI_EXPORT void TF_ExtendGraph(TF_DeprecatedSession *session, const void *proto, size_t length,
                                   TF_Status *status);
TF_CAPI_EXPORT void TF_Run(TF_DeprecatedSession *session, const TF_Buffer *run_options,
                           const char **input_names, TF_Tensor **inputs, int num_inputs,
                           const char **output_names, TF_Tensor **outputs, int num_outputs,
                           const char **target_names, int num_targets, TF_Buffer *run_metadata,
                           TF_Status *status);
TF_CAPI_EXPORT void TF_PRunSetup(TF_DeprecatedSession *session, const char **input_names,
                                 int num_inputs, const char **output_names, int num_outputs,
                                 const char **target_names, int num_targets, const char **handle,
                                 TF_Status *status);
TF_CAPI_EXPORT void TF_PRun(TF_DeprecatedSession *session, const char *handle,
                            const char **input_names, TF_Tensor **inputs, int num_inputs,
                            const char **output_names, TF_Tensor **outputs, int num_outputs,
                            const char **target_names, int num_targets, TF_Status *status);

/* From now on, what the op PrintV2 prints goes to the listeners and not to its stream. They may be
 * called on any thread. */
TF_CAPI_EXPORT void TF_RegisterLogListener(void (*listener)(const char *));

/* Non-zero, with a new tensor in `*result`, if the output depends on constants alone. */
TF_CAPI_EXPORT unsigned char TF_TryEvaluateConstant(TF_Graph *graph, TF_Output output,
                                                    TF_Tensor **result, TF_Status *status);

/* ---- Plugins ----
 *
 * Each call loads a plugin of any kind, whether it was written for TensorFlow or for tfplug, under
 * the config's rules for its file. A name without a slash is looked up in the library path. A file
 * that is absent is TF_NOT_FOUND. Nothing is ever unloaded, and loading twice does no harm. */

typedef struct TF_Library TF_Library;

/* NULL on failure. */
TF_CAPI_EXPORT TF_Library *TF_LoadLibrary(const char *name, TF_Status *status);
/* A serialized OpList of the library's ops, which the handle owns. */
TF_CAPI_EXPORT TF_Buffer TF_GetOpList(TF_Library *library);
/* Accepts NULL. */
TF_CAPI_EXPORT void TF_DeleteLibraryHandle(TF_Library *library);
/* The same for the ops of all enabled plugins, for the caller to delete. */
TF_CAPI_EXPORT TF_Buffer *TF_GetAllOpList(void);
/* TF_NOT_FOUND if it provides no scheme; TF_ALREADY_EXISTS if another plugin has one of them. */
TF_CAPI_EXPORT void TF_RegisterFilesystemPlugin(const char *name, TF_Status *status);

/* Serialized KernelLists of the enabled plugins, for the caller to delete. */
TF_CAPI_EXPORT TF_Buffer *TF_GetAllRegisteredKernels(TF_Status *status);
TF_CAPI_EXPORT TF_Buffer *TF_GetRegisteredKernelsForOp(const char *op, TF_Status *status);

/* ---- Descriptions of ops, for a binding's generator ---- */

typedef struct TF_ApiDefMap TF_ApiDefMap;

/* From a serialized OpList. The bundled ops come without prose. */
TF_CAPI_EXPORT TF_ApiDefMap *TF_NewApiDefMap(TF_Buffer *op_list, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteApiDefMap(TF_ApiDefMap *map);
/* Applies ApiDefs in the text format. TF_FAILED_PRECONDITION once the map has been read. */
TF_CAPI_EXPORT void TF_ApiDefMapPut(TF_ApiDefMap *map, const char *text, size_t length,
                                    TF_Status *status);
/* A serialized ApiDef for the caller to delete. NULL, with TF_OK, if there is no such op. */
TF_CAPI_EXPORT TF_Buffer *TF_ApiDefMapGet(TF_ApiDefMap *map, const char *name, size_t length,
                                          TF_Status *status);

/* ---- Servers: TF_UNIMPLEMENTED ---- */

typedef struct TF_Server TF_Server;

TF_CAPI_EXPORT TF_Server *TF_NewServer(const void *proto, size_t length, TF_Status *status);
TF_CAPI_EXPORT void TF_ServerStart(TF_Server *server, TF_Status *status);
TF_CAPI_EXPORT void TF_ServerStop(TF_Server *server, TF_Status *status);
TF_CAPI_EXPORT void TF_ServerJoin(TF_Server *server, TF_Status *status);
TF_CAPI_EXPORT const char *TF_ServerTarget(TF_Server *server);
TF_CAPI_EXPORT void TF_DeleteServer(TF_Server *server);

/* ---- Devices ---- */

typedef struct TF_DeviceList TF_DeviceList;

TF_CAPI_EXPORT TF_DeviceList *TF_SessionListDevices(TF_Session *session, TF_Status *status);
TF_CAPI_EXPORT TF_DeviceList *TF_DeprecatedSessionListDevices(TF_DeprecatedSession *session,
                                                              TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteDeviceList(TF_DeviceList *list);
TF_CAPI_EXPORT int TF_DeviceListCount(const TF_DeviceList *list);
/* TF_INVALID_ARGUMENT for an index that is out of range. The strings last as long as the list. */
TF_CAPI_EXPORT const char *TF_DeviceListName(const TF_DeviceList *list, int index,
                                             TF_Status *status);
TF_CAPI_EXPORT const char *TF_DeviceListType(const TF_DeviceList *list, int index,
                                             TF_Status *status);
TF_CAPI_EXPORT int64_t TF_DeviceListMemoryBytes(const TF_DeviceList *list, int index,
                                                TF_Status *status);
TF_CAPI_EXPORT uint64_t TF_DeviceListIncarnation(const TF_DeviceList *list, int index,
                                                 TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif
