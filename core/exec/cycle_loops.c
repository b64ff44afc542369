/* The cycle's nodes are inlined in three passes, each taking what its results need: the test; the
 * body, where the test is known to be true; and the exits, where it is known to be false. */
#include "exec/cycle_loops.h"

#include "exec/conditions.h"
#include "exec/constants.h"
#include "exec/inline.h"
#include "exec/references.h"
#include "exec/switches.h"

/* A loop's variables are the cycle's merges, then its enters. */
struct loop {
  struct scope *scope;
  struct cycle *cycle;
  task_inliner inline_task;
  int32_t carried;
  int32_t count;
  const struct node **references; /* for each variable, as in struct binding */
  tfp_value **inputs;
  tfp_dtype *types;
  tfp_status *status;
};

static struct task *variable_task(const struct loop *loop, int32_t index) {
  return index < loop->carried ? loop->cycle->merges.items[index]
                               : loop->cycle->enters.items[index - loop->carried];
}

static tfp_code collect_input(struct loop *loop, int32_t index) {
  const struct node *node = variable_task(loop, index)->node;
  bool is_merge = index < loop->carried;
  const struct node *enter = is_merge ? carried_input(node, ROLE_ENTER).node : node;
  struct binding input = binding_at(loop->scope, (struct port){(struct node *)enter, 0});
  if (!is_merge || node->def->outputs[0].is_ref) {
    loop->references[index] = input.variable;
    input.variable = NULL;
  }
  TRY(read_binding(loop->scope, input, &loop->inputs[index], loop->status));
  loop->types[index] = value_dtype(loop->inputs[index]);
  return TFP_OK;
}

static tfp_code collect_inputs(struct loop *loop) {
  struct compilation *compilation = loop->scope->graph->compilation;
  loop->references = ir_allocate(compilation, loop->count, sizeof *loop->references);
  loop->inputs = ir_allocate(compilation, loop->count, sizeof *loop->inputs);
  loop->types = ir_allocate(compilation, loop->count, sizeof *loop->types);
  if (loop->references == NULL || loop->inputs == NULL || loop->types == NULL) {
    return status_no_memory(loop->status);
  }
  for (int32_t i = 0; i < loop->count; i++) {
    TRY(collect_input(loop, i));
  }
  return TFP_OK;
}

static tfp_code give(const struct loop *loop, struct task *task, tfp_value *value,
                     const struct node *variable) {
  struct scope *scope = loop->scope;
  task->outputs = NULL;
  task->condition = scope->base;
  return scope_bind(scope, task->node, 0, (struct binding){value, scope->base, variable},
                    loop->status);
}

static tfp_code start_pass(const struct loop *loop, tfp_value *const *values) {
  const task_list *order = &loop->cycle->order;
  TRY(scope_count_nodes(loop->scope, order->count, loop->status));
  for (size_t i = 0; i < order->count; i++) {
    order->items[i]->outputs = NULL;
    order->items[i]->wanted = false;
  }
  for (int32_t i = 0; i < loop->count; i++) {
    bool is_constant = i >= loop->carried && loop->inputs[i]->constant;
    TRY(give(loop, variable_task(loop, i), is_constant ? loop->inputs[i] : values[i],
             loop->references[i]));
  }
  return TFP_OK;
}

static tfp_code assume_test(const struct loop *loop, bool truth) {
  tfp_value *known = NULL;
  TRY(constant_integer(loop->scope->graph->compilation, TFP_BOOL, truth, &known, loop->status));
  return loop->cycle->test == NULL ? TFP_OK : give(loop, loop->cycle->test, known, NULL);
}

/* Leaves `wanted` the tasks that are not given, and that those wanted so far need. */
static void spread_wants(const struct loop *loop) {
  const task_list *order = &loop->cycle->order;
  for (size_t i = order->count; i-- > 0;) {
    struct task *task = order->items[i];
    task->wanted = task->wanted && task->outputs == NULL;
    for (int32_t j = 0; task->wanted && j < prerequisite_count(task); j++) {
      struct task *first = prerequisite_at(loop->scope, task, j);
      if (first != NULL) {
        first->wanted = true;
      }
    }
  }
}

static tfp_code inline_wanted(const struct loop *loop, bool is_test) {
  spread_wants(loop);
  for (size_t i = 0; i < loop->cycle->order.count; i++) {
    struct task *task = loop->cycle->order.items[i];
    task->in_test = is_test ? task->wanted : task->in_test;
    if (task->wanted && !is_test && task->in_test && task_has_effects(task)) {
      return FAIL(loop->status, TFP_UNIMPLEMENTED,
                  "'%s' has an effect, and both the test and the body of loop '%s' need it; pass "
                  "its result through a loop variable",
                  task->node != NULL ? task->node->name : task->cycle->name, loop->cycle->name);
    }
    TRY(task->wanted ? loop->inline_task(loop->scope, task, loop->status) : TFP_OK);
  }
  return TFP_OK;
}

static tfp_code enter_region(const struct loop *loop, tfp_graph **region) {
  struct scope *scope = loop->scope;
  TRY(ir_graph(scope->graph->compilation, loop->types, loop->count, region, loop->status));
  scope->graph = *region;
  scope->base = NULL;
  return start_pass(loop, (*region)->args);
}

static tfp_code make_test(const struct loop *loop, tfp_graph **region) {
  struct task *test = loop->cycle->test;
  TRY(enter_region(loop, region));
  test->wanted = true;
  TRY(inline_wanted(loop, true));
  tfp_value *result = NULL;
  TRY(result_at(loop->scope, (struct port){(struct node *)test->node, 0}, false, &result,
                loop->status));
  return ir_set_results(*region, &result, 1, loop->status);
}

static struct port back_edge(const struct loop *loop, int32_t index) {
  return carried_input(variable_task(loop, index)->node, ROLE_NEXT_ITERATION);
}

static tfp_code make_body(const struct loop *loop, tfp_graph **region) {
  TRY(enter_region(loop, region));
  TRY(assume_test(loop, true));
  for (int32_t i = 0; i < loop->carried; i++) {
    task_of(loop->scope, back_edge(loop, i).node)->wanted = true;
  }
  TRY(inline_wanted(loop, false));
  tfp_value **results = arena_copy(&(*region)->compilation->arena, (*region)->args,
                                   (size_t)loop->count * sizeof *results);
  if (results == NULL) {
    return status_no_memory(loop->status);
  }
  for (int32_t i = 0; i < loop->carried; i++) {
    struct port next = back_edge(loop, i);
    TRY(result_at(loop->scope, next, loop->references[i] != NULL, &results[i], loop->status));
    if (value_dtype(results[i]) != loop->types[i]) {
      return FAIL(loop->status, TFP_INVALID_ARGUMENT, "node '%s' must pass on a variable",
                  next.node->name);
    }
  }
  return ir_set_results(*region, results, loop->count, loop->status);
}

static tfp_code add_loop(const struct loop *loop, tfp_value ***outputs) {
  struct scope *scope = loop->scope;
  const struct node *test = loop->cycle->test->node;
  struct op_use use = {NULL, &test->attrs, test->name, loop->count, loop->count};
  TRY(op_def_find("StatelessWhile", &use.def, loop->status));
  tfp_node *node = NULL;
  TRY(scope_add(scope, &use, "", loop->inputs, loop->types, &node, loop->status));
  TRY(ir_add_regions(node, LOOP_REGIONS, loop->status));
  TRY(make_test(loop, &node->regions[LOOP_CONDITION]));
  TRY(make_body(loop, &node->regions[LOOP_BODY]));
  scope->graph = node->graph;
  ir_inherit_effects(node);
  return ir_separate_invariants(node, outputs, loop->status);
}

static tfp_code make_exits(const struct loop *loop, tfp_value *const *values) {
  TRY(start_pass(loop, values));
  TRY(assume_test(loop, false));
  for (size_t i = 0; i < loop->cycle->exits.count; i++) {
    loop->cycle->exits.items[i]->wanted = true;
  }
  return inline_wanted(loop, false);
}

static tfp_code run_passes(struct loop *loop) {
  struct scope *scope = loop->scope;
  struct condition *condition = scope->condition;
  TRY(collect_inputs(loop));
  tfp_value **values = loop->inputs;
  /* Without a test, a frame runs once. */
  if (loop->carried > 0 && condition != condition_never) {
    TRY(add_loop(loop, &values));
  }
  scope->base = condition;
  return make_exits(loop, values);
}

static tfp_code check_cycle(const struct scope *scope, const struct cycle *cycle,
                            tfp_status *status) {
  if (scope->depth >= MAX_CALL_DEPTH) {
    return FAIL(status, TFP_UNIMPLEMENTED, "loops and calls nest more than %d deep at '%s'",
                MAX_CALL_DEPTH, cycle->name);
  }
  if ((cycle->merges.count > 0) != (cycle->test != NULL)) {
    return FAIL(status, TFP_UNIMPLEMENTED,
                "the loop '%s' has no %s; only loops as tf.while_loop draws them can run",
                cycle->name, cycle->test == NULL ? "LoopCond" : "NextIteration");
  }
  return TFP_OK;
}

tfp_code inline_cycle(struct scope *scope, struct cycle *cycle, task_inliner inline_task,
                      tfp_status *status) {
  TRY(check_cycle(scope, cycle, status));
  struct condition *base = scope->base;
  scope->condition = base;
  for (size_t i = 0; i < cycle->enters.count; i++) {
    TRY(condition_and(scope, &scope->condition, cycle->enters.items[i]->condition, status));
  }
  struct loop loop = {scope,
                      cycle,
                      inline_task,
                      (int32_t)cycle->merges.count,
                      (int32_t)(cycle->merges.count + cycle->enters.count),
                      .status = status};
  scope->depth++;
  TRY(run_passes(&loop));
  scope->depth--;
  scope->base = base;
  return TFP_OK;
}
