/* Arithmetic for every type but float32: elements widen to one of three types, and narrow again. */
#ifndef PLUGINS_CPU_DENSE_WIDE_H
#define PLUGINS_CPU_DENSE_WIDE_H

#include "cpu/cpu.h"

/* Elements of a wide type, `stride` of them apart. */
struct wide_line {
  void *data;
  int64_t stride;
};

/* double, a wrapping int64_t, or double complex. All zero bytes are 0 in each. */
struct arithmetic {
  tfp_dtype dtype;
  int64_t size;
  const void *one;
  /* sums[i] += a[i] * b[i] */
  void (*multiply_add)(struct wide_line sums, struct wide_line a, struct wide_line b,
                       int64_t count);
};

/* The one that holds every value of `dtype`. */
const struct arithmetic *arithmetic_for(tfp_dtype dtype);
void widen(const struct arithmetic *type, void *to, const tfp_tensor *from, bool conjugates);
void narrow(const struct arithmetic *type, const tfp_tensor *to, const void *from);

static inline struct wide_line wide_at(const struct arithmetic *type, void *data, int64_t index,
                                       int64_t stride) {
  return (struct wide_line){(char *)data + index * type->size, stride};
}

#endif
