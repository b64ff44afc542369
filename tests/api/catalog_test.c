/* Asking about ops, kernels, shapes and checkpoints. */
#include "api/protos.h"

#include <tensorflow/c/c_api_experimental.h>

static void delete_map(void *map) {
  TF_DeleteApiDefMap(map);
}

static TF_ApiDefMap *map_of_one_op(void) {
  TF_Status *status = test_status();
  struct pb list = PB_MESSAGE(1, pb_string(1, "Blend"), PB_MESSAGE(2, pb_string(1, "a")),
                              PB_MESSAGE(2, pb_string(1, "b"), pb_string(2, "Like `a`.")),
                              PB_MESSAGE(3, pb_string(1, "out")),
                              PB_MESSAGE(4, pb_string(1, "share"), PB_MESSAGE(3, pb_int(3, 1))),
                              pb_string(6, "Old."));
  TF_ApiDefMap *map = TF_NewApiDefMap(&(TF_Buffer){list.data, list.size, NULL}, status);
  assert_ok(status);
  return test_defer(delete_map, map);
}

static TF_Status *put(TF_ApiDefMap *map, const char *text) {
  TF_Status *status = test_status();
  TF_ApiDefMapPut(map, text, strlen(text), status);
  return status;
}

static void api_defs_override_a_definition(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_ApiDefMap *map = map_of_one_op();
  assert_ok(put(map, "# a comment\n"
                     "op { graph_op_name: 'Other' }\n"
                     "op {\n"
                     "  graph_op_name: \"Bl\" \"end\" visibility: HIDDEN\n"
                     "  endpoint { name: \"mix\" deprecated: true }\n"
                     "  in_arg { name: \"a\", rename_to: \"first\" }\n"
                     "  attr < name: \"share\" default_value { i: -0x10 } >\n"
                     "  arg_order: [\"b\", \"a\"]\n"
                     "  summary: \"Mixes `a`\\tin.\"\n"
                     "  description_suffix: <<END\n"
                     "Two \"lines\"\n"
                     "of text.\n"
                     "END\n"
                     "}\n"));
  struct pb wanted =
      PB(pb_string(1, "Blend"), pb_int(2, 3), PB_MESSAGE(3, pb_string(1, "mix"), pb_int(3, 1)),
         PB_MESSAGE(4, pb_string(1, "a"), pb_string(2, "first")),
         PB_MESSAGE(4, pb_string(1, "b"), pb_string(2, "b"), pb_string(3, "Like `first`.")),
         PB_MESSAGE(5, pb_string(1, "out"), pb_string(2, "out")),
         PB_MESSAGE(6, pb_string(1, "share"), pb_string(2, "share"), PB_MESSAGE(3, pb_int(3, -16))),
         pb_string(7, "Mixes `first`\tin."), pb_string(8, "Old.\nTwo \"lines\"\nof text."),
         pb_string(11, "b"), pb_string(11, "a"));
  struct pb found = pb_of(own_buffer(TF_ApiDefMapGet(map, "Blend", 5, status)));
  assert_int_equal(found.size, wanted.size);
  assert_memory_equal(found.data, wanted.data, wanted.size);
  assert_null(TF_ApiDefMapGet(map, "Other", 5, status));
  assert_refused(put(map, ""), TF_FAILED_PRECONDITION, "before");
}

static void wrong_api_defs_are_refused(void **state) {
  (void)state;
  TF_ApiDefMap *map = map_of_one_op();
  assert_refused(put(map, "op {\n nonsense: 1 }"), TF_INVALID_ARGUMENT, "line 2");
  assert_refused(put(map, "op { summary: \"open }"), TF_INVALID_ARGUMENT, "closing quote");
  assert_refused(put(map, "op { visibility: SECRET }"), TF_INVALID_ARGUMENT, "SECRET");
  assert_refused(put(map, "op { graph_op_name: 'Blend'"), TF_INVALID_ARGUMENT, "its end");
  assert_refused(put(map, "op { graph_op_name: 'Blend' in_arg { name: 'c' } }"),
                 TF_FAILED_PRECONDITION, "'c'");
  assert_refused(put(map, "op { graph_op_name: 'Blend' arg_order: ['a', 'a'] }"),
                 TF_FAILED_PRECONDITION, "once");
}

static void every_op_has_an_api_def(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_ApiDefMap *map =
      test_defer(delete_map, TF_NewApiDefMap(own_buffer(TF_GetAllOpList()), status));
  struct pb def = pb_of(own_buffer(TF_ApiDefMapGet(map, "MatMul", 6, status)));
  assert_true(pb_contains(def, PB(pb_string(11, "a"), pb_string(11, "b"))));
}

static void lists_kernels(void **state) {
  (void)state;
  TF_Status *status = test_status();
  struct pb float_product = PB(
      pb_string(1, "MatMul"), pb_string(2, "CPU"),
      PB_MESSAGE(3, pb_string(1, "T"), PB_MESSAGE(2, PB_MESSAGE(1, pb_field(6, PB_RAW("\x01"))))));
  struct pb own = pb_of(own_buffer(TF_GetRegisteredKernelsForOp("MatMul", status)));
  struct pb all = pb_of(own_buffer(TF_GetAllRegisteredKernels(status)));
  assert_true(pb_contains(own, float_product));
  assert_false(pb_contains(own, pb_string(1, "While")));
  assert_true(pb_contains(all, float_product));
  assert_true(pb_contains(all, pb_string(1, "While")));
  assert_int_equal(own_buffer(TF_GetRegisteredKernelsForOp("Unheard", status))->length, 0);
  assert_ok(status);
}

static TF_Status *can_run(const char *op, TF_DataType type, const char *device_type) {
  TF_Status *status = test_status();
  TF_AttrBuilder *builder = TF_NewAttrBuilder(op);
  TF_AttrBuilderSetType(builder, "T", type);
  TF_AttrBuilderCheckCanRunOnDevice(builder, device_type, status);
  TF_DeleteAttrBuilder(builder);
  return status;
}

static void says_whether_an_op_can_run(void **state) {
  (void)state;
  assert_ok(can_run("MatMul", TF_FLOAT, "CPU"));
  assert_ok(can_run("Conv2D", TF_FLOAT, "CPU"));
  assert_refused(can_run("MatMul", TF_STRING, "CPU"), TF_NOT_FOUND, "MatMul");
  assert_refused(can_run("MatMul", TF_FLOAT, "ABACUS"), TF_NOT_FOUND, "ABACUS");
  assert_refused(can_run("Unheard", TF_FLOAT, "CPU"), TF_NOT_FOUND, "Unheard");
}

static void describes_an_op(void **state) {
  (void)state;
  TF_Status *status = test_status();
  assert_int_equal(TF_OpIsStateful("RandomUniform", status), 1);
  assert_int_equal(TF_OpIsStateful("MatMul", status), 0);
  TF_OpIsStateful("Unheard", status);
  assert_refused(status, TF_NOT_FOUND, "Unheard");
  assert_string_equal(TF_GetNumberAttrForOpListInput("ConcatV2", 0, status), "N");
  assert_null(TF_GetNumberAttrForOpListInput("ConcatV2", 1, status));
  assert_refused(status, TF_NOT_FOUND, "argument 1");
  assert_null(TF_GetNumberAttrForOpListInput("ConcatV2", 2, status));
  assert_refused(status, TF_INVALID_ARGUMENT, "argument 2");
}

/* Of an op with two inputs, the second of which may have a value. */
static struct dims infer(const char *type, struct dims first, struct dims second, TF_Tensor *value,
                         TF_Status *status) {
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_Context *context = TFE_NewContext(options, status);
  TFE_Op *op = TFE_NewOp(context, type, status);
  TFE_OpSetAttrType(op, "T", TF_FLOAT);
  TFE_OpSetAttrBool(op, "transpose_a", 0);
  TFE_OpSetAttrBool(op, "transpose_b", 1);
  TF_ShapeAndTypeList *inputs = TF_NewShapeAndTypeList(2);
  TF_ShapeAndTypeListSetUnknownShape(inputs, 0);
  if (first.rank >= 0) {
    TF_ShapeAndTypeListSetShape(inputs, 0, first.size, first.rank);
  }
  TF_ShapeAndTypeListSetShape(inputs, 1, second.size, second.rank);
  TF_ShapeAndTypeList *outputs = NULL;
  TFE_InferShapes(op, inputs, (TF_Tensor *[]){NULL, value}, NULL, NULL, &outputs, NULL, status);
  struct dims shape =
      outputs == NULL ? ANY_SHAPE : dims_from(outputs->items[0].dims, outputs->items[0].num_dims);
  TF_DeleteShapeAndTypeList(outputs);
  TF_DeleteShapeAndTypeList(inputs);
  TFE_DeleteOp(op);
  TFE_DeleteContext(context);
  TFE_DeleteContextOptions(options);
  return shape;
}

static void infers_shapes_without_inputs(void **state) {
  (void)state;
  TF_Status *status = test_status();
  assert_string_equal(dims_text(infer("MatMul", SHAPE(3, 2), SHAPE(4, 2), NULL, status)),
                      dims_text(SHAPE(3, 4)));
  assert_string_equal(dims_text(infer("MatMul", ANY_SHAPE, SHAPE(4, 2), NULL, status)),
                      dims_text(SHAPE(-1, 4)));
  assert_string_equal(dims_text(infer("Reshape", SHAPE(12), SHAPE(2), VECTOR(-1, 4), status)),
                      dims_text(SHAPE(3, 4)));
  infer("MatMul", SHAPE(3, 2), SHAPE(4, 5), NULL, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "5");
}

static void reads_a_checkpoint(void **state) {
  (void)state;
  TF_Status *status = test_status();
  const char *prefix = path_in(temp_folder(), "saved");
  assert_null(TF_NewCheckpointReader(prefix, status));
  assert_refused(status, TF_NOT_FOUND, "saved.index");
  TF_Tensor *words = STRINGS(SHAPE(2), "a", "word that is too long to be kept in the element");
  RUN_TARGETS(OP("SaveV2", FED(STRINGS(SCALAR, prefix)),
                 FED(STRINGS(SHAPE(3), "words", "sliced", "count")),
                 FED(STRINGS(SHAPE(3), "", "2 3 0,2:-", "")),
                 LIST(FED(words), FED(iota(TF_FLOAT, SHAPE(2, 3))), FED(I64(SCALAR, 7)))));
  status = test_status();
  TF_CheckpointReader *reader = TF_NewCheckpointReader(prefix, status);
  assert_ok(status);
  assert_int_equal(TF_CheckpointReaderSize(reader), 3);
  assert_string_equal(TF_CheckpointReaderGetVariable(reader, 0), "count");
  assert_string_equal(TF_CheckpointReaderGetVariable(reader, 2), "words");
  assert_true(TF_CheckpointReaderHasTensor(reader, "sliced"));
  assert_false(TF_CheckpointReaderHasTensor(reader, "absent"));
  assert_int_equal(TF_CheckpointReaderGetVariableDataType(reader, "count"), TF_INT64);
  assert_int_equal(TF_CheckpointReaderGetVariableNumDims(reader, "sliced"), 2);
  int64_t dims[2];
  TF_CheckpointReaderGetVariableShape(reader, "sliced", dims, 2, status);
  assert_true(dims[0] == 2 && dims[1] == 3);
  TF_CheckpointReaderGetVariableShape(reader, "sliced", dims, 1, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "rank 2");
  status = test_status();
  assert_tensor(test_own(TF_CheckpointReaderGetTensor(reader, "words", status)), words);
  assert_tensor(test_own(TF_CheckpointReaderGetTensor(reader, "sliced", status)),
                iota(TF_FLOAT, SHAPE(2, 3)));
  assert_null(TF_CheckpointReaderGetTensor(reader, "absent", status));
  assert_refused(status, TF_NOT_FOUND, "absent");
  TF_DeleteCheckpointReader(reader);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(api_defs_override_a_definition), TEST(wrong_api_defs_are_refused),
      TEST(every_op_has_an_api_def),        TEST(lists_kernels),
      TEST(says_whether_an_op_can_run),     TEST(describes_an_op),
      TEST(infers_shapes_without_inputs),   TEST(reads_a_checkpoint),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
