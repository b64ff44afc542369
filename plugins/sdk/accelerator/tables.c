/* The kernels and patterns that a device gets from this library. */
#include "sdk/accelerator/recipe.h"
#include "sdk/patterns/fused.h"

const tfp_kernel *accelerator_kernel_at(uint32_t index) {
  static const struct kernel_rows *const files[] = {
      &elementwise_rows, &list_rows,      &moving_rows, &norm_rows,
      &product_rows,     &reduction_rows, &window_rows,
  };
  size_t row = index;
  for (size_t i = 0; i < COUNT_OF(files); i++) {
    if (row < files[i]->count) {
      return &files[i]->rows[row];
    }
    row -= files[i]->count;
  }
  return NULL;
}

static tfp_code fuse_convolution(tfp_graph *graph, tfp_node *root, const void *data,
                                 tfp_status *status) {
  enum convolution_kind kind = *(const enum convolution_kind *)data;
  struct fused fused;
  int64_t paddings[2 * IMAGE_MAX_RANK];
  if (!fused_start_convolution(graph, root, kind, paddings, &fused)) {
    return TFP_OK;
  }
  static const int64_t has_gate = false;
  if (kind == CONVOLUTION_FORWARD) {
    fused.inputs[fused.input_count++] = NULL;
    fused_attr(&fused, "has_gate", TFP_ATTR_BOOL)->ints = &has_gate;
  }
  return fuse_with_tail(&fused, dim_of(result_shape(root), -1), status);
}

#define PATTERN(pattern_name)                                                                      \
  .struct_size = TFP_FUSION_SIZE, .name = (pattern_name), .device_type = accelerator_type

static const tfp_fusion fusions[] = {
    FUNCTION_PATTERNS(PATTERN),
    EPILOGUE_PATTERNS(PATTERN, fuse_convolution),
};

const tfp_fusion *accelerator_fusion_at(uint32_t index) {
  return index < COUNT_OF(fusions) ? &fusions[index] : NULL;
}
