/* MatMul, BatchMatMul and Einsum. */
#include "cpu/dense/product.h"

#include "cpu/dense/epilogue.h"

static bool uses_gemm(const tfp_call *call, const struct contraction *contraction) {
  return call->inputs[0]->dtype == TFP_FLOAT && product_gemm_fits(contraction);
}

static tfp_code create_product(tfp_call *call) {
  struct contraction contraction;
  TRY(contraction_resolve(call, &contraction));
  return uses_gemm(call, &contraction) ? product_gemm_create(call, &contraction) : TFP_OK;
}

static tfp_code plan_product(tfp_call *call) {
  if (call->outputs[0]->count == 0) {
    return TFP_OK;
  }
  struct contraction contraction;
  TRY(contraction_resolve(call, &contraction));
  return uses_gemm(call, &contraction) ? product_gemm_plan(call, &contraction)
                                       : product_wide_plan(call, &contraction);
}

static tfp_code run_product(tfp_call *call) {
  if (call->outputs[0]->count != 0) {
    ((const struct product_plan *)call->plan)->run(call);
  }
  return TFP_OK;
}

static tfp_code infer_fused_product(tfp_call *call) {
  struct contraction contraction;
  TRY(contraction_resolve(call, &contraction));
  return epilogue_infer(call, contraction.result_rank, contraction.result_dims);
}

static bool is_outermost(const struct contraction_axis *axis, int32_t which,
                         const tfp_tensor *tensor) {
  return axis->size > 1 && axis->strides[which] * axis->size == tensor->count;
}

/* The operands that start with the result's first axis, and a residual. */
static uint64_t rows_of_product(tfp_call *call) {
  struct contraction contraction;
  if (contraction_resolve(call, &contraction) != TFP_OK) {
    return 0;
  }
  uint64_t inputs = rows_that_match(call) & ~(INPUT_BIT(0) | INPUT_BIT(1));
  for (int32_t i = 0; i < contraction.axis_count; i++) {
    const struct contraction_axis *axis = &contraction.axes[i];
    for (int32_t operand = 0; operand < contraction.operands; operand++) {
      if (is_outermost(axis, CONTRACTION_RESULT, call->outputs[0]) &&
          is_outermost(axis, operand, call->inputs[operand])) {
        inputs |= INPUT_BIT(operand);
      }
    }
  }
  return inputs;
}

/* One type throughout, or bytes that give int32 or, beside a bfloat16, bfloat16. */
static int32_t fits_mixed_types(const tfp_attrs *attrs, const void *data) {
  (void)data;
  const uint64_t bytes = TYPE(INT8) | TYPE(UINT8);
  uint64_t operands = TFP_TYPE_BIT(attr_int(attrs, "Ta")) | TFP_TYPE_BIT(attr_int(attrs, "Tb"));
  uint64_t result = TFP_TYPE_BIT(attr_int(attrs, "Tout"));
  uint64_t others = operands & ~bytes;
  return operands == result || (result == TYPE(INT32) && others == 0) ||
         (result == TYPE(BFLOAT16) && others == result);
}

#define PRODUCT(form)                                                                              \
  .op.data = &(form), .op.row_inputs = rows_of_product, .kernel.data = &(form),                    \
  .kernel.create = create_product, .kernel.plan = plan_product, .kernel.run = run_product
#define PRODUCT_TYPES (FLOAT_TYPES | COMPLEX_TYPES | INDEX_TYPES)
#define FLOATS "bfloat16, half, float, double, "
#define COMPLEX "complex64, complex128"
#define ADJOINTS                                                                                   \
  "adj_x: bool = false; adj_y: bool = false; grad_x: bool = false; grad_y: bool = false"
#define MIXED_OPERAND "{" FLOATS "uint8, int8, int16, int32, int64, " COMPLEX "}; "

static const struct cpu_op ops[] = {
    {CPU_OP("MatMul", "a: T; b: T", "product: T",
            "transpose_a: bool = false; transpose_b: bool = false; "
            "T: {" FLOATS "int32, int64, uint8, uint16, uint32, uint64, " COMPLEX "}; "
            "grad_a: bool = false; grad_b: bool = false"),
     PRODUCT(product_of_matrices), .op.infer = infer_contraction, .kernel.types = PRODUCT_TYPES},
    {CPU_OP("BatchMatMul", "x: T; y: T", "output: T",
            "T: {" FLOATS "int32, int64, " COMPLEX "}; " ADJOINTS),
     PRODUCT(product_of_equal_batches), .op.infer = infer_contraction,
     .kernel.types = PRODUCT_TYPES},
    {CPU_OP("BatchMatMulV2", "x: T; y: T", "output: T",
            "T: {" FLOATS "int16, int32, int64, uint8, uint16, uint32, uint64, " COMPLEX
            "}; " ADJOINTS),
     PRODUCT(product_of_batches), .op.infer = infer_contraction,
     .kernel.types = PRODUCT_TYPES | TYPE(INT16)},
    {CPU_OP("BatchMatMulV3", "x: Ta; y: Tb", "output: Tout",
            "Ta: " MIXED_OPERAND "Tb: " MIXED_OPERAND "Tout: {" FLOATS
            "int16, int32, int64, " COMPLEX "}; " ADJOINTS),
     PRODUCT(product_of_batches), .op.infer = infer_contraction, .kernel.fits = fits_mixed_types},
    {CPU_OP("Einsum", "inputs: N * T", "output: T", "equation: string; N: int >= 1; T: type"),
     PRODUCT(product_by_equation), .op.infer = infer_contraction, .kernel.types = PRODUCT_TYPES},
    {CPU_OP(PERMUTED_PRODUCT, "x: float; y: float", "output: float", "equation: string"),
     PRODUCT(product_of_permuted), .op.infer = infer_contraction},
    {CPU_OP(FUSED_PRODUCT, "x: float; y: float; " EPILOGUE_INPUTS, "output: float",
            "equation: string; " EPILOGUE_ATTRS),
     PRODUCT(product_with_epilogue), .op.infer = infer_fused_product},
};

const struct cpu_family cpu_product_family = {CPU_OPS(ops)};
