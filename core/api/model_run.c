/* tfp_model_run: from the names in a signature to a run of the session. */
#include "api/model.h"
#include "model/saved_model.h"

#include <stdlib.h>
#include <string.h>

typedef int32_t (*name_finder)(const tfp_signature *, const char *, TF_Status *);

/* The inputs or the outputs of one run. */
struct side {
  const char *noun;
  name_finder find;
  const tfp_signature_tensor *const *declared;
  int32_t declared_count;
  const char *const *names;
  int32_t count;
  /* Filled in: for each that was given, its description and its place in the graph. */
  const tfp_signature_tensor **chosen;
  struct port *ports;
};

/* NULL, with a status that lists the signature's names, if there is none. */
static const tfp_signature_tensor *find_tensor(tfp_model *model, const tfp_signature *signature,
                                               const struct side *side, const char *name,
                                               tfp_status *status) {
  int32_t place = side->find(signature, name, (TF_Status *)status);
  if (place >= 0) {
    return side->declared[place];
  }
  tfp_status ignored = {0};
  const tfp_signature_tensor *other = tfp_model_tensor(model, name, (TF_Status *)&ignored);
  status_clear(other != NULL ? status : &ignored);
  return other;
}

tfp_code model_dense_port(const tfp_signature_tensor *tensor, struct port *port,
                          tfp_status *status) {
  *port = model_tensor_of(tensor)->port;
  return port->node != NULL
             ? TFP_OK
             : FAIL(status, TFP_UNIMPLEMENTED,
                    "'%s' is a sparse or composite tensor; export a signature of dense ones",
                    tensor->name);
}

static tfp_code resolve(tfp_model *model, const tfp_signature *signature, struct side *side,
                        struct arena *arena, tfp_status *status) {
  if (side->count < 0 || (side->names == NULL && side->count != side->declared_count)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "signature '%s' has %d %s%s, not %d", signature->name,
                side->declared_count, side->noun, side->declared_count == 1 ? "" : "s",
                side->count);
  }
  side->chosen = arena_zeroed(arena, side->count, sizeof *side->chosen);
  side->ports = arena_zeroed(arena, side->count, sizeof *side->ports);
  if (side->chosen == NULL || side->ports == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < side->count; i++) {
    side->chosen[i] = side->names == NULL
                          ? side->declared[i]
                          : find_tensor(model, signature, side, side->names[i], status);
    if (side->chosen[i] == NULL) {
      return TFP_INVALID_ARGUMENT;
    }
    TRY(model_dense_port(side->chosen[i], &side->ports[i], status));
  }
  return TFP_OK;
}

/* Whether putting a batch dimension in front would give the declared shape. */
static bool lacks_batch(tfp_shape given, tfp_shape declared) {
  return declared.rank == given.rank + 1 && declared.dims[0] <= 1 &&
         shape_compatible(given, (tfp_shape){given.rank, declared.dims + 1});
}

tfp_code model_check_input(const tfp_signature_tensor *input, const tfp_tensor *given,
                           tfp_status *status) {
  tfp_dtype dtype = (tfp_dtype)input->dtype;
  tfp_shape shape = {input->rank, input->dims};
  if (given->dtype != dtype) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "input '%s' must be %s, but is %s; convert it to %s",
                input->name, dtype_name(dtype), dtype_name(given->dtype), dtype_name(dtype));
  }
  if (!shape_compatible(shape_of(given), shape)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "input '%s' must have shape %s, but has %s; %s",
                input->name, shape_text(shape).text, shape_text(shape_of(given)).text,
                lacks_batch(shape_of(given), shape) ? "add a batch dimension of 1 in front"
                                                    : "reshape or resize it");
  }
  return TFP_OK;
}

/* Whether each device's share of the batch has the declared, fixed number of rows. */
static bool fits_when_split(const tfp_model *model, const tfp_signature_tensor *input,
                            const tfp_tensor *given) {
  int32_t parts = session_part_count(model->session);
  return parts > 1 && given->dtype == (tfp_dtype)input->dtype && given->rank > 0 &&
         given->rank == input->rank && given->dims[0] % parts == 0 &&
         given->dims[0] / parts == input->dims[0] &&
         shape_compatible((tfp_shape){given->rank - 1, given->dims + 1},
                          (tfp_shape){input->rank - 1, input->dims + 1});
}

static bool has_default(const tfp_signature_tensor *input) {
  const struct node *node = model_tensor_of(input)->port.node;
  return node != NULL && strcmp(node->op, "PlaceholderWithDefault") == 0;
}

static tfp_code check_each_given_once(const tfp_signature *signature, const struct side *inputs,
                                      tfp_status *status) {
  struct text missing = {0};
  for (int32_t i = 0; i < inputs->declared_count; i++) {
    const tfp_signature_tensor *input = inputs->declared[i];
    int32_t times = 0;
    for (int32_t k = 0; k < inputs->count; k++) {
      times += inputs->chosen[k] == input;
    }
    if (times > 1) {
      text_free(&missing);
      return FAIL(status, TFP_INVALID_ARGUMENT, "input '%s' is given more than once", input->name);
    }
    if (times == 0 && !has_default(input)) {
      text_format(&missing, "%s'%s' (%s %s)", missing.size > 0 ? ", " : "", input->name,
                  dtype_name((tfp_dtype)input->dtype),
                  shape_text((tfp_shape){input->rank, input->dims}).text);
    }
  }
  if (missing.size > 0 || missing.failed) {
    status_format(status, TFP_INVALID_ARGUMENT, "signature '%s' lacks a value for its input %s",
                  signature->name, text_string(&missing));
  }
  text_free(&missing);
  return status->code;
}

/* A run that fails for want of a variable's value cannot know why it has none. */
static void blame_missing_checkpoint(const tfp_model *model, tfp_status *status) {
  tfp_status ignored = {0};
  bool lacks;
  if (status->code == TFP_FAILED_PRECONDITION &&
      saved_model_lacks_checkpoint(&model->meta, &lacks, &ignored) == TFP_OK && lacks) {
    status_add_context(status, "%s has no variables/variables.index; copy the whole folder",
                       model->meta.folder);
  }
  status_clear(&ignored);
}

/* A request that lacks only its values. */
struct binding {
  struct arena arena;
  struct side inputs;
  struct side outputs;
  struct run_request request;
};

tfp_code model_check_loaded(const tfp_model *model, tfp_status *status) {
  if (model->session == NULL) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "the model was only inspected; open it with tfp_model_open to run it");
  }
  return TFP_OK;
}

static tfp_code bind_names(tfp_model *model, const tfp_signature *signature,
                           const struct model_call *call, struct binding *binding,
                           tfp_status *status) {
  TRY(model_check_loaded(model, status));
  binding->inputs = (struct side){"input",           tfp_signature_input,
                                  signature->inputs, signature->input_count,
                                  call->input_names, call->input_count};
  binding->outputs = (struct side){"output",           tfp_signature_output,
                                   signature->outputs, signature->output_count,
                                   call->output_names, call->output_count};
  TRY(resolve(model, signature, &binding->inputs, &binding->arena, status));
  TRY(resolve(model, signature, &binding->outputs, &binding->arena, status));
  binding->request = (struct run_request){
      .feeds = binding->inputs.ports,
      .feed_count = call->input_count,
      .fetches = binding->outputs.ports,
      .fetch_count = call->output_count,
      .timer = call->timer,
  };
  /* Which placeholders a frozen graph needs depends on the outputs, and the run finds that out. */
  return model->meta.is_frozen ? TFP_OK
                               : check_each_given_once(signature, &binding->inputs, status);
}

static tfp_code run(tfp_model *model, const tfp_signature *signature, const struct model_call *call,
                    struct binding *binding, tfp_status *status) {
  TRY(bind_names(model, signature, call, binding, status));
  for (int32_t i = 0; i < call->input_count; i++) {
    const tfp_signature_tensor *input = binding->inputs.chosen[i];
    if (call->inputs[i] == NULL) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "input '%s' is NULL", input->name);
    }
    const tfp_tensor *given = &api_tensor(call->inputs[i])->view;
    TRY(fits_when_split(model, input, given) ? TFP_OK : model_check_input(input, given, status));
  }
  binding->request.feed_values = (const struct tensor *const *)call->inputs;
  binding->request.grant = (struct grant){binding->request.feed_values, call->input_count};
  api_session_run(model->session, NULL, &binding->request, call->outputs, NULL, status);
  blame_missing_checkpoint(model, status);
  return status->code;
}

tfp_code model_run(tfp_model *model, const struct model_call *call, tfp_status *status) {
  for (int32_t i = 0; i < call->output_count; i++) {
    call->outputs[i] = NULL;
  }
  if (model == NULL) {
    return status->code != TFP_OK ? status->code
                                  : FAIL(status, TFP_INVALID_ARGUMENT, "the model is NULL");
  }
  const tfp_signature *signature = tfp_model_signature(model, call->signature, (TF_Status *)status);
  if (signature == NULL) {
    return status->code;
  }
  struct binding binding = {0};
  tfp_code code = run(model, signature, call, &binding, status);
  arena_free(&binding.arena);
  return code;
}

tfp_code model_plan(tfp_model *model, const tfp_signature *signature, struct plan **plan,
                    tfp_status *status) {
  const struct model_call call = {.input_count = signature->input_count,
                                  .output_count = signature->output_count};
  struct binding binding = {0};
  tfp_code code = bind_names(model, signature, &call, &binding, status);
  if (code == TFP_OK) {
    code = session_plan(model->session, &binding.request, plan, status);
  }
  arena_free(&binding.arena);
  return code;
}

void tfp_model_run(tfp_model *model, const char *signature, const char *const *input_names,
                   TF_Tensor *const *inputs, int32_t input_count, const char *const *output_names,
                   TF_Tensor **outputs, int32_t output_count, TF_Status *status) {
  const struct model_call call = {signature,    input_names, inputs,      input_count,
                                  output_names, outputs,     output_count};
  model_run(model, &call, own_status(status));
}

static tfp_code copy_outputs(TF_Tensor *const *outputs, void *const *buffers, size_t *sizes,
                             int32_t count, tfp_status *status) {
  for (int32_t i = 0; i < count; i++) {
    const struct tensor *output = api_tensor(outputs[i]);
    if (!dtype_is_plain(output->view.dtype)) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "output %d is %s, which no buffer can hold; use tfp_model_run", i,
                  dtype_name(output->view.dtype));
    }
    if (tensor_bytes(output) > sizes[i]) {
      status_format(status, TFP_OUT_OF_RANGE,
                    "output %d is %s %s and takes %zu bytes, but its buffer has %zu", i,
                    dtype_name(output->view.dtype), shape_text(shape_of(&output->view)).text,
                    tensor_bytes(output), sizes[i]);
    }
    sizes[i] = tensor_bytes(output);
  }
  for (int32_t i = 0; status->code == TFP_OK && i < count; i++) {
    if (sizes[i] > 0) {
      memcpy(buffers[i], api_tensor(outputs[i])->view.data, sizes[i]);
    }
  }
  return status->code;
}

void tfp_model_run_into(tfp_model *model, const char *signature, const char *const *input_names,
                        TF_Tensor *const *inputs, int32_t input_count,
                        const char *const *output_names, void *const *buffers, size_t *sizes,
                        int32_t output_count, TF_Status *status) {
  tfp_status *own = own_status(status);
  TF_Tensor **outputs = calloc(output_count > 0 ? (size_t)output_count : 1, sizeof *outputs);
  if (outputs == NULL) {
    status_no_memory(own);
    return;
  }
  tfp_model_run(model, signature, input_names, inputs, input_count, output_names, outputs,
                output_count, status);
  if (own->code == TFP_OK) {
    copy_outputs(outputs, buffers, sizes, output_count, own);
  }
  api_delete_tensors(outputs, output_count);
  free(outputs);
}
