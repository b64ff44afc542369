/* Repeatable random numbers. */
#ifndef TOOLS_CONFORM_RANDOM_H
#define TOOLS_CONFORM_RANDOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Any state is a valid seed. */
struct random {
  uint64_t state;
};

/* SplitMix64. */
static inline uint64_t random_bits(struct random *random) {
  random->state += UINT64_C(0x9e3779b97f4a7c15);
  uint64_t bits = random->state;
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

/* From `low` to `high`, both included; `low` if there is no such number. */
static inline int64_t random_int(struct random *random, int64_t low, int64_t high) {
  return high <= low ? low : low + (int64_t)(random_bits(random) % (uint64_t)(high - low + 1));
}

static inline bool random_one_in(struct random *random, int64_t count) {
  return random_int(random, 1, count) == 1;
}

#define RANDOM_ITEM(random, array)                                                                 \
  ((array)[random_int((random), 0, (int64_t)(sizeof(array) / sizeof((array)[0])) - 1)])

#endif
