/* Integer arguments and partial shapes, as shape functions need them, and room for results. */
#ifndef PLUGINS_SDK_ARGUMENTS_H
#define PLUGINS_SDK_ARGUMENTS_H

#include "sdk/numbers.h"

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

/* INVALID_ARGUMENT, naming `what`, unless the input's shape agrees with this one. */
tfp_code expect_shape(tfp_call *call, int32_t input, const char *what, tfp_shape expected);

#define ANY TFP_UNKNOWN_SIZE
/* Expands to a rank and an array of dimensions. */
#define DIMS(...)                                                                                  \
  (int32_t)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), ((int64_t[]){__VA_ARGS__})

static inline tfp_code expect_dims(tfp_call *call, int32_t input, const char *what, int32_t rank,
                                   const int64_t *dims) {
  return expect_shape(call, input, what, (tfp_shape){rank, dims});
}

static inline tfp_code expect_scalar(tfp_call *call, int32_t input, const char *what) {
  return expect_rank(call, input, what, 0, 0);
}

/* Reads an input that lists `count` sizes of at least `lowest`. Those to come are ANY. */
tfp_code read_sizes(tfp_call *call, int32_t input, const char *what, int32_t count, int64_t lowest,
                    int64_t *sizes);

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

static inline tfp_code set_dims(tfp_call *call, int32_t output, int32_t rank, const int64_t *dims) {
  return host->call->set_shape(call, output, rank, dims);
}

static inline tfp_code set_shape(tfp_call *call, int32_t output, tfp_shape shape) {
  return host->call->set_shape(call, output, shape.rank, shape.dims);
}

/* INVALID_ARGUMENT unless a variable's value has this type. */
tfp_code expect_variable_type(tfp_call *call, const tfp_tensor *value, tfp_dtype dtype);
/* For an op that changes the variable of input 0 and, if that is a Ref, passes it on. */
tfp_code infer_variable_change(tfp_call *call);

/* Allocates `outputs[output]`, unless the host has because its shape was known. */
tfp_code make_output(tfp_call *call, int32_t output, int32_t rank, const int64_t *dims);
tfp_code make_vector(tfp_call *call, int32_t output, int64_t length);
/* The same, and gives the tensor. */
tfp_code new_output(tfp_call *call, int32_t output, tfp_shape shape, const tfp_tensor **tensor);

/* Zeroed room for `count` things, until the phase ends. */
tfp_code new_room(tfp_call *call, int64_t count, int64_t size, void **room);
tfp_code new_ints(tfp_call *call, int64_t count, int64_t **ints);
/* The same for `rows` times `columns` things. NULL means RESOURCE_EXHAUSTED. */
void *call_table(tfp_call *call, int64_t rows, int64_t columns, int64_t size);

static inline void *zeroed_array(tfp_call *call, int64_t count, int64_t size) {
  return call_table(call, count, 1, size);
}

/* The product of dimensions `first` up to, but not including, `end`. */
static inline int64_t dims_product(const int64_t *dims, int32_t first, int32_t end) {
  return shape_count((tfp_shape){end - first, end > first ? dims + first : NULL});
}

#endif
