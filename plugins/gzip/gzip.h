/* What the gzip plugin's files share. The slots are described in tf_plugin/filesystem.h. */
#ifndef PLUGINS_GZIP_GZIP_H
#define PLUGINS_GZIP_GZIP_H

#include "sdk/files.h"

#define ZLIB_CONST
#include <zlib.h>

/* What zlib calls a window of the largest size, with gzip's header and checksum. */
enum { GZIP_FORMAT = MAX_WBITS + 16 };
enum { BUFFER_SIZE = 128 * 1024, LARGEST_STEP = 1 << 30 };

/* The options. */
extern int64_t gzip_level;
extern int64_t gzip_max_expanded_mb;

/* Turns the description of the compressed file into that of its contents. */
tfp_file_info gzip_describe(tfp_file_info inner);

tfp_code gzip_reader_open(const char *uri, void **handle, tfp_file_info *info, tfp_status *status);
tfp_code gzip_reader_read(void *handle, uint64_t offset, uint64_t size, void *to, uint64_t *count,
                          tfp_status *status);
void gzip_reader_close(void *handle);

tfp_code gzip_writer_open(const char *uri, tfp_write_mode mode, void **handle, tfp_status *status);
tfp_code gzip_writer_append(void *handle, const void *from, uint64_t size, tfp_status *status);
tfp_code gzip_writer_flush(void *handle, tfp_status *status);
tfp_code gzip_writer_sync(void *handle, tfp_status *status);
tfp_code gzip_writer_close(void *handle, tfp_status *status);
void gzip_writer_discard(void *handle);

#endif
