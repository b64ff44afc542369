/* What the host needs between gradient functions: sums, zeros, rows and the stacks of loops. */
#include "gradients/shapes.h"

static void sum(const struct site *at) {
  int32_t count = at->call->input_count;
  const char *op = count == 2 && type_of(at->in[0]) != TFP_VARIANT ? "AddV2" : "AddN";
  at->call->results[0] = first_of(add_op(at, op, at->in, count, NO_ATTRS, SPENDS_FIRST));
}

static term uniform(const struct site *at, double value) {
  term like = at->in[0];
  if (type_of(like) != TFP_RESOURCE) {
    return filled_like(at, like, value);
  }
  const tfp_tensor *content = host->gradient->content(like);
  if (content == NULL) {
    return refuse(at, TFP_INVALID_ARGUMENT, "the type of the variable's value is not known");
  }
  return filled(at, content->dtype, dims_of(at, like), value);
}

static void zeros(const struct site *at) {
  bool is_list = type_of(at->in[0]) == TFP_VARIANT;
  at->call->results[0] = is_list ? OP(at, "ZerosLike", at->in[0]) : uniform(at, 0);
}

static void ones(const struct site *at) {
  at->call->results[0] = uniform(at, 1);
}

static void join(const struct site *at) {
  int32_t count = at->call->input_count;
  term *inputs = allocate(at, count + 1, sizeof(term));
  if (inputs != NULL) {
    memcpy(inputs, at->in, (size_t)count * sizeof(term));
    inputs[count] = scalar(at, TFP_INT32, 0);
    at->call->results[0] = first_of(add_op(at, "ConcatV2", inputs, count + 1, NO_ATTRS, 0));
  }
}

static void dense(const struct site *at) {
  term rows = as_scalar(at, tuple_part(at, dims_of(at, at->in[2]), 0, 1));
  at->call->results[0] = OP(at, "UnsortedSegmentSum", at->in[1], at->in[0], rows);
}

static void stack(const struct site *at) {
  term any = scalar(at, TFP_INT32, -1);
  at->call->results[0] = OP_WITH(at, "EmptyTensorList",
                                 ATTRS(TYPE_ATTR("element_dtype", type_of(at->in[0]))), any, any);
}

static void push(const struct site *at) {
  at->call->results[0] = OP(at, "TensorListPushBack", at->in[0], at->in[1]);
}

static void has_more(const struct site *at) {
  at->call->results[0] = compare(at, "Greater", OP(at, "TensorListLength", at->in[0]), 0);
}

static void pop(const struct site *at) {
  const tfp_tensor *like = describe(at->in[1]);
  term shape = like->rank < 0 ? scalar(at, TFP_INT32, -1)
                              : as_vector_of(at, (struct tuple){like->rank, like->dims}, TFP_INT32);
  tfp_term *const *outputs = add_op(at, "TensorListPopBack", TERMS(at->in[0], shape),
                                    ATTRS(TYPE_ATTR("element_dtype", like->dtype)), 0);
  at->call->results[0] = output_of(outputs, 0);
  at->call->results[1] = output_of(outputs, 1);
}

static const tfp_gradient table[] = {
    {RULE(TFP_GRADIENT_DENSE, KEEPS_NOTHING, .all = dense)},
    {RULE(TFP_GRADIENT_HAS_MORE, KEEPS_NOTHING, .all = has_more)},
    {RULE(TFP_GRADIENT_JOIN, KEEPS_NOTHING, .all = join)},
    {RULE(TFP_GRADIENT_ONES, KEEPS_NOTHING, .all = ones)},
    {RULE(TFP_GRADIENT_POP, KEEPS_NOTHING, .all = pop)},
    {RULE(TFP_GRADIENT_PUSH, KEEPS_NOTHING, .all = push)},
    {RULE(TFP_GRADIENT_STACK, KEEPS_NOTHING, .all = stack)},
    {RULE(TFP_GRADIENT_SUM, KEEPS_NOTHING, .all = sum)},
    {RULE(TFP_GRADIENT_ZEROS, KEEPS_NOTHING, .all = zeros)},
};

const struct rules host_arithmetic_rules = {RULES(table)};
