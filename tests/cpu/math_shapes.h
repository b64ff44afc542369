/* Random shapes, and broadcasting done the slow way, for the tests of the arithmetic ops. */
#ifndef TESTS_CPU_MATH_SHAPES_H
#define TESTS_CPU_MATH_SHAPES_H

#include "support/support.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Its sizes straddle those of vectors and blocks. */
static inline struct dims random_shape(int lowest_rank, int64_t most_elements) {
  static const int64_t sizes[] = {1, 2, 3, 5, 8, 16, 17, 33, 64, 100, 257, 600, 1025, 20000};
  struct dims shape = {.rank = (int)random_int(lowest_rank, 5)};
  for (int axis = 0; axis < shape.rank; axis++) {
    int64_t size = sizes[random_int(0, COUNT_OF(sizes) - 1)];
    shape.size[axis] = size <= most_elements ? size : random_int(1, most_elements < 3 ? 1 : 3);
    most_elements /= shape.size[axis];
  }
  return shape;
}

/* One that broadcasts to `whole`. */
static inline struct dims random_part(struct dims whole) {
  if (random_int(0, 2) == 0) {
    return whole;
  }
  struct dims part = {.rank = (int)random_int(0, whole.rank)};
  for (int axis = 0; axis < part.rank; axis++) {
    part.size[axis] = random_int(0, 1) ? whole.size[whole.rank - part.rank + axis] : 1;
  }
  return part;
}

/* The element of `part` that broadcasting puts at `index` of `whole`. */
static inline int64_t index_in_part(struct dims part, struct dims whole, int64_t index) {
  int64_t found = 0;
  int64_t stride = 1;
  for (int back = 1; back <= part.rank; back++) {
    int64_t size = part.size[part.rank - back];
    found += size == 1 ? 0 : index % size * stride;
    index /= whole.size[whole.rank - back];
    stride *= size;
  }
  return found;
}

static inline struct dims joint_shape(struct dims a, struct dims b) {
  struct dims joint = a.rank > b.rank ? a : b;
  struct dims other = a.rank > b.rank ? b : a;
  for (int back = 1; back <= other.rank; back++) {
    if (joint.size[joint.rank - back] == 1) {
      joint.size[joint.rank - back] = other.size[other.rank - back];
    }
  }
  return joint;
}

#endif
