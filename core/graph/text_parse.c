#include "base/float_mode.h"
#include "graph/text_format.h"
#include "graph/text_scanner.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>

enum { LONGEST_WORD = 100 };

struct parser {
  struct text_scanner scanner;
  struct text *out;
  int depth;
};

static bool read_integer(const char *word, ProtobufCType type, int64_t *value) {
  bool is_unsigned = type == PROTOBUF_C_TYPE_UINT32 || type == PROTOBUF_C_TYPE_UINT64;
  char *end;
  errno = 0;
  *value = is_unsigned ? (int64_t)strtoull(word, &end, 0) : strtoll(word, &end, 0);
  bool fits = type == PROTOBUF_C_TYPE_INT64 || type == PROTOBUF_C_TYPE_UINT64 ||
              *value == (is_unsigned ? (int64_t)(uint32_t)*value : (int64_t)(int32_t)*value);
  return fits && errno == 0 && end != word && *end == '\0' && !(is_unsigned && word[0] == '-');
}

static bool put_real(struct text *out, const ProtobufCFieldDescriptor *field, const char *word) {
  char *end;
  if (field->type == PROTOBUF_C_TYPE_FLOAT) {
    wire_put_float(out, field->id, strtof(word, &end));
  } else {
    wire_put_double(out, field->id, strtod(word, &end));
  }
  return end != word && (*end == '\0' || strcasecmp(end, "f") == 0);
}

static bool put_word(struct text *out, const ProtobufCFieldDescriptor *field, const char *word) {
  if (field->type == PROTOBUF_C_TYPE_FLOAT || field->type == PROTOBUF_C_TYPE_DOUBLE) {
    return put_real(out, field, word);
  }
  const ProtobufCEnumValue *named =
      field->type == PROTOBUF_C_TYPE_ENUM
          ? protobuf_c_enum_descriptor_get_value_by_name(field->descriptor, word)
          : NULL;
  int64_t value = named != NULL ? named->value : strcasecmp(word, "true") == 0;
  bool is_truth = field->type == PROTOBUF_C_TYPE_BOOL && (value || strcasecmp(word, "false") == 0);
  bool is_valid = named != NULL || is_truth || read_integer(word, field->type, &value);
  wire_put_int(out, field->id, value);
  return is_valid;
}

static tfp_code parse_word(struct parser *parser, const ProtobufCFieldDescriptor *field) {
  tfp_bytes found = text_scan_word(&parser->scanner);
  char word[LONGEST_WORD + 1] = "";
  memcpy(word, found.data, found.size <= LONGEST_WORD ? found.size : 0);
  if (word[0] != '\0' && (field == NULL || put_word(parser->out, field, word))) {
    return TFP_OK;
  }
  parser->scanner.next = found.data;
  return text_scan_expected(&parser->scanner, "a value of the field's type");
}

static tfp_code parse_fields(struct parser *parser, const ProtobufCMessageDescriptor *type,
                             char closing);

static tfp_code parse_message(struct parser *parser, const ProtobufCMessageDescriptor *type) {
  bool has_braces = text_scan_take(&parser->scanner, '{');
  if (!has_braces && !text_scan_take(&parser->scanner, '<')) {
    return text_scan_expected(&parser->scanner, "{");
  }
  if (++parser->depth > MAX_TEXT_NESTING) {
    return text_scan_expected(&parser->scanner, "messages that nest at most 100 deep");
  }
  TRY(parse_fields(parser, type, has_braces ? '}' : '>'));
  parser->depth--;
  return TFP_OK;
}

static tfp_code skip_value(struct parser *parser) {
  if (text_scan_is_at_string(&parser->scanner)) {
    struct text ignored = {0};
    tfp_code code = text_scan_string(&parser->scanner, &ignored);
    text_free(&ignored);
    return code;
  }
  char next = text_scan_peek(&parser->scanner);
  return next == '{' || next == '<' ? parse_message(parser, &named__skipped__descriptor)
                                    : parse_word(parser, NULL);
}

static tfp_code parse_value(struct parser *parser, const ProtobufCFieldDescriptor *field) {
  if (field == NULL || field->descriptor == &named__skipped__descriptor) {
    return skip_value(parser);
  }
  bool is_message = field->type == PROTOBUF_C_TYPE_MESSAGE;
  if (!is_message && field->type != PROTOBUF_C_TYPE_STRING &&
      field->type != PROTOBUF_C_TYPE_BYTES) {
    return parse_word(parser, field);
  }
  size_t mark = wire_begin(parser->out, field->id);
  TRY(is_message ? parse_message(parser, field->descriptor)
                 : text_scan_string(&parser->scanner, parser->out));
  wire_end(parser->out, mark);
  return TFP_OK;
}

static tfp_code parse_list(struct parser *parser, const ProtobufCFieldDescriptor *field) {
  for (bool is_first = true; !text_scan_take(&parser->scanner, ']'); is_first = false) {
    if (!is_first && !text_scan_take(&parser->scanner, ',')) {
      return text_scan_expected(&parser->scanner, "a comma or ]");
    }
    TRY(parse_value(parser, field));
  }
  return TFP_OK;
}

static tfp_code parse_field(struct parser *parser, const ProtobufCMessageDescriptor *type) {
  tfp_bytes name = text_scan_word(&parser->scanner);
  const ProtobufCFieldDescriptor *field = NULL;
  for (unsigned i = 0; i < type->n_fields; i++) {
    field = bytes_equal(name, bytes_of(type->fields[i].name)) ? &type->fields[i] : field;
  }
  if (name.size == 0 || (field == NULL && type != &named__skipped__descriptor)) {
    parser->scanner.next = name.data;
    return text_scan_expected(&parser->scanner,
                              "the name of one of the message's fields, or its end");
  }
  text_scan_take(&parser->scanner, ':');
  bool is_list = (field == NULL || field->label == PROTOBUF_C_LABEL_REPEATED) &&
                 text_scan_take(&parser->scanner, '[');
  TRY(is_list ? parse_list(parser, field) : parse_value(parser, field));
  if (!text_scan_take(&parser->scanner, ',')) {
    text_scan_take(&parser->scanner, ';');
  }
  return TFP_OK;
}

/* With `closing` 0, up to the end of the text. */
static tfp_code parse_fields(struct parser *parser, const ProtobufCMessageDescriptor *type,
                             char closing) {
  struct text_scanner *scanner = &parser->scanner;
  while (text_scan_peek(scanner) != closing || (closing == '\0' && scanner->next < scanner->end)) {
    TRY(parse_field(parser, type));
  }
  scanner->next += closing != '\0';
  return TFP_OK;
}

tfp_code text_format_parse(const ProtobufCMessageDescriptor *type, tfp_bytes text, struct text *out,
                           tfp_status *status) {
  size_t mark = text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
  struct parser parser = {{text.data, text.data + mark, text.data + text.size, status}, out};
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (plain == (locale_t)0) {
    return status_no_memory(status);
  }
  locale_t before = uselocale(plain);
  uint64_t mode = float_mode_enter();
  tfp_code code = parse_fields(&parser, type, '\0');
  float_mode_leave(mode);
  uselocale(before);
  freelocale(plain);
  return code == TFP_OK && out->failed ? status_no_memory(status) : code;
}
