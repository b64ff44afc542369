/* DecodeCSV: each string is one record, as in RFC 4180. */
#include "sdk/strings/numerals.h"

struct record {
  tfp_call *call;
  char delimiter;
  bool has_quotes;
  tfp_bytes absent;
  const tfp_attr *selected;

  int64_t index;
  tfp_bytes text;
  uint64_t at;
  struct buffer unquoted;
  struct buffer scratch;
};

static bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}

static tfp_code take_plain(struct record *record, tfp_bytes *field) {
  tfp_bytes text = record->text;
  uint64_t start = record->at;
  for (; record->at < text.size && text.data[record->at] != record->delimiter; record->at++) {
    char c = text.data[record->at];
    if (is_line_end(c) || (c == '"' && record->has_quotes)) {
      return INVALID(record->call, "a field with a %s must be quoted",
                     c == '"' ? "quote" : "CR or LF");
    }
  }
  *field = bytes_part(text, start, record->at++);
  return TFP_OK;
}

static tfp_code take_quoted(struct record *record, tfp_bytes *field) {
  record->unquoted.size = 0;
  for (;;) {
    tfp_bytes rest = bytes_from(record->text, record->at + 1);
    uint64_t quote = bytes_find(rest, bytes_of("\""));
    if (quote == rest.size) {
      return INVALID(record->call, "a quoted field does not end");
    }
    buffer_add(&record->unquoted, bytes_part(rest, 0, quote));
    record->at += quote + 2;
    if (quote + 1 == rest.size || rest.data[quote + 1] == record->delimiter) {
      record->at++;
      *field = buffer_bytes(&record->unquoted);
      return buffer_check(&record->unquoted);
    }
    if (rest.data[quote + 1] != '"') {
      return INVALID(record->call, "a quote inside a quoted field must be doubled");
    }
    buffer_add_byte(&record->unquoted, '"');
  }
}

/* `field` gets NULL data after the last one. */
static tfp_code take_field(struct record *record, tfp_bytes *field) {
  tfp_bytes text = record->text;
  while (record->at < text.size && is_line_end(text.data[record->at])) {
    record->at++;
  }
  *field = (tfp_bytes){0};
  if (record->at < text.size) {
    bool is_quoted = record->has_quotes && text.data[record->at] == '"';
    return is_quoted ? take_quoted(record, field) : take_plain(record, field);
  }
  if (record->at++ == text.size && text.size > 0 && text.data[text.size - 1] == record->delimiter) {
    *field = bytes_of("");
  }
  return TFP_OK;
}

static tfp_code store_field(struct record *record, int32_t output, tfp_bytes field) {
  tfp_call *call = record->call;
  const tfp_tensor *to = call->outputs[output];
  const tfp_tensor *fallback = call->inputs[1 + output];
  if (field.size == 0 || bytes_equal(field, record->absent)) {
    if (fallback->count == 0) {
      return INVALID(call, "field %d is required, but missing", output);
    }
    return host->tensor->copy_elements(to->dtype, element_at(to, record->index), fallback->data, 1,
                                       call->status);
  }
  if (to->dtype == TFP_STRING) {
    return string_set(call, to, record->index, field);
  }
  if (!parse_number(field, to->dtype, element_at(to, record->index), &record->scratch)) {
    TRY(buffer_check(&record->scratch));
    return INVALID(call, "field %d, '%.*s', is not a valid %s", output, SHOWN(field),
                   host->tensor->dtype_name(to->dtype));
  }
  return TFP_OK;
}

static tfp_code read_record(struct record *record) {
  int32_t wanted = record->call->output_count;
  bool selects = record->selected->count > 0;
  int64_t count = 0;
  for (int64_t column = 0; !selects || count < wanted; column++) {
    tfp_bytes field;
    TRY(take_field(record, &field));
    if (field.data == NULL) {
      break;
    }
    if (!selects || record->selected->ints[count] == column) {
      TRY(count < wanted ? store_field(record, (int32_t)count, field) : TFP_OK);
      count++;
    }
  }
  return count == wanted
             ? TFP_OK
             : INVALID(record->call, "it has %" PRId64 " fields, but needs %d", count, wanted);
}

static tfp_code run_csv(tfp_call *call) {
  struct record record = {.call = call,
                          .delimiter = attr_string(call->attrs, "field_delim")[0],
                          .has_quotes = attr_int(call->attrs, "use_quote_delim") != 0,
                          .absent = attr_bytes(call->attrs, "na_value"),
                          .selected = attr_of(call->attrs, "select_cols"),
                          .unquoted = {call},
                          .scratch = {call}};
  for (; record.index < call->inputs[0]->count; record.index++) {
    record.text = string_at(call->inputs[0], record.index);
    record.at = 0;
    tfp_code code = read_record(&record);
    if (code != TFP_OK) {
      return host->fail(call->status, code, "record %" PRId64 ": %s", record.index,
                        host->status_message(call->status));
    }
  }
  return TFP_OK;
}

static tfp_code infer_csv(tfp_call *call) {
  tfp_bytes delimiter = attr_bytes(call->attrs, "field_delim");
  if (delimiter.size != 1) {
    return INVALID(call, "field_delim must be one byte, but is '%.*s'", SHOWN(delimiter));
  }
  const tfp_attr *selected = attr_of(call->attrs, "select_cols");
  for (int32_t i = 0; i < selected->count; i++) {
    if (selected->count != call->output_count ||
        selected->ints[i] <= (i == 0 ? -1 : selected->ints[i - 1])) {
      return INVALID(call, "select_cols must be %d rising column numbers", call->output_count);
    }
  }
  for (int32_t i = 0; i < call->output_count; i++) {
    TRY(expect_rank(call, 1 + i, "a default", 0, 1));
    if (call->inputs[1 + i]->count > 1) {
      return INVALID(call, "default %d has %" PRId64 " values", i, call->inputs[1 + i]->count);
    }
    TRY(host->call->set_shape(call, i, call->inputs[0]->rank, call->inputs[0]->dims));
  }
  return TFP_OK;
}

static const struct cpu_op rows[] = {
    {CPU_OP("DecodeCSV", "records: string; record_defaults: OUT_TYPE", "output: OUT_TYPE",
            "OUT_TYPE: list({float, double, int32, int64, string}) >= 1; "
            "field_delim: string = ','; use_quote_delim: bool = true; na_value: string = ''; "
            "select_cols: list(int) = []"),
     .op.infer = infer_csv, .kernel.run = run_csv},
};

const struct op_rows csv_rows = {rows, COUNT_OF(rows)};
