/* The arguments and settings of FusedBatchNorm in its three versions. */
#ifndef PLUGINS_SDK_BATCH_NORM_H
#define PLUGINS_SDK_BATCH_NORM_H

#include "sdk/axes.h"

enum { X, SCALE, OFFSET, MEAN, VARIANCE };
enum { Y, RUNNING_MEAN, RUNNING_VARIANCE, USED_MEAN, USED_VARIANCE, SPARE };
enum { HIGHEST_RANK = 5 };

struct batch_norm {
  int32_t rank;
  int32_t channel_axis;
  bool training;
  float epsilon;
  /* The batch's share in the running statistics. */
  float share;
};

struct batch_norm batch_norm_of(const tfp_attrs *attrs);

static inline bool batch_norm_reads_statistics(const struct batch_norm *settings) {
  return !settings->training || settings->share != 1;
}

#endif
