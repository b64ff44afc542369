/* QuantizeV2 and Dequantize: between floats and the quantized integer types. */
#include "convert.h"
#include "families.h"
#include "grid.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum mode { MIN_COMBINED, MIN_FIRST, SCALED };

/* What the attributes say. */
struct coding {
  enum mode mode;
  int32_t axis;
  /* The integer type with the same bits, and its values that are in use. */
  tfp_dtype stored;
  double lowest;
  double highest;
};

static struct coding coding_of(const tfp_call *call) {
  static const struct coding types[] = {
      [TFP_QINT8] = {.stored = TFP_INT8, INT8_MIN, INT8_MAX},
      [TFP_QUINT8] = {.stored = TFP_UINT8, 0, UINT8_MAX},
      [TFP_QINT16] = {.stored = TFP_INT16, INT16_MIN, INT16_MAX},
      [TFP_QUINT16] = {.stored = TFP_UINT16, 0, UINT16_MAX},
      [TFP_QINT32] = {.stored = TFP_INT32, INT32_MIN, INT32_MAX},
  };
  struct coding coding = types[attr_int(call->attrs, "T")];
  const char *mode = attr_string(call->attrs, "mode");
  coding.mode = strcmp(mode, "SCALED") == 0      ? SCALED
                : strcmp(mode, "MIN_FIRST") == 0 ? MIN_FIRST
                                                 : MIN_COMBINED;
  coding.axis = (int32_t)attr_int(call->attrs, "axis");
  coding.lowest += coding.mode == SCALED && attr_int(call->attrs, "narrow_range");
  return coding;
}

static tfp_code infer_coding(tfp_call *call) {
  int64_t axis = attr_int(call->attrs, "axis");
  int64_t channels = 1;
  /* Old graphs give a single range as vectors of one element. */
  bool is_single = axis == NO_AXIS;
  for (int32_t i = 1; i <= 2; i++) {
    is_single &= call->inputs[i]->count == 1 || call->inputs[i]->count == TFP_UNKNOWN_SIZE;
  }
  if (!is_single) {
    TRY(check_ranges(call, 0, axis, &channels));
  }
  for (int32_t i = 1; i < call->output_count; i++) {
    TRY(host->call->set_shape(call, i, axis != NO_AXIS, &channels));
  }
  return infer_like_input(call);
}

/* A float x and its integer q: q = round((clip(x) - origin) * density - zero) + offset. */
struct scale {
  float low;
  float high;
  float origin;
  float density;
  float zero;
  float offset;
};

static struct scale quantizing_scale(const struct coding *coding, float low, float high) {
  float lowest = (float)coding->lowest;
  float highest = (float)coding->highest;
  if (coding->mode == SCALED) {
    float density = fminf(lowest * low > 0 ? lowest / low : FLT_MAX,
                          highest * high > 0 ? highest / high : FLT_MAX);
    return (struct scale){lowest / density, highest / density, .density = density};
  }
  float density = high == low ? 0 : (float)((coding->highest - coding->lowest) / (high - low));
  if (coding->mode == MIN_FIRST) {
    return (struct scale){low, high, .density = density, .offset = lowest - roundf(low * density)};
  }
  return (struct scale){low, high, low, density, .zero = -lowest};
}

static tfp_code choose_scale(tfp_call *call, const struct coding *coding, int64_t channel,
                             struct scale *scale) {
  float min = (float)real_at(call->inputs[1], channel);
  float max = (float)real_at(call->inputs[2], channel);
  if (max < min) {
    return INVALID(call, "min_range %g must not be above max_range %g", min, max);
  }
  float least =
      fmaxf(1, fmaxf(fabsf(min), fabsf(max))) * attr_float(call->attrs, "ensure_minimum_range");
  float low = fminf(0, min);
  *scale = quantizing_scale(coding, low, fmaxf(0, fmaxf(max, low + least)));
  set_real(call->outputs[1], channel, scale->low);
  set_real(call->outputs[2], channel, scale->high);
  return TFP_OK;
}

static tfp_code run_quantize(tfp_call *call) {
  struct coding coding = coding_of(call);
  bool ties_to_even = strcmp(attr_string(call->attrs, "round_mode"), "HALF_TO_EVEN") == 0;
  if (ties_to_even && coding.mode != SCALED) {
    return INVALID(call, "round_mode HALF_TO_EVEN needs mode SCALED, not %s",
                   attr_string(call->attrs, "mode"));
  }
  struct lines lines = channel_lines(call->inputs[0], coding.axis);
  const float *values = call->inputs[0]->data;
  char *out = call->outputs[0]->data;
  int64_t size = type_size(coding.stored);
  for (int64_t channel = 0; channel < lines.length; channel++) {
    struct scale scale;
    TRY(choose_scale(call, &coding, channel, &scale));
    for (int64_t i = 0; i < lines.outer * lines.inner; i++) {
      int64_t at = (i / lines.inner * lines.length + channel) * lines.inner + i % lines.inner;
      float x =
          coding.mode == MIN_FIRST ? values[at] : fmaxf(fminf(values[at], scale.high), scale.low);
      float level = (x - scale.origin) * scale.density - scale.zero;
      level = (ties_to_even ? nearbyintf(level) : roundf(level)) + scale.offset;
      int64_t code = (int64_t)fmin(fmax(level, coding.lowest), coding.highest);
      memcpy(out + at * size, &code, (size_t)size);
    }
  }
  return TFP_OK;
}

/* The float of an integer q is (q + shift) * step + origin. */
struct decoding {
  float shift;
  float step;
  float origin;
};

static struct decoding decoding_of(const struct coding *coding, float low, float high) {
  float lowest = (float)coding->lowest;
  if (coding->mode == SCALED) {
    float step = high / (float)coding->highest;
    return (struct decoding){.step = lowest >= 0 ? step : fmaxf(low / lowest, step)};
  }
  float step = (float)((high - low) / (coding->highest - coding->lowest));
  if (coding->mode == MIN_FIRST) {
    return (struct decoding){0, step,
                             (high == low ? low : roundf(low / step) * step) - lowest * step};
  }
  return (struct decoding){-lowest, step, low};
}

static tfp_code run_dequantize(tfp_call *call) {
  enum { BLOCK = 256 };
  struct coding coding = coding_of(call);
  const tfp_tensor *input = call->inputs[0];
  struct lines lines = channel_lines(input, coding.axis);
  element_loop widen = conversion_loop(coding.stored, TFP_INT64);
  struct decoding decoding = {0};
  for (int64_t first = 0, line_end = 0; first < input->count; first += BLOCK) {
    int64_t codes[BLOCK];
    int64_t count = min_i64(BLOCK, input->count - first);
    convert_elements(widen, 0, codes, (char *)input->data + first * element_size(input), count);
    for (int64_t i = 0; i < count; i++) {
      if (first + i == line_end) {
        int64_t channel = line_end / lines.inner % lines.length;
        decoding = decoding_of(&coding, (float)real_at(call->inputs[1], channel),
                               (float)real_at(call->inputs[2], channel));
        line_end += lines.inner;
      }
      set_real(call->outputs[0], first + i,
               ((float)codes[i] + decoding.shift) * decoding.step + decoding.origin);
    }
  }
  return TFP_OK;
}

#define CODING "T: quantizedtype; mode: {'MIN_COMBINED', 'MIN_FIRST', 'SCALED'} = 'MIN_COMBINED'; "
#define CHANNELS "narrow_range: bool = false; axis: int = -1; "
#define QUANTIZED_TYPES (TYPE(QINT8) | TYPE(QUINT8) | TYPE(QINT16) | TYPE(QUINT16) | TYPE(QINT32))

static const struct cpu_op ops[] = {
    {CPU_OP("Dequantize", "input: T; min_range: float; max_range: float", "output: dtype",
            CODING CHANNELS "dtype: {bfloat16, float} = DT_FLOAT"),
     .op.infer = infer_coding, .kernel.types = QUANTIZED_TYPES, .kernel.run = run_dequantize},
    {CPU_OP("QuantizeV2", "input: float; min_range: float; max_range: float",
            "output: T; output_min: float; output_max: float",
            CODING
            "round_mode: {'HALF_AWAY_FROM_ZERO', 'HALF_TO_EVEN'} = 'HALF_AWAY_FROM_ZERO'; " CHANNELS
            "ensure_minimum_range: float = 0.01"),
     .op.infer = infer_coding, .kernel.types = QUANTIZED_TYPES, .kernel.run = run_quantize},
};

const struct cpu_family quantize_family = {CPU_OPS(ops)};
