/* A product with its neighbours gives the same answer fused as not. */
#include "dense_chain.h"

#include <math.h>

static void start_product(struct chain *chain) {
  int64_t batch = random_int(1, 3);
  int64_t depth = random_int(0, 9) == 0 ? 1100 : random_int(1, 20);
  int64_t columns = 2 * random_int(1, 40);
  TF_Output x = batch_of(SHAPE(batch, 5, depth));
  switch (random_int(0, 2)) {
  case 0:
    append(chain, OP("MatMul", IN(batch_of(SHAPE(batch, depth))),
                     IN(weights(SHAPE(columns, depth))), ATTR_BOOL("transpose_b", true)));
    chain->shape = SHAPE(batch, columns);
    break;
  case 1:
    append(chain, OP("BatchMatMulV2", IN(x), IN(weights(SHAPE(depth, columns)))));
    chain->shape = SHAPE(batch, 5, columns);
    break;
  default:
    append(chain, OP("Einsum", LIST(IN(x), IN(weights(SHAPE(3, depth, columns)))),
                     ATTR_STRING("equation", "abc,dce->abde")));
    chain->shape = SHAPE(batch, 5, 3, columns);
  }
}

static void start_convolution(struct chain *chain) {
  bool is_large = random_int(0, 4) == 0;
  int64_t batch = random_int(1, 2);
  int64_t side = is_large ? 17 : random_int(3, 9);
  int64_t channels = is_large ? 18 : random_int(2, 20);
  int64_t results = is_large ? 20 : 2 * random_int(1, 12);
  int64_t size = is_large ? 3 : 2 * random_int(0, 1) + 1;
  append(chain, batch_of(SHAPE(batch, side, side, channels)));
  int64_t head = random_int(0, 2);
  if (head == 0) {
    append(chain, OP("Pad", IN(last(chain)), CONSTANT(I32(SHAPE(4, 2), 0, 0, 0, 2, 1, 1, 0, 0))));
    side += 2;
  } else if (head == 1) {
    int64_t gates = batch == 1 ? random_int(1, 2) : 1 + random_int(0, 1) * (batch - 1);
    append(chain, OP("Mul", IN(batch_of(SHAPE(gates, 1, 1, channels))), IN(last(chain))));
    batch = gates > batch ? gates : batch;
  }
  bool is_same = random_int(0, 2) == 0;
  struct node_part padding = ATTR_STRING("padding", is_same ? "SAME" : "VALID");
  int64_t kind = random_int(0, 3);
  if (kind == 0) {
    int64_t grown = 2 * side + (is_same || size == 1 ? 0 : 1);
    chain->shape = SHAPE(batch, grown, grown, results);
    append(chain, OP("Conv2DBackpropInput", CONSTANT(int32_vector(chain->shape.size, 4)),
                     IN(weights(SHAPE(size, size, results, channels))), IN(last(chain)),
                     ATTR_INTS("strides", 1, 2, 2, 1), padding));
    return;
  }
  side -= is_same ? 0 : size - 1;
  chain->shape = SHAPE(batch, side, side, kind == 1 ? 2 * channels : results);
  append(chain, OP(kind == 1 ? "DepthwiseConv2dNative" : "Conv2D", IN(last(chain)),
                   IN(weights(SHAPE(size, size, channels, kind == 1 ? 2 : results))),
                   ATTR_INTS("strides", 1, 1, 1, 1), padding));
}

/* Mostly a scalar or one value for each channel, but also shapes that must not be absorbed. */
static struct dims constant_shape(struct dims shape) {
  struct dims result = {(int)random_int(0, shape.rank)};
  for (int back = 1; back <= result.rank; back++) {
    bool varies = back == 1 ? random_int(0, 5) != 0 : random_int(0, 4) == 0;
    result.size[result.rank - back] = varies ? shape.size[shape.rank - back] : 1;
  }
  return result;
}

static void append_step(struct chain *chain) {
  static const char *const arithmetic[] = {"Mul", "AddV2", "Add", "Sub", "RealDiv"};
  struct dims *shape = &chain->shape;
  int64_t choice = random_int(0, 8);
  if (choice < 5) {
    TF_Output other = constant(random_tensor(TF_FLOAT, constant_shape(*shape), 0.5, 1.5));
    append_binary(chain, arithmetic[choice], other, choice != 4);
  } else if (choice == 5) {
    append_binary(chain, "BiasAdd", constant(noise(SHAPE(shape->size[shape->rank - 1]))), false);
  } else if (choice == 6 && shape->size[shape->rank - 1] % 2 == 0) {
    shape->size[shape->rank++] = 2;
    shape->size[shape->rank - 2] /= 2;
    append_binary(chain, "Reshape", constant(int32_vector(shape->size, shape->rank)), false);
  } else {
    /* Either side may turn out to broadcast. */
    struct dims residual = *shape;
    if (random_int(0, 2) == 0) {
      residual.size[0] = shape->size[0] == 1 ? 3 : 1;
      shape->size[0] = shape->size[0] == 1 ? 3 : shape->size[0];
    }
    append(chain, OP("Neg", IN(batch_of(residual))));
    chain->count--;
    append_binary(chain, "AddV2", chain->values[chain->count], true);
  }
}

static void random_chains(void **state) {
  (void)state;
  for (int i = 0; i < 600; i++) {
    new_graph();
    use_threads(i % 3 == 0 ? 3 : 1);
    struct chain chain = {.story = test_format("case %d:", i)};
    (i % 2 == 0 ? start_product : start_convolution)(&chain);
    for (int64_t steps = random_int(0, 4); steps > 0; steps--) {
      append_step(&chain);
    }
    append_activation(&chain);
    compare(&chain);
    test_release();
  }
}

static void nan_passes_through_clamps(void **state) {
  (void)state;
  TF_Output x = fed(F32(SHAPE(1, 3, 1, 2), NAN, NAN, -1, -1, 9, 9));
  static const char *const products[] = {"Conv2D", "DepthwiseConv2dNative"};
  for (int i = 0; i < 4; i++) {
    TF_Tensor *filter = i < 2 ? F32(SHAPE(1, 1, 2, 2), 0.5) : F32(SHAPE(1, 1, 2, 1), 1);
    TF_Output y = OP(products[i / 2], IN(x), CONSTANT(filter), ATTR_INTS("strides", 1, 1, 1, 1),
                     ATTR_STRING("padding", "SAME"));
    double top = i % 2 == 0 ? 9 : 6;
    assert_tensor(fetch(OP(i % 2 == 0 ? "Relu" : "Relu6", IN(y))),
                  F32(SHAPE(1, 3, 1, 2), NAN, NAN, 0, 0, top, top));
  }
}

static void an_infinite_factor_stays_out_of_the_weights(void **state) {
  (void)state;
  TF_Output y = OP("MatMul", FED(F32(SHAPE(1, 2), 2, -1)), CONSTANT(F32(SHAPE(2, 1), 1)));
  assert_tensor(fetch(OP("RealDiv", IN(y), CONSTANT(F32(SCALAR, 0)))), F32(SHAPE(1, 1), INFINITY));
}

static void the_input_may_also_be_the_residual(void **state) {
  (void)state;
  struct chain chain = {.story = "x + x w"};
  append(&chain, OP("Neg", IN(batch_of(SHAPE(30, 200)))));
  append(&chain, OP("MatMul", IN(last(&chain)), CONSTANT(noise(SHAPE(200, 200)))));
  append(&chain, OP("AddV2", IN(last(&chain)), IN(chain.values[0])));
  append(&chain, OP("Relu", IN(last(&chain))));
  append(&chain, OP("Neg", IN(last(&chain))));
  compare(&chain);
}

static void a_line_takes_its_residual_through_the_squeeze(void **state) {
  (void)state;
  for (int i = 0; i < 4; i++) {
    struct chain chain = {.story = test_format("case %d:", i)};
    append(&chain, OP("Conv2D", IN(batch_of(SHAPE(2, 1, 9, 3))), CONSTANT(noise(SHAPE(1, 3, 3, 5))),
                      ATTR_INTS("strides", 1, 1, 1, 1), ATTR_STRING("padding", "SAME")));
    append(&chain, OP("Squeeze", IN(last(&chain)), ATTR_INTS("squeeze_dims", i < 2 ? -3 : 1)));
    append_binary(&chain, "AddV2", batch_of(SHAPE(1 + i % 2, 9, 5)), true);
    append(&chain, OP("Relu", IN(last(&chain))));
    compare(&chain);
    assert_int_equal(count_steps(last(&chain), "_Elementwise"), 0);
    assert_int_equal(count_steps(last(&chain), "AddV2"), 0);
  }
}

static void an_empty_ellipsis_still_bounds_the_columns(void **state) {
  (void)state;
  for (int i = 0; i < 2; i++) {
    TF_Tensor *right = F32(SHAPE(1, 3, 2), 1, 2, 3, 4, 5, 6);
    TF_Output y =
        OP("Einsum", LIST(FED(F32(SHAPE(1), 2)), IN(i == 0 ? constant(right) : fed(right))),
           ATTR_STRING("equation", "...a,abc->b...c"));
    y = OP("Mul", IN(y), CONSTANT(F32(SHAPE(2), 10, 100)));
    y = OP("AddV2", IN(y), CONSTANT(F32(SHAPE(2), 1, 2)));
    assert_tensor(fetch(y), F32(SHAPE(3, 2), 21, 402, 61, 802, 101, 1202));
    assert_int_equal(count_steps(y, "_FusedProduct"), 1);
  }
}

static void append_dilated(struct chain *chain, int axes, int64_t channels) {
  struct dims blocks = {axes};
  struct dims pads = {2 * axes};
  struct dims crops = {2 * axes};
  for (int64_t i = 0; i < axes; i++) {
    int64_t block = blocks.size[i] = random_int(1, 4);
    pads.size[2 * i] = random_int(0, 1) * block;
    int64_t spare = (block - chain->shape.size[i + 1] % block) % block;
    pads.size[2 * i + 1] = pads.size[2 * i] + spare;
    crops.size[2 * i + 1] = random_int(0, 4) == 0 ? 1 : spare;
  }
  TF_Output block = constant(int32_vector(blocks.size, axes));
  TF_Output pairs = constant(VECTOR(axes, 2));
  TF_Output before = OP("Reshape", CONSTANT(int32_vector(pads.size, pads.rank)), IN(pairs));
  TF_Output after = OP("Reshape", CONSTANT(int32_vector(crops.size, crops.rank)), IN(pairs));
  append(chain, OP("SpaceToBatchND", IN(last(chain)), IN(block), IN(before)));
  if (axes == 1) {
    append_binary(chain, "ExpandDims", constant(I32(SCALAR, -3)), false);
  }
  bool is_depthwise = random_int(0, 1);
  append(chain, OP(is_depthwise ? "DepthwiseConv2dNative" : "Conv2D", IN(last(chain)),
                   IN(weights(SHAPE(axes == 1 ? 1 : 3, 3, channels, is_depthwise ? 1 : 17))),
                   ATTR_INTS("strides", 1, 1, 1, 1), ATTR_STRING("padding", "VALID")));
  if (axes == 1) {
    append(chain, OP("Squeeze", IN(last(chain)), ATTR_INTS("squeeze_dims", -3)));
  }
  append(chain, OP("BatchToSpaceND", IN(last(chain)), IN(block), IN(after)));
}

static void dilated_convolutions_are_recovered(void **state) {
  (void)state;
  int recovered = 0;
  for (int i = 0; i < 60; i++) {
    new_graph();
    int64_t channels = random_int(1, 33);
    struct chain chain = {.story = test_format("case %d:", i)};
    chain.shape = i % 2 == 0 ? SHAPE(2, random_int(12, 60), channels)
                             : SHAPE(2, random_int(12, 18), random_int(12, 18), channels);
    append(&chain, batch_of(chain.shape));
    if (i % 4 == 0) {
      append(&chain, OP("Pad", IN(last(&chain)), CONSTANT(I32(SHAPE(3, 2), 0, 0, 3, 0, 0, 0))));
      chain.shape.size[1] += 3;
    }
    append_dilated(&chain, chain.shape.rank - 2, channels);
    append_activation(&chain);
    compare(&chain);
    recovered += count_steps(last(&chain), "SpaceToBatchND") == 0;
    test_release();
  }
  /* One that crops more than it padded has to stay. */
  assert_in_range(recovered, 45, 60);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(dilated_convolutions_are_recovered),
      TEST(random_chains),
      TEST(nan_passes_through_clamps),
      TEST(an_infinite_factor_stays_out_of_the_weights),
      TEST(the_input_may_also_be_the_residual),
      TEST(a_line_takes_its_residual_through_the_squeeze),
      TEST(an_empty_ellipsis_still_bounds_the_columns),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
