/* veteran://URI is that URI, through the host. */
#include "veteran.h"

#include <string.h>

static const char *inner(const char *uri) {
  return uri + strlen("veteran://");
}

static tfp_code stat_file(const char *uri, tfp_file_info *info, tfp_status *status) {
  return host->file->stat(inner(uri), info, status);
}

static tfp_code reader_open(const char *uri, void **reader, tfp_file_info *info,
                            tfp_status *status) {
  tfp_reader *opened = NULL;
  TRY(host->file->reader_open(inner(uri), &opened, info, status));
  *reader = opened;
  return TFP_OK;
}

static tfp_code reader_read(void *reader, uint64_t offset, uint64_t size, void *to, uint64_t *count,
                            tfp_status *status) {
  return host->file->reader_read(reader, offset, size, to, count, status);
}

static void reader_close(void *reader) {
  host->file->reader_close(reader);
}

static tfp_code list(const char *uri, tfp_entry_visitor visit, void *context, tfp_status *status) {
  return host->file->list(inner(uri), visit, context, status);
}

static tfp_code copy(const char *from, const char *to, tfp_status *status) {
  return host->file->copy(inner(from), inner(to), status);
}

const tfp_filesystem *filesystem_at(uint32_t index) {
  static const tfp_filesystem filesystem = {
      .struct_size = TFP_FILESYSTEM_SIZE,
      .scheme = "veteran",
      .flags = TFP_FILESYSTEM_DIRECTORIES,
      .stat = stat_file,
      .reader_open = reader_open,
      .reader_read = reader_read,
      .reader_close = reader_close,
      .list = list,
      .copy = copy,
  };
  return index == 0 ? &filesystem : NULL;
}
