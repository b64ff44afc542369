#include "autodiff/draft.h"

#include "autodiff/symbolic.h"
#include "base/forks.h"
#include "exec/builtin.h"
#include "exec/inline.h"
#include "graph/capture.h"
#include "graph/cone.h"
#include "graph/library.h"

#include <stdlib.h>
#include <string.h>

#define USE_THE_TAPE "use the tape of tfplug_tape.h, which keeps the values"

/* Each level takes much more of the stack than a call does. */
enum { DEEPEST_DRAFT = 32 };

void draft_open(struct draft *draft, struct graph_builder *parent) {
  *draft = (struct draft){.builder.base.status = parent->base.status, .parent = parent};
  struct graph *graph = graph_create();
  if (graph == NULL) {
    builder_fail(&parent->base, TFP_RESOURCE_EXHAUSTED, "out of memory");
    return;
  }
  draft->builder = graph_builder_make(graph, "gradient", parent->base.status);
  draft->builder.library = parent->library;
  draft->builder.library_owner = parent->library_owner;
  draft->builder.takes_integers = parent->takes_integers;
  draft->builder.depth = parent->depth + 1;
  if (draft->builder.depth > DEEPEST_DRAFT) {
    builder_fail(&parent->base, TFP_UNIMPLEMENTED,
                 "branches and loops nest more than %d deep, perhaps by recursion; " USE_THE_TAPE,
                 DEEPEST_DRAFT);
  }
}

void draft_free(struct draft *draft) {
  builder_free(&draft->builder.base);
  graph_unref(draft->builder.graph);
  free(draft->args.items);
}

/* Gradient functions take short cuts when they know an axis or a shape. */
static void pass_integers_in(struct draft *draft, tfp_term *arg, const tfp_term *like) {
  struct builder *parent = &draft->parent->base;
  struct tensor value = {0};
  if ((term_dtype(like) == TFP_INT32 || term_dtype(like) == TFP_INT64) &&
      parent->class->peek(parent, like, &value)) {
    fact_set_value(&arg->port.node->facts[0], &value, parent->status);
  }
  tensor_clear(&value);
}

tfp_term *draft_arg(struct draft *draft, tfp_term *like) {
  struct builder *builder = &draft->builder.base;
  if (builder_failed(builder)) {
    return NULL;
  }
  const tfp_attr dtype = {TFP_ATTR_SIZE, "dtype", TFP_ATTR_TYPE, .count = 1,
                          .ints = &(int64_t){term_dtype(like)}};
  const tfp_term_request request = {
      .op = "Placeholder", .attrs = (const tfp_attr *[]){&dtype}, .attr_count = 1};
  tfp_term **made = builder_add(builder, &request, NULL);
  if (made == NULL) {
    return NULL;
  }
  if (!ARRAY_PUSH(&draft->args, (struct draft_arg){made[0]->port.node, like->port})) {
    return builder_fail(builder, TFP_RESOURCE_EXHAUSTED, "out of memory");
  }
  pass_integers_in(draft, made[0], like);
  return graph_refine(builder, made[0], like);
}

tfp_term **draft_args(struct draft *draft, tfp_term *const *likes, int32_t count) {
  tfp_term **args = builder_allocate(&draft->builder.base, (size_t)count, sizeof *args);
  for (int32_t i = 0; args != NULL && i < count; i++) {
    args[i] = likes[i] == NULL ? NULL : draft_arg(draft, likes[i]);
  }
  return builder_failed(&draft->builder.base) ? NULL : args;
}

struct term_list term_list_make(struct builder *builder, size_t capacity) {
  return (struct term_list){builder_allocate(builder, capacity, sizeof(tfp_term *))};
}

void term_list_add(struct term_list *list, tfp_term *term) {
  if (list->items != NULL) {
    list->items[list->count++] = term;
  }
}

tfp_term **draft_gradients(struct draft *draft, tfp_term *const *args, const uint8_t *wanted,
                           int32_t arg_count, tfp_term *const *results, tfp_term *const *gradients,
                           int32_t result_count) {
  struct builder *builder = &draft->builder.base;
  struct term_list sources = term_list_make(builder, (size_t)arg_count);
  struct term_list targets = term_list_make(builder, (size_t)result_count);
  struct term_list seeds = term_list_make(builder, (size_t)result_count);
  if (builder_failed(builder)) {
    return NULL;
  }
  for (int32_t i = 0; i < arg_count; i++) {
    term_list_add(&sources, wanted[i] != 0 ? args[i] : NULL);
  }
  for (int32_t i = 0; i < result_count; i++) {
    if (gradients[i] != NULL && graph_carries_gradient(&draft->builder, term_dtype(results[i]))) {
      term_list_add(&targets, results[i]);
      term_list_add(&seeds, gradients[i]);
    }
  }
  const struct symbolic_request request = {targets.items, seeds.items, targets.count, sources.items,
                                           sources.count};
  return symbolic_gradients(&draft->builder, &request);
}

static int compare_arg(const void *node, const void *arg) {
  return ((const struct node *)node)->id - ((const struct draft_arg *)arg)->node->id;
}

/* NULL if the node is no argument. */
static const struct draft_arg *arg_of(const struct draft *draft, const struct node *node) {
  return draft->args.count == 0 || node == NULL
             ? NULL
             : bsearch(node, draft->args.items, draft->args.count, sizeof *draft->args.items,
                       compare_arg);
}

static bool is_arg(void *draft, struct port port) {
  return arg_of(draft, port.node) != NULL;
}

static struct port *ports_of(struct builder *builder, struct term_list terms) {
  struct port *ports = builder_allocate(builder, (size_t)terms.count, sizeof *ports);
  for (int32_t i = 0; ports != NULL && i < terms.count; i++) {
    ports[i] = terms.items[i]->port;
  }
  return ports;
}

/* The results' ports, or NULL. */
static struct port *find_cone(struct draft *draft, struct term_list results, struct cone *cone) {
  struct builder *builder = &draft->builder.base;
  struct port *ports = ports_of(builder, results);
  *cone = (struct cone){is_arg, draft};
  return ports != NULL && cone_add(cone, ports, results.count, NULL, 0, builder->status) == TFP_OK
             ? ports
             : NULL;
}

bool *draft_needs(struct draft *draft, struct term_list results, tfp_term *const *terms,
                  int32_t count) {
  struct cone cone;
  find_cone(draft, results, &cone);
  bool *needs = builder_allocate(&draft->builder.base, (size_t)count, sizeof *needs);
  for (int32_t i = 0; needs != NULL && i < count; i++) {
    needs[i] = terms[i] != NULL && cone_has(&cone, terms[i]->port.node);
  }
  cone_free(&cone);
  return needs;
}

static bool takes_resource(const struct node *node) {
  for (int32_t i = 0; i < node->input_count; i++) {
    if (port_dtype(node->inputs[i]) == TFP_RESOURCE) {
      return true;
    }
  }
  return false;
}

static const struct node *find_effect(struct replay replay, const struct node *node);

static const struct node *find_effect_in(struct replay replay, const struct function_body *body) {
  if (++replay.depth > MAX_CALL_DEPTH) {
    return builder_fail(replay.builder, TFP_UNIMPLEMENTED,
                        "calls nest more than %d deep; recursion is not supported", MAX_CALL_DEPTH);
  }
  if (body == NULL || body->notes->has_no_effect) {
    return NULL;
  }
  const struct node *effect = NULL;
  for (int32_t i = body->arg_count;
       i < body->node_count && effect == NULL && !builder_failed(replay.builder); i++) {
    effect = find_effect(replay, body->nodes[i]);
  }
  body->notes->has_no_effect = effect == NULL && !builder_failed(replay.builder);
  return effect;
}

/* The node, or one inside it, that writes a resource or whose results its inputs do not determine.
 * NULL if there is none: repeating an op such as Assert changes no value. */
static const struct node *find_effect(struct replay replay, const struct node *node) {
  enum role role = role_of(node->def);
  if (node->callee != NULL) {
    return find_effect_in(replay, replay_instantiate(replay, node->callee, &node->attrs));
  }
  if (role != ROLE_CALL && role != ROLE_IF && role != ROLE_CASE && role != ROLE_WHILE) {
    bool has_state = (node->def->flags & READS) == TFP_OP_STATEFUL && role != ROLE_IDENTITY;
    return has_state && (node->output_count > 0 || takes_resource(node)) ? node : NULL;
  }
  const struct node *effect = NULL;
  for (int32_t i = 0; i < node->attrs.count; i++) {
    const tfp_attr *attr = &node->attrs.items[i]->view;
    bool names_functions = attr->kind == TFP_ATTR_FUNC && attr->name[0] != '_';
    for (int32_t j = 0; names_functions && j < attr->count && effect == NULL; j++) {
      effect = find_effect_in(replay, replay_body_named(replay, attr, j));
    }
  }
  return effect;
}

/* The port that a handle was passed on from. */
static struct port first_handle(struct port port) {
  while (port.node != NULL &&
         (role_of(port.node->def) == ROLE_IDENTITY || role_of(port.node->def) == ROLE_WHILE)) {
    port = port.node->inputs[port.index];
  }
  return port;
}

static void note_accesses(struct draft *draft, const struct node *node, const char *op,
                          access_list *list) {
  for (int32_t i = 0; i < node->input_count; i++) {
    if (port_dtype(node->inputs[i]) != TFP_RESOURCE) {
      continue;
    }
    const struct draft_arg *arg = arg_of(draft, first_handle(node->inputs[i]).node);
    struct access access = {arg == NULL ? (struct port){0} : first_handle(arg->outside), op};
    if (!ARRAY_PUSH(list, access)) {
      status_no_memory(draft->builder.base.status);
    }
  }
}

static void audit_draft(struct draft *draft, const struct cone *cone, struct audit *audit) {
  struct builder *builder = &draft->builder.base;
  const struct graph *graph = draft->builder.graph;
  for (size_t i = 0; i < graph->nodes.count && !builder_failed(builder); i++) {
    const struct node *node = graph->nodes.items[i];
    const struct node *effect = find_effect(replay_into(&draft->builder), node);
    if (effect != NULL) {
      note_accesses(draft, node, effect->op, &audit->writes);
    }
    if (!cone_has(cone, node)) {
      continue;
    }
    note_accesses(draft, node, node->op, &audit->repeated_reads);
    if (effect != NULL && !audit->allows_chance) {
      builder_fail(builder, TFP_UNIMPLEMENTED,
                   "its gradient would have to run the stateful op %s again; " USE_THE_TAPE,
                   effect->op);
    }
  }
}

static bool may_be_same(struct port a, struct port b) {
  return a.node == NULL || b.node == NULL || (a.node == b.node && a.index == b.index);
}

void audit_finish(struct audit *audit, struct builder *builder) {
  for (size_t i = 0; i < audit->writes.count; i++) {
    const struct access *write = &audit->writes.items[i];
    for (size_t j = 0; j < audit->repeated_reads.count; j++) {
      if (may_be_same(write->variable, audit->repeated_reads.items[j].variable)) {
        builder_fail(
            builder, TFP_UNIMPLEMENTED,
            "its gradient would have to read a variable again that its %s changes; " USE_THE_TAPE,
            write->op);
      }
    }
  }
  free(audit->writes.items);
  free(audit->repeated_reads.items);
}

static tfp_code add_function(const struct graph_builder *builder, tfp_bytes proto) {
  tfp_status *status = builder->base.status;
  if (builder->library_owner == NULL) {
    return library_add_derived(builder->library, proto, status);
  }
  struct function_batch batch = {0};
  mutex_lock(&builder->library_owner->lock);
  if (batch_add(&batch, builder->library, proto, NULL, status) == TFP_OK) {
    batch_commit(&batch, builder->library, status);
  }
  mutex_unlock(&builder->library_owner->lock);
  batch_free(&batch);
  return status->code;
}

static tfp_bytes publish(struct draft *draft, const struct capture_request *request) {
  tfp_status *status = draft->builder.base.status;
  struct text proto = {0};
  tfp_bytes name = {"", 0};
  if (graph_capture(draft->builder.graph, request, &proto, status) == TFP_OK &&
      add_function(&draft->builder, (tfp_bytes){proto.data, proto.size}) == TFP_OK) {
    function_def_name((tfp_bytes){proto.data, proto.size}, &name, status);
  }
  char *copy = builder_allocate(&draft->parent->base, name.size + 1, 1);
  if (copy != NULL) {
    memcpy(copy, name.data, name.size);
  }
  text_free(&proto);
  return (tfp_bytes){copy, copy == NULL ? 0 : name.size};
}

tfp_bytes draft_close(struct draft *draft, struct term_list args, struct term_list results,
                      struct audit *audit) {
  struct builder *builder = &draft->builder.base;
  struct cone cone;
  struct capture_request request = {
      .name = draft->builder.library_owner != NULL ? "gradient" : "symbolic_gradient",
      .append_hash = true,
      .inputs = ports_of(builder, args),
      .input_count = args.count,
      .outputs = find_cone(draft, results, &cone),
      .output_count = results.count,
  };
  request.body = cone.nodes.items;
  request.body_count = (int32_t)cone.nodes.count;
  if (!builder_failed(builder)) {
    audit_draft(draft, &cone, audit);
  }
  tfp_bytes name = builder_failed(builder) ? (tfp_bytes){0} : publish(draft, &request);
  cone_free(&cone);
  return name;
}
