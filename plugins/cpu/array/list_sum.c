/* Sums and zeros of tensor lists, item by item. */
#include "cpu/array/combine.h"
#include "cpu/array/copy.h"
#include "cpu/array/list.h"

/* `sum` may be shared with other lists, so a new tensor takes its place. */
static tfp_code replace_with_sum(tfp_call *call, tfp_tensor **sum, const tfp_tensor *a,
                                 const tfp_tensor *b) {
  tfp_tensor *fresh = NULL;
  TRY(host->tensor->create(a->dtype, a->rank, a->dims, &fresh, call->status));
  host->tensor->release(*sum);
  *sum = fresh;
  TRY(host->tensor->copy_elements(a->dtype, fresh->data, a->data, a->count, call->status));
  struct combiner adder = combiner_for(&add_function, b->dtype);
  return combine(&adder, fresh->data, b->data, b->count, call->status);
}

static tfp_code add_item(tfp_call *call, tfp_tensor **sum, const tfp_tensor *term) {
  const tfp_tensor *old = *sum;
  if (old == NULL) {
    return host->tensor->keep(term, sum, call->status);
  }
  if (!shapes_agree(shape_of(old), shape_of(term))) {
    return INVALID(call, "items of shapes %s and %s cannot be added", shape_text(old).text,
                   shape_text(term).text);
  }
  tfp_tensor *near[2] = {NULL, NULL};
  tfp_code code = host->tensor->to_host(old, &near[0], call->status);
  if (code == TFP_OK) {
    code = host->tensor->to_host(term, &near[1], call->status);
  }
  if (code == TFP_OK) {
    code = replace_with_sum(call, sum, near[0], near[1]);
  }
  host->tensor->release(near[0]);
  host->tensor->release(near[1]);
  return code;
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
  for (int64_t i = term->set_begin; i < term->set_end; i++) {
    TRY(term->items[i] == NULL ? TFP_OK : add_item(call, list_slot(sum, i), term->items[i]));
  }
  return TFP_OK;
}

static tfp_object *object_at(const tfp_call *call, int32_t input, int64_t index) {
  return ((tfp_object **)call->inputs[input]->data)[index];
}

static bool may_hold_sum(tfp_call *call, int32_t input) {
  bool may = list_is_spare(call, input);
  for (int32_t other = 0; may && other < call->input_count; other++) {
    may = other == input || object_at(call, other, 0) != object_at(call, input, 0);
  }
  return may;
}

static bool are_declared_alike(const struct list *a, const struct list *b) {
  bool alike = a->max_count == b->max_count && a->element_shape.rank == b->element_shape.rank;
  for (int32_t i = 0; alike && i < a->element_shape.rank; i++) {
    alike = a->element_dims[i] == b->element_dims[i];
  }
  return alike;
}

/* The sum starts as the fuller of the first two terms, whose order changes no rounding. That is
 * taken over if it can be, so that adding one item to a long list does not copy the list. */
static tfp_code start_sum(tfp_call *call, int64_t index, int32_t *start, struct list **sum) {
  const struct list *terms[2];
  TRY(list_at(call, call->inputs[0], index, TFP_NO_TYPE, &terms[0]));
  TRY(list_at(call, call->inputs[1], index, terms[0]->dtype, &terms[1]));
  *start = are_declared_alike(terms[0], terms[1]) &&
           terms[1]->set_end - terms[1]->set_begin > terms[0]->set_end - terms[0]->set_begin;
  if (!may_hold_sum(call, *start)) {
    return list_copy_into(call, terms[*start], call->outputs[0], index, sum);
  }
  *sum = (struct list *)terms[*start];
  return host->tensor->copy_elements(TFP_VARIANT, call->outputs[0]->data,
                                     call->inputs[*start]->data, 1, call->status);
}

tfp_code lists_add(tfp_call *call) {
  for (int64_t i = 0; i < call->outputs[0]->count; i++) {
    int32_t start = 0;
    struct list *sum = NULL;
    TRY(start_sum(call, i, &start, &sum));
    for (int32_t input = 0; input < call->input_count; input++) {
      const struct list *term = NULL;
      TRY(list_at(call, call->inputs[input], i, sum->dtype, &term));
      TRY(input == start ? TFP_OK : add_list(call, sum, term));
    }
  }
  return TFP_OK;
}

static tfp_code zero_lists(tfp_call *call, const tfp_tensor *from, const tfp_tensor *to,
                           int32_t depth);

static tfp_code zero_item(tfp_call *call, tfp_tensor **item, int32_t depth) {
  tfp_tensor *old = *item;
  tfp_tensor *zeros;
  TRY(host->tensor->create(old->dtype, old->rank, old->dims, &zeros, call->status));
  tfp_code code = old->dtype == TFP_VARIANT ? zero_lists(call, old, zeros, depth + 1)
                                            : fill_tensor(call, zeros, &zero_element);
  host->tensor->release(old);
  *item = zeros;
  return code;
}

static tfp_code zero_lists(tfp_call *call, const tfp_tensor *from, const tfp_tensor *to,
                           int32_t depth) {
  enum { MAX_NESTING = 100 };
  if (depth > MAX_NESTING) {
    return INVALID(call, "lists are nested more than %d deep", MAX_NESTING);
  }
  for (int64_t i = 0; i < from->count; i++) {
    const struct list *original;
    struct list *list;
    TRY(list_at(call, from, i, TFP_NO_TYPE, &original));
    TRY(list_copy_into(call, original, to, i, &list));
    for (int64_t j = 0; j < list->count; j++) {
      TRY(list->items[j] == NULL ? TFP_OK : zero_item(call, &list->items[j], depth));
    }
  }
  return TFP_OK;
}

tfp_code lists_zeros_like(tfp_call *call) {
  return zero_lists(call, call->inputs[0], call->outputs[0], 0);
}
