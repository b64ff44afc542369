/* What schedule_plan leaves for schedule_run. */
#ifndef PLUGINS_CPU_MATH_PASSES_H
#define PLUGINS_CPU_MATH_PASSES_H

#include "layout.h"
#include "schedule.h"
#include "tasks.h"

enum { NO_SLOT = -1 };

/* A value that a pass reads or computes. Without a slot it is used where it lies in memory. */
struct place {
  int32_t value;
  int32_t size;
  int32_t slot;
};

struct pass {
  struct pass *next;
  /* The sources, which are the layout's operands, and then the steps. */
  struct place *places;
  int32_t source_count;
  int32_t place_count;
  struct layout layout;
  /* A block is `rows` positions of axis `split`, of `row_length` elements each. */
  int32_t split;
  int64_t rows;
  int64_t row_length;
  int64_t blocks_per_line;
  int64_t slot_bytes;
  int64_t worker_bytes;
  struct division blocks;
};

struct schedule {
  /* If not NULL, one call of it on `count` elements does everything. */
  element_loop only_loop;
  int64_t count;
  int32_t input_count;
  int32_t value_count;
  struct value *values;
  /* For each value that one pass leaves to another, where in the scratch. */
  int64_t *offsets;
  int64_t slots_offset;
  int64_t scratch_size;
  struct pass *passes;
};

#endif
