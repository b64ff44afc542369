/* Helpers for tests that use the public C API alone.
 *
 *   static void adds(void **state) {
 *     (void)state;
 *     CHECK_OP(F32(SHAPE(2), 4, 5), "AddV2", IN(F32(SHAPE(2), 1, 2)), IN(F32(SCALAR, 3)));
 *     CHECK_OP_FAILS(TF_INVALID_ARGUMENT, "[2]", "AddV2", IN(zeros(TF_FLOAT, SHAPE(2))),
 *                    IN(zeros(TF_FLOAT, SHAPE(3))));
 *
 *     TF_Output x = fed(random_tensor(TF_FLOAT, SHAPE(2, 3), -1, 1));
 *     TF_Output y = OP("MatMul", IN(x), IN(x), ATTR_BOOL("transpose_b", true));
 *     assert_shape(fetch(y), SHAPE(2, 2));
 *   }
 *
 *   int main(void) {
 *     const struct CMUnitTest tests[] = {TEST(adds)};
 *     return cmocka_run_group_tests(tests, NULL, NULL);
 *   }
 *
 * Whatever a helper returns is freed when the test ends. A helper that cannot do its job fails the
 * test. Use them from the test's own thread only. */
#ifndef TESTS_SUPPORT_SUPPORT_H
#define TESTS_SUPPORT_SUPPORT_H

#include "support/files.h"
#include "support/graphs.h"
#include "support/scope.h"
#include "support/tensors.h"

#endif
