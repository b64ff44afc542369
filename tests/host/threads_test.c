/* Sixteen threads, on one session and on their own. */
#include "host/loaded.h"
#include "host/runner.h"

#include <pthread.h>

enum { THREADS = 16, CASES = 2, ROUNDS = 6 };

static const char *const names[] = {"convnet", "bilstm", "branches", "frames"};
enum { MODELS = sizeof names / sizeof *names };

struct worker {
  pthread_t thread;
  pthread_barrier_t *start;
  const struct job *jobs; /* for each case */
  tfp_model *model;       /* NULL to load its own */
  int number;
  int failures;
};

static void *work(void *context) {
  struct worker *worker = context;
  pthread_barrier_wait(worker->start);
  tfp_model *own = worker->model == NULL ? job_open(worker->jobs, 2) : NULL;
  for (int round = 0; round < ROUNDS; round++) {
    const struct job *job = &worker->jobs[(worker->number + round) % CASES];
    worker->failures += !job_run(job, own != NULL ? own : worker->model);
  }
  tfp_model_close(own);
  return NULL;
}

static const struct job *jobs_of(const char *name) {
  struct job *jobs = test_memory(CASES, sizeof *jobs);
  const char *folder = enlarged_copy(name);
  for (int i = 0; i < CASES; i++) {
    jobs[i] = job_for(name, folder, i);
  }
  return jobs;
}

static void run_workers(const struct job *const *jobs, int model_count, tfp_model *model) {
  struct worker workers[THREADS];
  pthread_barrier_t start;
  pthread_barrier_init(&start, NULL, THREADS);
  for (int i = 0; i < THREADS; i++) {
    workers[i] = (struct worker){
        .start = &start, .jobs = jobs[i % model_count], .model = model, .number = i};
    assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
  }
  int failures = 0;
  for (int i = 0; i < THREADS; i++) {
    pthread_join(workers[i].thread, NULL);
    failures += workers[i].failures;
  }
  pthread_barrier_destroy(&start);
  assert_int_equal(failures, 0);
}

/* It comes first, so that the threads also race to open the plugins and to parse the ops. */
static void each_has_its_own_session(void **state) {
  (void)state;
  const struct job *jobs[MODELS];
  for (int i = 0; i < MODELS; i++) {
    jobs[i] = jobs_of(names[i]);
  }
  run_workers(jobs, MODELS, NULL);
}

static void all_share_one_session_from_its_first_run(void **state) {
  (void)state;
  for (int i = 0; i < MODELS; i++) {
    test_case("%s", names[i]);
    const struct job *jobs = jobs_of(names[i]);
    run_workers(&jobs, 1, open_model(jobs->folder, 2));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(each_has_its_own_session),
      TEST(all_share_one_session_from_its_first_run),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
