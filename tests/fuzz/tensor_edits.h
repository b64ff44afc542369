/* Random changes to one tensor. */
#ifndef TESTS_FUZZ_TENSOR_EDITS_H
#define TESTS_FUZZ_TENSOR_EDITS_H

#include "fuzz/fuzz.h"
#include "tensor/tensor.h"

/* By flat index, in which a complex element counts as two. Integers keep all of their bits. */
int64_t number_count(const tfp_tensor *tensor);
int64_t integer_at(const tfp_tensor *tensor, int64_t index);
void put_integer(const tfp_tensor *tensor, int64_t index, int64_t value);

/* Any type that a constant can have. */
tfp_dtype draw_dtype(struct random *random);
/* A size for a dimension, mostly small. */
int64_t draw_size(struct random *random);
/* `dims` has room for TFP_MAX_RANK. Returns the new rank. */
int32_t change_dims(int64_t *dims, int32_t rank, struct random *random);

/* Fills an empty header with the elements of `from`, converted and repeated. False if that would be
 * too large. `from` may be NULL. */
bool tensor_remake(struct tensor *to, const struct tensor *from, tfp_dtype dtype, tfp_shape shape);
void change_elements(const tfp_tensor *tensor, struct random *random);

#endif
