/* The ops that make or name a table. */
#include "lookup/table.h"

#include <stdlib.h>

/* The shared_name by which TensorFlow asks for a resource that nothing else can name. */
static const char anonymous_name[] = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

static void destroy_table(void *payload) {
  struct table *table = payload;
  store_clear(&table->store);
  host->tensor->release(table->empty_key);
  host->tensor->release(table->deleted_key);
  pthread_rwlock_destroy(&table->lock);
  free(table);
}

static const tfp_object_type table_type = {TFP_OBJECT_TYPE_SIZE, "lookup table", destroy_table};

static enum table_kind kind_of(const tfp_call *call) {
  if (attr_of(call->attrs, "max_load_factor") != NULL) {
    return TABLE_DENSE;
  }
  return strstr(call->op, "Mutable") != NULL ? TABLE_MUTABLE : TABLE_FIXED;
}

static tfp_shape value_shape_of(const tfp_call *call) {
  const tfp_attr *attr = attr_of(call->attrs, "value_shape");
  return attr == NULL ? (tfp_shape){0} : attr->shapes[0];
}

static tfp_code configure(tfp_call *call, struct table *table) {
  enum { WIDEST_VALUE = INT32_MAX };
  table->kind = kind_of(call);
  tfp_shape shape = value_shape_of(call);
  bool needs_vector = table->kind == TABLE_MUTABLE && attr_of(call->attrs, "value_shape") != NULL;
  int64_t width = shape.rank == 1 ? shape.dims[0] : 1;
  if ((shape.rank != 1 && (needs_vector || shape.rank != 0)) || width < 0 || width > WIDEST_VALUE) {
    return INVALID(call, "value_shape must be a %svector, but is %s",
                   needs_vector ? "" : "scalar or a ", dims_text(shape.rank, shape.dims).text);
  }
  table->value_rank = shape.rank;
  table->value = row_type_of((tfp_dtype)attr_int(call->attrs, "value_dtype"), width);
  table->key = row_type_of((tfp_dtype)attr_int(call->attrs, "key_dtype"), 1);
  TRY(table->kind == TABLE_DENSE ? dense_configure(call, table) : TFP_OK);
  table->store = empty_store(table);
  table->is_initialized = table->kind != TABLE_FIXED;
  return TFP_OK;
}

static tfp_code make_table(void *context, tfp_object **object, tfp_status *status) {
  tfp_call *call = context;
  struct table *table = calloc(1, sizeof *table);
  if (table == NULL) {
    return no_memory(status);
  }
  pthread_rwlock_init(&table->lock, NULL);
  tfp_code code = configure(call, table);
  if (code != TFP_OK) {
    destroy_table(table);
    return code;
  }
  *object = host->tensor->object_create(&table_type, table);
  return *object == NULL ? no_memory(status) : TFP_OK;
}

static tfp_code refuse_to_make(void *context, tfp_object **object, tfp_status *status) {
  (void)object;
  const tfp_bytes *name = context;
  return FAIL(status, TFP_NOT_FOUND, "there is no table named '%.*s'", SHOWN(*name));
}

static tfp_bytes session_key(struct buffer *key, tfp_bytes container, tfp_bytes name) {
  buffer_add_text(key, "lookup/");
  buffer_append(key, &container.size, sizeof container.size);
  buffer_add(key, container);
  buffer_add(key, name);
  return buffer_bytes(key);
}

struct names {
  bool is_anonymous;
  tfp_bytes container;
  tfp_bytes name;
  tfp_bytes key;
};

/* A table without a shared name belongs to its node. Eager calls have no node, and differ only in
 * their attributes. */
static tfp_bytes private_name(struct buffer *name, const tfp_call *call) {
  tfp_shape shape = value_shape_of(call);
  buffer_format(name, "_%s_%" PRId64 "_%" PRId64 "_%s_%s", call->op,
                attr_int(call->attrs, "key_dtype"), attr_int(call->attrs, "value_dtype"),
                dims_text(shape.rank, shape.dims).text, host->call->node_name(call));
  return buffer_bytes(name);
}

static tfp_code create_named(tfp_call *call) {
  struct names *names = call_zeroed(call, sizeof *names);
  if (names == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  call->state = names;
  names->container = attr_bytes(call->attrs, "container");
  if (names->container.size == 0) {
    names->container = bytes_of("localhost");
  }
  names->name = attr_bytes(call->attrs, "shared_name");
  if (bytes_start_with(names->name, "_")) {
    return INVALID(call, "shared_name '%s' must not start with an underscore", names->name.data);
  }
  names->is_anonymous =
      call->outputs[0]->dtype == TFP_RESOURCE && bytes_equal(names->name, bytes_of(anonymous_name));
  struct buffer name = {call};
  if (names->name.size == 0 && attr_int(call->attrs, "use_node_name_sharing") != 0) {
    buffer_add_text(&name, host->call->node_name(call));
    names->name = buffer_bytes(&name);
  } else if (names->name.size == 0) {
    names->name = private_name(&name, call);
  }
  struct buffer key = {call};
  names->key = session_key(&key, names->container, names->name);
  TRY(buffer_check(&name));
  return buffer_check(&key);
}

static tfp_code output_handle(tfp_call *call, const struct names *names, tfp_object *object) {
  const struct table *table = host->tensor->object_payload(object, table_type.name);
  if (table->key.dtype != attr_int(call->attrs, "key_dtype") ||
      table->value.dtype != attr_int(call->attrs, "value_dtype")) {
    return INVALID(call, "table '%.*s' exists already, and maps %s to %s", SHOWN(names->name),
                   host->tensor->dtype_name(table->key.dtype),
                   host->tensor->dtype_name(table->value.dtype));
  }
  const tfp_tensor *handle = call->outputs[0];
  if (handle->dtype == TFP_RESOURCE) {
    return host->tensor->copy_elements(TFP_RESOURCE, handle->data, &object, 1, call->status);
  }
  TRY(string_set(call, handle, 0, names->container));
  return string_set(call, handle, 1, names->name);
}

static tfp_code run_handle(tfp_call *call) {
  static const struct names none = {.is_anonymous = true};
  const struct names *names = call->state == NULL ? &none : call->state;
  tfp_object *object = NULL;
  TRY(names->is_anonymous ? make_table(call, &object, call->status)
                          : host->call->shared_object(call, TFP_SCOPE_SESSION, names->key,
                                                      make_table, call, &object));
  tfp_code code = output_handle(call, names, object);
  host->tensor->object_unref(object);
  return code;
}

/* The session keeps a named table for as long as it lives. */
static tfp_code named_object(tfp_call *call, tfp_object **object) {
  tfp_bytes name = string_at(call->inputs[0], 1);
  struct buffer buffer = {call};
  tfp_bytes key = session_key(&buffer, string_at(call->inputs[0], 0), name);
  TRY(buffer_check(&buffer));
  TRY(host->call->shared_object(call, TFP_SCOPE_SESSION, key, refuse_to_make, &name, object));
  host->tensor->object_unref(*object);
  return TFP_OK;
}

tfp_code table_of_input(tfp_call *call, struct table **table) {
  tfp_object *object = NULL;
  if (call->inputs[0]->dtype == TFP_STRING) {
    TRY(named_object(call, &object));
  } else {
    object = *(tfp_object **)call->inputs[0]->data;
  }
  *table = host->tensor->object_payload(object, table_type.name);
  return *table == NULL ? INVALID(call, "table_handle is not a lookup table") : TFP_OK;
}

tfp_code infer_handle_input(tfp_call *call) {
  const tfp_tensor *handle = call->inputs[0];
  if (handle->dtype == TFP_RESOURCE) {
    return expect_rank(call, 0, "table_handle", 0, 0);
  }
  if (handle->count != 2 && handle->count != TFP_UNKNOWN_SIZE) {
    return INVALID(call, "table_handle must be a container and a name, but has shape %s",
                   shape_text(handle).text);
  }
  return TFP_OK;
}

/* The handle's content is one value, where keys are known to be scalars. */
static tfp_code infer_handle(tfp_call *call) {
  if (call->outputs[0]->dtype == TFP_STRING) {
    return set_vector_shape(call, 0, 2);
  }
  TRY(infer_scalars(call));
  if (call->input_count > 0 && call->inputs[0]->rank != 0) {
    return TFP_OK;
  }
  tfp_shape shape = value_shape_of(call);
  return host->call->set_content(call, 0, (tfp_dtype)attr_int(call->attrs, "value_dtype"),
                                 shape.rank, shape.dims);
}

#define NAMING                                                                                     \
  "container: string = ''; shared_name: string = ''; use_node_name_sharing: bool = false; "
#define SCALARS "key_dtype: type; value_dtype: type"
#define VECTORS SCALARS "; value_shape: shape = {}"
#define DENSE VECTORS "; initial_num_buckets: int = 131072; max_load_factor: float = 0.8"
#define MARKERS "empty_key: key_dtype; deleted_key: key_dtype"
#define OLD_HANDLE "table_handle: Ref(string)"
#define HANDLE "table_handle: resource"

#define ANONYMOUS                                                                                  \
  .op.flags = TABLE_READS, .op.infer = infer_handle, .kernel.type_attr = "key_dtype",              \
  .kernel.types = INDEX_TYPES | TYPE(STRING), .kernel.run = run_handle
#define NAMED ANONYMOUS, .kernel.create = create_named

static const struct cpu_op rows[] = {
    {CPU_OP("HashTable", NULL, OLD_HANDLE, NAMING SCALARS), NAMED},
    {CPU_OP("HashTableV2", NULL, HANDLE, NAMING SCALARS), NAMED},
    {CPU_OP("AnonymousHashTable", NULL, HANDLE, SCALARS), ANONYMOUS},
    {CPU_OP("MutableHashTable", NULL, OLD_HANDLE, NAMING SCALARS), NAMED},
    {CPU_OP("MutableHashTableV2", NULL, HANDLE, NAMING SCALARS), NAMED},
    {CPU_OP("AnonymousMutableHashTable", NULL, HANDLE, SCALARS), ANONYMOUS},
    {CPU_OP("MutableHashTableOfTensors", NULL, OLD_HANDLE, NAMING VECTORS), NAMED},
    {CPU_OP("MutableHashTableOfTensorsV2", NULL, HANDLE, NAMING VECTORS), NAMED},
    {CPU_OP("AnonymousMutableHashTableOfTensors", NULL, HANDLE, VECTORS), ANONYMOUS},
    {CPU_OP("MutableDenseHashTable", "empty_key: key_dtype", OLD_HANDLE, NAMING DENSE), NAMED},
    {CPU_OP("MutableDenseHashTableV2", MARKERS, HANDLE, NAMING DENSE), NAMED},
    {CPU_OP("AnonymousMutableDenseHashTable", MARKERS, HANDLE, DENSE), ANONYMOUS},
};

const struct op_rows handle_rows = {rows, COUNT_OF(rows)};
