/* Threads that run one session at once, each on an input of its own. */
#ifndef TESTS_SUPPORT_CALLERS_H
#define TESTS_SUPPORT_CALLERS_H

#include "support/support.h"

#include <pthread.h>

enum { CALLERS = 3, RUNS_EACH = 30 };

struct caller {
  pthread_t thread;
  TF_Session *session;
  TF_Output x;
  TF_Output y;
  TF_Tensor *input;
  TF_Tensor *outputs[RUNS_EACH];
  TF_Status *status;
};

static inline void *call_repeatedly(void *context) {
  struct caller *caller = context;
  for (int run = 0; run < RUNS_EACH && TF_GetCode(caller->status) == TF_OK; run++) {
    TF_SessionRun(caller->session, NULL, &caller->x, &caller->input, 1, &caller->y,
                  &caller->outputs[run], 1, NULL, 0, NULL, caller->status);
  }
  return NULL;
}

#endif
