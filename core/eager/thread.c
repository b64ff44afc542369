#include "eager/thread.h"

#include "base/forks.h"
#include "eager/recipe.h"

#include <stdlib.h>

enum { MOST_SITES = 1024 };

/* Guards the process's list and each `executor`, and hands `caches` to whoever clears `context`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct eager_thread *all_threads;
_Thread_local struct eager_thread *own_threads;

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

void site_destroy(struct site *site) {
  for (struct runner *runner = site->runners; runner != NULL; runner = runner->next) {
    invocation_free(&runner->invocation);
  }
  form_unref(site->form);
  arena_free(&site->arena);
  free(site);
}

static void drop_sites(struct map *sites) {
  struct map old = *sites;
  *sites = (struct map){0};
  for (size_t i = 0; i < old.capacity; i++) {
    if (old.entries[i].value != NULL) {
      site_unref(old.entries[i].value);
    }
  }
  map_free(&old);
}

void thread_drop_sites(struct eager_thread *thread) {
  memset(thread->recent_sites, 0, sizeof thread->recent_sites);
  drop_sites(&thread->caches.sites);
}

/* Never under the lock: ending an executor waits for a thread that takes it. */
static void free_caches(struct thread_caches *caches) {
  executor_unref(caches->executor);
  drop_sites(&caches->sites);
  map_free(&caches->definitions);
  scratch_free(&caches->scratch);
}

/* Takes the first entry that is `thread` or belongs to `context` off the process's list, and frees
 * its caches. False if there is none. */
static bool retire(const struct eager_thread *thread, const struct context *context) {
  mutex_lock(&lock);
  struct eager_thread **link = &all_threads;
  while (*link != NULL && *link != thread && (*link)->context != context) {
    link = &(*link)->next_of_process;
  }
  struct eager_thread *found = *link;
  struct thread_caches caches = {0};
  if (found != NULL) {
    *link = found->next_of_process;
    caches = found->caches;
    /* From here on its own thread may free it. */
    atomic_store(&found->context, NULL);
  }
  mutex_unlock(&lock);
  free_caches(&caches);
  return found != NULL;
}

void threads_forget_context(const struct context *context) {
  while (retire(NULL, context)) {
  }
}

static void end_thread(void *unused) {
  (void)unused;
  while (own_threads != NULL) {
    struct eager_thread *thread = own_threads;
    own_threads = thread->next_of_thread;
    retire(thread, NULL);
    free(thread);
  }
}

static void create_exit_key(void) {
  has_exit_key = pthread_key_create(&exit_key, end_thread) == 0;
}

static struct eager_thread *create_thread(struct context *context) {
  pthread_once(&key_once, create_exit_key);
  struct eager_thread *thread = calloc(1, sizeof *thread);
  if (thread == NULL || !has_exit_key || pthread_setspecific(exit_key, &exit_key) != 0) {
    free(thread);
    return NULL;
  }
  thread->context = context;
  thread->is_async = executor_is_async(context->executor);
  thread->policy = context->policy;
  mutex_lock(&lock);
  thread->next_of_process = all_threads;
  all_threads = thread;
  mutex_unlock(&lock);
  return thread;
}

/* Also frees the entries whose contexts have gone. */
struct eager_thread *thread_switch_context(struct context *context) {
  struct eager_thread *found = NULL;
  for (struct eager_thread **link = &own_threads; *link != NULL && found == NULL;) {
    struct eager_thread *thread = *link;
    const struct context *owner = atomic_load(&thread->context);
    if (owner == context) {
      *link = thread->next_of_thread;
      found = thread;
    } else if (owner == NULL) {
      *link = thread->next_of_thread;
      free(thread);
    } else {
      link = &thread->next_of_thread;
    }
  }
  found = found != NULL ? found : create_thread(context);
  if (found != NULL) {
    found->next_of_thread = own_threads;
    own_threads = found;
  }
  return found;
}

tfp_code thread_look_up_op(struct eager_thread *thread, const char *name, const struct op_def **def,
                           tfp_status *status) {
  size_t size = strlen(name);
  *def = map_find(&thread->caches.definitions, name, size);
  if (*def == NULL) {
    TRY(context_find_op(thread->context, name, def, status));
    if (*def != NULL && !map_put(&thread->caches.definitions, (*def)->name, size, (void *)*def)) {
      return status_no_memory(status);
    }
  }
  return TFP_OK;
}

/* A new reference, or NULL. */
static inline struct site *cached_site(struct eager_thread *thread, tfp_bytes recipe) {
  uint64_t generation = atomic_load(&atomic_load(&thread->context)->forms.generation);
  if (generation != thread->generation) {
    thread_drop_sites(thread);
    thread->generation = generation;
  }
  struct site **recent = &thread->recent_sites[recent_place(recipe_quick_hash(recipe))];
  if (*recent == NULL || (*recent)->form->recipe.size != recipe.size ||
      memcmp((*recent)->form->recipe.data, recipe.data, recipe.size) != 0) {
    *recent = map_find(&thread->caches.sites, recipe.data, recipe.size);
  }
  if (*recent != NULL) {
    (*recent)->references++;
  }
  return *recent;
}

/* Takes the reference to the form. */
static tfp_code add_site(struct eager_thread *thread, struct form *form, struct site **site,
                         tfp_status *status) {
  *site = malloc(sizeof **site);
  if (*site == NULL) {
    form_unref(form);
    return status_no_memory(status);
  }
  **site = (struct site){1, form};
  if (thread->caches.sites.count >= MOST_SITES) {
    thread_drop_sites(thread);
  }
  if (form_is_worth_keeping(form) &&
      map_put(&thread->caches.sites, form->recipe.data, form->recipe.size, *site)) {
    (*site)->references++;
  }
  return TFP_OK;
}

tfp_code site_of_recipe(struct eager_thread *thread, tfp_bytes recipe, struct site **site,
                        tfp_status *status) {
  *site = cached_site(thread, recipe);
  if (*site != NULL) {
    return TFP_OK;
  }
  struct context *context = thread->context;
  struct form *form = NULL;
  TRY(form_cache_get(&context->forms, &context->functions, recipe, &form, status));
  return add_site(thread, form, site, status);
}

tfp_code site_of_form(struct eager_thread *thread, struct form *form, struct site **site,
                      tfp_status *status) {
  *site = cached_site(thread, form->recipe);
  return *site != NULL ? TFP_OK : add_site(thread, form_ref(form), site, status);
}

tfp_code site_runner(struct site *site, tfp_device *device, const struct environment *environment,
                     struct runner **runner, tfp_status *status) {
  *runner = site_idle_runner(site, device);
  if (*runner != NULL) {
    return TFP_OK;
  }
  const struct kernel *kernel = NULL;
  TRY(form_kernel(site->form, device, environment, &kernel, status));
  struct runner *fresh = arena_zeroed(&site->arena, 1, sizeof *fresh);
  if (fresh == NULL) {
    return status_no_memory(status);
  }
  tfp_code code =
      invocation_init(&fresh->invocation, kernel, site->form->output_types, &site->arena, status);
  if (code != TFP_OK) {
    invocation_free(&fresh->invocation);
    return code;
  }
  fresh->next = site->runners;
  *runner = site->runners = fresh;
  return TFP_OK;
}

struct executor *thread_executor(const struct eager_thread *thread) {
  return thread->caches.executor != NULL ? thread->caches.executor
                                         : atomic_load(&thread->context)->executor;
}

void thread_set_executor(struct eager_thread *thread, struct executor *executor) {
  mutex_lock(&lock);
  struct executor *old = thread->caches.executor;
  thread->caches.executor = executor_ref(executor);
  mutex_unlock(&lock);
  thread->is_async = executor_is_async(executor);
  executor_unref(old);
}

tfp_code threads_list_executors(const struct context *context, struct executor ***executors,
                                size_t *count, tfp_status *status) {
  mutex_lock(&lock);
  size_t most = 1;
  for (const struct eager_thread *thread = all_threads; thread != NULL;
       thread = thread->next_of_process) {
    most++;
  }
  *executors = calloc(most, sizeof **executors);
  *count = 0;
  for (const struct eager_thread *thread = all_threads; *executors != NULL && thread != NULL;
       thread = thread->next_of_process) {
    if (thread->context == context && thread->caches.executor != NULL) {
      (*executors)[(*count)++] = executor_ref(thread->caches.executor);
    }
  }
  mutex_unlock(&lock);
  return *executors == NULL ? status_no_memory(status) : TFP_OK;
}
