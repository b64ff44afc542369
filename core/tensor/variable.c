#include "tensor/variable.h"

#include "base/forks.h"
#include "tensor/object.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Loading new weights once or twice keeps them folded. A training loop soon stops recompiling. */
enum { MOST_THAWS = 3 };

struct variable {
  pthread_mutex_t lock;
  pthread_cond_t unclaimed;
  bool claimed;
  struct tensor value; /* empty until assigned */
  uint64_t serial;
  atomic_uint_least64_t generation;
  atomic_uint_least64_t shape_generation;
  bool shape_is_relied_on;
  bool frozen; /* a plan has the present value as a constant */
  int thaws;   /* how often a write found it frozen */
  char name[];
};

static atomic_uint_least64_t epoch;
static atomic_uint_least64_t created_count;

static void destroy_variable(void *payload) {
  struct variable *variable = payload;
  tensor_clear(&variable->value);
  pthread_cond_destroy(&variable->unclaimed);
  pthread_mutex_destroy(&variable->lock);
  free(variable);
}

static const tfp_object_type variable_type = {TFP_OBJECT_TYPE_SIZE, "variable", destroy_variable};

tfp_object *variable_create(const char *name) {
  size_t size = strlen(name) + 1;
  struct variable *variable = calloc(1, sizeof *variable + size);
  if (variable == NULL) {
    return NULL;
  }
  pthread_mutex_init(&variable->lock, NULL);
  pthread_cond_init(&variable->unclaimed, NULL);
  variable->serial = atomic_fetch_add(&created_count, 1) + 1;
  memcpy(variable->name, name, size);
  return object_create(&variable_type, variable);
}

struct variable *variable_in(const tfp_tensor *handle) {
  if (handle->dtype != TFP_RESOURCE || handle->count < 1 || handle->data == NULL) {
    return NULL;
  }
  return object_payload(*(tfp_object *const *)handle->data, variable_type.name);
}

tfp_code variable_of(const tfp_tensor *handle, struct variable **variable, tfp_status *status) {
  *variable = variable_in(handle);
  if (*variable == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the resource is not a variable");
  }
  return TFP_OK;
}

const char *variable_name(const struct variable *variable) {
  return variable->name;
}

uint64_t variable_serial(const struct variable *variable) {
  return variable->serial;
}

static void lock_unclaimed(struct variable *variable) {
  mutex_lock(&variable->lock);
  while (variable->claimed) {
    pthread_cond_wait(&variable->unclaimed, &variable->lock);
  }
}

tfp_dtype variable_dtype(struct variable *variable) {
  lock_unclaimed(variable);
  tfp_dtype dtype = variable->value.view.dtype;
  mutex_unlock(&variable->lock);
  return dtype;
}

uint64_t variable_stored_place(struct variable *variable) {
  lock_unclaimed(variable);
  uint64_t place = variable->value.buffer == NULL ? 0 : variable->value.buffer->costly_place;
  mutex_unlock(&variable->lock);
  return place;
}

static bool has_value(const struct variable *variable) {
  return variable->value.view.dtype != TFP_NO_TYPE;
}

/* The rest of the static functions need the lock, or a claim. */

static tfp_code load_value(struct variable *variable, tfp_status *status) {
  if (!has_value(variable)) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "variable '%s' has no value; run its initializer or restore a checkpoint first",
                variable->name);
  }
  return tensor_load(&variable->value, status);
}

static void note_write(struct variable *variable) {
  atomic_fetch_add(&variable->generation, 1);
  if (variable->frozen) {
    variable->frozen = false;
    variable->thaws++;
    atomic_fetch_add(&epoch, 1);
  }
}

static void note_new_shape(struct variable *variable) {
  atomic_fetch_add(&variable->shape_generation, 1);
  if (variable->shape_is_relied_on) {
    variable->shape_is_relied_on = false;
    atomic_fetch_add(&epoch, 1);
  }
}

static tfp_code check_assignment(const struct variable *variable, const tfp_tensor *value,
                                 bool same_shape, tfp_status *status) {
  const tfp_tensor *old = &variable->value.view;
  if (has_value(variable) && old->dtype != value->dtype) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "variable '%s' holds %s and cannot take %s",
                variable->name, dtype_name(old->dtype), dtype_name(value->dtype));
  }
  if (has_value(variable) && same_shape && !shape_equal(shape_of(old), shape_of(value))) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "variable '%s' has shape %s and cannot take %s",
                variable->name, shape_text(shape_of(old)).text, shape_text(shape_of(value)).text);
  }
  return TFP_OK;
}

tfp_code variable_read(struct variable *variable, struct tensor *value, tfp_status *status) {
  lock_unclaimed(variable);
  tfp_code code = load_value(variable, status);
  if (code == TFP_OK) {
    code = tensor_keep(value, &variable->value, status);
  }
  mutex_unlock(&variable->lock);
  return code;
}

tfp_code variable_assign(struct variable *variable, const struct tensor *value, bool same_shape,
                         tfp_status *status) {
  struct tensor kept = {0};
  tfp_code code = value->view.device == NULL ? tensor_snapshot(&kept, value, status)
                                             : tensor_transfer(&kept, value, NULL, status);
  if (code == TFP_OK) {
    lock_unclaimed(variable);
    code = check_assignment(variable, &value->view, same_shape, status);
    if (code == TFP_OK) {
      if (!shape_equal(shape_of(&variable->value.view), shape_of(&kept.view))) {
        note_new_shape(variable);
      }
      tensor_move(&variable->value, &kept);
      note_write(variable);
    }
    mutex_unlock(&variable->lock);
  }
  tensor_clear(&kept);
  return code;
}

tfp_code variable_edit(struct variable *variable, tfp_variable_editor editor, void *context,
                       tfp_status *status) {
  lock_unclaimed(variable);
  tfp_code code = load_value(variable, status);
  if (code == TFP_OK) {
    code = tensor_unshare(&variable->value, status);
  }
  if (code == TFP_OK) {
    code = editor(context, &variable->value.view, status);
  }
  if (code == TFP_OK) {
    note_write(variable);
  }
  mutex_unlock(&variable->lock);
  return code;
}

void variable_claim(struct variable *variable) {
  lock_unclaimed(variable);
  variable->claimed = true;
  mutex_unlock(&variable->lock);
}

tfp_code variable_claimed_value(struct variable *variable, struct tensor **value,
                                tfp_status *status) {
  *value = &variable->value;
  return load_value(variable, status);
}

void variable_end_claim(struct variable *variable, bool written) {
  mutex_lock(&variable->lock);
  if (written) {
    note_write(variable);
  }
  variable->claimed = false;
  pthread_cond_broadcast(&variable->unclaimed);
  mutex_unlock(&variable->lock);
}

/* Claims made in one order cannot wait for each other. */
static tfp_code order_by_serial(struct variable **ordered, struct variable *const *variables,
                                int32_t count, tfp_status *status) {
  for (int32_t i = 0; i < count; i++) {
    int32_t place = i;
    for (; place > 0 && ordered[place - 1]->serial > variables[i]->serial; place--) {
      ordered[place] = ordered[place - 1];
    }
    if (place > 0 && ordered[place - 1] == variables[i]) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "variable '%s' is given twice; each role needs a variable of its own",
                  variables[i]->name);
    }
    ordered[place] = variables[i];
  }
  return TFP_OK;
}

static tfp_code edit_claimed(struct variable *const *variables, int32_t count,
                             tfp_variables_editor editor, void *context, tfp_status *status) {
  const tfp_tensor *values[TFP_MAX_EDITED_VARIABLES] = {0};
  for (int32_t i = 0; i < count; i++) {
    TRY(load_value(variables[i], status));
    TRY(tensor_unshare(&variables[i]->value, status));
    values[i] = &variables[i]->value.view;
  }
  return editor(context, values, status);
}

tfp_code variables_edit(struct variable *const *variables, int32_t count,
                        tfp_variables_editor editor, void *context, tfp_status *status) {
  struct variable *ordered[TFP_MAX_EDITED_VARIABLES] = {0};
  TRY(order_by_serial(ordered, variables, count, status));
  for (int32_t i = 0; i < count; i++) {
    variable_claim(ordered[i]);
  }
  tfp_code code = edit_claimed(variables, count, editor, context, status);
  for (int32_t i = 0; i < count; i++) {
    variable_end_claim(ordered[i], code == TFP_OK);
  }
  return code;
}

void variable_reset(struct variable *variable) {
  lock_unclaimed(variable);
  tensor_clear(&variable->value);
  note_new_shape(variable);
  note_write(variable);
  mutex_unlock(&variable->lock);
}

tfp_code variable_freeze(struct variable *variable, struct tensor *value, uint64_t *generation,
                         tfp_status *status) {
  tfp_code code = TFP_OK;
  lock_unclaimed(variable);
  if (has_value(variable) && variable->thaws < MOST_THAWS) {
    code = tensor_keep(value, &variable->value, status);
    *generation = atomic_load(&variable->generation);
    variable->frozen = true;
  }
  mutex_unlock(&variable->lock);
  return code;
}

bool variable_rely_on_shape(struct variable *variable, tfp_dtype dtype, tfp_shape shape,
                            uint64_t *generation) {
  lock_unclaimed(variable);
  const tfp_tensor *value = &variable->value.view;
  bool holds = value->dtype == dtype && shape_equal(shape_of(value), shape);
  variable->shape_is_relied_on |= holds;
  *generation = atomic_load(&variable->shape_generation);
  mutex_unlock(&variable->lock);
  return holds;
}

uint64_t variable_shape_generation(const struct variable *variable) {
  return atomic_load(&variable->shape_generation);
}

uint64_t variable_generation(const struct variable *variable) {
  return atomic_load(&variable->generation);
}

uint64_t variables_epoch(void) {
  return atomic_load(&epoch);
}
