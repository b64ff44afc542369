/* Diagonals, inverses, linear systems, and sparse matrices among dense ones. */
#include "gradients/shapes.h"

/* From version 2 on, the diagonal ops take `k`: the ops that set diagonals as their third input,
 * and the others as their second. */
static bool is_first_version(const struct site *at) {
  return strchr(at->call->op, 'V') == NULL;
}

static term read_diagonals(const struct site *at, int32_t k) {
  return is_first_version(at) ? partner_of_gradient(at)
                              : KIN(at, at->rule->partner, at->g, at->in[k], number(at, at->g, 0));
}

static term of_diagonals_placed(const struct site *at) {
  return read_diagonals(at, 1);
}

static term of_diagonals_set(const struct site *at) {
  return read_diagonals(at, 2);
}

static term write_diagonals(const struct site *at, const char *op, term matrices, term diagonals,
                            int32_t k) {
  return is_first_version(at) ? OP(at, op, matrices, diagonals)
                              : KIN(at, op, matrices, diagonals, at->in[k]);
}

static term of_matrices_read(const struct site *at) {
  return write_diagonals(at, at->rule->partner, zeros_like(at, at->in[0]), at->g, 1);
}

static term of_matrices_set(const struct site *at) {
  return write_diagonals(at, at->call->op, at->g, zeros_like(at, at->in[1]), 2);
}

static term adjoint(const struct site *at, term matrices) {
  return OP_WITH(at, "Einsum", ATTRS(STRING_ATTR("equation", "...ij->...ji")),
                 conjugate(at, matrices));
}

static term product(const struct site *at, term a, bool adjoins_a, term b, bool adjoins_b) {
  return OP_WITH(at, "BatchMatMulV2",
                 ATTRS(BOOL_ATTR("adj_x", adjoins_a), BOOL_ATTR("adj_y", adjoins_b)), a, b);
}

static term triangle(const struct site *at, term matrices, bool lower) {
  return OP(at, "MatrixBandPart", matrices, scalar(at, TFP_INT32, lower ? -1 : 0),
            scalar(at, TFP_INT32, lower ? 0 : -1));
}

static term of_inverse(const struct site *at) {
  bool adjoins = int_setting(at, "adjoint");
  term right = product(at, at->g, adjoins, at->out, !adjoins);
  return neg(at, product(at, at->out, !adjoins, right, false));
}

/* From the gradient of the determinant's logarithm. */
static term through_log_determinant(const struct site *at, term g) {
  term inverse = OP_WITH(at, "MatrixInverse", ATTRS(BOOL_ATTR("adjoint", true)), at->in[0]);
  return mul(at, expand_dims(at, expand_dims(at, g, -1), -1), inverse);
}

static term of_determinant(const struct site *at) {
  return through_log_determinant(at, mul(at, at->g, conjugate(at, at->out)));
}

/* The outputs are the sign, which only a complex matrix moves, and the logarithm of the size. */
static term of_log_determinant(const struct site *at) {
  term g = gradient_or_zeros(at, 1);
  if (has_complex_type(g)) {
    term turn = mul(at, gradient_or_zeros(at, 0), conjugate(at, at->out));
    g = times(at, add(at, add(at, g, turn), conjugate(at, sub(at, g, turn))), 0.5);
  }
  return through_log_determinant(at, g);
}

static void of_solve(const struct site *at) {
  bool adjoins = int_setting(at, "adjoint");
  term of_sides =
      KIN_WITH(at, at->call->op, ATTRS(BOOL_ATTR("adjoint", !adjoins)), at->in[0], at->g);
  at->call->results[1] = sum_to(at, of_sides, dims_of(at, at->in[1]));
  if (at->call->wanted[0]) {
    term of_matrix = adjoins ? product(at, at->out, false, of_sides, true)
                             : product(at, of_sides, false, at->out, true);
    if (attr_of(at->call->attrs, "lower") != NULL) {
      of_matrix = triangle(at, of_matrix, int_setting(at, "lower"));
    }
    at->call->results[0] = neg(at, sum_to(at, of_matrix, dims_of(at, at->in[0])));
  }
}

static term solve_adjoint(const struct site *at, term sides) {
  return OP_WITH(at, "MatrixTriangularSolve", ATTRS(BOOL_ATTR("adjoint", true)), at->out, sides);
}

/* Symmetric, as in TensorFlow, although the op reads only the lower triangle. */
static term of_cholesky(const struct site *at) {
  term middle = triangle(at, product(at, at->out, true, at->g, false), true);
  middle = OP(at, "MatrixSetDiag", middle, times(at, OP(at, "MatrixDiagPart", middle), 0.5));
  term half = solve_adjoint(at, adjoint(at, solve_adjoint(at, middle)));
  return times(at, add(at, half, adjoint(at, half)), 0.5);
}

enum { INDICES, VALUES, SPARSE_SHAPE, DENSE };

static term of_sparse_factor(const struct site *at) {
  bool adjoins = int_setting(at, "adjoint_a");
  tfp_term *const *places = add_op(at, "Unpack", TERMS(at->in[INDICES]),
                                   ATTRS(INT_ATTR("num", 2), INT_ATTR("axis", 1)), 0);
  term dense = int_setting(at, "adjoint_b") ? adjoint(at, at->in[DENSE]) : at->in[DENSE];
  term pairs = mul(at, OP(at, "Gather", at->g, output_of(places, adjoins)),
                   conjugate(at, OP(at, "Gather", dense, output_of(places, !adjoins))));
  term sums = sum_over(at, pairs, TUPLE(at, 1), false);
  return adjoins ? conjugate(at, sums) : sums;
}

static term of_dense_factor(const struct site *at) {
  term result =
      OP_WITH(at, at->call->op, ATTRS(BOOL_ATTR("adjoint_a", !int_setting(at, "adjoint_a"))),
              at->in[INDICES], at->in[VALUES], at->in[SPARSE_SHAPE], at->g);
  return int_setting(at, "adjoint_b") ? adjoint(at, result) : result;
}

static term of_sparse_values(const struct site *at) {
  term places = reshape(at, at->in[INDICES], JOIN(at, TUPLE(at, -1), rank_of(at, at->out)));
  return sum_to(at, OP(at, "GatherNd", at->g, places), dims_of(at, this_input(at)));
}

/* MatrixDiag accepts sizes that leave a diagonal no room, and MatrixDiagPart does not. */
static const char *diagonal_outside(const struct site *at) {
  const int64_t *ends =
      at->call->input_count > 1 ? host->gradient->ints(at->call, at->in[1]) : NULL;
  const tfp_tensor *matrices = describe(at->out);
  if (ends == NULL || matrices->count <= 0) {
    return NULL;
  }
  bool fits = ends[0] > -dim_of(matrices, -2) &&
              ends[describe(at->in[1])->count - 1] < dim_of(matrices, -1);
  return fits ? NULL : "diagonals that lie outside the matrix";
}

#define PLACES(name, reader)                                                                       \
  RULE(name, KEEPS_NOTHING, .of = {of_diagonals_placed, [4] = of_linear_scalar},                   \
       .partner = (reader), .obstacle = diagonal_outside)
#define READS(name, setter)                                                                        \
  RULE(name, KEEPS_NOTHING, .of = {of_matrices_read, [2] = of_linear_scalar}, .partner = (setter))
#define SETS(name, reader)                                                                         \
  RULE(name, KEEPS_NOTHING, .of = {of_matrices_set, of_diagonals_set}, .partner = (reader))

static const tfp_gradient table[] = {
    {RULE("Diag", KEEPS_NOTHING, .of = {partner_of_gradient}, .partner = "DiagPart")},
    {RULE("DiagPart", KEEPS_NOTHING, .of = {partner_of_gradient}, .partner = "Diag")},
    {RULE("MatrixBandPart", KEEPS_NOTHING, .of = {partner_in_place_of_op})},
    {PLACES("MatrixDiag", "MatrixDiagPart")},
    {PLACES("MatrixDiagV2", "MatrixDiagPartV2")},
    {PLACES("MatrixDiagV3", "MatrixDiagPartV3")},
    {READS("MatrixDiagPart", "MatrixSetDiag")},
    {READS("MatrixDiagPartV2", "MatrixSetDiagV2")},
    {READS("MatrixDiagPartV3", "MatrixSetDiagV3")},
    {SETS("MatrixSetDiag", "MatrixDiagPart")},
    {SETS("MatrixSetDiagV2", "MatrixDiagPartV2")},
    {SETS("MatrixSetDiagV3", "MatrixDiagPartV3")},

    {RULE("Cholesky", KEEPS_OUTPUT, .of = {of_cholesky}), BY_CONVENTION},
    {RULE("LogMatrixDeterminant", KEEPS_BOTH, .of = {of_log_determinant}, .flags = MANY_OUTPUTS)},
    {RULE("MatrixDeterminant", KEEPS_BOTH, .of = {of_determinant})},
    {RULE("MatrixInverse", KEEPS_OUTPUT, .of = {of_inverse})},
    {RULE("MatrixSolve", KEEPS(IN(0), OUT(0)), .all = of_solve)},
    {RULE("MatrixTriangularSolve", KEEPS(IN(0), OUT(0)), .all = of_solve)},

    {RULE("SparseTensorDenseAdd", KEEPS_NOTHING,
          .of = {[VALUES] = of_sparse_values, [DENSE] = passed_on})},
    {RULE("SparseTensorDenseMatMul", KEEPS_INPUTS,
          .of = {[VALUES] = of_sparse_factor, [DENSE] = of_dense_factor})},
    {RULE("SparseToDense", KEEPS_NOTHING, .of = {[2] = of_sparse_values, of_linear_scalar}),
     BY_CONVENTION},
};

const struct rules matrix_rules = {RULES(table)};
