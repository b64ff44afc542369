#include "sdk/strings/strings.h"

#include "sdk/strings/numerals.h"

#include <stdarg.h>
#include <stdio.h>

uint64_t bytes_find(tfp_bytes bytes, tfp_bytes part) {
  const char *found = memmem(bytes.data, bytes.size, part.data, part.size);
  return found == NULL ? bytes.size : (uint64_t)(found - bytes.data);
}

tfp_bytes bytes_strip(tfp_bytes bytes) {
  while (bytes.size > 0 && is_space(bytes.data[0])) {
    bytes = bytes_from(bytes, 1);
  }
  while (bytes.size > 0 && is_space(bytes.data[bytes.size - 1])) {
    bytes.size--;
  }
  return bytes;
}

tfp_code string_resize(tfp_call *call, const tfp_tensor *tensor, int64_t index, uint64_t size,
                       char **data) {
  *data = host->tensor->string_reset((tfp_string *)tensor->data + index, size);
  return *data == NULL ? no_memory(call->status) : TFP_OK;
}

tfp_code string_set(tfp_call *call, const tfp_tensor *tensor, int64_t index, tfp_bytes bytes) {
  char *data;
  TRY(string_resize(call, tensor, index, bytes.size, &data));
  if (bytes.size > 0) {
    memcpy(data, bytes.data, bytes.size);
  }
  return TFP_OK;
}

static bool grow(struct buffer *buffer, uint64_t more) {
  enum { LEAST_CAPACITY = 256 };
  if (buffer->failed || more > INT64_MAX / 2 - buffer->size) {
    return false;
  }
  int64_t doubled = max_i64(2 * (int64_t)buffer->capacity, LEAST_CAPACITY);
  uint64_t capacity = (uint64_t)max_i64((int64_t)(buffer->size + more), doubled);
  char *data = host->call->allocate(buffer->call, capacity);
  if (data == NULL) {
    return false;
  }
  if (buffer->data != NULL) {
    memcpy(data, buffer->data, buffer->size);
  }
  buffer->data = data;
  buffer->capacity = capacity;
  return true;
}

void *buffer_extend(struct buffer *buffer, uint64_t size) {
  bool fits = buffer->data != NULL && size <= buffer->capacity - buffer->size;
  if (!fits && !grow(buffer, size)) {
    buffer->failed = true;
    return NULL;
  }
  buffer->size += size;
  return buffer->data + buffer->size - size;
}

void buffer_append(struct buffer *buffer, const void *data, uint64_t size) {
  void *end = size == 0 ? NULL : buffer_extend(buffer, size);
  if (end != NULL) {
    memcpy(end, data, size);
  }
}

static int format_into(char *to, size_t room, const char *format, va_list arguments)
    TFP_PRINTF(3, 0);
static int format_into(char *to, size_t room, const char *format, va_list arguments) {
  locale_t before = uselocale(c_locale);
  int length = vsnprintf(to, room, format, arguments);
  uselocale(before);
  return length;
}

void buffer_format(struct buffer *buffer, const char *format, ...) {
  char small[64];
  va_list arguments;
  va_start(arguments, format);
  int length = format_into(small, sizeof small, format, arguments);
  va_end(arguments);
  if (length < 0) {
    buffer->failed = true;
    return;
  }
  if ((size_t)length < sizeof small) {
    buffer_append(buffer, small, (size_t)length);
    return;
  }
  char *end = buffer_extend(buffer, (size_t)length + 1);
  if (end != NULL) {
    va_start(arguments, format);
    format_into(end, (size_t)length + 1, format, arguments);
    va_end(arguments);
    buffer->size--;
  }
}

tfp_code buffer_store(struct buffer *buffer, const tfp_tensor *tensor, int64_t index) {
  TRY(buffer_check(buffer));
  tfp_bytes bytes = buffer_bytes(buffer);
  buffer->size = 0;
  return string_set(buffer->call, tensor, index, bytes);
}

tfp_code map_strings(tfp_call *call, string_map map, void *context) {
  struct buffer buffer = {call};
  for (int64_t i = 0; i < call->inputs[0]->count; i++) {
    TRY(map(context, string_at(call->inputs[0], i), &buffer));
    TRY(buffer_store(&buffer, call->outputs[0], i));
  }
  return TFP_OK;
}

tfp_code set_vector_shape(tfp_call *call, int32_t output, int64_t length) {
  return host->call->set_shape(call, output, 1, &length);
}

tfp_code set_longer_shape(tfp_call *call, int64_t length) {
  const tfp_tensor *input = call->inputs[0];
  if (input->rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  int64_t dims[TFP_MAX_RANK + 1];
  for (int32_t i = 0; i <= input->rank; i++) {
    dims[i] = i < input->rank ? input->dims[i] : length;
  }
  return host->call->set_shape(call, 0, input->rank + 1, dims);
}

tfp_code infer_sparse_matrix(tfp_call *call) {
  TRY(host->call->set_shape(call, 0, 2, (int64_t[]){TFP_UNKNOWN_SIZE, 2}));
  TRY(set_vector_shape(call, 1, TFP_UNKNOWN_SIZE));
  return set_vector_shape(call, 2, 2);
}

tfp_code check_splits(tfp_call *call, const tfp_tensor *splits, int64_t total) {
  int64_t previous = 0;
  for (int64_t i = 0; i < splits->count; i++) {
    int64_t split = index_at(splits, i);
    if (split < previous || (i == 0 && split != 0) || (i + 1 == splits->count && split != total)) {
      return INVALID(
          call, "row splits must rise from 0 to %" PRId64 ", but split %" PRId64 " is %" PRId64,
          total, i, split);
    }
    previous = split;
  }
  return splits->count > 0 ? TFP_OK : INVALID(call, "row splits must not be empty");
}

tfp_code check_splits_type(tfp_call *call, tfp_dtype dtype, int64_t total) {
  if (dtype == TFP_INT32 && total > INT32_MAX) {
    return INVALID(call, "%" PRId64 " values are too many for int32 row splits", total);
  }
  return TFP_OK;
}
