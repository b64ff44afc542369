#include "parallel/ops.h"

const char *add_device(const char *type, const char *settings) {
  TF_Status *status = test_status();
  const char *name = tfp_context_add_device(test_context(), type, settings, status);
  assert_ok(status);
  return name;
}

const char *add_parallel(const char *components) {
  return add_device("PARALLEL",
                    test_format("devices = %s\nasync = %d", components, device_is_async()));
}

handle pack_handles(const char *device, const handle *handles, int count) {
  TF_Status *status = test_status();
  handle packed = own_handle(tfp_pack(test_context(), device, handles, count, status));
  expect_status(status, TF_OK, "");
  return packed;
}

handle pack_tensors(const char *device, TF_Tensor *const *tensors, int count) {
  handle *handles = test_memory((size_t)count, sizeof(handle));
  for (int i = 0; i < count; i++) {
    handles[i] = on_host(tensors[i]);
  }
  return pack_handles(device, handles, count);
}

handle everywhere(const char *device, TF_Tensor *tensor) {
  return EAGER("_EagerConst", IN(tensor), ON_DEVICE(device));
}

static int count_components(const char *device) {
  return tfp_component_count(test_context(), device, test_status());
}

handle only_on(const char *device, int component) {
  int count = count_components(device);
  TF_Tensor **flags = test_memory((size_t)count, sizeof(TF_Tensor *));
  for (int i = 0; i < count; i++) {
    flags[i] = I32(SCALAR, i == component);
  }
  return pack_tensors(device, flags, count);
}

handle component_of(handle packed, int index) {
  struct execution *parts = new_execution();
  tfp_unpack(packed, parts->out, count_components(device_of(packed)), parts->status);
  accepted(parts);
  return parts->out[index];
}

void expect_components(handle packed, TF_Tensor *const *expected, int count) {
  assert_int_equal(count_components(device_of(packed)), count);
  for (int i = 0; i < count; i++) {
    test_step(test_format("component %d", i));
    expect_close(resolve(component_of(packed, i)), expected[i], 0);
  }
  test_step("");
}

void add_guarded_sum(int size) {
  TF_Output x = placeholder(TF_FLOAT, ANY_SHAPE);
  TF_Output fails = placeholder(TF_INT32, ANY_SHAPE);
  TF_Output guarded = OP("Mul", IN(x), IN(one_unless(fails)));
  add_function("guarded_sum", PORTS(x, fails), PORTS(sum_across(guarded, -1, size, 1)));
}
