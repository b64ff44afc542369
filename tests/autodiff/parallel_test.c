/* The tape on wrapper devices, and the all-reduce of gradients. */
#include "autodiff/tapes.h"

static handle times(handle a, handle b) {
  return EAGER("Mul", USE(a), USE(b));
}

static handle total(handle vector) {
  return EAGER("Sum", USE(vector), USE(everywhere(device_of(vector), VECTOR(0))));
}

static void each_component_gets_its_own_gradient(void **state) {
  (void)state;
  const char *device = add_parallel("CPU:0, CPU:1");
  tfp_tape *tape = new_tape(0);
  handle weight = watch(tape, new_variable("weight", everywhere(device, F32(SCALAR, 2))));
  handle x = watch(tape, PACK(device, F32(SHAPE(2), 1, 2), F32(SHAPE(3), 3, 4, 5)));
  handle *gradients = GRADIENTS(tape, total(times(times(x, x), value_of(weight))), x, weight);
  assert_components(gradients[0], F32(SHAPE(2), 4, 8), F32(SHAPE(3), 12, 16, 20));
  assert_components(gradients[1], F32(SCALAR, 5), F32(SCALAR, 50));
}

static void gradients_follow_values_on_and_off(void **state) {
  (void)state;
  const char *device = add_parallel("CPU:0, CPU:1");
  tfp_tape *tape = new_tape(TFP_TAPE_PERSISTENT);
  handle a = watch(tape, on_host(F32(SCALAR, 3)));
  handle b = watch(tape, on_host(F32(SCALAR, 5)));
  handle shared = watch(tape, on_host(F32(SCALAR, 7)));
  handle packed = PACK_HANDLES(device, a, b);
  handle y = times(packed, EAGER("_EagerConst", USE(shared), ON_DEVICE(device)));
  handle *gradients = GRADIENTS(tape, y, a, b, shared);
  assert_tensor(resolve(gradients[0]), F32(SCALAR, 7));
  assert_tensor(resolve(gradients[1]), F32(SCALAR, 7));
  assert_tensor(resolve(gradients[2]), F32(SCALAR, 8));
  gradients = GRADIENTS(tape, times(component_of(y, 1), a), a, b, shared, packed);
  assert_tensor(resolve(gradients[0]), F32(SCALAR, 35));
  assert_tensor(resolve(gradients[1]), F32(SCALAR, 21));
  assert_tensor(resolve(gradients[2]), F32(SCALAR, 15));
  assert_components(gradients[3], F32(SCALAR, 0), F32(SCALAR, 21));
}

static void unpacking_does_not_watch_what_was_packed(void **state) {
  (void)state;
  const char *device = add_parallel("CPU:0, CPU:1");
  handle a = on_host(F32(SCALAR, 3));
  tfp_tape *tape = new_tape(0);
  handle packed = watch(tape, PACK_HANDLES(device, a, a));
  assert_components(GRADIENT(tape, times(component_of(packed, 0), a), packed), F32(SCALAR, 3),
                    F32(SCALAR, 0));
}

static void components_share_a_function_s_way(void **state) {
  (void)state;
  const char *device = add_parallel("CPU:0, CPU:1");
  TF_Output a = placeholder(TF_FLOAT, ANY_SHAPE);
  add_function("is_small", PORTS(a), PORTS(OP("Less", IN(a), CONSTANT(F32(SCALAR, 50)))));
  a = placeholder(TF_FLOAT, ANY_SHAPE);
  add_function("grow", PORTS(a),
               PORTS(OP("Mul", IN(OP("Square", IN(a))), CONSTANT(F32(SCALAR, 1)))));
  tfp_tape *tape = new_tape(0);
  handle x = watch(tape, PACK(device, F32(SCALAR, 3), F32(SCALAR, 4)));
  handle apart = watch(tape, PACK(device, F32(SCALAR, 3), F32(SCALAR, 60)));
  assert_error(FAILURE_OF("While", LIST(USE(apart)), ATTR_FUNCTION("cond", "is_small"),
                          ATTR_FUNCTION("body", "grow")),
               TF_UNIMPLEMENTED, "disagree");
  handle y = EAGER("While", LIST(USE(x)), ATTR_FUNCTION("cond", "is_small"),
                   ATTR_FUNCTION("body", "grow"));
  assert_components(GRADIENT(tape, y, x), F32(SCALAR, 108), F32(SCALAR, 256));
}

static void embeddings_stay_sparse_on_each_component(void **state) {
  (void)state;
  const char *device = add_parallel("CPU:0, CPU:1");
  tfp_tape *tape = new_tape(TFP_TAPE_PERSISTENT | TFP_TAPE_WATCH_VARIABLES);
  handle table = new_variable("table", everywhere(device, F32(SHAPE(3), 1, 2, 3)));
  handle rows = EAGER("ResourceGather", USE(table), USE(PACK(device, VECTOR(2), VECTOR(0, 0))),
                      ATTR_TYPE("dtype", TF_FLOAT));
  handle y = times(rows, rows);
  assert_components(GRADIENT(tape, y, table), F32(SHAPE(3), 0, 0, 6), F32(SHAPE(3), 4, 0, 0));
  struct execution *sparse = new_execution();
  tfp_tape_sparse_gradient(tape, &y, 1, NULL, &table, 1, sparse->out, sparse->out + 1,
                           sparse->status);
  assert_components(accepted(sparse), F32(SHAPE(1), 6), F32(SHAPE(2), 2));
  assert_components(sparse->out[1], I64(SHAPE(1), 2), I64(SHAPE(2), 0));
}

static TF_Status *all_reduce(struct execution *tensors, int count, tfp_all_reduce_options options) {
  options.struct_size = sizeof options;
  tfp_all_reduce(test_context(), tensors->out, count, &options, tensors->status);
  return tensors->status;
}

/* A reference that the all-reduce may replace. */
static handle another(handle value) {
  return TFE_TensorHandleCopySharingTensor(value, test_status());
}

static void any_size_of_bucket_gives_the_same_sums(void **state) {
  (void)state;
  enum { COUNT = 12 };
  const char *device = add_parallel("CPU:0, CPU:1");
  const struct dims shapes[] = {SCALAR, SHAPE(5), SHAPE(2, 3), SHAPE(0, 2), SHAPE(40, 70)};
  for (int64_t bytes = 0; bytes < 100000; bytes = bytes * 9 + 1) {
    test_case("buckets of %d bytes", (int)bytes);
    struct execution *tensors = new_execution();
    TF_Tensor *expected[COUNT] = {NULL};
    bool is_mean = random_int(0, 1) == 1;
    for (int i = 0; i < COUNT; i++) {
      TF_DataType dtype = random_int(0, 2) == 0 ? TF_DOUBLE : TF_FLOAT;
      struct dims shape = shapes[random_int(0, 4)];
      TF_Tensor *a = random_tensor(dtype, shape, -1, 1);
      TF_Tensor *b = random_tensor(dtype, shape, -1, 1);
      expected[i] = zeros(dtype, shape);
      for (int64_t j = 0; j < dims_count(shape); j++) {
        set_value_at(expected[i], j, (value_at(a, j) + value_at(b, j)) / (is_mean ? 2 : 1));
      }
      tensors->out[i] = i == 3 ? NULL : another(PACK(device, a, b));
    }
    assert_ok(all_reduce(tensors, COUNT,
                         (tfp_all_reduce_options){.mean = is_mean, .bucket_bytes = bytes}));
    for (int i = 0; i < COUNT; i++) {
      if (i == 3) {
        assert_null(tensors->out[i]);
      } else {
        assert_components(tensors->out[i], expected[i], expected[i]);
      }
    }
  }
}

static void the_group_is_all_that_the_device_spans(void **state) {
  (void)state;
  struct execution *tensors = new_execution();
  tensors->out[0] = another(on_host(F32(SCALAR, 3)));
  assert_ok(all_reduce(tensors, 1, (tfp_all_reduce_options){0}));
  assert_tensor(resolve(tensors->out[0]), F32(SCALAR, 3));
  tensors = new_execution();
  for (int i = 0; i < 2; i++) {
    tensors->out[i] = another(everywhere("PARALLEL:1", F32(SHAPE(1, 2), i + 1)));
  }
  assert_ok(all_reduce(tensors, 2, (tfp_all_reduce_options){0}));
  assert_tensor(resolve(component_of(tensors->out[1], 1)), F32(SHAPE(1, 2), 6));
}

static void a_failed_all_reduce_changes_nothing(void **state) {
  (void)state;
  const char *device = add_parallel("CPU:0, CPU:1");
  struct execution *tensors = new_execution();
  handle first = tensors->out[0] = another(PACK(device, F32(SCALAR, 1), F32(SCALAR, 2)));
  const tfp_all_reduce_options short_of_one = {.group_size = 3, .timeout_seconds = 0.01F};
  assert_error(all_reduce(tensors, 1, short_of_one), TF_DEADLINE_EXCEEDED, "");
  tensors->out[1] = another(PACK(device, F32(SHAPE(1), 1), F32(SHAPE(2), 2)));
  assert_error(all_reduce(tensors, 2, (tfp_all_reduce_options){0}), TF_INVALID_ARGUMENT,
               "one shape");
  TFE_DeleteTensorHandle(tensors->out[1]);
  tensors->out[1] = another(on_host(F32(SCALAR, 1)));
  assert_error(all_reduce(tensors, 2, (tfp_all_reduce_options){0}), TF_INVALID_ARGUMENT,
               "separate calls");
  assert_error(all_reduce(tensors, -1, (tfp_all_reduce_options){0}), TF_INVALID_ARGUMENT,
               "negative");
  assert_ptr_equal(tensors->out[0], first);
}

int main(void) {
  use_config("devices.conf");
  const struct CMUnitTest tests[] = {
      IN_EVERY_MODE(each_component_gets_its_own_gradient),
      IN_EVERY_MODE(gradients_follow_values_on_and_off),
      TEST(unpacking_does_not_watch_what_was_packed),
      TEST(components_share_a_function_s_way),
      IN_EVERY_MODE(any_size_of_bucket_gives_the_same_sums),
      TEST(the_group_is_all_that_the_device_spans),
      TEST(a_failed_all_reduce_changes_nothing),
      TEST(embeddings_stay_sparse_on_each_component),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
