#include "limits/confine.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KIB = 1024, MIB = KIB * KIB, CPU_SECONDS = 120 };
/* A sanitizer pads every block and frame, and keeps what was freed for a while. */
enum {
  GROWTH = IS_SANITIZED ? 8 : 1,
  SPARE_MIB = IS_SANITIZED ? 512 : 0,
  STACK = GROWTH * 256 * KIB
};

struct job {
  void (*work)(const void *context);
  const void *context;
};

static void *run_job(void *job) {
  ((struct job *)job)->work(((struct job *)job)->context);
  return NULL;
}

static long peak_mebibytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / KIB;
}

/* The limit on memory only keeps a runaway from harming the machine, and a sanitizer cannot work
 * under one. */
static void set_limits(long mebibytes) {
  setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS + 1});
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  if (!IS_SANITIZED) {
    rlim_t bytes = (rlim_t)(2 * mebibytes + KIB) * MIB;
    setrlimit(RLIMIT_DATA, &(struct rlimit){bytes, bytes});
  }
}

static bool succeeds(struct job job, long mebibytes) {
  set_limits(mebibytes);
  signal(SIGSEGV, SIG_DFL);
  long before = peak_mebibytes();
  pthread_attr_t attributes;
  pthread_t thread;
  if (pthread_attr_init(&attributes) != 0 || pthread_attr_setstacksize(&attributes, STACK) != 0 ||
      pthread_create(&thread, &attributes, run_job, &job) != 0 || pthread_join(thread, NULL) != 0) {
    return false;
  }
  long taken = peak_mebibytes() - before;
  if (taken > GROWTH * mebibytes + SPARE_MIB) {
    fprintf(stderr, "it took %ld MiB, and should need no more than %ld\n", taken, mebibytes);
    return false;
  }
  return true;
}

void confine(void (*work)(const void *context), const void *context, long mebibytes) {
  fflush(NULL);
  pid_t child = fork();
  assert_true(child >= 0);
  if (child == 0) {
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    _exit(succeeds((struct job){work, context}, mebibytes) ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  int outcome = 0;
  assert_int_equal(waitpid(child, &outcome, 0), child);
  if (outcome != 0) {
    test_fail("the child %s", WIFSIGNALED(outcome) ? strsignal(WTERMSIG(outcome)) : "failed");
  }
}
