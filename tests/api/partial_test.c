/* Partial runs. */
#include "api/protos.h"

static void delete_handle(void *handle) {
  TF_DeletePRunHandle(handle);
}

static const char *set_up(const TF_Output *inputs, int input_count, const TF_Output *outputs,
                          int output_count, const TF_Operation *target) {
  TF_Status *status = test_status();
  const char *handle = NULL;
  TF_SessionPRunSetup(test_session(), inputs, input_count, outputs, output_count, &target,
                      target != NULL, &handle, status);
  assert_ok(status);
  return test_defer(delete_handle, (void *)handle);
}
#define PORTS(...) COUNTED(const TF_Output, __VA_ARGS__)

struct step {
  TF_Status *status;
  TF_Tensor *result;
};

/* With a NULL value, or an output that has no node, it leaves that side out. */
static struct step step(const char *handle, TF_Output input, TF_Tensor *value, TF_Output output) {
  struct step done = {test_status()};
  TF_SessionPRun(test_session(), handle, &input, &value, value != NULL, &output, &done.result,
                 output.oper != NULL, NULL, 0, done.status);
  if (done.result != NULL) {
    test_own(done.result);
  }
  return done;
}

static TF_Tensor *result_of(struct step done) {
  assert_ok(done.status);
  return done.result;
}

static const TF_Output none = {NULL, 0};

static void feeds_and_fetches_come_in_turn(void **state) {
  (void)state;
  TF_Output a = placeholder(TF_FLOAT, SCALAR);
  TF_Output b = placeholder(TF_FLOAT, SCALAR);
  TF_Output square = OP("Square", IN(a));
  TF_Output sum = OP("AddV2", IN(square), IN(b));
  const char *handle = set_up(PORTS(a, b), PORTS(square, sum), NULL);
  assert_tensor(result_of(step(handle, a, F32(SCALAR, 3), square)), F32(SCALAR, 9));
  assert_refused(step(handle, none, NULL, sum).status, TF_INVALID_ARGUMENT, "fed so far");
  assert_refused(step(handle, none, NULL, square).status, TF_INVALID_ARGUMENT, "fetched already");
  assert_refused(step(handle, a, F32(SCALAR, 4), sum).status, TF_INVALID_ARGUMENT, "fed already");
  assert_refused(step(handle, square, F32(SCALAR, 4), sum).status, TF_INVALID_ARGUMENT,
                 "not among the inputs");
  assert_tensor(result_of(step(handle, b, F32(SCALAR, 1), sum)), F32(SCALAR, 10));
  assert_refused(step(handle, none, NULL, sum).status, TF_INVALID_ARGUMENT, "has ended");
}

static void a_node_runs_once_however_many_steps_need_it(void **state) {
  (void)state;
  TF_Output variable = OP("VarHandleOp", ATTR_TYPE("dtype", TF_FLOAT), ATTR_SHAPE("shape", SCALAR),
                          ATTR_STRING("shared_name", "count"));
  TF_Output start = OP("AssignVariableOp", IN(variable), CONSTANT(F32(SCALAR, 0)));
  TF_Output a = placeholder(TF_FLOAT, SCALAR);
  TF_Output b = placeholder(TF_FLOAT, SCALAR);
  TF_Output counts = OP("AssignAddVariableOp", IN(variable), IN(a));
  TF_Output last = OP("AssignAddVariableOp", IN(variable), IN(b), AFTER(counts));
  TF_Output noise =
      OP("RandomUniform", CONSTANT(VECTOR(8)), ATTR_TYPE("dtype", TF_FLOAT), AFTER(counts));
  TF_Output early = OP("Mul", IN(noise), IN(a));
  TF_Output late = OP("Div", IN(noise), IN(b), AFTER(counts));
  TF_Output count = OP("ReadVariableOp", IN(variable), ATTR_TYPE("dtype", TF_FLOAT));
  RUN_TARGETS(start);
  const char *handle = set_up(PORTS(a, b), PORTS(early, late), last.oper);
  TF_Tensor *first = result_of(step(handle, a, F32(SCALAR, 2), early));
  assert_tensor(result_of(step(handle, b, F32(SCALAR, 0.5), late)), first);
  assert_tensor(fetch(count), F32(SCALAR, 2.5));
}

static void a_branch_may_span_steps(void **state) {
  (void)state;
  TF_Output condition = placeholder(TF_BOOL, SCALAR);
  TF_Output b = placeholder(TF_FLOAT, SCALAR);
  TF_Output sides = OP("Switch", CONSTANT(F32(SCALAR, 3)), IN(condition));
  TF_Output early = OP("Merge", LIST(IN(OP("Neg", IN(sides))), IN(nth_output(sides, 1))));
  TF_Output late = OP("Merge", LIST(IN(OP("Mul", IN(sides), IN(b))), IN(nth_output(sides, 1))));
  const char *handle = set_up(PORTS(condition, b), PORTS(early, late), NULL);
  assert_tensor(result_of(step(handle, condition, BOOLS(SCALAR, 0), early)), F32(SCALAR, -3));
  assert_tensor(result_of(step(handle, b, F32(SCALAR, 5), late)), F32(SCALAR, 15));
}

/* Each node's value is known from the last input that it depends on. */
static void any_order_gives_what_one_run_does(void **state) {
  (void)state;
  enum { INPUTS = 4, NODES = 24 };
  for (int round = 0; round < 10; round++) {
    test_case("round %d", round);
    new_graph();
    TF_Output nodes[NODES];
    TF_Tensor *values[INPUTS];
    int known_from[NODES];
    for (int i = 0; i < NODES; i++) {
      int left = (int)random_int(0, i < INPUTS ? 0 : i - 1);
      int right = (int)random_int(0, i < INPUTS ? 0 : i - 1);
      if (i < INPUTS) {
        values[i] = random_tensor(TF_INT64, SHAPE(3), -9, 9);
        nodes[i] = fed(values[i]);
        known_from[i] = i;
      } else {
        nodes[i] = OP(i % 2 == 0 ? "AddV2" : "Sub", IN(nodes[left]), IN(nodes[right]));
        known_from[i] = known_from[left] > known_from[right] ? known_from[left] : known_from[right];
      }
    }
    const char *handle = set_up(nodes, INPUTS, nodes + INPUTS, NODES - INPUTS, NULL);
    bool is_fetched[NODES] = {false};
    for (int input = 0; input < INPUTS; input++) {
      assert_ok(step(handle, nodes[input], values[input], none).status);
      for (int i = NODES - 1; i >= INPUTS; i--) {
        if (!is_fetched[i] && known_from[i] <= input &&
            (input == INPUTS - 1 || random_int(0, 2) == 0)) {
          assert_tensor(result_of(step(handle, none, NULL, nodes[i])), fetch(nodes[i]));
          is_fetched[i] = true;
        }
      }
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(feeds_and_fetches_come_in_turn),
      TEST(a_node_runs_once_however_many_steps_need_it),
      TEST(a_branch_may_span_steps),
      TEST(any_order_gives_what_one_run_does),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
