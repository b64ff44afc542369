#include "api/steps.h"

#include "loader/registry.h"
#include "tensor/device_name.h"
#include "tensor/dtype.h"

#include <string.h>

tfp_step *api_step_new(tfp_step_kind kind, const char *name, struct arena *arena) {
  static const char *const nothing[] = {NULL};
  const tfp_step step = {
      .kind = kind,
      .name = arena_string(arena, name, strlen(name)),
      .op = "",
      .kernel = "",
      .plugin = "",
      .device = "",
      .outputs = "",
      .fused = nothing,
      .fallback = "",
      .failure = "",
      .parent = -1,
      .region = "",
  };
  return step.name == NULL ? NULL : arena_copy(arena, &step, sizeof step);
}

void api_step_add_output(struct text *outputs, const tfp_tensor *output) {
  text_format(outputs, "%s%s %s", outputs->size > 0 ? ", " : "", dtype_name(output->dtype),
              shape_text(shape_of(output)).text);
}

static tfp_step_kind kind_of(const struct step *step) {
  if (step->kind != STEP_KERNEL) {
    return step->kind == STEP_FAILURE ? TFP_STEP_FAILURE : TFP_STEP_CONTROL;
  }
  bool is_copy = strncmp(step->use.def->name, COPY_OP_PREFIX, strlen(COPY_OP_PREFIX)) == 0;
  return is_copy ? TFP_STEP_COPY : TFP_STEP_KERNEL;
}

static const char *describe_kernel(const struct step *step, struct arena *arena) {
  struct text text = {0};
  const tfp_attr *type = attrs_find(step->use.attrs, step->kernel.table->type_attr);
  text_format(&text, "%s", step->use.def->name);
  if (type != NULL && type->kind == TFP_ATTR_TYPE && !type->is_list) {
    text_format(&text, "<%s>", dtype_name((tfp_dtype)type->ints[0]));
  }
  return text_keep(&text, arena);
}

static const char *describe_fallback(const char *wish, const struct device_set *devices,
                                     struct arena *arena) {
  struct text text = {0};
  tfp_status ignored = {0};
  struct device_name parsed = {0};
  tfp_device *wanted = NULL;
  device_name_parse(wish, &parsed, &ignored);
  device_set_find(devices, wish, &wanted, &ignored);
  status_clear(&ignored);
  if (parsed.type.size == 0) {
    text_format(&text, "no accelerator has a kernel for it");
  } else if (wanted != NULL) {
    text_format(&text, "%s has no kernel for it", wanted->name + strlen(LOCAL_DEVICE_PREFIX));
  } else {
    text_format(&text, "there is no device %s", wish);
    device_describe_absent_plugin(wish, &text);
  }
  return text_keep(&text, arena);
}

/* The names of ops, plugins and devices last as long as the process. */
tfp_step *api_step_describe(const struct step *step, const struct device_set *devices,
                            struct text *outputs, struct arena *arena) {
  const struct step_origin *origin = &step->origin;
  const char *shapes = text_keep(outputs, arena);
  const char **fused = arena_zeroed(arena, origin->fused_count + 1, sizeof *fused);
  tfp_step *view = api_step_new(kind_of(step), step->use.name ? step->use.name : "", arena);
  if (shapes == NULL || fused == NULL || view == NULL) {
    return NULL;
  }
  for (size_t i = 0; i < origin->fused_count; i++) {
    fused[i] = origin->fused[i];
  }
  view->fused = fused;
  view->outputs = shapes;
  /* The failure of a constant result belongs to no node. */
  view->op = step->use.def != NULL ? step->use.def->name : "";
  view->device = origin->device != NULL ? origin->device->name + strlen(LOCAL_DEVICE_PREFIX) : "";
  if (step->kind == STEP_KERNEL) {
    view->kernel = describe_kernel(step, arena);
    view->plugin = registry_kernel_plugin(step->kernel.table);
  } else if (step->kind == STEP_FAILURE) {
    const char *message = status_message(&step->failure);
    view->failure = arena_string(arena, message, strlen(message));
  } else {
    view->kernel = view->op;
    view->plugin = "core";
  }
  if (origin->unmet_wish != NULL) {
    view->fallback = describe_fallback(origin->unmet_wish, devices, arena);
  }
  return view->kernel == NULL || view->failure == NULL || view->fallback == NULL ? NULL : view;
}
