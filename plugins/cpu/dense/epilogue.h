/* What a fused op does after its product: activation(product * scale + bias + residual). */
#ifndef PLUGINS_CPU_DENSE_EPILOGUE_H
#define PLUGINS_CPU_DENSE_EPILOGUE_H

#include "cpu/dense/activation.h"
#include "sdk/fused_ops.h"

struct epilogue {
  struct activation activation;
  /* Indexes of inputs, or 0 for those that the node lacks. */
  int32_t scale;
  int32_t bias;
  int32_t residual;
};

struct activation activation_of(int64_t kind, float alpha);
/* Also for an op that is not fused, whose epilogue does nothing. Not in `infer`. */
struct epilogue epilogue_read(const tfp_call *call);
/* In `create`: the scale, or NULL if there is none. */
tfp_code epilogue_constant_scale(tfp_call *call, const struct epilogue *epilogue,
                                 const float **scale);
/* Sets a fused op's shape from that of its product. */
tfp_code epilogue_infer(tfp_call *call, int32_t rank, const int64_t *dims);

struct epilogue_plan {
  struct epilogue epilogue;
  /* If the residual has another shape than the product, that goes to scratch first. */
  const int64_t *product_dims;
  int64_t product_offset;
};

/* `dims` are the product's. Adds what it needs to `*scratch`. */
tfp_code epilogue_plan(tfp_call *call, const int64_t *dims, int64_t *scratch,
                       struct epilogue_plan *plan);
/* For a kernel that reads each element of the residual before it writes that of the result. */
void epilogue_offer_residual(tfp_call *call, const struct epilogue_plan *plan);

/* What the product's kernel is to do in one run. Any of the constant pointers may be NULL, but
 * for `activation`. */
struct epilogue_target {
  float *result;
  const float *scale;
  const float *bias;
  const float *residual;
  const struct activation *activation;
};
struct epilogue_target epilogue_begin(const tfp_call *call, const struct epilogue_plan *plan);
/* The part of a target that starts so many elements on. */
static inline struct epilogue_target epilogue_from(const struct epilogue_target *whole,
                                                   int64_t start) {
  struct epilogue_target part = *whole;
  part.result += start;
  part.residual = whole->residual == NULL ? NULL : whole->residual + start;
  return part;
}
/* Does whatever the target left out. */
void epilogue_end(const tfp_call *call, const struct epilogue_plan *plan);

#endif
