/* Inverses and linear systems. */
#include "linalg/lapack.h"

#include <float.h>

static tfp_code shape_solution(tfp_call *call, tfp_shape batch, int64_t rows, int64_t columns,
                               int64_t right_columns) {
  (void)rows;
  TRY(call->input_count > 2 ? expect_scalar(call, 2, "l2_regularizer") : TFP_OK);
  return set_result(call, 0, batch, DIMS(columns, right_columns));
}

static tfp_code singular(const struct problem *problem) {
  return INVALID(problem->call, "the matrix is not invertible");
}

/* The result holds the right-hand sides. */
static tfp_code solve_in_place(struct problem *problem) {
  const struct matrix *a = &problem->given[0];
  struct workspace workspace;
  TRY(new_workspace(problem, a->rows, &workspace));
  if (factor_lu(a, &workspace) != 0) {
    return singular(problem);
  }
  solve_lu(a, &workspace, attr_int(problem->call->attrs, "adjoint"), &problem->results[0]);
  return TFP_OK;
}

static tfp_code invert(struct problem *problem) {
  fill_matrix(&problem->results[0], 0, 1);
  return solve_in_place(problem);
}

static tfp_code solve(struct problem *problem) {
  copy_corner(&problem->results[0], &problem->given[1]);
  return solve_in_place(problem);
}

static tfp_code substitute(struct problem *problem) {
  const tfp_attrs *attrs = problem->call->attrs;
  copy_corner(&problem->results[0], &problem->given[1]);
  int zero_at = solve_triangle(&problem->given[0], attr_int(attrs, "lower"),
                               attr_int(attrs, "adjoint"), &problem->results[0]);
  return zero_at == 0 ? TFP_OK : singular(problem);
}

/* The regulariser, which only `fast` has, is further rows that ask for a solution of zero. */
static tfp_code fit(struct problem *problem) {
  const tfp_call *call = problem->call;
  const struct matrix *given = &problem->given[0];
  double penalty = attr_int(call->attrs, "fast") ? real_at(call->inputs[2], 0) : 0;
  if (!(penalty >= 0)) {
    return INVALID(problem->call, "l2_regularizer is %g, but must not be negative", penalty);
  }
  int64_t rows = (int64_t)given->rows + given->columns;
  struct matrix a;
  struct matrix b;
  struct matrix values;
  struct workspace workspace;
  TRY(new_matrix(problem, penalty > 0 ? rows : max_i64(given->rows, 1), given->columns,
                 given->is_complex, &a));
  TRY(new_matrix(problem, rows, problem->given[1].columns, given->is_complex, &b));
  TRY(new_matrix(problem, a.columns, 1, false, &values));
  TRY(new_workspace(problem, rows + b.columns, &workspace));
  copy_corner(&a, given);
  copy_corner(&b, &problem->given[1]);
  for (int64_t i = 0; penalty > 0 && i < a.columns; i++) {
    set_entry(&a, given->rows + i, i, sqrt(penalty));
  }
  bool is_precise =
      call->inputs[0]->dtype == TFP_DOUBLE || call->inputs[0]->dtype == TFP_COMPLEX128;
  double tolerance = (is_precise ? DBL_EPSILON : FLT_EPSILON) * (double)min_i64(a.rows, a.columns);
  if (!is_finite_matrix(&a) || !is_finite_matrix(&b) ||
      solve_least_squares(&a, &b, tolerance, &values, &workspace) != 0) {
    fill_matrix(&b, NAN, NAN);
  }
  copy_corner(&problem->results[0], &b);
  return TFP_OK;
}

#define ADJOINT "adjoint: bool = false; "

static const struct cpu_op ops[] = {
    {CPU_OP("MatrixInverse", "input: T", "output: T", ADJOINT MATRIX_T),
     MATRIX_OP(1, true, false, shape_like_operand, invert)},
    {CPU_OP("MatrixSolve", "matrix: T; rhs: T", "output: T", ADJOINT MATRIX_T),
     MATRIX_OP(2, true, false, shape_solution, solve)},
    {CPU_OP("MatrixSolveLs", "matrix: T; rhs: T; l2_regularizer: double", "output: T",
            MATRIX_T "; fast: bool = true"),
     MATRIX_OP(2, false, false, shape_solution, fit)},
    {CPU_OP("MatrixTriangularSolve", "matrix: T; rhs: T", "output: T",
            "lower: bool = true; " ADJOINT
            "T: {bfloat16, double, float, half, complex64, complex128}"),
     MATRIX_OP(2, true, true, shape_solution, substitute)},
};

const struct op_rows solve_rows = {ops, COUNT_OF(ops)};
