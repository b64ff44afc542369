#include "autodiff/loop.h"

#include "autodiff/algebra.h"
#include "autodiff/draft.h"
#include "autodiff/services.h"
#include "autodiff/symbolic.h"
#include "exec/builtin.h"

#include <string.h>

/* One of the values that the loop carries. */
struct carried {
  bool is_invariant;
  bool varies;   /* with an input whose gradient is wanted */
  bool matters;  /* to an output that has a gradient */
  bool is_saved; /* each iteration's value goes onto a stack */
  /* The type of its gradient if the second loop carries one, or TFP_NO_TYPE. */
  tfp_dtype gradient_type;
  tfp_term *like; /* what holds of it in every iteration */
};

struct loop {
  tfp_backward *call;
  struct graph_builder *builder;
  const struct node *node;
  const struct function_body *test;
  const struct function_body *body;
  int32_t count;
  struct carried *values;
  tfp_term *stack; /* describes any stack */
  struct audit audit;
};

/* The parts of a While to add. */
struct new_loop {
  struct term_list first_values;
  struct term_list likes;
  tfp_bytes test;
  tfp_bytes body;
};

/* The id of the node that a result is passed on from. An argument's is its index. */
static int32_t origin_of(const struct function_body *body, int32_t index) {
  struct port port = body->results[index];
  while (port.node->id >= body->arg_count && strcmp(port.node->op, "Identity") == 0) {
    port = port.node->inputs[0];
  }
  return port.node->id;
}

/* A resource counts as one even if it passes through other ops, since no stack can hold it. */
static bool is_invariant(const struct loop *loop, int32_t index) {
  int32_t origin = origin_of(loop->body, index);
  bool is_resource = term_dtype(loop->call->inputs[index]) == TFP_RESOURCE;
  if (is_resource && origin != index && origin < loop->count) {
    builder_fail(
        &loop->builder->base, TFP_UNIMPLEMENTED,
        "its body puts resource %d in the place of resource %d; use the tape of tfplug_tape.h",
        origin, index);
  }
  return is_resource || origin == index;
}

static tfp_term *describe_iterations(struct loop *loop, int32_t index) {
  struct builder *builder = &loop->builder->base;
  tfp_term *input = loop->call->inputs[index];
  if (loop->values[index].is_invariant) {
    return input;
  }
  const tfp_attr *shapes = attrs_find(&loop->node->attrs, "output_shapes");
  tfp_shape shape =
      shapes->count == loop->count ? shapes->shapes[index] : (tfp_shape){TFP_UNKNOWN_SIZE, NULL};
  tfp_term *like = builder_adopt(builder, term_describing(term_dtype(input), shape));
  if (like != NULL && input->content != NULL) {
    term_note_content(like, &input->content->view);
  }
  return like;
}

static bool carries_gradient(const struct loop *loop, struct port port) {
  return graph_carries_gradient(loop->builder, port_dtype(port));
}

/* One iteration's worth. True if that showed something new. */
static bool spread_forwards(struct loop *loop, bool *varies) {
  const struct function_body *body = loop->body;
  for (int32_t i = 0; i < body->node_count; i++) {
    const struct node *node = body->nodes[i];
    varies[i] = i < loop->count && loop->values[i].varies;
    for (int32_t j = 0; j < node->input_count; j++) {
      varies[i] |= varies[node->inputs[j].node->id] && carries_gradient(loop, node->inputs[j]);
    }
  }
  bool is_new = false;
  for (int32_t i = 0; i < loop->count; i++) {
    bool now = varies[body->results[i].node->id] && carries_gradient(loop, body->results[i]);
    is_new |= now && !loop->values[i].varies;
    loop->values[i].varies |= now;
  }
  return is_new;
}

static bool spread_backwards(struct loop *loop, bool *matters) {
  const struct function_body *body = loop->body;
  for (int32_t i = 0; i < loop->count; i++) {
    matters[body->results[i].node->id] |= loop->values[i].matters;
  }
  for (int32_t i = body->node_count; i-- > 0;) {
    const struct node *node = body->nodes[i];
    for (int32_t j = 0; matters[i] && j < node->input_count; j++) {
      matters[node->inputs[j].node->id] |= carries_gradient(loop, node->inputs[j]);
    }
  }
  bool is_new = false;
  for (int32_t i = 0; i < loop->count; i++) {
    is_new |= matters[i] && !loop->values[i].matters;
    loop->values[i].matters |= matters[i];
  }
  return is_new;
}

static bool survey(struct loop *loop) {
  struct builder *builder = &loop->builder->base;
  size_t node_count = (size_t)loop->body->node_count;
  bool *marks = builder_allocate(builder, 2 * node_count, sizeof *marks);
  loop->values = builder_allocate(builder, (size_t)loop->count, sizeof *loop->values);
  loop->stack = builder_adopt(builder, term_describing(TFP_VARIANT, (tfp_shape){0}));
  if (marks == NULL || loop->values == NULL || loop->body->arg_count != loop->count) {
    builder_fail(builder, TFP_INVALID_ARGUMENT, "its body takes other arguments than it carries");
    return false;
  }
  for (int32_t i = 0; i < loop->count; i++) {
    struct carried *value = &loop->values[i];
    value->is_invariant = is_invariant(loop, i);
    value->varies = loop->call->wanted[i] != 0;
    value->matters = loop->call->gradients[i] != NULL;
    value->like = describe_iterations(loop, i);
  }
  bool is_growing = true;
  while (is_growing) {
    is_growing = spread_forwards(loop, marks);
    is_growing |= spread_backwards(loop, marks + node_count);
  }
  return !builder_failed(builder);
}

/* The first stack has an element for each iteration, since no other may be needed. */
static tfp_term *trip_token(struct builder *builder) {
  return builder_numbers(builder, TFP_BOOL, (tfp_shape){0}, &(uint8_t){1});
}

/* The second loop's body. Each array has an element for each carried value. */
struct step {
  struct draft draft;
  tfp_term **stacks;
  tfp_term **rests;  /* of the stacks */
  tfp_term **values; /* at the start of the forward iteration */
  /* Of the iteration's results and its arguments. For an invariant: the sum so far, and the new. */
  tfp_term **gradients;
  tfp_term **next_gradients;
};

static void pop_values(struct loop *loop, struct step *step) {
  struct builder *builder = &step->draft.builder.base;
  for (int32_t i = 0; i < loop->count && !builder_failed(builder); i++) {
    const struct carried *value = &loop->values[i];
    if (value->is_invariant) {
      step->values[i] = draft_arg(&step->draft, value->like);
      continue;
    }
    step->stacks[i] = draft_arg(&step->draft, loop->stack);
    tfp_term **popped = algebra_results(builder, TFP_GRADIENT_POP, NULL,
                                        (tfp_term *[]){step->stacks[i], value->like}, 2);
    if (popped != NULL && popped[1] != NULL) {
      step->rests[i] = popped[0];
      step->values[i] = graph_refine(builder, popped[1], value->like);
    } else {
      builder_fail(builder, TFP_INTERNAL, TFP_GRADIENT_POP " gave no element");
    }
    if (value->varies && value->matters) {
      step->gradients[i] = draft_arg(&step->draft, value->like);
    }
  }
}

static void differentiate_step(struct loop *loop, struct step *step) {
  struct builder *builder = &step->draft.builder.base;
  uint8_t *wanted = builder_allocate(builder, (size_t)loop->count, 1);
  for (int32_t i = 0; wanted != NULL && i < loop->count; i++) {
    wanted[i] = loop->values[i].varies && loop->values[i].matters;
  }
  tfp_term **results =
      replay_body(replay_into(&step->draft.builder), loop->body, step->values, loop->count);
  tfp_term **found = draft_gradients(&step->draft, step->values, wanted, loop->count, results,
                                     step->gradients, loop->count);
  for (int32_t i = 0; found != NULL && i < loop->count && !builder_failed(builder); i++) {
    if (loop->values[i].is_invariant && found[i] != NULL) {
      tfp_term *like = term_describing(term_dtype(found[i]), term_shape(found[i]));
      step->gradients[i] = draft_arg(&step->draft, builder_adopt(builder, like));
      step->next_gradients[i] = algebra_sum(builder, step->gradients[i], found[i]);
    } else if (step->gradients[i] != NULL) {
      step->next_gradients[i] =
          found[i] != NULL ? found[i] : algebra_zeros(builder, step->values[i], TFP_NO_TYPE);
    }
    loop->values[i].gradient_type =
        step->gradients[i] == NULL ? TFP_NO_TYPE : term_dtype(step->gradients[i]);
  }
}

static void choose_saved(struct loop *loop, struct step *step) {
  struct term_list results = term_list_make(&step->draft.builder.base, (size_t)loop->count);
  for (int32_t i = 0; i < loop->count; i++) {
    if (step->next_gradients[i] != NULL) {
      term_list_add(&results, step->next_gradients[i]);
    }
  }
  const bool *needs = draft_needs(&step->draft, results, step->values, loop->count);
  for (int32_t i = 0; needs != NULL && i < loop->count; i++) {
    loop->values[i].is_saved = needs[i] && !loop->values[i].is_invariant;
  }
}

static size_t most_carried(const struct loop *loop) {
  return 2 * (size_t)loop->count + 1;
}

/* The second loop carries the first stack, and then for each forward value its stack or, for an
 * invariant, itself; and its gradient. */
static void close_step(struct loop *loop, struct step *step, struct new_loop *second) {
  struct builder *builder = &step->draft.builder.base;
  struct term_list args = term_list_make(builder, most_carried(loop));
  struct term_list results = term_list_make(builder, most_carried(loop));
  tfp_term *trips[] = {draft_arg(&step->draft, loop->stack), trip_token(builder)};
  term_list_add(&args, trips[0]);
  term_list_add(&results, algebra_apply(builder, TFP_GRADIENT_POP, trips, 2));
  for (int32_t i = 0; i < loop->count; i++) {
    const struct carried *value = &loop->values[i];
    if (value->is_saved || value->is_invariant) {
      term_list_add(&args, value->is_saved ? step->stacks[i] : step->values[i]);
      term_list_add(&results, value->is_saved ? step->rests[i] : step->values[i]);
    }
    if (value->gradient_type != TFP_NO_TYPE) {
      term_list_add(&args, step->gradients[i]);
      term_list_add(&results, step->next_gradients[i]);
    }
  }
  second->body = draft_close(&step->draft, args, results, &loop->audit);
  struct builder *parent = &loop->builder->base;
  for (int32_t i = 0; i < args.count && !builder_failed(builder); i++) {
    tfp_term *like = term_describing(term_dtype(args.items[i]), term_shape(args.items[i]));
    term_list_add(&second->likes, builder_adopt(parent, like));
  }
}

static void draft_second_body(struct loop *loop, struct new_loop *second) {
  struct step step;
  draft_open(&step.draft, loop->builder);
  size_t count = (size_t)loop->count;
  step.stacks = builder_allocate(&step.draft.builder.base, 5 * count, sizeof *step.stacks);
  if (step.stacks != NULL) {
    step.rests = step.stacks + count;
    step.values = step.rests + count;
    step.gradients = step.values + count;
    step.next_gradients = step.gradients + count;
    pop_values(loop, &step);
    differentiate_step(loop, &step);
    choose_saved(loop, &step);
    close_step(loop, &step, second);
  }
  draft_free(&step.draft);
}

typedef void (*result_maker)(struct loop *loop, struct draft *draft, tfp_term **args,
                             struct term_list *results);

static tfp_bytes draft_function(struct loop *loop, struct term_list likes, result_maker make) {
  struct draft draft;
  draft_open(&draft, loop->builder);
  struct term_list results = term_list_make(&draft.builder.base, most_carried(loop));
  struct term_list args = {draft_args(&draft, likes.items, likes.count), likes.count};
  if (args.items != NULL) {
    make(loop, &draft, args.items, &results);
  }
  tfp_bytes name = draft_close(&draft, args, results, &loop->audit);
  draft_free(&draft);
  return name;
}

static void make_second_test(struct loop *loop, struct draft *draft, tfp_term **args,
                             struct term_list *results) {
  (void)loop;
  term_list_add(results, algebra_apply(&draft->builder.base, TFP_GRADIENT_HAS_MORE, args, 1));
}

static void make_first_test(struct loop *loop, struct draft *draft, tfp_term **args,
                            struct term_list *results) {
  tfp_term **verdict = replay_body(replay_into(&draft->builder), loop->test, args, loop->count);
  if (verdict == NULL || loop->test->result_count != 1) {
    builder_fail(&draft->builder.base, TFP_INVALID_ARGUMENT, "its condition must have one result");
    return;
  }
  term_list_add(results, verdict[0]);
}

/* The first loop carries the forward values, and then the stacks. */
static void make_first_body(struct loop *loop, struct draft *draft, tfp_term **args,
                            struct term_list *results) {
  struct builder *builder = &draft->builder.base;
  tfp_term **next = replay_body(replay_into(&draft->builder), loop->body, args, loop->count);
  for (int32_t i = 0; next != NULL && i < loop->count; i++) {
    term_list_add(results, next[i]);
  }
  tfp_term **stack = args + loop->count;
  for (int32_t i = -1; i < loop->count; i++) {
    if (i < 0 || loop->values[i].is_saved) {
      tfp_term *operands[] = {*stack++, i < 0 ? trip_token(builder) : args[i]};
      term_list_add(results, algebra_apply(builder, TFP_GRADIENT_PUSH, operands, 2));
    }
  }
}

static tfp_term **add_loop(struct loop *loop, const struct new_loop *parts) {
  struct builder *builder = &loop->builder->base;
  int32_t count = parts->likes.count;
  tfp_shape *shapes = builder_allocate(builder, (size_t)count, sizeof *shapes);
  for (int32_t i = 0; shapes != NULL && i < count; i++) {
    shapes[i] = term_shape(parts->likes.items[i]);
  }
  const tfp_attr attrs[] = {
      {TFP_ATTR_SIZE, "cond", TFP_ATTR_FUNC, .count = 1, .strings = &parts->test},
      {TFP_ATTR_SIZE, "body", TFP_ATTR_FUNC, .count = 1, .strings = &parts->body},
      {TFP_ATTR_SIZE, "output_shapes", TFP_ATTR_SHAPE, .is_list = 1, .count = count,
       .shapes = shapes},
  };
  const tfp_term_request request = {.op = "While",
                                    .inputs = parts->first_values.items,
                                    .input_count = count,
                                    .attrs = (const tfp_attr *[]){&attrs[0], &attrs[1], &attrs[2]},
                                    .attr_count = COUNT_OF(attrs)};
  loop->builder->origin = loop->node;
  tfp_term **outputs = builder_add(builder, &request, NULL);
  loop->builder->origin = NULL;
  return outputs;
}

static struct new_loop start_loop(const struct loop *loop) {
  struct new_loop parts = {term_list_make(&loop->builder->base, most_carried(loop))};
  parts.likes = term_list_make(&loop->builder->base, most_carried(loop));
  return parts;
}

static tfp_term **add_first_loop(struct loop *loop) {
  struct builder *builder = &loop->builder->base;
  struct new_loop first = start_loop(loop);
  for (int32_t i = 0; i < loop->count; i++) {
    term_list_add(&first.first_values, loop->call->inputs[i]);
    term_list_add(&first.likes, loop->values[i].like);
  }
  for (int32_t i = -1; i < loop->count; i++) {
    if (i < 0 || loop->values[i].is_saved) {
      tfp_term *like = i < 0 ? trip_token(builder) : loop->values[i].like;
      term_list_add(&first.first_values, algebra_apply(builder, TFP_GRADIENT_STACK, &like, 1));
      term_list_add(&first.likes, loop->stack);
    }
  }
  first.test = draft_function(loop, first.likes, make_first_test);
  first.body = draft_function(loop, first.likes, make_first_body);
  return add_loop(loop, &first);
}

/* `repeated` are the first loop's outputs. */
static void add_second_loop(struct loop *loop, struct new_loop *second, tfp_term **repeated) {
  struct builder *builder = &loop->builder->base;
  tfp_backward *call = loop->call;
  int32_t *places = builder_allocate(builder, (size_t)loop->count, sizeof *places);
  tfp_term **stack = repeated + loop->count;
  term_list_add(&second->first_values, *stack++);
  for (int32_t i = 0; places != NULL && i < loop->count; i++) {
    const struct carried *value = &loop->values[i];
    if (value->is_saved || value->is_invariant) {
      term_list_add(&second->first_values, value->is_saved ? *stack++ : call->inputs[i]);
    }
    if (value->gradient_type != TFP_NO_TYPE) {
      tfp_term *last = value->is_invariant ? call->inputs[i] : repeated[i];
      places[i] = second->first_values.count;
      term_list_add(&second->first_values,
                    call->gradients[i] != NULL
                        ? call->gradients[i]
                        : algebra_zeros(builder, last, value->gradient_type));
    }
  }
  second->test = draft_function(loop, second->likes, make_second_test);
  tfp_term **outputs = add_loop(loop, second);
  for (int32_t i = 0; outputs != NULL && places != NULL && i < loop->count; i++) {
    if (places[i] > 0) {
      call->results[i] = graph_refine(builder, outputs[places[i]], call->inputs[i]);
    } else if (loop->values[i].is_invariant) {
      call->results[i] = call->gradients[i];
    }
  }
}

tfp_code loop_differentiate(tfp_backward *call) {
  const struct gradient_call *own = gradient_call_of(call);
  struct loop loop = {.call = call,
                      .builder = graph_builder_of(own->builder),
                      .node = node_of_call(call),
                      .count = call->input_count};
  struct replay replay = replay_into(loop.builder);
  struct op_use use = node_use(loop.node);
  loop.test = replay_body_named(replay, attrs_find(use.attrs, "cond"), 0);
  loop.body = replay_body_named(replay, attrs_find(use.attrs, "body"), 0);
  if (!replay_check_results(replay, loop.body, &use) || !survey(&loop)) {
    return TFP_OK;
  }
  struct new_loop second = start_loop(&loop);
  draft_second_body(&loop, &second);
  tfp_term **repeated = add_first_loop(&loop);
  if (repeated != NULL) {
    add_second_loop(&loop, &second, repeated);
  }
  audit_finish(&loop.audit, own->builder);
  return TFP_OK;
}
