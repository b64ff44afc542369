/* Sums of tensor lists, item by item. */
#include "cpu/array/combine.h"
#include "cpu/array/list.h"

/* `sum` may be shared with other lists, so a new tensor takes its place. */
static tfp_code add_item(tfp_call *call, tfp_tensor **sum, const tfp_tensor *term) {
  const tfp_tensor *old = *sum;
  if (old == NULL) {
    return host->tensor->keep(term, sum, call->status);
  }
  if (!shapes_agree(shape_of(old), shape_of(term))) {
    return INVALID(call, "items of shapes %s and %s cannot be added", shape_text(old).text,
                   shape_text(term).text);
  }
  tfp_tensor *fresh = NULL;
  TRY(host->tensor->create(old->dtype, old->rank, old->dims, &fresh, call->status));
  tfp_code code =
      host->tensor->copy_elements(old->dtype, fresh->data, old->data, old->count, call->status);
  host->tensor->release(*sum);
  *sum = fresh;
  TRY(code);
  struct combiner adder = combiner_for(&add_function, term->dtype);
  return combine(&adder, fresh->data, term->data, term->count, call->status);
}

static tfp_code add_list(tfp_call *call, struct list *sum, const struct list *term) {
  if ((TFP_TYPE_BIT(sum->dtype) & NUMBER_TYPES) == 0) {
    return FAIL(call->status, TFP_UNIMPLEMENTED, "lists of %s cannot be added",
                host->tensor->dtype_name(sum->dtype));
  }
  if (sum->count != term->count || !shapes_agree(sum->element_shape, term->element_shape)) {
    return INVALID(
        call, "lists of %" PRId64 " items of shape %s and %" PRId64 " of shape %s cannot be added",
        sum->count, view_text(sum->element_shape).text, term->count,
        view_text(term->element_shape).text);
  }
  for (int64_t i = 0; i < sum->count; i++) {
    TRY(term->items[i] == NULL ? TFP_OK : add_item(call, &sum->items[i], term->items[i]));
  }
  return TFP_OK;
}

tfp_code lists_add(tfp_call *call) {
  for (int64_t i = 0; i < call->outputs[0]->count; i++) {
    const struct list *term = NULL;
    struct list *sum = NULL;
    TRY(list_at(call, call->inputs[0], i, TFP_NO_TYPE, &term));
    TRY(list_copy_into(call, term, call->outputs[0], i, &sum));
    for (int32_t input = 1; input < call->input_count; input++) {
      TRY(list_at(call, call->inputs[input], i, sum->dtype, &term));
      TRY(add_list(call, sum, term));
    }
  }
  return TFP_OK;
}
