/* The ops that read and change a table. */
#include "lookup/table.h"

typedef tfp_code (*table_action)(tfp_call *call, struct table *table);

static tfp_code check_types(tfp_call *call, const struct table *table, tfp_dtype key,
                            tfp_dtype value) {
  if (key == table->key.dtype && value == table->value.dtype) {
    return TFP_OK;
  }
  const char *(*name)(tfp_dtype) = host->tensor->dtype_name;
  return INVALID(call, "the table maps %s to %s, not %s to %s", name(table->key.dtype),
                 name(table->value.dtype), name(key), name(value));
}

/* Input 1 as keys, and the shape of as many values. */
struct batch {
  int64_t count;
  int32_t rank;
  int64_t dims[TFP_MAX_RANK + 1];
};

static tfp_code read_batch(tfp_call *call, const struct table *table, int32_t key_rank,
                           int32_t value_rank, struct batch *batch) {
  const tfp_tensor *keys = call->inputs[1];
  tfp_dtype value = call->input_count > 2 ? call->inputs[2]->dtype : table->value.dtype;
  TRY(check_types(call, table, keys->dtype, value));
  if (key_rank == 1 && (keys->rank == 0 || dim_of(keys, -1) != table->key.width)) {
    return INVALID(call, "keys %s must end with the table's key shape [%" PRId64 "]",
                   shape_text(keys).text, table->key.width);
  }
  batch->count = keys->count / table->key.width;
  batch->rank = keys->rank - key_rank;
  for (int32_t i = 0; i < batch->rank; i++) {
    batch->dims[i] = keys->dims[i];
  }
  batch->dims[batch->rank] = table->value.width;
  batch->rank += value_rank;
  return TFP_OK;
}

static bool has_value_each(const tfp_call *call, const struct batch *batch) {
  return same_shape(shape_of(call->inputs[2]), (tfp_shape){batch->rank, batch->dims});
}

static tfp_code check_values(tfp_call *call, const struct batch *batch) {
  if (!has_value_each(call, batch)) {
    return INVALID(call, "values must have shape %s, but have %s",
                   dims_text(batch->rank, batch->dims).text, shape_text(call->inputs[2]).text);
  }
  return TFP_OK;
}

static tfp_code read_keys(tfp_call *call, const struct table *table, struct batch *batch) {
  TRY(read_batch(call, table, table->key_rank, table->value_rank, batch));
  for (int64_t i = 0; table->kind == TABLE_DENSE && i < batch->count; i++) {
    if (dense_is_marker(table, row_in(&table->key, call->inputs[1], i))) {
      return INVALID(call, "key %" PRId64 " is the table's empty_key or deleted_key", i);
    }
  }
  return TFP_OK;
}

static tfp_code find(tfp_call *call, struct table *table) {
  struct batch batch;
  TRY(read_keys(call, table, &batch));
  const tfp_tensor *defaults = call->inputs[2];
  const struct row_type *value = &table->value;
  bool has_one = same_shape(shape_of(defaults), (tfp_shape){table->value_rank, &value->width});
  if (!has_one && !has_value_each(call, &batch)) {
    return INVALID(call, "default_value must have shape %s or %s, but has %s",
                   dims_text(table->value_rank, &value->width).text,
                   dims_text(batch.rank, batch.dims).text, shape_text(defaults).text);
  }
  if (!table->is_initialized) {
    return FAIL(call->status, TFP_FAILED_PRECONDITION,
                "the table is not initialized; run its initializer first");
  }
  TRY(make_output(call, 0, batch.rank, batch.dims));
  /* Only TensorFlow's mutable tables look past the first default. */
  bool takes_first = has_one || table->kind != TABLE_MUTABLE;
  for (int64_t i = 0; i < batch.count; i++) {
    int64_t row = store_find(&table->store, row_in(&table->key, call->inputs[1], i));
    const void *from = row < 0 ? row_in(value, defaults, takes_first ? 0 : i)
                               : row_in(value, table->store.values, row);
    TRY(row_copy(value, row_in(value, call->outputs[0], i), from, call->status));
  }
  return TFP_OK;
}

static tfp_code count_entries(tfp_call *call, struct table *table) {
  *(int64_t *)call->outputs[0]->data = table->store.count;
  return TFP_OK;
}

static tfp_code export_part(tfp_call *call, int32_t output, int32_t rank,
                            const struct row_type *type, const tfp_tensor *rows, int64_t count) {
  TRY(make_output(call, output, 1 + rank, (int64_t[]){count, type->width}));
  const tfp_tensor *to = call->outputs[output];
  return to->count == 0 ? TFP_OK
                        : host->tensor->copy_elements(to->dtype, to->data, rows->data, to->count,
                                                      call->status);
}

static tfp_code export_entries(tfp_call *call, struct table *table) {
  TRY(check_types(call, table, call->outputs[0]->dtype, call->outputs[1]->dtype));
  if (table->kind == TABLE_DENSE) {
    return dense_export(call, table);
  }
  if (!table->is_initialized) {
    return FAIL(call->status, TFP_ABORTED, "the table is not initialized");
  }
  const struct store *store = &table->store;
  TRY(export_part(call, 0, 0, &table->key, store->keys, store->count));
  return export_part(call, 1, table->value_rank, &table->value, store->values, store->count);
}

static tfp_code check_mutable(tfp_call *call, const struct table *table) {
  if (table->kind == TABLE_FIXED) {
    return FAIL(call->status, TFP_UNIMPLEMENTED,
                "a HashTable cannot change; use a MutableHashTable");
  }
  return TFP_OK;
}

static tfp_code insert(tfp_call *call, struct table *table) {
  struct batch batch;
  TRY(read_keys(call, table, &batch));
  TRY(check_values(call, &batch));
  TRY(check_mutable(call, table));
  if (table->kind == TABLE_DENSE) {
    dense_expect_more(table, batch.count);
  }
  for (int64_t i = 0; i < batch.count; i++) {
    TRY(store_put(&table->store, row_in(&table->key, call->inputs[1], i),
                  row_in(&table->value, call->inputs[2], i), call->status));
  }
  return TFP_OK;
}

static tfp_code remove_keys(tfp_call *call, struct table *table) {
  struct batch batch;
  TRY(read_keys(call, table, &batch));
  TRY(check_mutable(call, table));
  for (int64_t i = 0; i < batch.count; i++) {
    store_remove(&table->store, row_in(&table->key, call->inputs[1], i));
  }
  return TFP_OK;
}

static tfp_code run_locked(tfp_call *call, int (*lock)(pthread_rwlock_t *), table_action action) {
  struct table *table;
  TRY(table_of_input(call, &table));
  host->hold_forks();
  lock(&table->lock);
  tfp_code code = action(call, table);
  pthread_rwlock_unlock(&table->lock);
  host->release_forks();
  return code;
}

static tfp_code run_find(tfp_call *call) {
  return run_locked(call, pthread_rwlock_rdlock, find);
}

static tfp_code run_size(tfp_call *call) {
  return run_locked(call, pthread_rwlock_rdlock, count_entries);
}

static tfp_code run_export(tfp_call *call) {
  return run_locked(call, pthread_rwlock_rdlock, export_entries);
}

static tfp_code run_insert(tfp_call *call) {
  return run_locked(call, pthread_rwlock_wrlock, insert);
}

static tfp_code run_remove(tfp_call *call) {
  return run_locked(call, pthread_rwlock_wrlock, remove_keys);
}

tfp_code add_fixed_entry(tfp_call *call, struct store *store, const void *key, const void *value) {
  int64_t row = store_find(store, key);
  if (row < 0) {
    return store_put(store, key, value, call->status);
  }
  if (rows_equal(&store->value, value, row_in(&store->value, store->values, row))) {
    return TFP_OK;
  }
  if (store->key.dtype == TFP_STRING) {
    tfp_bytes text = string_at(store->keys, row);
    return FAIL(call->status, TFP_FAILED_PRECONDITION, "key '%.*s' has two different values",
                SHOWN(text));
  }
  return FAIL(call->status, TFP_FAILED_PRECONDITION, "key %" PRId64 " has two different values",
              index_at(store->keys, row));
}

void table_install(struct table *table, struct store *store, int64_t *count_held) {
  host->hold_forks();
  pthread_rwlock_wrlock(&table->lock);
  if (table->kind != TABLE_FIXED || !table->is_initialized) {
    struct store old = table->store;
    table->store = *store;
    *store = old;
    table->is_initialized = true;
  }
  if (table->kind == TABLE_DENSE) {
    dense_expect_more(table, 0);
  }
  *count_held = table->store.count;
  pthread_rwlock_unlock(&table->lock);
  host->release_forks();
  store_clear(store);
}

static tfp_code fill(tfp_call *call, const struct table *table, int64_t count,
                     struct store *store) {
  TRY(store_reserve(store, table->kind == TABLE_DENSE ? 0 : count, call->status));
  for (int64_t i = 0; i < count; i++) {
    const void *key = row_in(&table->key, call->inputs[1], i);
    const void *value = row_in(&table->value, call->inputs[2], i);
    if (table->kind == TABLE_FIXED) {
      TRY(add_fixed_entry(call, store, key, value));
    } else if (table->kind == TABLE_MUTABLE || !dense_is_marker(table, key)) {
      TRY(store_put(store, key, value, call->status));
    }
  }
  return TFP_OK;
}

static tfp_code import(tfp_call *call, struct table *table) {
  bool is_dense = table->kind == TABLE_DENSE;
  struct batch batch;
  TRY(read_batch(call, table, is_dense, is_dense ? 1 : table->value_rank, &batch));
  TRY(check_values(call, &batch));
  if (table->kind == TABLE_FIXED && batch.count == 0) {
    return INVALID(call, "keys and values must not be empty");
  }
  struct store store = empty_store(table);
  tfp_code code = fill(call, table, batch.count, &store);
  if (code != TFP_OK) {
    store_clear(&store);
    return code;
  }
  int64_t count = store.count;
  int64_t count_held;
  table_install(table, &store, &count_held);
  if (count_held != count) {
    return FAIL(call->status, TFP_FAILED_PRECONDITION,
                "the table is already initialized, with %" PRId64 " entries and not %" PRId64,
                count_held, count);
  }
  return TFP_OK;
}

static tfp_code run_import(tfp_call *call) {
  struct table *table;
  TRY(table_of_input(call, &table));
  return import(call, table);
}

static tfp_code run_initialize(tfp_call *call) {
  struct table *table;
  TRY(table_of_input(call, &table));
  if (table->kind != TABLE_FIXED) {
    return INVALID(call, "a mutable table takes no initializer; insert or import its entries");
  }
  return import(call, table);
}

static tfp_code infer_find(tfp_call *call) {
  TRY(infer_handle_input(call));
  const tfp_tensor *keys = call->inputs[1];
  const tfp_tensor *value = host->call->input_content(call, 0);
  if (value == NULL || value->rank < 0 || value->rank > 1 || keys->rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  int64_t dims[TFP_MAX_RANK + 1];
  for (int32_t i = 0; i < keys->rank + value->rank; i++) {
    dims[i] = i < keys->rank ? keys->dims[i] : value->dims[0];
  }
  return host->call->set_shape(call, 0, keys->rank + value->rank, dims);
}

static tfp_code infer_size(tfp_call *call) {
  TRY(infer_handle_input(call));
  return infer_scalars(call);
}

static tfp_code infer_initialize(tfp_call *call) {
  TRY(infer_handle_input(call));
  TRY(expect_rank(call, 1, "keys", 1, 1));
  return expect_rank(call, 2, "values", 1, 1);
}

#define OLD "table_handle: Ref(string)"
#define NEW "table_handle: resource"
#define QUERY "; keys: Tin; default_value: Tout"
#define ENTRIES "; keys: Tin; values: Tout"
#define IN_OUT "Tin: type; Tout: type"
#define INITIAL "; keys: Tkey; values: Tval"
#define EXPORTED "keys: Tkeys; values: Tvalues"

#define READER(shapes, function)                                                                   \
  .op.flags = TABLE_READS, .op.infer = (shapes), .kernel.run = (function)
#define WRITER(shapes, function)                                                                   \
  .op.flags = TFP_OP_STATEFUL, .op.infer = (shapes), .kernel.run = (function)

static const struct cpu_op rows[] = {
    {CPU_OP("LookupTableFind", OLD QUERY, "values: Tout", IN_OUT), READER(infer_find, run_find)},
    {CPU_OP("LookupTableFindV2", NEW QUERY, "values: Tout", IN_OUT), READER(infer_find, run_find)},
    {CPU_OP("LookupTableSize", OLD, "size: int64", NULL), READER(infer_size, run_size)},
    {CPU_OP("LookupTableSizeV2", NEW, "size: int64", NULL), READER(infer_size, run_size)},
    {CPU_OP("LookupTableExport", OLD, EXPORTED, "Tkeys: type; Tvalues: type"),
     READER(infer_handle_input, run_export)},
    {CPU_OP("LookupTableExportV2", NEW, EXPORTED, "Tkeys: type; Tvalues: type"),
     READER(infer_handle_input, run_export)},
    {CPU_OP("LookupTableInsert", OLD ENTRIES, NULL, IN_OUT),
     WRITER(infer_handle_input, run_insert)},
    {CPU_OP("LookupTableInsertV2", NEW ENTRIES, NULL, IN_OUT),
     WRITER(infer_handle_input, run_insert)},
    {CPU_OP("LookupTableRemoveV2", NEW "; keys: Tin", NULL, "Tin: type"),
     WRITER(infer_handle_input, run_remove)},
    {CPU_OP("LookupTableImport", OLD ENTRIES, NULL, IN_OUT),
     WRITER(infer_handle_input, run_import)},
    {CPU_OP("LookupTableImportV2", NEW ENTRIES, NULL, IN_OUT),
     WRITER(infer_handle_input, run_import)},
    {CPU_OP("InitializeTable", OLD INITIAL, NULL, "Tkey: type; Tval: type"),
     WRITER(infer_initialize, run_initialize)},
    {CPU_OP("InitializeTableV2", NEW INITIAL, NULL, "Tkey: type; Tval: type"),
     WRITER(infer_initialize, run_initialize)},
};

const struct op_rows access_rows = {rows, COUNT_OF(rows)};
