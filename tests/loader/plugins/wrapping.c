/* Two filesystems over the host's file services, with few optional slots:
 *   stream://URI   read-only, and does not know sizes
 *   flat://URI     writable, like an object store: no directories, appending or renaming */
#include <string.h>
#include <tf_plugin/filesystem.h>
#include <tf_plugin/plugin.h>

static const tfp_file_services *files;

static const char *inner(const char *uri) {
  return strstr(uri, "://") + strlen("://");
}

static tfp_code stat_inner(const char *uri, tfp_file_info *info, tfp_status *status) {
  return files->stat(inner(uri), info, status);
}

static tfp_code reader_open(const char *uri, void **reader, tfp_file_info *info,
                            tfp_status *status) {
  return files->reader_open(inner(uri), (tfp_reader **)reader, info, status);
}

static tfp_code stream_open(const char *uri, void **reader, tfp_file_info *info,
                            tfp_status *status) {
  info->size = TFP_UNKNOWN_FILE_SIZE;
  return reader_open(uri, reader, NULL, status);
}

static tfp_code reader_read(void *reader, uint64_t offset, uint64_t size, void *to, uint64_t *count,
                            tfp_status *status) {
  return files->reader_read(reader, offset, size, to, count, status);
}

static void reader_close(void *reader) {
  files->reader_close(reader);
}

static tfp_code writer_open(const char *uri, tfp_write_mode mode, void **writer,
                            tfp_status *status) {
  return files->writer_open(inner(uri), mode, (tfp_writer **)writer, status);
}

static tfp_code writer_append(void *writer, const void *from, uint64_t size, tfp_status *status) {
  return files->writer_append(writer, from, size, status);
}

static tfp_code writer_close(void *writer, tfp_status *status) {
  return files->writer_close(writer, status);
}

static void writer_discard(void *writer) {
  files->writer_discard(writer);
}

static tfp_code remove_file(const char *uri, tfp_status *status) {
  return files->remove_file(inner(uri), status);
}

static const tfp_filesystem *filesystem_at(uint32_t index) {
  static const tfp_filesystem filesystems[] = {
      {TFP_FILESYSTEM_SIZE, "stream", 0, stat_inner, stream_open, reader_read, reader_close},
      {TFP_FILESYSTEM_SIZE, "flat", 0, stat_inner, reader_open, reader_read, reader_close,
       writer_open, writer_append, writer_close, writer_discard, .remove_file = remove_file},
  };
  return index < 2 ? &filesystems[index] : NULL;
}

static tfp_code init(const tfp_host *host, const tfp_options *options, tfp_status *status) {
  (void)options;
  (void)status;
  files = host->file;
  return TFP_OK;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      TFP_PLUGIN_SIZE,
      TFP_ABI_MAJOR,
      TFP_ABI_MINOR,
      "wrapping",
      "1",
      .init = init,
      .filesystem_at = filesystem_at,
  };
  return &descriptor;
}
