#include "gradients/terms.h"

#include "sdk/numbers.h"

#include <stdarg.h>
#include <stdio.h>

static bool has_failed(const struct site *at) {
  return host->status_code(at->call->status) != TFP_OK;
}

term refuse(const struct site *at, tfp_code code, const char *format, ...) {
  char message[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  if (!has_failed(at)) {
    host->fail(at->call->status, code, "%s", message);
  }
  return NULL;
}

void *allocate(const struct site *at, int64_t count, size_t size) {
  return has_failed(at) ? NULL
                        : host->gradient->allocate(at->call, (uint64_t)max_i64(count, 1) * size);
}

term *copy_of_inputs(const struct site *at) {
  term *inputs = allocate(at, at->call->input_count, sizeof(term));
  for (int32_t i = 0; inputs != NULL && i < at->call->input_count; i++) {
    inputs[i] = at->in[i];
  }
  return inputs;
}

tfp_term *const *add_op(const struct site *at, const char *op, tfp_term *const *inputs,
                        int32_t input_count, const tfp_attr *const *attrs, int32_t attr_count,
                        uint32_t flags) {
  const tfp_term_request request = {
      TFP_TERM_REQUEST_SIZE, op, inputs, input_count, attrs, attr_count, flags};
  return has_failed(at) ? NULL : host->gradient->add_op(at->call, &request);
}

term constant(const struct site *at, tfp_dtype dtype, tfp_shape shape, const void *elements) {
  return has_failed(at)
             ? NULL
             : host->gradient->constant(at->call, dtype, shape.rank, shape.dims, elements);
}

term scalar(const struct site *at, tfp_dtype dtype, double value) {
  if ((TFP_TYPE_BIT(dtype) & (FLOAT_TYPES | COMPLEX_TYPES | INDEX_TYPES)) == 0) {
    return refuse(at, TFP_UNIMPLEMENTED, "gradients cannot be computed in %s",
                  host->tensor->dtype_name(dtype));
  }
  _Alignas(double) char element[2 * sizeof(double)] = {0};
  set_real(&(const tfp_tensor){.dtype = dtype, .data = element}, 0, value);
  return constant(at, dtype, (tfp_shape){0}, element);
}

term number(const struct site *at, term like, double value) {
  return scalar(at, type_of(like), value);
}

term zeros_like(const struct site *at, term like) {
  return has_failed(at) ? NULL : host->gradient->zeros(at->call, like);
}

term gradient_or_zeros(const struct site *at, int32_t output) {
  term gradient = at->call->gradients[output];
  return gradient != NULL ? gradient : zeros_like(at, at->call->outputs[output]);
}

term add(const struct site *at, term a, term b) {
  return OP(at, "AddV2", a, b);
}

term sub(const struct site *at, term a, term b) {
  return OP(at, "Sub", a, b);
}

term mul(const struct site *at, term a, term b) {
  return OP(at, "Mul", a, b);
}

term divide(const struct site *at, term a, term b) {
  return OP(at, "RealDiv", a, b);
}

term neg(const struct site *at, term a) {
  return OP(at, "Neg", a);
}

term square(const struct site *at, term a) {
  return OP(at, "Square", a);
}

term times(const struct site *at, term a, double factor) {
  return mul(at, a, number(at, a, factor));
}

term plus(const struct site *at, term a, double addend) {
  return add(at, a, number(at, a, addend));
}

term add_present(const struct site *at, term a, term b) {
  if (a == NULL || b == NULL) {
    return a == NULL ? b : a;
  }
  return add(at, a, b);
}

term compare(const struct site *at, const char *op, term a, double b) {
  return OP(at, op, a, number(at, a, b));
}

term choose(const struct site *at, term condition, term a, term b) {
  return OP(at, "SelectV2", condition, a, b);
}

term only_where(const struct site *at, term condition, term a) {
  return choose(at, condition, a, number(at, a, 0));
}

term except_where(const struct site *at, term condition, term a) {
  return choose(at, condition, number(at, a, 0), a);
}

term cast(const struct site *at, term a, tfp_dtype dtype) {
  return type_of(a) == dtype ? a : OP_WITH(at, "Cast", ATTRS(TYPE_ATTR("DstT", dtype)), a);
}

term conjugate(const struct site *at, term a) {
  return has_complex_type(a) ? OP(at, "Conj", a) : a;
}

term real_part(const struct site *at, term a) {
  if (!has_complex_type(a)) {
    return a;
  }
  tfp_dtype part = type_of(a) == TFP_COMPLEX64 ? TFP_FLOAT : TFP_DOUBLE;
  return OP_WITH(at, "Real", ATTRS(TYPE_ATTR("Tout", part)), a);
}
