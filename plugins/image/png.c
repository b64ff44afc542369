/* PNG, through libpng. */
#include "image/picture.h"

#include <png.h>
#include <string.h>

static void escape_with_error(png_structp png, const char *message) {
  const tfp_call *call = png_get_error_ptr(png);
  /* libpng has no codes. It says "Out of memory" or "insufficient memory". */
  bool lacks_memory = strstr(message, " memory") != NULL;
  host->fail(call->status, lacks_memory ? TFP_RESOURCE_EXHAUSTED : TFP_INVALID_ARGUMENT, "PNG: %s",
             message);
  png_longjmp(png, 1);
}

static tfp_code escaped_code(png_structp png) {
  return host->status_code(((const tfp_call *)png_get_error_ptr(png))->status);
}

static void ignore_warning(png_structp png, const char *message) {
  (void)png;
  (void)message;
}

static void take_bytes(png_structp png, png_bytep to, size_t size) {
  tfp_bytes *rest = png_get_io_ptr(png);
  if (size > rest->size) {
    png_error(png, "the file is cut short");
  }
  memcpy(to, rest->data, size);
  *rest = bytes_from(*rest, size);
}

/* Alpha that is not wanted is dropped, with no compositing. */
static void choose_channels(png_structp png, png_infop info, struct picture *picture) {
  int type = png_get_color_type(png, info);
  bool has_key = png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  bool has_alpha = (type & PNG_COLOR_MASK_ALPHA) != 0;
  bool has_colour = (type & PNG_COLOR_MASK_COLOR) != 0;
  if (picture->channels == 0) {
    picture->channels = type == PNG_COLOR_TYPE_PALETTE ? 3 + has_key : png_get_channels(png, info);
  }
  if (type == PNG_COLOR_TYPE_PALETTE) {
    png_set_palette_to_rgb(png);
  } else if (!has_colour) {
    png_set_expand_gray_1_2_4_to_8(png);
  }
  if (picture->channels % 2 != 0) {
    png_set_strip_alpha(png);
  } else if (has_key) {
    png_set_tRNS_to_alpha(png);
  } else if (!has_alpha) {
    png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
  }
  if (picture->channels < 3 && has_colour) {
    png_set_rgb_to_gray(png, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
  } else if (picture->channels >= 3 && !has_colour) {
    png_set_gray_to_rgb(png);
  }
}

/* In place, from the last sample to the first. */
static void deepen(const struct picture *picture) {
  for (int64_t i = picture->height * picture->width * picture->channels - 1; i >= 0; i--) {
    picture->pixels[2 * i + 1] = picture->pixels[i];
    picture->pixels[2 * i] = picture->pixels[i];
  }
}

static tfp_code decode(tfp_call *call, png_structp png, png_infop info, struct picture *picture) {
  /* Text and profiles would be inflated for nothing. */
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, (png_const_bytep) "iTXt\0tEXt\0zTXt", 3);
  png_read_info(png, info);
  picture->height = png_get_image_height(png, info);
  picture->width = png_get_image_width(png, info);
  choose_channels(png, info, picture);
  TRY(picture_allocate(call, picture));
  struct picture stored = *picture;
  stored.is_16_bit = picture->is_16_bit && png_get_bit_depth(png, info) == 16;
  if (stored.is_16_bit) {
    png_set_swap(png);
  } else {
    png_set_strip_16(png);
  }
  int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  if ((int64_t)png_get_rowbytes(png, info) != picture_row_size(&stored)) {
    return INVALID(call, "the PNG file does not convert to %" PRId64 " channels",
                   picture->channels);
  }
  for (int64_t row = 0; row < passes * picture->height; row++) {
    png_read_row(png, picture->pixels + row % picture->height * picture_row_size(&stored), NULL);
  }
  png_read_end(png, NULL);
  if (picture->is_16_bit && !stored.is_16_bit) {
    deepen(picture);
  }
  return TFP_OK;
}

static tfp_code try_decode(tfp_call *call, png_structp png, png_infop info,
                           struct picture *picture) {
  if (setjmp(png_jmpbuf(png)) != 0) {
    return escaped_code(png);
  }
  return decode(call, png, info, picture);
}

tfp_code read_png(tfp_call *call, tfp_bytes file, struct picture *picture) {
  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, call, escape_with_error, ignore_warning);
  png_infop info = png_create_info_struct(png);
  png_set_read_fn(png, &file, take_bytes);
  tfp_code code = info == NULL ? no_memory(call->status) : try_decode(call, png, info, picture);
  png_destroy_read_struct(&png, &info, NULL);
  return code;
}

static void give_bytes(png_structp png, png_bytep from, size_t size) {
  buffer_append(png_get_io_ptr(png), from, size);
}

static void flush_nothing(png_structp png) {
  (void)png;
}

static void encode(png_structp png, png_infop info, const struct picture *picture) {
  static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                              PNG_COLOR_TYPE_RGB_ALPHA};
  png_set_IHDR(png, info, (png_uint_32)picture->width, (png_uint_32)picture->height,
               picture->is_16_bit ? 16 : 8, types[picture->channels - 1], PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  png_set_swap(png);
  for (int64_t row = 0; row < picture->height; row++) {
    png_write_row(png, picture->pixels + row * picture_row_size(picture));
  }
  png_write_end(png, NULL);
}

static tfp_code try_encode(png_structp png, png_infop info, const struct picture *picture) {
  if (setjmp(png_jmpbuf(png)) != 0) {
    return escaped_code(png);
  }
  encode(png, info, picture);
  return TFP_OK;
}

tfp_code write_png(const struct picture *picture, int compression, struct buffer *out) {
  enum { MOST_ZLIB_MEMORY = 9 };
  png_structp png =
      png_create_write_struct(PNG_LIBPNG_VER_STRING, out->call, escape_with_error, ignore_warning);
  png_infop info = png_create_info_struct(png);
  png_set_write_fn(png, out, give_bytes, flush_nothing);
  png_set_compression_level(png, compression);
  png_set_compression_mem_level(png, MOST_ZLIB_MEMORY);
  tfp_code code = info == NULL ? no_memory(out->call->status) : try_encode(png, info, picture);
  png_destroy_write_struct(&png, &info);
  return code;
}
