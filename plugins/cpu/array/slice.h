/* Python's slices, which the ops that read and that write them share. */
#ifndef PLUGINS_CPU_ARRAY_SLICE_H
#define PLUGINS_CPU_ARRAY_SLICE_H

#include "cpu/array/mover.h"

#define SLICE_MASKS                                                                                \
  "begin_mask: int = 0; end_mask: int = 0; ellipsis_mask: int = 0; new_axis_mask: int = 0; "       \
  "shrink_axis_mask: int = 0"

/* Where a slice lies in a dense tensor. `first` and `strides` count only if all is known. */
struct strided_view {
  struct partial_shape shape;
  int64_t first;
  int64_t strides[TFP_MAX_RANK];
};

/* The slice that inputs 1 to 3 and the masks take of a tensor of this shape. */
tfp_code find_strided_view(struct mover *mover, tfp_shape whole, struct strided_view *view);

#endif
