#include "exec/watchdog.h"

#include "base/clock.h"
#include "base/threads.h"

void watchdog_init(struct watchdog *watchdog) {
  *watchdog = (struct watchdog){.wakes_ns = INT64_MAX};
  pthread_mutex_init(&watchdog->lock, NULL);
  pthread_condattr_t steady;
  pthread_condattr_init(&steady);
  pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
  pthread_cond_init(&watchdog->changed, &steady);
  pthread_condattr_destroy(&steady);
}

void watchdog_free(struct watchdog *watchdog) {
  pthread_mutex_lock(&watchdog->lock);
  watchdog->is_ending = true;
  pthread_cond_signal(&watchdog->changed);
  pthread_mutex_unlock(&watchdog->lock);
  if (watchdog->is_started) {
    pthread_join(watchdog->thread, NULL);
  }
  pthread_cond_destroy(&watchdog->changed);
  pthread_mutex_destroy(&watchdog->lock);
}

static void *watch(void *context) {
  struct watchdog *watchdog = context;
  pthread_mutex_lock(&watchdog->lock);
  while (!watchdog->is_ending) {
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    int64_t next = INT64_MAX;
    for (struct deadline *each = watchdog->deadlines; each != NULL; each = each->next) {
      if (each->due_ns <= now) {
        cancellation_fire(each->token);
      } else if (each->due_ns < next) {
        next = each->due_ns;
      }
    }
    watchdog->wakes_ns = next;
    const struct timespec until = {next / NS_PER_SECOND, next % NS_PER_SECOND};
    pthread_cond_timedwait(&watchdog->changed, &watchdog->lock, &until);
  }
  pthread_mutex_unlock(&watchdog->lock);
  return NULL;
}

tfp_code watchdog_add(struct watchdog *watchdog, struct deadline *deadline, tfp_status *status) {
  pthread_mutex_lock(&watchdog->lock);
  if (!watchdog->is_started) {
    watchdog->is_started = thread_start(&watchdog->thread, watch, watchdog) == 0;
  }
  bool is_watched = watchdog->is_started;
  if (is_watched) {
    deadline->next = watchdog->deadlines;
    watchdog->deadlines = deadline;
  }
  /* Runs with one timeout, one after another, seldom wake the thread. */
  if (deadline->due_ns < watchdog->wakes_ns) {
    pthread_cond_signal(&watchdog->changed);
  }
  pthread_mutex_unlock(&watchdog->lock);
  return is_watched ? TFP_OK
                    : FAIL(status, TFP_RESOURCE_EXHAUSTED,
                           "cannot start the thread that watches for timeouts");
}

void watchdog_remove(struct watchdog *watchdog, struct deadline *deadline) {
  pthread_mutex_lock(&watchdog->lock);
  struct deadline **link = &watchdog->deadlines;
  while (*link != deadline) {
    link = &(*link)->next;
  }
  *link = deadline->next;
  pthread_mutex_unlock(&watchdog->lock);
}
