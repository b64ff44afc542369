/* TF_AddGradients. */
#include "api/internal.h"
#include "autodiff/symbolic.h"
#include "base/forks.h"
#include "graph/cone.h"
#include "graph/source.h"
#include "graph/verify.h"

#include <string.h>

struct outputs {
  const char *name;
  const TF_Output *items;
  int count;
};

/* Whether its name is the prefix, or starts with it and a slash. */
static bool is_under(const struct node *node, const char *prefix) {
  size_t size = strlen(prefix);
  return strncmp(node->name, prefix, size) == 0 &&
         (node->name[size] == '\0' || node->name[size] == '/');
}

/* NULL if there is none. */
static const struct node *find_under(struct graph *graph, const char *prefix) {
  const struct node *found = NULL;
  mutex_lock(&graph->lock);
  for (size_t i = 0; found == NULL && i < graph->nodes.count; i++) {
    if (is_under(graph->nodes.items[i], prefix)) {
      found = graph->nodes.items[i];
    }
  }
  mutex_unlock(&graph->lock);
  return found;
}

/* Of the prefixes "gradients_N". Trying each in turn would go through the graph N times. */
static size_t highest_number(struct graph *graph) {
  static const char lead[] = "gradients_";
  int32_t highest = 0;
  mutex_lock(&graph->lock);
  for (size_t i = 0; i < graph->nodes.count; i++) {
    const char *name = graph->nodes.items[i]->name;
    if (strncmp(name, lead, sizeof lead - 1) == 0) {
      name += sizeof lead - 1;
      int32_t number = parse_port_index((tfp_bytes){name, strcspn(name, "/")});
      highest = number > highest ? number : highest;
    }
  }
  mutex_unlock(&graph->lock);
  return (size_t)highest;
}

static tfp_code choose_prefix(struct graph *graph, const char *given, struct text *prefix,
                              tfp_status *status) {
  if (given != NULL && given[0] == '\0') {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the prefix is empty; give a name, or NULL");
  }
  text_format(prefix, "%s", given != NULL ? given : "gradients");
  const struct node *holder = find_under(graph, text_string(prefix));
  if (holder != NULL && given != NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "the prefix '%s' is taken by node '%s'; choose another", given, holder->name);
  }
  for (size_t number = holder == NULL ? 0 : highest_number(graph) + 1;
       holder != NULL && !prefix->failed; number++) {
    prefix->size = 0;
    text_format(prefix, "gradients_%zu", number);
    holder = find_under(graph, text_string(prefix));
  }
  return prefix->failed ? status_no_memory(status) : TFP_OK;
}

static bool is_integer(tfp_dtype dtype) {
  return dtype == TFP_INT32 || dtype == TFP_INT64;
}

static tfp_code check_outputs(const struct graph *graph, struct outputs outputs, bool are_values,
                              tfp_status *status) {
  if (outputs.count < 0 || (outputs.count > 0 && outputs.items == NULL)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "%s is NULL, or its length is negative",
                outputs.name);
  }
  for (int i = 0; i < outputs.count; i++) {
    struct port port = api_port(outputs.items[i]);
    if (graph_check_port(graph, port, status) != TFP_OK) {
      status_add_context(status, "%s[%d]", outputs.name, i);
      return status->code;
    }
    tfp_dtype dtype = port_dtype(port);
    if (!(dtype_is_trainable(dtype) || is_integer(dtype)) ||
        (are_values && dtype == TFP_RESOURCE)) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "%s[%d], '%s:%d', is %s, which has no gradient; cast it to float32", outputs.name,
                  i, port.node->name, port.index, dtype_name(dtype));
    }
  }
  return TFP_OK;
}

static tfp_code check_reachable(struct outputs y, struct outputs x, tfp_status *status) {
  struct cone cone = {0};
  cone_add(&cone, api_ports(y.items), y.count, NULL, 0, status);
  for (int i = 0; status->code == TFP_OK && i < x.count; i++) {
    const struct node *node = api_node(x.items[i].oper);
    if (!cone_has(&cone, node)) {
      status_format(status, TFP_INVALID_ARGUMENT,
                    "node '%s' is unreachable from y, so it has no gradient; leave it out of x",
                    node->name);
    }
  }
  cone_free(&cone);
  return status->code;
}

/* An array of NULL if there are no items. */
static tfp_term **terms_of(struct builder *builder, const TF_Output *items, int count) {
  tfp_term **terms = builder_allocate(builder, (size_t)count, sizeof *terms);
  for (int i = 0; terms != NULL && items != NULL && i < count; i++) {
    terms[i] = builder_adopt(builder, term_of_port(api_port(items[i])));
  }
  return terms;
}

static void add_gradients(struct graph *graph, const char *prefix, struct outputs y,
                          struct outputs x, const TF_Output *seeds, TF_Output *results,
                          tfp_status *status) {
  struct graph_builder builder = graph_builder_make(graph, prefix, status);
  for (int i = 0; i < x.count; i++) {
    builder.takes_integers |= is_integer(port_dtype(api_port(x.items[i])));
  }
  struct symbolic_request request = {.target_count = y.count, .source_count = x.count};
  request.targets = terms_of(&builder.base, y.items, y.count);
  request.target_gradients = terms_of(&builder.base, seeds, y.count);
  request.sources = terms_of(&builder.base, x.items, x.count);
  tfp_term **gradients = symbolic_gradients(&builder, &request);
  /* Each result is under the prefix, even one that is only a given gradient passed on. */
  for (int i = 0; gradients != NULL && i < x.count; i++) {
    if (gradients[i] != NULL && !is_under(gradients[i]->port.node, prefix)) {
      gradients[i] = builder_apply(&builder.base, "Identity", gradients[i]);
    }
  }
  for (int i = 0; gradients != NULL && status->code == TFP_OK && i < x.count; i++) {
    results[i] = gradients[i] == NULL ? (TF_Output){NULL, -1} : client_output(gradients[i]->port);
  }
  builder_free(&builder.base);
}

void TF_AddGradientsWithPrefix(TF_Graph *graph, const char *prefix, TF_Output *y, int ny,
                               TF_Output *x, int nx, TF_Output *dx, TF_Status *status,
                               TF_Output *dy) {
  struct graph *own_graph = api_graph(graph);
  tfp_status *own = own_status(status);
  const struct outputs targets = {"y", y, ny};
  const struct outputs sources = {"x", x, nx};
  struct text chosen = {0};
  if (api_enter(graph, "graph", status) == TFP_OK &&
      (nx == 0 || api_enter(dy, "array dy", status) == TFP_OK) &&
      check_outputs(own_graph, targets, true, own) == TFP_OK &&
      check_outputs(own_graph, sources, false, own) == TFP_OK &&
      check_outputs(own_graph, (struct outputs){"dx", dx, dx == NULL ? 0 : ny}, true, own) ==
          TFP_OK &&
      choose_prefix(own_graph, prefix, &chosen, own) == TFP_OK &&
      graph_verify(own_graph, own) == TFP_OK && check_reachable(targets, sources, own) == TFP_OK) {
    add_gradients(own_graph, text_string(&chosen), targets, sources, dx, dy, own);
  }
  text_free(&chosen);
}

void TF_AddGradients(TF_Graph *graph, TF_Output *y, int ny, TF_Output *x, int nx, TF_Output *dx,
                     TF_Status *status, TF_Output *dy) {
  TF_AddGradientsWithPrefix(graph, NULL, y, ny, x, nx, dx, status, dy);
}
