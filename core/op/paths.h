/* Which files the ops of a loaded model may use. SECURITY.md has the rules. */
#ifndef CORE_OP_PATHS_H
#define CORE_OP_PATHS_H

#include "tensor/tensor.h"

/* A SavedModel's folder, and the one that its saved_model.pb really lies in. NULL for none. */
struct model_folders {
  const char *names[2];
};

/* Tensors that came from the program. Any string among them may be a path. */
struct grant {
  const struct tensor *const *tensors;
  int32_t count;
  const struct grant *next;
};

/* Of an eager op that stands for a model's node: a list with the model's two folders, or "" for
 * each, and then the strings that the program gave. An attribute passes through wrapper devices. */
#define CONFINED_ATTR "_confined_to"

/* As in tfp_call_services. */
tfp_code paths_check_call(tfp_call *call, const char *uri, uint32_t use);
/* The same for a file that the core reads because the model names it. */
tfp_code paths_check_read(const struct model_folders *folders, const char *uri, tfp_status *status);

#endif
