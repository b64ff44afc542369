#include "program.h"

#include "tasks.h"

#include <string.h>

element_loop function_loop(const struct function *function, tfp_dtype wide) {
  switch (wide) {
  case TFP_FLOAT:
    return vector_loop(function->vector);
  case TFP_DOUBLE:
    return function->real;
  case TFP_COMPLEX128:
    return function->complex128;
  case TFP_BOOL:
    return function->boolean;
  case TFP_INT32:
    return function->int32;
  case TFP_UINT64:
    return function->unsigned64 != NULL ? function->unsigned64 : function->integer;
  default:
    return function->integer;
  }
}

int32_t program_step(struct program *program, struct value step) {
  program->values[program->count] = step;
  return program->count++;
}

int32_t program_input(struct program *program, tfp_dtype dtype) {
  program->input_count++;
  return program_step(program, (struct value){.dtype = dtype});
}

int32_t program_convert(struct program *program, int32_t value, tfp_dtype dtype) {
  tfp_dtype from = program->values[value].dtype;
  if (from == dtype) {
    return value;
  }
  element_loop loop = conversion_loop(from, dtype);
  if (loop == NULL) {
    int32_t halfway = program_convert(program, value, conversion_stop(from, dtype));
    return program_convert(program, halfway, dtype);
  }
  return program_step(program, (struct value){dtype, loop, 1, {value}, .cost = COST_SCALAR / 2});
}

static inline void select_elements(struct span *span, int64_t size) {
  const uint8_t *condition = span->in[0];
  const char *branches[] = {span->in[2], span->in[1]};
  char *out = span->out;
  for (int64_t i = 0, count = span->count; i < count; i++) {
    memmove(out + i * size, branches[condition[i] != 0] + i * size, (size_t)size);
  }
}

/* The parameter is the elements' size. A constant one makes each copy a single move. */
static void select_by_size(struct span *span) {
  int64_t size = (int64_t)span->parameter;
  if (size == 1) {
    select_elements(span, 1);
  } else if (size == 2) {
    select_elements(span, 2);
  } else if (size == 8) {
    select_elements(span, 8);
  } else {
    select_elements(span, size);
  }
}

static int32_t apply_selection(struct program *program, const int32_t *operands) {
  tfp_dtype dtype = program->values[operands[1]].dtype;
  bool as_float = type_size(dtype) == sizeof(float);
  return program_step(program, (struct value){
                                   .dtype = dtype,
                                   .loop = as_float ? vector_loop(VECTOR_SELECT) : select_by_size,
                                   .arity = 3,
                                   .operands = {operands[0], operands[1], operands[2]},
                                   .parameter = (float)type_size(dtype),
                                   .cost = as_float ? COST_CHEAP : COST_SCALAR,
                               });
}

int32_t program_apply(struct program *program, const struct function *function,
                      const int32_t *operands, float parameter) {
  if (function->selects) {
    return apply_selection(program, operands);
  }
  tfp_dtype dtype = program->values[operands[0]].dtype;
  bool is_direct =
      type_among(dtype, TYPE(BOOL) | TYPE(INT32)) && function_loop(function, dtype) != NULL;
  tfp_dtype wide = is_direct ? dtype : wide_type(dtype);
  if (wide == TFP_FLOAT && function->vector == VECTOR_NONE) {
    wide = TFP_DOUBLE;
  }
  int32_t vector_cost = function->vector < VECTOR_FIRST_COSTLY ? COST_CHEAP : COST_TRANSCENDENTAL;
  struct value step = {
      .dtype = function->gives_bool ? TFP_BOOL : wide,
      .loop = function_loop(function, wide),
      .arity = function->arity,
      .parameter = parameter,
      .cost = wide == TFP_FLOAT ? vector_cost : COST_SCALAR,
  };
  for (int32_t i = 0; i < function->arity && i < MOST_OPERANDS; i++) {
    step.operands[i] = program_convert(program, operands[i], wide);
  }
  int32_t result = program_step(program, step);
  result = program_convert(program, result, function->gives_bool ? TFP_BOOL : dtype);
  if (function->then != NULL && type_among(dtype, FLOAT_TYPES)) {
    const int32_t rounded[MOST_OPERANDS] = {result};
    return program_apply(program, function->then, rounded, 0);
  }
  return result;
}

void program_of(struct program *program, const struct function *function, tfp_dtype dtype,
                float parameter) {
  *program = (struct program){0};
  int32_t operands[MOST_OPERANDS] = {0};
  for (int32_t i = 0; i < function->arity; i++) {
    operands[i] = program_input(program, i == 0 && function->selects ? TFP_BOOL : dtype);
  }
  program_apply(program, function, operands, parameter);
}
