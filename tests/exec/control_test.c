/* Calls, branches and loops. */
#include "exec/builders.h"

#include <math.h>

static TF_Output arg(TF_DataType dtype) {
  return placeholder(dtype, ANY_SHAPE);
}

static TF_Output integer(int64_t value) {
  return constant(I32(SCALAR, value));
}

static TF_Output next(TF_Output counter) {
  return OP("AddV2", IN(counter), IN(integer(1)));
}

static void define_scaling(const char *name, double factor) {
  TF_Output x = arg(TF_FLOAT);
  finish_function(name, PORTS(x), PORTS(probe_scale(x, constant(F32(SCALAR, factor)))));
}

static TF_Output call(const char *name, TF_Output x) {
  return OP("PartitionedCall", LIST(IN(x)), ATTR_FUNCTION("f", name), ATTR_TYPES("Tout", TF_FLOAT));
}

static TF_Output choose(TF_Output condition, const char *yes, const char *no, TF_Output x) {
  return OP("If", IN(condition), LIST(IN(x)), ATTR_FUNCTION("then_branch", yes),
            ATTR_FUNCTION("else_branch", no), ATTR_TYPES("Tout", TF_FLOAT));
}

/* The loops here have the variables (counter, limit, a, b). */
static void define_condition(const char *name, TF_DataType a, TF_DataType b) {
  TF_Output i = arg(TF_INT32);
  TF_Output limit = arg(TF_INT32);
  finish_function(name, PORTS(i, limit, arg(a), arg(b)), PORTS(OP("Less", IN(i), IN(limit))));
}

struct body {
  TF_Output i;
  TF_Output limit;
  TF_Output a;
  TF_Output b;
};

static struct body start_body(TF_DataType a, TF_DataType b) {
  return (struct body){arg(TF_INT32), arg(TF_INT32), arg(a), arg(b)};
}

static void finish_body(const char *name, struct body body, TF_Output a, TF_Output b) {
  finish_function(name, PORTS(body.i, body.limit, body.a, body.b),
                  PORTS(next(body.i), body.limit, a, b));
}

/* The final value of `a`; that of `b` is the next output. */
static TF_Output loop(const char *condition, const char *body, TF_Output limit, TF_Output a,
                      TF_Output b) {
  TF_Output node = OP("While", LIST(IN(integer(0)), IN(limit), IN(a), IN(b)),
                      ATTR_FUNCTION("cond", condition), ATTR_FUNCTION("body", body));
  return nth_output(node, 2);
}

static void calls_nest_and_are_folded_through(void **state) {
  (void)state;
  define_scaling("twice", 2);
  TF_Output x = arg(TF_FLOAT);
  finish_function("four_times", PORTS(x), PORTS(call("twice", OP("twice", IN(x)))));
  TF_Output y = OP("AddV2", IN(call("four_times", fed(F32(SHAPE(2), 1, 2)))),
                   IN(call("four_times", constant(F32(SCALAR, 10)))));
  FETCH_ALL(y);
  probe_counts();
  assert_tensor(fetch(y), F32(SHAPE(2), 44, 48));
  assert_int_equal(probe_counts()[PROBE_RUNS], 2);
}

static void a_call_must_fit_its_function(void **state) {
  (void)state;
  define_scaling("twice", 2);
  assert_error(TRY_FETCH(call("twice", integer(1))).status, TF_INVALID_ARGUMENT, "is given int32");
  assert_error(TRY_FETCH(call("absent", integer(1))).status, TF_NOT_FOUND, "'absent'");
  TF_Output wrong_result = OP("PartitionedCall", LIST(CONSTANT(F32(SCALAR, 1))),
                              ATTR_FUNCTION("f", "twice"), ATTR_TYPES("Tout", TF_INT32));
  assert_error(TRY_FETCH(wrong_result).status, TF_INVALID_ARGUMENT, "expects int32");
}

static void recursion_and_explosions_are_refused(void **state) {
  (void)state;
  TF_Output x = arg(TF_FLOAT);
  finish_function("forever", PORTS(x), PORTS(call("forever", x)));
  assert_error(TRY_FETCH(call("forever", fed(F32(SCALAR, 1)))).status, TF_UNIMPLEMENTED,
               "recursion");

  new_graph();
  x = arg(TF_FLOAT);
  finish_function("f0", PORTS(x), PORTS(OP("Identity", IN(x))));
  for (int i = 1; i <= 40; i++) {
    const char *inner = test_format("f%d", i - 1);
    x = arg(TF_FLOAT);
    finish_function(test_format("f%d", i), PORTS(x), PORTS(call(inner, call(inner, x))));
  }
  assert_error(TRY_FETCH(call("f40", fed(F32(SCALAR, 1)))).status, TF_RESOURCE_EXHAUSTED, "nodes");
}

static void if_follows_tensorflows_idea_of_truth(void **state) {
  (void)state;
  define_scaling("twice", 2);
  define_scaling("thrice", 3);
  const struct {
    TF_Tensor *condition;
    bool truth;
  } cases[] = {
      {BOOLS(SCALAR, 1), true},       {BOOLS(SCALAR, 0), false},
      {I64(SCALAR, INT64_MIN), true}, {I32(SCALAR, 0), false},
      {F32(SCALAR, -0.0), false},     {F64(SCALAR, NAN), true},
      {STRINGS(SCALAR, ""), false},   {STRINGS(SCALAR, "0"), true},
      {BOOLS(SHAPE(1), 0), true},     {zeros(TF_BOOL, SHAPE(0)), false},
  };
  TF_Output x = fed(F32(SCALAR, 1));
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    test_case("condition %zu", i);
    assert_tensor(fetch(choose(fed(cases[i].condition), "twice", "thrice", x)),
                  F32(SCALAR, cases[i].truth ? 2 : 3));
  }
}

static void case_takes_the_last_branch_for_any_other_index(void **state) {
  (void)state;
  define_scaling("a", 2);
  define_scaling("b", 3);
  /* AttrValue{list{func{name: "a"} func{name: "b"}}} */
  static const char branches[] = {0x0a, 10, 0x4a, 3, 0x0a, 1, 'a', 0x4a, 3, 0x0a, 1, 'b'};
  TF_Output index = placeholder(TF_INT32, SCALAR);
  TF_Output y = OP("Case", IN(index), LIST(FED(F32(SCALAR, 1))),
                   ATTR_PROTO("branches", branches, sizeof branches), ATTR_TYPES("Tout", TF_FLOAT));
  for (int i = -1; i < 3; i++) {
    feed(index, I32(SCALAR, i));
    assert_tensor(fetch(y), F32(SCALAR, i == 0 ? 2 : 3));
  }
}

static void a_branch_fails_only_when_it_is_taken(void **state) {
  (void)state;
  define_scaling("twice", 2);
  TF_Output x = arg(TF_FLOAT);
  finish_function("bad_shape", PORTS(x), PORTS(OP("Reshape", IN(x), CONSTANT(VECTOR(5)))));
  x = arg(TF_FLOAT);
  TF_Output quotient = OP("FloorDiv", IN(integer(1)), IN(integer(0)));
  finish_function("bad_constant", PORTS(x),
                  PORTS(OP("Cast", IN(quotient), ATTR_TYPE("DstT", TF_FLOAT))));
  TF_Output condition = placeholder(TF_BOOL, SCALAR);
  x = fed(F32(SHAPE(2), 1, 2));
  static const char *const faults[][2] = {{"bad_shape", "Reshape"}, {"bad_constant", "FloorDiv"}};
  for (int i = 0; i < 2; i++) {
    TF_Output y = OP("Neg", IN(choose(condition, "twice", faults[i][0], x)));
    feed(condition, BOOLS(SCALAR, 0));
    assert_error(TRY_FETCH(y).status, TF_INVALID_ARGUMENT, faults[i][1]);
    feed(condition, BOOLS(SCALAR, 1));
    assert_tensor(fetch(y), F32(SHAPE(2), -2, -4));
  }
}

static void a_loop_plans_its_body_once_and_packs_its_invariants(void **state) {
  (void)state;
  define_condition("more", TF_FLOAT, TF_RESOURCE);
  struct body body = start_body(TF_FLOAT, TF_RESOURCE);
  finish_body("scale", body, probe_scale(body.a, read_variable(body.b, TF_FLOAT)), body.b);
  TF_Output weight = variable("w", TF_FLOAT, SCALAR);
  RUN_TARGETS(assign(weight, constant(F32(SCALAR, 2))));
  TF_Output limit = placeholder(TF_INT32, SCALAR);
  TF_Tensor *input = F32(SHAPE(2), 1, 3);
  TF_Output y = loop("more", "scale", limit, fed(input), weight);
  probe_counts();
  for (int turns = 0; turns < 5; turns++) {
    feed(limit, I32(SCALAR, turns));
    assert_tensor(fetch(y), F32(SHAPE(2), 1 << turns, 3 << turns));
  }
  const int32_t *counts = probe_counts();
  assert_int_equal(counts[PROBE_PACKS], 1);
  assert_int_equal(counts[PROBE_PLANS], 1);
  assert_tensor(input, F32(SHAPE(2), 1, 3));
  RUN_TARGETS(assign(weight, constant(F32(SCALAR, 1))));
  assert_tensor(fetch(y), input);
}

static void a_loop_may_write_a_variable(void **state) {
  (void)state;
  define_condition("more", TF_INT32, TF_RESOURCE);
  struct body body = start_body(TF_INT32, TF_RESOURCE);
  TF_Output write = OP("AssignAddVariableOp", IN(body.b), IN(body.i));
  finish_body("add", body,
              OP("ReadVariableOp", IN(body.b), ATTR_TYPE("dtype", TF_INT32), AFTER(write)), body.b);
  TF_Output total = variable("total", TF_INT32, SCALAR);
  RUN_TARGETS(assign(total, integer(0)));
  TF_Output y = loop("more", "add", integer(5), integer(0), total);
  assert_tensor(fetch(y), I32(SCALAR, 10));
  RUN_TARGETS(y);
  assert_tensor(fetch(read_variable(total, TF_INT32)), I32(SCALAR, 20));
}

/* The first iteration's shapes must not be taken for those of all. */
static void what_a_loop_carries_may_change_shape_and_place(void **state) {
  (void)state;
  define_condition("more", TF_INT32, TF_INT32);
  struct body body = start_body(TF_INT32, TF_INT32);
  TF_Output longer = OP("ConcatV2", LIST(IN(body.b), IN(OP("Shape", IN(body.a)))), IN(integer(0)));
  finish_body("grow", body, longer, body.a);
  TF_Output a = loop("more", "grow", fed(I32(SCALAR, 4)), constant(VECTOR(7)), constant(VECTOR(8)));
  TF_Tensor **results = FETCH_ALL(a, nth_output(a, 3));
  assert_tensor(results[0], VECTOR(7, 2, 3));
  assert_tensor(results[1], VECTOR(8, 1, 2));
}

static void loops_nest(void **state) {
  (void)state;
  define_condition("more", TF_INT32, TF_INT32);
  struct body body = start_body(TF_INT32, TF_INT32);
  finish_body("level0", body, OP("AddV2", IN(body.a), IN(body.b)), body.b);
  for (int level = 1; level < 6; level++) {
    body = start_body(TF_INT32, TF_INT32);
    TF_Output inner = loop("more", test_format("level%d", level - 1), body.limit, body.a, body.b);
    finish_body(test_format("level%d", level), body, inner, nth_output(inner, 3));
  }
  assert_tensor(fetch(loop("more", "level5", fed(I32(SCALAR, 3)), integer(1), integer(2))),
                I32(SCALAR, 1 + 2 * 729));
}

/* Were the list copied at each write, this would take minutes. */
static void a_loop_fills_a_list_in_place(void **state) {
  (void)state;
  enum { LENGTH = 100000 };
  define_condition("more", TF_VARIANT, TF_INT32);
  struct body body = start_body(TF_VARIANT, TF_INT32);
  finish_body("fill", body, OP("TensorListSetItem", IN(body.a), IN(body.i), IN(body.i)), body.b);
  TF_Output scalar_shape = constant(zeros(TF_INT32, SHAPE(0)));
  TF_Output empty = OP("TensorListReserve", IN(scalar_shape), IN(integer(LENGTH)),
                       ATTR_TYPE("element_dtype", TF_INT32));
  TF_Output limit = placeholder(TF_INT32, SCALAR);
  TF_Output y = OP("TensorListStack", IN(loop("more", "fill", limit, empty, integer(0))),
                   IN(scalar_shape), ATTR_TYPE("element_dtype", TF_INT32));
  feed(limit, I32(SCALAR, LENGTH));
  assert_tensor(fetch(y), iota(TF_INT32, SHAPE(LENGTH)));
  /* The empty list is a constant of the plan, and the first run must have left it empty. */
  feed(limit, I32(SCALAR, 0));
  assert_tensor(fetch(y), zeros(TF_INT32, SHAPE(LENGTH)));
}

static void what_no_iteration_changes_is_computed_once(void **state) {
  (void)state;
  define_condition("below", TF_FLOAT, TF_FLOAT);
  struct body body = start_body(TF_FLOAT, TF_FLOAT);
  TF_Output fixed = OP("Neg", IN(probe_scale(body.b, constant(F32(SCALAR, 2)))));
  TF_Output flat = OP("Reshape", IN(fixed), CONSTANT(VECTOR(-1)));
  finish_body("adds", body, OP("Sub", IN(flat), IN(OP("Neg", IN(body.a)))), body.b);
  TF_Output limit = fed(I32(SCALAR, 1));
  TF_Output b = fed(F32(SHAPE(2), 1, 2));
  TF_Output sum = loop("below", "adds", limit, fed(F32(SHAPE(2), 0)), b);
  FETCH_ALL(sum);
  for (int count = 0; count < 4; count++) {
    feed(limit, I32(SCALAR, count));
    feed(b, F32(SHAPE(2), count, 1));
    probe_counts();
    assert_tensor(fetch(sum), F32(SHAPE(2), -2.0 * count * count, -2.0 * count));
    assert_int_equal(probe_counts()[PROBE_RUNS], count > 0);
  }
}

static TF_Output list_item(TF_Output list, TF_Output index) {
  return OP("TensorListGetItem", IN(list), IN(index), IN(integer(-1)),
            ATTR_TYPE("element_dtype", TF_FLOAT));
}

/* Reads item i * stride, modulo the length. It may also overwrite the item after that. */
static TF_Tensor *recurrence(TF_Tensor *items, TF_Tensor *weights, int64_t stride, bool writes,
                             bool is_fused) {
  static int serial;
  const char *name = test_format("recurs%d", serial++);
  int64_t length = TF_Dim(items, 0);
  new_graph();
  define_condition(test_format("%s_on", name), TF_FLOAT, TF_VARIANT);
  struct body body = start_body(TF_FLOAT, TF_VARIANT);
  TF_Output at =
      OP("FloorMod", IN(OP("Mul", IN(body.i), IN(integer(stride)))), IN(integer(length)));
  TF_Output item = list_item(body.b, at);
  TF_Output product =
      OP("MatMul", IN(is_fused ? item : OP("Neg", IN(OP("Neg", IN(item))))), CONSTANT(weights));
  product = OP("BiasAdd", IN(product), CONSTANT(iota(TF_FLOAT, SHAPE(TF_Dim(weights, 1)))));
  TF_Output mixed = OP("Sin", IN(OP("AddV2", IN(product), IN(body.a))));
  TF_Output after = OP("FloorMod", IN(next(at)), IN(integer(length)));
  finish_body(name, body, OP("Mul", IN(mixed), CONSTANT(F32(SCALAR, 0.9))),
              writes ? OP("TensorListSetItem", IN(body.b), IN(after), IN(OP("Cos", IN(item))))
                     : body.b);
  TF_Output list = OP("TensorListFromTensor", FED(items), IN(integer(-1)));
  TF_Output last =
      loop(test_format("%s_on", name), name, integer(length + 3), constant(F32(SCALAR, 0)), list);
  TF_Tensor *first = fetch(last);
  assert_tensor(fetch(last), first);
  return first;
}

static void items_are_multiplied_ahead_in_any_order(void **state) {
  (void)state;
  static const int64_t strides[] = {1, -1, 0, 7};
  static const int64_t rows[] = {1, 2, 5, 13};
  for (int i = 0; i < 16; i++) {
    test_case("case %d", i);
    TF_Tensor *items = random_tensor(TF_FLOAT, SHAPE(random_int(1, 40), rows[i / 4], 9), -1, 1);
    TF_Tensor *weights = random_tensor(TF_FLOAT, SHAPE(9, random_int(1, 70)), -1, 1);
    assert_close(recurrence(items, weights, strides[i % 4], i % 3 == 0, true),
                 recurrence(items, weights, strides[i % 4], i % 3 == 0, false), 1e-3);
  }
}

static void an_unset_item_is_multiplied_as_zeros(void **state) {
  (void)state;
  TF_Output list = OP("TensorListReserve", FED(VECTOR(2, 3)), IN(integer(4)),
                      ATTR_TYPE("element_dtype", TF_FLOAT));
  TF_Output index = fed(I32(SCALAR, 1));
  TF_Output product = OP("MatMul", IN(list_item(list, index)), CONSTANT(F32(SHAPE(3, 2), 1)));
  TF_Output sum = OP("BiasAdd", IN(product), CONSTANT(F32(SHAPE(2), 5, 6)));
  assert_tensor(fetch(sum), F32(SHAPE(2, 2), 5, 6, 5, 6));
  feed(index, I32(SCALAR, 4));
  assert_error(TRY_FETCH(sum).status, TF_INVALID_ARGUMENT, "outside a list");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(what_no_iteration_changes_is_computed_once),
      TEST(items_are_multiplied_ahead_in_any_order),
      TEST(an_unset_item_is_multiplied_as_zeros),
      TEST(calls_nest_and_are_folded_through),
      TEST(a_call_must_fit_its_function),
      TEST(recursion_and_explosions_are_refused),
      TEST(if_follows_tensorflows_idea_of_truth),
      TEST(case_takes_the_last_branch_for_any_other_index),
      TEST(a_branch_fails_only_when_it_is_taken),
      TEST(a_loop_plans_its_body_once_and_packs_its_invariants),
      TEST(a_loop_may_write_a_variable),
      TEST(what_a_loop_carries_may_change_shape_and_place),
      TEST(loops_nest),
      TEST(a_loop_fills_a_list_in_place),
  };
  return RUN_WITH_PROBE(tests);
}
