/* How CPU time and peak memory grow from 10,000 to 100,000 nodes. Linear growth is a ratio of 10.
 *
 *   growth [SHAPE...] */
#include "limits/stages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SMALL = 10000, LARGE = 100000, WARM_UP = 24, MOST_STAGES = 16 };

static struct figures {
  int count;
  const char *stages[MOST_STAGES];
  double seconds[MOST_STAGES];
  long peak_kib;
} * figures;

static double started;

static void note_stage(const char *stage) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  double now = (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
  figures->stages[figures->count] = stage;
  figures->seconds[figures->count++] = now - started;
  started = now;
}

static long peak_kib(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

static void work(const struct shape *shape, int size) {
  figures->count = 0;
  if (shape->build != NULL) {
    take_through_stages(shape, size, note_stage);
  } else if (strcmp(shape->name, "tape") == 0) {
    record_many_ops(size, note_stage);
  } else {
    restore_many_variables(size, note_stage);
  }
}

/* In a process of its own, whose peak is that of this size. */
static struct figures measure(const struct shape *shape, int size) {
  fflush(stdout);
  if (fork() == 0) {
    work(shape, WARM_UP);
    long before = peak_kib();
    work(shape, size);
    figures->peak_kib = peak_kib() - before;
    _exit(EXIT_SUCCESS);
  }
  int outcome = 0;
  if (wait(&outcome) < 0 || outcome != 0) {
    fprintf(stderr, "%s failed with %d nodes\n", shape->name, size);
    exit(EXIT_FAILURE);
  }
  return *figures;
}

static void report(const struct shape *shape, char **wanted) {
  bool is_wanted = wanted[0] == NULL;
  for (; *wanted != NULL; wanted++) {
    is_wanted |= strcmp(*wanted, shape->name) == 0;
  }
  if (!is_wanted) {
    return;
  }
  struct figures small = measure(shape, SMALL);
  struct figures large = measure(shape, LARGE);
  printf("%s: peak %ld MiB (x%.1f)", shape->name, large.peak_kib / 1024,
         (double)large.peak_kib / (double)small.peak_kib);
  for (int i = 0; i < large.count; i++) {
    printf(", %s %.0f ms (x%.1f)", large.stages[i], large.seconds[i] * 1e3,
           large.seconds[i] / small.seconds[i]);
  }
  printf("\n");
}

int main(int argc, char **argv) {
  (void)argc;
  figures = mmap(NULL, sizeof *figures, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (figures == MAP_FAILED) {
    return EXIT_FAILURE;
  }
  for (const struct shape *shape = shapes; shape->name != NULL; shape++) {
    report(shape, argv + 1);
  }
  report(&(struct shape){"checkpoint"}, argv + 1);
  report(&(struct shape){"tape"}, argv + 1);
  return EXIT_SUCCESS;
}
