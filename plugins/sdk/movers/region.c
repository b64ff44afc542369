#include "sdk/movers/region.h"

const tfp_string zero_element;

void region_start(struct region *region, int64_t to, int64_t from) {
  region->to = to;
  region->from = from;
  region->count = 1;
  region->rank = 0;
}

void region_axis(struct region *region, int64_t count, int64_t to, int64_t from) {
  region->count *= count;
  if (count == 1 || region->count == 0) {
    return;
  }
  /* Sorted, so that the destination is written in order. */
  int32_t at = region->rank++;
  for (; at > 0 && region->axes[at - 1].to < to; at--) {
    region->axes[at] = region->axes[at - 1];
  }
  region->axes[at] = (struct copy_axis){count, to, from};
}

void dense_strides(int32_t rank, const int64_t *dims, int64_t *strides) {
  uint64_t stride = 1; /* may wrap, but only in an empty tensor */
  for (int32_t i = rank - 1; i >= 0; i--) {
    strides[i] = (int64_t)stride;
    stride *= (uint64_t)dims[i];
  }
}
