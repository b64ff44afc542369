/* The optimisers' rules on float32. */
#include "cpu/simd/functions.h"
#include "cpu/training/rules.h"

typedef float element;
#define RULE_TABLE SIMD_NAME(float_rules)

/* The exponent is the same in every lane, and nearly always a half. */
static vec vec_power(vec x, vec exponent) {
  if (exponent[0] == 0.5F) {
    return vec_sqrt(x);
  }
  for (int lane = 0; lane < VEC_LANES; lane++) {
    x[lane] = powf(x[lane], exponent[0]);
  }
  return x;
}

#include "cpu/training/rule_formulas.h"
