/* Replaces a float32 product, and what its epilogue can absorb, by one fused op. */
#ifndef PLUGINS_SDK_PATTERNS_FUSED_H
#define PLUGINS_SDK_PATTERNS_FUSED_H

#include "sdk/convolution.h"
#include "sdk/fused_ops.h"
#include "sdk/patterns/functions.h"
#include "sdk/patterns/tail.h"

enum { FUSED_MOST_INPUTS = 72, FUSED_MOST_ATTRS = 6 };

/* A fused node in the making. A NULL input stands for one that it lacks. */
struct fused {
  tfp_graph *graph;
  tfp_node *root;
  const char *op;
  tfp_value *inputs[FUSED_MOST_INPUTS];
  int32_t input_count;
  tfp_attr attrs[FUSED_MOST_ATTRS];
  int32_t attr_count;
  /* Whether it has absorbed something before the root. */
  bool has_head;
};

static inline const tfp_tensor *result_shape(const tfp_node *node) {
  return host->graph->describe(result_of(node));
}

tfp_attr *fused_attr(struct fused *fused, const char *name, tfp_attr_kind kind);
tfp_code add_vector_constant(tfp_graph *graph, const double *values, int64_t count,
                             tfp_value **value, tfp_status *status);
tfp_code fuse_with_tail(struct fused *fused, int64_t columns, tfp_status *status);
tfp_code fuse_product(tfp_graph *graph, tfp_node *root, const void *data, tfp_status *status);

#define EPILOGUE(HEAD, name, function, what, ...)                                                  \
  { HEAD(name), ROOTS(__VA_ARGS__), .stage = STAGE_EPILOGUE, .rewrite = (function), .data = (what) }
#define OF_KIND(kind) (&(const enum convolution_kind){kind})

/* Like FUNCTION_PATTERNS. The data of `fuse_convolution` is an enum convolution_kind. */
/* clang-format off */
#define EPILOGUE_PATTERNS(HEAD, fuse_convolution) \
  EPILOGUE(HEAD, "convolution epilogue", fuse_convolution, OF_KIND(CONVOLUTION_FORWARD), \
           "Conv2D", "Conv3D"), \
  EPILOGUE(HEAD, "depthwise epilogue", fuse_convolution, OF_KIND(CONVOLUTION_DEPTHWISE), \
           "DepthwiseConv2dNative"), \
  EPILOGUE(HEAD, "transposed convolution epilogue", fuse_convolution, \
           OF_KIND(CONVOLUTION_TRANSPOSED), "Conv2DBackpropInput", "Conv3DBackpropInputV2"), \
  EPILOGUE(HEAD, "matrix epilogue", fuse_product, &product_of_matrices, "MatMul"), \
  EPILOGUE(HEAD, "batch epilogue", fuse_product, &product_of_batches, \
           "BatchMatMulV2", "BatchMatMulV3"), \
  EPILOGUE(HEAD, "einsum epilogue", fuse_product, &product_by_equation, "Einsum")
/* clang-format on */

/* Starts `fused` for a convolution with its channels last, and takes in a Pad before it.
 * `paddings` is room that lasts as long. False if the root is not one to fuse. */
bool fused_start_convolution(tfp_graph *graph, tfp_node *root, enum convolution_kind kind,
                             int64_t paddings[2 * IMAGE_MAX_RANK], struct fused *fused);

#endif
