#include "op/kernel.h"

#include "base/text.h"
#include "loader/registry.h"
#include "tensor/stream.h"

#include <string.h>

static bool takes_type(const tfp_kernel *table, const tfp_attrs *attrs) {
  if (table->types == 0) {
    return true;
  }
  const tfp_attr *attr = attrs_find(attrs, table->type_attr == NULL ? "T" : table->type_attr);
  if (attr == NULL || attr->kind != TFP_ATTR_TYPE) {
    return false;
  }
  for (int32_t i = 0; i < attr->count; i++) {
    int64_t dtype = attr->ints[i];
    if (dtype < 0 || dtype >= 64 || (table->types & TFP_TYPE_BIT(dtype)) == 0) {
      return false;
    }
  }
  return true;
}

bool kernel_fits(const tfp_kernel *table, const tfp_attrs *attrs, const char *device_type) {
  return strcmp(table->device_type, device_type) == 0 && takes_type(table, attrs) &&
         (table->fits == NULL || table->fits(attrs, table->data));
}

tfp_code kernel_find(const struct op_use *use, const char *device_type, const tfp_kernel **table,
                     tfp_status *status) {
  const tfp_kernel *const *candidates = NULL;
  size_t count = 0;
  TRY(registry_kernels(use->def->name, &candidates, &count, status));
  *table = NULL;
  for (size_t i = 0; i < count; i++) {
    const tfp_kernel *candidate = candidates[i];
    if (kernel_fits(candidate, use->attrs, device_type)) {
      TRY(*table == NULL ? TFP_OK : registry_check_kernel_tie(*table, candidate, status));
      *table = *table == NULL ? candidate : *table;
    }
  }
  return TFP_OK;
}

tfp_code kernel_explain_absence(const struct op_use *use, const char *device_type,
                                tfp_status *status) {
  struct text types = {0};
  for (int32_t i = 0; i < use->def->attr_count; i++) {
    const tfp_attr *attr = attrs_find(use->attrs, use->def->attrs[i].name);
    if (attr != NULL && attr->kind == TFP_ATTR_TYPE && !attr->is_list) {
      text_format(&types, "%s %s = %s", types.size == 0 ? " with" : ",", attr->name,
                  dtype_name((tfp_dtype)attr->ints[0]));
    }
  }
  registry_describe_absent_kernels(use->def->name, &types);
  status_format(status, TFP_NOT_FOUND, "no plugin has a %s kernel for %s%s", device_type,
                use->def->name, text_string(&types));
  text_free(&types);
  return TFP_NOT_FOUND;
}

bool kernel_names_host_argument(const tfp_kernel *table, const struct arg_def *arg) {
  for (const char *const *name = table->host_arguments; name != NULL && *name != NULL; name++) {
    if (strcmp(*name, arg->name) == 0) {
      return true;
    }
  }
  return false;
}

static tfp_device *port_home(const struct arg_def *args, const tfp_attrs *attrs,
                             const tfp_kernel *table, uint64_t host_args, tfp_device *device,
                             int32_t port) {
  if (device_home(device) == NULL) {
    return NULL;
  }
  for (; port >= arg_length(args, attrs); args++, host_args >>= 1) {
    port -= arg_length(args, attrs);
  }
  bool on_host = (host_args & 1) != 0 || kernel_names_host_argument(table, args);
  return !on_host && dtype_is_plain(arg_dtype(args, attrs, port)) ? device : NULL;
}

tfp_device *kernel_input_home(const struct op_use *use, const tfp_kernel *table, tfp_device *device,
                              int32_t input) {
  return port_home(use->def->inputs, use->attrs, table, table->host_inputs, device, input);
}

tfp_device *kernel_output_home(const struct op_use *use, const tfp_kernel *table,
                               tfp_device *device, int32_t output) {
  return port_home(use->def->outputs, use->attrs, table, table->host_outputs, device, output);
}

tfp_code kernel_create(struct kernel *kernel, const struct op_use *use, const tfp_kernel *table,
                       tfp_device *device, struct fact *const *inputs, struct fact *const *outputs,
                       const struct environment *environment, tfp_status *status) {
  *kernel = (struct kernel){.use = *use, .table = table, .device = device};
  if (table->create == NULL) {
    return TFP_OK;
  }
  kernel->released_inputs = arena_zeroed(&kernel->memory, (size_t)use->input_count, sizeof(bool));
  if (kernel->released_inputs == NULL) {
    return status_no_memory(status);
  }
  struct call call;
  call_init(&call, &kernel->use);
  call_enter_environment(&call, device, environment, status);
  call.released_inputs = kernel->released_inputs;
  tfp_code code = call_bind_facts(&call, inputs, outputs);
  if (code == TFP_OK) {
    code = call_phase(&call, table->create, table->data, &kernel->memory);
  }
  kernel->state = call.view.state;
  call_free(&call);
  return code;
}

void kernel_destroy(struct kernel *kernel) {
  if (kernel->state != NULL && kernel->table->destroy != NULL) {
    device_enter(kernel->device);
    kernel->table->destroy(kernel->state);
    device_leave(kernel->device);
  }
  arena_free(&kernel->memory);
  *kernel = (struct kernel){0};
}
