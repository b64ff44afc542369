/* Element types. */
#ifndef CORE_TENSOR_DTYPE_H
#define CORE_TENSOR_DTYPE_H

#include <stdbool.h>
#include <tf_plugin/tensor.h>

/* A graph writes the type of a TensorFlow 1 reference as the element type plus this. */
enum { DTYPE_REFERENCE_OFFSET = 100 };

/* Bytes per element; 0 for a number that is no type. */
uint64_t dtype_size(tfp_dtype dtype);
/* Such as "float32". Never NULL. */
const char *dtype_name(tfp_dtype dtype);
/* Reads "float", "float32" or "DT_FLOAT". TFP_NO_TYPE if it names none. */
tfp_dtype dtype_parse(const char *name, size_t size);

static inline bool dtype_holds_objects(tfp_dtype dtype) {
  return dtype == TFP_RESOURCE || dtype == TFP_VARIANT;
}

/* Whether its elements are nothing but their bytes. */
static inline bool dtype_is_plain(tfp_dtype dtype) {
  return dtype != TFP_STRING && !dtype_holds_objects(dtype);
}

#endif
