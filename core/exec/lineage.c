#include "exec/lineage.h"

#include <string.h>

struct ancestor {
  const char *op;
  struct ancestor *next;
};

/* A private op, or else the first: the others only arrange its inputs or its result. */
static tfp_node *find_heir(const tfp_graph *graph, size_t first_new) {
  tfp_node *first = NULL;
  for (size_t i = first_new; i < graph->nodes.count; i++) {
    tfp_node *node = graph->nodes.items[i];
    if (node->removed || node->constant) {
      continue;
    }
    if (node->use.def->name[0] == '_') {
      return node;
    }
    first = first == NULL ? node : first;
  }
  return first;
}

static tfp_code inherit(tfp_node *heir, tfp_node *node, tfp_status *status) {
  if (node->first_ancestor == NULL) {
    node->first_ancestor = ir_allocate(node->graph->compilation, 1, sizeof(struct ancestor));
    if (node->first_ancestor == NULL) {
      return status_no_memory(status);
    }
    node->first_ancestor->op = node->use.def->name;
    node->last_ancestor = node->first_ancestor;
  }
  *(heir->last_ancestor == NULL ? &heir->first_ancestor : &heir->last_ancestor->next) =
      node->first_ancestor;
  heir->last_ancestor = node->last_ancestor;
  if (node->fell_back) {
    heir->fell_back = true;
    heir->requested_device = node->requested_device;
  }
  return TFP_OK;
}

tfp_code lineage_pass_on(tfp_graph *graph, size_t first_new, tfp_node *replaced,
                         tfp_status *status) {
  tfp_node *heir = find_heir(graph, first_new);
  for (tfp_node *node = replaced; heir != NULL && node != NULL; node = node->removed_before) {
    TRY(node->constant ? TFP_OK : inherit(heir, node, status));
  }
  return TFP_OK;
}

tfp_code lineage_record(struct program *program, const tfp_node *node, struct step *step,
                        tfp_status *status) {
  struct step_origin *origin = &step->origin;
  origin->device = node->device;
  if (node->fell_back) {
    const char *wish = node->requested_device;
    origin->unmet_wish = arena_string(&program->arena, wish, strlen(wish));
    if (origin->unmet_wish == NULL) {
      return status_no_memory(status);
    }
  }
  for (const struct ancestor *each = node->first_ancestor; each != NULL; each = each->next) {
    origin->fused_count++;
  }
  origin->fused = arena_zeroed(&program->arena, origin->fused_count, sizeof *origin->fused);
  if (origin->fused == NULL) {
    return status_no_memory(status);
  }
  const char **next = origin->fused;
  for (const struct ancestor *each = node->first_ancestor; each != NULL; each = each->next) {
    *next++ = each->op;
  }
  return TFP_OK;
}
