/* The sorted table, in LevelDB's format, that serves as a checkpoint's index. */
#ifndef CORE_MODEL_TABLE_H
#define CORE_MODEL_TABLE_H

#include "base/status.h"

/* `key` lasts for the call; `value` is a slice of the file. A failure ends the walk. */
typedef tfp_code (*table_visitor)(void *context, tfp_bytes key, tfp_bytes value,
                                  tfp_status *status);

/* Visits the entries in order. DATA_LOSS for a wrong checksum or malformed bytes; UNIMPLEMENTED for
 * a compressed block. Time and the keys' total size are linear in the size of the file. */
tfp_code table_walk(tfp_bytes file, table_visitor visit, void *context, tfp_status *status);

#endif
