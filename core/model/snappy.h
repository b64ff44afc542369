/* Snappy, which TensorFlow 1 could use in a checkpoint's index. The library brings the C++ runtime
 * with it, so it is opened only when such a block is met. */
#ifndef CORE_MODEL_SNAPPY_H
#define CORE_MODEL_SNAPPY_H

#include "base/arena.h"
#include "base/status.h"

/* Points `bytes` at their expansion. DATA_LOSS; FAILED_PRECONDITION without the library. */
tfp_code snappy_expand(tfp_bytes *bytes, struct arena *arena, tfp_status *status);

#endif
