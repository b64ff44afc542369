/* Ops that move blocks of an image into its batch or its channels, and back. */
#include "cpu/array/families.h"
#include "cpu/array/mover.h"
#include <string.h>

static tfp_code divide_dim(tfp_call *call, int64_t *dim, int64_t divisor, const char *what) {
  if (*dim < 0 || divisor < 0) {
    *dim = TFP_UNKNOWN_SIZE;
    return TFP_OK;
  }
  if (*dim % divisor != 0) {
    return INVALID(call, "%s %" PRId64 " is not divisible by %" PRId64, what, *dim, divisor);
  }
  *dim /= divisor;
  return TFP_OK;
}

/* An axis of a move between two layouts, which goes either way. */
static void two_way_axis(struct region *region, bool to_space, int64_t count, int64_t space_stride,
                         int64_t other_stride) {
  region_axis(region, count, to_space ? space_stride : other_stride,
              to_space ? other_stride : space_stride);
}

/* The spatial tensor, and the one whose batch holds a copy for each place in the block. */
struct batching {
  bool to_space;
  struct ints block;
  int64_t square[2]; /* the block of the ops that have it as an attribute */
  struct ints margins;
  int64_t places;
  struct partial_shape space;
  struct partial_shape batch;
};

static tfp_code read_batching(struct mover *mover, struct batching *batching) {
  tfp_call *call = mover->call;
  struct ints *block = &batching->block;
  if (call->input_count == 2) {
    batching->square[0] = batching->square[1] = attr_int(call->attrs, "block_size");
    *block = (struct ints){2, true, batching->square};
    TRY(expect_rank(call, 0, "input", 4, 4));
  } else {
    TRY(expect_rank(call, 1, "block_shape", 1, 1));
    TRY(mover_ints(mover, 1, block));
  }
  TRY(read_margins(mover, call->input_count - 1, batching->to_space ? "crops" : "paddings",
                   &block->count, &batching->margins));
  TRY(expect_rank(call, 0, "input", (int32_t)min_i64(block->count, TFP_MAX_RANK) + 1,
                  TFP_MAX_RANK));
  batching->places = 1;
  for (int64_t i = 0; i < min_i64(block->count, TFP_MAX_RANK); i++) {
    if (int_at(block, i) < 1 && int_at(block, i) != TFP_UNKNOWN_INT) {
      return INVALID(call, "block_shape[%" PRId64 "] = %" PRId64 " must be positive", i,
                     int_at(block, i));
    }
    TRY(dim_multiply(call, &batching->places, int_at(block, i)));
  }
  shape_assign(&batching->space, shape_of(mover->inputs[0]));
  shape_assign(&batching->batch, shape_of(mover->inputs[0]));
  return TFP_OK;
}

static tfp_code derive_batch_shape(tfp_call *call, struct batching *batching) {
  int64_t *dims = batching->batch.dims;
  for (int64_t i = 0; i < batching->block.count; i++) {
    TRY(dim_add(call, &dims[i + 1], int_at(&batching->margins, 2 * i)));
    TRY(dim_add(call, &dims[i + 1], int_at(&batching->margins, 2 * i + 1)));
    TRY(divide_dim(call, &dims[i + 1], int_at(&batching->block, i), "the padded size"));
  }
  return dim_multiply(call, &dims[0], batching->places);
}

static tfp_code derive_space_shape(tfp_call *call, struct batching *batching) {
  int64_t *dims = batching->space.dims;
  for (int64_t i = 0; i < batching->block.count; i++) {
    int64_t cropped = int_at(&batching->margins, 2 * i);
    TRY(dim_add(call, &cropped, int_at(&batching->margins, 2 * i + 1)));
    TRY(dim_multiply(call, &dims[i + 1], int_at(&batching->block, i)));
    if (cropped == TFP_UNKNOWN_SIZE || dims[i + 1] == TFP_UNKNOWN_SIZE) {
      dims[i + 1] = TFP_UNKNOWN_SIZE;
    } else if (cropped > dims[i + 1]) {
      return INVALID(call, "%" PRId64 " cannot be cropped from a size of %" PRId64, cropped,
                     dims[i + 1]);
    } else {
      dims[i + 1] -= cropped;
    }
  }
  return divide_dim(call, &dims[0], batching->places, "the batch size");
}

/* The elements at one place of every block, margins aside. */
static tfp_code move_place(struct mover *mover, const struct batching *batching, int64_t place) {
  const int64_t *space = batching->space.dims;
  int32_t spatial_rank = (int32_t)batching->block.count;
  int64_t space_stride = dims_product(space, spatial_rank + 1, batching->space.rank);
  int64_t batch_stride = space_stride;
  int64_t space_first = 0;
  int64_t batch_first = 0;
  struct region region;
  region_start(&region, 0, 0);
  region_axis(&region, space_stride, 1, 1);
  int64_t rest = place;
  for (int32_t i = spatial_rank; i > 0; i--) {
    int64_t block = int_at(&batching->block, i - 1);
    int64_t before = int_at(&batching->margins, 2 * (int64_t)(i - 1)) - rest % block;
    int64_t skipped = divide_up(max_i64(before, 0), block);
    int64_t start = skipped * block - before;
    if (start >= space[i]) {
      return TFP_OK;
    }
    two_way_axis(&region, batching->to_space, divide_up(space[i] - start, block),
                 block * space_stride, batch_stride);
    space_first += start * space_stride;
    batch_first += skipped * batch_stride;
    space_stride *= space[i];
    batch_stride *= batching->batch.dims[i];
    rest /= block;
  }
  two_way_axis(&region, batching->to_space, space[0], space_stride, batch_stride);
  batch_first += place * space[0] * batch_stride;
  region.to = batching->to_space ? space_first : batch_first;
  region.from = batching->to_space ? batch_first : space_first;
  return move_from_input(mover, 0, 0, &region);
}

static tfp_code move_batches(struct mover *mover, bool to_space) {
  struct batching batching = {.to_space = to_space};
  TRY(read_batching(mover, &batching));
  struct partial_shape *output = to_space ? &batching.space : &batching.batch;
  if (output->rank == TFP_UNKNOWN_SIZE || batching.block.count == TFP_UNKNOWN_SIZE) {
    TRY(shape_of_rank(mover->call, output, output->rank));
  } else {
    TRY(to_space ? derive_space_shape(mover->call, &batching)
                 : derive_batch_shape(mover->call, &batching));
  }
  TRY(mover_shape(mover, 0, shape_view(output)));
  if (!mover_wants_regions(mover)) {
    return TFP_OK;
  }
  int64_t count = shape_count(shape_view(output));
  if (count > mover->inputs[0]->count) {
    struct region all;
    region_start(&all, 0, 0);
    region_axis(&all, count, 1, 0);
    TRY(move_from_constant(mover, &zero_element, &all));
  }
  for (int64_t place = 0; place < batching.places; place++) {
    TRY(move_place(mover, &batching, place));
  }
  return TFP_OK;
}

static tfp_code space_to_batch(struct mover *mover) {
  return move_batches(mover, false);
}

static tfp_code batch_to_space(struct mover *mover) {
  return move_batches(mover, true);
}

/* NCHW_VECT_C is NCHW with a fifth axis of channels that stay together. */
static tfp_code move_depth(struct mover *mover, bool to_space) {
  tfp_call *call = mover->call;
  const char *format = attr_string(call->attrs, "data_format");
  int64_t block = attr_int(call->attrs, "block_size");
  int32_t rank = strcmp(format, "NCHW_VECT_C") == 0 ? 5 : 4;
  int32_t channels = strcmp(format, "NHWC") == 0 ? 3 : 1;
  int32_t height = channels == 3 ? 1 : 2;
  TRY(expect_rank(call, 0, "input", rank, rank));
  int64_t dims[5] = {1, 1, 1, 1, 1};
  for (int32_t i = 0; i < rank; i++) {
    dims[i] = dim_of(mover->inputs[0], i);
  }
  int64_t area = block;
  TRY(dim_multiply(call, &area, block));
  TRY(to_space ? divide_dim(call, &dims[channels], area, "the depth")
               : dim_multiply(call, &dims[channels], area));
  for (int32_t i = height; i < height + 2; i++) {
    TRY(to_space ? dim_multiply(call, &dims[i], block)
                 : divide_dim(call, &dims[i], block, "the height or width"));
  }
  TRY(mover_shape(mover, 0, (tfp_shape){rank, dims}));
  if (!mover_wants_regions(mover)) {
    return TFP_OK;
  }
  const int64_t *space = to_space ? dims : mover->inputs[0]->dims;
  const int64_t *deep = to_space ? mover->inputs[0]->dims : dims;
  int64_t space_strides[5];
  int64_t deep_strides[5];
  dense_strides(rank, space, space_strides);
  dense_strides(rank, deep, deep_strides);
  struct region region;
  region_start(&region, 0, 0);
  for (int32_t i = 0; i < rank; i++) {
    if (i == height || i == height + 1) {
      int64_t channel_step = space[channels] * deep_strides[channels] * (i == height ? block : 1);
      two_way_axis(&region, to_space, deep[i], block * space_strides[i], deep_strides[i]);
      two_way_axis(&region, to_space, block, space_strides[i], channel_step);
    } else {
      two_way_axis(&region, to_space, space[i], space_strides[i], deep_strides[i]);
    }
  }
  return move_from_input(mover, 0, 0, &region);
}

static tfp_code space_to_depth(struct mover *mover) {
  return move_depth(mover, false);
}

static tfp_code depth_to_space(struct mover *mover) {
  return move_depth(mover, true);
}

#define BATCH_ATTRS "T: type; Tblock_shape: {int32, int64} = DT_INT32; "
#define DEPTH_ATTRS                                                                                \
  "T: type; block_size: int >= 2; data_format: {'NHWC', 'NCHW', 'NCHW_VECT_C'} = 'NHWC'"

static const struct cpu_op ops[] = {
    {CPU_OP("SpaceToBatchND", "input: T; block_shape: Tblock_shape; paddings: Tpaddings",
            "output: T", BATCH_ATTRS "Tpaddings: {int32, int64} = DT_INT32"),
     MOVER_OP(space_to_batch)},
    {CPU_OP("BatchToSpaceND", "input: T; block_shape: Tblock_shape; crops: Tcrops", "output: T",
            BATCH_ATTRS "Tcrops: {int32, int64} = DT_INT32"),
     MOVER_OP(batch_to_space)},
    {CPU_OP("SpaceToBatch", "input: T; paddings: Tpaddings", "output: T",
            "T: type; Tpaddings: {int32, int64} = DT_INT32; block_size: int >= 2"),
     MOVER_OP(space_to_batch)},
    {CPU_OP("BatchToSpace", "input: T; crops: Tidx", "output: T",
            "T: type; block_size: int >= 2; Tidx: {int32, int64} = DT_INT32"),
     MOVER_OP(batch_to_space)},
    {CPU_OP("SpaceToDepth", "input: T", "output: T", DEPTH_ATTRS),
     .op.row_inputs = rows_of_first_input, MOVER_OP(space_to_depth)},
    {CPU_OP("DepthToSpace", "input: T", "output: T", DEPTH_ATTRS),
     .op.row_inputs = rows_of_first_input, MOVER_OP(depth_to_space)},
};

const struct cpu_family blocks_family = {CPU_OPS(ops)};
