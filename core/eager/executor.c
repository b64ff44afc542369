#include "eager/executor.h"

#include "base/forks.h"
#include "base/threads.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct executor {
  atomic_int references;
  bool is_async;
  uint64_t limit;

  pthread_mutex_t lock; /* guards the rest */
  pthread_cond_t has_work;
  pthread_cond_t has_progressed;
  struct job *queue;
  struct job **queue_end;
  uint64_t submitted;
  uint64_t finished;
  tfp_status failure;
  bool has_thread;
  bool is_closing;
  pthread_t thread;
  /* While it has jobs it holds forks, so that a child finds every handle settled. */
  bool is_busy;
  struct fork_watch forks;
};

static void init_waiting(struct executor *executor) {
  pthread_mutex_init(&executor->lock, NULL);
  pthread_cond_init(&executor->has_work, NULL);
  pthread_cond_init(&executor->has_progressed, NULL);
}

static void mend_in_child(void *context) {
  struct executor *executor = context;
  init_waiting(executor);
  executor->has_thread = false;
  if (executor->is_busy) {
    status_format(&executor->failure, TFP_ABORTED,
                  "ops were still running when the process forked");
    executor->queue = NULL;
    executor->queue_end = &executor->queue;
    executor->finished = executor->submitted;
    executor->is_busy = false;
  }
}

struct executor *executor_create(bool is_async, int32_t in_flight_limit) {
  struct executor *executor = malloc(sizeof *executor);
  if (executor != NULL) {
    *executor = (struct executor){
        .references = 1,
        .is_async = is_async,
        .limit = in_flight_limit > 0 ? (uint64_t)in_flight_limit : UINT64_MAX,
        .queue_end = &executor->queue,
    };
    init_waiting(executor);
    forks_watch(&executor->forks, mend_in_child, executor);
  }
  return executor;
}

struct executor *executor_ref(struct executor *executor) {
  atomic_fetch_add(&executor->references, 1);
  return executor;
}

void executor_unref(struct executor *executor) {
  if (executor == NULL || atomic_fetch_sub(&executor->references, 1) != 1) {
    return;
  }
  pthread_mutex_lock(&executor->lock);
  executor->is_closing = true;
  pthread_cond_signal(&executor->has_work);
  pthread_mutex_unlock(&executor->lock);
  if (executor->has_thread) {
    pthread_join(executor->thread, NULL);
  }
  forks_unwatch(&executor->forks);
  status_clear(&executor->failure);
  pthread_cond_destroy(&executor->has_progressed);
  pthread_cond_destroy(&executor->has_work);
  pthread_mutex_destroy(&executor->lock);
  free(executor);
}

bool executor_is_async(const struct executor *executor) {
  return executor->is_async;
}

/* Waits for the next job and takes it. NULL when the executor closes. */
static struct job *take_job(struct executor *executor) {
  while (executor->queue == NULL && !executor->is_closing) {
    pthread_cond_wait(&executor->has_work, &executor->lock);
  }
  struct job *job = executor->queue;
  if (job != NULL) {
    executor->queue = job->next;
    executor->queue_end = job->next == NULL ? &executor->queue : executor->queue_end;
    job->next = NULL;
  }
  return job;
}

/* The failure stands before any handle shows it, so a client that has seen it can clear it. Gives
 * the jobs that it discards. */
static struct job *fail(struct executor *executor, const tfp_status *failure) {
  pthread_mutex_lock(&executor->lock);
  status_copy(&executor->failure, failure);
  struct job *discarded = executor->queue;
  executor->queue = NULL;
  executor->queue_end = &executor->queue;
  pthread_mutex_unlock(&executor->lock);
  return discarded;
}

/* Returns how many jobs that finished. */
static uint64_t perform(struct executor *executor, struct job *job) {
  tfp_status outcome = {0};
  if (job->run(job, &outcome) != TFP_OK) {
    job->next = fail(executor, &outcome);
  }
  uint64_t count = 0;
  for (struct job *next = NULL; job != NULL; job = next, count++) {
    next = job->next;
    job->finish(job, &outcome);
  }
  status_clear(&outcome);
  return count;
}

static void *work(void *context) {
  struct executor *executor = context;
  bool holds_forks = false;
  pthread_mutex_lock(&executor->lock);
  for (struct job *job = take_job(executor); job != NULL; job = take_job(executor)) {
    if (!holds_forks) {
      forks_adopt();
    }
    pthread_mutex_unlock(&executor->lock);
    uint64_t count = perform(executor, job);
    pthread_mutex_lock(&executor->lock);
    executor->finished += count;
    holds_forks = executor->is_busy = executor->queue != NULL;
    if (!holds_forks) {
      forks_release();
    }
    pthread_cond_broadcast(&executor->has_progressed);
  }
  pthread_mutex_unlock(&executor->lock);
  return NULL;
}

static tfp_code standing_failure(const struct executor *executor, tfp_status *status) {
  return executor->failure.code == TFP_OK ? TFP_OK : status_copy(status, &executor->failure);
}

static tfp_code submit_locked(struct executor *executor, struct job *job, tfp_status *status) {
  if (!executor->has_thread) {
    int error = thread_start(&executor->thread, work, executor);
    if (error != 0) {
      return FAIL(status, TFP_RESOURCE_EXHAUSTED, "cannot start an executor's thread: %s",
                  strerror(error));
    }
    executor->has_thread = true;
  }
  while (executor->submitted - executor->finished >= executor->limit) {
    pthread_cond_wait(&executor->has_progressed, &executor->lock);
  }
  TRY(standing_failure(executor, status));
  job->next = NULL;
  *executor->queue_end = job;
  executor->queue_end = &job->next;
  executor->submitted++;
  if (!executor->is_busy) {
    forks_lend();
  }
  executor->is_busy = true;
  pthread_cond_signal(&executor->has_work);
  return TFP_OK;
}

tfp_code executor_submit(struct executor *executor, struct job *job, tfp_status *status) {
  mutex_lock(&executor->lock);
  tfp_code code = submit_locked(executor, job, status);
  mutex_unlock(&executor->lock);
  return code;
}

tfp_code executor_wait(struct executor *executor, tfp_status *status) {
  pthread_mutex_lock(&executor->lock);
  for (uint64_t wanted = executor->submitted; executor->finished < wanted;) {
    pthread_cond_wait(&executor->has_progressed, &executor->lock);
  }
  tfp_code code = standing_failure(executor, status);
  pthread_mutex_unlock(&executor->lock);
  return code;
}

void executor_clear_failure(struct executor *executor) {
  pthread_mutex_lock(&executor->lock);
  status_clear(&executor->failure);
  pthread_mutex_unlock(&executor->lock);
}
