/* CRC-32C (Castagnoli), the checksum of checkpoints. */
#ifndef CORE_MODEL_CRC32C_H
#define CORE_MODEL_CRC32C_H

#include <stddef.h>
#include <stdint.h>

/* Pieces whose size is a multiple of this are summed fastest. */
enum { CRC32C_STRIDE = 3 * 4096 };

/* The checksum of the bytes that gave `crc`, which is 0 for none, followed by these. */
uint32_t crc32c_extend(uint32_t crc, const void *data, size_t size);
/* The same without special instructions. */
uint32_t crc32c_extend_portable(uint32_t crc, const void *data, size_t size);

/* The checksum of two pieces from that of each. `factor` is for the size of the second. */
uint32_t crc32c_factor(size_t size);
uint32_t crc32c_join(uint32_t first, uint32_t second, uint32_t factor);

/* The form in which files hold a checksum. */
static inline uint32_t crc32c_mask(uint32_t crc) {
  return ((crc >> 15) | (crc << 17)) + UINT32_C(0xa282ead8);
}

#endif
