/* Fused expressions against unfused ones. Fetching a value keeps it out of chains and activations.
 * Several ways of writing a function give the same bits only if each has been recognised. */
#include "math_shapes.h"

#include <math.h>

static TF_Output number(double value) {
  return constant(F32(SCALAR, value));
}

static TF_Output of(const char *op, TF_Output x) {
  return OP(op, IN(x));
}

static TF_Output join(const char *op, TF_Output x, TF_Output y) {
  return OP(op, IN(x), IN(y));
}

static TF_Output times(double factor, TF_Output x) {
  return join("Mul", number(factor), x);
}

static TF_Output plus(double term, TF_Output x) {
  return join("AddV2", x, number(term));
}

enum { MOST_VALUES = 100 };

struct expression {
  TF_Output values[MOST_VALUES];
  int count;
};

static TF_Output remember(struct expression *expression, TF_Output value) {
  expression->values[expression->count++] = value;
  return value;
}

static TF_Output random_leaf(struct dims whole) {
  struct dims shape = random_part(whole);
  TF_Tensor *value = random_tensor(TF_FLOAT, shape, -2, 2);
  if (dims_count(shape) > 3) {
    set_value_at(value, random_int(0, dims_count(shape) - 1), random_int(0, 1) ? NAN : -INFINITY);
  }
  if (random_int(0, 3) == 0) {
    return constant(value);
  }
  for (int axis = 0; axis < shape.rank; axis++) {
    shape.size[axis] = random_int(0, 1) ? -1 : shape.size[axis];
  }
  TF_Output leaf = placeholder(TF_FLOAT, random_int(0, 3) == 0 ? ANY_SHAPE : shape);
  feed(leaf, value);
  return leaf;
}

static TF_Output random_operand(struct expression *expression, struct dims whole) {
  if (expression->count == 0 || random_int(0, 2) == 0) {
    return random_leaf(whole);
  }
  return expression->values[random_int(0, expression->count - 1)];
}

static TF_Output random_step(struct expression *expression, TF_Output x, struct dims whole) {
  static const char *const unary[] = {"Neg", "Abs", "Tanh", "Relu", "Sin", "Square", "Floor"};
  static const char *const binary[] = {"AddV2", "Sub", "Mul", "Maximum", "FloorDiv", "DivNoNan"};
  int64_t kind = random_int(0, 9);
  if (kind < 3) {
    return of(unary[random_int(0, COUNT_OF(unary) - 1)], x);
  }
  if (kind == 3) {
    return OP("LeakyRelu", IN(x), ATTR_FLOAT("alpha", (float)random_real(0, 1)));
  }
  TF_Output y = random_operand(expression, whole);
  if (kind == 4) {
    TF_Output bound = random_operand(expression, whole);
    return OP("SelectV2", IN(of("LogicalNot", join("Less", x, bound))), IN(y), IN(x));
  }
  const char *op = binary[random_int(0, COUNT_OF(binary) - 1)];
  return kind % 2 ? join(op, x, y) : join(op, y, x);
}

static void chains_change_no_bit(void **state) {
  (void)state;
  use_threads(3);
  for (int round = 0; round < 150; round++) {
    new_graph();
    struct dims whole = random_shape(0, round % 10 == 0 ? 60000 : 4000);
    test_case("round %d within %s", round, dims_text(whole));
    struct expression expression = {0};
    TF_Output result = random_leaf(whole);
    for (int64_t steps = random_int(2, round % 7 == 0 ? 60 : 12); steps > 0; steps--) {
      /* Now and then a fresh branch, which later steps may take up. */
      TF_Output x = random_int(0, 5) == 0 ? random_operand(&expression, whole) : result;
      result = remember(&expression, random_step(&expression, x, whole));
    }
    TF_Tensor **unfused = outputs_of(try_run(expression.values, expression.count, NULL, 0));
    assert_tensor(fetch(result), unfused[expression.count - 1]);
    test_release();
  }
}

static void chains_follow_changing_shapes(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, ANY_SHAPE);
  TF_Output y = placeholder(TF_FLOAT, ANY_SHAPE);
  TF_Output result = join("Mul", of("Neg", x), of("Square", y));
  feed(x, F32(SHAPE(300, 1), 2));
  feed(y, F32(SHAPE(5), 3));
  assert_tensor(fetch(result), F32(SHAPE(300, 5), -18));
  feed(y, zeros(TF_FLOAT, SHAPE(0)));
  assert_shape(fetch(result), SHAPE(300, 0));
  feed(y, F32(SHAPE(2, 5), 3));
  assert_error(TRY_FETCH(result).status, TF_INVALID_ARGUMENT, "_Elementwise");
}

static void chains_keep_the_checks_of_bias_add(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(2, -1));
  TF_Output result = of("Relu", join("BiasAdd", x, constant(F32(SHAPE(3), 1))));
  feed(x, F32(SHAPE(2, 1), 0));
  assert_error(TRY_FETCH(result).status, TF_INVALID_ARGUMENT, "bias");
}

static void gated_activations_are_recognised(void **state) {
  (void)state;
  TF_Tensor *values = random_tensor(TF_FLOAT, SHAPE(3, 333), -7, 7);
  set_value_at(values, 0, NAN);
  set_value_at(values, 1, -INFINITY);
  set_value_at(values, 2, INFINITY);
  TF_Output x = plus(0.25, fed(values));
  TF_Output cubic = join("AddV2", x, times(0.044715, join("Pow", x, number(3))));
  TF_Output factored =
      join("Mul", times(0.7978845608, x), plus(1, join("Mul", times(0.044715, x), x)));
  TF_Output half = times(0.5, x);
  const TF_Output forms[][3] = {
      {join("Mul", of("Sigmoid", x), x), join("Mul", x, of("Sigmoid", times(1, x))),
       join("RealDiv", join("Mul", times(3, x), of("Sigmoid", x)), number(3))},
      {join("Mul", half, of("Erfc", times(sqrt(0.5), of("Neg", x)))),
       join("Mul", half, plus(1, of("Erf", join("RealDiv", x, number(sqrt(2)))))),
       join("Mul", x, plus(0.5, times(0.5, of("Erf", times(sqrt(0.5), x)))))},
      {join("Mul", half, plus(1, of("Tanh", times(0.7978845608, cubic)))),
       times(0.5, join("Mul", x, plus(1, of("Tanh", factored)))),
       join("Mul", x,
            times(0.5, plus(1, of("Tanh", join("Mul", x,
                                               plus(0.7978845608,
                                                    times(0.0356774081, of("Square", x))))))))},
      {join("Mul", x, join("RealDiv", of("Relu6", plus(3, x)), number(6))),
       times(1.0 / 6, join("Mul", x, of("Relu6", plus(3, x)))),
       join("RealDiv", join("Mul", of("Relu6", plus(3, x)), x), number(6))},
  };
  for (int i = 0; i < COUNT_OF(forms); i++) {
    test_case("activation %d", i);
    TF_Tensor *fused = fetch(forms[i][0]);
    assert_tensor(fetch(forms[i][1]), fused);
    assert_tensor(fetch(forms[i][2]), fused);
    TF_Output factor = TF_OperationInput((TF_Input){forms[i][0].oper, i == 0 ? 0 : 1});
    assert_close(fused, FETCH_ALL(forms[i][0], factor)[0], 1e-6);
  }
}

static void near_misses_keep_their_meaning(void **state) {
  (void)state;
  TF_Output x = fed(random_tensor(TF_FLOAT, SHAPE(50), -3, 3));
  TF_Output other = fed(random_tensor(TF_FLOAT, SHAPE(50), -3, 3));
  const TF_Output gates[] = {
      of("Sigmoid", times(1.702, x)),
      of("Sigmoid", other),
      of("Sigmoid", join("Mul", x, constant(F32(SHAPE(1, 1), 1)))),
      of("Erfc", times(-sqrt(0.5), x)),
      of("Relu6", plus(3, x)),
  };
  for (int i = 0; i < COUNT_OF(gates); i++) {
    test_case("gate %d", i);
    TF_Output product = join("Mul", x, gates[i]);
    assert_close(fetch(product), FETCH_ALL(product, gates[i])[0], 1e-6);
  }
}

static TF_Output mean_of(TF_Output x, int64_t axis) {
  return OP("Mean", IN(x), CONSTANT(VECTOR(axis)), ATTR_BOOL("keep_dims", true));
}

static TF_Output layer_norm_form(int form, TF_Output x, int64_t axis, TF_Output scale,
                                 TF_Output offset) {
  TF_Output mean = mean_of(x, axis);
  TF_Output centred = join("Sub", x, mean);
  TF_Output squares =
      form < 2 ? join("SquaredDifference", x, of("StopGradient", mean)) : of("Square", centred);
  TF_Output variance = plus(1e-3, mean_of(squares, axis));
  if (form == 2) {
    return join("AddV2", join("Mul", join("RealDiv", centred, of("Sqrt", variance)), scale),
                offset);
  }
  TF_Output factor = join("Mul", of("Rsqrt", variance), scale);
  TF_Output shift = form == 0 ? join("AddV2", join("Mul", of("Neg", mean), factor), offset)
                              : join("Sub", offset, join("Mul", mean, factor));
  return join("AddV2", join("Mul", x, factor), shift);
}

/* Over the rows of a matrix or, with `by_column`, over its columns. */
static TF_Tensor *normalise_slowly(const TF_Tensor *x, bool by_column, const TF_Tensor *scale,
                                   const TF_Tensor *offset) {
  int64_t width = TF_Dim(x, 1);
  int64_t length = TF_Dim(x, !by_column);
  int64_t stride = by_column ? width : 1;
  TF_Tensor *result = zeros(TF_FLOAT, dims_of(x));
  for (int64_t line = 0; line < TF_Dim(x, by_column); line++) {
    int64_t start = by_column ? line : line * width;
    double sum = 0;
    double squares = 0;
    for (int64_t at = start; at < start + length * stride; at += stride) {
      sum += value_at(x, at);
      squares += value_at(x, at) * value_at(x, at);
    }
    double mean = sum / (double)length;
    double deviation = sqrt(squares / (double)length - mean * mean + 1e-3);
    for (int64_t at = start; at < start + length * stride; at += stride) {
      set_value_at(result, at,
                   (value_at(x, at) - mean) / deviation * value_at(scale, at % width) +
                       value_at(offset, at % width));
    }
  }
  return result;
}

static void layer_norm_is_recognised(void **state) {
  (void)state;
  use_threads(2);
  static const int64_t widths[] = {3, 64, 85, 4500};
  for (int round = 0; round < 12; round++) {
    new_graph();
    int64_t width = widths[round % 4];
    test_case("form %d, width %d", round % 3, (int)width);
    TF_Tensor *values = random_tensor(TF_FLOAT, SHAPE(9, width), -2, 3);
    set_value_at(values, width, NAN);
    TF_Tensor *scale = random_tensor(TF_FLOAT, SHAPE(1, width), 0.5, 2);
    TF_Tensor *offset = random_tensor(TF_FLOAT, SHAPE(width), -1, 1);
    TF_Output in[] = {fed(values), constant(scale), fed(offset)};
    TF_Tensor *fused = fetch(layer_norm_form(round % 3, in[0], round % 2 ? 1 : -1, in[1], in[2]));
    assert_close(fused, normalise_slowly(values, false, scale, offset), 1e-5);
    assert_tensor(fused, fetch(layer_norm_form((round + 1) % 3, in[0], -1, in[1], in[2])));
    assert_close(fetch(layer_norm_form(round % 3, in[0], 0, in[1], in[2])),
                 normalise_slowly(values, true, scale, offset), 1e-5);
  }
}

static void layer_norm_needs_no_weights(void **state) {
  (void)state;
  TF_Tensor *values = random_tensor(TF_FLOAT, SHAPE(4, 21), -2, 3);
  TF_Output y = layer_norm_form(2, fed(values), -1, number(2), number(1));
  assert_close(fetch(y), normalise_slowly(values, false, F32(SHAPE(21), 2), F32(SHAPE(21), 1)),
               1e-5);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(chains_change_no_bit),
      TEST(chains_follow_changing_shapes),
      TEST(chains_keep_the_checks_of_bias_add),
      TEST(gated_activations_are_recognised),
      TEST(near_misses_keep_their_meaning),
      TEST(layer_norm_is_recognised),
      TEST(layer_norm_needs_no_weights),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
