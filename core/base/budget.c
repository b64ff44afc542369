#include "base/budget.h"

#include "base/blocks.h"

#include <stdlib.h>

enum { MEGABYTE_BITS = 20 };

struct budget {
  atomic_size_t references;
  _Atomic uint64_t used;
  uint64_t cap;
  _Atomic uint32_t refusals;
};

atomic_bool budgets_exist;
static _Thread_local struct budget *current;

tfp_code budget_create(int64_t megabytes, struct budget **budget, tfp_status *status) {
  *budget = megabytes == 0 ? NULL : malloc(sizeof **budget);
  if (*budget == NULL) {
    return megabytes == 0 ? TFP_OK : status_no_memory(status);
  }
  **budget = (struct budget){.references = 1, .cap = (uint64_t)megabytes << MEGABYTE_BITS};
  budgets_exist = true;
  return TFP_OK;
}

void budget_release(struct budget *budget) {
  if (budget != NULL && atomic_fetch_sub(&budget->references, 1) == 1) {
    free(budget);
  }
}

struct budget *budget_current(void) {
  return current;
}

struct budget *budget_switch(struct budget *budget) {
  struct budget *previous = current;
  current = budget;
  return previous;
}

uint32_t budget_refusals(const struct budget *budget) {
  return budget == NULL ? 0 : budget->refusals;
}

bool budget_explain(const struct budget *budget, uint32_t earlier, tfp_status *status) {
  if (status->code != TFP_RESOURCE_EXHAUSTED || budget_refusals(budget) == earlier) {
    return false;
  }
  status_format(
      status, TFP_RESOURCE_EXHAUSTED,
      "%s; a session may use %llu MiB: raise session_memory_mb under [core] in the config",
      status_message(status), (unsigned long long)(budget->cap >> MEGABYTE_BITS));
  return true;
}

bool charge_grow(struct charge *charge, uint64_t size) {
  struct budget *budget = charge->budget != NULL ? charge->budget : current;
  if (budget == NULL) {
    return true;
  }
  uint64_t used = budget->used;
  do {
    if (size > budget->cap - used) {
      budget->refusals++;
      return false;
    }
  } while (!atomic_compare_exchange_weak(&budget->used, &used, used + size));
  if (charge->budget == NULL) {
    budget->references++;
  }
  *charge = (struct charge){budget, charge->size + size};
  return true;
}

void charge_settle(struct charge *charge) {
  charge->budget->used -= charge->size;
  budget_release(charge->budget);
  *charge = (struct charge){0};
}

struct counted {
  struct charge charge;
  _Alignas(max_align_t) char bytes[];
};

/* What has been charged stays so until the block is freed, even if it shrinks. */
void *budget_reallocate(void *memory, uint64_t size) {
  struct counted *old = memory == NULL ? NULL : (struct counted *)memory - 1;
  struct charge fresh = {0};
  struct charge *charge = old == NULL ? &fresh : &old->charge;
  if (size == 0) {
    charge_drop(charge);
    free(old);
    return NULL;
  }
  if (size > LARGEST_BLOCK || !charge_add(charge, size > charge->size ? size - charge->size : 0)) {
    return NULL;
  }
  struct counted *block =
      old == NULL ? calloc(1, sizeof *old + size) : realloc(old, sizeof *old + size);
  if (block == NULL) {
    charge_drop(&fresh);
    return NULL;
  }
  block->charge = old == NULL ? fresh : block->charge;
  return block->bytes;
}
