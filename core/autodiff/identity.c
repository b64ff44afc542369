#include "autodiff/identity.h"

#include "autodiff/recording.h"
#include "eager/wrapper.h"
#include "tensor/variable.h"

#include <stdlib.h>

static tfp_code identify(tfp_handle *handle, struct variable_identity *identity,
                         tfp_status *status);

/* Copies on a wrapper go by the first one. A variable that all components share is not there. */
static tfp_code identify_components(tfp_handle *packed, tfp_handle **components, int32_t count,
                                    struct variable_identity *first, tfp_status *status) {
  struct variable_identity last = {0};
  TRY(target_unpack(packed->target, packed, components, count, status));
  TRY(identify(components[0], first, status));
  TRY(count > 1 ? identify(components[count - 1], &last, status) : TFP_OK);
  if (count == 1 || last.serial != first->serial) {
    first->home = packed->target;
  }
  return TFP_OK;
}

static tfp_code identify(tfp_handle *handle, struct variable_identity *identity,
                         tfp_status *status) {
  *identity = (struct variable_identity){0, handle->target};
  int32_t count = target_component_count(handle->target);
  if (count > 0) {
    tfp_handle **components = calloc((size_t)count, sizeof *components);
    if (components == NULL) {
      return status_no_memory(status);
    }
    tfp_code code = identify_components(handle, components, count, identity, status);
    handles_unref(components, count);
    free(components);
    return code;
  }
  tfp_handle *on_host = NULL;
  TRY(handle_to_host(handle, &on_host, status));
  const struct variable *variable = variable_in(&on_host->tensor.view);
  identity->serial = variable == NULL ? 0 : variable_serial(variable);
  handle_unref(on_host);
  return TFP_OK;
}

struct variable_identity identify_variable(tfp_handle *handle, tfp_status *failure) {
  struct tape *hidden = recording_hide();
  struct variable_identity identity;
  tfp_status status = {0};
  if (identify(handle, &identity, &status) == TFP_RESOURCE_EXHAUSTED) {
    status_copy(failure, &status);
  }
  status_clear(&status);
  recording_restore(hidden);
  return identity;
}
