/* Eager contexts, their options and their functions. */
#include "api/eager.h"
#include "eager/thread.h"
#include "eager/wrapper.h"
#include "tensor/device_name.h"

#include <stdlib.h>

struct TFE_ContextOptions {
  TF_SessionOptions *session;
  bool is_async;
  TFE_ContextDevicePlacementPolicy policy;
  bool wants_tfrt;
};

TFE_ContextOptions *TFE_NewContextOptions(void) {
  TFE_ContextOptions *options = malloc(sizeof *options);
  TF_SessionOptions *session = options == NULL ? NULL : TF_NewSessionOptions();
  if (session == NULL) {
    free(options);
    return NULL;
  }
  *options = (TFE_ContextOptions){session, false, TFE_DEVICE_PLACEMENT_SILENT};
  return options;
}

void TFE_ContextOptionsSetConfig(TFE_ContextOptions *options, const void *proto, size_t length,
                                 TF_Status *status) {
  TF_SetConfig(options->session, proto, length, status);
}

void TFE_ContextOptionsSetAsync(TFE_ContextOptions *options, unsigned char enable) {
  options->is_async = enable != 0;
}

void TFE_ContextOptionsSetDevicePlacementPolicy(TFE_ContextOptions *options,
                                                TFE_ContextDevicePlacementPolicy policy) {
  options->policy = policy;
}

void TFE_ContextOptionsSetTfrt(TFE_ContextOptions *options, bool enable) {
  options->wants_tfrt = enable;
}

void TFE_DeleteContextOptions(TFE_ContextOptions *options) {
  if (options != NULL) {
    TF_DeleteSessionOptions(options->session);
    free(options);
  }
}

static tfp_code refuse_part(bool is_wanted, const char *part, TF_Status *status) {
  tfp_status *own = api_status(status);
  return is_wanted ? FAIL(own, TFP_UNIMPLEMENTED, "%s is not supported; leave it off", part)
                   : TFP_OK;
}

TFE_Context *TFE_NewContext(const TFE_ContextOptions *options, TF_Status *status) {
  static const TFE_ContextOptions defaults = {.policy = TFE_DEVICE_PLACEMENT_SILENT};
  const TFE_ContextOptions *given = options != NULL ? options : &defaults;
  struct context_options settings = {.is_async = given->is_async,
                                     .policy = (enum copy_policy)given->policy};
  struct context *context = NULL;
  if (refuse_part(given->wants_tfrt, "TFRT", status) == TFP_OK &&
      api_session_options(given->session, &settings.session, own_status(status)) == TFP_OK) {
    context_create(&settings, &context, own_status(status));
  }
  return (TFE_Context *)context;
}

void TFE_DeleteContext(TFE_Context *context) {
  context_destroy(api_context(context));
}

/* Other threads let go of theirs at their next op. */
static void drop_forms(struct context *context, bool only_compiled) {
  form_cache_clear(&context->forms, only_compiled);
  struct eager_thread *thread = thread_of(context);
  if (thread != NULL) {
    thread_drop_sites(thread);
  }
}

void TFE_ContextClearCaches(TFE_Context *context) {
  drop_forms(api_context(context), false);
}

void TFE_ContextSetThreadLocalDevicePlacementPolicy(TFE_Context *context,
                                                    TFE_ContextDevicePlacementPolicy policy) {
  struct eager_thread *thread = thread_of(api_context(context));
  if (thread != NULL) {
    thread->policy = (enum copy_policy)policy;
  }
}

TFE_ContextDevicePlacementPolicy TFE_ContextGetDevicePlacementPolicy(TFE_Context *context) {
  const struct eager_thread *thread = thread_of(api_context(context));
  return (TFE_ContextDevicePlacementPolicy)(thread != NULL ? thread->policy
                                                           : api_context(context)->policy);
}

void TFE_ContextSetSoftDevicePlacement(TFE_Context *context, unsigned char enable,
                                       TF_Status *status) {
  if (api_enter(context, "context", status) == TFP_OK) {
    api_context(context)->soft_placement = enable != 0;
  }
}

void TFE_ContextSetLogDevicePlacement(TFE_Context *context, unsigned char enable,
                                      TF_Status *status) {
  if (api_enter(context, "context", status) == TFP_OK) {
    api_context(context)->logs_placement = enable != 0;
  }
}

void TFE_ContextSetRunEagerOpAsFunction(TFE_Context *context, unsigned char enable,
                                        TF_Status *status) {
  (void)context;
  refuse_part(enable != 0, "running each op as a function", status);
}

void TFE_ContextSetJitCompileRewrite(TFE_Context *context, unsigned char enable,
                                     TF_Status *status) {
  (void)context;
  refuse_part(enable != 0, "compiling with XLA", status);
}

static tfp_code add_cpus(struct context *context, int count, const char *prefix,
                         tfp_status *status) {
  struct device_name name;
  TRY(device_name_parse(prefix == NULL ? "" : prefix, &name, status));
  if (name.remote) {
    return FAIL(status, TFP_UNIMPLEMENTED,
                "devices cannot belong to %s: all are in this process; pass \"\"", prefix);
  }
  return count < 0 ? FAIL(status, TFP_INVALID_ARGUMENT, "a context cannot have %d CPUs", count)
                   : context_add_cpus(context, count, status);
}

void TFE_SetLogicalCpuDevices(TFE_Context *context, int num_cpus, const char *prefix,
                              TF_Status *status) {
  if (api_enter(context, "context", status) == TFP_OK) {
    add_cpus(api_context(context), num_cpus, prefix, own_status(status));
  }
}

void TFE_HostAddressSpace(TFE_Context *context, TF_Buffer *buffer) {
  (void)context;
  *buffer = (TF_Buffer){LOCAL_DEVICE_PREFIX, strlen(LOCAL_DEVICE_PREFIX) - strlen("/device:")};
}

/* A step bounds the life of resources, and none here needs that. */
void TFE_ContextStartStep(TFE_Context *context) {
  (void)context;
}

void TFE_ContextEndStep(TFE_Context *context) {
  (void)context;
}

void TFE_ContextEnableRunMetadata(TFE_Context *context) {
  api_context(context)->wants_run_metadata = true;
}

void TFE_ContextDisableRunMetadata(TFE_Context *context) {
  api_context(context)->wants_run_metadata = false;
}

void TFE_ContextEnableGraphCollection(TFE_Context *context) {
  TFE_ContextEnableRunMetadata(context);
}

void TFE_ContextDisableGraphCollection(TFE_Context *context) {
  TFE_ContextDisableRunMetadata(context);
}

void TFE_ContextExportRunMetadata(TFE_Context *context, TF_Buffer *buffer, TF_Status *status) {
  if (api_enter(context, "context", status) != TFP_OK) {
    return;
  }
  if (api_context(context)->wants_run_metadata) {
    status_format(
        own_status(status), TFP_UNIMPLEMENTED,
        "RunMetadata is not collected; to time ops, run them on a tracing wrapper device");
  } else {
    api_buffer_copy(buffer, (tfp_bytes){"", 0}, own_status(status));
  }
}

void TFE_ContextAddFunction(TFE_Context *context, TF_Function *function, TF_Status *status) {
  if (api_enter(context, "context", status) == TFP_OK &&
      api_enter(function, "function", status) == TFP_OK) {
    functions_add(&api_context(context)->functions, api_function_def(function),
                  api_function_is_trusted(function), own_status(status));
  }
}

void TFE_ContextAddFunctionDef(TFE_Context *context, const char *function_def, size_t size,
                               TF_Status *status) {
  TF_Function *function = TF_FunctionImportFunctionDef(function_def, size, status);
  if (function != NULL) {
    TFE_ContextAddFunction(context, function, status);
    TF_DeleteFunction(function);
  }
}

void TFE_ContextRemoveFunction(TFE_Context *context, const char *name, TF_Status *status) {
  bool gone = false;
  if (api_enter(context, "context", status) == TFP_OK) {
    functions_remove(&api_context(context)->functions, name, &gone, own_status(status));
  }
  if (gone) {
    drop_forms(api_context(context), true);
  }
}

unsigned char TFE_ContextHasFunction(TFE_Context *context, const char *name) {
  return functions_has(&api_context(context)->functions, name);
}

void TFE_ContextGetGraphDebugInfo(TFE_Context *context, const char *name, TF_Buffer *debug_info,
                                  TF_Status *status) {
  if (api_enter(context, "context", status) != TFP_OK) {
    return;
  }
  if (TFE_ContextHasFunction(context, name)) {
    api_buffer_copy(debug_info, (tfp_bytes){"", 0}, own_status(status));
  } else {
    status_format(own_status(status), TFP_NOT_FOUND, "the context has no function '%s'", name);
  }
}

void TFE_ContextGetFunctionDef(TFE_Context *context, const char *name, TF_Buffer *function_def,
                               TF_Status *status) {
  tfp_status *own = own_status(status);
  struct edition *edition = NULL;
  struct function *function = NULL;
  if (api_enter(context, "context", status) == TFP_OK &&
      functions_edition(&api_context(context)->functions, &edition, own) == TFP_OK &&
      edition_find(edition, bytes_of(name), &function, own) == TFP_OK) {
    api_buffer_copy(function_def, function->proto, own);
  }
  edition_unref(edition);
}

TF_Function *TFE_ContextGetFunction(TFE_Context *context, const char *name, TF_Status *status) {
  TF_Buffer *proto = TF_NewBuffer();
  if (proto == NULL) {
    status_no_memory(api_status(status));
    return NULL;
  }
  TFE_ContextGetFunctionDef(context, name, proto, status);
  TF_Function *function = own_status(status)->code == TFP_OK
                              ? TF_FunctionImportFunctionDef(proto->data, proto->length, status)
                              : NULL;
  TF_DeleteBuffer(proto);
  return function;
}
