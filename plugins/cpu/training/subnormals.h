/* An optimiser's averages decay into subnormal numbers wherever a gradient stays zero, and many
 * processors are then far slower for the rest of the training. TensorFlow flushes them too. */
#ifndef PLUGINS_CPU_TRAINING_SUBNORMALS_H
#define PLUGINS_CPU_TRAINING_SUBNORMALS_H

#include <stdint.h>

static inline void restore_float_mode(uint64_t mode) {
#if defined(__SSE__)
  __builtin_ia32_ldmxcsr((uint32_t)mode);
#elif defined(__aarch64__)
  __asm__ volatile("msr fpcr, %0" : : "r"(mode));
#else
  (void)mode;
#endif
}

/* Makes this thread's subnormal results zero. Returns the mode to restore. */
static inline uint64_t flush_subnormals(void) {
  uint64_t mode = 0;
#if defined(__SSE__)
  mode = __builtin_ia32_stmxcsr();
  restore_float_mode(mode | 1U << 15);
#elif defined(__aarch64__)
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  restore_float_mode(mode | 1U << 24);
#endif
  return mode;
}

#endif
