#include "eager/placement.h"

#include "exec/builtin.h"
#include "exec/placement.h"

static bool is_cpu(const struct context *context, const tfp_device *device) {
  return device->driver == context->host->driver;
}

static bool are_int32(const tfp_dtype *types, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    if (types[i] != TFP_INT32) {
      return false;
    }
  }
  return true;
}

/* Shapes come from such arithmetic, and the host needs to see them. */
static tfp_code stays_on_host(const struct form *form, bool *stays, tfp_status *status) {
  const tfp_kernel *table = NULL;
  if (are_int32(form->input_types, form->use.input_count) &&
      are_int32(form->output_types, form->use.output_count)) {
    TRY(kernel_find(&form->use, HOST_DEVICE_TYPE, &table, status));
  }
  *stays = table != NULL || role_of(form->use.def) != ROLE_KERNEL;
  return TFP_OK;
}

static tfp_code belongs_to_host(const struct form *form, bool *belongs, tfp_status *status) {
  const tfp_kernel *table = NULL;
  TRY(kernel_find(&form->use, HOST_DEVICE_TYPE, &table, status));
  *belongs =
      role_of(form->use.def) != ROLE_KERNEL || form->first_resource >= 0 || kernel_waits(table);
  return TFP_OK;
}

static bool are_plain(const tfp_dtype *types, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    if (!dtype_is_plain(types[i])) {
      return false;
    }
  }
  return true;
}

static tfp_code allow_fallback(const struct form *form, tfp_status *status) {
  bool stays = false;
  bool belongs = false;
  TRY(stays_on_host(form, &stays, status));
  TRY(belongs_to_host(form, &belongs, status));
  bool is_free = stays || belongs || !are_plain(form->input_types, form->use.input_count) ||
                 !are_plain(form->output_types, form->use.output_count);
  return is_free ? TFP_OK : check_fallback(&form->use, status);
}

static tfp_code seek_accelerator(const struct context *context, struct run *run,
                                 tfp_status *status) {
  const struct form *form = run->form;
  if (role_of(form->use.def) == ROLE_IDENTITY && form->use.input_count > 0) {
    tfp_device *source = run->inputs[0]->target.device;
    run->device = run->worker = source == NULL || is_cpu(context, source) ? context->host : source;
    return TFP_OK;
  }
  bool settled = false;
  TRY(stays_on_host(form, &settled, status));
  const struct device_set *set = context_devices(context);
  for (size_t i = 0; !settled && i < set->count; i++) {
    const tfp_kernel *table = NULL;
    if (!is_cpu(context, set->devices[i])) {
      TRY(kernel_find(&form->use, set->devices[i]->driver->type, &table, status));
    }
    if (table != NULL) {
      run->device = run->worker = set->devices[i];
      settled = true;
    }
  }
  return settled ? TFP_OK : allow_fallback(form, status);
}

tfp_code place_anywhere(const struct context *context, struct run *run, tfp_status *status) {
  run->device = context->host;
  run->worker = run->form->compiled != NULL ? NULL : context->host;
  return context->has_accelerator && run->worker != NULL ? seek_accelerator(context, run, status)
                                                         : TFP_OK;
}

tfp_code place_on(const struct context *context, tfp_device *device, enum fallback fallback,
                  struct run *run, tfp_status *status) {
  const struct form *form = run->form;
  run->device = run->worker = device;
  if (is_cpu(context, device)) {
    return TFP_OK;
  }
  run->environment.stand_in = context->host;
  run->environment.stood_in_for = device;
  if (form->compiled != NULL) {
    return TFP_OK;
  }
  const tfp_kernel *table = NULL;
  TRY(form_find_table(form, device, &table, status));
  if (table != NULL) {
    return TFP_OK;
  }
  bool belongs = false;
  TRY(belongs_to_host(form, &belongs, status));
  if (belongs || fallback == FALLBACK_HOST_STANDS_IN) {
    run->worker = context->host;
  } else if (fallback == FALLBACK_MOVE_TO_HOST) {
    run->device = run->worker = context->host;
    run->environment.stand_in = NULL;
  }
  return fallback == FALLBACK_NONE ? TFP_OK : allow_fallback(form, status);
}
