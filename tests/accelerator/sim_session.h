/* The simulated accelerator, for tests that run graphs on it. */
#ifndef TESTS_ACCELERATOR_SIM_SESSION_H
#define TESTS_ACCELERATOR_SIM_SESSION_H

#include "accelerator/sim_counts.h"
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

/* How much each count has grown since the last call. */
static inline const int64_t *sim_counts(void) {
  static int64_t last[SIM_COUNTS];
  int64_t *counts = TF_TensorData(RUN_OP("SimCounts", NOTHING));
  for (int i = 0; i < SIM_COUNTS; i++) {
    counts[i] -= last[i];
    last[i] += counts[i];
  }
  return counts;
}

/* For a group's setup. `keys` are further lines of the plugin's section. */
static inline int enable_sim_with(const char *keys) {
  const char *path = path_in(temp_folder(), "tfplug.conf");
  const char *config =
      test_format("[plugin.sim]\nenabled = yes\npath = \"%s\"\n%s", SIM_PLUGIN, keys);
  write_whole_file(path, config, strlen(config));
  int outcome = setenv("TFPLUG_CONFIG", path, 1);
  sim_counts();
  test_release();
  return outcome;
}

#endif
