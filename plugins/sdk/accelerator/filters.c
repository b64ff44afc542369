#include "sdk/accelerator/filters.h"

#include "sdk/accelerator/ending.h"

#include <stdlib.h>

int64_t filter_columns(enum convolution_kind kind, const tfp_tensor *filter) {
  return dim_of(filter, -1) * (kind == CONVOLUTION_DEPTHWISE ? dim_of(filter, -2) : 1);
}

static int64_t result_channel(enum convolution_kind kind, const tfp_tensor *filter,
                              int64_t channels, int64_t row, int64_t column) {
  if (kind != CONVOLUTION_TRANSPOSED) {
    return column;
  }
  int64_t group_results = dim_of(filter, -2);
  int64_t group_sources = dim_of(filter, -1) / (channels / group_results);
  return column / group_sources * group_results + row % group_results;
}

static void rearrange(enum convolution_kind kind, const tfp_tensor *filter, const tfp_tensor *scale,
                      float *to) {
  int64_t columns = filter_columns(kind, filter);
  int64_t rows = filter->count / columns;
  bool turns = wants_turned_filter(kind);
  const float *from = filter->data;
  const float *factors = scale == NULL ? NULL : scale->data;
  for (int64_t row = 0; row < rows; row++) {
    for (int64_t column = 0; column < columns; column++) {
      float factor =
          factors == NULL ? 1 : factors[result_channel(kind, filter, scale->count, row, column)];
      to[turns ? column * rows + row : row * columns + column] = *from++ * factor;
    }
  }
}

static tfp_code upload(tfp_call *call, const float *elements, uint64_t size) {
  struct resident *resident = call->state = call_zeroed(call, sizeof *resident);
  if (resident == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  void *memory = NULL;
  TRY(accelerator_driver.allocate(call->device, call->stream, size, &memory, call->status));
  *resident = (struct resident){call->device, call->stream, memory, size};
  return accelerator_driver.copy_to_device(call->device, call->stream, memory, 0, elements, size,
                                           call->status);
}

tfp_code create_filter(tfp_call *call) {
  enum convolution_kind kind = ((const struct convolution_form *)call->data)->kind;
  int32_t scale_input = epilogue_input(call, EPILOGUE_SCALE);
  if (scale_input < 0 && !wants_turned_filter(kind)) {
    return TFP_OK;
  }
  const tfp_tensor *filter = host->call->input_value(call, CONVOLUTION_FILTER);
  const tfp_tensor *scale = scale_input < 0 ? NULL : host->call->input_value(call, scale_input);
  if (filter == NULL || filter->count == 0 || (scale == NULL && scale_input >= 0)) {
    return TFP_OK;
  }
  size_t size = (size_t)filter->count * sizeof(float);
  float *elements = malloc(size);
  if (elements == NULL) {
    return no_memory(call->status);
  }
  rearrange(kind, filter, scale, elements);
  tfp_code code = upload(call, elements, size);
  free(elements);
  TRY(code);
  host->call->release_input(call, CONVOLUTION_FILTER);
  if (scale != NULL) {
    host->call->release_input(call, scale_input);
  }
  return TFP_OK;
}

void destroy_filter(void *state) {
  const struct resident *resident = state;
  if (resident->memory != NULL) {
    accelerator_driver.deallocate(resident->device, resident->stream, resident->memory,
                                  resident->size);
  }
}
