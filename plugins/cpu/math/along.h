/* For the ops that work along one axis, which a scalar input names. */
#ifndef PLUGINS_CPU_MATH_ALONG_H
#define PLUGINS_CPU_MATH_ALONG_H

#include "cpu/cpu.h"

/* Reads a scalar int16, int32 or int64 input. TFP_UNKNOWN_INT if it is not known yet. */
tfp_code read_scalar(tfp_call *call, int32_t input, const char *what, int64_t *value);

/* The axis of input 0 that input 1 names, or TFP_UNKNOWN_SIZE. */
tfp_code read_axis(tfp_call *call, int32_t *axis);

/* A tensor as [outer, length, inner]. All are 0 if it is empty. */
struct lines {
  int64_t outer;
  int64_t length;
  int64_t inner;
};
struct lines lines_along(const tfp_tensor *tensor, int32_t axis);

#endif
