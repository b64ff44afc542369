#include "sdk/rows.h"

static const struct cpu_op *row_at(size_t index) {
  for (const struct op_rows *const *file = plugin_rows; *file != NULL; file++) {
    if (index < (*file)->count) {
      return &(*file)->rows[index];
    }
    index -= (*file)->count;
  }
  return NULL;
}

const tfp_op *rows_op_at(uint32_t index) {
  const struct cpu_op *row = row_at(index);
  return row == NULL ? NULL : &row->op;
}

const tfp_kernel *rows_kernel_at(uint32_t index) {
  const struct cpu_op *row = row_at(index);
  return row == NULL ? NULL : &row->kernel;
}
