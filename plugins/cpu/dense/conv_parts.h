/* A convolution's source as parts that lie side by side along the channels, and that it may first
 * adjust: activation(joined * scale + offset). */
#ifndef PLUGINS_CPU_DENSE_CONV_PARTS_H
#define PLUGINS_CPU_DENSE_CONV_PARTS_H

#include "cpu/dense/activation.h"

/* These start the op's lists. The scale and the offset have one value for each channel, or both
 * none. The activation can only clamp, and only with them. */
#define CONV_PARTS_INPUTS                                                                          \
  "first_part: float; filter: float; source_scale: float; source_offset: float; "                  \
  "other_parts: N * float; "
#define CONV_PARTS_ATTRS "N: int >= 0; source_activation: int; "
enum { CONV_SOURCE_SCALE = 2, CONV_SOURCE_OFFSET, CONV_SECOND_PART };

/* So that every input has a bit of its own in a mask. */
enum { CONV_MOST_PARTS = 56 };

struct conv_parts {
  int32_t count;
  int64_t channels[CONV_MOST_PARTS];
  bool is_adjusted;
  struct activation activation;
  /* Those of one run. */
  const float *data[CONV_MOST_PARTS];
  const float *scale;
  const float *offset;
};

bool conv_has_parts(const tfp_call *call);
/* The shape of the whole. */
tfp_code conv_parts_shape(tfp_call *call, int32_t *rank, int64_t *dims);
tfp_code conv_parts_plan(tfp_call *call, struct conv_parts **parts);
/* In `run`, before the two below. */
void conv_parts_bind(const tfp_call *call, struct conv_parts *parts);

struct parts_region {
  int64_t first_pixel;
  int64_t pixels;
  int64_t first_channel;
  int64_t channels;
};
/* `stride` is from pixel to pixel of the copy. */
void conv_parts_copy(const struct conv_parts *parts, struct parts_region region, float *to,
                     int64_t stride);
/* Copies all, with the call's threads. */
void conv_parts_join(const tfp_call *call, const struct conv_parts *parts, int64_t pixels,
                     float *to);

#endif
