#include "model/prefetch.h"

#include "exec/builtin.h"
#include "tensor/variable.h"

#include <stdlib.h>
#include <string.h>

static bool is_variable(const struct node *node) {
  return node->callee == NULL && role_of(node->def) == ROLE_VARIABLE;
}

bool prefetch_applies(const struct graph *graph) {
  for (size_t i = 0; i < graph->nodes.count; i++) {
    if (is_variable(graph->nodes.items[i])) {
      return true;
    }
  }
  return false;
}

static tfp_code mark_outputs(const struct meta_graph *meta, struct graph *graph, bool *is_used,
                             tfp_status *status) {
  root_list roots = {0};
  tfp_code code = meta_graph_roots(meta, ROOTS_OF_SIGNATURES, &roots, status);
  for (size_t i = 0; code == TFP_OK && i < roots.count; i++) {
    const struct node *node = graph_node(graph, roots.items[i], strcspn(roots.items[i], ":"));
    if (node != NULL) {
      is_used[node->id] = true;
    }
  }
  free(roots.items);
  return code;
}

/* Returns how many handles it found. A node comes after its inputs, so one pass is enough. */
static int32_t find_used_variables(const struct graph *graph, bool *is_used, struct port *handles) {
  int32_t count = 0;
  for (size_t id = graph->nodes.count; id-- > 0;) {
    struct node *node = graph->nodes.items[id];
    for (int32_t i = 0; is_used[id] && i < node->input_count; i++) {
      is_used[node->inputs[i].node->id] = true;
    }
    for (int32_t i = 0; is_used[id] && i < node->control_count; i++) {
      is_used[node->controls[i]->id] = true;
    }
    if (is_used[id] && is_variable(node)) {
      handles[count++] = (struct port){node, 0};
    }
  }
  return count;
}

static uint64_t place_of(const struct tensor *handle) {
  return variable_stored_place(variable_in(&handle->view));
}

static int compare_places(const void *a, const void *b) {
  uint64_t first = place_of(*(struct tensor *const *)a);
  uint64_t second = place_of(*(struct tensor *const *)b);
  return (first > second) - (first < second);
}

static tfp_code read_in_order(struct tensor **handles, int32_t count, tfp_status *status) {
  qsort(handles, (size_t)count, sizeof *handles, compare_places);
  for (int32_t i = 0; i < count; i++) {
    if (place_of(handles[i]) != 0) {
      struct tensor value = {0};
      TRY(variable_read(variable_in(&handles[i]->view), &value, status));
      tensor_clear(&value);
    }
  }
  return TFP_OK;
}

static tfp_code read_variables(struct session *session, const struct port *ports, int32_t count,
                               tfp_status *status) {
  struct tensor *headers = calloc((size_t)count + 1, sizeof *headers);
  struct tensor **handles = calloc((size_t)count + 1, sizeof *handles);
  tfp_code code = headers == NULL || handles == NULL ? status_no_memory(status) : TFP_OK;
  for (int32_t i = 0; code == TFP_OK && i < count; i++) {
    handles[i] = &headers[i];
  }
  const struct run_request request = {.fetches = ports, .fetch_count = count, .once = true};
  if (code == TFP_OK && count > 0) {
    code = session_run(session, &request, handles, status);
  }
  if (code == TFP_OK) {
    code = read_in_order(handles, count, status);
  }
  for (int32_t i = 0; headers != NULL && i < count; i++) {
    tensor_clear(&headers[i]);
  }
  free(handles);
  free(headers);
  return code;
}

tfp_code prefetch_weights(const struct meta_graph *meta, struct session *session,
                          tfp_status *status) {
  struct graph *graph = session_graph(session);
  bool *is_used = calloc(graph->nodes.count, sizeof *is_used);
  struct port *ports = calloc(graph->nodes.count, sizeof *ports);
  tfp_code code = is_used == NULL || ports == NULL ? status_no_memory(status)
                                                   : mark_outputs(meta, graph, is_used, status);
  if (code == TFP_OK) {
    code = read_variables(session, ports, find_used_variables(graph, is_used, ports), status);
  }
  free(ports);
  free(is_used);
  return code;
}
