/* Shapes, which may be partly unknown. */
#ifndef CORE_TENSOR_SHAPE_H
#define CORE_TENSOR_SHAPE_H

#include "base/status.h"

#include <stdbool.h>
#include <tf_plugin/tensor.h>

static inline tfp_shape shape_of(const tfp_tensor *tensor) {
  return (tfp_shape){tensor->rank, tensor->dims};
}

/* The number of elements, or TFP_UNKNOWN_SIZE. INVALID_ARGUMENT if no tensor can have the shape. */
tfp_code shape_count(tfp_shape shape, int64_t *count, tfp_status *status);
bool shape_equal(tfp_shape a, tfp_shape b);
/* Whether some tensor could have both. */
bool shape_compatible(tfp_shape a, tfp_shape b);

/* "[2,?,3]" for messages, shortened if need be: pass shape_text(shape).text. */
struct shape_text {
  char text[128];
};
struct shape_text shape_text(tfp_shape shape);

#endif
