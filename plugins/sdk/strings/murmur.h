/* MurmurHash64A with TensorFlow's seed. Its values are part of saved models: they are the buckets
 * of StringToHashBucket and the places of keys in a dense table's checkpoint. Debian packages only
 * MurmurHash3, which is another function. */
#ifndef PLUGINS_SDK_STRINGS_MURMUR_H
#define PLUGINS_SDK_STRINGS_MURMUR_H

#include <string.h>
#include <tf_plugin/base.h>

#define MURMUR_FACTOR UINT64_C(0xc6a4a7935bd1e995)

static inline uint64_t murmur_shift(uint64_t bits) {
  return bits ^ (bits >> 47);
}

/* Takes eight more bytes into the state. */
static inline uint64_t murmur_absorb(uint64_t state, uint64_t word) {
  return (state ^ (murmur_shift(word * MURMUR_FACTOR) * MURMUR_FACTOR)) * MURMUR_FACTOR;
}

static inline uint64_t murmur_finish(uint64_t state) {
  return murmur_shift(murmur_shift(state) * MURMUR_FACTOR);
}

static inline uint64_t murmur_hash(tfp_bytes bytes) {
  uint64_t state = UINT64_C(0xdecafcaffe) ^ (bytes.size * MURMUR_FACTOR);
  uint64_t word;
  uint64_t done = 0;
  for (; bytes.size - done >= sizeof word; done += sizeof word) {
    memcpy(&word, bytes.data + done, sizeof word);
    state = murmur_absorb(state, word);
  }
  if (done < bytes.size) {
    for (int shift = 0; done < bytes.size; shift += 8) {
      state ^= (uint64_t)(unsigned char)bytes.data[done++] << shift;
    }
    state *= MURMUR_FACTOR;
  }
  return murmur_finish(state);
}

#endif
