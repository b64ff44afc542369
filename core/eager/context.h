/* An eager context: devices, functions, named variables and caches. Safe from any thread. */
#ifndef CORE_EAGER_CONTEXT_H
#define CORE_EAGER_CONTEXT_H

#include "eager/executor.h"
#include "eager/form.h"
#include "eager/handle.h"
#include "exec/session.h"

/* What happens to an input on another device than its op. TensorFlow's numbers. */
enum copy_policy { COPY_NEVER, COPY_AND_WARN, COPY_SILENTLY, COPY_ONLY_INT32 };

struct context_options {
  struct session_options session;
  bool is_async;
  enum copy_policy policy;
};

/* A larger set replaces the one before it, which running ops may still be reading. */
struct context_devices {
  struct device_set set;
  struct context_devices *previous;
};

struct context {
  tfp_device *host;
  bool has_accelerator;
  _Atomic(struct context_devices *) devices;
  /* The latest first, so a wrapper comes before its children. The list only grows. */
  _Atomic(tfp_wrapper_device *) wrappers;
  struct resources resources;
  struct environment environment;
  struct text config; /* the environment's */
  struct functions functions;
  struct form_cache forms;
  struct executor *executor; /* of the threads that set none */
  enum copy_policy policy;
  atomic_bool soft_placement;
  atomic_bool logs_placement;
  atomic_bool wants_run_metadata;

  pthread_mutex_t adding; /* held by whoever adds devices */
  pthread_mutex_t jobs_lock;
  pthread_cond_t jobs_ended;
  int64_t job_count; /* on any executor */
};

/* It has the wrapper devices that the config defines. */
tfp_code context_create(const struct context_options *options, struct context **created,
                        tfp_status *status);
/* Waits for its pending ops. Accepts NULL. */
void context_destroy(struct context *context);

static inline const struct device_set *context_devices(const struct context *context) {
  return &atomic_load(&context->devices)->set;
}

/* Makes sure that it has `count` CPU devices. */
tfp_code context_add_cpus(struct context *context, int32_t count, tfp_status *status);

/* The first device that a whole or partial name matches; none if there is none. INVALID_ARGUMENT
 * if it is no device name. */
tfp_code context_find_target(const struct context *context, const char *name, struct target *target,
                             tfp_status *status);
/* The same, but if there is none it fails with the devices that there are, and the remedy. */
tfp_code context_need_target(const struct context *context, const char *name, struct target *target,
                             tfp_status *status);

/* The definition of an op; or NULL for a function of the context. NOT_FOUND. */
tfp_code context_find_op(struct context *context, const char *name, const struct op_def **def,
                         tfp_status *status);

/* Bracket the life of a job that uses the context. */
void context_begin_job(struct context *context);
void context_end_job(struct context *context);

/* Waits for all executors and wrappers, and returns and clears the first failure. */
tfp_code context_wait(struct context *context, tfp_status *status);

#endif
