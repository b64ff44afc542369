/* TensorFlow 1's Switch and Merge, and its reference variables. */
#include "exec/builders.h"

static TF_Output number(double value) {
  return constant(F32(SCALAR, value));
}

static TF_Output side(TF_Output data, TF_Output predicate, bool truth) {
  return nth_output(OP("Switch", IN(data), IN(predicate)), truth);
}

static TF_Output merge(TF_Output a, TF_Output b) {
  return OP("Merge", LIST(IN(a), IN(b)));
}

static TF_Output reference(struct dims shape) {
  return OP("VariableV2", ATTR_TYPE("dtype", TF_FLOAT), ATTR_SHAPE("shape", shape));
}

static TF_Output store(TF_Output variable, TF_Output value) {
  return OP("Assign", IN(variable), IN(value));
}

static void a_merge_takes_the_live_input(void **state) {
  (void)state;
  TF_Output x = fed(F32(SHAPE(2), 1, 2));
  TF_Output predicate = placeholder(TF_BOOL, SCALAR);
  TF_Output longer = OP("Tile", IN(side(x, predicate, true)), CONSTANT(VECTOR(2)));
  TF_Output merged = merge(OP("Neg", IN(side(x, predicate, false))), longer);
  assert_static_shape(merged, SHAPE(-1));
  for (int run = 0; run < 4; run++) {
    feed(predicate, BOOLS(SCALAR, run % 2));
    TF_Tensor **out = FETCH_ALL(merged, nth_output(merged, 1));
    assert_tensor(out[0], run % 2 ? F32(SHAPE(4), 1, 2, 1, 2) : F32(SHAPE(2), -1, -2));
    assert_tensor(out[1], I32(SCALAR, run % 2));
  }
}

static void a_dead_port_cannot_be_fetched(void **state) {
  (void)state;
  TF_Output x = fed(F32(SHAPE(3), 1));
  for (int is_constant = 0; is_constant < 2; is_constant++) {
    TF_Output yes = is_constant ? constant(BOOLS(SCALAR, 1)) : fed(BOOLS(SCALAR, 1));
    TF_Output dead = OP("Neg", IN(side(x, yes, false)), NAMED(test_format("dead%d", is_constant)));
    assert_error(TRY_FETCH(dead).status, TF_INVALID_ARGUMENT, "not taken");
    RUN_TARGETS(dead);
    assert_tensor(fetch(OP("Neg", IN(side(x, yes, true)))), F32(SHAPE(3), -1));
  }
}

static void a_predicate_is_a_scalar(void **state) {
  (void)state;
  TF_Output predicate = placeholder(TF_BOOL, ANY_SHAPE);
  feed(predicate, BOOLS(SHAPE(2), 1));
  assert_error(TRY_FETCH(side(number(1), predicate, true)).status, TF_INVALID_ARGUMENT, "scalar");
}

static void a_dead_node_has_no_effect_and_no_error(void **state) {
  (void)state;
  TF_Output variable = reference(SCALAR);
  RUN_TARGETS(store(variable, number(1)));
  TF_Output predicate = placeholder(TF_BOOL, SCALAR);
  TF_Output pivot = OP("Identity", IN(side(predicate, predicate, true)));
  TF_Output stored = OP("Assign", IN(variable), IN(number(2)), AFTER(pivot));
  TF_Output failing =
      OP("FloorDiv", IN(side(fed(I32(SCALAR, 1)), predicate, true)), CONSTANT(I32(SCALAR, 0)));
  TF_Output trigger = OP("ControlTrigger", AFTER(stored));
  TF_Output after = OP("Snapshot", IN(variable), AFTER(trigger));
  feed(predicate, BOOLS(SCALAR, 0));
  RUN_TARGETS(stored, failing);
  assert_tensor(fetch(after), F32(SCALAR, 1));
  feed(predicate, BOOLS(SCALAR, 1));
  assert_tensor(fetch(after), F32(SCALAR, 2));
  assert_error(TRY_FETCH(failing).status, TF_INVALID_ARGUMENT, "zero");
}

enum { PREDICATES = 3, ASSIGNMENTS = 1 << PREDICATES, PORT_COUNT = 24, GRAPHS = 40 };

/* A port, with what it holds for each assignment of truth to the predicates. */
struct modelled {
  TF_Output port;
  unsigned alive; /* a bit for each */
  double values[ASSIGNMENTS];
};

static struct modelled random_switch(struct modelled data, const TF_Output *predicates) {
  int which = (int)random_int(0, PREDICATES - 1);
  int truth = (int)random_int(0, 1);
  data.port = side(data.port, predicates[which], truth);
  for (int i = 0; i < ASSIGNMENTS; i++) {
    data.alive &= (i >> which & 1) == truth ? ~0U : ~(1U << i);
  }
  return data;
}

/* A Merge is well defined only if its inputs are never both alive. */
static struct modelled combine(struct modelled a, struct modelled b) {
  bool merges = (a.alive & b.alive) == 0 && random_int(0, 4) > 0;
  struct modelled result = {merges ? merge(a.port, b.port) : OP("AddV2", IN(a.port), IN(b.port)),
                            merges ? a.alive | b.alive : a.alive & b.alive};
  for (int i = 0; i < ASSIGNMENTS; i++) {
    double chosen = (a.alive >> i & 1) != 0 ? a.values[i] : b.values[i];
    result.values[i] = merges ? chosen : a.values[i] + b.values[i];
  }
  return result;
}

static void check_port(const struct modelled *modelled, const TF_Output *predicates) {
  for (int i = 0; i < ASSIGNMENTS; i++) {
    for (int which = 0; which < PREDICATES; which++) {
      feed(predicates[which], BOOLS(SCALAR, i >> which & 1));
    }
    if ((modelled->alive >> i & 1) != 0) {
      assert_tensor(fetch(modelled->port), F32(SHAPE(2), modelled->values[i]));
    } else {
      assert_error(TRY_FETCH(modelled->port).status, TF_INVALID_ARGUMENT, "not taken");
    }
  }
}

static void any_web_of_switches_and_merges_runs(void **state) {
  (void)state;
  for (int graph = 0; graph < GRAPHS; graph++) {
    new_graph();
    TF_Output predicates[PREDICATES];
    for (int i = 0; i < PREDICATES; i++) {
      predicates[i] = fed(BOOLS(SCALAR, 0));
    }
    struct modelled ports[PORT_COUNT] = {
        {fed(F32(SHAPE(2), 1)), (1U << ASSIGNMENTS) - 1, {1, 1, 1, 1, 1, 1, 1, 1}}};
    for (int i = 1; i < PORT_COUNT; i++) {
      test_case("graph %d, port %d", graph, i);
      struct modelled a = ports[random_int(0, i - 1)];
      ports[i] = random_int(0, 2) == 0 ? random_switch(a, predicates)
                                       : combine(a, ports[random_int(0, i - 1)]);
      check_port(&ports[i], predicates);
    }
    test_release();
  }
}

static void a_reference_is_read_when_it_is_needed(void **state) {
  (void)state;
  TF_Output variable = reference(SHAPE(2));
  TF_Output read = OP("Identity", IN(variable));
  TF_Output ready = OP("IsVariableInitialized", IN(variable));
  assert_int_equal(TF_OperationOutputType(variable), TF_FLOAT + 100);
  assert_int_equal(TF_OperationInputType((TF_Input){read.oper, 0}), TF_FLOAT);
  assert_tensor(fetch(ready), BOOLS(SCALAR, 0));
  assert_error(TRY_FETCH(read).status, TF_FAILED_PRECONDITION, "initializer");

  TF_Output value = fed(F32(SHAPE(2), 1, 2));
  TF_Output stored = store(variable, value);
  assert_tensor(fetch(stored), F32(SHAPE(2), 1, 2));
  assert_tensor(fetch(ready), BOOLS(SCALAR, 1));
  TF_Output before = OP("Neg", IN(read));
  assert_tensor(fetch(before), F32(SHAPE(2), -1, -2));

  feed(value, F32(SHAPE(2), 3, 4));
  assert_tensor(fetch(OP("Neg", IN(read), AFTER(stored))), F32(SHAPE(2), -3, -4));
  assert_tensor(fetch(before), F32(SHAPE(2), -3, -4));
}

static void an_assignment_keeps_the_shape_unless_told_not_to(void **state) {
  (void)state;
  TF_Output variable = reference(SHAPE(2));
  TF_Output value = placeholder(TF_FLOAT, ANY_SHAPE);
  TF_Output checked = store(variable, value);
  feed(value, F32(SHAPE(3), 1));
  assert_error(TRY_FETCH(checked).status, TF_INVALID_ARGUMENT, "[2]");
  RUN_TARGETS(OP("Assign", IN(variable), IN(value), ATTR_BOOL("validate_shape", 0)));
  assert_tensor(fetch(checked), F32(SHAPE(3), 1));

  TF_Status *status = test_status();
  TRY_ADD_OP(status, "Assign", IN(variable), IN(number(1)));
  assert_error(status, TF_INVALID_ARGUMENT, "[2]");
  TRY_ADD_OP(status, "Assign", IN(number(1)), IN(number(1)));
  assert_error(status, TF_INVALID_ARGUMENT, "reference");
}

static void a_fed_variable_can_be_read_but_not_assigned(void **state) {
  (void)state;
  TF_Output variable = reference(SCALAR);
  feed(variable, F32(SCALAR, 5));
  assert_tensor(fetch(OP("Neg", IN(variable))), F32(SCALAR, -5));
  assert_error(TRY_FETCH(store(variable, number(1))).status, TF_INVALID_ARGUMENT, "is fed");
}

static void references_pass_through_switches_and_merges(void **state) {
  (void)state;
  TF_Output variables[] = {reference(SCALAR), reference(SCALAR)};
  RUN_TARGETS(store(variables[0], number(0)), store(variables[1], number(0)));
  TF_Output predicate = placeholder(TF_BOOL, SCALAR);
  TF_Output chosen =
      OP("RefMerge", LIST(IN(OP("RefSwitch", IN(variables[0]), IN(predicate))),
                          IN(nth_output(OP("RefSwitch", IN(variables[1]), IN(predicate)), 1))));
  TF_Output stored = store(chosen, OP("AddV2", IN(chosen), IN(number(1))));
  for (int run = 0; run < 5; run++) {
    feed(predicate, BOOLS(SCALAR, run % 2));
    RUN_TARGETS(stored);
  }
  assert_tensor(fetch(variables[0]), F32(SCALAR, 3));
  assert_tensor(fetch(variables[1]), F32(SCALAR, 2));
}

static void a_temporary_variable_is_new_in_each_run(void **state) {
  (void)state;
  TF_Output variable =
      OP("TemporaryVariable", ATTR_TYPE("dtype", TF_FLOAT), ATTR_SHAPE("shape", SCALAR));
  TF_Output last =
      OP("DestroyTemporaryVariable", IN(store(variable, number(7))), ATTR_STRING("var_name", ""));
  assert_tensor(fetch(last), F32(SCALAR, 7));
  assert_tensor(fetch(OP("IsVariableInitialized", IN(variable))), BOOLS(SCALAR, 0));
}

static void references_are_updated_in_place(void **state) {
  (void)state;
  TF_Output counter = OP("VariableV2", ATTR_TYPE("dtype", TF_INT32), ATTR_SHAPE("shape", SCALAR));
  TF_Output stored = store(counter, constant(I32(SCALAR, 1)));
  TF_Output added = OP("AssignAdd", IN(stored), CONSTANT(I32(SCALAR, 5)));
  assert_tensor(fetch(OP("AssignSub", IN(added), CONSTANT(I32(SCALAR, 2)))), I32(SCALAR, 4));
  TF_Output next = OP("CountUpTo", IN(counter), ATTR_INT("limit", 6));
  assert_tensor(fetch(next), I32(SCALAR, 4));
  assert_tensor(fetch(next), I32(SCALAR, 5));
  assert_error(TRY_FETCH(next).status, TF_OUT_OF_RANGE, "limit of 6");
  assert_tensor(fetch(counter), I32(SCALAR, 6));
}

/* In such a run the steps leave their fixed order, and only the edges hold them back. */
static void references_are_read_in_turn_while_a_kernel_waits(void **state) {
  (void)state;
  TF_Output a = reference(SCALAR);
  TF_Output b = reference(SCALAR);
  RUN_TARGETS(store(a, number(0)), store(b, number(10)));
  TF_Output x = fed(F32(SCALAR, 1));
  TF_Output late = store(a, OP("ProbeLater", IN(x)));
  assert_tensor(fetch(OP("AddV2", IN(a), IN(a), AFTER(late))), F32(SCALAR, 4));

  feed(x, F32(SCALAR, 4));
  assert_tensor(fetch(OP("AssignAdd", IN(b), IN(a), AFTER(late))), F32(SCALAR, 15));

  feed(x, F32(SCALAR, 6));
  TF_Output unrelated = OP("Neg", IN(x));
  assert_tensor(FETCH_ALL(late, unrelated)[0], F32(SCALAR, 7));
  assert_tensor(fetch(OP("Assign", IN(a), IN(number(3)), AFTER(late))), F32(SCALAR, 3));
}

static TF_Output enter(TF_Output data, const char *frame) {
  return OP("Enter", IN(data), ATTR_STRING("frame_name", frame));
}

static void values_stay_in_their_frames(void **state) {
  (void)state;
  TF_Output x = fed(F32(SCALAR, 2));
  TF_Output inside = OP("Neg", IN(enter(x, "a")));
  assert_tensor(fetch(OP("Exit", IN(inside))), F32(SCALAR, -2));
  assert_error(TRY_FETCH(inside).status, TF_INVALID_ARGUMENT, "inside the loop 'a'");
  assert_error(try_run(NULL, 0, &inside, 1).status, TF_UNIMPLEMENTED, "cannot be a target");
  TF_Output mixed = OP("Exit", IN(OP("AddV2", IN(inside), IN(enter(x, "b")))));
  assert_error(TRY_FETCH(mixed).status, TF_INVALID_ARGUMENT, "different frames");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_merge_takes_the_live_input),
      TEST(a_dead_port_cannot_be_fetched),
      TEST(a_predicate_is_a_scalar),
      TEST(a_dead_node_has_no_effect_and_no_error),
      TEST(any_web_of_switches_and_merges_runs),
      TEST(a_reference_is_read_when_it_is_needed),
      TEST(an_assignment_keeps_the_shape_unless_told_not_to),
      TEST(a_fed_variable_can_be_read_but_not_assigned),
      TEST(references_pass_through_switches_and_merges),
      TEST(a_temporary_variable_is_new_in_each_run),
      TEST(references_are_updated_in_place),
      TEST(references_are_read_in_turn_while_a_kernel_waits),
      TEST(values_stay_in_their_frames),
  };
  return RUN_WITH_PROBE(tests);
}
