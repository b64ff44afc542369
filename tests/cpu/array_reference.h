/* Random cases and naive answers for the ops that move data. */
#ifndef TESTS_CPU_ARRAY_REFERENCE_H
#define TESTS_CPU_ARRAY_REFERENCE_H

#include "support/support.h"

/* Runs `trial` on many small cases, and then on a few that are large enough for three threads. */
void for_random_cases(void (*trial)(void));

/* Small ones are sometimes empty. */
struct dims random_shape(int lowest_rank);
/* Of any element size, or strings. */
TF_DataType random_type(void);
TF_Tensor *random_elements(TF_DataType dtype, struct dims shape);
/* An axis as users may give it: half of the time counted from the end. */
int64_t either_end(int axis, int rank);

/* A position is a `struct dims` of coordinates. */
struct dims position_of(struct dims shape, int64_t index);
int64_t index_of(struct dims shape, struct dims position);
void copy_element(TF_Tensor *to, int64_t to_index, const TF_Tensor *from, int64_t from_index);

/* Turns a position of the output into one of the input. False leaves the element zero. */
typedef bool (*source_rule)(struct dims *position, const void *context);
TF_Tensor *rearranged(const TF_Tensor *input, struct dims shape, source_rule rule,
                      const void *context);
/* The box of this shape whose corner is at `begin`. */
TF_Tensor *box_of(const TF_Tensor *input, struct dims begin, struct dims shape);
TF_Tensor *reshaped(const TF_Tensor *input, struct dims shape);

static inline TF_Tensor *vector_of(struct dims values) {
  return int32_vector(values.size, values.rank);
}

#define CHECK_INVALID(fragment, ...) CHECK_OP_FAILS(TF_INVALID_ARGUMENT, fragment, __VA_ARGS__)

#endif
