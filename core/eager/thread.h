/* What one thread keeps for one context, so that running a known op takes no lock. Only that
 * thread uses it, until the thread or the context ends. */
#ifndef CORE_EAGER_THREAD_H
#define CORE_EAGER_THREAD_H

#include "eager/context.h"
#include "op/invocation.h"

/* A kernel with this thread's plan for it. */
struct runner {
  struct invocation invocation;
  bool is_running;
  struct runner *next;
};

/* This thread's hold on a form. Counted, since running an op may empty the cache. */
struct site {
  int32_t references;
  struct form *form;
  struct runner *runners;
  struct arena arena;
};

struct thread_caches {
  struct map definitions; /* by name */
  struct map sites;       /* by recipe */
  struct scratch scratch;
  struct executor *executor; /* NULL for the context's */
};

enum { RECENT_BITS = 6 };

struct eager_thread {
  _Atomic(struct context *) context; /* NULL once that has gone */
  struct thread_caches caches;
  uint64_t generation; /* of the context's forms */
  bool is_async;
  enum copy_policy policy;
  int32_t depth; /* how many kernels or plans it is inside */
  /* What the maps gave last, by hashes that cost less than theirs. */
  const struct op_def *recent_definitions[1 << RECENT_BITS];
  struct site *recent_sites[1 << RECENT_BITS];
  struct eager_thread *next_of_thread;
  struct eager_thread *next_of_process;
};

/* The calling thread has one for each context, the latest used first. */
extern _Thread_local struct eager_thread *own_threads;
struct eager_thread *thread_switch_context(struct context *context);

/* The calling thread's. NULL if memory ran out. */
static inline struct eager_thread *thread_of(struct context *context) {
  struct eager_thread *thread = own_threads;
  return thread != NULL && atomic_load(&thread->context) == context
             ? thread
             : thread_switch_context(context);
}

static inline size_t recent_place(uint64_t key) {
  return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS));
}

tfp_code thread_look_up_op(struct eager_thread *thread, const char *name, const struct op_def **def,
                           tfp_status *status);

/* Like context_find_op. Clients mostly pass the same literals again. */
static inline tfp_code thread_find_op(struct eager_thread *thread, const char *name,
                                      const struct op_def **def, tfp_status *status) {
  const struct op_def **recent = &thread->recent_definitions[recent_place((uintptr_t)name)];
  if (*recent == NULL || strcmp((*recent)->name, name) != 0) {
    TRY(thread_look_up_op(thread, name, recent, status));
  }
  *def = *recent;
  return TFP_OK;
}

/* One reference to the site of a recipe, or of a form that exists. */
tfp_code site_of_recipe(struct eager_thread *thread, tfp_bytes recipe, struct site **site,
                        tfp_status *status);
tfp_code site_of_form(struct eager_thread *thread, struct form *form, struct site **site,
                      tfp_status *status);
void site_destroy(struct site *site);
static inline void site_unref(struct site *site) {
  if (--site->references == 0) {
    site_destroy(site);
  }
}
/* NULL if there is none yet. */
static inline struct runner *site_idle_runner(const struct site *site, const tfp_device *device) {
  struct runner *runner = site->runners;
  while (runner != NULL && (runner->invocation.kernel->device != device || runner->is_running)) {
    runner = runner->next;
  }
  return runner;
}
/* One that is not running. It lasts as long as the site. */
tfp_code site_runner(struct site *site, tfp_device *device, const struct environment *environment,
                     struct runner **runner, tfp_status *status);
void thread_drop_sites(struct eager_thread *thread);

/* Borrowed. */
struct executor *thread_executor(const struct eager_thread *thread);
void thread_set_executor(struct eager_thread *thread, struct executor *executor);

/* From any thread: one reference to each executor that a thread has set, in an array for free(). */
tfp_code threads_list_executors(const struct context *context, struct executor ***executors,
                                size_t *count, tfp_status *status);
/* From any thread, when none uses the context any more. */
void threads_forget_context(const struct context *context);

#endif
