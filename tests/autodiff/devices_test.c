/* The tape on a device with its own memory, and on a wrapper that does not pack. */
#include "autodiff/tapes.h"

#include <stdlib.h>
#include <string.h>

static int enable_devices(void **state) {
  (void)state;
  const char *path = path_in(temp_folder(), "tfplug.conf");
  const char *config = "[plugin.sim]\nenabled = yes\npath = \"" SIM_PLUGIN "\"\ndevices = 2\n"
                       "[plugin.parallel]\nenabled = yes\ndevices = CPU:0, SIM:0\n"
                       "[plugin.trace]\nenabled = yes\ndevices = CPU:0\nfile = ram://trace.json\n";
  write_whole_file(path, config, strlen(config));
  int outcome = setenv("TFPLUG_CONFIG", path, 1);
  /* A process reads its config once, so the file need not outlive this. */
  test_context();
  test_release();
  return outcome;
}

static handle copy_to(const char *device, TF_Tensor *tensor) {
  return own_handle(
      TFE_TensorHandleCopyToDevice(on_host(tensor), test_context(), device, test_status()));
}

static void a_gradient_is_where_its_value_is(void **state) {
  (void)state;
  const char *const devices[] = {"SIM:1", "TRACE:0"};
  for (int i = 0; i < 2; i++) {
    test_case("on %s", devices[i]);
    tfp_tape *tape = new_tape(0);
    handle x = watch(tape, copy_to(devices[i], F32(SHAPE(1, 2), 1, -2)));
    handle plain = watch(tape, on_host(F32(SHAPE(2, 2), 1, 0, 0, 1)));
    handle weights =
        watch(tape, new_variable(devices[i], copy_to(devices[i], F32(SHAPE(2, 1), 3, 4))));
    handle hidden = EAGER("Relu", USE(EAGER("MatMul", USE(x), USE(plain), ON_DEVICE(devices[i]))));
    handle y = EAGER("MatMul", USE(hidden), USE(value_of(weights)), ON_DEVICE(devices[i]));
    handle *gradients = GRADIENTS(tape, y, x, plain, weights);
    assert_tensor(resolve(gradients[0]), F32(SHAPE(1, 2), 3, 0));
    assert_tensor(resolve(gradients[1]), F32(SHAPE(2, 2), 3, 0, -6, 0));
    assert_tensor(resolve(gradients[2]), F32(SHAPE(2, 1), 1, 0));
    assert_string_equal(device_of(gradients[0]), device_of(x));
    assert_string_equal(device_of(gradients[1]), cpu(0));
    assert_string_equal(device_of(gradients[2]), device_of(weights));
  }
}

static void unlike_components_train_together(void **state) {
  (void)state;
  /* SIM has kernels for the forward ops alone. */
  TFE_ContextSetSoftDevicePlacement(test_context(), 1, test_status());
  tfp_tape *tape = new_tape(0);
  handle x = watch(tape, PACK("PARALLEL:0", F32(SHAPE(1, 1), 2), F32(SHAPE(1, 1), 3)));
  handle w = watch(tape, everywhere("PARALLEL:0", F32(SHAPE(1, 1), 5)));
  struct execution *gradients =
      try_gradients(tape, EAGER("Relu", USE(EAGER("MatMul", USE(x), USE(w)))), HANDLES(x, w));
  tfp_all_reduce(test_context(), all_accepted(gradients), 2, NULL, gradients->status);
  assert_components(accepted(gradients), F32(SHAPE(1, 1), 10), F32(SHAPE(1, 1), 10));
  assert_components(gradients->out[1], F32(SHAPE(1, 1), 5), F32(SHAPE(1, 1), 5));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_gradient_is_where_its_value_is),
      TEST(unlike_components_train_together),
  };
  return cmocka_run_group_tests(tests, enable_devices, NULL);
}
