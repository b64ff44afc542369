/* Runs the passes of a schedule. */
#include "passes.h"

#include <stdatomic.h>

struct job {
  const struct schedule *schedule;
  const struct pass *pass;
  const void *const *inputs;
  char *output;
  char *scratch;
  _Atomic(const char *) error;
};

/* The part of a source that its slot holds. */
struct expansion {
  int64_t offset;
  int64_t rows;
};

static char *memory_of(const struct job *job, int32_t value) {
  const struct schedule *schedule = job->schedule;
  if (value < schedule->input_count) {
    return (char *)job->inputs[value];
  }
  return value == schedule->value_count - 1 ? job->output : job->scratch + schedule->offsets[value];
}

static void run_block(struct job *job, int64_t line, int64_t first_row, int64_t slots,
                      struct expansion *expansions) {
  const struct pass *pass = job->pass;
  const struct layout *layout = &pass->layout;
  int64_t rows = min_i64(pass->rows, layout->dims[pass->split] - first_row);
  char *blocks[MOST_VALUES];
  for (int32_t i = 0; i < pass->source_count; i++) {
    struct place source = pass->places[i];
    int64_t offset = layout_offset(layout, i, pass->split, line) +
                     first_row * layout_strides(layout, i)[pass->split];
    char *block = memory_of(job, source.value) + offset * source.size;
    if (source.slot != NO_SLOT) {
      char *slot = job->scratch + slots + source.slot * pass->slot_bytes;
      if (expansions[i].rows < rows || expansions[i].offset != offset) {
        layout_expand(layout, i, pass->split, rows, source.size, slot, block);
        expansions[i] = (struct expansion){offset, rows};
      }
      block = slot;
    }
    blocks[source.value] = block;
  }
  int64_t first = (line * layout->dims[pass->split] + first_row) * pass->row_length;
  struct span span = {.count = rows * pass->row_length};
  for (int32_t i = pass->source_count; i < pass->place_count; i++) {
    struct place result = pass->places[i];
    const struct value *step = &job->schedule->values[result.value];
    blocks[result.value] = result.slot == NO_SLOT
                               ? memory_of(job, result.value) + first * result.size
                               : job->scratch + slots + result.slot * pass->slot_bytes;
    span.out = blocks[result.value];
    for (int32_t j = 0; j < step->arity; j++) {
      span.in[j] = blocks[step->operands[j]];
    }
    span.parameter = step->parameter;
    step->loop(&span);
  }
  if (span.error != NULL) {
    atomic_store_explicit(&job->error, span.error, memory_order_relaxed);
  }
}

static void run_blocks(void *context, int64_t first, int64_t end, int32_t worker) {
  struct job *job = context;
  const struct pass *pass = job->pass;
  int64_t slots = job->schedule->slots_offset + worker * pass->worker_bytes;
  struct expansion expansions[MOST_VALUES];
  for (int32_t i = 0; i < pass->source_count; i++) {
    expansions[i] = (struct expansion){0, 0};
  }
  int64_t line = first == 0 ? 0 : first / pass->blocks_per_line;
  int64_t in_line = first - line * pass->blocks_per_line;
  for (int64_t block = first; block < end; block++) {
    run_block(job, line, in_line * pass->rows, slots, expansions);
    if (++in_line == pass->blocks_per_line) {
      in_line = 0;
      line++;
    }
  }
}

static const char *run_only_loop(const struct schedule *schedule, const void *const *inputs,
                                 void *output) {
  const struct value *step = &schedule->values[schedule->input_count];
  struct span span = {.out = output, .count = schedule->count, .parameter = step->parameter};
  for (int32_t i = 0; i < step->arity; i++) {
    span.in[i] = inputs[step->operands[i]];
  }
  schedule->only_loop(&span);
  return span.error;
}

tfp_code schedule_run(tfp_call *call, const struct schedule *schedule, const void *const *inputs,
                      void *output, void *scratch) {
  const char *error = NULL;
  if (schedule->only_loop != NULL) {
    error = run_only_loop(schedule, inputs, output);
  } else {
    struct job job = {schedule, schedule->passes, inputs, output, scratch, NULL};
    for (; job.pass != NULL; job.pass = job.pass->next) {
      run_divided(call, &job.pass->blocks, run_blocks, &job);
    }
    error = atomic_load_explicit(&job.error, memory_order_relaxed);
  }
  return error == NULL ? TFP_OK : INVALID(call, "%s", error);
}
