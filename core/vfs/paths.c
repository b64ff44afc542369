/* Calls that act on one URI without opening it. */
#include "vfs/route.h"
#include "vfs/vfs.h"

#include <stdio.h>
#include <string.h>

char *vfs_join(const char *directory, const char *name) {
  size_t size = strlen(directory);
  const char *slash = size == 0 || directory[size - 1] == '/' ? "" : "/";
  char *joined = NULL;
  return asprintf(&joined, "%s%s%s", directory, slash, name) < 0 ? NULL : joined;
}

tfp_code vfs_abilities(const char *uri, uint32_t *flags, tfp_status *status) {
  const tfp_filesystem *filesystem = NULL;
  TRY(route(uri, &filesystem, status));
  *flags = filesystem->flags;
  return filesystem->abilities == NULL ? TFP_OK : filesystem->abilities(uri, flags, status);
}

bool vfs_is_writable(const char *uri) {
  const tfp_filesystem *filesystem = NULL;
  tfp_status ignored = {0};
  bool writes = route(uri, &filesystem, &ignored) != TFP_OK || filesystem->writer_open != NULL;
  status_clear(&ignored);
  return writes;
}

tfp_code vfs_stat(const char *uri, tfp_file_info *info, tfp_status *status) {
  const tfp_filesystem *filesystem = NULL;
  TRY(route(uri, &filesystem, status));
  *info = (tfp_file_info){.struct_size = TFP_FILE_INFO_SIZE};
  return filesystem->stat(uri, info, status);
}

tfp_code vfs_exists(const char *uri, bool *exists, tfp_status *status) {
  tfp_file_info info;
  tfp_code code = vfs_stat(uri, &info, status);
  *exists = code == TFP_OK;
  if (code == TFP_NOT_FOUND) {
    status_clear(status);
    return TFP_OK;
  }
  return code;
}

tfp_code vfs_list(const char *uri, tfp_entry_visitor visit, void *context, tfp_status *status) {
  const tfp_filesystem *filesystem = NULL;
  TRY(route(uri, &filesystem, status));
  if (filesystem->list == NULL) {
    return route_unsupported(filesystem, "list", uri, status);
  }
  return filesystem->list(uri, visit, context, status);
}

/* Where directories are only prefixes, there is nothing to make or remove. */
static tfp_code without_slot(const tfp_filesystem *filesystem, const char *action, const char *uri,
                             tfp_status *status) {
  if (filesystem->writer_open != NULL && (filesystem->flags & TFP_FILESYSTEM_DIRECTORIES) == 0) {
    return TFP_OK;
  }
  return route_unsupported(filesystem, action, uri, status);
}

tfp_code vfs_make_directory(const char *uri, tfp_status *status) {
  const tfp_filesystem *filesystem = NULL;
  TRY(route(uri, &filesystem, status));
  if (filesystem->make_directory == NULL) {
    return without_slot(filesystem, "make the directory", uri, status);
  }
  return filesystem->make_directory(uri, status);
}

tfp_code vfs_remove_directory(const char *uri, tfp_status *status) {
  const tfp_filesystem *filesystem = NULL;
  TRY(route(uri, &filesystem, status));
  if (filesystem->remove_directory == NULL) {
    return without_slot(filesystem, "remove the directory", uri, status);
  }
  return filesystem->remove_directory(uri, status);
}

tfp_code vfs_remove_file(const char *uri, tfp_status *status) {
  const tfp_filesystem *filesystem = NULL;
  TRY(route(uri, &filesystem, status));
  if (filesystem->remove_file == NULL) {
    return route_unsupported(filesystem, "remove", uri, status);
  }
  return filesystem->remove_file(uri, status);
}

tfp_code vfs_mount(const char *uri, const void *data, uint64_t size, void (*release)(void *context),
                   void *context, tfp_status *status) {
  const tfp_filesystem *filesystem = NULL;
  TRY(route(uri, &filesystem, status));
  if (filesystem->mount == NULL) {
    return route_unsupported(filesystem, "mount memory as", uri, status);
  }
  return filesystem->mount(uri, data, size, release, context, status);
}
