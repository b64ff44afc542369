#include "cpu/training/accumulator.h"

#include "cpu/simd/simd.h"

enum { VECTORS = 8, CHUNK = VECTORS * VEC_LANES };

/* `x` is a vector of the accumulator, and `y` the one at the instruction's place. */
#define EACH_VECTOR(statement)                                                                     \
  _Pragma("GCC unroll 8") for (int64_t i = 0; i < VECTORS; i++) {                                  \
    vec x = held[i];                                                                               \
    (void)x;                                                                                       \
    float *y = place + i * VEC_LANES;                                                              \
    (void)y;                                                                                       \
    statement;                                                                                     \
    held[i] = x;                                                                                   \
  }

VEC_INLINE void execute(enum opcode opcode, vec held[VECTORS], float *place) {
  switch (opcode) {
  case OPCODE_LOAD:
    EACH_VECTOR(x = vec_load(y))
    break;
  case OPCODE_STORE:
    EACH_VECTOR(vec_store(y, x))
    break;
  case OPCODE_ADD:
    EACH_VECTOR(x += vec_load(y))
    break;
  case OPCODE_SUBTRACT:
    EACH_VECTOR(x -= vec_load(y))
    break;
  case OPCODE_SUBTRACT_FROM:
    EACH_VECTOR(x = vec_load(y) - x)
    break;
  case OPCODE_MULTIPLY:
    EACH_VECTOR(x *= vec_load(y))
    break;
  case OPCODE_DIVIDE:
    EACH_VECTOR(x /= vec_load(y))
    break;
  case OPCODE_DIVIDE_INTO:
    EACH_VECTOR(x = vec_load(y) / x)
    break;
  case OPCODE_MAXIMUM:
    EACH_VECTOR(x = vec_max(x, vec_load(y)))
    break;
  case OPCODE_MINIMUM:
    EACH_VECTOR(x = vec_min(x, vec_load(y)))
    break;
  case OPCODE_ABS:
    EACH_VECTOR(x = vec_abs(x))
    break;
  case OPCODE_NEGATE:
    EACH_VECTOR(x = -x)
    break;
  case OPCODE_RSQRT:
    EACH_VECTOR(x = 1.0F / vec_sqrt(x))
    break;
  case OPCODE_SQRT:
    EACH_VECTOR(x = vec_sqrt(x))
    break;
  case OPCODE_SQUARE:
    EACH_VECTOR(x *= x)
    break;
  case OPCODE_NONE:
    break;
  }
}

static void SIMD_NAME(f32_accumulate)(const struct instruction *instructions, int32_t count,
                                      int64_t first, int64_t end) {
  vec held[VECTORS] = {0};
  for (int64_t offset = first; offset < end; offset += CHUNK) {
    for (const struct instruction *next = instructions; next < instructions + count; next++) {
      execute(next->opcode, held, next->place + (offset & next->moves));
    }
  }
}

const struct accumulator SIMD_NAME(accumulator) = {CHUNK, SIMD_NAME(f32_accumulate)};
