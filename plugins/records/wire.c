#include "records/wire.h"

bool take_varint(tfp_bytes *bytes, uint64_t *value) {
  enum { MOST_BYTES = 10 };
  *value = 0;
  for (uint64_t i = 0; i < bytes->size && i < MOST_BYTES; i++) {
    uint64_t byte = (unsigned char)bytes->data[i];
    *value |= (byte & 0x7f) << (7 * i);
    if (byte < 0x80) {
      *bytes = bytes_from(*bytes, i + 1);
      return true;
    }
  }
  return false;
}

static bool take_size(struct fields *fields, uint64_t *size) {
  if (fields->type == WIRE_BYTES) {
    return take_varint(&fields->rest, size);
  }
  if (fields->type == WIRE_VARINT) {
    tfp_bytes after = fields->rest;
    bool is_whole = take_varint(&after, size);
    *size = fields->rest.size - after.size;
    return is_whole;
  }
  *size = fields->type == WIRE_FIXED32 ? sizeof(uint32_t) : sizeof(uint64_t);
  return fields->type == WIRE_FIXED32 || fields->type == WIRE_FIXED64;
}

bool next_field(struct fields *fields) {
  if (fields->rest.size == 0 || fields->is_malformed) {
    return false;
  }
  uint64_t tag;
  uint64_t size;
  bool has_tag = take_varint(&fields->rest, &tag);
  fields->number = tag >> 3;
  fields->type = (enum wire_type)(tag & 7);
  if (!has_tag || !take_size(fields, &size) || size > fields->rest.size) {
    fields->is_malformed = true;
    return false;
  }
  fields->bytes = bytes_part(fields->rest, 0, size);
  fields->rest = bytes_from(fields->rest, size);
  return true;
}

bool next_part(struct fields *fields, uint64_t number) {
  while (next_field(fields)) {
    if (fields->number == number && fields->type == WIRE_BYTES) {
      return true;
    }
  }
  return false;
}
