/* Takes an op through a batch of matrices, one at a time, in double precision. */
#ifndef PLUGINS_LINALG_MATRICES_H
#define PLUGINS_LINALG_MATRICES_H

#include "sdk/arguments.h"
#include "sdk/rows.h"

#include <complex.h>

/* Column-major, as LAPACK has it. */
struct matrix {
  int32_t rows;
  int32_t columns;
  bool is_complex;
  void *data;
};

static inline double complex entry(const struct matrix *matrix, int64_t row, int64_t column) {
  int64_t at = column * matrix->rows + row;
  return matrix->is_complex ? ((const double complex *)matrix->data)[at]
                            : ((const double *)matrix->data)[at];
}

static inline void set_entry(const struct matrix *matrix, int64_t row, int64_t column,
                             double complex value) {
  int64_t at = column * matrix->rows + row;
  if (matrix->is_complex) {
    ((double complex *)matrix->data)[at] = value;
  } else {
    ((double *)matrix->data)[at] = creal(value);
  }
}

void fill_matrix(const struct matrix *matrix, double complex off_diagonal, double complex diagonal);
/* Copies the top left corner that both have. */
void copy_corner(const struct matrix *to, const struct matrix *from);
void clear_triangle(const struct matrix *matrix, bool upper);
bool is_finite_matrix(const struct matrix *matrix);

enum { MOST_MATRICES = 12, MOST_RESULTS = 3 };

/* One item of the batch. A result that is a vector is one column, and a scalar one entry. */
struct problem {
  tfp_call *call;
  struct matrix given[2];
  struct matrix results[MOST_RESULTS]; /* zero at first */

  /* Every item asks for the same matrices, so they reuse the first one's memory. */
  int32_t used;
  void *memory[MOST_MATRICES];
};

/* Zeros that last for this item. */
tfp_code new_matrix(struct problem *problem, int64_t rows, int64_t columns, bool is_complex,
                    struct matrix *matrix);

/* The `data` of an op and its kernel. */
struct matrix_op {
  int32_t operands;
  bool needs_square;
  bool broadcasts;
  /* Given the first operand's rows and columns, and the second's columns, any of them unknown, it
   * calls set_result for each output. */
  tfp_code (*shape)(tfp_call *call, tfp_shape batch, int64_t rows, int64_t columns,
                    int64_t right_columns);
  /* It may change what it is given. The first operand may be empty. */
  tfp_code (*solve)(struct problem *problem);
};

tfp_code set_result(tfp_call *call, int32_t output, tfp_shape batch, int32_t rank,
                    const int64_t *dims);
tfp_code shape_like_operand(tfp_call *call, tfp_shape batch, int64_t rows, int64_t columns,
                            int64_t right_columns);

tfp_code infer_matrices(tfp_call *call);
tfp_code run_matrices(tfp_call *call);

#define MATRIX_OP(...)                                                                             \
  .op.data = &(const struct matrix_op){__VA_ARGS__}, .op.infer = infer_matrices,                   \
  .kernel.data = &(const struct matrix_op){__VA_ARGS__},                                           \
  .kernel.types = FLOAT_TYPES | COMPLEX_TYPES, .kernel.run = run_matrices
#define MATRIX_T "T: {double, float, half, complex64, complex128}"

#endif
