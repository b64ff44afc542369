#include "parallel/value.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct future {
  atomic_int references;
  atomic_bool settled;
  pthread_mutex_t lock;
  pthread_cond_t changed;
  tfp_status *outcome;
};

struct future *future_create(void) {
  struct future *future = malloc(sizeof *future);
  tfp_status *outcome = future == NULL ? NULL : host->status_create();
  if (outcome == NULL) {
    free(future);
    return NULL;
  }
  *future = (struct future){1, false, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, outcome};
  return future;
}

void future_settle(struct future *future, const tfp_status *outcome) {
  copy_failure(future->outcome, outcome);
  pthread_mutex_lock(&future->lock);
  future->settled = true;
  pthread_cond_broadcast(&future->changed);
  pthread_mutex_unlock(&future->lock);
}

void future_unref(struct future *future) {
  if (future != NULL && --future->references == 0) {
    host->status_destroy(future->outcome);
    pthread_cond_destroy(&future->changed);
    pthread_mutex_destroy(&future->lock);
    free(future);
  }
}

tfp_code value_create(tfp_wrapper_device *device, tfp_dtype dtype, int32_t count,
                      struct future *future, tfp_handle **handle, tfp_status *status) {
  struct value *value = calloc(1, sizeof *value + (size_t)count * sizeof(tfp_handle *));
  if (value == NULL) {
    return no_memory(status);
  }
  if (future != NULL) {
    future->references++;
  }
  value->future = future;
  value->count = count;
  return host->handle->wrap(device, dtype, value, handle, status);
}

bool value_is_complete(const struct value *value) {
  const struct future *future = value->future;
  return future == NULL || (future->settled && host->status_code(future->outcome) == TFP_OK);
}

void value_release(void *payload) {
  struct value *value = payload;
  for (int32_t i = 0; i < value->count; i++) {
    host->handle->unref(value->components[i]);
  }
  future_unref(value->future);
  free(value->shared_dims);
  free(value);
}

tfp_code value_wait(void *payload, tfp_status *status) {
  if (value_is_complete(payload)) {
    return TFP_OK;
  }
  struct future *future = ((struct value *)payload)->future;
  pthread_mutex_lock(&future->lock);
  while (!future->settled) {
    pthread_cond_wait(&future->changed, &future->lock);
  }
  pthread_mutex_unlock(&future->lock);
  return copy_failure(status, future->outcome);
}

/* Handles are shared between threads, which may all ask at once. */
static tfp_code keep_dims(struct value *value, const int64_t *dims, tfp_shape *shape,
                          tfp_status *status) {
  size_t size = (size_t)shape->rank * sizeof *dims;
  int64_t *copy = malloc(size);
  if (copy == NULL) {
    return no_memory(status);
  }
  memcpy(copy, dims, size);
  int64_t *none = NULL;
  if (!atomic_compare_exchange_strong(&value->shared_dims, &none, copy)) {
    free(copy);
  }
  shape->dims = value->shared_dims;
  return TFP_OK;
}

tfp_code value_shape(void *payload, tfp_shape *shape, tfp_status *status) {
  struct value *value = payload;
  TRY(value_wait(value, status));
  TRY(host->handle->shape(value->components[0], shape, status));
  int64_t dims[TFP_MAX_RANK];
  for (int32_t axis = 0; axis < shape->rank; axis++) {
    dims[axis] = shape->dims[axis];
  }
  for (int32_t i = 1; i < value->count; i++) {
    tfp_shape other = {0};
    TRY(host->handle->shape(value->components[i], &other, status));
    if (other.rank != shape->rank) {
      return FAIL(status, TFP_UNIMPLEMENTED,
                  "the parallel tensor has no single rank: component 0 is %s and component %d is "
                  "%s; unpack it and ask each",
                  dims_text(shape->rank, shape->dims).text, i,
                  dims_text(other.rank, other.dims).text);
    }
    for (int32_t axis = 0; axis < other.rank; axis++) {
      dims[axis] = dims[axis] == other.dims[axis] ? dims[axis] : TFP_UNKNOWN_SIZE;
    }
  }
  return shape->rank == 0 || same_shape(*shape, (tfp_shape){shape->rank, dims})
             ? TFP_OK
             : keep_dims(value, dims, shape, status);
}

/* {"CPU:0": 1, "CPU:1": 2} */
tfp_code value_summarize(void *payload, char *text, uint64_t capacity, tfp_status *status) {
  struct value *value = payload;
  TRY(value_wait(value, status));
  size_t used = 0;
  for (int32_t i = 0; capacity > 0 && i < value->count; i++) {
    const char *device = short_name(host->handle->device_name(value->components[i]));
    snprintf(text + used, capacity - used, "%s\"%s\": ", i == 0 ? "{" : ", ", device);
    used += strlen(text + used);
    TRY(host->handle->summarize(value->components[i], text + used, capacity - used, status));
    used += strlen(text + used);
  }
  if (capacity > 0) {
    snprintf(text + used, capacity - used, "}");
  }
  return TFP_OK;
}
