#include "cpu/index/keys.h"

#include "cpu/index/fold.h"

#include <math.h>
#include <string.h>

int compare_bytes(tfp_bytes a, tfp_bytes b) {
  uint64_t common = a.size < b.size ? a.size : b.size;
  int order = common == 0 ? 0 : memcmp(a.data, b.data, common);
  return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

static int64_t key_of_real(double value) {
  double size = fabs(value);
  int64_t bits;
  memcpy(&bits, &size, sizeof bits);
  if (isnan(value)) {
    return INT64_MAX;
  }
  return value < 0 ? -bits : bits;
}

static tfp_code view_strings(tfp_call *call, const tfp_tensor *tensor, struct keys *keys) {
  void *room;
  TRY(new_room(call, tensor->count, sizeof(tfp_bytes), &room));
  tfp_bytes *views = room;
  for (int64_t i = 0; i < tensor->count; i++) {
    views[i] = host->tensor->string_view((const tfp_string *)tensor->data + i);
  }
  keys->strings = views;
  return TFP_OK;
}

tfp_code keys_of(tfp_call *call, const tfp_tensor *tensor, struct keys *keys) {
  *keys = (struct keys){.are_floats = type_among(tensor->dtype, FLOAT_TYPES)};
  if (tensor->dtype == TFP_STRING) {
    return view_strings(call, tensor, keys);
  }
  if (is_index_type(tensor->dtype)) {
    return ints_of(call, tensor, &keys->numbers);
  }
  void *values;
  int64_t *numbers;
  TRY(widened(call, tensor->dtype, tensor->data, tensor->count, false, &values));
  TRY(new_ints(call, tensor->count, &numbers));
  tfp_dtype wide = wide_type(tensor->dtype);
  for (int64_t i = 0; i < tensor->count; i++) {
    if (keys->are_floats) {
      numbers[i] = key_of_real(wide == TFP_FLOAT ? ((float *)values)[i] : ((double *)values)[i]);
    } else {
      numbers[i] = ((int64_t *)values)[i] ^ (wide == TFP_UINT64 ? INT64_MIN : 0);
    }
  }
  keys->numbers = numbers;
  return TFP_OK;
}
