#include "exec/inlined_size.h"

#include "exec/builtin.h"
#include "exec/inline.h"

#include <stdlib.h>

enum { UNKNOWN = -1 };

static int64_t add_sizes(int64_t a, int64_t b) {
  if (a < 0 || b < 0) {
    return UNKNOWN;
  }
  return a + b <= MAX_INLINED_NODES ? a + b : MAX_INLINED_NODES + 1;
}

static int64_t size_of_body(struct library *library, const struct function_body *body, int depth);

static int64_t size_of_call(struct library *library, struct function *function,
                            const tfp_attrs *attrs, int depth) {
  const struct function_body *body = NULL;
  tfp_status ignored = {0};
  if (function != NULL) {
    function_instantiate(function, attrs, &body, &ignored);
  }
  status_clear(&ignored);
  return body == NULL ? UNKNOWN : size_of_body(library, body, depth + 1);
}

static int64_t size_of_node(struct library *library, const struct node *node, int depth) {
  int64_t size = node_weight(node);
  if (node->callee != NULL) {
    return add_sizes(size, size_of_call(library, node->callee, &node->attrs, depth));
  }
  enum role role = role_of(node->def);
  bool calls = role == ROLE_CALL || role == ROLE_IF || role == ROLE_CASE || role == ROLE_WHILE;
  for (int32_t i = 0; calls && i < node->def->attr_count; i++) {
    const tfp_attr *attr = attrs_find(&node->attrs, node->def->attrs[i].name);
    for (int32_t j = 0; size >= 0 && attr->kind == TFP_ATTR_FUNC && j < attr->count; j++) {
      struct function *function = library_find(library, attr->strings[j].data);
      size = add_sizes(size, size_of_call(library, function, attr_function_attrs(attr, j), depth));
    }
  }
  return size;
}

static int64_t size_of_needed(struct library *library, const struct function_body *body,
                              bool *is_needed, int depth) {
  for (int32_t i = 0; i < body->result_count; i++) {
    is_needed[body->results[i].node->id] = true;
  }
  for (int32_t i = 0; i < body->control_result_count; i++) {
    is_needed[body->control_results[i]->id] = true;
  }
  int64_t size = call_weight(body);
  for (int32_t id = body->node_count - 1; size >= 0 && id >= body->arg_count; id--) {
    const struct node *node = body->nodes[id];
    if (!is_needed[id]) {
      continue;
    }
    for (int32_t i = 0; i < node->input_count; i++) {
      is_needed[node->inputs[i].node->id] = true;
    }
    for (int32_t i = 0; i < node->control_count; i++) {
      is_needed[node->controls[i]->id] = true;
    }
    size = add_sizes(size, size_of_node(library, node, depth));
  }
  return size;
}

static int64_t size_of_body(struct library *library, const struct function_body *body, int depth) {
  int64_t size = body->notes->inlined_size;
  if (size > 0) {
    return size;
  }
  bool *is_needed = depth > MAX_CALL_DEPTH ? NULL : calloc((size_t)body->node_count + 1, 1);
  size = is_needed == NULL ? UNKNOWN : size_of_needed(library, body, is_needed, depth);
  free(is_needed);
  body->notes->inlined_size = size > 0 ? (int32_t)size : 0;
  return size;
}

int64_t inlined_size_of_node(struct library *library, const struct node *node) {
  return size_of_node(library, node, 0);
}

int64_t inlined_size_of_body(struct library *library, const struct function_body *body) {
  return size_of_body(library, body, 1);
}

tfp_code check_inlined_size(int64_t size, tfp_status *status) {
  if (size > MAX_INLINED_NODES) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED,
                "with its functions inlined, the graph has more than %d nodes; write repeated "
                "calls as a loop",
                MAX_INLINED_NODES);
  }
  return TFP_OK;
}
