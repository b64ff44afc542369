#include "cpu/index/fold.h"

#include <math.h>

tfp_code widened(tfp_call *call, tfp_dtype dtype, void *elements, int64_t count, bool copies,
                 void **wide) {
  *wide = elements;
  if (count > 0 && (copies || wide_type(dtype) != dtype)) {
    TRY(new_room(call, count, type_size(wide_type(dtype)), wide));
    widen_elements(dtype, *wide, elements, count);
  }
  return TFP_OK;
}

union wide_number one_of(tfp_dtype dtype) {
  tfp_dtype wide = wide_type(dtype);
  union wide_number one = {.parts = {1, 0}};
  if (wide == TFP_FLOAT) {
    one.single = 1;
  } else if (type_among(wide, INTEGER_TYPES)) {
    one.whole = 1;
  }
  union wide_number element = {.parts = {0, 0}};
  narrow_elements(dtype, &element, &one, 1);
  return element;
}

static tfp_code start_segments(tfp_call *call, const struct reduction *reduction,
                               const tfp_tensor *output, void *results) {
  tfp_dtype wide = wide_type(output->dtype);
  union wide_number start = {.parts = {0, 0}};
  if (reduction->start == FROM_ONE) {
    start = one_of(wide);
  } else if (reduction->start == FROM_LOWEST || reduction->start == FROM_HIGHEST) {
    start = extreme_of(output->dtype, reduction->start == FROM_HIGHEST);
  }
  struct region region;
  region_start(&region, 0, 0);
  region_axis(&region, output->count, 1, 0);
  return copy_region(call, &region, wide, results, &start);
}

static void divide_row(tfp_dtype wide, void *row, int64_t width, double divisor) {
  if (wide == TFP_FLOAT) {
    for (int64_t i = 0; i < width; i++) {
      ((float *)row)[i] /= (float)divisor;
    }
  } else if (wide == TFP_INT64) {
    for (int64_t i = 0; i < width; i++) {
      ((int64_t *)row)[i] /= (int64_t)divisor;
    }
  } else if (wide == TFP_UINT64) {
    for (int64_t i = 0; i < width; i++) {
      ((uint64_t *)row)[i] /= (uint64_t)divisor;
    }
  } else {
    for (int64_t i = 0; i < (wide == TFP_COMPLEX128 ? 2 * width : width); i++) {
      ((double *)row)[i] /= divisor;
    }
  }
}

/* Divides each row by how often `uses` names it. */
static tfp_code divide_rows(tfp_call *call, enum divisor divisor, const struct scattering *job,
                            const int64_t *uses, char *table, int64_t rows) {
  int64_t *counts;
  TRY(new_ints(call, rows, &counts));
  for (int64_t i = 0; i < job->count; i++) {
    counts[uses[i]]++;
  }
  int64_t bytes = job->width * type_size(job->dtype);
  for (int64_t row = 0; row < rows; row++) {
    double count = (double)counts[row];
    if (count > 1) {
      divide_row(job->dtype, table + row * bytes, job->width,
                 divisor == BY_COUNT ? count : sqrt(count));
    }
  }
  return TFP_OK;
}

/* The rows that the job will read, in its type. Of a large table, only those are widened. */
static tfp_code prepare_source(tfp_call *call, const tfp_tensor *data, struct scattering *job,
                               void **source) {
  if (job->from == NULL || job->dtype == data->dtype) {
    return widened(call, data->dtype, data->data, data->count, false, source);
  }
  struct indexed layout = {data->dtype, 1, 1, data->count / job->width, job->count, job->width};
  int64_t count = job->count;
  void *gathered;
  TRY(dim_multiply(call, &count, job->width));
  TRY(new_room(call, count, element_size(data), &gathered));
  TRY(gather_rows(call, &layout, job->from, gathered, data->data));
  job->from = NULL;
  return widened(call, data->dtype, gathered, count, false, source);
}

tfp_code fold_segments(tfp_call *call, const struct reduction *reduction,
                       const struct segments *segments, const tfp_tensor *data,
                       const tfp_tensor *output) {
  if (output->count == 0) {
    return TFP_OK;
  }
  struct scattering job = {NULL,          wide_type(data->dtype), segments->count, segments->width,
                           segments->ids, segments->rows};
  bool divides = reduction->divisor != UNDIVIDED;
  void *source;
  if (divides && segments->divides_data) {
    TRY(widened(call, data->dtype, data->data, data->count, true, &source));
    TRY(divide_rows(call, reduction->divisor, &job, job.from, source, data->count / job.width));
  } else {
    TRY(prepare_source(call, data, &job, &source));
  }
  void *results = output->data;
  if (job.dtype != output->dtype) {
    TRY(new_room(call, output->count, type_size(job.dtype), &results));
  }
  TRY(start_segments(call, reduction, output, results));
  if (reduction->start == FROM_MEMBER) {
    TRY(scatter_rows(&job, results, source, call->status));
  }
  job.function = reduction->function;
  TRY(scatter_rows(&job, results, source, call->status));
  if (divides && !segments->divides_data) {
    TRY(divide_rows(call, reduction->divisor, &job, job.to, results, output->count / job.width));
  }
  if (job.dtype != output->dtype) {
    narrow_elements(output->dtype, output->data, results, output->count);
  }
  return TFP_OK;
}
