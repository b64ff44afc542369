/* Calls on whole directories. */
#ifndef CORE_VFS_TREE_H
#define CORE_VFS_TREE_H

#include "base/arena.h"
#include "base/array.h"
#include "vfs/vfs.h"

/* The most directories inside each other that these calls enter. */
enum { MAX_TREE_DEPTH = 200 };

/* Zero is empty. Free it after a failure too. */
struct listing {
  struct arena arena;
  ARRAY_OF(struct listed {
    const char *name;
    uint32_t flags;
  })
  entries; /* by name */
};
tfp_code listing_add(struct listing *listing, const char *name, uint32_t flags, tfp_status *status);
void listing_free(struct listing *listing);

tfp_code vfs_children(const char *uri, struct listing *listing, tfp_status *status);
/* The URIs that match. `*`, `?` and `[...]` stand for parts of one name, and a backslash takes
 * their meaning away. */
tfp_code vfs_glob(const char *pattern, struct listing *listing, tfp_status *status);

/* As TF_DeleteRecursively. */
struct leftovers {
  int64_t files;
  int64_t directories;
};
tfp_code vfs_remove_tree(const char *uri, struct leftovers *left, tfp_status *status);

#endif
