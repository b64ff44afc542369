/* MatMul, BatchMatMul and Einsum against plain loops. */
#include "support/support.h"

#include <string.h>

enum { LABELS = 7 };

static double *numbers(const TF_Tensor *tensor) {
  int64_t count = TF_TensorElementCount(tensor);
  double *values = test_memory((size_t)count + 1, sizeof *values);
  for (int64_t i = 0; i < count; i++) {
    values[i] = value_at(tensor, i);
  }
  return values;
}

/* Labels are the letters from 'a' on. */
static struct dims labelled(const char *labels, const int64_t *sizes) {
  struct dims shape = {0};
  for (; *labels != '\0'; labels++) {
    shape.size[shape.rank++] = sizes[*labels - 'a'];
  }
  return shape;
}

/* A dimension of 1 is broadcast, and the labels line up with the last dimensions. */
static void add_strides(const char *labels, struct dims shape, int64_t *strides) {
  int64_t stride = 1;
  for (int back = 1; back <= shape.rank; back++) {
    int64_t size = shape.size[shape.rank - back];
    strides[labels[(int)strlen(labels) - back] - 'a'] += size == 1 ? 0 : stride;
    stride *= size;
  }
}

struct loops {
  int64_t sizes[LABELS];
  int64_t strides[3][LABELS];
};

static void accumulate(const struct loops *loops, int label, const double *a, const double *b,
                       double *sum) {
  for (int64_t i = 0; i < loops->sizes[label]; i++) {
    const double *x = a + i * loops->strides[0][label];
    const double *y = b + i * loops->strides[1][label];
    if (label == 0) {
      sum[i * loops->strides[2][0]] += *x * *y;
    } else {
      accumulate(loops, label - 1, x, y, sum + i * loops->strides[2][label]);
    }
  }
}

/* `labels` are those of `a`, `b` and the result. */
static TF_Tensor *reference(const char *const labels[3], const int64_t *sizes, TF_Tensor *a,
                            TF_Tensor *b) {
  struct loops loops = {0};
  for (int i = 0; i < LABELS; i++) {
    loops.sizes[i] = strchr(labels[0], 'a' + i) || strchr(labels[1], 'a' + i) ? sizes[i] : 1;
  }
  struct dims shape = labelled(labels[2], sizes);
  add_strides(labels[0], dims_of(a), loops.strides[0]);
  add_strides(labels[1], dims_of(b), loops.strides[1]);
  add_strides(labels[2], shape, loops.strides[2]);
  double *sums = test_memory((size_t)dims_count(shape) + 1, sizeof *sums);
  if (TF_TensorElementCount(a) != 0 && TF_TensorElementCount(b) != 0) {
    accumulate(&loops, LABELS - 1, numbers(a), numbers(b), sums);
  }
  return dims_count(shape) == 0
             ? zeros(TF_TensorType(a), shape)
             : from_doubles(TF_TensorType(a), shape, sums, (int)dims_count(shape));
}

static void check_matmul(TF_DataType dtype, const int64_t sizes[LABELS], bool flip_a, bool flip_b) {
  const char *labels[] = {flip_a ? "ac" : "ca", flip_b ? "ba" : "ab", "cb"};
  TF_Tensor *a = random_tensor(dtype, labelled(labels[0], sizes), -1, 1);
  TF_Tensor *b = random_tensor(dtype, labelled(labels[1], sizes), -1, 1);
  test_case("type %d, %s by %s, transposed %d %d", dtype, dims_text(dims_of(a)),
            dims_text(dims_of(b)), flip_a, flip_b);
  double tolerance = dtype == TF_HALF || dtype == TF_BFLOAT16 ? 1e-2 : 1e-4;
  CHECK_OP_CLOSE(reference(labels, sizes, a, b), tolerance, "MatMul", IN(a), IN(b),
                 ATTR_BOOL("transpose_a", flip_a), ATTR_BOOL("transpose_b", flip_b));
  test_release();
}

static void every_tile_shape(void **state) {
  (void)state;
  for (int64_t rows = 1; rows <= 9; rows++) {
    for (int64_t columns = 4; columns <= 80; columns += columns < 16 ? 4 : 16) {
      check_matmul(TF_FLOAT, (const int64_t[LABELS]){5, columns, rows}, false, false);
      check_matmul(TF_FLOAT, (const int64_t[LABELS]){18, columns - 1, rows}, false, true);
    }
  }
}

static void products_larger_than_a_block(void **state) {
  (void)state;
  static const int64_t sizes[][LABELS] = {{2100, 70, 9}, {40, 33, 700},   {300, 600, 5},
                                          {1500, 96, 1}, {150, 1205, 19}, {700, 203, 37}};
  for (int i = 0; i < 24; i++) {
    use_threads(i % 3 == 0 ? 1 : 3);
    check_matmul(TF_FLOAT, sizes[i / 4], (i & 1) != 0, (i & 2) != 0);
  }
}

static void other_types_and_empty_matrices(void **state) {
  (void)state;
  static const TF_DataType types[] = {TF_FLOAT,    TF_DOUBLE, TF_HALF,
                                      TF_BFLOAT16, TF_INT32,  TF_INT64};
  for (int i = 0; i < 60; i++) {
    int64_t sizes[LABELS] = {random_int(0, 5), random_int(0, 5), random_int(0, 5)};
    check_matmul(types[i % 6], sizes, random_int(0, 1), random_int(0, 1));
  }
}

static void only_an_adjoint_conjugates(void **state) {
  (void)state;
  TF_Tensor *x = VALUES(TF_COMPLEX64, SHAPE(1, 1), 1, 2);
  CHECK_OP(VALUES(TF_COMPLEX64, SHAPE(1, 1), -3, 4), "MatMul", IN(x), IN(x),
           ATTR_BOOL("transpose_a", true));
  CHECK_OP(VALUES(TF_COMPLEX64, SHAPE(1, 1), 5, 0), "BatchMatMulV2", IN(x), IN(x),
           ATTR_BOOL("adj_y", true));
}

static void bytes_multiply_into_int32(void **state) {
  (void)state;
  CHECK_OP(I32(SHAPE(1, 1), -25400), "BatchMatMulV3", IN(INTEGERS(TF_INT8, SHAPE(1, 2), -100, 1)),
           IN(INTEGERS(TF_UINT8, SHAPE(2, 1), 255, 100)), ATTR_TYPE("Tout", TF_INT32));
}

static void batches_broadcast(void **state) {
  (void)state;
  use_threads(3);
  for (int i = 0; i < 60; i++) {
    bool flips[] = {random_int(0, 1), random_int(0, 1)};
    const char *labels[] = {flips[0] ? "deac" : "deca", flips[1] ? "deba" : "deab", "decb"};
    int64_t sizes[LABELS] = {random_int(1, 20), 8 * random_int(1, 5) - random_int(0, 1),
                             random_int(1, 20), random_int(1, 3), random_int(1, 3)};
    struct dims shapes[] = {labelled(labels[0], sizes), labelled(labels[1], sizes)};
    shapes[random_int(0, 1)].size[0] = 1;
    shapes[random_int(0, 1)].size[1] = random_int(0, 1) ? 1 : sizes['e' - 'a'];
    if (i % 4 == 0) {
      shapes[0] = labelled(labels[0], sizes);
      shapes[1] = labelled(labels[1] + 2, sizes);
    }
    TF_Tensor *a = random_tensor(TF_FLOAT, shapes[0], -1, 1);
    TF_Tensor *b = random_tensor(TF_FLOAT, shapes[1], -1, 1);
    test_case("%s by %s, adjoint %d %d", dims_text(shapes[0]), dims_text(shapes[1]), flips[0],
              flips[1]);
    CHECK_OP_CLOSE(reference(labels, sizes, a, b), 1e-5, "BatchMatMulV2", IN(a), IN(b),
                   ATTR_BOOL("adj_x", flips[0]), ATTR_BOOL("adj_y", flips[1]));
    test_release();
  }
}

static void insert_at_random(char *labels, char label) {
  size_t length = strlen(labels);
  size_t at = (size_t)random_int(0, (int64_t)length);
  memmove(labels + at + 1, labels + at, length - at + 1);
  labels[at] = label;
}

/* Writes the label 'a' as an ellipsis. */
static const char *with_ellipsis(const char *labels) {
  const char *at = strchr(labels, 'a');
  return at == NULL ? labels : test_format("%.*s...%s", (int)(at - labels), labels, at + 1);
}

static void random_equations(void **state) {
  (void)state;
  /* Which of the two operands and the result have a label. The last two are rarer. */
  static const int homes[] = {7, 5, 6, 3, 5, 6, 3, 1, 2};
  for (int i = 0; i < 400; i++) {
    char parts[3][2 * LABELS + 1] = {""};
    int64_t sizes[LABELS] = {0};
    for (int label = 0; label < LABELS - i % 4; label++) {
      int home = homes[random_int(0, label == 0 ? 2 : i % 5 == 0 ? 8 : 6)];
      sizes[label] = label == 1 ? random_int(i % 20 != 0, 20) : random_int(1, 3);
      for (int part = 0; part < 3; part++) {
        int times = label > 1 && random_int(0, 40) == 0 ? 2 : 1;
        for (; (home >> part & 1) != 0 && times > 0; times--) {
          insert_at_random(parts[part], (char)('a' + label));
        }
      }
    }
    const char *labels[] = {parts[0], parts[1], parts[2]};
    const char *equation = test_format("%s,%s->%s", with_ellipsis(parts[0]),
                                       with_ellipsis(parts[1]), with_ellipsis(parts[2]));
    TF_DataType dtype = i % 7 == 0 ? TF_INT64 : TF_FLOAT;
    TF_Tensor *a = random_tensor(dtype, labelled(parts[0], sizes), -2, 2);
    TF_Tensor *b = random_tensor(dtype, labelled(parts[1], sizes), -2, 2);
    test_case("%s on %s and %s", equation, dims_text(dims_of(a)), dims_text(dims_of(b)));
    CHECK_OP_CLOSE(reference(labels, sizes, a, b), 1e-4, "Einsum", LIST(IN(a), IN(b)),
                   ATTR_STRING("equation", equation));
    test_release();
  }
}

static void equations_of_one_operand(void **state) {
  (void)state;
  TF_Tensor *x = F32(SHAPE(2, 2), 1, 2, 3, 4);
  CHECK_OP(F32(SCALAR, 5), "Einsum", LIST(IN(x)), ATTR_STRING("equation", "ii->"));
  CHECK_OP(F32(SCALAR, 10), "Einsum", LIST(IN(x)), ATTR_STRING("equation", "ij->"));
  CHECK_OP(F32(SHAPE(2, 2), 1, 3, 2, 4), "Einsum", LIST(IN(x)),
           ATTR_STRING("equation", "...j->j..."));
  CHECK_OP(F32(SHAPE(2, 2), 4, 0, 0, 6), "Einsum", LIST(IN(x)), ATTR_STRING("equation", "ij->jj"));
}

static void partial_shapes_are_inferred(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1, 1, 3, -1));
  TF_Output y = placeholder(TF_FLOAT, SHAPE(-1, 4, 5));
  assert_static_shape(OP("BatchMatMulV2", IN(x), IN(y)), SHAPE(-1, -1, 3, 5));
  TF_Output any = placeholder(TF_FLOAT, ANY_SHAPE);
  assert_static_shape(OP("BatchMatMulV2", IN(any), IN(y)), ANY_SHAPE);
  assert_static_shape(OP("Einsum", LIST(IN(any), IN(y)), ATTR_STRING("equation", "ab,cbd->dab")),
                      SHAPE(5, -1, 4));
}

static void bad_products_are_refused(void **state) {
  (void)state;
  TF_Tensor *matrix = zeros(TF_FLOAT, SHAPE(2, 3));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "[2,3] and [2,3]", "MatMul", IN(matrix), IN(matrix));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "rank", "MatMul", IN(zeros(TF_FLOAT, SHAPE(2))), IN(matrix));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "do not agree", "BatchMatMul",
                 IN(zeros(TF_FLOAT, SHAPE(1, 2, 3))), IN(zeros(TF_FLOAT, SHAPE(2, 3, 2))));
  static const char *const equations[][2] = {
      {"ab", "'->'"},
      {"ab,b->a", "inputs"},
      {"a.b->a", "dots"},
      {"...a->a", "needs '...'"},
      {"ab->c", "no input has"},
      {"aa->a", "do not agree"},
  };
  for (size_t i = 0; i < sizeof equations / sizeof *equations; i++) {
    CHECK_OP_FAILS(TF_INVALID_ARGUMENT, equations[i][1], "Einsum", LIST(IN(matrix)),
                   ATTR_STRING("equation", equations[i][0]));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(every_tile_shape),
      TEST(products_larger_than_a_block),
      TEST(other_types_and_empty_matrices),
      TEST(only_an_adjoint_conjugates),
      TEST(bytes_multiply_into_int32),
      TEST(batches_broadcast),
      TEST(random_equations),
      TEST(equations_of_one_operand),
      TEST(partial_shapes_are_inferred),
      TEST(bad_products_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
