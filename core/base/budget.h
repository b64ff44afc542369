/* A cap on memory. What a thread allocates while it works for a budget is charged to it, until
 * whoever frees the memory drops the charge. Safe from any thread. */
#ifndef CORE_BASE_BUDGET_H
#define CORE_BASE_BUDGET_H

#include "base/status.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct budget;

/* Zero is none. It keeps its budget alive. One thread at a time. */
struct charge {
  struct budget *budget;
  uint64_t size;
};

/* While it is false, which is for good unless the config sets a cap, nothing looks any further. */
extern atomic_bool budgets_exist;

static inline bool budgets_are_used(void) {
  return atomic_load_explicit(&budgets_exist, memory_order_relaxed);
}

/* A cap of 0 gives NULL, which all of these accept. */
tfp_code budget_create(int64_t megabytes, struct budget **budget, tfp_status *status);
void budget_release(struct budget *budget);

/* The one that this thread works for. */
struct budget *budget_current(void);
/* Returns the previous one, to switch back to. */
struct budget *budget_switch(struct budget *budget);

/* How often it has refused. */
uint32_t budget_refusals(const struct budget *budget);
/* If the status is RESOURCE_EXHAUSTED and there are more than `earlier`, names the config's key in
 * it and returns true. */
bool budget_explain(const struct budget *budget, uint32_t earlier, tfp_status *status);

bool charge_grow(struct charge *charge, uint64_t size);
void charge_settle(struct charge *charge);

/* False if that would exceed the cap. */
static inline bool charge_add(struct charge *charge, uint64_t size) {
  return !budgets_are_used() || charge_grow(charge, size);
}

static inline void charge_drop(struct charge *charge) {
  if (charge->budget != NULL) {
    charge_settle(charge);
  }
}

/* tfp_host.reallocate. */
void *budget_reallocate(void *memory, uint64_t size);

#endif
