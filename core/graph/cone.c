#include "graph/cone.h"

#include "graph/node.h"

#include <stdlib.h>

bool cone_has(const struct cone *cone, const struct node *node) {
  return map_find(&cone->members, (const char *)&node->name, sizeof node->name) != NULL;
}

static bool need(struct cone *cone, struct port port) {
  struct node *node = port.node;
  if (cone_has(cone, node) || (cone->is_given != NULL && cone->is_given(cone->context, port))) {
    return true;
  }
  /* The address of its name is a key that lasts as long as the node. */
  return map_put(&cone->members, (const char *)&node->name, sizeof node->name, node) &&
         ARRAY_PUSH(&cone->nodes, node);
}

static bool need_all(struct cone *cone, const struct port *ports, int32_t port_count,
                     struct node *const *nodes, int32_t node_count) {
  bool has_room = true;
  for (int32_t i = 0; has_room && i < port_count; i++) {
    has_room = need(cone, ports[i]);
  }
  for (int32_t i = 0; has_room && i < node_count; i++) {
    has_room = need(cone, (struct port){nodes[i], CONTROL_INDEX});
  }
  return has_room;
}

tfp_code cone_add(struct cone *cone, const struct port *ports, int32_t port_count,
                  struct node *const *nodes, int32_t node_count, tfp_status *status) {
  size_t next = cone->nodes.count;
  bool has_room = need_all(cone, ports, port_count, nodes, node_count);
  for (; has_room && next < cone->nodes.count; next++) {
    const struct node *node = cone->nodes.items[next];
    has_room = need_all(cone, node->inputs, node->input_count, node->controls, node->control_count);
  }
  if (cone->nodes.count > 1) {
    qsort(cone->nodes.items, cone->nodes.count, sizeof *cone->nodes.items, node_compare_ids);
  }
  return has_room ? TFP_OK : status_no_memory(status);
}

void cone_free(struct cone *cone) {
  free(cone->nodes.items);
  map_free(&cone->members);
}
