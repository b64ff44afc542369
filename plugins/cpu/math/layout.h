/* Where the elements of broadcast operands lie, with neighbouring axes joined where possible. */
#ifndef PLUGINS_CPU_MATH_LAYOUT_H
#define PLUGINS_CPU_MATH_LAYOUT_H

#include "cpu/cpu.h"
#include "sdk/arguments.h"

struct layout {
  int32_t rank; /* at least 1 */
  int64_t *dims;
  int64_t *strides; /* `rank` for each operand, in elements; 0 where it repeats */
};

/* For a `result` that is not empty and up to 64 operands that broadcast to it. */
tfp_code layout_plan(tfp_call *call, tfp_shape result, const tfp_shape *operands, int32_t count,
                     struct layout *layout);

static inline const int64_t *layout_strides(const struct layout *layout, int32_t operand) {
  return layout->strides + (ptrdiff_t)operand * layout->rank;
}

/* Where the operand has position `index` of the first `axes` axes. */
static inline int64_t layout_offset(const struct layout *layout, int32_t operand, int32_t axes,
                                    int64_t index) {
  const int64_t *strides = layout_strides(layout, operand);
  int64_t offset = 0;
  for (int32_t axis = axes - 1; axis > 0; axis--) {
    offset += index % layout->dims[axis] * strides[axis];
    index /= layout->dims[axis];
  }
  return offset + index * strides[0];
}

/* Writes out densely `rows` positions of `axis`, and all of the later axes. */
void layout_expand(const struct layout *layout, int32_t operand, int32_t axis, int64_t rows,
                   int32_t size, char *to, const char *from);

/* Writes `count` copies of `size` bytes. `from` may be `to`. */
void repeat_bytes(char *to, const void *from, int64_t size, int64_t count);

#endif
