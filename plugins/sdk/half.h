/* Conversions between float32 and the two 16-bit floating-point types. */
#ifndef PLUGINS_SDK_HALF_H
#define PLUGINS_SDK_HALF_H

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline float float_from_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline uint32_t bits_of(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

/* Drops `count` low bits, rounding to the nearest and ties to even. */
static inline uint32_t shift_rounding(uint32_t bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1)) >> count;
}

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, HALF_NORMAL = 0x400 };
enum { HALF_REBIAS = (127 - 15) << 23, BFLOAT16_NAN = 0x7fc0 };

static inline float half_value(uint16_t half) {
  uint32_t size = half & (HALF_SIGN - 1U);
  uint32_t bits = (size << 13) + (size >= HALF_INFINITY ? 2 * HALF_REBIAS : HALF_REBIAS);
  if (size < HALF_NORMAL) {
    bits = bits_of((float)size * 0x1p-24F);
  }
  return float_from_bits(bits | (uint32_t)(half & HALF_SIGN) << 16);
}

static inline uint16_t half_bits(float value) {
  uint32_t sign = (bits_of(value) >> 16) & HALF_SIGN;
  float size = fabsf(value);
  if (!(size < 0x1p16F)) {
    return sign | (isnan(size) ? HALF_NAN : HALF_INFINITY);
  }
  if (size < 0x1p-14F) {
    /* Floats just above a half are spaced like the subnormal halves. */
    return sign | (bits_of(size + 0.5F) - bits_of(0.5F));
  }
  return sign | shift_rounding(bits_of(size) - HALF_REBIAS, 13);
}

static inline float bfloat16_value(uint16_t bits) {
  return float_from_bits((uint32_t)bits << 16);
}

static inline uint16_t bfloat16_bits(float value) {
  return isnan(value) ? BFLOAT16_NAN : shift_rounding(bits_of(value), 16);
}

#endif
