#include "autodiff/replay.h"

#include "autodiff/backward.h"
#include "autodiff/flow.h"
#include "autodiff/saved_gradient.h"
#include "base/clock.h"
#include "exec/builtin.h"
#include "exec/inline.h"
#include "exec/inlined_size.h"
#include "graph/library.h"
#include "tensor/truth.h"

#include <string.h>

/* A message names the nodes of no deeper calls, which keeps that of a recursion short. */
enum { DEEPEST_NAMED_CALL = 8 };

struct function *replay_function(struct replay replay, const tfp_attr *attr, int32_t index) {
  const char *name = attr->strings[index].data;
  struct function *function = library_find(replay.library, name);
  return function != NULL
             ? function
             : builder_fail(replay.builder, TFP_NOT_FOUND, "there is no function '%s'", name);
}

const struct function_body *replay_instantiate(struct replay replay, struct function *function,
                                               const tfp_attrs *attrs) {
  const struct function_body *body = NULL;
  if (function != NULL && !builder_failed(replay.builder)) {
    function_instantiate(function, attrs, &body, replay.builder->status);
  }
  return body;
}

const struct function_body *replay_body_named(struct replay replay, const tfp_attr *attr,
                                              int32_t index) {
  return replay_instantiate(replay, replay_function(replay, attr, index),
                            attr_function_attrs(attr, index));
}

int32_t branch_count(const struct op_use *use) {
  return role_of(use->def) == ROLE_IF ? 2 : attrs_find(use->attrs, "branches")->count;
}

const struct function_body *replay_branch_body(struct replay replay, const struct op_use *use,
                                               int32_t index) {
  if (role_of(use->def) == ROLE_CASE) {
    return replay_body_named(replay, attrs_find(use->attrs, "branches"), index);
  }
  const char *name = index == 0 ? "then_branch" : "else_branch";
  return replay_body_named(replay, attrs_find(use->attrs, name), 0);
}

bool replay_check_results(struct replay replay, const struct function_body *body,
                          const struct op_use *use) {
  if (body == NULL) {
    return false;
  }
  bool agree = body->result_count == use->output_count;
  const struct port *result = body->results;
  for (int32_t i = 0; agree && i < use->def->output_count; i++) {
    const struct arg_def *arg = &use->def->outputs[i];
    for (int32_t j = 0; agree && j < arg_length(arg, use->attrs); j++) {
      agree = port_dtype(*result++) == arg_dtype(arg, use->attrs, j);
    }
  }
  if (!agree) {
    builder_fail(replay.builder, TFP_INVALID_ARGUMENT,
                 "the results of function '%s' are not those that %s expects", body->name,
                 use->def->name);
  }
  return agree;
}

static bool has_own_gradient(struct function *function) {
  return function != NULL && function_gradient(function) != NULL;
}

static tfp_term **replay_call(struct replay replay, const struct op_use *use,
                              struct function *callee, tfp_term *const *inputs) {
  const tfp_attrs *attrs = use->attrs;
  if (callee == NULL) {
    const tfp_attr *named = attrs_find(use->attrs, "f");
    callee = replay_function(replay, named, 0);
    attrs = attr_function_attrs(named, 0);
  }
  if (has_own_gradient(callee)) {
    return replay_runs_at_once(replay)
               ? builder_fail(replay.builder, TFP_UNIMPLEMENTED,
                              "function '%s' has a gradient function, which only TF_AddGradients "
                              "uses",
                              callee->name)
               : flow_add_call(replay.builder, callee, attrs, inputs, use->input_count);
  }
  const struct function_body *body = replay_instantiate(replay, callee, attrs);
  return replay_check_results(replay, body, use)
             ? replay_body(replay, body, inputs, use->input_count)
             : NULL;
}

static bool look_at(struct builder *builder, const tfp_term *term, struct tensor *value) {
  if (builder->class->peek(builder, term, value)) {
    return true;
  }
  builder_fail(builder, TFP_UNIMPLEMENTED,
               "the components of a device disagree on a branch or on when a loop ends, and a tape "
               "follows one way; make the condition the same for all");
  return false;
}

static bool is_true(struct builder *builder, const tfp_term *condition) {
  struct tensor value = {0};
  bool truth = false;
  if (look_at(builder, condition, &value)) {
    tensor_truth(&value.view, &truth, builder->status);
  }
  tensor_clear(&value);
  return truth;
}

static int32_t chosen_case(struct builder *builder, const tfp_term *selector, int32_t count) {
  struct tensor value = {0};
  int32_t index = 0;
  if (look_at(builder, selector, &value) && value.view.rank == 0) {
    index = *(const int32_t *)value.view.data;
  } else {
    builder_fail(builder, TFP_INVALID_ARGUMENT, "branch_index must be a scalar");
  }
  tensor_clear(&value);
  return index < 0 || index >= count ? count - 1 : index;
}

static tfp_term **run_branch(struct replay replay, const struct op_use *use,
                             tfp_term *const *inputs) {
  int32_t index = role_of(use->def) == ROLE_IF
                      ? !is_true(replay.builder, inputs[0])
                      : chosen_case(replay.builder, inputs[0], branch_count(use));
  const struct function_body *body = replay_branch_body(replay, use, index);
  return replay_check_results(replay, body, use)
             ? replay_body(replay, body, inputs + 1, use->input_count - 1)
             : NULL;
}

static bool goes_on(struct replay replay, const struct function_body *test, tfp_term *const *values,
                    int32_t count) {
  if (test->result_count != 1) {
    builder_fail(replay.builder, TFP_INVALID_ARGUMENT,
                 "the loop's condition '%s' has %d results, not 1", test->name, test->result_count);
  }
  tfp_term **verdict = replay_sparing(replay, test, values, count);
  return verdict != NULL && is_true(replay.builder, verdict[0]);
}

static tfp_term **run_loop(struct replay replay, const struct op_use *use,
                           tfp_term *const *inputs) {
  struct builder *builder = replay.builder;
  int32_t count = use->input_count;
  const struct function_body *test = replay_body_named(replay, attrs_find(use->attrs, "cond"), 0);
  const struct function_body *body = replay_body_named(replay, attrs_find(use->attrs, "body"), 0);
  tfp_term **values = builder_allocate(builder, (size_t)count + 1, sizeof *values);
  if (values == NULL || !replay_check_results(replay, body, use)) {
    return NULL;
  }
  for (int32_t i = 0; i < count; i++) {
    values[i] = term_ref(inputs[i]);
  }
  size_t mark = builder_mark(builder);
  while (goes_on(replay, test, values, count)) {
    tfp_term **next = replay_body(replay, body, values, count);
    for (int32_t i = 0; next != NULL && i < count; i++) {
      term_unref(values[i]);
      values[i] = term_ref(next[i]);
    }
    builder_release(builder, mark);
  }
  for (int32_t i = 0; i < count; i++) {
    builder_adopt(builder, values[i]);
  }
  return builder_failed(builder) ? NULL : values;
}

static tfp_term **replay_symbolic_gradient(struct replay replay, const struct op_use *use,
                                           tfp_term *const *inputs) {
  const struct function_body *body = NULL;
  flow_expand_gradient(replay.library, use, replay.depth, &body, replay.builder->status);
  return replay_check_results(replay, body, use)
             ? replay_body(replay, body, inputs, use->input_count)
             : NULL;
}

static tfp_term **replay_constant(struct builder *builder, const struct op_use *use) {
  const tfp_tensor *value = attrs_find(use->attrs, "value")->tensors[0];
  if (value->dtype != attrs_find(use->attrs, "dtype")->ints[0]) {
    return builder_fail(builder, TFP_INVALID_ARGUMENT, "its value is not of its dtype");
  }
  tfp_term **outputs = builder_allocate(builder, 1, sizeof *outputs);
  if (outputs != NULL) {
    outputs[0] = builder_constant(builder, tensor_of(value));
  }
  return builder_failed(builder) ? NULL : outputs;
}

static bool only_passes_on(const struct op_use *use) {
  return (strcmp(use->def->name, "Identity") == 0 || strcmp(use->def->name, "NoOp") == 0) &&
         attrs_find(use->attrs, CUSTOM_GRADIENT_ATTR) == NULL;
}

tfp_term **replay_op(struct replay replay, const struct op_use *use, struct function *callee,
                     tfp_term *const *inputs) {
  replay.is_confined |= !use->is_trusted;
  switch (callee != NULL ? ROLE_CALL : role_of(use->def)) {
  case ROLE_CALL:
    return replay_call(replay, use, callee, inputs);
  case ROLE_GRADIENT:
    return replay_symbolic_gradient(replay, use, inputs);
  case ROLE_CONSTANT:
    return replay_constant(replay.builder, use);
  case ROLE_IDENTITY:
    if (only_passes_on(use)) {
      return (tfp_term **)inputs;
    }
    break;
  case ROLE_IF:
  case ROLE_CASE:
    if (replay_runs_at_once(replay)) {
      return run_branch(replay, use, inputs);
    }
    break;
  case ROLE_WHILE:
    if (replay_runs_at_once(replay)) {
      return run_loop(replay, use, inputs);
    }
    break;
  case ROLE_SWITCH:
  case ROLE_MERGE:
  case ROLE_ENTER:
  case ROLE_REFERENCE:
  case ROLE_TEMPORARY:
    return builder_fail(replay.builder, TFP_UNIMPLEMENTED,
                        "TensorFlow 1's control flow and reference variables cannot be "
                        "differentiated here; export the model with TensorFlow 2");
  default:
    break;
  }
  for (int32_t i = 0; i < use->input_count; i++) {
    inputs[i]->is_spent = inputs[i]->is_computed && inputs[i]->claims == 0;
  }
  return builder_add_settled(replay.builder, use, inputs);
}

/* A node's output, held until its last use. */
struct held_output {
  tfp_term *term;
  int32_t uses;
};

struct walk {
  struct replay replay;
  const struct fragment *fragment;
  size_t *first_slots; /* by id */
  bool *is_needed;     /* by id */
  struct held_output *slots;
  size_t slot_count;
};

static struct held_output *slot_of(const struct walk *walk, struct port port) {
  return &walk->slots[walk->first_slots[port.node->id] + (size_t)port.index];
}

static void fill_slot(struct held_output *slot, tfp_term *term) {
  slot->term = term_ref(term);
  term->claims++;
}

static void empty_slot(struct held_output *slot) {
  if (slot->term != NULL) {
    slot->term->claims--;
    term_unref(slot->term);
    slot->term = NULL;
  }
}

static bool open_walk(struct walk *walk) {
  struct builder *builder = walk->replay.builder;
  const struct fragment *fragment = walk->fragment;
  size_t count = fragment->node_count;
  size_t id_limit = count == 0 ? 0 : (size_t)fragment->nodes[count - 1]->id + 1;
  walk->first_slots = builder_allocate(builder, id_limit, sizeof *walk->first_slots);
  walk->is_needed = builder_allocate(builder, id_limit, sizeof *walk->is_needed);
  for (size_t i = 0; walk->first_slots != NULL && i < count; i++) {
    walk->first_slots[fragment->nodes[i]->id] = walk->slot_count;
    walk->slot_count += (size_t)fragment->nodes[i]->output_count;
  }
  walk->slots = builder_allocate(builder, walk->slot_count, sizeof *walk->slots);
  return !builder_failed(builder);
}

static void need(struct walk *walk, struct port port) {
  struct held_output *slot = slot_of(walk, port);
  slot->uses++;
  walk->is_needed[port.node->id] |= slot->term == NULL;
}

/* A node's inputs, and after them what its saved gradient captures. */
struct operands {
  const struct port *ports;
  int32_t count;
  const struct saved_gradient *gradient;
};

static struct operands operands_of(const struct walk *walk, const struct node *node) {
  struct port *captures = NULL;
  const struct saved_gradient *gradient =
      saved_gradient_find(walk->replay, walk->fragment, node, &captures);
  int32_t count = node->input_count + (gradient == NULL ? 0 : gradient->capture_count);
  struct port *ports = gradient == NULL
                           ? NULL
                           : builder_allocate(walk->replay.builder, (size_t)count, sizeof *ports);
  if (ports == NULL) {
    return (struct operands){node->inputs, node->input_count};
  }
  for (int32_t i = 0; i < count; i++) {
    ports[i] = i < node->input_count ? node->inputs[i] : captures[i - node->input_count];
  }
  return (struct operands){ports, count, gradient};
}

static void need_operands(struct walk *walk, const struct node *node) {
  struct operands operands = operands_of(walk, node);
  for (int32_t i = 0; i < operands.count; i++) {
    need(walk, operands.ports[i]);
  }
  for (int32_t i = 0; i < node->control_count; i++) {
    struct node *control = node->controls[i];
    bool is_given =
        control->output_count == 1 && slot_of(walk, (struct port){control})->term != NULL;
    walk->is_needed[control->id] |= !is_given;
  }
}

static void find_needs(struct walk *walk) {
  const struct fragment *fragment = walk->fragment;
  for (int32_t i = 0; i < fragment->result_count; i++) {
    need(walk, fragment->results[i]);
  }
  for (int32_t i = 0; i < fragment->target_count; i++) {
    walk->is_needed[fragment->targets[i]->id] = true;
  }
  for (size_t i = fragment->node_count; i-- > 0;) {
    if (walk->is_needed[fragment->nodes[i]->id]) {
      need_operands(walk, fragment->nodes[i]);
    }
  }
}

/* The builder holds the term from here on. */
static tfp_term *use_slot(struct walk *walk, struct port port) {
  struct builder *builder = walk->replay.builder;
  struct held_output *slot = slot_of(walk, port);
  if (slot->term == NULL) {
    return builder_fail(builder, TFP_UNIMPLEMENTED,
                        "TensorFlow 1's loops cannot be differentiated; use a While op");
  }
  tfp_term *term = builder_adopt(builder, term_ref(slot->term));
  if (--slot->uses == 0) {
    empty_slot(slot);
  }
  return term;
}

static tfp_term **use_slots(struct walk *walk, const struct port *ports, int32_t count) {
  tfp_term **terms = builder_allocate(walk->replay.builder, (size_t)count + 1, sizeof *terms);
  for (int32_t i = 0; terms != NULL && i < count; i++) {
    terms[i] = use_slot(walk, ports[i]);
  }
  return builder_failed(walk->replay.builder) ? NULL : terms;
}

static void replay_node(struct walk *walk, struct node *node) {
  struct builder *builder = walk->replay.builder;
  size_t mark = builder_mark(builder);
  struct op_use use = node_use(node);
  use.is_trusted &= !walk->replay.is_confined;
  struct operands operands = operands_of(walk, node);
  tfp_term **inputs = use_slots(walk, operands.ports, operands.count);
  tfp_term **outputs = NULL;
  if (inputs != NULL) {
    outputs = operands.gradient != NULL
                  ? saved_gradient_replay(walk->replay, operands.gradient, node, inputs)
                  : replay_op(walk->replay, &use, node->callee, inputs);
  }
  for (int32_t i = 0; outputs != NULL && i < node->output_count; i++) {
    struct held_output *slot = slot_of(walk, (struct port){node, i});
    if (slot->uses > 0 && slot->term == NULL) {
      fill_slot(slot, outputs[i]);
    }
  }
  builder_release(builder, mark);
  if (builder_failed(builder) && walk->replay.depth < DEEPEST_NAMED_CALL) {
    status_add_context(builder->status, "node '%s'", node->name);
  }
}

tfp_term **replay_fragment(struct replay replay, const struct fragment *fragment) {
  struct walk walk = {replay, fragment};
  if (!open_walk(&walk)) {
    return NULL;
  }
  for (int32_t i = 0; i < fragment->given_count; i++) {
    struct held_output *slot = slot_of(&walk, fragment->given[i]);
    empty_slot(slot);
    fill_slot(slot, fragment->given_terms[i]);
  }
  find_needs(&walk);
  for (size_t i = 0; i < fragment->node_count && !builder_failed(replay.builder); i++) {
    if (walk.is_needed[fragment->nodes[i]->id]) {
      replay_node(&walk, fragment->nodes[i]);
    }
  }
  tfp_term **results = use_slots(&walk, fragment->results, fragment->result_count);
  for (size_t i = 0; i < walk.slot_count; i++) {
    empty_slot(&walk.slots[i]);
  }
  return results;
}

tfp_term **replay_body(struct replay replay, const struct function_body *body,
                       tfp_term *const *args, int32_t arg_count) {
  if (++replay.depth > MAX_CALL_DEPTH) {
    return builder_fail(replay.builder, TFP_UNIMPLEMENTED,
                        "calls nest more than %d deep at function '%s'; recursion is not "
                        "supported, so write it as a loop",
                        MAX_CALL_DEPTH, body->name);
  }
  if (replay.due_ns > 0 && clock_ns(CLOCK_MONOTONIC) >= replay.due_ns) {
    return builder_fail(replay.builder, TFP_DEADLINE_EXCEEDED,
                        "the call was stopped; raise run_timeout under [core] in the config");
  }
  if (builder_failed(replay.builder) ||
      check_inlined_size(inlined_size_of_body(replay.library, body), replay.builder->status) !=
          TFP_OK) {
    return NULL;
  }
  struct port *given = builder_allocate(replay.builder, (size_t)arg_count, sizeof *given);
  bool fit = given != NULL && arg_count == body->arg_count;
  for (int32_t i = 0; fit && i < arg_count; i++) {
    given[i] = (struct port){body->nodes[i], 0};
    fit = port_dtype(given[i]) == term_dtype(args[i]);
  }
  if (!fit) {
    return builder_fail(replay.builder, TFP_INVALID_ARGUMENT,
                        "function '%s' is not given the arguments that it takes", body->name);
  }
  const struct fragment fragment = {
      .function = body->name,
      .nodes = body->nodes,
      .node_count = (size_t)body->node_count,
      .given = given,
      .given_terms = args,
      .given_count = arg_count,
      .results = body->results,
      .result_count = body->result_count,
      .targets = body->control_results,
      .target_count = body->control_result_count,
  };
  return replay_fragment(replay, &fragment);
}

tfp_term **replay_sparing(struct replay replay, const struct function_body *body,
                          tfp_term *const *args, int32_t arg_count) {
  if (builder_failed(replay.builder)) {
    return NULL;
  }
  for (int32_t i = 0; i < arg_count; i++) {
    args[i]->claims++;
  }
  tfp_term **results = replay_body(replay, body, args, arg_count);
  for (int32_t i = 0; i < arg_count; i++) {
    args[i]->claims--;
  }
  return results;
}
