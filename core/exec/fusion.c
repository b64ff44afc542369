#include "exec/fusion.h"

#include "exec/lineage.h"
#include "loader/registry.h"

#include <string.h>

static bool shows_state(const tfp_graph *graph, const tfp_node *node) {
  return graph->fusing_state && node->region_count == 0 && node->kernel != NULL &&
         node->position != FUSION_NO_POSITION;
}

static bool shows_loop(const tfp_graph *graph, const tfp_node *node) {
  return graph->fusing_loops && node->role == ROLE_WHILE && !node->has_effects;
}

bool fusion_can_see(const tfp_graph *graph, const tfp_node *node) {
  return node != NULL && node->graph == graph &&
         (node->pure || shows_state(graph, node) || shows_loop(graph, node)) && !node->constant &&
         !node->removed && node->failure.code == TFP_OK &&
         strcmp(node->device->driver->type, graph->fusing_for) == 0 &&
         (node->kernel == NULL || (node->kernel->flags & TFP_KERNEL_UNFUSED) == 0);
}

static bool starts_from(const tfp_fusion *fusion, const tfp_node *node) {
  for (const char *const *root = fusion->roots; root != NULL && *root != NULL; root++) {
    if (strcmp(*root, node->use.def->name) == 0) {
      return true;
    }
  }
  return fusion->roots == NULL;
}

/* Their nodes would otherwise keep the weights that they use from being freed. */
static void drop_regions_if_removed(const tfp_node *node) {
  for (int32_t r = 0; node->removed && r < node->region_count; r++) {
    for (int32_t i = 0; i < node->regions[r]->result_count; i++) {
      ir_unlink(node->regions[r]->results[i]);
    }
  }
}

static tfp_code offer(tfp_graph *graph, const tfp_fusion *fusion, tfp_node *root,
                      tfp_status *status) {
  size_t old_count = graph->nodes.count;
  graph->compilation->last_removed = NULL;
  tfp_code code = fusion->rewrite(graph, root, fusion->data, status);
  if (code != TFP_OK) {
    return status_format(status, code, "fusion pattern '%s' at node '%s': %s", fusion->name,
                         root->use.name, status_message(status));
  }
  status_clear(status);
  drop_regions_if_removed(root);
  /* What the pattern added and then left unused is none of the model's. */
  tfp_node *replaced = graph->compilation->last_removed;
  for (size_t i = graph->nodes.count; i > old_count; i--) {
    ir_remove_if_unused(graph->nodes.items[i - 1]);
  }
  return lineage_pass_on(graph, old_count, replaced, status);
}

static tfp_code sweep(tfp_graph *graph, const tfp_fusion *fusion, tfp_status *status) {
  graph->fusing_for = fusion->device_type;
  graph->fusing_state =
      (fusion->flags & TFP_FUSION_STATEFUL) != 0 && !graph->compilation->records_precedence;
  graph->fusing_loops =
      (fusion->flags & TFP_FUSION_LOOPS) != 0 && !graph->compilation->records_precedence;
  size_t count = graph->nodes.count;
  for (size_t i = 0; graph->fusing_state && i < count; i++) {
    graph->nodes.items[i]->position = i;
  }
  bool backwards = (fusion->flags & TFP_FUSION_BACKWARDS) != 0;
  for (size_t i = 0; i < count; i++) {
    tfp_node *node = graph->nodes.items[backwards ? count - 1 - i : i];
    if (starts_from(fusion, node) && fusion_can_see(graph, node)) {
      TRY(offer(graph, fusion, node, status));
    }
  }
  tfp_code code = ir_sort(graph, status);
  if (code != TFP_OK) {
    status_add_context(status, "after fusion pattern '%s'", fusion->name);
  }
  return code;
}

tfp_code fuse_graph(tfp_graph *graph, tfp_status *status) {
  const tfp_fusion *const *fusions = NULL;
  size_t count = 0;
  TRY(registry_fusions(&fusions, &count, status));
  for (size_t i = 0; i < count; i++) {
    TRY(sweep(graph, fusions[i], status));
  }
  for (size_t i = 0; i < graph->nodes.count; i++) {
    const tfp_node *node = graph->nodes.items[i];
    for (int32_t r = 0; r < node->region_count; r++) {
      TRY(fuse_graph(node->regions[r], status));
    }
  }
  return TFP_OK;
}
