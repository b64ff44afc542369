/* GIF, through giflib. Each frame is drawn over the one before it. */
#include "image/picture.h"

#include <errno.h>
#include <gif_lib.h>

static int take_bytes(GifFileType *gif, GifByteType *to, int size) {
  tfp_bytes *rest = gif->UserData;
  int64_t taken = min_i64(size, (int64_t)rest->size);
  memcpy(to, rest->data, (size_t)taken);
  *rest = bytes_from(*rest, (uint64_t)taken);
  return (int)taken;
}

static tfp_code gif_failure(tfp_call *call, int error) {
  /* giflib reports some failed allocations as a flaw of the file. */
  if (error == D_GIF_ERR_NOT_ENOUGH_MEM || errno == ENOMEM) {
    return no_memory(call->status);
  }
  const char *message = GifErrorString(error);
  return INVALID(call, "GIF: %s", message == NULL ? "the file is damaged" : message);
}

/* Passes over one record without decompressing it. */
static bool skim_record(GifFileType *gif, GifRecordType *type, struct picture *picture) {
  int code;
  GifByteType *block = NULL;
  bool is_good = DGifGetRecordType(gif, type) == GIF_OK;
  if (is_good && *type == IMAGE_DESC_RECORD_TYPE) {
    is_good = DGifGetImageDesc(gif) == GIF_OK && DGifGetCode(gif, &code, &block) == GIF_OK;
    picture->frames++;
    picture->height = max_i64(picture->height, gif->Image.Height);
    picture->width = max_i64(picture->width, gif->Image.Width);
  } else if (is_good && *type == EXTENSION_RECORD_TYPE) {
    is_good = DGifGetExtension(gif, &code, &block) == GIF_OK;
  }
  while (is_good && block != NULL) {
    is_good = (*type == IMAGE_DESC_RECORD_TYPE ? DGifGetCodeNext(gif, &block)
                                               : DGifGetExtensionNext(gif, &block)) == GIF_OK;
  }
  return is_good;
}

/* The canvas is as large as the largest frame, as in TensorFlow, and not the logical screen. */
static tfp_code measure(tfp_call *call, GifFileType *gif, struct picture *picture) {
  GifRecordType type = UNDEFINED_RECORD_TYPE;
  picture->frames = 0;
  while (type != TERMINATE_RECORD_TYPE) {
    if (!skim_record(gif, &type, picture)) {
      return gif_failure(call, gif->Error);
    }
  }
  return picture_allocate(call, picture);
}

static tfp_code draw_frame(tfp_call *call, GifFileType *gif, int frame,
                           const struct picture *picture, uint8_t *canvas) {
  const SavedImage *image = &gif->SavedImages[frame];
  const GifImageDesc *place = &image->ImageDesc;
  const ColorMapObject *colours = place->ColorMap != NULL ? place->ColorMap : gif->SColorMap;
  GraphicsControlBlock control;
  DGifSavedExtensionToGCB(gif, frame, &control);
  for (int64_t y = 0; y < min_i64(place->Height, picture->height - place->Top); y++) {
    for (int64_t x = 0; x < min_i64(place->Width, picture->width - place->Left); x++) {
      int index = image->RasterBits[y * place->Width + x];
      if (index == control.TransparentColor) {
        continue;
      }
      if (colours == NULL || index >= colours->ColorCount) {
        return INVALID(call, "frame %d of the GIF file has no colour %d", frame, index);
      }
      memcpy(canvas + ((place->Top + y) * picture->width + place->Left + x) * 3,
             &colours->Colors[index], 3);
    }
  }
  return TFP_OK;
}

static tfp_code draw(tfp_call *call, GifFileType *gif, struct picture *picture) {
  if (DGifSlurp(gif) != GIF_OK || gif->ImageCount != picture->frames) {
    return gif_failure(call, gif->Error);
  }
  int64_t size = picture->height * picture_row_size(picture);
  for (int frame = 0; frame < gif->ImageCount; frame++) {
    uint8_t *canvas = picture->pixels + frame * size;
    if (frame > 0) {
      memcpy(canvas, canvas - size, (size_t)size);
    }
    TRY(draw_frame(call, gif, frame, picture, canvas));
  }
  return TFP_OK;
}

static tfp_code with_file(tfp_call *call, tfp_bytes file, struct picture *picture,
                          tfp_code (*work)(tfp_call *call, GifFileType *gif,
                                           struct picture *picture)) {
  int error;
  errno = 0;
  GifFileType *gif = DGifOpen(&file, take_bytes, &error);
  if (gif == NULL) {
    return gif_failure(call, error);
  }
  tfp_code code = work(call, gif, picture);
  DGifCloseFile(gif, &error);
  return code;
}

tfp_code read_gif(tfp_call *call, tfp_bytes file, struct picture *picture) {
  if (picture->channels != 0 && picture->channels != 3) {
    return INVALID(call, "a GIF file gives 3 channels, not %" PRId64, picture->channels);
  }
  picture->channels = 3;
  TRY(with_file(call, file, picture, measure));
  return with_file(call, file, picture, draw);
}
