/* A thread's rounding direction, flushing of subnormals and traps, on x86 and AArch64. */
#ifndef CORE_BASE_FLOAT_MODE_H
#define CORE_BASE_FLOAT_MODE_H

#include <stdint.h>

#if defined(__x86_64__) || defined(__i386__)
/* The C library converts numbers as the x87 unit's control word says. That is the upper half. */
enum { SSE_FLAGS = 0x3f, X87_SHIFT = 32 };
#if defined(__SSE__)
#define STANDARD_FLOAT_MODE (UINT64_C(0x37f) << X87_SHIFT | 0x1f80)
#else
#define STANDARD_FLOAT_MODE (UINT64_C(0x37f) << X87_SHIFT)
#endif

static inline uint64_t float_mode(void) {
  uint16_t x87 = 0;
  uint32_t sse = 0;
  __asm__ volatile("fnstcw %0" : "=m"(x87));
#if defined(__SSE__)
  sse = __builtin_ia32_stmxcsr() & ~(uint32_t)SSE_FLAGS;
#endif
  return (uint64_t)x87 << X87_SHIFT | sse;
}

static inline void set_float_mode(uint64_t mode) {
  uint16_t x87 = (uint16_t)(mode >> X87_SHIFT);
  /* A raised flag would trap at the next instruction once it is unmasked. */
  __asm__ volatile("fnclex\n\tfldcw %0" : : "m"(x87) : "memory");
#if defined(__SSE__)
  __builtin_ia32_ldmxcsr((uint32_t)mode | (__builtin_ia32_stmxcsr() & SSE_FLAGS));
#endif
}
#elif defined(__aarch64__)
#define STANDARD_FLOAT_MODE 0

static inline uint64_t float_mode(void) {
  uint64_t mode = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

static inline void set_float_mode(uint64_t mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
#else
#define STANDARD_FLOAT_MODE 0

static inline uint64_t float_mode(void) {
  return 0;
}

static inline void set_float_mode(uint64_t mode) {
  (void)mode;
}
#endif

/* Whatever computes does so between these two. The first returns the program's mode. */
static inline uint64_t float_mode_enter(void) {
  uint64_t programs = float_mode();
  if (programs != STANDARD_FLOAT_MODE) {
    set_float_mode(STANDARD_FLOAT_MODE);
  }
  return programs;
}

static inline void float_mode_leave(uint64_t programs) {
  if (programs != STANDARD_FLOAT_MODE) {
    set_float_mode(programs);
  }
}

#endif
