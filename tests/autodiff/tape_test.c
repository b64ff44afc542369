/* The tape on one device. */
#include "autodiff/tapes.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

static handle times(handle a, handle b) {
  return EAGER("Mul", USE(a), USE(b));
}

static handle number(double value) {
  return on_host(F32(SCALAR, value));
}

static void gradients_add_up_over_every_use(void **state) {
  (void)state;
  tfp_tape *tape = new_tape(0);
  handle x = watch(tape, on_host(F32(SHAPE(2), 2, 3)));
  handle unused = watch(tape, number(1));
  handle unwatched = number(5);
  handle square = times(x, x);
  handle y = EAGER("AddV2", USE(times(square, unwatched)), USE(x));
  handle *gradients = GRADIENTS(tape, y, x, square, unused, unwatched, y, x);
  assert_tensor(resolve(gradients[0]), F32(SHAPE(2), 21, 31));
  assert_tensor(resolve(gradients[1]), F32(SHAPE(2), 5));
  assert_null(gradients[2]);
  assert_null(gradients[3]);
  assert_tensor(resolve(gradients[4]), F32(SHAPE(2), 1));
  assert_tensor(resolve(gradients[5]), F32(SHAPE(2), 21, 31));
}

static void given_gradients_weigh_the_targets(void **state) {
  (void)state;
  tfp_tape *tape = new_tape(TFP_TAPE_PERSISTENT);
  handle x = watch(tape, on_host(F32(SHAPE(2), 2, 3)));
  handle targets[] = {times(x, x), x};
  handle given[] = {on_host(F32(SHAPE(2), 10, 100)), NULL};
  struct execution *result = new_execution();
  tfp_tape_gradient(tape, targets, 2, given, &x, 1, result->out, result->status);
  assert_tensor(resolve(accepted(result)), F32(SHAPE(2), 41, 601));
  const handle misfits[] = {number(1), on_host(F64(SHAPE(2), 1))};
  for (int i = 0; i < 2; i++) {
    result = new_execution();
    tfp_tape_gradient(tape, targets, 1, &misfits[i], &x, 1, result->out, result->status);
    assert_error(result->status, TF_INVALID_ARGUMENT, "its value is float32 [2]");
    assert_null(result->out[0]);
  }
  assert_tensor(resolve(GRADIENT(tape, targets[0], x)), F32(SHAPE(2), 4, 6));
}

static void only_a_persistent_tape_answers_twice(void **state) {
  (void)state;
  tfp_tape *tape = new_tape(0);
  handle x = watch(tape, number(3));
  handle y = times(x, x);
  assert_error(try_gradients(tape, on_host(I32(SCALAR, 1)), HANDLES(x))->status,
               TF_INVALID_ARGUMENT, "int32");
  assert_tensor(resolve(GRADIENT(tape, y, x)), F32(SCALAR, 6));
  assert_error(try_gradients(tape, y, HANDLES(x))->status, TF_FAILED_PRECONDITION,
               "TFP_TAPE_PERSISTENT");
  TF_Status *status = test_status();
  tfp_tape_resume(tape, status);
  assert_error(status, TF_FAILED_PRECONDITION, "already");
}

static void tapes_record_backward_passes(void **state) {
  (void)state;
  for (int inner = 0; inner < 2; inner++) {
    tfp_tape *tapes[] = {new_tape(0), new_tape(0)};
    handle x = watch(tapes[0], watch(tapes[1], number(0.5)));
    handle y = EAGER("Exp", USE(times(x, x)));
    handle slope = GRADIENT(tapes[inner], y, x);
    assert_close(resolve(slope), F32(SCALAR, exp(0.25)), 1e-6);
    assert_close(resolve(GRADIENT(tapes[1 - inner], slope, x)), F32(SCALAR, 3 * exp(0.25)), 1e-6);
  }
  tfp_tape *tape = new_tape(TFP_TAPE_PERSISTENT);
  handle x = watch(tape, number(2));
  handle y = times(times(x, x), times(x, x));
  for (int expected[] = {32, 48, 48, 24}, i = 0; i < 4; i++) {
    y = GRADIENT(tape, y, x);
    assert_tensor(resolve(y), F32(SCALAR, expected[i]));
  }
}

static bool should_record(tfp_tape *tape, const handle *inputs, int count) {
  return tfp_tape_should_record(tape, inputs, count, test_status()) != 0;
}

static void it_records_what_depends_on_a_watched_value(void **state) {
  (void)state;
  tfp_tape *tape = new_tape(0);
  handle x = watch(tape, number(3));
  handle other = number(4);
  assert_true(should_record(tape, HANDLES(other, times(x, other))));
  assert_false(should_record(tape, HANDLES(other, times(other, other))));
  assert_false(should_record(tape, HANDLES(EAGER("Cast", USE(x), ATTR_TYPE("DstT", TF_INT32)))));
  assert_false(should_record(tape, HANDLES(EAGER("StopGradient", USE(x)))));
  assert_int_equal(op_count(tape), 1);
  TF_Status *status = test_status();
  tfp_tape_stop(tape, status);
  assert_false(should_record(tape, HANDLES(x)));
  handle frozen = times(x, x);
  tfp_tape_resume(tape, status);
  assert_tensor(resolve(GRADIENT(tape, times(frozen, x), x)), F32(SCALAR, 9));
  tfp_tape_watch(new_tape(0), on_host(I32(SCALAR, 1)), status);
  assert_error(status, TF_INVALID_ARGUMENT, "int32");
}

static void deleting_a_handle_unwatches_it(void **state) {
  (void)state;
  tfp_tape *tape = new_tape(0);
  handle x = watch(tape, number(3));
  /* Exp keeps its output and Sin its input. */
  handle first = loose_op("Exp", x);
  handle second = loose_op("Sin", first);
  TFE_DeleteTensorHandle(first);
  assert_int_equal(op_count(tape), 2);
  TFE_DeleteTensorHandle(second);
  assert_int_equal(op_count(tape), 0);
  /* A new handle mostly has the address of the last. */
  handle plain = number(1);
  for (int i = 0; i < 10; i++) {
    handle passing = loose_op("Neg", plain);
    assert_false(should_record(tape, HANDLES(passing)));
    TFE_DeleteTensorHandle(watch(tape, passing));
  }
}

enum { LARGE = 1 << 16 };

static void note_release(void *data, size_t length, void *released) {
  (void)length;
  free(data);
  *(bool *)released = true;
}

static handle observed_zeros(bool *released) {
  TF_Status *status = test_status();
  handle made = TFE_NewTensorHandleFromDeviceMemory(
      test_context(), cpu(0), TF_FLOAT, &(int64_t){LARGE}, 1, calloc(LARGE, sizeof(float)),
      LARGE * sizeof(float), note_release, released, status);
  assert_ok(status);
  return made;
}

static void it_keeps_only_what_gradients_need(void **state) {
  (void)state;
  static bool released[2];
  tfp_tape *tape = new_tape(0);
  const char *const ops[] = {"Neg", "Sin"};
  handle results[2];
  for (int i = 0; i < 2; i++) {
    handle x = watch(tape, observed_zeros(&released[i]));
    results[i] = loose_op(ops[i], x);
    TFE_DeleteTensorHandle(x);
  }
  assert_true(released[0]);
  assert_false(released[1]);
  TFE_DeleteTensorHandle(results[0]);
  TFE_DeleteTensorHandle(results[1]);
  handle x = watch(tape, on_host(F32(SHAPE(LARGE), 0)));
  for (int i = 0; i < 20; i++) {
    TFE_DeleteTensorHandle(loose_op("Exp", x));
  }
  assert_true(released[1]);
}

static void a_recorded_op_still_works_in_place(void **state) {
  (void)state;
  tfp_tape *tape = new_tape(0);
  handle x = watch(tape, on_host(F32(SHAPE(LARGE), 2)));
  const char *const ops[] = {"Neg", "Square"};
  for (int is_kept = 0; is_kept < 2; is_kept++) {
    handle input = loose_op("Neg", x);
    const void *elements = TFE_TensorHandleDevicePointer(input, test_status());
    TFE_Op *op = NEW_OP(ops[is_kept], USE(input), ON_DEVICE(cpu(0)));
    TFE_DeleteTensorHandle(input);
    x = accepted(execute(op));
    assert_int_equal(TFE_TensorHandleDevicePointer(x, test_status()) == elements, !is_kept);
  }
  assert_int_equal(op_count(tape), 4);
}

static handle record(const tfp_custom_gradient *gradient, handle input, handle value) {
  struct execution *result = new_execution();
  tfp_tape_record(gradient, &input, 1, &value, 1, result->out, result->status);
  return accepted(result);
}

static void pass_on_if_released(const tfp_custom_call *call, TF_Status *status) {
  if (*(bool *)call->data) {
    call->input_gradients[0] = TFE_TensorHandleCopySharingTensor(call->output_gradients[0], status);
  }
}

static void the_backward_pass_frees_values_as_it_goes(void **state) {
  (void)state;
  static bool released;
  const tfp_custom_gradient probe = {sizeof probe, "probe", pass_on_if_released, &released};
  tfp_tape *tape = new_tape(0);
  handle x = watch(tape, number(1));
  handle factor = observed_zeros(&released);
  handle y = times(record(&probe, x, x), factor);
  TFE_DeleteTensorHandle(factor);
  assert_false(released);
  assert_non_null(GRADIENT(tape, y, x));
}

static void triple_the_input(const tfp_custom_call *call, TF_Status *status) {
  handle slope = times(times(call->inputs[0], number(3)), call->output_gradients[0]);
  call->input_gradients[0] = TFE_TensorHandleCopySharingTensor(slope, status);
}

static void count_release(void *count) {
  ++*(int *)count;
}

static void a_custom_gradient_replaces_those_of_its_ops(void **state) {
  (void)state;
  static int releases;
  const tfp_custom_gradient custom = {sizeof custom, NULL, triple_the_input, &releases,
                                      count_release};
  tfp_tape *outer = new_tape(0);
  tfp_tape *inner = new_tape(0);
  handle x = watch(outer, watch(inner, number(5)));
  handle y = record(&custom, x, times(x, x));
  assert_tensor(resolve(y), F32(SCALAR, 25));
  handle slope = GRADIENT(inner, y, x);
  assert_tensor(resolve(slope), F32(SCALAR, 15));
  assert_int_equal(releases, 0);
  assert_tensor(resolve(GRADIENT(outer, slope, x)), F32(SCALAR, 3));
  assert_int_equal(releases, 1);
  record(&custom, x, x);
  assert_int_equal(releases, 2);
}

static void fail_after_a_result(const tfp_custom_call *call, TF_Status *status) {
  call->input_gradients[0] = loose_op("Neg", call->output_gradients[0]);
  TF_SetStatus(status, TF_ABORTED, "no luck");
}

static void give_a_vector(const tfp_custom_call *call, TF_Status *status) {
  call->input_gradients[0] = TFE_NewTensorHandle(F32(SHAPE(2), 1), status);
}

static void a_custom_gradient_may_fail(void **state) {
  (void)state;
  tfp_tape *tape = new_tape(TFP_TAPE_PERSISTENT);
  handle x = watch(tape, number(5));
  tfp_custom_gradient custom = {sizeof custom, "mine", fail_after_a_result};
  assert_error(try_gradients(tape, record(&custom, x, x), HANDLES(x))->status, TF_ABORTED,
               "mine: no luck");
  custom.differentiate = give_a_vector;
  assert_error(try_gradients(tape, record(&custom, x, x), HANDLES(x))->status, TF_INVALID_ARGUMENT,
               "float32 [2]");
}

static void a_variable_is_watched_through_any_handle(void **state) {
  (void)state;
  handle weight = new_variable("weight", number(3));
  handle alias = EAGER("VarHandleOp", ATTR_STRING("shared_name", "weight"),
                       ATTR_TYPE("dtype", TF_FLOAT), ATTR_SHAPE("shape", SCALAR));
  for (int by_itself = 0; by_itself < 2; by_itself++) {
    EAGER("AssignVariableOp", USE(weight), USE(number(3)));
    tfp_tape *tape = new_tape(by_itself ? TFP_TAPE_WATCH_VARIABLES : 0);
    if (!by_itself) {
      watch(tape, weight);
    }
    handle y = times(value_of(weight), value_of(EAGER("Identity", USE(alias))));
    EAGER("AssignAddVariableOp", USE(weight), USE(number(100)));
    assert_tensor(resolve(GRADIENT(tape, y, alias)), F32(SCALAR, 6));
  }
}

static handle look_up(handle table, TF_Tensor *indices) {
  return EAGER("ResourceGather", USE(table), IN(indices), ATTR_TYPE("dtype", TF_FLOAT));
}

static void an_embedding_gets_only_its_rows(void **state) {
  (void)state;
  handle table = new_variable("table", on_host(iota(TF_FLOAT, SHAPE(4, 2))));
  tfp_tape *tape = new_tape(TFP_TAPE_PERSISTENT | TFP_TAPE_WATCH_VARIABLES);
  handle y = times(look_up(table, VECTOR(3, 1)), look_up(table, I64(SHAPE(2), 1, 1)));
  TF_Tensor *dense = F32(SHAPE(4, 2), 0, 0, 10, 13, 0, 0, 2, 3);
  assert_tensor(resolve(GRADIENT(tape, y, table)), dense);
  struct execution *rows = new_execution();
  tfp_tape_sparse_gradient(tape, &y, 1, NULL, &table, 1, rows->out, rows->out + 1, rows->status);
  assert_shape(resolve(accepted(rows)), SHAPE(4, 2));
  assert_shape(resolve(rows->out[1]), SHAPE(4));
  handle sum = new_variable("sum", on_host(zeros(TF_FLOAT, SHAPE(4, 2))));
  EAGER("ResourceScatterAdd", USE(sum), USE(rows->out[1]), USE(rows->out[0]));
  assert_tensor(resolve(value_of(sum)), dense);

  handle targets[] = {y, value_of(table)};
  rows = new_execution();
  tfp_tape_sparse_gradient(tape, targets, 2, NULL, &table, 1, rows->out, rows->out + 1,
                           rows->status);
  assert_tensor(resolve(accepted(rows)), F32(SHAPE(4, 2), 1, 1, 11, 14, 1, 1, 3, 4));
  assert_null(rows->out[1]);
}

static void an_op_without_a_gradient_is_named(void **state) {
  (void)state;
  tfp_tape *tape = new_tape(TFP_TAPE_PERSISTENT);
  handle x = watch(tape, on_host(F32(SHAPE(2), 1, 2)));
  handle w = watch(tape, on_host(F32(SHAPE(2), 1, 2)));
  handle y = times(EAGER("ProbeScale", USE(x), USE(number(2))), w);
  assert_error(try_gradients(tape, y, HANDLES(x))->status, TF_NOT_FOUND, "ProbeScale");
  assert_tensor(resolve(GRADIENT(tape, y, w)), F32(SHAPE(2), 2, 4));
  y = EAGER("PreventGradient", USE(x), ATTR_STRING("message", "not here"));
  assert_contains(TF_Message(try_gradients(tape, y, HANDLES(x))->status), "not here");
}

static void gradients_follow_copies(void **state) {
  (void)state;
  use_cpus(2);
  tfp_tape *tape = new_tape(0);
  handle x = watch(tape, number(3));
  handle same = own_handle(TFE_TensorHandleCopyToDevice(x, test_context(), cpu(0), test_status()));
  handle moved = own_handle(TFE_TensorHandleCopyToDevice(x, test_context(), cpu(1), test_status()));
  handle y = times(EAGER("Square", USE(moved), ON_DEVICE(cpu(1))), same);
  handle *gradients = GRADIENTS(tape, y, x, moved, same);
  assert_tensor(resolve(gradients[0]), F32(SCALAR, 27));
  assert_tensor(resolve(gradients[2]), F32(SCALAR, 9));
  assert_string_equal(device_of(gradients[0]), cpu(0));
  assert_string_equal(device_of(gradients[1]), cpu(1));
}

static void a_failure_in_the_background_fails_the_gradient(void **state) {
  (void)state;
  tfp_tape *tape = new_tape(0);
  handle x = watch(tape, on_host(F32(SHAPE(2), 1)));
  struct execution *failed = execute(NEW_OP("GatherV2", USE(x), IN(VECTOR(9)), IN(I32(SCALAR, 0))));
  assert_error(try_gradients(tape, accepted(failed), HANDLES(x))->status, TF_INVALID_ARGUMENT, "9");
  wait_for_context();
}

struct visit {
  TFE_Context *context;
  tfp_tape *tape;
  handle input;
  TF_Status *status;
};

static void *run_an_op_and_stop(void *argument) {
  struct visit *visit = argument;
  TFE_Op *op = TFE_NewOp(visit->context, "Neg", visit->status);
  TFE_OpAddInput(op, visit->input, visit->status);
  TFE_Execute(op, &visit->input, &(int){1}, visit->status);
  TFE_DeleteOp(op);
  tfp_tape_stop(visit->tape, visit->status);
  return NULL;
}

static void *delete_the_tape(void *argument) {
  tfp_tape_delete(((struct visit *)argument)->tape);
  return NULL;
}

static void on_another_thread(void *(*work)(void *), struct visit *visit) {
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, work, visit), 0);
  pthread_join(thread, NULL);
}

static void a_tape_belongs_to_its_thread(void **state) {
  (void)state;
  static int releases;
  struct visit visit = {test_context(), .status = test_status()};
  visit.tape = tfp_tape_new(visit.context, 0, visit.status);
  handle x = visit.input = watch(visit.tape, number(1));
  on_another_thread(run_an_op_and_stop, &visit);
  assert_error(visit.status, TF_FAILED_PRECONDITION, "another thread");
  assert_false(should_record(visit.tape, HANDLES(own_handle(visit.input))));
  const tfp_custom_gradient custom = {sizeof custom, NULL, triple_the_input, &releases,
                                      count_release};
  record(&custom, x, x);
  on_another_thread(delete_the_tape, &visit);
  times(x, x);
  assert_int_equal(releases, 1);
}

static void a_tape_may_be_deleted_after_its_context(void **state) {
  (void)state;
  static bool released;
  TF_Status *status = test_status();
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_Context *context = TFE_NewContext(options, status);
  TFE_DeleteContextOptions(options);
  tfp_tape *tape = tfp_tape_new(context, 0, status);
  handle x = watch(tape, observed_zeros(&released));
  TFE_Op *op = TFE_NewOp(context, "Sin", status);
  TFE_OpAddInput(op, x, status);
  TFE_DeleteTensorHandle(x);
  TFE_Execute(op, &x, &(int){1}, status);
  own_handle(x);
  TFE_DeleteOp(op);
  TFE_DeleteContext(context);
  assert_false(released);
  tfp_tape_delete(tape);
  assert_true(released);
}

static void bad_arguments_get_a_status(void **state) {
  (void)state;
  TF_Status *status = test_status();
  assert_null(tfp_tape_new(NULL, 0, status));
  assert_error(status, TF_INVALID_ARGUMENT, "context");
  assert_null(tfp_tape_new(test_context(), 64, status));
  assert_error(status, TF_INVALID_ARGUMENT, "0x40");
  tfp_tape_delete(NULL);
  tfp_tape *tape = new_tape(0);
  handle x = watch(tape, number(1));
  assert_error(try_gradients(NULL, x, HANDLES(x))->status, TF_INVALID_ARGUMENT, "tape");
  assert_error(try_gradients(tape, NULL, HANDLES(x))->status, TF_INVALID_ARGUMENT, "target 0");
  assert_error(try_gradients(tape, x, HANDLES(x, NULL))->status, TF_INVALID_ARGUMENT, "source 1");
  assert_error(try_gradients(tape, x, &x, -1)->status, TF_INVALID_ARGUMENT, "-1");
  handle output = x;
  tfp_tape_record(&(tfp_custom_gradient){0}, &x, 1, &x, 1, &output, status);
  assert_error(status, TF_INVALID_ARGUMENT, "struct_size");
  assert_null(output);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SYNC_AND_ASYNC(gradients_add_up_over_every_use),
      TEST(given_gradients_weigh_the_targets),
      TEST(only_a_persistent_tape_answers_twice),
      SYNC_AND_ASYNC(tapes_record_backward_passes),
      TEST(it_records_what_depends_on_a_watched_value),
      TEST(deleting_a_handle_unwatches_it),
      TEST(it_keeps_only_what_gradients_need),
      TEST(a_recorded_op_still_works_in_place),
      TEST(the_backward_pass_frees_values_as_it_goes),
      TEST(a_custom_gradient_replaces_those_of_its_ops),
      TEST(a_custom_gradient_may_fail),
      SYNC_AND_ASYNC(a_variable_is_watched_through_any_handle),
      TEST(an_embedding_gets_only_its_rows),
      TEST(an_op_without_a_gradient_is_named),
      TEST(gradients_follow_copies),
      IN_MODE(a_failure_in_the_background_fails_the_gradient, "", ASYNC_EXECUTOR),
      TEST(a_tape_belongs_to_its_thread),
      TEST(a_tape_may_be_deleted_after_its_context),
      TEST(bad_arguments_get_a_status),
  };
  return RUN_WITH_PROBE(tests);
}
