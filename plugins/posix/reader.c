/* Files are read, never mapped: a mapping that someone truncates kills the process. */
#include "posix/posix.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct reader {
  int descriptor;
  tfp_file_info opened;
  /* For a pipe or a device, which is read in order. */
  pthread_mutex_t stream_lock;
  uint64_t stream_offset;
  char uri[];
};

static tfp_code adopt(int descriptor, const char *uri, void **handle, tfp_file_info *info,
                      tfp_status *status) {
  struct stat file;
  if (fstat(descriptor, &file) != 0) {
    return posix_failure("read", uri, status);
  }
  if (S_ISDIR(file.st_mode)) {
    errno = EISDIR;
    return posix_failure("read", uri, status);
  }
  size_t uri_size = strlen(uri) + 1;
  struct reader *reader = calloc(1, sizeof *reader + uri_size);
  if (reader == NULL) {
    return posix_failure("read", uri, status);
  }
  reader->descriptor = descriptor;
  pthread_mutex_init(&reader->stream_lock, NULL);
  memcpy(reader->uri, uri, uri_size);
  reader->opened.struct_size = TFP_FILE_INFO_SIZE;
  posix_describe(&file, &reader->opened);
  posix_describe(&file, info);
  *handle = reader;
  return TFP_OK;
}

tfp_code posix_reader_open(const char *uri, void **handle, tfp_file_info *info,
                           tfp_status *status) {
  const char *path = NULL;
  TRY(posix_path(uri, &path, status));
  int descriptor = (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (descriptor < 0) {
    return posix_failure("read", uri, status);
  }
  tfp_code code = adopt(descriptor, uri, handle, info, status);
  if (code != TFP_OK) {
    close(descriptor);
  }
  return code;
}

static bool is_stream(const struct reader *reader) {
  return (reader->opened.flags & TFP_FILE_READ_ONCE) != 0;
}

static tfp_code fill(const struct reader *reader, uint64_t offset, uint64_t size, char *to,
                     uint64_t *count, tfp_status *status) {
  while (*count < size) {
    size_t wanted = size - *count < LARGEST_TRANSFER ? size - *count : LARGEST_TRANSFER;
    ssize_t got = is_stream(reader)
                      ? read(reader->descriptor, to + *count, wanted)
                      : pread(reader->descriptor, to + *count, wanted, (off_t)(offset + *count));
    if (got == 0) {
      break;
    }
    if (got > 0) {
      *count += (uint64_t)got;
    } else if (errno != EINTR) {
      return posix_failure("read", reader->uri, status);
    }
  }
  return TFP_OK;
}

static tfp_code read_stream(struct reader *reader, uint64_t offset, uint64_t size, void *to,
                            uint64_t *count, tfp_status *status) {
  pthread_mutex_lock(&reader->stream_lock);
  tfp_code code = TFP_OK;
  if (offset == reader->stream_offset) {
    code = fill(reader, offset, size, to, count, status);
    reader->stream_offset += *count;
  } else {
    code = FAIL(status, TFP_FAILED_PRECONDITION,
                "cannot go to byte %" PRIu64 " of %s, which is a pipe or a device; save it to a "
                "file first",
                offset, reader->uri);
  }
  pthread_mutex_unlock(&reader->stream_lock);
  return code;
}

static tfp_code check_unchanged(const struct reader *reader, tfp_status *status) {
  struct stat file;
  if (fstat(reader->descriptor, &file) != 0) {
    return posix_failure("read", reader->uri, status);
  }
  tfp_file_info now = {TFP_FILE_INFO_SIZE};
  posix_describe(&file, &now);
  if (now.change_token != reader->opened.change_token) {
    return FAIL(status, TFP_DATA_LOSS,
                "%s has changed since it was opened; load it again. To update a file that is in "
                "use, rename a new one over it",
                reader->uri);
  }
  return TFP_OK;
}

tfp_code posix_reader_read(void *handle, uint64_t offset, uint64_t size, void *to, uint64_t *count,
                           tfp_status *status) {
  struct reader *reader = handle;
  *count = 0;
  if (is_stream(reader)) {
    return read_stream(reader, offset, size, to, count, status);
  }
  uint64_t addressable = offset < INT64_MAX ? INT64_MAX - offset : 0;
  TRY(fill(reader, offset, size < addressable ? size : addressable, to, count, status));
  return check_unchanged(reader, status);
}

void posix_reader_close(void *handle) {
  struct reader *reader = handle;
  close(reader->descriptor);
  pthread_mutex_destroy(&reader->stream_lock);
  free(reader);
}
