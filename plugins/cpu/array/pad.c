/* Pad, PadV2, and MirrorPad with its gradient. */
#include "cpu/array/combine.h"
#include "cpu/array/families.h"
#include "cpu/array/mover.h"

#include <string.h>

static tfp_code infer_unmirror(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  int64_t skipped = strcmp(attr_string(call->attrs, "mode"), "REFLECT") == 0;
  struct ints margins;
  struct partial_shape shape;
  TRY(expect_dims(call, 1, "paddings", DIMS(input->rank, 2)));
  TRY(read_ints(call, 1, &margins));
  TRY(shape_of_rank(call, &shape, input->rank));
  for (int32_t i = 0; margins.all_known && i < shape.rank; i++) {
    int64_t size = input->dims[i];
    int64_t before = int_at(&margins, 2 * (int64_t)i);
    int64_t after = int_at(&margins, 2 * (int64_t)i + 1);
    int64_t widest = max_i64(before, after);
    if (min_i64(before, after) < 0 ||
        (size != ANY && (widest > size / 2 || widest + skipped > size - before - after))) {
      return INVALID(call, "paddings %" PRId64 " and %" PRId64 " do not fit dimension %d of %s",
                     before, after, i, shape_text(input).text);
    }
    shape.dims[i] = size == ANY ? ANY : size - before - after;
  }
  return set_shape(call, 0, shape_view(&shape));
}

/* Adds the input's block at `from`, of the axes from `axis` on, to the output's at `to`. */
static tfp_code fold_margins(tfp_call *call, const struct combiner *adder, int64_t skipped,
                             int32_t axis, int64_t to, int64_t from) {
  const tfp_tensor *input = call->inputs[0];
  const tfp_tensor *output = call->outputs[0];
  int64_t size = dims_product(output->dims, axis, output->rank);
  if (size == dims_product(input->dims, axis, input->rank)) {
    return combine(adder, element_at(output, to * size), element_at(input, from * size), size,
                   call->status);
  }
  int64_t length = output->dims[axis];
  for (int64_t i = 0; i < input->dims[axis]; i++) {
    int64_t at = i - index_at(call->inputs[1], 2 * (int64_t)axis);
    at = at < 0 ? skipped - 1 - at : at;
    at = at >= length ? 2 * length - 1 - skipped - at : at;
    TRY(fold_margins(call, adder, skipped, axis + 1, to * length + at,
                     from * input->dims[axis] + i));
  }
  return TFP_OK;
}

static tfp_code run_unmirror(tfp_call *call) {
  const tfp_tensor *output = call->outputs[0];
  if (output->count == 0) {
    return TFP_OK;
  }
  struct combiner adder = combiner_for(&add_function, output->dtype);
  memset(output->data, 0, (size_t)(output->count * element_size(output)));
  return fold_margins(call, &adder, strcmp(attr_string(call->attrs, "mode"), "REFLECT") == 0, 0, 0,
                      0);
}

#define PAD_ATTRS "T: type; Tpaddings: {int32, int64} = DT_INT32"

static const struct cpu_op ops[] = {
    {CPU_OP("Pad", "input: T; paddings: Tpaddings", "output: T", PAD_ATTRS),
     .op.row_inputs = rows_of_first_input, MOVER_OP(describe_pad)},
    {CPU_OP("PadV2", "input: T; paddings: Tpaddings; constant_values: T", "output: T", PAD_ATTRS),
     .op.row_inputs = rows_of_first_input, MOVER_OP(describe_pad)},
    {CPU_OP("MirrorPad", "input: T; paddings: Tpaddings", "output: T",
            PAD_ATTRS "; mode: {'REFLECT', 'SYMMETRIC'}"),
     .op.row_inputs = rows_of_first_input, MOVER_OP(describe_mirror_pad)},
    {CPU_OP("MirrorPadGrad", "input: T; paddings: Tpaddings", "output: T",
            PAD_ATTRS "; mode: {'REFLECT', 'SYMMETRIC'}"),
     .op.infer = infer_unmirror, .kernel.types = NUMBER_TYPES, .kernel.run = run_unmirror},
};

const struct cpu_family pad_family = {CPU_OPS(ops)};
