/* What the posix plugin's files share. The slots are described in tf_plugin/filesystem.h. */
#ifndef PLUGINS_POSIX_POSIX_H
#define PLUGINS_POSIX_POSIX_H

#include "sdk/files.h"

#include <sys/stat.h>
#include <tf_plugin/filesystem.h>

/* Linux moves less than 2 GiB in one call. */
enum { LARGEST_TRANSFER = 1 << 30 };

/* The path that a plain path or a file:// URI names, within `uri`. */
tfp_code posix_path(const char *uri, const char **path, tfp_status *status);
/* "cannot ACTION URI: REASON", with the code that fits errno. Never TFP_OK. */
tfp_code posix_failure(const char *action, const char *uri, tfp_status *status);
void posix_describe(const struct stat *file, tfp_file_info *info);
/* Has the directory that holds `path` reach the disk. False, with errno, if that failed. */
bool posix_sync_parent(const char *path);

tfp_code posix_stat(const char *uri, tfp_file_info *info, tfp_status *status);
tfp_code posix_list(const char *uri, tfp_entry_visitor visit, void *context, tfp_status *status);
tfp_code posix_make_directory(const char *uri, tfp_status *status);
tfp_code posix_remove_directory(const char *uri, tfp_status *status);
tfp_code posix_remove_file(const char *uri, tfp_status *status);
tfp_code posix_rename(const char *from, const char *to, tfp_status *status);

tfp_code posix_reader_open(const char *uri, void **handle, tfp_file_info *info, tfp_status *status);
tfp_code posix_reader_read(void *handle, uint64_t offset, uint64_t size, void *to, uint64_t *count,
                           tfp_status *status);
void posix_reader_close(void *handle);

tfp_code posix_writer_open(const char *uri, tfp_write_mode mode, void **handle, tfp_status *status);
tfp_code posix_writer_append(void *handle, const void *from, uint64_t size, tfp_status *status);
tfp_code posix_writer_flush(void *handle, tfp_status *status);
tfp_code posix_writer_sync(void *handle, tfp_status *status);
tfp_code posix_writer_close(void *handle, tfp_status *status);
void posix_writer_discard(void *handle);

#endif
