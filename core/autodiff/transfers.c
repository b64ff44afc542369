#include "autodiff/transfers.h"

#include "autodiff/algebra.h"
#include "autodiff/eager_builder.h"
#include "autodiff/recording.h"
#include "autodiff/services.h"
#include "autodiff/tape.h"
#include "eager/wrapper.h"

/* The backward pass takes each gradient to where its value is. */
static tfp_code differentiate_copy(tfp_backward *call) {
  call->results[0] = call->gradients[0];
  return TFP_OK;
}

static tfp_code differentiate_pack(tfp_backward *call) {
  struct builder *builder = gradient_call_of(call)->builder;
  tfp_term *packed = algebra_dense(builder, call->gradients[0]);
  tfp_term **components = packed == NULL ? NULL : eager_unpack(builder, packed);
  for (int32_t i = 0; components != NULL && i < call->input_count; i++) {
    call->results[i] = components[i];
  }
  return TFP_OK;
}

static tfp_code differentiate_unpack(tfp_backward *call) {
  const struct gradient_call *own = gradient_call_of(call);
  struct builder *builder = own->builder;
  int32_t count = call->output_count;
  tfp_term **terms = builder_allocate(builder, (size_t)count, sizeof *terms);
  tfp_handle **handles = builder_allocate(builder, (size_t)count, sizeof *handles);
  if (terms == NULL || handles == NULL) {
    return TFP_OK;
  }
  for (int32_t i = 0; i < count; i++) {
    terms[i] = call->gradients[i] != NULL ? call->gradients[i]
                                          : algebra_zeros(builder, call->outputs[i], TFP_NO_TYPE);
  }
  tfp_handle *packed = NULL;
  if (eager_handles(builder, terms, count, handles) == TFP_OK &&
      transfer_pack(own->record->cells[0]->target, handles, count, &packed, builder->status) ==
          TFP_OK) {
    call->results[0] = builder_adopt(builder, term_of_handle(packed, true));
  }
  handle_unref(packed);
  handles_unref(handles, count);
  return TFP_OK;
}

static const tfp_gradient copying = {.op = "a copy", .differentiate = differentiate_copy};
static const tfp_gradient packing = {.op = "tfp_pack", .differentiate = differentiate_pack};
static const tfp_gradient unpacking = {.op = "tfp_unpack", .differentiate = differentiate_unpack};

static void note(const tfp_gradient *gradient, tfp_handle *const *inputs, int32_t input_count,
                 tfp_handle **outputs, int32_t output_count) {
  if (inputs[0]->dtype != TFP_RESOURCE && recording_wants(inputs, input_count)) {
    struct tape_step step = {.op = gradient->op,
                             .gradient = gradient,
                             .inputs = inputs,
                             .input_count = input_count,
                             .output_count = output_count};
    recording_add(&step, outputs);
  }
}

tfp_code transfer_copy(tfp_handle *handle, struct target target, tfp_handle **copy,
                       tfp_status *status) {
  struct tape *hidden = recording_hide();
  tfp_code code = handle_copy(handle, target, copy, status);
  recording_restore(hidden);
  if (code == TFP_OK) {
    note(&copying, &handle, 1, copy, 1);
  }
  return code;
}

tfp_code transfer_pack(struct target target, tfp_handle *const *components, int32_t count,
                       tfp_handle **packed, tfp_status *status) {
  struct tape *hidden = recording_hide();
  tfp_code code = target_pack(target, components, count, packed, status);
  recording_restore(hidden);
  if (code == TFP_OK) {
    note(&packing, components, count, packed, 1);
  }
  return code;
}

tfp_code transfer_unpack(tfp_handle *packed, tfp_handle **components, int32_t count,
                         tfp_status *status) {
  struct tape *hidden = recording_hide();
  tfp_code code = target_unpack(packed->target, packed, components, count, status);
  recording_restore(hidden);
  if (code == TFP_OK) {
    note(&unpacking, &packed, 1, components, count);
  }
  return code;
}
