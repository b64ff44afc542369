/* With `precision = bfloat16`, products round their factors and nothing else. */
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>

enum { SKIPPED = 77 };

static TF_Tensor *converted(TF_Tensor *x, TF_DataType dtype) {
  return RUN_OP("Cast", IN(x), ATTR_TYPE("DstT", dtype));
}

static TF_Tensor *rounded(TF_Tensor *x) {
  return converted(converted(x, TF_BFLOAT16), TF_DOUBLE);
}

static TF_Tensor *noise(struct dims shape) {
  return random_tensor(TF_FLOAT, shape, -1, 1);
}

static void products_round_their_factors(void **state) {
  (void)state;
  for (int i = 0; i < 40; i++) {
    use_threads(i % 3 == 0 ? 3 : 1);
    int64_t depth = 2 * (i % 10 == 0 ? random_int(520, 600) : random_int(8, 50));
    bool transposes = i % 4 == 0;
    int64_t rows = random_int(1, 30);
    TF_Tensor *a = noise(transposes ? SHAPE(depth, rows) : SHAPE(rows, depth));
    TF_Tensor *b = noise(SHAPE(depth, 16 * random_int(1, 8) + random_int(1, 15)));
    struct node_part side = ATTR_BOOL("transpose_a", transposes);
    test_case("case %d", i);
    TF_Tensor *expected = RUN_OP("MatMul", IN(rounded(a)), IN(rounded(b)), side);
    CHECK_OP_CLOSE(converted(expected, TF_FLOAT), 1e-4, "MatMul", IN(a), IN(b), side);
  }
}

static void convolutions_do_too(void **state) {
  (void)state;
  for (int i = 0; i < 12; i++) {
    int64_t channels = 2 * random_int(8, 30);
    TF_Tensor *x = noise(SHAPE(2, 7, 6, channels));
    TF_Tensor *filter = noise(SHAPE(3, random_int(1, 3), channels, random_int(16, 70)));
    struct node_part strides = ATTR_INTS("strides", 1, 2, 2, 1);
    struct node_part padding = ATTR_STRING("padding", "SAME");
    test_case("case %d", i);
    TF_Tensor *expected = RUN_OP("Conv2D", IN(rounded(x)), IN(rounded(filter)), strides, padding);
    CHECK_OP_CLOSE(converted(expected, TF_FLOAT), 1e-4, "Conv2D", IN(x), IN(filter), strides,
                   padding);
  }
}

static void an_odd_depth_stays_float32(void **state) {
  (void)state;
  TF_Tensor *a = noise(SHAPE(20, 33));
  TF_Tensor *b = noise(SHAPE(33, 40));
  TF_Tensor *expected = RUN_OP("MatMul", IN(converted(a, TF_DOUBLE)), IN(converted(b, TF_DOUBLE)));
  CHECK_OP_CLOSE(converted(expected, TF_FLOAT), 1e-5, "MatMul", IN(a), IN(b));
}

int main(void) {
#ifdef HAVE_X86_BF16
  bool can_run = __builtin_cpu_supports("avx512bf16");
#else
  bool can_run = false;
#endif
  if (!can_run) {
    puts("skipped: this CPU or build lacks AVX-512 with BF16");
    return SKIPPED;
  }
  setenv("TFPLUG_CONFIG", source_path("bench/bfloat16.conf"), 1);
  const struct CMUnitTest tests[] = {TEST(products_round_their_factors), TEST(convolutions_do_too),
                                     TEST(an_odd_depth_stays_float32)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
