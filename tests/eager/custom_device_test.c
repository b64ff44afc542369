/* A client's own device, which keeps a CPU's handle in each of its own and logs what it is asked.
 */
#include "parallel/ops.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define CUSTOM(ordinal) "/job:localhost/replica:0/task:0/device:CUSTOM:" #ordinal

struct logger {
  const char *name;
  char log[256];
  int deletions;
};

static atomic_int live_handles;

static void note(struct logger *logger, const char *event) {
  size_t used = strlen(logger->log);
  snprintf(logger->log + used, sizeof logger->log - used, "%s;", event);
}

static int rank_of(void *inner, TF_Status *status) {
  return TFE_TensorHandleNumDims(inner, status);
}

static int64_t dim_of(void *inner, int index, TF_Status *status) {
  return TFE_TensorHandleDim(inner, index, status);
}

static void release(void *inner) {
  live_handles--;
  TFE_DeleteTensorHandle(inner);
}

/* Takes `inner`. */
static handle wrap(const char *device, handle inner, TF_Status *status) {
  const TFE_CustomDeviceTensorHandle methods = {TFE_CUSTOM_DEVICE_VERSION, rank_of, dim_of,
                                                release};
  live_handles++;
  return TFE_NewCustomDeviceTensorHandle(test_context(), device, TFE_TensorHandleDataType(inner),
                                         inner, methods, status);
}

static handle unwrap(handle value, TF_Status *status) {
  bool is_custom = TFE_IsCustomDevice(test_context(), TFE_TensorHandleDeviceName(value, status));
  return is_custom ? TFE_TensorHandleDevicePointer(value, status) : value;
}

static handle copy_on(TFE_Context *context, handle value, TF_Status *status, void *logger) {
  (void)context;
  note(logger, "on");
  return wrap(((struct logger *)logger)->name, TFE_TensorHandleCopySharingTensor(value, status),
              status);
}

static handle copy_off(TFE_Context *context, handle value, const char *target, TF_Status *status,
                       void *logger) {
  note(logger, "off");
  return TFE_TensorHandleCopyToDevice(unwrap(value, status), context, target, status);
}

static void run_op(const TFE_Op *given, int *count, handle *outputs, TF_Status *status,
                   void *logger) {
  note(logger, TFE_OpGetName(given, status));
  TFE_Op *op = TFE_NewOp(TFE_OpGetContext(given, status), TFE_OpGetName(given, status), status);
  TFE_OpAddAttrs(op, TFE_OpGetAttrs(given));
  for (int i = 0; i < TFE_OpGetFlatInputCount(given, status); i++) {
    TFE_OpAddInput(op, unwrap(TFE_OpGetFlatInput(given, i, status), status), status);
  }
  TFE_Execute(op, outputs, count, status);
  TFE_DeleteOp(op);
  for (int i = 0; TF_GetCode(status) == TF_OK && i < *count; i++) {
    outputs[i] = wrap(((struct logger *)logger)->name, outputs[i], status);
  }
}

static void delete_device(void *logger) {
  ((struct logger *)logger)->deletions++;
}

/* Keeps the last. */
static handle pack(TFE_Context *context, handle *handles, int count, TF_Status *status,
                   void *logger) {
  note(logger, "pack");
  return copy_on(context, unwrap(handles[count - 1], status), status, logger);
}

static const TFE_CustomDevice plain_slots = {TFE_CUSTOM_DEVICE_VERSION, copy_on, copy_off, run_op,
                                             delete_device};
static struct logger loggers[2];

static struct logger *add_logger(int ordinal, TFE_CustomDevice slots) {
  struct logger *logger = &loggers[ordinal];
  *logger = (struct logger){ordinal == 0 ? CUSTOM(0) : CUSTOM(1)};
  TF_Status *status = test_status();
  TFE_RegisterCustomDevice(test_context(), slots, logger->name, logger, status);
  assert_ok(status);
  return logger;
}

static handle copy_to(const char *device, handle value) {
  TF_Status *status = test_status();
  handle copy = own_handle(TFE_TensorHandleCopyToDevice(value, test_context(), device, status));
  assert_ok(status);
  return copy;
}

static void ops_follow_their_inputs_on_to_the_device(void **state) {
  (void)state;
  const struct logger *logger = add_logger(0, plain_slots);
  assert_true(TFE_IsCustomDevice(test_context(), CUSTOM(0)));
  assert_false(TFE_IsCustomDevice(test_context(), cpu(0)));
  handle x = copy_to(CUSTOM(0), on_host(F32(SHAPE(2), -1, 2)));
  handle y = EAGER("Pack", LIST(USE(x), USE(EAGER("LeakyRelu", USE(x), ATTR_FLOAT("alpha", 3)))),
                   ATTR_INT("axis", 1));
  TF_Status *status = test_status();
  assert_string_equal(device_of(y), CUSTOM(0));
  assert_string_equal(TFE_TensorHandleDeviceType(y, status), "CUSTOM");
  assert_int_equal(TFE_TensorHandleDim(y, 1, status), 2);
  assert_int_equal(TFE_TensorHandleNumElements(y, status), 4);
  assert_tensor(resolve(copy_to(cpu(0), y)), F32(SHAPE(2, 2), -1, -3, 2, 2));
  assert_string_equal(logger->log, "on;LeakyRelu;Pack;off;");
  test_release();
  assert_int_equal(logger->deletions, 1);
  assert_int_equal(live_handles, 0);
}

static void an_op_that_names_a_device_runs_there(void **state) {
  (void)state;
  const struct logger *logger = add_logger(0, plain_slots);
  handle x = EAGER("Neg", IN(F32(SCALAR, 3)), ON_DEVICE(CUSTOM(0)));
  handle y = EAGER("Square", USE(x), ON_DEVICE(cpu(0)));
  assert_string_equal(device_of(y), cpu(0));
  assert_tensor(resolve(y), F32(SCALAR, 9));
  assert_string_equal(logger->log, "Neg;off;");
  assert_error(FAILURE_OF("AddV2", USE(x), USE(copy_to(add_logger(1, plain_slots)->name, y))),
               TF_INVALID_ARGUMENT, "CUSTOM:1");
  assert_error(FAILURE_OF("Reshape", USE(x), IN(VECTOR(2))), TF_INVALID_ARGUMENT, "Reshape");
}

static void an_op_may_name_it_before_it_is_registered(void **state) {
  (void)state;
  TFE_Op *op = NEW_OP("Neg", IN(F32(SCALAR, 3)), ON_DEVICE(CUSTOM(0)));
  const struct logger *logger = add_logger(0, plain_slots);
  assert_string_equal(device_of(accepted(execute(op))), CUSTOM(0));
  assert_string_equal(logger->log, "Neg;");
}

static void it_gets_whole_functions_and_its_own_variables(void **state) {
  (void)state;
  TF_Output arg = placeholder(TF_FLOAT, ANY_SHAPE);
  add_function("fourth", PORTS(arg), PORTS(OP("Square", IN(OP("Square", IN(arg))))));
  const struct logger *logger = add_logger(0, plain_slots);
  handle v = new_variable("v", EAGER("fourth", IN(F32(SCALAR, 2)), ON_DEVICE(CUSTOM(0))));
  handle read = EAGER("ReadVariableOp", USE(v), ATTR_TYPE("dtype", TF_FLOAT), ON_DEVICE(cpu(0)));
  assert_string_equal(logger->log, "fourth;VarHandleOp;AssignVariableOp;ReadVariableOp;");
  assert_tensor(resolve(read), F32(SCALAR, 16));
}

static bool pins_only_neg(const TFE_Op *op, TF_Status *status) {
  return strcmp(TFE_OpGetName(op, status), "Neg") == 0;
}

static void it_may_decide_which_ops_follow(void **state) {
  (void)state;
  TFE_CustomDevice slots = plain_slots;
  slots.shall_pin_to_this_device = pins_only_neg;
  handle x = copy_to(add_logger(0, slots)->name, on_host(F32(SCALAR, 3)));
  assert_string_equal(device_of(EAGER("Square", USE(x))), cpu(0));
  assert_string_equal(device_of(EAGER("Neg", USE(x), ON_DEVICE(cpu(0)))), CUSTOM(0));
}

static void the_first_custom_device_among_the_handles_packs_them(void **state) {
  (void)state;
  TFE_CustomDevice slots = plain_slots;
  slots.pack = pack;
  const struct logger *packer = add_logger(0, slots);
  handle plain = on_host(F32(SCALAR, 1));
  handle on_packer = copy_to(CUSTOM(0), plain);
  handle on_other = copy_to(add_logger(1, plain_slots)->name, on_host(F32(SCALAR, 2)));
  TF_Status *status = test_status();
  handle packed = own_handle(TFE_CreatePackedTensorHandle(
      test_context(), (handle[]){plain, on_packer, plain}, &(int){3}, status));
  assert_ok(status);
  assert_string_equal(packer->log, "on;pack;on;");
  assert_string_equal(device_of(packed), CUSTOM(0));
  assert_null(TFE_CreatePackedTensorHandle(test_context(), (handle[]){on_other, on_packer},
                                           &(int){2}, status));
  assert_error(status, TF_UNIMPLEMENTED, "no pack function");
}

static void it_can_be_a_component_of_a_parallel_device(void **state) {
  (void)state;
  const struct logger *logger = add_logger(0, plain_slots);
  const char *device = add_parallel("CPU:0, CUSTOM:0");
  handle y = EAGER("Square", USE(PACK(device, F32(SCALAR, 2), F32(SCALAR, 3))));
  assert_components(y, F32(SCALAR, 4), F32(SCALAR, 9));
  assert_string_equal(logger->log, "on;Square;off;");
}

static void a_name_must_be_full_and_free(void **state) {
  (void)state;
  add_logger(0, plain_slots);
  const struct {
    const char *name;
    TF_Code code;
  } cases[] = {{CUSTOM(0), TF_ALREADY_EXISTS},
               {cpu(0), TF_ALREADY_EXISTS},
               {"/device:CUSTOM:1", TF_INVALID_ARGUMENT}};
  TF_Status *status = test_status();
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    loggers[1] = (struct logger){0};
    TFE_RegisterCustomDevice(test_context(), plain_slots, cases[i].name, &loggers[1], status);
    assert_error(status, cases[i].code, cases[i].name);
    assert_int_equal(loggers[1].deletions, 1);
  }
  int live_before = live_handles;
  assert_null(wrap(CUSTOM(1), TFE_NewTensorHandle(F32(SCALAR, 1), status), status));
  assert_error(status, TF_INVALID_ARGUMENT, "register");
  assert_int_equal(live_handles, live_before);
}

int main(void) {
  use_config("devices.conf");
  const struct CMUnitTest tests[] = {
      SYNC_AND_ASYNC(ops_follow_their_inputs_on_to_the_device),
      SYNC_AND_ASYNC(an_op_that_names_a_device_runs_there),
      TEST(an_op_may_name_it_before_it_is_registered),
      SYNC_AND_ASYNC(it_gets_whole_functions_and_its_own_variables),
      TEST(it_may_decide_which_ops_follow),
      TEST(the_first_custom_device_among_the_handles_packs_them),
      IN_EVERY_MODE(it_can_be_a_component_of_a_parallel_device),
      TEST(a_name_must_be_full_and_free),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
