#include "eager/spares.h"

#include "eager/op.h"

_Thread_local struct spares thread_spares;

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

static void free_spares(void *unused) {
  (void)unused;
  op_free(thread_spares.op);
  for (int32_t i = 0; i < thread_spares.handle_count; i++) {
    handle_free(thread_spares.handles[i]);
  }
  thread_spares = (struct spares){0};
}

static void create_exit_key(void) {
  has_exit_key = pthread_key_create(&exit_key, free_spares) == 0;
}

bool spares_free_at_exit(void) {
  pthread_once(&key_once, create_exit_key);
  thread_spares.will_be_freed = has_exit_key && pthread_setspecific(exit_key, &exit_key) == 0;
  return thread_spares.will_be_freed;
}
