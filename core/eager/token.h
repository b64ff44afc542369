/* The counted cancellation tokens of eager ops and wrapper devices. Safe from any thread. */
#ifndef CORE_EAGER_TOKEN_H
#define CORE_EAGER_TOKEN_H

#include "op/cancellation.h"

/* One reference to a token that also fires when `parent` does. `parent` is NULL or such a token
 * itself. NULL if memory ran out. */
tfp_cancellation *token_create(tfp_cancellation *parent);
/* The same for a parent of any kind, which must outlive it. */
tfp_cancellation *token_follow(tfp_cancellation *parent);
/* Both accept NULL. */
tfp_cancellation *token_ref(tfp_cancellation *token);
void token_unref(tfp_cancellation *token);

#endif
