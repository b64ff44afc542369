/* Philox 4x32-10 (Salmon and others, 2011), and the numbers that TensorFlow makes of its words. */
#ifndef PLUGINS_CPU_RANDOM_PHILOX_H
#define PLUGINS_CPU_RANDOM_PHILOX_H

#include <stdint.h>

enum { BLOCK_WORDS = 4 };

/* Laid out like the state variable of a tf.random.Generator. */
struct philox {
  uint64_t counter[2];
  uint64_t key;
};

static inline struct philox philox_after(struct philox philox, uint64_t blocks) {
  philox.counter[0] += blocks;
  philox.counter[1] += philox.counter[0] < blocks;
  return philox;
}

/* Writes BLOCK_WORDS words for each block, and moves on. */
void philox_draw(struct philox *philox, uint32_t *words, int64_t blocks);

/* Where a stateless op starts, given its seed. */
struct philox philox_from_seed(uint64_t first, uint64_t second);

/* Hands out one word at a time. Start it as {philox}. */
struct stream {
  struct philox philox;
  uint32_t words[BLOCK_WORDS];
  uint32_t used;
};

static inline uint32_t next_word(struct stream *stream) {
  if (stream->used % BLOCK_WORDS == 0) {
    philox_draw(&stream->philox, stream->words, 1);
  }
  return stream->words[stream->used++ % BLOCK_WORDS];
}

static inline uint64_t join_words(const uint32_t *words) {
  return words[0] | (uint64_t)words[1] << 32;
}

/* In [0, 1), from the low `bits` of a word, or from two words. */
static inline float unit_float(uint32_t word, int bits) {
  return (float)(int32_t)(word & ((1U << bits) - 1)) / (float)(1 << bits);
}

static inline double unit_double(const uint32_t *words) {
  return (double)((int64_t)(words[0] & 0xfffff) << 32 | words[1]) * 0x1p-52;
}

/* Two standard normals, from two words or from four. */
void normal_floats(const uint32_t *words, float *pair);
void normal_doubles(const uint32_t *words, double *pair);

#endif
