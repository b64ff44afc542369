/* kernels_experimental.h: arithmetic on variants, which only the plugin that made them can do. */
#include "api/kernel.h"
#include "op/evaluate.h"
#include "op/kernel.h"

struct work {
  struct arena arena;
  tfp_attrs attrs;
  struct op_use use;
  struct fact *facts; /* the inputs, and then the output */
};

static tfp_code choose_op(struct work *work, const char *op, tfp_status *status) {
  TRY(op_def_find(op, &work->use.def, status));
  TRY(attrs_set_int(&work->attrs, "T", TFP_ATTR_TYPE, TFP_VARIANT, status));
  TRY(attrs_set_int(&work->attrs, "N", TFP_ATTR_INT, work->use.input_count, status));
  TRY(attrs_settle(&work->attrs, work->use.def, status));
  const tfp_kernel *table = NULL;
  TRY(kernel_find(&work->use, HOST_DEVICE_TYPE, &table, status));
  if (table == NULL || is_foreign_kernel(table)) {
    return FAIL(status, TFP_UNIMPLEMENTED,
                "variants are opaque to the core, and no plugin of tfplug's own kind has "
                "a " HOST_DEVICE_TYPE " kernel for %s of them",
                op);
  }
  return TFP_OK;
}

static tfp_code evaluate(TF_OpKernelContext *context, struct work *work, const char *op,
                         tfp_status *status) {
  int32_t count = work->use.input_count;
  TRY(api_check_input(context, 0, status));
  TRY(choose_op(work, op, status));
  work->facts = arena_zeroed(&work->arena, (size_t)count + 1, sizeof *work->facts);
  struct fact **ports = arena_zeroed(&work->arena, (size_t)count + 1, sizeof *ports);
  if (work->facts == NULL || ports == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < count; i++) {
    if (context->call->inputs[i]->dtype != TFP_VARIANT) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "input %d is no variant", i);
    }
    ports[i] = &work->facts[i];
    TRY(fact_set_value(ports[i], tensor_of(context->call->inputs[i]), status));
  }
  ports[count] = &work->facts[count];
  TRY(fact_describe(ports[count], TFP_VARIANT, (tfp_shape){TFP_UNKNOWN_SIZE}, status));
  TRY(facts_evaluate(&work->use, ports, ports + count, call_of(context->call)->environment,
                     status));
  return api_kernel_set_output(context, 0, &ports[count]->tensor, status);
}

static void compute_on_host(TF_OpKernelContext *context, const char *op, int32_t input_count,
                            TF_Status *status) {
  struct work work = {.attrs.arena = &work.arena, .use = {NULL, &work.attrs, NULL, input_count, 1}};
  evaluate(context, &work, op, api_status(status));
  for (int32_t i = 0; work.facts != NULL && i <= input_count; i++) {
    fact_clear(&work.facts[i]);
  }
  attrs_free(&work.attrs);
  arena_free(&work.arena);
  TF_OpKernelContext_Failure(context, status);
}

void TF_AddNVariant(TF_OpKernelContext *context,
                    void (*add)(TF_OpKernelContext *context, TF_Tensor *a, TF_Tensor *b,
                                TF_Tensor *sum),
                    TF_Status *status) {
  (void)add;
  compute_on_host(context, "AddN", TF_NumInputs(context), status);
}

void TF_ZerosLikeVariant(TF_OpKernelContext *context,
                         void (*zeros_like)(TF_OpKernelContext *context, TF_Tensor *input,
                                            TF_Tensor *zeros),
                         TF_Status *status) {
  (void)zeros_like;
  compute_on_host(context, "ZerosLike", 1, status);
}
