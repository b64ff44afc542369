#include "sdk/sdk.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const tfp_host *host;

tfp_code copy_failure(tfp_status *to, const tfp_status *from) {
  tfp_code code = host->status_code(from);
  return code == TFP_OK ? TFP_OK : host->fail(to, code, "%s", host->status_message(from));
}

void forget_failure(tfp_status *status) {
  host->fail(status, TFP_OK, "%s", "");
}

const char *short_name(const char *device_name) {
  static const char marker[] = "device:";
  const char *found = strstr(device_name, marker);
  return found == NULL ? device_name : found + strlen(marker);
}

int64_t attr_int(const tfp_attrs *attrs, const char *name) {
  return attr_of(attrs, name)->ints[0];
}

float attr_float(const tfp_attrs *attrs, const char *name) {
  return attr_of(attrs, name)->floats[0];
}

const char *attr_string(const tfp_attrs *attrs, const char *name) {
  return attr_of(attrs, name)->strings[0].data;
}

int64_t attr_int_or(const tfp_attrs *attrs, const char *name, int64_t absent) {
  const tfp_attr *attr = attr_of(attrs, name);
  return attr == NULL || attr->ints == NULL || attr->count != 1 ? absent : attr->ints[0];
}

void *call_zeroed(tfp_call *call, uint64_t size) {
  void *memory = host->call->allocate(call, size);
  return memory == NULL ? NULL : memset(memory, 0, size);
}

struct shape_text dims_text(int32_t rank, const int64_t *dims) {
  enum { ROOM_FOR_ONE_MORE = 28 };
  if (rank == TFP_UNKNOWN_SIZE) {
    return (struct shape_text){"<unknown>"};
  }
  struct shape_text result = {"["};
  size_t used = 1;
  int32_t shown = 0;
  for (; shown < rank && used + ROOM_FOR_ONE_MORE < sizeof result.text; shown++) {
    char *end = result.text + used;
    const char *comma = shown == 0 ? "" : ",";
    if (dims[shown] == TFP_UNKNOWN_SIZE) {
      used += (size_t)snprintf(end, ROOM_FOR_ONE_MORE, "%s?", comma);
    } else {
      used += (size_t)snprintf(end, ROOM_FOR_ONE_MORE, "%s%" PRId64, comma, dims[shown]);
    }
  }
  snprintf(result.text + used, sizeof result.text - used, "%s", shown < rank ? ",...]" : "]");
  return result;
}

struct shape_text shape_text(const tfp_tensor *tensor) {
  return dims_text(tensor->rank, tensor->dims);
}

bool merge_dim(int64_t *dim, int64_t other) {
  if (*dim == TFP_UNKNOWN_SIZE) {
    *dim = other;
  }
  return other == TFP_UNKNOWN_SIZE || other == *dim;
}

tfp_code expect_rank(tfp_call *call, int32_t input, const char *what, int32_t lowest,
                     int32_t highest) {
  const tfp_tensor *tensor = call->inputs[input];
  if (tensor->rank == TFP_UNKNOWN_SIZE || (tensor->rank >= lowest && tensor->rank <= highest)) {
    return TFP_OK;
  }
  bool too_low = tensor->rank < lowest;
  const char *bound = too_low ? "at least " : "at most ";
  return INVALID(call, "%s must have rank %s%d, but has shape %s", what,
                 lowest == highest ? "" : bound, too_low ? lowest : highest,
                 shape_text(tensor).text);
}

tfp_code resolve_axis(tfp_call *call, int64_t axis, int32_t rank, int32_t *resolved) {
  if (axis < -rank || axis >= rank) {
    return INVALID(call, "axis %" PRId64 " is outside [%d, %d)", axis, -rank, rank);
  }
  *resolved = (int32_t)(axis < 0 ? axis + rank : axis);
  return TFP_OK;
}

static bool broadcast_dim(int64_t a, int64_t b, int64_t *dim) {
  if (a == 1 || b == 1) {
    *dim = a == 1 ? b : a;
    return true;
  }
  *dim = a;
  return merge_dim(dim, b);
}

tfp_code broadcast_shapes(tfp_call *call, tfp_shape a, tfp_shape b, int32_t *rank, int64_t *dims) {
  if (a.rank == TFP_UNKNOWN_SIZE || b.rank == TFP_UNKNOWN_SIZE) {
    *rank = TFP_UNKNOWN_SIZE;
    return TFP_OK;
  }
  int32_t joint_rank = a.rank > b.rank ? a.rank : b.rank;
  int64_t joint[TFP_MAX_RANK];
  for (int32_t back = 1; back <= joint_rank; back++) {
    int64_t a_dim = back <= a.rank ? a.dims[a.rank - back] : 1;
    int64_t b_dim = back <= b.rank ? b.dims[b.rank - back] : 1;
    if (!broadcast_dim(a_dim, b_dim, &joint[joint_rank - back])) {
      return INVALID(call, "shapes %s and %s do not broadcast", dims_text(a.rank, a.dims).text,
                     dims_text(b.rank, b.dims).text);
    }
  }
  memcpy(dims, joint, (size_t)joint_rank * sizeof *dims);
  *rank = joint_rank;
  return TFP_OK;
}

bool same_shape(tfp_shape a, tfp_shape b) {
  return a.rank == b.rank &&
         (a.rank <= 0 || memcmp(a.dims, b.dims, (size_t)a.rank * sizeof *a.dims) == 0);
}

tfp_code infer_like_input(tfp_call *call) {
  return host->call->set_shape(call, 0, call->inputs[0]->rank, call->inputs[0]->dims);
}

tfp_code infer_scalars(tfp_call *call) {
  for (int32_t i = 0; i < call->output_count; i++) {
    TRY(host->call->set_shape(call, i, 0, NULL));
  }
  return TFP_OK;
}

const tfp_option *no_option_at(uint32_t index) {
  (void)index;
  return NULL;
}

tfp_code keep_host(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  (void)options;
  (void)status;
  host = services;
  return TFP_OK;
}

static int lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool same_word(const char *a, const char *b) {
  for (; *a != '\0' && lower(*a) == lower(*b); a++) {
    b++;
  }
  return *a == *b;
}
