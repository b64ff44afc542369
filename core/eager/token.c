#include "eager/token.h"

#include <stdlib.h>

struct token {
  tfp_cancellation cancellation;
  atomic_int references;
  tfp_cancellation *parent;
  bool owns_parent;
};

static void pass_on(void *token) {
  cancellation_fire(token);
}

tfp_cancellation *token_follow(tfp_cancellation *parent) {
  struct token *token = malloc(sizeof *token);
  if (token == NULL) {
    return NULL;
  }
  *token = (struct token){.references = 1, .parent = parent};
  cancellation_init(&token->cancellation);
  tfp_status status = {0};
  tfp_code code = cancellation_subscribe(parent, pass_on, token, &status);
  status_clear(&status);
  if (code == TFP_CANCELLED) {
    cancellation_fire(&token->cancellation);
  } else if (code != TFP_OK) {
    token_unref(&token->cancellation);
    return NULL;
  }
  return &token->cancellation;
}

tfp_cancellation *token_create(tfp_cancellation *parent) {
  tfp_cancellation *token = token_follow(parent);
  if (token != NULL) {
    token_ref(parent);
    ((struct token *)token)->owns_parent = true;
  }
  return token;
}

tfp_cancellation *token_ref(tfp_cancellation *token) {
  if (token != NULL) {
    atomic_fetch_add_explicit(&((struct token *)token)->references, 1, memory_order_relaxed);
  }
  return token;
}

void token_unref(tfp_cancellation *token) {
  struct token *own = (struct token *)token;
  if (own == NULL || atomic_fetch_sub_explicit(&own->references, 1, memory_order_acq_rel) != 1) {
    return;
  }
  cancellation_unsubscribe(own->parent, own);
  if (own->owns_parent) {
    token_unref(own->parent);
  }
  cancellation_free(token);
  free(own);
}
