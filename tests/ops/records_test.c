/* Serialized records that are damaged. */
#include "support/support.h"

static void damaged_examples_are_refused(void **state) {
  (void)state;
  /* "i" has the packed integers 1 and 300, and "s" the string "hi". */
  static const char example[] = "\n\x1b\n\x0c\n\x01i\x12\x07\x1a\x05\n\x03\x01\xac\x02"
                                "\n\x0b\n\x01s\x12\x06\n\x04\n\x02hi";
  TF_Tensor *intact = byte_string(example, sizeof example - 1);
  TF_Output input = fed(intact);
  TF_Output places = OP("ParseSingleExample", IN(input), LIST(CONSTANT(STRINGS(SCALAR, "-"))),
                        ATTR_INT("num_sparse", 1), ATTR_STRINGS("sparse_keys", "i"),
                        ATTR_TYPES("sparse_types", TF_INT64), ATTR_STRINGS("dense_keys", "s"),
                        ATTR_SHAPES("dense_shapes", SCALAR));
  assert_tensor(fetch(nth_output(places, 1)), I64(SHAPE(2), 1, 300));
  assert_tensor(fetch(nth_output(places, 3)), STRINGS(SCALAR, "hi"));
  check_damage(input, intact, places);
}

static void damaged_lines_are_refused(void **state) {
  (void)state;
  TF_Tensor *intact = STRINGS(SCALAR, "12,\"a,\"\"b\"");
  TF_Output input = fed(intact);
  TF_Output number =
      OP("DecodeCSV", IN(input), LIST(CONSTANT(VECTOR(0)), CONSTANT(STRINGS(SHAPE(1), ""))));
  assert_tensor(fetch(nth_output(number, 1)), STRINGS(SCALAR, "a,\"b"));
  check_damage(input, intact, number);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(damaged_examples_are_refused),
      TEST(damaged_lines_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
