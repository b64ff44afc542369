/* Files by URI, through the filesystem plugins. tf_plugin/filesystem.h gives the codes, the threads
 * and the meaning of each call that has a slot's name. The loader must have been started. */
#ifndef CORE_VFS_VFS_H
#define CORE_VFS_VFS_H

#include "base/status.h"

#include <stdbool.h>
#include <tf_plugin/filesystem.h>

/* "DIRECTORY/NAME", to be freed. NULL if memory ran out. */
char *vfs_join(const char *directory, const char *name);

tfp_code vfs_abilities(const char *uri, uint32_t *flags, tfp_status *status);
/* Also if the URI has no filesystem, so that the call which follows says why. */
bool vfs_is_writable(const char *uri);
/* Fills all of `info`, which needs no preparation. */
tfp_code vfs_stat(const char *uri, tfp_file_info *info, tfp_status *status);
/* Succeeds with false where vfs_stat would be NOT_FOUND. */
tfp_code vfs_exists(const char *uri, bool *exists, tfp_status *status);

/* A reader starts with one reference. */
tfp_code vfs_open(const char *uri, tfp_reader **reader, tfp_status *status);
tfp_reader *vfs_retain(tfp_reader *reader);
/* Drops a reference. Accepts NULL. */
void vfs_close(tfp_reader *reader);
/* As they were when the file was opened. The size may be TFP_UNKNOWN_FILE_SIZE. */
const tfp_file_info *vfs_info(const tfp_reader *reader);
const char *vfs_uri(const tfp_reader *reader);

/* `count` is less than `size` only where the file ends. Every read is DATA_LOSS once the file has
 * been changed in place. */
tfp_code vfs_read(tfp_reader *reader, uint64_t offset, uint64_t size, void *to, uint64_t *count,
                  tfp_status *status);
/* DATA_LOSS, saying that the file is truncated, if it ends first. */
tfp_code vfs_read_exactly(tfp_reader *reader, uint64_t offset, uint64_t size, void *to,
                          tfp_status *status);
/* The whole file with a NUL after it, to be freed. RESOURCE_EXHAUSTED beyond `limit` bytes. */
tfp_code vfs_read_file(const char *uri, uint64_t limit, char **data, size_t *size,
                       tfp_status *status);

tfp_code vfs_writer_open(const char *uri, tfp_write_mode mode, tfp_writer **writer,
                         tfp_status *status);
tfp_code vfs_writer_append(tfp_writer *writer, const void *from, uint64_t size, tfp_status *status);
tfp_code vfs_writer_flush(tfp_writer *writer, tfp_status *status);
tfp_code vfs_writer_sync(tfp_writer *writer, tfp_status *status);
tfp_code vfs_writer_close(tfp_writer *writer, tfp_status *status);
void vfs_writer_discard(tfp_writer *writer);

tfp_code vfs_list(const char *uri, tfp_entry_visitor visit, void *context, tfp_status *status);
tfp_code vfs_make_directory(const char *uri, tfp_status *status);
tfp_code vfs_remove_directory(const char *uri, tfp_status *status);
tfp_code vfs_remove_file(const char *uri, tfp_status *status);
tfp_code vfs_rename(const char *from, const char *to, tfp_status *status);
tfp_code vfs_copy(const char *from, const char *to, tfp_status *status);
/* The same, and tells `report`, which may be NULL, how far it is while the bytes pass through. */
struct progress {
  void (*report)(void *context, uint64_t done, uint64_t total);
  void *context;
};
tfp_code vfs_copy_watched(const char *from, const char *to, struct progress progress,
                          tfp_status *status);
tfp_code vfs_mount(const char *uri, const void *data, uint64_t size, void (*release)(void *context),
                   void *context, tfp_status *status);

#endif
