/* Reading and making string tensors, and outputs whose size depends on data. */
#ifndef PLUGINS_SDK_STRINGS_STRINGS_H
#define PLUGINS_SDK_STRINGS_STRINGS_H

#include "sdk/arguments.h"
#include "sdk/rows.h"

#include <inttypes.h>
#include <string.h>

static inline tfp_bytes bytes_part(tfp_bytes bytes, uint64_t start, uint64_t end) {
  return (tfp_bytes){bytes.data + start, end - start};
}

static inline tfp_bytes bytes_from(tfp_bytes bytes, uint64_t start) {
  return bytes_part(bytes, start, bytes.size);
}

static inline tfp_bytes bytes_of(const char *text) {
  return (tfp_bytes){text, strlen(text)};
}

static inline bool bytes_equal(tfp_bytes a, tfp_bytes b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_start_with(tfp_bytes bytes, const char *start) {
  return bytes.size >= strlen(start) && memcmp(bytes.data, start, strlen(start)) == 0;
}

/* The offset of the first `part`, which is not empty, or the size of `bytes`. */
uint64_t bytes_find(tfp_bytes bytes, tfp_bytes part);

/* ASCII only, whatever the locale. */
static inline bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/* In UTF-8: a byte that does not start a character. */
static inline bool is_continuation(char c) {
  return ((unsigned char)c & 0xc0) == 0x80;
}

tfp_bytes bytes_strip(tfp_bytes bytes);

/* The two arguments of "%.*s", cut short so that a message stays readable. */
#define SHOWN(bytes) (int)min_i64((int64_t)(bytes).size, 200), (bytes).data

static inline tfp_bytes string_at(const tfp_tensor *tensor, int64_t index) {
  return host->tensor->string_view((const tfp_string *)tensor->data + index);
}

static inline tfp_bytes attr_bytes(const tfp_attrs *attrs, const char *name) {
  return attr_of(attrs, name)->strings[0];
}

/* Makes an element `size` undefined bytes long. */
tfp_code string_resize(tfp_call *call, const tfp_tensor *tensor, int64_t index, uint64_t size,
                       char **data);
tfp_code string_set(tfp_call *call, const tfp_tensor *tensor, int64_t index, tfp_bytes bytes);

/* Growing bytes that last until the phase ends. Start with {call}. If memory runs out it stops
 * growing and sets `failed`, so one check at the end is enough. */
struct buffer {
  tfp_call *call;
  char *data;
  uint64_t size;
  uint64_t capacity;
  bool failed;
};

/* Adds `size` undefined bytes and returns them, or NULL. */
void *buffer_extend(struct buffer *buffer, uint64_t size);
void buffer_append(struct buffer *buffer, const void *data, uint64_t size);
/* In the C locale. */
void buffer_format(struct buffer *buffer, const char *format, ...) TFP_PRINTF(2, 3);

static inline void buffer_add(struct buffer *buffer, tfp_bytes bytes) {
  buffer_append(buffer, bytes.data, bytes.size);
}

static inline void buffer_add_text(struct buffer *buffer, const char *text) {
  buffer_add(buffer, bytes_of(text));
}

static inline void buffer_add_byte(struct buffer *buffer, char byte) {
  buffer_append(buffer, &byte, 1);
}

static inline tfp_bytes buffer_bytes(const struct buffer *buffer) {
  return (tfp_bytes){buffer->data == NULL ? "" : buffer->data, buffer->size};
}

static inline tfp_code buffer_check(const struct buffer *buffer) {
  return buffer->failed ? no_memory(buffer->call->status) : TFP_OK;
}

/* Stores the bytes as an element, and empties the buffer. */
tfp_code buffer_store(struct buffer *buffer, const tfp_tensor *tensor, int64_t index);

/* Sets each element of output 0 to what `map` appends for that of input 0. */
typedef tfp_code (*string_map)(void *context, tfp_bytes text, struct buffer *out);
tfp_code map_strings(tfp_call *call, string_map map, void *context);

tfp_code set_vector_shape(tfp_call *call, int32_t output, int64_t length);
/* The shape of input 0, with one more axis after it. */
tfp_code set_longer_shape(tfp_call *call, int64_t length);
/* Outputs 0, 1 and 2 are the indices, values and shape of a sparse matrix. */
tfp_code infer_sparse_matrix(tfp_call *call);

/* INVALID_ARGUMENT unless the row splits rise from 0 to `total`. */
tfp_code check_splits(tfp_call *call, const tfp_tensor *splits, int64_t total);
/* INVALID_ARGUMENT if row splits of that type cannot count to `total`. */
tfp_code check_splits_type(tfp_call *call, tfp_dtype dtype, int64_t total);

#endif
