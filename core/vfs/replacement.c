#include "vfs/replacement.h"

#include "vfs/route.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A pipe or a device must keep its name. */
static bool is_stream(const char *uri) {
  tfp_file_info info;
  tfp_status ignored = {0};
  bool found = vfs_stat(uri, &info, &ignored) == TFP_OK && (info.flags & TFP_FILE_READ_ONCE) != 0;
  status_clear(&ignored);
  return found;
}

tfp_code replacement_open(struct replacement *file, const char *uri, tfp_status *status) {
  uint32_t abilities = 0;
  const tfp_filesystem *filesystem = NULL;
  TRY(route(uri, &filesystem, status));
  TRY(vfs_abilities(uri, &abilities, status));
  file->uri = strdup(uri);
  if (file->uri == NULL) {
    return status_no_memory(status);
  }
  if ((abilities & TFP_FILESYSTEM_ATOMIC_WRITE) != 0 || filesystem->rename == NULL ||
      is_stream(uri)) {
    return vfs_writer_open(uri, TFP_WRITE_REPLACE, &file->writer, status);
  }
  uint64_t nonce = 0;
  if (getentropy(&nonce, sizeof nonce) != 0) {
    return FAIL(status, TFP_UNAVAILABLE, "the system has no random number to name a file with");
  }
  if (asprintf(&file->temporary, "%s.tmp-%016" PRIx64, uri, nonce) < 0) {
    file->temporary = NULL;
    return status_no_memory(status);
  }
  return vfs_writer_open(file->temporary, TFP_WRITE_REPLACE, &file->writer, status);
}

static tfp_code close_writer(struct replacement *file, tfp_status *status) {
  tfp_writer *writer = file->writer;
  file->writer = NULL;
  return vfs_writer_close(writer, status);
}

tfp_code replacement_finish(struct replacement *file, tfp_status *status) {
  TRY(vfs_writer_sync(file->writer, status));
  return file->temporary == NULL ? TFP_OK : close_writer(file, status);
}

tfp_code replacement_commit(struct replacement *file, tfp_status *status) {
  if (file->temporary == NULL) {
    return close_writer(file, status);
  }
  TRY(vfs_rename(file->temporary, file->uri, status));
  free(file->temporary);
  file->temporary = NULL;
  return TFP_OK;
}

void replacement_free(struct replacement *file) {
  if (file->writer != NULL) {
    vfs_writer_discard(file->writer);
  }
  if (file->temporary != NULL) {
    tfp_status ignored = {0};
    vfs_remove_file(file->temporary, &ignored);
    status_clear(&ignored);
  }
  free(file->temporary);
  free(file->uri);
  *file = (struct replacement){0};
}
