/* Tables from text files. docs/plugins/lookup.md says how lines are read, and why. */
#include "lookup/table.h"
#include "sdk/strings/files.h"
#include "sdk/strings/numerals.h"

enum { WHOLE_LINE = -2, LINE_NUMBER = -1, ALL_LINES = -1 };

static const char byte_order_mark[] = "\xef\xbb\xbf";

struct vocabulary {
  tfp_call *call;
  char *uri;
  char delimiter;
  int64_t offset;
  int64_t wanted_lines;
  /* Of the key and of the value: the column, and a scalar to read it into. */
  int64_t columns[2];
  tfp_tensor *cells[2];
  int64_t line_count;
  struct buffer scratch;
  struct store store;
};

static tfp_code check_column(tfp_call *call, const char *what, int64_t column, tfp_dtype dtype) {
  uint64_t allowed = INDEX_TYPES | TYPE(STRING);
  if (column != WHOLE_LINE) {
    allowed = column == LINE_NUMBER ? TYPE(INT64) : allowed | TYPE(FLOAT) | TYPE(DOUBLE);
  }
  if ((allowed & TFP_TYPE_BIT(dtype)) == 0) {
    return INVALID(call, "%s %" PRId64 " cannot give elements of type %s", what, column,
                   host->tensor->dtype_name(dtype));
  }
  return TFP_OK;
}

static tfp_code cut_column(const struct vocabulary *file, int64_t column, tfp_bytes *text) {
  for (int64_t i = 0; i <= column; i++) {
    uint64_t end = bytes_find(*text, (tfp_bytes){&file->delimiter, 1});
    if (i < column && end == text->size) {
      return INVALID(file->call, "it has %" PRId64 " columns, but needs %" PRId64, i + 1,
                     column + 1);
    }
    *text = i < column ? bytes_from(*text, end + 1) : bytes_part(*text, 0, end);
  }
  return TFP_OK;
}

static tfp_code read_cell(struct vocabulary *file, tfp_bytes text, int64_t column,
                          const tfp_tensor *cell) {
  if (column == LINE_NUMBER) {
    *(uint64_t *)cell->data = (uint64_t)file->line_count + (uint64_t)file->offset;
    return TFP_OK;
  }
  TRY(cut_column(file, column, &text));
  bool has_mark = file->line_count == 0 && column <= 0 && bytes_start_with(text, byte_order_mark);
  if (cell->dtype == TFP_STRING) {
    if (has_mark) {
      host->log(TFP_LOG_WARNING,
                "%s starts with a byte order mark, which counts as part of its first word, as it "
                "does in TensorFlow",
                file->uri);
    }
    return string_set(file->call, cell, 0, text);
  }
  text = bytes_from(text, has_mark ? strlen(byte_order_mark) : 0);
  if (!parse_number(text, cell->dtype, cell->data, &file->scratch)) {
    TRY(buffer_check(&file->scratch));
    return INVALID(file->call, "'%.*s' is not a valid %s", SHOWN(text),
                   host->tensor->dtype_name(cell->dtype));
  }
  if (cell->dtype == TFP_INT32) {
    /* TensorFlow does this for no other type. */
    *(uint32_t *)cell->data += (uint32_t)file->offset;
  }
  return TFP_OK;
}

static tfp_code read_line(struct vocabulary *file, tfp_bytes line) {
  if (line.size == 0) {
    return INVALID(file->call, "it is empty, which leaves the numbers of later lines in doubt");
  }
  TRY(read_cell(file, line, file->columns[0], file->cells[0]));
  TRY(read_cell(file, line, file->columns[1], file->cells[1]));
  return add_fixed_entry(file->call, &file->store, file->cells[0]->data, file->cells[1]->data);
}

/* Without carriage returns, wherever they stand, and without the line ends at its end. */
static tfp_bytes tidy(struct buffer *contents) {
  uint64_t size = 0;
  for (uint64_t i = 0; i < contents->size; i++) {
    contents->data[size] = contents->data[i];
    size += contents->data[i] != '\r';
  }
  while (size > 0 && contents->data[size - 1] == '\n') {
    size--;
  }
  contents->size = size;
  return buffer_bytes(contents);
}

static tfp_code read_lines(struct vocabulary *file) {
  tfp_call *call = file->call;
  struct buffer contents = {call};
  TRY(read_whole(file->uri, &contents));
  tfp_bytes rest = tidy(&contents);
  if ((bytes_start_with(rest, "\xff\xfe") || bytes_start_with(rest, "\xfe\xff")) &&
      memchr(rest.data, '\0', rest.size) != NULL) {
    return INVALID(call, "%s is UTF-16 text; save it as UTF-8", file->uri);
  }
  for (; rest.size > 0 && file->line_count != file->wanted_lines; file->line_count++) {
    uint64_t end = bytes_find(rest, bytes_of("\n"));
    tfp_code code = read_line(file, bytes_part(rest, 0, end));
    if (code != TFP_OK) {
      return host->fail(call->status, code, "%s, line %" PRId64 ": %s", file->uri,
                        file->line_count + 1, host->status_message(call->status));
    }
    rest = bytes_from(rest, end + (end < rest.size));
  }
  if (file->wanted_lines != ALL_LINES && file->line_count != file->wanted_lines) {
    return INVALID(call, "%s has %" PRId64 " lines, but vocab_size is %" PRId64, file->uri,
                   file->line_count, file->wanted_lines);
  }
  if (file->line_count == 0) {
    return FAIL(call->status, TFP_OUT_OF_RANGE, "%s gives no entries", file->uri);
  }
  return TFP_OK;
}

static tfp_code load(struct vocabulary *file, struct table *table) {
  tfp_call *call = file->call;
  TRY(check_column(call, "key_index", file->columns[0], table->key.dtype));
  TRY(check_column(call, "value_index", file->columns[1], table->value.dtype));
  TRY(host->tensor->create(table->key.dtype, 0, NULL, &file->cells[0], call->status));
  TRY(host->tensor->create(table->value.dtype, 0, NULL, &file->cells[1], call->status));
  TRY(file_name(call, string_at(call->inputs[1], 0), &file->uri));
  if (file->uri[0] == '\0') {
    return INVALID(call, "filename is empty");
  }
  TRY(read_lines(file));
  int64_t count_held;
  table_install(table, &file->store, &count_held);
  return TFP_OK;
}

static tfp_code run_from_file(tfp_call *call) {
  struct table *table;
  TRY(table_of_input(call, &table));
  if (table->kind != TABLE_FIXED) {
    return INVALID(call, "a mutable table takes no initializer; insert or import its entries");
  }
  tfp_bytes delimiter = attr_bytes(call->attrs, "delimiter");
  if (delimiter.size != 1) {
    return INVALID(call, "delimiter must be one byte, but is '%s'", delimiter.data);
  }
  struct vocabulary file = {
      .call = call,
      .delimiter = delimiter.data[0],
      .offset = attr_int(call->attrs, "offset"),
      .wanted_lines = attr_int(call->attrs, "vocab_size"),
      .columns = {attr_int(call->attrs, "key_index"), attr_int(call->attrs, "value_index")},
      .scratch = {call},
      .store = empty_store(table),
  };
  tfp_code code = load(&file, table);
  store_clear(&file.store);
  host->tensor->release(file.cells[0]);
  host->tensor->release(file.cells[1]);
  return code;
}

static tfp_code infer_from_file(tfp_call *call) {
  TRY(infer_handle_input(call));
  return expect_rank(call, 1, "filename", 0, 0);
}

static const char attrs[] = "key_index: int >= -2; value_index: int >= -2; "
                            "vocab_size: int >= -1 = -1; delimiter: string = '\t'; offset: int = 0";

static const struct cpu_op rows[] = {
    {CPU_OP("InitializeTableFromTextFile", "table_handle: Ref(string); filename: string", NULL,
            attrs),
     .op.flags = TFP_OP_STATEFUL | TFP_OP_USES_FILES, .op.infer = infer_from_file,
     .kernel.run = run_from_file},
    {CPU_OP("InitializeTableFromTextFileV2", "table_handle: resource; filename: string", NULL,
            attrs),
     .op.flags = TFP_OP_STATEFUL | TFP_OP_USES_FILES, .op.infer = infer_from_file,
     .kernel.run = run_from_file},
};

const struct op_rows vocabulary_rows = {rows, COUNT_OF(rows)};
