/* Factors must multiply back to the matrix. */
#include "support/support.h"

#include <math.h>

static TF_Tensor *product(TF_Tensor *a, TF_Tensor *b, bool adjoint_b) {
  return RUN_OP("BatchMatMulV2", IN(a), IN(b), ATTR_BOOL("adj_y", adjoint_b));
}

static TF_Tensor *diagonal(TF_Tensor *values) {
  return RUN_OP("MatrixDiag", IN(values));
}

static void for_random_matrices(bool are_square, void (*check)(TF_Tensor *a)) {
  for (int trial = 0; trial < 16; trial++) {
    int64_t rows = trial < 2 ? 45 : random_int(0, 7);
    int64_t columns = are_square ? rows : random_int(0, 7);
    test_case("trial %d, of %d x %d", trial, (int)rows, (int)columns);
    check(random_tensor(trial % 2 ? TF_DOUBLE : TF_COMPLEX128, SHAPE(2, rows, columns), -1, 1));
  }
}

static void check_any_shape(TF_Tensor *a) {
  for (int is_full = 0; is_full < 2; is_full++) {
    TF_Tensor **qr = RUN_OP_ALL("Qr", IN(a), ATTR_BOOL("full_matrices", is_full));
    assert_close(product(qr[0], qr[1], false), a, 1e-12);
  }
  TF_Tensor **svd = RUN_OP_ALL("Svd", IN(a));
  assert_close(product(product(svd[1], diagonal(svd[0]), false), svd[2], true), a, 1e-12);
  TF_Tensor *v = RUN_OP_ALL("Svd", IN(a), ATTR_BOOL("full_matrices", true))[2];
  assert_close(product(a, product(v, v, true), false), a, 1e-12);
  TF_Tensor *fit =
      RUN_OP("MatrixSolveLs", IN(a), IN(a), IN(F64(SCALAR, 0)), ATTR_BOOL("fast", false));
  assert_close(product(a, fit, false), a, 1e-10);
}

static void check_square(TF_Tensor *a) {
  TF_Tensor *positive = product(a, a, true);
  TF_Tensor *root = RUN_OP("Cholesky", IN(positive));
  assert_close(product(root, root, true), positive, 1e-10);
  assert_close(product(root, RUN_OP("MatrixTriangularSolve", IN(root), IN(a)), false), a, 1e-9);
  assert_close(product(a, RUN_OP("MatrixSolve", IN(a), IN(positive)), false), positive, 1e-9);
  assert_close(product(product(a, RUN_OP("MatrixInverse", IN(a)), false), a, false), a, 1e-9);
  TF_Tensor **eigen = RUN_OP_ALL("SelfAdjointEigV2", IN(positive));
  assert_close(product(product(eigen[1], diagonal(eigen[0]), false), eigen[1], true), positive,
               1e-10);
  eigen = RUN_OP_ALL("Eig", IN(a), ATTR_TYPE("Tout", TF_COMPLEX128));
  TF_Tensor *widened = RUN_OP("Cast", IN(a), ATTR_TYPE("DstT", TF_COMPLEX128));
  assert_close(product(widened, eigen[1], false), product(eigen[1], diagonal(eigen[0]), false),
               1e-10);
}

static void any_matrix_is_its_factors(void **state) {
  (void)state;
  for_random_matrices(false, check_any_shape);
}

static void a_square_matrix_is_its_factors(void **state) {
  (void)state;
  for_random_matrices(true, check_square);
}

static void hopeless_matrices_get_an_answer_or_a_status(void **state) {
  (void)state;
  TF_Tensor *singular = F32(SHAPE(2, 2), 1, 2, 2, 4);
  TF_Tensor *unknown = F32(SHAPE(2, 2), 1, NAN, NAN, 4);
  CHECK_OP(F32(SCALAR, 0), "MatrixDeterminant", IN(singular));
  CHECK_OP(F32(SCALAR, 1), "MatrixDeterminant", IN(zeros(TF_FLOAT, SHAPE(0, 0))));
  CHECK_OP(F32(SHAPE(2, 2), NAN, 0, NAN, NAN), "Cholesky", IN(F32(SHAPE(2, 2), 1, 2, 2, 1)));
  CHECK_OP(F32(SHAPE(2), NAN), "Svd", IN(unknown));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "not invertible", "MatrixInverse", IN(singular));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "finite", "SelfAdjointEigV2", IN(unknown));
  CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "[2,3]", "Lu", IN(zeros(TF_FLOAT, SHAPE(2, 3))));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(any_matrix_is_its_factors),
      TEST(a_square_matrix_is_its_factors),
      TEST(hopeless_matrices_get_an_answer_or_a_status),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
