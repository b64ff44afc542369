/* kernels.h: what a running kernel may ask about its node, its device and its run. */
#include "api/kernel.h"
#include "base/forks.h"
#include "foreign/device.h"
#include "graph/library.h"

enum { RESOURCE_HANDLE_DEVICE = 1, RESOURCE_HANDLE_CONTAINER = 2, RESOURCE_HANDLE_NAME = 3 };

static const char default_container[] = "localhost";

static const struct call *call_in(const TF_OpKernelContext *context) {
  return call_of(context->call);
}

SP_Stream TF_GetStream(TF_OpKernelContext *context, TF_Status *status) {
  SP_Stream stream = NULL;
  foreign_device_stream(call_in(context)->device, &stream, api_status(status));
  return stream;
}

int TF_GetDeviceId(TF_OpKernelContext *context) {
  return call_in(context)->device->ordinal;
}

TF_StringView TF_GetDeviceName(TF_OpKernelContext *context) {
  return client_string_view(call_in(context)->device->name);
}

TF_StringView TF_GetOpKernelName(TF_OpKernelContext *context) {
  return client_string_view(context->node->name);
}

TF_StringView TF_GetOpKernelRequestedInput(TF_OpKernelContext *context, size_t index) {
  return client_string_view(
      index < (size_t)context->call->input_count ? context->node->inputs[index] : "");
}

TF_StringView TF_GetResourceMgrDefaultContainerName(TF_OpKernelContext *context) {
  (void)context;
  return client_string_view(default_container);
}

int TF_GetGraphDefVersion(TF_OpKernelContext *context) {
  const struct node *source = call_in(context)->use->source;
  if (source == NULL || source->graph == NULL) {
    return GRAPH_DEF_VERSION;
  }
  mutex_lock(&source->graph->lock);
  int version = source->graph->producer;
  mutex_unlock(&source->graph->lock);
  return version;
}

int64_t TF_StepId(TF_OpKernelContext *context) {
  return call_in(context)->environment->step_id;
}

int64_t TF_GetStepId(TF_OpKernelContext *context) {
  return TF_StepId(context);
}

uint64_t TF_GetFrameId(TF_OpKernelContext *context) {
  (void)context;
  return 0;
}

int64_t TF_GetIterId(TF_OpKernelContext *context) {
  (void)context;
  return 0;
}

void TF_GetSerializedFunctionDefLibrary(TF_OpKernelContext *context, TF_Buffer *library,
                                        TF_Status *status) {
  struct text text = {0};
  if (context->node->library != NULL) {
    library_encode(context->node->library, &text);
  }
  api_buffer_take(library, &text, api_status(status));
}

void TF_GetSerializedConfigProto(TF_OpKernelContext *context, TF_Buffer *config,
                                 TF_Status *status) {
  api_buffer_copy(config, call_in(context)->environment->config, api_status(status));
}

void TF_GetSerializedResourceHandleProto(TF_OpKernelContext *context, int index, TF_Buffer *handle,
                                         TF_Status *status) {
  tfp_status *own = api_status(status);
  if (api_check_input(context, index, own) != TFP_OK) {
    return;
  }
  const struct variable *variable = variable_in(context->call->inputs[index]);
  if (variable == NULL) {
    status_format(own, TFP_UNIMPLEMENTED,
                  "input %d is no variable, and only those have a name to serialize", index);
    return;
  }
  struct text text = {0};
  wire_put_string(&text, RESOURCE_HANDLE_DEVICE, call_in(context)->device->name);
  wire_put_string(&text, RESOURCE_HANDLE_CONTAINER, default_container);
  wire_put_string(&text, RESOURCE_HANDLE_NAME, variable_name(variable));
  api_buffer_take(handle, &text, own);
}

static const char no_rendezvous[] = "a kernel cannot reach the rendezvous, which belongs to the "
                                    "plugin \"collective\"; put Send and Recv nodes in the graph";

static void refuse_send(void *context, TF_RendezvousSend_Params *params) {
  (void)context;
  params->status = TF_NewStatus();
  if (params->status != NULL) {
    TF_SetStatus(params->status, TF_UNIMPLEMENTED, no_rendezvous);
  }
}

static void refuse_receive(void *context, TF_RendezvousAsyncRecv_Params *params) {
  (void)context;
  tfp_status status = {0};
  status_format(&status, TFP_UNIMPLEMENTED, "%s", no_rendezvous);
  TF_RendezvousDoneCallback_Params outcome = {params->context, (const TF_Status *)&status};
  params->on_done.callback(params->on_done.context, &outcome);
  status_clear(&status);
}

static void abort_run(void *context, const TF_Status *status) {
  foreign_context_fail(context, (const tfp_status *)status);
}

TF_RendezvousThunk TF_GetRendezvous(TF_OpKernelContext *context) {
  return (TF_RendezvousThunk){context, refuse_send, refuse_receive, abort_run};
}
