/* The real library behind the double, which fails each of its calls in turn. */
#include "pjrt/double.h"
#include "pjrt/xla.h"

#include <dlfcn.h>
#include <stdlib.h>

static struct double_controls *controls;
static int last_size;

/* Whether the run reached the call that fails. With a new size, its module has to be compiled. */
static bool fail_call(int number) {
  int size = ++last_size;
  const char *module = square_plus(test_format("%dxf32", size));
  TF_Output x = fed(F32(SHAPE(size), 3));
  TF_Output y =
      OP("XlaCallModule", LIST(IN(x), IN(OP("Neg", IN(x)))), MODULE(module, TF_FLOAT, SHAPE(size)));
  controls->countdown = number;
  struct outcome outcome = TRY_FETCH(y);
  bool reached = atomic_exchange(&controls->countdown, 0) <= 0;
  if (TF_GetCode(outcome.status) == TF_OK) {
    /* Only a failure to share a result is made good, by a copy. */
    assert_false(reached && controls->is_remote);
    assert_tensor(outcome.out[0], F32(SHAPE(size), 6));
  } else {
    assert_error(outcome.status, TF_UNAVAILABLE, INJECTED);
  }
  assert_tensor(fetch(y), F32(SHAPE(size), 6));
  test_release();
  return reached;
}

static void fail_each_call(bool is_remote) {
  controls->is_remote = is_remote;
  int number = 1;
  for (bool reached = true; reached; number++) {
    test_case("call %d", number);
    reached = fail_call(number);
    /* The cache's one executable. */
    assert_int_equal(controls->living, 1);
  }
  assert_true(number > 12);
}

static void a_failure_is_a_status_and_leaves_nothing_behind(void **state) {
  (void)state;
  fail_each_call(false);
}

static void the_same_holds_when_results_must_be_copied(void **state) {
  (void)state;
  fail_each_call(true);
}

static void a_copied_result_is_row_major(void **state) {
  (void)state;
  const char *module =
      "module { func.func public @main(%a: tensor<2x3xi32>) -> tensor<3x2xi32> {\n"
      "%r = stablehlo.transpose %a, dims = [1, 0] : (tensor<2x3xi32>) -> tensor<3x2xi32>\n"
      "return %r : tensor<3x2xi32> } }";
  controls->is_remote = true;
  CHECK_OP(I32(SHAPE(3, 2), 0, 3, 1, 4, 2, 5), "XlaCallModule",
           LIST(IN(iota(TF_INT32, SHAPE(2, 3)))), MODULE(module, TF_INT32, SHAPE(3, 2)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_failure_is_a_status_and_leaves_nothing_behind),
      TEST(the_same_holds_when_results_must_be_copied),
      TEST(a_copied_result_is_row_major),
  };
  const char *path = path_in(getenv("BUILD_ROOT"), "tests/pjrt/.libs/double.so");
  controls = dlsym(dlopen(path, RTLD_NOW), DOUBLE_CONTROLS);
  return enable_pjrt(path, "cache_size = 1\n") ? cmocka_run_group_tests(tests, NULL, NULL)
                                               : SKIPPED;
}
