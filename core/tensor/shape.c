#include "tensor/shape.h"

#include <inttypes.h>
#include <stdio.h>

/* The widest element, so that a count that passes has a size in bytes for every type. */
static const int64_t most_elements = INT64_MAX / (int64_t)sizeof(tfp_string);

tfp_code shape_count(tfp_shape shape, int64_t *count, tfp_status *status) {
  if (shape.rank < TFP_UNKNOWN_SIZE || shape.rank > TFP_MAX_RANK) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "rank %d is outside the limits of 0 and %d",
                shape.rank, TFP_MAX_RANK);
  }
  bool known = shape.rank == 0 || (shape.rank > 0 && shape.dims != NULL);
  bool empty = false;
  /* Zeros are left out, so that no part of an empty tensor's shape overflows either. */
  int64_t product = 1;
  for (int32_t i = 0; shape.dims != NULL && i < shape.rank; i++) {
    int64_t dim = shape.dims[i];
    if (dim < TFP_UNKNOWN_SIZE) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "shape %s has a negative dimension",
                  shape_text(shape).text);
    }
    known = known && dim != TFP_UNKNOWN_SIZE;
    empty = empty || dim == 0;
    if (dim > 0 && __builtin_mul_overflow(product, dim, &product)) {
      product = INT64_MAX;
    }
  }
  if (product == INT64_MAX || (!empty && product > most_elements)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "shape %s has too many elements",
                shape_text(shape).text);
  }
  *count = !known ? TFP_UNKNOWN_SIZE : empty ? 0 : product;
  return TFP_OK;
}

bool shape_equal(tfp_shape a, tfp_shape b) {
  if (a.rank != b.rank) {
    return false;
  }
  for (int32_t i = 0; i < a.rank; i++) {
    if (a.dims[i] != b.dims[i]) {
      return false;
    }
  }
  return true;
}

bool shape_compatible(tfp_shape a, tfp_shape b) {
  if (a.rank != b.rank) {
    return a.rank == TFP_UNKNOWN_SIZE || b.rank == TFP_UNKNOWN_SIZE;
  }
  for (int32_t i = 0; i < a.rank; i++) {
    if (a.dims[i] != b.dims[i] && a.dims[i] != TFP_UNKNOWN_SIZE && b.dims[i] != TFP_UNKNOWN_SIZE) {
      return false;
    }
  }
  return true;
}

struct shape_text shape_text(tfp_shape shape) {
  enum { ROOM_FOR_ONE_MORE = 28 };
  if (shape.rank < 0) {
    return (struct shape_text){"<unknown>"};
  }
  struct shape_text result = {"["};
  size_t used = 1;
  int32_t shown = 0;
  for (; shown < shape.rank && used + ROOM_FOR_ONE_MORE < sizeof result.text; shown++) {
    char *end = result.text + used;
    const char *comma = shown == 0 ? "" : ",";
    if (shape.dims == NULL || shape.dims[shown] == TFP_UNKNOWN_SIZE) {
      used += (size_t)snprintf(end, ROOM_FOR_ONE_MORE, "%s?", comma);
    } else {
      used += (size_t)snprintf(end, ROOM_FOR_ONE_MORE, "%s%" PRId64, comma, shape.dims[shown]);
    }
  }
  snprintf(result.text + used, sizeof result.text - used, "%s", shown < shape.rank ? ",...]" : "]");
  return result;
}
