/* The options of sessions and of runs. */
#include "api/internal.h"
#include "api/options.pb-c.h"
#include "eager/split.h"
#include "graph/fields.h"
#include "graph/wire.h"
#include "host/host.h"

#include <stdlib.h>
#include <tensorflow/c/c_api_experimental.h>
#include <tfplug.h>

struct TF_SessionOptions {
  bool has_target;
  char *device;    /* or NULL */
  char *checksums; /* or NULL */
  bool split_batch;
  struct arena arena;
  const Pb__ConfigProto *config; /* or NULL */
  tfp_bytes config_bytes;
  const struct device_request *device_requests;
};

TF_SessionOptions *TF_NewSessionOptions(void) {
  return calloc(1, sizeof(TF_SessionOptions));
}

void TF_DeleteSessionOptions(TF_SessionOptions *options) {
  if (options != NULL) {
    arena_free(&options->arena);
    free(options->device);
    free(options->checksums);
    free(options);
  }
}

void TF_SetTarget(TF_SessionOptions *options, const char *target) {
  options->has_target = target != NULL && target[0] != '\0';
}

void tfp_session_options_set_device(TF_SessionOptions *options, const char *device,
                                    int32_t split_batch, TF_Status *status) {
  tfp_status *own = api_status(status);
  char *copy = strdup(device != NULL ? device : "");
  if (copy == NULL) {
    status_no_memory(own);
    return;
  }
  free(options->device);
  options->device = copy;
  options->split_batch = split_batch != 0;
}

void tfp_session_options_set_checksums(TF_SessionOptions *options, const char *manifest,
                                       TF_Status *status) {
  if (api_enter(manifest, "manifest's URI", status) != TFP_OK) {
    return;
  }
  char *copy = strdup(manifest);
  if (copy == NULL) {
    status_no_memory(own_status(status));
    return;
  }
  free(options->checksums);
  options->checksums = copy;
}

const char *api_session_checksums(const TF_SessionOptions *options) {
  return options != NULL ? options->checksums : NULL;
}

static tfp_code read_config(TF_SessionOptions *options, tfp_bytes proto, tfp_status *status) {
  const Pb__ConfigProto *config =
      wire_unpack(&pb__config_proto__descriptor, proto, &options->arena, status);
  if (config == NULL) {
    return status->code;
  }
  struct device_request *requests =
      arena_zeroed(&options->arena, config->n_device_count, sizeof *requests);
  options->config_bytes =
      (tfp_bytes){arena_copy(&options->arena, proto.data, proto.size), proto.size};
  if (requests == NULL || options->config_bytes.data == NULL) {
    return status_no_memory(status);
  }
  for (size_t i = 0; i < config->n_device_count; i++) {
    requests[i] =
        (struct device_request){config->device_count[i]->type, config->device_count[i]->count};
  }
  options->config = config;
  options->device_requests = requests;
  return TFP_OK;
}

void TF_SetConfig(TF_SessionOptions *options, const void *proto, size_t length, TF_Status *status) {
  TF_SessionOptions fresh = {options->has_target, options->device, options->checksums,
                             options->split_batch};
  if (read_config(&fresh, (tfp_bytes){proto, length}, api_status(status)) == TFP_OK) {
    arena_free(&options->arena);
    *options = fresh;
  } else {
    arena_free(&fresh.arena);
  }
}

/* TensorFlow's own variable, which deployments use to cap it. 0 unless it holds a count. */
static int32_t threads_from_environment(void) {
  const char *text = secure_getenv("TF_NUM_INTRAOP_THREADS");
  char *end = NULL;
  long count = text == NULL ? 0 : strtol(text, &end, 10);
  return count > 0 && count <= INT32_MAX && *end == '\0' ? (int32_t)count : 0;
}

static struct gpu_options gpu_options_of(const Pb__GPUOptions *given) {
  if (given == NULL) {
    return (struct gpu_options){0};
  }
  return (struct gpu_options){
      .visible_device_list = given->visible_device_list,
      .memory_fraction = given->per_process_gpu_memory_fraction,
      .allow_growth = given->allow_growth,
      .has_virtual_devices =
          given->experimental != NULL && given->experimental->n_virtual_devices > 0,
  };
}

static tfp_code apply_config(const TF_SessionOptions *options, struct session_options *result,
                             tfp_status *status) {
  const Pb__ConfigProto *config = options->config;
  if (config->cluster_def.len > 0) {
    return FAIL(status, TFP_UNIMPLEMENTED,
                "ConfigProto.cluster_def is not supported: a session runs in this process");
  }
  if (config->intra_op_parallelism_threads > 0) {
    result->threads = config->intra_op_parallelism_threads;
  }
  result->timeout_ms = config->operation_timeout_in_ms;
  result->config = options->config_bytes;
  result->soft_placement = config->allow_soft_placement;
  result->device_requests = options->device_requests;
  result->device_request_count = config->n_device_count;
  result->gpu = gpu_options_of(config->gpu_options);
  return TFP_OK;
}

tfp_code api_session_options(const TF_SessionOptions *options, struct session_options *result,
                             tfp_status *status) {
  *result = (struct session_options){
      .threads = threads_from_environment(),
      .device = options != NULL ? options->device : NULL,
      .open_spreader = split_open,
      .split_batch = options != NULL && options->split_batch,
  };
  TRY(host_start(status));
  if (options != NULL && options->has_target) {
    return FAIL(status, TFP_UNIMPLEMENTED,
                "remote sessions are not supported; leave the target empty to run in this process");
  }
  return options == NULL || options->config == NULL ? TFP_OK
                                                    : apply_config(options, result, status);
}

tfp_code api_run_options(const TF_Buffer *proto, struct run_options *result, tfp_status *status) {
  struct arena arena = {0};
  const Pb__RunOptions *options =
      wire_unpack(&pb__run_options__descriptor, api_bytes(proto), &arena, status);
  tfp_code code = options == NULL ? status->code : TFP_OK;
  *result = options == NULL ? (struct run_options){0}
                            : (struct run_options){options->timeout_in_ms, options->trace_level > 0,
                                                   options->output_partition_graphs};
  if (options != NULL && options->debug_options != NULL &&
      options->debug_options->n_debug_tensor_watch_opts > 0) {
    code = FAIL(status, TFP_UNIMPLEMENTED, "RunOptions.debug_options is not supported");
  }
  arena_free(&arena);
  return code;
}

static TF_Buffer *into_buffer(struct text *text) {
  tfp_status ignored = {0};
  TF_Buffer *buffer = api_new_buffer(text, &ignored);
  status_clear(&ignored);
  return buffer;
}

TF_Buffer *TF_CreateConfig(unsigned char enable_xla, unsigned char gpu_memory_grows,
                           unsigned int num_cpu_devices) {
  enum { DEVICE_COUNT = 1, INTER_OP_THREADS = 5, GPU_OPTIONS = 6, GRAPH_OPTIONS = 10 };
  enum { ALLOW_GROWTH = 4, OPTIMIZER_OPTIONS = 3, JIT_LEVEL = 5 };
  struct text text = {0};
  size_t mark = wire_begin(&text, DEVICE_COUNT);
  wire_put_string(&text, MAP_KEY, "CPU");
  wire_put_int(&text, MAP_VALUE, num_cpu_devices);
  wire_end(&text, mark);
  wire_put_int(&text, INTER_OP_THREADS, 1);
  mark = wire_begin(&text, GPU_OPTIONS);
  wire_put_unless_zero(&text, ALLOW_GROWTH, gpu_memory_grows != 0);
  wire_end(&text, mark);
  mark = wire_begin(&text, GRAPH_OPTIONS);
  size_t inner = wire_begin(&text, OPTIMIZER_OPTIONS);
  wire_put_int(&text, JIT_LEVEL, enable_xla ? 1 : -1);
  wire_end(&text, inner);
  wire_end(&text, mark);
  return into_buffer(&text);
}

TF_Buffer *TF_CreateRunOptions(unsigned char enable_full_trace) {
  enum { TRACE_LEVEL = 1, FULL_TRACE = 3 };
  struct text text = {0};
  wire_put_unless_zero(&text, TRACE_LEVEL, enable_full_trace ? FULL_TRACE : 0);
  return into_buffer(&text);
}
