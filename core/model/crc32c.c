#include "model/crc32c.h"

#include <pthread.h>
#include <string.h>

#ifdef __x86_64__
#include <nmmintrin.h>
#endif

/* Remainders are bit-reversed: the top bit is the coefficient of 1. */
#define POLYNOMIAL UINT32_C(0x82f63b78)
#define REMAINDER_ONE UINT32_C(0x80000000)

static uint32_t times_x(uint32_t remainder) {
  return (remainder >> 1) ^ (POLYNOMIAL & -(remainder & 1));
}

static uint32_t multiply(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (; a != 0; a <<= 1, b = times_x(b)) {
    product ^= b & -(a >> 31);
  }
  return product;
}

uint32_t crc32c_factor(size_t size) {
  uint32_t factor = REMAINDER_ONE;
  for (uint32_t square = REMAINDER_ONE >> 8; size != 0; size >>= 1) {
    factor = (size & 1) != 0 ? multiply(factor, square) : factor;
    square = multiply(square, square);
  }
  return factor;
}

uint32_t crc32c_join(uint32_t first, uint32_t second, uint32_t factor) {
  return multiply(factor, first) ^ second;
}

static uint64_t load_word(const unsigned char *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

/* What each byte adds to the remainder when n more bytes follow it. */
static uint32_t byte_effect[8][256];

static void fill_byte_effect(void) {
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t remainder = byte;
    for (int bit = 0; bit < 64; bit++) {
      remainder = times_x(remainder);
      byte_effect[bit / 8][byte] = remainder;
    }
  }
}

uint32_t crc32c_extend_portable(uint32_t crc, const void *data, size_t size) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, fill_byte_effect);
  const unsigned char *next = data;
  uint32_t remainder = ~crc;
  for (; size >= 8; size -= 8, next += 8) {
    uint64_t word = load_word(next) ^ remainder;
    remainder = 0;
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) {
      remainder ^= byte_effect[7 - i][(word >> (8 * i)) & 0xff];
    }
  }
  for (; size > 0; size--, next++) {
    remainder = byte_effect[0][(remainder ^ *next) & 0xff] ^ (remainder >> 8);
  }
  return ~remainder;
}

#ifdef __x86_64__

enum { LANE_BYTES = CRC32C_STRIDE / 3 };

/* Multiplying a remainder by this moves it past one lane of zeros. */
static uint32_t lane_factor;

static void find_lane_factor(void) {
  lane_factor = crc32c_factor(LANE_BYTES);
}

/* The instruction takes three cycles and one can start in each, so three lanes run at once. */
__attribute__((target("sse4.2"))) static uint32_t sum_stride(uint32_t remainder,
                                                             const unsigned char *first) {
  const unsigned char *second = first + LANE_BYTES;
  const unsigned char *third = second + LANE_BYTES;
  uint64_t a = remainder;
  uint64_t b = 0;
  uint64_t c = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < LANE_BYTES; i += 8) {
    a = _mm_crc32_u64(a, load_word(first + i));
    b = _mm_crc32_u64(b, load_word(second + i));
    c = _mm_crc32_u64(c, load_word(third + i));
  }
  return multiply(lane_factor, multiply(lane_factor, (uint32_t)a) ^ (uint32_t)b) ^ (uint32_t)c;
}

__attribute__((target("sse4.2"))) static uint32_t
extend_sse42(uint32_t crc, const unsigned char *next, size_t size) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_lane_factor);
  uint32_t remainder = ~crc;
  for (; size >= CRC32C_STRIDE; size -= CRC32C_STRIDE, next += CRC32C_STRIDE) {
    remainder = sum_stride(remainder, next);
  }
  for (; size >= 8; size -= 8, next += 8) {
    remainder = (uint32_t)_mm_crc32_u64(remainder, load_word(next));
  }
  for (; size > 0; size--, next++) {
    remainder = _mm_crc32_u8(remainder, *next);
  }
  return ~remainder;
}

#endif

uint32_t crc32c_extend(uint32_t crc, const void *data, size_t size) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) {
    return extend_sse42(crc, data, size);
  }
#endif
  return crc32c_extend_portable(crc, data, size);
}
