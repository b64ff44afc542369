#include "pattern.h"

#include "check.h"
#include "random.h"

#include <string.h>

enum { BLOCK = 512, MARKED_BYTES = 128 };

/* Counts up from a start that each block draws anew: quick to make and to compress, and yet no
 * shifted or repeated part looks right. */
void pattern_fill(void *to, uint64_t seed, uint64_t offset, size_t size) {
  unsigned char *bytes = to;
  for (size_t done = 0; done < size;) {
    uint64_t place = (offset + done) % BLOCK;
    uint64_t bits = random_bits(&(struct random){(seed << 32) + (offset + done) / BLOCK});
    for (; place < BLOCK && done < size; place++) {
      bytes[done++] = (unsigned char)((bits >> (place / 64 * 8)) + place);
    }
  }
}

size_t pattern_mismatch(const void *bytes, uint64_t seed, uint64_t offset, size_t size) {
  const unsigned char *actual = bytes;
  unsigned char wanted[8 * BLOCK];
  for (size_t done = 0; done < size; done += sizeof wanted) {
    size_t part = size - done < sizeof wanted ? size - done : sizeof wanted;
    pattern_fill(wanted, seed, offset + done, part);
    if (memcmp(actual + done, wanted, part) != 0) {
      size_t place = 0;
      while (place < part - 1 && actual[done + place] == wanted[place]) {
        place++;
      }
      return done + place;
    }
  }
  return size;
}

void *sized_struct(uint32_t size) {
  char *bytes = check_memory(size + MARKED_BYTES, 1);
  pattern_fill(bytes + size, size, 0, MARKED_BYTES);
  return memcpy(bytes, &size, sizeof size);
}

void expect_within_size(const void *filled, uint32_t size, const char *what) {
  EXPECT(memcmp(filled, &size, sizeof size) == 0, "%s changed the caller's struct_size", what);
  EXPECT(pattern_mismatch((const char *)filled + size, size, 0, MARKED_BYTES) == MARKED_BYTES,
         "%s wrote past a struct_size of %u; fill a field only if TFP_HAS_FIELD says so", what,
         size);
}
