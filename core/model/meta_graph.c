#include "model/meta_graph.h"

#include "graph/shape_proto.h"
#include "model/frozen.h"
#include "model/model_file.h"
#include "tensor/dtype.h"

#include <stdlib.h>

enum { META_GRAPH = 2, META_SAVER = 3, META_COLLECTION = 4, META_SIGNATURE = 5, META_ASSET = 6 };
enum { META_INFO = 1, INFO_OP_LIST = 2 };
enum { SAVER_PATH_TENSOR = 1, SAVER_SAVE_TENSOR = 2, SAVER_RESTORE_OP = 3 };
enum { SIGNATURE_INPUT = 1, SIGNATURE_OUTPUT = 2, SIGNATURE_METHOD = 3 };
enum { PORT_TENSOR = 1, PORT_DTYPE = 2, PORT_SHAPE = 3 };
enum { ASSET_PORT = 1, ASSET_FILE = 2 };
enum {
  COLLECTION_NODES = 1,
  COLLECTION_BYTES = 2,
  COLLECTION_MESSAGES = 5,
  COLLECTION_ITEM = 1,
  ANY_VALUE = 2
};

#define INIT_OP_SIGNATURE "__saved_model_init_op"

/* The last field of that number, as protobuf has it; empty if there is none. */
static tfp_code get_bytes(tfp_bytes message, uint32_t number, tfp_bytes *value,
                          tfp_status *status) {
  *value = bytes_of("");
  struct wire wire = wire_open(message);
  for (tfp_bytes field; wire_next_bytes(&wire, number, &field);) {
    *value = field;
  }
  return wire_check(&wire, "MetaGraphDef", status);
}

static tfp_code keep_string(struct meta_graph *meta, tfp_bytes bytes, const char **string,
                            tfp_status *status) {
  *string = arena_string(&meta->arena, bytes.size > 0 ? bytes.data : "", bytes.size);
  return *string == NULL ? status_no_memory(status) : TFP_OK;
}

static tfp_code get_string(struct meta_graph *meta, tfp_bytes message, uint32_t number,
                           const char **string, tfp_status *status) {
  tfp_bytes bytes;
  TRY(get_bytes(message, number, &bytes, status));
  return keep_string(meta, bytes, string, status);
}

static tfp_code split_entry(tfp_bytes entry, tfp_bytes *key, tfp_bytes *value, tfp_status *status) {
  if (!wire_map_entry(entry, key, value)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a map's entry is malformed");
  }
  return TFP_OK;
}

static size_t count_fields(tfp_bytes message, uint32_t number) {
  size_t count = 0;
  struct wire wire = wire_open(message);
  for (tfp_bytes field; wire_next_bytes(&wire, number, &field);) {
    count++;
  }
  return count;
}

/* For structs that begin with their name. */
static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void signature_ports_sort(struct signature_ports *ports) {
  qsort(ports->items, ports->count, sizeof *ports->items, compare_names);
}

static tfp_code read_port(struct meta_graph *meta, tfp_bytes entry, struct signature_port *port,
                          tfp_status *status) {
  tfp_bytes name;
  tfp_bytes info;
  TRY(split_entry(entry, &name, &info, status));
  TRY(keep_string(meta, name, &port->name, status));
  TRY(get_string(meta, info, PORT_TENSOR, &port->tensor, status));
  port->shape.rank = TFP_UNKNOWN_SIZE;
  struct wire wire = wire_open(info);
  for (struct wire_field field; wire_next(&wire, &field);) {
    if (field.number == PORT_DTYPE) {
      port->dtype = (tfp_dtype)(field.value % DTYPE_REFERENCE_OFFSET);
    } else if (field.number == PORT_SHAPE) {
      TRY(shape_decode(field.bytes, &meta->arena, &port->shape, status));
    }
  }
  return TFP_OK;
}

static tfp_code read_ports(struct meta_graph *meta, tfp_bytes signature, uint32_t number,
                           struct signature_ports *ports, tfp_status *status) {
  ports->items = arena_zeroed(&meta->arena, count_fields(signature, number), sizeof *ports->items);
  if (ports->items == NULL) {
    return status_no_memory(status);
  }
  struct wire wire = wire_open(signature);
  for (tfp_bytes entry; wire_next_bytes(&wire, number, &entry);) {
    TRY(read_port(meta, entry, &ports->items[ports->count++], status));
  }
  signature_ports_sort(ports);
  return TFP_OK;
}

static tfp_code read_signature(struct meta_graph *meta, tfp_bytes entry, tfp_status *status) {
  tfp_bytes name;
  tfp_bytes proto;
  struct signature signature = {0};
  TRY(split_entry(entry, &name, &proto, status));
  TRY(keep_string(meta, name, &signature.name, status));
  TRY(get_string(meta, proto, SIGNATURE_METHOD, &signature.method, status));
  TRY(read_ports(meta, proto, SIGNATURE_INPUT, &signature.inputs, status));
  TRY(read_ports(meta, proto, SIGNATURE_OUTPUT, &signature.outputs, status));
  if (strcmp(signature.name, INIT_OP_SIGNATURE) != 0) {
    return ARRAY_PUSH(&meta->signatures, signature) ? TFP_OK : status_no_memory(status);
  }
  if (signature.outputs.count != 1) {
    return FAIL(status, TFP_INVALID_ARGUMENT, INIT_OP_SIGNATURE " does not name one op");
  }
  meta->init_op = signature.outputs.items[0].tensor;
  return TFP_OK;
}

static tfp_code read_asset(struct meta_graph *meta, tfp_bytes proto, tfp_status *status) {
  struct asset asset;
  tfp_bytes port;
  TRY(get_bytes(proto, ASSET_PORT, &port, status));
  TRY(get_string(meta, port, PORT_TENSOR, &asset.tensor, status));
  TRY(get_string(meta, proto, ASSET_FILE, &asset.file, status));
  return ARRAY_PUSH(&meta->assets, asset) ? TFP_OK : status_no_memory(status);
}

static tfp_code read_saver(struct meta_graph *meta, tfp_bytes proto, tfp_status *status) {
  TRY(get_string(meta, proto, SAVER_PATH_TENSOR, &meta->restore_path_tensor, status));
  TRY(get_string(meta, proto, SAVER_SAVE_TENSOR, &meta->save_op, status));
  return get_string(meta, proto, SAVER_RESTORE_OP, &meta->restore_op, status);
}

/* Empty if there is no such collection, or if it holds another kind of item. */
static tfp_code find_collection(const struct meta_graph *meta, const char *name, uint32_t kind,
                                tfp_bytes *items, tfp_status *status) {
  *items = bytes_of("");
  struct wire wire = wire_open(meta->bytes);
  for (tfp_bytes entry; wire_next_bytes(&wire, META_COLLECTION, &entry);) {
    tfp_bytes key;
    tfp_bytes collection;
    TRY(split_entry(entry, &key, &collection, status));
    if (bytes_equal(key, bytes_of(name))) {
      return get_bytes(collection, kind, items, status);
    }
  }
  return TFP_OK;
}

tfp_bytes meta_graph_collected_bytes(const struct meta_graph *meta, const char *collection) {
  tfp_bytes items;
  tfp_status ignored = {0};
  find_collection(meta, collection, COLLECTION_BYTES, &items, &ignored);
  status_clear(&ignored);
  return items;
}

static tfp_code read_collected_assets(struct meta_graph *meta, tfp_status *status) {
  tfp_bytes items;
  TRY(find_collection(meta, "saved_model_assets", COLLECTION_MESSAGES, &items, status));
  struct wire wire = wire_open(items);
  for (tfp_bytes any; wire_next_bytes(&wire, COLLECTION_ITEM, &any);) {
    tfp_bytes asset;
    TRY(get_bytes(any, ANY_VALUE, &asset, status));
    TRY(read_asset(meta, asset, status));
  }
  return wire_check(&wire, "CollectionDef", status);
}

static tfp_code read_collected_init_op(struct meta_graph *meta, const char *collection,
                                       tfp_status *status) {
  tfp_bytes items;
  TRY(find_collection(meta, collection, COLLECTION_NODES, &items, status));
  if (items.size == 0) {
    return TFP_OK;
  }
  if (count_fields(items, COLLECTION_ITEM) != 1) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "%s must name one op as its %s; group them and export the model again", meta->uri,
                collection);
  }
  return get_string(meta, items, COLLECTION_ITEM, &meta->init_op, status);
}

static tfp_code read_fields(struct meta_graph *meta, tfp_status *status) {
  tfp_bytes info;
  TRY(get_bytes(meta->bytes, META_INFO, &info, status));
  TRY(get_bytes(info, INFO_OP_LIST, &meta->described_ops, status));
  TRY(get_bytes(meta->bytes, META_GRAPH, &meta->graph_def, status));
  struct wire wire = wire_open(meta->bytes);
  for (struct wire_field field; wire_next(&wire, &field);) {
    if (field.number == META_SAVER) {
      TRY(read_saver(meta, field.bytes, status));
    } else if (field.number == META_SIGNATURE) {
      TRY(read_signature(meta, field.bytes, status));
    } else if (field.number == META_ASSET) {
      TRY(read_asset(meta, field.bytes, status));
    }
  }
  if (meta->signatures.count > 0) {
    qsort(meta->signatures.items, meta->signatures.count, sizeof(struct signature), compare_names);
  }
  /* TensorFlow 1 keeps these in collections. */
  if (meta->assets.count == 0) {
    TRY(read_collected_assets(meta, status));
  }
  static const char *const init_collections[] = {"saved_model_main_op", "legacy_init_op"};
  for (size_t i = 0; meta->init_op == NULL && i < COUNT_OF(init_collections); i++) {
    TRY(read_collected_init_op(meta, init_collections[i], status));
  }
  return TFP_OK;
}

tfp_code meta_graph_damaged(const struct meta_graph *meta, tfp_status *status) {
  if (status->code != TFP_INVALID_ARGUMENT) {
    return status->code;
  }
  return FAIL(status, TFP_DATA_LOSS, "%s is damaged (%s); copy or export the model again",
              meta->uri, status_message(status));
}

tfp_code meta_graph_read(struct meta_graph *meta, const struct model_request *request,
                         tfp_status *status) {
  TRY(origin_find(request->uri, request->checksums, &meta->arena, &meta->origin, status));
  if (meta->origin.is_file && request->may_be_frozen &&
      !uri_ends_with(meta->origin.uri, "saved_model.pb")) {
    return frozen_read(meta, status);
  }
  TRY(model_file_read(meta, meta->origin.uri, status));
  if (model_file_select(meta, request->tags, status) != TFP_OK ||
      read_fields(meta, status) != TFP_OK) {
    return meta_graph_damaged(meta, status);
  }
  return TFP_OK;
}

void meta_graph_free(struct meta_graph *meta) {
  free(meta->signatures.items);
  free(meta->assets.items);
  buffer_unref(meta->file);
  memory_folder_remove(&meta->origin.checked);
  arena_free(&meta->arena);
  *meta = (struct meta_graph){0};
}

static bool add_root(root_list *roots, const char *name) {
  return name == NULL || name[0] == '\0' || ARRAY_PUSH(roots, name);
}

tfp_code meta_graph_roots(const struct meta_graph *meta, unsigned kinds, root_list *roots,
                          tfp_status *status) {
  bool added = true;
  if ((kinds & ROOTS_OF_LOADING) != 0) {
    added = add_root(roots, meta->restore_op) && add_root(roots, meta->init_op);
  }
  for (size_t i = 0; (kinds & ROOTS_OF_SIGNATURES) != 0 && i < meta->signatures.count; i++) {
    const struct signature_ports *outputs = &meta->signatures.items[i].outputs;
    for (size_t k = 0; added && k < outputs->count; k++) {
      added = add_root(roots, outputs->items[k].tensor);
    }
  }
  return added ? TFP_OK : status_no_memory(status);
}
