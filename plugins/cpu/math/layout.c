#include "layout.h"

#include "loop.h"

#include <string.h>

/* Bit i is set if operand i repeats along the axis that is `back` from the end. */
static uint64_t repeating_operands(const tfp_shape *operands, int32_t count, int32_t back) {
  uint64_t repeating = 0;
  for (int32_t i = 0; i < count; i++) {
    if (back > operands[i].rank || operands[i].dims[operands[i].rank - back] == 1) {
      repeating |= UINT64_C(1) << i;
    }
  }
  return repeating;
}

tfp_code layout_plan(tfp_call *call, tfp_shape result, const tfp_shape *operands, int32_t count,
                     struct layout *layout) {
  /* Each joined axis at least doubles a count that fits 63 bits. */
  int64_t dims[64] = {1};
  uint64_t repeating[64] = {0};
  int32_t rank = 0;
  for (int32_t axis = 0; axis < result.rank; axis++) {
    if (result.dims[axis] == 1) {
      continue;
    }
    uint64_t here = repeating_operands(operands, count, result.rank - axis);
    if (rank == 0 || here != repeating[rank - 1]) {
      repeating[rank] = here;
      dims[rank++] = 1;
    }
    dims[rank - 1] *= result.dims[axis];
  }
  rank = rank == 0 ? 1 : rank;
  layout->rank = rank;
  layout->dims = host->call->allocate(call, sizeof(int64_t) * (size_t)rank * ((size_t)count + 1));
  if (layout->dims == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  memcpy(layout->dims, dims, sizeof(int64_t) * (size_t)rank);
  layout->strides = layout->dims + rank;
  for (int32_t i = 0; i < count; i++) {
    int64_t stride = 1;
    for (int32_t axis = rank - 1; axis >= 0; axis--) {
      bool repeats = (repeating[axis] >> i) & 1;
      layout->strides[i * rank + axis] = repeats ? 0 : stride;
      stride *= repeats ? 1 : dims[axis];
    }
  }
  return TFP_OK;
}

void repeat_bytes(char *to, const void *from, int64_t size, int64_t count) {
  if (count <= 0) {
    return;
  }
  if (size == sizeof(float) && (uintptr_t)to % sizeof(float) == 0) {
    vector_loop(VECTOR_FILL)(&(struct span){.out = to, .in = {from}, .count = count});
    return;
  }
  memmove(to, from, (size_t)size);
  for (int64_t done = 1; done < count; done *= 2) {
    memcpy(to + done * size, to, (size_t)(min_i64(done, count - done) * size));
  }
}

void layout_expand(const struct layout *layout, int32_t operand, int32_t axis, int64_t rows,
                   int32_t size, char *to, const char *from) {
  int64_t stride = layout_strides(layout, operand)[axis];
  if (axis == layout->rank - 1) {
    if (stride == 0) {
      repeat_bytes(to, from, size, rows);
    } else {
      memcpy(to, from, (size_t)(rows * size));
    }
    return;
  }
  int64_t row_bytes = dims_product(layout->dims, axis + 1, layout->rank) * size;
  for (int64_t row = 0; row < (stride == 0 ? 1 : rows); row++) {
    layout_expand(layout, operand, axis + 1, layout->dims[axis + 1], size, to + row * row_bytes,
                  from + row * stride * size);
  }
  if (stride == 0) {
    repeat_bytes(to, to, row_bytes, rows);
  }
}
