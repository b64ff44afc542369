#include "parallel/crew.h"

#include "sdk/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* How long a thread polls before it sleeps. Waking one costs as much as a whole op of some size,
 * and the system may then put it on the core of the thread that woke it. */
enum { POLL_NANOSECONDS = 500 * 1000, LOCK_ATTEMPTS = 1000 };

struct job {
  tfp_child_task task;
  job_finisher finish; /* NULL if a client waits for it */
  void *context;
  tfp_cancellation *token;
  tfp_status *outcome; /* the first failure */
  int32_t unfinished;
  uint64_t number;
  struct job *next;
};

struct worker {
  struct crew *crew;
  pthread_t thread;
  tfp_status *status;
  pthread_cond_t has_work;
  struct job *job; /* its place in the queue */
};

struct crew {
  pthread_mutex_t lock;
  pthread_cond_t job_ended;
  /* Jobs end in the order in which they were added. */
  _Atomic uint64_t added;
  _Atomic uint64_t ended;
  uint64_t job_limit;
  struct job *last; /* NULL once all threads are past it */
  tfp_status *unreported;
  bool has_guest; /* a client that does a brief job itself */
  pthread_t guest;
  bool has_stand_in; /* a client that does the first worker's part of its own job */
  pthread_t stand_in;
  bool stopping;
  int32_t size;
  int32_t started;
  struct crew *next;
  struct worker workers[];
};

static pthread_mutex_t crews_lock = PTHREAD_MUTEX_INITIALIZER;
static struct crew *crews;

/* A forked child has none of the workers. It starts its own, and forgets the parent's jobs. */
static void start_over_in_child(void) {
  for (struct crew *crew = crews; crew != NULL; crew = crew->next) {
    *crew = (struct crew){.job_limit = crew->job_limit, .size = crew->size, .next = crew->next};
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->job_ended, NULL);
  }
}

static void watch_forks(void) {
  pthread_atfork(NULL, NULL, start_over_in_child);
}

static void enlist(struct crew *crew) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  mutex_lock(&crews_lock);
  crew->next = crews;
  crews = crew;
  mutex_unlock(&crews_lock);
}

static void delist(const struct crew *crew) {
  mutex_lock(&crews_lock);
  struct crew **link = &crews;
  while (*link != crew) {
    link = &(*link)->next;
  }
  *link = crew->next;
  mutex_unlock(&crews_lock);
}

tfp_code crew_create(int32_t size, int64_t job_limit, struct crew **created, tfp_status *status) {
  struct crew *crew = calloc(1, sizeof *crew + (size_t)size * sizeof *crew->workers);
  if (crew == NULL) {
    return no_memory(status);
  }
  pthread_mutex_init(&crew->lock, NULL);
  pthread_cond_init(&crew->job_ended, NULL);
  crew->job_limit = job_limit == 0 ? UINT64_MAX : (uint64_t)job_limit;
  crew->size = size;
  enlist(crew);
  *created = crew;
  return TFP_OK;
}

void crew_destroy(struct crew *crew) {
  if (crew == NULL) {
    return;
  }
  delist(crew);
  pthread_mutex_lock(&crew->lock);
  crew->stopping = true;
  for (int32_t i = 0; i < crew->started; i++) {
    pthread_cond_signal(&crew->workers[i].has_work);
  }
  pthread_mutex_unlock(&crew->lock);
  for (int32_t i = 0; i < crew->started; i++) {
    pthread_join(crew->workers[i].thread, NULL);
    host->status_destroy(crew->workers[i].status);
    pthread_cond_destroy(&crew->workers[i].has_work);
  }
  host->status_destroy(crew->unreported);
  pthread_cond_destroy(&crew->job_ended);
  pthread_mutex_destroy(&crew->lock);
  free(crew);
}

/* The failure is recorded before the others are cancelled, so theirs cannot hide it. A nested
 * device cancels its own components first, and through a collective that may get here before the
 * cause. */
static bool do_part(struct worker *worker, struct job *job) {
  struct crew *crew = worker->crew;
  tfp_code code =
      job->task(job->context, (int32_t)(worker - crew->workers), job->token, worker->status);
  if (code == TFP_OK) {
    return true;
  }
  pthread_mutex_lock(&crew->lock);
  tfp_code earlier = host->status_code(job->outcome);
  if (earlier == TFP_OK || (earlier == TFP_CANCELLED && code != TFP_CANCELLED)) {
    host->fail(job->outcome, code, "%s", host->status_message(worker->status));
  }
  pthread_mutex_unlock(&crew->lock);
  forget_failure(worker->status);
  host->handle->cancel(job->token);
  return false;
}

/* Gives up the lock meanwhile. */
static void finish_in_background(struct crew *crew, struct job *job) {
  pthread_mutex_unlock(&crew->lock);
  host->handle->cancellation_destroy(job->token);
  job->finish(job->context, job->outcome);
  pthread_mutex_lock(&crew->lock);
  if (crew->unreported == NULL && host->status_code(job->outcome) != TFP_OK) {
    crew->unreported = job->outcome;
  } else {
    host->status_destroy(job->outcome);
  }
  free(job);
}

/* Needs the lock. */
static void wait_through(struct crew *crew, uint64_t number) {
  while (crew->ended < number) {
    pthread_cond_wait(&crew->job_ended, &crew->lock);
  }
}

/* It is never held for long. */
static void lock_soon(struct crew *crew) {
  for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
    if (pthread_mutex_trylock(&crew->lock) == 0) {
      return;
    }
  }
  pthread_mutex_lock(&crew->lock);
}

static int64_t nanoseconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000 * 1000 * 1000 + now.tv_nsec;
}

/* For a short while at most. Gives up the lock meanwhile, and the core to any thread that wants it.
 */
static void poll_until(struct crew *crew, const _Atomic uint64_t *counter, uint64_t wanted) {
  pthread_mutex_unlock(&crew->lock);
  int64_t deadline = nanoseconds_now() + POLL_NANOSECONDS;
  while (*counter < wanted && nanoseconds_now() < deadline) {
    sched_yield();
  }
  lock_soon(crew);
}

/* These three need the lock. */

static bool is_due(const struct worker *worker) {
  return worker->job != NULL && !(worker == worker->crew->workers && worker->crew->has_stand_in);
}

static void wake_if_due(struct worker *worker) {
  if (is_due(worker)) {
    pthread_cond_signal(&worker->has_work);
  }
}

/* Does the worker's part of its next job, without the lock. */
static void take_turn(struct worker *worker) {
  struct crew *crew = worker->crew;
  struct job *job = worker->job;
  pthread_mutex_unlock(&crew->lock);
  bool succeeded = do_part(worker, job);
  lock_soon(crew);
  worker->job = job->next;
  if (--job->unfinished > 0) {
    /* Its next collective must not meet a member that this job has yet to withdraw. */
    wait_through(crew, succeeded ? 0 : job->number);
    return;
  }
  crew->last = crew->last == job ? NULL : crew->last;
  if (job->finish != NULL) {
    finish_in_background(crew, job);
  }
  crew->ended++;
  pthread_cond_broadcast(&crew->job_ended);
}

static void *work(void *argument) {
  struct worker *worker = argument;
  struct crew *crew = worker->crew;
  pthread_mutex_lock(&crew->lock);
  while (worker->job != NULL || !crew->stopping) {
    if (!is_due(worker)) {
      pthread_cond_wait(&worker->has_work, &crew->lock);
      continue;
    }
    /* A client that waits for one op tends to bring the next at once. */
    bool expects_more = worker->job->finish == NULL;
    take_turn(worker);
    if (expects_more && worker->job == NULL) {
      poll_until(crew, &crew->added, crew->added + 1);
    }
  }
  pthread_mutex_unlock(&crew->lock);
  return NULL;
}

static tfp_code start_worker(struct crew *crew, tfp_status *status) {
  struct worker *worker = &crew->workers[crew->started];
  *worker = (struct worker){.crew = crew, .status = host->status_create()};
  if (worker->status == NULL) {
    return no_memory(status);
  }
  pthread_cond_init(&worker->has_work, NULL);
  int error = start_thread(&worker->thread, work, worker);
  if (error != 0) {
    pthread_cond_destroy(&worker->has_work);
    host->status_destroy(worker->status);
    return FAIL(status, TFP_RESOURCE_EXHAUSTED, "cannot start a thread for component %d: %s",
                crew->started, strerror(error));
  }
  crew->started++;
  return TFP_OK;
}

/* These two need the lock. */

static tfp_code refuse_own_thread(const struct crew *crew, tfp_status *status) {
  bool is_own = crew->has_guest && pthread_equal(crew->guest, pthread_self());
  is_own = is_own || (crew->has_stand_in && pthread_equal(crew->stand_in, pthread_self()));
  for (int32_t i = 0; i < crew->started; i++) {
    is_own = is_own || pthread_equal(crew->workers[i].thread, pthread_self());
  }
  if (is_own) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "a component uses its own parallel device, and would wait for itself; place that "
                "work on the component");
  }
  return TFP_OK;
}

static tfp_code enqueue(struct crew *crew, struct job *job, tfp_status *status) {
  TRY(refuse_own_thread(crew, status));
  while (crew->started < crew->size) {
    TRY(start_worker(crew, status));
  }
  while (crew->has_guest || crew->added - crew->ended >= crew->job_limit) {
    pthread_cond_wait(&crew->job_ended, &crew->lock);
  }
  /* A client that would only wait saves a thread from waking, and keeps its core at work. */
  if (job->finish == NULL && crew->added == crew->ended && !crew->has_stand_in) {
    crew->has_stand_in = true;
    crew->stand_in = pthread_self();
  }
  job->unfinished = crew->size;
  job->number = ++crew->added;
  if (crew->last != NULL) {
    crew->last->next = job;
  }
  crew->last = job;
  for (int32_t i = 0; i < crew->size; i++) {
    if (crew->workers[i].job == NULL) {
      crew->workers[i].job = job;
      wake_if_due(&crew->workers[i]);
    }
  }
  return TFP_OK;
}

tfp_code crew_run(struct crew *crew, tfp_child_task task, void *context,
                  tfp_cancellation *cancellation, tfp_status *status) {
  struct job job = {.task = task, .context = context, .outcome = status};
  job.token = host->handle->cancellation_create(cancellation);
  if (job.token == NULL) {
    return no_memory(status);
  }
  lock_soon(crew);
  if (enqueue(crew, &job, status) == TFP_OK) {
    if (crew->has_stand_in && pthread_equal(crew->stand_in, pthread_self())) {
      take_turn(&crew->workers[0]);
      crew->has_stand_in = false;
      wake_if_due(&crew->workers[0]);
      poll_until(crew, &crew->ended, job.number);
    }
    wait_through(crew, job.number);
  }
  pthread_mutex_unlock(&crew->lock);
  host->handle->cancellation_destroy(job.token);
  return host->status_code(status);
}

tfp_code crew_bypass(const struct crew *crew, tfp_child_task task, void *context,
                     tfp_cancellation *cancellation, tfp_status *status) {
  for (int32_t i = 0; i < crew->size; i++) {
    TRY(task(context, i, cancellation, status));
  }
  return TFP_OK;
}

tfp_code crew_run_brief(struct crew *crew, tfp_child_task task, void *context,
                        tfp_cancellation *cancellation, tfp_status *status) {
  pthread_mutex_lock(&crew->lock);
  if (crew->has_guest || crew->added != crew->ended) {
    pthread_mutex_unlock(&crew->lock);
    return crew_run(crew, task, context, cancellation, status);
  }
  crew->has_guest = true;
  crew->guest = pthread_self();
  pthread_mutex_unlock(&crew->lock);
  tfp_code code = crew_bypass(crew, task, context, cancellation, status);
  pthread_mutex_lock(&crew->lock);
  crew->has_guest = false;
  pthread_cond_broadcast(&crew->job_ended);
  pthread_mutex_unlock(&crew->lock);
  return code;
}

tfp_code crew_start(struct crew *crew, tfp_child_task task, job_finisher finish, void *context,
                    tfp_cancellation *cancellation, tfp_status *status) {
  struct job *job = malloc(sizeof *job);
  if (job == NULL) {
    return no_memory(status);
  }
  *job = (struct job){task, finish, context, host->handle->cancellation_create(cancellation),
                      host->status_create()};
  pthread_mutex_lock(&crew->lock);
  tfp_code code =
      job->token == NULL || job->outcome == NULL ? no_memory(status) : enqueue(crew, job, status);
  pthread_mutex_unlock(&crew->lock);
  if (code != TFP_OK) {
    host->handle->cancellation_destroy(job->token);
    host->status_destroy(job->outcome);
    free(job);
  }
  return code;
}

tfp_code crew_drain(struct crew *crew, tfp_status *status) {
  pthread_mutex_lock(&crew->lock);
  tfp_code code = refuse_own_thread(crew, status);
  if (code == TFP_OK) {
    wait_through(crew, crew->added);
  }
  if (code == TFP_OK && crew->unreported != NULL) {
    code = copy_failure(status, crew->unreported);
    host->status_destroy(crew->unreported);
    crew->unreported = NULL;
  }
  pthread_mutex_unlock(&crew->lock);
  return code;
}
