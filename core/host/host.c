#include "host/host.h"

#include "autodiff/flow.h"
#include "autodiff/services.h"
#include "base/budget.h"
#include "base/forks.h"
#include "base/listeners.h"
#include "base/log.h"
#include "eager/services.h"
#include "exec/builtin.h"
#include "exec/fusion.h"
#include "exec/inline.h"
#include "foreign/library.h"
#include "loader/bridge.h"
#include "loader/job.h"
#include "loader/options.h"
#include "loader/registry.h"
#include "model/checkpoint.h"
#include "tensor/services.h"
#include "vfs/services.h"

#include <pthread.h>
#include <stdlib.h>

static tfp_code code_of(const tfp_status *status) {
  return status->code;
}

static tfp_status *create_status(void) {
  return calloc(1, sizeof(tfp_status));
}

static void destroy_status(tfp_status *status) {
  if (status != NULL) {
    status_clear(status);
    free(status);
  }
}

static const tfp_host host = {
    .struct_size = TFP_HOST_SIZE,
    .abi_major = TFP_ABI_MAJOR,
    .abi_minor = TFP_ABI_MINOR,
    .fail = status_format,
    .status_code = code_of,
    .status_message = status_message,
    .status_create = create_status,
    .status_destroy = destroy_status,
    .log = log_message,
    .tell_listeners = listeners_tell,
    .option = options_string,
    .option_bool = options_bool,
    .option_int = options_int,
    .tensor = &tensor_services,
    .call = &call_services,
    .graph = &graph_services,
    .variable = &variable_services,
    .checkpoint = &checkpoint_services,
    .file = &vfs_services,
    .handle = &handle_services,
    .gradient = &gradient_services,
    .join_job = job_join,
    .open_library = bridge_open_library,
    .reallocate = budget_reallocate,
    .hold_forks = forks_hold,
    .release_forks = forks_release,
};

const tfp_host *host_table(void) {
  return &host;
}

/* Gives lower layers what they need from higher ones. */
static void connect_layers(void) {
  inline_use_expander(flow_expand_gradient);
  library_use_adapter(&foreign_adapter);
}

tfp_code host_start(tfp_status *status) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, connect_layers);
  return registry_start(&host, &builtin_plugin, status);
}
