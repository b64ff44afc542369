/* Attention and transposed products are recognised in their usual forms, and keep their answers. */
#include "dense_chain.h"

struct sizes {
  int64_t batch;
  int64_t heads;
  int64_t queries;
  int64_t keys;
  int64_t depth;
  int64_t columns;
};

static struct sizes random_sizes(void) {
  struct sizes sizes = {random_int(1, 3),  random_int(1, 3),  random_int(1, 60),
                        random_int(1, 40), random_int(1, 20), random_int(1, 20)};
  sizes.columns = random_int(0, 1) ? sizes.columns : 16 * random_int(1, 2);
  sizes.keys = random_int(0, 19) == 0 ? 1100 : sizes.keys;
  return sizes;
}

static TF_Output einsum(const char *equation, TF_Output x, TF_Output y) {
  return OP("Einsum", LIST(IN(x), IN(y)), ATTR_STRING("equation", equation));
}

static TF_Output transposed(struct chain *chain, TF_Output x, struct dims order) {
  append(chain, OP("Transpose", IN(x), CONSTANT(int32_vector(order.size, order.rank))));
  return last(chain);
}

/* Any axis may be left to broadcast. */
static struct dims mask_shape(struct sizes sizes) {
  const int64_t whole[] = {sizes.batch, sizes.heads, sizes.queries, sizes.keys};
  struct dims shape = {(int)random_int(1, 4)};
  for (int i = 0; i < shape.rank; i++) {
    shape.size[i] = random_int(0, 2) == 0 ? 1 : whole[4 - shape.rank + i];
  }
  return shape;
}

static void append_mask(struct chain *chain, struct sizes sizes) {
  TF_Output mask = batch_of(mask_shape(sizes));
  int64_t form = random_int(0, 2);
  if (form < 2) {
    append_binary(chain, form == 0 ? "AddV2" : "Sub", mask, form == 0);
    return;
  }
  TF_Output keeps = OP("Greater", IN(mask), CONSTANT(F32(SCALAR, -0.5)));
  append(chain, OP("SelectV2", IN(keeps), IN(last(chain)), CONSTANT(F32(SCALAR, -1e9))));
}

static void append_weights(struct chain *chain, struct sizes sizes) {
  int64_t scaling = random_int(0, 2);
  if (scaling < 2) {
    append_binary(chain, scaling == 0 ? "Mul" : "RealDiv", constant(F32(SCALAR, 0.7)),
                  scaling == 0);
  }
  for (int64_t masks = random_int(0, 2); masks > 0; masks--) {
    append_mask(chain, sizes);
  }
  append(chain, OP("Softmax", IN(last(chain))));
  int64_t late = random_int(0, 3);
  if (late == 0) {
    append_binary(chain, "Mul", batch_of(mask_shape(sizes)), true);
  } else if (late == 1) {
    TF_Output keeps = OP("Greater", IN(batch_of(mask_shape(sizes))), CONSTANT(F32(SCALAR, -0.5)));
    append(chain, OP("SelectV2", IN(keeps), IN(last(chain)), CONSTANT(F32(SCALAR, 0))));
  }
}

static void append_attention(struct chain *chain, struct sizes sizes, int64_t form) {
  /* Only BatchMatMul lets the keys serve every batch. */
  int64_t key_batch = form == 2 && random_int(0, 2) == 0 ? 1 : sizes.batch;
  TF_Output queries = batch_of(SHAPE(sizes.batch, sizes.queries, sizes.heads, sizes.depth));
  TF_Output keys = batch_of(SHAPE(key_batch, sizes.keys, sizes.heads, sizes.depth));
  TF_Output values = batch_of(SHAPE(key_batch, sizes.keys, sizes.heads, sizes.columns));
  chain->shape = SHAPE(sizes.batch, sizes.queries, sizes.heads, sizes.columns);
  if (form < 2) {
    append(chain, form == 0 ? einsum("aecd,abcd->acbe", keys, queries)
                            : einsum("BTNH,BSNH->BNTS", queries, keys));
    append_weights(chain, sizes);
    append(chain, einsum(form == 0 ? "acbe,aecd->abcd" : "BNTS,BSNH->BTNH", last(chain), values));
    return;
  }
  struct dims heads_first = SHAPE(0, 2, 1, 3);
  bool adjoins = random_int(0, 1);
  queries = transposed(chain, queries, heads_first);
  keys = transposed(chain, keys, adjoins ? heads_first : SHAPE(0, 2, 3, 1));
  values = transposed(chain, values, heads_first);
  if (adjoins && random_int(0, 1)) {
    append(chain, OP("BatchMatMulV2", IN(keys), IN(queries), ATTR_BOOL("adj_y", true)));
    transposed(chain, last(chain), SHAPE(0, 1, 3, 2));
  } else {
    append(chain, OP("BatchMatMulV2", IN(queries), IN(keys), ATTR_BOOL("adj_y", adjoins)));
  }
  append_weights(chain, sizes);
  append(chain, OP("BatchMatMulV2", IN(last(chain)), IN(values)));
  transposed(chain, last(chain), heads_first);
}

static void attention_is_one_step(void **state) {
  (void)state;
  for (int i = 0; i < 240; i++) {
    new_graph();
    use_threads(i % 4 == 0 ? 3 : 1);
    struct chain chain = {.story = test_format("case %d:", i)};
    append_attention(&chain, random_sizes(), i % 3);
    compare(&chain);
    assert_int_equal(count_steps(last(&chain), "_Attention"), 1);
    assert_int_equal(count_steps(last(&chain), "Transpose"), 0);
    test_release();
  }
}

static TF_Output plain_attention(struct chain *chain, TF_Output queries, TF_Output keys,
                                 TF_Output values, TF_Output mask) {
  append(chain, OP("BatchMatMulV2", IN(queries), IN(keys), ATTR_BOOL("adj_y", true)));
  append_binary(chain, "AddV2", mask, false);
  append(chain, OP("Softmax", IN(last(chain))));
  append(chain, OP("BatchMatMulV2", IN(last(chain)), IN(values)));
  return last(chain);
}

static void a_mask_may_take_its_shape_from_the_scores(void **state) {
  (void)state;
  for (int i = 0; i < 4; i++) {
    struct chain chain = {.story = test_format("case %d:", i)};
    append(&chain,
           einsum("BTNH,BSNH->BNTS", batch_of(SHAPE(2, 5, 3, 4)), batch_of(SHAPE(2, 7, 3, 4))));
    append_binary(&chain, "Mul", constant(F32(SCALAR, 0.5)), false);
    TF_Output shape =
        OP("Shape", IN(last(&chain)), ATTR_TYPE("out_type", i < 2 ? TF_INT32 : TF_INT64));
    TF_Output ones =
        OP("Fill", IN(shape), IN(OP("Cast", CONSTANT(F32(SCALAR, 1)), ATTR_TYPE("DstT", TF_BOOL))));
    TF_Output given = OP("Greater", IN(batch_of(SHAPE(2, 1, 1, 7))), CONSTANT(F32(SCALAR, -0.5)));
    TF_Output keeps =
        OP("LogicalAnd", IN(i % 2 == 0 ? ones : given), IN(i % 2 == 0 ? given : ones));
    append(&chain, OP("SelectV2", IN(keeps), IN(last(&chain)), CONSTANT(F32(SCALAR, -1e9))));
    append(&chain, OP("Softmax", IN(last(&chain))));
    append(&chain, einsum("BNTS,BSNH->BTNH", last(&chain), batch_of(SHAPE(2, 7, 3, 6))));
    compare(&chain);
    assert_int_equal(count_steps(last(&chain), "_Attention"), 1);
    assert_int_equal(
        count_steps(last(&chain), "Einsum") + count_steps(last(&chain), "_FusedProduct"), 0);
  }
}

static void a_mask_may_widen_the_scores(void **state) {
  (void)state;
  struct chain chain = {.story = "wide mask"};
  plain_attention(&chain, batch_of(SHAPE(1, 1, 4)), batch_of(SHAPE(1, 1, 4)),
                  batch_of(SHAPE(1, 6, 5)), batch_of(SHAPE(2, 3, 6)));
  compare(&chain);
  assert_int_equal(count_steps(last(&chain), "_Attention"), 1);
}

static void a_mask_after_the_softmax_does_not_widen_it(void **state) {
  (void)state;
  struct chain chain = {.story = "wide late mask"};
  append(&chain, OP("BatchMatMulV2", IN(batch_of(SHAPE(2, 3, 4))), IN(batch_of(SHAPE(2, 4, 1)))));
  append(&chain, OP("Softmax", IN(last(&chain))));
  append_binary(&chain, "Mul", batch_of(SHAPE(2, 3, 6)), false);
  append(&chain, OP("BatchMatMulV2", IN(last(&chain)), IN(batch_of(SHAPE(2, 6, 5)))));
  compare(&chain);
  assert_int_equal(count_steps(last(&chain), "_Attention"), 1);
}

static void empty_axes_are_allowed(void **state) {
  (void)state;
  for (int empty = 0; empty < 4; empty++) {
    int64_t sizes[] = {3, 4, 5, 6};
    sizes[empty] = 0;
    struct chain chain = {.story = test_format("axis %d is empty:", empty)};
    plain_attention(&chain, batch_of(SHAPE(2, sizes[0], sizes[2])),
                    batch_of(SHAPE(2, sizes[1], sizes[2])), batch_of(SHAPE(2, sizes[1], sizes[3])),
                    batch_of(SHAPE(2, 1, sizes[1])));
    compare(&chain);
  }
}

static void batches_that_differ_are_refused(void **state) {
  (void)state;
  struct chain chain = {.story = ""};
  TF_Output result = plain_attention(&chain, batch_of(SHAPE(2, 3, 4)), batch_of(SHAPE(3, 3, 4)),
                                     batch_of(SHAPE(3, 3, 4)), batch_of(SHAPE(1)));
  assert_error(TRY_FETCH(result).status, TF_INVALID_ARGUMENT, "[3,3,4]");
}

static struct dims random_order(int rank) {
  struct dims order = {rank};
  for (int i = 0; i < rank; i++) {
    int64_t other = random_int(0, i);
    order.size[i] = order.size[other];
    order.size[other] = i;
  }
  return order;
}

/* A value of this shape, perhaps by way of transposes. */
static TF_Output shuffled(struct chain *chain, struct dims shape, int64_t transposes) {
  if (transposes == 0) {
    return batch_of(shape);
  }
  struct dims order = random_order(shape.rank);
  struct dims before = shape;
  for (int i = 0; i < shape.rank; i++) {
    before.size[order.size[i]] = shape.size[i];
  }
  return transposed(chain, shuffled(chain, before, transposes - 1), order);
}

static struct dims random_batches(int rank, int64_t rows, int64_t columns) {
  struct dims shape = {rank};
  for (int i = 0; i < rank - 2; i++) {
    shape.size[i] = random_int(0, 2) == 0 ? 1 : rank - i;
  }
  shape.size[rank - 2] = rows;
  shape.size[rank - 1] = columns;
  return shape;
}

static void transposes_fold_into_products(void **state) {
  (void)state;
  int folded = 0;
  for (int i = 0; i < 300; i++) {
    new_graph();
    struct chain chain = {.story = test_format("case %d:", i)};
    int ranks[] = {(int)random_int(2, 4), (int)random_int(2, 4)};
    int64_t depth = random_int(1, 20);
    struct dims right = random_batches(ranks[1], depth, random_int(1, 20));
    TF_Output x =
        shuffled(&chain, random_batches(ranks[0], random_int(1, 9), depth), random_int(0, 2));
    TF_Output y = i % 3 == 0 ? weights(right) : shuffled(&chain, right, random_int(0, 2));
    append(&chain, OP("BatchMatMulV2", IN(x), IN(y)));
    if (random_int(0, 1)) {
      transposed(&chain, last(&chain), random_order(ranks[ranks[1] > ranks[0]]));
    }
    append_binary(&chain, "Mul", constant(F32(SCALAR, 1.5)), true);
    append_activation(&chain);
    compare(&chain);
    folded += count_steps(last(&chain), "Transpose") == 0;
    test_release();
  }
  /* About a tenth have none to begin with, and one that moves the last axis may have to stay. */
  assert_in_range(folded, 90, 299);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(attention_is_one_step),
      TEST(a_mask_may_widen_the_scores),
      TEST(empty_axes_are_allowed),
      TEST(batches_that_differ_are_refused),
      TEST(transposes_fold_into_products),
      TEST(a_mask_may_take_its_shape_from_the_scores),
      TEST(a_mask_after_the_softmax_does_not_widen_it),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
