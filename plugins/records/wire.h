/* Protobuf messages as slices of one buffer, so that what is not asked for is never decoded. */
#ifndef PLUGINS_RECORDS_WIRE_H
#define PLUGINS_RECORDS_WIRE_H

#include "sdk/strings/strings.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

/* Walks the fields of a message. Start with {message}. */
struct fields {
  tfp_bytes rest;
  bool is_malformed;
  /* The present field. The bytes of a number are those that encode it. */
  uint64_t number;
  enum wire_type type;
  tfp_bytes bytes;
};

/* False at the end, or where the message is malformed. */
bool next_field(struct fields *fields);
/* The same for the next field of that number that holds bytes or a message. */
bool next_part(struct fields *fields, uint64_t number);
bool take_varint(tfp_bytes *bytes, uint64_t *value);

#endif
