#include "exec/placement.h"

#include "base/log.h"
#include "base/text.h"
#include "op/kernel.h"

#include <string.h>

static tfp_code refuse_device(const struct device_set *devices, const char *requested,
                              const tfp_device *found, tfp_status *status) {
  if (found != NULL) {
    return FAIL(status, TFP_UNIMPLEMENTED,
                "graphs cannot run on %s, which has memory of its own; allow soft placement",
                found->name);
  }
  struct text names = {0};
  for (size_t i = 0; i < devices->count; i++) {
    text_format(&names, "%s%s", i == 0 ? "" : ", ", devices->devices[i]->name);
  }
  status_format(status, TFP_INVALID_ARGUMENT,
                "it asks for device '%s', but the devices are %s; enable a plugin that provides "
                "it, or allow soft placement",
                requested, text_string(&names));
  text_free(&names);
  return TFP_INVALID_ARGUMENT;
}

tfp_code device_for(const struct plan_options *options, const struct op_use *use,
                    const char *requested, bool soft, tfp_device **device, tfp_status *status) {
  tfp_device *found = NULL;
  tfp_code code = device_set_find(options->devices, requested, &found, status);
  bool usable = found != NULL && (found->driver->flags & TFP_DEVICE_HOST_MEMORY) != 0;
  if (code == TFP_OK && !usable && !soft) {
    code = refuse_device(options->devices, requested, found, status);
  }
  if (code != TFP_OK) {
    status_name_op(status, use);
    return code;
  }
  *device = usable ? found : options->devices->devices[0];
  if (!usable) {
    log_message(TFP_LOG_INFO, "'%s' asks for %s and runs on %s", use->name, requested,
                (*device)->name);
  }
  return TFP_OK;
}

static tfp_code place_node(const struct plan_options *options, tfp_node *node, tfp_status *status) {
  TRY(device_for(options, &node->use, node->requested_device, node->soft_placement, &node->device,
                 status));
  if (node->region_count > 0) {
    return TFP_OK;
  }
  TRY(kernel_find(&node->use, node->device->driver->type, &node->kernel, status));
  if (node->kernel == NULL && (node->soft_placement || node->role != ROLE_KERNEL)) {
    node->device = options->devices->devices[0];
    TRY(kernel_find(&node->use, node->device->driver->type, &node->kernel, status));
  }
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

tfp_code place_nodes(struct compilation *compilation, tfp_status *status) {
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
