/* AudioSpectrogram, and the mel cepstrum of its result. */
#include "sdk/rows.h"
#include "signal/transform.h"

#include <string.h>

struct framing {
  const tfp_call *call;
  int64_t window;
  int64_t stride;
  int64_t length; /* of the transform */
  bool squares;
  const double *taper;
};

static tfp_code read_framing(tfp_call *call, struct framing *framing) {
  *framing =
      (struct framing){call, attr_int(call->attrs, "window_size"), attr_int(call->attrs, "stride"),
                       2, attr_int(call->attrs, "magnitude_squared")};
  if (framing->window < 2 || framing->window > TRANSFORM_MOST_POINTS) {
    return INVALID(call, "window_size is %" PRId64 ", but must be from 2 to %d", framing->window,
                   TRANSFORM_MOST_POINTS);
  }
  if (framing->stride < 1) {
    return INVALID(call, "stride is %" PRId64 ", but must be positive", framing->stride);
  }
  while (framing->length < framing->window) {
    framing->length *= 2;
  }
  return expect_rank(call, 0, "input", 2, 2);
}

static tfp_code infer_spectrogram(tfp_call *call) {
  struct framing framing;
  TRY(read_framing(call, &framing));
  int64_t samples = dim_of(call->inputs[0], 0);
  int64_t frames = samples < framing.window ? 0 : (samples - framing.window) / framing.stride + 1;
  return set_dims(
      call, 0,
      DIMS(dim_of(call->inputs[0], 1), samples == ANY ? ANY : frames, framing.length / 2 + 1));
}

/* A periodic Hann window. */
static tfp_code plan_spectrogram(tfp_call *call) {
  struct framing framing;
  TRY(read_framing(call, &framing));
  int64_t size = call->outputs[0]->count == 0 ? 0 : framing.window;
  double *taper = call->plan = zeroed_array(call, size, sizeof *taper);
  for (int64_t i = 0; taper != NULL && i < size; i++) {
    taper[i] = 0.5 - 0.5 * cos(2 * M_PI * (double)i / (double)size);
  }
  return taper == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

static void transform_frame(const void *context, const struct transform_lane *lane, int64_t item) {
  const struct framing *framing = context;
  const tfp_tensor *output = framing->call->outputs[0];
  int64_t channels = output->dims[0];
  int64_t frames = output->dims[1];
  int64_t bins = output->dims[2];
  const float *samples = (const float *)framing->call->inputs[0]->data +
                         item % frames * framing->stride * channels + item / frames;
  for (int64_t i = 0; i < framing->length; i++) {
    lane->in[i] = i < framing->window ? samples[i * channels] * framing->taper[i] : 0;
  }
  transform_run(lane);
  float *row = (float *)output->data + item * bins;
  for (int64_t i = 0; i < bins; i++) {
    const double *bin = lane->out + 2 * i;
    float power = (float)(bin[0] * bin[0] + bin[1] * bin[1]);
    row[i] = framing->squares ? power : sqrtf(power);
  }
}

static tfp_code run_spectrogram(tfp_call *call) {
  struct framing framing;
  TRY(read_framing(call, &framing));
  framing.taper = call->plan;
  struct transform_shape shape = {false, true, 1, {framing.length}};
  int64_t frames = dims_product(call->outputs[0]->dims, 0, 2);
  return frames == 0 ? TFP_OK : transform_each(call, &shape, frames, transform_frame, &framing);
}

enum { MOST_MEL_CHANNELS = 4096 };

/* Triangular filters, evenly spaced in mels. A bin lies on the falling side of one and the rising
 * side of the next. Entry 0 of `energies` and its last stand for filters beyond the ends. */
struct cepstrum {
  int64_t channels;
  int64_t coefficients;
  double lowest;
  double highest;
  int64_t first_bin;
  int64_t last_bin;
  int64_t *falling_filters;
  double *falling_shares;
  double *energies;
};

static tfp_code read_cepstrum(tfp_call *call, struct cepstrum *cepstrum) {
  *cepstrum = (struct cepstrum){attr_int(call->attrs, "filterbank_channel_count"),
                                attr_int(call->attrs, "dct_coefficient_count"),
                                attr_float(call->attrs, "lower_frequency_limit"),
                                attr_float(call->attrs, "upper_frequency_limit")};
  if (cepstrum->coefficients < 1 || cepstrum->coefficients > cepstrum->channels ||
      cepstrum->channels > MOST_MEL_CHANNELS) {
    return INVALID(call,
                   "dct_coefficient_count (%" PRId64
                   ") must be from 1 to filterbank_channel_count (%" PRId64
                   "), which is at most %d",
                   cepstrum->coefficients, cepstrum->channels, MOST_MEL_CHANNELS);
  }
  if (!(cepstrum->lowest >= 0 && cepstrum->highest > cepstrum->lowest)) {
    return INVALID(call, "the frequency limits %g and %g must ascend from 0 or above",
                   cepstrum->lowest, cepstrum->highest);
  }
  return TFP_OK;
}

static tfp_code infer_mfcc(tfp_call *call) {
  struct cepstrum cepstrum;
  const tfp_tensor *input = call->inputs[0];
  TRY(read_cepstrum(call, &cepstrum));
  TRY(expect_rank(call, 0, "spectrogram", 3, 3));
  TRY(expect_scalar(call, 1, "sample_rate"));
  return set_dims(call, 0, DIMS(dim_of(input, 0), dim_of(input, 1), cepstrum.coefficients));
}

/* The cosines of a DCT-II, one row for each coefficient. */
static tfp_code create_mfcc(tfp_call *call) {
  struct cepstrum cepstrum;
  TRY(read_cepstrum(call, &cepstrum));
  double channels = (double)cepstrum.channels;
  double *cosine = call->state =
      call_table(call, cepstrum.coefficients, cepstrum.channels, sizeof *cosine);
  if (cosine == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  for (int64_t row = 0; row < cepstrum.coefficients; row++) {
    for (int64_t i = 0; i < cepstrum.channels; i++) {
      *cosine++ = sqrt(2 / channels) * cos(M_PI / channels * (double)row * ((double)i + 0.5));
    }
  }
  return TFP_OK;
}

static double mels_of(double hertz) {
  return 1127 * log1p(hertz / 700);
}

static tfp_code lay_out_filters(tfp_call *call, struct cepstrum *cepstrum) {
  int64_t bins = call->inputs[0]->dims[2];
  int64_t rate = index_at(call->inputs[1], 0);
  if (rate <= 0 || bins < 2) {
    return INVALID(
        call, "it needs a positive sample_rate and at least 2 bins, not %" PRId64 " and %" PRId64,
        rate, bins);
  }
  double bin_width = 0.5 * (double)rate / (double)(bins - 1);
  if (cepstrum->highest / bin_width >= (double)bins) {
    return INVALID(call, "upper_frequency_limit %g is above half the sample_rate of %" PRId64,
                   cepstrum->highest, rate);
  }
  cepstrum->first_bin = (int64_t)(1.5 + cepstrum->lowest / bin_width);
  cepstrum->last_bin = (int64_t)(cepstrum->highest / bin_width);
  cepstrum->falling_filters = zeroed_array(call, bins, sizeof(int64_t));
  cepstrum->falling_shares = zeroed_array(call, bins, sizeof(double));
  cepstrum->energies = zeroed_array(call, cepstrum->channels + 2, sizeof(double));
  if (cepstrum->falling_filters == NULL || cepstrum->falling_shares == NULL ||
      cepstrum->energies == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  double start = mels_of(cepstrum->lowest);
  double spacing = (mels_of(cepstrum->highest) - start) / (double)(cepstrum->channels + 1);
  for (int64_t bin = cepstrum->first_bin; bin <= cepstrum->last_bin; bin++) {
    double place = (mels_of((double)bin * bin_width) - start) / spacing;
    int64_t filter = max_i64(0, min_i64(whole_int64(place), cepstrum->channels));
    cepstrum->falling_filters[bin] = filter;
    cepstrum->falling_shares[bin] = (double)(filter + 1) - place;
  }
  return TFP_OK;
}

static void describe_frame(const struct cepstrum *cepstrum, const double *cosine,
                           const float *powers, float *out) {
  double *energies = cepstrum->energies;
  memset(energies, 0, (size_t)(cepstrum->channels + 2) * sizeof *energies);
  for (int64_t bin = cepstrum->first_bin; bin <= cepstrum->last_bin; bin++) {
    double magnitude = sqrt((double)powers[bin]);
    double share = magnitude * cepstrum->falling_shares[bin];
    energies[cepstrum->falling_filters[bin]] += share;
    energies[cepstrum->falling_filters[bin] + 1] += magnitude - share;
  }
  for (int64_t i = 1; i <= cepstrum->channels; i++) {
    energies[i] = log(energies[i] < 1e-12 ? 1e-12 : energies[i]);
  }
  for (int64_t row = 0; row < cepstrum->coefficients; row++) {
    double sum = 0;
    for (int64_t i = 1; i <= cepstrum->channels; i++) {
      sum += *cosine++ * energies[i];
    }
    out[row] = (float)sum;
  }
}

static tfp_code run_mfcc(tfp_call *call) {
  struct cepstrum cepstrum;
  const tfp_tensor *input = call->inputs[0];
  TRY(read_cepstrum(call, &cepstrum));
  TRY(lay_out_filters(call, &cepstrum));
  for (int64_t frame = 0; frame < input->count / input->dims[2]; frame++) {
    describe_frame(&cepstrum, call->state, element_at(input, frame * input->dims[2]),
                   element_at(call->outputs[0], frame * cepstrum.coefficients));
  }
  return TFP_OK;
}

static const struct cpu_op ops[] = {
    {CPU_OP("AudioSpectrogram", "input: float", "spectrogram: float",
            "window_size: int; stride: int; magnitude_squared: bool = false"),
     .op.infer = infer_spectrogram, .kernel.plan = plan_spectrogram, .kernel.run = run_spectrogram},
    {CPU_OP("Mfcc", "spectrogram: float; sample_rate: int32", "output: float",
            "upper_frequency_limit: float = 4000; lower_frequency_limit: float = 20; "
            "filterbank_channel_count: int = 40; dct_coefficient_count: int = 13"),
     .op.infer = infer_mfcc, .kernel.create = create_mfcc, .kernel.run = run_mfcc},
};

const struct op_rows feature_rows = {ops, COUNT_OF(ops)};
