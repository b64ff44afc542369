/* Tensors, and the strings and counted objects that some of them hold. */
#ifndef TF_PLUGIN_TENSOR_H
#define TF_PLUGIN_TENSOR_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* TensorFlow's element types. */
typedef int32_t tfp_dtype;
enum {
  TFP_NO_TYPE = 0,
  TFP_FLOAT = 1,
  TFP_DOUBLE = 2,
  TFP_INT32 = 3,
  TFP_UINT8 = 4,
  TFP_INT16 = 5,
  TFP_INT8 = 6,
  TFP_STRING = 7, /* elements are tfp_string */
  TFP_COMPLEX64 = 8,
  TFP_INT64 = 9,
  TFP_BOOL = 10, /* one byte, 0 or 1 */
  TFP_QINT8 = 11,
  TFP_QUINT8 = 12,
  TFP_QINT32 = 13,
  TFP_BFLOAT16 = 14,
  TFP_QINT16 = 15,
  TFP_QUINT16 = 16,
  TFP_UINT16 = 17,
  TFP_COMPLEX128 = 18,
  TFP_HALF = 19,
  TFP_RESOURCE = 20, /* elements are tfp_object pointers */
  TFP_VARIANT = 21,  /* elements are tfp_object pointers */
  TFP_UINT32 = 22,
  TFP_UINT64 = 23
};

/* A set of types is a uint64_t of these bits. */
#define TFP_TYPE_BIT(dtype) (UINT64_C(1) << (dtype))

/* The highest rank of any tensor. */
#define TFP_MAX_RANK 254

/* A rank, dimension or element count that is not known yet. */
#define TFP_UNKNOWN_SIZE (-1)

/* A borrowed shape. The rank, or any dimension, may be TFP_UNKNOWN_SIZE. */
typedef struct tfp_shape {
  int32_t rank;
  const int64_t *dims;
} tfp_shape;

/* An open device. The host owns it, and keeps it open while a tensor lives on it. */
typedef struct tfp_device tfp_device;

/* Only the host makes these; a plugin reads the fields and never changes or copies the struct.
 * Before a run the same struct describes a tensor that does not exist yet: it has no elements,
 * and its rank, dimensions and count may be TFP_UNKNOWN_SIZE.
 *
 * Elements are dense, in row-major order, and aligned to their own size, no more. The host has
 * checked that their size in bytes fits an int64_t. Those of an input are read-only. */
typedef struct tfp_tensor {
  uint32_t struct_size;
  tfp_dtype dtype;
  int32_t rank;
  const int64_t *dims;
  int64_t count;
  /* The first element, if the tensor is in host memory. May be NULL when `count` is 0. */
  void *data;
  /* Otherwise: the device, what its `allocate` returned, and the byte offset into that. */
  tfp_device *device;
  void *memory;
  uint64_t offset;
} tfp_tensor;
#define TFP_TENSOR_SIZE TFP_SIZE_THROUGH(tfp_tensor, offset)

/* One element of a string tensor. All zero bytes make the empty string. */
typedef struct tfp_string {
  uint64_t opaque[3];
} tfp_string;

/* A counted reference to a resource or a variant's value. Each element of such a tensor is NULL
 * or owns one reference, which the host drops with the tensor. */
typedef struct tfp_object tfp_object;

/* Static: it must outlive every object of the type. */
typedef struct tfp_object_type {
  uint32_t struct_size;
  /* Mandatory. All plugins share the names, so start one with your plugin's. */
  const char *name;
  /* Mandatory. Called once, on whichever thread drops the last reference. */
  void (*destroy)(void *payload);
} tfp_object_type;
#define TFP_OBJECT_TYPE_SIZE TFP_SIZE_THROUGH(tfp_object_type, destroy)

typedef struct tfp_tensor_services {
  uint32_t struct_size;

  /* Bytes per element, or 0 for a number that is no type. */
  uint64_t (*dtype_size)(tfp_dtype dtype);
  /* A static name such as "float32". Never NULL. */
  const char *(*dtype_name)(tfp_dtype dtype);

  /* A tensor in host memory, for `release`. Numbers start undefined, strings empty, objects NULL.
   * INVALID_ARGUMENT for a bad shape; RESOURCE_EXHAUSTED. */
  tfp_code (*create)(tfp_dtype dtype, int32_t rank, const int64_t *dims, tfp_tensor **tensor,
                     tfp_status *status);
  /* A tensor with the same elements that stays valid until `release`. It shares them if it can,
   * and copies them if they sit in memory that a run reuses. Treat it as read-only. */
  tfp_code (*keep)(const tfp_tensor *tensor, tfp_tensor **kept, tfp_status *status);
  /* Like `keep`, for the run of elements that starts at element `first` and fills the shape. */
  tfp_code (*keep_part)(const tfp_tensor *tensor, int64_t first, int32_t rank, const int64_t *dims,
                        tfp_tensor **kept, tfp_status *status);
  /* Like `keep`, but the result is in host memory. It waits for a copy from a device. */
  tfp_code (*to_host)(const tfp_tensor *tensor, tfp_tensor **kept, tfp_status *status);
  /* Accepts NULL. */
  void (*release)(tfp_tensor *tensor);
  /* Copies `count` elements of any type over valid ones in host memory: strings are duplicated
   * and objects referenced. The ranges must not overlap. */
  tfp_code (*copy_elements)(tfp_dtype dtype, void *to, const void *from, int64_t count,
                            tfp_status *status);

  /* Valid until the string changes. Not NUL-terminated. */
  tfp_bytes (*string_view)(const tfp_string *string);
  /* Replaces the string with `size` undefined bytes and returns them; NULL if memory ran out. */
  char *(*string_reset)(tfp_string *string, uint64_t size);

  /* One reference to a new object that owns `payload`. If memory ran out, it destroys the payload
   * and returns NULL. */
  tfp_object *(*object_create)(const tfp_object_type *type, void *payload);
  /* Both accept NULL. `object_ref` returns its argument. */
  tfp_object *(*object_ref)(tfp_object *object);
  void (*object_unref)(tfp_object *object);
  /* Borrowed. NULL if the object is NULL or its type has another name. */
  void *(*object_payload)(const tfp_object *object, const char *type_name);
  /* Non-zero if there is more than one reference. */
  int32_t (*object_is_shared)(const tfp_object *object);
} tfp_tensor_services;
#define TFP_TENSOR_SERVICES_SIZE TFP_SIZE_THROUGH(tfp_tensor_services, object_is_shared)

#ifdef __cplusplus
}
#endif

#endif
