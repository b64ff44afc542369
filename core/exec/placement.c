#include "exec/placement.h"

#include "base/log.h"
#include "base/text.h"
#include "graph/missing.h"
#include "graph/stand_in.h"
#include "loader/registry.h"
#include "op/kernel.h"
#include "tensor/device_name.h"

#include <string.h>

static tfp_code refuse_device(const struct device_set *devices, const char *requested,
                              tfp_status *status) {
  struct text names = {0};
  for (size_t i = 0; i < devices->count; i++) {
    text_format(&names, "%s%s", i == 0 ? "" : ", ", devices->devices[i]->name);
  }
  device_describe_absent_plugin(requested, &names);
  status_format(
      status, TFP_INVALID_ARGUMENT,
      "it asks for device '%s', but the devices are %s; soft placement would run it elsewhere",
      requested, text_string(&names));
  text_free(&names);
  return TFP_INVALID_ARGUMENT;
}

tfp_code device_for(const struct plan_options *options, const struct op_use *use,
                    const char *requested, bool soft, tfp_device **device, tfp_status *status) {
  tfp_device *found = NULL;
  tfp_code code = device_set_find(options->devices, requested, &found, status);
  if (code == TFP_OK && found == NULL && !soft) {
    code = refuse_device(options->devices, requested, status);
  }
  if (code != TFP_OK) {
    status_name_op(status, use);
    return code;
  }
  *device = found != NULL ? found : options->devices->devices[0];
  if (found == NULL) {
    log_message(TFP_LOG_INFO, "'%s' asks for %s and runs on %s", use->name, requested,
                (*device)->name);
  }
  return TFP_OK;
}

static tfp_code try_device(tfp_node *node, tfp_device *device, tfp_status *status) {
  node->device = device;
  return kernel_find(&node->use, device->driver->type, &node->kernel, status);
}

/* A node that names no type of device takes the first accelerator that has a kernel for it. */
static tfp_code place_freely(const struct device_set *devices, tfp_node *node, tfp_status *status) {
  tfp_device *host = devices->devices[0];
  node->placed_freely = true;
  for (size_t i = 1; node->kernel == NULL && i < devices->count; i++) {
    if (devices->devices[i]->driver != host->driver) {
      TRY(try_device(node, devices->devices[i], status));
      node->fell_back = node->kernel == NULL;
    }
  }
  return node->kernel == NULL ? try_device(node, host, status) : TFP_OK;
}

static tfp_code place_node(const struct plan_options *options, tfp_node *node, tfp_status *status) {
  tfp_device *host = options->devices->devices[0];
  tfp_device *device = NULL;
  TRY(device_for(options, &node->use, node->requested_device, node->soft_placement, &device,
                 status));
  /* The core's own ops only handle references, and those are in host memory. */
  if (node->role != ROLE_KERNEL) {
    return try_device(node, device->driver == host->driver ? device : host, status);
  }
  struct device_name wish;
  TRY(device_name_parse(node->requested_device, &wish, status));
  if (wish.type.size == 0) {
    return place_freely(options->devices, node, status);
  }
  node->lacks_its_device = !device_name_matches(&wish, device->driver->type, device->ordinal);
  TRY(try_device(node, device, status));
  if (node->kernel == NULL && node->soft_placement) {
    TRY(try_device(node, host, status));
  }
  node->fell_back = !device_name_matches(&wish, node->device->driver->type, node->device->ordinal);
  return TFP_OK;
}

static void note_missing_kernel(struct text *missing, const tfp_node *node) {
  tfp_status absence = {0};
  kernel_explain_absence(&node->use, node->device->driver->type, &absence);
  struct text entry = {0};
  text_format(&entry, "%s (node '", status_message(&absence));
  if (strstr(text_string(missing), text_string(&entry)) == NULL) {
    text_format(missing, "%s%s%s')", missing->size == 0 ? "" : "; ", text_string(&entry),
                node->use.name);
  }
  missing->failed = missing->failed || entry.failed;
  text_free(&entry);
  status_clear(&absence);
}

static tfp_code refuse_stand_ins(const struct compilation *compilation, tfp_status *status) {
  struct op_usage usage = {0};
  struct map seen = {0};
  const char *last = NULL;
  for (size_t i = 0; i < compilation->nodes.count; i++) {
    const tfp_node *node = compilation->nodes.items[i];
    const struct op_def *def = node->use.def;
    if (node->removed || !is_stand_in(def) ||
        map_find(&seen, def->name, strlen(def->name)) != NULL) {
      continue;
    }
    last = def->name;
    if (!map_put(&seen, last, strlen(last), &usage) ||
        !ARRAY_PUSH(&usage.ops, (struct op_count){last})) {
      break;
    }
  }
  map_free(&seen);
  if (last == NULL) {
    return TFP_OK;
  }
  struct node_type type;
  if (node_type_find(last, NULL, &type, status) == TFP_OK) {
    status_format(status, TFP_FAILED_PRECONDITION,
                  "op %s came after the model; load the model again", last);
  }
  return report_missing_ops(&usage, status);
}

tfp_code place_nodes(struct compilation *compilation, tfp_status *status) {
  TRY(refuse_stand_ins(compilation, status));
  struct text missing = {0};
  tfp_code code = TFP_OK;
  for (size_t i = 0; code == TFP_OK && i < compilation->nodes.count; i++) {
    tfp_node *node = compilation->nodes.items[i];
    if (node->removed) {
      continue;
    }
    code = place_node(compilation->options, node, status);
    if (code == TFP_OK && node->kernel == NULL && node->region_count == 0) {
      note_missing_kernel(&missing, node);
    }
  }
  if (code == TFP_OK && (missing.size > 0 || missing.failed)) {
    code = FAIL(status, TFP_INVALID_ARGUMENT,
                "%s; export the model with other types, or enable a plugin that has the kernel",
                text_string(&missing));
  }
  text_free(&missing);
  return code;
}

tfp_code check_fallback(const struct op_use *use, tfp_status *status) {
  if (!registry_strict_placement()) {
    return TFP_OK;
  }
  status_format(status, TFP_FAILED_PRECONDITION,
                "it would fall back to the CPU, and the config says strict_placement = yes; "
                "name the CPU as its device, or turn that off");
  status_name_op(status, use);
  return TFP_FAILED_PRECONDITION;
}

/* Strings, resources and variants are in host memory, and so is what ops that wait exchange. */
static bool belongs_to_host(const tfp_node *node) {
  bool belongs = kernel_waits(node->kernel);
  for (int32_t i = 0; i < node->use.input_count; i++) {
    belongs |= !dtype_is_plain(value_dtype(node->inputs[i]->value));
  }
  for (int32_t i = 0; i < node->use.output_count; i++) {
    belongs |= !dtype_is_plain(value_dtype(node->outputs[i]));
  }
  return belongs;
}

tfp_code refuse_fallbacks(const struct compilation *compilation, tfp_status *status) {
  for (size_t i = 0; i < compilation->nodes.count; i++) {
    const tfp_node *node = compilation->nodes.items[i];
    if (node->fell_back && !node->removed && !node->constant && !belongs_to_host(node)) {
      TRY(check_fallback(&node->use, status));
    }
  }
  return TFP_OK;
}
