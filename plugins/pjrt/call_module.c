#include "pjrt/call_module.h"

#include "pjrt/buffers.h"
#include "pjrt/cache.h"
#include "pjrt/streams.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>

/* Of the op's calling convention. */
enum { OLDEST_VERSION = 2, NEWEST_VERSION = 10 };

static tfp_code infer(tfp_call *call) {
  const tfp_attr *shapes = attr_of(call->attrs, "Sout");
  if (shapes->count != call->output_count) {
    return INVALID(call, "Sout has %d shapes for %d outputs", shapes->count, call->output_count);
  }
  for (int32_t i = 0; i < call->output_count; i++) {
    TRY(host->call->set_shape(call, i, shapes->shapes[i].rank, shapes->shapes[i].dims));
  }
  return TFP_OK;
}

static tfp_code check_features(tfp_call *call) {
  int64_t version = attr_int(call->attrs, "version");
  if (version < OLDEST_VERSION || version > NEWEST_VERSION) {
    return INVALID(call,
                   "the module has calling convention %lld, and only %d to %d are known; export it "
                   "with JAX_EXPORT_CALLING_CONVENTION_VERSION=%d",
                   (long long)version, OLDEST_VERSION, NEWEST_VERSION, NEWEST_VERSION);
  }
  if (attr_of(call->attrs, "dim_args_spec")->count > 0) {
    return INVALID(call, "dim_args_spec is obsolete; export the module with a later JAX");
  }
  if (attr_of(call->attrs, "function_list")->count > 0 ||
      attr_int(call->attrs, "has_token_input_output")) {
    return FAIL(call->status, TFP_UNIMPLEMENTED,
                "the module calls TensorFlow functions or has ordered effects; move those calls "
                "out of the function that jax2tf converts");
  }
  return TFP_OK;
}

static int32_t position_of(const tfp_attr *list, const char *word) {
  for (int32_t i = 0; i < list->count; i++) {
    if (same_word(list->strings[i].data, word)) {
      return i;
    }
  }
  return -1;
}

static tfp_code refuse_platform(tfp_call *call, const tfp_attr *platforms) {
  char names[200] = "";
  for (int32_t i = 0; i < platforms->count; i++) {
    size_t used = strlen(names);
    snprintf(names + used, sizeof names - used, "%s%s", i == 0 ? "" : ", ",
             platforms->strings[i].data);
  }
  return FAIL(call->status, TFP_NOT_FOUND,
              "the module is for [%s], but %s is for %s; export it with "
              "native_serialization_platforms=['%s']",
              names, library.path, library.platform, library.platform);
}

static tfp_code choose_platform(tfp_call *call, int32_t *index) {
  const tfp_attr *platforms = attr_of(call->attrs, "platforms");
  int32_t position = position_of(platforms, library.platform);
  if (position < 0 && platforms->count > 0) {
    if (position_of(attr_of(call->attrs, "disabled_checks"), "platform") < 0) {
      return refuse_platform(call, platforms);
    }
    position = 0;
  }
  *index = platforms->count > 1 ? position : NO_PLATFORM_INDEX;
  return TFP_OK;
}

static tfp_code create(tfp_call *call) {
  TRY(check_features(call));
  struct module *module = call_zeroed(call, sizeof *module);
  if (module == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  TRY(choose_platform(call, &module->platform_index));
  module->code = attr_of(call->attrs, "module")->strings[0];
  module->uses_shardy = attr_int(call->attrs, "use_shardy_partitioner") != 0;
  if (EVP_Digest(module->code.data, (size_t)module->code.size, module->digest, NULL, EVP_sha256(),
                 NULL) != 1) {
    return FAIL(call->status, TFP_INTERNAL, "OpenSSL cannot hash the module");
  }
  call->state = module;
  return TFP_OK;
}

/* The arrays of one execution, in the call's memory. */
struct launch {
  pjrt_buffer **inputs;
  int64_t *positions;
  pjrt_buffer **outputs;
  size_t input_count;
  /* The host has no array for an empty input that it computed in advance. */
  pjrt_buffer **stand_ins;
};

static tfp_code gather_inputs(tfp_call *call, const struct executable *executable,
                              struct launch *launch) {
  if (executable->platform_index != NULL) {
    launch->inputs[launch->input_count++] = executable->platform_index;
  }
  for (int32_t i = 0; i < call->input_count; i++) {
    const tfp_tensor *input = call->inputs[i];
    if (input->memory == NULL) {
      TRY(buffer_from_bytes(call->device, input->dtype, shape_of(input), input->data,
                            &launch->stand_ins[i], call->status));
    }
    launch->inputs[launch->input_count++] =
        input->memory != NULL ? input->memory : launch->stand_ins[i];
  }
  for (size_t i = 0; i < launch->input_count; i++) {
    launch->positions[i] = (int64_t)i;
  }
  return TFP_OK;
}

/* No input is donated, whatever the module asks: others may hold it. */
static tfp_code execute(tfp_call *call, const struct executable *executable,
                        const struct launch *launch) {
  struct pjrt_execute_options options = {PJRT_HEAD(pjrt_execute_options, incarnations),
                                         .undonated_inputs = launch->positions,
                                         .undonated_count = launch->input_count};
  pjrt_event *done = NULL;
  struct pjrt_execute request = {PJRT_HEAD(pjrt_execute, device),
                                 .executable = executable->native,
                                 .options = &options,
                                 .inputs = (pjrt_buffer *const *const *)&launch->inputs,
                                 .device_count = 1,
                                 .input_count = launch->input_count,
                                 .outputs = &launch->outputs,
                                 .done = &done};
  TRY(pjrt_call(PJRT_LOADED_EXECUTE, &request, call->status));
  tfp_code code = stream_add(call->stream, done, call->status);
  for (int32_t i = 0; i < call->output_count; i++) {
    if (code == TFP_OK) {
      code = host->call->adopt_output(call, i, launch->outputs[i]);
    } else {
      destroy(PJRT_BUFFER_DESTROY, launch->outputs[i]);
    }
  }
  return code;
}

static tfp_code run_executable(tfp_call *call, const struct executable *executable) {
  if (executable->output_count != (size_t)call->output_count) {
    return INVALID(call, "the module has %zu results, but Tout has %d", executable->output_count,
                   call->output_count);
  }
  uint64_t most_inputs = (uint64_t)call->input_count + 1;
  struct launch launch = {
      .inputs = call_zeroed(call, most_inputs * sizeof(pjrt_buffer *)),
      .positions = call_zeroed(call, most_inputs * sizeof(int64_t)),
      .outputs = call_zeroed(call, ((uint64_t)call->output_count + 1) * sizeof(pjrt_buffer *)),
      .stand_ins = call_zeroed(call, most_inputs * sizeof(pjrt_buffer *)),
  };
  if (launch.inputs == NULL || launch.positions == NULL || launch.outputs == NULL ||
      launch.stand_ins == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  tfp_code code = gather_inputs(call, executable, &launch);
  if (code == TFP_OK) {
    code = execute(call, executable, &launch);
  }
  for (int32_t i = 0; i < call->input_count; i++) {
    destroy(PJRT_BUFFER_DESTROY, launch.stand_ins[i]);
  }
  return code;
}

static tfp_code run(tfp_call *call) {
  const struct executable *executable = NULL;
  TRY(cache_acquire(call->state, call, &executable));
  tfp_code code = run_executable(call, executable);
  cache_release(executable);
  return code;
}

const tfp_op call_module_op = {
    TFP_OP_SIZE,
    .name = "XlaCallModule",
    .inputs = "args: Tin",
    .outputs = "output: Tout",
    .attrs = "version: int; module: string; Sout: list(shape) >= 0; Tout: list(type) >= 0; "
             "Tin: list(type) >= 0; dim_args_spec: list(string) = []; "
             "platforms: list(string) = []; function_list: list(func) = []; "
             "has_token_input_output: bool = false; disabled_checks: list(string) = []; "
             "use_shardy_partitioner: bool = false",
    .flags = TFP_OP_STATEFUL,
    .infer = infer,
};

const tfp_kernel call_module_kernel = {
    TFP_KERNEL_SIZE,
    .op = "XlaCallModule",
    .device_type = DEVICE_TYPE,
    .flags = TFP_KERNEL_SETS_OUTPUTS,
    .create = create,
    .run = run,
};
