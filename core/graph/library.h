/* Collections of functions. A library needs no graph, and is safe from any thread. */
#ifndef CORE_GRAPH_LIBRARY_H
#define CORE_GRAPH_LIBRARY_H

#include "graph/function.h"
#include "graph/wire.h"

struct function {
  struct library *library;
  const char *name;
  tfp_bytes proto;        /* the FunctionDef */
  struct buffer *storage; /* holds `proto`; NULL if the arena does */
  bool is_trusted;        /* as its nodes are */

  pthread_mutex_t lock; /* guards the rest */
  const char *gradient; /* a function's name, or NULL */
  struct arena arena;
  tfp_attrs signature_attrs;
  const struct op_def *signature;
  /* With the signature, if it has many results and none is a list: a name -> its arg_def. */
  struct map results;
  struct map instances;
};

/* A tensor in a function's body. */
struct saved_capture {
  const char *function;
  const char *node;
  int32_t index;
};

/* What a SavedModel says of a gradient that was written in Python. */
struct saved_gradient {
  const char *key; /* by which a node asks for it */
  /* It takes a gradient for each of the node's outputs, and then the captures. */
  struct function *function;
  int32_t input_count;
  const bool *has_result; /* for each of the node's inputs */
  int32_t capture_count;
  const struct saved_capture *captures;
};

/* Functions that join a library all together or not at all. Zero is empty. */
struct function_batch {
  ARRAY_OF(struct function *) functions;
  struct map by_name;
  /* For functions that the library has already. Each name is in its function's arena. */
  ARRAY_OF(struct late_gradient {
    struct function *function;
    const char *name;
  })
  late_gradients;
  bool is_trusted; /* for those that are added next */
};

/* NULL if memory ran out. */
struct library *library_create(void);
/* Accepts NULL. */
void library_destroy(struct library *library);

/* Adds to what the constants of the library and its graph have expanded to, and returns the sum. */
uint64_t library_add_expansion(struct library *library, uint64_t bytes);
size_t library_count(struct library *library);
/* In the order in which they were added. */
struct function *library_at(struct library *library, size_t index);
/* Its memory stays until the library goes. INVALID_ARGUMENT if there is none of that name. */
tfp_code library_remove(struct library *library, const char *name, tfp_status *status);
/* Adds a copy of a FunctionDef that the core made, at any time. It is found by its name, but
 * neither counted nor encoded. */
tfp_code library_add_derived(struct library *library, tfp_bytes proto, tfp_status *status);
/* The gradient must last as long as the library. */
tfp_code library_add_saved_gradient(struct library *library, const struct saved_gradient *gradient,
                                    tfp_status *status);
/* NULL if there is none. */
const struct saved_gradient *library_saved_gradient(struct library *library, tfp_bytes key);
/* Appends the fields of a FunctionDefLibrary. */
void library_encode(struct library *library, struct text *out);

/* From the first addition to a batch until it is committed, nobody else may add to the library.
 *
 * Adds a FunctionDef, undecoded: as a slice of `storage`, or as a copy if that is NULL. One that
 * is there already is skipped; another of the same name is INVALID_ARGUMENT. */
tfp_code batch_add(struct function_batch *batch, struct library *library, tfp_bytes proto,
                   struct buffer *storage, tfp_status *status);
/* The same for each function of a GraphDef, with its gradient. */
tfp_code batch_add_graph_def(struct function_batch *batch, struct library *library,
                             tfp_bytes graph_def, struct buffer *storage, tfp_status *status);
/* Moves all of the functions, or fails and moves none. */
tfp_code batch_commit(struct function_batch *batch, struct library *library, tfp_status *status);
void batch_free(struct function_batch *batch);

/* Either place may be NULL. NULL if neither has the function. */
struct function *function_lookup(struct library *library, const struct function_batch *batch,
                                 tfp_bytes name);
/* The name of its gradient function, or NULL. */
const char *function_gradient(struct function *function);
/* INVALID_ARGUMENT if it has another gradient already. */
tfp_code function_set_gradient(struct function *function, tfp_bytes gradient, tfp_status *status);
/* Frees what function_instantiate made. */
void function_drop_instances(struct function *function);

/* The name in a FunctionDef. INVALID_ARGUMENT if it has none. */
tfp_code function_def_name(tfp_bytes proto, tfp_bytes *name, tfp_status *status);
/* A hash that does not depend on the order of nodes and of map entries. */
uint64_t function_def_fingerprint(tfp_bytes proto);

#endif
