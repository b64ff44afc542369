/* libarchive, reading a file of any filesystem. One thread at a time. */
#ifndef PLUGINS_ARCHIVE_SOURCE_H
#define PLUGINS_ARCHIVE_SOURCE_H

#include "sdk/files.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

/* It does not move. */
struct source {
  struct archive *archive;
  tfp_reader *file;
  uint64_t file_size;
  uint64_t position;
  char *buffer;
  size_t next_size;
  tfp_status *status;
  tfp_code read_failure;
  /* libarchive gives names in the thread's locale, so that is UTF-8 meanwhile. */
  locale_t before;
};

void source_init(void);
/* Close it after a failure too. `status` also takes the later failures. */
tfp_code source_open(struct source *source, tfp_reader *file, uint64_t file_size,
                     tfp_status *status);
void source_close(struct source *source);

/* `*header` is NULL after the last. */
tfp_code source_next(struct source *source, struct archive_entry **header);
/* After that: reads a stream to its end, where its checksum is. */
tfp_code source_finish(struct source *source);
/* Appends the data of the latest entry, and takes their size from `allowance`. */
tfp_code source_read(struct source *source, struct archive_entry *header, struct bytes *data,
                     uint64_t *allowance);

/* The option. */
extern int64_t archive_max_expanded_mb;

#endif
