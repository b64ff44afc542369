/* Eigenvalues and singular values. Each vector's sign or phase is LAPACK's choice. */
#include "linalg/lapack.h"

static tfp_code set_vectors(tfp_call *call, int32_t output, const char *wanted, tfp_shape batch,
                            int64_t rows, int64_t columns) {
  return attr_int(call->attrs, wanted) ? set_result(call, output, batch, DIMS(rows, columns))
                                       : set_dims(call, output, DIMS(0));
}

static tfp_code shape_eigen(tfp_call *call, tfp_shape batch, int64_t rows, int64_t columns,
                            int64_t right_columns) {
  (void)right_columns;
  TRY(set_result(call, 0, batch, DIMS(rows)));
  return set_vectors(call, 1, "compute_v", batch, rows, columns);
}

static tfp_code not_converged(const struct problem *problem) {
  return INVALID(problem->call, "the decomposition does not converge; is the matrix finite?");
}

static tfp_code hermitian(struct problem *problem) {
  const struct matrix *a = &problem->given[0];
  struct matrix values;
  struct workspace workspace;
  TRY(new_matrix(problem, a->rows, 1, false, &values));
  TRY(new_workspace(problem, a->rows, &workspace));
  clear_triangle(a, true);
  if (!is_finite_matrix(a) ||
      decompose_hermitian(a, &values, problem->results[1].rows > 0, &workspace) != 0) {
    return not_converged(problem);
  }
  copy_corner(&problem->results[0], &values);
  copy_corner(&problem->results[1], a);
  return TFP_OK;
}

static void swap_entries(const struct matrix *matrix, int64_t row, int64_t column,
                         int64_t other_row, int64_t other_column) {
  double complex kept = entry(matrix, row, column);
  set_entry(matrix, row, column, entry(matrix, other_row, other_column));
  set_entry(matrix, other_row, other_column, kept);
}

static void sort_by_size(const struct matrix *values, const struct matrix *vectors) {
  for (int64_t first = 0; first < values->rows; first++) {
    int64_t least = first;
    for (int64_t i = first + 1; i < values->rows; i++) {
      least = cabs(entry(values, i, 0)) < cabs(entry(values, least, 0)) ? i : least;
    }
    swap_entries(values, first, 0, least, 0);
    for (int64_t row = 0; row < vectors->rows; row++) {
      swap_entries(vectors, row, first, row, least);
    }
  }
}

static tfp_code general(struct problem *problem) {
  struct matrix a;
  struct workspace workspace;
  TRY(new_matrix(problem, problem->given[0].rows, problem->given[0].rows, true, &a));
  TRY(new_workspace(problem, a.rows, &workspace));
  copy_corner(&a, &problem->given[0]);
  if (!is_finite_matrix(&a) ||
      decompose_general(&a, &problem->results[0], &problem->results[1], &workspace) != 0) {
    return not_converged(problem);
  }
  sort_by_size(&problem->results[0], &problem->results[1]);
  return TFP_OK;
}

static tfp_code shape_singular(tfp_call *call, tfp_shape batch, int64_t rows, int64_t columns,
                               int64_t right_columns) {
  (void)right_columns;
  bool is_full = attr_int(call->attrs, "full_matrices");
  int64_t count = min_i64(rows, columns);
  TRY(set_result(call, 0, batch, DIMS(count)));
  TRY(set_vectors(call, 1, "compute_uv", batch, rows, is_full ? rows : count));
  return set_vectors(call, 2, "compute_uv", batch, columns, is_full ? columns : count);
}

static tfp_code singular(struct problem *problem) {
  const struct matrix *a = &problem->given[0];
  const struct matrix *u = &problem->results[1];
  const struct matrix *v = &problem->results[2];
  if (a->rows == 0 || a->columns == 0) {
    fill_matrix(u, 0, 1);
    fill_matrix(v, 0, 1);
    return TFP_OK;
  }
  struct matrix values;
  struct matrix v_adjoint;
  struct workspace workspace;
  TRY(new_matrix(problem, min_i64(a->rows, a->columns), 1, false, &values));
  TRY(new_matrix(problem, v->columns, v->rows, a->is_complex, &v_adjoint));
  TRY(new_workspace(problem, (int64_t)a->rows + a->columns, &workspace));
  if (!is_finite_matrix(a) || decompose_singular(a, &values, u, &v_adjoint, &workspace) != 0) {
    fill_matrix(&values, NAN, NAN);
    fill_matrix(u, NAN, NAN);
    fill_matrix(&v_adjoint, NAN, NAN);
  }
  copy_corner(&problem->results[0], &values);
  for (int64_t row = 0; row < v->rows; row++) {
    for (int64_t column = 0; column < v->columns; column++) {
      set_entry(v, row, column, conj(entry(&v_adjoint, column, row)));
    }
  }
  return TFP_OK;
}

static const struct cpu_op ops[] = {
    {CPU_OP("Eig", "input: T", "e: Tout; v: Tout",
            "compute_v: bool = true; T: {float, double, complex64, complex128}; Tout: {complex64, "
            "complex128}"),
     MATRIX_OP(1, true, false, shape_eigen, general)},
    {CPU_OP("SelfAdjointEigV2", "input: T", "e: T; v: T", "compute_v: bool = true; " MATRIX_T),
     MATRIX_OP(1, true, false, shape_eigen, hermitian)},
    {CPU_OP("Svd", "input: T", "s: T; u: T; v: T",
            "compute_uv: bool = true; full_matrices: bool = false; " MATRIX_T),
     MATRIX_OP(1, false, false, shape_singular, singular)},
};

const struct op_rows spectrum_rows = {ops, COUNT_OF(ops)};
