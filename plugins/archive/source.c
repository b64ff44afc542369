#include "archive/source.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* Reads are short after a jump, which is mostly to a header, and then grow. */
enum { SHORTEST_READ = 16 * 1024, LONGEST_READ = 256 * 1024 };

int64_t archive_max_expanded_mb = 4096;

/* Zero on a system without it, where names that are not ASCII go by the program's locale. */
static locale_t unicode;

void source_init(void) {
  unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

static la_ssize_t read_more(struct archive *archive, void *context, const void **data) {
  (void)archive;
  struct source *source = context;
  uint64_t count = 0;
  if (source->read_failure == TFP_OK) {
    source->read_failure = host->file->reader_read(
        source->file, source->position, source->next_size, source->buffer, &count, source->status);
  }
  source->position += count;
  source->next_size = min_u64(2 * source->next_size, LONGEST_READ);
  *data = source->buffer;
  return source->read_failure == TFP_OK ? (la_ssize_t)count : ARCHIVE_FATAL;
}

static la_int64_t seek(struct archive *archive, void *context, la_int64_t offset, int whence) {
  (void)archive;
  struct source *source = context;
  uint64_t base = whence == SEEK_SET   ? 0
                  : whence == SEEK_CUR ? source->position
                                       : source->file_size;
  uint64_t wanted = base + (uint64_t)offset;
  if (wanted > source->file_size) {
    return ARCHIVE_FATAL;
  }
  source->position = wanted;
  source->next_size = SHORTEST_READ;
  return (la_int64_t)wanted;
}

/* Not past the end, so that libarchive notices a file that is cut short. */
static la_int64_t skip(struct archive *archive, void *context, la_int64_t count) {
  const struct source *source = context;
  uint64_t left = source->file_size - min_u64(source->position, source->file_size);
  la_int64_t possible = (la_int64_t)min_u64((uint64_t)count, left);
  return seek(archive, context, possible, SEEK_CUR) < 0 ? 0 : possible;
}

static tfp_code failure(const struct source *source) {
  if (source->read_failure != TFP_OK) {
    return source->read_failure;
  }
  /* It takes a decompressor that cannot start for damage. */
  if (archive_errno(source->archive) == ENOMEM || errno == ENOMEM) {
    return no_memory(source->status);
  }
  const char *reason = archive_error_string(source->archive);
  return FAIL(source->status, TFP_DATA_LOSS,
              "the archive is damaged, cut short, encrypted, or neither zip nor tar (%s)",
              reason != NULL ? reason : "libarchive gives no reason");
}

/* One that libarchive was built without would start another program. */
static void allow_built_in_filters(struct archive *archive) {
  if (archive_bzlib_version() != NULL) {
    archive_read_support_filter_bzip2(archive);
  }
  if (archive_liblzma_version() != NULL) {
    archive_read_support_filter_xz(archive);
  }
  if (archive_libzstd_version() != NULL) {
    archive_read_support_filter_zstd(archive);
  }
}

tfp_code source_open(struct source *source, tfp_reader *file, uint64_t file_size,
                     tfp_status *status) {
  *source = (struct source){archive_read_new(),   file,          file_size, 0,
                            malloc(LONGEST_READ), SHORTEST_READ, status};
  source->before = uselocale(unicode);
  if (source->archive == NULL || source->buffer == NULL) {
    return no_memory(status);
  }
  allow_built_in_filters(source->archive);
  archive_read_support_format_tar(source->archive);
  archive_read_support_format_zip(source->archive);
  archive_read_set_read_callback(source->archive, read_more);
  archive_read_set_callback_data(source->archive, source);
  if (file_size != TFP_UNKNOWN_FILE_SIZE) {
    archive_read_set_seek_callback(source->archive, seek);
    archive_read_set_skip_callback(source->archive, skip);
  }
  errno = 0;
  return archive_read_open1(source->archive) == ARCHIVE_OK ? TFP_OK : failure(source);
}

void source_close(struct source *source) {
  archive_read_free(source->archive);
  free(source->buffer);
  uselocale(source->before);
}

tfp_code source_next(struct source *source, struct archive_entry **header) {
  errno = 0;
  int outcome = archive_read_next_header(source->archive, header);
  if (source->read_failure != TFP_OK ||
      (outcome != ARCHIVE_OK && outcome != ARCHIVE_WARN && outcome != ARCHIVE_EOF)) {
    return failure(source);
  }
  *header = outcome == ARCHIVE_EOF ? NULL : *header;
  return TFP_OK;
}

tfp_code source_finish(struct source *source) {
  enum { MOST_PADDING = 16 * MEBIBYTE };
  const void *ignored;
  uint64_t limit = source->file_size == TFP_UNKNOWN_FILE_SIZE ? source->position + MOST_PADDING : 0;
  while (source->position < limit && read_more(source->archive, source, &ignored) > 0) {
  }
  return source->read_failure;
}

static tfp_code too_large(tfp_status *status) {
  return FAIL(
      status, TFP_RESOURCE_EXHAUSTED,
      "the archive expands to more than %lld MiB; unpack it, or raise max_expanded_mb under "
      "[plugin.archive]",
      (long long)archive_max_expanded_mb);
}

tfp_code source_read(struct source *source, struct archive_entry *header, struct bytes *data,
                     uint64_t *allowance) {
  uint64_t stated = archive_entry_size_is_set(header) ? (uint64_t)archive_entry_size(header) : 0;
  if (stated > *allowance) {
    return too_large(source->status);
  }
  /* Room for one byte more shows the end without growing. */
  for (size_t wanted = stated + 1;; wanted = 1) {
    if (!bytes_reserve(data, wanted)) {
      return no_memory(source->status);
    }
    size_t room = min_u64(data->capacity - data->size - 1, *allowance - data->size + 1);
    errno = 0;
    la_ssize_t count = archive_read_data(source->archive, data->data + data->size, room);
    if (count < 0) {
      return failure(source);
    }
    if (count == 0) {
      *allowance -= data->size;
      return TFP_OK;
    }
    data->size += (size_t)count;
    if (data->size > *allowance) {
      return too_large(source->status);
    }
  }
}
