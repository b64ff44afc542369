/* A reduction is a list of stages, each of which folds the middle axis of [outer, length, inner].
 * A long axis is folded in parts, which the next stage combines: that bounds the rounding error
 * and gives every thread work. Between stages, elements have the wide type. */
#include "reduction.h"

#include "elementwise.h"
#include "layout.h"
#include "tasks.h"

#include <string.h>

enum {
  /* Elements of any wide type that fit a buffer on the stack. */
  BLOCK = 256,
  ROW_PART = 16384,
  /* A part of some columns is about this many elements, unless it would be too few rows. */
  COLUMN_PART = 8192,
  FEWEST_PART_ROWS = 64
};

struct stage {
  struct stage *next;
  int64_t length;
  int64_t inner;
  int64_t part_length;
  int64_t parts;
  int64_t strips;
  /* Converts the stage's input to the wide type. NULL if it has that already. */
  element_loop widen;
  /* The reducer's `before`, in the first stage. */
  element_loop before;
  int32_t input_size;
  int64_t scratch_offset;
  /* A unit is one strip of up to BLOCK columns of one part. */
  struct division units;
};

struct reduction {
  struct reducer reducer;
  tfp_dtype wide;
  int32_t wide_size;
  element_loop combine;
  element_loop divide;
  element_loop narrow;
  int64_t results;
  /* The number of terms in each result, in the wide type. */
  complex128 divisor;
  struct stage *stages;
  int64_t scratch_size;
};

struct job {
  const struct reduction *reduction;
  const struct stage *stage;
  const char *input;
  char *output;
};

static void combine_into(const struct reduction *reduction, void *total, const void *terms,
                         int64_t count) {
  reduction->combine(&(struct span){.out = total, .in = {total, terms}, .count = count});
}

/* The terms in the wide type: the input itself, or else in `room`. */
static const void *read_terms(const struct stage *stage, void *room, const void *in,
                              int64_t count) {
  const element_loop loops[] = {stage->widen, stage->before};
  for (size_t i = 0; i < COUNT_OF(loops); i++) {
    if (loops[i] != NULL) {
      convert_elements(loops[i], 0, room, in, count);
      in = room;
    }
  }
  return in;
}

/* Combines `height` rows of `width` <= BLOCK elements. */
static void fold_any_columns(const struct job *job, void *out, const char *in, int64_t width,
                             int64_t height, int64_t stride) {
  const struct stage *stage = job->stage;
  convert_elements(NULL, job->reduction->wide_size, out, read_terms(stage, out, in, width), width);
  for (int64_t row = 1; row < height; row++) {
    complex128 widened[BLOCK];
    const void *terms = in + row * stride * stage->input_size;
    combine_into(job->reduction, out, read_terms(stage, widened, terms, width), width);
  }
}

/* Sees the row as columns, and then folds those by halves. */
static void fold_any_row(const struct job *job, char *out, const char *in, int64_t length) {
  const struct stage *stage = job->stage;
  int32_t size = job->reduction->wide_size;
  complex128 totals[BLOCK];
  int64_t width = min_i64(length, BLOCK);
  fold_any_columns(job, totals, in, width, length / width, width);
  int64_t rest = length % width;
  if (rest > 0) {
    complex128 last[BLOCK];
    const char *terms = in + (length - rest) * stage->input_size;
    combine_into(job->reduction, totals, read_terms(stage, last, terms, rest), rest);
  }
  for (; width > 1; width -= width / 2) {
    combine_into(job->reduction, totals, (char *)totals + (width - width / 2) * size, width / 2);
  }
  memcpy(out, totals, (size_t)size);
}

static void fold_units(void *context, int64_t first, int64_t end, int32_t worker) {
  (void)worker;
  const struct job *job = context;
  const struct stage *stage = job->stage;
  const struct row_kernels *kernels = SIMD_PICK(row_kernels);
  enum fold fold = job->reduction->reducer.fold;
  bool is_float =
      job->reduction->wide == TFP_FLOAT && stage->widen == NULL && stage->before == NULL;
  if (is_float && stage->inner == 1 && stage->parts == 1) {
    kernels->fold_rows[fold]((float *)job->output + first,
                             (const float *)job->input + first * stage->length, end - first,
                             stage->length);
    return;
  }
  for (int64_t unit = first; unit < end; unit++) {
    int64_t part = unit / stage->strips;
    int64_t column = unit % stage->strips * BLOCK;
    int64_t row = part % stage->parts * stage->part_length;
    int64_t height = min_i64(stage->part_length, stage->length - row);
    int64_t width = min_i64(BLOCK, stage->inner - column);
    int64_t offset = (part / stage->parts * stage->length + row) * stage->inner + column;
    const void *in = job->input + offset * stage->input_size;
    void *out = job->output + (part * stage->inner + column) * job->reduction->wide_size;
    if (is_float && stage->inner == 1) {
      kernels->fold_rows[fold](out, in, 1, height);
    } else if (is_float) {
      kernels->fold_columns[fold](out, in, width, height, stage->inner);
    } else if (stage->inner == 1) {
      fold_any_row(job, out, in, height);
    } else {
      fold_any_columns(job, out, in, width, height, stage->inner);
    }
  }
}

static void average(const struct reduction *reduction, char *sums) {
  complex128 divisors[BLOCK];
  repeat_bytes((char *)divisors, &reduction->divisor, reduction->wide_size,
               min_i64(BLOCK, reduction->results));
  for (int64_t first = 0; first < reduction->results; first += BLOCK) {
    char *block = sums + first * reduction->wide_size;
    reduction->divide(
        &(struct span){block, {block, divisors}, min_i64(BLOCK, reduction->results - first)});
  }
}

void reduction_run(tfp_call *call, const struct reduction *reduction, const void *input,
                   void *output, void *scratch) {
  struct job job = {reduction, reduction->stages, input, output};
  for (; job.stage != NULL; job.stage = job.stage->next) {
    bool is_final = job.stage->next == NULL && reduction->narrow == NULL;
    job.output = is_final ? output : (char *)scratch + job.stage->scratch_offset;
    run_divided(call, &job.stage->units, fold_units, &job);
    job.input = job.output;
  }
  if (reduction->reducer.averages) {
    average(reduction, job.output);
  }
  if (reduction->reducer.after != NULL) {
    convert_elements(function_loop(reduction->reducer.after, reduction->wide), 0, job.output,
                     job.output, reduction->results);
  }
  convert_elements(reduction->narrow, reduction->wide_size, output, job.output, reduction->results);
}

/* Appends the stages that fold one axis. */
static tfp_code add_stages(tfp_call *call, struct reduction *reduction, tfp_dtype dtype,
                           int64_t outer, int64_t length, int64_t inner) {
  struct stage **link = &reduction->stages;
  while (*link != NULL) {
    link = &(*link)->next;
  }
  tfp_dtype input_type = link == &reduction->stages ? dtype : reduction->wide;
  struct stage *stage = *link = call_zeroed(call, sizeof *stage);
  if (stage == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  int64_t longest_part = inner == 1 ? ROW_PART : max_i64(COLUMN_PART / inner, FEWEST_PART_ROWS);
  stage->length = length;
  stage->inner = inner;
  stage->part_length = min_i64(length, longest_part);
  stage->parts = divide_up(length, stage->part_length);
  stage->strips = divide_up(inner, BLOCK);
  stage->widen = conversion_loop(input_type, reduction->wide);
  if (link == &reduction->stages && reduction->reducer.before != NULL) {
    stage->before = function_loop(reduction->reducer.before, reduction->wide);
  }
  stage->input_size = type_size(input_type);
  stage->units = divide_work(call, outer * stage->parts * stage->strips,
                             stage->part_length * min_i64(inner, BLOCK),
                             input_type == TFP_FLOAT ? COST_CHEAP : COST_SCALAR);
  int64_t results = outer * stage->parts * inner;
  if (results > reduction->results || reduction->narrow != NULL) {
    stage->scratch_offset = claim_scratch(&reduction->scratch_size, results * reduction->wide_size);
  }
  return stage->parts == 1 ? TFP_OK
                           : add_stages(call, reduction, dtype, outer, stage->parts, inner);
}

static void set_divisor(struct reduction *reduction, int64_t terms) {
  if (reduction->wide == TFP_COMPLEX128) {
    reduction->divisor = (double)terms;
  } else {
    convert_elements(conversion_loop(TFP_INT64, reduction->wide), sizeof terms, &reduction->divisor,
                     &terms, 1);
  }
}

tfp_code reduction_plan(tfp_call *call, struct reducer reducer, tfp_dtype dtype, tfp_shape shape,
                        const bool *folded, struct reduction **made) {
  static const struct function *const functions[FOLD_COUNT] = {
      &add_function, &multiply_function, &maximum_function, &minimum_function};
  struct reduction *reduction = *made = call_zeroed(call, sizeof *reduction);
  if (reduction == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  reduction->reducer = reducer;
  reduction->wide = wide_type(dtype);
  reduction->wide_size = type_size(reduction->wide);
  reduction->combine = function_loop(functions[reducer.fold], reduction->wide);
  reduction->divide = function_loop(&divide_function, reduction->wide);
  reduction->narrow = conversion_loop(reduction->wide, dtype);
  reduction->results = 1;
  for (int32_t axis = 0; axis < shape.rank; axis++) {
    reduction->results *= folded[axis] ? 1 : shape.dims[axis];
  }
  set_divisor(reduction, dims_product(shape.dims, 0, shape.rank) / reduction->results);

  int64_t inner = 1;
  for (int32_t axis = shape.rank - 1; axis >= 0;) {
    int64_t length = 1;
    for (; axis >= 0 && (folded[axis] || shape.dims[axis] == 1); axis--) {
      length *= shape.dims[axis];
    }
    if (length > 1) {
      TRY(add_stages(call, reduction, dtype, dims_product(shape.dims, 0, axis + 1), length, inner));
    }
    inner *= axis >= 0 ? shape.dims[axis--] : 1;
  }
  return reduction->stages != NULL ? TFP_OK : add_stages(call, reduction, dtype, 1, 1, inner);
}

int64_t reduction_scratch_size(const struct reduction *reduction) {
  return reduction->scratch_size;
}
