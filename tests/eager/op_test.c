/* Putting ops together: inputs, attributes, and using an op again. */
#include "eager/ops.h"

#include <string.h>

static void types_and_lengths_follow_from_the_inputs(void **state) {
  (void)state;
  assert_tensor(resolve(EAGER("AddV2", IN(I64(SCALAR, 1)), IN(I64(SCALAR, 2)))), I64(SCALAR, 3));
  TFE_Op *concat = NEW_OP("ConcatV2", LIST(IN(VECTOR(1)), IN(VECTOR(2, 3))), IN(I64(SCALAR, 0)));
  TF_Status *status = test_status();
  assert_int_equal(TFE_OpGetInputLength(concat, "values", status), 2);
  assert_int_equal(TFE_OpGetOutputLength(concat, "output", status), 1);
  assert_int_equal(TFE_OpGetFlatInputCount(concat, status), 3);
  assert_tensor(resolve(TFE_OpGetFlatInput(concat, 1, status)), VECTOR(2, 3));
  TFE_OpGetInputLength(concat, "absent", status);
  assert_error(status, TF_INVALID_ARGUMENT, "absent");
  assert_tensor(resolve(accepted(execute(concat))), VECTOR(1, 2, 3));

  struct execution *both =
      execute(NEW_OP("IdentityN", LIST(IN(F32(SCALAR, 1)), IN(STRINGS(SCALAR, "two")))));
  assert_tensor(resolve(accepted(both)), F32(SCALAR, 1));
  assert_tensor(resolve(both->out[1]), STRINGS(SCALAR, "two"));
}

static void a_list_may_come_input_by_input(void **state) {
  (void)state;
  handle sum = EAGER("AddN", IN(F32(SCALAR, 1)), IN(F32(SCALAR, 2)), IN(F32(SCALAR, 4)),
                     ATTR_INT("N", 3), ATTR_TYPE("T", TF_FLOAT));
  assert_tensor(resolve(sum), F32(SCALAR, 7));
}

static void attributes_reach_the_kernel(void **state) {
  (void)state;
  handle row = on_host(F32(SHAPE(1, 2), -1, 2));
  assert_tensor(resolve(EAGER("MatMul", USE(row), USE(row), ATTR_BOOL("transpose_b", true))),
                F32(SHAPE(1, 1), 5));
  assert_tensor(resolve(EAGER("MatMul", ATTR_BOOL("transpose_a", true), USE(row), USE(row))),
                F32(SHAPE(2, 2), 1, -2, -2, 4));
  assert_tensor(resolve(EAGER("Cast", USE(row), ATTR_TYPE("DstT", TF_INT32))),
                I32(SHAPE(1, 2), -1, 2));
  assert_tensor(resolve(EAGER("Squeeze", USE(row), ATTR_INTS("squeeze_dims", 0))),
                F32(SHAPE(2), -1, 2));
  assert_shape(resolve(EAGER("Pack", LIST(USE(row), USE(row)), ATTR_INT("axis", 1))),
               SHAPE(1, 2, 2));
  assert_tensor(resolve(EAGER("Einsum", LIST(USE(row)), ATTR_STRING("equation", "ab->b"))),
                F32(SHAPE(2), -1, 2));
  TF_Tensor *words = STRINGS(SHAPE(2), "", "too long to be stored inline, by some way");
  assert_tensor(resolve(EAGER("Const", ATTR_TENSOR("value", words), ATTR_TYPE("dtype", TF_STRING))),
                words);
  /* AttrValue { f: 0.5 } */
  assert_tensor(resolve(EAGER("LeakyRelu", USE(row), ATTR_PROTO("alpha", "\x25\0\0\0\x3f", 5))),
                F32(SHAPE(1, 2), -0.5, 2));
  assert_ok(FAILURE_OF("EnsureShape", USE(row), ATTR_SHAPE("shape", SHAPE(-1, 2))));
  assert_error(FAILURE_OF("EnsureShape", USE(row), ATTR_SHAPE("shape", SHAPE(-1, 3))),
               TF_INVALID_ARGUMENT, "3]");
}

static void delete_buffer(void *buffer) {
  TF_DeleteBuffer(buffer);
}

/* The op must have one attribute, "a", with this AttrValue. Afterwards it has none. */
#define assert_attr(op, value) AT_THIS_LINE(expect_attr(op, value, sizeof(value) - 1))
static void expect_attr(TFE_Op *op, const char *value, size_t size) {
  TF_Status *status = test_status();
  TF_Buffer *proto = test_defer(delete_buffer, TF_NewBuffer());
  TFE_OpAttrsSerialize(TFE_OpGetAttrs(op), proto, status);
  expect_status(status, TF_OK, "");
  const char head[] = {0x0a, 4, 'N', 'o',  'O',       'p', 0x12, (char)(size + 5),
                       0x0a, 1, 'a', 0x12, (char)size};
  if (proto->length != sizeof head + size || memcmp(proto->data, head, sizeof head) != 0 ||
      memcmp((const char *)proto->data + sizeof head, value, size) != 0) {
    test_fail("the attribute is encoded otherwise");
  }
  TFE_OpReset(op, "NoOp", NULL, status);
}

static void every_setter_gives_tensorflows_encoding(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TFE_Op *op = NEW_OP("NoOp", NOTHING);
  TFE_OpSetAttrString(op, "a", "x\0y", 3);
  assert_attr(op, "\x12\x03x\0y");
  TFE_OpSetAttrInt(op, "a", 0);
  assert_attr(op, "\x18\0");
  TFE_OpSetAttrFloat(op, "a", 2);
  assert_attr(op, "\x25\0\0\0\x40");
  TFE_OpSetAttrBool(op, "a", 7);
  assert_attr(op, "\x28\x01");
  TFE_OpSetAttrType(op, "a", TF_INT64);
  assert_attr(op, "\x30\x09");
  TFE_OpSetAttrShape(op, "a", NULL, -1, status);
  assert_attr(op, "\x3a\x02\x18\x01");
  TFE_OpSetAttrFunctionName(op, "a", "fg", 1);
  assert_attr(op, "\x52\x03\x0a\x01"
                  "f");
  TFE_Op *callee = NEW_OP("NoOp", ATTR_INT("k", 5));
  TFE_OpSetAttrFunction(op, "a", callee);
  assert_attr(op, "\x52\x0f\x0a\x04NoOp\x12\x07\x0a\x01k\x12\x02\x18\x05");
  TFE_OpSetAttrStringList(op, "a", (const void *[]){"x", ""}, (size_t[]){1, 0}, 2);
  assert_attr(op, "\x0a\x05\x12\x01x\x12\0");
  TFE_OpSetAttrIntList(op, "a", (int64_t[]){1, 2}, 2);
  assert_attr(op, "\x0a\x04\x1a\x02\x01\x02");
  TFE_OpSetAttrIntList(op, "a", NULL, 0);
  assert_attr(op, "\x0a\0");
  TFE_OpSetAttrFloatList(op, "a", (float[]){2}, 1);
  assert_attr(op, "\x0a\x06\x22\x04\0\0\0\x40");
  TFE_OpSetAttrBoolList(op, "a", (unsigned char[]){0, 1}, 2);
  assert_attr(op, "\x0a\x04\x2a\x02\0\x01");
  TFE_OpSetAttrTypeList(op, "a", (TF_DataType[]){TF_FLOAT, TF_BOOL}, 2);
  assert_attr(op, "\x0a\x04\x32\x02\x01\x0a");
  TFE_OpSetAttrShapeList(op, "a", (const int64_t *[]){(int64_t[]){3}, NULL}, (int[]){1, 0}, 2,
                         status);
  assert_attr(op, "\x0a\x08\x3a\x04\x12\x02\x08\x03\x3a\0");
  TFE_OpSetAttrFunctionList(op, "a", (const TFE_Op *[]){NEW_OP("Neg", NOTHING)}, 1);
  assert_attr(op, "\x0a\x07\x4a\x05\x0a\x03Neg");
  TFE_OpAddAttrs(op, TFE_OpGetAttrs(NEW_OP("Neg", ATTR_INT("a", 9))));
  assert_attr(op, "\x18\x09");
}

static void the_first_value_of_an_attribute_stands(void **state) {
  (void)state;
  handle y =
      EAGER("LeakyRelu", ATTR_FLOAT("alpha", 2), IN(F32(SCALAR, -1)), ATTR_FLOAT("alpha", 3));
  assert_tensor(resolve(y), F32(SCALAR, -2));
}

static void an_op_tells_the_types_of_its_attributes(void **state) {
  (void)state;
  TF_Status *status = test_status();
  unsigned char is_list = 0;
  assert_int_equal(TFE_OpGetAttrType(NEW_OP("Conv2D", NOTHING), "strides", &is_list, status),
                   TF_ATTR_INT);
  assert_true(is_list);
  assert_int_equal(TFE_OpNameGetAttrType(test_context(), "Conv2D", "padding", &is_list, status),
                   TF_ATTR_STRING);
  assert_false(is_list);
  TFE_OpNameGetAttrType(test_context(), "Conv2D", "absent", &is_list, status);
  assert_error(status, TF_INVALID_ARGUMENT, "absent");
}

static void a_reset_op_forgets_everything(void **state) {
  (void)state;
  use_cpus(2);
  TF_Status *status = test_status();
  TFE_Op *op = NEW_OP("LeakyRelu", IN(F64(SCALAR, 5)), ATTR_FLOAT("alpha", 2), ON_DEVICE(cpu(1)));
  TFE_OpReset(op, "LeakyRelu", "", status);
  TFE_OpAddInput(op, on_host(F32(SCALAR, -10)), status);
  handle y = accepted(execute(op));
  assert_string_equal(device_of(y), cpu(0));
  assert_close(resolve(y), F32(SCALAR, -2), 1e-6);
  TFE_OpReset(op, "Neg", "CPU:1", status);
  assert_string_equal(TFE_OpGetName(op, status), "Neg");
  assert_ptr_equal(TFE_OpGetContext(op, status), test_context());
  TFE_OpAddInput(op, y, status);
  assert_string_equal(device_of(accepted(execute(op))), cpu(1));
  TFE_OpSetDevice(op, "CPU:7", status);
  TFE_OpReset(op, "Neg", TFE_OpGetDevice(op, status), status);
  assert_string_equal(TFE_OpGetDevice(op, status), "CPU:7");
}

static void an_op_that_has_run_keeps_its_attributes(void **state) {
  (void)state;
  TFE_Op *op = NEW_OP("LeakyRelu", ATTR_FLOAT("alpha", 2), ATTR_TYPE("T", TF_FLOAT));
  for (int size = 0; size < 4; size++) {
    TFE_OpAddInput(op, on_host(F32(SHAPE(size + 1), -1)), test_status());
    assert_tensor(resolve(accepted(execute(op))), F32(SHAPE(size + 1), -2));
    assert_int_equal(TFE_OpGetFlatInputCount(op, test_status()), 0);
  }
}

/* A cached plan depends on the shapes, and on such values as it looked at. */
static void the_same_op_follows_new_shapes_and_values(void **state) {
  (void)state;
  handle x = on_host(iota(TF_FLOAT, SHAPE(2, 3)));
  for (int round = 0; round < 2; round++) {
    assert_tensor(resolve(EAGER("Sum", USE(x), IN(VECTOR(0)))), F32(SHAPE(3), 3, 5, 7));
    assert_tensor(resolve(EAGER("Sum", USE(x), IN(VECTOR(1)))), F32(SHAPE(2), 3, 12));
    assert_tensor(resolve(EAGER("Sum", IN(F32(SHAPE(1, 4), 1)), IN(VECTOR(1)))), F32(SHAPE(1), 4));
    assert_error(FAILURE_OF("Sum", USE(x), IN(VECTOR(2))), TF_INVALID_ARGUMENT, "Sum");
  }
}

/* Repeats reuse plans, and the memory of results that were deleted. */
static void repeated_ops_leave_live_results_alone(void **state) {
  (void)state;
  enum { SLOTS = 12, KINDS = 10, STEPS = 2000 };
  use_cpus(2);
  handle ones[KINDS];
  for (int i = 0; i < KINDS; i++) {
    TF_Tensor *one = VALUES(i % 2 == 0 ? TF_FLOAT : TF_INT32, SHAPE(i / 4 + 1, 3 - i / 4), 1);
    ones[i] = EAGER("Identity", IN(one), ON_DEVICE(cpu(i / 2 % 2)));
  }
  int steps_taken[SLOTS] = {0};
  struct execution *live = new_execution();
  for (int step = 0; step < STEPS; step++) {
    int slot = (int)random_int(0, SLOTS - 1);
    handle one = ones[slot % KINDS];
    handle old = live->out[slot];
    TFE_Op *op = NEW_OP("AddV2", USE(old == NULL ? one : old), USE(one), ON_DEVICE(device_of(one)));
    TFE_Execute(op, &live->out[slot], &(int){1}, live->status);
    assert_ok(live->status);
    handle sum = live->out[slot];
    assert_string_equal(device_of(sum), device_of(one));
    TF_Tensor *expected =
        VALUES(TFE_TensorHandleDataType(one), dims_of(resolve(one)), 2 + steps_taken[slot]++);
    TF_Tensor *actual = TFE_TensorHandleResolve(sum, live->status);
    assert_tensor(actual, expected);
    TF_DeleteTensor(actual);
    TFE_DeleteTensorHandle(old);
  }
}

static void a_repeat_can_fail_and_the_next_work(void **state) {
  (void)state;
  handle six = on_host(I32(SCALAR, 6));
  for (int round = 0; round < 3; round++) {
    assert_tensor(resolve(EAGER("FloorDiv", USE(six), IN(I32(SCALAR, 2)))), I32(SCALAR, 3));
    struct execution *failed = execute(NEW_OP("FloorDiv", USE(six), IN(I32(SCALAR, 0))));
    assert_error(failed->status, TF_INVALID_ARGUMENT, "zero");
    assert_null(failed->out[0]);
  }
}

static void mistakes_are_statuses(void **state) {
  (void)state;
  TF_Status *status = test_status();
  assert_null(TFE_NewOp(test_context(), "NoSuchOp", status));
  assert_error(status, TF_NOT_FOUND, "NoSuchOp");
  handle x = on_host(F32(SHAPE(2), 1));
  assert_error(FAILURE_OF("AddV2", USE(x)), TF_INVALID_ARGUMENT, "2 inputs");
  assert_error(FAILURE_OF("AddV2", USE(x), IN(I32(SCALAR, 1))), TF_INVALID_ARGUMENT, "int32");
  assert_error(FAILURE_OF("AddV2", USE(x), IN(F32(SHAPE(3), 1))), TF_INVALID_ARGUMENT, "[3]");
  assert_error(FAILURE_OF("Cast", USE(x)), TF_INVALID_ARGUMENT, "DstT");
  assert_error(FAILURE_OF("LeakyRelu", USE(x), ATTR_INT("alpha", 1)), TF_INVALID_ARGUMENT, "alpha");
  TFE_OpSetAttrValueProto(NEW_OP("Neg", NOTHING), "T", "\x0a\x7f", 2, status);
  assert_int_equal(TF_GetCode(status), TF_INVALID_ARGUMENT);
  assert_tensor(resolve(EAGER("AddV2", USE(x), USE(x))), F32(SHAPE(2), 2));
}

static void the_number_of_outputs_is_checked_and_reported(void **state) {
  (void)state;
  struct execution *parts = new_execution();
  int count = 2;
  TFE_Execute(NEW_OP("Unpack", IN(VECTOR(1, 2, 3)), ATTR_INT("num", 3)), parts->out, &count,
              parts->status);
  assert_error(parts->status, TF_INVALID_ARGUMENT, "3 outputs");
  count = 5;
  TFE_Execute(NEW_OP("Unpack", IN(VECTOR(1, 2, 3)), ATTR_INT("num", 3)), parts->out, &count,
              parts->status);
  assert_ok(parts->status);
  assert_int_equal(count, 3);
  assert_tensor(resolve(parts->out[2]), I32(SCALAR, 3));
}

static void what_could_not_be_made_is_refused(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TFE_OpAddInput(NEW_OP("Neg", NOTHING), NULL, status);
  assert_error(status, TF_INVALID_ARGUMENT, "NULL");
  TFE_OpSetAttrInt(NULL, "N", 1);
  assert_error(execute(NULL)->status, TF_INVALID_ARGUMENT, "NULL");
  TFE_Op *op = NEW_OP("Squeeze", IN(VECTOR(1)));
  TFE_OpSetAttrIntList(op, "squeeze_dims", NULL, 1);
  assert_error(execute(op)->status, TF_INVALID_ARGUMENT, "squeeze_dims");
}

/* This kernel asks for its inputs' values only when it runs. */
static void values_read_in_a_run_are_no_part_of_the_plan(void **state) {
  (void)state;
  for (int64_t axis = 0; axis < 8; axis++) {
    TF_Tensor *shape = I64(SHAPE(8), 2);
    set_value_at(shape, axis, 1);
    assert_tensor(resolve(EAGER("BroadcastGradientArgs", IN(shape), IN(I64(SHAPE(8), 2)))),
                  I64(SHAPE(1), axis));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SYNC_AND_ASYNC(types_and_lengths_follow_from_the_inputs),
      TEST(a_list_may_come_input_by_input),
      SYNC_AND_ASYNC(attributes_reach_the_kernel),
      TEST(every_setter_gives_tensorflows_encoding),
      TEST(the_first_value_of_an_attribute_stands),
      TEST(an_op_tells_the_types_of_its_attributes),
      SYNC_AND_ASYNC(a_reset_op_forgets_everything),
      SYNC_AND_ASYNC(an_op_that_has_run_keeps_its_attributes),
      SYNC_AND_ASYNC(the_same_op_follows_new_shapes_and_values),
      SYNC_AND_ASYNC(repeated_ops_leave_live_results_alone),
      TEST(values_read_in_a_run_are_no_part_of_the_plan),
      TEST(a_repeat_can_fail_and_the_next_work),
      SYNC_AND_ASYNC(mistakes_are_statuses),
      TEST(the_number_of_outputs_is_checked_and_reported),
      TEST(what_could_not_be_made_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
