#include "cpu/dense/channels_last.h"

#include "cpu/dense/machine.h"

#include <string.h>

enum { ROWS_AT_ONCE = 16 };

struct channels_last channels_last_plan(const tfp_call *call, const struct window *window,
                                        const struct image *source, const struct image *result,
                                        int64_t *scratch) {
  struct channels_last plan = {window->channels_first, *source, *result};
  if (plan.transposes) {
    int64_t size = element_size(call->outputs[0]);
    int64_t count = source->channels == 0 ? 0 : source->batch * image_pixels(source);
    plan.source_offset = scratch_add_array(scratch, count * source->channels, size);
    plan.result_offset = scratch_add_array(scratch, call->outputs[0]->count, size);
  }
  return plan;
}

static inline void transpose_matrix(char *to, const char *from, int64_t rows, int64_t columns,
                                    int64_t size) {
  for (int64_t first = 0; first < rows; first += ROWS_AT_ONCE) {
    int64_t end = min_i64(rows, first + ROWS_AT_ONCE);
    for (int64_t column = 0; column < columns; column++) {
      for (int64_t row = first; row < end; row++) {
        memcpy(to + (column * rows + row) * size, from + (row * columns + column) * size,
               (size_t)size);
      }
    }
  }
}

void transpose_matrices(char *to, const char *from, const tfp_tensor *tensor, int64_t rows,
                        int64_t columns) {
  int64_t size = element_size(tensor);
  for (int64_t at = 0; at < tensor->count * size; at += rows * columns * size) {
    if (size == sizeof(float)) {
      transpose_matrix(to + at, from + at, rows, columns, sizeof(float));
    } else {
      transpose_matrix(to + at, from + at, rows, columns, size);
    }
  }
}

void channels_last_begin(const struct channels_last *plan, void *scratch, tfp_tensor *source,
                         tfp_tensor *result) {
  if (plan->transposes) {
    void *copy = scratch_at(scratch, plan->source_offset);
    transpose_matrices(copy, source->data, source, plan->source.channels,
                       image_pixels(&plan->source));
    source->data = copy;
    result->data = scratch_at(scratch, plan->result_offset);
  }
}

void channels_last_end(const struct channels_last *plan, void *scratch, const tfp_tensor *result) {
  if (plan->transposes) {
    transpose_matrices(result->data, scratch_at(scratch, plan->result_offset), result,
                       image_pixels(&plan->result), plan->result.channels);
  }
}
