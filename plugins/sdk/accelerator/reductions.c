/* Sum, Mean, Prod, Max and Min. */
#include "sdk/accelerator/maps.h"
#include "sdk/axes.h"

static tfp_code write_reduction(tfp_call *call, struct recipe *recipe) {
  bool folded[TFP_MAX_RANK] = {false};
  bool known = false;
  TRY(read_reduced_axes(call, folded, &known));
  if (!known) {
    return TFP_OK;
  }
  if (call->inputs[0]->count == call->outputs[0]->count) {
    return host->call->alias_output(call, 0, 0, 0);
  }
  return add_dense_reduction(call, recipe, *(const enum reducer *)call->data, folded,
                             output_address(recipe, 0), dense_input(recipe, 0));
}
PLANNER(reduction)

#define REDUCTION(name, kind)                                                                      \
  FLOAT_KERNEL(name, plan_reduction), .host_inputs = ARGUMENT(1),                                  \
                                      .data = (&(const enum reducer){kind})

static const tfp_kernel kernels[] = {
    {REDUCTION("Max", REDUCE_MAX)}, {REDUCTION("Mean", REDUCE_MEAN)},
    {REDUCTION("Min", REDUCE_MIN)}, {REDUCTION("Prod", REDUCE_PRODUCT)},
    {REDUCTION("Sum", REDUCE_SUM)},
};

const struct kernel_rows reduction_rows = {kernels, COUNT_OF(kernels)};
