/* Copying and renaming, within one filesystem or between two. */
#include "vfs/replacement.h"
#include "vfs/route.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK = 1 << 20 };

static tfp_code pump(tfp_reader *reader, tfp_writer *writer, struct progress progress,
                     tfp_status *status) {
  char *chunk = malloc(CHUNK);
  tfp_code code = chunk == NULL ? status_no_memory(status) : TFP_OK;
  for (uint64_t offset = 0, count = CHUNK; code == TFP_OK && count == CHUNK; offset += count) {
    code = vfs_read(reader, offset, CHUNK, chunk, &count, status);
    if (code == TFP_OK) {
      code = vfs_writer_append(writer, chunk, count, status);
    }
    if (code == TFP_OK && progress.report != NULL) {
      progress.report(progress.context, offset + count, vfs_info(reader)->size);
    }
  }
  free(chunk);
  return code;
}

static tfp_code copy_by_reading(const char *from, const char *to, struct progress progress,
                                tfp_status *status) {
  tfp_reader *reader = NULL;
  TRY(vfs_open(from, &reader, status));
  struct replacement file = {0};
  if (replacement_open(&file, to, status) == TFP_OK &&
      pump(reader, file.writer, progress, status) == TFP_OK &&
      replacement_finish(&file, status) == TFP_OK) {
    replacement_commit(&file, status);
  }
  replacement_free(&file);
  vfs_close(reader);
  return status->code;
}

typedef tfp_code (*transfer_slot)(const char *from, const char *to, tfp_status *status);

/* UNIMPLEMENTED, with a clear status, if the host has to do it. */
static tfp_code try_slot(transfer_slot own, transfer_slot targets, const char *from, const char *to,
                         tfp_status *status) {
  tfp_code code = own != NULL && own == targets ? own(from, to, status) : TFP_UNIMPLEMENTED;
  if (code == TFP_UNIMPLEMENTED) {
    status_clear(status);
  }
  return code;
}

tfp_code vfs_copy_watched(const char *from, const char *to, struct progress progress,
                          tfp_status *status) {
  const tfp_filesystem *source = NULL;
  const tfp_filesystem *target = NULL;
  TRY(route(from, &source, status));
  TRY(route(to, &target, status));
  if (strcmp(from, to) == 0) {
    tfp_file_info info;
    return vfs_stat(from, &info, status);
  }
  tfp_code code = try_slot(source->copy, target->copy, from, to, status);
  return code == TFP_UNIMPLEMENTED ? copy_by_reading(from, to, progress, status) : code;
}

tfp_code vfs_copy(const char *from, const char *to, tfp_status *status) {
  return vfs_copy_watched(from, to, (struct progress){0}, status);
}

/* "a" and "gzip://a" are one file. Then the copy has replaced the source, which must stay. */
static tfp_code move_between(const char *from, const char *to, tfp_status *status) {
  tfp_file_info before;
  tfp_file_info after;
  TRY(vfs_stat(from, &before, status));
  TRY(vfs_copy(from, to, status));
  TRY(vfs_stat(from, &after, status));
  return after.change_token == before.change_token ? vfs_remove_file(from, status) : TFP_OK;
}

tfp_code vfs_rename(const char *from, const char *to, tfp_status *status) {
  const tfp_filesystem *source = NULL;
  const tfp_filesystem *target = NULL;
  TRY(route(from, &source, status));
  TRY(route(to, &target, status));
  tfp_code code = try_slot(source->rename, target->rename, from, to, status);
  if (code != TFP_UNIMPLEMENTED) {
    return code;
  }
  if (source->remove_file == NULL) {
    return route_unsupported(source, "rename", from, status);
  }
  if (source != target) {
    return move_between(from, to, status);
  }
  TRY(vfs_copy(from, to, status));
  return strcmp(from, to) == 0 ? TFP_OK : source->remove_file(from, status);
}
