/* The geometry of a window that slides over an image, as convolutions and pools have. */
#ifndef PLUGINS_SDK_WINDOW_H
#define PLUGINS_SDK_WINDOW_H

#include "sdk/sdk.h"

/* A window with fewer spatial axes gets leading ones of size 1. */
enum { WINDOW_AXES = 3, IMAGE_MAX_RANK = WINDOW_AXES + 2 };

/* Tap `t` of output `o` reads input o * stride + t * dilation - before. */
struct window_axis {
  int64_t input;
  int64_t output;
  int64_t size;
  int64_t stride;
  int64_t dilation;
  int64_t before;
  int64_t after;
};

struct window {
  int32_t rank; /* of the image, with its batch and channels */
  bool channels_first;
  bool same_padding;
  struct window_axis axes[WINDOW_AXES];
};

/* An image's dimensions, whatever their order in the tensor. Any may be unknown. */
struct image {
  int64_t batch;
  int64_t extent[WINDOW_AXES];
  int64_t channels;
};

/* Starts a window from `padding` and, if the op has them, `data_format` and `explicit_paddings`. */
tfp_code window_start(tfp_call *call, int32_t rank, struct window *window);
/* Reads a list of positive numbers, one for each dimension of the image, such as the strides. */
tfp_code window_list(tfp_call *call, const struct window *window, const char *name,
                     const int64_t *values, int64_t count, struct image *list);
/* Given each axis's size, stride and dilation, works out the rest for this input. */
tfp_code window_slide(tfp_call *call, struct window *window, const struct image *input);

/* `dims` has the window's rank. NULL makes every dimension unknown. */
struct image image_from_dims(const struct window *window, const int64_t *dims);
/* Checks the rank of an input, and reads its dimensions. */
tfp_code image_from_input(tfp_call *call, const struct window *window, int32_t input,
                          const char *what, struct image *image);
void image_to_dims(const struct window *window, const struct image *image, int64_t *dims);
struct image window_output(const struct window *window, int64_t batch, int64_t channels);

static inline int64_t image_pixels(const struct image *image) {
  return image->extent[0] * image->extent[1] * image->extent[2];
}

static inline int64_t image_count(const struct image *image) {
  return image->batch * image_pixels(image) * image->channels;
}

static inline int64_t window_taps(const struct window *window) {
  return window->axes[0].size * window->axes[1].size * window->axes[2].size;
}

static inline int64_t window_source(const struct window_axis *axis, int64_t output, int64_t tap) {
  return output * axis->stride + tap * axis->dilation - axis->before;
}

static inline bool window_inside(const struct window_axis *axis, int64_t source) {
  return source >= 0 && source < axis->input;
}

#endif
