#include "vfs/route.h"
#include "vfs/vfs.h"

#include <stdlib.h>

struct tfp_writer {
  const tfp_filesystem *filesystem;
  void *handle;
  tfp_status failure; /* the first, after which the file can no longer be completed */
};

tfp_code vfs_writer_open(const char *uri, tfp_write_mode mode, tfp_writer **writer,
                         tfp_status *status) {
  const tfp_filesystem *filesystem = NULL;
  TRY(route(uri, &filesystem, status));
  if (mode != TFP_WRITE_REPLACE && mode != TFP_WRITE_APPEND) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "cannot write %s: %d is no write mode", uri, mode);
  }
  if (filesystem->writer_open == NULL) {
    return route_unsupported(filesystem, "write", uri, status);
  }
  if (mode == TFP_WRITE_APPEND && (filesystem->flags & TFP_FILESYSTEM_APPENDS) == 0) {
    return route_unsupported(filesystem, "append to", uri, status);
  }
  tfp_writer *opened = calloc(1, sizeof *opened);
  if (opened == NULL) {
    return status_no_memory(status);
  }
  opened->filesystem = filesystem;
  tfp_code code = filesystem->writer_open(uri, mode, &opened->handle, status);
  if (code != TFP_OK) {
    free(opened);
    return code;
  }
  *writer = opened;
  return TFP_OK;
}

static tfp_code outcome(const tfp_writer *writer, tfp_status *status) {
  return writer->failure.code == TFP_OK ? TFP_OK : status_copy(status, &writer->failure);
}

tfp_code vfs_writer_append(tfp_writer *writer, const void *from, uint64_t size,
                           tfp_status *status) {
  if (writer->failure.code == TFP_OK && size > 0) {
    writer->failure.code =
        writer->filesystem->writer_append(writer->handle, from, size, &writer->failure);
  }
  return outcome(writer, status);
}

tfp_code vfs_writer_flush(tfp_writer *writer, tfp_status *status) {
  if (writer->failure.code == TFP_OK && writer->filesystem->writer_flush != NULL) {
    writer->failure.code = writer->filesystem->writer_flush(writer->handle, &writer->failure);
  }
  return outcome(writer, status);
}

tfp_code vfs_writer_sync(tfp_writer *writer, tfp_status *status) {
  if (writer->failure.code != TFP_OK || writer->filesystem->writer_sync == NULL) {
    return vfs_writer_flush(writer, status);
  }
  writer->failure.code = writer->filesystem->writer_sync(writer->handle, &writer->failure);
  return outcome(writer, status);
}

static void free_writer(tfp_writer *writer) {
  status_clear(&writer->failure);
  free(writer);
}

tfp_code vfs_writer_close(tfp_writer *writer, tfp_status *status) {
  tfp_code code = outcome(writer, status);
  if (code == TFP_OK) {
    code = writer->filesystem->writer_close(writer->handle, status);
  } else {
    writer->filesystem->writer_discard(writer->handle);
  }
  free_writer(writer);
  return code;
}

void vfs_writer_discard(tfp_writer *writer) {
  if (writer != NULL) {
    writer->filesystem->writer_discard(writer->handle);
    free_writer(writer);
  }
}
