/* The elements of tensors in a checkpoint's data files. */
#ifndef CORE_MODEL_SHARD_H
#define CORE_MODEL_SHARD_H

#include "tensor/tensor.h"
#include "vfs/vfs.h"

/* Where one tensor lies. */
struct extent {
  tfp_reader *file;
  const char *key;
  uint64_t offset;
  uint64_t size;
  uint32_t masked_crc;
};

/* Each gives elements to a described header, of a plain type or of strings. DATA_LOSS, naming the
 * tensor and the file, if the file does not hold what the extent says; but OUT_OF_RANGE, as in
 * TensorFlow, if it was too short when it was opened. */

tfp_code shard_read(const struct extent *extent, struct tensor *tensor, tfp_status *status);
/* Makes it a stored tensor that keeps the file open, unless reading it now is better. */
tfp_code shard_refer(const struct extent *extent, struct tensor *tensor, tfp_status *status);

/* Between these, on this thread, tensors stay stored even where reading is costly. The second says
 * whether any did. */
void shard_begin_deferring(void);
bool shard_end_deferring(void);

/* What shard_read and shard_refer check first. */
tfp_code shard_check(const struct extent *extent, const struct tensor *tensor, tfp_status *status);

/* Appends the elements of a tensor in host memory, and sets the extent's size and checksum. */
tfp_code shard_write(tfp_writer *file, const struct tensor *tensor, struct extent *extent,
                     tfp_status *status);

#endif
