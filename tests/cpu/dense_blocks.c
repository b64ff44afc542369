/* Convolutions that are joined with each other, or that read the parts of a concatenation, give the
 * same answers as apart. */
#include "dense_chain.h"

static int64_t channels_of(const struct chain *chain) {
  return chain->shape.size[3];
}

static void append_norm(struct chain *chain) {
  struct dims shape = SHAPE(channels_of(chain));
  append_binary(chain, "Sub", constant(noise(shape)), false);
  append_binary(chain, "Mul", constant(random_tensor(TF_FLOAT, shape, 0.1, 0.5)), true);
  append_binary(chain, "AddV2", constant(noise(shape)), true);
}

static void append_convolution(struct chain *chain, int64_t stride, TF_Output filter,
                               int64_t results) {
  append(chain, OP("Conv2D", IN(last(chain)), IN(filter),
                   ATTR_INTS("strides", 1, stride, stride, 1), ATTR_STRING("padding", "SAME")));
  chain->shape.size[3] = results;
}

static void append_pointwise(struct chain *chain, int64_t results) {
  append_convolution(chain, 1, constant(noise(SHAPE(1, 1, channels_of(chain), results))), results);
  append_norm(chain);
}

static void append_depthwise(struct chain *chain) {
  int64_t size = random_int(1, 5);
  int64_t stride = random_int(1, 3);
  int64_t dilation = stride == 1 ? random_int(1, 3) : 1;
  bool is_same = random_int(0, 1);
  append(chain, OP("DepthwiseConv2dNative", IN(last(chain)),
                   CONSTANT(noise(SHAPE(size, 3, channels_of(chain), 1))),
                   ATTR_INTS("strides", 1, stride, stride, 1),
                   ATTR_INTS("dilations", 1, dilation, dilation, 1),
                   ATTR_STRING("padding", is_same ? "SAME" : "VALID")));
  for (int axis = 1; axis <= 2; axis++) {
    int64_t lost = is_same ? 0 : ((axis == 1 ? size : 3) - 1) * dilation;
    chain->shape.size[axis] = (chain->shape.size[axis] - lost + stride - 1) / stride;
  }
  append_norm(chain);
  append_activation(chain);
}

/* The images are large enough to outgrow any second cache. */
static void depthwise_blocks_run_line_by_line(void **state) {
  (void)state;
  for (int i = 0; i < 12; i++) {
    new_graph();
    use_threads(i % 2 == 0 ? 3 : 1);
    struct chain chain = {.story = test_format("case %d:", i)};
    chain.shape = SHAPE(random_int(1, 2), random_int(70, 80), random_int(80, 90), random_int(2, 9));
    append(&chain, batch_of(chain.shape));
    append_pointwise(&chain, random_int(100, 110));
    append_activation(&chain);
    append_depthwise(&chain);
    if (i % 3 != 0) {
      append_pointwise(&chain, random_int(1, 20));
      struct dims residual = chain.shape;
      residual.size[0] = random_int(1, 2);
      append_binary(&chain, "AddV2", OP("Neg", IN(batch_of(residual))), true);
      append_activation(&chain);
    }
    compare(&chain);
    assert_int_equal(count_steps(last(&chain), "_DepthwiseBlock"), 1);
    assert_int_equal(count_steps(last(&chain), "_FusedConvolution"), 0);
    test_release();
  }
}

static void a_block_needs_no_expansion(void **state) {
  (void)state;
  struct chain chain = {.story = "separable", .shape = SHAPE(1, 75, 75, 101)};
  append(&chain, batch_of(chain.shape));
  append(&chain, OP("DepthwiseConv2dNative", IN(last(&chain)), CONSTANT(noise(SHAPE(3, 3, 101, 1))),
                    ATTR_INTS("strides", 1, 1, 1, 1), ATTR_STRING("padding", "SAME")));
  append(&chain, OP("Relu6", IN(last(&chain))));
  append_pointwise(&chain, 17);
  compare(&chain);
  assert_int_equal(count_steps(last(&chain), "_DepthwiseBlock"), 1);
}

static void append_join(struct chain *chain, int64_t unit) {
  struct dims shape = chain->shape;
  shape.size[3] = unit * random_int(1, 3);
  struct node_part parts[] = {IN(last(chain)), IN(batch_of(shape))};
  int64_t first = random_int(0, 1);
  append(chain, OP("ConcatV2", LIST(parts[first], parts[1 - first]),
                   CONSTANT(I32(SCALAR, random_int(0, 1) ? 3 : -1))));
  chain->shape.size[3] += shape.size[3];
}

static void convolutions_read_the_parts_of_a_join(void **state) {
  (void)state;
  for (int i = 0; i < 150; i++) {
    new_graph();
    use_threads(i % 4 == 0 ? 3 : 1);
    int64_t unit = i % 15 == 0 ? 301 : i % 2 == 0 ? 16 : random_int(1, 9);
    int64_t size = i % 3 == 0 ? 1 : 3;
    struct chain chain = {.story = test_format("case %d:", i)};
    chain.shape = SHAPE(random_int(1, 2), random_int(1, 26), random_int(1, 26), unit);
    append(&chain, batch_of(chain.shape));
    for (int64_t joins = random_int(1, 3); joins > 0; joins--) {
      append_join(&chain, unit);
    }
    if (size == 1 && random_int(0, 2) != 0) {
      append_norm(&chain);
      append(&chain, OP(random_int(0, 1) ? "Relu" : "Relu6", IN(last(&chain))));
    }
    int64_t results = random_int(1, 40);
    append_convolution(&chain, i % 3 == 1 ? random_int(1, 2) : 1,
                       weights(SHAPE(size, size, channels_of(&chain), results)), results);
    append_activation(&chain);
    compare(&chain);
    assert_int_equal(count_steps(last(&chain), "ConcatV2"), 0);
    test_release();
  }
}

static void a_join_may_feed_groups_of_one_channel(void **state) {
  (void)state;
  for (int64_t multiplier = 1; multiplier <= 3; multiplier++) {
    struct chain chain = {.story = "grouped", .shape = SHAPE(2, 5, 6, 4)};
    append(&chain, batch_of(chain.shape));
    append_join(&chain, 3);
    int64_t results = multiplier * channels_of(&chain);
    append_convolution(&chain, 1, constant(noise(SHAPE(3, 3, 1, results))), results);
    compare(&chain);
    assert_int_equal(count_steps(last(&chain), "_JoinedConvolution"), 1);
  }
}

static void a_densely_connected_block_joins_nothing(void **state) {
  (void)state;
  struct chain chain = {.story = "dense block", .shape = SHAPE(2, 5, 6, 7)};
  append(&chain, batch_of(chain.shape));
  for (int layer = 0; layer < 8; layer++) {
    TF_Output all = last(&chain);
    int64_t channels = channels_of(&chain);
    append_norm(&chain);
    append(&chain, OP("Relu", IN(last(&chain))));
    append_pointwise(&chain, 5);
    append(&chain, OP("ConcatV2", LIST(IN(all), IN(last(&chain))), CONSTANT(I32(SCALAR, 3))));
    chain.shape.size[3] += channels;
  }
  append_pointwise(&chain, 3);
  compare(&chain);
  assert_int_equal(count_steps(last(&chain), "ConcatV2"), 0);
  assert_int_equal(count_steps(last(&chain), "_JoinedConvolution"), 9);
}

static void parts_that_differ_are_refused(void **state) {
  (void)state;
  struct chain chain = {.story = ""};
  append(&chain,
         OP("ConcatV2", LIST(IN(batch_of(SHAPE(1, 2, 2, 3))), IN(batch_of(SHAPE(2, 2, 2, 3)))),
            CONSTANT(I32(SCALAR, 3))));
  append_convolution(&chain, 1, constant(noise(SHAPE(1, 1, 6, 2))), 2);
  assert_error(TRY_FETCH(last(&chain)).status, TF_INVALID_ARGUMENT, "[2,2,2,3]");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(depthwise_blocks_run_line_by_line),     TEST(a_block_needs_no_expansion),
      TEST(convolutions_read_the_parts_of_a_join), TEST(a_densely_connected_block_joins_nothing),
      TEST(parts_that_differ_are_refused),         TEST(a_join_may_feed_groups_of_one_channel),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
