/* Arithmetic on shapes, axes and positions. */
#include "cpu/index/families.h"
#include "cpu/index/picks.h"

#include <string.h>

static tfp_code infer_concat_offset(tfp_call *call) {
  int64_t rank = TFP_UNKNOWN_SIZE;
  TRY(expect_rank(call, 0, "concat_dim", 0, 0));
  for (int32_t i = 1; i < call->input_count; i++) {
    TRY(expect_shape(call, i, "each shape", VECTOR_OF(rank)));
    rank = max_i64(rank, call->inputs[i]->count);
  }
  for (int32_t i = 0; i < call->output_count; i++) {
    TRY(set_shape(call, i, VECTOR_OF(rank)));
  }
  return TFP_OK;
}

static tfp_code run_concat_offset(tfp_call *call) {
  const tfp_tensor *first = call->inputs[1];
  int32_t rank = (int32_t)min_i64(first->count, INT32_MAX);
  int32_t axis;
  TRY(resolve_axis(call, index_at(call->inputs[0], 0), rank, &axis));
  uint64_t offset = 0;
  for (int32_t i = 0; i < call->output_count; i++) {
    const tfp_tensor *shape = call->inputs[i + 1];
    for (int32_t j = 0; j < rank; j++) {
      if (j != axis && index_at(shape, j) != index_at(first, j)) {
        return INVALID(call, "shape %d has %" PRId64 " in dimension %d, but shape 0 has %" PRId64,
                       i, index_at(shape, j), j, index_at(first, j));
      }
      index_set(call->outputs[i], j, j == axis ? (int64_t)offset : 0);
    }
    offset += (uint64_t)index_at(shape, axis);
  }
  return TFP_OK;
}

static tfp_code infer_gradient_axes(tfp_call *call) {
  for (int32_t i = 0; i < 2; i++) {
    TRY(expect_rank(call, i, "each shape", 1, 1));
    TRY(set_shape(call, i, VECTOR_OF(TFP_UNKNOWN_SIZE)));
  }
  return TFP_OK;
}

/* For each operand, the axes of the broadcast on which it has size 1. Equal shapes need none. */
static tfp_code run_gradient_axes(tfp_call *call) {
  struct partial_shape shapes[2];
  struct partial_shape joint;
  for (int32_t i = 0; i < 2; i++) {
    struct ints sizes;
    TRY(read_ints(call, i, &sizes));
    TRY(shape_from_ints(call, &shapes[i], &sizes));
  }
  TRY(broadcast_shapes(call, shape_view(&shapes[0]), shape_view(&shapes[1]), &joint.rank,
                       joint.dims));
  bool are_equal = same_shape(shape_view(&shapes[0]), shape_view(&shapes[1]));
  for (int32_t i = 0; i < 2; i++) {
    int32_t added = joint.rank - shapes[i].rank;
    int64_t axes[TFP_MAX_RANK];
    int64_t count = 0;
    for (int32_t axis = 0; !are_equal && axis < joint.rank; axis++) {
      if (axis < added || shapes[i].dims[axis - added] == 1) {
        axes[count++] = axis;
      }
    }
    TRY(output_ints(call, i, VECTOR_OF(count), axes));
  }
  return TFP_OK;
}

static tfp_code infer_unravel(tfp_call *call) {
  const tfp_tensor *indices = call->inputs[0];
  struct partial_shape shape;
  TRY(expect_rank(call, 0, "indices", 0, 1));
  TRY(expect_rank(call, 1, "dims", 1, 1));
  TRY(shape_with_rows(call, call->inputs[1]->count, shape_of(indices), 0, &shape));
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code run_unravel(tfp_call *call) {
  int64_t count = call->inputs[0]->count;
  int64_t rank = call->inputs[1]->count;
  const int64_t *indices;
  const int64_t *dims;
  TRY(ints_of(call, call->inputs[0], &indices));
  TRY(ints_of(call, call->inputs[1], &dims));
  int64_t total = 1;
  for (int64_t axis = 0; axis < rank; axis++) {
    if (dims[axis] < 1) {
      return INVALID(call, "dims[%" PRId64 "] = %" PRId64 " must be positive", axis, dims[axis]);
    }
    TRY(dim_multiply(call, &total, dims[axis]));
  }
  TRY(check_range(call, "indices", indices, count, total));
  for (int64_t i = 0; i < count; i++) {
    for (int64_t axis = rank - 1, rest = indices[i]; axis >= 0; axis--) {
      index_set(call->outputs[0], axis * count + i, rest % dims[axis]);
      rest /= dims[axis];
    }
  }
  return TFP_OK;
}

static tfp_code infer_formats(tfp_call *call) {
  const char *from = attr_string(call->attrs, "src_format");
  const char *to = attr_string(call->attrs, "dst_format");
  size_t rank = strlen(from);
  bool fits = (rank == 4 || rank == 5) && strlen(to) == rank;
  for (size_t i = 0; fits && i < rank; i++) {
    fits = strchr(to, from[i]) != NULL && strchr(from + i + 1, from[i]) == NULL;
  }
  if (!fits) {
    return INVALID(call, "'%s' and '%s' must be two orders of 4 or 5 letters", from, to);
  }
  return infer_like_input(call);
}

static tfp_code run_map_axes(tfp_call *call) {
  const char *from = attr_string(call->attrs, "src_format");
  const char *to = attr_string(call->attrs, "dst_format");
  for (int64_t i = 0; i < call->inputs[0]->count; i++) {
    int32_t axis;
    TRY(resolve_axis(call, index_at(call->inputs[0], i), (int32_t)strlen(from), &axis));
    index_set(call->outputs[0], i, strchr(to, from[axis]) - to);
  }
  return TFP_OK;
}

enum { FORMAT_ROOM = 6 };

static void read_format(const tfp_call *call, const char *name, bool only_spatial, char *letters) {
  for (const char *letter = attr_string(call->attrs, name); *letter != '\0'; letter++) {
    if (!only_spatial || strchr("DHW", *letter) != NULL) {
      *letters++ = *letter;
    }
  }
  *letters = '\0';
}

/* There is a row for each axis, or for each spatial one. */
static tfp_code run_permute_rows(tfp_call *call) {
  const tfp_tensor *x = call->inputs[0];
  TRY(expect_rank(call, 0, "x", 1, 2));
  bool only_spatial = x->dims[0] != (int64_t)strlen(attr_string(call->attrs, "src_format"));
  char from[FORMAT_ROOM] = "";
  char to[FORMAT_ROOM] = "";
  read_format(call, "src_format", only_spatial, from);
  read_format(call, "dst_format", only_spatial, to);
  int64_t rows = (int64_t)strlen(from);
  TRY(expect_shape(call, 0, "x", x->rank == 1 ? VECTOR_OF(rows) : MATRIX_OF(rows, 2)));
  int64_t picked[FORMAT_ROOM];
  for (int64_t i = 0; i < rows; i++) {
    picked[i] = strchr(from, to[i]) - from;
  }
  return output_rows(call, 0, x, picked, rows);
}

#define INDEX_T "T: " INDEX_NAMES " = DT_INT32"
#define FORMATS INDEX_T "; src_format: string = 'NHWC'; dst_format: string = 'NCHW'"

static const struct cpu_op ops[] = {
    {CPU_OP("ConcatOffset", "concat_dim: int32; shape: N * shape_type", "offset: N * shape_type",
            "N: int >= 2; shape_type: " INDEX_NAMES " = DT_INT32"),
     .op.infer = infer_concat_offset, .kernel.run = run_concat_offset},
    {CPU_OP("BroadcastGradientArgs", "s0: T; s1: T", "r0: T; r1: T", INDEX_T),
     SIZED_BY_RUN(infer_gradient_axes, run_gradient_axes)},
    {CPU_OP("UnravelIndex", "indices: Tidx; dims: Tidx", "output: Tidx",
            "Tidx: " INDEX_NAMES " = DT_INT32"),
     .op.infer = infer_unravel, .kernel.run = run_unravel},
    {CPU_OP("DataFormatDimMap", "x: T", "y: T", FORMATS), .op.infer = infer_formats,
     .kernel.run = run_map_axes},
    {CPU_OP("DataFormatVecPermute", "x: T", "y: T", FORMATS),
     SIZED_BY_RUN(infer_formats, run_permute_rows)},
};

const struct cpu_family coordinates_family = {CPU_OPS(ops)};
