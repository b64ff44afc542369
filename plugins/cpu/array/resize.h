/* What all the ways of resizing an image share. */
#ifndef PLUGINS_CPU_ARRAY_RESIZE_H
#define PLUGINS_CPU_ARRAY_RESIZE_H

#include "cpu/cpu.h"

enum { BATCH, HEIGHT, WIDTH, CHANNELS };

/* Where the output's pixels lie in the input. Single precision decides the ties. */
struct sampling {
  float scale;
  float offset;
  bool align_corners;
  int64_t last;
};

struct sampling sampling_between(const tfp_call *call, int64_t from, int64_t to);
int64_t nearest_pixel(const struct sampling *sampling, int64_t index);

static inline float sampling_position(const struct sampling *sampling, int64_t index) {
  return ((float)index + sampling->offset) * sampling->scale - sampling->offset;
}

tfp_code check_sampling(tfp_call *call);
/* For the images in input 0 and the size in input 1. */
tfp_code infer_resize(tfp_call *call);

#endif
