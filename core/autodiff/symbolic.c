#include "autodiff/symbolic.h"

#include "autodiff/algebra.h"
#include "autodiff/flow.h"
#include "exec/builtin.h"
#include "graph/cone.h"
#include "graph/node.h"

struct pass {
  struct builder *builder;
  struct cone cone;
  /* By a node's id: a cell for each of its outputs, or NULL if it needs none. */
  struct cell **cells;
  size_t id_limit;
  struct op_record **records;
  size_t record_count;
};

static struct cell *cell_at(const struct pass *pass, struct port port) {
  struct cell *cells = (size_t)port.node->id < pass->id_limit ? pass->cells[port.node->id] : NULL;
  return cells == NULL || !cells[port.index].is_active ? NULL : &cells[port.index];
}

static struct cell *activate(struct pass *pass, struct port port) {
  struct cell **cells = &pass->cells[port.node->id];
  if (*cells == NULL) {
    *cells = builder_allocate(pass->builder, (size_t)port.node->output_count, sizeof **cells);
  }
  if (*cells == NULL ||
      !graph_carries_gradient(graph_builder_of(pass->builder), port_dtype(port))) {
    return NULL;
  }
  (*cells)[port.index].is_active = true;
  return &(*cells)[port.index];
}

static bool open_pass(struct pass *pass, const struct symbolic_request *request) {
  struct builder *builder = pass->builder;
  struct port *ports = builder_allocate(builder, (size_t)request->target_count, sizeof *ports);
  for (int32_t i = 0; ports != NULL && i < request->target_count; i++) {
    ports[i] = request->targets[i]->port;
  }
  if (ports == NULL ||
      cone_add(&pass->cone, ports, request->target_count, NULL, 0, builder->status) != TFP_OK) {
    return false;
  }
  size_t count = pass->cone.nodes.count;
  pass->id_limit = count == 0 ? 0 : (size_t)pass->cone.nodes.items[count - 1]->id + 1;
  pass->cells = builder_allocate(builder, pass->id_limit, sizeof *pass->cells);
  pass->records = builder_allocate(builder, count, sizeof *pass->records);
  for (int32_t i = 0; !builder_failed(builder) && i < request->source_count; i++) {
    const tfp_term *source = request->sources[i];
    bool matters = source != NULL && cone_has(&pass->cone, source->port.node);
    struct cell *cell = matters ? activate(pass, source->port) : NULL;
    if (cell != NULL) {
      cell->is_source = true;
    }
  }
  return !builder_failed(builder);
}

static bool has_active_input(const struct pass *pass, const struct node *node) {
  for (int32_t i = 0; i < node->input_count; i++) {
    if (cell_at(pass, node->inputs[i]) != NULL) {
      return true;
    }
  }
  return false;
}

static void add_record(struct pass *pass, struct node *node, const tfp_gradient *gradient) {
  struct builder *builder = pass->builder;
  int32_t count = node->input_count + node->output_count;
  struct node_record *own = builder_allocate(builder, 1, sizeof *own);
  struct cell **cells = builder_allocate(builder, (size_t)count, sizeof *cells);
  tfp_term **terms = builder_allocate(builder, (size_t)count, sizeof *terms);
  if (own == NULL || cells == NULL || terms == NULL) {
    return;
  }
  for (int32_t i = 0; i < count; i++) {
    bool is_input = i < node->input_count;
    struct port port = is_input ? node->inputs[i] : (struct port){node, i - node->input_count};
    cells[i] = is_input ? cell_at(pass, port) : activate(pass, port);
    terms[i] = builder_adopt(builder, term_of_port(port));
  }
  own->node = node;
  own->record = (struct op_record){.op = node->op,
                                   .name = node->name,
                                   .attrs = &node->attrs,
                                   .gradient = gradient,
                                   .input_count = node->input_count,
                                   .output_count = node->output_count,
                                   .cells = cells,
                                   .terms = terms};
  pass->records[pass->record_count++] = &own->record;
}

static void consider(struct pass *pass, struct node *node) {
  /* What enters such a loop comes round by back edges, which the order of ids does not follow. */
  if (role_of(node->def) == ROLE_ENTER) {
    builder_fail(
        pass->builder, TFP_UNIMPLEMENTED,
        "cannot differentiate node '%s' (%s): it starts a TensorFlow 1 loop; use a While op",
        node->name, node->op);
    return;
  }
  const tfp_gradient *gradient = flow_gradient_of(graph_builder_of(pass->builder)->library, node);
  if (!gradient_stops(gradient) && node_check_concrete(node, pass->builder->status) == TFP_OK) {
    add_record(pass, node, gradient);
  }
}

static tfp_term **run_pass(struct pass *pass, const struct symbolic_request *request) {
  struct builder *builder = pass->builder;
  for (size_t i = 0; i < pass->cone.nodes.count && !builder_failed(builder); i++) {
    if (has_active_input(pass, pass->cone.nodes.items[i])) {
      consider(pass, pass->cone.nodes.items[i]);
    }
  }
  for (int32_t i = 0; i < request->target_count; i++) {
    tfp_term *target = request->targets[i];
    cell_seed(builder, cell_at(pass, target->port), target, request->target_gradients[i]);
  }
  backward_run(builder, pass->records, pass->record_count, false);
  tfp_term **results = builder_allocate(builder, (size_t)request->source_count, sizeof *results);
  for (int32_t i = 0; results != NULL && i < request->source_count; i++) {
    const tfp_term *source = request->sources[i];
    struct cell *cell = source == NULL ? NULL : cell_at(pass, source->port);
    results[i] = cell == NULL ? NULL : algebra_dense(builder, cell_gradient(builder, cell));
  }
  return builder_failed(builder) ? NULL : results;
}

static void close_pass(struct pass *pass) {
  for (size_t i = 0; pass->cells != NULL && i < pass->cone.nodes.count; i++) {
    const struct node *node = pass->cone.nodes.items[i];
    for (int32_t j = 0; pass->cells[node->id] != NULL && j < node->output_count; j++) {
      cell_reset(&pass->cells[node->id][j]);
    }
  }
  cone_free(&pass->cone);
}

tfp_term **symbolic_gradients(struct graph_builder *builder,
                              const struct symbolic_request *request) {
  struct pass pass = {&builder->base};
  tfp_term **results = open_pass(&pass, request) ? run_pass(&pass, request) : NULL;
  close_pass(&pass);
  return results;
}
