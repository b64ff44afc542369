/* The attributes of a node. */
#ifndef TF_PLUGIN_ATTR_H
#define TF_PLUGIN_ATTR_H

#include "tensor.h"

typedef int32_t tfp_attr_kind;
enum {
  TFP_ATTR_STRING = 1,
  TFP_ATTR_INT = 2,
  TFP_ATTR_FLOAT = 3,
  TFP_ATTR_BOOL = 4,
  TFP_ATTR_TYPE = 5,
  TFP_ATTR_SHAPE = 6,
  TFP_ATTR_TENSOR = 7,
  TFP_ATTR_FUNC = 8
};

/* One attribute. A single value is stored like a list of one. Only the array that belongs to
 * `kind` is set. */
typedef struct tfp_attr {
  uint32_t struct_size;
  const char *name;
  tfp_attr_kind kind;
  int32_t is_list;
  int32_t count;
  const int64_t *ints; /* INT, BOOL and TYPE */
  const float *floats;
  /* STRING, and the names for FUNC. The host's copies start on a multiple of 16 bytes, so that
   * they can carry a struct, and are followed by a NUL. */
  const tfp_bytes *strings;
  const tfp_shape *shapes;
  const tfp_tensor *const *tensors;
} tfp_attr;
#define TFP_ATTR_SIZE TFP_SIZE_THROUGH(tfp_attr, tensors)

/* A node's attributes: immutable, and alive for as long as any kernel made for the node. The host
 * has checked them against the op's definition and filled in the defaults, so each declared
 * attribute is present, with the declared kind. */
typedef struct tfp_attrs tfp_attrs;

#endif
