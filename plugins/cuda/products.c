/* Matrix products, by cuBLAS. */
#include "cuda/gpu.h"

#include <cublas_v2.h>
#include <stdlib.h>

/* What NVIDIA advises for Hopper. Without a workspace, each CUDA graph allocates its own. */
enum { WORKSPACE_BYTES = 32 << 20 };

/* One workspace serves, because the host runs all of a device's kernels on one stream. */
struct products {
  cublasHandle_t handle;
  void *workspace;
};

static tfp_code blas_status(cublasStatus_t result, tfp_status *status) {
  if (result == CUBLAS_STATUS_SUCCESS) {
    return TFP_OK;
  }
  if (result == CUBLAS_STATUS_ALLOC_FAILED) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED, "cuBLAS is out of memory; lower the memory limit");
  }
  return FAIL(status, TFP_INTERNAL, "cuBLAS: %s", cublasGetStatusString(result));
}

void products_destroy(struct products *products) {
  if (products == NULL) {
    return;
  }
  if (products->handle != NULL) {
    cublasDestroy(products->handle);
  }
  cudaFree(products->workspace);
  free(products);
}

static tfp_code start(struct products *products, tfp_status *status) {
  TRY(CUDA(cudaMalloc(&products->workspace, WORKSPACE_BYTES), status));
  cublasHandle_t handle = NULL;
  TRY(blas_status(cublasCreate(&handle), status));
  products->handle = handle;
  cublasMath_t math = cuda_settings.tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH;
  return blas_status(cublasSetMathMode(handle, math), status);
}

static tfp_code need_products(struct gpu *gpu, tfp_status *status) {
  TRY(gpu_enter(gpu, status));
  if (gpu->products != NULL) {
    return TFP_OK;
  }
  struct products *products = calloc(1, sizeof *products);
  tfp_code code = products == NULL ? no_memory(status) : start(products, status);
  if (code != TFP_OK) {
    products_destroy(products);
    return code;
  }
  gpu->products = products;
  return TFP_OK;
}

/* cuBLAS checks it even for a matrix of one line, whose stride may be anything. */
static int64_t line_stride(const struct matrices *matrices, int64_t rows, int64_t columns) {
  return max_i64(matrices->line_stride, matrices->transposed ? rows : columns);
}

static cublasOperation_t operation(const struct matrices *matrices) {
  return matrices->transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/* cuBLAS is column-major, so it sees each matrix transposed, and multiplies right by left. */
static cublasStatus_t multiply(cublasHandle_t handle, const struct product *product) {
  static const float one = 1;
  static const float zero = 0;
  const struct matrices *left = &product->left;
  const struct matrices *right = &product->right;
  return cublasSgemmStridedBatched_64(
      handle, operation(right), operation(left), product->columns, product->rows, product->depth,
      &one, pointer_to(right->start), line_stride(right, product->depth, product->columns),
      right->batch_stride, pointer_to(left->start),
      line_stride(left, product->rows, product->depth), left->batch_stride, &zero,
      pointer_to(product->result), product->columns, product->rows * product->columns,
      product->batch);
}

tfp_code launch_product(tfp_call *call, const struct product *product) {
  struct gpu *gpu = call->device;
  TRY(need_products(gpu, call->status));
  cublasHandle_t handle = gpu->products->handle;
  /* In this order: setting the stream resets the workspace. */
  TRY(blas_status(cublasSetStream(handle, call->stream), call->status));
  TRY(blas_status(cublasSetWorkspace(handle, gpu->products->workspace, WORKSPACE_BYTES),
                  call->status));
  TRY(blas_status(multiply(handle, product), call->status));
  return launch_finish(call, &product->finish, product->result,
                       product->batch * product->rows * product->columns);
}
