#include "exec/cycles.h"

#include "graph/node.h"

#include <stdlib.h>
#include <string.h>

void cycle_free(struct cycle *cycle) {
  map_free(&cycle->inner);
  free(cycle->order.items);
  free(cycle->enters.items);
  free(cycle->merges.items);
  free(cycle->exits.items);
}

static bool has_role(const struct node *node, enum role role) {
  return node->def != NULL && node_role(node) == role;
}

struct port carried_input(const struct node *merge, enum role source) {
  for (int32_t i = 0; i < merge->input_count; i++) {
    if (has_role(merge->inputs[i].node, source)) {
      return merge->inputs[i];
    }
  }
  return (struct port){0};
}

static bool carries(const struct node *node) {
  return has_role(node, ROLE_MERGE) && carried_input(node, ROLE_NEXT_ITERATION).node != NULL;
}

static bool is_back_edge(const struct node *node, int32_t edge) {
  return edge < node->input_count && has_role(node, ROLE_MERGE) &&
         has_role(node->inputs[edge].node, ROLE_NEXT_ITERATION);
}

/* Edges are the inputs, then the control inputs. */
static struct port edge_at(const struct node *node, int32_t edge) {
  return edge < node->input_count
             ? node->inputs[edge]
             : (struct port){node->controls[edge - node->input_count], CONTROL_INDEX};
}

int32_t prerequisite_count(const struct task *task) {
  return task->cycle != NULL ? (int32_t)task->cycle->enters.count
                             : task->node->input_count + task->node->control_count;
}

struct task *prerequisite_at(const struct scope *scope, const struct task *task, int32_t index) {
  if (task->cycle != NULL) {
    return task->cycle->enters.items[index];
  }
  struct task *source = task_of(scope, edge_at(task->node, index).node);
  if (source->node == NULL || is_back_edge(task->node, index) ||
      source->destination != task->place) {
    return NULL;
  }
  if (source->place == task->place) {
    return source;
  }
  return has_role(source->node, ROLE_EXIT) ? &source->place->task : NULL;
}

bool task_has_effects(const struct task *task) {
  return task->cycle != NULL ? task->cycle->has_effects : node_has_effect(task->node);
}

static tfp_code push(task_list *list, struct task *task, tfp_status *status) {
  return ARRAY_PUSH(list, task) ? TFP_OK : status_no_memory(status);
}

static tfp_code add_cycle(struct scope *scope, struct cycle *outer, const char *name,
                          struct cycle **added, tfp_status *status) {
  struct cycle *cycle = ir_allocate(scope->graph->compilation, 1, sizeof *cycle);
  if (cycle == NULL || !ARRAY_PUSH(&scope->cycles, cycle)) {
    return status_no_memory(status);
  }
  *cycle = (struct cycle){{.cycle = cycle, .place = outer, .destination = outer}, name};
  *added = cycle;
  if (outer != NULL && !map_put(&outer->inner, name, strlen(name), cycle)) {
    return status_no_memory(status);
  }
  return TFP_OK;
}

/* The cycle that a port's value is in. Feeds and arguments are outside all of them. */
static struct cycle *origin_of(const struct scope *scope, struct port port) {
  bool given = port.index != CONTROL_INDEX && binding_at(scope, port).value != NULL;
  struct cycle *destination = task_of(scope, port.node)->destination;
  return given || destination == NULL ? scope->cycles.items[0] : destination;
}

static tfp_code refuse(const struct node *node, const char *reason, tfp_status *status) {
  return FAIL(status, TFP_UNIMPLEMENTED,
              "node '%s' (%s) %s; only loops as tf.while_loop draws them can run", node->name,
              node->op, reason);
}

static tfp_code check_edge(const struct scope *scope, const struct task *task, int32_t edge,
                           tfp_status *status) {
  struct port from = edge_at(task->node, edge);
  if (origin_of(scope, from) != task->place) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "node '%s' has inputs from different frames: '%s' is in '%s', not in '%s'",
                task->node->name, from.node->name, origin_of(scope, from)->name, task->place->name);
  }
  if (has_role(from.node, ROLE_NEXT_ITERATION) && !is_back_edge(task->node, edge)) {
    return refuse(task->node, "uses a NextIteration, but is no Merge", status);
  }
  if (from.index > 0 && carries(from.node)) {
    return refuse(task->node, "uses the value_index of a loop's Merge", status);
  }
  return TFP_OK;
}

static struct cycle *place_of(const struct scope *scope, const struct node *node) {
  for (int32_t i = 0; i < node->input_count + node->control_count; i++) {
    if (!is_back_edge(node, i)) {
      return origin_of(scope, edge_at(node, i));
    }
  }
  return scope->cycles.items[0];
}

static tfp_code note_enter(struct scope *scope, struct task *task, tfp_status *status) {
  const char *name = attrs_find(&task->node->attrs, "frame_name")->strings[0].data;
  task->destination = map_find(&task->place->inner, name, strlen(name));
  if (task->destination == NULL) {
    TRY(add_cycle(scope, task->place, name, &task->destination, status));
    TRY(push(&task->place->order, &task->destination->task, status));
  }
  return push(&task->destination->enters, task, status);
}

static tfp_code note_task(struct scope *scope, struct task *task, tfp_status *status) {
  const struct node *node = task->node;
  struct cycle *cycle = place_of(scope, node);
  bool in_loop = cycle->task.place != NULL;
  task->place = cycle;
  task->destination = cycle;
  cycle->has_effects = cycle->has_effects || task_has_effects(task);
  TRY(push(&cycle->order, task, status));
  if (has_role(node, ROLE_ENTER)) {
    return note_enter(scope, task, status);
  }
  if (has_role(node, ROLE_EXIT) && in_loop) {
    task->destination = cycle->task.place;
    return push(&cycle->exits, task, status);
  }
  if (has_role(node, ROLE_LOOP_TEST) && in_loop) {
    TRY(cycle->test == NULL ? TFP_OK : refuse(node, "is its loop's second test", status));
    cycle->test = task;
  }
  if (!carries(node)) {
    return TFP_OK;
  }
  if (!in_loop || node->input_count != 2 || carried_input(node, ROLE_ENTER).node == NULL) {
    return refuse(node, "does not join one Enter and one NextIteration", status);
  }
  return push(&cycle->merges, task, status);
}

static tfp_code check_wanted(const struct scope *scope, const struct subgraph *wanted,
                             tfp_status *status) {
  for (int32_t i = 0; i < wanted->fetch_count; i++) {
    const struct cycle *cycle = origin_of(scope, wanted->fetches[i]);
    if (cycle->task.place != NULL) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "'%s' is inside the loop '%s' and cannot be fetched; fetch the loop's Exit",
                  wanted->fetches[i].node->name, cycle->name);
    }
  }
  for (int32_t i = 0; i < wanted->target_count; i++) {
    const struct cycle *cycle = origin_of(scope, (struct port){wanted->targets[i], CONTROL_INDEX});
    if (cycle->task.place != NULL) {
      return FAIL(status, TFP_UNIMPLEMENTED,
                  "'%s' is inside the loop '%s' and cannot be a target; give the loop's body a "
                  "control edge from it, and run the loop's Exit",
                  wanted->targets[i]->name, cycle->name);
    }
  }
  return TFP_OK;
}

static tfp_code schedule_from(const struct scope *scope, task_list *stack, task_list *order,
                              tfp_status *status) {
  while (stack->count > 0) {
    struct task *top = stack->items[stack->count - 1];
    top->state = TASK_OPEN;
    if (top->next_prerequisite == prerequisite_count(top)) {
      top->state = TASK_SCHEDULED;
      stack->count--;
      TRY(push(order, top, status));
      continue;
    }
    struct task *first = prerequisite_at(scope, top, top->next_prerequisite++);
    if (first != NULL && first->state == TASK_OPEN) {
      return refuse((top->node != NULL ? top : first)->node, "feeds a loop with its own result",
                    status);
    }
    if (first != NULL && first->state == TASK_UNSEEN) {
      TRY(push(stack, first, status));
    }
  }
  return TFP_OK;
}

/* Ids are a valid order for nodes, but a loop has to wait for its last Enter. */
static tfp_code schedule(const struct scope *scope, struct cycle *cycle, tfp_status *status) {
  task_list stack = {0};
  task_list order = {0};
  tfp_code code = TFP_OK;
  for (size_t i = 0; code == TFP_OK && i < cycle->order.count; i++) {
    if (cycle->order.items[i]->state == TASK_UNSEEN) {
      code = push(&stack, cycle->order.items[i], status);
    }
    if (code == TFP_OK) {
      code = schedule_from(scope, &stack, &order, status);
    }
  }
  free(stack.items);
  free(cycle->order.items);
  cycle->order = order;
  return code;
}

static bool has_cycles(const struct scope *scope) {
  for (size_t i = 0; i < scope->order.count; i++) {
    enum role role = node_role(scope->order.items[i]->node);
    if (role == ROLE_ENTER || role == ROLE_NEXT_ITERATION) {
      return true;
    }
  }
  return false;
}

tfp_code find_cycles(struct scope *scope, const struct subgraph *wanted, tfp_status *status) {
  if (!has_cycles(scope)) {
    return TFP_OK;
  }
  struct cycle *outermost = NULL;
  TRY(add_cycle(scope, NULL, "", &outermost, status));
  for (size_t i = 0; i < scope->order.count; i++) {
    TRY(note_task(scope, scope->order.items[i], status));
  }
  for (size_t i = 0; i < scope->order.count; i++) {
    for (int32_t edge = 0; edge < prerequisite_count(scope->order.items[i]); edge++) {
      TRY(check_edge(scope, scope->order.items[i], edge, status));
    }
  }
  TRY(check_wanted(scope, wanted, status));
  for (size_t i = scope->cycles.count; i-- > 0;) {
    struct cycle *cycle = scope->cycles.items[i];
    TRY(schedule(scope, cycle, status));
    if (cycle->has_effects && cycle != outermost) {
      cycle->task.place->has_effects = true;
    }
  }
  free(scope->order.items);
  scope->order = outermost->order;
  outermost->order = (task_list){0};
  return TFP_OK;
}
