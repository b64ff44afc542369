#include "autodiff/identity.h"

#include "autodiff/recording.h"
#include "eager/wrapper.h"
#include "tensor/variable.h"

#include <stdlib.h>

static struct variable_identity identify(tfp_handle *handle);

/* Copies on a wrapper go by the first one. A variable that all components share is not there. */
static struct variable_identity identify_components(tfp_handle *packed, tfp_handle **components,
                                                    int32_t count) {
  struct variable_identity first = identify(components[0]);
  if (count == 1 || identify(components[count - 1]).serial != first.serial) {
    first.home = packed->target;
  }
  return first;
}

static struct variable_identity identify(tfp_handle *handle) {
  tfp_status ignored = {0};
  int32_t count = target_component_count(handle->target);
  tfp_handle **inner = calloc((size_t)count + 1, sizeof *inner);
  struct variable_identity identity = {0, handle->target};
  if (inner != NULL && count > 0) {
    if (target_unpack(handle->target, handle, inner, count, &ignored) == TFP_OK) {
      identity = identify_components(handle, inner, count);
    }
    handles_unref(inner, count);
  } else if (inner != NULL && handle_to_host(handle, inner, &ignored) == TFP_OK) {
    const struct variable *variable = variable_in(&inner[0]->tensor.view);
    identity.serial = variable == NULL ? 0 : variable_serial(variable);
    handle_unref(inner[0]);
  }
  free(inner);
  status_clear(&ignored);
  return identity;
}

struct variable_identity identify_variable(tfp_handle *handle) {
  struct tape *hidden = recording_hide();
  struct variable_identity identity = identify(handle);
  recording_restore(hidden);
  return identity;
}
