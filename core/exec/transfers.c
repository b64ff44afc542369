#include "exec/transfers.h"

#include "exec/analysis.h"
#include "op/kernel.h"
#include "tensor/stream.h"

tfp_device *node_input_home(const tfp_node *node, int32_t input) {
  if (node->region_count > 0) {
    int32_t arg = input - first_region_input(node);
    return arg < 0 ? NULL : node->regions[0]->args[arg]->home;
  }
  return node->kernel == NULL ? NULL
                              : kernel_input_home(&node->use, node->kernel, node->device, input);
}

tfp_device *edge_home(const struct edge *use) {
  for (int32_t i = 0; use->user != NULL && i < use->user->use.input_count; i++) {
    if (use->user->inputs[i] == use) {
      return node_input_home(use->user, i);
    }
  }
  return use->result_home;
}

/* The first device that reads the argument in any of the node's regions, or NULL. */
static tfp_device *argument_home(const tfp_node *node, int32_t arg) {
  for (int32_t r = 0; r < node->region_count; r++) {
    const tfp_value *value = node->regions[r]->args[arg];
    for (const struct edge *use = value->uses; !value->constant && use != NULL; use = use->next) {
      if (edge_home(use) != NULL) {
        return edge_home(use);
      }
    }
  }
  return NULL;
}

void place_arguments(const tfp_node *node) {
  for (int32_t arg = 0, carried = 0; arg < node->regions[0]->arg_count; arg++) {
    tfp_device *home = argument_home(node, arg);
    for (int32_t r = 0; r < node->region_count; r++) {
      node->regions[r]->args[arg]->home = home;
    }
    if (!region_arg_is_fixed(node, arg)) {
      node->regions[LOOP_BODY]->results[carried]->result_home = home;
      node->outputs[carried++]->home = home;
    }
  }
}

static const char *copy_op(const tfp_device *from, const tfp_device *to) {
  if (to == NULL) {
    return device_has_arrays(from) ? "_CopyFromArray" : "_CopyToHost";
  }
  return device_has_arrays(to) ? "_CopyToArray" : "_CopyToDevice";
}

/* A copy to `home` from host memory, or to host memory if that is NULL. */
static tfp_code add_copy(tfp_graph *graph, tfp_value *value, tfp_device *home, tfp_value **copy,
                         tfp_status *status) {
  tfp_dtype dtype = value_dtype(value);
  struct op_use use = {.name = value->producer == NULL ? "input" : value->producer->use.name,
                       .input_count = 1,
                       .output_count = 1};
  tfp_attrs *attrs = NULL;
  TRY(op_def_find(copy_op(value->home, home), &use.def, status));
  TRY(plan_new_attrs(graph->compilation->plan, &attrs, status));
  TRY(attrs_set_int(attrs, "T", TFP_ATTR_TYPE, dtype, status));
  use.attrs = attrs;
  tfp_node *node = NULL;
  TRY(ir_node(graph, &use, &value, &dtype, &node, status));
  TRY(kernel_find(&use, HOST_DEVICE_TYPE, &node->kernel, status));
  node->device = home == NULL ? value->home : home;
  *copy = node->outputs[0];
  (*copy)->home = home;
  (*copy)->next_copy = value->next_copy;
  value->next_copy = *copy;
  return analyse_op(node, status);
}

/* All users in one place share a copy. */
static tfp_code copy_at(tfp_graph *graph, tfp_value *value, tfp_device *home, tfp_value **copy,
                        tfp_status *status) {
  *copy = value;
  while ((*copy)->home != home && (*copy)->next_copy != NULL) {
    *copy = (*copy)->next_copy;
  }
  if ((*copy)->home == home) {
    return TFP_OK;
  }
  if (home != NULL && value->home != NULL) {
    TRY(copy_at(graph, value, NULL, &value, status));
    return copy_at(graph, value, home, copy, status);
  }
  return add_copy(graph, value, home, copy, status);
}

static tfp_code serve(tfp_graph *graph, struct edge *edge, tfp_device *home, tfp_status *status) {
  if (edge->value->constant || edge->value->home == home) {
    return TFP_OK;
  }
  tfp_value *copy = NULL;
  TRY(copy_at(graph, edge->value, home, &copy, status));
  ir_redirect(edge, copy);
  return TFP_OK;
}

static tfp_code add_to_graph(tfp_graph *graph, tfp_status *status) {
  size_t count = graph->nodes.count;
  for (size_t index = 0; index < count; index++) {
    tfp_node *node = graph->nodes.items[index];
    for (int32_t i = 0; i < node->use.input_count; i++) {
      TRY(serve(graph, node->inputs[i], node_input_home(node, i), status));
    }
    for (int32_t i = 0;
         node->kernel != NULL && node->region_count == 0 && i < node->use.output_count; i++) {
      node->outputs[i]->home = kernel_output_home(&node->use, node->kernel, node->device, i);
    }
    for (int32_t r = 0; r < node->region_count; r++) {
      TRY(add_to_graph(node->regions[r], status));
    }
  }
  for (int32_t i = 0; i < graph->result_count; i++) {
    TRY(serve(graph, graph->results[i], graph->results[i]->result_home, status));
  }
  return graph->nodes.count == count ? TFP_OK : ir_sort(graph, status);
}

tfp_code add_transfers(struct compilation *compilation, tfp_status *status) {
  return add_to_graph(compilation->graphs.items[0], status);
}
