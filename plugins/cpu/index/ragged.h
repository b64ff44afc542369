/* Ragged tensors: dense values, and for each ragged axis the points at which its rows split them.
 */
#ifndef PLUGINS_CPU_INDEX_RAGGED_H
#define PLUGINS_CPU_INDEX_RAGGED_H

#include "cpu/index/picks.h"

#define SPLITS_TYPE "Tsplits: " INDEX_NAMES " = DT_INT64"

/* Row r is the rows of the next level, or of the values, from splits[r] to splits[r + 1]. */
struct level {
  int64_t rows;
  const int64_t *splits;
};

struct ragged {
  int32_t depth;
  struct level levels[TFP_MAX_RANK];
  const tfp_tensor *values;
};

/* INVALID_ARGUMENT unless the tensor is a vector that ascends from 0. */
tfp_code read_level(tfp_call *call, const tfp_tensor *splits, struct level *level);
/* INVALID_ARGUMENT unless the level's rows hold this many things in all. */
tfp_code check_level_end(tfp_call *call, const struct level *level, int64_t count);

/* For `depth` inputs of splits from input 0 on, and then the values. */
tfp_code expect_ragged(tfp_call *call, int32_t depth);
tfp_code read_ragged(tfp_call *call, int32_t depth, struct ragged *ragged);

/* The shapes of outputs that are all splits, but for the last, which has rows like `values`. */
tfp_code set_ragged_shapes(tfp_call *call, tfp_shape values);
/* Supplies outputs from 0 on with the splits of all axes of a dense shape but the first. */
tfp_code output_uniform_splits(tfp_call *call, tfp_shape shape);

#endif
