/* Which ops the gradient functions add, and what they refuse. */
#include "support/support.h"

#include <string.h>

static TF_Output input(struct dims shape) {
  return placeholder(TF_FLOAT, shape);
}

static TF_Status *differentiate(TF_Output y, TF_Output x, TF_Output *dy, TF_Output *dx) {
  TF_Status *status = test_status();
  TF_AddGradients(test_graph(), &y, 1, &x, 1, dy, status, dx);
  return status;
}

/* The ops that the gradient adds, in order, other than those that a plan drops. */
static const char *ops_of_gradient(TF_Output y, TF_Output x) {
  TF_Output dy = input(static_shape(y));
  TF_Output dx;
  assert_ok(differentiate(y, x, &dy, &dx));
  const char *ops = NULL;
  size_t position = 0;
  for (TF_Operation *node; (node = TF_GraphNextOperation(test_graph(), &position)) != NULL;) {
    const char *op = TF_OperationOpType(node);
    if (node == dy.oper) {
      ops = "";
    } else if (ops != NULL && strcmp(op, "Const") != 0 && strcmp(op, "Identity") != 0) {
      ops = test_format("%s%s%s", ops, *ops == '\0' ? "" : " ", op);
    }
  }
  return ops;
}

#define assert_adds(ops, x, ...) assert_string_equal(ops_of_gradient(OP(__VA_ARGS__), x), ops)

static void exact_shapes_need_no_shape_arithmetic(void **state) {
  (void)state;
  TF_Output x = input(SHAPE(4, 3));
  TF_Output row = input(SHAPE(3));
  TF_Output column = input(SHAPE(4, 1));
  TF_Output image = input(SHAPE(2, 5, 5, 3));
  assert_adds("", x, "AddV2", IN(x), IN(row));
  assert_adds("Sum", row, "AddV2", IN(x), IN(row));
  assert_adds("Mul Sum", column, "Mul", IN(x), IN(column));
  assert_adds("BroadcastTo", x, "Sum", IN(x), CONSTANT(VECTOR(0)));
  assert_adds("RealDiv Reshape BroadcastTo", image, "Mean", IN(image), CONSTANT(VECTOR(1, 2)));
  assert_adds("MatMul", x, "MatMul", IN(x), IN(input(SHAPE(3, 2))));
  assert_adds("Einsum", x, "Einsum", LIST(IN(image), IN(x)),
              ATTR_STRING("equation", "abcd,ed->abce"));
  assert_adds("Reshape Reshape MatMul", x, "BatchMatMulV2", IN(input(SHAPE(2, 5, 4))), IN(x));
  assert_adds("Conv2DBackpropInput", image, "Conv2D", IN(image), IN(input(SHAPE(3, 3, 3, 8))),
              ATTR_INTS("strides", 1, 1, 1, 1), ATTR_STRING("padding", "SAME"));
  assert_adds("SplitV", x, "ConcatV2", LIST(IN(x), IN(column)), CONSTANT(I32(SCALAR, -1)));
  assert_adds("Transpose", x, "Transpose", IN(x), CONSTANT(VECTOR(1, 0)));
  assert_adds("Pad", x, "Slice", IN(x), CONSTANT(VECTOR(1, 0)), CONSTANT(VECTOR(2, -1)));
  assert_adds("", x, "Reshape", IN(x), CONSTANT(VECTOR(-1, 3)));
}

static void an_unknown_batch_size_costs_a_bias_nothing(void **state) {
  (void)state;
  TF_Output x = input(SHAPE(-1, 3));
  TF_Output row = input(SHAPE(3));
  assert_adds("", x, "AddV2", IN(x), IN(row));
  assert_adds("Mul Sum", row, "Mul", IN(x), IN(row));
}

static TF_Status *gradient_status(TF_Output y, TF_Output x) {
  return differentiate(y, x, NULL, &(TF_Output){0});
}

static void a_missing_gradient_is_never_zero(void **state) {
  (void)state;
  TF_Output x = input(SHAPE(3));
  TF_Output other = input(SHAPE(3));
  TF_Status *status = gradient_status(OP("Zeta", IN(x), IN(other)), x);
  assert_error(status, TF_UNIMPLEMENTED, "with respect to input 0");
  assert_error(status, TF_UNIMPLEMENTED, "Zeta");
  assert_ok(gradient_status(OP("Zeta", IN(other), IN(x)), x));
  TF_Output prevented = OP("PreventGradient", IN(x), ATTR_STRING("message", "100% frozen"));
  assert_error(gradient_status(prevented, x), TF_NOT_FOUND, "100% frozen");
}

static void a_gradient_that_is_not_finite_is_checked_too(void **state) {
  (void)state;
  TF_Output x = fed(F32(SHAPE(2), 0, 4));
  TF_Output y = OP("Sqrt", IN(OP("CheckNumerics", IN(x), ATTR_STRING("message", "root"))));
  TF_Output dx;
  assert_ok(differentiate(y, x, NULL, &dx));
  assert_error(TRY_FETCH(dx).status, TF_INVALID_ARGUMENT, "root");
}

static void sixteen_bit_types_keep_their_type(void **state) {
  (void)state;
  const TF_DataType types[] = {TF_HALF, TF_BFLOAT16};
  for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
    TF_Output x = fed(VALUES(types[i], SHAPE(1, 1, 2, 1), 1, -3));
    TF_Output wide = OP("ResizeBicubic", IN(OP("Square", IN(x))), CONSTANT(VECTOR(1, 2)));
    TF_Output narrow = OP("Cast", IN(wide), ATTR_TYPE("DstT", types[i]));
    TF_Output dx;
    assert_ok(differentiate(OP("Mean", IN(narrow), CONSTANT(VECTOR(2))), x, NULL, &dx));
    assert_tensor(fetch(dx), VALUES(types[i], SHAPE(1, 1, 2, 1), 1, -3));
  }
}

static void sizes_may_pass_32_bits(void **state) {
  (void)state;
  const int64_t large = INT64_C(3) << 30;
  TF_Output x = input(SHAPE(large));
  TF_Output dx;
  assert_ok(differentiate(OP("Mean", IN(x), CONSTANT(VECTOR(0))), x, NULL, &dx));
  assert_static_shape(dx, SHAPE(large));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(exact_shapes_need_no_shape_arithmetic),
      TEST(an_unknown_batch_size_costs_a_bias_nothing),
      TEST(a_missing_gradient_is_never_zero),
      TEST(a_gradient_that_is_not_finite_is_checked_too),
      TEST(sixteen_bit_types_keep_their_type),
      TEST(sizes_may_pass_32_bits),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
