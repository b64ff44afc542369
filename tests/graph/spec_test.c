/* The text of op definitions. */
#include "op/spec.h"
#include "support/support.h"

#include <math.h>
#include <string.h>

static void free_arena(void *arena) {
  arena_free(arena);
}

static TF_Status *try_parse(const char *inputs, const char *attrs, struct op_def *def) {
  tfp_op *op = test_memory(1, sizeof *op);
  *op = (tfp_op){TFP_OP_SIZE, "Op", inputs, NULL, attrs};
  TF_Status *status = test_status();
  spec_parse(op, test_defer(free_arena, test_memory(1, sizeof(struct arena))), def,
             (tfp_status *)status);
  return status;
}

static const struct attr_def *attr_from(const char *text) {
  struct op_def def;
  test_case("%s", text);
  assert_ok(try_parse(NULL, text, &def));
  assert_int_equal(def.attr_count, 1);
  return def.attrs;
}

static const tfp_attr *default_from(const char *text) {
  return &attr_from(text)->default_value->view;
}

static void reads_every_form_of_argument(void **state) {
  (void)state;
  struct op_def def;
  assert_ok(try_parse("a: float;b:T; c : N*T;\n d: Ts; e: Ref(M * int32);",
                      "T: type; N: int; Ts: list(type); M: int >= 0", &def));
  assert_int_equal(def.input_count, 5);
  assert_int_equal(def.inputs[0].dtype, TFP_FLOAT);
  assert_string_equal(def.inputs[1].type_attr, "T");
  assert_string_equal(def.inputs[2].number_attr, "N");
  assert_string_equal(def.inputs[3].type_list_attr, "Ts");
  assert_true(def.inputs[4].is_ref && def.inputs[4].dtype == TFP_INT32);
  assert_int_equal(op_def_attr(&def, "N")->minimum, 1);
  assert_int_equal(op_def_attr(&def, "M")->minimum, 0);
}

static void reads_kinds_and_their_limits(void **state) {
  (void)state;
  assert_int_equal(attr_from("T: {half, float, float32}")->allowed->view.count, 2);
  assert_int_equal(attr_from("T: realnumbertype")->allowed->view.count, 12);
  assert_int_equal(attr_from("T: {numbertype, bool, int4}")->allowed->view.count, 20);
  assert_int_equal(attr_from("p: {'SAME', \"VALID\"}")->kind, TFP_ATTR_STRING);
  const struct attr_def *list = attr_from("Ts: list({int32, int64}) >= 2");
  assert_true(list->is_list && list->kind == TFP_ATTR_TYPE && list->minimum == 2);
  assert_int_equal(attr_from("axis: int >= -1 = 3")->minimum, -1);
}

static void reads_defaults(void **state) {
  (void)state;
  assert_int_equal(default_from("i: int = -9223372036854775807")->ints[0], -INT64_MAX);
  assert_true(default_from("f: float = 1e-4")->floats[0] == 1e-4F);
  assert_true(default_from("f: float = -inf")->floats[0] == -INFINITY);
  assert_int_equal(default_from("b: bool = True")->ints[0], 1);
  assert_int_equal(default_from("t: type = DT_INT64")->ints[0], TFP_INT64);
  assert_string_equal(default_from("s: string = 'a;\\'\\n\\101\\x42'")->strings[0].data, "a;'\nAB");
  assert_int_equal(default_from("l: list(int) = [1, 2,3]")->ints[2], 3);
  assert_int_equal(default_from("l: list(shape) = []")->count, 0);
  assert_string_equal(default_from("l: list(string) = ['a,b', 'c']")->strings[1].data, "c");
  assert_int_equal(default_from("s: shape = { unknown_rank: true }")->shapes[0].rank, -1);
  assert_int_equal(default_from("s: shape = {}")->shapes[0].rank, 0);
  assert_int_equal(
      default_from("s: shape = { dim { size: 2 } dim: { size: -1 } }")->shapes[0].dims[1], -1);
  assert_string_equal(default_from("f: func = { name: 'g' }")->strings[0].data, "g");
}

static void refuses_malformed_text(void **state) {
  (void)state;
  static const char *const cases[][3] = {
      {NULL, "a int", "expected :"},
      {NULL, "a: integer", "a kind"},
      {NULL, "a: int = 1.5", "expected ;"},
      {NULL, "a: int = 99999999999999999999", "an integer"},
      {NULL, "a: string = 'open", "closing quote"},
      {NULL, "a: {float, real}", "a type"},
      {NULL, "a: list(int", "expected )"},
      {NULL, "a: float >= 1", "expected ;"},
      {NULL, "a: int; a: int", "twice"},
      {NULL, "a: {'x'} = 'y'", "one of 'x'"},
      {NULL, "a: int >= 2 = 1", "minimum"},
      {"x: T", NULL, "'T'"},
      {"x: N * float", "N: float", "'N'"},
      {"x: N * Ts", "N: int; Ts: list(type)", "one type"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
    struct op_def def;
    assert_error(try_parse(cases[i][0], cases[i][1], &def), TF_INVALID_ARGUMENT, cases[i][2]);
  }
}

static void text_cut_anywhere_is_read_or_refused(void **state) {
  (void)state;
  static const char text[] =
      "s: {'a\\x41', \"b\"} = 'b'; l: list(shape) >= 1 = [{ dim { size: 1 } }]; f: float = 0.5";
  for (size_t size = 0; size < sizeof text; size++) {
    struct op_def def;
    TF_Code code = TF_GetCode(try_parse(NULL, memcpy(test_memory(size + 1, 1), text, size), &def));
    assert_true(code == TF_OK || (code == TF_INVALID_ARGUMENT && size < sizeof text - 1));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(reads_every_form_of_argument),
      TEST(reads_kinds_and_their_limits),
      TEST(reads_defaults),
      TEST(refuses_malformed_text),
      TEST(text_cut_anywhere_is_read_or_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
