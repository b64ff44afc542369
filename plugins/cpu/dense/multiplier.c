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

void matrix_pack(const struct packed_matrix *matrix, const float *from, int64_t row_stride,
                 tfp_pool *pool) {
  static const int64_t start = 0;
  struct gemm_matrix layout = {1,          &start,          matrix->depth,
                               row_stride, matrix->columns, matrix->column_offsets};
  if (!is_empty(matrix)) {
    gemm_pack(&(struct gemm_packing){&layout, 1, &start, from, .packed = matrix->data}, pool);
  }
}

tfp_code multiplier_prepare(tfp_call *call, int64_t rows, struct multiplier *multiplier) {
  multiplier->pool = call->pool;
  multiplier->scratch = NULL;
  if (rows == 0 || is_empty(&multiplier->right)) {
    return TFP_OK;
  }
  struct gemm_shape shape = {1, rows, multiplier->right.columns, 1, multiplier->right.depth};
  int64_t bytes = gemm_plan(&multiplier->gemm, &shape, call->threads);
  multiplier->scratch = host->call->allocate(call, (uint64_t)bytes);
  return multiplier->scratch == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

struct operands {
  const float *left;
  int64_t left_stride;
  const float *right;
  int64_t result_stride;
  const float *bias;
};

static void locate(const void *context, struct gemm_block *block) {
  const struct operands *operands = context;
  block->right = operands->right;
  block->bias = operands->bias;
  for (int64_t i = 0; i < block->rows; i++) {
    block->row_offsets[i] = (block->first_row + i) * operands->result_stride;
  }
}

static void gather(const void *context, const struct gemm_block *block) {
  const struct operands *operands = context;
  for (int64_t i = 0; i < block->rows; i++) {
    block->left[i] = operands->left + (block->first_row + i) * operands->left_stride + block->first;
  }
}

static void multiply(const struct multiplier *multiplier, const struct operands *operands,
                     float *result, const float *addend) {
  static const struct activation none = {0};
  struct gemm_job job = {operands, locate, gather, result, addend, &none, multiplier->scratch};
  if (multiplier->scratch != NULL) {
    gemm_run(&multiplier->gemm, &job, multiplier->pool);
  }
}

void multiplier_add(const struct multiplier *multiplier, const float *left, int64_t left_stride,
                    float *result, int64_t result_stride) {
  multiply(multiplier, &(struct operands){left, left_stride, multiplier->right.data, result_stride},
           result, result);
}

void multiplier_set(const struct multiplier *multiplier, const float *left, const float *bias,
                    float *result) {
  const struct packed_matrix *right = &multiplier->right;
  multiply(multiplier, &(struct operands){left, right->depth, right->data, right->columns, bias},
           result, NULL);
}
