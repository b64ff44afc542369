#include "cpu/array/indexed.h"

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
  struct gathering job = {layout, picked,      selection, table, layout->width * size,
                          tasks,  call->status};
  host->call->parallel_for(tasks == 1 ? NULL : call->pool, tasks, gather_part, &job);
  return job.code;
}

tfp_code scatter_rows(tfp_call *call, const struct indexed *layout, const int64_t *picked,
                      void *table, const void *selection, row_combiner combine) {
  int64_t size = (int64_t)host->tensor->dtype_size(layout->dtype);
  for (int64_t i = 0; layout->width > 0 && i < layout->picks; i++) {
    if (picked[i] == NO_ROW) {
      continue;
    }
    char *to = (char *)table + picked[i] * layout->width * size;
    const char *from = (const char *)selection + i * layout->width * size;
    if (combine != NULL) {
      combine(layout->dtype, to, from, layout->width);
    } else {
      TRY(host->tensor->copy_elements(layout->dtype, to, from, layout->width, call->status));
    }
  }
  return TFP_OK;
}

tfp_code pick_rows(tfp_call *call, const tfp_tensor *indices, int64_t rows, int64_t *picked) {
  const int32_t *narrow = indices->dtype == TFP_INT32 ? indices->data : NULL;
  for (int64_t i = 0; i < indices->count; i++) {
    picked[i] = narrow != NULL ? narrow[i] : index_at(indices, i);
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

tfp_code tuples_select(tfp_call *call, tfp_shape table, tfp_shape indices,
                       struct partial_shape *selection) {
  const char *policy = attr_string(call->attrs, "bad_indices_policy");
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

tfp_code tuples_plan(tfp_call *call, const tfp_tensor *table, const tfp_tensor *indices) {
  int32_t depth = (int32_t)dim_of(indices, -1);
  int64_t picks = dims_product(indices->dims, 0, indices->rank - 1);
  if (picks > 0 && table->count == 0) {
    return INVALID(call, "there are indices, but shape %s has no elements", shape_text(table).text);
  }
  struct tuples *plan = host->call->allocate(call, sizeof *plan);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  plan->layout = (struct indexed){.dtype = table->dtype,
                                  .batches = 1,
                                  .outer = 1,
                                  .rows = dims_product(table->dims, 0, depth),
                                  .picks = picks,
                                  .width = dims_product(table->dims, depth, table->rank)};
  plan->ignores_bad_indices = strcmp(attr_string(call->attrs, "bad_indices_policy"), "IGNORE") == 0;
  call->plan = plan;
  return reserve_picks(call, picks);
}

tfp_code tuples_pick(tfp_call *call, const tfp_tensor *table, const tfp_tensor *indices,
                     const struct indexed **layout) {
  const struct tuples *plan = call->plan;
  int64_t *picked = call->scratch;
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
  *layout = &plan->layout;
  return TFP_OK;
}
