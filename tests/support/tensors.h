/* Making and comparing tensors. */
#ifndef TESTS_SUPPORT_TENSORS_H
#define TESTS_SUPPORT_TENSORS_H

#include "support/scope.h"

enum { TEST_MAX_RANK = 12 };

/* For placeholders and attributes, the rank or a dimension may be -1. */
struct dims {
  int rank;
  int64_t size[TEST_MAX_RANK];
};
#define SHAPE(...) dims_from(COUNTED(const int64_t, __VA_ARGS__))
#define SCALAR ((struct dims){0})
#define ANY_SHAPE ((struct dims){.rank = -1})
struct dims dims_from(const int64_t *sizes, int rank);
struct dims dims_of(const TF_Tensor *tensor);
int64_t dims_count(struct dims shape);
bool dims_equal(struct dims a, struct dims b);
const char *dims_text(struct dims shape);

/* Literals. Give every element, or one for them all. */
#define F32(shape, ...) VALUES(TF_FLOAT, shape, __VA_ARGS__)
#define F64(shape, ...) VALUES(TF_DOUBLE, shape, __VA_ARGS__)
#define I32(shape, ...) INTEGERS(TF_INT32, shape, __VA_ARGS__)
#define I64(shape, ...) INTEGERS(TF_INT64, shape, __VA_ARGS__)
#define BOOLS(shape, ...) INTEGERS(TF_BOOL, shape, __VA_ARGS__)
#define STRINGS(shape, ...) from_strings(shape, COUNTED(const char *const, __VA_ARGS__))
/* An int32 vector, as for axes and sizes. */
#define VECTOR(...) int32_vector(COUNTED(const int64_t, __VA_ARGS__))
/* Any numeric type, half and bfloat16 too. A complex element takes two values. */
#define VALUES(dtype, shape, ...) from_doubles(dtype, shape, COUNTED(const double, __VA_ARGS__))
#define INTEGERS(dtype, shape, ...) from_integers(dtype, shape, COUNTED(const int64_t, __VA_ARGS__))

TF_Tensor *from_doubles(TF_DataType dtype, struct dims shape, const double *values, int count);
TF_Tensor *from_integers(TF_DataType dtype, struct dims shape, const int64_t *values, int count);
TF_Tensor *from_strings(struct dims shape, const char *const *values, int count);
/* Copies elements that already have the type. */
TF_Tensor *from_bytes(TF_DataType dtype, struct dims shape, const void *elements);
/* A scalar string, which may hold NULs. */
TF_Tensor *byte_string(const void *bytes, size_t size);
/* A scalar string that is cut short, or has a few bytes overwritten. */
TF_Tensor *damaged_copy(const TF_Tensor *string);
TF_Tensor *int32_vector(const int64_t *values, int count);

/* Zeros or empty strings. Also the way to make a tensor with no elements. */
TF_Tensor *zeros(TF_DataType dtype, struct dims shape);
/* 0, 1, 2, ... */
TF_Tensor *iota(TF_DataType dtype, struct dims shape);
/* Uniform; for integers both ends are included. */
TF_Tensor *random_tensor(TF_DataType dtype, struct dims shape, double low, double high);
/* Deletes a tensor that the test got elsewhere when the test ends. */
TF_Tensor *test_own(TF_Tensor *tensor);

/* Numbers by flat index, in which a complex element counts as two. */
double value_at(const TF_Tensor *tensor, int64_t index);
void set_value_at(TF_Tensor *tensor, int64_t index, double value);
/* A copy with a NUL after it. */
const char *string_at(const TF_Tensor *tensor, int64_t index);

#define assert_shape(tensor, shape) AT_THIS_LINE(expect_shape(tensor, shape))
/* The same type, shape and values. NaN equals NaN, and 0 equals -0. */
#define assert_tensor(actual, expected) AT_THIS_LINE(expect_close(actual, expected, 0))
/* Floating-point values may be off by tolerance * (1 + |expected|). Others must be equal. */
#define assert_close(actual, expected, tolerance)                                                  \
  AT_THIS_LINE(expect_close(actual, expected, tolerance))
void expect_shape(const TF_Tensor *tensor, struct dims shape);
void expect_close(const TF_Tensor *actual, const TF_Tensor *expected, double tolerance);

#endif
