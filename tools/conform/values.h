/* The elements of host tensors: making them up, showing them and comparing them. */
#ifndef TOOLS_CONFORM_VALUES_H
#define TOOLS_CONFORM_VALUES_H

#include "base/text.h"
#include "random.h"
#include "tensor/tensor.h"

/* Complex types count. */
bool is_float_type(tfp_dtype dtype);
bool is_unsigned_type(tfp_dtype dtype);

/* Real numbers are multiples of 1/16 up to 4. Every type holds those exactly, so rounding cannot
 * decide a comparison or a floor. */
enum spread {
  SPREAD_SIGNED,
  SPREAD_POSITIVE,
  SPREAD_UNIT,     /* between 0 and 1 */
  SPREAD_DIAGONAL, /* square matrices are far from singular */
  SPREAD_SPECIAL   /* with NaN and infinities */
};
void values_fill(const tfp_tensor *tensor, enum spread spread, struct random *random);
/* By flat index, in which a complex element counts as two. Not for strings. */
void values_set(const tfp_tensor *tensor, int64_t index, double value);
double values_at(const tfp_tensor *tensor, int64_t index);

/* The type, the shape, and the elements if they are few. */
void values_describe(struct text *text, const tfp_tensor *tensor);

/* Fails the check unless the two agree, floats within rounding. Safe from any thread. */
void expect_same_values(const tfp_tensor *actual, const tfp_tensor *wanted, int32_t output,
                        const char *source);

#endif
