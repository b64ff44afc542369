/* Fires cancellation tokens when their time is up. Safe from any thread. */
#ifndef CORE_EXEC_WATCHDOG_H
#define CORE_EXEC_WATCHDOG_H

#include "op/cancellation.h"

/* The caller's, until watchdog_remove. */
struct deadline {
  tfp_cancellation *token;
  int64_t due_ns; /* by CLOCK_MONOTONIC */
  struct deadline *next;
};

/* Its thread starts with the first deadline. */
struct watchdog {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  struct deadline *deadlines;
  int64_t wakes_ns;
  pthread_t thread;
  bool is_started;
  bool is_ending;
};

void watchdog_init(struct watchdog *watchdog);
void watchdog_free(struct watchdog *watchdog);

tfp_code watchdog_add(struct watchdog *watchdog, struct deadline *deadline, tfp_status *status);
/* Once it returns, the token is no longer used. */
void watchdog_remove(struct watchdog *watchdog, struct deadline *deadline);

#endif
