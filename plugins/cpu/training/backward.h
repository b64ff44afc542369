/* The float32 methods for the gradients of convolutions and pools. Channels are last, and no tensor
 * is empty. */
#ifndef PLUGINS_CPU_TRAINING_BACKWARD_H
#define PLUGINS_CPU_TRAINING_BACKWARD_H

#include "sdk/convolution.h"
#include "sdk/pooling.h"

struct backward_operands {
  const float *known;    /* the forward op's operand whose gradient is not wanted */
  const float *gradient; /* of the forward op's result */
  float *result;         /* undefined at first */
  void *scratch;
  tfp_pool *pool;
};

/* `conv` is the forward convolution. */
struct backward_method {
  bool (*suits)(const struct convolution *conv);
  /* It allocates from the call, and gives NULL if that fails. */
  const void *(*plan)(tfp_call *call, const struct convolution *conv, int64_t *scratch_bytes);
  void (*run)(const void *plan, const struct backward_operands *operands);
};

extern const struct backward_method filter_gradient_direct;
extern const struct backward_method filter_gradient_winograd;
extern const struct backward_method depthwise_filter_gradient;
extern const struct backward_method depthwise_input_gradient;

bool max_pool_gradient_suits(const struct pooling *pooling);
/* In `run`. `known` is the pool's input. */
tfp_code max_pool_gradient(tfp_call *call, const struct pooling *pooling,
                           const struct backward_operands *operands);

#endif
