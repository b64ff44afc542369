/* The wrapper devices of a context, and the calls into them. Safe from any thread. */
#ifndef CORE_EAGER_WRAPPER_H
#define CORE_EAGER_WRAPPER_H

#include "eager/context.h"

/* How many wrappers may lie inside each other. */
enum { MAX_WRAPPER_DEPTH = 64 };

struct op;

/* What a client's custom device has beyond the table. */
struct custom_hooks {
  /* May change whether an op with an input on the device runs there. */
  void (*decide_pin)(void *state, const struct op *op, bool *pins);
};

/* Threads for one child's ops. */
struct share {
  tfp_pool *pool;
  int32_t threads;
  struct share *next;
};

struct tfp_child {
  struct target target;
  tfp_wrapper_device *parent;
  int32_t cpu_index; /* among the children that compute on the CPU, or -1 */
  _Atomic(struct share *) shares;
};

/* Counted by its context and by its handles. */
struct tfp_wrapper_device {
  atomic_int references;
  _Atomic(struct context *) context; /* NULL once that has gone */
  const tfp_wrapper *table;
  const struct custom_hooks *custom; /* NULL for a plugin's */
  void *state;

  struct arena arena;
  const char *name;
  const char *type;
  int32_t ordinal;
  bool is_local; /* only a custom device can claim another job or task */

  tfp_child **children;
  int32_t child_count;
  int32_t cpu_child_count;
  int32_t depth;
  tfp_wrapper_device *next;
};

/* Every tfp_operation is the head of one of these. */
struct operation {
  tfp_operation view;
  struct context *context;
  struct form *form;
  const char *wish; /* the device that the client named, or "" */
  /* The threads that the wrapper has for it. */
  tfp_pool *pool;
  int32_t threads;
};

/* It borrows all of its arguments, and gets all of the context's threads. */
void operation_init(struct operation *operation, struct context *context, struct form *form,
                    tfp_handle *const *inputs, tfp_cancellation *cancellation);

tfp_wrapper_device *wrapper_ref(tfp_wrapper_device *wrapper);
void wrapper_unref(tfp_wrapper_device *wrapper);

/* The table's slots, with their results checked. */
tfp_code wrapper_execute(tfp_wrapper_device *wrapper, const struct operation *operation,
                         tfp_handle **outputs, tfp_status *status);
tfp_code wrapper_copy_on(tfp_wrapper_device *wrapper, tfp_handle *handle, tfp_handle **copy,
                         tfp_status *status);
tfp_code wrapper_copy_off(tfp_handle *handle, const char *target, tfp_handle **copy,
                          tfp_status *status);
/* These take any device: one that cannot pack has 0 components, and gives UNIMPLEMENTED. */
int32_t target_component_count(struct target target);
tfp_code target_pack(struct target target, tfp_handle *const *components, int32_t count,
                     tfp_handle **packed, tfp_status *status);
tfp_code target_unpack(struct target target, tfp_handle *packed, tfp_handle **components,
                       int32_t count, tfp_status *status);
/* A packed int32 scalar that is i on component i. */
tfp_code target_component_indices(struct target target, tfp_handle **indices, tfp_status *status);

/* Replaces the threads that the child's parent has with the child's share of them. */
tfp_code child_share(tfp_child *child, tfp_pool **pool, int32_t *threads, tfp_status *status);

/* Calls each wrapper's `synchronize`. A failure that is in `status` already stays. */
tfp_code wrappers_synchronize(struct context *context, tfp_status *status);

#endif
