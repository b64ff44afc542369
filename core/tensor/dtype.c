#include "tensor/dtype.h"

#include "base/array.h"
#include "base/plain.h"

#include <string.h>

static const struct {
  const char *name;
  const char *graph_name; /* where TensorFlow's enum spells it another way */
  uint8_t size;
} types[] = {
    [TFP_FLOAT] = {"float32", "float", 4},
    [TFP_DOUBLE] = {"float64", "double", 8},
    [TFP_INT32] = {"int32", NULL, 4},
    [TFP_UINT8] = {"uint8", NULL, 1},
    [TFP_INT16] = {"int16", NULL, 2},
    [TFP_INT8] = {"int8", NULL, 1},
    [TFP_STRING] = {"string", NULL, sizeof(tfp_string)},
    [TFP_COMPLEX64] = {"complex64", NULL, 8},
    [TFP_INT64] = {"int64", NULL, 8},
    [TFP_BOOL] = {"bool", NULL, 1},
    [TFP_QINT8] = {"qint8", NULL, 1},
    [TFP_QUINT8] = {"quint8", NULL, 1},
    [TFP_QINT32] = {"qint32", NULL, 4},
    [TFP_BFLOAT16] = {"bfloat16", NULL, 2},
    [TFP_QINT16] = {"qint16", NULL, 2},
    [TFP_QUINT16] = {"quint16", NULL, 2},
    [TFP_UINT16] = {"uint16", NULL, 2},
    [TFP_COMPLEX128] = {"complex128", NULL, 16},
    [TFP_HALF] = {"float16", "half", 2},
    [TFP_RESOURCE] = {"resource", NULL, sizeof(tfp_object *)},
    [TFP_VARIANT] = {"variant", NULL, sizeof(tfp_object *)},
    [TFP_UINT32] = {"uint32", NULL, 4},
    [TFP_UINT64] = {"uint64", NULL, 8},
};

static bool is_type(tfp_dtype dtype) {
  return dtype > TFP_NO_TYPE && (size_t)dtype < COUNT_OF(types);
}

uint64_t dtype_size(tfp_dtype dtype) {
  return is_type(dtype) ? types[dtype].size : 0;
}

const char *dtype_name(tfp_dtype dtype) {
  return is_type(dtype) ? types[dtype].name : "an unsupported type";
}

static bool spells(const char *candidate, const char *name, size_t size) {
  return candidate != NULL && strlen(candidate) == size && plain_alike(candidate, name, size);
}

tfp_dtype dtype_parse(const char *name, size_t size) {
  static const char prefix[] = "DT_";
  if (size >= strlen(prefix) && memcmp(name, prefix, strlen(prefix)) == 0) {
    name += strlen(prefix);
    size -= strlen(prefix);
  }
  for (tfp_dtype dtype = TFP_FLOAT; is_type(dtype); dtype++) {
    if (spells(types[dtype].name, name, size) || spells(types[dtype].graph_name, name, size)) {
      return dtype;
    }
  }
  return TFP_NO_TYPE;
}
