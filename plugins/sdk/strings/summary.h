/* Tensors written out for people, in TensorFlow's two styles. A negative limit shows everything. */
#ifndef PLUGINS_SDK_STRINGS_SUMMARY_H
#define PLUGINS_SDK_STRINGS_SUMMARY_H

#include "sdk/strings/strings.h"

/* Like NumPy, with `limit` entries at each end of each axis: [1 2 ... 8 9]. */
void summarize_ends(struct buffer *out, const tfp_tensor *tensor, int64_t limit);
/* The first `limit` elements: [1 2][3...]... */
void summarize_start(struct buffer *out, const tfp_tensor *tensor, int64_t limit);

#endif
