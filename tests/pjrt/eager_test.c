/* Handles on a PJRT device, their buffers, and the device as a component. */
#include "model/fixtures.h"
#include "parallel/ops.h"
#include "pjrt/interface.h"
#include "pjrt/xla.h"
#include "support/models.h"

#define SQUARE_PLUS(...)                                                                           \
  EAGER("XlaCallModule", MODULE(square_plus("2xf32"), TF_FLOAT, SHAPE(2)), __VA_ARGS__)

static handle on_device(handle value, const char *device) {
  TF_Status *status = test_status();
  handle copy = own_handle(TFE_TensorHandleCopyToDevice(value, test_context(), device, status));
  assert_ok(status);
  return copy;
}

static void *object_of(const char *name) {
  TF_Status *status = test_status();
  void *object = tfp_device_object(test_context(), "PJRT:1", name, status);
  assert_ok(status);
  return object;
}

static void call_library(enum pjrt_function function, void *arguments) {
  const struct pjrt_api *api = object_of("PJRT_Api");
  assert_null(api->functions[function](arguments));
}

static void *address_of(handle value) {
  TF_Status *status = test_status();
  struct pjrt_pointer_query query = {PJRT_HEAD(pjrt_pointer_query, result),
                                     tfp_handle_array(value, status)};
  assert_ok(status);
  call_library(PJRT_BUFFER_DATA_POINTER, &query);
  return query.result;
}

static void modules_and_other_ops_mix(void **state) {
  (void)state;
  handle x = on_host(F32(SHAPE(2), 1, 2));
  handle y = SQUARE_PLUS(LIST(USE(x), USE(x)));
  assert_contains(device_of(y), "PJRT:0");
  handle negated = EAGER("Neg", USE(y));
  assert_contains(device_of(negated), "CPU:0");
  handle z = SQUARE_PLUS(LIST(USE(y), USE(negated)), ON_DEVICE("PJRT:1"));
  assert_contains(device_of(z), "PJRT:1");
  assert_tensor(resolve(z), F32(SHAPE(2), 2, 30));
  assert_tensor(resolve(EAGER("Identity", USE(y))), F32(SHAPE(2), 2, 6));
  assert_tensor(resolve(EAGER("Reshape", USE(y), IN(VECTOR(1, 2)))), F32(SHAPE(1, 2), 2, 6));
}

static void a_clients_writes_never_reach_an_array(void **state) {
  (void)state;
  TF_Tensor *source = F32(SHAPE(64), 1);
  handle array = on_device(on_host(source), "PJRT:0");
  set_value_at(source, 0, 5);
  set_value_at(resolve(array), 1, 5);
  assert_tensor(resolve(array), F32(SHAPE(64), 1));
}

static void the_cpu_and_its_library_share_elements(void **state) {
  (void)state;
  TF_Status *status = test_status();
  handle made = EAGER("Neg", IN(F32(SHAPE(64), 1)));
  handle array = on_device(made, "PJRT:0");
  void *address = TFE_TensorHandleDevicePointer(made, status);
  assert_ptr_equal(address_of(array), address);
  assert_ptr_equal(TFE_TensorHandleDevicePointer(on_device(array, "CPU:0"), status), address);
}

static void a_programs_own_buffer_becomes_a_handle(void **state) {
  (void)state;
  enum { PJRT_F32 = 11 };
  TF_Status *status = test_status();
  struct pjrt_from_host sent = {PJRT_HEAD(pjrt_from_host, buffer),
                                object_of("PJRT_Client"),
                                (float[]){3, 4},
                                PJRT_F32,
                                (int64_t[]){2},
                                1,
                                .device = object_of("PJRT_Device")};
  call_library(PJRT_CLIENT_BUFFER_FROM_HOST, &sent);
  call_library(PJRT_EVENT_DESTROY,
               &(struct pjrt_action){PJRT_HEAD(pjrt_action, subject), sent.done_with_data});
  assert_null(tfp_handle_from_array(test_context(), "PJRT:0", sent.buffer, status));
  assert_error(status, TF_INVALID_ARGUMENT, "on another device");
  assert_null(tfp_handle_from_array(test_context(), "CPU:0", sent.buffer, status));
  assert_error(status, TF_INVALID_ARGUMENT, "no typed arrays");
  handle x = own_handle(tfp_handle_from_array(test_context(), "PJRT:1", sent.buffer, status));
  assert_ok(status);
  assert_ptr_equal(tfp_handle_array(x, status), sent.buffer);
  assert_tensor(resolve(SQUARE_PLUS(LIST(USE(x), USE(x)))), F32(SHAPE(2), 12, 20));
}

static void what_is_no_array_says_so(void **state) {
  (void)state;
  TF_Status *status = test_status();
  assert_null(tfp_handle_array(on_host(F32(SCALAR, 1)), status));
  assert_error(status, TF_INVALID_ARGUMENT, "TFE_TensorHandleCopyToDevice");
  assert_null(tfp_handle_array(everywhere("PARALLEL:0", F32(SCALAR, 1)), status));
  assert_error(status, TF_INVALID_ARGUMENT, "no memory of its own");
  assert_null(tfp_device_object(test_context(), "PJRT:0", "PJRT_Pony", status));
  assert_error(status, TF_NOT_FOUND, "PJRT_Pony");
  assert_null(tfp_device_object(test_context(), "CPU:0", "PJRT_Client", status));
  assert_error(status, TF_NOT_FOUND, "CPU:0");
}

static void components_run_modules_apart_and_sum_together(void **state) {
  (void)state;
  TFE_ContextSetSoftDevicePlacement(test_context(), true, test_status());
  const char *device = add_parallel("PJRT:0, PJRT:1");
  handle x = PACK(device, F32(SHAPE(2), 1, 2), F32(SHAPE(2), 3, 4));
  handle y = SQUARE_PLUS(LIST(USE(x), USE(x)));
  assert_contains(device_of(component_of(y, 1)), "PJRT:1");
  assert_components(y, F32(SHAPE(2), 2, 6), F32(SHAPE(2), 12, 20));
  handle sum = EAGER("CollectiveReduce", USE(y), SUM_OF(2));
  assert_components(EAGER("Neg", USE(sum)), F32(SHAPE(2), -14, -26), F32(SHAPE(2), -14, -26));
}

static TF_Tensor *joined(TF_Tensor *first, TF_Tensor *second) {
  return RUN_OP("ConcatV2", LIST(IN(first), IN(second)), IN(I32(SCALAR, 0)));
}

static void each_device_takes_an_exported_batch(void **state) {
  (void)state;
  TF_Status *status = test_status();
  tfp_model_options options = {sizeof options, .device = "PARALLEL:0", .split_batch = 1};
  tfp_model *model = test_defer(close_model, tfp_model_open(fixture("jax_mlp"), &options, status));
  assert_ok(status);
  struct recorded_case both = read_case(model, "jax_mlp", 0);
  struct recorded_case second = read_case(model, "jax_mlp", 1);
  both.inputs[0] = joined(both.inputs[0], second.inputs[0]);
  for (int i = 0; i < both.output_count; i++) {
    both.outputs[i] = joined(both.outputs[i], second.outputs[i]);
  }
  count_compilations();
  assert_ok(try_case(model, &both));
  assert_int_equal(count_compilations(), 2);
  both.inputs[0] = joined(both.inputs[0], second.inputs[0]);
  assert_error(try_case(model, &both), TF_INVALID_ARGUMENT, "must have shape [3,6]");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SYNC_AND_ASYNC(modules_and_other_ops_mix),
      TEST(a_clients_writes_never_reach_an_array),
      TEST(the_cpu_and_its_library_share_elements),
      TEST(a_programs_own_buffer_becomes_a_handle),
      TEST(what_is_no_array_says_so),
      IN_EVERY_MODE(components_run_modules_apart_and_sum_together),
      TEST(each_device_takes_an_exported_batch),
  };
  return enable_pjrt(NULL, "") ? cmocka_run_group_tests(tests, NULL, NULL) : SKIPPED;
}
