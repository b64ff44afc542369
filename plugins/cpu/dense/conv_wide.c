/* Any convolution of any type, by plain loops. */
#include "cpu/dense/conv.h"
#include "cpu/dense/machine.h"
#include "cpu/dense/wide.h"

#include <string.h>

struct wide_conv {
  const struct convolution *conv;
  const struct arithmetic *type;
  void *source;
  void *filter;
  void *result;
};

int64_t conv_wide_scratch(const tfp_call *call, const struct convolution *conv) {
  int64_t size = arithmetic_for(call->outputs[0]->dtype)->size;
  int64_t total = 0;
  scratch_add_array(&total, call->inputs[conv->source_input]->count, size);
  scratch_add_array(&total, call->inputs[CONVOLUTION_FILTER]->count, size);
  scratch_add_array(&total, call->outputs[0]->count, size);
  return total;
}

/* Adds what one pixel of the source gives to one of the result through one tap. */
static void add_tap(const struct wide_conv *wide, int64_t from, int64_t tap, int64_t to) {
  const struct convolution *conv = wide->conv;
  const struct arithmetic *type = wide->type;
  int64_t sources = conv->source.channels;
  int64_t results = conv->result.channels;
  int64_t weights = tap * conv->group_sources * results;
  for (int64_t channel = 0; channel < sources; channel++) {
    int64_t first = channel / conv->group_sources * conv->group_results;
    int64_t weight = conv->transposed ? channel : channel % conv->group_sources * results + first;
    type->multiply_add(
        wide_at(type, wide->result, to * results + first, 1),
        wide_at(type, wide->source, from * sources + channel, 0),
        wide_at(type, wide->filter, weights + weight, conv->transposed ? sources : 1),
        conv->group_results);
  }
}

/* Visits every pair of an output and a tap that lands inside the input, axis by axis. */
static void slide(const struct wide_conv *wide, int32_t index, int64_t input, int64_t tap,
                  int64_t output) {
  if (index == WINDOW_AXES) {
    bool transposed = wide->conv->transposed;
    add_tap(wide, transposed ? output : input, tap, transposed ? input : output);
    return;
  }
  const struct window_axis *axis = &wide->conv->window.axes[index];
  for (int64_t o = 0; o < axis->output; o++) {
    for (int64_t t = 0; t < axis->size; t++) {
      int64_t at = window_source(axis, o, t);
      if (window_inside(axis, at)) {
        slide(wide, index + 1, input * axis->input + at, tap * axis->size + t,
              output * axis->output + o);
      }
    }
  }
}

void conv_wide_run(const struct convolution *conv, const tfp_tensor *source,
                   const tfp_tensor *filter, const tfp_tensor *result, void *scratch) {
  const struct arithmetic *type = arithmetic_for(result->dtype);
  int64_t used = 0;
  struct wide_conv wide = {conv, type};
  wide.source = scratch_at(scratch, scratch_add_array(&used, source->count, type->size));
  wide.filter = scratch_at(scratch, scratch_add_array(&used, filter->count, type->size));
  wide.result = scratch_at(scratch, used);
  widen(type, wide.source, source, false);
  widen(type, wide.filter, filter, false);
  memset(wide.result, 0, (size_t)(result->count * type->size));
  for (int64_t image = 0; source->count != 0 && image < conv->source.batch; image++) {
    slide(&wide, 0, image, 0, image);
  }
  narrow(type, result, wide.result);
}
