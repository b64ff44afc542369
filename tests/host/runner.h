/* Runs a recorded case without the tests' helpers, and so on any thread and in a forked child. */
#ifndef TESTS_HOST_RUNNER_H
#define TESTS_HOST_RUNNER_H

#include "model/fixtures.h"

struct job {
  const char *folder;
  struct recorded_case recorded;
};

/* On the test's own thread. */
struct job job_for(const char *name, const char *folder, int number);

/* NULL if it fails. */
tfp_model *job_open(const struct job *job, int threads);
/* Whether it succeeds with TensorFlow's outputs. */
bool job_run(const struct job *job, tfp_model *model);
/* Loads, runs and deletes. */
bool job_cycle(const struct job *job, int threads);

#endif
