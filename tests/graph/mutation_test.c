/* Damaged GraphDefs get a status and leave the graph as it was. Most telling under a sanitizer. */
#include "api/protos.h"
#include "support/models.h"

#include <tfplug_steps.h>

static struct pb sample_graph(void) {
  struct pb generic = PB(
      SIGNATURE("twice", PB_MESSAGE(2, pb_string(1, "x"), pb_string(4, "T")),
                PB_MESSAGE(3, pb_string(1, "y"), pb_string(4, "T")),
                PB_MESSAGE(4, pb_string(1, "T"), pb_string(2, "type"),
                           PB_MESSAGE(3, pb_int(6, TF_FLOAT)),
                           PB_MESSAGE(7, PB_MESSAGE(1, pb_int(6, TF_FLOAT), pb_int(6, TF_INT32))))),
      BODY_NODE("sum", "AddN", INPUT("x"), INPUT("x"), ATTR("T", pb_string(9, "T")),
                ATTR("N", pb_int(3, 2))),
      BODY_NODE("gate", "NoOp", INPUT("^sum")), RETURN("y", "sum:sum:0"),
      PB_MESSAGE(6, pb_string(1, "g"), pb_string(2, "gate")));
  return PB(placeholder_node("x", SHAPE(-1, 2)),
            const_node("axes", TF_INT32, SHAPE(2), PB(pb_int(7, 1), pb_int(7, 0))),
            const_node("w", TF_FLOAT, SHAPE(2), pb_field(4, PB_RAW("\0\0\x80?\0\0\0@"))),
            const_node("words", TF_STRING, SHAPE(2), pb_field(4, PB_RAW("\1\2abc"))),
            NODE("m", "Mul", INPUT("x"), INPUT("w:0"), INPUT("^words"), T_FLOAT,
                 ATTR("_output_shapes", PB_MESSAGE(1, pb_field(7, pb_shape(SHAPE(-1, 2)))))),
            NODE("t", "Transpose", INPUT("m"), INPUT("axes"), T_FLOAT),
            unary_node("d", "twice", "t"),
            NODE("out", "PartitionedCall", INPUT("d"), TYPES_ATTR("Tin", TF_FLOAT),
                 TYPES_ATTR("Tout", TF_FLOAT),
                 FUNCTION_ATTR("f", "negate",
                               PB_MESSAGE(2, pb_string(1, "k"), PB_MESSAGE(2, pb_float(4, 1))))),
            LIBRARY(generic), LIBRARY(unary_function("negate", "Neg", "y")), PRODUCER(1000));
}

static struct pb mutate(struct pb original) {
  unsigned char *bytes = memcpy(test_memory(original.size, 1), original.data, original.size);
  int64_t last = (int64_t)original.size - 1;
  for (int64_t changes = random_int(1, 3); changes > 0; changes--) {
    unsigned char *byte = &bytes[random_int(0, last)];
    const int64_t choices[] = {*byte ^ 1 << random_int(0, 7), *byte + 1, *byte - 1, 0, 0xff,
                               bytes[random_int(0, last)]};
    *byte = (unsigned char)choices[random_int(0, 5)];
  }
  return (struct pb){(const char *)bytes,
                     random_int(0, 19) == 0 ? (size_t)random_int(0, last) : original.size};
}

/* Whether the graph still has its input and output, and runs. */
static bool runs(void) {
  TF_Output input = {TF_GraphOperationByName(test_graph(), "x"), 0};
  TF_Output output = {TF_GraphOperationByName(test_graph(), "out"), 0};
  if (input.oper == NULL || output.oper == NULL) {
    return false;
  }
  feed(input, F32(SHAPE(1, 2), 3, 5));
  return TF_GetCode(TRY_FETCH(output).status) == TF_OK;
}

static void the_sample_is_sound(void **state) {
  (void)state;
  assert_ok(IMPORT(sample_graph()));
  assert_true(runs());
  assert_tensor(fetch(output_named("out")), F32(SHAPE(2, 1), -6, -20));
}

static void damage_gets_a_status(void **state) {
  (void)state;
  static char kept[2048];
  struct pb original = sample_graph();
  assert_true(original.size <= sizeof kept);
  original.data = memcpy(kept, original.data, original.size);
  int refused = 0;
  int ran = 0;
  for (int i = 0; i < 10000; i++) {
    test_release();
    test_case("mutation %d", i);
    if (TF_GetCode(import_with(mutate(original), NULL)) != TF_OK) {
      assert_int_equal(count_operations(test_graph()) + TF_GraphNumFunctions(test_graph()), 0);
      refused++;
      continue;
    }
    ran += runs();
    /* Whatever was accepted can be written, and is accepted again. */
    TF_Buffer *exported = test_buffer();
    TF_GraphToGraphDef(test_graph(), exported, test_status());
    new_graph();
    assert_ok(IMPORT(pb_of(exported)));
  }
  assert_true(refused > 1000 && ran > 100);
}

static void a_function_named_like_an_op_closes_no_loop(void **state) {
  (void)state;
  TF_Status *status =
      IMPORT(placeholder_node("x", SHAPE(1, 2)),
             NODE("out", "Merge", INPUT("next"), INPUT("x"), T_FLOAT, ATTR("N", pb_int(3, 2))),
             NODE("next", "NextIteration", INPUT("out")),
             LIBRARY(unary_function("NextIteration", "Neg", "y")));
  assert_false(runs());
  assert_error(status, TF_INVALID_ARGUMENT, "rename the function");
}

static void a_signature_without_outputs_has_no_plan(void **state) {
  (void)state;
  struct pb signature = PB_MESSAGE(5, pb_string(1, "idle"), PB_MESSAGE(2, pb_string(3, "method")));
  struct pb file = PB_MESSAGE(2, PB_MESSAGE(1, pb_string(4, "serve")),
                              PB_MESSAGE(2, placeholder_node("x", SCALAR)), signature);
  const char *folder = temp_folder();
  write_whole_file(path_in(folder, "saved_model.pb"), file.data, file.size);
  TF_Status *status = test_status();
  tfp_model *model = test_defer(close_model, tfp_model_open(folder, NULL, status));
  assert_ok(status);
  assert_null(tfp_model_explain(model, "idle", status));
  assert_error(status, TF_INVALID_ARGUMENT, "at least one output");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(the_sample_is_sound),
      TEST(damage_gets_a_status),
      TEST(a_function_named_like_an_op_closes_no_loop),
      TEST(a_signature_without_outputs_has_no_plan),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
