#include "graph/wire.h"

enum { LONGEST_VARINT = 10, TYPE_BITS = 3, LARGEST_FIELD_NUMBER = (1 << 29) - 1 };

static bool malformed(struct wire *wire) {
  wire->failed = true;
  wire->left = 0;
  return false;
}

static void skip(struct wire *wire, size_t size) {
  wire->next += size;
  wire->left -= size;
}

static inline bool read_varint(struct wire *wire, uint64_t *value) {
  uint64_t result = 0;
  for (size_t i = 0; i < LONGEST_VARINT && i < wire->left; i++) {
    result |= (uint64_t)(wire->next[i] & 0x7f) << (7 * i);
    if (wire->next[i] < 0x80) {
      skip(wire, i + 1);
      *value = result;
      return true;
    }
  }
  return malformed(wire);
}

bool wire_varint(struct wire *wire, uint64_t *value) {
  return read_varint(wire, value);
}

static bool read_fixed(struct wire *wire, size_t size, uint64_t *value) {
  if (wire->left < size) {
    return malformed(wire);
  }
  memcpy(value, wire->next, size);
  skip(wire, size);
  return true;
}

static bool read_bytes(struct wire *wire, tfp_bytes *bytes) {
  uint64_t size = 0;
  if (!read_varint(wire, &size) || size > wire->left) {
    return malformed(wire);
  }
  *bytes = (tfp_bytes){(const char *)wire->next, size};
  skip(wire, size);
  return true;
}

bool wire_next(struct wire *wire, struct wire_field *field) {
  uint64_t tag = 0;
  if (wire->left == 0 || !read_varint(wire, &tag)) {
    return false;
  }
  uint64_t number = tag >> TYPE_BITS;
  if (number == 0 || number > LARGEST_FIELD_NUMBER) {
    return malformed(wire);
  }
  *field = (struct wire_field){(uint32_t)number, tag & ((1 << TYPE_BITS) - 1), 0, {"", 0}};
  switch (field->type) {
  case WIRE_BYTES:
    return read_bytes(wire, &field->bytes);
  case WIRE_VARINT:
    return read_varint(wire, &field->value);
  case WIRE_FIXED32:
    return read_fixed(wire, sizeof(uint32_t), &field->value);
  case WIRE_FIXED64:
    return read_fixed(wire, sizeof(uint64_t), &field->value);
  }
  return malformed(wire);
}

bool wire_next_bytes(struct wire *wire, uint32_t number, tfp_bytes *bytes) {
  for (struct wire_field field; wire_next(wire, &field);) {
    if (field.number == number && field.type == WIRE_BYTES) {
      *bytes = field.bytes;
      return true;
    }
  }
  return false;
}

tfp_code wire_check_message(tfp_bytes message, const char *type, tfp_status *status) {
  struct wire wire = wire_open(message);
  for (struct wire_field field; wire_next(&wire, &field);) {
  }
  return wire_check(&wire, type, status);
}

bool wire_map_entry(tfp_bytes entry, tfp_bytes *key, tfp_bytes *value) {
  *key = *value = (tfp_bytes){"", 0};
  struct wire wire = wire_open(entry);
  for (struct wire_field field; wire_next(&wire, &field);) {
    if (field.type == WIRE_BYTES && field.number <= 2) {
      *(field.number == 1 ? key : value) = field.bytes;
    }
  }
  return !wire.failed;
}

struct unpacking {
  struct arena *arena;
  bool out_of_memory;
};

static void *allocate(void *context, size_t size) {
  struct unpacking *unpacking = context;
  void *piece = arena_aligned(unpacking->arena, size, sizeof(uint64_t));
  unpacking->out_of_memory |= piece == NULL;
  return piece;
}

static void leave_to_arena(void *context, void *piece) {
  (void)context;
  (void)piece;
}

void *wire_unpack(const ProtobufCMessageDescriptor *type, tfp_bytes message, struct arena *arena,
                  tfp_status *status) {
  struct unpacking unpacking = {arena, false};
  ProtobufCAllocator allocator = {allocate, leave_to_arena, &unpacking};
  ProtobufCMessage *unpacked =
      protobuf_c_message_unpack(type, &allocator, message.size, (const uint8_t *)message.data);
  if (unpacked == NULL && unpacking.out_of_memory) {
    status_no_memory(status);
  } else if (unpacked == NULL) {
    wire_malformed(type->short_name, status);
  }
  return unpacked;
}

static size_t encode_varint(uint64_t value, unsigned char *bytes) {
  size_t size = 0;
  for (; value >= 0x80; value >>= 7) {
    bytes[size++] = (unsigned char)(value | 0x80);
  }
  bytes[size] = (unsigned char)value;
  return size + 1;
}

void wire_put_varint(struct text *out, uint64_t value) {
  unsigned char bytes[LONGEST_VARINT];
  text_append(out, bytes, encode_varint(value, bytes));
}

static void put_tag(struct text *out, uint32_t number, enum wire_type type) {
  wire_put_varint(out, (uint64_t)number << TYPE_BITS | type);
}

void wire_put_int(struct text *out, uint32_t number, int64_t value) {
  put_tag(out, number, WIRE_VARINT);
  wire_put_varint(out, (uint64_t)value);
}

void wire_put_float(struct text *out, uint32_t number, float value) {
  put_tag(out, number, WIRE_FIXED32);
  text_append(out, &value, sizeof value);
}

void wire_put_double(struct text *out, uint32_t number, double value) {
  put_tag(out, number, WIRE_FIXED64);
  text_append(out, &value, sizeof value);
}

void wire_put_bytes(struct text *out, uint32_t number, tfp_bytes bytes) {
  put_tag(out, number, WIRE_BYTES);
  wire_put_varint(out, bytes.size);
  text_append(out, bytes.data, bytes.size);
}

void wire_put_string(struct text *out, uint32_t number, const char *string) {
  wire_put_bytes(out, number, bytes_of(string));
}

void wire_put_unless_empty(struct text *out, uint32_t number, const char *string) {
  if (string != NULL && string[0] != '\0') {
    wire_put_string(out, number, string);
  }
}

void wire_put_unless_zero(struct text *out, uint32_t number, int64_t value) {
  if (value != 0) {
    wire_put_int(out, number, value);
  }
}

size_t wire_begin(struct text *out, uint32_t number) {
  put_tag(out, number, WIRE_BYTES);
  return out->size;
}

void wire_end(struct text *out, size_t mark) {
  size_t size = out->size - mark;
  unsigned char length[LONGEST_VARINT];
  size_t length_size = encode_varint(size, length);
  text_append(out, length, length_size);
  if (!out->failed) {
    memmove(out->data + mark + length_size, out->data + mark, size);
    memcpy(out->data + mark, length, length_size);
  }
}
