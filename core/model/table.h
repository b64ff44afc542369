/* The sorted table, in LevelDB's format, that serves as a checkpoint's index. */
#ifndef CORE_MODEL_TABLE_H
#define CORE_MODEL_TABLE_H

#include "base/status.h"
#include "base/text.h"

/* `key` lasts for the call; `value` lies in the file or the arena. A failure ends the walk. */
typedef tfp_code (*table_visitor)(void *context, tfp_bytes key, tfp_bytes value,
                                  tfp_status *status);

/* Visits the entries in order. DATA_LOSS for a wrong checksum or malformed bytes;
 * FAILED_PRECONDITION for a compressed block without libsnappy. Time and the keys' total size are
 * linear in the size of the file. */
tfp_code table_walk(tfp_bytes file, struct arena *arena, table_visitor visit, void *context,
                    tfp_status *status);

/* Zero is an empty table. */
struct table_writer {
  struct text file;
  struct table_block {
    struct text entries;
    struct text starts;
  } block, index;
};

/* Keys come in ascending order. The last one of a table says so. */
void table_add(struct table_writer *writer, tfp_bytes key, tfp_bytes value, bool is_last);
/* Frees all but `file`, whose `failed` says whether memory ran out. */
void table_finish(struct table_writer *writer);

#endif
