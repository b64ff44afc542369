/* JPEG, through libjpeg. */
#include "image/picture.h"

#include <setjmp.h>
#include <stdio.h>

#include <jerror.h>
#include <jpeglib.h>

/* Each scan of a progressive file costs a pass over the image, however short it is. */
enum { MOST_SCANS = 500, OUTPUT_CHUNK = 4096 };

struct codec {
  struct jpeg_error_mgr errors;
  struct jpeg_progress_mgr progress;
  struct jpeg_source_mgr source;
  struct jpeg_destination_mgr destination;
  union {
    struct jpeg_common_struct common;
    struct jpeg_decompress_struct reader;
    struct jpeg_compress_struct writer;
  };
  jmp_buf escape;
  tfp_call *call;
  struct picture *picture;
  struct buffer *out;
  int quality;
};

static struct codec *codec_of(void *state) {
  return ((j_common_ptr)state)->client_data;
}

static void escape_with_error(j_common_ptr state) {
  char message[JMSG_LENGTH_MAX];
  state->err->format_message(state, message);
  host->fail(codec_of(state)->call->status,
             state->err->msg_code == JERR_OUT_OF_MEMORY ? TFP_RESOURCE_EXHAUSTED
                                                        : TFP_INVALID_ARGUMENT,
             "JPEG: %s", message);
  longjmp(codec_of(state)->escape, 1);
}

static void ignore_message(j_common_ptr state) {
  (void)state;
}

/* Runs `work`, which creates the reader or the writer, and cleans up however it ends. */
static tfp_code guarded(struct codec *codec, tfp_code (*work)(struct codec *codec)) {
  codec->common.err = jpeg_std_error(&codec->errors);
  codec->common.client_data = codec;
  codec->errors.error_exit = escape_with_error;
  codec->errors.output_message = ignore_message;
  if (setjmp(codec->escape) != 0) {
    jpeg_destroy(&codec->common);
    return host->status_code(codec->call->status);
  }
  tfp_code code = work(codec);
  jpeg_destroy(&codec->common);
  return code;
}

static void limit_scans(j_common_ptr state) {
  struct codec *codec = codec_of(state);
  if (codec->reader.input_scan_number > MOST_SCANS) {
    (void)INVALID(codec->call, "the JPEG file has more than %d scans", MOST_SCANS);
    longjmp(codec->escape, 1);
  }
}

static void do_nothing(j_decompress_ptr reader) {
  (void)reader;
}

/* At the end of the data, either pretends that the file was complete, or suspends the reader. */
static boolean run_dry(j_decompress_ptr reader) {
  static const JOCTET end_marker[] = {0xff, JPEG_EOI};
  if (!attr_int_or(codec_of(reader)->call->attrs, "try_recover_truncated", false)) {
    return FALSE;
  }
  reader->src->next_input_byte = end_marker;
  reader->src->bytes_in_buffer = sizeof end_marker;
  return TRUE;
}

static void skip_input(j_decompress_ptr reader, long count) {
  size_t skipped = (size_t)min_i64(max_i64(count, 0), (int64_t)reader->src->bytes_in_buffer);
  reader->src->next_input_byte += skipped;
  reader->src->bytes_in_buffer -= skipped;
}

static tfp_code cut_short(tfp_call *call) {
  return INVALID(call,
                 "the JPEG file is cut short; see try_recover_truncated and acceptable_fraction");
}

static tfp_code read_header(struct codec *codec) {
  struct jpeg_decompress_struct *reader = &codec->reader;
  jpeg_create_decompress(reader);
  reader->src = &codec->source;
  reader->progress = &codec->progress;
  return jpeg_read_header(reader, TRUE) == JPEG_HEADER_OK ? TFP_OK : cut_short(codec->call);
}

static tfp_code apply_attrs(tfp_call *call, struct jpeg_decompress_struct *reader) {
  int64_t ratio = attr_int_or(call->attrs, "ratio", 1);
  const char *method =
      attr_of(call->attrs, "dct_method") == NULL ? "" : attr_string(call->attrs, "dct_method");
  bool is_accurate = strcmp(method, "INTEGER_ACCURATE") == 0;
  if (ratio != 1 && ratio != 2 && ratio != 4 && ratio != 8) {
    return INVALID(call, "ratio is %" PRId64 ", but must be 1, 2, 4 or 8", ratio);
  }
  if (!is_accurate && method[0] != 0 && strcmp(method, "INTEGER_FAST") != 0) {
    return INVALID(call, "dct_method is '%s', but must be INTEGER_FAST or INTEGER_ACCURATE",
                   method);
  }
  reader->scale_num = 1;
  reader->scale_denom = (unsigned)ratio;
  reader->dct_method = is_accurate ? JDCT_ISLOW : JDCT_IFAST;
  reader->do_fancy_upsampling = (boolean)attr_int_or(call->attrs, "fancy_upscaling", true);
  return TFP_OK;
}

/* Adobe's files hold the inks inverted. */
static void inks_to_light(uint8_t *to, const uint8_t *inks, int64_t width, bool is_inverted) {
  int flip = is_inverted ? 0 : UINT8_MAX;
  for (int64_t x = 0; x < width; x++, inks += 4) {
    for (int i = 0; i < 3; i++) {
      *to++ = (uint8_t)((inks[i] ^ flip) * (inks[3] ^ flip) / UINT8_MAX);
    }
  }
}

/* Rows that the file lacks stay black, if there are few enough. */
static tfp_code read_rows(struct codec *codec) {
  struct jpeg_decompress_struct *reader = &codec->reader;
  const struct picture *picture = codec->picture;
  bool has_inks = reader->out_color_space == JCS_CMYK;
  uint8_t *inks = zeroed_array(codec->call, has_inks ? picture->width : 0, 4);
  if (inks == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  while (reader->output_scanline < reader->output_height) {
    uint8_t *row = picture->pixels + reader->output_scanline * picture_row_size(picture);
    if (jpeg_read_scanlines(reader, has_inks ? &inks : &row, 1) == 0) {
      const tfp_attrs *attrs = codec->call->attrs;
      float needed = attr_of(attrs, "acceptable_fraction") == NULL
                         ? 1
                         : attr_float(attrs, "acceptable_fraction");
      return (float)reader->output_scanline / (float)reader->output_height < needed
                 ? cut_short(codec->call)
                 : TFP_OK;
    }
    inks_to_light(row, inks, has_inks ? picture->width : 0, reader->saw_Adobe_marker);
  }
  return TFP_OK;
}

static tfp_code decode(struct codec *codec) {
  struct jpeg_decompress_struct *reader = &codec->reader;
  struct picture *picture = codec->picture;
  TRY(read_header(codec));
  TRY(check_picture_size(codec->call, 1, reader->image_height, reader->image_width));
  TRY(apply_attrs(codec->call, reader));
  picture->channels =
      picture->channels == 0 ? min_i64(reader->num_components, 3) : picture->channels;
  if (picture->channels != 1 && picture->channels != 3) {
    return INVALID(codec->call, "a JPEG file gives 1 or 3 channels, not %" PRId64,
                   picture->channels);
  }
  bool has_inks = reader->jpeg_color_space == JCS_CMYK || reader->jpeg_color_space == JCS_YCCK;
  J_COLOR_SPACE colours = has_inks ? JCS_CMYK : JCS_RGB;
  reader->out_color_space = picture->channels == 1 ? JCS_GRAYSCALE : colours;
  if (!jpeg_start_decompress(reader)) {
    return cut_short(codec->call);
  }
  picture->height = reader->output_height;
  picture->width = reader->output_width;
  TRY(picture_allocate(codec->call, picture));
  return read_rows(codec);
}

static tfp_code measure(struct codec *codec) {
  const struct jpeg_decompress_struct *reader = &codec->reader;
  TRY(read_header(codec));
  *codec->picture =
      (struct picture){1, reader->image_height, reader->image_width, reader->num_components};
  return TFP_OK;
}

static tfp_code with_reader(tfp_call *call, tfp_bytes file, struct picture *picture,
                            tfp_code (*work)(struct codec *codec)) {
  struct codec codec = {
      .progress.progress_monitor = limit_scans,
      .source = {(const JOCTET *)file.data, file.size, do_nothing, run_dry, skip_input,
                 jpeg_resync_to_restart, do_nothing},
      .call = call,
      .picture = picture,
  };
  return guarded(&codec, work);
}

tfp_code read_jpeg(tfp_call *call, tfp_bytes file, struct picture *picture) {
  return with_reader(call, file, picture, decode);
}

tfp_code measure_jpeg(tfp_call *call, tfp_bytes file, struct picture *picture) {
  return with_reader(call, file, picture, measure);
}

static boolean extend_output(j_compress_ptr writer) {
  struct codec *codec = codec_of(writer);
  writer->dest->next_output_byte = buffer_extend(codec->out, OUTPUT_CHUNK);
  writer->dest->free_in_buffer = OUTPUT_CHUNK;
  if (buffer_check(codec->out) != TFP_OK) {
    longjmp(codec->escape, 1);
  }
  return TRUE;
}

static void start_output(j_compress_ptr writer) {
  extend_output(writer);
}

static void trim_output(j_compress_ptr writer) {
  codec_of(writer)->out->size -= writer->dest->free_in_buffer;
}

static void configure_writer(struct jpeg_compress_struct *writer, const tfp_attrs *attrs) {
  bool is_metric = attr_of(attrs, "density_unit") != NULL &&
                   strcmp(attr_string(attrs, "density_unit"), "cm") == 0;
  writer->optimize_coding = (boolean)attr_int_or(attrs, "optimize_size", false);
  writer->density_unit = is_metric ? 2 : 1;
  writer->X_density = (UINT16)attr_int_or(attrs, "x_density", 300);
  writer->Y_density = (UINT16)attr_int_or(attrs, "y_density", 300);
  if (attr_int_or(attrs, "progressive", false)) {
    jpeg_simple_progression(writer);
  }
  if (!attr_int_or(attrs, "chroma_downsampling", true)) {
    writer->comp_info[0].h_samp_factor = 1;
    writer->comp_info[0].v_samp_factor = 1;
  }
}

static tfp_code write_metadata(struct codec *codec) {
  static const char schema[] = "http://ns.adobe.com/xap/1.0/";
  const tfp_attr *xmp = attr_of(codec->call->attrs, "xmp_metadata");
  if (xmp == NULL || xmp->strings[0].size == 0) {
    return TFP_OK;
  }
  struct buffer marker = {codec->call};
  buffer_append(&marker, schema, sizeof schema);
  buffer_add(&marker, xmp->strings[0]);
  TRY(buffer_check(&marker));
  jpeg_write_marker(&codec->writer, JPEG_APP0 + 1, (const JOCTET *)marker.data,
                    (unsigned)min_i64((int64_t)marker.size, INT32_MAX));
  return TFP_OK;
}

static tfp_code encode(struct codec *codec) {
  struct jpeg_compress_struct *writer = &codec->writer;
  const struct picture *picture = codec->picture;
  jpeg_create_compress(writer);
  writer->dest = &codec->destination;
  writer->image_width = (JDIMENSION)picture->width;
  writer->image_height = (JDIMENSION)picture->height;
  writer->input_components = (int)picture->channels;
  writer->in_color_space = picture->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(writer);
  jpeg_set_quality(writer, codec->quality, TRUE);
  configure_writer(writer, codec->call->attrs);
  jpeg_start_compress(writer, TRUE);
  TRY(write_metadata(codec));
  for (int64_t y = 0; y < picture->height; y++) {
    uint8_t *row = picture->pixels + y * picture_row_size(picture);
    jpeg_write_scanlines(writer, &row, 1);
  }
  jpeg_finish_compress(writer);
  return TFP_OK;
}

tfp_code write_jpeg(const struct picture *picture, int quality, struct buffer *out) {
  struct picture copy = *picture;
  struct codec codec = {
      .destination = {NULL, 0, start_output, extend_output, trim_output},
      .call = out->call,
      .picture = &copy,
      .out = out,
      .quality = quality,
  };
  return guarded(&codec, encode);
}
