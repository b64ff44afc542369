/* A machine with one accumulator of several vectors. It runs a list of instructions on one chunk of
 * elements after another, so an expression's terms stay in registers and its streams overlap. */
#ifndef PLUGINS_CPU_TRAINING_ACCUMULATOR_H
#define PLUGINS_CPU_TRAINING_ACCUMULATOR_H

#include "cpu/simd/dispatch.h"

enum { ACCUMULATOR_MOST_FLOATS = 128 };

enum opcode {
  OPCODE_NONE,
  OPCODE_LOAD,
  OPCODE_STORE,
  OPCODE_ADD,
  OPCODE_SUBTRACT,
  OPCODE_SUBTRACT_FROM,
  OPCODE_MULTIPLY,
  OPCODE_DIVIDE,
  OPCODE_DIVIDE_INTO,
  OPCODE_MAXIMUM,
  OPCODE_MINIMUM,
  OPCODE_ABS,
  OPCODE_NEGATE,
  OPCODE_RSQRT,
  OPCODE_SQRT,
  OPCODE_SQUARE
};

struct instruction {
  enum opcode opcode;
  float *place;
  int64_t moves; /* all ones if the place moves on with each chunk, and otherwise 0 */
};

struct accumulator {
  int64_t chunk; /* in floats */
  /* For the elements from `first` to `end`, which make whole chunks. */
  void (*run)(const struct instruction *instructions, int32_t count, int64_t first, int64_t end);
};
SIMD_DECLARE(struct accumulator, accumulator);

#endif
