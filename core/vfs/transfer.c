/* Copying and renaming, within one filesystem or between two. */
#include "vfs/route.h"
#include "vfs/vfs.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { CHUNK = 1 << 20 };

static tfp_code pump(tfp_reader *reader, tfp_writer *writer, tfp_status *status) {
  char *chunk = malloc(CHUNK);
  tfp_code code = chunk == NULL ? status_no_memory(status) : TFP_OK;
  for (uint64_t offset = 0, count = CHUNK; code == TFP_OK && count == CHUNK; offset += count) {
    code = vfs_read(reader, offset, CHUNK, chunk, &count, status);
    if (code == TFP_OK) {
      code = vfs_writer_append(writer, chunk, count, status);
    }
  }
  free(chunk);
  return code;
}

static tfp_code write_copy(tfp_reader *reader, const char *to, tfp_status *status) {
  tfp_writer *writer = NULL;
  TRY(vfs_writer_open(to, TFP_WRITE_REPLACE, &writer, status));
  if (pump(reader, writer, status) != TFP_OK || vfs_writer_sync(writer, status) != TFP_OK) {
    vfs_writer_discard(writer);
    return status->code;
  }
  return vfs_writer_close(writer, status);
}

/* Writes beside the target, so that a failure leaves the old one whole. */
static tfp_code replace_with_copy(tfp_reader *reader, const char *to, const tfp_filesystem *target,
                                  tfp_status *status) {
  static _Atomic unsigned serial;
  char *temporary = NULL;
  if (asprintf(&temporary, "%s.tmp%jx-%x-%x", to, (uintmax_t)time(NULL), (unsigned)getpid(),
               atomic_fetch_add(&serial, 1)) < 0) {
    return status_no_memory(status);
  }
  tfp_code code = write_copy(reader, temporary, status);
  if (code == TFP_OK) {
    code = target->rename(temporary, to, status);
  }
  if (code != TFP_OK) {
    tfp_status ignored = {0};
    vfs_remove_file(temporary, &ignored);
    status_clear(&ignored);
  }
  free(temporary);
  return code;
}

static tfp_code copy_by_reading(const char *from, const char *to, const tfp_filesystem *target,
                                tfp_status *status) {
  tfp_reader *reader = NULL;
  TRY(vfs_open(from, &reader, status));
  bool needs_temporary = target->rename != NULL &&
                         (target->flags & TFP_FILESYSTEM_ATOMIC_RENAME) != 0 &&
                         (target->flags & TFP_FILESYSTEM_ATOMIC_WRITE) == 0;
  tfp_code code = needs_temporary ? replace_with_copy(reader, to, target, status)
                                  : write_copy(reader, to, status);
  vfs_close(reader);
  return code;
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

tfp_code vfs_copy(const char *from, const char *to, tfp_status *status) {
  const tfp_filesystem *source = NULL;
  const tfp_filesystem *target = NULL;
  TRY(route(from, &source, status));
  TRY(route(to, &target, status));
  if (strcmp(from, to) == 0) {
    tfp_file_info info;
    return vfs_stat(from, &info, status);
  }
  tfp_code code = try_slot(source->copy, target->copy, from, to, status);
  return code == TFP_UNIMPLEMENTED ? copy_by_reading(from, to, target, status) : code;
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
  TRY(vfs_copy(from, to, status));
  return strcmp(from, to) == 0 ? TFP_OK : source->remove_file(from, status);
}
