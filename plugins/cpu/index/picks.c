#include "cpu/index/picks.h"

#include <string.h>

tfp_code shape_with_rows(tfp_call *call, int64_t rows, tfp_shape table, int32_t first,
                         struct partial_shape *shape) {
  shape_assign(shape, shape_tail(table, first));
  return shape_insert(call, shape, 0, rows);
}

tfp_code read_size(tfp_call *call, int32_t input, const char *what, int64_t *size) {
  TRY(expect_rank(call, input, what, 0, 0));
  TRY(read_int(call, input, what, size));
  if (*size < 0 && *size != TFP_UNKNOWN_INT) {
    return INVALID(call, "%s = %" PRId64 " must not be negative", what, *size);
  }
  *size = max_i64(*size, TFP_UNKNOWN_SIZE);
  return TFP_OK;
}

tfp_code ints_of(tfp_call *call, const tfp_tensor *tensor, const int64_t **ints) {
  if (tensor->dtype == TFP_INT64 && tensor->count > 0) {
    *ints = tensor->data;
    return TFP_OK;
  }
  int64_t *wide;
  TRY(new_ints(call, tensor->count, &wide));
  const tfp_tensor local = *tensor; /* which stores to `wide` cannot change */
  for (int64_t i = 0; i < local.count; i++) {
    wide[i] = index_at(&local, i);
  }
  *ints = wide;
  return TFP_OK;
}

tfp_code check_range(tfp_call *call, const char *what, const int64_t *values, int64_t count,
                     int64_t limit) {
  for (int64_t i = 0; i < count; i++) {
    if (values[i] < 0 || values[i] >= limit) {
      return INVALID(call, "%s[%" PRId64 "] = %" PRId64 " is outside [0, %" PRId64 ")", what, i,
                     values[i], limit);
    }
  }
  return TFP_OK;
}

tfp_code output_ints(tfp_call *call, int32_t output, tfp_shape shape, const int64_t *values) {
  const tfp_tensor *tensor;
  TRY(new_output(call, output, shape, &tensor));
  if (tensor->dtype == TFP_INT64 && tensor->count > 0) {
    memcpy(tensor->data, values, (size_t)tensor->count * sizeof *values);
    return TFP_OK;
  }
  int32_t *narrow = tensor->data;
  for (int64_t i = 0; i < tensor->count; i++) {
    if (values[i] > INT32_MAX) {
      return INVALID(call, "%" PRId64 " does not fit int32; ask for int64", values[i]);
    }
    narrow[i] = (int32_t)values[i];
  }
  return TFP_OK;
}

tfp_code output_rows(tfp_call *call, int32_t output, const tfp_tensor *table, const int64_t *picked,
                     int64_t count) {
  struct partial_shape shape;
  const tfp_tensor *tensor;
  TRY(shape_with_rows(call, count, shape_of(table), 1, &shape));
  TRY(new_output(call, output, shape_view(&shape), &tensor));
  struct indexed layout = {table->dtype, 1, 1, table->dims[0], count, row_width(table)};
  return gather_rows(call, &layout, picked, tensor->data, table->data);
}

tfp_code output_zeros(tfp_call *call, int32_t output, tfp_shape shape, const tfp_tensor **tensor) {
  TRY(new_output(call, output, shape, tensor));
  return fill_tensor(call, *tensor, &zero_element);
}

int compare_tuples(const int64_t *a, const int64_t *b, int64_t length) {
  for (int64_t i = 0; i < length; i++) {
    if (a[i] != b[i]) {
      return a[i] < b[i] ? -1 : 1;
    }
  }
  return 0;
}

/* A merge sort, since indices mostly come in order, or in a few runs that are. */
static void sort_range(int64_t *order, int64_t *spare, int64_t count, position_comparer compare,
                       const void *context) {
  if (count < 2) {
    return;
  }
  int64_t half = count / 2;
  sort_range(order, spare, half, compare, context);
  sort_range(order + half, spare, count - half, compare, context);
  if (compare(context, order[half - 1], order[half]) <= 0) {
    return;
  }
  memcpy(spare, order, (size_t)half * sizeof *order);
  for (int64_t left = 0, right = half, next = 0; left < half; next++) {
    bool takes_right = right < count && compare(context, spare[left], order[right]) > 0;
    order[next] = takes_right ? order[right++] : spare[left++];
  }
}

tfp_code sort_positions(tfp_call *call, int64_t count, position_comparer compare,
                        const void *context, int64_t **order) {
  int64_t *spare;
  TRY(new_ints(call, count, order));
  TRY(new_ints(call, count / 2, &spare));
  for (int64_t i = 0; i < count; i++) {
    (*order)[i] = i;
  }
  sort_range(*order, spare, count, compare, context);
  return TFP_OK;
}

struct tuple_list {
  const int64_t *tuples;
  int64_t length;
};

static int compare_listed(const void *context, int64_t a, int64_t b) {
  const struct tuple_list *list = context;
  return compare_tuples(list->tuples + a * list->length, list->tuples + b * list->length,
                        list->length);
}

tfp_code sort_tuples(tfp_call *call, const int64_t *tuples, int64_t count, int64_t length,
                     int64_t **order) {
  return sort_positions(call, count, compare_listed, &(struct tuple_list){tuples, length}, order);
}

tfp_code group_tuples(tfp_call *call, const int64_t *tuples, int64_t count, int64_t length,
                      struct tuple_groups *groups) {
  int64_t *order;
  TRY(sort_tuples(call, tuples, count, length, &order));
  TRY(new_ints(call, count * length, &groups->tuples));
  TRY(new_ints(call, count, &groups->ids));
  groups->count = 0;
  for (int64_t i = 0; i < count; i++) {
    const int64_t *tuple = tuples + order[i] * length;
    if (i == 0 || compare_tuples(tuples + order[i - 1] * length, tuple, length) != 0) {
      memcpy(groups->tuples + groups->count++ * length, tuple, (size_t)length * sizeof *tuple);
    }
    groups->ids[order[i]] = groups->count - 1;
  }
  return TFP_OK;
}

tfp_code fill_buckets(tfp_call *call, const int64_t *ids, int64_t count, int64_t bucket_count,
                      struct buckets *buckets) {
  int64_t room = bucket_count;
  TRY(dim_add(call, &room, 1));
  TRY(new_ints(call, room, &buckets->starts));
  TRY(new_ints(call, count, &buckets->order));
  int64_t *starts = buckets->starts;
  for (int64_t i = 0; i < count; i++) {
    starts[ids[i]]++;
  }
  for (int64_t i = 0; i < bucket_count; i++) {
    starts[i + 1] += starts[i];
  }
  for (int64_t i = count - 1; i >= 0; i--) {
    buckets->order[--starts[ids[i]]] = i;
  }
  return TFP_OK;
}
