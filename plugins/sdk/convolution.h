/* The geometry of a convolution, checked and worked out from a node. */
#ifndef PLUGINS_SDK_CONVOLUTION_H
#define PLUGINS_SDK_CONVOLUTION_H

#include "sdk/window.h"

enum convolution_kind {
  CONVOLUTION_FORWARD,   /* inputs: image, filter [taps..., channels in a group, results] */
  CONVOLUTION_DEPTHWISE, /* inputs: image, filter [taps..., channels, multiplier] */
  CONVOLUTION_TRANSPOSED /* inputs: result's shape, filter [taps..., results in a group, channels],
                            image */
};

/* The `data` of a convolution's op and kernel. */
struct convolution_form {
  enum convolution_kind kind;
  int32_t rank; /* of the image; 0 for as many as `data_format` names */
};

enum { CONVOLUTION_FILTER = 1 };

/* Before the run, any size may be unknown. A depthwise convolution is described as the grouped
 * one that it equals: their filters have the same elements in the same order. */
struct convolution {
  bool transposed;
  /* If transposed, it slides over `result`, and its outputs are the pixels of `source`. */
  struct window window;
  int32_t source_input;
  struct image source;
  struct image result;
  int64_t groups;
  /* Channels of the source and of the result in each group. */
  int64_t group_sources;
  int64_t group_results;
};

/* Any phase. */
tfp_code convolution_resolve(tfp_call *call, struct convolution *convolution);
/* For gradients: the forward convolution of these operands. The source has the form's rank. */
tfp_code convolution_resolve_forward(tfp_call *call, const tfp_tensor *source,
                                     const tfp_tensor *filter, struct convolution *convolution);
tfp_code infer_convolution(tfp_call *call);

#define CONVOLUTION_WINDOW_2D                                                                      \
  "padding: {'SAME', 'VALID', 'EXPLICIT'}; explicit_paddings: list(int) = []; "                    \
  "data_format: {'NHWC', 'NCHW'} = 'NHWC'; dilations: list(int) = [1, 1, 1, 1]"
#define CONVOLUTION_ATTRS_3D                                                                       \
  "T: {half, bfloat16, float, double}; strides: list(int) >= 5; padding: {'SAME', 'VALID'}; "      \
  "data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'; dilations: list(int) = [1, 1, 1, 1, 1]"

#endif
