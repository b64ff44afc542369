#include "graph/reader.h"

#include "graph/fields.h"
#include "graph/tensor_proto.h"
#include "loader/passing.h"

#include <stdlib.h>

/* The decoder would notice too, but only after it has filled that much memory. */
static tfp_code check_expansion(const struct source_list *sources, uint64_t total,
                                tfp_status *status) {
  for (size_t i = 0; i < sources->count; i++) {
    const struct source *source = &sources->items[i];
    struct wire attrs =
        wire_open(bytes_equal(source->op, bytes_of("Const")) ? source->attrs : bytes_of(""));
    for (tfp_bytes entry; wire_next_bytes(&attrs, NODE_ATTR, &entry);) {
      tfp_bytes name;
      tfp_bytes value;
      wire_map_entry(entry, &name, &value);
      struct wire fields = wire_open(value);
      if (wire_next_bytes(&fields, VALUE_TENSOR, &value)) {
        TRY(tensor_count_expansion(value, &total, status));
      }
    }
  }
  return TFP_OK;
}

tfp_code node_reader_open(struct node_reader *reader, tfp_bytes message, enum source_kind kind,
                          tfp_status *status) {
  reader->store = node_store_create();
  if (reader->store == NULL) {
    return status_no_memory(status);
  }
  reader->decoder.owner = &reader->store->shared;
  reader->earlier_expansion = library_add_expansion(reader->library, 0);
  reader->decoder.expansion = reader->earlier_expansion;
  TRY(source_list_read(&reader->sources, message, kind, status));
  return check_expansion(&reader->sources, reader->earlier_expansion, status);
}

static tfp_code find_type(struct node_reader *reader, const char *name, struct node_type *type,
                          tfp_status *status) {
  struct function *callee = function_lookup(reader->library, reader->batch, bytes_of(name));
  tfp_code code = node_type_find(name, callee, type, status);
  const tfp_bytes *proto = code == TFP_OK || is_passing(code) || callee != NULL
                               ? NULL
                               : described_op(&reader->described, bytes_of(name));
  if (proto == NULL) {
    return code;
  }
  status_clear(status);
  return stand_in_create(*proto, &reader->decoder, &type->def, status);
}

tfp_code node_reader_find_types(struct node_reader *reader, tfp_status *status) {
  for (size_t i = 0; i < reader->sources.count; i++) {
    tfp_bytes op = reader->sources.items[i].op;
    if (map_find(&reader->types, op.data, op.size) != NULL) {
      continue;
    }
    const char *name = arena_string(&reader->sources.arena, op.data, op.size);
    struct node_type *type = arena_zeroed(&reader->sources.arena, 1, sizeof *type);
    if (name == NULL || type == NULL || !map_put(&reader->types, op.data, op.size, type)) {
      return status_no_memory(status);
    }
    TRY(find_type(reader, name, type, status));
  }
  return TFP_OK;
}

/* Writers put the key first, so this spares decoding the entries that are shared anyway. */
static bool is_output_shapes(tfp_bytes entry) {
  static const char key[] = "\x0a\x0e_output_shapes";
  return entry.size >= sizeof key - 1 && memcmp(entry.data, key, sizeof key - 1) == 0;
}

static tfp_code read_attrs(struct node_reader *reader, const struct source *source,
                           const struct attr **output_shapes, tfp_status *status) {
  struct wire wire = wire_open(source->attrs);
  for (tfp_bytes entry; wire_next_bytes(&wire, NODE_ATTR, &entry);) {
    if (!is_output_shapes(entry)) {
      const struct attr *attr = NULL;
      TRY(attr_decode_entry(&reader->decoder, entry, &attr, status));
      TRY(attrs_borrow(&source->node->attrs, attr, status));
    } else if (output_shapes != NULL) {
      TRY(attr_decode_entry(&reader->decoder, entry, output_shapes, status));
    }
  }
  return TFP_OK;
}

tfp_code node_reader_defer(struct node_reader *reader, struct source *from, tfp_status *status) {
  bool added =
      ARRAY_PUSH(&reader->back_edges, (struct back_edge){from, NULL, reader->inputs.count}) &&
      ARRAY_PUSH(&reader->inputs, (struct port){0});
  return added ? TFP_OK : status_no_memory(status);
}

/* Another input stands in for each back edge, since all inputs of a Merge have one type. */
static tfp_code fill_back_edges(struct node_reader *reader, struct node *node, tfp_status *status) {
  struct port *inputs = reader->inputs.items;
  size_t known = 0;
  while (known < reader->inputs.count && inputs[known].node == NULL) {
    known++;
  }
  for (size_t i = reader->back_edges.count; i-- > 0 && reader->back_edges.items[i].merge == NULL;) {
    if (known == reader->inputs.count) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "it is part of a cycle that nothing enters");
    }
    reader->back_edges.items[i].merge = node;
    inputs[reader->back_edges.items[i].input] = inputs[known];
    node->closes_loop = true;
  }
  return TFP_OK;
}

tfp_code node_reader_join(struct node_reader *reader, tfp_status *status) {
  for (size_t i = 0; i < reader->back_edges.count; i++) {
    const struct back_edge *edge = &reader->back_edges.items[i];
    struct port *input = &edge->merge->inputs[edge->input];
    struct port next = {edge->from->node, 0};
    if (next.node->output_count != 1 || port_dtype(next) != port_dtype(*input) ||
        (node_input_is_ref(edge->merge, 0) && !node_output_is_ref(next.node, 0))) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "node '%s' and its input '%s' differ in type",
                  edge->merge->name, next.node->name);
    }
    *input = next;
    if (!node_input_is_back_edge(edge->merge, (int32_t)edge->input)) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "node '%s' cannot close a loop: a function has taken the name of its op or of "
                  "that of '%s'; rename the function",
                  edge->merge->name, next.node->name);
    }
  }
  return TFP_OK;
}

/* An attribute of a few bytes can ask for a million of them. */
static tfp_code count_ports(struct node_reader *reader, const struct node *node,
                            tfp_status *status) {
  enum { INPUTS_PER_OUTPUT = 8 };
  reader->port_count += node->output_count + node->input_count / INPUTS_PER_OUTPUT;
  if (reader->port_count > MAX_MESSAGE_NODES) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED,
                "the nodes have more than %d outputs in all, or %d times as many inputs; use lists "
                "of tensors",
                MAX_MESSAGE_NODES, INPUTS_PER_OUTPUT);
  }
  return TFP_OK;
}

tfp_code node_reader_make(struct node_reader *reader, struct source *source, tfp_bytes name,
                          const struct attr **output_shapes, tfp_status *status) {
  struct node *node = node_create(reader->store, name);
  if (node != NULL && source->device.size > 0) {
    node->device = arena_string(&reader->store->arena, source->device.data, source->device.size);
  }
  if (node == NULL || node->device == NULL) {
    return status_no_memory(status);
  }
  source->node = node;
  const struct node_type *type = map_find(&reader->types, source->op.data, source->op.size);
  node_set_type(node, *type);
  TRY(fill_back_edges(reader, node, status));
  TRY(node_set_edges(node, reader->inputs.items, reader->inputs.count, reader->controls.items,
                     reader->controls.count, status));
  reader->inputs.count = 0;
  reader->controls.count = 0;
  TRY(read_attrs(reader, source, output_shapes, status));
  TRY(node_settle(node, status));
  TRY(count_ports(reader, node, status));
  return node_check_concrete(node, status);
}

struct node_store *node_reader_take(struct node_reader *reader) {
  struct node_store *store = reader->store;
  reader->store = NULL;
  library_add_expansion(reader->library, reader->decoder.expansion - reader->earlier_expansion);
  return store;
}

void node_reader_close(struct node_reader *reader) {
  free(reader->inputs.items);
  free(reader->controls.items);
  free(reader->back_edges.items);
  map_free(&reader->types);
  described_ops_free(&reader->described);
  attr_decoder_free(&reader->decoder);
  node_store_destroy(reader->store);
  source_list_free(&reader->sources);
}

tfp_code blame_source(const struct source *source, tfp_code code, tfp_status *status) {
  if (code != TFP_OK) {
    status_add_context(status, "node '%.*s' (%.*s)", BYTES_ARGS(source->name),
                       BYTES_ARGS(source->op));
  }
  return code;
}
