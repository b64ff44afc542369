#include "eager/wrapper_setup.h"

#include "base/forks.h"
#include "base/pool.h"
#include "loader/ini.h"
#include "loader/options.h"
#include "loader/registry.h"
#include "tensor/device_name.h"

#include <stdlib.h>

static tfp_wrapper_device *new_wrapper(struct context *context, const tfp_wrapper *table) {
  tfp_wrapper_device *wrapper = malloc(sizeof *wrapper);
  if (wrapper != NULL) {
    *wrapper = (tfp_wrapper_device){
        .references = 1, .context = context, .table = table, .is_local = true, .depth = 1};
  }
  return wrapper;
}

static void publish(struct context *context, tfp_wrapper_device *wrapper) {
  wrapper->next = context->wrappers;
  context->wrappers = wrapper;
}

static void free_shares(tfp_child *child) {
  for (struct share *share = child->shares, *next = NULL; share != NULL; share = next) {
    next = share->next;
    pool_destroy(share->pool);
    free(share);
  }
}

static void discard(tfp_wrapper_device *wrapper) {
  wrapper->context = NULL;
  for (int32_t i = 0; i < wrapper->child_count; i++) {
    free_shares(wrapper->children[i]);
  }
  wrapper_unref(wrapper);
}

void wrappers_close(struct context *context) {
  tfp_wrapper_device *all = context->wrappers;
  for (tfp_wrapper_device *wrapper = all; wrapper != NULL; wrapper = wrapper->next) {
    wrapper->table->destroy(wrapper->state);
    context->wrappers = wrapper->next;
  }
  /* Only now: a child's background work uses the threads of its parent's share. */
  for (tfp_wrapper_device *next = NULL; all != NULL; all = next) {
    next = all->next;
    discard(all);
  }
}

static tfp_code add_child(tfp_wrapper_device *wrapper, const char *name, tfp_status *status) {
  struct context *context = wrapper->context;
  tfp_child *child = arena_zeroed(&wrapper->arena, 1, sizeof *child);
  if (child == NULL) {
    return status_no_memory(status);
  }
  TRY(context_need_target(context, name, &child->target, status));
  const tfp_wrapper_device *inner = child->target.wrapper;
  if (inner != NULL && inner->depth >= MAX_WRAPPER_DEPTH) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "wrappers nest more than %d deep", MAX_WRAPPER_DEPTH);
  }
  if (inner != NULL && inner->depth >= wrapper->depth) {
    wrapper->depth = inner->depth + 1;
  }
  bool uses_cpu = inner == NULL ? child->target.device->driver == context->host->driver
                                : inner->cpu_child_count > 0;
  child->parent = wrapper;
  child->cpu_index = uses_cpu ? wrapper->cpu_child_count++ : -1;
  wrapper->children[wrapper->child_count++] = child;
  return TFP_OK;
}

const char *wrapper_full_name(const struct wrapper_definition *definition, struct arena *arena) {
  struct text text = {0};
  text_format(&text, LOCAL_DEVICE_PREFIX "%s:%d", definition->wrapper->type, definition->ordinal);
  return text_keep(&text, arena);
}

static tfp_code describe(tfp_wrapper_device *wrapper, const struct wrapper_definition *definition,
                         tfp_status *status) {
  wrapper->type = definition->wrapper->type;
  wrapper->ordinal = definition->ordinal;
  wrapper->name = wrapper_full_name(definition, &wrapper->arena);
  wrapper->children =
      arena_zeroed(&wrapper->arena, definition->children.count, sizeof(tfp_child *));
  return wrapper->name == NULL || wrapper->children == NULL ? status_no_memory(status) : TFP_OK;
}

static tfp_code start(tfp_wrapper_device *wrapper, const struct wrapper_definition *definition,
                      tfp_status *status) {
  TRY(describe(wrapper, definition, status));
  for (size_t i = 0; i < definition->children.count; i++) {
    TRY(add_child(wrapper, definition->children.names[i], status));
  }
  const tfp_wrapper_setup setup = {TFP_WRAPPER_SETUP_SIZE, wrapper->name,     wrapper,
                                   wrapper->child_count,   wrapper->children, definition->options};
  return wrapper->table->create(&setup, &wrapper->state, status);
}

/* Its children exist. */
static tfp_code open_wrapper(struct context *context, const struct wrapper_definition *definition,
                             tfp_status *status) {
  tfp_wrapper_device *wrapper = new_wrapper(context, definition->wrapper);
  if (wrapper == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = start(wrapper, definition, status);
  if (code != TFP_OK) {
    discard(wrapper);
    status_format(status, code, "cannot create device %s:%d: %s", definition->wrapper->type,
                  definition->ordinal, status_message(status));
    return code;
  }
  publish(context, wrapper);
  return TFP_OK;
}

enum progress { NOT_STARTED, STARTED, OPENED };

struct opening {
  struct context *context;
  const struct device_set *devices; /* in its place, if the definitions are only checked */
  const struct wrapper_definition *const *definitions;
  size_t count;
  enum progress *progress;
};

/* The first definition that a child's name matches, or `count` if a plain device does or none. */
static size_t definition_named(const struct opening *opening, const char *text) {
  struct device_name name;
  tfp_status status = {0};
  bool has_type = device_name_parse(text, &name, &status) == TFP_OK && name.type.size > 0;
  status_clear(&status);
  for (size_t i = 0; has_type && i < opening->count; i++) {
    if (device_name_matches(&name, opening->definitions[i]->wrapper->type,
                            opening->definitions[i]->ordinal)) {
      return i;
    }
  }
  return opening->count;
}

static tfp_code check_children(const struct opening *opening,
                               const struct wrapper_definition *definition, tfp_status *status) {
  for (size_t i = 0; i < definition->children.count; i++) {
    const char *child = definition->children.names[i];
    tfp_device *device = NULL;
    if (device_set_find(opening->devices, child, &device, status) == TFP_OK && device == NULL &&
        definition_named(opening, child) == opening->count) {
      struct text remedy = {0};
      device_describe_absent_plugin(child, &remedy);
      status_format(status, TFP_INVALID_ARGUMENT, "there is no device '%s'%s", child,
                    text_string(&remedy));
      text_free(&remedy);
    }
    if (status->code != TFP_OK) {
      const struct ini_line *line = options_line(definition->options, WRAPPER_CHILDREN_KEY);
      status_add_context(status, "%s:%d", line->path, line->number);
      return status->code;
    }
  }
  return TFP_OK;
}

static tfp_code open_with_children(const struct opening *opening, size_t index,
                                   tfp_status *status) {
  if (index == opening->count || opening->progress[index] == OPENED) {
    return TFP_OK;
  }
  const struct wrapper_definition *definition = opening->definitions[index];
  const char *type = definition->wrapper->type;
  if (opening->progress[index] == STARTED) {
    return FAIL(
        status, TFP_INVALID_ARGUMENT,
        "the config makes a cycle, in which %s:%d wraps itself; change a \"" WRAPPER_CHILDREN_KEY
        "\" key",
        type, definition->ordinal);
  }
  opening->progress[index] = STARTED;
  for (size_t i = 0; i < definition->children.count; i++) {
    const char *child = definition->children.names[i];
    if (open_with_children(opening, definition_named(opening, child), status) != TFP_OK) {
      status_add_context(status, "%s:%d wraps %s", type, definition->ordinal, child);
      return status->code;
    }
  }
  opening->progress[index] = OPENED;
  return opening->context != NULL ? open_wrapper(opening->context, definition, status)
                                  : check_children(opening, definition, status);
}

static tfp_code open_all(struct opening opening, tfp_status *status) {
  TRY(registry_wrapper_definitions(&opening.definitions, &opening.count, status));
  opening.progress = calloc(opening.count + 1, sizeof *opening.progress);
  tfp_code code = opening.progress == NULL ? status_no_memory(status) : TFP_OK;
  for (size_t i = 0; code == TFP_OK && i < opening.count; i++) {
    code = open_with_children(&opening, i, status);
  }
  free(opening.progress);
  return code;
}

tfp_code wrappers_open_configured(struct context *context, tfp_status *status) {
  return open_all((struct opening){context}, status);
}

tfp_code wrappers_check_configured(const struct device_set *devices, tfp_status *status) {
  return open_all((struct opening){.devices = devices}, status);
}

static int32_t next_ordinal(const struct context *context, const char *type) {
  int32_t ordinal = 0;
  for (const tfp_wrapper_device *wrapper = context->wrappers; wrapper != NULL;
       wrapper = wrapper->next) {
    if (strcmp(wrapper->type, type) == 0 && wrapper->ordinal >= ordinal) {
      ordinal = wrapper->ordinal + 1;
    }
  }
  return ordinal;
}

tfp_code wrapper_add(struct context *context, const char *type, const char *settings,
                     tfp_wrapper_device **wrapper, tfp_status *status) {
  const tfp_wrapper *table = NULL;
  TRY(registry_wrapper(type, &table, status));
  struct arena arena = {0};
  struct wrapper_definition *definition = NULL;
  tfp_code code = wrapper_definition_parse(&arena, table, 0, settings, &definition, status);
  if (code == TFP_OK) {
    code = registry_review_wrapper(definition, status);
  }
  if (code == TFP_OK) {
    code = context_add_cpus(
        context,
        device_names_need(definition->children.names, definition->children.count, HOST_DEVICE_TYPE),
        status);
  }
  if (code == TFP_OK) {
    mutex_lock(&context->adding);
    definition->ordinal = next_ordinal(context, table->type);
    code = open_wrapper(context, definition, status);
    *wrapper = context->wrappers;
    mutex_unlock(&context->adding);
  }
  arena_free(&arena);
  return code;
}

static tfp_code name_custom(tfp_wrapper_device *wrapper, const char *name, tfp_status *status) {
  struct device_name parsed;
  TRY(device_name_parse(name, &parsed, status));
  if (parsed.type.size == 0 || parsed.ordinal < 0 || strchr(name, '*') != NULL ||
      strstr(name, "/job:") == NULL || strstr(name, "/replica:") == NULL ||
      strstr(name, "/task:") == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "'%s' is not a full device name; write one like " LOCAL_DEVICE_PREFIX "CUSTOM:0",
                name);
  }
  struct target rival;
  TRY(context_find_target(wrapper->context, name, &rival, status));
  if (rival.device != NULL || rival.wrapper != NULL) {
    return FAIL(status, TFP_ALREADY_EXISTS, "there is a device %s already", name);
  }
  wrapper->name = arena_string(&wrapper->arena, name, strlen(name));
  wrapper->type = arena_string(&wrapper->arena, parsed.type.data, parsed.type.size);
  wrapper->ordinal = parsed.ordinal;
  wrapper->is_local = !parsed.remote;
  return wrapper->name == NULL || wrapper->type == NULL ? status_no_memory(status) : TFP_OK;
}

tfp_code wrapper_add_custom(struct context *context, const char *name, const tfp_wrapper *table,
                            const struct custom_hooks *hooks, void *state, tfp_status *status) {
  tfp_wrapper_device *wrapper = new_wrapper(context, table);
  if (wrapper == NULL) {
    return status_no_memory(status);
  }
  wrapper->custom = hooks;
  wrapper->state = state;
  mutex_lock(&context->adding);
  tfp_code code = name_custom(wrapper, name, status);
  if (code == TFP_OK) {
    publish(context, wrapper);
  } else {
    discard(wrapper);
  }
  mutex_unlock(&context->adding);
  return code;
}
