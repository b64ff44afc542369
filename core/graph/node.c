#include "graph/node.h"

#include "graph/library.h"
#include "loader/passing.h"

#include <stdlib.h>

struct node_store *node_store_create(void) {
  struct node_store *store = calloc(1, sizeof *store);
  if (store != NULL) {
    store->shared.arena = &store->arena;
  }
  return store;
}

void node_store_destroy(struct node_store *store) {
  if (store == NULL) {
    return;
  }
  for (size_t i = 0; i < store->nodes.count; i++) {
    struct node *node = store->nodes.items[i];
    for (int32_t j = 0; node->facts != NULL && j < node->output_count; j++) {
      fact_clear(&node->facts[j]);
    }
    attrs_free(&node->attrs);
  }
  attrs_free(&store->shared);
  free(store->nodes.items);
  arena_free(&store->arena);
  free(store);
}

struct node *node_create(struct node_store *store, tfp_bytes name) {
  struct node *node = arena_zeroed(&store->arena, 1, sizeof *node);
  if (node == NULL) {
    return NULL;
  }
  node->name = arena_string(&store->arena, name.data, name.size);
  node->op = "";
  node->device = "";
  node->attrs.arena = &store->arena;
  return node->name != NULL && ARRAY_PUSH(&store->nodes, node) ? node : NULL;
}

tfp_code node_type_find(const char *name, struct function *callee, struct node_type *type,
                        tfp_status *status) {
  type->callee = callee;
  if (callee != NULL) {
    return function_signature(callee, &type->def, status);
  }
  /* Kernels of fused ops trust attributes that only their own patterns should write. */
  tfp_code code = op_def_find(name, &type->def, status);
  if (name[0] == '_' && !is_passing(code) &&
      (code != TFP_OK || (type->def->flags & TFP_OP_PUBLIC) == 0)) {
    return FAIL(status, TFP_NOT_FOUND, "op %s is internal, and a graph cannot use it", name);
  }
  return code;
}

void node_set_type(struct node *node, struct node_type type) {
  node->op = type.def->name;
  node->def = type.def;
  node->callee = type.callee;
}

int node_compare_ids(const void *a, const void *b) {
  return (*(struct node *const *)a)->id - (*(struct node *const *)b)->id;
}

tfp_code node_set_edges(struct node *node, const struct port *inputs, size_t input_count,
                        struct node *const *controls, size_t control_count, tfp_status *status) {
  if (input_count > MAX_NODE_PORTS || control_count > MAX_NODE_PORTS) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a node has at most %d inputs", MAX_NODE_PORTS);
  }
  node->inputs = arena_copy(node->attrs.arena, inputs, input_count * sizeof *inputs);
  node->controls = arena_copy(node->attrs.arena, controls, control_count * sizeof *controls);
  if (node->inputs == NULL || node->controls == NULL) {
    return status_no_memory(status);
  }
  node->input_count = (int32_t)input_count;
  if (control_count > 1) {
    qsort(node->controls, control_count, sizeof *controls, node_compare_ids);
  }
  for (size_t i = 0; i < control_count; i++) {
    if (i == 0 || node->controls[i] != node->controls[i - 1]) {
      node->controls[node->control_count++] = node->controls[i];
    }
  }
  return TFP_OK;
}

bool node_has_effect(const struct node *node) {
  return (node->def->flags & (TFP_OP_STATEFUL | TFP_OP_READS_ONLY)) == TFP_OP_STATEFUL;
}

/* A function may have the name of an op. */
static bool is_op_or_its_ref(const struct node *node, const char *op) {
  return node->callee == NULL &&
         strcmp(node->op + (strncmp(node->op, "Ref", 3) == 0 ? 3 : 0), op) == 0;
}

bool node_input_is_back_edge(const struct node *node, int32_t index) {
  return is_op_or_its_ref(node, "Merge") &&
         is_op_or_its_ref(node->inputs[index].node, "NextIteration");
}

static bool is_ref_at(const struct node *node, const struct arg_def *args, int32_t arg_count,
                      int32_t index) {
  for (int32_t i = 0; i < arg_count; i++) {
    index -= arg_length(&args[i], &node->attrs);
    if (index < 0) {
      return args[i].is_ref;
    }
  }
  return false;
}

bool node_input_is_ref(const struct node *node, int32_t index) {
  return is_ref_at(node, node->def->inputs, node->def->input_count, index);
}

bool node_output_is_ref(const struct node *node, int32_t index) {
  return node->def != NULL && is_ref_at(node, node->def->outputs, node->def->output_count, index);
}

static tfp_code check_refs(const struct node *node, tfp_status *status) {
  for (int32_t arg = 0, first = 0; arg < node->def->input_count; arg++) {
    int32_t end = first + arg_length(&node->def->inputs[arg], &node->attrs);
    for (int32_t i = first; node->def->inputs[arg].is_ref && i < end; i++) {
      struct port input = node->inputs[i];
      if (!node_output_is_ref(input.node, input.index)) {
        return FAIL(status, TFP_INVALID_ARGUMENT,
                    "input %d must be a reference, but '%s:%d' is none", i, input.node->name,
                    input.index);
      }
    }
    first = end;
  }
  return TFP_OK;
}

tfp_code node_check_inputs(const struct node *node, struct arena *arena, tfp_status *status) {
  const struct op_def *def = node->def;
  struct port_types types;
  TRY(port_types_of(def->inputs, def->input_count, &node->attrs, arena, &types, status));
  if (types.count != node->input_count) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "it has %d inputs, but the op takes %d",
                node->input_count, types.count);
  }
  for (int32_t i = 0; i < types.count; i++) {
    struct port input = node->inputs[i];
    if (port_dtype(input) != types.types[i]) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "input %d must be %s, but '%s:%d' is %s", i,
                  dtype_name(types.types[i]), input.node->name, input.index,
                  dtype_name(port_dtype(input)));
    }
  }
  return check_refs(node, status);
}

tfp_code node_settle(struct node *node, tfp_status *status) {
  const struct op_def *def = node->def;
  struct port_types types;
  TRY(attrs_settle_generic(&node->attrs, def, &node->is_generic, status));
  TRY(node_check_inputs(node, node->attrs.arena, status));
  TRY(port_types_of(def->outputs, def->output_count, &node->attrs, node->attrs.arena, &types,
                    status));
  node->output_count = types.count;
  node->output_types = types.types;
  return TFP_OK;
}

tfp_code node_check_concrete(const struct node *node, tfp_status *status) {
  for (int32_t i = 0; node->is_generic && i < node->attrs.count; i++) {
    const struct attr *attr = node->attrs.items[i];
    if (attr->placeholder != NULL) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "attribute '%s' of '%s' refers to '%s', which has no value", attr->view.name,
                  node->name, attr->placeholder);
    }
  }
  return TFP_OK;
}

static tfp_code run_shape_function(struct node *node, struct fact **facts, tfp_status *status) {
  struct fact **outputs = facts + node->input_count;
  for (int32_t i = 0; i < node->input_count; i++) {
    facts[i] = &node->inputs[i].node->facts[node->inputs[i].index];
  }
  for (int32_t i = 0; i < node->output_count; i++) {
    outputs[i] = &node->facts[i];
  }
  struct op_use use = {node->def, &node->attrs, node->name, node->input_count, node->output_count};
  TRY(facts_infer(&use, facts, outputs, status));
  facts_fold_small(&use, facts, outputs);
  return TFP_OK;
}

tfp_code node_describe_outputs(struct node *node, tfp_status *status) {
  node->facts = arena_zeroed(node->attrs.arena, (size_t)node->output_count, sizeof *node->facts);
  if (node->facts == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < node->output_count; i++) {
    TRY(fact_describe(&node->facts[i], node->output_types[i], (tfp_shape){TFP_UNKNOWN_SIZE, NULL},
                      status));
  }
  return TFP_OK;
}

tfp_code node_infer(struct node *node, tfp_status *status) {
  TRY(node_describe_outputs(node, status));
  if (node->callee != NULL || node->closes_loop || node->is_generic) {
    return TFP_OK;
  }
  struct fact *few[16];
  size_t count = (size_t)node->input_count + (size_t)node->output_count;
  struct fact **facts = count <= COUNT_OF(few) ? few : calloc(count, sizeof *facts);
  tfp_code code =
      facts == NULL ? status_no_memory(status) : run_shape_function(node, facts, status);
  if (facts != few) {
    free(facts);
  }
  return code;
}

tfp_code node_refine_shape(struct node *node, int32_t output, tfp_shape shape, tfp_status *status) {
  struct tensor *known = &node->facts[output].tensor;
  tfp_shape old = shape_of(&known->view);
  if (!shape_compatible(old, shape)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "output %d has the shape %s, which cannot be %s",
                output, shape_text(old).text, shape_text(shape).text);
  }
  int64_t dims[TFP_MAX_RANK];
  for (int32_t i = 0; i < shape.rank; i++) {
    dims[i] = old.rank >= 0 && old.dims[i] >= 0 ? old.dims[i] : shape.dims[i];
  }
  tfp_shape merged = {shape.rank, dims};
  if (shape.rank < 0 || shape_equal(old, merged)) {
    return TFP_OK;
  }
  struct tensor refined = {0};
  tfp_code code = tensor_describe(&refined, known->view.dtype, merged, status);
  if (code == TFP_OK) {
    tensor_move(known, &refined);
  }
  tensor_clear(&refined);
  return code;
}

static bool has_indexed_results(const struct node *node) {
  return node->callee != NULL && node->callee->results.count > 0;
}

const struct arg_def *node_output_arg(const struct node *node, int32_t *index) {
  const struct arg_def *arg = node->def->outputs;
  if (has_indexed_results(node)) {
    arg += *index;
    *index = 0;
  }
  for (; *index >= arg_length(arg, &node->attrs); arg++) {
    *index -= arg_length(arg, &node->attrs);
  }
  return arg;
}

bool node_find_arg(const struct node *node, const struct arg_def *args, int32_t arg_count,
                   tfp_bytes name, int32_t *first, int32_t *length) {
  if (has_indexed_results(node) && args == node->def->outputs) {
    const struct arg_def *found = map_find(&node->callee->results, name.data, name.size);
    *first = found == NULL ? 0 : (int32_t)(found - args);
    *length = 1;
    return found != NULL;
  }
  *first = 0;
  for (int32_t i = 0; i < arg_count; i++) {
    *length = arg_length(&args[i], &node->attrs);
    if (bytes_equal(name, bytes_of(args[i].name))) {
      return true;
    }
    *first += *length;
  }
  return false;
}
