/* Protobuf's wire format. Outer messages are walked in place, as slices of one buffer, because
 * protobuf-c would copy every `bytes` field; leaves are unpacked with it. */
#ifndef CORE_GRAPH_WIRE_H
#define CORE_GRAPH_WIRE_H

#include "base/arena.h"
#include "base/status.h"
#include "base/text.h"

#include <protobuf-c/protobuf-c.h>
#include <string.h>

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

struct wire_field {
  uint32_t number;
  enum wire_type type;
  uint64_t value;  /* of a number; 0 for WIRE_BYTES */
  tfp_bytes bytes; /* of a string, a message or a packed list; empty otherwise */
};

/*   struct wire wire = wire_open(message);
 *   for (struct wire_field field; wire_next(&wire, &field);) { ... }
 *   TRY(wire_check(&wire, "GraphDef", status)); */
struct wire {
  const unsigned char *next;
  size_t left;
  bool failed;
};

static inline struct wire wire_open(tfp_bytes message) {
  return (struct wire){(const unsigned char *)message.data, message.size, false};
}

/* False at the end of the message, or with `failed` set if it is malformed. */
bool wire_next(struct wire *wire, struct wire_field *field);
/* The same, for the next WIRE_BYTES field with this number. */
bool wire_next_bytes(struct wire *wire, uint32_t number, tfp_bytes *bytes);
/* A bare varint, as in a packed list. False, with `failed` set, if there is none. */
bool wire_varint(struct wire *wire, uint64_t *value);

static inline tfp_code wire_malformed(const char *type, tfp_status *status) {
  return FAIL(status, TFP_INVALID_ARGUMENT,
              "invalid %s: the bytes are cut short, damaged, or not a binary protobuf of that type",
              type);
}

/* Fails like that if the walk met malformed bytes. */
static inline tfp_code wire_check(const struct wire *wire, const char *type, tfp_status *status) {
  return wire->failed ? wire_malformed(type, status) : TFP_OK;
}

/* The same for the outermost fields of a message that is only to be kept. */
tfp_code wire_check_message(tfp_bytes message, const char *type, tfp_status *status);

/* One entry of a map<string, string or message>. False if it is malformed. */
bool wire_map_entry(tfp_bytes entry, tfp_bytes *key, tfp_bytes *value);

/* A message that lives in `arena`, or NULL with INVALID_ARGUMENT or RESOURCE_EXHAUSTED. */
void *wire_unpack(const ProtobufCMessageDescriptor *type, tfp_bytes message, struct arena *arena,
                  tfp_status *status);

/* Each appends one field. `out->failed` shows whether memory ran out. */
void wire_put_int(struct text *out, uint32_t number, int64_t value);
void wire_put_float(struct text *out, uint32_t number, float value);
void wire_put_double(struct text *out, uint32_t number, double value);
void wire_put_bytes(struct text *out, uint32_t number, tfp_bytes bytes);
void wire_put_string(struct text *out, uint32_t number, const char *string);
/* These leave out an empty string, NULL or 0, as proto3 does. */
void wire_put_unless_empty(struct text *out, uint32_t number, const char *string);
void wire_put_unless_zero(struct text *out, uint32_t number, int64_t value);
/* What is appended between these two becomes one field. The first gives the second its `mark`. */
size_t wire_begin(struct text *out, uint32_t number);
void wire_end(struct text *out, size_t mark);
/* A bare varint. */
void wire_put_varint(struct text *out, uint64_t value);

static inline tfp_bytes bytes_of(const char *string) {
  return (tfp_bytes){string, strlen(string)};
}

static inline bool bytes_equal(tfp_bytes a, tfp_bytes b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* The two arguments of "%.*s", cut short so that a message stays readable. */
#define BYTES_ARGS(bytes)                                                                          \
  (int)((bytes).size < 400 ? (bytes).size : 400), ((bytes).size > 0 ? (bytes).data : "")

#endif
