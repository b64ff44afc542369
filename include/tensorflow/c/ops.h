/* Defining ops, and the functions that infer their shapes. Builders and handles serve one thread at
 * a time; a shape function may be called from several at once. */
#ifndef TENSORFLOW_C_OPS_H_
#define TENSORFLOW_C_OPS_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_OpDefinitionBuilder TF_OpDefinitionBuilder;
/* One call of a shape function. It ends when that returns. */
typedef struct TF_ShapeInferenceContext TF_ShapeInferenceContext;
/* A shape, and one dimension. Both start unknown, and belong to whoever made them. */
typedef struct TF_ShapeHandle TF_ShapeHandle;
typedef struct TF_DimensionHandle TF_DimensionHandle;

/* ---- Definitions ---- */

TF_CAPI_EXPORT TF_OpDefinitionBuilder *TF_NewOpDefinitionBuilder(const char *op_name);
/* Takes the builder, whatever the outcome. TF_INVALID_ARGUMENT for a malformed definition, and
 * TF_ALREADY_EXISTS if the same library has given a different one; either keeps the library from
 * loading. An op that another plugin defines stays as it is. */
TF_CAPI_EXPORT void TF_RegisterOpDefinition(TF_OpDefinitionBuilder *builder, TF_Status *status);
/* For a builder that was not registered. */
TF_CAPI_EXPORT void TF_DeleteOpDefinitionBuilder(TF_OpDefinitionBuilder *builder);

/* Each adds one item, such as "T: {float, int32} = DT_FLOAT" or "values: N * T". The grammar is in
 * tf_plugin/kernel.h. */
TF_CAPI_EXPORT void TF_OpDefinitionBuilderAddAttr(TF_OpDefinitionBuilder *builder,
                                                  const char *spec);
TF_CAPI_EXPORT void TF_OpDefinitionBuilderAddInput(TF_OpDefinitionBuilder *builder,
                                                   const char *spec);
TF_CAPI_EXPORT void TF_OpDefinitionBuilderAddOutput(TF_OpDefinitionBuilder *builder,
                                                    const char *spec);

/* A stateful op is never folded or dropped. One that takes or gives a resource always is one. */
TF_CAPI_EXPORT void TF_OpDefinitionBuilderSetIsStateful(TF_OpDefinitionBuilder *builder,
                                                        bool is_stateful);
/* These four only describe the op. */
TF_CAPI_EXPORT void TF_OpDefinitionBuilderSetIsCommutative(TF_OpDefinitionBuilder *builder,
                                                           bool is_commutative);
TF_CAPI_EXPORT void TF_OpDefinitionBuilderSetIsAggregate(TF_OpDefinitionBuilder *builder,
                                                         bool is_aggregate);
TF_CAPI_EXPORT void
TF_OpDefinitionBuilderSetAllowsUninitializedInput(TF_OpDefinitionBuilder *builder, bool allows);
TF_CAPI_EXPORT void TF_OpDefinitionBuilderDeprecated(TF_OpDefinitionBuilder *builder, int version,
                                                     const char *explanation);
/* In a graph, a kernel's outputs must agree with what the function says. */
TF_CAPI_EXPORT void TF_OpDefinitionBuilderSetShapeInferenceFunction(
    TF_OpDefinitionBuilder *builder,
    void (*function)(TF_ShapeInferenceContext *context, TF_Status *status));

/* ---- Shape functions. Failures are TF_INVALID_ARGUMENT. A result may be one of the operands. ----
 */

TF_CAPI_EXPORT TF_ShapeHandle *TF_NewShapeHandle(void);
TF_CAPI_EXPORT TF_ShapeHandle *TF_ShapeInferenceContextScalar(TF_ShapeInferenceContext *context);
TF_CAPI_EXPORT TF_ShapeHandle *
TF_ShapeInferenceContextVectorFromSize(TF_ShapeInferenceContext *context, size_t size);
TF_CAPI_EXPORT void TF_DeleteShapeHandle(TF_ShapeHandle *shape);
TF_CAPI_EXPORT TF_DimensionHandle *TF_NewDimensionHandle(void);
TF_CAPI_EXPORT void TF_DeleteDimensionHandle(TF_DimensionHandle *dimension);

TF_CAPI_EXPORT int64_t TF_ShapeInferenceContextNumInputs(TF_ShapeInferenceContext *context);
TF_CAPI_EXPORT void TF_ShapeInferenceContextGetInput(TF_ShapeInferenceContext *context, int index,
                                                     TF_ShapeHandle *result, TF_Status *status);
TF_CAPI_EXPORT void TF_ShapeInferenceContextSetOutput(TF_ShapeInferenceContext *context, int index,
                                                      TF_ShapeHandle *shape, TF_Status *status);
/* Of every output. It is a shape function itself. */
TF_CAPI_EXPORT void TF_ShapeInferenceContextSetUnknownShape(TF_ShapeInferenceContext *context,
                                                            TF_Status *status);
/* TF_NOT_FOUND if there is no such attribute. */
TF_CAPI_EXPORT void TF_ShapeInferenceContext_GetAttrType(TF_ShapeInferenceContext *context,
                                                         const char *name, TF_DataType *value,
                                                         TF_Status *status);

/* -1 if it is unknown. */
TF_CAPI_EXPORT int64_t TF_ShapeInferenceContextRank(TF_ShapeInferenceContext *context,
                                                    TF_ShapeHandle *shape);
TF_CAPI_EXPORT int TF_ShapeInferenceContextRankKnown(TF_ShapeInferenceContext *context,
                                                     TF_ShapeHandle *shape);
/* These give the shape back if its rank can be as they say. */
TF_CAPI_EXPORT void TF_ShapeInferenceContextWithRank(TF_ShapeInferenceContext *context,
                                                     TF_ShapeHandle *shape, int64_t rank,
                                                     TF_ShapeHandle *result, TF_Status *status);
TF_CAPI_EXPORT void TF_ShapeInferenceContextWithRankAtLeast(TF_ShapeInferenceContext *context,
                                                            TF_ShapeHandle *shape, int64_t rank,
                                                            TF_ShapeHandle *result,
                                                            TF_Status *status);
TF_CAPI_EXPORT void TF_ShapeInferenceContextWithRankAtMost(TF_ShapeInferenceContext *context,
                                                           TF_ShapeHandle *shape, int64_t rank,
                                                           TF_ShapeHandle *result,
                                                           TF_Status *status);
/* The dimensions from `start` to before `end`. Negative ones count from the back, and large ones
 * stop at the rank. */
TF_CAPI_EXPORT void TF_ShapeInferenceContextSubshape(TF_ShapeInferenceContext *context,
                                                     TF_ShapeHandle *shape, int64_t start,
                                                     int64_t end, TF_ShapeHandle *result,
                                                     TF_Status *status);
TF_CAPI_EXPORT void TF_ShapeInferenceContextConcatenateShapes(TF_ShapeInferenceContext *context,
                                                              TF_ShapeHandle *first,
                                                              TF_ShapeHandle *second,
                                                              TF_ShapeHandle *result,
                                                              TF_Status *status);

/* A negative index counts from the back. One that is out of range gives an unknown dimension. */
TF_CAPI_EXPORT void TF_ShapeInferenceContextDim(TF_ShapeInferenceContext *context,
                                                TF_ShapeHandle *shape, int64_t index,
                                                TF_DimensionHandle *result);
TF_CAPI_EXPORT int TF_DimensionHandleValueKnown(TF_DimensionHandle *dimension);
/* -1 if it is unknown. */
TF_CAPI_EXPORT int64_t TF_DimensionHandleValue(TF_DimensionHandle *dimension);

#ifdef __cplusplus
}
#endif

#endif
