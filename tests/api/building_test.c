/* Building operations, and reading them back. */
#include "api/protos.h"

#define REFUSED(code, fragment, type, ...)                                                         \
  do {                                                                                             \
    TF_Status *refusal = test_status();                                                            \
    assert_null(TRY_ADD_OP(refusal, type, __VA_ARGS__).oper);                                      \
    assert_refused(refusal, code, fragment);                                                       \
  } while (0)

static void infers_types_lengths_and_shapes(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Output a = placeholder(TF_DOUBLE, SHAPE(-1, 3));
  TF_Output b = placeholder(TF_DOUBLE, SHAPE(2, -1));
  TF_Output packed = OP("Pack", LIST(IN(a), IN(b), IN(a)), NAMED("packed"), ON_DEVICE("/cpu:0"));
  assert_static_shape(packed, SHAPE(3, 2, 3));
  assert_string_equal(TF_OperationName(packed.oper), "packed");
  assert_string_equal(TF_OperationOpType(packed.oper), "Pack");
  assert_string_equal(TF_OperationDevice(packed.oper), "/cpu:0");
  assert_int_equal(TF_OperationOutputType(packed), TF_DOUBLE);
  assert_int_equal(TF_OperationNumInputs(packed.oper), 3);
  assert_int_equal(TF_OperationInputListLength(packed.oper, "values", status), 3);
  assert_int_equal(TF_OperationOutputListLength(packed.oper, "output", status), 1);
  assert_ptr_equal(TF_OperationInput((TF_Input){packed.oper, 1}).oper, b.oper);
  assert_int_equal(TF_OperationInputListLength(packed.oper, "nope", status), -1);
  assert_refused(status, TF_INVALID_ARGUMENT, "nope");
}

static void shapes_flow_through_shape_arithmetic(void **state) {
  (void)state;
  TF_Output size =
      OP("Mul", IN(OP("Shape", IN(placeholder(TF_FLOAT, SHAPE(2, 3))))), CONSTANT(VECTOR(2, 1)));
  assert_static_shape(OP("Reshape", IN(placeholder(TF_FLOAT, ANY_SHAPE)), IN(size)), SHAPE(4, 3));
}

static void refuses_wrong_nodes_and_stays_usable(void **state) {
  (void)state;
  TF_Output x =
      OP("Placeholder", NAMED("x"), ATTR_TYPE("dtype", TF_FLOAT), ATTR_SHAPE("shape", SHAPE(2, 3)));
  TF_Output i = constant(I32(SCALAR, 1));
  REFUSED(TF_INVALID_ARGUMENT, "NoSuchOp", "NoSuchOp", IN(x));
  REFUSED(TF_INVALID_ARGUMENT, "that name", "NoOp", NAMED("x"));
  REFUSED(TF_INVALID_ARGUMENT, "takes 2", "AddV2", IN(x));
  REFUSED(TF_INVALID_ARGUMENT, "takes 1", "Neg", IN(x), IN(x));
  REFUSED(TF_INVALID_ARGUMENT, "int32", "AddV2", IN(x), IN(i));
  REFUSED(TF_INVALID_ARGUMENT, "float64", "Neg", IN(x), ATTR_TYPE("T", TF_DOUBLE));
  REFUSED(TF_INVALID_ARGUMENT, "must be one of", "Exp", IN(i));
  REFUSED(TF_INVALID_ARGUMENT, "'dtype' is missing", "Placeholder", NOTHING);
  REFUSED(TF_INVALID_ARGUMENT, "kind bool", "MatMul", IN(x), IN(x), ATTR_INT("transpose_a", 1));
  REFUSED(TF_INVALID_ARGUMENT, "a list", "Pack", IN(x));
  REFUSED(TF_INVALID_ARGUMENT, "a single tensor", "Neg", LIST(IN(x)));
  REFUSED(TF_INVALID_ARGUMENT, "takes 3", "Pack", LIST(IN(x)), ATTR_INT("N", 3));
  REFUSED(TF_INVALID_ARGUMENT, "no output 1", "Neg", IN(nth_output(x, 1)));
  REFUSED(TF_INVALID_ARGUMENT, "MatMul", "MatMul", IN(x), IN(x));
  REFUSED(TF_INVALID_ARGUMENT, "NULL", "Neg", IN(((TF_Output){NULL, 0})));
  assert_int_equal(count_operations(test_graph()), 2);
  assert_tensor(fetch(OP("Neg", IN(i))), I32(SCALAR, -1));
}

static void refuses_what_tensorflow_leaves_unchecked(void **state) {
  (void)state;
  only_on_tfplug();
  TF_Graph *other = TF_NewGraph();
  TF_Output foreign = {TF_FinishOperation(TF_NewOperation(other, "NoOp", "n"), test_status()), 0};
  REFUSED(TF_INVALID_ARGUMENT, "another graph", "NoOp", AFTER(foreign));
  TF_DeleteGraph(other);
  REFUSED(TF_INVALID_ARGUMENT, "below -1", "Placeholder", ATTR_TYPE("dtype", TF_FLOAT),
          ATTR_SHAPE("shape", SHAPE(-2)));
  REFUSED(TF_UNIMPLEMENTED, "4-bit", "Placeholder", ATTR_TYPE("dtype", TF_INT4));
  REFUSED(TF_INVALID_ARGUMENT, "at most", "Unpack", IN(placeholder(TF_FLOAT, ANY_SHAPE)),
          ATTR_INT("num", INT64_C(1) << 40));
  REFUSED(TF_INVALID_ARGUMENT, "internal", "_Arg", NOTHING);
  TF_Status *status = test_status();
  TF_OperationDescription *desc = TF_NewOperation(test_graph(), "NoOp", "listless");
  TF_SetAttrIntList(desc, "_list", NULL, 1);
  assert_null(TF_FinishOperation(desc, status));
  assert_error(status, TF_INVALID_ARGUMENT, "no array");
}

static void static_shapes_can_only_gain(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Output x = placeholder(TF_FLOAT, ANY_SHAPE);
  assert_int_equal(TF_GraphGetTensorNumDims(test_graph(), x, status), -1);
  TF_GraphGetTensorShape(test_graph(), x, NULL, -1, status);
  assert_ok(status);
  TF_GraphSetTensorShape(test_graph(), x, (int64_t[]){2, -1}, 2, status);
  TF_GraphSetTensorShape(test_graph(), x, (int64_t[]){-1, 3}, 2, status);
  TF_GraphSetTensorShape(test_graph(), x, NULL, -1, status);
  assert_ok(status);
  assert_static_shape(OP("Neg", IN(x)), SHAPE(2, 3));
  TF_GraphSetTensorShape(test_graph(), x, (int64_t[]){2, 4}, 2, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "[2,3]");
  int64_t dims[3];
  TF_GraphGetTensorShape(test_graph(), x, dims, 3, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "rank 2");
}

static void lists_consumers_as_the_graph_grows(void **state) {
  (void)state;
  TF_Output parts = OP("Unpack", IN(placeholder(TF_FLOAT, SHAPE(2))), ATTR_INT("num", 2));
  assert_int_equal(TF_OperationOutputNumConsumers(parts), 0);
  TF_Output sum = OP("AddV2", IN(parts), IN(nth_output(parts, 1)));
  TF_Output after = OP("NoOp", AFTER(parts), AFTER(sum), AFTER(parts));
  TF_Input consumers[2] = {{0}};
  assert_int_equal(TF_OperationOutputConsumers(nth_output(parts, 1), consumers, 2), 1);
  assert_ptr_equal(consumers[0].oper, sum.oper);
  assert_int_equal(consumers[0].index, 1);
  OP("Mul", IN(parts), IN(parts));
  assert_int_equal(TF_OperationOutputConsumers(parts, consumers, 1), 3);
  assert_null(consumers[1].oper);

  TF_Operation *controls[2] = {0};
  assert_int_equal(TF_OperationNumControlInputs(after.oper), 2);
  assert_int_equal(TF_OperationGetControlOutputs(parts.oper, controls, 2), 1);
  assert_ptr_equal(controls[0], after.oper);
  assert_int_equal(TF_OperationNumControlOutputs(after.oper), 0);
}

/* Names that start with an underscore need no declaration. */
static TF_Operation *node_with_every_attribute(void) {
  return OP("NoOp", NAMED("all"), ATTR_INT("_i", -7), ATTR_FLOAT("_f", 0.5F), ATTR_BOOL("_b", 2),
            ATTR_TYPE("_t", TF_HALF), ATTR_STRING("_s", "text"), ATTR_SHAPE("_h", SHAPE(-1, 0)),
            ATTR_SHAPE("_u", ANY_SHAPE), ATTR_TENSOR("_v", STRINGS(SHAPE(2), "a", "")),
            ATTR_INTS("_is", 1, INT64_MIN, 3), ATTR_FLOATS("_fs", 1, 2), ATTR_BOOLS("_bs", 0, 1),
            ATTR_TYPES("_ts", TF_BOOL, TF_STRING), ATTR_STRINGS("_ss", "ab", "", "c"),
            ATTR_SHAPES("_hs", SHAPE(4, 5), ANY_SHAPE, SHAPE(6)))
      .oper;
}

static void expect_metadata(TF_Operation *oper, const char *name, TF_AttrType type,
                            int64_t list_size, int64_t total_size) {
  TF_Status *status = test_status();
  test_case("%s", name);
  TF_AttrMetadata found = TF_OperationGetAttrMetadata(oper, name, status);
  assert_ok(status);
  assert_int_equal(found.type, type);
  assert_int_equal(found.is_list, list_size >= 0);
  assert_int_equal(found.list_size, list_size);
  assert_int_equal(found.total_size, total_size);
}

static void expect_single_values(TF_Operation *oper) {
  TF_Status *status = test_status();
  int64_t ints[2] = {9, 9};
  float real = 0;
  unsigned char flag = 0;
  TF_DataType type = TF_FLOAT;
  char text[5] = "";
  TF_Tensor *tensor = NULL;
  TF_OperationGetAttrInt(oper, "_i", ints, status);
  assert_int_equal(ints[0], -7);
  TF_OperationGetAttrFloat(oper, "_f", &real, status);
  assert_true(real == 0.5F);
  TF_OperationGetAttrBool(oper, "_b", &flag, status);
  assert_int_equal(flag, 1);
  TF_OperationGetAttrType(oper, "_t", &type, status);
  assert_int_equal(type, TF_HALF);
  TF_OperationGetAttrString(oper, "_s", text, 3, status);
  assert_string_equal(text, "tex");
  TF_OperationGetAttrShape(oper, "_h", ints, 2, status);
  assert_memory_equal(ints, ((int64_t[]){-1, 0}), sizeof ints);
  TF_OperationGetAttrTensor(oper, "_v", &tensor, status);
  assert_tensor(test_own(tensor), STRINGS(SHAPE(2), "a", ""));
  expect_metadata(oper, "_i", TF_ATTR_INT, -1, -1);
  expect_metadata(oper, "_s", TF_ATTR_STRING, -1, 4);
  expect_metadata(oper, "_h", TF_ATTR_SHAPE, -1, 2);
  expect_metadata(oper, "_u", TF_ATTR_SHAPE, -1, -1);
}

static void expect_lists(TF_Operation *oper) {
  TF_Status *status = test_status();
  int64_t ints[3] = {9, 9, 9};
  float reals[3] = {0};
  unsigned char flags[2];
  TF_DataType types[2];
  TF_OperationGetAttrIntList(oper, "_is", ints, 2, status);
  assert_memory_equal(ints, ((int64_t[]){1, INT64_MIN, 9}), sizeof ints);
  TF_OperationGetAttrFloatList(oper, "_fs", reals, 3, status);
  assert_true(reals[0] == 1 && reals[1] == 2 && reals[2] == 0);
  TF_OperationGetAttrBoolList(oper, "_bs", flags, 2, status);
  assert_memory_equal(flags, "\0\1", 2);
  TF_OperationGetAttrTypeList(oper, "_ts", types, 2, status);
  assert_int_equal(types[1], TF_STRING);

  void *strings[3];
  size_t lengths[3];
  char storage[3];
  TF_OperationGetAttrStringList(oper, "_ss", strings, lengths, 3, storage, 3, status);
  assert_ok(status);
  assert_memory_equal(lengths, ((size_t[]){2, 0, 1}), sizeof lengths);
  assert_memory_equal(strings[2], "c", 1);
  TF_OperationGetAttrStringList(oper, "_ss", strings, lengths, 3, storage, 2, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "too small");

  int64_t *dims[3];
  int ranks[3];
  TF_OperationGetAttrShapeList(oper, "_hs", dims, ranks, 3, ints, 3, status);
  assert_ok(status);
  assert_memory_equal(ranks, ((int[]){2, -1, 1}), sizeof ranks);
  assert_int_equal(dims[2][0], 6);
  TF_OperationGetAttrShapeList(oper, "_hs", dims, ranks, 3, ints, 2, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "too small");
  expect_metadata(oper, "_is", TF_ATTR_INT, 3, -1);
  expect_metadata(oper, "_ss", TF_ATTR_STRING, 3, 3);
  expect_metadata(oper, "_hs", TF_ATTR_SHAPE, 3, 3);
}

static void attributes_survive_export_and_import(void **state) {
  (void)state;
  TF_Operation *oper = node_with_every_attribute();
  assert_int_equal(TF_OperationGetNumAttrs(oper), 14);
  expect_single_values(oper);
  expect_lists(oper);
  TF_Buffer *graph_def = test_buffer();
  TF_GraphToGraphDef(test_graph(), graph_def, test_status());
  new_graph();
  assert_ok(IMPORT(pb_of(graph_def)));
  expect_single_values(output_named("all").oper);
  expect_lists(output_named("all").oper);
}

static void getters_refuse_absent_and_mismatched_attributes(void **state) {
  (void)state;
  TF_Operation *oper = node_with_every_attribute();
  TF_Status *status = test_status();
  int64_t value = 0;
  TF_OperationGetAttrInt(oper, "absent", &value, status);
  assert_refused(status, TF_NOT_FOUND, "absent");
  TF_OperationGetAttrIntList(oper, "absent", &value, 1, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "absent");
  TF_OperationGetAttrMetadata(oper, "absent", status);
  assert_refused(status, TF_INVALID_ARGUMENT, "absent");
  TF_OperationGetAttrInt(oper, "_f", &value, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "float");
  TF_OperationGetAttrIntList(oper, "_i", &value, 1, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "int list");
}

static void attributes_travel_as_protos(void **state) {
  (void)state;
  TF_Status *status = test_status();
  struct pb shape = pb_shape(SHAPE(7, -1));
  struct pb list =
      PB_MESSAGE(1, PB_MESSAGE(9, pb_string(1, "f"),
                               PB_MESSAGE(2, pb_string(1, "k"), PB_MESSAGE(2, pb_int(3, 5)))));
  TF_Operation *first = OP("NoOp", NAMED("first")).oper;
  TF_OperationDescription *desc = TF_NewOperation(test_graph(), "Placeholder", "p");
  TF_SetAttrValueProto(desc, "_bad", "\x0a\x05", 2, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "AttrValue");
  TF_SetAttrTensorShapeProto(desc, "shape", shape.data, shape.size, status);
  TF_SetAttrValueProto(desc, "_functions", list.data, list.size, status);
  TF_SetAttrTensorList(desc, "_tensors", (TF_Tensor *[]){VECTOR(1), VECTOR(2, 3)}, 2, status);
  TF_SetAttrType(desc, "dtype", TF_FLOAT);
  TF_ColocateWith(desc, first);
  TF_Operation *oper = TF_FinishOperation(desc, status);
  assert_ok(status);

  TF_Buffer *got[3] = {test_buffer(), test_buffer(), test_buffer()};
  TF_OperationGetAttrTensorShapeProto(oper, "shape", got[0], status);
  assert_true(got[0]->length == shape.size && pb_contains(pb_of(got[0]), shape));
  TF_OperationGetAttrValueProto(oper, "_functions", got[1], status);
  assert_true(got[1]->length == list.size && pb_contains(pb_of(got[1]), list));
  TF_OperationToNodeDef(oper, got[2], status);
  assert_true(
      pb_contains(pb_of(got[2]), ATTR("_class", PB_MESSAGE(1, pb_string(2, "loc:@first")))));
  TF_Tensor *tensors[2];
  TF_OperationGetAttrTensorList(oper, "_tensors", tensors, 2, status);
  assert_tensor(test_own(tensors[0]), VECTOR(1));
  assert_tensor(test_own(tensors[1]), VECTOR(2, 3));
}

static void defaults_and_empty_lists_have_their_declared_kind(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(1, 2));
  expect_metadata(OP("Squeeze", IN(x)).oper, "squeeze_dims", TF_ATTR_INT, 0, -1);
  TF_Output squeezed = OP("Squeeze", IN(x), ATTR_PROTO("squeeze_dims", "\x0a\x00", 2));
  expect_metadata(squeezed.oper, "squeeze_dims", TF_ATTR_INT, 0, -1);
  assert_static_shape(squeezed, SHAPE(2));
}

static void constant_is_a_copy(void **state) {
  (void)state;
  TF_Tensor *value = F32(SHAPE(2), 1, 2);
  TF_Output node = constant(value);
  set_value_at(value, 0, 5);
  assert_tensor(fetch(node), F32(SHAPE(2), 1, 2));
}

static void describes_ops(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Buffer *op_def = test_buffer();
  TF_GraphGetOpDef(test_graph(), "Identity", op_def, status);
  struct pb expected =
      PB(pb_string(1, "Identity"), PB_MESSAGE(2, pb_string(1, "input"), pb_string(4, "T")),
         PB_MESSAGE(3, pb_string(1, "output"), pb_string(4, "T")),
         PB_MESSAGE(4, pb_string(1, "T"), pb_string(2, "type")));
  assert_int_equal(op_def->length, expected.size);
  assert_memory_equal(op_def->data, expected.data, expected.size);
  TF_GraphGetOpDef(test_graph(), "NoSuchOp", test_buffer(), status);
  assert_refused(status, TF_NOT_FOUND, "NoSuchOp");
}

static void evaluates_what_is_constant(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Tensor *result = NULL;
  TF_Output two = constant(F32(SCALAR, 2));
  TF_Output x = placeholder(TF_FLOAT, SHAPE(3, 4));
  assert_true(TF_TryEvaluateConstant(test_graph(), OP("Mul", IN(two), IN(OP("Neg", IN(two)))),
                                     &result, status));
  assert_tensor(test_own(result), F32(SCALAR, -4));
  assert_true(TF_TryEvaluateConstant(test_graph(), OP("Shape", IN(x)), &result, status));
  assert_tensor(test_own(result), VECTOR(3, 4));
  assert_false(TF_TryEvaluateConstant(test_graph(), OP("Mul", IN(two), IN(x)), &result, status));
  assert_ok(status);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(infers_types_lengths_and_shapes),
      TEST(shapes_flow_through_shape_arithmetic),
      TEST(refuses_wrong_nodes_and_stays_usable),
      TEST(refuses_what_tensorflow_leaves_unchecked),
      TEST(static_shapes_can_only_gain),
      TEST(lists_consumers_as_the_graph_grows),
      TEST(attributes_survive_export_and_import),
      TEST(getters_refuse_absent_and_mismatched_attributes),
      TEST(attributes_travel_as_protos),
      TEST(defaults_and_empty_lists_have_their_declared_kind),
      TEST(constant_is_a_copy),
      TEST(describes_ops),
      TEST(evaluates_what_is_constant),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
