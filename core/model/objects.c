#include "model/objects.h"

#include "graph/fields.h"
#include "graph/library.h"
#include "graph/source.h"

#include <stdlib.h>

enum { META_OBJECTS = 7, OBJECTS_NODE = 1, OBJECTS_FUNCTION = 2 };
enum { OBJECT_VARIABLE = 7, OBJECT_CAPTURED_TENSOR = 12 };
enum { VARIABLE_TRAINABLE = 3, VARIABLE_NAME = 6, CAPTURED_NAME = 1, CAPTURED_FUNCTION = 2 };
enum { CONCRETE_BOUND_INPUTS = 2, CONCRETE_OUTPUTS = 4 };
enum { STRUCTURE_NONE = 1, STRUCTURE_LIST = 51, STRUCTURE_TUPLE = 52, SEQUENCE_ITEM = 1 };
enum { LIBRARY_REGISTERED_GRADIENT = 3, VARIABLE_DEF_NAME = 1, COLLECTION_ITEM = 1 };

/* The last field of that number, as protobuf has it. Its own number is 0 if there is none. */
static struct wire_field field_of(tfp_bytes message, uint32_t number) {
  struct wire_field found = {.bytes = {"", 0}};
  struct wire wire = wire_open(message);
  for (struct wire_field field; wire_next(&wire, &field);) {
    found = field.number == number ? field : found;
  }
  return found;
}

static bool add_function(struct objects *objects, tfp_bytes entry) {
  tfp_bytes name;
  tfp_bytes function;
  if (!wire_map_entry(entry, &name, &function) || name.size == 0) {
    return true;
  }
  void *kept = arena_copy(&objects->arena, &function, sizeof function);
  return kept != NULL && map_put(&objects->functions, name.data, name.size, kept);
}

tfp_code objects_read(struct objects *objects, const struct meta_graph *meta, tfp_status *status) {
  objects->meta = meta;
  bool has_room = true;
  struct wire wire = wire_open(field_of(meta->bytes, META_OBJECTS).bytes);
  for (struct wire_field field; has_room && wire_next(&wire, &field);) {
    if (field.number == OBJECTS_NODE) {
      has_room = ARRAY_PUSH(&objects->nodes, field.bytes);
    } else if (field.number == OBJECTS_FUNCTION) {
      has_room = add_function(objects, field.bytes);
    }
  }
  return has_room ? TFP_OK : status_no_memory(status);
}

void objects_free(struct objects *objects) {
  free(objects->nodes.items);
  map_free(&objects->functions);
  arena_free(&objects->arena);
}

static tfp_bytes function_named(const struct objects *objects, tfp_bytes name) {
  const tfp_bytes *function = map_find(&objects->functions, name.data, name.size);
  return function != NULL ? *function : bytes_of("");
}

/* The objects that a function takes as its last arguments. */
typedef ARRAY_OF(tfp_bytes) object_list;

static bool add_object(const struct objects *objects, uint64_t id, object_list *list) {
  return ARRAY_PUSH(list, id < objects->nodes.count ? objects->nodes.items[id] : bytes_of(""));
}

static tfp_code list_bound(const struct objects *objects, tfp_bytes function, object_list *list,
                           tfp_status *status) {
  bool has_room = true;
  struct wire wire = wire_open(function);
  for (struct wire_field field; has_room && wire_next(&wire, &field);) {
    if (field.number != CONCRETE_BOUND_INPUTS) {
      continue;
    }
    has_room = field.type != WIRE_VARINT || add_object(objects, field.value, list);
    struct wire packed = wire_open(field.bytes);
    for (uint64_t id = 0; has_room && packed.left > 0 && wire_varint(&packed, &id);) {
      has_room = add_object(objects, id, list);
    }
  }
  return has_room ? TFP_OK : status_no_memory(status);
}

static bool is_collected_as_trainable(const struct meta_graph *meta, const struct node *handle) {
  struct wire wire = wire_open(meta_graph_collected_bytes(meta, "trainable_variables"));
  for (tfp_bytes variable; wire_next_bytes(&wire, COLLECTION_ITEM, &variable);) {
    tfp_bytes name = input_name_parse(field_of(variable, VARIABLE_DEF_NAME).bytes).node;
    if (bytes_equal(name, bytes_of(handle->name))) {
      return true;
    }
  }
  return false;
}

tfp_code objects_describe_variable(struct objects *objects, const struct node *user, int32_t input,
                                   struct saved_variable *variable, tfp_status *status) {
  const tfp_attr *callee = attrs_find(&user->attrs, "f");
  bool is_call = callee != NULL && callee->kind == TFP_ATTR_FUNC && callee->count == 1;
  object_list bound = {0};
  tfp_code code = list_bound(
      objects, function_named(objects, is_call ? callee->strings[0] : bytes_of(user->op)), &bound,
      status);
  size_t from_end = (size_t)(user->input_count - input);
  if (from_end <= bound.count) {
    tfp_bytes saved = field_of(bound.items[bound.count - from_end], OBJECT_VARIABLE).bytes;
    *variable = (struct saved_variable){field_of(saved, VARIABLE_NAME).bytes,
                                        field_of(saved, VARIABLE_TRAINABLE).value != 0};
  } else {
    *variable = (struct saved_variable){
        .is_trainable = is_collected_as_trainable(objects->meta, user->inputs[input].node)};
  }
  free(bound.items);
  return code;
}

static tfp_code read_results(struct arena *arena, tfp_bytes function,
                             struct saved_gradient *gradient, tfp_status *status) {
  tfp_bytes outputs = field_of(function, CONCRETE_OUTPUTS).bytes;
  struct wire_field list = field_of(outputs, STRUCTURE_LIST);
  tfp_bytes items = list.number != 0 ? list.bytes : field_of(outputs, STRUCTURE_TUPLE).bytes;
  /* No item takes less than two bytes. */
  bool *has_result = arena_zeroed(arena, items.size / 2, sizeof *has_result);
  if (has_result == NULL) {
    return status_no_memory(status);
  }
  struct wire wire = wire_open(items);
  for (tfp_bytes item; wire_next_bytes(&wire, SEQUENCE_ITEM, &item);) {
    has_result[gradient->input_count++] = field_of(item, STRUCTURE_NONE).number == 0;
  }
  gradient->has_result = has_result;
  return TFP_OK;
}

static tfp_code read_captures(const struct objects *objects, struct arena *arena,
                              tfp_bytes function, struct saved_gradient *gradient,
                              tfp_status *status) {
  object_list bound = {0};
  tfp_code code = list_bound(objects, function, &bound, status);
  struct saved_capture *captures = arena_zeroed(arena, bound.count, sizeof *captures);
  for (size_t i = 0; captures != NULL && i < bound.count; i++) {
    tfp_bytes tensor = field_of(bound.items[i], OBJECT_CAPTURED_TENSOR).bytes;
    tfp_bytes owner = field_of(tensor, CAPTURED_FUNCTION).bytes;
    struct input_name name = input_name_parse(field_of(tensor, CAPTURED_NAME).bytes);
    captures[i] = (struct saved_capture){arena_string(arena, owner.data, owner.size),
                                         arena_string(arena, name.node.data, name.node.size),
                                         parse_port_index(name.suffix)};
    captures = captures[i].function == NULL || captures[i].node == NULL ? NULL : captures;
  }
  gradient->captures = captures;
  gradient->capture_count = (int32_t)bound.count;
  free(bound.items);
  return captures == NULL ? status_no_memory(status) : code;
}

static tfp_code add_gradient(const struct objects *objects, tfp_bytes registered,
                             struct library *library, tfp_status *status) {
  tfp_bytes name;
  tfp_bytes key;
  struct function *function =
      wire_map_entry(registered, &name, &key) ? function_lookup(library, NULL, name) : NULL;
  if (function == NULL) {
    return TFP_OK;
  }
  struct arena *arena = &function->arena;
  struct saved_gradient *gradient = arena_zeroed(arena, 1, sizeof *gradient);
  const char *kept_key = arena_string(arena, key.data, key.size);
  if (gradient == NULL || kept_key == NULL) {
    return status_no_memory(status);
  }
  gradient->key = kept_key;
  gradient->function = function;
  TRY(read_results(arena, function_named(objects, name), gradient, status));
  TRY(read_captures(objects, arena, function_named(objects, name), gradient, status));
  return library_add_saved_gradient(library, gradient, status);
}

tfp_code objects_add_gradients(const struct meta_graph *meta, struct library *library,
                               tfp_status *status) {
  struct objects objects = {0};
  tfp_code code = TFP_OK;
  struct wire wire = wire_open(field_of(meta->graph_def, GRAPH_LIBRARY).bytes);
  for (tfp_bytes registered;
       code == TFP_OK && wire_next_bytes(&wire, LIBRARY_REGISTERED_GRADIENT, &registered);) {
    code = objects.meta == NULL ? objects_read(&objects, meta, status) : TFP_OK;
    code = code == TFP_OK ? add_gradient(&objects, registered, library, status) : code;
  }
  objects_free(&objects);
  return code;
}
