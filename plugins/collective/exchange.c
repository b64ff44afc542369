#include "collective/exchange.h"

#include "sdk/half.h"

#include <math.h>
#include <string.h>

/* Elements that are reduced at a time. */
enum { BLOCK = 512 };

union block {
  float floats[BLOCK];
  double doubles[BLOCK];
  int64_t wholes[BLOCK];
};

/* `wrapping` is the type in which sums and products are defined to overflow. */
#define ARITHMETIC(name, type, wrapping, is_nan)                                                   \
  typedef type name##_element;                                                                     \
  static void merge_##name(enum merge merge, void *to, const void *from, int64_t count) {          \
    name##_element *restrict a = to;                                                               \
    const name##_element *restrict b = from;                                                       \
    for (int64_t i = 0; merge == MERGE_ADD && i < count; i++) {                                    \
      a[i] = (type)((wrapping)a[i] + (wrapping)b[i]);                                              \
    }                                                                                              \
    for (int64_t i = 0; merge == MERGE_MUL && i < count; i++) {                                    \
      a[i] = (type)((wrapping)a[i] * (wrapping)b[i]);                                              \
    }                                                                                              \
    for (int64_t i = 0; merge == MERGE_MIN && i < count; i++) {                                    \
      a[i] = b[i] < a[i] || is_nan(b[i]) ? b[i] : a[i];                                            \
    }                                                                                              \
    for (int64_t i = 0; merge == MERGE_MAX && i < count; i++) {                                    \
      a[i] = b[i] > a[i] || is_nan(b[i]) ? b[i] : a[i];                                            \
    }                                                                                              \
  }                                                                                                \
  static void divide_##name(void *to, int32_t divisor, int64_t count) {                            \
    name##_element *a = to;                                                                        \
    for (int64_t i = 0; i < count; i++) {                                                          \
      a[i] /= (type)divisor;                                                                       \
    }                                                                                              \
  }

#define NEVER(x) false
ARITHMETIC(float, float, float, isnan)
ARITHMETIC(double, double, double, isnan)
ARITHMETIC(int32, int32_t, uint32_t, NEVER)
ARITHMETIC(int64, int64_t, uint64_t, NEVER)

static const struct arithmetic {
  void (*merge)(enum merge merge, void *to, const void *from, int64_t count);
  void (*divide)(void *to, int32_t divisor, int64_t count);
  /* Of a 16-bit type, which is reduced as float32 and rounded once. */
  float (*widen)(uint16_t bits);
  uint16_t (*narrow)(float value);
} arithmetics[] = {
    [TFP_FLOAT] = {merge_float, divide_float},
    [TFP_DOUBLE] = {merge_double, divide_double},
    [TFP_INT32] = {merge_int32, divide_int32},
    [TFP_INT64] = {merge_int64, divide_int64},
    [TFP_HALF] = {merge_float, divide_float, half_value, half_bits},
    [TFP_BFLOAT16] = {merge_float, divide_float, bfloat16_value, bfloat16_bits},
};

static void *element_at(const tfp_tensor *tensor, int64_t index) {
  return (char *)tensor->data + index * element_size(tensor);
}

/* The input's elements, in `room` if they had to be widened. */
static const void *operands(const struct member *member, int64_t first, int64_t count,
                            union block *room) {
  const struct arithmetic *arithmetic = &arithmetics[member->input->dtype];
  const void *elements = element_at(member->input, first);
  if (arithmetic->widen == NULL) {
    return elements;
  }
  for (int64_t i = 0; i < count; i++) {
    room->floats[i] = arithmetic->widen(((const uint16_t *)elements)[i]);
  }
  return room;
}

static void reduce_block(const struct member *members, int64_t first, int64_t count) {
  const struct arithmetic *arithmetic = &arithmetics[members->input->dtype];
  size_t size = (size_t)(count * element_size(members->input));
  void *result = element_at(members->output, first);
  union block wide;
  void *total = arithmetic->widen == NULL ? result : &wide;
  const void *start = operands(members, first, count, &wide);
  if (start != total) {
    memcpy(total, start, size);
  }
  for (const struct member *member = members->next; member != NULL; member = member->next) {
    union block room;
    arithmetic->merge(members->job.merge, total, operands(member, first, count, &room), count);
  }
  if (members->job.divides) {
    arithmetic->divide(total, members->group_size, count);
  }
  for (int64_t i = 0; total == &wide && i < count; i++) {
    ((uint16_t *)result)[i] = arithmetic->narrow(wide.floats[i]);
  }
  for (const struct member *member = members->next; member != NULL; member = member->next) {
    memcpy(element_at(member->output, first), result, size);
  }
}

/* The inputs follow each other in every output. A broadcast has only one. */
static void concatenate(const struct member *members, int64_t first, int64_t count) {
  int64_t position = first;
  for (const struct member *from = members; from != NULL; from = from->next) {
    if (from->input == NULL) {
      continue;
    }
    for (const struct member *to = members; to != NULL; to = to->next) {
      memcpy(element_at(to->output, position), element_at(from->input, first),
             (size_t)(count * element_size(from->input)));
    }
    position += from->input->count;
  }
}

void exchange(const struct member *members, int64_t first, int64_t count) {
  if (members->job.kind != KIND_REDUCE) {
    concatenate(members, first, count);
    return;
  }
  for (int64_t done = 0; done < count; done += BLOCK) {
    reduce_block(members, first + done, min_i64(BLOCK, count - done));
  }
}
