/* A box of elements, with its place in a source and in a destination. */
#ifndef PLUGINS_SDK_MOVERS_REGION_H
#define PLUGINS_SDK_MOVERS_REGION_H

#include "sdk/sdk.h"

/* `count` steps, with the destination's and the source's stride. */
struct copy_axis {
  int64_t count;
  int64_t to;
  int64_t from;
};

/* Axes of length 1 are not stored, so a box of fewer than 2^63 elements has no more. */
enum { REGION_MAX_RANK = 64 };

/* Offsets and strides are in elements. The source's strides may be zero or negative; the
 * destination's are positive, and reach no element twice. */
struct region {
  int64_t to;
  int64_t from;
  int64_t count;
  int32_t rank;
  struct copy_axis axes[REGION_MAX_RANK];
};

/* Starts with a single element. */
void region_start(struct region *region, int64_t to, int64_t from);
/* Axes may come in any order. */
void region_axis(struct region *region, int64_t count, int64_t to, int64_t from);

/* Row-major strides. */
void dense_strides(int32_t rank, const int64_t *dims, int64_t *strides);

/* Zero, false, the empty string or no object. */
extern const tfp_string zero_element;

#endif
