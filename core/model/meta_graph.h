/* What a SavedModel's saved_model.pb says about one of its graphs. Reading it needs no op. */
#ifndef CORE_MODEL_META_GRAPH_H
#define CORE_MODEL_META_GRAPH_H

#include "base/arena.h"
#include "base/array.h"
#include "model/origin.h"
#include "tensor/buffer.h"

/* An input or output of a signature. */
struct signature_port {
  const char *name;
  const char *tensor; /* "node:index" in the graph; "" if it is sparse or composite */
  tfp_dtype dtype;
  tfp_shape shape;
};

/* Sorted by name. */
struct signature_ports {
  struct signature_port *items;
  size_t count;
};

void signature_ports_sort(struct signature_ports *ports);

struct signature {
  const char *name;
  const char *method;
  struct signature_ports inputs;
  struct signature_ports outputs;
};

/* A file under assets/ whose path is fed to `tensor` while the model loads. */
struct asset {
  const char *tensor;
  const char *file;
};

/* Zero is empty. */
struct meta_graph {
  struct arena arena;
  struct origin origin;
  bool is_frozen; /* it is a bare GraphDef, and `uri` names that */
  const char *folder;
  const char *uri;     /* of saved_model.pb */
  struct buffer *file; /* which `bytes` and `graph_def` are slices of */
  tfp_bytes bytes;
  tfp_bytes graph_def;
  tfp_bytes described_ops;               /* an OpList */
  const char *tags;                      /* joined by commas */
  ARRAY_OF(struct signature) signatures; /* sorted by name; the init op's is left out */
  ARRAY_OF(struct asset) assets;
  /* Each is NULL if the model has none. */
  const char *restore_op;
  const char *save_op;
  const char *restore_path_tensor; /* which the save op takes too */
  const char *init_op;
};

struct tag_set {
  const char *const *tags;
  size_t count;
};

struct model_request {
  const char *uri; /* as for origin_find, like the next */
  const char *checksums;
  const struct tag_set *tags;
  bool may_be_frozen;
};

/* Reads the graph that has just these tags. With `tags` NULL: the only graph, or else the one
 * tagged "serve". NOT_FOUND if there is no such model or graph; OUT_OF_RANGE, as in TensorFlow, if
 * the file is truncated; DATA_LOSS if it is damaged. Free `meta` after a failure too. */
tfp_code meta_graph_read(struct meta_graph *meta, const struct model_request *request,
                         tfp_status *status);
void meta_graph_free(struct meta_graph *meta);

/* Turns an INVALID_ARGUMENT about the file's bytes into DATA_LOSS with the remedy. Returns the
 * status's code. */
tfp_code meta_graph_damaged(const struct meta_graph *meta, tfp_status *status);

/* A collection's BytesList; empty if there is none. */
tfp_bytes meta_graph_collected_bytes(const struct meta_graph *meta, const char *collection);

enum root_kinds { ROOTS_OF_SIGNATURES = 1, ROOTS_OF_LOADING = 2 };

/* Names of nodes and tensors; free(items) ends it. */
typedef ARRAY_OF(const char *) root_list;
/* Appends the outputs of the signatures, the ops that loading runs, or both. */
tfp_code meta_graph_roots(const struct meta_graph *meta, unsigned kinds, root_list *roots,
                          tfp_status *status);

#endif
