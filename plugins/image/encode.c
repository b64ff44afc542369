/* The encoding ops. */
#include "image/picture.h"

/* Image `index` of those in the last three dimensions of input 0. */
static tfp_code view_picture(tfp_call *call, int64_t index, struct picture *picture) {
  const tfp_tensor *images = call->inputs[0];
  *picture = (struct picture){1, dim_of(images, -3), dim_of(images, -2), dim_of(images, -1),
                              images->dtype == TFP_UINT16};
  TRY(check_picture_size(call, 1, picture->height, picture->width));
  if (picture->channels < 1 || picture->channels > 4) {
    return INVALID(call, "an image has 1 to 4 channels, but the shape is %s",
                   shape_text(images).text);
  }
  picture->pixels = (uint8_t *)images->data + index * picture->height * picture_row_size(picture);
  return TFP_OK;
}

static tfp_code infer_jpeg(tfp_call *call) {
  TRY(expect_rank(call, 0, "the image", 3, 3));
  TRY(call->input_count > 1 ? expect_scalar(call, 1, "quality") : TFP_OK);
  return infer_scalars(call);
}

static tfp_code run_jpeg(tfp_call *call) {
  bool has_attrs = call->input_count == 1;
  int64_t quality = has_attrs ? attr_int(call->attrs, "quality") : index_at(call->inputs[1], 0);
  const char *format = has_attrs ? attr_string(call->attrs, "format") : "";
  struct picture picture;
  TRY(view_picture(call, 0, &picture));
  if (quality < 0 || quality > 100) {
    return INVALID(call, "quality is %" PRId64 ", but must be from 0 to 100", quality);
  }
  if (picture.channels % 2 == 0 ||
      (format[0] != 0 && strcmp(format, picture.channels == 1 ? "grayscale" : "rgb") != 0)) {
    return INVALID(call, "a JPEG file of format '%s' cannot hold %" PRId64 " channels", format,
                   picture.channels);
  }
  struct buffer out = {call};
  TRY(write_jpeg(&picture, (int)quality, &out));
  return buffer_store(&out, call->outputs[0], 0);
}

static tfp_code infer_png(tfp_call *call) {
  const tfp_tensor *images = call->inputs[0];
  int64_t compression = attr_int(call->attrs, "compression");
  if (compression < -1 || compression > 9) {
    return INVALID(call, "compression is %" PRId64 ", but must be from -1 to 9", compression);
  }
  TRY(expect_rank(call, 0, "the image", 3, TFP_MAX_RANK));
  return images->rank == ANY ? TFP_OK : set_dims(call, 0, images->rank - 3, images->dims);
}

static tfp_code run_png(tfp_call *call) {
  struct buffer out = {call};
  for (int64_t i = 0; i < call->outputs[0]->count; i++) {
    struct picture picture;
    TRY(view_picture(call, i, &picture));
    TRY(write_png(&picture, (int)attr_int(call->attrs, "compression"), &out));
    TRY(buffer_store(&out, call->outputs[0], i));
  }
  return TFP_OK;
}

static const struct cpu_op ops[] = {
    {CPU_OP("EncodeJpeg", "image: uint8", "contents: string",
            "format: {'', 'grayscale', 'rgb'} = ''; quality: int = 95; progressive: bool = false; "
            "optimize_size: bool = false; chroma_downsampling: bool = true; "
            "density_unit: {'in', 'cm'} = 'in'; x_density: int = 300; y_density: int = 300; "
            "xmp_metadata: string = ''"),
     .op.infer = infer_jpeg, .kernel.run = run_jpeg},
    {CPU_OP("EncodeJpegVariableQuality", "images: uint8; quality: int32", "contents: string", NULL),
     .op.infer = infer_jpeg, .kernel.run = run_jpeg},
    {CPU_OP("EncodePng", "image: T", "contents: string",
            "compression: int = -1; T: {uint8, uint16} = DT_UINT8"),
     .op.infer = infer_png, .kernel.run = run_png},
};

const struct op_rows encode_rows = {ops, COUNT_OF(ops)};
