/* Lets kernels that want the channels last serve images that have them first. */
#ifndef PLUGINS_CPU_DENSE_CHANNELS_LAST_H
#define PLUGINS_CPU_DENSE_CHANNELS_LAST_H

#include "sdk/window.h"

struct channels_last {
  bool transposes;
  struct image source;
  struct image result;
  int64_t source_offset;
  int64_t result_offset;
};

/* Adds what it needs to `*scratch`. */
struct channels_last channels_last_plan(const tfp_call *call, const struct window *window,
                                        const struct image *source, const struct image *result,
                                        int64_t *scratch);
/* Makes `*source` and `*result`, copies of the call's tensors, point to where the kernel should
 * read and write. Their dimensions are left as they were. */
void channels_last_begin(const struct channels_last *plan, void *scratch, tfp_tensor *source,
                         tfp_tensor *result);
void channels_last_end(const struct channels_last *plan, void *scratch, const tfp_tensor *result);

/* `tensor` gives the type and the number of elements. */
void transpose_matrices(char *to, const char *from, const tfp_tensor *tensor, int64_t rows,
                        int64_t columns);

#endif
