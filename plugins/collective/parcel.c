/* The type, the rank and the dimensions are an int64 each, and then come the elements. A string is
 * its size, as an int64, and its bytes. */
#include "collective/parcel.h"

#include <string.h>
#include <tf_plugin/transport.h>

static tfp_bytes string_at(const tfp_tensor *tensor, int64_t index) {
  return host->tensor->string_view((const tfp_string *)tensor->data + index);
}

static int64_t packed_size(const tfp_tensor *tensor) {
  int64_t size = (2 + tensor->rank) * (int64_t)sizeof(int64_t);
  if (tensor->dtype != TFP_STRING) {
    return size + tensor->count * element_size(tensor);
  }
  for (int64_t i = 0; i < tensor->count; i++) {
    size += (int64_t)(sizeof(int64_t) + string_at(tensor, i).size);
  }
  return size;
}

static char *put(char *place, const void *data, size_t size) {
  return size == 0 ? place : mempcpy(place, data, size);
}

tfp_code parcel_pack(const tfp_tensor *tensor, tfp_tensor **parcel, tfp_status *status) {
  if (tensor->dtype == TFP_RESOURCE || tensor->dtype == TFP_VARIANT) {
    return FAIL(status, TFP_UNIMPLEMENTED, "a %s cannot go to another rank; send what it holds",
                host->tensor->dtype_name(tensor->dtype));
  }
  int64_t size = packed_size(tensor);
  if (size > TFP_MAX_MESSAGE_SIZE) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED,
                "a tensor for another rank must be under 2 GiB; send this one in parts");
  }
  TRY(host->tensor->create(TFP_UINT8, 1, &size, parcel, status));
  const int64_t head[] = {tensor->dtype, tensor->rank};
  char *place = put((*parcel)->data, head, sizeof head);
  place = put(place, tensor->dims, (size_t)tensor->rank * sizeof *tensor->dims);
  if (tensor->dtype != TFP_STRING) {
    put(place, tensor->data, (size_t)(tensor->count * element_size(tensor)));
  }
  for (int64_t i = 0; tensor->dtype == TFP_STRING && i < tensor->count; i++) {
    tfp_bytes string = string_at(tensor, i);
    place = put(put(place, &string.size, sizeof string.size), string.data, string.size);
  }
  return TFP_OK;
}

/* False if so much is not left. */
static bool take(tfp_bytes *rest, void *data, uint64_t size) {
  if (size > rest->size) {
    return false;
  }
  put(data, rest->data, size);
  *rest = (tfp_bytes){rest->data + size, rest->size - size};
  return true;
}

static tfp_code take_elements(tfp_bytes rest, const tfp_tensor *tensor, tfp_status *status) {
  if (tensor->dtype != TFP_STRING) {
    bool is_whole = take(&rest, tensor->data, (uint64_t)(tensor->count * element_size(tensor)));
    return is_whole ? TFP_OK : garbled_message(status);
  }
  for (int64_t i = 0; i < tensor->count; i++) {
    uint64_t size = 0;
    if (!take(&rest, &size, sizeof size) || size > rest.size) {
      return garbled_message(status);
    }
    char *bytes = host->tensor->string_reset((tfp_string *)tensor->data + i, size);
    if (bytes == NULL) {
      return no_memory(status);
    }
    take(&rest, bytes, size);
  }
  return TFP_OK;
}

tfp_code parcel_unpack(const tfp_tensor *parcel, tfp_tensor **tensor, tfp_status *status) {
  tfp_bytes rest = {parcel->data, (uint64_t)parcel->count};
  int64_t dtype = 0;
  int64_t rank = 0;
  int64_t dims[TFP_MAX_RANK];
  if (!take(&rest, &dtype, sizeof dtype) || !take(&rest, &rank, sizeof rank) || rank < 0 ||
      rank > TFP_MAX_RANK || !take(&rest, dims, (uint64_t)rank * sizeof *dims) ||
      (tfp_dtype)dtype == TFP_RESOURCE || (tfp_dtype)dtype == TFP_VARIANT) {
    return garbled_message(status);
  }
  TRY(host->tensor->create((tfp_dtype)dtype, (int32_t)rank, dims, tensor, status));
  tfp_code code = take_elements(rest, *tensor, status);
  if (code != TFP_OK) {
    host->tensor->release(*tensor);
    *tensor = NULL;
  }
  return code;
}
