#include "linalg/lapack.h"

#include <lapacke.h>

enum { ORDER = LAPACK_COL_MAJOR, BLOCK = 32 };

tfp_code new_workspace(struct problem *problem, int64_t extent, struct workspace *workspace) {
  enum { REALS = 5 };
  struct matrix room;
  TRY(new_matrix(problem, extent, BLOCK + REALS + 1, true, &room));
  double complex *numbers = room.data;
  *workspace =
      (struct workspace){(int32_t)(extent * BLOCK), numbers, (double *)(numbers + extent * BLOCK),
                         (int32_t *)(numbers + extent * (BLOCK + REALS))};
  return TFP_OK;
}

static int stride_of(const struct matrix *matrix) {
  return (int)max_i64(matrix->rows, 1);
}

/* The routine for the matrix's kind of number, where both take the same arguments. */
#define EITHER(matrix, real_name, complex_name, ...)                                               \
  ((matrix)->is_complex ? LAPACKE_##complex_name##_work(ORDER, __VA_ARGS__)                        \
                        : LAPACKE_##real_name##_work(ORDER, __VA_ARGS__))

int factor_lu(const struct matrix *a, const struct workspace *workspace) {
  return EITHER(a, dgetrf, zgetrf, a->rows, a->columns, a->data, a->rows, workspace->pivots);
}

void solve_lu(const struct matrix *lu, const struct workspace *workspace, bool adjoint,
              const struct matrix *b) {
  EITHER(lu, dgetrs, zgetrs, adjoint ? 'C' : 'N', lu->rows, b->columns, lu->data, lu->rows,
         workspace->pivots, b->data, b->rows);
}

int factor_cholesky(const struct matrix *a) {
  return EITHER(a, dpotrf, zpotrf, 'L', a->rows, a->data, a->rows);
}

int solve_triangle(const struct matrix *a, bool lower, bool adjoint, const struct matrix *b) {
  return EITHER(a, dtrtrs, ztrtrs, lower ? 'L' : 'U', adjoint ? 'C' : 'N', 'N', a->rows, b->columns,
                a->data, a->rows, b->data, b->rows);
}

void factor_qr(const struct matrix *a, const struct matrix *scales,
               const struct workspace *workspace) {
  EITHER(a, dgeqrf, zgeqrf, a->rows, a->columns, a->data, a->rows, scales->data, workspace->numbers,
         workspace->size);
}

void expand_reflectors(const struct matrix *q, const struct matrix *scales,
                       const struct workspace *workspace) {
  EITHER(q, dorgqr, zungqr, q->rows, q->columns, scales->rows, q->data, q->rows, scales->data,
         workspace->numbers, workspace->size);
}

/* The same, where the complex routine also takes a workspace of reals. */
#define EITHER_WITH(workspace, matrix, real_name, complex_name, ...)                               \
  ((matrix)->is_complex                                                                            \
       ? LAPACKE_##complex_name##_work(ORDER, __VA_ARGS__, (workspace)->numbers,                   \
                                       (workspace)->size, (workspace)->reals)                      \
       : LAPACKE_##real_name##_work(ORDER, __VA_ARGS__, (workspace)->numbers, (workspace)->size))

int decompose_singular(const struct matrix *a, const struct matrix *values, const struct matrix *u,
                       const struct matrix *v_adjoint, const struct workspace *workspace) {
  bool is_full = u->columns == a->rows && v_adjoint->rows == a->columns;
  char wanted = "NSA"[u->rows == 0 ? 0 : 1 + is_full];
  return EITHER_WITH(workspace, a, dgesvd, zgesvd, wanted, wanted, a->rows, a->columns, a->data,
                     a->rows, values->data, u->data, stride_of(u), v_adjoint->data,
                     stride_of(v_adjoint));
}

int solve_least_squares(const struct matrix *a, const struct matrix *b, double tolerance,
                        const struct matrix *values, const struct workspace *workspace) {
  int rank;
  return EITHER_WITH(workspace, a, dgelss, zgelss, a->rows, a->columns, b->columns, a->data,
                     a->rows, b->data, b->rows, values->data, tolerance, &rank);
}

int decompose_hermitian(const struct matrix *a, const struct matrix *values, bool wants_vectors,
                        const struct workspace *workspace) {
  return EITHER_WITH(workspace, a, dsyev, zheev, wants_vectors ? 'V' : 'N', 'L', a->rows, a->data,
                     a->rows, values->data);
}

int decompose_general(const struct matrix *a, const struct matrix *values,
                      const struct matrix *vectors, const struct workspace *workspace) {
  return LAPACKE_zgeev_work(ORDER, 'N', vectors->rows > 0 ? 'V' : 'N', a->rows, a->data, a->rows,
                            values->data, NULL, 1, vectors->data, stride_of(vectors),
                            workspace->numbers, workspace->size, workspace->reals);
}
