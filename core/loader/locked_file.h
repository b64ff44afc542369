/* A local file that one editor at a time replaces, while readers see it old or new but whole. */
#ifndef CORE_LOADER_LOCKED_FILE_H
#define CORE_LOADER_LOCKED_FILE_H

#include "base/arena.h"
#include "base/status.h"

struct locked_file {
  const char *path; /* absolute, with links followed */
  int directory;    /* holds the lock */
};

/* Waits for other editors. The file need not exist. After success, read it and then unlock it. */
tfp_code locked_file_open(struct arena *arena, const char *path, struct locked_file *file,
                          tfp_status *status);
/* Keeps the mode, the owner and the extended attributes. A failure changes nothing. */
tfp_code locked_file_replace(const struct locked_file *file, const char *data, size_t size,
                             tfp_status *status);
void locked_file_close(struct locked_file *file);

#endif
