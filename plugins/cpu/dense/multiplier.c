#include "cpu/dense/multiplier.h"

static bool is_empty(const struct packed_matrix *matrix) {
  return matrix->depth == 0 || matrix->columns == 0;
}

tfp_code matrix_reserve(tfp_call *call, int64_t depth, int64_t columns, int64_t column_stride,
                        struct packed_matrix *matrix) {
  *matrix = (struct packed_matrix){depth, columns};
  if (is_empty(matrix)) {
    return TFP_OK;
  }
  matrix->column_offsets = gemm_even_offsets(call, columns, column_stride);
  matrix->data =
      host->call->allocate(call, (uint64_t)gemm_packed_size(depth, columns) * sizeof(float));
  return matrix->column_offsets == NULL || matrix->data == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

void matrix_pack_scaled(const struct packed_matrix *matrix, const float *from, int64_t row_stride,
                        const float *scale, tfp_pool *pool) {
  static const int64_t start = 0;
  struct gemm_matrix layout = {1,
                               &start,
                               matrix->depth,
                               row_stride,
                               matrix->columns,
                               matrix->column_offsets,
                               matrix->format};
  if (!is_empty(matrix)) {
    gemm_pack(&(struct gemm_packing){&layout, 1, &start, from, scale, 0, matrix->data}, pool);
  }
}

void matrix_pack(const struct packed_matrix *matrix, const float *from, int64_t row_stride,
                 tfp_pool *pool) {
  matrix_pack_scaled(matrix, from, row_stride, NULL, pool);
}

tfp_code matrix_from_input(tfp_call *call, int32_t input, int32_t scale,
                           struct packed_matrix *matrix) {
  const tfp_tensor *weights = host->call->input_value(call, input);
  const tfp_tensor *factors = scale < 0 ? &(tfp_tensor){0} : host->call->input_value(call, scale);
  if (weights == NULL || factors == NULL || weights->count == 0) {
    return FAIL(call->status, TFP_INTERNAL, "the weights of a fused product are no constants");
  }
  int64_t columns = dim_of(weights, -1);
  int64_t depth = weights->count / columns;
  TRY(matrix_reserve(call, depth, columns, 1, matrix));
  /* No format is larger than the one that was reserved. */
  matrix->format = gemm_choose_format(depth, depth, depth, columns);
  matrix_pack_scaled(matrix, weights->data, columns, factors->count == 0 ? NULL : factors->data,
                     call->pool);
  host->call->release_input(call, input);
  return TFP_OK;
}

int64_t matrix_plan(const struct packed_matrix *right, int64_t rows, int32_t threads,
                    struct gemm *gemm) {
  struct gemm_shape shape = {1, rows, right->columns, 1, right->depth, .format = right->format};
  return gemm_plan(gemm, &shape, threads);
}

tfp_code multiplier_prepare(tfp_call *call, int64_t rows, struct multiplier *multiplier) {
  multiplier->pool = call->pool;
  multiplier->scratch = NULL;
  if (rows == 0 || is_empty(&multiplier->right)) {
    return TFP_OK;
  }
  int64_t bytes = matrix_plan(&multiplier->right, rows, call->threads, &multiplier->gemm);
  multiplier->scratch = host->call->allocate(call, (uint64_t)bytes);
  return multiplier->scratch == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

static void locate(const void *context, struct gemm_block *block) {
  const struct multiplication *operands = context;
  block->right = operands->right;
  block->bias = operands->bias;
  for (int64_t i = 0; i < block->rows; i++) {
    block->row_offsets[i] = (block->first_row + i) * operands->result_stride;
  }
}

static void gather(const void *context, const struct gemm_block *block) {
  const struct multiplication *operands = context;
  for (int64_t i = 0; i < block->rows; i++) {
    block->left[i] = operands->left + (block->first_row + i) * operands->left_stride + block->first;
  }
}

void multiply_matrices(const struct gemm *gemm, const struct multiplication *operands,
                       void *scratch, tfp_pool *pool) {
  static const struct activation none = {0};
  struct gemm_job job = {
      .context = operands,
      .locate = locate,
      .gather = gather,
      .result = operands->result,
      .residual = operands->addend,
      .activation = operands->activation == NULL ? &none : operands->activation,
      .scratch = scratch,
  };
  gemm_run(gemm, &job, pool);
}

static void multiply(const struct multiplier *multiplier, const struct multiplication *operands) {
  if (multiplier->scratch != NULL) {
    multiply_matrices(&multiplier->gemm, operands, multiplier->scratch, multiplier->pool);
  }
}

void multiplier_add(const struct multiplier *multiplier, const float *left, int64_t left_stride,
                    float *result, int64_t result_stride) {
  multiply(multiplier, &(struct multiplication){left, left_stride, multiplier->right.data, result,
                                                result_stride, .addend = result});
}

void multiplier_set(const struct multiplier *multiplier, const float *left, const float *bias,
                    float *result) {
  const struct packed_matrix *right = &multiplier->right;
  multiply(multiplier,
           &(struct multiplication){left, right->depth, right->data, result, right->columns, bias});
}
