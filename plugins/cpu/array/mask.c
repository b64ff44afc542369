/* Ops between positions and masks: OneHot, Where and MatrixBandPart. */
#include "cpu/array/copy.h"
#include "cpu/array/families.h"
#include "sdk/arguments.h"

#include <string.h>

static tfp_code one_hot_axis(tfp_call *call, int32_t *axis) {
  int64_t given = attr_int(call->attrs, "axis");
  if (given < -1) {
    return INVALID(call, "axis is %" PRId64 ", but -1 is the only negative one", given);
  }
  return resolve_axis(call, given, call->inputs[0]->rank + 1, axis);
}

static tfp_code infer_one_hot(tfp_call *call) {
  for (int32_t i = 1; i < call->input_count; i++) {
    TRY(expect_rank(call, i, "each of depth, on_value and off_value", 0, 0));
  }
  int64_t depth;
  TRY(read_int(call, 1, "depth", &depth));
  if (depth < 0 && depth != TFP_UNKNOWN_INT) {
    return INVALID(call, "depth %" PRId64 " must not be negative", depth);
  }
  if (call->inputs[0]->rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  int32_t axis;
  struct partial_shape shape;
  TRY(one_hot_axis(call, &axis));
  shape_assign(&shape, shape_of(call->inputs[0]));
  TRY(shape_insert(call, &shape, axis, max_i64(depth, TFP_UNKNOWN_SIZE)));
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code run_one_hot(tfp_call *call) {
  const tfp_tensor *indices = call->inputs[0];
  const tfp_tensor *output = call->outputs[0];
  int32_t axis;
  TRY(one_hot_axis(call, &axis));
  TRY(fill_tensor(call, output, call->inputs[3]->data));
  int64_t depth = output->dims[axis];
  int64_t inner = dims_product(output->dims, axis + 1, output->rank);
  int64_t size = element_size(output);
  const void *on = call->inputs[2]->data;
  for (int64_t first = 0; first < indices->count; first += inner) {
    for (int64_t i = 0; i < inner; i++) {
      int64_t index = index_at(indices, first + i);
      if (index < 0 || index >= depth) {
        continue;
      }
      char *to = (char *)output->data + (first * depth + index * inner + i) * size;
      if (size == sizeof(float)) {
        memcpy(to, on, sizeof(float));
      } else {
        TRY(host->tensor->copy_elements(output->dtype, to, on, 1, call->status));
      }
    }
  }
  return TFP_OK;
}

static tfp_code infer_where(tfp_call *call) {
  TRY(expect_rank(call, 0, "input", 1, TFP_MAX_RANK));
  return host->call->set_shape(call, 0, 2, (int64_t[]){TFP_UNKNOWN_SIZE, call->inputs[0]->rank});
}

/* The bits that make an element non-zero: all but the signs of floating-point numbers. */
static const uint8_t *significant_bits(tfp_dtype dtype) {
  static const union {
    uint16_t u16;
    uint32_t u32[2];
    uint64_t u64[2];
    uint8_t bytes[16];
  } of_16 = {.u16 = INT16_MAX}, of_32 = {.u32 = {INT32_MAX, INT32_MAX}},
    of_64 = {.u64 = {INT64_MAX, INT64_MAX}}, all = {.u64 = {UINT64_MAX}};
  switch (dtype) {
  case TFP_HALF:
  case TFP_BFLOAT16:
    return of_16.bytes;
  case TFP_FLOAT:
  case TFP_COMPLEX64:
    return of_32.bytes;
  case TFP_DOUBLE:
  case TFP_COMPLEX128:
    return of_64.bytes;
  default:
    return all.bytes;
  }
}

static inline bool has_bits(const uint8_t *element, const uint8_t *bits, int64_t size) {
  unsigned found = 0;
  for (int64_t i = 0; i < size; i++) {
    found |= element[i] & bits[i];
  }
  return found != 0;
}

/* The first position from `at` on, up to `end`, that is not in a word of false bools. */
static inline int64_t skip_false(const uint8_t *elements, int64_t size, int64_t at, int64_t end) {
  static const uint64_t none = 0;
  while (size == 1 && at + (int64_t)sizeof none < end &&
         memcmp(elements + at, &none, sizeof none) == 0) {
    at += sizeof none;
  }
  return at;
}

/* Inlined so that the loops are tight for bools. */
static inline __attribute__((always_inline)) tfp_code list_nonzero(tfp_call *call, int64_t size) {
  const tfp_tensor *input = call->inputs[0];
  const uint8_t *elements = input->data;
  const uint8_t *bits = significant_bits(input->dtype);
  int64_t found = 0;
  for (int64_t i = 0; i < input->count; i = skip_false(elements, size, i + 1, input->count)) {
    found += has_bits(elements + i * size, bits, size);
  }
  const tfp_tensor *output;
  TRY(new_output(call, 0, (tfp_shape){2, (int64_t[]){found, input->rank}}, &output));
  int64_t *next = output->data;
  int64_t position[TFP_MAX_RANK] = {0};
  int32_t last = input->rank - 1;
  int64_t width = input->dims[last];
  for (; found > 0; elements += width * size) {
    for (int64_t i = 0; i < width; i = skip_false(elements, size, i + 1, width)) {
      if (has_bits(elements + i * size, bits, size)) {
        for (int32_t axis = 0; axis < last; axis++) {
          *next++ = position[axis];
        }
        *next++ = i;
        found--;
      }
    }
    for (int32_t axis = last - 1; axis >= 0 && ++position[axis] == input->dims[axis]; axis--) {
      position[axis] = 0;
    }
  }
  return TFP_OK;
}

static tfp_code run_where(tfp_call *call) {
  int64_t size = element_size(call->inputs[0]);
  return size == 1 ? list_nonzero(call, 1) : list_nonzero(call, size);
}

static tfp_code infer_band_part(tfp_call *call) {
  TRY(expect_rank(call, 0, "input", 2, TFP_MAX_RANK));
  TRY(expect_rank(call, 1, "num_lower", 0, 0));
  TRY(expect_rank(call, 2, "num_upper", 0, 0));
  return infer_like_input(call);
}

static tfp_code run_band_part(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  int64_t rows = dim_of(input, -2);
  int64_t columns = dim_of(input, -1);
  int64_t lower = index_at(call->inputs[1], 0);
  int64_t upper = index_at(call->inputs[2], 0);
  if (lower > rows || upper > columns) {
    return INVALID(call, "num_lower %" PRId64 " or num_upper %" PRId64 " is too large for %s",
                   lower, upper, shape_text(input).text);
  }
  TRY(fill_tensor(call, call->outputs[0], &zero_element));
  for (int64_t row = 0; input->count > 0 && row < rows; row++) {
    int64_t first = lower < 0 ? 0 : max_i64(row - lower, 0);
    int64_t end = upper < 0 ? columns : min_i64(row + upper + 1, columns);
    struct region region;
    region_start(&region, row * columns + first, row * columns + first);
    region_axis(&region, max_i64(end - first, 0), 1, 1);
    region_axis(&region, input->count / (rows * columns), rows * columns, rows * columns);
    TRY(copy_region(call, &region, input->dtype, call->outputs[0]->data, input->data));
  }
  return TFP_OK;
}

static const struct cpu_op ops[] = {
    {CPU_OP("OneHot", "indices: TI; depth: int32; on_value: T; off_value: T", "output: T",
            "axis: int = -1; T: type; TI: {uint8, int8, int32, int64} = DT_INT64"),
     .op.infer = infer_one_hot, .kernel.run = run_one_hot},
    {CPU_OP("Where", "input: T", "index: int64", "T: {numbertype, bool} = DT_BOOL"),
     .op.infer = infer_where, .kernel.flags = TFP_KERNEL_SETS_OUTPUTS, .kernel.run = run_where},
    {CPU_OP("MatrixBandPart", "input: T; num_lower: Tindex; num_upper: Tindex", "band: T",
            "T: type; Tindex: {int32, int64} = DT_INT64"),
     .op.infer = infer_band_part, .kernel.run = run_band_part},
};

const struct cpu_family mask_family = {CPU_OPS(ops)};
