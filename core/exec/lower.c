#include "exec/lower.h"

#include "base/log.h"
#include "exec/constants.h"
#include "exec/lineage.h"
#include "exec/transfers.h"
#include "tensor/stream.h"

#include <stdlib.h>

static void *allocate(struct program *program, int32_t count, size_t size) {
  return arena_zeroed(&program->arena, (size_t)count, size);
}

static bool is_only_assigned(const tfp_value *value) {
  for (const struct edge *edge = value->uses; edge != NULL; edge = edge->next) {
    if (edge->user == NULL || edge->user->role != ROLE_ASSIGN) {
      return false;
    }
  }
  return true;
}

/* The index in program.places of the memory that `home` stands for. */
static tfp_code place_of(struct program *program, tfp_device *home, int32_t *place,
                         tfp_status *status) {
  for (*place = 0; (size_t)*place < program->places.count; ++*place) {
    if (device_home(program->places.items[*place]) == home) {
      return TFP_OK;
    }
  }
  return ARRAY_PUSH(&program->places, home) ? TFP_OK : status_no_memory(status);
}

static tfp_code add_slot(struct program *program, tfp_value *value, tfp_status *status) {
  value->slot = program->slot_count++;
  struct slot *slot = &program->slots[value->slot];
  TRY(place_of(program, value->home, &slot->place, status));
  slot->may_stay_stored = is_only_assigned(value);
  if (value->producer != NULL && value->producer->outputs_may_be_dead) {
    return tensor_describe(&slot->shape, value_dtype(value), (tfp_shape){TFP_UNKNOWN_SIZE}, status);
  }
  return tensor_describe_like(&slot->shape, &value->fact.tensor, status);
}

static tfp_code add_operand(struct program *program, tfp_value *value, bool needs_elements,
                            tfp_device *home, struct operand *operand, tfp_status *status) {
  if (!value->constant) {
    operand->slot = value->slot;
    return TFP_OK;
  }
  operand->constant = allocate(program, 1, sizeof *operand->constant);
  if (operand->constant == NULL || !ARRAY_PUSH(&program->constants, operand->constant)) {
    return status_no_memory(status);
  }
  if (!needs_elements) {
    return tensor_describe_like(&operand->constant->tensor, &value->fact.tensor, status);
  }
  TRY(constant_resolve(value, status));
  TRY(fact_copy(operand->constant, &value->fact, status));
  return tensor_transfer(&operand->constant->tensor, &operand->constant->tensor, home, status);
}

static tfp_code create_kernel(struct step *step, const tfp_node *node, tfp_status *status) {
  struct fact **facts = ir_facts(node);
  if (facts == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = kernel_create(&step->kernel, &node->use, node->kernel, node->device, facts,
                                facts + node->use.input_count,
                                node->graph->compilation->options->environment, status);
  free(facts);
  return code;
}

static tfp_code lower_regions(struct program *program, struct step *step, const tfp_node *node,
                              tfp_status *status) {
  step->kind = node->role == ROLE_WHILE ? STEP_WHILE : node->role == ROLE_IF ? STEP_IF : STEP_CASE;
  step->regions = allocate(program, node->region_count, sizeof *step->regions);
  step->carried = allocate(program, node->use.output_count, sizeof *step->carried);
  if (step->regions == NULL || step->carried == NULL) {
    return status_no_memory(status);
  }
  for (int32_t arg = 0, carried = 0; arg < node->regions[0]->arg_count; arg++) {
    if (!region_arg_is_fixed(node, arg)) {
      step->carried[carried++] = arg;
    }
  }
  step->region_count = node->region_count;
  for (int32_t r = 0; r < node->region_count; r++) {
    TRY(lower_graph(node->regions[r], &step->regions[r], status));
    step->waits = step->waits || step->regions[r]->dependencies != NULL;
    step->regions[r]->is_region = true;
    for (size_t i = 0; i < step->regions[r]->places.count; i++) {
      int32_t place = 0;
      TRY(place_of(program, device_home(step->regions[r]->places.items[i]), &place, status));
    }
  }
  return TFP_OK;
}

static tfp_code prepare_step(struct program *program, struct step *step, const tfp_node *node,
                             tfp_status *status) {
  if (node->failure.code != TFP_OK) {
    return status_copy(status, &node->failure);
  }
  TRY(node->region_count > 0 ? lower_regions(program, step, node, status)
                             : create_kernel(step, node, status));
  const bool *released = step->kernel.released_inputs;
  for (int32_t i = 0; i < node->use.input_count; i++) {
    TRY(add_operand(program, node->inputs[i]->value, released == NULL || !released[i],
                    node_input_home(node, i), &step->inputs[i], status));
  }
  return TFP_OK;
}

/* Leaves a failure that would recur to the run that gets this far. */
static tfp_code defer_failure(struct step *step, tfp_status *status) {
  if (!failure_is_permanent(status->code)) {
    return status->code;
  }
  step->kind = STEP_FAILURE;
  step->use.input_count = 0;
  step->failure = *status;
  *status = (tfp_status){0};
  return TFP_OK;
}

/* A body's results are handed on and used up, so each iteration makes its own. Steps that overlap
 * all run. */
static bool is_invariant(const tfp_node *node) {
  bool holds = node->pure && node->region_count == 0 && node->use.input_count > 0 &&
               !node->graph->compilation->records_precedence;
  bool has_argument = false;
  for (int32_t i = 0; holds && i < node->use.input_count; i++) {
    const tfp_value *input = node->inputs[i]->value;
    holds = input->constant || input->invariant;
    has_argument |= !input->constant;
  }
  for (int32_t i = 0; holds && i < node->use.output_count; i++) {
    for (const struct edge *use = node->outputs[i]->uses; use != NULL; use = use->next) {
      holds = holds && use->user != NULL;
    }
  }
  return holds && has_argument;
}

static tfp_code add_step(struct program *program, tfp_node *node, tfp_status *status) {
  int32_t index = program->step_count++;
  struct step *step = &program->steps[index];
  *step = (struct step){.use = node->use, .pure = node->pure, .first_output = program->slot_count};
  step->waits = kernel_waits(node->kernel);
  step->invariant = is_invariant(node);
  program->has_invariants |= step->invariant;
  step->event = node->event;
  step->inputs = allocate(program, node->use.input_count, sizeof *step->inputs);
  step->output_types = allocate(program, node->use.output_count, sizeof *step->output_types);
  if (step->inputs == NULL || step->output_types == NULL) {
    return status_no_memory(status);
  }
  TRY(lineage_record(program, node, step, status));
  TRY(place_of(program, node->kernel == NULL ? NULL : device_home(node->device), &step->place,
               status));
  for (int32_t i = 0; i < node->use.output_count; i++) {
    step->output_types[i] = value_dtype(node->outputs[i]);
    TRY(add_slot(program, node->outputs[i], status));
    node->outputs[i]->invariant = step->invariant;
    program->slots[node->outputs[i]->slot].from_invariant_step = step->invariant;
  }
  log_message(TFP_LOG_DEBUG, "step %d: %s '%s' -> %s", index, node->use.def->name, node->use.name,
              node->use.output_count == 0
                  ? "nothing"
                  : shape_text(shape_of(&node->outputs[0]->fact.tensor.view)).text);
  if (prepare_step(program, step, node, status) != TFP_OK) {
    TRY(defer_failure(step, status));
  }
  /* This frees the weights that the kernel packed, before the next node's are read. */
  ir_remove(node);
  return TFP_OK;
}

static tfp_code add_results(struct program *program, const tfp_graph *graph, tfp_status *status) {
  for (int32_t i = 0; i < graph->result_count; i++) {
    TRY(add_operand(program, graph->results[i]->value, true, graph->results[i]->result_home,
                    &program->results[i], status));
  }
  program->result_count = graph->result_count;
  return TFP_OK;
}

static tfp_code reserve(struct program *program, const tfp_graph *graph, tfp_status *status) {
  int64_t slot_count = graph->arg_count;
  for (size_t i = 0; i < graph->nodes.count; i++) {
    slot_count += graph->nodes.items[i]->use.output_count;
  }
  if (slot_count > INT32_MAX) {
    return status_no_memory(status);
  }
  program->slots = allocate(program, (int32_t)slot_count, sizeof *program->slots);
  /* One more step, in case a constant result cannot be computed. */
  program->steps = allocate(program, (int32_t)graph->nodes.count + 1, sizeof *program->steps);
  program->results = allocate(program, graph->result_count, sizeof *program->results);
  bool complete = program->slots != NULL && program->steps != NULL && program->results != NULL;
  return complete ? TFP_OK : status_no_memory(status);
}

tfp_code lower_graph(tfp_graph *graph, struct program **lowered, tfp_status *status) {
  struct program *program = program_create();
  *lowered = program;
  if (program == NULL) {
    return status_no_memory(status);
  }
  graph->compilation->draining = true;
  if (!ARRAY_PUSH(&program->places, graph->compilation->options->devices->devices[0])) {
    return status_no_memory(status);
  }
  TRY(reserve(program, graph, status));
  program->arg_count = graph->arg_count;
  for (int32_t i = 0; i < graph->arg_count; i++) {
    TRY(add_slot(program, graph->args[i], status));
  }
  for (size_t i = 0; i < graph->nodes.count; i++) {
    if (!graph->nodes.items[i]->removed) {
      TRY(add_step(program, graph->nodes.items[i], status));
    }
  }
  if (add_results(program, graph, status) != TFP_OK) {
    TRY(defer_failure(&program->steps[program->step_count++], status));
  }
  return find_dependencies(program, &graph->precedence, status);
}
