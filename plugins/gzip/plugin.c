/* The gzip plugin's descriptor, and the slots that only pass a name on. */
#include "gzip/gzip.h"

int64_t gzip_level = 6;
int64_t gzip_max_expanded_mb = 65536;

tfp_file_info gzip_describe(tfp_file_info inner) {
  if ((inner.flags & TFP_FILE_IS_DIRECTORY) == 0) {
    inner.flags |= TFP_FILE_COSTLY;
    inner.size = TFP_UNKNOWN_FILE_SIZE;
  }
  return inner;
}

static tfp_code stat_uri(const char *uri, tfp_file_info *info, tfp_status *status) {
  tfp_file_info inner = {TFP_FILE_INFO_SIZE};
  TRY(blame_uri(host->file->stat(after_scheme(uri), &inner, status), "find", uri, status));
  give_info(info, gzip_describe(inner));
  return TFP_OK;
}

static tfp_code abilities(const char *uri, uint32_t *flags, tfp_status *status) {
  return blame_uri(host->file->abilities(after_scheme(uri), flags, status), "use", uri, status);
}

static tfp_code list(const char *uri, tfp_entry_visitor visit, void *context, tfp_status *status) {
  return blame_uri(host->file->list(after_scheme(uri), visit, context, status), "list", uri,
                   status);
}

static tfp_code make_directory(const char *uri, tfp_status *status) {
  return blame_uri(host->file->make_directory(after_scheme(uri), status), "make", uri, status);
}

static tfp_code remove_directory(const char *uri, tfp_status *status) {
  return blame_uri(host->file->remove_directory(after_scheme(uri), status), "remove", uri, status);
}

static tfp_code remove_file(const char *uri, tfp_status *status) {
  return blame_uri(host->file->remove_file(after_scheme(uri), status), "remove", uri, status);
}

static tfp_code rename_file(const char *from, const char *to, tfp_status *status) {
  return blame_uri(host->file->rename(after_scheme(from), after_scheme(to), status), "rename", from,
                   status);
}

static const tfp_filesystem *filesystem_at(uint32_t index) {
  static const tfp_filesystem filesystem = {
      .struct_size = TFP_FILESYSTEM_SIZE,
      .scheme = "gzip",
      .flags = TFP_FILESYSTEM_APPENDS | TFP_FILESYSTEM_LOCAL_PATHS,
      .stat = stat_uri,
      .reader_open = gzip_reader_open,
      .reader_read = gzip_reader_read,
      .reader_close = gzip_reader_close,
      .writer_open = gzip_writer_open,
      .writer_append = gzip_writer_append,
      .writer_close = gzip_writer_close,
      .writer_discard = gzip_writer_discard,
      .writer_flush = gzip_writer_flush,
      .writer_sync = gzip_writer_sync,
      .list = list,
      .make_directory = make_directory,
      .remove_directory = remove_directory,
      .remove_file = remove_file,
      .rename = rename_file,
      .abilities = abilities,
  };
  return index == 0 ? &filesystem : NULL;
}

static const tfp_option *option_at(uint32_t index) {
  static const tfp_option options[] = {
      {TFP_OPTION_SIZE, "level", "How hard to compress", "6", TFP_OPTION_INT, .highest = 9},
      {TFP_OPTION_SIZE, "max_expanded_mb", "The most MiB that one file may expand to", "65536",
       TFP_OPTION_INT, .lowest = 1, .highest = INT32_MAX},
  };
  return index < COUNT_OF(options) ? &options[index] : NULL;
}

static tfp_code init(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  host = services;
  TRY(host->option_int(options, "level", 0, 9, &gzip_level, status));
  return host->option_int(options, "max_expanded_mb", 1, INT32_MAX, &gzip_max_expanded_mb, status);
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      BUNDLED_PLUGIN("gzip"), .flags = TFP_PLUGIN_ON_BY_DEFAULT,
      .init = init,           .filesystem_at = filesystem_at,
      .option_at = option_at,
  };
  return &descriptor;
}
