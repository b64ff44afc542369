/* What the recorded answers of the Apply ops leave out: threads, narrow types and refusals. It
 * passes on libtensorflow too, but for the messages and the last test. */
#include "support/support.h"

#include <math.h>

static TF_Output declared(const char *name, TF_DataType dtype) {
  return OP("VarHandleOp", ATTR_TYPE("dtype", dtype), ATTR_SHAPE("shape", ANY_SHAPE),
            ATTR_STRING("shared_name", name));
}

static TF_Output holding(const char *name, TF_Tensor *value) {
  TF_Output handle = declared(name, TF_TensorType(value));
  RUN_TARGETS(OP("AssignVariableOp", IN(handle), CONSTANT(value)));
  return handle;
}

static TF_Tensor *value_of(TF_Output handle, TF_DataType dtype) {
  return fetch(OP("ReadVariableOp", IN(handle), ATTR_TYPE("dtype", dtype)));
}

static TF_Status *outcome_of(TF_Output step) {
  return try_run(NULL, 0, &step, 1).status;
}

static void check_adagrad(TF_DataType dtype, int64_t count, double tolerance) {
  new_graph();
  TF_Tensor *weights = random_tensor(dtype, SHAPE(count), -1, 1);
  TF_Tensor *squares = random_tensor(dtype, SHAPE(count), 1, 2);
  TF_Tensor *gradient = random_tensor(dtype, SHAPE(count), -1, 1);
  TF_Output variable = holding("w", weights);
  TF_Output slot = holding("s", squares);
  RUN_TARGETS(OP("ResourceApplyAdagrad", IN(variable), IN(slot), FED(VALUES(dtype, SCALAR, 0.5)),
                 FED(gradient)));
  for (int64_t i = 0; i < count; i++) {
    double sum = value_at(squares, i) + pow(value_at(gradient, i), 2);
    set_value_at(squares, i, sum);
    set_value_at(weights, i, value_at(weights, i) - 0.5 * value_at(gradient, i) / sqrt(sum));
  }
  assert_close(value_of(variable, dtype), weights, tolerance);
  assert_close(value_of(slot, dtype), squares, tolerance);
}

static void every_element_takes_one_step_in_any_type(void **state) {
  (void)state;
  use_threads(3);
  const int64_t counts[] = {0, 1, 300, 70001};
  for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
    test_case("%d elements", (int)counts[i]);
    check_adagrad(TF_FLOAT, counts[i], 1e-6);
    check_adagrad(TF_DOUBLE, counts[i], 1e-14);
    check_adagrad(TF_HALF, counts[i], 2e-3);
    check_adagrad(TF_BFLOAT16, counts[i], 2e-2);
  }
}

static TF_Output momentum_on_rows(TF_Output variable, TF_Output slot, TF_Tensor *gradient,
                                  TF_Tensor *rows) {
  return OP("ResourceSparseApplyMomentum", IN(variable), IN(slot), FED(F32(SCALAR, 1)),
            FED(gradient), FED(rows), FED(F32(SCALAR, 0.5)));
}

static void a_row_that_is_named_twice_takes_two_steps(void **state) {
  (void)state;
  TF_Output variable = holding("w", zeros(TF_FLOAT, SHAPE(3, 1)));
  TF_Output slot = holding("s", zeros(TF_FLOAT, SHAPE(3, 1)));
  RUN_TARGETS(momentum_on_rows(variable, slot, F32(SHAPE(3, 1), 2, 8, 4), VECTOR(2, 0, 2)));
  assert_tensor(value_of(variable, TF_FLOAT), F32(SHAPE(3, 1), -8, 0, -7));
  assert_tensor(value_of(slot, TF_FLOAT), F32(SHAPE(3, 1), 8, 0, 5));
}

static TF_Status *try_adagrad(TF_Output variable, TF_Output slot, TF_Tensor *rate,
                              TF_Tensor *gradient) {
  TF_Output shapeless = placeholder(TF_TensorType(rate), ANY_SHAPE);
  feed(shapeless, rate);
  return outcome_of(
      OP("ResourceApplyAdagrad", IN(variable), IN(slot), IN(shapeless), FED(gradient)));
}

static void what_does_not_fit_is_refused(void **state) {
  (void)state;
  TF_Tensor *ones = F32(SHAPE(3, 2), 1);
  TF_Tensor *rate = F32(SCALAR, 1);
  TF_Output variable = holding("w", ones);
  TF_Output slot = holding("s", ones);
  assert_error(try_adagrad(variable, slot, F32(SHAPE(2), 1), ones), TF_INVALID_ARGUMENT, "lr");
  assert_error(try_adagrad(variable, slot, rate, F32(SHAPE(6), 1)), TF_INVALID_ARGUMENT, "shape");
  assert_error(try_adagrad(variable, holding("short", F32(SHAPE(2), 1)), rate, ones),
               TF_INVALID_ARGUMENT, "accum");
  assert_error(outcome_of(momentum_on_rows(variable, slot, F32(SHAPE(1, 3), 1), VECTOR(0))),
               TF_INVALID_ARGUMENT, "var");
  assert_error(outcome_of(momentum_on_rows(variable, slot, F32(SHAPE(1, 2), 1), VECTOR(-1))),
               TF_INVALID_ARGUMENT, "-1");
  assert_error(outcome_of(OP("ResourceApplyProximalAdagrad", IN(variable), IN(slot), FED(rate),
                             FED(F32(SCALAR, -1)), FED(rate), FED(ones))),
               TF_INVALID_ARGUMENT, "l1");
  assert_error(outcome_of(OP("ResourceApplyProximalAdagrad", IN(variable), IN(slot),
                             FED(F32(SCALAR, 0)), FED(rate), FED(rate), FED(ones))),
               TF_INVALID_ARGUMENT, "positive");
  assert_tensor(value_of(variable, TF_FLOAT), ones);
}

static void a_refused_step_changes_nothing(void **state) {
  (void)state;
  TF_Tensor *ones = F32(SHAPE(3, 2), 1);
  TF_Tensor *rate = F32(SCALAR, 1);
  TF_Output variable = holding("w", ones);
  TF_Output slot = holding("s", ones);
  assert_error(outcome_of(momentum_on_rows(variable, slot, F32(SHAPE(2, 2), 1), VECTOR(0, 3))),
               TF_INVALID_ARGUMENT, "indices[1] = 3");
  assert_error(try_adagrad(variable, variable, rate, ones), TF_INVALID_ARGUMENT, "twice");
  assert_error(try_adagrad(variable, declared("unset", TF_FLOAT), rate, ones),
               TF_FAILED_PRECONDITION, "'unset' has no value");
  assert_error(try_adagrad(variable, holding("wide", F64(SHAPE(3, 2), 1)), rate, ones),
               TF_INVALID_ARGUMENT, "float64");
  assert_tensor(value_of(variable, TF_FLOAT), ones);
  assert_tensor(value_of(slot, TF_FLOAT), ones);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(every_element_takes_one_step_in_any_type),
      TEST(a_row_that_is_named_twice_takes_two_steps),
      TEST(what_does_not_fit_is_refused),
      TEST(a_refused_step_changes_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
