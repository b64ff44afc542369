/* The thread pool, and the count of CPUs that sizes it. */
#include "base/array.h"
#include "base/cpus.h"
#include "base/pool.h"
#include "support/files.h"
#include "support/forking.h"

#include <dirent.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_TASKS = 200, MOST_THREADS = 8, LONGER_THAN_THE_SPIN_US = 20000 };

static void release_pool(void *pool) {
  pool_destroy(pool);
}

static tfp_pool *test_pool(int32_t threads) {
  tfp_status status = {0};
  tfp_pool *pool = NULL;
  assert_int_equal(pool_create(threads, &pool, &status), TFP_OK);
  return test_defer(release_pool, pool);
}

/* Plain memory, so that ThreadSanitizer checks the pool's ordering. */
struct tally {
  int runs[MOST_TASKS];
  int64_t by_worker[MOST_THREADS];
};

static void count_run(void *context, int64_t index, int32_t worker) {
  struct tally *tally = context;
  tally->runs[index]++;
  tally->by_worker[worker]++;
}

static bool runs_each_once(tfp_pool *pool, int64_t count) {
  struct tally tally = {0};
  pool_run(pool, count, count_run, &tally);
  int64_t total = 0;
  for (int32_t worker = 0; worker < pool_threads(pool); worker++) {
    total += tally.by_worker[worker];
  }
  for (int64_t i = 0; i < MOST_TASKS; i++) {
    if (tally.runs[i] != (i < count)) {
      return false;
    }
  }
  return total == count;
}

static void every_task_runs_once(void **state) {
  (void)state;
  assert_true(runs_each_once(NULL, 7));
  for (int32_t threads = 1; threads <= MOST_THREADS; threads++) {
    tfp_pool *pool = test_pool(threads);
    for (int round = 0; round < 3000; round++) {
      assert_true(runs_each_once(pool, random_int(0, round % 2 ? 9 : MOST_TASKS)));
    }
    test_release();
  }
}

/* No task of a meeting ends before all have begun, so each needs a thread of its own. */
struct meeting {
  pthread_barrier_t barrier;
  bool blocks_signals[MOST_THREADS];
  float sum[MOST_THREADS];
  _Atomic unsigned workers;
};

static void attend(void *context, int64_t index, int32_t worker) {
  (void)index;
  struct meeting *meeting = context;
  pthread_barrier_wait(&meeting->barrier);
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  meeting->blocks_signals[worker] = sigismember(&blocked, SIGTERM);
  volatile float tiny = 1e-20F;
  meeting->sum[worker] = 1 + tiny;
  atomic_fetch_or(&meeting->workers, 1U << worker);
  if (worker != 0) {
    usleep(LONGER_THAN_THE_SPIN_US);
  }
}

static bool all_meet(tfp_pool *pool, struct meeting *meeting) {
  atomic_store(&meeting->workers, 0);
  pthread_barrier_init(&meeting->barrier, NULL, (unsigned)pool_threads(pool));
  pool_run(pool, pool_threads(pool), attend, meeting);
  pthread_barrier_destroy(&meeting->barrier);
  return meeting->workers == (1U << pool_threads(pool)) - 1;
}

static int count_workers(void) {
  DIR *tasks = opendir("/proc/self/task");
  assert_non_null(tasks);
  int count = 0;
  for (const struct dirent *task = readdir(tasks); task != NULL; task = readdir(tasks)) {
    char name[32] = "";
    FILE *file = fopen(test_format("/proc/self/task/%s/comm", task->d_name), "r");
    if (file != NULL) {
      count += fgets(name, sizeof name, file) != NULL && strcmp(name, "tfplug-worker\n") == 0;
      fclose(file);
    }
  }
  closedir(tasks);
  return count;
}

static void workers_start_late_and_wake_from_sleep(void **state) {
  (void)state;
  tfp_pool *pool = test_pool(4);
  assert_true(runs_each_once(pool, 1));
  assert_int_equal(count_workers(), 0);
  struct meeting meeting;
  for (int round = 0; round < 3; round++) {
    assert_true(all_meet(pool, &meeting));
    assert_int_equal(count_workers(), 3);
    usleep(LONGER_THAN_THE_SPIN_US);
  }
  assert_false(meeting.blocks_signals[0]);
  assert_true(meeting.blocks_signals[1] && meeting.blocks_signals[3]);
}

static void workers_round_as_the_caller_does(void **state) {
  (void)state;
  tfp_pool *pool = test_pool(2);
  struct meeting meeting;
  fesetround(FE_UPWARD);
  bool met = all_meet(pool, &meeting);
  fesetround(FE_TONEAREST);
  assert_true(met && meeting.sum[1] > 1);
  assert_true(all_meet(pool, &meeting) && meeting.sum[1] == 1);
}

static _Atomic int failures;

static void run_nested(void *pool, int64_t index, int32_t worker) {
  (void)worker;
  failures += !runs_each_once(pool, index);
}

static void *call_often(void *pool) {
  for (int round = 0; round < 300; round++) {
    pool_run(pool, 9, run_nested, pool);
  }
  return NULL;
}

static void nested_and_concurrent_calls_finish(void **state) {
  (void)state;
  tfp_pool *pool = test_pool(3);
  pthread_t callers[4];
  for (size_t i = 0; i < COUNT_OF(callers); i++) {
    assert_int_equal(pthread_create(&callers[i], NULL, call_often, pool), 0);
  }
  for (size_t i = 0; i < COUNT_OF(callers); i++) {
    pthread_join(callers[i], NULL);
  }
  assert_int_equal(failures, 0);
}

static void a_forked_child_gets_new_workers(void **state) {
  (void)state;
#if defined(__SANITIZE_THREAD__)
  skip(); /* ThreadSanitizer allows no threads in the child of a threaded process. */
#endif
  if (!children_start_threads()) {
    skip();
  }
  tfp_pool *pool = test_pool(3);
  tfp_pool *unused = test_pool(2);
  struct meeting meeting;
  assert_true(all_meet(pool, &meeting) && all_meet(unused, &meeting));
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    bool met = all_meet(pool, &meeting);
    test_release();
    _exit(!met);
  }
  int result = -1;
  assert_int_equal(waitpid(child, &result, 0), child);
  assert_int_equal(result, 0);
}

static void refuses_absurd_sizes(void **state) {
  (void)state;
  tfp_status status = {0};
  tfp_pool *pool = NULL;
  assert_int_equal(pool_create(0, &pool, &status), TFP_INVALID_ARGUMENT);
  assert_int_equal(pool_create(INT32_MAX, &pool, &status), TFP_INVALID_ARGUMENT);
  status_clear(&status);
}

static void the_default_follows_the_affinity_mask(void **state) {
  (void)state;
  cpu_set_t all;
  cpu_set_t one;
  assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
  assert_in_range(pool_default_threads(), 1, CPU_COUNT(&all));
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
  int32_t threads = pool_default_threads();
  assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
  assert_int_equal(threads, 1);
}

static int32_t quota_of(const char *root, const char *membership) {
  write_whole_file(path_in(root, "self"), membership, strlen(membership));
  return cpus_in_quota(path_in(root, "self"), root);
}

static void reads_both_kinds_of_cgroup(void **state) {
  (void)state;
  static const char *const files[][2] = {
      {"cpu.max", "max 100000\n"},           {"a/cpu.max", "250000 100000\n"},
      {"a/b/cpu.max", "800000 100000\n"},    {"a/c/cpu.max", "1000 100000\n"},
      {"cpu/cpu.cfs_quota_us", "200000\n"},  {"cpu/cpu.cfs_period_us", "50000\n"},
      {"cpu/free/cpu.cfs_quota_us", "-1\n"},
  };
  const char *root = temp_folder();
  for (size_t i = 0; i < COUNT_OF(files); i++) {
    write_whole_file(path_in(root, files[i][0]), files[i][1], strlen(files[i][1]));
  }
  assert_int_equal(quota_of(root, "0::/\n"), INT32_MAX);
  assert_int_equal(quota_of(root, "0::/a/b\n"), 3);
  assert_int_equal(quota_of(root, "0::/a/c\n"), 1);
  assert_int_equal(quota_of(root, "3:cpuset:/\nnonsense\n"), INT32_MAX);
  assert_int_equal(quota_of(root, "2:cpuacct,cpu:/free\n0::/\n"), 4);
  assert_int_equal(quota_of(root, "2:cpu:/docker/unseen\n"), 4);
  assert_int_equal(cpus_in_quota(path_in(root, "absent"), root), INT32_MAX);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(workers_start_late_and_wake_from_sleep), TEST(every_task_runs_once),
      TEST(workers_round_as_the_caller_does),       TEST(nested_and_concurrent_calls_finish),
      TEST(a_forked_child_gets_new_workers),        TEST(refuses_absurd_sizes),
      TEST(the_default_follows_the_affinity_mask),  TEST(reads_both_kinds_of_cgroup),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
