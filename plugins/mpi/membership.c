/* A thread of our own, the keeper, starts and ends MPI. Both wait for all ranks and cannot be
 * interrupted, so only another thread can give up on them. In between, the keeper moves messages
 * along while the program computes. */
#include "mpi/membership.h"

#include "mpi/clock.h"
#include "mpi/post.h"
#include "sdk/threads.h"

#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In seconds. */
static const double busy_tick = 100e-6;
static const double idle_tick = 10e-3;

enum stage { JOINING, JOINED, LEAVING, FINALIZING, ABANDONING, FINALIZED };

static _Atomic enum stage stage;
static pthread_t keeper;
static pid_t member; /* a child of fork is none */
static int program_owns_mpi;
static double longest_wait; /* in seconds; 0 is for ever */

/* False if the keeper is still at that stage when the time is up. */
static bool keeper_gets_past(enum stage passing) {
  double start = clock_seconds();
  while (stage == passing) {
    if (longest_wait > 0 && clock_seconds() - start > longest_wait) {
      return false;
    }
    nap(idle_tick);
  }
  return true;
}

static void leave(void) {
  enum stage expected = JOINED;
  if (getpid() == member && atomic_compare_exchange_strong(&stage, &expected, LEAVING)) {
    /* MPI_Finalize would wait for a rank that is stuck. Without it, the launcher ends that rank. */
    stage = post_close(longest_wait) && !program_owns_mpi ? FINALIZING : ABANDONING;
    if (keeper_gets_past(FINALIZING)) {
      pthread_join(keeper, NULL);
    }
  }
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF. */
static int leave_before_finalize(MPI_Comm communicator, int key, void *value, void *state) {
  (void)communicator;
  (void)key;
  (void)value;
  (void)state;
  leave();
  return MPI_SUCCESS;
}

static void start_mpi(void) {
  int level = MPI_THREAD_SINGLE;
  int key = MPI_KEYVAL_INVALID;
  if (program_owns_mpi) {
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, leave_before_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_free_keyval(&key);
  } else if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level) != MPI_SUCCESS ||
             level < MPI_THREAD_SERIALIZED) {
    post_abort("MPI did not start with MPI_THREAD_SERIALIZED; use a build of it with threads");
    return;
  }
  post_open();
}

static void *keep(void *unused) {
  start_mpi();
  stage = JOINED;
  while (stage < FINALIZING) {
    nap(post_tend() ? busy_tick : idle_tick);
  }
  if (stage == FINALIZING) {
    MPI_Finalize();
    stage = FINALIZED;
  }
  return unused;
}

static tfp_code start_keeper(tfp_status *status) {
  int error = start_thread(&keeper, keep, NULL);
  return error == 0
             ? TFP_OK
             : FAIL(status, TFP_RESOURCE_EXHAUSTED, "cannot start a thread: %s", strerror(error));
}

/* Launchers talk to MPI through PMIx or PMI. Without one, MPI_Init would start a daemon. */
static bool was_launched(void) {
  static const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK",
                                          "PMI_PORT"};
  for (size_t i = 0; i < COUNT_OF(variables); i++) {
    if (getenv(variables[i]) != NULL) {
      return true;
    }
  }
  return false;
}

static tfp_code check_programs_mpi(tfp_status *status) {
  int has_ended = 0;
  int level = MPI_THREAD_SINGLE;
  MPI_Finalized(&has_ended);
  if (has_ended || MPI_Query_thread(&level) != MPI_SUCCESS || level < MPI_THREAD_MULTIPLE) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "the program has finalized MPI, or started it without MPI_THREAD_MULTIPLE; ask "
                "MPI_Init_thread for that level, or leave starting MPI to tfplug");
  }
  return TFP_OK;
}

/* Under another MPI's launcher, each process takes itself for the whole job. */
static tfp_code check_launcher(long launched, tfp_status *status) {
  int32_t rank = 0;
  int32_t count = 0;
  post_identify(&rank, &count);
  if (count > 1 || launched <= 1) {
    return TFP_OK;
  }
  char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  MPI_Get_library_version(version, &(int){0});
  return FAIL(status, TFP_FAILED_PRECONDITION,
              "the launcher started %ld ranks, but MPI sees only this one; use the mpirun of the "
              "MPI that the plugin was built with (%.*s)",
              launched, (int)strcspn(version, ",\n"), version);
}

static long launched_count(void) {
  const char *count = getenv("OMPI_COMM_WORLD_SIZE");
  count = count != NULL ? count : getenv("PMI_SIZE");
  return count == NULL ? 0 : strtol(count, NULL, 10);
}

static tfp_code await_keeper(tfp_status *status) {
  if (keeper_gets_past(JOINING)) {
    return TFP_OK;
  }
  host->fail(status, TFP_DEADLINE_EXCEEDED,
             "not all ranks arrived within %g s; see why one is late, or raise timeout under "
             "[plugin.mpi]",
             longest_wait);
  post_abort(host->status_message(status));
  return TFP_DEADLINE_EXCEEDED;
}

tfp_code membership_begin(double timeout, tfp_status *status) {
  MPI_Initialized(&program_owns_mpi);
  if (!program_owns_mpi && !was_launched()) {
    return TFP_OK;
  }
  TRY(program_owns_mpi ? check_programs_mpi(status) : TFP_OK);
  long launched = launched_count(); /* MPI_Init changes the environment */
  member = getpid();
  longest_wait = timeout;
  TRY(start_keeper(status));
  tfp_code code = await_keeper(status);
  /* Only now, so that it runs before any handler that MPI has registered. */
  if (atexit(leave) != 0) {
    return no_memory(status);
  }
  TRY(code);
  TRY(post_check_open(status));
  return check_launcher(launched, status);
}
