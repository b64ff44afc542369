/* Short vectors of integers: shapes, axes and offsets. Arithmetic on what is known happens at once,
 * and the rest becomes ops. So a formula is written once, and with exact shapes, as on the tape, it
 * adds no op for them. A single integer is a tuple of one. */
#ifndef PLUGINS_GRADIENTS_TUPLES_H
#define PLUGINS_GRADIENTS_TUPLES_H

#include "gradients/terms.h"

struct tuple {
  int32_t count;         /* or TFP_UNKNOWN_SIZE */
  const int64_t *values; /* may be NULL, and any may be TFP_UNKNOWN_INT */
  term computed;         /* an int32 vector, unless all values are known */
};

static inline int64_t tuple_value(struct tuple tuple, int32_t index) {
  return tuple.values == NULL ? TFP_UNKNOWN_INT : tuple.values[index];
}

#define TUPLE(at, ...) tuple_from(at, ARRAY_OF(const int64_t, __VA_ARGS__))
struct tuple tuple_from(const struct site *at, const int64_t *values, int32_t count);
/* The elements of an integer term of any shape. */
struct tuple elements_of(const struct site *at, term integers);
/* The shape of a tensor, or of a variable's value. */
struct tuple dims_of(const struct site *at, term value);
struct tuple rank_of(const struct site *at, term value);
struct tuple length_of(const struct site *at, struct tuple tuple);

/* 0, 1, ..., count - 1 */
struct tuple tuple_range(const struct site *at, struct tuple count);
struct tuple tuple_repeat(const struct site *at, int64_t value, struct tuple count);
#define JOIN(at, ...) tuple_join(at, ARRAY_OF(const struct tuple, __VA_ARGS__))
struct tuple tuple_join(const struct site *at, const struct tuple *parts, int32_t count);

/* Python's tuple[begin:end], and tuple[begin::step] for a positive step. */
enum { END = INT32_MAX };
struct tuple tuple_span(const struct site *at, struct tuple tuple, struct tuple begin,
                        struct tuple end);
struct tuple tuple_part(const struct site *at, struct tuple tuple, int64_t begin, int64_t end);
struct tuple tuple_every(const struct site *at, struct tuple tuple, int64_t begin, int64_t step);
/* Positions are not negative. One value may stand for all. */
struct tuple tuple_take(const struct site *at, struct tuple tuple, struct tuple positions);
struct tuple tuple_put(const struct site *at, struct tuple tuple, struct tuple positions,
                       struct tuple values);
struct tuple tuple_without(const struct site *at, struct tuple tuple, struct tuple unwanted);
/* a[0], b[0], a[1], b[1], ... */
struct tuple tuple_interleave(const struct site *at, struct tuple a, struct tuple b);

/* A tuple of one broadcasts. */
struct tuple tuple_add(const struct site *at, struct tuple a, struct tuple b);
struct tuple tuple_sub(const struct site *at, struct tuple a, struct tuple b);
struct tuple tuple_product(const struct site *at, struct tuple tuple);
/* Axes of `value`, counted from the front. */
struct tuple axes_from_front(const struct site *at, struct tuple axes, term value);

/* These are int32, unless a value needs int64. */
term as_vector(const struct site *at, struct tuple tuple);
term as_scalar(const struct site *at, struct tuple single);
/* A matrix of two columns, as paddings are. */
term as_pairs(const struct site *at, struct tuple left, struct tuple right);
/* A vector of int32 or int64. */
term as_vector_of(const struct site *at, struct tuple tuple, tfp_dtype dtype);
/* A scalar of the type of `like`. */
term as_number(const struct site *at, struct tuple single, term like);

#endif
