/* Recognises a loop that is a recurrent layer, and replaces it and its lists with one op. */
#include "cpu/array/list.h"
#include "cpu/sequence/families.h"
#include "cpu/sequence/recurrence_cell.h"
#include "sdk/numbers.h"
#include "sdk/patterns/pattern.h"

#include <stdlib.h>

struct layer {
  struct cell cell;
  int64_t next_states[MOST_VARIABLES];
  int64_t records[MOST_VARIABLES];
  int64_t records_last[MOST_VARIABLES];
  int64_t known_lengths[MOST_VARIABLES]; /* where the input is still NULL */
  /* By variable: what the loop gives, and the output of the fused op that replaces it. */
  tfp_value *finals[MOST_VARIABLES];
  int32_t outputs[MOST_VARIABLES];
};

static bool read_integer(tfp_graph *graph, tfp_value *value, int64_t *number) {
  const tfp_tensor *described = host->graph->describe(value);
  const tfp_tensor *constant = described->dtype == TFP_INT32 && described->rank == 0
                                   ? host->graph->constant(graph, value)
                                   : NULL;
  if (constant != NULL) {
    *number = index_at(constant, 0);
  }
  return constant != NULL;
}

static bool is_integer(tfp_graph *graph, tfp_value *value, int64_t wanted) {
  int64_t number = 0;
  return read_integer(graph, value, &number) && number == wanted;
}

static bool is_counter(const struct cell *cell, int32_t variable) {
  const tfp_value *next = host->graph->region_result(cell->body, variable);
  const tfp_node *sum = next == NULL ? NULL : host->graph->producer(cell->body, next);
  return node_adds(sum) &&
         operand_of(sum, 0) == host->graph->region_argument(cell->body, variable) &&
         is_integer(cell->body, operand_of(sum, 1), 1) &&
         is_integer(cell->graph, operand_of(cell->loop, variable), 0);
}

/* The condition may only say that counters are below some limits. */
static bool read_limits(struct cell *cell, tfp_graph *condition, const tfp_value *value,
                        int32_t depth) {
  enum { DEEPEST = 3 };
  const tfp_node *node = host->graph->producer(condition, value);
  if (node_is(node, "LogicalAnd") && depth < DEEPEST) {
    return read_limits(cell, condition, operand_of(node, 0), depth + 1) &&
           read_limits(cell, condition, operand_of(node, 1), depth + 1);
  }
  if (!node_is(node, "Less") || !cell_counts(cell, condition, operand_of(node, 0))) {
    return false;
  }
  tfp_value *limit = operand_of(node, 1);
  if (!host->graph->is_constant(limit)) {
    int32_t variable = cell_variable(cell, condition, limit);
    if (variable < 0 || host->graph->region_result(cell->body, variable) != NULL) {
      return false;
    }
    limit = operand_of(cell->loop, variable);
  }
  cell->inputs[LIMITS].items[cell->inputs[LIMITS].count++] = limit;
  return host->graph->describe(limit)->rank == 0;
}

/* Gives the length of a list whose items are all unset: as a number, or failing that as a value. */
static bool read_reserved(tfp_graph *graph, tfp_value *value, tfp_value **length, int64_t *number) {
  const tfp_node *reserve = host->graph->producer(graph, value);
  if (node_is(reserve, "TensorListReserve")) {
    *length = read_integer(graph, operand_of(reserve, 1), number) ? NULL : operand_of(reserve, 1);
    return host->graph->describe(operand_of(reserve, 1))->rank == 0;
  }
  const tfp_tensor *handle = host->graph->constant(graph, value);
  const struct list *list = handle == NULL || handle->rank != 0 ? NULL : list_in(handle, 0);
  bool is_unset = list != NULL && list->dtype == TFP_FLOAT;
  for (*number = 0; is_unset && *number < list->count; ++*number) {
    is_unset = list->items[*number] == NULL;
  }
  return is_unset;
}

/* A list that starts unset, gets an item in each step, and is then only stacked. */
static bool read_record(struct layer *layer, int32_t variable) {
  struct cell *cell = &layer->cell;
  tfp_value *length = NULL;
  int64_t known_length = 0;
  const tfp_node *write =
      host->graph->producer(cell->body, host->graph->region_result(cell->body, variable));
  tfp_node *stack = NULL;
  int32_t uses = host->graph->consumers(cell->graph, layer->finals[variable], &stack, 1);
  if (!read_reserved(cell->graph, operand_of(cell->loop, variable), &length, &known_length) ||
      !node_is(write, "TensorListSetItem") ||
      operand_of(write, 0) != host->graph->region_argument(cell->body, variable) ||
      attr_int(host->graph->node_attrs(write), "resize_if_index_out_of_bounds") || uses > 1 ||
      (uses == 1 && !node_is(stack, "TensorListStack"))) {
    return false;
  }
  if (uses == 0) {
    return true;
  }
  int64_t stated_length = attr_int(host->graph->node_attrs(stack), "num_elements");
  bool keeps_last = is_integer(cell->body, operand_of(write, 1), 0);
  if ((!keeps_last && !cell_counts(cell, cell->body, operand_of(write, 1))) ||
      (stated_length != -1 && (length != NULL || known_length != stated_length)) ||
      host->graph->describe(result_of(stack))->dtype != TFP_FLOAT) {
    return false;
  }
  int32_t index = cell->inputs[LENGTHS].count++;
  cell->inputs[LENGTHS].items[index] = length;
  layer->known_lengths[index] = known_length;
  layer->records_last[index] = keeps_last;
  layer->records[index] = cell_term(cell, operand_of(write, 2));
  layer->finals[variable] = result_of(stack);
  layer->outputs[variable] = FIRST_STATE_OUTPUT + cell->inputs[STATES].count + index;
  return layer->records[index] != NO_TERM;
}

static bool is_list(const struct layer *layer, int32_t variable) {
  return host->graph->describe(layer->finals[variable])->dtype == TFP_VARIANT;
}

static bool is_state(const struct layer *layer, int32_t variable) {
  return layer->finals[variable] != NULL && (layer->cell.counters >> variable & 1) == 0 &&
         !is_list(layer, variable);
}

/* The states become the first terms, in their order. */
static bool read_states(struct layer *layer, int32_t count) {
  struct cell *cell = &layer->cell;
  for (int32_t i = 0; i < count; i++) {
    if (is_state(layer, i)) {
      layer->outputs[i] = FIRST_STATE_OUTPUT + cell->term_count;
      if (cell_term(cell, host->graph->region_argument(cell->body, i)) == NO_TERM) {
        return false;
      }
    }
  }
  for (int32_t i = 0, state = 0; i < count; i++) {
    if (is_state(layer, i)) {
      int32_t next = cell_term(cell, host->graph->region_result(cell->body, i));
      if (next == NO_TERM) {
        return false;
      }
      layer->next_states[state++] = next;
    }
  }
  return true;
}

static bool all_terms_mix(const struct layer *layer, int32_t state_count) {
  const struct cell *cell = &layer->cell;
  uint64_t all = 0;
  for (int32_t i = 0; i < cell->term_count; i++) {
    all |= cell->sources[i];
  }
  bool mix = true;
  for (int32_t i = 0; i < state_count; i++) {
    mix = mix && cell->sources[layer->next_states[i]] == all;
  }
  for (int32_t i = 0; i < cell->inputs[LENGTHS].count; i++) {
    mix = mix && cell->sources[layer->records[i]] == all;
  }
  return mix;
}

static bool read_layer(struct layer *layer) {
  struct cell *cell = &layer->cell;
  int32_t count = host->graph->input_count(cell->loop);
  for (int32_t i = 0, carried = 0; i < count; i++) {
    if (host->graph->region_result(cell->body, i) != NULL) {
      layer->finals[i] = host->graph->output(cell->loop, carried++);
      cell->counters |= (uint64_t)is_counter(cell, i) << i;
    }
  }
  tfp_graph *condition = host->graph->loop_region(cell->graph, cell->loop, TFP_LOOP_CONDITION);
  if (!read_limits(cell, condition, host->graph->region_result(condition, 0), 0) ||
      !read_states(layer, count)) {
    return false;
  }
  int32_t state_count =
      host->graph->output_count(cell->loop) - __builtin_popcountll(cell->counters);
  for (int32_t i = 0; i < count; i++) {
    if (layer->finals[i] != NULL && is_list(layer, i)) {
      state_count--;
      if (!read_record(layer, i)) {
        return false;
      }
    }
  }
  /* A matrix that the loop only passes on would have been taken for one more state. */
  return cell->inputs[STATES].count == state_count && state_count > 0 &&
         cell->inputs[SEQUENCES].count > 0 && all_terms_mix(layer, state_count);
}

static tfp_attr int_list(const char *name, const int64_t *values, int32_t count) {
  return (tfp_attr){TFP_ATTR_SIZE, name, TFP_ATTR_INT, true, count, .ints = values};
}

static tfp_code add_recurrence(const struct layer *layer, tfp_node **added, tfp_status *status) {
  const struct cell *cell = &layer->cell;
  int32_t record_count = cell->inputs[LENGTHS].count;
  int64_t fields[MOST_TERMS * TERM_FIELDS];
  memcpy(fields, cell->terms, sizeof fields);
  int64_t counts[INPUT_LISTS];
  tfp_attr attrs[] = {
      [INPUT_LISTS] = int_list("cell", fields, cell->term_count * TERM_FIELDS),
      int_list("next_states", layer->next_states, cell->inputs[STATES].count),
      int_list("records", layer->records, record_count),
      int_list("records_last", layer->records_last, record_count),
      {TFP_ATTR_SIZE, "parameters", TFP_ATTR_FLOAT, true, cell->term_count,
       .floats = cell->parameters},
  };
  tfp_value *inputs[INPUT_LISTS * MOST_TERMS];
  int32_t input_count = 0;
  for (int32_t list = 0; list < INPUT_LISTS; list++) {
    counts[list] = cell->inputs[list].count;
    attrs[list] = (tfp_attr){TFP_ATTR_SIZE,        list_length_attrs[list], TFP_ATTR_INT, false, 1,
                             .ints = &counts[list]};
    for (int32_t i = 0; i < cell->inputs[list].count; i++) {
      inputs[input_count++] = cell->inputs[list].items[i];
    }
  }
  const tfp_attr *pointers[COUNT_OF(attrs)];
  for (size_t i = 0; i < COUNT_OF(attrs); i++) {
    pointers[i] = &attrs[i];
  }
  tfp_node_request request = {TFP_NODE_REQUEST_SIZE, RECURRENCE, inputs,
                              input_count,           cell->loop, pointers,
                              COUNT_OF(attrs)};
  return host->graph->add_node(cell->graph, &request, added, status);
}

static tfp_code add_known_lengths(struct layer *layer, tfp_status *status) {
  struct value_list *lengths = &layer->cell.inputs[LENGTHS];
  for (int32_t i = 0; i < lengths->count; i++) {
    if (lengths->items[i] == NULL) {
      int32_t length = (int32_t)layer->known_lengths[i];
      TRY(add_int_constant(layer->cell.graph, (tfp_shape){0}, &length, &lengths->items[i], status));
    }
  }
  return TFP_OK;
}

static tfp_code replace_loop(struct layer *layer, tfp_status *status) {
  TRY(add_known_lengths(layer, status));
  tfp_graph *graph = layer->cell.graph;
  tfp_node *fused = NULL;
  TRY(add_recurrence(layer, &fused, status));
  for (int32_t i = 0; i < MOST_VARIABLES; i++) {
    if (layer->finals[i] != NULL && use_count(graph, layer->finals[i]) > 0) {
      TRY(host->graph->replace(graph, layer->finals[i],
                               host->graph->output(fused, layer->outputs[i]), status));
    }
  }
  return TFP_OK;
}

static tfp_code recognise(tfp_graph *graph, tfp_node *root, const void *data, tfp_status *status) {
  (void)data;
  if (host->graph->input_count(root) > MOST_VARIABLES) {
    return TFP_OK;
  }
  struct layer *layer = calloc(1, sizeof *layer);
  if (layer == NULL) {
    return no_memory(status);
  }
  layer->cell.graph = graph;
  layer->cell.loop = root;
  layer->cell.body = host->graph->loop_region(graph, root, TFP_LOOP_BODY);
  tfp_code code = read_layer(layer) ? replace_loop(layer, status) : TFP_OK;
  free(layer);
  return code;
}

static const tfp_fusion fusions[] = {
    {CPU_FUSION("recurrent layer"), .stage = STAGE_RECOGNISE, .flags = TFP_FUSION_LOOPS,
     .rewrite = recognise, .roots = (const char *const[]){"While", "StatelessWhile", NULL}},
};

const struct cpu_family recurrence_pattern_family = {CPU_FUSIONS(fusions)};
