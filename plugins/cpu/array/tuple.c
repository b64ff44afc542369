#include "cpu/array/tuple.h"

#include <stdlib.h>

void tuple_destroy(void *payload) {
  struct tuple *tuple = payload;
  for (int32_t i = 0; i < tuple->count; i++) {
    host->tensor->release(tuple->items[i]);
  }
  free(tuple);
}

tfp_code tuple_create(tfp_call *call, const tfp_object_type *type, int32_t count,
                      const tfp_tensor *variants, int64_t index, struct tuple **tuple) {
  *tuple = calloc(1, sizeof **tuple + (size_t)count * sizeof *(*tuple)->items);
  if (*tuple == NULL) {
    return no_memory(call->status);
  }
  (*tuple)->count = count;
  tfp_object **slot = element_at(variants, index);
  host->tensor->object_unref(*slot);
  *slot = host->tensor->object_create(type, *tuple);
  return *slot == NULL ? no_memory(call->status) : TFP_OK;
}

tfp_code tuple_of_inputs(tfp_call *call, const tfp_object_type *type) {
  struct tuple *tuple;
  TRY(tuple_create(call, type, call->input_count, call->outputs[0], 0, &tuple));
  for (int32_t i = 0; i < call->input_count; i++) {
    TRY(host->tensor->keep(call->inputs[i], &tuple->items[i], call->status));
  }
  return TFP_OK;
}

tfp_code tuple_at(tfp_call *call, const tfp_object_type *type, int64_t index,
                  const struct tuple **tuple) {
  *tuple =
      host->tensor->object_payload(*(tfp_object **)element_at(call->inputs[0], index), type->name);
  return *tuple != NULL ? TFP_OK
                        : INVALID(call, "variant %" PRId64 " holds no %s", index, type->name);
}

tfp_code tuple_check_types(tfp_call *call, const struct tuple *tuple, int32_t count) {
  if (tuple->count != count) {
    return INVALID(call, "the variant holds %d tensors, not %d", tuple->count, count);
  }
  for (int32_t i = 0; i < count; i++) {
    tfp_dtype wanted = call->outputs[call->output_count - count + i]->dtype;
    if (tuple->items[i]->dtype != wanted) {
      return INVALID(call, "tensor %d of the variant is %s, not %s", i,
                     host->tensor->dtype_name(tuple->items[i]->dtype),
                     host->tensor->dtype_name(wanted));
    }
  }
  return TFP_OK;
}

tfp_code tuple_to_outputs(tfp_call *call, const struct tuple *tuple) {
  TRY(tuple_check_types(call, tuple, call->output_count));
  for (int32_t i = 0; i < tuple->count; i++) {
    TRY(host->call->set_output(call, i, tuple->items[i]));
  }
  return TFP_OK;
}
