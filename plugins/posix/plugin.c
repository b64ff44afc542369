/* The posix plugin's descriptor: local files, by plain path or file:// URI. */
#include "posix/posix.h"

#define LOCAL_FILES(name)                                                                          \
  {                                                                                                \
    .struct_size = TFP_FILESYSTEM_SIZE, .scheme = (name),                                          \
    .flags = TFP_FILESYSTEM_DIRECTORIES | TFP_FILESYSTEM_APPENDS | TFP_FILESYSTEM_ATOMIC_RENAME,   \
    .stat = posix_stat, .reader_open = posix_reader_open, .reader_read = posix_reader_read,        \
    .reader_close = posix_reader_close, .writer_open = posix_writer_open,                          \
    .writer_append = posix_writer_append, .writer_close = posix_writer_close,                      \
    .writer_discard = posix_writer_discard, .writer_flush = posix_writer_flush,                    \
    .writer_sync = posix_writer_sync, .list = posix_list, .make_directory = posix_make_directory,  \
    .remove_directory = posix_remove_directory, .remove_file = posix_remove_file,                  \
    .rename = posix_rename,                                                                        \
  }

static const tfp_filesystem *filesystem_at(uint32_t index) {
  static const tfp_filesystem filesystems[] = {LOCAL_FILES(""), LOCAL_FILES("file")};
  return index < COUNT_OF(filesystems) ? &filesystems[index] : NULL;
}

static const tfp_option *no_options(uint32_t index) {
  (void)index;
  return NULL;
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
      .name = "posix",
      .version = PACKAGE_VERSION,
      .flags = TFP_PLUGIN_ON_BY_DEFAULT,
      .init = init,
      .filesystem_at = filesystem_at,
      .option_at = no_options,
  };
  return &descriptor;
}
