/* Whole models under strict placement, so that no op may fall back. */
#include "model/fixtures.h"
#include "opencl/pocl.h"
#include "support/models.h"

#include <tfplug_steps.h>

static tfp_model *open_on(const char *name, const char *device, bool splits) {
  TF_Status *status = test_status();
  tfp_model_options options = {sizeof options, 1, .device = device, .split_batch = splits};
  tfp_model *model = tfp_model_open(enlarged_copy(name), &options, status);
  assert_ok(status);
  return test_defer(close_model, model);
}

static int count_copies(tfp_model *model) {
  TF_Status *status = test_status();
  const tfp_step *const *steps = tfp_model_explain(model, NULL, status);
  assert_ok(status);
  int copies = 0;
  for (size_t i = 0; steps[i] != NULL; i++) {
    copies += steps[i]->kind == TFP_STEP_COPY;
  }
  tfp_list_free(steps);
  return copies;
}

static void check_model(const char *name, int case_count) {
  const char *const devices[] = {NULL, "OPENCL:0"};
  for (size_t i = 0; i < 2; i++) {
    test_case("%s on %s", name, i == 0 ? "any device" : devices[i]);
    tfp_model *model = open_on(name, devices[i], false);
    for (int run = 0; run < 2 * case_count; run++) {
      check_case(model, name, run % case_count);
    }
    struct recorded_case ports = read_case(model, name, 0);
    assert_int_equal(count_copies(model), ports.input_count + ports.output_count);
    assert_true(opencl_summary()->used_bytes > 0);
    test_release();
    assert_int_equal(opencl_summary()->used_bytes, 0);
  }
}

static void models_copy_only_their_inputs_and_outputs(void **state) {
  (void)state;
  check_model("convnet", 3);
  check_model("attention", 3);
  check_model("bilstm", 4);
}

static void a_batch_is_split_between_the_cpu_and_the_device(void **state) {
  (void)state;
  const char *const names[] = {"convnet", "attention", "bilstm"};
  for (size_t i = 0; i < 3; i++) {
    test_case("%s", names[i]);
    tfp_model *model = open_on(names[i], "PARALLEL:0", true);
    for (int number = 0; number < 3; number++) {
      check_case(model, names[i], number);
    }
    assert_true(opencl_summary()->used_bytes > 0);
    test_release();
  }
}

static void a_fallback_is_an_error_unless_the_cpu_is_named(void **state) {
  (void)state;
  TF_Output x = fed(F32(SHAPE(2), 0, 0));
  assert_error(TRY_FETCH(OP("Atan", IN(x))).status, TF_FAILED_PRECONDITION, "strict_placement");
  assert_tensor(fetch(OP("Atan", IN(x), ON_DEVICE("/device:CPU:0"))), F32(SHAPE(2), 0));
  TF_Output size = OP("Prod", IN(OP("Shape", FED(F32(SHAPE(2, 3), 0)))), FED(VECTOR(0)));
  assert_tensor(fetch(size), I32(SCALAR, 6));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(models_copy_only_their_inputs_and_outputs),
      TEST(a_batch_is_split_between_the_cpu_and_the_device),
      TEST(a_fallback_is_an_error_unless_the_cpu_is_named),
  };
  const char *config = "[core]\nstrict_placement = yes\n"
                       "[plugin.parallel]\nenabled = yes\ndevices = CPU:0, OPENCL:0\n";
  return enable_opencl(config) ? cmocka_run_group_tests(tests, NULL, NULL) : SKIPPED;
}
