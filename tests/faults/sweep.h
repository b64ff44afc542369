/* Runs a scenario again and again in child processes, each time with another operation failing.
 * The call that meets the fault must succeed or say why not, and must then work when it is made
 * again. The results must be those of a run without a fault, and nothing may leak.
 *
 * By default it tries a seeded sample of the operations. FAULT_SWEEP=all tries each, and
 * FAULT_SWEEP=N only number N. */
#ifndef TESTS_FAULTS_SWEEP_H
#define TESTS_FAULTS_SWEEP_H

#include "faults/inject.h"
#include "support/support.h"

/* It frees all that it makes, so it cannot use the helpers that free when the test ends. */
typedef void (*scenario)(void);

/* In a process that has been through the scenario before. */
void sweep(scenario run);
/* Each time in a process that has not used the library. The test's own must not have either. */
void sweep_first_use(scenario run);

/* For the calls of a scenario. */
extern TF_Status *status;

/* A statement in which the fault may strike. If that fails `status`, it is done again. */
#define ATTEMPT(...)                                                                               \
  do {                                                                                             \
    attempt_begin();                                                                               \
    __VA_ARGS__;                                                                                   \
  } while (attempt_failed(__LINE__))
/* For a call that has no status, and says with NULL that memory ran out. */
#define ATTEMPT_NEW(object, call) ATTEMPT(attempt_made((object) = (call)))
void attempt_begin(void);
void attempt_made(const void *object);
bool attempt_failed(int line);

/* Results, which must be the same in every run. */
void observe(double number);
/* Deletes the tensor. */
void observe_tensor(TF_Tensor *tensor);
/* Where the fault struck in this run, or NULL. */
const char *struck_function(void);
enum fault_kind sweep_kind(void);
/* Ends the run as a failure. */
_Noreturn void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
