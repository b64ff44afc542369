/* Tensor lists. The gradient of a list is a list of the same length, in which an unset item counts
 * as zeros. It declares no element shape, so whoever reads from it gives one. */
#include "gradients/shapes.h"

static term any_shape(const struct site *at) {
  return scalar(at, TFP_INT32, -1);
}

static term item_shape(const struct site *at) {
  return as_vector_of(at, dims_of(at, this_input(at)), TFP_INT32);
}

static struct tuple row_dims(const struct site *at) {
  return tuple_part(at, dims_of(at, this_input(at)), 1, END);
}

static term row_shape(const struct site *at) {
  return as_vector_of(at, row_dims(at), TFP_INT32);
}

static term old_length(const struct site *at) {
  return OP(at, "TensorListLength", at->in[0]);
}

static term with_old_length(const struct site *at, term list) {
  return OP(at, "TensorListResize", list, old_length(at));
}

static term unset_list(const struct site *at) {
  return KIN(at, "TensorListReserve", any_shape(at), old_length(at));
}

static term of_from_tensor(const struct site *at) {
  int64_t count = dim_of(describe(at->in[0]), 0);
  return KIN_WITH(at, "TensorListStack", ATTRS(INT_ATTR("num_elements", count)), at->g,
                  row_shape(at));
}

static term of_stack(const struct site *at) {
  return OP(at, "TensorListFromTensor", at->g, any_shape(at));
}

/* At the forward op's index. It is the last use of the list. */
static term with_item(const struct site *at, term list, term item) {
  return first_of(
      add_op(at, "TensorListSetItem", TERMS(list, at->in[1], item), NO_ATTRS, SPENDS_FIRST));
}

static term of_get_item(const struct site *at) {
  return with_item(at, unset_list(at), at->g);
}

static term of_list_with_item_set(const struct site *at) {
  term rest = with_item(at, at->g, zeros_like(at, at->in[2]));
  return int_setting(at, "resize_if_index_out_of_bounds") ? with_old_length(at, rest) : rest;
}

static term of_item_set(const struct site *at) {
  return KIN(at, "TensorListGetItem", at->g, at->in[1], item_shape(at));
}

static void of_push(const struct site *at) {
  term shape = as_vector_of(at, dims_of(at, at->in[1]), TFP_INT32);
  tfp_term *const *parts =
      add_op(at, "TensorListPopBack", TERMS(at->g, shape), NO_ATTRS, INHERITS | SPENDS_FIRST);
  at->call->results[0] = output_of(parts, 0);
  at->call->results[1] = output_of(parts, 1);
}

static term of_pop(const struct site *at) {
  if (at->g == NULL) {
    return OP(at, "TensorListSetItem", unset_list(at), plus(at, old_length(at), -1),
              at->call->gradients[1]);
  }
  return OP(at, "TensorListPushBack", at->g, gradient_or_zeros(at, 1));
}

static term of_resize(const struct site *at) {
  return with_old_length(at, at->g);
}

/* An item that was read several times gets the sum. */
static term of_gather(const struct site *at) {
  tfp_term *const *unique = add_op(at, "Unique", TERMS(at->in[1]), NO_ATTRS, 0);
  term indices = output_of(unique, 0);
  term sums = OP(at, "UnsortedSegmentSum", at->g, output_of(unique, 1), OP(at, "Size", indices));
  return OP(at, "TensorListScatterIntoExistingList", unset_list(at), sums, indices);
}

/* The indices are the input after the rows. */
static term of_scattered_rows(const struct site *at) {
  return KIN(at, "TensorListGather", at->g, at->in[at->input + 1], row_shape(at));
}

static term of_list_with_rows_set(const struct site *at) {
  return with_old_length(at, OP(at, at->call->op, at->g, zeros_like(at, at->in[1]), at->in[2]));
}

static term of_split(const struct site *at) {
  term shape = as_vector(at, JOIN(at, TUPLE(at, -1), row_dims(at)));
  return KIN(at, "TensorListConcatV2", at->g, shape, at->in[2]);
}

static term of_concat(const struct site *at) {
  return OP(at, "TensorListSplit", at->g, any_shape(at), at->call->outputs[1]);
}

/* Keeping each step's list would take memory in the square of a loop's length. */
static uint64_t list_if_it_may_grow(const tfp_attrs *attrs) {
  return attr_int(attrs, "resize_if_index_out_of_bounds") ? IN(0) : NONE;
}

static const tfp_gradient table[] = {
    {RULE("TensorListConcat", KEEPS(NONE, OUT(1)), .of = {of_concat})},
    {RULE("TensorListConcatV2", KEEPS(NONE, OUT(1)), .of = {of_concat})},
    {RULE("TensorListFromTensor", KEEPS_NOTHING, .of = {of_from_tensor})},
    {RULE("TensorListGather", KEEPS(IN(0), NONE), .of = {of_gather})},
    {RULE("TensorListGetItem", KEEPS(IN(0), NONE), .of = {of_get_item})},
    {RULE("TensorListPopBack", KEEPS(IN(0), NONE), .of = {of_pop}, .flags = MANY_OUTPUTS)},
    {RULE("TensorListPushBack", KEEPS_NOTHING, .all = of_push)},
    {RULE("TensorListResize", KEEPS(IN(0), NONE), .of = {of_resize})},
    {RULE("TensorListScatter", KEEPS_NOTHING, .of = {of_scattered_rows})},
    {RULE("TensorListScatterIntoExistingList", KEEPS(IN(0), NONE),
          .of = {of_list_with_rows_set, of_scattered_rows})},
    {RULE("TensorListScatterV2", KEEPS_NOTHING, .of = {of_scattered_rows})},
    {RULE("TensorListSetItem", KEEPS_NOTHING, .of = {of_list_with_item_set, [2] = of_item_set}),
     .also_kept = list_if_it_may_grow},
    {RULE("TensorListSplit", KEEPS_NOTHING, .of = {of_split})},
    {RULE("TensorListStack", KEEPS_NOTHING, .of = {of_stack})},
};

const struct rules list_rules = {RULES(table)};
