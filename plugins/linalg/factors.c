/* Cholesky, LU and QR, and determinants. */
#include "linalg/lapack.h"

/* As in TensorFlow, a matrix that is not positive definite gives NaN and no error. */
static tfp_code cholesky(struct problem *problem) {
  const struct matrix *result = &problem->results[0];
  copy_corner(result, &problem->given[0]);
  if (factor_cholesky(result) != 0) {
    fill_matrix(result, NAN, NAN);
  }
  clear_triangle(result, true);
  return TFP_OK;
}

static tfp_code shape_lu(tfp_call *call, tfp_shape batch, int64_t rows, int64_t columns,
                         int64_t right_columns) {
  TRY(shape_like_operand(call, batch, rows, columns, right_columns));
  return set_result(call, 1, batch, DIMS(rows));
}

static tfp_code lu(struct problem *problem) {
  const struct matrix *result = &problem->results[0];
  double *order = problem->results[1].data;
  struct workspace workspace;
  TRY(new_workspace(problem, result->rows, &workspace));
  copy_corner(result, &problem->given[0]);
  if (factor_lu(result, &workspace) != 0) {
    return INVALID(problem->call, "the matrix is not invertible");
  }
  for (int32_t i = 0; i < result->rows; i++) {
    order[i] = i;
  }
  for (int32_t i = 0; i < result->rows; i++) {
    double displaced = order[i];
    order[i] = order[workspace.pivots[i] - 1];
    order[workspace.pivots[i] - 1] = displaced;
  }
  return TFP_OK;
}

static tfp_code shape_qr(tfp_call *call, tfp_shape batch, int64_t rows, int64_t columns,
                         int64_t right_columns) {
  (void)right_columns;
  int64_t inner = attr_int(call->attrs, "full_matrices") ? rows : min_i64(rows, columns);
  TRY(set_result(call, 0, batch, DIMS(rows, inner)));
  return set_result(call, 1, batch, DIMS(inner, columns));
}

static tfp_code qr(struct problem *problem) {
  const struct matrix *a = &problem->given[0];
  const struct matrix *q = &problem->results[0];
  const struct matrix *r = &problem->results[1];
  if (a->columns == 0) {
    fill_matrix(q, 0, 1);
    return TFP_OK;
  }
  struct matrix scales;
  struct workspace workspace;
  TRY(new_matrix(problem, min_i64(a->rows, a->columns), 1, a->is_complex, &scales));
  TRY(new_workspace(problem, (int64_t)a->rows + a->columns, &workspace));
  factor_qr(a, &scales, &workspace);
  copy_corner(r, a);
  clear_triangle(r, false);
  copy_corner(q, a);
  expand_reflectors(q, &scales, &workspace);
  return TFP_OK;
}

static tfp_code shape_scalars(tfp_call *call, tfp_shape batch, int64_t rows, int64_t columns,
                              int64_t right_columns) {
  (void)rows;
  (void)columns;
  (void)right_columns;
  for (int32_t i = 0; i < call->output_count; i++) {
    TRY(set_shape(call, i, batch));
  }
  return TFP_OK;
}

/* With two outputs, gives the sign and the logarithm of the size apart. */
static tfp_code determinant(struct problem *problem) {
  const struct matrix *a = &problem->given[0];
  struct workspace workspace;
  TRY(new_workspace(problem, a->rows, &workspace));
  if (a->rows > 0) {
    factor_lu(a, &workspace);
  }
  double complex sign = 1;
  double logarithm = 0;
  for (int32_t i = 0; i < a->rows; i++) {
    double size = cabs(entry(a, i, i));
    sign *= size == 0 ? 0 : entry(a, i, i) / (workspace.pivots[i] == i + 1 ? size : -size);
    logarithm += log(size);
  }
  if (problem->call->output_count == 1) {
    set_entry(&problem->results[0], 0, 0, sign * exp(logarithm));
  } else {
    set_entry(&problem->results[0], 0, 0, sign);
    set_entry(&problem->results[1], 0, 0, logarithm);
  }
  return TFP_OK;
}

#define DETERMINANT_T "T: {half, float, double, complex64, complex128}"

static const struct cpu_op ops[] = {
    {CPU_OP("Cholesky", "input: T", "output: T", MATRIX_T),
     MATRIX_OP(1, true, false, shape_like_operand, cholesky)},
    {CPU_OP("LogMatrixDeterminant", "input: T", "sign: T; log_abs_determinant: T", DETERMINANT_T),
     MATRIX_OP(1, true, false, shape_scalars, determinant)},
    {CPU_OP("Lu", "input: T", "lu: T; p: output_idx_type",
            MATRIX_T "; output_idx_type: {int32, int64} = DT_INT32"),
     MATRIX_OP(1, true, false, shape_lu, lu)},
    {CPU_OP("MatrixDeterminant", "input: T", "output: T", DETERMINANT_T),
     MATRIX_OP(1, true, false, shape_scalars, determinant)},
    {CPU_OP("Qr", "input: T", "q: T; r: T", "full_matrices: bool = false; " MATRIX_T),
     MATRIX_OP(1, false, false, shape_qr, qr)},
};

const struct op_rows factor_rows = {ops, COUNT_OF(ops)};
