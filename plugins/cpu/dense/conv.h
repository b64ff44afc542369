/* The ways to compute a convolution. All see images with their channels last. */
#ifndef PLUGINS_CPU_DENSE_CONV_H
#define PLUGINS_CPU_DENSE_CONV_H

#include "cpu/dense/conv_parts.h"
#include "cpu/dense/epilogue.h"
#include "sdk/convolution.h"

/* A forward convolution whose source comes in parts: see conv_parts.h. */
#define JOINED_CONVOLUTION "_JoinedConvolution"

#define FUSED_WINDOW_ATTRS                                                                         \
  "strides: list(int); padding: string; explicit_paddings: list(int) = []; "                       \
  "data_format: {'NHWC', 'NDHWC'}; dilations: list(int); " EPILOGUE_ATTRS

/* What one run works on. */
struct conv_operands {
  const float *source;
  const struct conv_parts *parts; /* or NULL; they stand in for `source` */
  const float *gate;              /* or NULL */
  const float *packed;
  struct epilogue_target target;
  void *scratch;
  tfp_pool *pool;
};

/* The batches of the source and of the gate, either of which may be 1 to be broadcast. */
struct conv_gating {
  int64_t source_batch;
  int64_t gate_batch; /* 0 without a gate */
  bool has_parts;
};

/* A float32 method. `lay_out` and `pack` may run in `create`, where they can rely only on the
 * filter's shape, the attributes and the number of groups. The functions that return pointers
 * allocate from the call, and give NULL if that fails. */
struct conv_method {
  const void *(*lay_out)(tfp_call *call, const struct convolution *conv, int64_t *packed_floats);
  void (*pack)(const void *layout, const float *filter, const float *scale, float *packed,
               tfp_pool *pool);
  /* For a result that has elements. */
  const void *(*plan)(tfp_call *call, const void *layout, const struct convolution *conv,
                      struct conv_gating gating, int64_t *scratch_bytes);
  void (*run)(const void *plan, const struct conv_operands *operands);
  /* Whether the result may overwrite the residual. */
  bool overwrites_residual;
  /* Whether it can read these parts where they lie. NULL means never. */
  bool (*reads_parts)(const struct convolution *conv, const struct conv_parts *parts);
};

extern const struct conv_method conv_direct;
extern const struct conv_method conv_transposed;
extern const struct conv_method conv_depthwise;
extern const struct conv_method conv_winograd;
/* Whether that last one can do a convolution with a constant filter, and is the better choice. */
bool conv_winograd_pays(const struct convolution *conv);

/* For the other types. */
int64_t conv_wide_scratch(const tfp_call *call, const struct convolution *conv);
void conv_wide_run(const struct convolution *conv, const tfp_tensor *source,
                   const tfp_tensor *filter, const tfp_tensor *result, void *scratch);

extern const struct cpu_family cpu_conv_family;

#endif
