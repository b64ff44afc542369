#include "linalg/matrices.h"

#include <string.h>

/* LAPACK counts elements in an int. */
enum { MOST_ENTRIES = 1 << 30, MOST_SIDE = 1 << 24 };

void fill_matrix(const struct matrix *matrix, double complex off_diagonal,
                 double complex diagonal) {
  for (int64_t column = 0; column < matrix->columns; column++) {
    for (int64_t row = 0; row < matrix->rows; row++) {
      set_entry(matrix, row, column, row == column ? diagonal : off_diagonal);
    }
  }
}

void copy_corner(const struct matrix *to, const struct matrix *from) {
  for (int64_t column = 0; column < min_i64(to->columns, from->columns); column++) {
    for (int64_t row = 0; row < min_i64(to->rows, from->rows); row++) {
      set_entry(to, row, column, entry(from, row, column));
    }
  }
}

void clear_triangle(const struct matrix *matrix, bool upper) {
  for (int64_t column = 0; column < matrix->columns; column++) {
    int64_t end = upper ? min_i64(column, matrix->rows) : matrix->rows;
    for (int64_t row = upper ? 0 : column + 1; row < end; row++) {
      set_entry(matrix, row, column, 0);
    }
  }
}

bool is_finite_matrix(const struct matrix *matrix) {
  int64_t count = (int64_t)matrix->rows * matrix->columns * (matrix->is_complex ? 2 : 1);
  for (int64_t i = 0; i < count; i++) {
    if (!isfinite(((const double *)matrix->data)[i])) {
      return false;
    }
  }
  return true;
}

tfp_code new_matrix(struct problem *problem, int64_t rows, int64_t columns, bool is_complex,
                    struct matrix *matrix) {
  if (max_i64(rows, columns) > MOST_SIDE || rows * columns > MOST_ENTRIES) {
    return FAIL(problem->call->status, TFP_RESOURCE_EXHAUSTED,
                "a matrix of %" PRId64 " x %" PRId64
                " is above the limit of %d a side and %d in all",
                rows, columns, MOST_SIDE, MOST_ENTRIES);
  }
  int64_t size = rows * columns * (int64_t)(is_complex ? sizeof(double complex) : sizeof(double));
  void **memory = &problem->memory[problem->used++];
  if (*memory == NULL) {
    TRY(new_room(problem->call, size, 1, memory));
  } else {
    memset(*memory, 0, (size_t)size);
  }
  *matrix = (struct matrix){(int32_t)rows, (int32_t)columns, is_complex, *memory};
  return TFP_OK;
}

static tfp_shape batch_of(const tfp_tensor *operand) {
  return (tfp_shape){operand->rank == ANY ? ANY : operand->rank - 2, operand->dims};
}

static tfp_code resolve_batch(tfp_call *call, struct partial_shape *batch) {
  const struct matrix_op *op = call->data;
  shape_assign(batch, batch_of(call->inputs[0]));
  if (op->operands == 1) {
    return TFP_OK;
  }
  if (op->broadcasts) {
    return broadcast_shapes(call, shape_view(batch), batch_of(call->inputs[1]), &batch->rank,
                            batch->dims);
  }
  if (!shape_merge(batch, batch_of(call->inputs[1]))) {
    return INVALID(call, "shapes %s and %s must have the same batch",
                   shape_text(call->inputs[0]).text, shape_text(call->inputs[1]).text);
  }
  return TFP_OK;
}

tfp_code set_result(tfp_call *call, int32_t output, tfp_shape batch, int32_t rank,
                    const int64_t *dims) {
  struct partial_shape shape;
  shape_assign(&shape, batch);
  TRY(shape_append(call, &shape, (tfp_shape){rank, dims}));
  return set_shape(call, output, shape_view(&shape));
}

tfp_code shape_like_operand(tfp_call *call, tfp_shape batch, int64_t rows, int64_t columns,
                            int64_t right_columns) {
  (void)right_columns;
  return set_result(call, 0, batch, DIMS(rows, columns));
}

tfp_code infer_matrices(tfp_call *call) {
  const struct matrix_op *op = call->data;
  const tfp_tensor *left = call->inputs[0];
  const tfp_tensor *right = call->inputs[op->operands - 1];
  TRY(expect_rank(call, 0, "the matrix", 2, TFP_MAX_RANK));
  TRY(expect_rank(call, op->operands - 1, "rhs", 2, TFP_MAX_RANK));
  int64_t rows = dim_of(left, -2);
  int64_t columns = dim_of(left, -1);
  if (!merge_dim(&rows, dim_of(right, -2))) {
    return INVALID(call, "shapes %s and %s must have equally many rows", shape_text(left).text,
                   shape_text(right).text);
  }
  if (op->needs_square && !(merge_dim(&rows, columns) && merge_dim(&columns, rows))) {
    return INVALID(call, "the matrix must be square, but has shape %s", shape_text(left).text);
  }
  struct partial_shape batch;
  TRY(resolve_batch(call, &batch));
  return op->shape(call, shape_view(&batch), rows, columns, dim_of(right, -1));
}

/* Which of an operand's matrices an item of the batch takes. */
static int64_t broadcast_item(tfp_shape batch, tfp_shape own, int64_t item) {
  int64_t found = 0;
  int64_t stride = 1;
  for (int32_t back = 1; back <= own.rank; back++) {
    int64_t size = own.dims[own.rank - back];
    found += size == 1 ? 0 : item % size * stride;
    stride *= size;
    item /= batch.dims[batch.rank - back];
  }
  return found;
}

static tfp_code load(struct problem *problem, const tfp_tensor *from, int64_t item,
                     struct matrix *to) {
  TRY(new_matrix(problem, dim_of(from, -2), dim_of(from, -1), is_complex(from), to));
  int64_t at = item * to->rows * to->columns;
  for (int64_t row = 0; row < to->rows; row++) {
    for (int64_t column = 0; column < to->columns; column++, at++) {
      set_entry(to, row, column,
                to->is_complex ? __builtin_complex(real_at(from, 2 * at), real_at(from, 2 * at + 1))
                               : real_at(from, at));
    }
  }
  return TFP_OK;
}

static void store(const tfp_tensor *to, int64_t item, const struct matrix *from) {
  int64_t at = item * from->rows * from->columns * (from->is_complex ? 2 : 1);
  for (int64_t row = 0; row < from->rows; row++) {
    for (int64_t column = 0; column < from->columns; column++) {
      set_real(to, at++, creal(entry(from, row, column)));
      if (from->is_complex) {
        set_real(to, at++, cimag(entry(from, row, column)));
      }
    }
  }
}

static tfp_code solve_item(struct problem *problem, tfp_shape batch, int64_t item) {
  const tfp_call *call = problem->call;
  const struct matrix_op *op = call->data;
  problem->used = 0;
  for (int32_t i = 0; i < op->operands; i++) {
    TRY(load(problem, call->inputs[i], broadcast_item(batch, batch_of(call->inputs[i]), item),
             &problem->given[i]));
  }
  for (int32_t i = 0; i < call->output_count; i++) {
    const tfp_tensor *output = call->outputs[i];
    int32_t rank = output->rank - batch.rank;
    int64_t rows = rank > 0 ? output->dims[batch.rank] : 1;
    TRY(new_matrix(problem, output->count == 0 ? 0 : rows, rank > 1 ? dim_of(output, -1) : 1,
                   is_complex(output), &problem->results[i]));
  }
  TRY(op->solve(problem));
  for (int32_t i = 0; i < call->output_count; i++) {
    store(call->outputs[i], item, &problem->results[i]);
  }
  return TFP_OK;
}

tfp_code run_matrices(tfp_call *call) {
  struct problem problem = {call};
  struct partial_shape batch;
  TRY(resolve_batch(call, &batch));
  bool has_results = false;
  for (int32_t i = 0; i < call->output_count; i++) {
    has_results = has_results || call->outputs[i]->count > 0;
  }
  int64_t items = has_results ? shape_count(shape_view(&batch)) : 0;
  for (int64_t item = 0; item < items; item++) {
    TRY(solve_item(&problem, shape_view(&batch), item));
  }
  return TFP_OK;
}
