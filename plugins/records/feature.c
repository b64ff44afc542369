#include "records/feature.h"

#include "records/wire.h"

enum { BYTES_LIST = 1, FLOAT_LIST = 2, INT64_LIST = 3, REPEATED_FIELD = 1, NO_LIST = -1 };
enum { MOST_OUTER_AXES = 2 };

/* A Feature message: that of an example, or of one step of it. */
struct cell {
  tfp_bytes message;
  int64_t example;
  int64_t step;
  int64_t count; /* of its values, or NO_LIST */
};

struct column {
  tfp_call *call;
  const struct feature *feature;
  struct batch batch;
  struct cell *cells;
  int64_t cell_count;
  int64_t value_count;
  int64_t most_steps;
  int64_t most_values;
};

static int32_t output_of(const struct feature *feature, int32_t part) {
  return feature->first_output + part * feature->output_stride;
}

static tfp_code blame(const struct column *column, int64_t example) {
  return INVALID(column->call, "feature '%.*s' of example %" PRId64 " %s",
                 SHOWN(column->feature->key), example, host->status_message(column->call->status));
}

/* Counts the values of one field, and stores them from element `first` on if `to` is not NULL. */
static tfp_code read_field(const struct column *column, const struct fields *field,
                           const tfp_tensor *to, int64_t first, int64_t *count) {
  tfp_bytes bytes = field->bytes;
  tfp_dtype dtype = column->feature->dtype;
  bool is_packed = field->type == WIRE_BYTES;
  if (dtype == TFP_STRING && is_packed) {
    ++*count;
    return to == NULL ? TFP_OK : string_set(column->call, to, first, bytes);
  }
  if (dtype == TFP_FLOAT && (is_packed || field->type == WIRE_FIXED32) &&
      bytes.size % sizeof(float) == 0) {
    *count += (int64_t)(bytes.size / sizeof(float));
    if (to != NULL && bytes.size > 0) {
      memcpy((float *)to->data + first, bytes.data, bytes.size);
    }
    return TFP_OK;
  }
  bool has_integers = dtype == TFP_INT64 && (is_packed || field->type == WIRE_VARINT);
  for (uint64_t value; has_integers && take_varint(&bytes, &value); ++*count) {
    if (to != NULL) {
      ((uint64_t *)to->data)[first++] = value;
    }
  }
  return has_integers && bytes.size == 0 ? TFP_OK : INVALID(column->call, "is malformed");
}

/* Sets the cell's count. Otherwise like read_field. */
static tfp_code read_cell(const struct column *column, struct cell *cell, const tfp_tensor *to,
                          int64_t first) {
  static const tfp_dtype list_types[] = {
      [BYTES_LIST] = TFP_STRING, [FLOAT_LIST] = TFP_FLOAT, [INT64_LIST] = TFP_INT64};
  cell->count = NO_LIST;
  if (cell->message.size == 0) {
    return TFP_OK;
  }
  struct fields kind = {cell->message};
  if (!next_field(&kind) || kind.type != WIRE_BYTES || kind.number < BYTES_LIST ||
      kind.number > INT64_LIST) {
    return INVALID(column->call, "is malformed");
  }
  if (list_types[kind.number] != column->feature->dtype) {
    return INVALID(column->call, "holds %s, not %s",
                   host->tensor->dtype_name(list_types[kind.number]),
                   host->tensor->dtype_name(column->feature->dtype));
  }
  cell->count = 0;
  struct fields list = {kind.bytes};
  while (next_field(&list)) {
    if (list.number == REPEATED_FIELD) {
      TRY(read_field(column, &list, to, first + cell->count, &cell->count));
    }
  }
  return list.is_malformed ? INVALID(column->call, "is malformed") : TFP_OK;
}

static tfp_code add_cell(struct column *column, struct cell cell, struct buffer *cells) {
  if (read_cell(column, &cell, NULL, 0) != TFP_OK) {
    return blame(column, cell.example);
  }
  buffer_append(cells, &cell, sizeof cell);
  column->cell_count++;
  column->value_count += max_i64(cell.count, 0);
  column->most_values = max_i64(column->most_values, cell.count);
  column->most_steps = max_i64(column->most_steps, cell.step + 1);
  return TFP_OK;
}

static tfp_code add_steps(struct column *column, int64_t example, struct buffer *cells) {
  const struct feature *feature = column->feature;
  struct fields steps = {feature->messages[example]};
  if (steps.rest.data == NULL && feature->layout == LAYOUT_DENSE && !feature->may_be_missing) {
    host->fail(column->call->status, TFP_INVALID_ARGUMENT, "is required, but missing");
    return blame(column, example);
  }
  for (int64_t step = 0; next_part(&steps, REPEATED_FIELD); step++) {
    TRY(add_cell(column, (struct cell){steps.bytes, example, step}, cells));
  }
  if (steps.is_malformed) {
    host->fail(column->call->status, TFP_INVALID_ARGUMENT, "is malformed");
    return blame(column, example);
  }
  return TFP_OK;
}

static tfp_code measure(struct column *column) {
  struct buffer cells = {column->call};
  for (int64_t i = 0; i < column->batch.size; i++) {
    TRY(column->feature->is_list
            ? add_steps(column, i, &cells)
            : add_cell(column, (struct cell){column->feature->messages[i], i}, &cells));
  }
  column->cells = (struct cell *)(void *)cells.data;
  return buffer_check(&cells);
}

/* Writes those of an example and a step that the outputs have an axis for, and counts them. */
static int32_t put_outer(const struct feature *feature, struct batch batch, int64_t example,
                         int64_t step, int64_t *to) {
  int32_t count = 0;
  if (batch.rank > 0) {
    to[count++] = example;
  }
  if (feature->is_list) {
    to[count++] = step;
  }
  return count;
}

static tfp_code output_values(const struct column *column, int32_t output) {
  TRY(make_vector(column->call, output, column->value_count));
  int64_t first = 0;
  for (int64_t i = 0; i < column->cell_count; i++) {
    TRY(read_cell(column, &column->cells[i], column->call->outputs[output], first));
    first += max_i64(column->cells[i].count, 0);
  }
  return TFP_OK;
}

static tfp_code output_sparse(const struct column *column) {
  tfp_call *call = column->call;
  const struct feature *feature = column->feature;
  int64_t *shape = call->outputs[output_of(feature, 2)]->data;
  int32_t outer = put_outer(feature, column->batch, column->batch.size, column->most_steps, shape);
  shape[outer] = column->most_values;
  TRY(make_output(call, output_of(feature, 0), 2, (int64_t[]){column->value_count, outer + 1}));
  int64_t *indices = call->outputs[output_of(feature, 0)]->data;
  for (int64_t i = 0; i < column->cell_count; i++) {
    const struct cell *cell = &column->cells[i];
    for (int64_t value = 0; value < cell->count; value++) {
      indices += put_outer(feature, column->batch, cell->example, cell->step, indices);
      *indices++ = value;
    }
  }
  return output_values(column, output_of(feature, 1));
}

/* The number of cells of each example: as it is, or summed up as row splits. */
static void write_steps(const struct column *column, const tfp_tensor *to, bool as_splits) {
  int64_t end = 0;
  for (int64_t example = 0; example < column->batch.size; example++) {
    int64_t start = end;
    while (end < column->cell_count && column->cells[end].example == example) {
      end++;
    }
    index_set(to, example + as_splits, as_splits ? end : end - start);
  }
}

static tfp_code output_ragged(const struct column *column) {
  tfp_call *call = column->call;
  const struct feature *feature = column->feature;
  int32_t output = output_of(feature, feature->is_list ? 2 : 1);
  if (column->batch.omits_splits) {
    TRY(make_vector(call, output, 0));
    return output_values(column, output_of(feature, 0));
  }
  TRY(check_splits_type(call, call->outputs[output]->dtype,
                        max_i64(column->value_count, column->cell_count)));
  TRY(make_vector(call, output, column->cell_count + 1));
  const tfp_tensor *splits = call->outputs[output];
  index_set(splits, 0, 0);
  for (int64_t i = 0; i < column->cell_count; i++) {
    index_set(splits, i + 1, index_at(splits, i) + max_i64(column->cells[i].count, 0));
  }
  if (feature->is_list) {
    index_set(call->outputs[output_of(feature, 1)], 0, 0);
    write_steps(column, call->outputs[output_of(feature, 1)], true);
  }
  return output_values(column, output_of(feature, 0));
}

static bool is_padded(const struct feature *feature) {
  return feature->shape.rank > 0 && feature->shape.dims[0] == TFP_UNKNOWN_SIZE;
}

/* The number of elements in the part of the shape that is known. */
static int64_t block_size(const struct feature *feature) {
  int64_t size = 1;
  for (int32_t i = is_padded(feature); i < feature->shape.rank; i++) {
    if (__builtin_mul_overflow(size, feature->shape.dims[i], &size)) {
      size = INT64_MAX;
    }
  }
  return size;
}

static int32_t dense_dims(const struct feature *feature, struct batch batch, int64_t steps,
                          int64_t blocks, int64_t *dims) {
  int32_t rank = put_outer(feature, batch, batch.size, steps, dims);
  for (int32_t i = 0; i < feature->shape.rank; i++) {
    dims[rank++] = i == 0 && is_padded(feature) ? blocks : feature->shape.dims[i];
  }
  return rank;
}

static tfp_code check_count(const struct column *column, const struct cell *cell) {
  const struct feature *feature = column->feature;
  int64_t block = block_size(feature);
  int64_t count = max_i64(cell->count, 0);
  if (cell->count == NO_LIST && feature->fallback != NULL) {
    bool has_fallback = feature->fallback->count > 0;
    return has_fallback ? TFP_OK : INVALID(column->call, "is required, but missing");
  }
  if (is_padded(feature) && block > 0 ? count % block != 0 : count != block) {
    return INVALID(column->call, "has %" PRId64 " values, which do not fill shape %s", count,
                   dims_text(feature->shape.rank, feature->shape.dims).text);
  }
  return TFP_OK;
}

/* Fills the rest of a cell's place with the default, over and over. */
static tfp_code pad(const struct column *column, const tfp_tensor *to, int64_t start, int64_t end) {
  const tfp_tensor *fallback = column->feature->fallback;
  for (int64_t at = start; fallback != NULL && at < end; at += fallback->count) {
    TRY(host->tensor->copy_elements(to->dtype, element_at(to, at), fallback->data, fallback->count,
                                    column->call->status));
  }
  return TFP_OK;
}

static tfp_code output_dense(const struct column *column) {
  tfp_call *call = column->call;
  const struct feature *feature = column->feature;
  for (int64_t i = 0; i < column->cell_count; i++) {
    if (check_count(column, &column->cells[i]) != TFP_OK) {
      return blame(column, column->cells[i].example);
    }
  }
  int64_t block = block_size(feature);
  int64_t dims[TFP_MAX_RANK + MOST_OUTER_AXES];
  int32_t rank = dense_dims(feature, column->batch, column->most_steps,
                            column->most_values / max_i64(block, 1), dims);
  TRY(make_output(call, output_of(feature, 0), rank, dims));
  const tfp_tensor *to = call->outputs[output_of(feature, 0)];
  if (feature->is_list && to->dtype != TFP_STRING && to->count > 0) {
    memset(to->data, 0, (size_t)(to->count * element_size(to)));
  }
  int64_t width = is_padded(feature) ? column->most_values : block;
  for (int64_t i = 0; i < column->cell_count; i++) {
    struct cell *cell = &column->cells[i];
    int64_t first = (cell->example * column->most_steps + cell->step) * width;
    TRY(read_cell(column, cell, to, first));
    TRY(pad(column, to, first + max_i64(cell->count, 0), first + width));
  }
  if (feature->has_lengths) {
    write_steps(column, call->outputs[output_of(feature, 1)], false);
  }
  return TFP_OK;
}

tfp_code output_feature(tfp_call *call, const struct feature *feature, struct batch batch) {
  static tfp_code (*const writers[])(const struct column *) = {[LAYOUT_SPARSE] = output_sparse,
                                                               [LAYOUT_DENSE] = output_dense,
                                                               [LAYOUT_RAGGED] = output_ragged};
  struct column column = {call, feature, batch};
  TRY(measure(&column));
  return writers[feature->layout](&column);
}

static tfp_code check_dense(tfp_call *call, const struct feature *feature) {
  tfp_shape shape = feature->shape;
  bool is_vague = shape.rank == TFP_UNKNOWN_SIZE || (feature->is_list && is_padded(feature));
  for (int32_t i = 1; i < shape.rank; i++) {
    is_vague = is_vague || shape.dims[i] == TFP_UNKNOWN_SIZE;
  }
  if (is_vague) {
    return INVALID(call, "too little is known of the dense shape %s",
                   dims_text(shape.rank, shape.dims).text);
  }
  const tfp_tensor *fallback = feature->fallback;
  if (fallback == NULL || fallback->count == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  if (is_padded(feature) ? fallback->count != 1
                         : fallback->count > 0 && !same_shape(shape_of(fallback), shape)) {
    return INVALID(call, "a default of shape %s does not suit the dense shape %s",
                   shape_text(fallback).text, dims_text(shape.rank, shape.dims).text);
  }
  return TFP_OK;
}

tfp_code infer_feature(tfp_call *call, const struct feature *feature, struct batch batch) {
  TRY(feature->layout == LAYOUT_DENSE ? check_dense(call, feature) : TFP_OK);
  if (batch.rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  if (feature->layout == LAYOUT_SPARSE) {
    int64_t rank = batch.rank + feature->is_list + 1;
    TRY(host->call->set_shape(call, output_of(feature, 0), 2, (int64_t[]){TFP_UNKNOWN_SIZE, rank}));
    TRY(set_vector_shape(call, output_of(feature, 1), TFP_UNKNOWN_SIZE));
    return set_vector_shape(call, output_of(feature, 2), rank);
  }
  if (feature->layout == LAYOUT_RAGGED) {
    TRY(set_vector_shape(call, output_of(feature, 0), TFP_UNKNOWN_SIZE));
    TRY(set_vector_shape(call, output_of(feature, 1),
                         batch.omits_splits ? 0 : batch.size + (batch.size != TFP_UNKNOWN_SIZE)));
    return feature->is_list ? set_vector_shape(call, output_of(feature, 2), TFP_UNKNOWN_SIZE)
                            : TFP_OK;
  }
  int64_t dims[TFP_MAX_RANK + MOST_OUTER_AXES];
  int32_t rank = dense_dims(feature, batch, TFP_UNKNOWN_SIZE, TFP_UNKNOWN_SIZE, dims);
  TRY(host->call->set_shape(call, output_of(feature, 0), rank, dims));
  return feature->has_lengths
             ? host->call->set_shape(call, output_of(feature, 1), batch.rank, &batch.size)
             : TFP_OK;
}
