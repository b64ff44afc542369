/* The list ops of a loop over a sequence. The items stay on the device. */
#include "sdk/accelerator/recipe.h"
#include "sdk/lists/runs.h"

static tfp_code write_zeros(tfp_call *call, struct address to, int64_t count) {
  struct map_parameters map = {count, {count}, {{1}}, .rank = 1};
  struct dispatch dispatch = {
      FORMULA_FILL, divide_up(count, GROUP_SIZE), {to}, sizeof map, .parameters.map = map};
  return launch_function(call, &dispatch);
}

tfp_code list_write_item(tfp_call *call, const tfp_tensor *output, int64_t first, int64_t count,
                         const tfp_tensor *item) {
  struct address to = {output->memory, output->offset + (uint64_t)first * sizeof(float)};
  uint64_t size = (uint64_t)count * sizeof(float);
  if (count == 0) {
    return TFP_OK;
  }
  if (item == NULL) {
    return write_zeros(call, to, count);
  }
  if (item->device == output->device) {
    return accelerator_driver.copy_within(call->device, call->stream, to.memory, to.offset,
                                          item->memory, item->offset, size, call->status);
  }
  tfp_tensor *fetched = NULL;
  TRY(host->tensor->to_host(item, &fetched, call->status));
  tfp_code code = accelerator_driver.copy_to_device(call->device, call->stream, to.memory,
                                                    to.offset, fetched->data, size, call->status);
  host->tensor->release(fetched);
  return code;
}

#define LIST_KERNEL(name, function, on_host)                                                       \
  .struct_size = TFP_KERNEL_SIZE, .op = (name), .device_type = accelerator_type,                   \
  .type_attr = "element_dtype", .types = TYPE(FLOAT), .flags = TFP_KERNEL_SETS_OUTPUTS,            \
  .host_inputs = (on_host), .run = (function)

static const tfp_kernel kernels[] = {
    {LIST_KERNEL("TensorListFromTensor", run_list_from_tensor, ARGUMENT(1))},
    {LIST_KERNEL("TensorListGetItem", run_list_get_item, ARGUMENT(1) | ARGUMENT(2))},
    {LIST_KERNEL("TensorListReserve", run_list_reserve, ARGUMENT(0) | ARGUMENT(1))},
    {LIST_KERNEL("TensorListSetItem", run_list_set_item, ARGUMENT(1))},
    {LIST_KERNEL("TensorListStack", run_list_stack, ARGUMENT(1))},
};

const struct kernel_rows list_rows = {kernels, COUNT_OF(kernels)};
