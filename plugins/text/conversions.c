/* From numbers to text and back. */
#include "sdk/strings/numerals.h"
#include "sdk/strings/summary.h"

#include <stdio.h>

static tfp_code run_to_number(tfp_call *call) {
  const tfp_tensor *output = call->outputs[0];
  struct buffer scratch = {call};
  for (int64_t i = 0; i < output->count; i++) {
    tfp_bytes text = string_at(call->inputs[0], i);
    if (!parse_number(text, output->dtype, element_at(output, i), &scratch)) {
      TRY(buffer_check(&scratch));
      return INVALID(call, "'%.*s' is not a valid %s", SHOWN(text),
                     host->tensor->dtype_name(output->dtype));
    }
  }
  return TFP_OK;
}

/* The attributes of AsString, and the printf format that they amount to. */
struct style {
  int width;
  int precision;
  bool is_left_aligned;
  char format[16];
};

static tfp_code create_style(tfp_call *call) {
  enum { WIDEST = 1 << 20 };
  uint64_t type = TFP_TYPE_BIT(call->inputs[0]->dtype);
  bool is_real = (type & (FLOAT_TYPES | COMPLEX_TYPES)) != 0;
  bool scientific = attr_int(call->attrs, "scientific") != 0;
  bool shortest = attr_int(call->attrs, "shortest") != 0;
  int64_t width = max_i64(attr_int(call->attrs, "width"), 0);
  int64_t precision = max_i64(attr_int(call->attrs, "precision"), -1);
  tfp_bytes fill = attr_bytes(call->attrs, "fill");
  if (!is_real && (scientific || shortest || precision >= 0)) {
    return INVALID(call, "scientific, shortest and precision do not apply to %s",
                   host->tensor->dtype_name(call->inputs[0]->dtype));
  }
  if (scientific && shortest) {
    return INVALID(call, "scientific and shortest exclude each other");
  }
  if (fill.size > 1 || strchr(" +-0#", fill.data[0]) == NULL) {
    return INVALID(call, "fill must be empty or one of ' +-0#', but is '%.*s'", SHOWN(fill));
  }
  if (max_i64(width, precision) > WIDEST) {
    return INVALID(call, "width and precision must not exceed %d", WIDEST);
  }
  struct style *style = call_zeroed(call, sizeof *style);
  if (style == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  *style = (struct style){(int)width, (int)precision, fill.data[0] == '-'};
  const char *conversion = (type & UNSIGNED_TYPES) != 0 ? PRIu64 : PRId64;
  if (is_real) {
    conversion = shortest ? "g" : scientific ? "e" : "f";
  }
  snprintf(style->format, sizeof style->format, "%%%.1s*.*%s", fill.data, conversion);
  call->state = style;
  return TFP_OK;
}

/* create_style has made the format, from checked parts. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static void add_real(struct buffer *out, const struct style *style, const tfp_tensor *input,
                     int64_t index) {
  buffer_format(out, style->format, style->width, style->precision, real_at(input, index));
}

static void add_integer(struct buffer *out, const struct style *style, int64_t value) {
  buffer_format(out, style->format, style->width, style->precision, value);
}
#pragma GCC diagnostic pop

static void add_padded(struct buffer *out, const struct style *style, tfp_bytes text) {
  int padding = (int)max_i64(style->width - (int64_t)text.size, 0);
  buffer_format(out, "%*s", style->is_left_aligned ? 0 : padding, "");
  buffer_add(out, text);
  buffer_format(out, "%*s", style->is_left_aligned ? padding : 0, "");
}

static tfp_code run_as_string(tfp_call *call) {
  const struct style *style = call->state;
  const tfp_tensor *input = call->inputs[0];
  uint64_t type = TFP_TYPE_BIT(input->dtype);
  struct buffer out = {call};
  for (int64_t i = 0; i < input->count; i++) {
    if (type == TYPE(STRING)) {
      add_padded(&out, style, string_at(input, i));
    } else if (type == TYPE(BOOL)) {
      buffer_add_text(&out, index_at(input, i) != 0 ? "true" : "false");
    } else if ((type & COMPLEX_TYPES) != 0) {
      buffer_add_text(&out, "(");
      add_real(&out, style, input, 2 * i);
      buffer_add_text(&out, ",");
      add_real(&out, style, input, 2 * i + 1);
      buffer_add_text(&out, ")");
    } else if ((type & FLOAT_TYPES) != 0) {
      add_real(&out, style, input, i);
    } else {
      add_integer(&out, style, index_at(input, i));
    }
    TRY(buffer_store(&out, call->outputs[0], i));
  }
  return TFP_OK;
}

static tfp_code run_format(tfp_call *call) {
  tfp_bytes rest = attr_bytes(call->attrs, "template");
  tfp_bytes placeholder = attr_bytes(call->attrs, "placeholder");
  if (placeholder.size == 0) {
    return INVALID(call, "placeholder must not be empty");
  }
  struct buffer out = {call};
  int64_t count = 0;
  for (uint64_t end; (end = bytes_find(rest, placeholder)) < rest.size; count++) {
    buffer_add(&out, bytes_part(rest, 0, end));
    if (count < call->input_count) {
      summarize_ends(&out, call->inputs[count], attr_int(call->attrs, "summarize"));
    }
    rest = bytes_from(rest, end + placeholder.size);
  }
  if (count != call->input_count) {
    return INVALID(call, "template has %" PRId64 " placeholders for %d inputs", count,
                   call->input_count);
  }
  buffer_add(&out, rest);
  return buffer_store(&out, call->outputs[0], 0);
}

static const struct cpu_op rows[] = {
    {CPU_OP("StringToNumber", "string_tensor: string", "output: out_type",
            "out_type: {float, double, int32, int64, uint32, uint64} = DT_FLOAT"),
     .op.infer = infer_like_input, .kernel.run = run_to_number},
    {CPU_OP("AsString", "input: T", "output: string",
            "T: {realnumbertype, complex64, complex128, bool, variant, string}; "
            "precision: int = -1; scientific: bool = false; shortest: bool = false; "
            "width: int = -1; fill: string = ''"),
     .op.infer = infer_like_input, .kernel.types = NUMBER_TYPES | TYPE(BOOL) | TYPE(STRING),
     .kernel.create = create_style, .kernel.run = run_as_string},
    {CPU_OP("StringFormat", "inputs: T", "output: string",
            "T: list(type) >= 0; template: string = '%s'; placeholder: string = '%s'; "
            "summarize: int = 3"),
     .op.infer = infer_scalars, .kernel.run = run_format},
};

const struct op_rows conversion_rows = {rows, COUNT_OF(rows)};
