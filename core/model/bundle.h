/* TensorFlow's bundle format, as the code that reads checkpoints and the code that writes them
 * share it. An index maps each key to an entry, which points into one of the data files. */
#ifndef CORE_MODEL_BUNDLE_H
#define CORE_MODEL_BUNDLE_H

#include "base/map.h"
#include "graph/wire.h"
#include "model/shard.h"

#include <pthread.h>
#include <tf_plugin/variable.h>

enum { BUNDLE_VERSION = 1, MAX_SHARDS = 99999 };

enum { HEADER_SHARD_COUNT = 1, HEADER_ENDIANNESS = 2, HEADER_VERSIONS = 3 };
enum {
  ENTRY_DTYPE = 1,
  ENTRY_SHAPE = 2,
  ENTRY_SHARD = 3,
  ENTRY_OFFSET = 4,
  ENTRY_SIZE = 5,
  ENTRY_CRC = 6,
  /* An entry that has these has no elements: each slice has an entry of its own. */
  ENTRY_SLICES = 7
};

/* Several files cannot be replaced in one step. So a checkpoint that replaces another first gets
 * names that end with ".next", its index last. From then on it is the one that is read, and its
 * files take their own names, the index last again. */
enum naming { OWN_NAME, NEXT_NAME };

struct entry {
  tfp_bytes key;
  tfp_bytes proto; /* decoded on demand */
};

struct tfp_checkpoint {
  struct arena arena;
  const char *prefix;
  enum naming naming; /* of the index */
  char *index;
  struct map entries;
  uint32_t shard_count;
  /* Each is opened at first use, under the lock. */
  tfp_reader **shards;
  pthread_mutex_t lock;
};

/* The files' URIs, to be freed. NULL if memory ran out. */
char *bundle_index_uri(const char *prefix, enum naming naming);
char *bundle_data_uri(const char *prefix, uint32_t shard, uint32_t shard_count, enum naming naming);
/* Whether there is an index under that name. */
tfp_code bundle_exists(const char *prefix, enum naming naming, bool *exists, tfp_status *status);

/* Those of tfp_checkpoint_services. */
tfp_code checkpoint_open(const char *prefix, tfp_checkpoint **result, tfp_status *status);
void checkpoint_close(tfp_checkpoint *checkpoint);

/* NOT_FOUND. */
tfp_code bundle_find(const tfp_checkpoint *checkpoint, tfp_bytes key, const struct entry **entry,
                     tfp_status *status);
/* The last field of that number, which is all zero if there is none. */
struct wire_field entry_field(tfp_bytes proto, uint32_t number);
/* Gives the header the entry's type and shape. `name` is for messages. */
tfp_code bundle_describe(const tfp_checkpoint *checkpoint, const struct entry *entry,
                         const char *name, struct tensor *tensor, tfp_status *status);
/* Where the elements are, of an entry without slices. The file is borrowed. */
tfp_code bundle_locate(tfp_checkpoint *checkpoint, const struct entry *entry, const char *name,
                       struct extent *extent, tfp_status *status);

#endif
