/* _Elementwise: a connected expression on float32 and bool, run as one program.
 *
 * `steps` names its ops in order. `operands` has MOST_OPERANDS numbers for each: an index into the
 * inputs followed by the steps. `parameters` has each step's `alpha`. */
#include "elementwise.h"
#include "families.h"
#include "sdk/patterns/pattern.h"

#define CHAIN_TYPES (TYPE(FLOAT) | TYPE(BOOL))

/* Each step brings at most two more inputs. */
enum { MOST_STEPS = 24, MOST_INPUTS = 2 * MOST_STEPS + 1 };

static const struct function *step_function(const char *op) {
  return strcmp(op, "BiasAdd") == 0 ? &add_function : elementwise_function(op);
}

static tfp_code plan_chain(tfp_call *call) {
  const tfp_attr *steps = attr_of(call->attrs, "steps");
  const int64_t *operands = attr_of(call->attrs, "operands")->ints;
  const float *parameters = attr_of(call->attrs, "parameters")->floats;
  struct program program = {0};
  int32_t values[MOST_VALUES] = {0};
  for (int32_t i = 0; i < call->input_count; i++) {
    values[i] = program_input(&program, call->inputs[i]->dtype);
  }
  for (int32_t i = 0; i < steps->count; i++, operands += MOST_OPERANDS) {
    const int32_t taken[] = {values[operands[0]], values[operands[1]], values[operands[2]]};
    values[call->input_count + i] =
        program_apply(&program, step_function(steps->strings[i].data), taken, parameters[i]);
  }
  return plan_program(call, &program, NULL);
}

struct chain {
  tfp_graph *graph;
  /* From the result backwards: each comes before the nodes that feed it. */
  tfp_node *nodes[MOST_STEPS];
  int32_t node_count;
  tfp_value *inputs[MOST_INPUTS];
  int32_t input_count;
};

/* Whether the op's own check of shapes is sure to pass, so that plain broadcasting can replace it.
 */
static bool is_plain_bias_add(const tfp_node *node) {
  const tfp_tensor *value = host->graph->describe(operand_of(node, 0));
  const tfp_tensor *bias = host->graph->describe(operand_of(node, 1));
  return strcmp(attr_string(host->graph->node_attrs(node), "data_format"), "NHWC") == 0 &&
         value->rank >= 2 && bias->rank == 1 && bias->count >= 0 &&
         dim_of(value, -1) == bias->count;
}

static bool can_join(const tfp_node *node) {
  const struct function *function = node == NULL ? NULL : step_function(host->graph->node_op(node));
  if (function == NULL || (node_is(node, "BiasAdd") && !is_plain_bias_add(node))) {
    return false;
  }
  /* A function that converts its operands would take too many of the program's values. */
  tfp_dtype dtype = host->graph->describe(operand_of(node, function->arity - 1))->dtype;
  return type_among(dtype, CHAIN_TYPES) &&
         (function->selects || function_loop(function, dtype) != NULL);
}

static int32_t position_of_node(const struct chain *chain, const tfp_node *node) {
  for (int32_t i = 0; i < chain->node_count; i++) {
    if (chain->nodes[i] == node) {
      return i;
    }
  }
  return -1;
}

static int32_t position_of_input(const struct chain *chain, const tfp_value *value) {
  for (int32_t i = 0; i < chain->input_count; i++) {
    if (chain->inputs[i] == value) {
      return i;
    }
  }
  return -1;
}

static bool only_chain_uses(const struct chain *chain, const tfp_value *value) {
  tfp_node *users[MOST_STEPS];
  int32_t count = host->graph->consumers(chain->graph, value, users, MOST_STEPS);
  for (int32_t i = 0; i < count; i++) {
    if (i == MOST_STEPS || position_of_node(chain, users[i]) < 0) {
      return false;
    }
  }
  return true;
}

static void join(struct chain *chain, tfp_node *node) {
  chain->nodes[chain->node_count++] = node;
  for (int32_t i = 0; i < host->graph->input_count(node); i++) {
    if (position_of_input(chain, operand_of(node, i)) < 0) {
      chain->inputs[chain->input_count++] = operand_of(node, i);
    }
  }
}

/* A step may take two of the program's values, and one more node may add two inputs. */
static bool has_room(const struct chain *chain) {
  return chain->node_count < MOST_STEPS &&
         chain->input_count + 2 * chain->node_count + 4 <= MOST_VALUES;
}

static void grow(struct chain *chain) {
  for (int32_t i = 0; i < chain->input_count && has_room(chain);) {
    tfp_node *node = host->graph->producer(chain->graph, chain->inputs[i]);
    if (can_join(node) && only_chain_uses(chain, chain->inputs[i])) {
      chain->inputs[i] = chain->inputs[--chain->input_count];
      join(chain, node);
      i = 0;
    } else {
      i++;
    }
  }
}

static tfp_code replace_chain(const struct chain *chain, tfp_status *status) {
  int32_t count = chain->node_count;
  tfp_bytes steps[MOST_STEPS];
  int64_t operands[MOST_STEPS * MOST_OPERANDS] = {0};
  float parameters[MOST_STEPS];
  for (int32_t step = 0; step < count; step++) {
    const tfp_node *node = chain->nodes[count - 1 - step];
    const char *op = host->graph->node_op(node);
    steps[step] = (tfp_bytes){op, strlen(op)};
    parameters[step] = elementwise_parameter(host->graph->node_attrs(node));
    for (int32_t i = 0; i < host->graph->input_count(node); i++) {
      tfp_value *operand = operand_of(node, i);
      int32_t inner = position_of_node(chain, host->graph->producer(chain->graph, operand));
      operands[step * MOST_OPERANDS + i] =
          inner < 0 ? position_of_input(chain, operand) : chain->input_count + count - 1 - inner;
    }
  }
  tfp_value *result = result_of(chain->nodes[0]);
  int64_t dtype = host->graph->describe(result)->dtype;
  const tfp_attr *const attrs[] = {
      &(tfp_attr){TFP_ATTR_SIZE, "T", TFP_ATTR_TYPE, false, 1, .ints = &dtype},
      &(tfp_attr){TFP_ATTR_SIZE, "steps", TFP_ATTR_STRING, true, count, .strings = steps},
      &(tfp_attr){TFP_ATTR_SIZE, "operands", TFP_ATTR_INT, true, count * MOST_OPERANDS,
                  .ints = operands},
      &(tfp_attr){TFP_ATTR_SIZE, "parameters", TFP_ATTR_FLOAT, true, count, .floats = parameters},
  };
  tfp_node_request request = {TFP_NODE_REQUEST_SIZE, "_Elementwise",  chain->inputs,
                              chain->input_count,    chain->nodes[0], attrs,
                              COUNT_OF(attrs)};
  tfp_node *fused = NULL;
  TRY(host->graph->add_node(chain->graph, &request, &fused, status));
  return host->graph->replace(chain->graph, result, result_of(fused), status);
}

static tfp_code fuse_chain(tfp_graph *graph, tfp_node *root, const void *data, tfp_status *status) {
  (void)data;
  if (!can_join(root)) {
    return TFP_OK;
  }
  struct chain chain = {.graph = graph};
  join(&chain, root);
  grow(&chain);
  return chain.node_count > 1 ? replace_chain(&chain, status) : TFP_OK;
}

static const struct cpu_op ops[] = {
    {CPU_OP("_Elementwise", "inputs: Tinputs", "output: T",
            "Tinputs: list(type) >= 1; T: {float, bool}; steps: list(string) >= 1; "
            "operands: list(int); parameters: list(float)"),
     POINTWISE_WITH(infer_broadcast, plan_chain, run_elementwise, CHAIN_TYPES, NULL)},
};

static const tfp_fusion fusions[] = {
    {CPU_FUSION("elementwise chain"), .stage = STAGE_CHAIN, .flags = TFP_FUSION_BACKWARDS,
     .rewrite = fuse_chain},
};

const struct cpu_family chain_family = {CPU_OPS(ops), CPU_FUSIONS(fusions)};
