/* The GEMM for kernels that have products of plain float32 matrices among their steps. */
#ifndef PLUGINS_CPU_DENSE_MULTIPLIER_H
#define PLUGINS_CPU_DENSE_MULTIPLIER_H

#include "cpu/dense/gemm.h"

/* result = activation(left * right + bias + addend). The strides are from row to row. */
struct multiplication {
  const float *left;
  int64_t left_stride;
  const float *right; /* as the plan's shape says */
  float *result;
  int64_t result_stride;
  /* Each of these may be NULL. The addend has the result's layout. */
  const float *bias;
  const float *addend;
  const struct activation *activation;
};
/* `gemm` has one batch and one segment. */
void multiply_matrices(const struct gemm *gemm, const struct multiplication *operands,
                       void *scratch, tfp_pool *pool);

/* A right operand, packed. Its memory lasts as long as that of the phase that packed it. */
struct packed_matrix {
  int64_t depth;
  int64_t columns;
  const int64_t *column_offsets;
  float *data;
  enum gemm_format format;
};

/* `column_stride` is that of the matrices to be packed. */
tfp_code matrix_reserve(tfp_call *call, int64_t depth, int64_t columns, int64_t column_stride,
                        struct packed_matrix *matrix);
void matrix_pack(const struct packed_matrix *matrix, const float *from, int64_t row_stride,
                 tfp_pool *pool);
/* The same, with a factor for each column unless `scale` is NULL. */
void matrix_pack_scaled(const struct packed_matrix *matrix, const float *from, int64_t row_stride,
                        const float *scale, tfp_pool *pool);
/* In `create`: packs a constant input whose last axis is the columns, in the format that suits it,
 * and releases it. Unless negative, `scale` is a constant input with a factor for each column, or
 * none. */
tfp_code matrix_from_input(tfp_call *call, int32_t input, int32_t scale,
                           struct packed_matrix *matrix);
/* Returns the bytes of scratch that it needs. */
int64_t matrix_plan(const struct packed_matrix *right, int64_t rows, int32_t threads,
                    struct gemm *gemm);

/* Multiplies left operands with one number of rows by one right operand. */
struct multiplier {
  struct packed_matrix right;
  struct gemm gemm;
  void *scratch;
  tfp_pool *pool;
};

/* In `run`, after setting `right`. */
tfp_code multiplier_prepare(tfp_call *call, int64_t rows, struct multiplier *multiplier);
/* result += left * right. The strides are from row to row. */
void multiplier_add(const struct multiplier *multiplier, const float *left, int64_t left_stride,
                    float *result, int64_t result_stride);
/* result = left * right + bias, for dense matrices and a depth above 0. `bias` may be NULL. */
void multiplier_set(const struct multiplier *multiplier, const float *left, const float *bias,
                    float *result);

#endif
