/* FFTW's plans, in double precision, shared by all kernels. Thread-safe. */
#ifndef PLUGINS_SIGNAL_TRANSFORM_H
#define PLUGINS_SIGNAL_TRANSFORM_H

#include "sdk/arguments.h"

enum { TRANSFORM_MOST_AXES = 3 };
/* FFTW aborts if it runs out of memory, so its tables are kept modest. */
enum { TRANSFORM_MOST_POINTS = 1 << 26 };

struct transform_shape {
  bool is_inverse;
  bool is_real; /* in the time domain */
  int32_t rank;
  int64_t lengths[TRANSFORM_MOST_AXES]; /* all positive */
};

/* Buffers of doubles, in which a complex number takes two. The last axis of a real signal's
 * spectrum has `length / 2 + 1` bins. */
struct transform_lane {
  double *in;
  double *out;
  const struct transform *transform;
};

/* From `in`, which it may change, to `out`. It does not normalise. */
void transform_run(const struct transform_lane *lane);

typedef void (*transform_visitor)(const void *context, const struct transform_lane *lane,
                                  int64_t item);

/* In `run`. Visits `count` items on the call's threads, each of which has a lane to itself. */
tfp_code transform_each(tfp_call *call, const struct transform_shape *shape, int64_t count,
                        transform_visitor visit, const void *context);

#endif
