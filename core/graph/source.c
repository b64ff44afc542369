#include "graph/source.h"

#include "graph/fields.h"

#include <stdlib.h>

enum { MOST_INDEX_DIGITS = 9 };

struct input_name input_name_parse(tfp_bytes text) {
  bool is_control = text.size > 0 && text.data[0] == '^';
  struct input_name name = {{text.data + is_control, text.size - is_control}, {"", 0}, is_control};
  const char *colon = is_control ? NULL : memchr(text.data, ':', text.size);
  if (colon != NULL) {
    name.node.size = (size_t)(colon - text.data);
    name.suffix = (tfp_bytes){colon + 1, text.size - name.node.size - 1};
  }
  return name;
}

int32_t parse_port_index(tfp_bytes text) {
  if (text.size == 0 || text.size > MOST_INDEX_DIGITS) {
    return -1;
  }
  int32_t index = 0;
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] < '0' || text.data[i] > '9') {
      return -1;
    }
    index = index * 10 + (text.data[i] - '0');
  }
  return index;
}

typedef ARRAY_OF(struct source_input) input_array;

static bool is_plain_text(tfp_bytes text) {
  return text.size > 0 && memchr(text.data, '\0', text.size) == NULL;
}

static tfp_code read_source(struct source *source, tfp_bytes node_def, input_array *inputs,
                            tfp_status *status) {
  struct wire wire = wire_open(node_def);
  tfp_bytes rest = node_def;
  for (struct wire_field field; wire_next(&wire, &field);) {
    if (field.number == NODE_NAME) {
      source->name = field.bytes;
    } else if (field.number == NODE_OP) {
      source->op = field.bytes;
    } else if (field.number == NODE_DEVICE) {
      source->device = field.bytes;
    } else if (field.number == NODE_ATTR && source->attrs.size == 0) {
      source->attrs = rest;
    } else if (field.number == NODE_INPUT &&
               !ARRAY_PUSH(inputs, (struct source_input){input_name_parse(field.bytes)})) {
      return status_no_memory(status);
    }
    rest = (tfp_bytes){(const char *)wire.next, wire.left};
  }
  TRY(wire_check(&wire, "NodeDef", status));
  if (!is_plain_text(source->name) || !is_plain_text(source->op)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "node '%.*s' lacks a valid name or op",
                BYTES_ARGS(source->name));
  }
  return TFP_OK;
}

static tfp_code add_source(struct source_list *list, tfp_bytes node_def, input_array *inputs,
                           tfp_status *status) {
  struct source *source = &list->items[list->count++];
  inputs->count = 0;
  TRY(read_source(source, node_def, inputs, status));
  source->input_count = inputs->count;
  source->inputs = arena_copy(&list->arena, inputs->items, inputs->count * sizeof *inputs->items);
  if (source->inputs == NULL ||
      !map_put(&list->by_name, source->name.data, source->name.size, source)) {
    return status_no_memory(status);
  }
  if (list->by_name.count != list->count) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "two nodes are named '%.*s'",
                BYTES_ARGS(source->name));
  }
  return TFP_OK;
}

static bool is_op(const struct source *source, const char *op, const char *ref_op) {
  return source != NULL &&
         (bytes_equal(source->op, bytes_of(op)) || bytes_equal(source->op, bytes_of(ref_op)));
}

static void link_inputs(struct source_list *list, enum source_kind kind) {
  for (struct source *source = list->items; source < list->items + list->count; source++) {
    bool is_merge = is_op(source, "Merge", "RefMerge");
    for (size_t i = 0; i < source->input_count; i++) {
      const struct input_name *name = &source->inputs[i].name;
      bool is_argument = kind == SOURCES_OF_FUNCTION && !name->is_control && name->suffix.size == 0;
      source->inputs[i].from = is_argument ? NULL : source_find(list, name->node);
      source->inputs[i].is_back_edge =
          is_merge && !name->is_control &&
          is_op(source->inputs[i].from, "NextIteration", "RefNextIteration");
    }
  }
}

tfp_code source_list_read(struct source_list *list, tfp_bytes message, enum source_kind kind,
                          tfp_status *status) {
  uint32_t number = kind == SOURCES_OF_GRAPH ? GRAPH_NODE : FUNCTION_NODE;
  if (message.size > INT32_MAX) {
    return FAIL(
        status, TFP_RESOURCE_EXHAUSTED,
        "the message has more than the 2 GiB that a protobuf may; keep weights in a checkpoint");
  }
  size_t count = 0;
  struct wire wire = wire_open(message);
  for (tfp_bytes node_def; wire_next_bytes(&wire, number, &node_def);) {
    wire.failed |= node_def.size == 0;
    count++;
  }
  TRY(wire_check(&wire, kind == SOURCES_OF_GRAPH ? "GraphDef" : "FunctionDef", status));
  if (count > MAX_MESSAGE_NODES) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED,
                "it has more than %d nodes; write what repeats as a loop", MAX_MESSAGE_NODES);
  }
  list->items = arena_zeroed(&list->arena, count, sizeof *list->items);
  if (list->items == NULL || !map_reserve(&list->by_name, count)) {
    return status_no_memory(status);
  }
  input_array inputs = {0};
  tfp_code code = TFP_OK;
  wire = wire_open(message);
  for (tfp_bytes node_def; code == TFP_OK && wire_next_bytes(&wire, number, &node_def);) {
    code = add_source(list, node_def, &inputs, status);
  }
  free(inputs.items);
  TRY(code);
  link_inputs(list, kind);
  return TFP_OK;
}

tfp_code source_list_sort(struct source_list *list, struct source ***order, tfp_status *status) {
  struct source **sorted = arena_zeroed(&list->arena, list->count, sizeof *sorted);
  struct source **stack = arena_zeroed(&list->arena, list->count, sizeof *stack);
  if (sorted == NULL || stack == NULL) {
    return status_no_memory(status);
  }
  *order = sorted;
  for (size_t root = 0; root < list->count; root++) {
    size_t depth = 0;
    if (list->items[root].state == SOURCE_UNSEEN) {
      stack[depth++] = &list->items[root];
    }
    while (depth > 0) {
      struct source *top = stack[depth - 1];
      top->state = SOURCE_OPEN;
      if (top->next_input == top->input_count) {
        top->state = SOURCE_DONE;
        *sorted++ = stack[--depth];
        continue;
      }
      const struct source_input *input = &top->inputs[top->next_input++];
      struct source *from = input->is_back_edge ? NULL : input->from;
      if (from != NULL && from->state == SOURCE_OPEN) {
        return FAIL(status, TFP_INVALID_ARGUMENT, "node '%.*s' is part of a cycle",
                    BYTES_ARGS(from->name));
      }
      if (from != NULL && from->state == SOURCE_UNSEEN) {
        stack[depth++] = from;
      }
    }
  }
  return TFP_OK;
}

void source_list_free(struct source_list *list) {
  map_free(&list->by_name);
  arena_free(&list->arena);
}
