#include "cpu/random/philox.h"

#include <math.h>

enum { ROUNDS = 10 };

void philox_draw(struct philox *philox, uint32_t *words, int64_t blocks) {
  struct philox at = *philox;
  for (int64_t block = 0; block < blocks; block++) {
    uint32_t a = (uint32_t)at.counter[0];
    uint32_t b = at.counter[0] >> 32;
    uint32_t c = (uint32_t)at.counter[1];
    uint32_t d = at.counter[1] >> 32;
#pragma GCC unroll 10
    for (uint32_t round = 0; round < ROUNDS; round++) {
      uint64_t first = UINT64_C(0xd2511f53) * a;
      uint64_t second = UINT64_C(0xcd9e8d57) * c;
      a = (uint32_t)(second >> 32) ^ b ^ ((uint32_t)at.key + round * 0x9e3779b9U);
      c = (uint32_t)(first >> 32) ^ d ^ ((uint32_t)(at.key >> 32) + round * 0xbb67ae85U);
      b = (uint32_t)second;
      d = (uint32_t)first;
    }
    uint32_t *out = words + block * BLOCK_WORDS;
    out[0] = a;
    out[1] = b;
    out[2] = c;
    out[3] = d;
    at = philox_after(at, 1);
  }
  *philox = at;
}

struct philox philox_from_seed(uint64_t first, uint64_t second) {
  struct philox mixer = {{first, second}, UINT64_C(0x02461e293ec8f720)};
  uint32_t words[BLOCK_WORDS];
  philox_draw(&mixer, words, 1);
  return (struct philox){{0, join_words(words + 2)}, join_words(words)};
}

/* The Box-Muller transform, kept away from the logarithm of zero. */
void normal_floats(const uint32_t *words, float *pair) {
  float unit = unit_float(words[0], 23);
  float radius = sqrtf(-2 * logf(unit < 1e-7F ? 1e-7F : unit));
  float angle = (float)(2 * M_PI * unit_float(words[1], 23));
  pair[0] = sinf(angle) * radius;
  pair[1] = cosf(angle) * radius;
}

void normal_doubles(const uint32_t *words, double *pair) {
  double radius = sqrt(-2 * log(fmax(unit_double(words), 1e-7)));
  double angle = 2 * M_PI * unit_double(words + 2);
  pair[0] = sin(angle) * radius;
  pair[1] = cos(angle) * radius;
}
