/* A file that takes its name only when it is complete, on any filesystem. */
#ifndef CORE_VFS_REPLACEMENT_H
#define CORE_VFS_REPLACEMENT_H

#include "vfs/vfs.h"

/* Zero is empty. replacement_free ends one, whatever has failed. */
struct replacement {
  tfp_writer *writer;
  char *uri;
  char *temporary; /* NULL if writes are atomic as they are, or the file cannot be renamed */
};

tfp_code replacement_open(struct replacement *file, const char *uri, tfp_status *status);
/* Does all that can fail for want of space, so that several files can then be committed. */
tfp_code replacement_finish(struct replacement *file, tfp_status *status);
tfp_code replacement_commit(struct replacement *file, tfp_status *status);
/* Leaves no trace of a file that was not committed. */
void replacement_free(struct replacement *file);

#endif
