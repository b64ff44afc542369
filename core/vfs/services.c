#include "vfs/services.h"

#include "vfs/vfs.h"

#include <string.h>

/* The plugin's struct may be shorter or longer than ours. */
static void fill_info(tfp_file_info *theirs, const tfp_file_info *ours) {
  uint32_t their_size = theirs->struct_size;
  memcpy(theirs, ours, their_size < TFP_FILE_INFO_SIZE ? their_size : TFP_FILE_INFO_SIZE);
  theirs->struct_size = their_size;
}

static tfp_code stat_uri(const char *uri, tfp_file_info *info, tfp_status *status) {
  tfp_file_info ours;
  TRY(vfs_stat(uri, &ours, status));
  fill_info(info, &ours);
  return TFP_OK;
}

static tfp_code reader_open(const char *uri, tfp_reader **reader, tfp_file_info *info,
                            tfp_status *status) {
  TRY(vfs_open(uri, reader, status));
  if (info != NULL) {
    fill_info(info, vfs_info(*reader));
  }
  return TFP_OK;
}

const tfp_file_services vfs_services = {
    .struct_size = TFP_FILE_SERVICES_SIZE,
    .abilities = vfs_abilities,
    .stat = stat_uri,
    .reader_open = reader_open,
    .reader_read = vfs_read,
    .reader_close = vfs_close,
    .writer_open = vfs_writer_open,
    .writer_append = vfs_writer_append,
    .writer_close = vfs_writer_close,
    .writer_discard = vfs_writer_discard,
    .writer_flush = vfs_writer_flush,
    .writer_sync = vfs_writer_sync,
    .list = vfs_list,
    .make_directory = vfs_make_directory,
    .remove_directory = vfs_remove_directory,
    .remove_file = vfs_remove_file,
    .rename = vfs_rename,
    .copy = vfs_copy,
};
