#include "sdk/files.h"

#include <stdlib.h>

bool starts_with_lower(const char *text, const char *lower) {
  for (; *lower != '\0'; text++, lower++) {
    if (*text != *lower && (*lower < 'a' || *text != *lower - 'a' + 'A')) {
      return false;
    }
  }
  return true;
}

void give_info(tfp_file_info *theirs, tfp_file_info ours) {
  ours.struct_size = theirs->struct_size;
  memcpy(theirs, &ours, (size_t)min_u64(ours.struct_size, TFP_FILE_INFO_SIZE));
}

uint64_t read_memory(const char *data, uint64_t data_size, uint64_t offset, uint64_t size,
                     void *to) {
  uint64_t count = offset < data_size ? min_u64(size, data_size - offset) : 0;
  if (count > 0) {
    memcpy(to, data + offset, count);
  }
  return count;
}

tfp_code blame_uri(tfp_code code, const char *action, const char *uri, tfp_status *status) {
  return code == TFP_OK ? TFP_OK : REFUSE(status, code, action, uri, host->status_message(status));
}

bool bytes_reserve(struct bytes *bytes, size_t extra) {
  if (extra < bytes->capacity - bytes->size) {
    return true;
  }
  if (extra > SIZE_MAX / 4 || bytes->size > SIZE_MAX / 4) {
    return false;
  }
  size_t capacity = bytes->size + (extra > bytes->size ? extra : bytes->size) + 1;
  char *grown = realloc(bytes->data, capacity);
  if (grown == NULL) {
    return false;
  }
  bytes->data = grown;
  bytes->capacity = capacity;
  return true;
}

bool bytes_append(struct bytes *bytes, const void *from, size_t size) {
  if (!bytes_reserve(bytes, size)) {
    return false;
  }
  if (size > 0) {
    memcpy(bytes->data + bytes->size, from, size);
  }
  bytes->size += size;
  bytes->data[bytes->size] = '\0';
  return true;
}
