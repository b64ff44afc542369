/* The geometry of a pool, checked and worked out from a node. */
#ifndef PLUGINS_SDK_POOLING_H
#define PLUGINS_SDK_POOLING_H

#include "sdk/window.h"

/* The `data` of a pool's op and kernel. */
struct pooling_form {
  int32_t rank; /* of the image */
  bool averages;
};

/* Before the run, any size may be unknown. */
struct pooling {
  struct window window;
  struct image source;
  struct image result;
  /* Above 1, the pool joins this many neighbouring channels, and its window is one pixel. */
  int64_t channel_window;
};

/* Any phase. `ksize` and `strides` are attributes, or else the last two inputs. */
tfp_code pooling_resolve(tfp_call *call, struct pooling *pooling);
/* The same for a source with these dimensions, in place of input 0. */
tfp_code pooling_resolve_over(tfp_call *call, const int64_t *source_dims, struct pooling *pooling);
tfp_code infer_pooling(tfp_call *call);

#endif
