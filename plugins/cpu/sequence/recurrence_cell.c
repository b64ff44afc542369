#include "cpu/sequence/recurrence_cell.h"

#include "cpu/math/elementwise.h"
#include "sdk/numbers.h"
#include "sdk/patterns/pattern.h"

int32_t cell_variable(const struct cell *cell, const tfp_graph *region, const tfp_value *value) {
  for (int32_t i = 0; i < host->graph->input_count(cell->loop); i++) {
    if (host->graph->region_argument(region, i) == value) {
      return i;
    }
  }
  return -1;
}

bool cell_counts(const struct cell *cell, const tfp_graph *region, const tfp_value *value) {
  int32_t variable = cell_variable(cell, region, value);
  return variable >= 0 && (cell->counters >> variable & 1) != 0;
}

/* Of a float32 matrix, or 0 for anything else. */
static int64_t width_of(const tfp_value *value) {
  const tfp_tensor *tensor = host->graph->describe(value);
  return tensor->dtype == TFP_FLOAT && tensor->rank == 2 ? max_i64(0, tensor->dims[1]) : 0;
}

static int32_t add_term(struct cell *cell, const tfp_value *value, struct term term) {
  uint64_t sources = 0;
  for (int64_t i = 0; i < term.operand_count; i++) {
    if (term.operands[i] == NO_TERM) {
      return NO_TERM;
    }
    sources |= cell->sources[term.operands[i]];
  }
  if (cell->term_count == MOST_TERMS) {
    return NO_TERM;
  }
  cell->terms[cell->term_count] = term;
  cell->values[cell->term_count] = value;
  cell->sources[cell->term_count] = sources;
  return cell->term_count++;
}

/* Adds a term that reads an input of the fused op. */
static int32_t add_reader(struct cell *cell, const tfp_value *value, struct term term,
                          enum input_list list, tfp_value *input) {
  struct value_list *inputs = &cell->inputs[list];
  term.detail = inputs->count;
  int32_t index = add_term(cell, value, term);
  if (index != NO_TERM) {
    inputs->items[inputs->count++] = input;
  }
  return index;
}

static int32_t with_source(struct cell *cell, int32_t term, int32_t variable) {
  if (term != NO_TERM) {
    cell->sources[term] = UINT64_C(1) << variable;
  }
  return term;
}

static int32_t read_item(struct cell *cell, const tfp_node *node, tfp_value *value) {
  int32_t variable = cell_variable(cell, cell->body, operand_of(node, 0));
  if (variable < 0 || host->graph->region_result(cell->body, variable) != NULL ||
      !cell_counts(cell, cell->body, operand_of(node, 1))) {
    return NO_TERM;
  }
  const tfp_node *list = host->graph->producer(cell->graph, operand_of(cell->loop, variable));
  if (!node_is(list, "TensorListFromTensor")) {
    return NO_TERM;
  }
  const tfp_tensor *sequence = host->graph->describe(operand_of(list, 0));
  if (sequence->dtype != TFP_FLOAT || sequence->rank != 3 || sequence->dims[2] != width_of(value)) {
    return NO_TERM;
  }
  struct term term = {TERM_ITEM, .width = width_of(value)};
  return with_source(cell, add_reader(cell, value, term, SEQUENCES, operand_of(list, 0)), variable);
}

static int32_t read_product(struct cell *cell, const tfp_node *node, tfp_value *value) {
  const tfp_attrs *attrs = host->graph->node_attrs(node);
  if (attr_int(attrs, "transpose_a") || attr_int(attrs, "transpose_b") ||
      !host->graph->is_constant(operand_of(node, 1))) {
    return NO_TERM;
  }
  struct term term = {TERM_PRODUCT, 0, width_of(value), 1, {cell_term(cell, operand_of(node, 0))}};
  return add_reader(cell, value, term, CONSTANTS, operand_of(node, 1));
}

static int32_t add_columns(struct cell *cell, tfp_value *value, tfp_value *whole, int64_t first) {
  return add_term(cell, value,
                  (struct term){TERM_COLUMNS, first, width_of(value), 1, {cell_term(cell, whole)}});
}

static int32_t read_split(struct cell *cell, const tfp_node *node, tfp_value *value) {
  bool is_even = node_is(node, "Split");
  const tfp_tensor *axis = host->graph->constant(cell->body, operand_of(node, is_even ? 0 : 2));
  if (axis == NULL || axis->count != 1 || (index_at(axis, 0) != 1 && index_at(axis, 0) != -1)) {
    return NO_TERM;
  }
  int64_t first = 0;
  for (int32_t i = 0; host->graph->output(node, i) != value; i++) {
    int64_t width = width_of(host->graph->output(node, i));
    if (width == 0) {
      return NO_TERM;
    }
    first += width;
  }
  return add_columns(cell, value, operand_of(node, is_even ? 1 : 0), first);
}

static int32_t read_slice(struct cell *cell, const tfp_node *node, tfp_value *value) {
  const tfp_attrs *attrs = host->graph->node_attrs(node);
  const tfp_tensor *begin = host->graph->constant(cell->body, operand_of(node, 1));
  const tfp_tensor *strides = host->graph->constant(cell->body, operand_of(node, 3));
  if (begin == NULL || strides == NULL || begin->count != 2 ||
      attr_int(attrs, "new_axis_mask") != 0 || attr_int(attrs, "shrink_axis_mask") != 0) {
    return NO_TERM;
  }
  int64_t open_begins = attr_int(attrs, "begin_mask");
  int64_t ellipses = attr_int(attrs, "ellipsis_mask");
  bool has_all_rows = ellipses == 1 || (ellipses == 0 && index_at(strides, 0) == 1 &&
                                        (open_begins & attr_int(attrs, "end_mask") & 1) != 0);
  if (!has_all_rows || index_at(strides, 1) != 1) {
    return NO_TERM;
  }
  int64_t first = (open_begins & 2) != 0 ? 0 : index_at(begin, 1);
  first = first < 0 ? max_i64(0, first + width_of(operand_of(node, 0))) : first;
  return add_columns(cell, value, operand_of(node, 0), first);
}

static int32_t function_operand(struct cell *cell, tfp_value *value, int64_t width) {
  if (!host->graph->is_constant(value)) {
    return width_of(value) == width ? cell_term(cell, value) : NO_TERM;
  }
  const tfp_tensor *constant = host->graph->describe(value);
  bool fits = constant->dtype == TFP_FLOAT &&
              (constant->count == 1 || (constant->count == width && dim_of(constant, -1) == width));
  return fits ? add_reader(cell, NULL, (struct term){TERM_CONSTANT, .width = width}, CONSTANTS,
                           value)
              : NO_TERM;
}

static int32_t read_function(struct cell *cell, const tfp_node *node, tfp_value *value) {
  const struct function *function =
      node_is(node, "BiasAdd") ? &add_function : elementwise_function(host->graph->node_op(node));
  if (function == NULL || function->vector == VECTOR_NONE || function->then != NULL) {
    return NO_TERM;
  }
  struct term term = {TERM_FUNCTION, function->vector, width_of(value), function->arity};
  for (int32_t i = 0; i < function->arity; i++) {
    term.operands[i] = function_operand(cell, operand_of(node, i), term.width);
    if (term.operands[i] == NO_TERM) {
      return NO_TERM;
    }
  }
  int32_t index = add_term(cell, value, term);
  if (index != NO_TERM) {
    cell->parameters[index] = elementwise_parameter(host->graph->node_attrs(node));
  }
  return index;
}

static int32_t read_node(struct cell *cell, const tfp_node *node, tfp_value *value) {
  static const struct {
    const char *op;
    int32_t (*read)(struct cell *cell, const tfp_node *node, tfp_value *value);
  } readers[] = {
      {"TensorListGetItem", read_item}, {"MatMul", read_product},     {"Split", read_split},
      {"SplitV", read_split},           {"StridedSlice", read_slice},
  };
  for (size_t i = 0; i < COUNT_OF(readers); i++) {
    if (node_is(node, readers[i].op)) {
      return readers[i].read(cell, node, value);
    }
  }
  return node == NULL ? NO_TERM : read_function(cell, node, value);
}

int32_t cell_term(struct cell *cell, tfp_value *value) {
  for (int32_t i = 0; i < cell->term_count; i++) {
    if (cell->values[i] == value) {
      return i;
    }
  }
  if (width_of(value) == 0 || cell->depth == MOST_TERMS) {
    return NO_TERM;
  }
  int32_t variable = cell_variable(cell, cell->body, value);
  if (variable >= 0) {
    struct term state = {TERM_STATE, .width = width_of(value)};
    return with_source(
        cell, add_reader(cell, value, state, STATES, operand_of(cell->loop, variable)), variable);
  }
  cell->depth++;
  int32_t term = read_node(cell, host->graph->producer(cell->body, value), value);
  cell->depth--;
  return term;
}
