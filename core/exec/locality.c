#include "exec/locality.h"

#include "exec/transfers.h"
#include "op/kernel.h"
#include "tensor/stream.h"

#include <stdlib.h>

/* A byte that crosses the bus costs about as much as this many that the CPU reads or writes. */
enum { COPY_COST = 4 };

static tfp_device *host_of(const tfp_node *node) {
  return node->graph->compilation->options->devices->devices[0];
}

static bool is_on_device(const tfp_node *node) {
  return node->kernel != NULL && node->region_count == 0 && device_home(node->device) != NULL;
}

static tfp_device *home_of(const tfp_value *value) {
  const tfp_node *node = value->producer;
  for (int32_t i = 0;
       !value->constant && node != NULL && is_on_device(node) && i < node->use.output_count; i++) {
    if (node->outputs[i] == value) {
      return kernel_output_home(&node->use, node->kernel, node->device, i);
    }
  }
  return node != NULL && node->region_count > 0 ? value->home : NULL;
}

static bool holds_for_all(const tfp_node *node, bool (*test)(const tfp_tensor *tensor)) {
  for (int32_t i = 0; i < node->use.input_count; i++) {
    if (!test(&node->inputs[i]->value->fact.tensor.view)) {
      return false;
    }
  }
  for (int32_t i = 0; i < node->use.output_count; i++) {
    if (!test(&node->outputs[i]->fact.tensor.view)) {
      return false;
    }
  }
  return true;
}

/* Sizes, axes, paddings, counters and conditions. */
static bool is_like_a_shape(const tfp_tensor *tensor) {
  bool is_small = tensor->count == TFP_UNKNOWN_SIZE ? tensor->rank <= 1
                                                    : tensor->count <= 2 * (int64_t)TFP_MAX_RANK;
  return is_small &&
         (tensor->dtype == TFP_INT32 || tensor->dtype == TFP_INT64 || tensor->dtype == TFP_BOOL);
}

static bool is_like_indices(const tfp_tensor *tensor) {
  return tensor->dtype == TFP_INT32 || is_like_a_shape(tensor);
}

static bool has_input_on_device(const tfp_node *node) {
  for (int32_t i = 0; i < node->use.input_count; i++) {
    if (node->inputs[i]->value->from_device) {
      return true;
    }
  }
  return false;
}

/* Integer work on what the host has, which it may well need to see: it is never a fallback. */
static bool is_index_work(const tfp_node *node) {
  return holds_for_all(node, node->placed_freely ? is_like_indices : is_like_a_shape) &&
         !has_input_on_device(node);
}

static bool only_feeds_its_device(const tfp_node *node) {
  for (int32_t i = 0; i < node->use.output_count; i++) {
    for (const struct edge *use = node->outputs[i]->uses; use != NULL; use = use->next) {
      if (edge_home(use) != node->device) {
        return false;
      }
    }
  }
  return true;
}

static tfp_code find_host_kernel(const tfp_node *node, const tfp_kernel **kernel,
                                 tfp_status *status) {
  return kernel_find(&node->use, host_of(node)->driver->type, kernel, status);
}

static tfp_code move_to_host(tfp_node *node, tfp_status *status) {
  const tfp_kernel *kernel = NULL;
  TRY(find_host_kernel(node, &kernel, status));
  if (kernel != NULL) {
    node->kernel = kernel;
    node->device = host_of(node);
    node->fell_back = false;
  }
  return TFP_OK;
}

static bool may_move(const tfp_node *node) {
  return node->placed_freely || node->soft_placement;
}

/* From the last node to the first, since each follows its users. */
static tfp_code keep_shapes_on_host(const tfp_graph *graph, tfp_status *status) {
  for (size_t index = 0; index < graph->nodes.count; index++) {
    const tfp_node *node = graph->nodes.items[index];
    bool stays = !may_move(node) || !is_index_work(node);
    for (int32_t i = 0; i < node->use.output_count; i++) {
      node->outputs[i]->from_device = stays && home_of(node->outputs[i]) != NULL;
    }
  }
  for (size_t index = graph->nodes.count; index-- > 0;) {
    tfp_node *node = graph->nodes.items[index];
    if (node->kernel == NULL || !may_move(node) || !is_index_work(node)) {
      continue;
    }
    node->fell_back = node->fell_back && node->lacks_its_device;
    if (is_on_device(node) && !only_feeds_its_device(node)) {
      TRY(move_to_host(node, status));
    }
  }
  return TFP_OK;
}

/* Nodes that hand each other values in one device's memory. There is one of these for each node,
 * and that of the `leader` speaks for them all. */
struct island {
  size_t leader;
  bool stays;
  double work;
  double copied;
};

static struct island *island_of(struct island *islands, const tfp_node *node) {
  size_t at = node->position;
  while (islands[at].leader != at) {
    at = islands[at].leader = islands[islands[at].leader].leader;
  }
  return &islands[at];
}

/* An unknown size is most often the batch, which scales work and copies alike. */
static double bytes_of(const tfp_value *value) {
  const tfp_tensor *tensor = &value->fact.tensor.view;
  double bytes = (double)dtype_size(tensor->dtype);
  for (int32_t i = 0; i < tensor->rank; i++) {
    bytes *= tensor->dims[i] == TFP_UNKNOWN_SIZE ? 1 : (double)tensor->dims[i];
  }
  return bytes;
}

static bool leaves_device(const tfp_value *value) {
  for (const struct edge *use = value->uses; use != NULL; use = use->next) {
    if (edge_home(use) != home_of(value)) {
      return true;
    }
  }
  return false;
}

static tfp_code add_to_island(struct island *island, const tfp_node *node, tfp_status *status) {
  const tfp_kernel *on_host = NULL;
  TRY(find_host_kernel(node, &on_host, status));
  island->stays |=
      !node->placed_freely || (node->kernel->flags & TFP_KERNEL_LIGHT) == 0 || on_host == NULL;
  for (int32_t i = 0; i < node->use.input_count; i++) {
    const tfp_value *input = node->inputs[i]->value;
    tfp_device *home = node_input_home(node, i);
    /* A constant is copied once, and is often a table of which little is read. */
    if (!input->constant && home != NULL) {
      island->work += bytes_of(input);
      island->copied += home_of(input) == home ? 0 : bytes_of(input);
    }
  }
  for (int32_t i = 0; i < node->use.output_count; i++) {
    const tfp_value *output = node->outputs[i];
    island->work += bytes_of(output);
    island->copied += home_of(output) != NULL && leaves_device(output) ? bytes_of(output) : 0;
  }
  return TFP_OK;
}

static void find_islands(const tfp_graph *graph, struct island *islands) {
  for (size_t index = 0; index < graph->nodes.count; index++) {
    tfp_node *node = graph->nodes.items[index];
    node->position = islands[index].leader = index;
    for (int32_t i = 0; is_on_device(node) && i < node->use.input_count; i++) {
      const tfp_value *input = node->inputs[i]->value;
      if (home_of(input) == node->device && is_on_device(input->producer) &&
          node_input_home(node, i) == node->device) {
        island_of(islands, input->producer)->leader = island_of(islands, node)->leader;
      }
    }
  }
}

static tfp_code give_up_islands(const tfp_graph *graph, struct island *islands,
                                tfp_status *status) {
  find_islands(graph, islands);
  for (size_t i = 0; i < graph->nodes.count; i++) {
    const tfp_node *node = graph->nodes.items[i];
    TRY(is_on_device(node) ? add_to_island(island_of(islands, node), node, status) : TFP_OK);
  }
  for (size_t i = 0; i < graph->nodes.count; i++) {
    tfp_node *node = graph->nodes.items[i];
    const struct island *island = island_of(islands, node);
    if (is_on_device(node) && !island->stays && island->work < COPY_COST * island->copied) {
      TRY(move_to_host(node, status));
    }
  }
  return TFP_OK;
}

tfp_code weigh_copies(tfp_graph *graph, tfp_status *status) {
  if (graph->compilation->options->devices->count == 1) {
    return TFP_OK;
  }
  for (size_t i = 0; i < graph->nodes.count; i++) {
    const tfp_node *node = graph->nodes.items[i];
    for (int32_t r = 0; r < node->region_count; r++) {
      TRY(weigh_copies(node->regions[r], status));
    }
    if (node->region_count > 0) {
      place_arguments(node);
    }
  }
  TRY(keep_shapes_on_host(graph, status));
  struct island *islands = calloc(graph->nodes.count + 1, sizeof *islands);
  tfp_code code =
      islands == NULL ? status_no_memory(status) : give_up_islands(graph, islands, status);
  free(islands);
  return code;
}
