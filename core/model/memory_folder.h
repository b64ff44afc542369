/* A private folder of files in memory, from which a model loads like from any other. */
#ifndef CORE_MODEL_MEMORY_FOLDER_H
#define CORE_MODEL_MEMORY_FOLDER_H

#include "base/status.h"

/* Zero has no files. */
struct memory_folder {
  char uri[48];
};

/* As vfs_mount, for a path inside the folder. */
tfp_code memory_folder_add(struct memory_folder *folder, const char *path, const void *data,
                           size_t size, void (*release)(void *data), tfp_status *status);
void memory_folder_remove(struct memory_folder *folder);

#endif
