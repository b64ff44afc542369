/* Pixels in memory, and the formats that they are read from and written to. */
#ifndef PLUGINS_IMAGE_PICTURE_H
#define PLUGINS_IMAGE_PICTURE_H

#include "sdk/strings/strings.h"

/* In all frames together. A small file can claim any size. */
enum { MOST_PIXELS = 1 << 27 };

struct picture {
  int64_t frames;
  int64_t height;
  int64_t width;
  int64_t channels;
  bool is_16_bit;
  uint8_t *pixels;
};

static inline int64_t picture_row_size(const struct picture *picture) {
  return picture->width * picture->channels * (picture->is_16_bit ? 2 : 1);
}

/* INVALID_ARGUMENT for no pixels, or too many. */
tfp_code check_picture_size(tfp_call *call, int64_t frames, int64_t height, int64_t width);
/* Checks the size, and gives the picture black pixels that last until the phase ends. */
tfp_code picture_allocate(tfp_call *call, struct picture *picture);

/* These get a picture with the channels that are wanted, or 0 for the file's own, and whether 16
 * bits are of use. They fill in the rest. */
tfp_code read_bmp(tfp_call *call, tfp_bytes file, struct picture *picture);
tfp_code read_gif(tfp_call *call, tfp_bytes file, struct picture *picture);
tfp_code read_png(tfp_call *call, tfp_bytes file, struct picture *picture);
/* It follows the node's attributes, where the op has those of DecodeJpeg. */
tfp_code read_jpeg(tfp_call *call, tfp_bytes file, struct picture *picture);
/* Sets the dimensions alone. */
tfp_code measure_jpeg(tfp_call *call, tfp_bytes file, struct picture *picture);

tfp_code write_png(const struct picture *picture, int compression, struct buffer *out);
/* It follows the node's attributes, where the op has those of EncodeJpeg. */
tfp_code write_jpeg(const struct picture *picture, int quality, struct buffer *out);

#endif
