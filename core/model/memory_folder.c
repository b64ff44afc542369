#include "model/memory_folder.h"

#include "vfs/tree.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

tfp_code memory_folder_add(struct memory_folder *folder, const char *path, const void *data,
                           size_t size, void (*release)(void *data), tfp_status *status) {
  static _Atomic uint64_t count;
  if (folder->uri[0] == '\0') {
    snprintf(folder->uri, sizeof folder->uri, "ram://.model-%" PRIu64, ++count);
  }
  char *uri = vfs_join(folder->uri, path);
  tfp_code code = uri == NULL ? status_no_memory(status)
                              : vfs_mount(uri, data, size, release, (void *)data, status);
  free(uri);
  return code;
}

void memory_folder_remove(struct memory_folder *folder) {
  tfp_status ignored = {0};
  if (folder->uri[0] != '\0') {
    vfs_remove_tree(folder->uri, &(struct leftovers){0}, &ignored);
  }
  status_clear(&ignored);
  folder->uri[0] = '\0';
}
