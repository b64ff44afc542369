/* tfp_tape_record: a client's function as the gradient of one step. */
#include "api/eager.h"
#include "autodiff/algebra.h"
#include "autodiff/eager_builder.h"
#include "autodiff/recording.h"
#include "autodiff/services.h"
#include "autodiff/tape.h"
#include "loader/tables.h"

#include <stdlib.h>
#include <string.h>
#include <tfplug_tape.h>

struct custom {
  atomic_int references;
  tfp_custom_gradient client;
  tfp_gradient table;
  char name[];
};

static void retain(void *custom) {
  atomic_fetch_add(&((struct custom *)custom)->references, 1);
}

static void release_data(const tfp_custom_gradient *client) {
  if (client->release != NULL) {
    client->release(client->data);
  }
}

static void release(void *object) {
  struct custom *custom = object;
  if (atomic_fetch_sub(&custom->references, 1) == 1) {
    release_data(&custom->client);
    free(custom);
  }
}

/* The inputs, the outputs and the outputs' gradients, with room for as many more as the inputs. */
static tfp_handle **handles_of(tfp_backward *call, int32_t count) {
  struct builder *builder = gradient_call_of(call)->builder;
  tfp_term **terms = builder_allocate(builder, (size_t)count, sizeof *terms);
  tfp_handle **handles =
      builder_allocate(builder, (size_t)count + (size_t)call->input_count, sizeof *handles);
  if (terms == NULL || handles == NULL) {
    return NULL;
  }
  tfp_term **next = terms;
  for (int32_t i = 0; i < call->input_count; i++) {
    *next++ = call->inputs[i];
  }
  for (int32_t i = 0; i < call->output_count; i++) {
    *next++ = call->outputs[i];
  }
  for (int32_t i = 0; i < call->output_count; i++) {
    *next++ = call->gradients[i] != NULL ? call->gradients[i]
                                         : algebra_zeros(builder, call->outputs[i], TFP_NO_TYPE);
    if (next[-1] != NULL && call->gradients[i] == NULL) {
      next[-1] = builder->class->bring(builder, next[-1], call->outputs[i]->handle->target);
    }
  }
  return eager_handles(builder, terms, count, handles) == TFP_OK ? handles : NULL;
}

static tfp_code differentiate(tfp_backward *call) {
  const struct custom *custom = call->data;
  struct builder *builder = gradient_call_of(call)->builder;
  int32_t count = call->input_count + 2 * call->output_count;
  tfp_handle **handles = handles_of(call, count);
  if (handles == NULL) {
    return TFP_OK;
  }
  TFE_TensorHandle **given = (TFE_TensorHandle **)handles;
  const tfp_custom_call request = {
      .struct_size = sizeof request,
      .context = (TFE_Context *)((struct eager_builder *)builder)->context,
      .data = custom->client.data,
      .input_count = call->input_count,
      .output_count = call->output_count,
      .inputs = given,
      .outputs = given + call->input_count,
      .output_gradients = given + call->input_count + call->output_count,
      .input_gradients = given + count,
  };
  custom->client.differentiate(&request, (TF_Status *)call->status);
  tfp_term **results = eager_terms(builder, handles + count, call->input_count);
  for (int32_t i = 0; results != NULL && i < call->input_count; i++) {
    call->results[i] = results[i];
  }
  handles_unref(handles, count + call->input_count);
  return call->status->code;
}

/* NULL if memory ran out. */
static struct custom *create_custom(const tfp_custom_gradient *client) {
  const char *name = client->name != NULL ? client->name : "a custom gradient's op";
  size_t size = strlen(name) + 1;
  struct custom *custom = malloc(sizeof *custom + size);
  if (custom != NULL) {
    *custom = (struct custom){1, *client};
    custom->table = (tfp_gradient){.kept_inputs = UINT64_MAX,
                                   .kept_outputs = UINT64_MAX,
                                   .data = custom,
                                   .differentiate = differentiate};
    memcpy(custom->name, name, size);
  }
  return custom;
}

static tfp_code record(struct custom *custom, struct tape_step *step, tfp_handle *const *values,
                       tfp_handle **outputs, tfp_status *status) {
  if (custom->client.differentiate == NULL || step->output_count == 0 || outputs == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "a custom gradient needs a struct_size, a function, and room for an output");
  }
  for (int32_t i = 0; i < step->output_count; i++) {
    outputs[i] = handle_ref(values[i]);
    if (recording_renew(&outputs[i], status) != TFP_OK) {
      handles_unref(outputs, i + 1);
      return status->code;
    }
  }
  step->op = custom->name;
  step->gradient = &custom->table;
  step->owner = (struct step_owner){custom, retain, release};
  if (recording_wants(step->inputs, step->input_count)) {
    recording_add(step, outputs);
  }
  return TFP_OK;
}

void tfp_tape_record(const tfp_custom_gradient *gradient, TFE_TensorHandle *const *inputs,
                     int32_t input_count, TFE_TensorHandle *const *values, int32_t value_count,
                     TFE_TensorHandle **outputs, TF_Status *status) {
  tfp_status *own = own_status(status);
  api_clear_handles(outputs, value_count);
  if (api_enter(gradient, "custom gradient", status) != TFP_OK) {
    return;
  }
  tfp_custom_gradient client;
  tables_copy_sized(&client, sizeof client, gradient);
  struct custom *custom = create_custom(&client);
  if (custom == NULL) {
    release_data(&client);
    status_no_memory(own);
    return;
  }
  struct tape_step step = {
      .inputs = api_handles(inputs), .input_count = input_count, .output_count = value_count};
  if (api_check_handles(inputs, input_count, "input", own) == TFP_OK &&
      api_check_handles(values, value_count, "value", own) == TFP_OK) {
    record(custom, &step, api_handles(values), (tfp_handle **)outputs, own);
  }
  release(custom);
}
