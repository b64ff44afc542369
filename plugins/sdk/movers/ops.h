/* The function of each op that only moves elements. */
#ifndef PLUGINS_SDK_MOVERS_OPS_H
#define PLUGINS_SDK_MOVERS_OPS_H

#include "sdk/movers/mover.h"

tfp_code describe_pack(struct mover *mover);
tfp_code describe_unpack(struct mover *mover);
tfp_code describe_concat(struct mover *mover);
tfp_code describe_concat_v2(struct mover *mover);
tfp_code describe_split(struct mover *mover);
tfp_code describe_split_v(struct mover *mover);
tfp_code describe_slice(struct mover *mover);
tfp_code describe_strided_slice(struct mover *mover);
tfp_code describe_pad(struct mover *mover);
tfp_code describe_mirror_pad(struct mover *mover);
tfp_code describe_transpose(struct mover *mover);
tfp_code describe_reverse(struct mover *mover);
tfp_code describe_reshape(struct mover *mover);
tfp_code describe_squeeze(struct mover *mover);
tfp_code describe_expand_dims(struct mover *mover);
tfp_code describe_ensure_shape(struct mover *mover);
tfp_code describe_fill(struct mover *mover);
tfp_code describe_zeros_like(struct mover *mover);
tfp_code describe_empty(struct mover *mover);
tfp_code describe_ones_like(struct mover *mover);
tfp_code describe_broadcast_to(struct mover *mover);
tfp_code describe_tile(struct mover *mover);

/* Where a slice lies in a dense tensor. `first` and `strides` count only if all is known. */
struct strided_view {
  struct partial_shape shape;
  int64_t first;
  int64_t strides[TFP_MAX_RANK];
};

/* The slice that inputs 1 to 3 and the masks take of a tensor of this shape. */
tfp_code find_strided_view(struct mover *mover, tfp_shape whole, struct strided_view *view);

/* Reads a matrix [rows, 2] of sizes before and after, and merges its height into `*rows`. */
tfp_code read_margins(struct mover *mover, int32_t input, const char *what, int64_t *rows,
                      struct ints *margins);

#endif
