/* The payload of a handle on a parallel device. */
#ifndef PLUGINS_PARALLEL_VALUE_H
#define PLUGINS_PARALLEL_VALUE_H

#include "sdk/sdk.h"

#include <tf_plugin/wrapper.h>

/* How an operation in the background ends. Counted, and safe from any thread. */
struct future;

/* NULL if memory ran out. */
struct future *future_create(void);
/* Once. */
void future_settle(struct future *future, const tfp_status *outcome);
/* Accepts NULL. */
void future_unref(struct future *future);

/* Each component is written once, by whoever computes it. Only that thread may read it before the
 * future has settled. */
struct value {
  struct future *future;          /* NULL if the value was complete from the start */
  _Atomic(int64_t *) shared_dims; /* once the shape of components that differ has been asked for */
  int32_t count;
  tfp_handle *components[];
};

/* A handle whose components are still NULL. `future` may be NULL. */
tfp_code value_create(tfp_wrapper_device *device, tfp_dtype dtype, int32_t count,
                      struct future *future, tfp_handle **handle, tfp_status *status);
/* Whether it has settled, and without a failure. */
bool value_is_complete(const struct value *value);

/* The payload slots of tfp_wrapper. */
void value_release(void *payload);
tfp_code value_shape(void *payload, tfp_shape *shape, tfp_status *status);
tfp_code value_wait(void *payload, tfp_status *status);
tfp_code value_summarize(void *payload, char *text, uint64_t capacity, tfp_status *status);

#endif
