/* A filesystem for "skele-ton://PATH". It passes each call on to the local file PATH: replace those
 * calls with your store's, one at a time. tf_plugin/filesystem.h has the contract. */
#include <string.h>
#include <tf_plugin/filesystem.h>
#include <tf_plugin/plugin.h>

#define SCHEME "skele-ton"

static const tfp_host *host;

/* The host has matched the scheme, in any letter case. */
static const char *path_of(const char *uri) {
  return uri + strlen(SCHEME "://");
}

/* A failure's message must name the URI. */
static tfp_code name_failure(tfp_code code, const char *uri, tfp_status *status) {
  return code == TFP_OK ? code
                        : host->fail(status, code, "%s: %s", uri, host->status_message(status));
}

/* Fill a field of `info` only if TFP_HAS_FIELD says that it is there. */
static tfp_code stat_file(const char *uri, tfp_file_info *info, tfp_status *status) {
  return name_failure(host->file->stat(path_of(uri), info, status), uri, status);
}

static tfp_code reader_open(const char *uri, void **reader, tfp_file_info *info,
                            tfp_status *status) {
  tfp_reader *local = NULL;
  tfp_code code = host->file->reader_open(path_of(uri), &local, info, status);
  *reader = local;
  return name_failure(code, uri, status);
}

/* Several threads may read at once. Only the end of the file makes a read short. */
static tfp_code reader_read(void *reader, uint64_t offset, uint64_t size, void *to, uint64_t *count,
                            tfp_status *status) {
  return host->file->reader_read(reader, offset, size, to, count, status);
}

static void reader_close(void *reader) {
  host->file->reader_close(reader);
}

static tfp_code writer_open(const char *uri, tfp_write_mode mode, void **writer,
                            tfp_status *status) {
  tfp_writer *local = NULL;
  tfp_code code = host->file->writer_open(path_of(uri), mode, &local, status);
  *writer = local;
  return name_failure(code, uri, status);
}

static tfp_code writer_append(void *writer, const void *from, uint64_t size, tfp_status *status) {
  return host->file->writer_append(writer, from, size, status);
}

static tfp_code writer_flush(void *writer, tfp_status *status) {
  return host->file->writer_flush(writer, status);
}

static tfp_code writer_sync(void *writer, tfp_status *status) {
  return host->file->writer_sync(writer, status);
}

static tfp_code writer_close(void *writer, tfp_status *status) {
  return host->file->writer_close(writer, status);
}

static void writer_discard(void *writer) {
  host->file->writer_discard(writer);
}

static tfp_code list(const char *uri, tfp_entry_visitor visit, void *context, tfp_status *status) {
  return name_failure(host->file->list(path_of(uri), visit, context, status), uri, status);
}

static tfp_code make_directory(const char *uri, tfp_status *status) {
  return name_failure(host->file->make_directory(path_of(uri), status), uri, status);
}

static tfp_code remove_directory(const char *uri, tfp_status *status) {
  return name_failure(host->file->remove_directory(path_of(uri), status), uri, status);
}

static tfp_code remove_file(const char *uri, tfp_status *status) {
  return name_failure(host->file->remove_file(path_of(uri), status), uri, status);
}

static const tfp_filesystem *filesystem_at(uint32_t index) {
  static const tfp_filesystem filesystem = {
      .struct_size = TFP_FILESYSTEM_SIZE,
      .scheme = SCHEME,
      /* Drop the last once a URI can reach another machine, and give `tfplug conform` a --uri. */
      .flags = TFP_FILESYSTEM_DIRECTORIES | TFP_FILESYSTEM_APPENDS | TFP_FILESYSTEM_LOCAL_PATHS,
      .stat = stat_file,
      .reader_open = reader_open,
      .reader_read = reader_read,
      .reader_close = reader_close,
      .writer_open = writer_open,
      .writer_append = writer_append,
      .writer_close = writer_close,
      .writer_discard = writer_discard,
      .writer_flush = writer_flush,
      .writer_sync = writer_sync,
      .list = list,
      .make_directory = make_directory,
      .remove_directory = remove_directory,
      .remove_file = remove_file,
  };
  return index == 0 ? &filesystem : NULL;
}

static tfp_code init(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  (void)options;
  (void)status;
  host = services;
  return TFP_OK;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      .struct_size = TFP_PLUGIN_SIZE,
      .abi_major = TFP_ABI_MAJOR,
      .abi_minor = TFP_ABI_MINOR,
      .name = "skeleton",
      .version = "0.1",
      .init = init,
      .filesystem_at = filesystem_at,
  };
  return &descriptor;
}
