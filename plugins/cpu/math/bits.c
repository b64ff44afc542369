/* Operations on the bits of integers. The parameter of their loops is the width of the type. */
#include "elementwise.h"
#include "families.h"

static int64_t shift_count(const struct span *span, int64_t count) {
  return min_i64(max_i64(count, 0), (int64_t)span->parameter - 1);
}

static int own_bit_count(const struct span *span, uint64_t x) {
  return __builtin_popcountll(x << (64 - (int)span->parameter));
}

BINARY(and_bits, uint64_t, x &y)
BINARY(or_bits, uint64_t, x | y)
BINARY(xor_bits, uint64_t, x ^ y)
UNARY(invert_bits, uint64_t, ~x)
UNARY(count_bits, uint64_t, own_bit_count(span, x))
BINARY(left_integer, int64_t, (uint64_t)x << shift_count(span, y))
BINARY(right_integer, int64_t, x >> shift_count(span, y))
BINARY(left_unsigned, uint64_t, x << (y > 63 ? 63 : y))
BINARY(right_unsigned, uint64_t, x >> (y > 63 ? 63 : y))

static tfp_code plan_bits(tfp_call *call) {
  tfp_dtype dtype = call->inputs[0]->dtype;
  struct program program;
  program_of(&program, call->data, dtype, 8.0F * (float)type_size(dtype));
  program_convert(&program, program.count - 1, call->outputs[0]->dtype);
  return plan_program(call, &program, NULL);
}

#define BITS_T "T: {" SIGNED_NAMES ", uint8, uint16, uint32, uint64}"
#define ON_BITS(arity, ...)                                                                        \
  ELEMENTWISE_WITH(infer_broadcast, plan_bits, run_elementwise, INTEGER_TYPES,                     \
                   FUNCTION(arity, .integer = __VA_ARGS__))
#define BITWISE(name, loop)                                                                        \
  CPU_OP(name, "x: T; y: T", "z: T", BITS_T), .op.flags = TFP_OP_COMMUTATIVE, ON_BITS(2, loop)

static const struct cpu_op ops[] = {
    {BITWISE("BitwiseAnd", and_bits)},
    {BITWISE("BitwiseOr", or_bits)},
    {BITWISE("BitwiseXor", xor_bits)},
    {CPU_OP("Invert", "x: T", "y: T", BITS_T), ON_BITS(1, invert_bits)},
    {CPU_OP("LeftShift", "x: T; y: T", "z: T", BITS_T), ON_BITS(2, left_integer, left_unsigned)},
    {CPU_OP("PopulationCount", "x: T", "y: uint8", BITS_T), ON_BITS(1, count_bits)},
    {CPU_OP("RightShift", "x: T; y: T", "z: T", BITS_T), ON_BITS(2, right_integer, right_unsigned)},
};

const struct cpu_family bits_family = {CPU_OPS(ops)};
