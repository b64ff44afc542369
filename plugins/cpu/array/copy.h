/* The strided-copy engine: moves a box of elements of any type between two layouts. */
#ifndef PLUGINS_CPU_ARRAY_COPY_H
#define PLUGINS_CPU_ARRAY_COPY_H

#include "cpu/cpu.h"
#include "sdk/movers/region.h"

/* A region made ready for one type. Offsets and strides are in bytes. */
struct strided_copy {
  /* Copies over the last two axes. NULL for strings and objects. */
  void (*plane)(char *to, const char *from, const struct copy_axis *axes, int64_t unit);
  tfp_dtype dtype;
  int32_t rank; /* at least 2 */
  const struct copy_axis *axes;
  int64_t unit; /* the bytes that move together */
  int64_t to;
  int64_t from;
  int64_t bytes;
  bool contiguous; /* one run of elements on both sides */
};

/* The region must not be empty. It is used up, and the result borrows its axes. */
struct strided_copy copy_prepare(struct region *region, tfp_dtype dtype);
/* Uses the call's threads if the copy is large. Only strings can fail. */
tfp_code copy_run(tfp_call *call, const struct strided_copy *copy, void *to, const void *from);
/* Both at once, for any region. */
tfp_code copy_region(tfp_call *call, struct region *region, tfp_dtype dtype, void *to,
                     const void *from);
/* All the elements of a tensor. */
tfp_code copy_tensor(tfp_call *call, void *to, const tfp_tensor *from);
/* Sets every element of the tensor to the one at `element`. */
tfp_code fill_tensor(tfp_call *call, const tfp_tensor *tensor, const void *element);

/* Whether elements own something, so that they must go through copy_elements. */
static inline bool is_managed(tfp_dtype dtype) {
  return dtype == TFP_STRING || dtype == TFP_RESOURCE || dtype == TFP_VARIANT;
}

/* How many of the call's threads are worth waking to move this much. */
static inline int64_t copy_task_count(const tfp_call *call, int64_t bytes) {
  enum { BYTES_PER_TASK = 64 * 1024 };
  return bytes / BYTES_PER_TASK < 2 ? 1 : min_i64(call->threads, bytes / BYTES_PER_TASK);
}

/* Where part `index` of `parts` nearly equal parts of `count` things begins. */
static inline int64_t part_start(int64_t count, int64_t parts, int64_t index) {
  return count / parts * index + min_i64(index, count % parts);
}

#endif
