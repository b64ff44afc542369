#include "cpu/array/indexed.h"

#include "cpu/array/combine.h"

#include <string.h>

struct gathering {
  const struct indexed *layout;
  const int64_t *picked;
  char *selection;
  const char *table;
  int64_t row_bytes;
  int64_t tasks;
  tfp_status *status;
  tfp_code code; /* of strings, which one thread copies */
};

static inline __attribute__((always_inline)) void
gather_sized(char *to, const char *table, const int64_t *picked, int64_t count, size_t bytes) {
  for (int64_t i = 0; i < count; i++, to += bytes) {
    if (picked[i] == NO_ROW) {
      memset(to, 0, bytes);
    } else {
      memcpy(to, table + (size_t)picked[i] * bytes, bytes);
    }
  }
}

static tfp_code gather_managed(const struct gathering *job, char *to, const char *table,
                               const int64_t *picked, int64_t count) {
  const struct indexed *layout = job->layout;
  int64_t size = job->row_bytes / layout->width;
  for (int64_t i = 0; i < count * layout->width; i++) {
    int64_t row = picked[i / layout->width];
    const void *from = &zero_element;
    if (row != NO_ROW) {
      from = table + row * job->row_bytes + i % layout->width * size;
    }
    TRY(host->tensor->copy_elements(layout->dtype, to + i * size, from, 1, job->status));
  }
  return TFP_OK;
}

static void gather_part(void *context, int64_t index, int32_t worker) {
  (void)worker;
  struct gathering *job = context;
  const struct indexed *layout = job->layout;
  int64_t total = layout->batches * layout->outer * layout->picks;
  int64_t at = part_start(total, job->tasks, index);
  int64_t end = part_start(total, job->tasks, index + 1);
  int64_t first = at % layout->picks;
  for (int64_t plane = at / layout->picks; at < end && job->code == TFP_OK; plane++, first = 0) {
    int64_t count = min_i64(layout->picks - first, end - at);
    const int64_t *picked = job->picked + plane / layout->outer * layout->picks + first;
    const char *table = job->table + plane * layout->rows * job->row_bytes;
    char *to = job->selection + at * job->row_bytes;
    if (is_managed(layout->dtype)) {
      job->code = gather_managed(job, to, table, picked, count);
    } else if (job->row_bytes == 4) {
      gather_sized(to, table, picked, count, 4);
    } else if (job->row_bytes == 8) {
      gather_sized(to, table, picked, count, 8);
    } else {
      gather_sized(to, table, picked, count, (size_t)job->row_bytes);
    }
    at += count;
  }
}

tfp_code gather_rows(tfp_call *call, const struct indexed *layout, const int64_t *picked,
                     void *selection, const void *table) {
  int64_t sizes[] = {layout->batches, layout->outer, layout->picks, layout->width};
  int64_t count = dims_product(sizes, 0, COUNT_OF(sizes));
  if (count == 0) {
    return TFP_OK;
  }
  int64_t size = (int64_t)host->tensor->dtype_size(layout->dtype);
  int64_t tasks = is_managed(layout->dtype) ? 1 : copy_task_count(call, count * size);
  /* An empty table gives only zeros, and may be NULL, to which C lets nothing be added. */
  const void *rows = table != NULL ? table : &zero_element;
  struct gathering job = {layout, picked,      selection, rows, layout->width * size,
                          tasks,  call->status};
  host->call->parallel_for(tasks == 1 ? NULL : call->pool, tasks, gather_part, &job);
  return job.code;
}

static inline int64_t source_row(const struct scattering *job, int64_t index) {
  if (job->repeats) {
    return 0;
  }
  return job->from == NULL ? index : job->from[index];
}

/* For rows so short that a call for each would cost more than its work. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type. */
#define ADD_SHORT_ROWS(name, T)                                                                    \
  static void name(const struct scattering *job, T *table, const T *source) {                      \
    for (int64_t i = 0, width = job->width; i < job->count; i++) {                                 \
      for (int64_t j = 0, row = job->to[i]; row != NO_ROW && j < width; j++) {                     \
        table[row * width + j] += source[source_row(job, i) * width + j];                          \
      }                                                                                            \
    }                                                                                              \
  }
/* NOLINTEND(bugprone-macro-parentheses) */
ADD_SHORT_ROWS(add_short_float, float)
ADD_SHORT_ROWS(add_short_int32, uint32_t)
ADD_SHORT_ROWS(add_short_int64, uint64_t)

static bool added_short_rows(const struct scattering *job, void *table, const void *source) {
  enum { SHORT_ROW = 8 };
  if (job->function != &add_function || job->width >= SHORT_ROW) {
    return false;
  }
  switch (job->dtype) {
  case TFP_FLOAT:
    add_short_float(job, table, source);
    return true;
  case TFP_INT32:
    add_short_int32(job, table, source);
    return true;
  case TFP_INT64:
    add_short_int64(job, table, source);
    return true;
  default:
    return false;
  }
}

tfp_code scatter_rows(const struct scattering *job, void *table, const void *source,
                      tfp_status *status) {
  if (job->width == 0 || added_short_rows(job, table, source)) {
    return TFP_OK;
  }
  struct combiner combiner = combiner_for(job->function, job->dtype);
  bool copies_bytes = job->function == NULL && !is_managed(job->dtype);
  for (int64_t i = 0; i < job->count; i++) {
    if (job->to[i] == NO_ROW) {
      continue;
    }
    int64_t bytes = job->width * combiner.size;
    char *to = (char *)table + job->to[i] * bytes;
    const char *from = (const char *)source + source_row(job, i) * bytes;
    if (!copies_bytes) {
      TRY(combine(&combiner, to, from, job->width, status));
    } else if (bytes == sizeof(float)) {
      memcpy(to, from, sizeof(float));
    } else {
      memcpy(to, from, (size_t)bytes);
    }
  }
  return TFP_OK;
}

tfp_code pick_rows(tfp_call *call, const tfp_tensor *indices, int64_t rows, int64_t *picked) {
  const tfp_tensor local = *indices; /* which stores to `picked` cannot change */
  for (int64_t i = 0; i < local.count; i++) {
    picked[i] = index_at(&local, i);
    if (picked[i] < 0 || picked[i] >= rows) {
      return INVALID(call, "indices[%" PRId64 "] = %" PRId64 " is outside [0, %" PRId64 ")", i,
                     picked[i], rows);
    }
  }
  return TFP_OK;
}

tfp_code reserve_picks(tfp_call *call, int64_t count) {
  TRY(dim_multiply(call, &count, sizeof(int64_t)));
  host->call->reserve_scratch(call, (uint64_t)count);
  return TFP_OK;
}

struct tuples {
  struct indexed layout;
  bool ignores_bad_indices;
};

static const char *bad_indices_policy(const tfp_call *call) {
  const tfp_attr *policy = attr_of(call->attrs, "bad_indices_policy");
  return policy == NULL ? "" : policy->strings[0].data;
}

tfp_code tuples_select(tfp_call *call, tfp_shape table, tfp_shape indices,
                       struct partial_shape *selection) {
  const char *policy = bad_indices_policy(call);
  if (*policy != '\0' && strcmp(policy, "DEFAULT") != 0 && strcmp(policy, "ERROR") != 0 &&
      strcmp(policy, "IGNORE") != 0) {
    return INVALID(call, "bad_indices_policy is '%s', not DEFAULT, ERROR or IGNORE", policy);
  }
  if (table.rank == 0 || indices.rank == 0) {
    return INVALID(call, "neither the tensor nor the indices may be a scalar");
  }
  selection->rank = TFP_UNKNOWN_SIZE;
  int64_t depth = indices.rank > 0 ? indices.dims[indices.rank - 1] : TFP_UNKNOWN_SIZE;
  if (table.rank == TFP_UNKNOWN_SIZE || depth == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  if (depth > table.rank) {
    return INVALID(call, "indices of %" PRId64 " numbers each are too long for shape %s", depth,
                   view_text(table).text);
  }
  shape_assign(selection, (tfp_shape){indices.rank - 1, indices.dims});
  return shape_append(call, selection, shape_tail(table, (int32_t)depth));
}

static tfp_code describe_tuples(tfp_call *call, const tfp_tensor *table, const tfp_tensor *indices,
                                struct tuples *plan) {
  int32_t depth = (int32_t)dim_of(indices, -1);
  int64_t picks = dims_product(indices->dims, 0, indices->rank - 1);
  if (picks > 0 && table->count == 0) {
    return INVALID(call, "there are indices, but shape %s has no elements", shape_text(table).text);
  }
  plan->layout = (struct indexed){.dtype = table->dtype,
                                  .batches = 1,
                                  .outer = 1,
                                  .rows = dims_product(table->dims, 0, depth),
                                  .picks = picks,
                                  .width = dims_product(table->dims, depth, table->rank)};
  plan->ignores_bad_indices = strcmp(bad_indices_policy(call), "IGNORE") == 0;
  return TFP_OK;
}

tfp_code tuples_plan(tfp_call *call, const tfp_tensor *table, const tfp_tensor *indices) {
  struct tuples *plan = host->call->allocate(call, sizeof *plan);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  call->plan = plan;
  TRY(describe_tuples(call, table, indices, plan));
  return reserve_picks(call, plan->layout.picks);
}

static tfp_code number_tuples(tfp_call *call, const struct tuples *plan, const tfp_tensor *table,
                              const tfp_tensor *indices, int64_t *picked) {
  int64_t depth = dim_of(indices, -1);
  for (int64_t i = 0; i < plan->layout.picks; i++) {
    picked[i] = 0;
    for (int64_t axis = 0; axis < depth && picked[i] != NO_ROW; axis++) {
      int64_t index = index_at(indices, i * depth + axis);
      if (index >= 0 && index < table->dims[axis]) {
        picked[i] = picked[i] * table->dims[axis] + index;
      } else if (plan->ignores_bad_indices) {
        picked[i] = NO_ROW;
      } else {
        return INVALID(call,
                       "indices[%" PRId64 "] has %" PRId64 ", outside dimension %" PRId64 " of %s",
                       i, index, axis, shape_text(table).text);
      }
    }
  }
  return TFP_OK;
}

tfp_code tuples_pick(tfp_call *call, const tfp_tensor *table, const tfp_tensor *indices,
                     const struct indexed **layout) {
  const struct tuples *plan = call->plan;
  *layout = &plan->layout;
  return number_tuples(call, plan, table, indices, call->scratch);
}

tfp_code tuples_find(tfp_call *call, const tfp_tensor *table, const tfp_tensor *indices,
                     struct indexed *layout, int64_t **picked) {
  struct tuples plan;
  TRY(describe_tuples(call, table, indices, &plan));
  TRY(new_ints(call, plan.layout.picks, picked));
  *layout = plan.layout;
  return number_tuples(call, &plan, table, indices, *picked);
}
