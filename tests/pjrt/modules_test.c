/* XlaCallModule in graphs and exported models, on the real library. */
#include "exec/builders.h"
#include "model/fixtures.h"
#include "pjrt/xla.h"
#include "support/callers.h"
#include "support/heap.h"

enum { CACHE_SIZE = 4 };

#define CALL(text, dtype, shape, ...)                                                              \
  OP("XlaCallModule", LIST(__VA_ARGS__), MODULE(text, dtype, shape))

static void delete_session(void *session) {
  TF_Status *status = TF_NewStatus();
  TF_DeleteSession(session, status);
  TF_DeleteStatus(status);
}

static void check_in_session(const tfp_model *model, const char *name) {
  TF_Status *status = test_status();
  new_graph();
  TF_Session *session =
      TF_LoadSessionFromSavedModel(test_session_options(1), NULL, fixture(name),
                                   (const char *[]){"serve"}, 1, test_graph(), NULL, status);
  assert_ok(status);
  test_defer(delete_session, session);
  const tfp_signature *signature = tfp_model_signature(model, NULL, status);
  struct recorded_case recorded = read_case(model, name, 0);
  TF_Output input = named_output(test_graph(), signature->inputs[0]->graph_name);
  TF_Output fetches[MAX_PORTS];
  TF_Tensor *outputs[MAX_PORTS];
  for (int i = 0; i < recorded.output_count; i++) {
    fetches[i] = named_output(test_graph(), signature->outputs[i]->graph_name);
  }
  TF_SessionRun(session, NULL, &input, recorded.inputs, 1, fetches, outputs, recorded.output_count,
                NULL, 0, NULL, status);
  assert_ok(status);
  check_outputs(outputs, &recorded);
}

static void exports_give_jax_answers_and_compile_once(void **state) {
  (void)state;
  const char *const names[] = {"jax_mlp", "jax_convnet", "jax_transformer"};
  for (size_t i = 0; i < 3; i++) {
    count_compilations();
    tfp_model *model = open_model(enlarged_copy(names[i]), 1);
    for (int run = 0; run < 4; run++) {
      check_case(model, names[i], run % 2);
    }
    check_in_session(model, names[i]);
    assert_int_equal(count_compilations(), 1);
  }
}

static void a_module_for_several_platforms_takes_this_one(void **state) {
  (void)state;
  check_case(open_model(fixture("jax_platforms"), 1), "jax_platforms", 0);
  const char *wide_index = module_text("%i: tensor<i64>, %a: tensor<i64>",
                                       "%r = stablehlo.add %i, %a : tensor<i64>", "i64");
  CHECK_OP(I64(SCALAR, 12), "XlaCallModule", LIST(IN(I64(SCALAR, 10))),
           MODULE(wide_index, TF_INT64, SCALAR), ATTR_STRINGS("platforms", "TPU", "CUDA", "CPU"));
  CHECK_OP(I64(SCALAR, 10), "XlaCallModule", LIST(IN(I64(SCALAR, 10))),
           MODULE(wide_index, TF_INT64, SCALAR), ATTR_STRINGS("platforms", "TPU", "CUDA"),
           ATTR_STRINGS("disabled_checks", "platform"));
  CHECK_OP_FAILS(TF_NOT_FOUND, "the module is for [TPU, CUDA]", "XlaCallModule",
                 LIST(IN(I64(SCALAR, 10))), MODULE(wide_index, TF_INT64, SCALAR),
                 ATTR_STRINGS("platforms", "TPU", "CUDA"));
}

static void a_polymorphic_export_is_told_how_to_fix_its_shapes(void **state) {
  (void)state;
  tfp_model *model = open_model(fixture("jax_any_batch"), 1);
  struct recorded_case recorded = read_case(model, "jax_any_batch", 0);
  TF_Status *status = try_case(model, &recorded);
  assert_contains(TF_Message(status), "give jax2tf.convert no polymorphic_shapes");
}

static void every_type_goes_in_and_comes_out(void **state) {
  (void)state;
  const struct {
    TF_DataType dtype;
    const char *name;
  } types[] = {{TF_INT8, "i8"},   {TF_INT16, "i16"},     {TF_INT32, "i32"},   {TF_INT64, "i64"},
               {TF_UINT8, "ui8"}, {TF_UINT16, "ui16"},   {TF_UINT32, "ui32"}, {TF_UINT64, "ui64"},
               {TF_HALF, "f16"},  {TF_BFLOAT16, "bf16"}, {TF_FLOAT, "f32"},   {TF_DOUBLE, "f64"}};
  for (size_t i = 0; i < sizeof types / sizeof types[0]; i++) {
    TF_DataType dtype = types[i].dtype;
    test_case("%s", types[i].name);
    CHECK_OP(VALUES(dtype, SHAPE(2), 7, 13), "XlaCallModule",
             LIST(IN(VALUES(dtype, SHAPE(2), 2, 3)), IN(VALUES(dtype, SHAPE(2), 3, 4))),
             MODULE(square_plus(test_format("2x%s", types[i].name)), dtype, SHAPE(2)));
  }
  for (int wide = 0; wide < 2; wide++) {
    TF_DataType dtype = wide ? TF_COMPLEX128 : TF_COMPLEX64;
    CHECK_OP(VALUES(dtype, SCALAR, -2, 5), "XlaCallModule",
             LIST(IN(VALUES(dtype, SCALAR, 1, 2)), IN(VALUES(dtype, SCALAR, 1, 1))),
             MODULE(square_plus(wide ? "complex<f64>" : "complex<f32>"), dtype, SCALAR));
  }
  CHECK_OP(BOOLS(SHAPE(3), 0, 1, 1), "XlaCallModule",
           LIST(IN(BOOLS(SHAPE(3), 0, 1, 0)), IN(BOOLS(SHAPE(3), 0, 0, 1))),
           MODULE(square_plus("3xi1"), TF_BOOL, SHAPE(3)));
}

static void tensors_may_be_empty(void **state) {
  (void)state;
  TF_Tensor *empty = zeros(TF_FLOAT, SHAPE(2, 0));
  CHECK_OP(empty, "XlaCallModule", LIST(IN(empty), IN(empty)),
           MODULE(square_plus("2x0xf32"), TF_FLOAT, SHAPE(2, 0)));
  const char *join = module_text("%a: tensor<0xf32>, %b: tensor<2xf32>",
                                 "%r = stablehlo.concatenate %a, %b, dim = 0 : (tensor<0xf32>, "
                                 "tensor<2xf32>) -> tensor<2xf32>",
                                 "2xf32");
  CHECK_OP(F32(SHAPE(2), 1, 2), "XlaCallModule",
           LIST(IN(zeros(TF_FLOAT, SHAPE(0))), IN(F32(SHAPE(2), 1, 2))),
           MODULE(join, TF_FLOAT, SHAPE(2)));
}

static void what_does_not_fit_the_module_is_refused(void **state) {
  (void)state;
  const char *module = square_plus("2x3xf32");
  TF_Tensor *fitting = iota(TF_FLOAT, SHAPE(2, 3));
  TF_Tensor *const misfits[] = {iota(TF_FLOAT, SHAPE(3, 2)), iota(TF_INT32, SHAPE(2, 3))};
  for (size_t i = 0; i < 2; i++) {
    TF_Status *status = TRY_OP("XlaCallModule", LIST(IN(fitting), IN(misfits[i])),
                               MODULE(module, TF_FLOAT, SHAPE(2, 3)))
                            .status;
    assert_contains(TF_Message(status), "cannot compile the module for these inputs");
    assert_contains(TF_Message(status), i == 0 ? "f32[3,2]" : "s32[2,3]");
  }
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "cannot compile", "XlaCallModule", LIST(IN(fitting)),
                 MODULE(module, TF_FLOAT, SHAPE(2, 3)));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "should have shape [6]", "XlaCallModule",
                 LIST(IN(fitting), IN(fitting)), MODULE(module, TF_FLOAT, SHAPE(6)));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "should be int32", "XlaCallModule",
                 LIST(IN(fitting), IN(fitting)), MODULE(module, TF_INT32, SHAPE(2, 3)));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "has 1 results", "XlaCallModule",
                 LIST(IN(fitting), IN(fitting)), ATTR_INT("version", 9),
                 ATTR_STRING("module", module), ATTR_TYPES("Tout", TF_FLOAT, TF_FLOAT),
                 ATTR_SHAPES("Sout", ANY_SHAPE, ANY_SHAPE));
  CHECK_OP_FAILS(TF_UNIMPLEMENTED, "no buffers of string", "XlaCallModule",
                 LIST(IN(STRINGS(SCALAR, "a"))), MODULE(module, TF_FLOAT, SCALAR));
  CHECK_OP_FAILS(TF_UNIMPLEMENTED, "ordered effects", "XlaCallModule", LIST(IN(fitting)),
                 MODULE(module, TF_FLOAT, SCALAR), ATTR_BOOL("has_token_input_output", true));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "calling convention 11", "XlaCallModule", LIST(IN(fitting)),
                 ATTR_INT("version", 11), ATTR_STRING("module", module),
                 ATTR_TYPES("Tout", TF_FLOAT), ATTR_SHAPES("Sout", SCALAR));
}

static void a_compile_error_has_the_librarys_words(void **state) {
  (void)state;
  const char *module =
      module_text("%a: tensor<f32>", "%r = stablehlo.levitate %a : tensor<f32>", "f32");
  TF_Status *status =
      TRY_OP("XlaCallModule", LIST(IN(F32(SCALAR, 1))), MODULE(module, TF_FLOAT, SCALAR)).status;
  assert_contains(TF_Message(status), "stablehlo.levitate");
}

static void values_stay_on_the_device_between_modules(void **state) {
  (void)state;
  const char *module = square_plus("2xf32");
  TF_Output x = OP("Neg", FED(F32(SHAPE(2), -1, -2)));
  TF_Output once = CALL(module, TF_FLOAT, SHAPE(2), IN(x), IN(x));
  TF_Output twice = CALL(module, TF_FLOAT, SHAPE(2), IN(once), IN(x));
  TF_Output y = OP("Neg", IN(twice));
  assert_tensor(fetch(y), F32(SHAPE(2), -5, -38));
  assert_int_equal(count_steps(y, "_CopyToArray"), 1);
  assert_int_equal(count_steps(y, "_CopyFromArray"), 1);
  /* Neg may work in place only on what the device has finished with. */
  TF_Tensor **both = FETCH_ALL(OP("Neg", IN(once)), twice, once);
  assert_tensor(both[0], F32(SHAPE(2), -2, -6));
  assert_tensor(both[1], F32(SHAPE(2), 5, 38));
  assert_tensor(both[2], F32(SHAPE(2), 2, 6));
}

static void a_loop_carries_a_value_on_the_device(void **state) {
  (void)state;
  TF_Output left = placeholder(TF_INT32, SCALAR);
  TF_Output value = placeholder(TF_FLOAT, SHAPE(2));
  finish_function("more", PORTS(left, value),
                  PORTS(OP("Greater", IN(left), CONSTANT(I32(SCALAR, 0)))));
  left = placeholder(TF_INT32, SCALAR);
  value = placeholder(TF_FLOAT, SHAPE(2));
  finish_function(
      "step", PORTS(left, value),
      PORTS(OP("Sub", IN(left), CONSTANT(I32(SCALAR, 1))),
            CALL(square_plus("2xf32"), TF_FLOAT, SHAPE(2), IN(value), CONSTANT(F32(SHAPE(2), 1)))));
  TF_Output count = fed(I32(SCALAR, 3));
  TF_Tensor *start = F32(SHAPE(2), 0, 1);
  TF_Output y = nth_output(OP("While", LIST(IN(count), FED(start)), ATTR_FUNCTION("cond", "more"),
                              ATTR_FUNCTION("body", "step")),
                           1);
  assert_tensor(fetch(y), F32(SHAPE(2), 5, 26));
  /* The result is then the feed's own array, and must still be a copy. */
  feed(count, I32(SCALAR, 0));
  TF_Tensor *unchanged = fetch(y);
  assert_tensor(unchanged, start);
  assert_ptr_not_equal(TF_TensorData(unchanged), TF_TensorData(start));
  assert_tensor(fetch(OP("Neg", IN(y))), F32(SHAPE(2), 0, -1));
  assert_tensor(start, F32(SHAPE(2), 0, 1));
}

static void no_input_is_donated(void **state) {
  (void)state;
  const char *module = module_text("%a: tensor<64xf32> {tf.aliasing_output = 0 : i32}",
                                   "%r = stablehlo.negate %a : tensor<64xf32>", "64xf32");
  TF_Output first = CALL(module, TF_FLOAT, SHAPE(64), FED(F32(SHAPE(64), 2)));
  TF_Output second = CALL(module, TF_FLOAT, SHAPE(64), IN(first));
  for (int run = 0; run < 2; run++) {
    TF_Tensor **both = FETCH_ALL(first, second);
    assert_tensor(both[0], F32(SHAPE(64), -2));
    assert_tensor(both[1], F32(SHAPE(64), 2));
  }
}

static void an_assigned_weight_takes_effect(void **state) {
  (void)state;
  TF_Output weight = variable("weight", TF_FLOAT, SHAPE(2));
  TF_Output y = CALL(square_plus("2xf32"), TF_FLOAT, SHAPE(2), FED(F32(SHAPE(2), 2)),
                     IN(read_variable(weight, TF_FLOAT)));
  for (int value = 0; value < 6; value++) {
    RUN_TARGETS(assign(weight, constant(F32(SHAPE(2), value))));
    assert_tensor(fetch(y), F32(SHAPE(2), 4 + value));
  }
}

static int compilations_for_size(int size) {
  new_graph();
  count_compilations();
  TF_Output x = fed(F32(SHAPE(size), 2));
  TF_Output y = CALL(square_plus(test_format("%dxf32", size)), TF_FLOAT, SHAPE(size), IN(x), IN(x));
  assert_tensor(fetch(y), F32(SHAPE(size), 6));
  return count_compilations();
}

static void the_cache_keeps_what_was_used_last(void **state) {
  (void)state;
  for (int i = 0; i < CACHE_SIZE; i++) {
    assert_int_equal(compilations_for_size(100 + i), 1);
  }
  assert_int_equal(compilations_for_size(100), 0);
  assert_int_equal(compilations_for_size(200), 1);
  assert_int_equal(compilations_for_size(100), 0);
  assert_int_equal(compilations_for_size(101), 1);
}

static void concurrent_runs_share_one_compilation(void **state) {
  (void)state;
  static struct caller callers[CALLERS];
  TF_Output x = placeholder(TF_FLOAT, SHAPE(5000));
  TF_Output y = CALL(square_plus("5000xf32"), TF_FLOAT, SHAPE(5000), IN(x), IN(x));
  count_compilations();
  for (int i = 0; i < CALLERS; i++) {
    callers[i] = (struct caller){.session = test_session(),
                                 .x = x,
                                 .y = y,
                                 .input = F32(SHAPE(5000), i),
                                 .status = test_status()};
  }
  for (int i = 0; i < CALLERS; i++) {
    assert_int_equal(pthread_create(&callers[i].thread, NULL, call_repeatedly, &callers[i]), 0);
  }
  for (int i = 0; i < CALLERS; i++) {
    pthread_join(callers[i].thread, NULL);
  }
  for (int i = 0; i < CALLERS; i++) {
    assert_ok(callers[i].status);
    for (int run = 0; run < RUNS_EACH; run++) {
      assert_tensor(test_own(callers[i].outputs[run]), F32(SHAPE(5000), i * i + i));
    }
  }
  assert_int_equal(count_compilations(), 1);
}

static size_t heap_after_runs(tfp_model *model, const struct recorded_case *recorded, int runs) {
  TF_Status *status = test_status();
  for (int run = 0; run < runs; run++) {
    TF_Tensor *output = NULL;
    tfp_model_run(model, NULL, NULL, recorded->inputs, 1, NULL, &output, 1, status);
    assert_ok(status);
    TF_DeleteTensor(output);
  }
  return heap_bytes();
}

static void memory_is_flat(void **state) {
  (void)state;
  enum { RUNS = 10000, SMALLEST_ALLOCATION = 32 };
  if (heap_bytes() == 0) {
    skip();
  }
  tfp_model *model = open_model(fixture("jax_transformer"), 1);
  struct recorded_case recorded = read_case(model, "jax_transformer", 0);
  size_t before = heap_after_runs(model, &recorded, RUNS / 5);
  size_t after = heap_after_runs(model, &recorded, RUNS);
  /* The caches of the library's threads swing by about half of this. */
  assert_in_range(after, 0, before + (size_t)RUNS * SMALLEST_ALLOCATION - 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(exports_give_jax_answers_and_compile_once),
      TEST(a_module_for_several_platforms_takes_this_one),
      TEST(a_polymorphic_export_is_told_how_to_fix_its_shapes),
      TEST(every_type_goes_in_and_comes_out),
      TEST(tensors_may_be_empty),
      TEST(what_does_not_fit_the_module_is_refused),
      TEST(a_compile_error_has_the_librarys_words),
      TEST(values_stay_on_the_device_between_modules),
      TEST(a_loop_carries_a_value_on_the_device),
      TEST(no_input_is_donated),
      TEST(an_assigned_weight_takes_effect),
      TEST(the_cache_keeps_what_was_used_last),
      TEST(concurrent_runs_share_one_compilation),
      TEST(memory_is_flat),
  };
  return enable_pjrt(NULL, test_format("cache_size = %d\n", CACHE_SIZE))
             ? cmocka_run_group_tests(tests, NULL, NULL)
             : SKIPPED;
}
