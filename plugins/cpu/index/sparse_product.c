/* The product of a sparse and a dense matrix. */
#include "cpu/index/families.h"
#include "cpu/index/fold.h"
#include "cpu/index/sparse.h"

/* Adds `*factor` times a row to another. Whole blocks have a fixed length so that they vectorise.
 */
typedef void (*row_adder)(void *to, const void *from, const void *factor, int64_t width);

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type. */
#define ROW_ADDER(name, T)                                                                         \
  static void name(void *restrict to, const void *restrict from, const void *factor,               \
                   int64_t width) {                                                                \
    enum { BLOCK = 8 };                                                                            \
    T scale = *(const T *)factor;                                                                  \
    int64_t i = 0;                                                                                 \
    for (; i + BLOCK <= width; i += BLOCK) {                                                       \
      for (int j = 0; j < BLOCK; j++) {                                                            \
        ((T *)to)[i + j] += scale * ((const T *)from)[i + j];                                      \
      }                                                                                            \
    }                                                                                              \
    for (; i < width; i++) {                                                                       \
      ((T *)to)[i] += scale * ((const T *)from)[i];                                                \
    }                                                                                              \
  }
/* NOLINTEND(bugprone-macro-parentheses) */
ROW_ADDER(add_floats, float)
ROW_ADDER(add_doubles, double)
ROW_ADDER(add_integers, uint64_t)
ROW_ADDER(add_complexes, complex128)

static const row_adder adders[] = {[TFP_FLOAT] = add_floats,
                                   [TFP_DOUBLE] = add_doubles,
                                   [TFP_INT64] = add_integers,
                                   [TFP_UINT64] = add_integers,
                                   [TFP_COMPLEX128] = add_complexes};

static tfp_code infer_product(tfp_call *call) {
  bool adjoint_a = attr_int(call->attrs, "adjoint_a");
  bool adjoint_b = attr_int(call->attrs, "adjoint_b");
  struct sparse_size size = {.rank = 2};
  struct ints sizes;
  struct partial_shape a;
  TRY(expect_sparse(call, 0, &size));
  TRY(expect_rank(call, 3, "b", 2, 2));
  TRY(read_ints(call, 2, &sizes));
  sizes.count = 2;
  TRY(shape_from_ints(call, &a, &sizes));
  int64_t depth = a.dims[!adjoint_a];
  if (!merge_dim(&depth, dim_of(call->inputs[3], adjoint_b))) {
    return INVALID(call, "the inner dimensions of %s and %s differ", view_text(shape_view(&a)).text,
                   shape_text(call->inputs[3]).text);
  }
  return set_shape(call, 0, MATRIX_OF(a.dims[adjoint_a], dim_of(call->inputs[3], !adjoint_b)));
}

/* The elements in the wide type, conjugated for an adjoint. */
static tfp_code operand_of(tfp_call *call, const tfp_tensor *tensor, bool adjoint, void **wide) {
  bool conjugates = adjoint && type_among(tensor->dtype, COMPLEX_TYPES);
  TRY(widened(call, tensor->dtype, tensor->data, tensor->count, conjugates, wide));
  for (int64_t i = 0; conjugates && i < tensor->count; i++) {
    ((double *)*wide)[2 * i + 1] *= -1;
  }
  return TFP_OK;
}

static tfp_code dense_operand(tfp_call *call, const tfp_tensor *b, void **rows) {
  bool adjoint = attr_int(call->attrs, "adjoint_b");
  TRY(operand_of(call, b, adjoint, rows));
  if (!adjoint) {
    return TFP_OK;
  }
  const void *columns = *rows;
  struct region region;
  region_start(&region, 0, 0);
  region_axis(&region, b->dims[0], 1, b->dims[1]);
  region_axis(&region, b->dims[1], b->dims[0], 1);
  TRY(new_room(call, b->count, type_size(wide_type(b->dtype)), rows));
  return copy_region(call, &region, wide_type(b->dtype), *rows, columns);
}

static tfp_code run_product(tfp_call *call) {
  const tfp_tensor *product = call->outputs[0];
  if (product->count == 0) {
    return TFP_OK;
  }
  bool adjoint = attr_int(call->attrs, "adjoint_a");
  tfp_dtype wide = wide_type(product->dtype);
  int64_t size = type_size(wide);
  struct sparse a;
  void *factors;
  void *rows;
  void *sums;
  TRY(read_sparse(call, 0, &a));
  TRY(check_sparse_bounds(call, &a));
  TRY(operand_of(call, a.values, adjoint, &factors));
  TRY(dense_operand(call, call->inputs[3], &rows));
  TRY(fill_tensor(call, product, &zero_element));
  TRY(widened(call, product->dtype, product->data, product->count, false, &sums));
  int64_t width = product->dims[1];
  for (int64_t entry = 0; entry < a.count; entry++) {
    const int64_t *index = sparse_index(&a, entry);
    adders[wide]((char *)sums + index[adjoint] * width * size,
                 (char *)rows + index[!adjoint] * width * size, (char *)factors + entry * size,
                 width);
  }
  if (wide != product->dtype) {
    narrow_elements(product->dtype, product->data, sums, product->count);
  }
  return TFP_OK;
}

static const struct cpu_op ops[] = {
    {CPU_OP("SparseTensorDenseMatMul", "a_indices: Tindices; a_values: T; a_shape: int64; b: T",
            "product: T",
            "T: type; Tindices: " INDEX_NAMES " = DT_INT64; adjoint_a: bool = false; "
            "adjoint_b: bool = false"),
     .op.infer = infer_product, .kernel.types = NUMBER_TYPES, .kernel.run = run_product},
};

const struct cpu_family sparse_product_family = {CPU_OPS(ops)};
