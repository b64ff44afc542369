#include "graph/library.h"

#include "base/forks.h"
#include "graph/fields.h"

#include <stdlib.h>

struct library {
  pthread_mutex_t lock;
  struct function_batch all;
  struct function_batch removed; /* which nodes and plans may still point to */
  struct function_batch derived;
  struct map saved_gradients;
  uint64_t expansion;
};

struct library *library_create(void) {
  struct library *library = calloc(1, sizeof *library);
  if (library != NULL) {
    pthread_mutex_init(&library->lock, NULL);
  }
  return library;
}

void library_destroy(struct library *library) {
  if (library != NULL) {
    batch_free(&library->all);
    batch_free(&library->removed);
    batch_free(&library->derived);
    map_free(&library->saved_gradients);
    pthread_mutex_destroy(&library->lock);
    free(library);
  }
}

uint64_t library_add_expansion(struct library *library, uint64_t bytes) {
  if (library == NULL) {
    return bytes;
  }
  mutex_lock(&library->lock);
  uint64_t sum = library->expansion += bytes;
  mutex_unlock(&library->lock);
  return sum;
}

size_t library_count(struct library *library) {
  mutex_lock(&library->lock);
  size_t count = library->all.functions.count;
  mutex_unlock(&library->lock);
  return count;
}

struct function *library_at(struct library *library, size_t index) {
  mutex_lock(&library->lock);
  struct function *function = library->all.functions.items[index];
  mutex_unlock(&library->lock);
  return function;
}

struct function *function_lookup(struct library *library, const struct function_batch *batch,
                                 tfp_bytes name) {
  struct function *function =
      batch == NULL ? NULL : map_find(&batch->by_name, name.data, name.size);
  if (function == NULL && library != NULL) {
    mutex_lock(&library->lock);
    function = map_find(&library->all.by_name, name.data, name.size);
    function =
        function != NULL ? function : map_find(&library->derived.by_name, name.data, name.size);
    mutex_unlock(&library->lock);
  }
  return function;
}

struct function *library_find(struct library *library, const char *name) {
  return function_lookup(library, NULL, bytes_of(name));
}

static tfp_code retire(struct library *library, const char *name, tfp_status *status) {
  struct function_batch *all = &library->all;
  struct function *function = map_find(&all->by_name, name, strlen(name));
  if (function == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "there is no function '%s' to remove", name);
  }
  if (!ARRAY_PUSH(&library->removed.functions, function)) {
    return status_no_memory(status);
  }
  map_remove(&all->by_name, name, strlen(name));
  size_t kept = 0;
  for (size_t i = 0; i < all->functions.count; i++) {
    all->functions.items[kept] = all->functions.items[i];
    kept += all->functions.items[i] != function;
  }
  all->functions.count = kept;
  return TFP_OK;
}

tfp_code library_remove(struct library *library, const char *name, tfp_status *status) {
  mutex_lock(&library->lock);
  tfp_code code = retire(library, name, status);
  mutex_unlock(&library->lock);
  return code;
}

void library_encode(struct library *library, struct text *out) {
  for (size_t i = 0, count = library_count(library); i < count; i++) {
    struct function *function = library_at(library, i);
    wire_put_bytes(out, LIBRARY_FUNCTION, function->proto);
    mutex_lock(&function->lock);
    if (function->gradient != NULL) {
      size_t mark = wire_begin(out, LIBRARY_GRADIENT);
      wire_put_string(out, GRADIENT_FUNCTION_NAME, function->name);
      wire_put_string(out, GRADIENT_NAME, function->gradient);
      wire_end(out, mark);
    }
    mutex_unlock(&function->lock);
  }
}

tfp_code function_def_name(tfp_bytes proto, tfp_bytes *name, tfp_status *status) {
  tfp_bytes signature = {"", 0};
  *name = signature;
  struct wire outer = wire_open(proto);
  wire_next_bytes(&outer, FUNCTION_SIGNATURE, &signature);
  TRY(wire_check(&outer, "FunctionDef", status));
  struct wire inner = wire_open(signature);
  wire_next_bytes(&inner, OP_DEF_NAME, name);
  if (name->size == 0 || memchr(name->data, '\0', name->size) != NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a function has no valid name");
  }
  return TFP_OK;
}

static uint64_t hash_field(const struct wire_field *field, uint64_t seed) {
  return hash_bytes(field->bytes.data, field->bytes.size, seed + field->number) + field->value;
}

static uint64_t node_fingerprint(tfp_bytes node_def) {
  uint64_t in_order = 0;
  uint64_t attrs = 0;
  struct wire wire = wire_open(node_def);
  for (struct wire_field field; wire_next(&wire, &field);) {
    if (field.number == NODE_ATTR) {
      attrs += hash_field(&field, 0);
    } else if (field.number < NODE_ATTR) {
      in_order = hash_field(&field, in_order);
    }
  }
  return hash_bytes(&attrs, sizeof attrs, in_order);
}

uint64_t function_def_fingerprint(tfp_bytes proto) {
  uint64_t sum = 0;
  struct wire wire = wire_open(proto);
  for (struct wire_field field; wire_next(&wire, &field);) {
    if (field.number == FUNCTION_NODE) {
      sum += node_fingerprint(field.bytes);
    } else if (field.number <= FUNCTION_CONTROL_RET) {
      sum += hash_field(&field, 0);
    }
  }
  return sum;
}

static void function_destroy(struct function *function) {
  function_drop_instances(function);
  map_free(&function->results);
  attrs_free(&function->signature_attrs);
  arena_free(&function->arena);
  buffer_unref(function->storage);
  pthread_mutex_destroy(&function->lock);
  free(function);
}

tfp_code batch_add(struct function_batch *batch, struct library *library, tfp_bytes proto,
                   struct buffer *storage, tfp_status *status) {
  tfp_bytes name;
  TRY(function_def_name(proto, &name, status));
  struct function *function = function_lookup(library, batch, name);
  if (function != NULL) {
    if (function_def_fingerprint(function->proto) == function_def_fingerprint(proto)) {
      return TFP_OK;
    }
    return FAIL(status, TFP_INVALID_ARGUMENT, "a different function is named '%.*s' already",
                BYTES_ARGS(name));
  }
  function = calloc(1, sizeof *function);
  if (function == NULL) {
    return status_no_memory(status);
  }
  pthread_mutex_init(&function->lock, NULL);
  function->library = library;
  function->is_trusted = batch->is_trusted;
  function->signature_attrs.arena = &function->arena;
  function->name = arena_string(&function->arena, name.data, name.size);
  function->proto = proto;
  if (storage != NULL) {
    function->storage = buffer_ref(storage);
  } else {
    function->proto.data = arena_copy(&function->arena, proto.data, proto.size);
  }
  if (function->name == NULL || function->proto.data == NULL || !map_reserve(&batch->by_name, 1) ||
      !ARRAY_PUSH(&batch->functions, function)) {
    function_destroy(function);
    return status_no_memory(status);
  }
  map_put(&batch->by_name, function->name, name.size, function);
  return TFP_OK;
}

tfp_code library_add_derived(struct library *library, tfp_bytes proto, tfp_status *status) {
  struct function_batch *derived = &library->derived;
  mutex_lock(&library->lock);
  size_t count = derived->functions.count;
  tfp_code code = batch_add(derived, NULL, proto, NULL, status);
  if (derived->functions.count > count) {
    derived->functions.items[count]->library = library;
  }
  mutex_unlock(&library->lock);
  return code;
}

tfp_code library_add_saved_gradient(struct library *library, const struct saved_gradient *gradient,
                                    tfp_status *status) {
  mutex_lock(&library->lock);
  bool added =
      map_put(&library->saved_gradients, gradient->key, strlen(gradient->key), (void *)gradient);
  mutex_unlock(&library->lock);
  return added ? TFP_OK : status_no_memory(status);
}

const struct saved_gradient *library_saved_gradient(struct library *library, tfp_bytes key) {
  mutex_lock(&library->lock);
  const struct saved_gradient *gradient = map_find(&library->saved_gradients, key.data, key.size);
  mutex_unlock(&library->lock);
  return gradient;
}

const char *function_gradient(struct function *function) {
  mutex_lock(&function->lock);
  const char *gradient = function->gradient;
  mutex_unlock(&function->lock);
  return gradient;
}

static tfp_code check_gradient(const struct function *function, const char *present,
                               tfp_bytes gradient, tfp_status *status) {
  if (present == NULL) {
    return status_no_memory(status);
  }
  return bytes_equal(bytes_of(present), gradient)
             ? TFP_OK
             : FAIL(status, TFP_INVALID_ARGUMENT, "function '%s' has the gradient '%s' already",
                    function->name, present);
}

tfp_code function_set_gradient(struct function *function, tfp_bytes gradient, tfp_status *status) {
  mutex_lock(&function->lock);
  if (function->gradient == NULL) {
    function->gradient = arena_string(&function->arena, gradient.data, gradient.size);
  }
  const char *present = function->gradient;
  mutex_unlock(&function->lock);
  return check_gradient(function, present, gradient, status);
}

static tfp_code add_late_gradient(struct function_batch *batch, struct function *function,
                                  tfp_bytes gradient, tfp_status *status) {
  mutex_lock(&function->lock);
  struct late_gradient late = {function, function->gradient};
  if (late.name == NULL) {
    late.name = arena_string(&function->arena, gradient.data, gradient.size);
  }
  mutex_unlock(&function->lock);
  TRY(check_gradient(function, late.name, gradient, status));
  return ARRAY_PUSH(&batch->late_gradients, late) ? TFP_OK : status_no_memory(status);
}

static void commit_late_gradients(struct function_batch *batch) {
  for (size_t i = 0; i < batch->late_gradients.count; i++) {
    struct late_gradient late = batch->late_gradients.items[i];
    mutex_lock(&late.function->lock);
    if (late.function->gradient == NULL) {
      late.function->gradient = late.name;
    }
    mutex_unlock(&late.function->lock);
  }
  batch->late_gradients.count = 0;
}

static tfp_code add_library(struct function_batch *batch, struct library *library, tfp_bytes proto,
                            struct buffer *storage, tfp_status *status) {
  struct wire wire = wire_open(proto);
  for (tfp_bytes function; wire_next_bytes(&wire, LIBRARY_FUNCTION, &function);) {
    TRY(batch_add(batch, library, function, storage, status));
  }
  TRY(wire_check(&wire, "FunctionDefLibrary", status));
  wire = wire_open(proto);
  for (tfp_bytes pair; wire_next_bytes(&wire, LIBRARY_GRADIENT, &pair);) {
    tfp_bytes name;
    tfp_bytes gradient;
    if (!wire_map_entry(pair, &name, &gradient)) {
      return wire_malformed("GradientDef", status);
    }
    struct function *added = function_lookup(NULL, batch, name);
    struct function *known = function_lookup(library, NULL, name);
    if (added != NULL) {
      TRY(function_set_gradient(added, gradient, status));
    } else if (known != NULL) {
      TRY(add_late_gradient(batch, known, gradient, status));
    }
  }
  return TFP_OK;
}

tfp_code batch_add_graph_def(struct function_batch *batch, struct library *library,
                             tfp_bytes graph_def, struct buffer *storage, tfp_status *status) {
  struct wire wire = wire_open(graph_def);
  for (tfp_bytes proto; wire_next_bytes(&wire, GRAPH_LIBRARY, &proto);) {
    /* A few functions should not keep a file full of decoded constants in memory. */
    bool worth_sharing = storage != NULL && proto.size >= storage->size / 4;
    TRY(add_library(batch, library, proto, worth_sharing ? storage : NULL, status));
  }
  return wire_check(&wire, "GraphDef", status);
}

tfp_code batch_commit(struct function_batch *batch, struct library *library, tfp_status *status) {
  struct function_batch *all = &library->all;
  mutex_lock(&library->lock);
  bool has_room =
      map_reserve(&all->by_name, batch->functions.count) &&
      array_reserve(&all->functions.items, &all->functions.capacity,
                    all->functions.count + batch->functions.count, sizeof *all->functions.items);
  for (size_t i = 0; has_room && i < batch->functions.count; i++) {
    struct function *function = batch->functions.items[i];
    all->functions.items[all->functions.count++] = function;
    map_put(&all->by_name, function->name, strlen(function->name), function);
  }
  mutex_unlock(&library->lock);
  if (!has_room) {
    return status_no_memory(status);
  }
  commit_late_gradients(batch);
  batch->functions.count = 0;
  map_free(&batch->by_name);
  return TFP_OK;
}

void batch_free(struct function_batch *batch) {
  for (size_t i = 0; i < batch->functions.count; i++) {
    function_destroy(batch->functions.items[i]);
  }
  free(batch->functions.items);
  free(batch->late_gradients.items);
  map_free(&batch->by_name);
}
