#include "op/cancellation.h"

#include <stdlib.h>

struct subscription {
  void (*notify)(void *context);
  void *context;
  struct subscription *next;
};

void cancellation_init(tfp_cancellation *token) {
  *token = (tfp_cancellation){0};
  pthread_mutex_init(&token->lock, NULL);
  pthread_cond_init(&token->notified, NULL);
}

void cancellation_free(tfp_cancellation *token) {
  while (token->subscriptions != NULL) {
    struct subscription *next = token->subscriptions->next;
    free(token->subscriptions);
    token->subscriptions = next;
  }
  pthread_cond_destroy(&token->notified);
  pthread_mutex_destroy(&token->lock);
}

void cancellation_fire(tfp_cancellation *token) {
  pthread_mutex_lock(&token->lock);
  bool first = !atomic_exchange(&token->fired, true);
  while (first && token->subscriptions != NULL) {
    struct subscription *subscription = token->subscriptions;
    token->subscriptions = subscription->next;
    token->notifying = subscription->context;
    token->notifier = pthread_self();
    pthread_mutex_unlock(&token->lock);
    subscription->notify(subscription->context);
    free(subscription);
    pthread_mutex_lock(&token->lock);
    token->notifying = NULL;
    pthread_cond_broadcast(&token->notified);
  }
  pthread_mutex_unlock(&token->lock);
}

tfp_code cancellation_subscribe(tfp_cancellation *token, void (*notify)(void *context),
                                void *context, tfp_status *status) {
  if (token == NULL) {
    return TFP_OK;
  }
  struct subscription *subscription = malloc(sizeof *subscription);
  if (subscription == NULL) {
    return status_no_memory(status);
  }
  pthread_mutex_lock(&token->lock);
  bool fired = cancellation_fired(token);
  if (!fired) {
    *subscription = (struct subscription){notify, context, token->subscriptions};
    token->subscriptions = subscription;
  }
  pthread_mutex_unlock(&token->lock);
  if (fired) {
    free(subscription);
    return FAIL(status, TFP_CANCELLED, "the run was cancelled");
  }
  return TFP_OK;
}

void cancellation_unsubscribe(tfp_cancellation *token, void *context) {
  if (token == NULL) {
    return;
  }
  pthread_mutex_lock(&token->lock);
  for (struct subscription **link = &token->subscriptions; *link != NULL; link = &(*link)->next) {
    if ((*link)->context == context) {
      struct subscription *found = *link;
      *link = found->next;
      free(found);
      break;
    }
  }
  while (context != NULL && token->notifying == context &&
         !pthread_equal(token->notifier, pthread_self())) {
    pthread_cond_wait(&token->notified, &token->lock);
  }
  pthread_mutex_unlock(&token->lock);
}
