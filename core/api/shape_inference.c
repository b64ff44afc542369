/* ops.h: shape functions. */
#include "api/kernel.h"

#include <inttypes.h>
#include <stdlib.h>
#include <tensorflow/c/ops.h>

struct TF_ShapeHandle {
  int32_t rank;
  int64_t dims[TFP_MAX_RANK];
};

struct TF_DimensionHandle {
  int64_t value;
};

static tfp_call *call_in(TF_ShapeInferenceContext *context) {
  return (tfp_call *)context;
}

static tfp_shape shape_in(const TF_ShapeHandle *shape) {
  return (tfp_shape){shape->rank, shape->dims};
}

/* `dims` may be the handle's own. NULL makes each unknown. */
static void set_shape(TF_ShapeHandle *shape, int32_t rank, const int64_t *dims) {
  for (int32_t i = 0; i < rank; i++) {
    shape->dims[i] = dims == NULL ? TFP_UNKNOWN_SIZE : dims[i];
  }
  shape->rank = rank;
}

static TF_ShapeHandle *new_shape(int32_t rank, const int64_t *dims) {
  TF_ShapeHandle *shape = malloc(sizeof *shape);
  if (shape != NULL) {
    set_shape(shape, rank, dims);
  }
  return shape;
}

TF_ShapeHandle *TF_NewShapeHandle(void) {
  return new_shape(TFP_UNKNOWN_SIZE, NULL);
}

TF_ShapeHandle *TF_ShapeInferenceContextScalar(TF_ShapeInferenceContext *context) {
  (void)context;
  return new_shape(0, NULL);
}

TF_ShapeHandle *TF_ShapeInferenceContextVectorFromSize(TF_ShapeInferenceContext *context,
                                                       size_t size) {
  (void)context;
  /* An unknown size comes as -1, at the width of a size_t. */
  return new_shape(1, &(int64_t){size == SIZE_MAX ? -1 : (int64_t)size});
}

void TF_DeleteShapeHandle(TF_ShapeHandle *shape) {
  free(shape);
}

TF_DimensionHandle *TF_NewDimensionHandle(void) {
  TF_DimensionHandle *dimension = malloc(sizeof *dimension);
  if (dimension != NULL) {
    dimension->value = TFP_UNKNOWN_SIZE;
  }
  return dimension;
}

void TF_DeleteDimensionHandle(TF_DimensionHandle *dimension) {
  free(dimension);
}

int64_t TF_ShapeInferenceContextNumInputs(TF_ShapeInferenceContext *context) {
  return call_in(context)->input_count;
}

void TF_ShapeInferenceContextGetInput(TF_ShapeInferenceContext *context, int index,
                                      TF_ShapeHandle *result, TF_Status *status) {
  tfp_call *call = call_in(context);
  if (api_check_index("input", index, call->input_count, TFP_INVALID_ARGUMENT,
                      api_status(status)) == TFP_OK) {
    set_shape(result, call->inputs[index]->rank, call->inputs[index]->dims);
  }
}

static void set_output(tfp_call *call, int index, tfp_shape shape, tfp_status *status) {
  struct tensor *output = call_output(call, index);
  tensor_describe(output, output->view.dtype, shape, status);
}

void TF_ShapeInferenceContextSetOutput(TF_ShapeInferenceContext *context, int index,
                                       TF_ShapeHandle *shape, TF_Status *status) {
  tfp_status *own = api_status(status);
  if (api_check_index("output", index, call_in(context)->output_count, TFP_INVALID_ARGUMENT, own) ==
      TFP_OK) {
    set_output(call_in(context), index, shape_in(shape), own);
  }
}

void TF_ShapeInferenceContextSetUnknownShape(TF_ShapeInferenceContext *context, TF_Status *status) {
  tfp_status *own = api_status(status);
  for (int i = 0; i < call_in(context)->output_count; i++) {
    set_output(call_in(context), i, (tfp_shape){TFP_UNKNOWN_SIZE}, own);
  }
}

void TF_ShapeInferenceContext_GetAttrType(TF_ShapeInferenceContext *context, const char *name,
                                          TF_DataType *value, TF_Status *status) {
  struct node holder;
  if (api_attr_holder(call_in(context), name, &holder, status)) {
    TF_OperationGetAttrType((TF_Operation *)&holder, name, value, status);
  }
}

int64_t TF_ShapeInferenceContextRank(TF_ShapeInferenceContext *context, TF_ShapeHandle *shape) {
  (void)context;
  return shape->rank;
}

int TF_ShapeInferenceContextRankKnown(TF_ShapeInferenceContext *context, TF_ShapeHandle *shape) {
  (void)context;
  return shape->rank != TFP_UNKNOWN_SIZE;
}

static void with_rank(const TF_ShapeHandle *shape, bool fits, const char *bound, int64_t rank,
                      TF_ShapeHandle *result, TF_Status *status) {
  tfp_status *own = api_status(status);
  if (shape->rank == TFP_UNKNOWN_SIZE || fits) {
    set_shape(result, shape->rank, shape->dims);
  } else {
    status_format(own, TFP_INVALID_ARGUMENT, "shape %s must have rank %s%" PRId64,
                  shape_text(shape_in(shape)).text, bound, rank);
    result->rank = TFP_UNKNOWN_SIZE;
  }
}

static tfp_code check_rank(int64_t rank, tfp_status *status) {
  if (rank < 0 || rank > TFP_MAX_RANK) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a rank must be from 0 to %d, not %" PRId64,
                TFP_MAX_RANK, rank);
  }
  return TFP_OK;
}

void TF_ShapeInferenceContextWithRank(TF_ShapeInferenceContext *context, TF_ShapeHandle *shape,
                                      int64_t rank, TF_ShapeHandle *result, TF_Status *status) {
  (void)context;
  if (shape->rank != TFP_UNKNOWN_SIZE) {
    with_rank(shape, shape->rank == rank, "", rank, result, status);
  } else if (check_rank(rank, api_status(status)) == TFP_OK) {
    set_shape(result, (int32_t)rank, NULL);
  }
}

void TF_ShapeInferenceContextWithRankAtLeast(TF_ShapeInferenceContext *context,
                                             TF_ShapeHandle *shape, int64_t rank,
                                             TF_ShapeHandle *result, TF_Status *status) {
  (void)context;
  with_rank(shape, shape->rank >= rank, "at least ", rank, result, status);
}

void TF_ShapeInferenceContextWithRankAtMost(TF_ShapeInferenceContext *context,
                                            TF_ShapeHandle *shape, int64_t rank,
                                            TF_ShapeHandle *result, TF_Status *status) {
  (void)context;
  with_rank(shape, shape->rank <= rank, "at most ", rank, result, status);
}

static int64_t resolve_bound(int64_t bound, int32_t rank) {
  if (bound < 0) {
    return bound + rank;
  }
  return bound < rank ? bound : rank;
}

void TF_ShapeInferenceContextSubshape(TF_ShapeInferenceContext *context, TF_ShapeHandle *shape,
                                      int64_t start, int64_t end, TF_ShapeHandle *result,
                                      TF_Status *status) {
  (void)context;
  tfp_status *own = api_status(status);
  if (shape->rank == TFP_UNKNOWN_SIZE) {
    result->rank = TFP_UNKNOWN_SIZE;
    return;
  }
  int64_t first = resolve_bound(start, shape->rank);
  int64_t stop = resolve_bound(end, shape->rank);
  if (first < 0 || first > stop) {
    status_format(own, TFP_INVALID_ARGUMENT,
                  "shape %s has no dimensions from %" PRId64 " to %" PRId64,
                  shape_text(shape_in(shape)).text, start, end);
    result->rank = TFP_UNKNOWN_SIZE;
    return;
  }
  set_shape(result, (int32_t)(stop - first), shape->dims + first);
}

void TF_ShapeInferenceContextConcatenateShapes(TF_ShapeInferenceContext *context,
                                               TF_ShapeHandle *first, TF_ShapeHandle *second,
                                               TF_ShapeHandle *result, TF_Status *status) {
  (void)context;
  tfp_status *own = api_status(status);
  if (first->rank == TFP_UNKNOWN_SIZE || second->rank == TFP_UNKNOWN_SIZE ||
      check_rank(first->rank + second->rank, own) != TFP_OK) {
    result->rank = TFP_UNKNOWN_SIZE;
    return;
  }
  int64_t dims[TFP_MAX_RANK];
  int32_t rank = first->rank + second->rank;
  for (int32_t i = 0; i < rank; i++) {
    dims[i] = i < first->rank ? first->dims[i] : second->dims[i - first->rank];
  }
  set_shape(result, rank, dims);
}

void TF_ShapeInferenceContextDim(TF_ShapeInferenceContext *context, TF_ShapeHandle *shape,
                                 int64_t index, TF_DimensionHandle *result) {
  (void)context;
  bool exists = index >= -shape->rank && index < shape->rank;
  result->value = exists ? shape->dims[resolve_bound(index, shape->rank)] : TFP_UNKNOWN_SIZE;
}

int TF_DimensionHandleValueKnown(TF_DimensionHandle *dimension) {
  return dimension->value != TFP_UNKNOWN_SIZE;
}

int64_t TF_DimensionHandleValue(TF_DimensionHandle *dimension) {
  return dimension->value;
}
