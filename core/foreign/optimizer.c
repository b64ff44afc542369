#include "foreign/optimizer.h"

#include "base/log.h"
#include "foreign/client.h"
#include "foreign/tables.h"

#include <stdlib.h>
#include <tensorflow/c/experimental/grappler/grappler.h>
#include <tf_plugin/pass.h>

struct optimizer {
  tfp_pass table;
  TP_Optimizer theirs;
};

static tfp_code rewrite(tfp_pass_call *call) {
  const struct optimizer *optimizer = call->data;
  const TP_Optimizer *theirs = &optimizer->theirs;
  void *state = theirs->create_func == NULL ? NULL : theirs->create_func();
  const TF_Buffer graph = {call->graph_def.data, call->graph_def.size};
  TF_Buffer result = {0};
  tfp_code code = TFP_OK;
  if (CLIENT_CALL(call->status, theirs->optimize_func, state, &graph, (const TF_GrapplerItem *)call,
                  &result) != TFP_OK) {
    /* As in TensorFlow. Optimisers fail in this way for graphs that they cannot improve. */
    log_message(TFP_LOG_WARNING, "optimiser \"%s\" failed, so the graph runs as it was: %s",
                optimizer->table.name, status_message(call->status));
  } else if (result.length > 0) {
    code = call->replace(call, (tfp_bytes){result.data, result.length});
  }
  if (result.data_deallocator != NULL) {
    result.data_deallocator((void *)result.data, result.length);
  }
  if (theirs->destroy_func != NULL) {
    theirs->destroy_func(state);
  }
  return code;
}

static tfp_code describe(struct optimizer *optimizer, void (*entry)(void), const char *name,
                         tfp_status *status) {
  TP_OptimizerConfigs configs = {TP_OPTIMIZER_CONFIGS_STRUCT_SIZE};
  optimizer->theirs.struct_size = TP_OPTIMIZER_STRUCT_SIZE;
  TP_OptimizerRegistrationParams params = {TP_OPTIMIZER_REGISTRATION_PARAMS_STRUCT_SIZE,
                                           NULL,
                                           GO_MAJOR,
                                           GO_MINOR,
                                           GO_PATCH,
                                           NULL,
                                           &configs,
                                           &optimizer->theirs};
  TRY(CLIENT_CALL(status, (void (*)(TP_OptimizerRegistrationParams *, TF_Status *))entry, &params));
  if (params.device_type == NULL || optimizer->theirs.optimize_func == NULL) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "it left %s unset; ask its author for a fixed build",
                params.device_type == NULL ? "device_type" : "optimize_func");
  }
  uint32_t flags = configs.remapping == TF_TriState_Off ? TFP_PASS_WITHOUT_FUSION : 0;
  optimizer->table = (tfp_pass){TFP_PASS_SIZE, name, params.device_type, flags, optimizer, rewrite};
  return foreign_register(TABLE_PASS, &optimizer->table, status);
}

tfp_code foreign_start_optimizer(void (*entry)(void), const char *name, tfp_status *status) {
  struct optimizer *optimizer = calloc(1, sizeof *optimizer);
  tfp_code code =
      optimizer == NULL ? status_no_memory(status) : describe(optimizer, entry, name, status);
  if (code != TFP_OK) {
    free(optimizer);
  }
  return code;
}
