/* Making a session from a SavedModel. */
#ifndef CORE_MODEL_SAVED_MODEL_H
#define CORE_MODEL_SAVED_MODEL_H

#include "exec/session.h"
#include "model/meta_graph.h"

#define CHECKPOINT_PREFIX "variables/variables"

/* Imports the model into the empty `graph`, starts a session, restores the variables and runs the
 * init op. As in TensorFlow, a model without a checkpoint loads, with its variables unset. */
tfp_code saved_model_load(struct meta_graph *meta, struct graph *graph,
                          const struct session_options *options, struct session **session,
                          tfp_status *status);

/* The first of those steps alone. */
tfp_code saved_model_import(const struct meta_graph *meta, struct graph *graph, tfp_status *status);

/* Runs the model's save op, for a checkpoint in another model's folder. */
tfp_code saved_model_save_variables(const struct meta_graph *meta, struct session *session,
                                    const char *folder, tfp_status *status);

/* Whether the model has a saver but no checkpoint for it. */
tfp_code saved_model_lacks_checkpoint(const struct meta_graph *meta, bool *lacks,
                                      tfp_status *status);

/* Looks up a "node" or "node:index" that the model names. NOT_FOUND. */
tfp_code saved_model_port(const struct meta_graph *meta, struct graph *graph, const char *name,
                          struct port *port, tfp_status *status);

#endif
