/* Ops that move bands of diagonals between matrices and their packed form. */
#include "cpu/array/copy.h"
#include "cpu/array/families.h"
#include "sdk/arguments.h"

#include <string.h>

/* Diagonal 0 is the main one, and those above it are positive. Packed, the highest comes first. */
struct band {
  bool is_known;
  int64_t lowest;
  int64_t highest;
};

static int64_t band_count(const struct band *band) {
  return band->highest - band->lowest + 1;
}

/* The first version of each op has no input `k`, and means the main diagonal. */
static tfp_code read_band(tfp_call *call, int32_t input, struct band *band) {
  *band = (struct band){.is_known = true};
  if (input >= call->input_count) {
    return TFP_OK;
  }
  struct ints k;
  TRY(expect_rank(call, input, "k", 0, 1));
  TRY(read_ints(call, input, &k));
  if (k.count == 0 || k.count > 2) {
    return INVALID(call, "k must have one or two elements, but has %" PRId64, k.count);
  }
  band->is_known = k.all_known;
  if (k.all_known) {
    band->lowest = int_at(&k, 0);
    band->highest = int_at(&k, k.count - 1);
  }
  if (band->lowest > band->highest) {
    return INVALID(call, "k[0] = %" PRId64 " is above k[1] = %" PRId64, band->lowest,
                   band->highest);
  }
  return TFP_OK;
}

/* Of the longest diagonal in a range. */
static int64_t diagonal_length(int64_t rows, int64_t columns, int64_t lowest, int64_t highest) {
  return min_i64(rows + min_i64(highest, 0), columns - max_i64(lowest, 0));
}

static tfp_code packed_shape(tfp_call *call, const struct band *band, struct partial_shape *shape) {
  const tfp_tensor *matrices = call->inputs[0];
  TRY(expect_rank(call, 0, "input", 2, TFP_MAX_RANK));
  shape->rank = TFP_UNKNOWN_SIZE;
  if (!band->is_known || matrices->rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  int64_t rows = dim_of(matrices, -2);
  int64_t columns = dim_of(matrices, -1);
  int64_t length = TFP_UNKNOWN_SIZE;
  if (rows != TFP_UNKNOWN_SIZE && columns != TFP_UNKNOWN_SIZE) {
    if ((band->lowest != 0 && (band->lowest <= -rows || band->lowest >= columns)) ||
        (band->highest != 0 && (band->highest <= -rows || band->highest >= columns))) {
      return INVALID(call, "diagonals %" PRId64 " to %" PRId64 " are not all inside shape %s",
                     band->lowest, band->highest, shape_text(matrices).text);
    }
    length = diagonal_length(rows, columns, band->lowest, band->highest);
  }
  shape_assign(shape, (tfp_shape){matrices->rank - 2, matrices->dims});
  if (band_count(band) > 1) {
    shape->dims[shape->rank++] = band_count(band);
  }
  shape->dims[shape->rank++] = length;
  return TFP_OK;
}

/* Whether a short diagonal lies at the end of its packed row. */
static bool aligns_right(const tfp_call *call, int64_t diagonal) {
  if (attr_of(call->attrs, "align") == NULL) {
    return false;
  }
  const char *align = attr_string(call->attrs, "align");
  return (diagonal > 0 ? align[0] : strchr(align, '_')[1]) == 'R';
}

static tfp_code move_band(tfp_call *call, int32_t k_input, const tfp_tensor *matrices,
                          const tfp_tensor *packed) {
  if (matrices->count == 0 || packed->count == 0) {
    return TFP_OK;
  }
  struct band band;
  TRY(read_band(call, k_input, &band));
  bool packs = packed == call->outputs[0];
  int64_t rows = dim_of(matrices, -2);
  int64_t columns = dim_of(matrices, -1);
  int64_t longest = dim_of(packed, -1);
  int64_t batches = matrices->count / (rows * columns);
  for (int64_t k = max_i64(band.lowest, 1 - rows); k <= min_i64(band.highest, columns - 1); k++) {
    int64_t length = diagonal_length(rows, columns, k, k);
    int64_t firsts[] = {k < 0 ? -k * columns : k,
                        (band.highest - k) * longest +
                            (aligns_right(call, k) ? longest - length : 0)};
    int64_t steps[] = {columns + 1, 1};
    int64_t sizes[] = {rows * columns, band_count(&band) * longest};
    struct region region;
    region_start(&region, firsts[packs], firsts[!packs]);
    region_axis(&region, length, steps[packs], steps[!packs]);
    region_axis(&region, batches, sizes[packs], sizes[!packs]);
    TRY(copy_region(call, &region, packed->dtype, call->outputs[0]->data,
                    packs ? matrices->data : packed->data));
  }
  return TFP_OK;
}

static tfp_code expect_padding(tfp_call *call) {
  return call->input_count == 1 ? TFP_OK
                                : expect_rank(call, call->input_count - 1, "padding_value", 0, 0);
}

static tfp_code fill_with_padding(tfp_call *call) {
  const void *padding = call->inputs[call->input_count - 1]->data;
  return fill_tensor(call, call->outputs[0], call->input_count == 1 ? &zero_element : padding);
}

static tfp_code infer_part(tfp_call *call) {
  struct band band;
  struct partial_shape shape;
  TRY(expect_padding(call));
  TRY(read_band(call, 1, &band));
  TRY(packed_shape(call, &band, &shape));
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code run_part(tfp_call *call) {
  TRY(fill_with_padding(call));
  return move_band(call, 1, call->inputs[0], call->outputs[0]);
}

static tfp_code infer_set(tfp_call *call) {
  struct band band;
  struct partial_shape shape;
  TRY(read_band(call, 2, &band));
  TRY(packed_shape(call, &band, &shape));
  TRY(expect_shape(call, 1, "diagonal", shape_view(&shape)));
  return infer_like_input(call);
}

static tfp_code run_set(tfp_call *call) {
  TRY(copy_tensor(call, call->outputs[0]->data, call->inputs[0]));
  return move_band(call, 2, call->outputs[0], call->inputs[1]);
}

/* The rows and columns of the matrices that a band makes. A given size of -1 is the least. */
static tfp_code matrix_sizes(tfp_call *call, const struct band *band, int64_t *sizes) {
  int64_t given[] = {-1, -1};
  for (int32_t i = 0; call->input_count > 1 && i < 2; i++) {
    TRY(expect_rank(call, 2 + i, "each of num_rows and num_cols", 0, 0));
    TRY(read_int(call, 2 + i, "each of num_rows and num_cols", &given[i]));
  }
  int64_t longest = dim_of(call->inputs[0], -1);
  if (longest == TFP_UNKNOWN_SIZE || given[0] == TFP_UNKNOWN_INT || given[1] == TFP_UNKNOWN_INT) {
    return TFP_OK;
  }
  int64_t least[] = {longest, longest};
  TRY(dim_add(call, &least[0], -min_i64(band->highest, 0)));
  TRY(dim_add(call, &least[1], max_i64(band->lowest, 0)));
  for (int32_t i = 0; i < 2; i++) {
    int64_t unstated = given[1 - i] == -1 ? max_i64(least[0], least[1]) : least[i];
    sizes[i] = given[i] == -1 ? unstated : given[i];
  }
  if (sizes[0] < least[0] || sizes[1] < least[1] || (sizes[0] > least[0] && sizes[1] > least[1])) {
    return INVALID(
        call, "diagonals of length %" PRId64 " do not fit %" PRId64 " rows and %" PRId64 " columns",
        longest, sizes[0], sizes[1]);
  }
  return TFP_OK;
}

static tfp_code infer_matrices(tfp_call *call) {
  const tfp_tensor *packed = call->inputs[0];
  struct band band;
  TRY(expect_padding(call));
  TRY(read_band(call, 1, &band));
  int32_t band_rank = band_count(&band) > 1 ? 2 : 1;
  TRY(expect_rank(call, 0, "diagonal", band_rank, TFP_MAX_RANK));
  if (!band.is_known || packed->rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  int64_t count = band_count(&band);
  if (band_rank == 2 && !merge_dim(&count, dim_of(packed, -2))) {
    return INVALID(call, "k names %" PRId64 " diagonals, but diagonal has shape %s", count,
                   shape_text(packed).text);
  }
  int64_t sizes[] = {TFP_UNKNOWN_SIZE, TFP_UNKNOWN_SIZE};
  TRY(matrix_sizes(call, &band, sizes));
  struct partial_shape shape;
  shape_assign(&shape, (tfp_shape){packed->rank - band_rank, packed->dims});
  TRY(shape_append(call, &shape, (tfp_shape){2, sizes}));
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code run_matrices(tfp_call *call) {
  TRY(fill_with_padding(call));
  return move_band(call, 1, call->outputs[0], call->inputs[0]);
}

/* Diag and DiagPart see a tensor of shape [A..., A...] as one square matrix. */

static tfp_code infer_diag(tfp_call *call) {
  struct partial_shape shape;
  TRY(expect_rank(call, 0, "diagonal", 1, TFP_MAX_RANK));
  shape_assign(&shape, shape_of(call->inputs[0]));
  TRY(shape_append(call, &shape, shape_of(call->inputs[0])));
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code run_diag(tfp_call *call) {
  const tfp_tensor *diagonal = call->inputs[0];
  struct region region;
  region_start(&region, 0, 0);
  region_axis(&region, diagonal->count, diagonal->count + 1, 1);
  TRY(fill_with_padding(call));
  return copy_region(call, &region, diagonal->dtype, call->outputs[0]->data, diagonal->data);
}

static tfp_code infer_diag_part(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  TRY(expect_rank(call, 0, "input", 2, TFP_MAX_RANK));
  if (input->rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  struct partial_shape shape;
  shape_assign(&shape, (tfp_shape){input->rank / 2, input->dims});
  if (!shape_merge(&shape, shape_tail(shape_of(input), shape.rank))) {
    return INVALID(call, "the two halves of shape %s must be the same", shape_text(input).text);
  }
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code run_diag_part(tfp_call *call) {
  const tfp_tensor *diagonal = call->outputs[0];
  struct region region;
  region_start(&region, 0, 0);
  region_axis(&region, diagonal->count, 1, diagonal->count + 1);
  return copy_region(call, &region, diagonal->dtype, diagonal->data, call->inputs[0]->data);
}

#define DIAG_T "T: {bfloat16, half, float, double, int32, int64, complex64, complex128}"
#define ALIGNED                                                                                    \
  "T: type; align: {'LEFT_RIGHT', 'RIGHT_LEFT', 'LEFT_LEFT', 'RIGHT_RIGHT'} = 'RIGHT_LEFT'"
#define SIZED_BAND "; k: int32; num_rows: int32; num_cols: int32; padding_value: T"
#define MAKES(name, more, attrs)                                                                   \
  CPU_OP(name, "diagonal: T" more, "output: T", attrs), .op.infer = infer_matrices,                \
                                                        .kernel.run = run_matrices
#define TAKES(name, more, attrs)                                                                   \
  CPU_OP(name, "input: T" more, "diagonal: T", attrs), .op.infer = infer_part,                     \
                                                       .kernel.run = run_part
#define SETS(name, more, attrs)                                                                    \
  CPU_OP(name, "input: T; diagonal: T" more, "output: T", attrs), .op.infer = infer_set,           \
                                                                  .kernel.run = run_set

static const struct cpu_op ops[] = {
    {CPU_OP("Diag", "diagonal: T", "output: T", DIAG_T), .op.infer = infer_diag,
     .kernel.run = run_diag},
    {CPU_OP("DiagPart", "input: T", "diagonal: T", DIAG_T), .op.infer = infer_diag_part,
     .kernel.run = run_diag_part},
    {MAKES("MatrixDiag", "", "T: type")},
    {MAKES("MatrixDiagV2", SIZED_BAND, "T: type")},
    {MAKES("MatrixDiagV3", SIZED_BAND, ALIGNED)},
    {TAKES("MatrixDiagPart", "", "T: type")},
    {TAKES("MatrixDiagPartV2", "; k: int32; padding_value: T", "T: type")},
    {TAKES("MatrixDiagPartV3", "; k: int32; padding_value: T", ALIGNED)},
    {SETS("MatrixSetDiag", "", "T: type")},
    {SETS("MatrixSetDiagV2", "; k: int32", "T: type")},
    {SETS("MatrixSetDiagV3", "; k: int32", ALIGNED)},
};

const struct cpu_family diagonal_family = {CPU_OPS(ops)};
