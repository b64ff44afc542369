/* Lets a kernel see its tensors in one type and layout, whatever they come in. */
#ifndef PLUGINS_CPU_VISION_VIEWS_H
#define PLUGINS_CPU_VISION_VIEWS_H

#include "cpu/array/resize.h"
#include "cpu/math/convert.h"
#include "cpu/math/tasks.h"
#include "sdk/arguments.h"

enum { VIEWS_MOST_INPUTS = 18, VIEWS_MOST_OUTPUTS = 8 };

/* Sets of inputs or outputs. */
#define ONLY(index) (1U << (index))
#define FIRST(count) (ONLY(count) - 1)

struct views {
  tfp_dtype dtype; /* float or double */
  uint32_t inputs;
  uint32_t outputs;
  /* Those whose channels are their second dimension, and are to be seen last. */
  uint32_t channels_first_inputs;
  uint32_t channels_first_outputs;
  bool starts_at_zero; /* the outputs */

  const void *in[VIEWS_MOST_INPUTS];
  void *out[VIEWS_MOST_OUTPUTS];
};

/* In `run`. Sets `in` and `out`, to the tensors themselves if they need no change. UNIMPLEMENTED
 * for a 64-bit integer that a double would round. */
tfp_code views_open(tfp_call *call, struct views *views);
/* Stores what was written to `out`. */
tfp_code views_close(tfp_call *call, const struct views *views);

/* Shares `units` of work, of about `size` scalar steps each, among the threads. */
static inline void run_units(const tfp_call *call, int64_t units, int64_t size, range_task task,
                             void *context) {
  struct division division = divide_work(call, units, size, COST_SCALAR);
  run_divided(call, &division, task, context);
}

typedef float four_floats __attribute__((vector_size(16), aligned(4), may_alias));

static inline void add_scaled(float *to, const float *from, float factor, int64_t count) {
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    *(four_floats *)(to + i) += *(const four_floats *)(from + i) * factor;
  }
  for (; i < count; i++) {
    to[i] += from[i] * factor;
  }
}

/* Checks for [batch, height, width, channels] with some height and width. */
tfp_code expect_pixels(tfp_call *call, int32_t input, const char *what);

#endif
