/* Runs a kernel on a sample as the host may, and watches what it touches. Each tensor lies between
 * marked bytes, at an address that is aligned to its elements and no more. */
#ifndef TOOLS_CONFORM_TRIAL_H
#define TOOLS_CONFORM_TRIAL_H

#include "op/invocation.h"
#include "sample.h"

/* How the host uses a kernel. */
struct manner {
  const char *name;
  /* `create` knows every shape, and the values from this input on. Otherwise it knows nothing. */
  bool knows_shapes;
  int32_t first_constant;
  bool has_threads;
  bool works_in_place;
  int runs; /* of one plan */
  /* What the outputs and the scratch hold before the run. */
  unsigned char poison;
  /* The runs after the first are recorded and then replayed. Only for a kernel that allows it. */
  bool replays;
};

/* A kernel after `create`. It does not move. */
struct trial {
  const struct sample *sample;
  const struct manner *manner;
  struct resources resources;
  struct environment environment;
  struct kernel kernel;
};

/* Call trial_end whatever the outcome. */
tfp_code trial_begin(struct trial *trial, const struct sample *sample, const tfp_kernel *table,
                     tfp_device *device, const struct manner *manner, tfp_status *status);
/* Plans and runs, perhaps on several threads at once. `results` get the outputs, in host memory. A
 * kernel that writes where it must not fails the check. */
tfp_code trial_run(const struct trial *trial, struct tensor *results, tfp_status *status);
void trial_end(struct trial *trial);

#endif
