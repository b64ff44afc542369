/* One signature of a model, with the inputs and outputs that the command line names. */
#ifndef TOOLS_CALL_H
#define TOOLS_CALL_H

#include "command.h"
#include "failure.h"

#include <tfplug_steps.h>

/* Parallel arrays. They have room for each of the signature's tensors, and each that was named. */
struct bindings {
  int count;
  const char **names;
  const char **paths;
  TF_Tensor **tensors;
};

/* Zero is empty. */
struct call {
  tfp_model *model;
  const tfp_signature *signature;
  struct bindings inputs;
  /* If the command line names none, all of them, with NULL paths. */
  struct bindings outputs;
};

bool call_open(struct call *call, const struct arguments *arguments, TF_Status *status);
/* Matches the names to the signature, and reads the input files. */
bool call_bind(struct call *call, const struct arguments *arguments, TF_Status *status);
/* Replaces the output tensors. */
bool call_run(struct call *call, TF_Status *status);
/* The same. Returns the times of the steps, or NULL. */
const tfp_step_time *const *call_profile(struct call *call, TF_Status *status);
void call_free(struct call *call);

bool is_bound(const struct bindings *bindings, const char *name);
/* Takes the tensor, which may be NULL. */
void add_binding(struct bindings *bindings, const char *name, const char *path, TF_Tensor *tensor);

#endif
