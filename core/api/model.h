/* What a tfp_model is. */
#ifndef CORE_API_MODEL_H
#define CORE_API_MODEL_H

#include "api/internal.h"
#include "model/meta_graph.h"

#include <tfplug.h>

/* Every tfp_signature_tensor is the head of one of these. */
struct model_tensor {
  tfp_signature_tensor view;
  struct port port; /* no node if the model is not loaded, or the tensor is not dense */
};

struct tfp_model {
  struct meta_graph meta; /* its arena holds the signatures too */
  const tfp_signature **signatures;
  struct memory_folder given_files;
  struct graph *graph;     /* NULL for a SavedModel that was only inspected */
  struct session *session; /* NULL for any model that was */
  /* The rest is made at first use, under the lock. */
  pthread_mutex_t lock;
  struct arena late_arena;
  struct map other_tensors; /* of a frozen graph: a name -> struct model_tensor */
  const tfp_model_op **ops;
  struct model_function *functions; /* the signatures that have been called eagerly */
};

static inline const struct model_tensor *model_tensor_of(const tfp_signature_tensor *view) {
  return (const struct model_tensor *)view;
}

/* FAILED_PRECONDITION if it was only inspected. */
tfp_code model_check_loaded(const tfp_model *model, tfp_status *status);
/* UNIMPLEMENTED if the tensor is sparse or composite. */
tfp_code model_dense_port(const tfp_signature_tensor *tensor, struct port *port,
                          tfp_status *status);
/* INVALID_ARGUMENT unless a value of that type and shape can be the input. */
tfp_code model_check_input(const tfp_signature_tensor *input, const tfp_tensor *given,
                           tfp_status *status);

void model_free_functions(tfp_model *model);

/* The arguments of tfp_model_run. */
struct model_call {
  const char *signature;
  const char *const *input_names;
  TF_Tensor *const *inputs;
  int32_t input_count;
  const char *const *output_names;
  TF_Tensor **outputs;
  int32_t output_count;
  struct step_timer *timer; /* or NULL */
};

/* It resets the status, but for a NULL model, when that may say why opening failed. */
tfp_code model_run(tfp_model *model, const struct model_call *call, tfp_status *status);
/* For all the inputs and outputs, in the signature's order. The caller gets a reference. */
tfp_code model_plan(tfp_model *model, const tfp_signature *signature, struct plan **plan,
                    tfp_status *status);

#endif
