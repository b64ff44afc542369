/* What a plugin that links libsdk_accelerator defines. The library has the kernels and the fusion
 * patterns, and turns every node into these few launches.
 *
 * A launch queues work on `call->stream` of `call->device`, never waits, and reports in
 * `call->status`. Its arguments last until it returns, and no size in them is 0 unless noted. */
#ifndef PLUGINS_SDK_ACCELERATOR_LAUNCH_H
#define PLUGINS_SDK_ACCELERATOR_LAUNCH_H

#include "sdk/accelerator/formulas.h"
#include "sdk/accelerator/parameters.h"
#include "sdk/activations.h"
#include "sdk/convolution.h"

#include <tf_plugin/device.h>

/* The TYPE of "/device:TYPE:0". */
extern const char accelerator_type[];
/* It has TFP_DEVICE_STAGES_UPLOADS. Kernels call its slots, under whatever lock the host holds. */
extern const tfp_device_driver accelerator_driver;

/* What the driver's `allocate` gave, or NULL for an absent operand, and a byte offset into it. */
struct address {
  void *memory;
  uint64_t offset;
};

#define FUNCTION_ENUMERATOR(name, ...) FUNCTION_##name,
/* The entry points of functions.cl: first map_NAME for each formula, then these. */
enum { LAST_FORMULA = FORMULA_COUNT - 1, FUNCTIONS(FUNCTION_ENUMERATOR) ENTRY_COUNT };

/* `groups` groups of GROUP_SIZE items. An entry's arguments are the six buffers' memory, the
 * stream's struct fault, a struct offsets, and the first `size` bytes of `parameters`. */
struct dispatch {
  int32_t entry;
  int64_t groups;
  struct address buffers[BUFFERS];
  uint32_t size;
  union {
    struct map_parameters map;
    struct reduce_parameters reduce;
    struct row_parameters rows;
    struct gather_parameters gather;
    struct finish_parameters finish;
    struct window_parameters window;
  } parameters;
};
tfp_code launch_function(tfp_call *call, const struct dispatch *dispatch);

/* result = activation(product * scale + bias + residual). Element i of the dense result takes
 * element i % columns of `scale` and `bias`, and element i of `residual`. Each may be absent, and
 * none overlaps the result. */
struct finish {
  int64_t columns;
  struct address scale;
  struct address bias;
  struct address residual;
  enum activation_kind activation;
  float alpha;
};

static inline bool finish_is_empty(const struct finish *finish) {
  return finish->scale.memory == NULL && finish->bias.memory == NULL &&
         finish->residual.memory == NULL && finish->activation == ACTIVATION_NONE;
}

/* Row-major, or stored transposed. Strides are in elements; that of the batch may be 0. */
struct matrices {
  struct address start;
  bool transposed;
  int64_t line_stride;
  int64_t batch_stride;
};

/* The dense result [batch, rows, columns] of left [rows, depth] times right [depth, columns]. */
struct product {
  int64_t batch;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  struct matrices left;
  struct matrices right;
  struct address result;
  struct finish finish;
};
tfp_code launch_product(tfp_call *call, const struct product *product);

/* Images are dense with their channels last, whatever `geometry.window.channels_first` says. */
struct convolution_launch {
  enum convolution_kind kind;
  struct convolution geometry;
  struct address source;
  struct address filter;
  struct address result;
  struct finish finish;
  /* What plan_convolution asked for and made. */
  struct address scratch;
  void *plan;
};
/* A bit for each convolution_kind whose filter the device wants with the result's channels first
 * (the source's, if transposed): [channels, taps..., the rest]. A constant is rearranged once. */
extern const unsigned accelerator_turned_filters;
/* In the `plan` phase. Addresses are not known yet, but the `memory` of those that `finish` will
 * have is not NULL. It may set `launch->plan`, to memory from the call's `allocate`. */
tfp_code plan_convolution(tfp_call *call, struct convolution_launch *launch,
                          uint64_t *scratch_bytes);
tfp_code launch_convolution(tfp_call *call, const struct convolution_launch *launch);

/* The library defines the rest. These three go through launch_function. */

/* Changes `count` floats in place, unless the finish is empty. */
tfp_code launch_finish(tfp_call *call, const struct finish *finish, struct address result,
                       int64_t count);
/* Any convolution, with its finish, and without scratch. */
tfp_code launch_direct_convolution(tfp_call *call, const struct convolution_launch *launch);
/* Writes to `scratch` what the window sees, as [pixels, taps, channels], for `pixels` pixels of
 * the result from `first` on. Not for a transposed convolution. */
tfp_code launch_patches(tfp_call *call, const struct convolution_launch *launch, int64_t first,
                        int64_t pixels);

static inline bool dispatch_may_fault(const struct dispatch *dispatch) {
  return dispatch->entry == FUNCTION_gather;
}
/* After such a dispatch, the next wait reads the stream's fault, reports it so, and zeroes it. */
tfp_code fault_status(const struct fault *fault, tfp_status *status);

/* For the plugin's descriptor. The ops are the cpu plugin's. */
const tfp_kernel *accelerator_kernel_at(uint32_t index);
const tfp_fusion *accelerator_fusion_at(uint32_t index);

#endif
