/* Gradients that a SavedModel brings, from tf.custom_gradient. Such a function marks an IdentityN
 * of its results and its inputs, and its gradient is a function that captures tensors around that
 * node. A replay makes those further inputs of the node. */
#ifndef CORE_AUTODIFF_SAVED_GRADIENT_H
#define CORE_AUTODIFF_SAVED_GRADIENT_H

#include "autodiff/replay.h"
#include "graph/library.h"

/* The gradient of a node in the fragment, and the ports that it captures, from the builder. NULL if
 * there is none, or those are not all among the fragment's earlier nodes. */
const struct saved_gradient *saved_gradient_find(struct replay replay,
                                                 const struct fragment *fragment,
                                                 const struct node *node, struct port **captures);

/* In place of replay_op. `inputs` ends with the captured terms. */
tfp_term **saved_gradient_replay(struct replay replay, const struct saved_gradient *gradient,
                                 const struct node *node, tfp_term *const *inputs);

/* For a node that a replay added to a graph; NULL for any other. */
const tfp_gradient *saved_gradient_table(struct library *library, const struct node *node);

#endif
