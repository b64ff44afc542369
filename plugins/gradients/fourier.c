/* Fourier transforms. The adjoint of each is the opposite transform, scaled. */
#include "gradients/shapes.h"

static int64_t transform_rank(const struct site *at) {
  return *(const int *)at->rule->detail;
}

static term point_count(const struct site *at, struct tuple dims, term like) {
  return as_number(at, tuple_product(at, tuple_part(at, dims, -transform_rank(at), END)), like);
}

static term of_forward(const struct site *at) {
  return mul(at, OP(at, at->rule->partner, at->g), point_count(at, dims_of(at, at->out), at->g));
}

static term of_inverse(const struct site *at) {
  return divide(at, OP(at, at->rule->partner, at->g), point_count(at, dims_of(at, at->out), at->g));
}

/* Adds zeros at the end of each axis. */
static term pad_to(const struct site *at, term value, struct tuple dims) {
  struct tuple missing = tuple_sub(at, dims, dims_of(at, value));
  return OP(at, "Pad", value, as_pairs(at, tuple_repeat(at, 0, length_of(at, dims)), missing));
}

static term of_real_forward(const struct site *at) {
  struct tuple lengths = elements_of(at, at->in[1]);
  struct tuple whole =
      JOIN(at, tuple_part(at, dims_of(at, at->out), 0, -transform_rank(at)), lengths);
  term signal = real_part(at, OP(at, at->rule->partner, pad_to(at, at->g, whole)));
  return pad_to(at, mul(at, signal, point_count(at, lengths, signal)), dims_of(at, at->in[0]));
}

/* Each frequency also stands for its mirror image, unless it is its own. */
static term of_real_inverse(const struct site *at) {
  struct tuple lengths = elements_of(at, at->in[1]);
  term spectrum = KIN(at, at->rule->partner, at->g, at->in[1]);
  term frequencies = counting(at, tuple_part(at, dims_of(at, spectrum), -1, END));
  term excess = OP(at, "FloorMod", times(at, frequencies, 2),
                   as_number(at, tuple_part(at, lengths, -1, END), frequencies));
  term uses = cast(at, plus(at, OP(at, "Sign", excess), 1), type_of(spectrum));
  term weights = divide(at, uses, point_count(at, lengths, spectrum));
  return pad_to(at, mul(at, spectrum, weights), dims_of(at, at->in[0]));
}

#define TRANSFORM(name, rank, gradient, opposite)                                                  \
  RULE(name, KEEPS_NOTHING, .of = {gradient}, .partner = (opposite), .detail = &(const int){rank})

static const tfp_gradient table[] = {
    {TRANSFORM("FFT", 1, of_forward, "IFFT")},
    {TRANSFORM("FFT2D", 2, of_forward, "IFFT2D")},
    {TRANSFORM("FFT3D", 3, of_forward, "IFFT3D")},
    {TRANSFORM("IFFT", 1, of_inverse, "FFT")},
    {TRANSFORM("IFFT2D", 2, of_inverse, "FFT2D")},
    {TRANSFORM("IFFT3D", 3, of_inverse, "FFT3D")},
    {TRANSFORM("IRFFT", 1, of_real_inverse, "RFFT")},
    {TRANSFORM("IRFFT2D", 2, of_real_inverse, "RFFT2D")},
    {TRANSFORM("IRFFT3D", 3, of_real_inverse, "RFFT3D")},
    {TRANSFORM("RFFT", 1, of_real_forward, "IFFT")},
    {TRANSFORM("RFFT2D", 2, of_real_forward, "IFFT2D")},
    {TRANSFORM("RFFT3D", 3, of_real_forward, "IFFT3D")},
};

const struct rules fourier_rules = {RULES(table)};
