/* What a SavedModel says about training: its object graph, or TensorFlow 1's collections. Whatever
 * is absent or malformed there counts as not said. */
#ifndef CORE_MODEL_OBJECTS_H
#define CORE_MODEL_OBJECTS_H

#include "graph/graph.h"
#include "model/meta_graph.h"

/* Zero is empty; objects_free ends it. */
struct objects {
  const struct meta_graph *meta;
  ARRAY_OF(tfp_bytes) nodes; /* SavedObjects */
  struct map functions;      /* a name -> tfp_bytes, its SavedConcreteFunction */
  struct arena arena;
};

tfp_code objects_read(struct objects *objects, const struct meta_graph *meta, tfp_status *status);
void objects_free(struct objects *objects);

struct saved_variable {
  tfp_bytes name; /* empty if it is not said */
  bool is_trainable;
};

/* Of the variable that is an input of `user`. */
tfp_code objects_describe_variable(struct objects *objects, const struct node *user, int32_t input,
                                   struct saved_variable *variable, tfp_status *status);

/* Tells the library of the gradients that were saved from tf.custom_gradient. */
tfp_code objects_add_gradients(const struct meta_graph *meta, struct library *library,
                               tfp_status *status);

#endif
