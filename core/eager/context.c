#include "eager/context.h"

#include "base/forks.h"
#include "base/pool.h"
#include "eager/thread.h"
#include "eager/wrapper.h"
#include "eager/wrapper_setup.h"
#include "loader/registry.h"
#include "tensor/device_name.h"

#include <stdlib.h>

static tfp_code open_devices(struct context *context, const struct device_request *requests,
                             size_t request_count, const struct gpu_options *gpu,
                             tfp_status *status) {
  struct context_devices *devices = calloc(1, sizeof *devices);
  if (devices == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = device_set_open(&devices->set, requests, request_count, gpu, status);
  if (code != TFP_OK) {
    free(devices);
    return code;
  }
  devices->previous = atomic_load(&context->devices);
  atomic_store(&context->devices, devices);
  return TFP_OK;
}

static tfp_code open_parts(struct context *context, const struct context_options *options,
                           tfp_status *status) {
  context->executor = executor_create(options->is_async, 0);
  text_append(&context->config, options->session.config.data, options->session.config.size);
  if (context->executor == NULL || context->config.failed) {
    return status_no_memory(status);
  }
  context->environment.config = (tfp_bytes){context->config.data, context->config.size};
  TRY(device_host(&context->host, status));
  TRY(open_devices(context, options->session.device_requests, options->session.device_request_count,
                   &options->session.gpu, status));
  const struct device_set *set = context_devices(context);
  for (size_t i = 0; i < set->count; i++) {
    context->has_accelerator |= set->devices[i]->driver != context->host->driver;
  }
  TRY(pool_create(context->environment.threads, &context->environment.pool, status));
  return wrappers_open_configured(context, status);
}

tfp_code context_create(const struct context_options *options, struct context **created,
                        tfp_status *status) {
  struct context *context = calloc(1, sizeof *context);
  if (context == NULL) {
    return status_no_memory(status);
  }
  resources_init(&context->resources);
  functions_init(&context->functions);
  form_cache_init(&context->forms);
  pthread_mutex_init(&context->adding, NULL);
  pthread_mutex_init(&context->jobs_lock, NULL);
  pthread_cond_init(&context->jobs_ended, NULL);
  int32_t threads = options->session.threads;
  context->environment.threads = threads > 0 ? threads : pool_default_threads();
  context->environment.resources = &context->resources;
  context->policy = options->policy;
  context->soft_placement = options->session.soft_placement;
  tfp_code code = open_parts(context, options, status);
  if (code != TFP_OK) {
    context_destroy(context);
    return code;
  }
  *created = context;
  return TFP_OK;
}

void context_begin_job(struct context *context) {
  mutex_lock(&context->jobs_lock);
  context->job_count++;
  mutex_unlock(&context->jobs_lock);
}

void context_end_job(struct context *context) {
  mutex_lock(&context->jobs_lock);
  if (--context->job_count == 0) {
    pthread_cond_broadcast(&context->jobs_ended);
  }
  mutex_unlock(&context->jobs_lock);
}

static void wait_for_jobs(struct context *context) {
  mutex_lock(&context->jobs_lock);
  while (context->job_count > 0) {
    pthread_cond_wait(&context->jobs_ended, &context->jobs_lock);
  }
  mutex_unlock(&context->jobs_lock);
}

void context_destroy(struct context *context) {
  if (context == NULL) {
    return;
  }
  wait_for_jobs(context);
  wrappers_close(context);
  /* A custom device may have run ops as it went. */
  wait_for_jobs(context);
  executor_unref(context->executor);
  threads_forget_context(context);
  form_cache_free(&context->forms);
  functions_free(&context->functions);
  resources_free(&context->resources);
  pool_destroy(context->environment.pool);
  text_free(&context->config);
  for (struct context_devices *devices = context->devices, *previous = NULL; devices != NULL;
       devices = previous) {
    previous = devices->previous;
    device_set_free(&devices->set);
    free(devices);
  }
  pthread_cond_destroy(&context->jobs_ended);
  pthread_mutex_destroy(&context->jobs_lock);
  pthread_mutex_destroy(&context->adding);
  free(context);
}

static tfp_code add_cpus_locked(struct context *context, int32_t count, tfp_status *status) {
  const struct device_set *set = context_devices(context);
  struct device_request *requests = calloc(set->count, sizeof *requests);
  if (requests == NULL) {
    return status_no_memory(status);
  }
  /* The last request for a type counts, and a set lists each type by rising ordinal. */
  bool needs_more = true;
  for (size_t i = 0; i < set->count; i++) {
    const tfp_device *device = set->devices[i];
    bool is_cpu = device->driver == context->host->driver;
    requests[i] =
        (struct device_request){device->driver->type, is_cpu ? count : device->ordinal + 1};
    needs_more = needs_more && !(is_cpu && device->ordinal + 1 >= count);
  }
  tfp_code code = needs_more ? open_devices(context, requests, set->count, NULL, status) : TFP_OK;
  free(requests);
  return code;
}

tfp_code context_add_cpus(struct context *context, int32_t count, tfp_status *status) {
  mutex_lock(&context->adding);
  tfp_code code = add_cpus_locked(context, count, status);
  mutex_unlock(&context->adding);
  return code;
}

tfp_code context_find_target(const struct context *context, const char *name, struct target *target,
                             tfp_status *status) {
  *target = (struct target){0};
  struct device_name parsed;
  TRY(device_name_parse(name, &parsed, status));
  const struct device_set *set = context_devices(context);
  for (size_t i = 0; i < set->count; i++) {
    if (device_name_matches(&parsed, set->devices[i]->driver->type, set->devices[i]->ordinal)) {
      target->device = set->devices[i];
      return TFP_OK;
    }
  }
  for (tfp_wrapper_device *wrapper = context->wrappers; wrapper != NULL; wrapper = wrapper->next) {
    bool matches = wrapper->is_local ? device_name_matches(&parsed, wrapper->type, wrapper->ordinal)
                                     : strcmp(name, wrapper->name) == 0;
    if (matches && (target->wrapper == NULL || wrapper->ordinal < target->wrapper->ordinal)) {
      target->wrapper = wrapper;
    }
  }
  return TFP_OK;
}

tfp_code context_need_target(const struct context *context, const char *name, struct target *target,
                             tfp_status *status) {
  TRY(context_find_target(context, name, target, status));
  if (target->device != NULL || target->wrapper != NULL) {
    return TFP_OK;
  }
  struct text text = {0};
  const struct device_set *set = context_devices(context);
  for (size_t i = 0; i < set->count; i++) {
    text_format(&text, "%s%s:%d", i == 0 ? "" : ", ", set->devices[i]->driver->type,
                set->devices[i]->ordinal);
  }
  for (tfp_wrapper_device *wrapper = context->wrappers; wrapper != NULL; wrapper = wrapper->next) {
    text_format(&text, ", %s:%d", wrapper->type, wrapper->ordinal);
  }
  if (device_describe_absent_plugin(name, &text)) {
    text_format(&text,
                "; define it with a \"" WRAPPER_CHILDREN_KEY "\" key in its plugin's config");
  }
  status_format(status, TFP_INVALID_ARGUMENT, "there is no device '%s', only %s", name,
                text_string(&text));
  text_free(&text);
  return TFP_INVALID_ARGUMENT;
}

tfp_code context_find_op(struct context *context, const char *name, const struct op_def **def,
                         tfp_status *status) {
  *def = NULL;
  if (functions_has(&context->functions, name)) {
    return TFP_OK;
  }
  tfp_code code = op_def_find(name, def, status);
  if (code == TFP_NOT_FOUND) {
    return FAIL(status, TFP_NOT_FOUND, "%s, and the context has no function of that name",
                status_message(status));
  }
  return code;
}

/* Keeps the first failure. */
static void wait_and_clear(struct executor *executor, tfp_status *status) {
  tfp_status later = {0};
  if (executor_wait(executor, status->code == TFP_OK ? status : &later) != TFP_OK) {
    executor_clear_failure(executor);
  }
  status_clear(&later);
}

tfp_code context_wait(struct context *context, tfp_status *status) {
  struct executor **executors = NULL;
  size_t count = 0;
  TRY(threads_list_executors(context, &executors, &count, status));
  wait_and_clear(context->executor, status);
  for (size_t i = 0; i < count; i++) {
    wait_and_clear(executors[i], status);
    executor_unref(executors[i]);
  }
  free(executors);
  return wrappers_synchronize(context, status);
}
