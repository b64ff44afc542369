/* Adding ops and constants. After a failure all of these give NULL, so formulas nest them freely.
 */
#ifndef PLUGINS_GRADIENTS_TERMS_H
#define PLUGINS_GRADIENTS_TERMS_H

#include "gradients/rule.h"

#include <string.h>

/* Fails the gradient, unless it has failed already. Returns NULL. */
term refuse(const struct site *at, tfp_code code, const char *format, ...) TFP_PRINTF(3, 4);
/* Zeroed, and alive until the rule ends. */
void *allocate(const struct site *at, int64_t count, size_t size);
term *copy_of_inputs(const struct site *at);

static inline const tfp_tensor *describe(term value) {
  return host->gradient->describe(value);
}

static inline tfp_dtype type_of(term value) {
  return describe(value)->dtype;
}

static inline bool has_complex_type(term value) {
  return type_of(value) == TFP_COMPLEX64 || type_of(value) == TFP_COMPLEX128;
}

/* Each of these lists expands to an array and its length. */
#define ARRAY_OF(type, ...)                                                                        \
  (type[]){__VA_ARGS__}, (int32_t)(sizeof((type[]){__VA_ARGS__}) / sizeof(type))
#define TERMS(...) ARRAY_OF(term, __VA_ARGS__)
#define ATTRS(...) ARRAY_OF(const tfp_attr *const, __VA_ARGS__)
#define NO_ATTRS NULL, 0

#define ONE_ATTR(name, kind, ...) (&(const tfp_attr){TFP_ATTR_SIZE, name, kind, 0, 1, __VA_ARGS__})
#define INT_ATTR(name, value) ONE_ATTR(name, TFP_ATTR_INT, .ints = &(const int64_t){value})
#define BOOL_ATTR(name, value) ONE_ATTR(name, TFP_ATTR_BOOL, .ints = &(const int64_t){value})
#define TYPE_ATTR(name, value) ONE_ATTR(name, TFP_ATTR_TYPE, .ints = &(const int64_t){value})
#define STRING_ATTR(name, text)                                                                    \
  ONE_ATTR(name, TFP_ATTR_STRING, .strings = &(const tfp_bytes){text, strlen(text)})

enum { INHERITS = TFP_TERM_INHERITS_ATTRS, SPENDS_FIRST = TFP_TERM_SPENDS_FIRST };

tfp_term *const *add_op(const struct site *at, const char *op, tfp_term *const *inputs,
                        int32_t input_count, const tfp_attr *const *attrs, int32_t attr_count,
                        uint32_t flags);

static inline term output_of(tfp_term *const *outputs, int32_t index) {
  return outputs == NULL ? NULL : outputs[index];
}

static inline term first_of(tfp_term *const *outputs) {
  return output_of(outputs, 0);
}

/* The first output of an op. A KIN op takes the forward op's attributes. */
#define OP(at, op, ...) first_of(add_op(at, op, TERMS(__VA_ARGS__), NO_ATTRS, 0))
#define OP_WITH(at, op, attrs, ...) first_of(add_op(at, op, TERMS(__VA_ARGS__), attrs, 0))
#define KIN(at, op, ...) first_of(add_op(at, op, TERMS(__VA_ARGS__), NO_ATTRS, INHERITS))
#define KIN_WITH(at, op, attrs, ...) first_of(add_op(at, op, TERMS(__VA_ARGS__), attrs, INHERITS))

term constant(const struct site *at, tfp_dtype dtype, tfp_shape shape, const void *elements);
/* Of a floating-point or complex type, int32 or int64. */
term scalar(const struct site *at, tfp_dtype dtype, double value);
/* A scalar of the type of `like`. */
term number(const struct site *at, term like, double value);
term zeros_like(const struct site *at, term like);
/* The gradient of an output, or zeros if it has none. */
term gradient_or_zeros(const struct site *at, int32_t output);

term add(const struct site *at, term a, term b);
term sub(const struct site *at, term a, term b);
term mul(const struct site *at, term a, term b);
term divide(const struct site *at, term a, term b);
term neg(const struct site *at, term a);
term square(const struct site *at, term a);
term times(const struct site *at, term a, double factor);
term plus(const struct site *at, term a, double addend);
/* a + b, of which either may be NULL for zeros. */
term add_present(const struct site *at, term a, term b);
/* `op` on a and a number. */
term compare(const struct site *at, const char *op, term a, double b);
term choose(const struct site *at, term condition, term a, term b);
term only_where(const struct site *at, term condition, term a);
term except_where(const struct site *at, term condition, term a);

/* These add no op where it would change nothing. */
term cast(const struct site *at, term a, tfp_dtype dtype);
term conjugate(const struct site *at, term a);
term real_part(const struct site *at, term a);

#endif
