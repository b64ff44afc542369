/* TFE_CancellationManager: a token for ops, and the client's own callbacks. */
#include "api/eager.h"
#include "eager/token.h"

#include <stdlib.h>

enum stage { LIVE, CANCELLING, CANCELLED };

struct registration {
  TFE_CancellationToken name;
  TFE_CancelCallback callback;
};

struct TFE_CancellationManager {
  tfp_cancellation *token;
  atomic_int_least64_t next_name;
  pthread_mutex_t lock; /* guards changes of `stage`, and the registrations while it is LIVE */
  pthread_cond_t finished;
  _Atomic enum stage stage;
  ARRAY_OF(struct registration) registrations;
};

TFE_CancellationManager *TFE_NewCancellationManager(void) {
  TFE_CancellationManager *manager = calloc(1, sizeof *manager);
  tfp_cancellation *token = manager == NULL ? NULL : token_create(NULL);
  if (token == NULL) {
    free(manager);
    return NULL;
  }
  manager->token = token;
  pthread_mutex_init(&manager->lock, NULL);
  pthread_cond_init(&manager->finished, NULL);
  return manager;
}

void TFE_DeleteCancellationManager(TFE_CancellationManager *manager) {
  if (manager == NULL) {
    return;
  }
  if (manager->registrations.count > 0) {
    TFE_CancellationManagerStartCancel(manager);
  }
  token_unref(manager->token);
  free(manager->registrations.items);
  pthread_cond_destroy(&manager->finished);
  pthread_mutex_destroy(&manager->lock);
  free(manager);
}

void TFE_CancellationManagerStartCancel(TFE_CancellationManager *manager) {
  pthread_mutex_lock(&manager->lock);
  bool is_first = manager->stage == LIVE;
  if (is_first) {
    manager->stage = CANCELLING;
  }
  pthread_mutex_unlock(&manager->lock);
  if (!is_first) {
    return;
  }
  cancellation_fire(manager->token);
  for (size_t i = 0; i < manager->registrations.count; i++) {
    const TFE_CancelCallback *callback = &manager->registrations.items[i].callback;
    callback->callback(callback->context);
  }
  pthread_mutex_lock(&manager->lock);
  manager->stage = CANCELLED;
  pthread_cond_broadcast(&manager->finished);
  pthread_mutex_unlock(&manager->lock);
}

bool TFE_CancellationManagerIsCancelling(TFE_CancellationManager *manager) {
  return manager->stage == CANCELLING;
}

bool TFE_CancellationManagerIsCancelled(TFE_CancellationManager *manager) {
  return manager->stage == CANCELLED;
}

TFE_CancellationToken TFE_CancellationManagerGetToken(TFE_CancellationManager *manager) {
  return atomic_fetch_add(&manager->next_name, 1);
}

bool TFE_CancellationManagerRegisterCallback(TFE_CancellationManager *manager,
                                             TFE_CancellationToken token,
                                             const TFE_CancelCallback *callback, const char *name) {
  (void)name;
  pthread_mutex_lock(&manager->lock);
  bool added = manager->stage == LIVE &&
               ARRAY_PUSH(&manager->registrations, (struct registration){token, *callback});
  pthread_mutex_unlock(&manager->lock);
  return added;
}

static bool deregister(TFE_CancellationManager *manager, TFE_CancellationToken token, bool waits) {
  pthread_mutex_lock(&manager->lock);
  bool in_time = manager->stage == LIVE;
  struct registration *items = manager->registrations.items;
  for (size_t i = manager->registrations.count; in_time && i > 0; i--) {
    if (items[i - 1].name == token) {
      items[i - 1] = items[--manager->registrations.count];
      break;
    }
  }
  while (waits && manager->stage == CANCELLING) {
    pthread_cond_wait(&manager->finished, &manager->lock);
  }
  pthread_mutex_unlock(&manager->lock);
  return in_time;
}

bool TFE_CancellationManagerDeregisterCallback(TFE_CancellationManager *manager,
                                               TFE_CancellationToken token) {
  return deregister(manager, token, true);
}

bool TFE_CancellationManagerTryDeregisterCallback(TFE_CancellationManager *manager,
                                                  TFE_CancellationToken token) {
  return deregister(manager, token, false);
}

void TFE_OpSetCancellationManager(TFE_Op *op, TFE_CancellationManager *manager, TF_Status *status) {
  if (api_enter(op, "op", status) == TFP_OK) {
    token_unref(api_op(op)->cancellation);
    api_op(op)->cancellation = manager == NULL ? NULL : token_ref(manager->token);
  }
}
