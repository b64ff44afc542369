#include "graph/text_format.h"

#include "base/float_mode.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

struct printer {
  struct text *out;
  int depth;
};

static void start_line(const struct printer *printer, const ProtobufCFieldDescriptor *field,
                       uint32_t number) {
  text_format(printer->out, "%*s", 2 * printer->depth, "");
  if (field != NULL) {
    text_format(printer->out, "%s", field->name);
  } else {
    text_format(printer->out, "%" PRIu32, number);
  }
}

static void print_string(struct text *out, tfp_bytes bytes) {
  static const char meanings[] = "\n\r\t\"'\\";
  static const char letters[] = "nrt\"'\\";
  text_format(out, ": \"");
  for (uint64_t i = 0; i < bytes.size; i++) {
    const char *special = memchr(meanings, bytes.data[i], sizeof meanings - 1);
    if (special != NULL) {
      text_format(out, "\\%c", letters[special - meanings]);
    } else if (bytes.data[i] >= ' ' && bytes.data[i] <= '~') {
      text_append(out, &bytes.data[i], 1);
    } else {
      text_format(out, "\\%03o", (unsigned char)bytes.data[i]);
    }
  }
  text_format(out, "\"\n");
}

/* With few digits if those read back as the same number. */
static void print_real(struct text *out, uint64_t bits, bool is_float) {
  float narrow;
  double value;
  memcpy(&narrow, &bits, sizeof narrow);
  memcpy(&value, &bits, sizeof value);
  value = is_float ? narrow : value;
  char few[32];
  snprintf(few, sizeof few, "%.*g", is_float ? 6 : 15, value);
  if ((is_float ? strtof(few, NULL) : strtod(few, NULL)) == value) {
    text_format(out, ": %s\n", few);
  } else {
    text_format(out, ": %.*g\n", is_float ? 9 : 17, value);
  }
}

static void print_number(const struct printer *printer, const ProtobufCFieldDescriptor *field,
                         uint32_t number, uint64_t value) {
  ProtobufCType type = field != NULL ? field->type : PROTOBUF_C_TYPE_UINT64;
  const ProtobufCEnumValue *named =
      type == PROTOBUF_C_TYPE_ENUM
          ? protobuf_c_enum_descriptor_get_value(field->descriptor, (int)value)
          : NULL;
  start_line(printer, field, number);
  if (type == PROTOBUF_C_TYPE_FLOAT || type == PROTOBUF_C_TYPE_DOUBLE) {
    print_real(printer->out, value, type == PROTOBUF_C_TYPE_FLOAT);
  } else if (named != NULL) {
    text_format(printer->out, ": %s\n", named->name);
  } else if (type == PROTOBUF_C_TYPE_BOOL) {
    text_format(printer->out, ": %s\n", value != 0 ? "true" : "false");
  } else if (type == PROTOBUF_C_TYPE_UINT64) {
    text_format(printer->out, ": %" PRIu64 "\n", value);
  } else {
    text_format(printer->out, ": %" PRId64 "\n", (int64_t)value);
  }
}

static void print_packed(const struct printer *printer, const ProtobufCFieldDescriptor *field,
                         tfp_bytes list) {
  size_t size = field->type == PROTOBUF_C_TYPE_FLOAT    ? sizeof(float)
                : field->type == PROTOBUF_C_TYPE_DOUBLE ? sizeof(double)
                                                        : 0;
  uint64_t value = 0;
  for (size_t done = 0; size > 0 && done + size <= list.size; done += size) {
    memcpy(&value, list.data + done, size);
    print_number(printer, field, field->id, value);
  }
  for (struct wire wire = wire_open(list); size == 0 && wire_varint(&wire, &value);) {
    print_number(printer, field, field->id, value);
  }
}

static void print_fields(struct printer printer, const ProtobufCMessageDescriptor *type,
                         tfp_bytes message) {
  struct wire wire = wire_open(message);
  for (struct wire_field found; wire_next(&wire, &found);) {
    const ProtobufCFieldDescriptor *field =
        type->n_fields == 0 ? NULL : protobuf_c_message_descriptor_get_field(type, found.number);
    ProtobufCType kind = field != NULL ? field->type : PROTOBUF_C_TYPE_BYTES;
    bool is_number = kind != PROTOBUF_C_TYPE_MESSAGE && kind != PROTOBUF_C_TYPE_STRING &&
                     kind != PROTOBUF_C_TYPE_BYTES;
    if (found.type != WIRE_BYTES) {
      print_number(&printer, is_number ? field : NULL, found.number, found.value);
    } else if (is_number) {
      print_packed(&printer, field, found.bytes);
    } else if (kind == PROTOBUF_C_TYPE_MESSAGE && printer.depth < MAX_TEXT_NESTING) {
      start_line(&printer, field, found.number);
      text_format(printer.out, " {\n");
      print_fields((struct printer){printer.out, printer.depth + 1}, field->descriptor,
                   found.bytes);
      text_format(printer.out, "%*s}\n", 2 * printer.depth, "");
    } else {
      start_line(&printer, field, found.number);
      print_string(printer.out, found.bytes);
    }
  }
}

void text_format_print(const ProtobufCMessageDescriptor *type, tfp_bytes message,
                       struct text *out) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (plain == (locale_t)0) {
    out->failed = true;
    return;
  }
  locale_t before = uselocale(plain);
  uint64_t mode = float_mode_enter();
  print_fields((struct printer){out}, type, message);
  float_mode_leave(mode);
  uselocale(before);
  freelocale(plain);
}
