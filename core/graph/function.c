/* Instantiates functions: from a FunctionDef and attribute values to a body. */
#include "graph/function.h"

#include "base/forks.h"
#include "graph/fields.h"
#include "graph/missing.h"
#include "graph/reader.h"

#include <stdlib.h>

struct instance {
  struct function_body body;
  struct body_notes notes;
  struct node_store *store;
  struct arena arena;
  tfp_attrs bindings;
  struct text key; /* the bindings, encoded */
};

/* Consecutive outputs of `node` or, if that is NULL, consecutive arguments. */
struct port_range {
  struct node *node;
  int32_t first;
  int32_t length;
};

struct instantiation {
  struct function *function;
  const struct op_def *signature;
  struct instance *instance;
  struct node_reader reader;
  struct map args;    /* name -> struct port_range */
  struct map returns; /* a result's name -> tfp_bytes, the tensor that it is */
  tfp_status *status;
};

static struct node *node_at(const struct instantiation *work, int32_t id) {
  return work->reader.store->nodes.items[id];
}

static tfp_code make_args(struct instantiation *work) {
  struct node_store *store = work->reader.store;
  const struct op_def *def = work->signature;
  const tfp_attrs *bindings = &work->instance->bindings;
  struct port_types types;
  TRY(port_types_of(def->inputs, def->input_count, bindings, &store->arena, &types, work->status));
  struct port_range *ranges =
      arena_zeroed(&work->reader.sources.arena, (size_t)def->input_count, sizeof *ranges);
  if (ranges == NULL || !map_reserve(&work->args, (size_t)def->input_count)) {
    return status_no_memory(work->status);
  }
  int32_t id = 0;
  for (int32_t i = 0; i < def->input_count; i++) {
    tfp_bytes name = bytes_of(def->inputs[i].name);
    ranges[i] = (struct port_range){NULL, id, arg_length(&def->inputs[i], bindings)};
    map_put(&work->args, name.data, name.size, &ranges[i]);
    for (; id < ranges[i].first + ranges[i].length; id++) {
      struct node *node = node_create(store, name);
      if (node == NULL) {
        return status_no_memory(work->status);
      }
      node->id = id;
      node->op = "_Arg";
      node->output_count = 1;
      node->output_types = &types.types[id];
    }
  }
  work->instance->body.arg_count = id;
  return work->args.count == (size_t)def->input_count
             ? TFP_OK
             : FAIL(work->status, TFP_INVALID_ARGUMENT, "two arguments have the same name");
}

/* "argument", "node:output", or either with ":index" after it. */
static bool find_range(const struct instantiation *work, const struct source_input *input,
                       struct port_range *range) {
  tfp_bytes index = input->name.suffix;
  if (input->from != NULL) {
    struct input_name rest = input_name_parse(input->name.suffix);
    range->node = input->from->node;
    const struct op_def *def = range->node->def;
    if (!node_find_arg(range->node, def->outputs, def->output_count, rest.node, &range->first,
                       &range->length)) {
      return false;
    }
    index = rest.suffix;
  } else {
    const struct port_range *arg =
        map_find(&work->args, input->name.node.data, input->name.node.size);
    if (arg == NULL) {
      return false;
    }
    *range = *arg;
  }
  if (index.size == 0) {
    return true;
  }
  int32_t offset = parse_port_index(index);
  bool exists = offset >= 0 && offset < range->length;
  *range = (struct port_range){range->node, range->first + offset, 1};
  return exists;
}

/* Adds to the edges of the reader's next node. */
static tfp_code collect(struct instantiation *work, const struct source_input *input) {
  struct node_reader *reader = &work->reader;
  struct port_range range = {0};
  if (input->is_back_edge && input->from->node == NULL) {
    return node_reader_defer(reader, input->from, work->status);
  }
  if (input->name.is_control && input->from != NULL) {
    range = (struct port_range){input->from->node, 0, 1};
  } else if (!find_range(work, input, &range)) {
    return FAIL(work->status, TFP_INVALID_ARGUMENT, "there is no tensor '%.*s%s%.*s'",
                BYTES_ARGS(input->name.node), input->name.suffix.size > 0 ? ":" : "",
                BYTES_ARGS(input->name.suffix));
  }
  if (reader->inputs.count + reader->controls.count > MAX_NODE_PORTS) {
    return FAIL(work->status, TFP_INVALID_ARGUMENT, "a node has at most %d inputs", MAX_NODE_PORTS);
  }
  for (int32_t i = range.first; i < range.first + range.length; i++) {
    struct port port = {range.node, i};
    if (range.node == NULL) {
      port = (struct port){node_at(work, i), 0};
    }
    bool added = input->name.is_control ? ARRAY_PUSH(&reader->controls, port.node)
                                        : ARRAY_PUSH(&reader->inputs, port);
    if (!added) {
      return status_no_memory(work->status);
    }
  }
  return TFP_OK;
}

static tfp_code make_node(struct instantiation *work, struct source *source) {
  for (size_t i = 0; i < source->input_count; i++) {
    TRY(collect(work, &source->inputs[i]));
  }
  TRY(node_reader_make(&work->reader, source, source->name, NULL, work->status));
  source->node->is_trusted = work->function->is_trusted;
  source->node->id = (int32_t)work->reader.store->nodes.count - 1;
  return TFP_OK;
}

static tfp_code read_returns(struct instantiation *work) {
  struct wire wire = wire_open(work->function->proto);
  for (tfp_bytes entry; wire_next_bytes(&wire, FUNCTION_RET, &entry);) {
    tfp_bytes name;
    tfp_bytes tensor;
    if (!wire_map_entry(entry, &name, &tensor)) {
      return wire_malformed("FunctionDef", work->status);
    }
    void *value = arena_copy(&work->reader.sources.arena, &tensor, sizeof tensor);
    if (value == NULL || !map_put(&work->returns, name.data, name.size, value)) {
      return status_no_memory(work->status);
    }
  }
  return TFP_OK;
}

static tfp_code collect_result(struct instantiation *work, const struct arg_def *result) {
  const tfp_bytes *tensor = map_find(&work->returns, result->name, strlen(result->name));
  if (tensor == NULL) {
    return FAIL(work->status, TFP_INVALID_ARGUMENT, "result '%s' has no value", result->name);
  }
  struct source_input input = {input_name_parse(*tensor)};
  if (input.name.suffix.size > 0) {
    input.from = source_find(&work->reader.sources, input.name.node);
  }
  size_t first = work->reader.inputs.count;
  TRY(collect(work, &input));
  const tfp_attrs *bindings = &work->instance->bindings;
  int32_t length = arg_length(result, bindings);
  bool matches = work->reader.inputs.count - first == (size_t)length;
  for (int32_t i = 0; matches && i < length; i++) {
    matches = port_dtype(work->reader.inputs.items[first + i]) == arg_dtype(result, bindings, i);
  }
  return matches ? TFP_OK
                 : FAIL(work->status, TFP_INVALID_ARGUMENT,
                        "'%.*s' does not have the type of result '%s'", BYTES_ARGS(*tensor),
                        result->name);
}

static tfp_code collect_control_results(struct instantiation *work) {
  struct node_reader *reader = &work->reader;
  struct wire wire = wire_open(work->function->proto);
  for (tfp_bytes entry; wire_next_bytes(&wire, FUNCTION_CONTROL_RET, &entry);) {
    tfp_bytes name;
    tfp_bytes node_name;
    const struct source *source =
        wire_map_entry(entry, &name, &node_name) ? source_find(&reader->sources, node_name) : NULL;
    if (source == NULL) {
      return FAIL(work->status, TFP_INVALID_ARGUMENT, "control result '%.*s' names no node",
                  BYTES_ARGS(name));
    }
    if (!ARRAY_PUSH(&reader->controls, source->node)) {
      return status_no_memory(work->status);
    }
  }
  for (size_t i = 0; i < reader->sources.count; i++) {
    struct node *node = reader->sources.items[i].node;
    if (node_has_effect(node) && !ARRAY_PUSH(&reader->controls, node)) {
      return status_no_memory(work->status);
    }
  }
  return TFP_OK;
}

static tfp_code make_results(struct instantiation *work) {
  struct node_reader *reader = &work->reader;
  const struct op_def *def = work->signature;
  struct port_types types;
  TRY(port_types_of(def->outputs, def->output_count, &work->instance->bindings,
                    &reader->sources.arena, &types, work->status));
  TRY(read_returns(work));
  for (int32_t i = 0; i < def->output_count; i++) {
    TRY(collect_result(work, &def->outputs[i]));
  }
  TRY(collect_control_results(work));
  struct node sink = {.attrs.arena = &reader->store->arena};
  TRY(node_set_edges(&sink, reader->inputs.items, reader->inputs.count, reader->controls.items,
                     reader->controls.count, work->status));
  struct function_body *body = &work->instance->body;
  body->results = sink.inputs;
  body->result_count = sink.input_count;
  body->control_results = sink.controls;
  body->control_result_count = sink.control_count;
  return TFP_OK;
}

static tfp_code make_body(struct instantiation *work) {
  struct node_reader *reader = &work->reader;
  struct function *function = work->function;
  TRY(node_reader_open(reader, function->proto, SOURCES_OF_FUNCTION, work->status));
  reader->decoder.bindings = &work->instance->bindings;
  if (node_reader_find_types(reader, work->status) != TFP_OK) {
    struct op_usage usage = {0};
    tfp_status ignored = {0};
    op_usage_of_function(function, &usage, &ignored);
    status_clear(&ignored);
    return report_missing_ops(&usage, work->status);
  }
  TRY(make_args(work));
  struct source **order = NULL;
  TRY(source_list_sort(&reader->sources, &order, work->status));
  for (size_t i = 0; i < reader->sources.count; i++) {
    TRY(blame_source(order[i], make_node(work, order[i]), work->status));
  }
  TRY(node_reader_join(reader, work->status));
  TRY(make_results(work));
  struct function_body *body = &work->instance->body;
  body->name = function->name;
  body->notes = &work->instance->notes;
  body->nodes = reader->store->nodes.items;
  body->node_count = (int32_t)reader->store->nodes.count;
  work->instance->store = node_reader_take(reader);
  return TFP_OK;
}

static void instance_destroy(struct instance *instance) {
  node_store_destroy(instance->store);
  attrs_free(&instance->bindings);
  arena_free(&instance->arena);
  text_free(&instance->key);
  free(instance);
}

static tfp_code bind(struct instance *instance, const struct op_def *signature,
                     const tfp_attrs *attrs, tfp_status *status) {
  instance->bindings.arena = &instance->arena;
  for (int32_t i = 0; i < signature->attr_count; i++) {
    const struct attr_def *def = &signature->attrs[i];
    const tfp_attr *given = attrs_find(attrs, def->name);
    TRY(given == NULL ? TFP_OK
                      : attrs_set_copy(&instance->bindings, def->name, attr_of(given), status));
  }
  TRY(attrs_settle(&instance->bindings, signature, status));
  attrs_encode(&instance->bindings, FUNC_ATTR, &instance->key);
  return instance->key.failed ? status_no_memory(status) : TFP_OK;
}

/* The instance with the same key as `wanted`. If there is none and `wanted` has a body, that is
 * added. */
static struct instance *find_or_add(struct function *function, struct instance *wanted) {
  const char *key = text_string(&wanted->key);
  mutex_lock(&function->lock);
  struct instance *found = map_find(&function->instances, key, wanted->key.size);
  if (found == NULL && wanted->store != NULL &&
      map_put(&function->instances, key, wanted->key.size, wanted)) {
    found = wanted;
  }
  mutex_unlock(&function->lock);
  return found;
}

/* No lock is held while the body is made, since that needs the signatures of other functions. */
static tfp_code find_instance(struct instantiation *work, const tfp_attrs *attrs,
                              struct instance **found) {
  TRY(bind(work->instance, work->signature, attrs, work->status));
  *found = find_or_add(work->function, work->instance);
  if (*found == NULL) {
    TRY(make_body(work));
    *found = find_or_add(work->function, work->instance);
  }
  return *found == NULL ? status_no_memory(work->status) : TFP_OK;
}

tfp_code function_instantiate(struct function *function, const tfp_attrs *attrs,
                              const struct function_body **body, tfp_status *status) {
  struct instantiation work = {function, .reader.library = function->library, .status = status};
  TRY(function_signature(function, &work.signature, status));
  work.instance = calloc(1, sizeof *work.instance);
  if (work.instance == NULL) {
    return status_no_memory(status);
  }
  struct instance *found = NULL;
  tfp_code code = find_instance(&work, attrs, &found);
  node_reader_close(&work.reader);
  map_free(&work.args);
  map_free(&work.returns);
  if (found != work.instance) {
    instance_destroy(work.instance);
  }
  if (code != TFP_OK) {
    status_add_context(status, "function '%s'", function->name);
    return code;
  }
  *body = &found->body;
  return TFP_OK;
}

void function_drop_instances(struct function *function) {
  for (size_t i = 0; i < function->instances.capacity; i++) {
    if (function->instances.entries[i].key != NULL) {
      instance_destroy(function->instances.entries[i].value);
    }
  }
  map_free(&function->instances);
}
