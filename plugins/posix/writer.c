/* Buffered here and not by stdio, so that a discarded writer writes nothing more. */
#include "posix/posix.h"
#include "sdk/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_SIZE = 64 * 1024 };

struct writer {
  int descriptor;
  char *unsynced_path; /* absolute, until the file's name has reached the disk */
  size_t buffered;
  char buffer[BUFFER_SIZE];
  char uri[];
};

static void free_writer(struct writer *writer) {
  free(writer->unsynced_path);
  free(writer);
}

tfp_code posix_writer_open(const char *uri, tfp_write_mode mode, void **handle,
                           tfp_status *status) {
  const char *path = NULL;
  TRY(posix_path(uri, &path, status));
  size_t uri_size = strlen(uri) + 1;
  struct writer *writer = malloc(sizeof *writer + uri_size);
  if (writer == NULL) {
    return posix_failure("write", uri, status);
  }
  int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;
  flags |= mode == TFP_WRITE_APPEND ? O_APPEND : O_TRUNC;
  writer->descriptor = (int)TEMP_FAILURE_RETRY(open(path, flags, 0666));
  if (writer->descriptor < 0) {
    tfp_code code = posix_failure("write", uri, status);
    free(writer);
    return code;
  }
  /* NULL for a pipe, which has no name to sync. */
  writer->unsynced_path = realpath(path, NULL);
  writer->buffered = 0;
  memcpy(writer->uri, uri, uri_size);
  *handle = writer;
  return TFP_OK;
}

static tfp_code write_out(const struct writer *writer, const char *from, uint64_t size,
                          tfp_status *status) {
  return write_all(writer->descriptor, from, size) ? TFP_OK
                                                   : posix_failure("write", writer->uri, status);
}

tfp_code posix_writer_flush(void *handle, tfp_status *status) {
  struct writer *writer = handle;
  size_t size = writer->buffered;
  writer->buffered = 0;
  return write_out(writer, writer->buffer, size, status);
}

tfp_code posix_writer_append(void *handle, const void *from, uint64_t size, tfp_status *status) {
  struct writer *writer = handle;
  if (size > BUFFER_SIZE - writer->buffered) {
    TRY(posix_writer_flush(writer, status));
  }
  if (size >= BUFFER_SIZE) {
    return write_out(writer, from, size, status);
  }
  memcpy(writer->buffer + writer->buffered, from, size);
  writer->buffered += size;
  return TFP_OK;
}

tfp_code posix_writer_sync(void *handle, tfp_status *status) {
  struct writer *writer = handle;
  TRY(posix_writer_flush(writer, status));
  if (fsync(writer->descriptor) != 0) {
    /* Pipes and devices have no disk to reach. */
    return errno == EINVAL ? TFP_OK : posix_failure("sync", writer->uri, status);
  }
  if (writer->unsynced_path != NULL && !posix_sync_parent(writer->unsynced_path)) {
    return posix_failure("sync the directory of", writer->uri, status);
  }
  free(writer->unsynced_path);
  writer->unsynced_path = NULL;
  return TFP_OK;
}

tfp_code posix_writer_close(void *handle, tfp_status *status) {
  struct writer *writer = handle;
  tfp_code code = posix_writer_flush(writer, status);
  if (close(writer->descriptor) != 0 && code == TFP_OK) {
    code = posix_failure("write", writer->uri, status);
  }
  free_writer(writer);
  return code;
}

void posix_writer_discard(void *handle) {
  struct writer *writer = handle;
  close(writer->descriptor);
  free_writer(writer);
}
