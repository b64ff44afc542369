/* What one archive holds. Counted, and safe from any thread. */
#ifndef PLUGINS_ARCHIVE_INDEX_H
#define PLUGINS_ARCHIVE_INDEX_H

#include "sdk/tree.h"

#include <pthread.h>
#include <stdatomic.h>

enum storage {
  STORED_PLAINLY, /* at `offset` of the archive's file */
  STORED_ENCODED, /* in a zip, to be decoded when it is first opened */
  STORED_IN_MEMORY
};

/* A file or a link. */
struct member {
  char *link; /* where it leads, or NULL */
  bool link_is_from_root;
  uint64_t size;
  int64_t modified_ns;
  uint64_t ordinal;
  enum storage storage; /* this and `data` are under the index's lock */
  uint64_t offset;
  struct bytes data;
};

struct index {
  atomic_int references;
  tfp_reader *file;
  tfp_file_info info;
  struct tree_node root;
  pthread_mutex_t lock;
  uint64_t allowance; /* the bytes that may still be decoded */
};

/* Messages give only the cause. */

/* A compressed tar has no directory, so this decodes all of it, once, into memory. */
tfp_code index_read(const char *archive_uri, struct index **index, tfp_status *status);
struct index *index_ref(struct index *index);
/* Accepts NULL. */
void index_unref(struct index *index);

/* Follows links. PERMISSION_DENIED if the path leaves the root. */
tfp_code index_find(const struct index *index, const char *path, const struct tree_node **node,
                    tfp_status *status);
/* Afterwards the member is not STORED_ENCODED, and never changes. */
tfp_code index_prepare(struct index *index, struct member *member, tfp_status *status);

#endif
