#include "graph/verify.h"

#include "base/forks.h"
#include "graph/node.h"

#include <stdlib.h>

/* A depth-first search that numbers each node after those that it uses. All go by the old ids. */
struct numbering {
  struct visit {
    enum { UNSEEN, OPEN, DONE } state;
    int32_t next_edge;
    int32_t new_id;
  } * visits;
  struct node **stack;
  int32_t next_id;
};

/* NULL for a back edge. */
static struct node *prerequisite(const struct node *node, int32_t edge) {
  if (edge >= node->input_count) {
    return node->controls[edge - node->input_count];
  }
  return node_input_is_back_edge(node, edge) ? NULL : node->inputs[edge].node;
}

static tfp_code number_from(struct numbering *numbering, struct node *root, tfp_status *status) {
  size_t depth = 0;
  numbering->stack[depth++] = root;
  while (depth > 0) {
    struct node *node = numbering->stack[depth - 1];
    struct visit *visit = &numbering->visits[node->id];
    if (visit->next_edge == node->input_count + node->control_count) {
      *visit = (struct visit){DONE, .new_id = numbering->next_id++};
      depth--;
      continue;
    }
    visit->state = OPEN;
    struct node *before = prerequisite(node, visit->next_edge++);
    if (before != NULL && numbering->visits[before->id].state == OPEN) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "after an edit, node '%s' is part of a cycle",
                  before->name);
    }
    if (before != NULL && numbering->visits[before->id].state == UNSEEN) {
      numbering->stack[depth++] = before;
    }
  }
  return TFP_OK;
}

static tfp_code renumber(struct graph *graph, tfp_status *status) {
  size_t count = graph->nodes.count;
  struct numbering numbering = {calloc(count + 1, sizeof *numbering.visits),
                                calloc(count + 1, sizeof *numbering.stack)};
  tfp_code code =
      numbering.visits == NULL || numbering.stack == NULL ? status_no_memory(status) : TFP_OK;
  for (size_t i = 0; code == TFP_OK && i < count; i++) {
    struct node *node = graph->nodes.items[i];
    code =
        numbering.visits[node->id].state == DONE ? TFP_OK : number_from(&numbering, node, status);
  }
  for (size_t i = 0; code == TFP_OK && i < count; i++) {
    struct node *node = graph->nodes.items[i];
    node->id = numbering.visits[node->id].new_id;
  }
  free(numbering.visits);
  free(numbering.stack);
  return code;
}

static tfp_code check_node(const struct node *node, tfp_status *status) {
  struct arena scratch = {0};
  tfp_code code = node_check_inputs(node, &scratch, status);
  arena_free(&scratch);
  if (code != TFP_OK) {
    status_add_context(status, "after an edit, node '%s' (%s)", node->name, node->op);
  }
  return code;
}

static tfp_code verify_locked(struct graph *graph, tfp_status *status) {
  if (graph->verified_version == graph->version) {
    return TFP_OK;
  }
  if (graph->failed_edit.code != TFP_OK) {
    return status_copy(status, &graph->failed_edit);
  }
  for (size_t i = 0; i < graph->nodes.count; i++) {
    TRY(check_node(graph->nodes.items[i], status));
  }
  TRY(renumber(graph, status));
  graph->verified_version = graph->version;
  return TFP_OK;
}

tfp_code graph_verify(struct graph *graph, tfp_status *status) {
  if (graph->verified_version == graph->version) {
    return TFP_OK;
  }
  mutex_lock(&graph->lock);
  tfp_code code = verify_locked(graph, status);
  mutex_unlock(&graph->lock);
  return code;
}
