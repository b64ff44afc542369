/* A convolution in cuDNN's terms. None of this needs a GPU.
 *
 * cuDNN knows only padding that is the same on both sides. Where that does not do, it works on a
 * copy of the image that has the rest of the padding as a margin. */
#ifndef PLUGINS_CUDA_DESCRIPTION_H
#define PLUGINS_CUDA_DESCRIPTION_H

#include "sdk/convolution.h"

#include <cudnn.h>

/* cuDNN calls the image that the window slides over x, and the other y, in either direction. */
struct description {
  struct image x; /* with the margin */
  struct image y;
  bool has_margin;
  int64_t margin_before[WINDOW_AXES];
  int64_t padding[WINDOW_AXES];
};

struct descriptors {
  cudnnTensorDescriptor_t x;
  cudnnTensorDescriptor_t y;
  cudnnFilterDescriptor_t filter;
  cudnnConvolutionDescriptor_t convolution;
};

static inline const struct image *slid_image(const struct convolution *geometry) {
  return geometry->transposed ? &geometry->result : &geometry->source;
}

/* False if a size is beyond cuDNN's 32 bits. */
bool describe_convolution(const struct convolution *geometry, struct description *description);

/* Takes zeroed descriptors. Destroy them whatever the outcome. */
cudnnStatus_t descriptors_create(struct descriptors *descriptors);
void descriptors_destroy(const struct descriptors *descriptors);
/* For dense images with their channels last, and a filter [y's channels, taps..., x's in a group].
 */
cudnnStatus_t descriptors_set(const struct descriptors *descriptors,
                              const struct convolution *geometry,
                              const struct description *description, bool tf32);

#endif
