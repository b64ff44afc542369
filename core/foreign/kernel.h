/* A kernel that was written to tensorflow/c/kernels.h, and what it sees of the host. */
#ifndef CORE_FOREIGN_KERNEL_H
#define CORE_FOREIGN_KERNEL_H

#include "base/array.h"
#include "foreign/variables.h"
#include "op/call.h"

#include <tensorflow/c/kernels.h>

struct type_constraint {
  const char *attr;
  uint64_t types;
};

struct TF_KernelBuilder {
  tfp_kernel table; /* its `op`, `device_type` and `priority` are set before it is registered */
  void *(*create)(TF_OpKernelConstruction *construction);
  /* One of these two. */
  void (*compute)(void *state, TF_OpKernelContext *context);
  void (*compute_async)(void *state, TF_OpKernelContext *context,
                        TF_AsyncOpKernelDoneCallback *done);
  void (*destroy)(void *state);
  ARRAY_OF(struct type_constraint) constraints;
  ARRAY_OF(const char *) host_arguments;
  const char *label; /* or NULL */
  struct arena arena;
  bool ran_out_of_memory;
};

/* Takes the kernel, whatever the outcome. */
tfp_code foreign_kernel_register(TF_KernelBuilder *kernel, tfp_status *status);
void foreign_kernel_destroy(TF_KernelBuilder *kernel);
bool is_foreign_kernel(const tfp_kernel *table);

/* The kernel of one node. */
struct foreign_node {
  const TF_KernelBuilder *kernel;
  void *state;
  const char *name;
  const char **inputs;     /* as a NodeDef spells them */
  struct library *library; /* or NULL */
};

struct TF_OpKernelConstruction {
  tfp_call *call;
  const struct foreign_node *node;
  tfp_status failure;
};

/* It is its own TF_AsyncOpKernelDoneCallback. */
struct TF_OpKernelContext {
  tfp_call *call;
  const struct foreign_node *node;
  struct claims claims;

  pthread_mutex_t lock; /* guards the rest */
  pthread_cond_t settled;
  int64_t pending; /* deferred ops, and an asynchronous kernel itself */
  tfp_status failure;
};

void foreign_context_add_pending(TF_OpKernelContext *context, int change);
/* The first failure stays. A success changes nothing. */
void foreign_context_fail(TF_OpKernelContext *context, const tfp_status *status);

#endif
