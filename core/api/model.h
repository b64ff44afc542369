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
  /* NULL if the model was only inspected. */
  struct graph *graph;
  struct session *session;
  /* Listed at first use, under the lock. */
  pthread_mutex_t ops_lock;
  struct arena ops_arena;
  const tfp_model_op **ops;
};

static inline const struct model_tensor *model_tensor_of(const tfp_signature_tensor *view) {
  return (const struct model_tensor *)view;
}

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

tfp_code model_run(tfp_model *model, const struct model_call *call, tfp_status *status);
/* For all the inputs and outputs, in the signature's order. The caller gets a reference. */
tfp_code model_plan(tfp_model *model, const tfp_signature *signature, struct plan **plan,
                    tfp_status *status);

#endif
