#include "pjrt/module.h"

#include "pjrt/buffers.h"
#include "pjrt/compile_options.pb-c.h"
#include "pjrt/types.h"

#include <string.h>

#define FORMAT "mlir"

static tfp_code describe_argument(tfp_call *call, tfp_dtype dtype, tfp_shape shape,
                                  Pjrt__Shape **described) {
  static const protobuf_c_boolean none_dynamic[TFP_MAX_RANK];
  const struct element_type *type = NULL;
  TRY(type_from_dtype(dtype, &type, call->status));
  Pjrt__Shape *argument = host->call->allocate(call, sizeof *argument);
  if (argument == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  pjrt__shape__init(argument);
  argument->element_type = type->in_shapes;
  argument->n_dimensions = (size_t)shape.rank;
  argument->dimensions = (int64_t *)shape.dims;
  argument->n_is_dynamic = (size_t)shape.rank;
  argument->is_dynamic = (protobuf_c_boolean *)none_dynamic;
  *described = argument;
  return TFP_OK;
}

/* Given these, the compiler refuses inputs that the module was not made for. At run time it would
 * compare only their sizes. */
static tfp_code describe_arguments(tfp_call *call, tfp_dtype index_type,
                                   Pjrt__CompileOptions *options) {
  options->arguments = call_zeroed(call, ((uint64_t)call->input_count + 1) * sizeof(Pjrt__Shape *));
  if (options->arguments == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  if (index_type != TFP_NO_TYPE) {
    TRY(describe_argument(call, index_type, (tfp_shape){0},
                          &options->arguments[options->n_arguments++]));
  }
  for (int32_t i = 0; i < call->input_count; i++) {
    TRY(describe_argument(call, call->inputs[i]->dtype, shape_of(call->inputs[i]),
                          &options->arguments[options->n_arguments++]));
  }
  return TFP_OK;
}

static tfp_code encode_options(const struct module *module, tfp_call *call, tfp_dtype index_type,
                               struct pjrt_compile *compile) {
  int64_t device_id = ((const struct device *)call->device)->id;
  Pjrt__Replicas replicas = PJRT__REPLICAS__INIT;
  replicas.n_device_ids = 1;
  replicas.device_ids = &device_id;
  Pjrt__Replicas *computation = &replicas;
  Pjrt__Assignment assignment = PJRT__ASSIGNMENT__INIT;
  assignment.replica_count = 1;
  assignment.computation_count = 1;
  assignment.n_computations = 1;
  assignment.computations = &computation;
  Pjrt__BuildOptions build = PJRT__BUILD_OPTIONS__INIT;
  build.device_ordinal = -1;
  build.replica_count = 1;
  build.partition_count = 1;
  build.assignment = &assignment;
  build.uses_shardy = module->uses_shardy;
  Pjrt__CompileOptions options = PJRT__COMPILE_OPTIONS__INIT;
  options.build = &build;
  TRY(describe_arguments(call, index_type, &options));
  uint8_t *bytes = host->call->allocate(call, pjrt__compile_options__get_packed_size(&options));
  if (bytes == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  compile->options = bytes;
  compile->options_size = pjrt__compile_options__pack(&options, bytes);
  return TFP_OK;
}

static tfp_code count_outputs(struct executable *executable, tfp_status *status) {
  struct pjrt_size_query query = {PJRT_HEAD(pjrt_size_query, result)};
  TRY(ask_pointer(PJRT_LOADED_GET_EXECUTABLE, executable->native, &query.subject, status));
  tfp_code code = pjrt_call(PJRT_EXECUTABLE_NUM_OUTPUTS, &query, status);
  destroy(PJRT_EXECUTABLE_DESTROY, query.subject);
  executable->output_count = query.result;
  return code;
}

static tfp_code compile_with(const struct module *module, tfp_call *call, tfp_dtype index_type,
                             struct executable *executable, tfp_status *status) {
  struct pjrt_program program = {PJRT_HEAD(pjrt_program, format_size), module->code.data,
                                 (size_t)module->code.size, FORMAT, strlen(FORMAT)};
  struct pjrt_compile compile = {PJRT_HEAD(pjrt_compile, executable), library.client, &program};
  TRY(encode_options(module, call, index_type, &compile));
  TRY(pjrt_call(PJRT_CLIENT_COMPILE, &compile, status));
  executable->native = compile.executable;
  tfp_code code = count_outputs(executable, status);
  if (code == TFP_OK && index_type != TFP_NO_TYPE) {
    /* Little-endian, so it serves as either width. */
    int64_t index = module->platform_index;
    code = buffer_from_bytes(call->device, index_type, (tfp_shape){0}, &index,
                             &executable->platform_index, status);
  }
  if (code != TFP_OK) {
    executable_free(executable);
  }
  return code;
}

/* JAX makes the platform index 64 bits wide in its x64 mode, and only the module knows. */
static tfp_code compile_with_index(const struct module *module, tfp_call *call,
                                   struct executable *executable) {
  tfp_code code = compile_with(module, call, TFP_INT32, executable, call->status);
  if (code != TFP_OK && compile_with(module, call, TFP_INT64, executable, NULL) == TFP_OK) {
    forget_failure(call->status);
    return TFP_OK;
  }
  return code;
}

/* Only for a message. JAX guards each polymorphic size with an assertion. */
static bool seems_polymorphic(const struct module *module, const tfp_call *call) {
  static const char guard[] = "shape_assertion";
  bool seems = memmem(module->code.data, (size_t)module->code.size, guard, strlen(guard)) != NULL;
  for (int32_t i = 0; i < call->output_count; i++) {
    seems = seems || (call->outputs[i]->rank > 0 && call->outputs[i]->count == TFP_UNKNOWN_SIZE);
  }
  return seems;
}

tfp_code module_compile(const struct module *module, tfp_call *call,
                        struct executable *executable) {
  host->log(TFP_LOG_INFO, "PJRT: compiling a module of %llu bytes",
            (unsigned long long)module->code.size);
  tfp_code code = module->platform_index == NO_PLATFORM_INDEX
                      ? compile_with(module, call, TFP_NO_TYPE, executable, call->status)
                      : compile_with_index(module, call, executable);
  if (code == TFP_OK) {
    return TFP_OK;
  }
  const char *advice =
      seems_polymorphic(module, call)
          ? "; it has polymorphic shapes, which this library does not refine, so "
            "export it with fixed ones: give jax2tf.convert no polymorphic_shapes, "
            "and every TensorSpec a full shape (in Keras, model.export's "
            "input_signature). The library says"
          : " for these inputs";
  return host->fail(call->status, code, "%s cannot compile the module%s: %s", library.path, advice,
                    host->status_message(call->status));
}

void executable_free(struct executable *executable) {
  destroy(PJRT_LOADED_DESTROY, executable->native);
  destroy(PJRT_BUFFER_DESTROY, executable->platform_index);
  *executable = (struct executable){0};
}
