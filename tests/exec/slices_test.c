/* A large batch gives the same in slices as whole, and stays whole where rows meet. */
#include "support/support.h"

#include <string.h>
#include <tfplug.h>

enum { ROWS = 37, LINES = 600, COLUMNS = 40 };

static TF_Output integer(int64_t value) {
  return constant(I32(SCALAR, value));
}

static TF_Output ramp(struct dims shape) {
  return OP("Cos", CONSTANT(iota(TF_FLOAT, shape)));
}

static TF_Output row_count(TF_Output x) {
  return OP("GatherV2", IN(OP("Shape", IN(x))), IN(integer(0)), IN(integer(0)));
}

static TF_Output dense(TF_Output x) {
  TF_Output flat = OP("Reshape", IN(x), CONSTANT(VECTOR(-1, COLUMNS)));
  TF_Output y = OP("Softmax", IN(OP("MatMul", IN(flat), IN(ramp(SHAPE(COLUMNS, 5))))));
  TF_Output shape = OP("Pack", LIST(IN(row_count(x)), IN(integer(LINES)), IN(integer(5))));
  return OP("Reshape", IN(y), IN(shape));
}

static TF_Output within_rows(TF_Output x) {
  TF_Output turned = OP("Transpose", IN(x), CONSTANT(VECTOR(0, 2, 1)));
  TF_Output joined = OP("ConcatV2", LIST(IN(turned), IN(turned)), IN(integer(1)));
  return OP("Max", IN(OP("BatchMatMulV2", IN(joined), IN(x))), IN(integer(2)));
}

static TF_Output summed(TF_Output x) {
  return OP("Sub", IN(x), IN(OP("Mean", IN(x), IN(integer(0)), ATTR_BOOL("keep_dims", true))));
}

static TF_Output accumulated(TF_Output x) {
  return OP("Cumsum", IN(x), IN(integer(0)));
}

static TF_Output reversed(TF_Output x) {
  return OP("StridedSlice", IN(x), CONSTANT(VECTOR(0)), CONSTANT(VECTOR(0)), CONSTANT(VECTOR(-1)),
            ATTR_INT("begin_mask", 1), ATTR_INT("end_mask", 1));
}

static TF_Output doubled(TF_Output x) {
  return OP("ConcatV2", LIST(IN(x), IN(OP("Neg", IN(x)))), IN(integer(0)));
}

static TF_Output tiled(TF_Output x) {
  return OP("Tile", IN(x), CONSTANT(VECTOR(2, 1, 1)));
}

static TF_Output scaled_by_count(TF_Output x) {
  return OP("Mul", IN(x), IN(OP("Cast", IN(row_count(x)), ATTR_TYPE("DstT", TF_FLOAT))));
}

static TF_Output softmax_of_rows(TF_Output x) {
  return OP("Softmax", IN(OP("Max", IN(x), CONSTANT(VECTOR(1, 2)))));
}

static TF_Output gathered(TF_Output x) {
  TF_Output first = OP("Min", IN(OP("Abs", IN(x))), CONSTANT(VECTOR(1, 2)));
  return OP("GatherV2", IN(x), IN(OP("Cast", IN(first), ATTR_TYPE("DstT", TF_INT32))),
            IN(integer(0)));
}

static TF_Output paired(TF_Output x) {
  TF_Output flat = OP("Reshape", IN(x), CONSTANT(VECTOR(-1, (int64_t)LINES * COLUMNS)));
  return OP("Max", IN(OP("MatMul", IN(flat), IN(flat), ATTR_BOOL("transpose_b", true))),
            IN(integer(1)));
}

static void note_slices(void *seen, int32_t level, const char *message) {
  (void)level;
  *(bool *)seen |= strstr(message, "in slices") != NULL;
}

static TF_Tensor *result_of(TF_Output (*build)(TF_Output), TF_Tensor *input, int64_t declared_rows,
                            bool *is_sliced) {
  new_graph();
  TF_Output x = placeholder(TF_FLOAT, SHAPE(declared_rows, LINES, COLUMNS));
  feed(x, input);
  TF_Output y = build(OP("Tanh", IN(x)));
  *is_sliced = false;
  tfp_set_log_hook(note_slices, is_sliced, TFP_LEVEL_DEBUG);
  struct outcome outcome = TRY_FETCH(y);
  tfp_set_log_hook(NULL, NULL, 0);
  assert_tensor(fetch(y), outputs_of(outcome)[0]);
  return outcome.out[0];
}

static void only_independent_rows_are_sliced(void **state) {
  (void)state;
  static TF_Output (*const builds[])(TF_Output) = {
      dense, within_rows,     summed,          accumulated, reversed, doubled,
      tiled, scaled_by_count, softmax_of_rows, gathered,    paired};
  enum { INDEPENDENT = 2 };
  TF_Tensor *input = random_tensor(TF_FLOAT, SHAPE(ROWS, LINES, COLUMNS), -1, 1);
  for (size_t i = 0; i < sizeof builds / sizeof *builds; i++) {
    test_case("graph %zu", i);
    bool is_sliced = false;
    TF_Tensor *whole = result_of(builds[i], input, ROWS, &is_sliced);
    assert_false(is_sliced);
    assert_close(result_of(builds[i], input, -1, &is_sliced), whole, 1e-5);
    assert_int_equal(is_sliced, i < INDEPENDENT);
  }
}

static void a_failure_names_its_slice(void **state) {
  (void)state;
  TF_Output indices = placeholder(TF_INT32, SHAPE(-1, LINES));
  TF_Output rows = OP("GatherV2", IN(ramp(SHAPE(3, COLUMNS))), IN(indices), IN(integer(0)));
  TF_Output y = OP("Sum", IN(rows), IN(integer(1)));
  TF_Tensor *input = zeros(TF_INT32, SHAPE(ROWS, LINES));
  feed(indices, input);
  TF_Tensor *expected = fetch(y);
  int32_t *last = (int32_t *)TF_TensorData(input) + (int64_t)ROWS * LINES - 1;
  *last = 3;
  assert_error(TRY_FETCH(y).status, TF_INVALID_ARGUMENT, "from row");
  *last = 0;
  assert_tensor(fetch(y), expected);
}

/* No slice would cut `flat`, so `lender` can only be computed for the whole batch. */
static void a_value_that_only_lends_its_shape_is_not_computed(void **state) {
  (void)state;
  const int64_t side = 1024;
  new_graph();
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1, side));
  TF_Output flat = placeholder(TF_FLOAT, SHAPE(-1));
  feed(x, F32(SHAPE(side, side), -2));
  feed(flat, zeros(TF_FLOAT, SHAPE(side * side)));
  TF_Output other = OP("Reshape", IN(OP("Tanh", IN(flat))), CONSTANT(VECTOR(-1, side)));
  TF_Output lender = OP("AddV2", IN(OP("Softmax", IN(OP("AddV2", IN(x), IN(other))))), IN(x));
  TF_Output y = OP("Reshape", IN(OP("Abs", IN(x))), IN(OP("Shape", IN(lender))));
  assert_tensor(fetch(OP("Sum", IN(y), IN(integer(1)))), F32(SHAPE(side), 2048));
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(only_independent_rows_are_sliced),
                                     TEST(a_failure_names_its_slice),
                                     TEST(a_value_that_only_lends_its_shape_is_not_computed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
