/* Image files that go there and back, are damaged, or are too large. */
#include "support/support.h"

#include <string.h>

static TF_Tensor *pixels(TF_DataType dtype, int64_t channels) {
  return random_tensor(dtype, SHAPE(random_int(1, 40), random_int(1, 40), channels), 0,
                       dtype == TF_UINT8 ? UINT8_MAX : UINT16_MAX);
}

static void png_loses_nothing(void **state) {
  (void)state;
  for (int trial = 0; trial < 16; trial++) {
    TF_DataType dtype = trial < 8 ? TF_UINT8 : TF_UINT16;
    TF_Tensor *image = pixels(dtype, 1 + trial % 4);
    CHECK_OP(image, "DecodePng", IN(RUN_OP("EncodePng", IN(image))), ATTR_TYPE("dtype", dtype));
  }
}

/* Each is 2 pixels wide and 1 high: red, and then blue. */
static const char gif[] =
    "GIF89a\2\0\1\0\x80\0\0\xff\0\0\0\0\xff,\0\0\0\0\2\0\1\0\0\2\2\x44\x0a\0;";
static const char bmp[] = "BM\x3e\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0\2\0\0\0\1\0\0\0\1\0\x18\0"
                          "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\xff\xff\0\0\0";

static void damage_is_refused(void **state) {
  (void)state;
  TF_Tensor *image = random_tensor(TF_UINT8, SHAPE(9, 9, 3), 0, UINT8_MAX);
  TF_Tensor *files[] = {byte_string(gif, sizeof gif - 1), byte_string(bmp, sizeof bmp),
                        RUN_OP("EncodePng", IN(image)), RUN_OP("EncodeJpeg", IN(image)),
                        RUN_OP("EncodeJpeg", IN(image), ATTR_BOOL("progressive", true))};
  TF_Output input = placeholder(TF_STRING, SCALAR);
  TF_Output decoded = OP("DecodeImage", IN(input), ATTR_BOOL("expand_animations", false));
  for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
    test_case("file %zu", i);
    check_damage(input, files[i], OP("Shape", IN(decoded)));
    feed(input, files[i]);
    if (i < 2) {
      assert_tensor(fetch(decoded), INTEGERS(TF_UINT8, SHAPE(1, 2, 3), 255, 0, 0, 0, 0, 255));
    } else {
      assert_shape(fetch(decoded), dims_of(image));
    }
  }
}

/* Sets 16-bit sizes of 0x7f7f, `distance` bytes after `marker`. */
static TF_Tensor *inflated(TF_Tensor *file, const char *marker, size_t distance, size_t apart) {
  size_t size = TF_StringGetSize(TF_TensorData(file));
  char *bytes = memcpy(test_memory(size, 1), TF_StringGetDataPointer(TF_TensorData(file)), size);
  char *sizes = (char *)memmem(bytes, size, marker, strlen(marker)) + distance;
  memset(sizes, 0x7f, 2);
  memset(sizes + apart, 0x7f, 2);
  return byte_string(bytes, size);
}

static void too_many_pixels_are_refused(void **state) {
  (void)state;
  TF_Tensor *files[] = {inflated(byte_string(gif, sizeof gif - 1), ",", 5, 2),
                        inflated(byte_string(bmp, sizeof bmp), "BM", 18, 4),
                        inflated(RUN_OP("EncodeJpeg", IN(pixels(TF_UINT8, 3))), "\xff\xc0", 5, 2)};
  for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
    test_case("file %zu", i);
    CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "32639 x 32639", "DecodeImage", IN(files[i]));
  }
}

static void a_short_jpeg_needs_consent(void **state) {
  (void)state;
  TF_Tensor *whole =
      RUN_OP("EncodeJpeg", IN(random_tensor(TF_UINT8, SHAPE(64, 64, 1), 0, UINT8_MAX)));
  const TF_TString *bytes = TF_TensorData(whole);
  TF_Tensor *most = byte_string(TF_StringGetDataPointer(bytes), TF_StringGetSize(bytes) * 3 / 4);
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "try_recover_truncated", "DecodeJpeg", IN(most));
  assert_shape(RUN_OP("DecodeJpeg", IN(most), ATTR_BOOL("try_recover_truncated", true)),
               SHAPE(64, 64, 1));
  assert_shape(RUN_OP("DecodeJpeg", IN(most), ATTR_FLOAT("acceptable_fraction", 0.5)),
               SHAPE(64, 64, 1));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "crop_window", "DecodeAndCropJpeg", IN(whole),
                 IN(VECTOR(60, 0, 5, 5)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(png_loses_nothing),
      TEST(damage_is_refused),
      TEST(too_many_pixels_are_refused),
      TEST(a_short_jpeg_needs_consent),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
