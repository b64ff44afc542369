/* What a thread has deleted last, kept for its next ops. Freed when the thread ends. */
#ifndef CORE_EAGER_SPARES_H
#define CORE_EAGER_SPARES_H

#include <stdbool.h>
#include <tf_plugin/wrapper.h>

enum { MOST_SPARE_HANDLES = 8 };

struct spares {
  bool will_be_freed;
  int32_t handle_count;
  struct op *op;
  /* Each is ready, has one reference, and has a small buffer of numbers to itself. */
  tfp_handle *handles[MOST_SPARE_HANDLES];
};

extern _Thread_local struct spares thread_spares;

/* In a shared library, finding the address is a call, which compilers repeat at every use unless
 * they lose track of it. */
static inline struct spares *own_spares(void) {
  struct spares *spares = &thread_spares;
  __asm__("" : "+r"(spares));
  return spares;
}

bool spares_free_at_exit(void);

/* The same, to add to. NULL if the thread cannot have any. */
static inline struct spares *spares_to_fill(void) {
  struct spares *spares = own_spares();
  return spares->will_be_freed || spares_free_at_exit() ? spares : NULL;
}

#endif
