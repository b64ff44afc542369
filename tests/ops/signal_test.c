/* Fourier transforms against their definition, and WAV files. */
#include "support/support.h"

#include <complex.h>
#include <math.h>

static TF_Tensor *naive_transform(const TF_Tensor *x) {
  struct dims shape = dims_of(x);
  int64_t length = shape.size[shape.rank - 1];
  const double complex *in = TF_TensorData(x);
  TF_Tensor *y = zeros(TF_COMPLEX128, shape);
  double complex *out = TF_TensorData(y);
  for (int64_t at = 0; at < dims_count(shape); at++) {
    int64_t bin = at % length;
    for (int64_t i = 0; i < length; i++) {
      out[at] += in[at - bin + i] * cexp(-2 * M_PI * I * (double)(bin * i) / (double)length);
    }
  }
  return y;
}

/* More lengths than plans are kept for. */
static void every_length_follows_the_definition(void **state) {
  (void)state;
  for (int64_t length = 1; length < 70; length++) {
    test_case("length %d", (int)length);
    TF_Tensor *x = random_tensor(TF_COMPLEX128, SHAPE(2, length), -1, 1);
    TF_Tensor *y = naive_transform(x);
    assert_close(RUN_OP("FFT", IN(x)), y, 1e-11);
    assert_close(RUN_OP("IFFT", IN(y)), x, 1e-11);
  }
}

static void real_transforms_go_there_and_back(void **state) {
  (void)state;
  use_threads(3);
  for (int trial = 0; trial < 12; trial++) {
    test_case("trial %d", trial);
    int rank = 1 + trial % 3;
    const char *suffix = rank == 1 ? "" : test_format("%dD", rank);
    struct dims shape = SHAPE(40, random_int(1, 9), random_int(1, 9), random_int(1, 50));
    TF_Tensor *x = random_tensor(TF_FLOAT, shape, -1, 1);
    TF_Tensor *lengths = int32_vector(shape.size + shape.rank - rank, rank);
    TF_Tensor *y = RUN_OP(test_format("RFFT%s", suffix), IN(x), IN(lengths));
    assert_close(RUN_OP(test_format("IRFFT%s", suffix), IN(y), IN(lengths)), x, 1e-6);
  }
  CHECK_OP(zeros(TF_COMPLEX64, SHAPE(2, 3)), "RFFT", IN(zeros(TF_FLOAT, SHAPE(2, 0))),
           IN(VECTOR(4)));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "[9]", "RFFT", IN(zeros(TF_FLOAT, SHAPE(8))), IN(VECTOR(9)));
}

static void wav_goes_there_and_back(void **state) {
  (void)state;
  TF_Tensor *sound = random_tensor(TF_FLOAT, SHAPE(9, 2), -1, 1);
  TF_Tensor *file = RUN_OP("EncodeWav", IN(sound), IN(I32(SCALAR, 8000)));
  CHECK_OP_ALL(OUTPUTS(sound, I32(SCALAR, 8000)), 0x1p-15, "DecodeWav", IN(file));
  TF_Output input = fed(file);
  check_damage(input, file, OP("DecodeWav", IN(input)));
}

static void other_chunks_are_passed_over(void **state) {
  (void)state;
  static const char file[] = "RIFF\0\0\0\0WAVELIST\3\0\0\0odd\0"
                             "fmt \x12\0\0\0\1\0\1\0\x40\x1f\0\0\x80\x3e\0\0\2\0\x10\0\0\0"
                             "data\2\0\0\0\0\x40";
  CHECK_OP(F32(SHAPE(1, 1), 0.5), "DecodeWav", IN(byte_string(file, sizeof file - 1)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(every_length_follows_the_definition),
      TEST(real_transforms_go_there_and_back),
      TEST(wav_goes_there_and_back),
      TEST(other_chunks_are_passed_over),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
