/* The posix plugin's descriptor: local files, by plain path or file:// URI. */
#include "posix/posix.h"

#define LOCAL_FILES(name)                                                                          \
  {                                                                                                \
    .struct_size = TFP_FILESYSTEM_SIZE, .scheme = (name),                                          \
    .flags = TFP_FILESYSTEM_DIRECTORIES | TFP_FILESYSTEM_APPENDS | TFP_FILESYSTEM_ATOMIC_RENAME |  \
             TFP_FILESYSTEM_LOCAL_PATHS,                                                           \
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

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      BUNDLED_PLUGIN("posix"),        .flags = TFP_PLUGIN_ON_BY_DEFAULT, .init = keep_host,
      .filesystem_at = filesystem_at, .option_at = no_option_at,
  };
  return &descriptor;
}
