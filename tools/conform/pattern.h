/* Bytes that show where they belong, and structs that show who wrote past them. */
#ifndef TOOLS_CONFORM_PATTERN_H
#define TOOLS_CONFORM_PATTERN_H

#include <stddef.h>
#include <stdint.h>

/* Each seed stands for an endless run of bytes. These use the part from `offset` on. */
void pattern_fill(void *to, uint64_t seed, uint64_t offset, size_t size);
/* The place of the first wrong byte, or `size`. */
size_t pattern_mismatch(const void *bytes, uint64_t seed, uint64_t offset, size_t size);

/* A zeroed out-parameter whose struct_size is `size`, with marked bytes after it. It lasts as long
 * as the check. */
void *sized_struct(uint32_t size);
/* Fails the check if the callee changed struct_size or the marked bytes. */
void expect_within_size(const void *filled, uint32_t size, const char *what);

#endif
