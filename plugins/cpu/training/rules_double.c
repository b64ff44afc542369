/* The optimisers' rules on float64: vectors of one lane. */
#include "cpu/training/rules.h"

#include <math.h>

typedef double element;
typedef double vec;
#define RULE_TABLE double_rules
#define VEC_LANES 1
#define VEC_INLINE static inline __attribute__((always_inline))
#define vec_splat(x) (x)
#define vec_load_some(from, count) ((void)(count), *(from))
#define vec_store_some(to, x, count) ((void)(count), *(to) = (x))
#define vec_less(a, b) ((a) < (b))
#define vec_select(mask, yes, no) ((mask) ? (yes) : (no))
#define vec_abs fabs
#define vec_exp exp
#define vec_power pow
#define vec_sqrt sqrt

#include "cpu/training/rule_formulas.h"
