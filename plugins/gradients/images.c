/* Resizing and cropping of images. */
#include "gradients/shapes.h"

static term image_size(const struct site *at) {
  return as_vector_of(at, tuple_part(at, dims_of(at, at->in[0]), 1, 3), TFP_INT32);
}

/* The backward ops take the shape and the type of their result from an image. */
static term resampled_back(const struct site *at, term image) {
  term result = at->call->input_count > 2
                    ? KIN(at, at->rule->partner, at->g, image, at->in[2], at->in[3])
                    : KIN(at, at->rule->partner, at->g, image);
  return cast(at, result, type_of(at->in[0]));
}

static term of_resize(const struct site *at) {
  bool is_double = type_of(at->in[0]) == TFP_DOUBLE;
  return resampled_back(at, is_double ? at->in[0] : cast(at, at->in[0], TFP_FLOAT));
}

static term of_scale_and_translate(const struct site *at) {
  return resampled_back(at, cast(at, at->in[0], TFP_FLOAT));
}

static term resized_to_input(const struct site *at) {
  return KIN(at, at->rule->partner, at->g, image_size(at));
}

static term of_cropped_image(const struct site *at) {
  tfp_dtype dtype = type_of(at->in[0]);
  return KIN_WITH(at, "CropAndResizeGradImage", ATTRS(TYPE_ATTR("T", dtype)), at->g, at->in[1],
                  at->in[2], as_vector_of(at, dims_of(at, at->in[0]), TFP_INT32));
}

static term of_crop_boxes(const struct site *at) {
  if (strcmp(attr_string(at->call->attrs, "method"), "nearest") == 0) {
    return NULL;
  }
  return OP(at, "CropAndResizeGradBoxes", at->g, at->in[0], at->in[1], at->in[2]);
}

#define RESIZE(name, backward) RULE(name, KEEPS_INPUTS, .of = {of_resize}, .partner = (backward))
#define TRANSPOSED(name, other)                                                                    \
  RULE(name, KEEPS_NOTHING, .of = {resized_to_input, no_gradient}, .partner = (other))

static const tfp_gradient table[] = {
    {RULE("CropAndResize", KEEPS_INPUTS, .of = {of_cropped_image, of_crop_boxes})},
    {RESIZE("ResizeBicubic", "ResizeBicubicGrad")},
    {TRANSPOSED("ResizeBicubicGrad", "ResizeBicubic")},
    {RESIZE("ResizeBilinear", "ResizeBilinearGrad")},
    {TRANSPOSED("ResizeBilinearGrad", "ResizeBilinear")},
    {TRANSPOSED("ResizeNearestNeighbor", "ResizeNearestNeighborGrad")},
    {TRANSPOSED("ResizeNearestNeighborGrad", "ResizeNearestNeighbor")},
    {RULE("ScaleAndTranslate", KEEPS_INPUTS, .of = {of_scale_and_translate},
          .partner = "ScaleAndTranslateGrad")},
};

const struct rules image_rules = {RULES(table)};
