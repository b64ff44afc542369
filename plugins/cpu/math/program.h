/* An elementwise expression as a list of loops. One op on float32 is a single step, one on another
 * type has conversions around it, and a fused chain has many. schedule.h runs them all. */
#ifndef PLUGINS_CPU_MATH_PROGRAM_H
#define PLUGINS_CPU_MATH_PROGRAM_H

#include "convert.h"

/* What an elementwise op computes, as a loop for each wide type that it takes. */
struct function {
  int32_t arity;
  enum vector_loop vector; /* without one, float32 goes through `real` */
  element_loop real;
  element_loop integer;
  element_loop unsigned64; /* where uint64 differs from int64 */
  element_loop complex128;
  element_loop boolean; /* without one, bool goes through `integer` */
  element_loop int32;   /* likewise; it keeps the counters of loops cheap */
  bool gives_bool;
  /* The first operand is a bool that picks one of the others, whatever their type. */
  bool selects;
  /* For the floating-point types: applied to the result, once that is rounded to the type. */
  const struct function *then;
};

/* NULL if the function has none for this wide type, or for bool or int32. */
element_loop function_loop(const struct function *function, tfp_dtype wide);

enum { MOST_VALUES = 64 };

/* An input, or the result of a step. */
struct value {
  tfp_dtype dtype;
  element_loop loop;
  int32_t arity;
  int32_t operands[MOST_OPERANDS];
  float parameter;
  int32_t cost;
};

/* The inputs come first, each step follows its operands, and the last value is the result. */
struct program {
  int32_t input_count;
  int32_t count;
  struct value values[MOST_VALUES];
};

/* Each returns the index of a value. Callers stay within MOST_VALUES: a conversion adds up to
 * six steps, and a function that needs none up to two. */
int32_t program_input(struct program *program, tfp_dtype dtype);
int32_t program_step(struct program *program, struct value step);
int32_t program_convert(struct program *program, int32_t value, tfp_dtype dtype);
int32_t program_apply(struct program *program, const struct function *function,
                      const int32_t *operands, float parameter);

/* The program that applies a function to as many inputs of one type. */
void program_of(struct program *program, const struct function *function, tfp_dtype dtype,
                float parameter);

#endif
