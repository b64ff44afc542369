/* Uncompressed BMP of 8, 24 or 32 bits a pixel. As in TensorFlow, 8 bits are a grey level. */
#include "image/picture.h"

struct __attribute__((packed)) header {
  char signature[2];
  uint32_t file_size;
  uint32_t reserved;
  uint32_t pixels_offset;
  uint32_t info_size;
  int32_t width;
  int32_t height; /* negative if the top row comes first */
  uint16_t planes;
  uint16_t bits;
  uint32_t compression;
};

enum { PLAIN = 0, BIT_FIELDS = 3 };

static void convert_row(uint8_t *to, const uint8_t *from, int64_t stored,
                        const struct picture *picture) {
  for (int64_t x = 0; x < picture->width; x++, from += stored) {
    for (int64_t i = 0; i < min_i64(picture->channels, 3); i++) {
      *to++ = from[stored == 1 ? 0 : 2 - i];
    }
    if (picture->channels == 4) {
      *to++ = stored == 4 ? from[3] : UINT8_MAX;
    }
  }
}

tfp_code read_bmp(tfp_call *call, tfp_bytes file, struct picture *picture) {
  struct header header;
  if (file.size < sizeof header) {
    return INVALID(call, "the BMP file is cut short in its header");
  }
  memcpy(&header, file.data, sizeof header);
  int64_t stored = header.bits / 8;
  if ((header.bits != 8 && header.bits != 24 && header.bits != 32) ||
      (header.compression != PLAIN && header.compression != BIT_FIELDS)) {
    return INVALID(
        call,
        "a BMP file must have 8, 24 or 32 plain bits a pixel, not %d with compression %" PRIu32,
        header.bits, header.compression);
  }
  picture->channels = picture->channels == 0 ? stored : picture->channels;
  if (picture->channels == 1 && stored != 1) {
    return INVALID(call, "a BMP file in colour gives 3 or 4 channels, not 1");
  }
  picture->width = header.width;
  picture->height = header.height < 0 ? -(int64_t)header.height : header.height;
  TRY(check_picture_size(call, 1, picture->height, picture->width));
  int64_t row_size = round_up(picture->width * stored, 4);
  int64_t needed =
      header.pixels_offset + (picture->height - 1) * row_size + picture->width * stored;
  if ((uint64_t)needed > file.size) {
    return INVALID(call, "the BMP file is cut short: it has %" PRIu64 " of %" PRId64 " bytes",
                   file.size, needed);
  }
  TRY(picture_allocate(call, picture));
  for (int64_t y = 0; y < picture->height; y++) {
    int64_t row = header.height < 0 ? y : picture->height - 1 - y;
    convert_row(picture->pixels + y * picture_row_size(picture),
                (const uint8_t *)file.data + header.pixels_offset + row * row_size, stored,
                picture);
  }
  return TFP_OK;
}
