#include "vfs/route.h"
#include "vfs/vfs.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_STREAM_READ = 16 * 1024 };

struct tfp_reader {
  _Atomic size_t references;
  const tfp_filesystem *filesystem;
  void *handle;
  tfp_file_info info;
  char uri[];
};

tfp_code vfs_open(const char *uri, tfp_reader **reader, tfp_status *status) {
  const tfp_filesystem *filesystem = NULL;
  TRY(route(uri, &filesystem, status));
  size_t uri_size = strlen(uri) + 1;
  tfp_reader *opened = calloc(1, sizeof *opened + uri_size);
  if (opened == NULL) {
    return status_no_memory(status);
  }
  atomic_init(&opened->references, 1);
  opened->filesystem = filesystem;
  opened->info.struct_size = TFP_FILE_INFO_SIZE;
  memcpy(opened->uri, uri, uri_size);
  tfp_code code = filesystem->reader_open(uri, &opened->handle, &opened->info, status);
  if (code != TFP_OK) {
    free(opened);
    return code;
  }
  *reader = opened;
  return TFP_OK;
}

tfp_reader *vfs_retain(tfp_reader *reader) {
  atomic_fetch_add(&reader->references, 1);
  return reader;
}

void vfs_close(tfp_reader *reader) {
  if (reader != NULL && atomic_fetch_sub(&reader->references, 1) == 1) {
    reader->filesystem->reader_close(reader->handle);
    free(reader);
  }
}

const tfp_file_info *vfs_info(const tfp_reader *reader) {
  return &reader->info;
}

const char *vfs_uri(const tfp_reader *reader) {
  return reader->uri;
}

tfp_code vfs_read(tfp_reader *reader, uint64_t offset, uint64_t size, void *to, uint64_t *count,
                  tfp_status *status) {
  *count = 0;
  /* No file is that long, and so a filesystem may add the two. */
  size = size > UINT64_MAX - offset ? UINT64_MAX - offset : size;
  if (size == 0) {
    return TFP_OK;
  }
  return reader->filesystem->reader_read(reader->handle, offset, size, to, count, status);
}

tfp_code vfs_read_exactly(tfp_reader *reader, uint64_t offset, uint64_t size, void *to,
                          tfp_status *status) {
  uint64_t count = 0;
  TRY(vfs_read(reader, offset, size, to, &count, status));
  if (count != size) {
    return FAIL(status, TFP_DATA_LOSS,
                "%s is truncated: it has %" PRIu64 " of the %" PRIu64
                " bytes expected at offset %" PRIu64 "; get a complete copy",
                reader->uri, count, size, offset);
  }
  return TFP_OK;
}

static tfp_code too_large(const tfp_reader *reader, uint64_t limit, tfp_status *status) {
  return FAIL(status, TFP_RESOURCE_EXHAUSTED, "%s is larger than the limit of %" PRIu64 " bytes",
              reader->uri, limit);
}

/* The stated size is only a first guess: files under /proc say 0. Asking for one byte more shows
 * the end, and leaves room for the NUL. */
static tfp_code read_to_end(tfp_reader *reader, size_t limit, char **data, size_t *size,
                            tfp_status *status) {
  uint64_t stated = reader->info.size;
  if (stated != TFP_UNKNOWN_FILE_SIZE && stated > limit) {
    return too_large(reader, limit, status);
  }
  size_t capacity = stated == TFP_UNKNOWN_FILE_SIZE || stated == 0 ? FIRST_STREAM_READ : stated + 1;
  for (;; capacity *= 2) {
    capacity = capacity > limit ? limit + 1 : capacity;
    char *grown = realloc(*data, capacity);
    if (grown == NULL) {
      return status_no_memory(status);
    }
    *data = grown;
    uint64_t count = 0;
    TRY(vfs_read(reader, *size, capacity - *size, *data + *size, &count, status));
    *size += count;
    if (*size < capacity) {
      (*data)[*size] = '\0';
      return TFP_OK;
    }
    if (*size > limit) {
      return too_large(reader, limit, status);
    }
  }
}

tfp_code vfs_read_file(const char *uri, uint64_t limit, char **data, size_t *size,
                       tfp_status *status) {
  tfp_reader *reader = NULL;
  TRY(vfs_open(uri, &reader, status));
  char *bytes = NULL;
  size_t count = 0;
  size_t addressable = SIZE_MAX / 2 - 1;
  tfp_code code =
      read_to_end(reader, limit < addressable ? limit : addressable, &bytes, &count, status);
  vfs_close(reader);
  if (code != TFP_OK) {
    free(bytes);
    return code;
  }
  *data = bytes;
  *size = count;
  return TFP_OK;
}
