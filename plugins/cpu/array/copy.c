#include "cpu/array/copy.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_UNIT = 16, MANY_UNITS = 64, SHORT_ROW = 1024 };

static void plane_of_rows(char *to, const char *from, const struct copy_axis *axes, int64_t unit) {
  const struct copy_axis rows = axes[0];
  size_t bytes = (size_t)(axes[1].count * unit);
  for (int64_t i = 0; i < rows.count; i++) {
    memcpy(to + i * rows.to, from + i * rows.from, bytes);
  }
}

/* Each row repeats one unit. */
static void plane_of_fills(char *to, const char *from, const struct copy_axis *axes, int64_t unit) {
  enum { STAYS_IN_CACHE = 4096 };
  int64_t bytes = axes[1].count * unit;
  for (int64_t i = 0; i < axes[0].count; i++) {
    char *row = to + i * axes[0].to;
    const char *value = from + i * axes[0].from;
    if (memcmp(value, value + 1, (size_t)unit - 1) == 0) {
      memset(row, *value, (size_t)bytes);
      continue;
    }
    memcpy(row, value, (size_t)unit);
    for (int64_t done = unit, step = unit; done < bytes; done += step) {
      step = done <= STAYS_IN_CACHE ? done : step;
      memcpy(row + done, row, (size_t)min_i64(step, bytes - done));
    }
  }
}

/* The same for rows of 16 bytes and a few times that, where a library call costs too much. */
static inline __attribute__((always_inline)) void
repeat_unit(char *to, const char *from, struct copy_axis rows, int64_t bytes, size_t unit) {
  for (int64_t i = 0; i < rows.count; i++) {
    char pattern[LARGEST_UNIT];
#pragma GCC unroll 4
    for (size_t j = 0; j < sizeof pattern; j += unit) {
      memcpy(pattern + j, from + i * rows.from, unit);
    }
    char *last = to + i * rows.to + bytes - sizeof pattern;
    for (char *next = to + i * rows.to; next < last; next += sizeof pattern) {
      memcpy(next, pattern, sizeof pattern);
    }
    memcpy(last, pattern, sizeof pattern);
  }
}

static void plane_of_short_fills(char *to, const char *from, const struct copy_axis *axes,
                                 int64_t unit) {
  if (unit == 4) {
    repeat_unit(to, from, axes[0], axes[1].count * unit, 4);
  } else {
    repeat_unit(to, from, axes[0], axes[1].count * unit, 8);
  }
}

/* Inlined with a constant unit, the memcpy is a load and a store. */
static inline __attribute__((always_inline)) void move_units(char *to, const char *from,
                                                             struct copy_axis outer,
                                                             struct copy_axis inner, size_t unit) {
  for (int64_t i = 0; i < outer.count; i++) {
    char *row_to = to + i * outer.to;
    const char *row_from = from + i * outer.from;
#pragma GCC unroll 4
    for (int64_t j = 0; j < inner.count; j++) {
      memcpy(row_to + j * inner.to, row_from + j * inner.from, unit);
    }
  }
}

static void plane_of_units(char *to, const char *from, const struct copy_axis *axes, int64_t unit) {
  switch (unit) {
  case 1:
    move_units(to, from, axes[0], axes[1], 1);
    break;
  case 2:
    move_units(to, from, axes[0], axes[1], 2);
    break;
  case 4:
    move_units(to, from, axes[0], axes[1], 4);
    break;
  case 8:
    move_units(to, from, axes[0], axes[1], 8);
    break;
  case 12:
    move_units(to, from, axes[0], axes[1], 12);
    break;
  case 16:
    move_units(to, from, axes[0], axes[1], 16);
    break;
  default:
    move_units(to, from, axes[0], axes[1], (size_t)unit);
  }
}

/* For very short rows: the long axis becomes the inner loop, a cacheful at a time. */
static void plane_of_columns(char *to, const char *from, const struct copy_axis *axes,
                             int64_t unit) {
  enum { ROWS = 128 };
  struct copy_axis swapped[2] = {axes[1], axes[0]};
  for (int64_t i = 0; i < axes[0].count; i += ROWS) {
    swapped[1].count = min_i64(ROWS, axes[0].count - i);
    plane_of_units(to + i * axes[0].to, from + i * axes[0].from, swapped, unit);
  }
}

typedef uint32_t quad __attribute__((vector_size(16), aligned(1), may_alias));

static inline quad zip_low(quad a, quad b) {
  return (quad){a[0], b[0], a[1], b[1]};
}

static inline quad zip_high(quad a, quad b) {
  return (quad){a[2], b[2], a[3], b[3]};
}

static inline void transpose_4x4(char *to, int64_t to_stride, const char *from,
                                 int64_t from_stride) {
  quad a = *(const quad *)from;
  quad b = *(const quad *)(from + from_stride);
  quad c = *(const quad *)(from + 2 * from_stride);
  quad d = *(const quad *)(from + 3 * from_stride);
  *(quad *)to = zip_low(zip_low(a, c), zip_low(b, d));
  *(quad *)(to + to_stride) = zip_high(zip_low(a, c), zip_low(b, d));
  *(quad *)(to + 2 * to_stride) = zip_low(zip_high(a, c), zip_high(b, d));
  *(quad *)(to + 3 * to_stride) = zip_high(zip_high(a, c), zip_high(b, d));
}

static void transpose_tile(char *to, const char *from, const struct copy_axis *axes, int64_t unit) {
  const struct copy_axis rows = axes[0];
  const struct copy_axis columns = axes[1];
  if (unit != 4 || rows.count < 4 || columns.count < 4) {
    plane_of_units(to, from, axes, unit);
    return;
  }
  /* A last block that does not fit moves back, and writes some elements again. */
  for (int64_t i = 0; i < rows.count; i += 4) {
    int64_t row = min_i64(i, rows.count - 4);
    for (int64_t j = 0; j < columns.count; j += 4) {
      int64_t column = min_i64(j, columns.count - 4);
      transpose_4x4(to + row * rows.to + column * 4, rows.to,
                    from + row * 4 + column * columns.from, columns.from);
    }
  }
}

/* The source is contiguous along the first axis and the destination along the second. */
static void plane_transposed(char *to, const char *from, const struct copy_axis *axes,
                             int64_t unit) {
  enum { ROWS = 64, COLUMNS = 32 };
  struct copy_axis tile[2] = {axes[0], axes[1]};
  for (int64_t i = 0; i < axes[0].count; i += ROWS) {
    tile[0].count = min_i64(ROWS, axes[0].count - i);
    for (int64_t j = 0; j < axes[1].count; j += COLUMNS) {
      tile[1].count = min_i64(COLUMNS, axes[1].count - j);
      transpose_tile(to + i * axes[0].to + j * unit, from + i * unit + j * axes[1].from, tile,
                     unit);
    }
  }
}

/* Turns strides into bytes and joins the axes that continue each other. */
static int32_t merge_axes(struct region *region, int64_t size) {
  int32_t rank = 0;
  for (int32_t i = 0; i < region->rank; i++) {
    struct copy_axis axis = region->axes[i];
    axis.to *= size;
    axis.from *= size;
    if (rank > 0 && region->axes[rank - 1].to == axis.to * axis.count &&
        region->axes[rank - 1].from == axis.from * axis.count) {
      axis.count *= region->axes[--rank].count;
    }
    region->axes[rank++] = axis;
  }
  return rank;
}

/* Makes the axis along which the source is contiguous the last but one, if there is one. */
static bool pair_for_transpose(struct copy_axis *axes, int32_t rank, int64_t unit) {
  for (int32_t i = rank - 2; i >= 0; i--) {
    struct copy_axis axis = axes[i];
    if (axis.from == unit) {
      memmove(axes + i, axes + i + 1, (size_t)(rank - 2 - i) * sizeof axis);
      axes[rank - 2] = axis;
      return true;
    }
  }
  return false;
}

static void choose_plane(struct strided_copy *copy, struct copy_axis *axes) {
  const struct copy_axis inner = axes[copy->rank - 1];
  bool dense = inner.to == copy->unit;
  int64_t bytes = inner.count * copy->unit;
  bool repeats = dense && inner.from == 0 && bytes >= LARGEST_UNIT;
  if (dense && inner.from == copy->unit) {
    copy->plane = plane_of_rows;
  } else if (repeats && (copy->unit == 4 || copy->unit == 8) && bytes <= SHORT_ROW) {
    copy->plane = plane_of_short_fills;
  } else if (repeats && (copy->unit == 1 || inner.count >= MANY_UNITS)) {
    copy->plane = plane_of_fills;
  } else if (inner.count < 4) {
    copy->plane = axes[copy->rank - 2].count > inner.count ? plane_of_columns : plane_of_units;
  } else if (dense && llabs(inner.from) > copy->unit &&
             pair_for_transpose(axes, copy->rank, copy->unit)) {
    copy->plane = plane_transposed;
  } else {
    copy->plane = plane_of_units;
  }
}

struct strided_copy copy_prepare(struct region *region, tfp_dtype dtype) {
  int64_t size = (int64_t)host->tensor->dtype_size(dtype);
  struct copy_axis *axes = region->axes;
  int32_t rank = merge_axes(region, size);
  if (rank == 0) {
    axes[rank++] = (struct copy_axis){1, size, size};
  }
  const struct copy_axis inner = axes[rank - 1];
  bool in_runs = inner.to == size && inner.from == size;
  struct strided_copy copy = {.dtype = dtype,
                              .axes = axes,
                              .unit = size,
                              .to = region->to * size,
                              .from = region->from * size,
                              .bytes = region->count * size,
                              .contiguous = in_runs && rank == 1};
  if (in_runs && rank > 1 && inner.count * size <= LARGEST_UNIT && !is_managed(dtype)) {
    copy.unit *= axes[--rank].count;
  }
  if (rank == 1) {
    axes[rank++] = axes[0];
    axes[0] = (struct copy_axis){1, 0, 0};
  }
  copy.rank = rank;
  if (!is_managed(dtype)) {
    choose_plane(&copy, axes);
  }
  return copy;
}

static void walk(const struct strided_copy *copy, const struct copy_axis *axes, int32_t rank,
                 char *to, const char *from) {
  if (rank == 2) {
    copy->plane(to, from, axes, copy->unit);
    return;
  }
  for (int64_t i = 0; i < axes->count; i++) {
    walk(copy, axes + 1, rank - 1, to + i * axes->to, from + i * axes->from);
  }
}

static tfp_code walk_managed(const struct strided_copy *copy, const struct copy_axis *axes,
                             int32_t rank, char *to, const char *from, tfp_status *status) {
  if (rank == 0 || (rank == 1 && axes->to == copy->unit && axes->from == copy->unit)) {
    return host->tensor->copy_elements(copy->dtype, to, from, rank == 0 ? 1 : axes->count, status);
  }
  for (int64_t i = 0; i < axes->count; i++) {
    TRY(walk_managed(copy, axes + 1, rank - 1, to + i * axes->to, from + i * axes->from, status));
  }
  return TFP_OK;
}

struct shared_copy {
  const struct strided_copy *copy;
  char *to;
  const char *from;
  int32_t split_axis;
  int64_t tasks;
};

static void copy_part(void *context, int64_t index, int32_t worker) {
  (void)worker;
  const struct shared_copy *shared = context;
  struct copy_axis axes[REGION_MAX_RANK];
  memcpy(axes, shared->copy->axes, (size_t)shared->copy->rank * sizeof *axes);
  struct copy_axis *split = &axes[shared->split_axis];
  int64_t first = part_start(split->count, shared->tasks, index);
  split->count = part_start(split->count, shared->tasks, index + 1) - first;
  walk(shared->copy, axes, shared->copy->rank, shared->to + first * split->to,
       shared->from + first * split->from);
}

/* The outermost axis that divides nearly evenly, or else the longest. */
static int32_t axis_to_split(const struct strided_copy *copy, int64_t tasks) {
  int32_t longest = 0;
  for (int32_t i = 0; i < copy->rank; i++) {
    int64_t count = copy->axes[i].count;
    if (count % tasks == 0 || count >= 4 * tasks) {
      return i;
    }
    longest = count > copy->axes[longest].count ? i : longest;
  }
  return longest;
}

tfp_code copy_run(tfp_call *call, const struct strided_copy *copy, void *to, const void *from) {
  char *first_to = (char *)to + copy->to;
  const char *first_from = (const char *)from + copy->from;
  if (copy->plane == NULL) {
    return walk_managed(copy, copy->axes, copy->rank, first_to, first_from, call->status);
  }
  int64_t tasks = copy_task_count(call, copy->bytes);
  if (tasks == 1) {
    walk(copy, copy->axes, copy->rank, first_to, first_from);
    return TFP_OK;
  }
  struct shared_copy shared = {copy, first_to, first_from, axis_to_split(copy, tasks)};
  shared.tasks = min_i64(tasks, copy->axes[shared.split_axis].count);
  host->call->parallel_for(call->pool, shared.tasks, copy_part, &shared);
  return TFP_OK;
}

tfp_code copy_region(tfp_call *call, struct region *region, tfp_dtype dtype, void *to,
                     const void *from) {
  if (region->count == 0) {
    return TFP_OK;
  }
  struct strided_copy copy = copy_prepare(region, dtype);
  return copy_run(call, &copy, to, from);
}

tfp_code copy_tensor(tfp_call *call, void *to, const tfp_tensor *from) {
  struct region region;
  region_start(&region, 0, 0);
  region_axis(&region, from->count, 1, 1);
  return copy_region(call, &region, from->dtype, to, from->data);
}

tfp_code fill_tensor(tfp_call *call, const tfp_tensor *tensor, const void *element) {
  struct region region;
  region_start(&region, 0, 0);
  region_axis(&region, tensor->count, 1, 0);
  return copy_region(call, &region, tensor->dtype, tensor->data, element);
}
