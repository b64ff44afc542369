#include "exec/overlap.h"

#include "base/threads.h"
#include "op/cancellation.h"

#include <stdlib.h>
#include <string.h>

struct task {
  /* NULL for an event, and for a step whose outputs are constants of the frame. */
  struct frame_step *ready;
  /* Its prerequisites that have not ended, or STARTED. */
  int32_t missing;
  struct task *next;
};
enum { STARTED = -1 };

/* A step on a thread of its own. */
struct waiter {
  struct run *run;
  struct task *task;
  pthread_t thread;
  tfp_status status;
  struct waiter *next;
};

struct run {
  const struct frame *frame;
  const struct dependencies *dependencies;
  struct environment environment;
  struct task *tasks;
  int32_t *uses_left;
  int32_t steps_left;
  /* No step before this one can run on the caller's thread yet. */
  int32_t cursor;
  /* Steps that wait, and that nothing holds back. */
  struct task *due;
  int32_t waiter_count;

  /* Waiters touch nothing else that changes. */
  pthread_mutex_t lock;
  pthread_cond_t changed;
  struct waiter *ended;
};

/* A task that takes no work joins `ended`. */
static void release(struct run *run, struct task *task, struct task **ended) {
  if (task->ready != NULL && !task->ready->step->waits) {
    int32_t index = (int32_t)(task - run->tasks);
    run->cursor = index < run->cursor ? index : run->cursor;
    return;
  }
  struct task **list = task->ready == NULL ? ended : &run->due;
  task->missing = STARTED;
  task->next = *list;
  *list = task;
}

static void release_followers(struct run *run, struct task *ended) {
  const struct dependencies *dependencies = run->dependencies;
  while (ended != NULL) {
    const int32_t *range = &dependencies->first_follower[ended - run->tasks];
    ended = ended->next;
    for (int32_t i = range[0]; i < range[1]; i++) {
      struct task *follower = &run->tasks[dependencies->followers[i]];
      if (--follower->missing == 0) {
        release(run, follower, &ended);
      }
    }
  }
}

static void drop_if_unused(const struct run *run, int32_t slot) {
  struct frame_value *value = &run->frame->values[slot];
  if (run->uses_left[slot] == 0 && value->storage != STORAGE_CONSTANT) {
    tensor_drop_elements(&value->fact.tensor);
  }
}

static void end_step(struct run *run, struct task *task) {
  const struct step *step = task->ready->step;
  for (int32_t i = 0; i < step->use.input_count; i++) {
    if (step->inputs[i].constant == NULL) {
      run->uses_left[step->inputs[i].slot]--;
      drop_if_unused(run, step->inputs[i].slot);
    }
  }
  for (int32_t i = 0; i < step->use.output_count; i++) {
    drop_if_unused(run, step->first_output + i);
  }
  run->steps_left--;
  task->next = NULL;
  release_followers(run, task);
}

static void start_step(const struct run *run, struct task *task) {
  /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each step has a task */
  const struct step *step = task->ready->step;
  for (int32_t i = 0; i < step->use.input_count; i++) {
    struct operand input = step->inputs[i];
    task->ready->last_uses[i] = input.constant == NULL && run->uses_left[input.slot] == 1 &&
                                run->frame->values[input.slot].storage != STORAGE_CONSTANT;
  }
  task->missing = STARTED;
}

static tfp_code run_here(struct run *run, struct task *task, tfp_status *status) {
  start_step(run, task);
  TRY(frame_run_step(run->frame, task->ready, &run->environment,
                     frame_scratch(run->frame, task->ready), status));
  end_step(run, task);
  return TFP_OK;
}

static void *wait_in_step(void *argument) {
  struct waiter *waiter = argument;
  struct run *run = waiter->run;
  struct scratch scratch = {0};
  budget_switch(run->environment.budget);
  frame_run_step(run->frame, waiter->task->ready, &run->environment, &scratch, &waiter->status);
  scratch_free(&scratch);
  pthread_mutex_lock(&run->lock);
  waiter->next = run->ended;
  run->ended = waiter;
  pthread_cond_signal(&run->changed);
  pthread_mutex_unlock(&run->lock);
  return NULL;
}

static tfp_code run_elsewhere(struct run *run, struct task *task, tfp_status *status) {
  struct waiter *waiter = malloc(sizeof *waiter);
  if (waiter == NULL) {
    return status_no_memory(status);
  }
  *waiter = (struct waiter){run, task};
  start_step(run, task);
  int error = thread_start(&waiter->thread, wait_in_step, waiter);
  if (error != 0) {
    free(waiter);
    return FAIL(status, TFP_RESOURCE_EXHAUSTED,
                "%d nodes are waiting, and there is no thread for '%s' (%s); put some in order "
                "with control inputs",
                run->waiter_count, task->ready->step->use.name, strerror(error));
  }
  run->waiter_count++;
  return TFP_OK;
}

/* Waits until one has ended. The run's first failure stays in `status`. */
static tfp_code collect_waiter(struct run *run, tfp_status *status) {
  pthread_mutex_lock(&run->lock);
  while (run->ended == NULL) {
    pthread_cond_wait(&run->changed, &run->lock);
  }
  struct waiter *waiter = run->ended;
  run->ended = waiter->next;
  pthread_mutex_unlock(&run->lock);
  pthread_join(waiter->thread, NULL);
  run->waiter_count--;
  if (waiter->status.code == TFP_OK) {
    end_step(run, waiter->task);
  } else if (status->code == TFP_OK) {
    status_copy(status, &waiter->status);
  }
  status_clear(&waiter->status);
  free(waiter);
  return status->code;
}

static tfp_code advance(struct run *run, tfp_status *status) {
  for (; run->cursor < run->frame->program->step_count; run->cursor++) {
    if (run->tasks[run->cursor].missing == 0) {
      return run_here(run, &run->tasks[run->cursor], status);
    }
  }
  struct task *task = run->due;
  if (task != NULL) {
    run->due = task->next;
    bool alone = run->due == NULL && run->waiter_count == 0;
    return alone ? run_here(run, task, status) : run_elsewhere(run, task, status);
  }
  if (run->waiter_count == 0) {
    return FAIL(status, TFP_INTERNAL, "the graph's control inputs now form a cycle");
  }
  return collect_waiter(run, status);
}

static void prepare_tasks(struct run *run) {
  const struct frame *frame = run->frame;
  const struct program *program = frame->program;
  memcpy(run->uses_left, run->dependencies->use_counts,
         (size_t)program->slot_count * sizeof *run->uses_left);
  for (int32_t i = 0; i < frame->step_count; i++) {
    run->tasks[frame->steps[i].step - program->steps].ready = &frame->steps[i];
  }
  /* Steps that the frame left out use nothing. */
  for (int32_t index = 0; index < program->step_count; index++) {
    const struct step *step = &program->steps[index];
    for (int32_t i = 0; run->tasks[index].ready == NULL && i < step->use.input_count; i++) {
      run->uses_left[step->inputs[i].slot] -= step->inputs[i].constant == NULL;
    }
  }
  struct task *ended = NULL;
  for (int32_t i = 0; i < run->dependencies->task_count; i++) {
    run->tasks[i].missing = run->dependencies->prerequisite_counts[i];
    if (run->tasks[i].missing == 0) {
      release(run, &run->tasks[i], &ended);
    }
  }
  release_followers(run, ended);
}

static tfp_code run_tasks(struct run *run, tfp_status *status) {
  const struct frame *frame = run->frame;
  prepare_tasks(run);
  for (int32_t done = 0;; done++) {
    if (cancellation_fired(run->environment.cancellation)) {
      return FAIL(status, TFP_CANCELLED, "the run was cancelled");
    }
    if (run->steps_left == 0) {
      return TFP_OK;
    }
    if (done < frame->ordered_steps) {
      TRY(run_here(run, &run->tasks[frame->steps[done].step - frame->program->steps], status));
    } else {
      TRY(advance(run, status));
    }
  }
}

static void pass_on_cancellation(void *token) {
  cancellation_fire(token);
}

/* The run has its own token, so that a failure can end the steps that wait. */
static tfp_code run_cancellably(struct run *run, tfp_status *status) {
  tfp_cancellation *outer = run->environment.cancellation;
  tfp_cancellation own;
  cancellation_init(&own);
  run->environment.cancellation = &own;
  tfp_code code = cancellation_subscribe(outer, pass_on_cancellation, &own, status);
  if (code == TFP_OK) {
    code = run_tasks(run, status);
  }
  cancellation_fire(&own);
  while (run->waiter_count > 0) {
    collect_waiter(run, status);
  }
  cancellation_unsubscribe(outer, &own);
  run->environment.cancellation = outer;
  cancellation_free(&own);
  return code;
}

tfp_code run_overlapped(const struct frame *frame, const struct environment *environment,
                        tfp_status *status) {
  const struct program *program = frame->program;
  struct run run = {
      .frame = frame,
      .dependencies = program->dependencies,
      .environment = *environment,
      .tasks = calloc((size_t)program->dependencies->task_count, sizeof *run.tasks),
      .uses_left = calloc((size_t)program->slot_count + 1, sizeof *run.uses_left),
      .steps_left = frame->step_count,
      .lock = PTHREAD_MUTEX_INITIALIZER,
      .changed = PTHREAD_COND_INITIALIZER,
  };
  struct resources resources;
  resources_init(&resources);
  if (environment->run_resources == NULL) {
    run.environment.run_resources = &resources;
  }
  tfp_code code = run.tasks == NULL || run.uses_left == NULL ? status_no_memory(status)
                                                             : run_cancellably(&run, status);
  resources_free(&resources);
  pthread_cond_destroy(&run.changed);
  pthread_mutex_destroy(&run.lock);
  free(run.uses_left);
  free(run.tasks);
  return code;
}
