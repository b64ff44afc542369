#include "cpu/vision/views.h"

#include "cpu/dense/channels_last.h"
#include "cpu/math/convert.h"

#include <string.h>

/* Gives `*tensor` the type, and new elements. */
static tfp_code renew(tfp_call *call, tfp_tensor *tensor, tfp_dtype dtype) {
  tensor->dtype = dtype;
  tensor->data = call_table(call, tensor->count, 1, element_size(tensor));
  return tensor->data == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

static tfp_code move_channels(tfp_call *call, tfp_tensor *tensor, bool to_last) {
  const void *from = tensor->data;
  int64_t channels = tensor->dims[1];
  int64_t pixels = dims_product(tensor->dims, 2, tensor->rank);
  TRY(renew(call, tensor, tensor->dtype));
  transpose_matrices(tensor->data, from, tensor, to_last ? channels : pixels,
                     to_last ? pixels : channels);
  return TFP_OK;
}

static tfp_code check_exact(tfp_call *call, const tfp_tensor *original, const double *values) {
  bool may_round = original->dtype == TFP_INT64 || original->dtype == TFP_UINT64;
  for (int64_t i = 0; may_round && i < original->count; i++) {
    if (values[i] >= 0x1p53 || values[i] <= -0x1p53) {
      return FAIL(call->status, TFP_UNIMPLEMENTED, "integers must be below 2^53, but one is %g",
                  values[i]);
    }
  }
  return TFP_OK;
}

static tfp_code open_input(tfp_call *call, struct views *views, int32_t index) {
  const tfp_tensor *input = call->inputs[index];
  tfp_tensor seen = *input;
  if (input->dtype != views->dtype || input->count == 0) {
    TRY(renew(call, &seen, views->dtype));
    convert_numbers(seen.data, seen.dtype, input->data, input->dtype, input->count);
    TRY(seen.dtype == TFP_DOUBLE ? check_exact(call, input, seen.data) : TFP_OK);
  }
  if (views->channels_first_inputs & ONLY(index)) {
    TRY(move_channels(call, &seen, true));
  }
  views->in[index] = seen.data;
  return TFP_OK;
}

static tfp_code open_output(tfp_call *call, struct views *views, int32_t index) {
  tfp_tensor seen = *call->outputs[index];
  if (seen.dtype != views->dtype || seen.count == 0 ||
      (views->channels_first_outputs & ONLY(index))) {
    TRY(renew(call, &seen, views->dtype));
  }
  if (views->starts_at_zero && seen.data == call->outputs[index]->data) {
    memset(seen.data, 0, (size_t)(seen.count * element_size(&seen)));
  }
  views->out[index] = seen.data;
  return TFP_OK;
}

tfp_code views_open(tfp_call *call, struct views *views) {
  for (int32_t i = 0; i < call->input_count; i++) {
    TRY(views->inputs & ONLY(i) ? open_input(call, views, i) : TFP_OK);
  }
  for (int32_t i = 0; i < call->output_count; i++) {
    TRY(views->outputs & ONLY(i) ? open_output(call, views, i) : TFP_OK);
  }
  return TFP_OK;
}

tfp_code views_close(tfp_call *call, const struct views *views) {
  for (int32_t i = 0; i < call->output_count; i++) {
    const tfp_tensor *output = call->outputs[i];
    if (!(views->outputs & ONLY(i)) || views->out[i] == output->data) {
      continue;
    }
    tfp_tensor seen = *output;
    seen.dtype = views->dtype;
    seen.data = views->out[i];
    if (views->channels_first_outputs & ONLY(i)) {
      TRY(move_channels(call, &seen, false));
    }
    convert_numbers(output->data, output->dtype, seen.data, seen.dtype, seen.count);
  }
  return TFP_OK;
}

tfp_code expect_pixels(tfp_call *call, int32_t input, const char *what) {
  const tfp_tensor *images = call->inputs[input];
  TRY(expect_rank(call, input, what, 4, 4));
  if (dim_of(images, HEIGHT) == 0 || dim_of(images, WIDTH) == 0) {
    return INVALID(call, "%s of shape %s has no pixels", what, shape_text(images).text);
  }
  return TFP_OK;
}
