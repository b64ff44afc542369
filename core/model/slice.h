/* Slices of a partitioned variable, as a checkpoint names and describes them. */
#ifndef CORE_MODEL_SLICE_H
#define CORE_MODEL_SLICE_H

#include "base/text.h"
#include "tensor/tensor.h"

#include <tf_plugin/variable.h>

/* A tfp_slice with its own starts and sizes. It points into itself, so it does not move. */
struct slice {
  tfp_slice view;
  int64_t starts[TFP_MAX_RANK];
  int64_t sizes[TFP_MAX_RANK];
};

static inline int64_t slice_size(const tfp_slice *slice, int32_t axis) {
  return slice->sizes[axis] == TFP_UNKNOWN_SIZE ? slice->whole[axis] : slice->sizes[axis];
}

void slice_of_all(struct slice *slice, tfp_shape whole);
bool slice_is_valid(const tfp_slice *slice);
/* `dims` has room for the rank. */
tfp_shape slice_shape(const tfp_slice *slice, int64_t *dims);
/* How many elements two slices of one tensor have in common. */
int64_t slice_overlap(const tfp_slice *a, const tfp_slice *b);
/* Copies those. Each tensor has the shape of its slice. */
tfp_code slice_copy(const struct tensor *to, const tfp_slice *to_slice, const struct tensor *from,
                    const tfp_slice *from_slice, tfp_status *status);

/* TensorSliceProto. False unless it is a valid slice of that shape. */
bool slice_decode(tfp_bytes proto, tfp_shape whole, struct slice *slice);
void slice_encode(const tfp_slice *slice, struct text *out);
/* Appends the key of the slice's own entry. */
void slice_key(tfp_bytes name, const tfp_slice *slice, struct text *out);

#endif
