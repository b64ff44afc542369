/* Graph optimisers: what a library that defines TF_InitGraph fills in, and what it may ask about
 * the graph that it is given. Each object serves one thread at a time. */
#ifndef TENSORFLOW_C_EXPERIMENTAL_GRAPPLER_GRAPPLER_H_
#define TENSORFLOW_C_EXPERIMENTAL_GRAPPLER_GRAPPLER_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_status.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GO_MAJOR 0
#define GO_MINOR 0
#define GO_PATCH 1

typedef enum TF_TriState { TF_TriState_Default = 0, TF_TriState_Off, TF_TriState_On } TF_TriState;

/* One graph to optimise. Valid until `optimize_func` returns. */
typedef struct TF_GrapplerItem TF_GrapplerItem;

/* Switches for TensorFlow's own optimisers, which run before a plugin's. Here the plugin's runs
 * first, so only one matters: `remapping` off keeps the host from fusing nodes afterwards. */
typedef struct TP_OptimizerConfigs {
  size_t struct_size;
  void *ext;
  TF_TriState disable_model_pruning;
  TF_TriState implementation_selector;
  TF_TriState function_optimization;
  TF_TriState common_subgraph_elimination;
  TF_TriState arithmetic_optimization;
  TF_TriState debug_stripper;
  TF_TriState constant_folding;
  TF_TriState shape_optimization;
  TF_TriState auto_mixed_precision;
  TF_TriState auto_mixed_precision_onednn_bfloat16;
  TF_TriState auto_mixed_precision_mkl;
  TF_TriState pin_to_host_optimization;
  TF_TriState layout_optimizer;
  TF_TriState remapping;
  TF_TriState loop_optimization;
  TF_TriState dependency_optimization;
  TF_TriState auto_parallel;
  TF_TriState memory_optimization;
  TF_TriState scoped_allocator_optimization;
} TP_OptimizerConfigs;
#define TP_OPTIMIZER_CONFIGS_STRUCT_SIZE                                                           \
  TF_OFFSET_OF_END(TP_OptimizerConfigs, scoped_allocator_optimization)

/* The three are called in turn for each graph. The first and the last are optional. */
typedef struct TP_Optimizer {
  size_t struct_size;
  void *ext;
  void *(*create_func)(void);
  /* Reads one serialized GraphDef and fills `result` with another. After a failure the graph runs
   * as it was. */
  void (*optimize_func)(void *optimizer, const TF_Buffer *graph, const TF_GrapplerItem *item,
                        TF_Buffer *result, TF_Status *status);
  void (*destroy_func)(void *optimizer);
} TP_Optimizer;
#define TP_OPTIMIZER_STRUCT_SIZE TF_OFFSET_OF_END(TP_Optimizer, destroy_func)

typedef struct TP_OptimizerRegistrationParams {
  size_t struct_size;
  void *ext;
  int32_t major_version;
  int32_t minor_version;
  int32_t patch_version;
  /* The plugin sets this, and fills the other two. It sees graphs that use this type of device. */
  const char *device_type;
  TP_OptimizerConfigs *optimizer_configs;
  TP_Optimizer *optimizer;
} TP_OptimizerRegistrationParams;
#define TP_OPTIMIZER_REGISTRATION_PARAMS_STRUCT_SIZE                                               \
  (offsetof(TP_OptimizerRegistrationParams, optimizer) + sizeof(void *))

/* The plugin defines this. */
TF_CAPI_EXPORT void TF_InitGraph(TP_OptimizerRegistrationParams *params, TF_Status *status);

/* The nodes that must keep their names and meaning, and those whose results are wanted. The first
 * of each pair gives the sizes for the second, whose values point into `storage` and have no NUL.
 * TF_INVALID_ARGUMENT if that is too small. */
TF_CAPI_EXPORT void TF_GetNodesToPreserveListSize(const TF_GrapplerItem *item, int *num_values,
                                                  size_t *storage_size, TF_Status *status);
TF_CAPI_EXPORT void TF_GetNodesToPreserveList(const TF_GrapplerItem *item, char **values,
                                              size_t *lengths, int num_values, void *storage,
                                              size_t storage_size, TF_Status *status);
TF_CAPI_EXPORT void TF_GetFetchNodesListSize(const TF_GrapplerItem *item, int *num_values,
                                             size_t *storage_size, TF_Status *status);
TF_CAPI_EXPORT void TF_GetFetchNodesList(const TF_GrapplerItem *item, char **values,
                                         size_t *lengths, int num_values, void *storage,
                                         size_t storage_size, TF_Status *status);

/* The types and shapes in an item's graph. The item must outlive it. */
typedef struct TF_GraphProperties TF_GraphProperties;

TF_CAPI_EXPORT TF_GraphProperties *TF_NewGraphProperties(const TF_GrapplerItem *item);
TF_CAPI_EXPORT void TF_DeleteGraphProperties(TF_GraphProperties *properties);
/* Works them out. The first two switches change nothing, since the shapes given hold in every run.
 * The others add the values of constants. */
TF_CAPI_EXPORT void TF_InferStatically(TF_GraphProperties *properties, TF_Bool assume_valid_feeds,
                                       TF_Bool aggressive, TF_Bool include_input_values,
                                       TF_Bool include_output_values, TF_Status *status);
/* 0 for an unknown node, and before TF_InferStatically. */
TF_CAPI_EXPORT void TF_GetInputPropertiesListSize(TF_GraphProperties *properties, const char *node,
                                                  int *num_values, TF_Status *status);
TF_CAPI_EXPORT void TF_GetOutputPropertiesListSize(TF_GraphProperties *properties, const char *node,
                                                   int *num_values, TF_Status *status);
/* These fill empty buffers, each with a serialized OpInfo.TensorProperties. */
TF_CAPI_EXPORT void TF_GetInputPropertiesList(TF_GraphProperties *properties, const char *node,
                                              TF_Buffer **values, int num_values,
                                              TF_Status *status);
TF_CAPI_EXPORT void TF_GetOutputPropertiesList(TF_GraphProperties *properties, const char *node,
                                               TF_Buffer **values, int num_values,
                                               TF_Status *status);

/* The functions of a serialized GraphDef. */
typedef struct TF_FunctionLibraryDefinition TF_FunctionLibraryDefinition;

/* NULL on failure. */
TF_CAPI_EXPORT TF_FunctionLibraryDefinition *TF_NewFunctionLibraryDefinition(const TF_Buffer *graph,
                                                                             TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteFunctionLibraryDefinition(TF_FunctionLibraryDefinition *library);
/* Fills an empty buffer with the OpDef of a function or an op. TF_NOT_FOUND. */
TF_CAPI_EXPORT void TF_LookUpOpDef(TF_FunctionLibraryDefinition *library, const char *name,
                                   TF_Buffer *op_def, TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif
