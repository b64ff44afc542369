/* Ops with a parameter or a statistic for each channel: biases and normalisation. */
#include "gradients/shapes.h"
#include "sdk/batch_norm.h"

static const char *format_of(const struct site *at) {
  return attr_string(at->call->attrs, "data_format");
}

static bool has_channels_first(const struct site *at) {
  return strncmp(format_of(at), "NC", 2) == 0;
}

/* A vector, in a shape that broadcasts along the channels of a tensor of this rank. */
static term along_channels(const struct site *at, term vector, struct tuple rank) {
  if (!has_channels_first(at)) {
    return vector;
  }
  struct tuple ones = tuple_repeat(at, 1, tuple_sub(at, rank, TUPLE(at, 2)));
  return reshape(at, vector, JOIN(at, dims_of(at, vector), ones));
}

static term of_bias_gradient(const struct site *at) {
  struct tuple dims = dims_of(at, at->in[0]);
  return broadcast(at, along_channels(at, at->g, length_of(at, dims)), dims);
}

static term of_lrn(const struct site *at) {
  return KIN(at, "LRNGrad", at->g, at->in[0], at->out);
}

/* Batch norm computes in float32, whatever the type of its tensors. */

static term spread(const struct site *at, term vector) {
  return along_channels(at, vector, TUPLE(at, (int64_t)strlen(format_of(at))));
}

static term channel_sums(const struct site *at, term value) {
  const char *layout = has_channels_first(at) ? "NCHW" : "NHWC";
  return OP_WITH(at, "BiasAddGrad", ATTRS(STRING_ATTR("data_format", layout)), value);
}

static struct tuple sample_count(const struct site *at, term x) {
  struct tuple channel_axis = TUPLE(at, (int64_t)strcspn(format_of(at), "C"));
  return tuple_product(at, tuple_put(at, dims_of(at, x), channel_axis, TUPLE(at, 1)));
}

static term centred(const struct site *at, term x, term mean) {
  return sub(at, cast(at, x, TFP_FLOAT), spread(at, mean));
}

static term inverse_deviation(const struct site *at, term variance) {
  return OP(at, "Rsqrt", plus(at, variance, attr_float(at->call->attrs, "epsilon")));
}

static term scaled_if_present(const struct site *at, term gradient, double factor) {
  return gradient == NULL ? NULL : times(at, gradient, factor);
}

/* In training the statistics are the batch's, and the running ones take a share of them. */
static void through_batch_statistics(const struct site *at) {
  tfp_term *const *gradients = at->call->gradients;
  term *results = at->call->results;
  double share = attr_float(at->call->attrs, "exponential_avg_factor");
  if (share != 1) {
    results[MEAN] = scaled_if_present(at, gradients[RUNNING_MEAN], 1 - share);
    results[VARIANCE] = scaled_if_present(at, gradients[RUNNING_VARIANCE], 1 - share);
  }
  term of_mean =
      add_present(at, scaled_if_present(at, gradients[RUNNING_MEAN], share), gradients[USED_MEAN]);
  term of_variance = scaled_if_present(at, gradients[RUNNING_VARIANCE], share);
  if (of_mean == NULL && of_variance == NULL && gradients[USED_VARIANCE] == NULL) {
    return;
  }
  term count = as_number(at, sample_count(at, at->in[X]), at->in[SCALE]);
  if (of_variance != NULL) {
    term unbiased = divide(at, count, compare(at, "Maximum", plus(at, count, -1), 1));
    of_variance = mul(at, of_variance, unbiased);
  }
  of_variance = add_present(at, of_variance, gradients[USED_VARIANCE]);
  term slope = of_mean == NULL ? NULL : spread(at, of_mean);
  if (of_variance != NULL) {
    term deviation = centred(at, at->in[X], at->call->outputs[USED_MEAN]);
    slope = add_present(at, slope, mul(at, deviation, spread(at, times(at, of_variance, 2))));
  }
  slope = broadcast(at, divide(at, slope, count), dims_of(at, at->in[X]));
  results[X] = add_present(at, results[X], cast(at, slope, type_of(at->in[X])));
}

/* Otherwise they are inputs, which are also passed on. */
static void through_given_statistics(const struct site *at, tfp_term *const *backward) {
  tfp_term *const *gradients = at->call->gradients;
  term *results = at->call->results;
  if (!at->call->wanted[MEAN] && !at->call->wanted[VARIANCE]) {
    return;
  }
  results[MEAN] = add_present(at, gradients[RUNNING_MEAN], gradients[USED_MEAN]);
  results[VARIANCE] = add_present(at, gradients[RUNNING_VARIANCE], gradients[USED_VARIANCE]);
  if (backward != NULL) {
    term inverse = inverse_deviation(at, at->call->outputs[USED_VARIANCE]);
    term factor = neg(at, mul(at, at->in[SCALE], inverse));
    term of_variance = times(at, mul(at, mul(at, factor, inverse), backward[SCALE]), 0.5);
    results[MEAN] = add_present(at, results[MEAN], mul(at, factor, backward[OFFSET]));
    results[VARIANCE] = add_present(at, results[VARIANCE], of_variance);
  }
}

static void of_batch_norm(const struct site *at) {
  tfp_term *const *outputs = at->call->outputs;
  tfp_term *const *backward = NULL;
  if (at->g != NULL) {
    bool has_spare = at->call->output_count > SPARE;
    term inputs[] = {at->g,
                     at->in[X],
                     at->in[SCALE],
                     outputs[USED_MEAN],
                     outputs[USED_VARIANCE],
                     has_spare ? outputs[SPARE] : NULL};
    backward = add_op(at, at->rule->partner, inputs, (int32_t)COUNT_OF(inputs) - !has_spare,
                      NO_ATTRS, INHERITS);
    for (int32_t i = X; i <= OFFSET; i++) {
      at->call->results[i] = output_of(backward, i);
    }
  }
  if (int_setting(at, "is_training")) {
    through_batch_statistics(at);
  } else {
    through_given_statistics(at, backward);
  }
}

/* With r = 1 / sqrt(variance + epsilon), d = x - mean and S = sum(dy d), the backward op gives
 *   dx = scale r (dy - mean(dy) - d r^2 S / count), dscale = r S, doffset = sum(dy),
 * where the two subtracted terms are there only in training. `a` and `b` are the gradients of dx
 * and dscale. */
static void of_batch_norm_gradient(const struct site *at) {
  enum { DY, IMAGE, FACTOR, BATCH_MEAN, BATCH_VARIANCE };
  term dy = cast(at, at->in[DY], TFP_FLOAT);
  term a = cast(at, gradient_or_zeros(at, X), TFP_FLOAT);
  term b = gradient_or_zeros(at, SCALE);
  term scale = at->in[FACTOR];
  term d = centred(at, at->in[IMAGE], at->in[BATCH_MEAN]);
  term r = inverse_deviation(at, at->in[BATCH_VARIANCE]);
  term k = mul(at, scale, r);
  term per_sample = int_setting(at, "is_training")
                        ? OP(at, "Reciprocal", as_number(at, sample_count(at, d), r))
                        : number(at, r, 0);
  term s = channel_sums(at, mul(at, dy, d));
  term p = mul(at, mul(at, channel_sums(at, mul(at, a, d)), per_sample), square(at, r));
  term a_centred = sub(at, a, spread(at, mul(at, channel_sums(at, a), per_sample)));
  term q = channel_sums(at, mul(at, a_centred, dy));
  term of_s = spread(at, sub(at, mul(at, b, r), mul(at, k, p)));
  term of_a_d = spread(at, mul(at, mul(at, k, square(at, r)), mul(at, s, per_sample)));
  term of_d = sub(at, mul(at, of_s, dy), mul(at, of_a_d, a));
  term of_dy = add(at, add(at, mul(at, spread(at, k), a_centred), mul(at, of_s, d)),
                   spread(at, gradient_or_zeros(at, OFFSET)));
  term of_r = add(at, mul(at, scale, sub(at, q, times(at, mul(at, s, p), 3))), mul(at, b, s));
  term *results = at->call->results;
  results[DY] = cast(at, of_dy, type_of(at->in[DY]));
  results[IMAGE] = cast(at, of_d, type_of(at->in[IMAGE]));
  results[FACTOR] = mul(at, r, sub(at, q, mul(at, s, p)));
  results[BATCH_MEAN] = neg(at, channel_sums(at, of_d));
  results[BATCH_VARIANCE] = OP(at, "RsqrtGrad", r, of_r);
}

#define BIAS(name)                                                                                 \
  RULE(name, KEEPS_NOTHING, .of = {passed_on, partner_of_gradient}, .partner = "BiasAddGrad")
#define BATCH_NORM(name, backward)                                                                 \
  RULE(name, KEEPS(IN(X) | IN(SCALE), OUT(USED_MEAN) | OUT(USED_VARIANCE) | OUT(SPARE)),           \
       .all = of_batch_norm, .flags = MANY_OUTPUTS, .partner = (backward))
#define BATCH_NORM_GRADIENT(name)                                                                  \
  RULE(name, KEEPS_INPUTS, .all = of_batch_norm_gradient, .flags = MANY_OUTPUTS)

static const tfp_gradient table[] = {
    {BIAS("BiasAdd")},
    {RULE("BiasAddGrad", KEEPS_NOTHING, .of = {of_bias_gradient})},
    {BIAS("BiasAddV1")},
    {BATCH_NORM("FusedBatchNorm", "FusedBatchNormGrad")},
    {BATCH_NORM_GRADIENT("FusedBatchNormGrad")},
    {BATCH_NORM_GRADIENT("FusedBatchNormGradV2")},
    {BATCH_NORM_GRADIENT("FusedBatchNormGradV3")},
    {BATCH_NORM("FusedBatchNormV2", "FusedBatchNormGradV2")},
    {BATCH_NORM("FusedBatchNormV3", "FusedBatchNormGradV3")},
    {RULE("LRN", KEEPS_BOTH, .of = {of_lrn})},
};

const struct rules channel_rules = {RULES(table)};
