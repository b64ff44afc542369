/* Integer arguments and partial shapes, as the shape functions of this folder need them. */
#ifndef PLUGINS_CPU_ARRAY_ARGUMENTS_H
#define PLUGINS_CPU_ARRAY_ARGUMENTS_H

#include "cpu/cpu.h"

#include <inttypes.h>

/* What is known of the elements of an integer input. */
struct ints {
  int64_t count; /* or TFP_UNKNOWN_SIZE */
  bool all_known;
  const int64_t *values; /* or NULL */
};

static inline int64_t int_at(const struct ints *ints, int64_t index) {
  return ints->values == NULL ? TFP_UNKNOWN_INT : ints->values[index];
}

/* For any index type. A true INT64_MIN reads as one more, to keep it apart from the unknown. */
tfp_code read_ints(tfp_call *call, int32_t input, struct ints *ints);
/* The value of an input that must hold one integer, or TFP_UNKNOWN_INT. */
tfp_code read_int(tfp_call *call, int32_t input, const char *what, int64_t *value);
/* An element of a tensor of any index type. */
int64_t index_at(const tfp_tensor *tensor, int64_t position);
/* Stores into an int32 or int64 tensor. */
void index_set(const tfp_tensor *tensor, int64_t position, int64_t value);

/* Shapes are computed from tensors this small, so shape functions follow their elements. */
enum { SHAPE_ARITHMETIC_LIMIT = 16 };
bool suits_shape_arithmetic(tfp_shape shape);

static inline bool is_index_type(tfp_dtype dtype) {
  return dtype == TFP_INT32 || dtype == TFP_INT64;
}

/* A shape under construction. The rank, or any dimension, may be TFP_UNKNOWN_SIZE. */
struct partial_shape {
  int32_t rank;
  int64_t dims[TFP_MAX_RANK];
};

static inline tfp_shape shape_view(const struct partial_shape *shape) {
  return (tfp_shape){shape->rank, shape->dims};
}

static inline struct shape_text view_text(tfp_shape shape) {
  return dims_text(shape.rank, shape.dims);
}

/* The dimensions from `first` on. The rank is unknown or at least `first`. */
tfp_shape shape_tail(tfp_shape shape, int32_t first);
/* The number of elements: TFP_UNKNOWN_SIZE if any part is unknown, and at most INT64_MAX. */
int64_t shape_count(tfp_shape shape);
bool shapes_agree(tfp_shape a, tfp_shape b);

void shape_assign(struct partial_shape *shape, tfp_shape from);
/* Adds what `other` knows. False, leaving the shape alone, if they contradict each other. */
bool shape_merge(struct partial_shape *shape, tfp_shape other);
/* INVALID_ARGUMENT if the rank would pass TFP_MAX_RANK. An unknown rank stays unknown. */
tfp_code shape_append(tfp_call *call, struct partial_shape *shape, tfp_shape more);
tfp_code shape_insert(tfp_call *call, struct partial_shape *shape, int32_t axis, int64_t dim);
/* The shape of `rank` unknown dimensions, where the rank may be unknown too. */
tfp_code shape_of_rank(tfp_call *call, struct partial_shape *shape, int64_t rank);
/* The shape that a vector spells out. INVALID_ARGUMENT for a negative size. */
tfp_code shape_from_ints(tfp_call *call, struct partial_shape *shape, const struct ints *sizes);

/* Arithmetic on sizes that may be unknown. INVALID_ARGUMENT on overflow. */
tfp_code dim_add(tfp_call *call, int64_t *dim, int64_t more);
tfp_code dim_multiply(tfp_call *call, int64_t *dim, int64_t factor);

static inline tfp_code set_shape(tfp_call *call, int32_t output, tfp_shape shape) {
  return host->call->set_shape(call, output, shape.rank, shape.dims);
}

static inline void *element_at(const tfp_tensor *tensor, int64_t position) {
  return (char *)tensor->data + position * element_size(tensor);
}

/* allocate_output with a code. */
tfp_code new_output(tfp_call *call, int32_t output, tfp_shape shape, const tfp_tensor **tensor);

/* The product of dimensions `first` up to, but not including, `end`. */
static inline int64_t dims_product(const int64_t *dims, int32_t first, int32_t end) {
  return shape_count((tfp_shape){end - first, end > first ? dims + first : NULL});
}

#endif
