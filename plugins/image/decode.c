/* The decoding ops. Most take other formats than the one that they are named after. */
#include "image/picture.h"

enum format { JPEG, PNG, GIF, BMP, FORMAT_COUNT };

static const struct {
  const char *name;
  const char *signature;
  tfp_code (*read)(tfp_call *call, tfp_bytes file, struct picture *picture);
} formats[FORMAT_COUNT] = {
    [JPEG] = {"JPEG", "\xff\xd8\xff", read_jpeg},
    [PNG] = {"PNG", "\x89PNG\r\n\x1a\n", read_png},
    [GIF] = {"GIF", "GIF8", read_gif},
    [BMP] = {"BMP", "BM", read_bmp},
};

/* The `data` of an op and its kernel. */
struct decoder {
  bool takes[FORMAT_COUNT];
  enum { FRAMES_NEVER, FRAMES_ALWAYS, FRAMES_IF_ASKED } frame_axis;
};

tfp_code check_picture_size(tfp_call *call, int64_t frames, int64_t height, int64_t width) {
  if (frames <= 0 || height <= 0 || width <= 0 ||
      dims_product((int64_t[]){frames, height, width}, 0, 3) > MOST_PIXELS) {
    return INVALID(call,
                   "an image must have from 1 to %d pixels, but this has %" PRId64 " x %" PRId64
                   " in %" PRId64 " frames",
                   MOST_PIXELS, width, height, frames);
  }
  return TFP_OK;
}

tfp_code picture_allocate(tfp_call *call, struct picture *picture) {
  TRY(check_picture_size(call, picture->frames, picture->height, picture->width));
  picture->pixels = call_table(call, picture->frames, picture->height, picture_row_size(picture));
  return picture->pixels == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

static tfp_code infer_decode(tfp_call *call) {
  const struct decoder *decoder = call->data;
  int64_t channels = attr_int_or(call->attrs, "channels", 3);
  if (channels != 0 && channels != 1 && channels != 3 && channels != 4) {
    return INVALID(call, "channels is %" PRId64 ", but must be 0, 1, 3 or 4", channels);
  }
  TRY(expect_scalar(call, 0, "contents"));
  int64_t window[] = {0, 0, ANY, ANY};
  if (call->input_count > 1) {
    TRY(read_sizes(call, 1, "crop_window", 4, 0, window));
  }
  if (decoder->frame_axis == FRAMES_ALWAYS) {
    return set_dims(call, 0, DIMS(ANY, ANY, ANY, channels));
  }
  if (attr_int_or(call->attrs, "expand_animations", false)) {
    return TFP_OK;
  }
  return set_dims(call, 0, DIMS(window[2], window[3], channels == 0 ? ANY : channels));
}

static tfp_code recognise(tfp_call *call, tfp_bytes file, enum format *format) {
  const struct decoder *decoder = call->data;
  for (*format = 0; *format < FORMAT_COUNT; (*format)++) {
    if (bytes_start_with(file, formats[*format].signature)) {
      return decoder->takes[*format] ? TFP_OK
                                     : INVALID(call, "the contents are a %s file; use DecodeImage",
                                               formats[*format].name);
    }
  }
  return INVALID(call, "the %" PRIu64 " bytes of contents are no JPEG, PNG, GIF or BMP file",
                 file.size);
}

static tfp_code crop(tfp_call *call, struct picture *picture) {
  int64_t window[4];
  TRY(read_sizes(call, 1, "crop_window", 4, 0, window));
  struct picture whole = *picture;
  picture->height = window[2];
  picture->width = window[3];
  if (picture->height == 0 || picture->width == 0 || window[0] + picture->height > whole.height ||
      window[1] + picture->width > whole.width) {
    return INVALID(
        call, "crop_window %s is no part of an image of %" PRId64 " rows and %" PRId64 " columns",
        dims_text(4, window).text, whole.height, whole.width);
  }
  for (int64_t row = 0; row < picture->height; row++) {
    memmove(picture->pixels + row * picture_row_size(picture),
            whole.pixels + (window[0] + row) * picture_row_size(&whole) +
                window[1] * whole.channels,
            (size_t)picture_row_size(picture));
  }
  return TFP_OK;
}

/* Floats run from 0 to 1. */
static void store_pixels(const tfp_tensor *output, const struct picture *picture) {
  if (element_size(output) == (picture->is_16_bit ? 2 : 1)) {
    memcpy(output->data, picture->pixels, (size_t)(output->count * element_size(output)));
    return;
  }
  float scale = 1.0F / (float)(picture->is_16_bit ? UINT16_MAX : UINT8_MAX);
  for (int64_t i = 0; i < output->count; i++) {
    int level = picture->is_16_bit ? ((const uint16_t *)picture->pixels)[i] : picture->pixels[i];
    if (output->dtype == TFP_FLOAT) {
      ((float *)output->data)[i] = (float)level * scale;
    } else {
      ((uint16_t *)output->data)[i] = (uint16_t)(level << 8);
    }
  }
}

static tfp_code run_decode(tfp_call *call) {
  const struct decoder *decoder = call->data;
  tfp_bytes file = string_at(call->inputs[0], 0);
  enum format format;
  TRY(recognise(call, file, &format));
  struct picture picture = {1, .channels = attr_int_or(call->attrs, "channels", 3),
                            .is_16_bit = format == PNG && call->outputs[0]->dtype != TFP_UINT8};
  TRY(formats[format].read(call, file, &picture));
  TRY(call->input_count > 1 ? crop(call, &picture) : TFP_OK);
  if (decoder->frame_axis == FRAMES_NEVER && picture.frames > 1) {
    return INVALID(call, "the GIF file has %" PRId64 " frames; use DecodeGif or DecodeImage",
                   picture.frames);
  }
  bool has_frames = decoder->frame_axis == FRAMES_ALWAYS ||
                    (format == GIF && attr_int_or(call->attrs, "expand_animations", false));
  const int64_t dims[] = {picture.frames, picture.height, picture.width, picture.channels};
  TRY(has_frames ? make_output(call, 0, 4, dims) : make_output(call, 0, 3, dims + 1));
  store_pixels(call->outputs[0], &picture);
  return TFP_OK;
}

static tfp_code infer_measure(tfp_call *call) {
  TRY(expect_scalar(call, 0, "contents"));
  return set_vector_shape(call, 0, 3);
}

static tfp_code run_measure(tfp_call *call) {
  struct picture picture;
  TRY(measure_jpeg(call, string_at(call->inputs[0], 0), &picture));
  index_set(call->outputs[0], 0, picture.height);
  index_set(call->outputs[0], 1, picture.width);
  index_set(call->outputs[0], 2, picture.channels);
  return TFP_OK;
}

static const struct decoder still = {{true, true, true}, FRAMES_NEVER};
static const struct decoder animation = {{true, true, true}, FRAMES_ALWAYS};
static const struct decoder anything = {{true, true, true, true}, FRAMES_IF_ASKED};
static const struct decoder only_jpeg = {{[JPEG] = true}, FRAMES_NEVER};
static const struct decoder only_bmp = {{[BMP] = true}, FRAMES_NEVER};

#define DECODES(decoder)                                                                           \
  .op.data = &(decoder), .op.infer = infer_decode, .kernel.data = &(decoder),                      \
  .kernel.run = run_decode
#define CHANNELS "channels: int = 0"
#define JPEG_ATTRS                                                                                 \
  CHANNELS "; ratio: int = 1; fancy_upscaling: bool = true; try_recover_truncated: bool = false; " \
           "acceptable_fraction: float = 1; dct_method: string = ''"

static const struct cpu_op ops[] = {
    {CPU_OP("DecodeAndCropJpeg", "contents: string; crop_window: int32", "image: uint8",
            JPEG_ATTRS),
     DECODES(only_jpeg)},
    {CPU_OP("DecodeBmp", "contents: string", "image: uint8", CHANNELS), DECODES(only_bmp)},
    {CPU_OP("DecodeGif", "contents: string", "image: uint8", NULL), DECODES(animation)},
    {CPU_OP("DecodeImage", "contents: string", "image: dtype",
            CHANNELS "; dtype: {uint8, uint16, float} = DT_UINT8; expand_animations: bool = true"),
     DECODES(anything)},
    {CPU_OP("DecodeJpeg", "contents: string", "image: uint8", JPEG_ATTRS), DECODES(still)},
    {CPU_OP("DecodePng", "contents: string", "image: dtype",
            CHANNELS "; dtype: {uint8, uint16} = DT_UINT8"),
     DECODES(still)},
    {CPU_OP("ExtractJpegShape", "contents: string", "image_shape: output_type",
            "output_type: {int32, int64} = DT_INT32"),
     .op.infer = infer_measure, .kernel.run = run_measure},
};

const struct op_rows decode_rows = {ops, COUNT_OF(ops)};
