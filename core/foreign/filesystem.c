#include "foreign/filesystem.h"

#include "foreign/client.h"
#include "foreign/files.h"
#include "foreign/tables.h"
#include "loader/ascii.h"

#include <stdlib.h>
#include <string.h>

/* What the plugin's version of a table lacks stays NULL. */
static tfp_code copy_table(void *own, size_t own_size, const void *theirs, size_t size, int abi,
                           tfp_status *status) {
  if (theirs == NULL) {
    return TFP_OK;
  }
  if (abi != TF_FILESYSTEM_OPS_ABI) {
    return FAIL(
        status, TFP_FAILED_PRECONDITION,
        "it was built for filesystem ABI %d, and TensorFlow 2.19 has %d; get a build for that", abi,
        TF_FILESYSTEM_OPS_ABI);
  }
  memcpy(own, theirs, size < own_size ? size : own_size);
  return TFP_OK;
}

/* The first that is missing, or NULL. */
static const char *missing_slot(const struct filesystem *filesystem) {
  const TF_FilesystemOps *ops = &filesystem->ops;
  bool writes = ops->new_writable_file != NULL || ops->new_appendable_file != NULL;
  if (ops->init == NULL || ops->cleanup == NULL) {
    return "`init` or `cleanup`";
  }
  if (ops->new_random_access_file != NULL && filesystem->reader_ops.cleanup == NULL) {
    return "`cleanup` for the files that it reads";
  }
  return writes && filesystem->writer_ops.cleanup == NULL ? "`cleanup` for the files that it writes"
                                                          : NULL;
}

static tfp_code start(struct filesystem *filesystem, const TF_FilesystemPluginOps *given,
                      tfp_status *status) {
  TRY(copy_table(&filesystem->ops, sizeof filesystem->ops, given->filesystem_ops,
                 given->filesystem_ops_size, given->filesystem_ops_abi, status));
  TRY(copy_table(&filesystem->reader_ops, sizeof filesystem->reader_ops,
                 given->random_access_file_ops, given->random_access_file_ops_size,
                 given->random_access_file_ops_abi, status));
  TRY(copy_table(&filesystem->writer_ops, sizeof filesystem->writer_ops, given->writable_file_ops,
                 given->writable_file_ops_size, given->writable_file_ops_abi, status));
  const char *missing = missing_slot(filesystem);
  if (missing != NULL) {
    return FAIL(status, TFP_FAILED_PRECONDITION, "it lacks %s; ask its author for a fixed build",
                missing);
  }
  TRY(CLIENT_CALL(status, filesystem->ops.init, &filesystem->theirs));
  filesystem_fill_table(filesystem);
  return foreign_register(TABLE_FILESYSTEM, &filesystem->table, status);
}

static tfp_code add_scheme(const TF_FilesystemPluginInfo *info, const TF_FilesystemPluginOps *given,
                           tfp_status *status) {
  if (given->scheme == NULL) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "it left a `scheme` unset; ask its author for a fixed build");
  }
  struct filesystem *filesystem = calloc(1, sizeof *filesystem + strlen(given->scheme) + 1);
  if (filesystem == NULL) {
    return status_no_memory(status);
  }
  filesystem->free = info->plugin_memory_free;
  for (size_t i = 0; given->scheme[i] != '\0'; i++) {
    filesystem->scheme[i] = ascii_lower(given->scheme[i]);
  }
  tfp_code code = start(filesystem, given, status);
  if (code != TFP_OK) {
    status_add_context(status, "scheme \"%s\"", given->scheme);
    free(filesystem);
  }
  return code;
}

static void give_back(const TF_FilesystemPluginInfo *info, void *memory) {
  if (memory != NULL) {
    info->plugin_memory_free(memory);
  }
}

tfp_code foreign_start_filesystems(void (*entry)(void), const char *name, tfp_status *status) {
  (void)name;
  TF_FilesystemPluginInfo info = {0};
  ((void (*)(TF_FilesystemPluginInfo *))entry)(&info);
  if (info.plugin_memory_allocate == NULL || info.plugin_memory_free == NULL ||
      (info.ops == NULL && info.num_schemes > 0)) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "it left `ops`, `plugin_memory_allocate` or `plugin_memory_free` unset; ask its "
                "author for a fixed build");
  }
  tfp_code code = TFP_OK;
  for (size_t i = 0; i < info.num_schemes; i++) {
    const TF_FilesystemPluginOps *given = &info.ops[i];
    code = code == TFP_OK ? add_scheme(&info, given, status) : code;
    give_back(&info, given->scheme);
    give_back(&info, given->filesystem_ops);
    give_back(&info, given->random_access_file_ops);
    give_back(&info, given->writable_file_ops);
    give_back(&info, given->read_only_memory_region_ops);
  }
  give_back(&info, info.ops);
  return code;
}
