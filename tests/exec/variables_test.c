/* Variables, and the plans that take them for constants. */
#include "exec/builders.h"

struct scaled {
  TF_Output handle;
  TF_Output new_value;
  TF_Output assignment;
  TF_Output y; /* [1, 2] times the variable */
};

static struct scaled scaled_by_variable(void) {
  struct scaled model = {variable("w", TF_FLOAT, SCALAR), placeholder(TF_FLOAT, SCALAR)};
  model.assignment = assign(model.handle, model.new_value);
  model.y = probe_scale(fed(F32(SHAPE(2), 1, 2)), read_variable(model.handle, TF_FLOAT));
  return model;
}

static void set(const struct scaled *model, double value) {
  feed(model->new_value, F32(SCALAR, value));
  RUN_TARGETS(model->assignment);
}

static void an_unwritten_variable_is_packed_until_it_is_assigned(void **state) {
  (void)state;
  struct scaled model = scaled_by_variable();
  for (int value = 2; value <= 3; value++) {
    set(&model, value);
    probe_counts();
    assert_tensor(fetch(model.y), F32(SHAPE(2), value, 2 * value));
    assert_tensor(fetch(model.y), F32(SHAPE(2), value, 2 * value));
    assert_int_equal(probe_counts()[PROBE_PACKS], 1);
  }
}

static void a_variable_that_keeps_changing_stops_causing_compilations(void **state) {
  (void)state;
  struct scaled model = scaled_by_variable();
  probe_counts();
  for (int value = 0; value < 50; value++) {
    set(&model, value);
    assert_tensor(fetch(model.y), F32(SHAPE(2), value, 2 * value));
  }
  assert_in_range(probe_counts()[PROBE_CREATES], 2, 5);
}

static void an_edit_in_place_makes_plans_stale_too(void **state) {
  (void)state;
  struct scaled model = scaled_by_variable();
  TF_Output increment = OP("AssignAddVariableOp", IN(model.handle), CONSTANT(F32(SCALAR, 1)));
  set(&model, 1);
  TF_Tensor *before = fetch(read_variable(model.handle, TF_FLOAT));
  assert_tensor(fetch(model.y), F32(SHAPE(2), 1, 2));
  RUN_TARGETS(increment);
  assert_tensor(fetch(model.y), F32(SHAPE(2), 2, 4));
  assert_tensor(before, F32(SCALAR, 1));
}

static void other_variables_leave_a_plan_alone(void **state) {
  (void)state;
  struct scaled model = scaled_by_variable();
  TF_Output other = variable("other", TF_FLOAT, SCALAR);
  TF_Output write_other = assign(other, constant(F32(SCALAR, 0)));
  TF_Output read_other = read_variable(other, TF_FLOAT);
  set(&model, 2);
  FETCH_ALL(model.y);
  probe_counts();
  for (int i = 0; i < 3; i++) {
    RUN_TARGETS(write_other);
    FETCH_ALL(read_other);
    FETCH_ALL(model.y);
  }
  assert_int_equal(probe_counts()[PROBE_CREATES], 0);
}

static void reads_and_writes_of_one_run_keep_their_order(void **state) {
  (void)state;
  TF_Output handle = variable("v", TF_INT32, SCALAR);
  RUN_TARGETS(assign(handle, constant(I32(SCALAR, 1))));
  TF_Output before = read_variable(handle, TF_INT32);
  TF_Output write = OP("AssignAddVariableOp", IN(handle), IN(before));
  TF_Output after = OP("ReadVariableOp", IN(handle), ATTR_TYPE("dtype", TF_INT32), AFTER(write));
  for (int value = 1; value < 100; value *= 2) {
    TF_Tensor **values = FETCH_ALL(after, before);
    assert_tensor(values[0], I32(SCALAR, 2 * (int64_t)value));
    assert_tensor(values[1], I32(SCALAR, value));
  }
}

static void a_write_through_a_fed_handle_is_seen_in_the_same_run(void **state) {
  (void)state;
  TF_Output handle = variable("v", TF_FLOAT, SCALAR);
  RUN_TARGETS(assign(handle, constant(F32(SCALAR, 1))));
  TF_Output same = fed(fetch(handle));
  TF_Output write = assign(same, constant(F32(SCALAR, 2)));
  assert_tensor(fetch(OP("ReadVariableOp", IN(handle), ATTR_TYPE("dtype", TF_FLOAT), AFTER(write))),
                F32(SCALAR, 2));
}

static void a_client_cannot_change_a_variable_behind_its_back(void **state) {
  (void)state;
  TF_Output handle = variable("v", TF_FLOAT, SHAPE(2));
  TF_Tensor *value = F32(SHAPE(2), 1, 2);
  RUN_TARGETS(assign(handle, fed(value)));
  set_value_at(value, 0, 9);
  TF_Output read = read_variable(handle, TF_FLOAT);
  set_value_at(fetch(read), 1, 9);
  assert_tensor(fetch(read), F32(SHAPE(2), 1, 2));
}

static void an_assignment_may_change_the_shape_unless_told_not_to(void **state) {
  (void)state;
  TF_Output handle = variable("v", TF_FLOAT, ANY_SHAPE);
  TF_Output value = placeholder(TF_FLOAT, ANY_SHAPE);
  TF_Output write = assign(handle, value);
  TF_Output negated = OP("Neg", IN(read_variable(handle, TF_FLOAT)));
  for (int size = 1; size < 8; size++) {
    feed(value, F32(SHAPE(size), 1));
    RUN_TARGETS(write);
    assert_tensor(fetch(negated), F32(SHAPE(size), -1));
  }
  feed(value, F32(SHAPE(2), 1));
  TF_Output strict =
      OP("AssignVariableOp", IN(handle), IN(value), ATTR_BOOL("validate_shape", true));
  assert_error(try_run(NULL, 0, &strict, 1).status, TF_INVALID_ARGUMENT, "[7]");
}

static void a_plan_that_writes_a_variable_follows_its_shape(void **state) {
  (void)state;
  TF_Output handle = variable("v", TF_FLOAT, SHAPE(2));
  TF_Output value = placeholder(TF_FLOAT, ANY_SHAPE);
  TF_Output write = assign(handle, value);
  TF_Output doubling = OP("AssignAddVariableOp", IN(handle), IN(read_variable(handle, TF_FLOAT)));
  TF_Output read = OP("ReadVariableOp", IN(handle), ATTR_TYPE("dtype", TF_FLOAT), AFTER(doubling));
  TF_Output size = OP("Size", IN(read));
  TF_Output at_once = OP("ReadVariableOp", IN(handle), ATTR_TYPE("dtype", TF_FLOAT), AFTER(write));
  const int64_t sizes[] = {2, 2, 3, 2};
  for (int i = 0; i < 4; i++) {
    feed(value, F32(SHAPE(sizes[i]), 1));
    assert_tensor(fetch(at_once), F32(SHAPE(sizes[i]), 1));
    TF_Tensor **results = FETCH_ALL(read, size);
    assert_tensor(results[0], F32(SHAPE(sizes[i]), 2));
    assert_tensor(results[1], I32(SCALAR, sizes[i]));
  }
}

static void a_variable_without_a_value_says_so(void **state) {
  (void)state;
  struct scaled model = scaled_by_variable();
  TF_Output is_initialized = OP("VarIsInitializedOp", IN(model.handle));
  assert_error(TRY_FETCH(model.y).status, TF_FAILED_PRECONDITION, "'w' has no value");
  assert_tensor(fetch(is_initialized), BOOLS(SCALAR, 0));
  set(&model, 3);
  assert_tensor(fetch(is_initialized), BOOLS(SCALAR, 1));
  TF_Output read = read_variable(model.handle, TF_FLOAT);
  assert_tensor(fetch(read), F32(SCALAR, 3));
  RUN_TARGETS(OP("DestroyResourceOp", IN(model.handle)));
  assert_error(TRY_FETCH(read).status, TF_FAILED_PRECONDITION, "'w'");
}

static void a_variable_keeps_its_type(void **state) {
  (void)state;
  RUN_TARGETS(assign(variable("v", TF_FLOAT, SCALAR), constant(F32(SCALAR, 1))));
  TF_Output as_integer = variable("v", TF_INT32, SCALAR);
  assert_error(TRY_FETCH(read_variable(as_integer, TF_INT32)).status, TF_INVALID_ARGUMENT,
               "float32");
  TF_Output write = assign(as_integer, constant(I32(SCALAR, 1)));
  assert_error(try_run(NULL, 0, &write, 1).status, TF_INVALID_ARGUMENT, "float32");
}

static void each_session_has_its_own_variables(void **state) {
  (void)state;
  struct scaled model = scaled_by_variable();
  set(&model, 2);
  FETCH_ALL(model.y);
  use_threads(1);
  assert_error(TRY_FETCH(model.y).status, TF_FAILED_PRECONDITION, "no value");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(an_unwritten_variable_is_packed_until_it_is_assigned),
      TEST(a_variable_that_keeps_changing_stops_causing_compilations),
      TEST(an_edit_in_place_makes_plans_stale_too),
      TEST(other_variables_leave_a_plan_alone),
      TEST(reads_and_writes_of_one_run_keep_their_order),
      TEST(a_write_through_a_fed_handle_is_seen_in_the_same_run),
      TEST(a_client_cannot_change_a_variable_behind_its_back),
      TEST(an_assignment_may_change_the_shape_unless_told_not_to),
      TEST(a_plan_that_writes_a_variable_follows_its_shape),
      TEST(a_variable_without_a_value_says_so),
      TEST(a_variable_keeps_its_type),
      TEST(each_session_has_its_own_variables),
  };
  return RUN_WITH_PROBE(tests);
}
