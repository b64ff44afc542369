/* Feature crosses: for each row, every way to take one value from each column. */
#include "hash/hashes.h"

struct column {
  const tfp_tensor *values;
  bool is_sparse;
  int64_t *splits;
  uint64_t *hashes; /* of the values, if the crosses are hashed */
  int64_t chosen;
};

struct cross {
  tfp_call *call;
  struct column *columns;
  int32_t column_count;
  int64_t row_count;
  tfp_bytes separator;
  /* Without a key, a hash starts from that of the first column. */
  bool has_key;
  uint64_t key;
  int64_t bucket_count;
};

static tfp_code start_cross(tfp_call *call, struct cross *cross) {
  *cross = (struct cross){.call = call, .separator = bytes_of("_X_")};
  cross->columns = zeroed_array(call, call->input_count, sizeof *cross->columns);
  cross->has_key = attr_of(call->attrs, "hash_key") != NULL;
  cross->key = (uint64_t)attr_int_or(call->attrs, "hash_key", 0);
  cross->bucket_count = attr_int_or(call->attrs, "num_buckets", 0);
  return cross->columns == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

static tfp_code add_column(struct cross *cross, const tfp_tensor *values, int64_t row_count,
                           struct column **column) {
  if (row_count < 0 || (cross->column_count > 0 && row_count != cross->row_count)) {
    return INVALID(cross->call, "column %d has %" PRId64 " rows, but the batch has %" PRId64,
                   cross->column_count, row_count, cross->row_count);
  }
  cross->row_count = row_count;
  *column = &cross->columns[cross->column_count++];
  (*column)->values = values;
  (*column)->splits =
      zeroed_array(cross->call, min_i64(row_count, INT64_MAX - 1) + 1, sizeof(int64_t));
  return (*column)->splits == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

static tfp_code add_dense(struct cross *cross, int32_t input) {
  const tfp_tensor *values = cross->call->inputs[input];
  TRY(expect_rank(cross->call, input, "a dense input", 2, 2));
  struct column *column;
  TRY(add_column(cross, values, values->dims[0], &column));
  for (int64_t row = 0; row <= cross->row_count; row++) {
    column->splits[row] = row * values->dims[1];
  }
  return TFP_OK;
}

/* Its indices, values and shape are `stride` inputs apart. */
static tfp_code add_sparse(struct cross *cross, int32_t input, int32_t stride) {
  tfp_call *call = cross->call;
  const tfp_tensor *indices = call->inputs[input];
  const tfp_tensor *values = call->inputs[input + stride];
  const tfp_tensor *shape = call->inputs[input + 2 * stride];
  if (values->rank != 1 ||
      !same_shape(shape_of(indices), (tfp_shape){2, (int64_t[]){values->count, 2}}) ||
      shape->rank != 1 || shape->count != 2) {
    return INVALID(call, "indices %s, values %s and shape %s do not make a sparse matrix",
                   shape_text(indices).text, shape_text(values).text, shape_text(shape).text);
  }
  struct column *column;
  TRY(add_column(cross, values, index_at(shape, 0), &column));
  column->is_sparse = true;
  int64_t next = 0;
  for (int64_t row = 0; row < cross->row_count; row++) {
    while (next < values->count && index_at(indices, 2 * next) == row) {
      next++;
    }
    column->splits[row + 1] = next;
  }
  if (next < values->count) {
    return INVALID(call, "row %" PRId64 " of a sparse input is out of order or out of range",
                   index_at(indices, 2 * next));
  }
  return TFP_OK;
}

static tfp_code add_ragged(struct cross *cross, int32_t input, int32_t stride) {
  tfp_call *call = cross->call;
  const tfp_tensor *splits = call->inputs[input + stride];
  TRY(expect_rank(call, input, "ragged values", 1, 1));
  TRY(expect_rank(call, input + stride, "row splits", 1, 1));
  TRY(check_splits(call, splits, call->inputs[input]->count));
  struct column *column;
  TRY(add_column(cross, call->inputs[input], splits->count - 1, &column));
  for (int64_t row = 0; row < splits->count; row++) {
    column->splits[row] = index_at(splits, row);
  }
  return TFP_OK;
}

/* `keyed` may be NULL. SparseCrossHashed hashes the low half of an integer, except in a dense
 * column without `keyed`; otherwise an integer is its own hash. */
static tfp_code hash_column(const struct cross *cross, struct column *column,
                            struct keyed_hash *keyed) {
  const tfp_tensor *values = column->values;
  column->hashes = zeroed_array(cross->call, values->count, sizeof *column->hashes);
  if (column->hashes == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  bool is_text = values->dtype == TFP_STRING;
  for (int64_t i = 0; i < values->count; i++) {
    tfp_bytes bytes =
        is_text ? string_at(values, i) : (tfp_bytes){element_at(values, i), sizeof(int32_t)};
    if (keyed != NULL) {
      TRY(keyed_hash_of(keyed, bytes, &column->hashes[i], cross->call->status));
    } else if (is_text || (!cross->has_key && column->is_sparse)) {
      column->hashes[i] = fingerprint(bytes);
    } else {
      column->hashes[i] = (uint64_t)index_at(values, i);
    }
  }
  return TFP_OK;
}

/* It stops at INT64_MAX, which is too many to allocate. */
static int64_t crosses_in(const struct cross *cross, int64_t row) {
  int64_t count = 1;
  for (int32_t i = 0; i < cross->column_count; i++) {
    const int64_t *splits = cross->columns[i].splits;
    if (__builtin_mul_overflow(count, splits[row + 1] - splits[row], &count)) {
      count = INT64_MAX;
    }
  }
  return count;
}

/* The last column moves fastest. */
static void choose(struct cross *cross, int64_t row, int64_t combination) {
  for (int32_t i = cross->column_count - 1; i >= 0; i--) {
    struct column *column = &cross->columns[i];
    int64_t length = column->splits[row + 1] - column->splits[row];
    column->chosen = column->splits[row] + combination % length;
    combination /= length;
  }
}

static int64_t chosen_bucket(const struct cross *cross) {
  uint64_t hash = cross->key;
  for (int32_t i = 0; i < cross->column_count; i++) {
    uint64_t part = cross->columns[i].hashes[cross->columns[i].chosen];
    hash = i == 0 && !cross->has_key ? part : fingerprint_pair(hash, part);
  }
  return (int64_t)(hash % (uint64_t)(cross->bucket_count > 0 ? cross->bucket_count : INT64_MAX));
}

static void add_chosen_text(const struct cross *cross, struct buffer *out) {
  for (int32_t i = 0; i < cross->column_count; i++) {
    const struct column *column = &cross->columns[i];
    buffer_append(out, cross->separator.data, i == 0 ? 0 : cross->separator.size);
    if (column->values->dtype == TFP_STRING) {
      buffer_add(out, string_at(column->values, column->chosen));
    } else {
      buffer_format(out, "%" PRId64, index_at(column->values, column->chosen));
    }
  }
}

static tfp_code output_values(struct cross *cross, int32_t output, struct keyed_hash *keyed) {
  tfp_call *call = cross->call;
  bool is_hashed = call->outputs[output]->dtype == TFP_INT64;
  for (int32_t i = 0; is_hashed && i < cross->column_count; i++) {
    TRY(hash_column(cross, &cross->columns[i], keyed));
  }
  int64_t total = 0;
  for (int64_t row = 0; row < cross->row_count; row++) {
    total += min_i64(crosses_in(cross, row), INT64_MAX - total);
  }
  TRY(make_vector(call, output, total));
  struct buffer text = {call};
  int64_t next = 0;
  for (int64_t row = 0; row < cross->row_count; row++) {
    int64_t count = crosses_in(cross, row);
    for (int64_t i = 0; i < count; i++, next++) {
      choose(cross, row, i);
      if (is_hashed) {
        index_set(call->outputs[output], next, chosen_bucket(cross));
      } else {
        add_chosen_text(cross, &text);
        TRY(buffer_store(&text, call->outputs[output], next));
      }
    }
  }
  return TFP_OK;
}

static tfp_code output_sparse(struct cross *cross, struct keyed_hash *keyed) {
  tfp_call *call = cross->call;
  TRY(output_values(cross, 1, keyed));
  TRY(make_output(call, 0, 2, (int64_t[]){call->outputs[1]->count, 2}));
  int64_t *indices = call->outputs[0]->data;
  int64_t shape[2] = {cross->row_count, 0};
  for (int64_t row = 0; row < cross->row_count; row++) {
    int64_t count = crosses_in(cross, row);
    shape[1] = max_i64(shape[1], count);
    for (int64_t i = 0; i < count; i++) {
      *indices++ = row;
      *indices++ = i;
    }
  }
  memcpy(call->outputs[2]->data, shape, sizeof shape);
  return TFP_OK;
}

static int32_t list_length(const tfp_call *call, const char *name) {
  return attr_of(call->attrs, name)->count;
}

static tfp_code check_lengths(tfp_call *call, int64_t count, const char *list) {
  if (count != list_length(call, list)) {
    return INVALID(call, "%s must have %" PRId64 " entries, but has %d", list, count,
                   list_length(call, list));
  }
  return TFP_OK;
}

static tfp_code read_sparse_and_dense(tfp_call *call, struct cross *cross) {
  int32_t sparse_count = list_length(call, "sparse_types");
  TRY(check_lengths(call, attr_int(call->attrs, "N"), "sparse_types"));
  TRY(start_cross(call, cross));
  for (int32_t i = 0; i < sparse_count; i++) {
    TRY(add_sparse(cross, i, sparse_count));
  }
  for (int32_t i = 0; i < list_length(call, "dense_types"); i++) {
    TRY(add_dense(cross, 3 * sparse_count + i));
  }
  return TFP_OK;
}

static tfp_code run_cross(tfp_call *call) {
  struct cross cross;
  TRY(read_sparse_and_dense(call, &cross));
  return output_sparse(&cross, NULL);
}

static tfp_code run_cross_v2(tfp_call *call) {
  struct cross cross;
  TRY(read_sparse_and_dense(call, &cross));
  TRY(expect_rank(call, call->input_count - 1, "sep", 0, 0));
  cross.separator = string_at(call->inputs[call->input_count - 1], 0);
  return output_sparse(&cross, NULL);
}

static tfp_code run_cross_hashed(tfp_call *call) {
  struct cross cross;
  TRY(read_sparse_and_dense(call, &cross));
  int32_t first = call->input_count - 3;
  TRY(expect_rank(call, first, "num_buckets", 0, 0));
  TRY(expect_rank(call, first + 1, "strong_hash", 0, 0));
  const tfp_tensor *salt = call->inputs[first + 2];
  if (salt->count != 2) {
    return INVALID(call, "salt must have 2 elements, but has shape %s", shape_text(salt).text);
  }
  cross.bucket_count = index_at(call->inputs[first], 0);
  if (!*(const bool *)call->inputs[first + 1]->data) {
    return output_sparse(&cross, NULL);
  }
  struct keyed_hash keyed;
  tfp_code code = keyed_hash_open(&keyed, salt->data, call->status);
  if (code == TFP_OK) {
    code = output_sparse(&cross, &keyed);
  }
  keyed_hash_close(&keyed);
  return code;
}

static tfp_code read_in_order(tfp_call *call, struct cross *cross) {
  int32_t ragged_count = list_length(call, "ragged_values_types");
  int32_t sparse_count = list_length(call, "sparse_values_types");
  int32_t dense_count = list_length(call, "dense_types");
  TRY(check_lengths(call, ragged_count, "ragged_splits_types"));
  TRY(check_lengths(call, attr_int(call->attrs, "Nsparse"), "sparse_values_types"));
  tfp_bytes order = attr_bytes(call->attrs, "input_order");
  int32_t ragged = 0;
  int32_t sparse = 0;
  int32_t dense = 0;
  bool fits = (int64_t)order.size == ragged_count + sparse_count + dense_count;
  for (uint64_t i = 0; fits && i < order.size; i++) {
    if (order.data[i] == 'R' && ragged < ragged_count) {
      TRY(add_ragged(cross, ragged++, ragged_count));
    } else if (order.data[i] == 'S' && sparse < sparse_count) {
      TRY(add_sparse(cross, 2 * ragged_count + sparse++, sparse_count));
    } else if (order.data[i] == 'D' && dense < dense_count) {
      TRY(add_dense(cross, call->input_count - dense_count + dense++));
    } else {
      fits = false;
    }
  }
  if (!fits) {
    return INVALID(call, "input_order '%.*s' must have %d R, %d S and %d D", SHOWN(order),
                   ragged_count, sparse_count, dense_count);
  }
  return TFP_OK;
}

static tfp_code run_ragged_cross(tfp_call *call) {
  struct cross cross;
  TRY(start_cross(call, &cross));
  TRY(read_in_order(call, &cross));
  TRY(output_values(&cross, 0, NULL));
  TRY(check_splits_type(call, call->outputs[1]->dtype, call->outputs[0]->count));
  TRY(make_vector(call, 1, cross.row_count + 1));
  int64_t total = 0;
  index_set(call->outputs[1], 0, 0);
  for (int64_t row = 0; row < cross.row_count; row++) {
    total += crosses_in(&cross, row);
    index_set(call->outputs[1], row + 1, total);
  }
  return TFP_OK;
}

static tfp_code infer_ragged_cross(tfp_call *call) {
  TRY(set_vector_shape(call, 0, TFP_UNKNOWN_SIZE));
  return set_vector_shape(call, 1, TFP_UNKNOWN_SIZE);
}

#define COLUMNS                                                                                    \
  "indices: N * int64; values: sparse_types; shapes: N * int64; dense_inputs: dense_types"
#define CROSSES(type) "output_indices: int64; output_values: " type "; output_shape: int64"
#define FEATURES "list({int64, string}) >= 0"
#define COLUMN_TYPES "sparse_types: " FEATURES "; dense_types: " FEATURES
#define HASHING "hashed_output: bool; num_buckets: int >= 0; hash_key: int; "

static const struct cpu_op rows[] = {
    {CPU_OP("SparseCross", COLUMNS, CROSSES("out_type"),
            "N: int >= 0; " HASHING COLUMN_TYPES
            "; out_type: {int64, string}; internal_type: {int64, string}"),
     .op.infer = infer_sparse_matrix, .kernel.run = run_cross},
    {CPU_OP("SparseCrossV2", COLUMNS "; sep: string", CROSSES("string"),
            "N: int >= 0; " COLUMN_TYPES),
     .op.infer = infer_sparse_matrix, .kernel.run = run_cross_v2},
    {CPU_OP("SparseCrossHashed", COLUMNS "; num_buckets: int64; strong_hash: bool; salt: int64",
            CROSSES("int64"), "N: int >= 0; " COLUMN_TYPES),
     .op.infer = infer_sparse_matrix, .kernel.run = run_cross_hashed},
    {CPU_OP("RaggedCross",
            "ragged_values: ragged_values_types; ragged_row_splits: ragged_splits_types; "
            "sparse_indices: Nsparse * int64; sparse_values: sparse_values_types; "
            "sparse_shape: Nsparse * int64; dense_inputs: dense_types",
            "output_values: out_values_type; output_row_splits: out_row_splits_type",
            "Nsparse: int >= 0; input_order: string; " HASHING "ragged_values_types: " FEATURES
            "; ragged_splits_types: list({int32, int64}) >= 0; sparse_values_types: " FEATURES
            "; dense_types: " FEATURES "; out_values_type: {int64, string}; "
            "out_row_splits_type: {int32, int64}"),
     .op.infer = infer_ragged_cross, .kernel.run = run_ragged_cross},
};

const struct op_rows cross_rows = {rows, COUNT_OF(rows)};
