/* Convolutions, by cuDNN. Depthwise ones, and those that it refuses, use the shared kernel. */
#include "cuda/description.h"
#include "cuda/gpu.h"

#include <stdlib.h>

enum { ALIGNMENT = 256, LARGEST_WORKSPACE = 1 << 30, MOST_ALGORITHMS = 16 };

const unsigned accelerator_turned_filters =
    1U << CONVOLUTION_FORWARD | 1U << CONVOLUTION_TRANSPOSED;

/* A plan cannot own descriptors, so each call fills these anew. */
struct convolutions {
  cudnnHandle_t handle;
  struct descriptors descriptors;
};

/* The scratch holds the workspace, and then the image with its margin. */
struct plan {
  struct description description;
  int algorithm;
  size_t workspace_bytes;
};

static tfp_code dnn_status(cudnnStatus_t result, tfp_status *status) {
  if (result == CUDNN_STATUS_SUCCESS) {
    return TFP_OK;
  }
  if (result == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED, "cuDNN is out of memory; lower the memory limit");
  }
  char detail[256] = "";
  cudnnGetLastErrorString(detail, sizeof detail);
  return FAIL(status, TFP_INTERNAL, "cuDNN: %s %s", cudnnGetErrorString(result), detail);
}

/* It does not do this convolution, as against failing at it. */
static bool is_refusal(cudnnStatus_t result) {
  int category = CUDNN_STATUS_CATEGORY(result);
  return category == CUDNN_STATUS_NOT_SUPPORTED || category == CUDNN_STATUS_BAD_PARAM;
}

static void log_refusal(const tfp_call *call, cudnnStatus_t result) {
  host->log(TFP_LOG_WARNING, "cuDNN refuses %s '%s' (%s), which runs on a slower kernel", call->op,
            host->call->node_name(call), cudnnGetErrorString(result));
}

void convolutions_destroy(struct convolutions *convolutions) {
  if (convolutions == NULL) {
    return;
  }
  descriptors_destroy(&convolutions->descriptors);
  if (convolutions->handle != NULL) {
    cudnnDestroy(convolutions->handle);
  }
  free(convolutions);
}

static tfp_code start(struct convolutions *convolutions, tfp_status *status) {
  cudnnHandle_t handle = NULL;
  TRY(dnn_status(cudnnCreate(&handle), status));
  convolutions->handle = handle;
  return dnn_status(descriptors_create(&convolutions->descriptors), status);
}

static tfp_code need_convolutions(struct gpu *gpu, tfp_status *status) {
  TRY(gpu_enter(gpu, status));
  if (gpu->convolutions != NULL) {
    return TFP_OK;
  }
  struct convolutions *convolutions = calloc(1, sizeof *convolutions);
  tfp_code code = convolutions == NULL ? no_memory(status) : start(convolutions, status);
  if (code != TFP_OK) {
    convolutions_destroy(convolutions);
    return code;
  }
  gpu->convolutions = convolutions;
  return TFP_OK;
}

/* These two take the first of cuDNN's suggestions that works with the descriptors' own kind of
 * arithmetic. They time nothing, so planning needs no memory and always chooses the same. */

static cudnnStatus_t choose_forward(const struct convolutions *dnn, struct plan *plan) {
  const struct descriptors *of = &dnn->descriptors;
  cudnnConvolutionFwdAlgoPerf_t ranked[MOST_ALGORITHMS];
  int count = 0;
  cudnnStatus_t result = cudnnGetConvolutionForwardAlgorithm_v7(
      dnn->handle, of->x, of->filter, of->convolution, of->y, MOST_ALGORITHMS, &count, ranked);
  for (int i = 0; result == CUDNN_STATUS_SUCCESS && i < count; i++) {
    plan->algorithm = (int)ranked[i].algo;
    if (ranked[i].status == CUDNN_STATUS_SUCCESS &&
        cudnnGetConvolutionForwardWorkspaceSize(dnn->handle, of->x, of->filter, of->convolution,
                                                of->y, ranked[i].algo,
                                                &plan->workspace_bytes) == CUDNN_STATUS_SUCCESS &&
        plan->workspace_bytes <= LARGEST_WORKSPACE) {
      return CUDNN_STATUS_SUCCESS;
    }
  }
  return result == CUDNN_STATUS_SUCCESS ? CUDNN_STATUS_NOT_SUPPORTED : result;
}

static cudnnStatus_t choose_transposed(const struct convolutions *dnn, struct plan *plan) {
  const struct descriptors *of = &dnn->descriptors;
  cudnnConvolutionBwdDataAlgoPerf_t ranked[MOST_ALGORITHMS];
  int count = 0;
  cudnnStatus_t result = cudnnGetConvolutionBackwardDataAlgorithm_v7(
      dnn->handle, of->filter, of->y, of->convolution, of->x, MOST_ALGORITHMS, &count, ranked);
  for (int i = 0; result == CUDNN_STATUS_SUCCESS && i < count; i++) {
    plan->algorithm = (int)ranked[i].algo;
    if (ranked[i].status == CUDNN_STATUS_SUCCESS &&
        cudnnGetConvolutionBackwardDataWorkspaceSize(
            dnn->handle, of->filter, of->y, of->convolution, of->x, ranked[i].algo,
            &plan->workspace_bytes) == CUDNN_STATUS_SUCCESS &&
        plan->workspace_bytes <= LARGEST_WORKSPACE) {
      return CUDNN_STATUS_SUCCESS;
    }
  }
  return result == CUDNN_STATUS_SUCCESS ? CUDNN_STATUS_NOT_SUPPORTED : result;
}

static size_t margin_bytes(const struct description *description) {
  return description->has_margin ? (size_t)image_count(&description->x) * sizeof(float) : 0;
}

static cudnnStatus_t choose(const struct convolutions *dnn, const struct convolution *geometry,
                            struct plan *plan) {
  if (!describe_convolution(geometry, &plan->description)) {
    return CUDNN_STATUS_NOT_SUPPORTED_SHAPE;
  }
  cudnnStatus_t result =
      descriptors_set(&dnn->descriptors, geometry, &plan->description, cuda_settings.tf32);
  if (result != CUDNN_STATUS_SUCCESS) {
    return result;
  }
  return geometry->transposed ? choose_transposed(dnn, plan) : choose_forward(dnn, plan);
}

tfp_code plan_convolution(tfp_call *call, struct convolution_launch *launch,
                          uint64_t *scratch_bytes) {
  struct gpu *gpu = call->device;
  *scratch_bytes = 0;
  if (launch->kind == CONVOLUTION_DEPTHWISE) {
    return TFP_OK;
  }
  TRY(need_convolutions(gpu, call->status));
  struct plan *plan = call_zeroed(call, sizeof *plan);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  cudnnStatus_t result = choose(gpu->convolutions, &launch->geometry, plan);
  if (is_refusal(result)) {
    log_refusal(call, result);
    return TFP_OK;
  }
  TRY(dnn_status(result, call->status));
  plan->workspace_bytes = (size_t)round_up((int64_t)plan->workspace_bytes, ALIGNMENT);
  *scratch_bytes = ALIGNMENT + plan->workspace_bytes + margin_bytes(&plan->description);
  launch->plan = plan;
  return TFP_OK;
}

/* Copies the image that the window slides over into the middle of the one with a margin or, for a
 * transposed convolution, out of it. */
static tfp_code copy_middle(tfp_call *call, const struct convolution_launch *launch, void *wide) {
  const struct description *description = &((const struct plan *)launch->plan)->description;
  const struct image *image = slid_image(&launch->geometry);
  int32_t wide_side = launch->geometry.transposed ? 1 : 0;
  struct map_parameters map = {.count = image_count(image), .rank = IMAGE_MAX_RANK};
  int64_t first = 0;
  int64_t stride = 1;
  int64_t wide_stride = 1;
  /* From the innermost out: the channels, space, and the batch. */
  for (int32_t i = 0, axis = WINDOW_AXES; i < IMAGE_MAX_RANK; i++, axis--) {
    bool is_spatial = axis >= 0 && axis < WINDOW_AXES;
    map.dims[i] = is_spatial ? image->extent[axis] : i == 0 ? image->channels : image->batch;
    map.strides[1 - wide_side][i] = stride;
    map.strides[wide_side][i] = wide_stride;
    first += is_spatial ? description->margin_before[axis] * wide_stride : 0;
    stride *= map.dims[i];
    wide_stride *= is_spatial ? description->x.extent[axis] : map.dims[i];
  }
  struct dispatch dispatch = {FORMULA_COPY_4,
                              divide_up(map.count, GROUP_SIZE),
                              {launch->result, launch->source},
                              sizeof map,
                              .parameters.map = map};
  dispatch.buffers[wide_side] = (struct address){wide, (uint64_t)first * sizeof(float)};
  return launch_function(call, &dispatch);
}

/* `wide` stands for x if that has a margin, and is otherwise NULL. */
static cudnnStatus_t convolve(const tfp_call *call, const struct convolution_launch *launch,
                              void *workspace, void *wide) {
  static const float one = 1;
  static const float zero = 0;
  const struct convolutions *dnn = ((const struct gpu *)call->device)->convolutions;
  const struct descriptors *of = &dnn->descriptors;
  const struct plan *plan = launch->plan;
  cudnnStatus_t result =
      descriptors_set(of, &launch->geometry, &plan->description, cuda_settings.tf32);
  result = result == CUDNN_STATUS_SUCCESS ? cudnnSetStream(dnn->handle, call->stream) : result;
  if (result != CUDNN_STATUS_SUCCESS) {
    return result;
  }
  if (launch->geometry.transposed) {
    return cudnnConvolutionBackwardData(dnn->handle, &one, of->filter, pointer_to(launch->filter),
                                        of->y, pointer_to(launch->source), of->convolution,
                                        (cudnnConvolutionBwdDataAlgo_t)plan->algorithm, workspace,
                                        plan->workspace_bytes, &zero, of->x,
                                        wide != NULL ? wide : pointer_to(launch->result));
  }
  return cudnnConvolutionForward(
      dnn->handle, &one, of->x, wide != NULL ? wide : pointer_to(launch->source), of->filter,
      pointer_to(launch->filter), of->convolution, (cudnnConvolutionFwdAlgo_t)plan->algorithm,
      workspace, plan->workspace_bytes, &zero, of->y, pointer_to(launch->result));
}

tfp_code launch_convolution(tfp_call *call, const struct convolution_launch *launch) {
  const struct plan *plan = launch->plan;
  if (plan == NULL) {
    return launch_direct_convolution(call, launch);
  }
  TRY(gpu_enter(call->device, call->status));
  char *workspace = pointer_to(launch->scratch);
  workspace += -(uintptr_t)workspace % ALIGNMENT;
  void *wide = plan->description.has_margin ? workspace + plan->workspace_bytes : NULL;
  if (wide != NULL && !launch->geometry.transposed) {
    size_t size = margin_bytes(&plan->description);
    TRY(CUDA(cudaMemsetAsync(wide, 0, size, call->stream), call->status));
    TRY(copy_middle(call, launch, wide));
  }
  cudnnStatus_t result = convolve(call, launch, workspace, wide);
  /* The algorithm was chosen without the addresses, and may need them better aligned. */
  if (is_refusal(result)) {
    log_refusal(call, result);
    return launch_direct_convolution(call, launch);
  }
  TRY(dnn_status(result, call->status));
  if (wide != NULL && launch->geometry.transposed) {
    TRY(copy_middle(call, launch, wide));
  }
  return launch_finish(call, &launch->finish, launch->result,
                       image_count(&launch->geometry.result));
}
