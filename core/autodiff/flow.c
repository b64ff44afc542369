#include "autodiff/flow.h"

#include "autodiff/algebra.h"
#include "autodiff/draft.h"
#include "autodiff/loop.h"
#include "autodiff/saved_gradient.h"
#include "autodiff/services.h"
#include "autodiff/symbolic.h"
#include "exec/builtin.h"
#include "graph/library.h"

#include <string.h>

static tfp_attr function_attr(const char *name, const tfp_bytes *function) {
  return (tfp_attr){TFP_ATTR_SIZE, name, TFP_ATTR_FUNC, .count = 1, .strings = function};
}

static tfp_attr result_types(const int64_t *types, int32_t count) {
  return (tfp_attr){TFP_ATTR_SIZE, "Tout",         TFP_ATTR_TYPE,
                    .is_list = 1,  .count = count, .ints = types};
}

tfp_term **flow_add_call(struct builder *builder, struct function *function, const tfp_attrs *attrs,
                         tfp_term *const *inputs, int32_t count) {
  const struct function_body *body = replay_instantiate((struct replay){builder}, function, attrs);
  int64_t *types =
      body == NULL ? NULL : builder_allocate(builder, (size_t)body->result_count, sizeof *types);
  if (types == NULL) {
    return NULL;
  }
  for (int32_t i = 0; i < body->result_count; i++) {
    types[i] = port_dtype(body->results[i]);
  }
  tfp_bytes name = bytes_of(function->name);
  const struct attr callee = {function_attr("f", &name), &attrs};
  const struct attr outputs = {result_types(types, body->result_count)};
  const tfp_attrs own = {.items = (const struct attr *[]){&callee, &outputs}, .count = 2};
  const tfp_term_request request = {
      .op = "StatefulPartitionedCall", .inputs = inputs, .input_count = count};
  return builder_add(builder, &request, &own);
}

/* A call is a branch with one way and no selector. */
struct branching {
  tfp_backward *call;
  struct graph_builder *builder;
  struct op_use use;
  int32_t first_arg; /* among the inputs */
  int32_t arg_count;
  int32_t way_count;
  struct way {
    struct draft draft;
    tfp_term **args;      /* the forward function's, then one for each output's gradient */
    tfp_term **gradients; /* of the forward arguments */
  } * ways;
  /* The forward node's inputs, then its outputs' gradients, which may be NULL. */
  tfp_term **operands;
  /* For each argument: the type of its gradient, if any way gives it one. */
  tfp_dtype *types;
};

static void draft_way(struct branching *work, struct way *way, const struct function_body *body) {
  const tfp_backward *call = work->call;
  struct replay replay = replay_into(&way->draft.builder);
  way->args = draft_args(&way->draft, work->operands + work->first_arg,
                         work->arg_count + call->output_count);
  if (way->args == NULL || !replay_check_results(replay, body, &work->use)) {
    return;
  }
  tfp_term **results = replay_body(replay, body, way->args, work->arg_count);
  way->gradients =
      draft_gradients(&way->draft, way->args, call->wanted + work->first_arg, work->arg_count,
                      results, way->args + work->arg_count, call->output_count);
  for (int32_t i = 0; way->gradients != NULL && i < work->arg_count; i++) {
    work->types[i] = way->gradients[i] != NULL ? term_dtype(way->gradients[i]) : work->types[i];
  }
}

static struct term_list present(struct builder *builder, tfp_term *const *terms, int32_t count) {
  struct term_list list = term_list_make(builder, (size_t)count);
  for (int32_t i = 0; i < count; i++) {
    if (terms[i] != NULL) {
      term_list_add(&list, terms[i]);
    }
  }
  return list;
}

static tfp_bytes close_way(const struct branching *work, struct way *way, struct audit *audit) {
  struct builder *builder = &way->draft.builder.base;
  struct term_list results = term_list_make(builder, (size_t)work->arg_count);
  for (int32_t i = 0; i < work->arg_count; i++) {
    if (work->types[i] != TFP_NO_TYPE) {
      term_list_add(&results, way->gradients[i] != NULL
                                  ? way->gradients[i]
                                  : algebra_zeros(builder, way->args[i], work->types[i]));
    }
  }
  struct term_list args = present(builder, way->args, work->arg_count + work->call->output_count);
  return draft_close(&way->draft, args, results, audit);
}

static tfp_term **add_branching(const struct branching *work, const tfp_bytes *functions,
                                const tfp_attr *types) {
  struct builder *builder = &work->builder->base;
  struct term_list inputs =
      present(builder, work->operands, work->call->input_count + work->call->output_count);
  tfp_attr first = function_attr("f", functions);
  const tfp_attr second = function_attr("else_branch", functions + 1);
  tfp_term_request request = {.op = "StatefulPartitionedCall",
                              .inputs = inputs.items,
                              .input_count = inputs.count,
                              .attrs = (const tfp_attr *[]){types, &first, &second},
                              .attr_count = 2};
  if (role_of(work->use.def) == ROLE_IF) {
    request.op = "If";
    request.attr_count = 3;
    first.name = "then_branch";
  } else if (role_of(work->use.def) == ROLE_CASE) {
    request.op = "Case";
    first.name = "branches";
    first.is_list = 1;
    first.count = work->way_count;
  }
  work->builder->origin = work->use.source;
  tfp_term **outputs = builder_add(builder, &request, NULL);
  work->builder->origin = NULL;
  return outputs;
}

static void finish_branching(struct branching *work) {
  struct builder *builder = &work->builder->base;
  int64_t *types = builder_allocate(builder, (size_t)work->arg_count, sizeof *types);
  tfp_bytes *functions = builder_allocate(builder, (size_t)work->way_count, sizeof *functions);
  int32_t count = 0;
  for (int32_t i = 0; types != NULL && i < work->arg_count; i++) {
    types[count] = work->types[i];
    count += work->types[i] != TFP_NO_TYPE;
  }
  if (functions == NULL || count == 0) {
    return;
  }
  for (int32_t i = 0; i < work->way_count; i++) {
    struct audit audit = {0};
    functions[i] = close_way(work, &work->ways[i], &audit);
    audit_finish(&audit, builder);
  }
  const tfp_attr listed = result_types(types, count);
  tfp_term **outputs = add_branching(work, functions, &listed);
  for (int32_t i = 0; outputs != NULL && i < work->arg_count; i++) {
    int32_t input = work->first_arg + i;
    if (work->types[i] != TFP_NO_TYPE) {
      work->call->results[input] = graph_refine(builder, *outputs++, work->call->inputs[input]);
    }
  }
}

/* The inputs, then the dense gradients of the outputs. */
static tfp_term **operands_of(tfp_backward *call, bool with_zeros) {
  struct builder *builder = gradient_call_of(call)->builder;
  struct term_list operands =
      term_list_make(builder, (size_t)call->input_count + (size_t)call->output_count);
  for (int32_t i = 0; i < call->input_count; i++) {
    term_list_add(&operands, call->inputs[i]);
  }
  for (int32_t i = 0; i < call->output_count; i++) {
    term_list_add(&operands, call->gradients[i] == NULL && with_zeros
                                 ? algebra_zeros(builder, call->outputs[i], TFP_NO_TYPE)
                                 : algebra_dense(builder, call->gradients[i]));
  }
  return operands.items;
}

/* `only` is the body of a call, and NULL for a branch. */
static void differentiate_ways(tfp_backward *call, const struct function_body *only) {
  struct builder *builder = gradient_call_of(call)->builder;
  struct branching work = {call, graph_builder_of(builder), node_use(node_of_call(call))};
  work.first_arg = only == NULL ? 1 : 0;
  work.arg_count = call->input_count - work.first_arg;
  work.way_count = only == NULL ? branch_count(&work.use) : 1;
  work.operands = operands_of(call, false);
  work.types = builder_allocate(builder, (size_t)work.arg_count, sizeof *work.types);
  work.ways = builder_allocate(builder, (size_t)work.way_count, sizeof *work.ways);
  if (work.ways == NULL) {
    return;
  }
  for (int32_t i = 0; i < work.way_count; i++) {
    draft_open(&work.ways[i].draft, work.builder);
    draft_way(&work, &work.ways[i],
              only != NULL ? only : replay_branch_body(replay_into(work.builder), &work.use, i));
  }
  finish_branching(&work);
  for (int32_t i = 0; i < work.way_count; i++) {
    draft_free(&work.ways[i].draft);
  }
}

static tfp_code differentiate_branch(tfp_backward *call) {
  differentiate_ways(call, NULL);
  return TFP_OK;
}

/* As TF_GraphCopyFunction describes it: the inputs and the outputs' gradients in, and a gradient
 * for each input out. */
static void call_gradient_function(tfp_backward *call, const char *name, const tfp_attrs *attrs) {
  struct builder *builder = gradient_call_of(call)->builder;
  struct function *function = library_find(graph_builder_of(builder)->library, name);
  if (function == NULL) {
    builder_fail(builder, TFP_NOT_FOUND, "its gradient function '%s' is not in the library", name);
    return;
  }
  tfp_term **outputs = flow_add_call(builder, function, attrs, operands_of(call, true),
                                     call->input_count + call->output_count);
  for (int32_t i = 0; outputs != NULL && i < call->input_count; i++) {
    if (outputs[i] == NULL) {
      builder_fail(builder, TFP_INVALID_ARGUMENT,
                   "its gradient function '%s' must have a result for each input", name);
      return;
    }
    call->results[i] = outputs[i];
  }
}

static tfp_code differentiate_call(tfp_backward *call) {
  struct replay replay = replay_into(graph_builder_of(gradient_call_of(call)->builder));
  const struct node *node = node_of_call(call);
  struct function *function = node->callee;
  const tfp_attrs *attrs = &node->attrs;
  const struct function_body *body = NULL;
  if (role_of(node->def) == ROLE_GRADIENT) {
    struct op_use use = node_use(node);
    flow_expand_gradient(replay.library, &use, replay.depth, &body, replay.builder->status);
  } else if (function == NULL) {
    function = replay_function(replay, attrs_find(attrs, "f"), 0);
    attrs = attr_function_attrs(attrs_find(attrs, "f"), 0);
  }
  if (function != NULL && function_gradient(function) != NULL) {
    call_gradient_function(call, function_gradient(function), attrs);
    return TFP_OK;
  }
  body = function != NULL ? replay_instantiate(replay, function, attrs) : body;
  if (body != NULL) {
    differentiate_ways(call, body);
  }
  return TFP_OK;
}

const tfp_gradient *flow_gradient_of(struct library *library, const struct node *node) {
  static const tfp_gradient tables[ROLE_COUNT] = {
      [ROLE_CALL] = {.differentiate = differentiate_call},
      [ROLE_GRADIENT] = {.differentiate = differentiate_call},
      [ROLE_IF] = {.differentiate = differentiate_branch},
      [ROLE_CASE] = {.differentiate = differentiate_branch},
      [ROLE_WHILE] = {.differentiate = loop_differentiate},
  };
  const tfp_gradient *table = &tables[node->callee != NULL ? ROLE_CALL : role_of(node->def)];
  table = table->differentiate != NULL ? table : saved_gradient_table(library, node);
  return table != NULL ? table : gradient_of_op(node->op, &node->attrs);
}

/* The outputs of a SymbolicGradient's `f`, which is a function or an op. */
static struct term_list add_subject(struct draft *draft, const tfp_attr *subject,
                                    tfp_term *const *args, int32_t count) {
  struct replay replay = replay_into(&draft->builder);
  const tfp_attrs *attrs = attr_function_attrs(subject, 0);
  struct function *function = library_find(replay.library, subject->strings[0].data);
  struct term_list outputs = {0};
  if (function == NULL) {
    const tfp_term_request request = {
        .op = subject->strings[0].data, .inputs = args, .input_count = count};
    outputs.items = builder_add(replay.builder, &request, attrs);
  } else if (function_gradient(function) != NULL) {
    outputs.items = flow_add_call(replay.builder, function, attrs, args, count);
  } else {
    const struct function_body *body = replay_instantiate(replay, function, attrs);
    outputs.items = body == NULL ? NULL : replay_body(replay, body, args, count);
  }
  while (outputs.items != NULL && outputs.items[outputs.count] != NULL) {
    outputs.count++;
  }
  return outputs;
}

static tfp_bytes draft_symbolic_gradient(struct draft *draft, const struct op_use *use,
                                         struct audit *audit) {
  struct builder *builder = &draft->builder.base;
  const tfp_attr *given = attrs_find(use->attrs, "Tin");
  int32_t count = use->output_count;
  struct term_list args = term_list_make(builder, (size_t)given->count);
  struct term_list results = term_list_make(builder, (size_t)count);
  uint8_t *wanted = builder_allocate(builder, (size_t)count, 1);
  for (int32_t i = 0; i < given->count; i++) {
    tfp_term *like = term_describing((tfp_dtype)given->ints[i], (tfp_shape){TFP_UNKNOWN_SIZE});
    term_list_add(&args, draft_arg(draft, builder_adopt(builder, like)));
  }
  struct term_list outputs = {0};
  if (count < given->count && !builder_failed(builder)) {
    outputs = add_subject(draft, attrs_find(use->attrs, "f"), args.items, count);
  }
  if (outputs.count == 0 || count + outputs.count != given->count || wanted == NULL) {
    builder_fail(builder, TFP_INVALID_ARGUMENT,
                 "it takes the inputs of f and a gradient for each of its outputs, and has an "
                 "output for each input of f");
    return (tfp_bytes){0};
  }
  memset(wanted, 1, (size_t)count);
  tfp_term **gradients = draft_gradients(draft, args.items, wanted, count, outputs.items,
                                         args.items + count, outputs.count);
  for (int32_t i = 0; gradients != NULL && i < count; i++) {
    tfp_dtype dtype = (tfp_dtype)attrs_find(use->attrs, "Tout")->ints[i];
    term_list_add(&results, gradients[i] != NULL ? gradients[i]
                                                 : algebra_zeros(builder, args.items[i], dtype));
  }
  return draft_close(draft, args, results, audit);
}

tfp_code flow_expand_gradient(struct library *library, const struct op_use *use, int32_t depth,
                              const struct function_body **body, tfp_status *status) {
  struct graph_builder parent = graph_builder_for_library(library, depth, status);
  struct audit audit = {.allows_chance = true};
  struct draft draft;
  draft_open(&draft, &parent);
  tfp_bytes name = draft_symbolic_gradient(&draft, use, &audit);
  audit_finish(&audit, &parent.base);
  if (!builder_failed(&parent.base)) {
    function_instantiate(function_lookup(library, NULL, name), NULL, body, status);
  }
  draft_free(&draft);
  builder_free(&parent.base);
  if (status->code != TFP_OK && depth <= 1) {
    status_add_context(status, "SymbolicGradient of '%s'",
                       attrs_find(use->attrs, "f")->strings[0].data);
  }
  return status->code;
}
