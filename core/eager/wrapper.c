#include "eager/wrapper.h"

#include "base/pool.h"

#include <stdlib.h>

void operation_init(struct operation *operation, struct context *context, struct form *form,
                    tfp_handle *const *inputs, tfp_cancellation *cancellation) {
  const struct op_use *use = &form->use;
  /* A function's signature need not admit to its effects. */
  uint32_t flags = form->compiled != NULL ? TFP_OPERATION_FUNCTION | TFP_OPERATION_STATEFUL
                   : (use->def->flags & TFP_OP_STATEFUL) != 0 ? TFP_OPERATION_STATEFUL
                                                              : 0;
  *operation = (struct operation){
      .view = {TFP_OPERATION_SIZE, use->def->name, use->attrs, flags, use->input_count,
               use->output_count, inputs, form->output_types, cancellation},
      .context = context,
      .form = form,
      .wish = "",
      .pool = context->environment.pool,
      .threads = context->environment.threads,
  };
}

tfp_wrapper_device *wrapper_ref(tfp_wrapper_device *wrapper) {
  atomic_fetch_add_explicit(&wrapper->references, 1, memory_order_relaxed);
  return wrapper;
}

void wrapper_unref(tfp_wrapper_device *wrapper) {
  if (atomic_fetch_sub_explicit(&wrapper->references, 1, memory_order_acq_rel) == 1) {
    arena_free(&wrapper->arena);
    free(wrapper);
  }
}

static tfp_code check_alive(const tfp_wrapper_device *wrapper, tfp_status *status) {
  if (atomic_load(&wrapper->context) == NULL) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "a handle is on %s, whose context has been deleted; copy it off before that",
                wrapper->name);
  }
  return TFP_OK;
}

/* Makes sure that a slot's failure has a status, and that its success has all of its results. */
static tfp_code check_results(const tfp_wrapper_device *wrapper, tfp_code code,
                              tfp_handle **results, int32_t count, tfp_status *status) {
  if (code != TFP_OK) {
    for (int32_t i = 0; i < count; i++) {
      results[i] = NULL;
    }
    if (status->code != code) {
      status_format(status, code, "%s failed", wrapper->name);
    }
    return code;
  }
  for (int32_t i = 0; i < count; i++) {
    if (results[i] == NULL) {
      handles_unref(results, count);
      return FAIL(status, TFP_INTERNAL, "%s reported success, but gave no result %d", wrapper->name,
                  i);
    }
  }
  if (status->code != TFP_OK) {
    status_clear(status);
  }
  return TFP_OK;
}

tfp_code wrapper_execute(tfp_wrapper_device *wrapper, const struct operation *operation,
                         tfp_handle **outputs, tfp_status *status) {
  TRY(check_alive(wrapper, status));
  if (wrapper->context != operation->context) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "an input of %s is on the %s of another context",
                operation->view.name, wrapper->name);
  }
  int32_t count = operation->view.output_count;
  for (int32_t i = 0; i < count; i++) {
    outputs[i] = NULL;
  }
  tfp_code code = wrapper->table->execute(wrapper->state, &operation->view, outputs, status);
  return check_results(wrapper, code, outputs, count, status);
}

tfp_code wrapper_copy_on(tfp_wrapper_device *wrapper, tfp_handle *handle, tfp_handle **copy,
                         tfp_status *status) {
  if (handle->target.wrapper == wrapper && wrapper->custom == NULL) {
    *copy = handle_ref(handle);
    return TFP_OK;
  }
  tfp_handle *made = NULL;
  tfp_code code = wrapper->table->copy_on(wrapper->state, handle, &made, status);
  TRY(check_results(wrapper, code, &made, 1, status));
  *copy = made;
  return TFP_OK;
}

tfp_code wrapper_copy_off(tfp_handle *handle, const char *target, tfp_handle **copy,
                          tfp_status *status) {
  const tfp_wrapper_device *wrapper = handle->target.wrapper;
  TRY(check_alive(wrapper, status));
  *copy = NULL;
  tfp_code code = wrapper->table->copy_off(wrapper->state, handle, target, copy, status);
  TRY(check_results(wrapper, code, copy, 1, status));
  if ((*copy)->dtype != handle->dtype) {
    status_format(status, TFP_INTERNAL, "%s turned a %s handle into %s as it copied it",
                  wrapper->name, dtype_name(handle->dtype), dtype_name((*copy)->dtype));
    handles_unref(copy, 1);
    return TFP_INTERNAL;
  }
  return TFP_OK;
}

int32_t target_component_count(struct target target) {
  const tfp_wrapper_device *wrapper = target.wrapper;
  return wrapper == NULL || wrapper->context == NULL || wrapper->table->component_count == NULL
             ? 0
             : wrapper->table->component_count(wrapper->state);
}

static tfp_code cannot_pack(struct target target, tfp_status *status) {
  return FAIL(status, TFP_UNIMPLEMENTED, "%s has no components to pack or unpack",
              target_name(target));
}

tfp_code target_pack(struct target target, tfp_handle *const *components, int32_t count,
                     tfp_handle **packed, tfp_status *status) {
  const tfp_wrapper_device *wrapper = target.wrapper;
  if (wrapper == NULL || wrapper->table->pack == NULL) {
    return cannot_pack(target, status);
  }
  TRY(check_alive(wrapper, status));
  *packed = NULL;
  tfp_code code = wrapper->table->pack(wrapper->state, components, count, packed, status);
  return check_results(wrapper, code, packed, 1, status);
}

tfp_code target_unpack(struct target target, tfp_handle *packed, tfp_handle **components,
                       int32_t count, tfp_status *status) {
  const tfp_wrapper_device *wrapper = target.wrapper;
  for (int32_t i = 0; i < count; i++) {
    components[i] = NULL;
  }
  if (wrapper == NULL || wrapper->table->unpack == NULL) {
    return cannot_pack(target, status);
  }
  TRY(check_alive(wrapper, status));
  if (packed->target.wrapper != wrapper) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "%s cannot unpack a handle that is on %s",
                wrapper->name, target_name(packed->target));
  }
  tfp_code code = wrapper->table->unpack(wrapper->state, packed, components, count, status);
  return check_results(wrapper, code, components, count, status);
}

tfp_code target_component_indices(struct target target, tfp_handle **indices, tfp_status *status) {
  int32_t count = target_component_count(target);
  if (count <= 0) {
    return cannot_pack(target, status);
  }
  tfp_handle **components = calloc((size_t)count, sizeof *components);
  if (components == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = TFP_OK;
  for (int32_t i = 0; code == TFP_OK && i < count; i++) {
    code = handle_from_scalar(TFP_INT32, &i, &components[i], status);
  }
  if (code == TFP_OK) {
    code = target_pack(target, components, count, indices, status);
  }
  handles_unref(components, count);
  free(components);
  return code;
}

/* Nested wrappers can offer a child different totals, so it keeps a pool for each size. */
static tfp_code find_pool(tfp_child *child, int32_t threads, tfp_pool **pool, tfp_status *status) {
  for (struct share *share = atomic_load(&child->shares); share != NULL; share = share->next) {
    if (share->threads == threads) {
      *pool = share->pool;
      return TFP_OK;
    }
  }
  struct share *share = calloc(1, sizeof *share);
  tfp_code code =
      share == NULL ? status_no_memory(status) : pool_create(threads, &share->pool, status);
  if (code != TFP_OK) {
    free(share);
    return code;
  }
  share->threads = threads;
  share->next = atomic_load(&child->shares);
  while (!atomic_compare_exchange_weak(&child->shares, &share->next, share)) {
  }
  *pool = share->pool;
  return TFP_OK;
}

tfp_code child_share(tfp_child *child, tfp_pool **pool, int32_t *threads, tfp_status *status) {
  int32_t count = child->parent->cpu_child_count;
  if ((child->parent->table->flags & TFP_WRAPPER_CONCURRENT_CHILDREN) == 0 ||
      child->cpu_index < 0 || count == 1) {
    return TFP_OK;
  }
  int32_t share = *threads / count + (child->cpu_index < *threads % count);
  *threads = share > 1 ? share : 1;
  *pool = NULL;
  return share > 1 ? find_pool(child, share, pool, status) : TFP_OK;
}

tfp_code wrappers_synchronize(struct context *context, tfp_status *status) {
  for (tfp_wrapper_device *wrapper = context->wrappers; wrapper != NULL; wrapper = wrapper->next) {
    tfp_status later = {0};
    if (wrapper->table->synchronize != NULL) {
      wrapper->table->synchronize(wrapper->state, status->code == TFP_OK ? status : &later);
    }
    status_clear(&later);
  }
  return status->code;
}
