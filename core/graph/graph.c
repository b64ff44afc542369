#include "graph/graph.h"

#include "base/forks.h"
#include "graph/library.h"
#include "graph/node.h"

#include <stdlib.h>

struct graph *graph_create(void) {
  struct graph *graph = calloc(1, sizeof *graph);
  struct library *library = library_create();
  if (graph == NULL || library == NULL) {
    free(graph);
    library_destroy(library);
    return NULL;
  }
  atomic_init(&graph->references, 1);
  pthread_mutex_init(&graph->lock, NULL);
  graph->library = library;
  graph->producer = GRAPH_DEF_VERSION;
  return graph;
}

struct graph *graph_ref(struct graph *graph) {
  atomic_fetch_add_explicit(&graph->references, 1, memory_order_relaxed);
  return graph;
}

void graph_unref(struct graph *graph) {
  if (graph == NULL || atomic_fetch_sub_explicit(&graph->references, 1, memory_order_acq_rel) > 1) {
    return;
  }
  while (graph->stores != NULL) {
    struct node_store *store = graph->stores;
    graph->stores = store->next;
    node_store_destroy(store);
  }
  library_destroy(graph->library);
  status_clear(&graph->failed_edit);
  map_free(&graph->nodes_by_name);
  free(graph->nodes.items);
  arena_free(&graph->arena);
  pthread_mutex_destroy(&graph->lock);
  free(graph);
}

struct node *graph_node(struct graph *graph, const char *name, size_t size) {
  mutex_lock(&graph->lock);
  struct node *node = map_find(&graph->nodes_by_name, name, size);
  mutex_unlock(&graph->lock);
  return node;
}

tfp_code graph_check_node(const struct graph *graph, const struct node *node, tfp_status *status) {
  if (node == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "an operation is NULL; was its name not found?");
  }
  if (node->graph != graph) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "node '%s' belongs to another graph", node->name);
  }
  return TFP_OK;
}

tfp_code graph_check_port(const struct graph *graph, struct port port, tfp_status *status) {
  TRY(graph_check_node(graph, port.node, status));
  if (port.index < 0 || port.index >= port.node->output_count) {
    return FAIL(status, TFP_OUT_OF_RANGE, "node '%s' (%s) has %d outputs, and so no output %d",
                port.node->name, port.node->op, port.node->output_count, port.index);
  }
  return TFP_OK;
}

tfp_code graph_reserve(struct graph *graph, size_t node_count, tfp_status *status) {
  size_t total = graph->nodes.count + node_count;
  if (total > INT32_MAX || !map_reserve(&graph->nodes_by_name, node_count) ||
      !array_reserve(&graph->nodes.items, &graph->nodes.capacity, total,
                     sizeof *graph->nodes.items)) {
    return status_no_memory(status);
  }
  return TFP_OK;
}

void graph_adopt(struct graph *graph, struct node_store *store) {
  for (size_t i = 0; i < store->nodes.count; i++) {
    struct node *node = store->nodes.items[i];
    node->graph = graph;
    graph->nodes.items[graph->nodes.count++] = node;
    map_put(&graph->nodes_by_name, node->name, strlen(node->name), node);
  }
  store->next = graph->stores;
  graph->stores = store;
}

void graph_add_consumer(struct consumer *record, struct port from, struct port to) {
  *record = (struct consumer){from.index, to, from.node->consumers};
  from.node->consumers = record;
}

bool graph_link_consumers(struct graph *graph) {
  for (; graph->linked_count < graph->nodes.count; graph->linked_count++) {
    struct node *node = graph->nodes.items[graph->linked_count];
    struct consumer *records = arena_zeroed(
        &graph->arena, (size_t)node->input_count + (size_t)node->control_count, sizeof *records);
    if (records == NULL) {
      return false;
    }
    for (int32_t i = 0; i < node->input_count; i++) {
      graph_add_consumer(records++, node->inputs[i], (struct port){node, i});
    }
    for (int32_t i = 0; i < node->control_count; i++) {
      graph_add_consumer(records++, (struct port){node->controls[i], CONTROL_INDEX},
                         (struct port){node, CONTROL_INDEX});
    }
  }
  return true;
}
