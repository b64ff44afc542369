/* What the bundled filesystems share. */
#ifndef PLUGINS_SDK_FILES_H
#define PLUGINS_SDK_FILES_H

#include "sdk/sdk.h"

#include <string.h>
#include <tf_plugin/filesystem.h>

enum { MEBIBYTE = 1 << 20 };

static inline uint64_t min_u64(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

/* What follows "SCHEME://". */
static inline const char *after_scheme(const char *uri) {
  return strstr(uri, "://") + strlen("://");
}

/* Whether the text starts with `lower` in any letter case. Unlike strncasecmp, in every locale. */
bool starts_with_lower(const char *text, const char *lower);

/* Fills as much of the caller's struct as it has. */
void give_info(tfp_file_info *theirs, tfp_file_info ours);
/* A read of bytes that are in memory. Returns how many it copied. */
uint64_t read_memory(const char *data, uint64_t data_size, uint64_t offset, uint64_t size,
                     void *to);

/* "cannot ACTION URI: REASON". */
#define REFUSE(status, code, action, uri, reason)                                                  \
  FAIL(status, code, "cannot %s %s: %s", action, uri, reason)
/* Puts "cannot ACTION URI: " before the message, unless `code` is TFP_OK. */
tfp_code blame_uri(tfp_code code, const char *action, const char *uri, tfp_status *status);

/* Bytes that grow. Zero is empty, and free(data) ends them. A NUL follows the last. */
struct bytes {
  char *data;
  size_t size;
  size_t capacity;
};
/* Each is false if memory ran out. */
bool bytes_reserve(struct bytes *bytes, size_t extra);
bool bytes_append(struct bytes *bytes, const void *from, size_t size);

static inline bool bytes_add(struct bytes *bytes, const char *text) {
  return bytes_append(bytes, text, strlen(text));
}

#endif
