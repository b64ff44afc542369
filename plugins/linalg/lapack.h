/* LAPACK's routines, each for real and for complex matrices. Those that can fail return its `info`.
 *
 * LAPACK prints and exits on a bad argument, so no matrix here is empty, and those for the
 * iterative routines are finite. All memory is the caller's, since LAPACKE prints if it runs out.
 */
#ifndef PLUGINS_LINALG_LAPACK_H
#define PLUGINS_LINALG_LAPACK_H

#include "linalg/matrices.h"

struct workspace {
  int32_t size;
  void *numbers;
  double *reals;
  int32_t *pivots; /* counted from 1 */
};

/* Enough for any routine on matrices whose sides add up to `extent`. */
tfp_code new_workspace(struct problem *problem, int64_t extent, struct workspace *workspace);

int factor_lu(const struct matrix *a, const struct workspace *workspace);
void solve_lu(const struct matrix *lu, const struct workspace *workspace, bool adjoint,
              const struct matrix *b);
/* Reads and writes the lower triangle. */
int factor_cholesky(const struct matrix *a);
int solve_triangle(const struct matrix *a, bool lower, bool adjoint, const struct matrix *b);

/* Leaves R in the upper triangle, and reflectors under it and in `scales`. */
void factor_qr(const struct matrix *a, const struct matrix *scales,
               const struct workspace *workspace);
/* Turns the reflectors, copied into `q`, into its columns. */
void expand_reflectors(const struct matrix *q, const struct matrix *scales,
                       const struct workspace *workspace);

/* `values` are real. `u` and `v_adjoint` have no rows if they are not wanted. */
int decompose_singular(const struct matrix *a, const struct matrix *values, const struct matrix *u,
                       const struct matrix *v_adjoint, const struct workspace *workspace);
/* The solution of least norm replaces the top of `b`, which has as many rows as a's longer side. */
int solve_least_squares(const struct matrix *a, const struct matrix *b, double tolerance,
                        const struct matrix *values, const struct workspace *workspace);
/* Reads the lower triangle. `values` are real, and the vectors replace `a`. */
int decompose_hermitian(const struct matrix *a, const struct matrix *values, bool wants_vectors,
                        const struct workspace *workspace);
/* All are complex. `vectors` has no rows if they are not wanted. */
int decompose_general(const struct matrix *a, const struct matrix *values,
                      const struct matrix *vectors, const struct workspace *workspace);

#endif
