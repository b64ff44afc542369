/* TF_TryEvaluateConstant. */
#include "api/internal.h"
#include "base/forks.h"
#include "graph/verify.h"

#include <stdlib.h>
#include <string.h>

/* The part of a graph between an output and the values that shape inference knows already. */
struct cone {
  struct map seen; /* the addresses of nodes and facts */
  struct arena keys;
  ARRAY_OF(const struct node *) unvisited;
  ARRAY_OF(struct port) feeds;
  ARRAY_OF(const struct tensor *) values;
  bool out_of_memory;
};

static bool is_new(struct cone *cone, const void *address) {
  if (map_find(&cone->seen, (const char *)&address, sizeof address) != NULL) {
    return false;
  }
  const char *key = arena_copy(&cone->keys, &address, sizeof address);
  cone->out_of_memory |= key == NULL || !map_put(&cone->seen, key, sizeof address, cone);
  return !cone->out_of_memory;
}

static void need_node(struct cone *cone, const struct node *node) {
  cone->out_of_memory |= is_new(cone, node) && !ARRAY_PUSH(&cone->unvisited, node);
}

static void need_value(struct cone *cone, struct port port) {
  const struct fact *fact = &port.node->facts[port.index];
  if (!fact->has_value) {
    need_node(cone, port.node);
  } else if (is_new(cone, fact)) {
    cone->out_of_memory |=
        !ARRAY_PUSH(&cone->feeds, port) || !ARRAY_PUSH(&cone->values, &fact->tensor);
  }
}

static bool is_constant(struct cone *cone, struct port port) {
  need_value(cone, port);
  while (cone->unvisited.count > 0) {
    const struct node *node = cone->unvisited.items[--cone->unvisited.count];
    if ((node->def->flags & TFP_OP_STATEFUL) != 0 || strcmp(node->op, "Placeholder") == 0 ||
        strcmp(node->op, "PlaceholderWithDefault") == 0) {
      return false;
    }
    for (int32_t i = 0; i < node->input_count; i++) {
      need_value(cone, node->inputs[i]);
    }
    for (int32_t i = 0; i < node->control_count; i++) {
      need_node(cone, node->controls[i]);
    }
  }
  return true;
}

static tfp_code evaluate(const struct cone *cone, struct port port, TF_Tensor **result,
                         tfp_status *status) {
  const struct run_request request = {
      .feeds = cone->feeds.items,
      .feed_values = cone->values.items,
      .feed_count = (int32_t)cone->feeds.count,
      .fetches = &port,
      .fetch_count = 1,
      .once = true,
  };
  const struct session_options options = {.threads = 1, .soft_placement = true};
  struct session *session = NULL;
  TRY(session_create(port.node->graph, &options, &session, status));
  struct tensor *value = tensor_new();
  tfp_code code =
      value == NULL ? status_no_memory(status) : session_run(session, &request, &value, status);
  session_destroy(session);
  if (code == TFP_OK) {
    *result = client_tensor(value);
  } else {
    tensor_delete(value);
  }
  return code;
}

unsigned char TF_TryEvaluateConstant(TF_Graph *graph, TF_Output output, TF_Tensor **result,
                                     TF_Status *status) {
  tfp_status *own = api_status(status);
  struct graph *own_graph = api_graph(graph);
  struct port port = api_port(output);
  *result = NULL;
  if (graph_check_port(own_graph, port, own) != TFP_OK || graph_verify(own_graph, own) != TFP_OK) {
    return 0;
  }
  struct cone cone = {0};
  mutex_lock(&own_graph->lock);
  bool constant = is_constant(&cone, port);
  mutex_unlock(&own_graph->lock);
  if (cone.out_of_memory) {
    status_no_memory(own);
  } else if (constant) {
    evaluate(&cone, port, result, own);
  }
  free(cone.unvisited.items);
  free(cone.feeds.items);
  free(cone.values.items);
  map_free(&cone.seen);
  arena_free(&cone.keys);
  return *result != NULL;
}
