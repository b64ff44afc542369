/* The trace device, alone and nested with a parallel device. */
#include "parallel/ops.h"

#include <jansson.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *trace_file(void) {
  return path_in(temp_folder(), "a trace.json");
}

static const char *add_trace(const char *child, const char *file) {
  return add_device("TRACE", test_format("devices = %s\nfile = %s", child, file));
}

static void delete_json(void *json) {
  json_decref(json);
}

static json_t *events_in(const char *file) {
  json_error_t error;
  json_t *trace = json_load_file(file, 0, &error);
  if (trace == NULL) {
    test_fail("%s: %s", file, error.text);
  }
  return json_object_get(test_defer(delete_json, trace), "traceEvents");
}

static const char *text_at(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text == NULL ? "" : text;
}

static const char *argument(const json_t *event, const char *key) {
  return text_at(json_object_get(event, "args"), key);
}

static double number_at(const json_t *event, const char *key) {
  assert_true(json_is_number(json_object_get(event, key)));
  return json_number_value(json_object_get(event, key));
}

/* The one event of that name on that child. */
static json_t *find_event(const json_t *events, const char *name, const char *child) {
  json_t *found = NULL;
  for (size_t i = 0; i < json_array_size(events); i++) {
    json_t *event = json_array_get(events, i);
    if (strcmp(text_at(event, "name"), name) == 0 &&
        strcmp(argument(event, "device"), child) == 0) {
      assert_null(found);
      found = event;
    }
  }
  if (found == NULL) {
    test_fail("the trace has no %s on %s", name, child);
  }
  return found;
}

static void it_passes_everything_on_and_records_it(void **state) {
  (void)state;
  TF_Output arg = placeholder(TF_FLOAT, ANY_SHAPE);
  add_function("twice", PORTS(arg), PORTS(OP("AddV2", IN(arg), IN(arg))));
  const char *file = trace_file();
  const char *device = add_trace("CPU:1", file);
  assert_int_equal(json_array_size(events_in(file)), 0);

  handle x = EAGER("Neg", IN(F32(SHAPE(2), 1, 2)), ON_DEVICE(device));
  handle y = EAGER("twice", USE(EAGER("Mul", USE(x), IN(F32(SCALAR, 3)))));
  assert_string_equal(device_of(y), device);
  assert_int_equal(TFE_TensorHandleDim(y, 0, test_status()), 2);
  assert_tensor(resolve(value_of(new_variable("v", y))), F32(SHAPE(2), -6, -12));
  handle copy = own_handle(
      TFE_TensorHandleCopyToDevice(on_host(F32(SCALAR, 4)), test_context(), device, test_status()));
  assert_string_equal(device_of(copy), device);
  assert_tensor(resolve(EAGER("Sqrt", USE(copy), ON_DEVICE(cpu(0)))), F32(SCALAR, 2));

  assert_ok(wait_for_context());
  json_t *events = events_in(file);
  static const char *const names[] = {
      "Neg", "Mul", "twice", "VarHandleOp", "AssignVariableOp", "ReadVariableOp"};
  assert_int_equal(json_array_size(events), 6);
  double previous_start = 0;
  for (int i = 0; i < 6; i++) {
    json_t *event = find_event(events, names[i], "CPU:1");
    assert_string_equal(text_at(event, "ph"), "X");
    assert_string_equal(text_at(event, "cat"), "TRACE:0");
    assert_int_equal(number_at(event, "pid"), getpid());
    assert_true(number_at(event, "ts") >= previous_start && number_at(event, "dur") >= 0);
    previous_start = number_at(event, "ts");
  }
}

static void a_failure_is_recorded_as_text(void **state) {
  (void)state;
  const char *file = trace_file();
  const char *device = add_trace("CPU:0", file);
  static const char *const texts[][2] = {{"\"q\" \\ \n\t caf\xc3\xa9", "\"q\" \\ \n\t caf\xc3\xa9"},
                                         {"no \xff UTF-8", "no \xef\xbf\xbd UTF-8"}};
  for (size_t i = 0; i < 2; i++) {
    assert_error(
        FAILURE_OF("Recv", ATTR_TYPE("tensor_type", TF_FLOAT), ATTR_STRING("tensor_name", "x"),
                   ATTR_STRING("send_device", texts[i][0]), ATTR_STRING("recv_device", "CPU:0"),
                   ATTR_INT("send_device_incarnation", 1), ON_DEVICE(device)),
        TF_INVALID_ARGUMENT, texts[i][0]);
    assert_contains(argument(json_array_get(events_in(file), i), "error"), texts[i][1]);
  }
}

static void bad_settings_are_refused(void **state) {
  (void)state;
  TF_Status *status = test_status();
  tfp_context_add_device(test_context(), "TRACE", "devices = CPU:0, CPU:1", status);
  assert_error(status, TF_INVALID_ARGUMENT, "wraps one device");
  tfp_context_add_device(test_context(), "TRACE",
                         test_format("devices = CPU:0\nfile = %s/absent/t.json", temp_folder()),
                         status);
  assert_error(status, TF_NOT_FOUND, "cannot write the trace");
  tfp_pack(test_context(), add_trace("CPU:0", trace_file()), (handle[]){on_host(F32(SCALAR, 1))}, 1,
           status);
  assert_error(status, TF_UNIMPLEMENTED, "no components");
}

static void check_sums(const char *device) {
  add_guarded_sum(2);
  handle x =
      EAGER("TPUReplicatedInput", LIST(IN(F32(SCALAR, 1)), IN(F32(SCALAR, 2))), ON_DEVICE(device));
  for (int i = 0; i < 2; i++) {
    assert_error(FAILURE_OF("guarded_sum", USE(x), USE(only_on(device, i))), TF_INVALID_ARGUMENT,
                 INJECTED_FAILURE);
  }
  handle y = EAGER("CollectiveReduce", USE(EAGER("Square", USE(x))), SUM_OF(2));
  assert_string_equal(device_of(y), device);
  assert_components(value_of(new_variable("v", y)), F32(SCALAR, 5), F32(SCALAR, 5));
  TF_Status *status = test_status();
  TFE_TensorHandleResolve(y, status);
  assert_error(status, TF_UNIMPLEMENTED, "tfp_unpack");
  tfp_pack(test_context(), device, (handle[]){y, y}, 2, status);
  assert_error(status, TF_INVALID_ARGUMENT, "already");
  assert_ok(wait_for_context());
}

static void it_wraps_a_parallel_device(void **state) {
  (void)state;
  const char *file = trace_file();
  check_sums(add_trace(add_parallel("CPU:0, CPU:1"), file));
  find_event(events_in(file), "Square", "PARALLEL:0");
  find_event(events_in(file), "CollectiveReduce", "PARALLEL:0");
}

static void a_parallel_device_wraps_it(void **state) {
  (void)state;
  const char *file = trace_file();
  const char *first = add_trace("CPU:0", file);
  check_sums(add_parallel(test_format("%s, %s", first, add_trace("CPU:1", file))));
  json_t *a = find_event(events_in(file), "CollectiveReduce", "CPU:0");
  json_t *b = find_event(events_in(file), "CollectiveReduce", "CPU:1");
  /* Neither member can end before the other has started. */
  assert_true(number_at(a, "tid") != number_at(b, "tid"));
  assert_true(number_at(a, "ts") <= number_at(b, "ts") + number_at(b, "dur"));
  assert_true(number_at(b, "ts") <= number_at(a, "ts") + number_at(a, "dur"));
}

/* The test program again, as a client that never deletes its context. */
static int run_and_leave(const char *file) {
  EAGER("Neg", IN(F32(SCALAR, 1)), ON_DEVICE(add_trace("CPU:0", file)));
  return 0;
}

static void the_file_is_complete_when_the_process_exits(void **state) {
  (void)state;
  const char *file = trace_file();
  pid_t child = 0;
  char *arguments[] = {"trace_test", (char *)file, NULL};
  assert_int_equal(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ), 0);
  int outcome = -1;
  waitpid(child, &outcome, 0);
  assert_int_equal(outcome, 0);
  find_event(events_in(file), "Neg", "CPU:0");
}

int main(int argc, char **argv) {
  use_config("trace.conf");
  if (argc > 1) {
    return run_and_leave(argv[1]);
  }
  const struct CMUnitTest tests[] = {
      TEST(it_passes_everything_on_and_records_it),
      TEST(a_failure_is_recorded_as_text),
      TEST(bad_settings_are_refused),
      IN_EVERY_MODE(it_wraps_a_parallel_device),
      IN_EVERY_MODE(a_parallel_device_wraps_it),
      TEST(the_file_is_complete_when_the_process_exits),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
