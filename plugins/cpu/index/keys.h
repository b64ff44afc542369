/* Real numbers, bools and strings in a form that can be compared and hashed without their type. */
#ifndef PLUGINS_CPU_INDEX_KEYS_H
#define PLUGINS_CPU_INDEX_KEYS_H

#include "cpu/index/picks.h"

#define KEY_TYPES (REAL_TYPES | TYPE(BOOL) | TYPE(STRING))

struct keys {
  const int64_t *numbers; /* in the order of the elements; or NULL */
  const tfp_bytes *strings;
  bool are_floats; /* then INT64_MAX stands for NaN */
};

tfp_code keys_of(tfp_call *call, const tfp_tensor *tensor, struct keys *keys);

static inline bool key_is_nan(const struct keys *keys, int64_t index) {
  return keys->are_floats && keys->numbers[index] == INT64_MAX;
}

int compare_bytes(tfp_bytes a, tfp_bytes b);

/* For keys of one type. Zeros of either sign are the same, and NaN comes last. */
static inline int compare_keys(const struct keys *a, int64_t i, const struct keys *b, int64_t j) {
  if (a->numbers == NULL) {
    return compare_bytes(a->strings[i], b->strings[j]);
  }
  return (a->numbers[i] > b->numbers[j]) - (a->numbers[i] < b->numbers[j]);
}

/* NaN equals nothing. */
static inline bool keys_equal(const struct keys *a, int64_t i, const struct keys *b, int64_t j) {
  return compare_keys(a, i, b, j) == 0 && !key_is_nan(a, i);
}

#endif
