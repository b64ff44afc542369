/* The attributes that the ops which read and which write slices share. */
#ifndef PLUGINS_CPU_ARRAY_SLICE_H
#define PLUGINS_CPU_ARRAY_SLICE_H

#include "cpu/array/mover.h"

#define SLICE_MASKS                                                                                \
  "begin_mask: int = 0; end_mask: int = 0; ellipsis_mask: int = 0; new_axis_mask: int = 0; "       \
  "shrink_axis_mask: int = 0"

#endif
