/* A wrapper device that passes everything to one child, and notes how long it took. */
#include "trace/timeline.h"

#include <stdlib.h>
#include <string.h>
#include <tf_plugin/wrapper.h>

#define DEFAULT_FILE "tfplug-trace.json"

struct trace {
  const char *name;
  tfp_wrapper_device *self;
  tfp_child *child;
  struct timeline *timeline;
};

static tfp_code create(const tfp_wrapper_setup *setup, void **state, tfp_status *status) {
  if (setup->child_count != 1) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "a trace device wraps one device, not %d; wrap a parallel device of them",
                setup->child_count);
  }
  const char *file = host->option(setup->options, "file");
  struct timeline *timeline = NULL;
  TRY(timeline_open(file == NULL ? DEFAULT_FILE : file, &timeline, status));
  struct trace *trace = malloc(sizeof *trace);
  if (trace == NULL) {
    return no_memory(status);
  }
  *trace = (struct trace){setup->name, setup->self, setup->children[0], timeline};
  *state = trace;
  return TFP_OK;
}

static void destroy(void *state) {
  timeline_close(((struct trace *)state)->timeline);
  free(state);
}

static tfp_code synchronize(void *state, tfp_status *status) {
  return timeline_save(((struct trace *)state)->timeline, status);
}

/* The payload of a handle here is a handle on the child. Any other handle stands for itself. */
static tfp_handle *unwrap(const struct trace *trace, tfp_handle *handle) {
  tfp_handle *inner = host->handle->payload(handle, trace->self);
  return inner != NULL ? inner : handle;
}

/* For free(). NULL if memory ran out. */
static tfp_handle **unwrap_all(const struct trace *trace, tfp_handle *const *handles,
                               int32_t count) {
  tfp_handle **inner = calloc((size_t)count + 1, sizeof *inner);
  for (int32_t i = 0; inner != NULL && i < count; i++) {
    inner[i] = unwrap(trace, handles[i]);
  }
  return inner;
}

/* Replaces the handles that are on the child, so that the ops that use them come here too. */
static tfp_code wrap_all(const struct trace *trace, tfp_handle **handles, int32_t count,
                         tfp_status *status) {
  const char *child = host->handle->child_name(trace->child);
  tfp_code code = TFP_OK;
  for (int32_t i = 0; code == TFP_OK && i < count; i++) {
    tfp_handle *inner = handles[i];
    if (strcmp(host->handle->device_name(inner), child) == 0) {
      handles[i] = NULL;
      code =
          host->handle->wrap(trace->self, host->handle->dtype(inner), inner, &handles[i], status);
    }
  }
  for (int32_t i = 0; code != TFP_OK && i < count; i++) {
    host->handle->unref(handles[i]);
    handles[i] = NULL;
  }
  return code;
}

/* Returns `code`. */
static tfp_code record(const struct trace *trace, const char *name, int64_t start, tfp_code code,
                       const tfp_status *status) {
  struct span span = {name, short_name(trace->name),
                      short_name(host->handle->child_name(trace->child)), start,
                      code == TFP_OK ? NULL : host->status_message(status)};
  timeline_add(trace->timeline, &span);
  return code;
}

static tfp_code execute(void *state, const tfp_operation *operation, tfp_handle **outputs,
                        tfp_status *status) {
  const struct trace *trace = state;
  tfp_handle **inputs = unwrap_all(trace, operation->inputs, operation->input_count);
  if (inputs == NULL) {
    return no_memory(status);
  }
  int64_t start = timeline_now();
  tfp_code code = host->handle->forward(trace->child, operation, inputs, operation->cancellation,
                                        outputs, status);
  free(inputs);
  TRY(record(trace, operation->name, start, code, status));
  return wrap_all(trace, outputs, operation->output_count, status);
}

static int32_t is_cheap(void *state, const tfp_operation *operation) {
  const struct trace *trace = state;
  tfp_handle **inputs = unwrap_all(trace, operation->inputs, operation->input_count);
  bool cheap = inputs != NULL && host->handle->is_cheap(trace->child, operation, inputs);
  free(inputs);
  return cheap;
}

static tfp_code for_each_child(void *state, tfp_child_task task, void *context,
                               tfp_cancellation *cancellation, tfp_status *status) {
  int64_t start = timeline_now();
  return record(state, "session run", start, task(context, 0, cancellation, status), status);
}

static tfp_code copy_on(void *state, tfp_handle *handle, tfp_handle **copy, tfp_status *status) {
  const struct trace *trace = state;
  TRY(host->handle->copy_to(trace->child, handle, copy, status));
  return wrap_all(trace, copy, 1, status);
}

static tfp_code copy_off(void *state, tfp_handle *handle, const char *target, tfp_handle **copy,
                         tfp_status *status) {
  (void)target;
  (void)status;
  *copy = host->handle->ref(unwrap(state, handle));
  return TFP_OK;
}

static int32_t component_count(void *state) {
  return host->handle->component_count(((struct trace *)state)->child);
}

static tfp_code pack(void *state, tfp_handle *const *components, int32_t count, tfp_handle **packed,
                     tfp_status *status) {
  const struct trace *trace = state;
  tfp_handle **inner = unwrap_all(trace, components, count);
  if (inner == NULL) {
    return no_memory(status);
  }
  tfp_code code = host->handle->pack(trace->child, inner, count, packed, status);
  free(inner);
  TRY(code);
  return wrap_all(trace, packed, 1, status);
}

static tfp_code unpack(void *state, tfp_handle *packed, tfp_handle **components, int32_t count,
                       tfp_status *status) {
  const struct trace *trace = state;
  return host->handle->unpack(trace->child, unwrap(trace, packed), components, count, status);
}

static void release(void *payload) {
  host->handle->unref(payload);
}

static tfp_code shape(void *payload, tfp_shape *result, tfp_status *status) {
  return host->handle->shape(payload, result, status);
}

static tfp_code wait_for(void *payload, tfp_status *status) {
  return host->handle->wait(payload, status);
}

static tfp_code summarize(void *payload, char *text, uint64_t capacity, tfp_status *status) {
  return host->handle->summarize(payload, text, capacity, status);
}

static const tfp_wrapper *wrapper_at(uint32_t index) {
  static const tfp_wrapper wrapper = {
      .struct_size = TFP_WRAPPER_SIZE,
      .type = "TRACE",
      .create = create,
      .destroy = destroy,
      .execute = execute,
      .is_cheap = is_cheap,
      .copy_on = copy_on,
      .copy_off = copy_off,
      .component_count = component_count,
      .pack = pack,
      .unpack = unpack,
      .for_each_child = for_each_child,
      .synchronize = synchronize,
      .release = release,
      .shape = shape,
      .wait = wait_for,
      .summarize = summarize,
  };
  return index == 0 ? &wrapper : NULL;
}

static const tfp_option *option_at(uint32_t index) {
  static const tfp_option options[] = {
      {TFP_OPTION_SIZE, "devices", "The one device to pass everything to"},
      {TFP_OPTION_SIZE, "file", "The path or URI of the trace", DEFAULT_FILE},
  };
  return index < COUNT_OF(options) ? &options[index] : NULL;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      BUNDLED_PLUGIN("trace"),
      .init = keep_host,
      .wrapper_at = wrapper_at,
      .option_at = option_at,
  };
  return &descriptor;
}
