/* What is particular to dense tables. TensorFlow restores one by adopting the saved buckets as they
 * are, so an export puts each key where TensorFlow will look for it. */
#include "lookup/table.h"
#include "sdk/strings/murmur.h"

#define MOST_BUCKETS (INT64_C(1) << 61)

static tfp_code configure_markers(tfp_call *call, struct table *table) {
  const tfp_tensor *empty = call->inputs[0];
  TRY(expect_rank(call, 0, "empty_key", 0, 1));
  if (empty->count == 0) {
    return INVALID(call, "empty_key must have at least one element");
  }
  table->key_rank = empty->rank;
  table->key = row_type_of(empty->dtype, empty->count);
  TRY(host->tensor->keep(empty, &table->empty_key, call->status));
  if (call->input_count == 1) {
    return TFP_OK;
  }
  const tfp_tensor *deleted = call->inputs[1];
  if (!same_shape(shape_of(empty), shape_of(deleted))) {
    return INVALID(call, "empty_key %s and deleted_key %s must have one shape",
                   shape_text(empty).text, shape_text(deleted).text);
  }
  if (rows_equal(&table->key, empty->data, deleted->data)) {
    return INVALID(call, "empty_key and deleted_key must differ");
  }
  return host->tensor->keep(deleted, &table->deleted_key, call->status);
}

tfp_code dense_configure(tfp_call *call, struct table *table) {
  table->max_load = attr_float(call->attrs, "max_load_factor");
  if (!(table->max_load > 0 && table->max_load < 1)) {
    return INVALID(call, "max_load_factor must be between 0 and 1, but is %g", table->max_load);
  }
  int64_t buckets = attr_int(call->attrs, "initial_num_buckets");
  if (buckets < 4 || (buckets & (buckets - 1)) != 0) {
    return INVALID(call, "initial_num_buckets must be a power of 2 from 4 on, but is %" PRId64,
                   buckets);
  }
  table->bucket_count = buckets;
  return configure_markers(call, table);
}

bool dense_is_marker(const struct table *table, const void *key) {
  return rows_equal(&table->key, key, table->empty_key->data) ||
         (table->deleted_key != NULL && rows_equal(&table->key, key, table->deleted_key->data));
}

void dense_expect_more(struct table *table, int64_t count) {
  float pending = (float)(table->store.count + count);
  while (pending > (float)table->bucket_count * table->max_load &&
         table->bucket_count < MOST_BUCKETS) {
    table->bucket_count *= 2;
  }
}

static uint64_t bucket_hash(const struct table *table, int64_t row) {
  const tfp_tensor *keys = table->store.keys;
  int64_t width = table->key.width;
  uint64_t hash = 0;
  for (int64_t i = row * width; i < (row + 1) * width; i++) {
    uint64_t part =
        keys->dtype == TFP_STRING ? murmur_hash(string_at(keys, i)) : (uint64_t)index_at(keys, i);
    hash = width == 1 ? part
                      : hash ^ (part + UINT64_C(0x9e3779b97f4a7800) + (hash << 10) + (hash >> 4));
  }
  return hash;
}

tfp_code dense_export(tfp_call *call, const struct table *table) {
  const struct row_type *key = &table->key;
  const struct row_type *value = &table->value;
  int64_t buckets = table->bucket_count;
  TRY(make_output(call, 0, 2, (int64_t[]){buckets, key->width}));
  TRY(make_output(call, 1, 2, (int64_t[]){buckets, value->width}));
  const tfp_tensor *keys = call->outputs[0];
  const tfp_tensor *values = call->outputs[1];
  for (int64_t i = 0; i < buckets; i++) {
    TRY(row_copy(key, row_in(key, keys, i), table->empty_key->data, call->status));
  }
  if (value->is_plain && values->count > 0) {
    memset(values->data, 0, (size_t)(buckets * value->bytes));
  }
  const struct store *store = &table->store;
  for (int64_t row = 0; row < store->count; row++) {
    int64_t place = (int64_t)(bucket_hash(table, row) & (uint64_t)(buckets - 1));
    for (int64_t step = 1; !rows_equal(key, row_in(key, keys, place), table->empty_key->data);
         step++) {
      place = (place + step) & (buckets - 1);
    }
    TRY(row_copy(key, row_in(key, keys, place), row_in(key, store->keys, row), call->status));
    TRY(row_copy(value, row_in(value, values, place), row_in(value, store->values, row),
                 call->status));
  }
  return TFP_OK;
}
