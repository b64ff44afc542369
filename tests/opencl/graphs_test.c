/* Placement, fusion, memory and faults, in graphs. `tfplug conform` covers single ops. */
#include "model/fixtures.h"
#include "opencl/pocl.h"
#include "support/callers.h"

#define THERE ON_DEVICE(OPENCL_0)

static const char *const places[] = {"/device:CPU:0", OPENCL_0};

static TF_Tensor *noise(struct dims shape) {
  return random_tensor(TF_FLOAT, shape, -1, 1);
}

/* activation(product * scale + bias + residual), with a residual that may broadcast. */
static TF_Output add_tail(TF_Output product, int64_t columns, TF_Tensor *residual,
                          const char *activation, const char *device) {
  struct dims any = {TF_NumDims(residual), {-1, -1, -1, -1}};
  any.size[any.rank - 1] = columns;
  TF_Output other = placeholder(TF_FLOAT, any);
  feed(other, residual);
  TF_Output y = OP("Mul", IN(product), CONSTANT(noise(SHAPE(columns))), ON_DEVICE(device));
  y = OP("AddV2", IN(y), CONSTANT(noise(SHAPE(columns))), ON_DEVICE(device));
  return OP(activation, IN(OP("AddV2", IN(y), IN(other), ON_DEVICE(device))), ON_DEVICE(device));
}

static TF_Output random_convolution(int kind, const char *device) {
  int64_t groups = random_int(1, 2);
  int64_t narrow = random_int(1, 3);
  int64_t wide = groups * random_int(2, 3);
  int64_t stride = random_int(1, 2);
  int64_t side = 2 * stride;
  TF_Tensor *filter =
      noise(SHAPE(random_int(1, 3), random_int(1, 3), kind == 1 ? groups * narrow : narrow, wide));
  struct node_part strides = ATTR_INTS("strides", 1, stride, stride, 1);
  struct node_part same = ATTR_STRING("padding", "SAME");
  if (kind == 2) {
    return OP("Conv2DBackpropInput", CONSTANT(VECTOR(2, side, side, groups * narrow)),
              CONSTANT(filter), FED(noise(SHAPE(2, 2, 2, wide))), strides, same, ON_DEVICE(device));
  }
  return OP(kind == 0 ? "Conv2D" : "DepthwiseConv2dNative",
            FED(noise(SHAPE(2, side, side, groups * narrow))), CONSTANT(filter), strides, same,
            ON_DEVICE(device));
}

static void fused_convolutions_agree_with_the_cpu(void **state) {
  (void)state;
  static const char *const activations[] = {"Relu", "Relu6", "LeakyRelu", "Sigmoid", "Tanh"};
  for (int seed = 0; seed < 30; seed++) {
    test_case("seed %d", seed);
    new_graph();
    TF_Output results[2];
    for (int i = 0; i < 2; i++) {
      random_seed((uint64_t)seed);
      TF_Output product = random_convolution(seed % 3, places[i]);
      struct dims shape = static_shape(product);
      shape.size[0] = random_int(1, 2);
      results[i] = add_tail(product, shape.size[3], noise(shape), activations[seed % 5], places[i]);
    }
    assert_close(fetch(results[1]), fetch(results[0]), 1e-5);
    assert_int_equal(count_steps(results[1], "AddV2"), 0);
  }
}

static void fused_products_agree_with_the_cpu(void **state) {
  (void)state;
  static const char *const equations[] = {"abc,cd->abd", "abc,cd->bad", "acb,dc->abd",
                                          "cab,cd->bad"};
  for (int seed = 0; seed < 8; seed++) {
    test_case("seed %d", seed);
    new_graph();
    TF_Output results[2];
    for (int i = 0; i < 2; i++) {
      random_seed((uint64_t)seed);
      TF_Output product =
          OP("Einsum", LIST(FED(noise(SHAPE(3, 3, 3))), CONSTANT(noise(SHAPE(3, 3)))),
             ATTR_STRING("equation", equations[seed % 4]), ON_DEVICE(places[i]));
      results[i] = add_tail(product, 3, noise(SHAPE(3, seed < 4 ? 3 : 1, 3)), "Tanh", places[i]);
    }
    assert_close(fetch(results[1]), fetch(results[0]), 1e-5);
    assert_int_equal(count_steps(results[1], "_FusedProduct"), 1);
  }
}

static void a_residual_may_stretch_the_product(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1, 2));
  TF_Output residual = placeholder(TF_FLOAT, SHAPE(-1, 2));
  feed(x, F32(SHAPE(1, 2), 1, 2));
  feed(residual, F32(SHAPE(2, 2), 1, -20, -8, 3));
  TF_Output product = OP("MatMul", IN(x), CONSTANT(F32(SHAPE(2, 2), 1, 2, 3, 4)), THERE);
  TF_Output y = OP("Relu", IN(OP("AddV2", IN(product), IN(residual), THERE)), THERE);
  assert_tensor(fetch(y), F32(SHAPE(2, 2), 8, 0, 0, 13));
  assert_int_equal(count_steps(y, "AddV2"), 0);
}

static void an_empty_ellipsis_still_bounds_the_columns(void **state) {
  (void)state;
  TF_Output y =
      OP("Einsum", LIST(FED(F32(SHAPE(1), 2)), CONSTANT(F32(SHAPE(1, 3, 2), 1, 2, 3, 4, 5, 6))),
         ATTR_STRING("equation", "...a,abc->b...c"), THERE);
  y = OP("Mul", IN(y), CONSTANT(F32(SHAPE(2), 10, 100)), THERE);
  y = OP("AddV2", IN(y), CONSTANT(F32(SHAPE(2), 1, 2)), THERE);
  assert_tensor(fetch(y), F32(SHAPE(3, 2), 21, 402, 61, 802, 101, 1202));
  assert_int_equal(count_steps(y, "_FusedProduct"), 1);
}

/* The scale has gone into the filter by then, and the host may have freed it. */
static void a_convolution_of_nothing_but_padding_is_its_bias(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(1, -1, 1, 1));
  feed(x, zeros(TF_FLOAT, SHAPE(1, 0, 1, 1)));
  TF_Output y = OP("Pad", IN(x), CONSTANT(I32(SHAPE(4, 2), 0, 0, 1, 1, 0, 0, 0, 0)), THERE);
  y = OP("Conv2D", IN(y), CONSTANT(F32(SHAPE(1, 1, 1, 2), 1, 2)), ATTR_INTS("strides", 1, 1, 1, 1),
         ATTR_STRING("padding", "VALID"), THERE);
  y = OP("Mul", IN(y), CONSTANT(F32(SHAPE(2), 3, 4)), THERE);
  y = OP("AddV2", IN(y), CONSTANT(F32(SHAPE(2), 5, 6)), THERE);
  assert_tensor(fetch(y), F32(SHAPE(1, 2, 1, 2), 5, 6, 5, 6));
  assert_int_equal(count_steps(y, "Pad") + count_steps(y, "Mul"), 0);
}

static void a_tensor_may_have_more_axes_than_a_launch(void **state) {
  (void)state;
  TF_Output x = fed(iota(TF_FLOAT, SHAPE(2, 2, 2, 2, 2, 2, 2, 2, 2, 3)));
  TF_Output order = constant(VECTOR(9, 8, 7, 6, 5, 4, 3, 2, 1, 0));
  assert_tensor(fetch(OP("Transpose", IN(x), IN(order), THERE)),
                fetch(OP("Transpose", IN(x), IN(order), ON_DEVICE(places[0]))));
}

static void an_upload_may_span_slabs(void **state) {
  (void)state;
  TF_Tensor *x = iota(TF_FLOAT, SHAPE(2500001));
  assert_tensor(fetch(OP("Relu", FED(x), THERE)), x);
}

static void light_work_stays_on_the_cpu_unless_it_is_connected(void **state) {
  (void)state;
  TF_Output x = fed(F32(SHAPE(2, 2), 1, -2, 3, -4));
  assert_int_equal(count_steps(OP("Atan", IN(OP("Neg", IN(x)))), "_CopyToDevice"), 0);
  TF_Output y = OP("Neg", IN(OP("MatMul", IN(OP("Abs", IN(x))), IN(x))));
  assert_int_equal(count_steps(y, "_CopyToDevice"), 1);
  assert_int_equal(count_steps(y, "_CopyToHost"), 1);
  assert_tensor(fetch(y), F32(SHAPE(2, 2), -7, 10, -15, 22));
  TF_Output chain = x;
  for (int i = 0; i < 6; i++) {
    chain = OP("Neg", IN(chain));
  }
  assert_int_equal(count_steps(chain, "_CopyToDevice"), 1);
}

static void shape_arithmetic_stays_on_the_host(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1, 2));
  TF_Output extra = fed(VECTOR(0, 1));
  feed(x, F32(SHAPE(1, 2), 1, 2));
  TF_Output product = OP("MatMul", IN(x), CONSTANT(F32(SHAPE(2, 1), 3, 4)));
  TF_Output y =
      OP("BroadcastTo", IN(product), IN(OP("AddV2", IN(OP("Shape", IN(product))), IN(extra))));
  assert_tensor(fetch(y), F32(SHAPE(1, 2), 11));
  assert_int_equal(count_steps(y, "_CopyToDevice"), 1);
  assert_int_equal(count_steps(y, "_CopyToHost"), 1);
}

static void a_list_may_mix_items_from_both_sides(void **state) {
  (void)state;
  struct node_part floats = ATTR_TYPE("element_dtype", TF_FLOAT);
  TF_Output shape = constant(VECTOR(2));
  TF_Output list = OP("TensorListReserve", IN(shape), FED(I32(SCALAR, 3)), floats);
  for (int i = 0; i < 2; i++) {
    list = OP("TensorListSetItem", IN(list), CONSTANT(I32(SCALAR, i)), FED(F32(SHAPE(2), i + 1, 5)),
              ON_DEVICE(places[i]));
  }
  TF_Output doubled = OP("AddN", LIST(IN(list), IN(list)));
  for (int i = 0; i < 2; i++) {
    assert_tensor(fetch(OP("TensorListStack", IN(list), IN(shape), floats, ON_DEVICE(places[i]))),
                  F32(SHAPE(3, 2), 1, 5, 2, 5, 0, 0));
    assert_tensor(
        fetch(OP("TensorListStack", IN(doubled), IN(shape), floats, ON_DEVICE(places[i]))),
        F32(SHAPE(3, 2), 2, 10, 4, 10, 0, 0));
    assert_tensor(fetch(OP("TensorListGetItem", IN(list), CONSTANT(I32(SCALAR, 1 - i)), IN(shape),
                           floats, ON_DEVICE(places[i]))),
                  F32(SHAPE(2), 2 - i, 5));
  }
}

static void branches_and_loops_give_tensorflows_answers(void **state) {
  (void)state;
  tfp_model *model = open_model(enlarged_copy("branches"), 1);
  for (int run = 0; run < 8; run++) {
    check_case(model, "branches", run % 4);
  }
}

static void a_bad_index_fails_its_own_run(void **state) {
  (void)state;
  TF_Output indices = placeholder(TF_INT32, SHAPE(2));
  TF_Output y =
      OP("Neg", IN(OP("Gather", CONSTANT(F32(SHAPE(3), 1, 2, 3)), IN(indices), THERE)), THERE);
  feed(indices, VECTOR(0, 7));
  assert_error(TRY_FETCH(y).status, TF_INVALID_ARGUMENT, "hold 7, which is outside [0, 3)");
  assert_error(try_run(NULL, 0, &y, 1).status, TF_INVALID_ARGUMENT, "OPENCL:0");
  feed(indices, VECTOR(2, 0));
  assert_tensor(fetch(y), F32(SHAPE(2), -3, -1));
}

static void running_out_of_memory_is_a_status(void **state) {
  (void)state;
  TF_Output column = placeholder(TF_FLOAT, SHAPE(-1, 1));
  TF_Output row = OP("Reshape", IN(column), CONSTANT(VECTOR(1, -1)), THERE);
  TF_Output table = OP("Mul", IN(column), IN(row), THERE);
  feed(column, zeros(TF_FLOAT, SHAPE(3000, 1)));
  TF_Status *status = TRY_FETCH(table).status;
  assert_error(status, TF_RESOURCE_EXHAUSTED, "cannot allocate 360");
  assert_error(status, TF_RESOURCE_EXHAUSTED, "limit of 33554432");
  /* Each needs the room that the pool still holds for the one before. */
  for (int size = 2200; size <= 2600; size += 200) {
    test_release();
    TF_Output ones = OP("Fill", CONSTANT(VECTOR(size, size)), FED(F32(SCALAR, 1)), THERE);
    assert_tensor(fetch(OP("Max", IN(ones), CONSTANT(VECTOR(0, 1)), THERE)), F32(SCALAR, 1));
    assert_true(opencl_summary()->reserved_bytes <= opencl_summary()->memory_bytes);
    assert_true(opencl_summary()->peak_bytes >= (uint64_t)size * size * sizeof(float));
  }
}

static void concurrent_runs_share_the_device(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(4, 4));
  TF_Output y = OP("Neg", IN(OP("MatMul", IN(x), IN(x))));
  struct caller callers[CALLERS];
  for (int i = 0; i < CALLERS; i++) {
    callers[i] = (struct caller){.session = test_session(),
                                 .x = x,
                                 .y = y,
                                 .input = F32(SHAPE(4, 4), i),
                                 .status = test_status()};
    assert_int_equal(pthread_create(&callers[i].thread, NULL, call_repeatedly, &callers[i]), 0);
  }
  for (int i = 0; i < CALLERS; i++) {
    pthread_join(callers[i].thread, NULL);
  }
  for (int i = 0; i < CALLERS; i++) {
    assert_ok(callers[i].status);
    for (int run = 0; run < RUNS_EACH; run++) {
      assert_tensor(test_own(callers[i].outputs[run]), F32(SHAPE(4, 4), -4 * i * i));
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(fused_convolutions_agree_with_the_cpu),
      TEST(fused_products_agree_with_the_cpu),
      TEST(a_residual_may_stretch_the_product),
      TEST(an_empty_ellipsis_still_bounds_the_columns),
      TEST(a_convolution_of_nothing_but_padding_is_its_bias),
      TEST(a_tensor_may_have_more_axes_than_a_launch),
      TEST(an_upload_may_span_slabs),
      TEST(light_work_stays_on_the_cpu_unless_it_is_connected),
      TEST(shape_arithmetic_stays_on_the_host),
      TEST(a_list_may_mix_items_from_both_sides),
      TEST(branches_and_loops_give_tensorflows_answers),
      TEST(a_bad_index_fails_its_own_run),
      TEST(running_out_of_memory_is_a_status),
      TEST(concurrent_runs_share_the_device),
  };
  return enable_opencl("memory_limit_mb = 32\n") ? cmocka_run_group_tests(tests, NULL, NULL)
                                                 : SKIPPED;
}
