/* Cancellation tokens. Safe from any thread. */
#ifndef CORE_OP_CANCELLATION_H
#define CORE_OP_CANCELLATION_H

#include "base/status.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <tf_plugin/kernel.h>

struct tfp_cancellation {
  atomic_bool fired;
  pthread_mutex_t lock;
  pthread_cond_t notified;
  struct subscription *subscriptions;
  /* The subscription whose callback is running, and where. */
  void *notifying;
  pthread_t notifier;
};

void cancellation_init(tfp_cancellation *token);
void cancellation_free(tfp_cancellation *token);

/* Notifies each subscriber. Only the first call does anything. */
void cancellation_fire(tfp_cancellation *token);

/* Accepts NULL. */
static inline bool cancellation_fired(const tfp_cancellation *token) {
  return token != NULL && atomic_load_explicit(&token->fired, memory_order_acquire);
}

/* As in tfp_call_services. */
tfp_code cancellation_subscribe(tfp_cancellation *token, void (*notify)(void *context),
                                void *context, tfp_status *status);
void cancellation_unsubscribe(tfp_cancellation *token, void *context);

#endif
