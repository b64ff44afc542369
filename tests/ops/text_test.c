/* Regular expressions that must be refused or cut short. */
#include "support/support.h"

#include <string.h>

static void syntax_beyond_re2_is_refused(void **state) {
  (void)state;
  static const char *const patterns[] = {"(a)\\1", "(?=a)",   "(?<!a)", "a++", "(*UCP)a",
                                         "(?R)",   "a{1001}", "(",      "[a"};
  for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
    test_case("%s", patterns[i]);
    CHECK_OP_FAILS(TF_INVALID_ARGUMENT, patterns[i], "RegexFullMatch", IN(STRINGS(SCALAR, "a")),
                   IN(STRINGS(SCALAR, patterns[i])));
  }
}

static TF_Tensor *run_of(char letter, size_t length, const char *end) {
  char *letters = memset(test_memory(length + 1, 1), letter, length);
  return STRINGS(SCALAR, test_format("%s%s", letters, end));
}

static void backtracking_is_bounded(void **state) {
  (void)state;
  struct outcome outcome =
      TRY_OP("RegexFullMatch", IN(run_of('a', 60, "!")), IN(STRINGS(SCALAR, "(a|aa)+")));
  assert_error(outcome.status, TF_RESOURCE_EXHAUSTED, "backtracks");
}

static void long_texts_match(void **state) {
  (void)state;
  TF_Tensor *text = run_of('a', 300000, "b");
  assert_tensor(RUN_OP("RegexFullMatch", IN(text), IN(STRINGS(SCALAR, "(a|b)*"))),
                BOOLS(SCALAR, 1));
  assert_tensor(
      RUN_OP("RegexReplace", IN(text), IN(STRINGS(SCALAR, "a")), IN(STRINGS(SCALAR, "c"))),
      run_of('c', 300000, "b"));
}

static void numbers_survive_being_text(void **state) {
  (void)state;
  TF_Tensor *numbers = random_tensor(TF_DOUBLE, SHAPE(200), -1e9, 1e9);
  TF_Tensor *texts =
      RUN_OP("AsString", IN(numbers), ATTR_BOOL("scientific", true), ATTR_INT("precision", 17));
  assert_tensor(RUN_OP("StringToNumber", IN(texts), ATTR_TYPE("out_type", TF_DOUBLE)), numbers);
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "3000000000", "StringToNumber",
                 IN(STRINGS(SCALAR, "3000000000")), ATTR_TYPE("out_type", TF_INT32));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(syntax_beyond_re2_is_refused),
      TEST(backtracking_is_bounded),
      TEST(long_texts_match),
      TEST(numbers_survive_being_text),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
