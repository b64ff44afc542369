/* tfplug.h's calls for wrapper devices, and TensorFlow's own call that packs handles. */
#include "api/eager.h"
#include "autodiff/transfers.h"
#include "eager/wrapper_setup.h"

#include <tfplug.h>

const char *tfp_context_add_device(TFE_Context *context, const char *type, const char *settings,
                                   TF_Status *status) {
  tfp_wrapper_device *wrapper = NULL;
  bool added = api_enter(context, "context", status) == TFP_OK &&
               api_enter(type, "device type", status) == TFP_OK &&
               wrapper_add(api_context(context), type, settings == NULL ? "" : settings, &wrapper,
                           own_status(status)) == TFP_OK;
  return added ? wrapper->name : NULL;
}

static tfp_code find_target(TFE_Context *context, const char *device, struct target *target,
                            TF_Status *status) {
  TRY(api_enter(context, "context", status));
  TRY(api_enter(device, "device's name", status));
  return context_need_target(api_context(context), device, target, own_status(status));
}

int32_t tfp_component_count(TFE_Context *context, const char *device, TF_Status *status) {
  struct target target;
  return find_target(context, device, &target, status) == TFP_OK ? target_component_count(target)
                                                                 : -1;
}

static tfp_code check_components(TFE_TensorHandle *const *components, int32_t count,
                                 TF_Status *status) {
  if (count <= 0) {
    return FAIL(api_status(status), TFP_INVALID_ARGUMENT, "%d handles cannot be packed", count);
  }
  for (int i = 0; i < count; i++) {
    TRY(api_enter(components[i], "handle", status));
  }
  return TFP_OK;
}

TFE_TensorHandle *tfp_pack(TFE_Context *context, const char *device,
                           TFE_TensorHandle *const *components, int32_t count, TF_Status *status) {
  struct target target;
  tfp_handle *packed = NULL;
  if (find_target(context, device, &target, status) == TFP_OK &&
      check_components(components, count, status) == TFP_OK) {
    transfer_pack(target, (tfp_handle *const *)components, count, &packed, own_status(status));
  }
  return client_handle(packed);
}

TFE_TensorHandle *TFE_CreatePackedTensorHandle(TFE_Context *context, TFE_TensorHandle **handles,
                                               int *num_handles, TF_Status *status) {
  (void)context;
  if (check_components(handles, *num_handles, status) != TFP_OK) {
    return NULL;
  }
  for (int i = 0; i < *num_handles; i++) {
    struct target target = api_handle(handles[i])->target;
    if (target.wrapper != NULL) {
      tfp_handle *packed = NULL;
      transfer_pack(target, (tfp_handle **)handles, *num_handles, &packed, own_status(status));
      return client_handle(packed);
    }
  }
  status_format(own_status(status), TFP_UNIMPLEMENTED,
                "none of the handles is on a custom device that could pack them; use tfp_pack with "
                "a wrapper device");
  return NULL;
}

void tfp_unpack(TFE_TensorHandle *packed, TFE_TensorHandle **components, int32_t count,
                TF_Status *status) {
  api_clear_handles(components, count);
  if (api_enter(packed, "handle", status) == TFP_OK) {
    transfer_unpack(api_handle(packed), (tfp_handle **)components, count, own_status(status));
  }
}

TFE_TensorHandle *tfp_component_index(TFE_Context *context, const char *device, TF_Status *status) {
  struct target target;
  tfp_handle *indices = NULL;
  if (find_target(context, device, &target, status) == TFP_OK) {
    target_component_indices(target, &indices, own_status(status));
  }
  return client_handle(indices);
}

void tfp_handle_summary(TFE_TensorHandle *handle, char *text, size_t capacity, TF_Status *status) {
  if (api_enter(handle, "handle", status) == TFP_OK) {
    handle_summarize(api_handle(handle), text, capacity, own_status(status));
  }
}
