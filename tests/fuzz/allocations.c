/* The linker sends the core's allocations here. A small input may rightly ask for a huge tensor,
 * and refusing it keeps runs short and the same on every machine. */
#include "fuzz/fuzz.h"

#include <stdatomic.h>

enum { SMALL_BLOCK = 1 << 18, LARGEST_GRANT = 2 << 20, LARGE_BLOCKS_IN_ALL = 32 << 20 };

static atomic_bool is_limited;
static atomic_size_t granted;
static atomic_uchar filler;

void limit_allocations(void) {
  granted = 0;
  is_limited = true;
}

void lift_allocation_limit(void) {
  is_limited = false;
}

void fill_allocations_with(unsigned char byte) {
  filler = byte;
}

static bool grants(size_t size) {
  return !is_limited || size <= SMALL_BLOCK ||
         (size <= LARGEST_GRANT && atomic_fetch_add(&granted, size) <= LARGE_BLOCKS_IN_ALL);
}

void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
/* Where symbols have no versions, the linker takes shared libraries for users of these too. */
TFP_EXPORT void *limited_malloc(size_t size) __asm__("__wrap_malloc") __attribute__((used));
TFP_EXPORT void *limited_calloc(size_t count, size_t size) __asm__("__wrap_calloc")
    __attribute__((used));

void *limited_malloc(size_t size) {
  void *block = grants(size) ? real_malloc(size) : NULL;
  return block == NULL ? NULL : memset(block, filler, size);
}

void *limited_calloc(size_t count, size_t size) {
  size_t total = 0;
  return !__builtin_mul_overflow(count, size, &total) && grants(total) ? real_calloc(count, size)
                                                                       : NULL;
}
