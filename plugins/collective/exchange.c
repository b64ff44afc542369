#include "collective/exchange.h"

#include "sdk/half.h"

#include <math.h>
#include <string.h>

/* Elements that are reduced at a time. */
enum { BLOCK = 1024 };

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

static void merge_inputs(const struct member *members, int64_t first, int64_t count, void *total) {
  union block room;
  memcpy(total, operands(members, first, count, &room), (size_t)(count * partial_size(members)));
  for (const struct member *member = members->next; member != NULL; member = member->next) {
    merge_partials(members, total, operands(member, first, count, &room), count);
  }
}

/* `total` may be the first member's output, unless the type is a 16-bit one. */
static void finish_block(const struct member *members, int64_t first, int64_t count, void *total) {
  const struct arithmetic *arithmetic = &arithmetics[members->input->dtype];
  void *result = element_at(members->output, first);
  if (members->job.divides) {
    arithmetic->divide(total, members->group_size, count);
  }
  for (int64_t i = 0; arithmetic->narrow != NULL && i < count; i++) {
    ((uint16_t *)result)[i] = arithmetic->narrow(((const float *)total)[i]);
  }
  hand_out(members->next, first, count, result);
}

static void *place_for_total(const struct member *members, int64_t first, union block *wide) {
  return arithmetics[members->input->dtype].widen == NULL ? element_at(members->output, first)
                                                          : wide;
}

int64_t partial_size(const struct member *members) {
  return max_i64(element_size(members->input), sizeof(float));
}

void reduce_to_partial(const struct member *members, int64_t first, int64_t count, void *partial) {
  int64_t size = partial_size(members);
  for (int64_t done = 0; done < count; done += BLOCK) {
    merge_inputs(members, first + done, min_i64(BLOCK, count - done),
                 (char *)partial + done * size);
  }
}

void merge_partials(const struct member *members, void *to, const void *from, int64_t count) {
  arithmetics[members->input->dtype].merge(members->job.merge, to, from, count);
}

void finish_reduction(const struct member *members, int64_t first, int64_t count,
                      const void *total) {
  int64_t size = partial_size(members);
  for (int64_t done = 0; done < count; done += BLOCK) {
    int64_t length = min_i64(BLOCK, count - done);
    union block wide;
    void *copy = place_for_total(members, first + done, &wide);
    memcpy(copy, (const char *)total + done * size, (size_t)(length * size));
    finish_block(members, first + done, length, copy);
  }
}

void hand_out(const struct member *members, int64_t position, int64_t count, const void *elements) {
  for (const struct member *to = members; to != NULL; to = to->next) {
    memcpy(element_at(to->output, position), elements, (size_t)(count * element_size(to->output)));
  }
}

/* The inputs follow each other in every output. A broadcast has only one. */
static void concatenate(const struct member *members, int64_t first, int64_t count) {
  int64_t position = first;
  for (const struct member *from = members; from != NULL; from = from->next) {
    if (from->input != NULL) {
      hand_out(members, position, count, element_at(from->input, first));
      position += from->input->count;
    }
  }
}

void exchange(const struct member *members, int64_t first, int64_t count) {
  if (members->job.kind != KIND_REDUCE) {
    concatenate(members, first, count);
    return;
  }
  for (int64_t done = 0; done < count; done += BLOCK) {
    int64_t length = min_i64(BLOCK, count - done);
    union block wide;
    void *total = place_for_total(members, first + done, &wide);
    merge_inputs(members, first + done, length, total);
    finish_block(members, first + done, length, total);
  }
}
