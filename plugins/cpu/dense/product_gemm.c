/* Maps a contraction's axes onto the batches, rows, columns and depth of the GEMM. */
#include "cpu/dense/epilogue.h"
#include "cpu/dense/gemm.h"
#include "cpu/dense/machine.h"
#include "cpu/dense/product.h"

#include <string.h>

enum { LEFT = CONTRACTION_LEFT, RIGHT = CONTRACTION_RIGHT, RESULT = CONTRACTION_RESULT };

/* With no more rows than this, packing the right operand costs more than it saves. */
enum { IN_PLACE_ROWS = 16 };
/* With more than this, each block of rows would pack it again too often. */
enum { MOST_CHUNKED_ROWS = 288 };

enum role { BATCH, ROW, COLUMN, DEPTH };

/* The axes of one role, outermost first, as few as can describe some of the tensors. */
struct axes {
  struct contraction_axis *axis;
  int32_t count;
  int64_t size;
};

/* All of this follows from the labels and the right operand's shape, so `create` and every `plan`
 * agree about the packed form. */
struct layout {
  const struct contraction *contraction;
  int32_t right_input;
  /* The columns are not the result's last axes, so the product goes through scratch. */
  bool scatters;
  int32_t first_column_axis;
  struct gemm_matrix matrix;
  int64_t batches;
  const int64_t *batch_offsets;
};

struct gemm_product_plan {
  struct product_plan base;
  struct layout layout;
  struct gemm gemm;
  struct epilogue_plan epilogue;
  struct axes batches;
  struct axes rows;
  const int64_t *segment_offsets;
  int64_t run_stride;
  /* Of a left operand that is a transposed matrix: those of the elements in a run. Or NULL. */
  const int64_t *run_offsets;
  const int64_t *scatter_offsets; /* of each column in the result */
  int64_t packed_size;
  int64_t packed_offset;
  int64_t gemm_offset;
  int64_t unscattered_offset;
};

static bool is_free(const struct contraction_axis *axis, int32_t operand) {
  return axis->named[RESULT] && !axis->in_ellipsis && !axis->named[1 - operand];
}

bool product_gemm_fits(const struct contraction *contraction) {
  bool has_free_axis = false;
  for (int32_t i = 0; i < contraction->axis_count; i++) {
    const struct contraction_axis *axis = &contraction->axes[i];
    if (!axis->named[RESULT] && !(axis->named[LEFT] && axis->named[RIGHT])) {
      return false;
    }
    has_free_axis |= is_free(axis, LEFT) || is_free(axis, RIGHT);
  }
  return contraction->operands == 2 && !contraction->is_diagonal && has_free_axis;
}

static void swap_operands(struct contraction *contraction) {
  for (int32_t i = 0; i < contraction->axis_count; i++) {
    struct contraction_axis *axis = &contraction->axes[i];
    struct contraction_axis was = *axis;
    for (int32_t operand = LEFT; operand <= RIGHT; operand++) {
      axis->strides[operand] = was.strides[1 - operand];
      axis->named[operand] = was.named[1 - operand];
    }
  }
}

/* How many of the result's axes come before its ellipsis, or 0 if it has none. */
static int32_t axes_before_ellipsis(const tfp_call *call) {
  const char *result = strstr(contraction_equation(call->data, call->attrs), "->") + 2;
  const char *ellipsis = strchr(result, '.');
  return ellipsis == NULL ? 0 : (int32_t)(ellipsis - result);
}

/* The right operand is the one that has the result's innermost free axis. The columns never span
 * an ellipsis, even an empty one, since an epilogue's scale and bias do not. */
static void choose_sides(const tfp_call *call, struct contraction *contraction,
                         struct layout *layout) {
  const struct contraction_axis *axes = contraction->axes;
  int32_t last = contraction->axis_count - 1;
  *layout = (struct layout){contraction, RIGHT};
  for (; !is_free(&axes[last], LEFT) && !is_free(&axes[last], RIGHT); last--) {
    layout->scatters |= axes[last].named[RESULT];
  }
  if (is_free(&axes[last], LEFT)) {
    layout->right_input = LEFT;
    swap_operands(contraction);
  }
  layout->first_column_axis = last;
  int32_t boundary = axes_before_ellipsis(call);
  while (last > 0 && last != boundary && is_free(&axes[last - 1], RIGHT)) {
    layout->first_column_axis = --last;
  }
}

static enum role role_of(const struct layout *layout, int32_t index) {
  const struct contraction_axis *axis = &layout->contraction->axes[index];
  if (!axis->named[RESULT]) {
    return DEPTH;
  }
  if (index >= layout->first_column_axis && is_free(axis, RIGHT)) {
    return COLUMN;
  }
  return axis->strides[RIGHT] == 0 ? ROW : BATCH;
}

static bool continues(const struct contraction_axis *outer, const struct contraction_axis *inner,
                      unsigned tensors) {
  for (int32_t i = 0; i < CONTRACTION_TENSORS; i++) {
    if ((tensors & 1U << i) != 0 && outer->strides[i] != inner->strides[i] * inner->size) {
      return false;
    }
  }
  return true;
}

/* Gives at least one axis. `tensors` has a bit for each tensor whose strides matter. */
static tfp_code collect(tfp_call *call, const struct layout *layout, enum role role,
                        unsigned tensors, struct axes *axes) {
  const struct contraction *contraction = layout->contraction;
  size_t room = (size_t)contraction->axis_count * sizeof *axes->axis;
  *axes = (struct axes){host->call->allocate(call, room), 0, 1};
  if (axes->axis == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  axes->axis[0] = (struct contraction_axis){.size = 1, .strides = {1, 1, 1}};
  for (int32_t i = 0; i < contraction->axis_count; i++) {
    struct contraction_axis axis = contraction->axes[i];
    if (role_of(layout, i) != role || axis.size == 1) {
      continue;
    }
    axes->size *= axis.size;
    if (axes->count > 0 && continues(&axes->axis[axes->count - 1], &axis, tensors)) {
      axis.size *= axes->axis[--axes->count].size;
    }
    axes->axis[axes->count++] = axis;
  }
  axes->count += axes->count == 0;
  return TFP_OK;
}

static int64_t offset_of(const struct axes *axes, int32_t tensor, int64_t position) {
  int64_t offset = 0;
  for (int32_t i = axes->count - 1; i > 0; i--) {
    offset += position % axes->axis[i].size * axes->axis[i].strides[tensor];
    position /= axes->axis[i].size;
  }
  return offset + position * axes->axis[0].strides[tensor];
}

/* The offsets of positions 0, step, 2 * step and so on. */
static tfp_code list_offsets(tfp_call *call, const struct axes *axes, int32_t tensor, int64_t step,
                             const int64_t **list) {
  int64_t count = axes->size == 0 ? 0 : axes->size / step;
  int64_t *offsets = host->call->allocate(call, (uint64_t)(count + 1) * sizeof *offsets);
  if (offsets == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  for (int64_t i = 0; i < count; i++) {
    offsets[i] = offset_of(axes, tensor, i * step);
  }
  *list = offsets;
  return TFP_OK;
}

/* Describes the depth as one operand has it: its innermost axis is the run. */
static tfp_code split_depth(tfp_call *call, const struct layout *layout, int32_t operand,
                            struct gemm_matrix *matrix) {
  struct axes depth;
  TRY(collect(call, layout, DEPTH, 1U << operand, &depth));
  const struct contraction_axis *inner = &depth.axis[depth.count - 1];
  matrix->run = inner->size;
  matrix->run_stride = inner->strides[operand];
  matrix->segments = depth.size == 0 ? 0 : depth.size / inner->size;
  return list_offsets(call, &depth, operand, inner->size, &matrix->segment_offsets);
}

/* The size of the depth's innermost axis, which divides the runs of both operands. */
static int64_t depth_unit(const struct layout *layout) {
  for (int32_t i = layout->contraction->axis_count - 1; i >= 0; i--) {
    if (role_of(layout, i) == DEPTH && layout->contraction->axes[i].size != 1) {
      return layout->contraction->axes[i].size;
    }
  }
  return 1;
}

static tfp_code describe_right(tfp_call *call, struct layout *layout) {
  struct axes columns;
  struct axes batches;
  TRY(collect(call, layout, COLUMN, 1U << RIGHT, &columns));
  TRY(collect(call, layout, BATCH, 1U << RIGHT, &batches));
  layout->matrix.columns = columns.size;
  layout->batches = batches.size;
  TRY(split_depth(call, layout, RIGHT, &layout->matrix));
  layout->matrix.format = gemm_choose_format(layout->matrix.segments * layout->matrix.run,
                                             layout->matrix.run, depth_unit(layout), columns.size);
  TRY(list_offsets(call, &columns, RIGHT, 1, &layout->matrix.column_offsets));
  return list_offsets(call, &batches, RIGHT, 1, &layout->batch_offsets);
}

static int64_t packed_size(const struct layout *layout) {
  return gemm_format_size(layout->matrix.format, layout->matrix.segments * layout->matrix.run,
                          layout->matrix.columns);
}

static void pack_right(const struct layout *layout, const float *data, const float *scale,
                       float *packed, tfp_pool *pool) {
  struct gemm_packing packing = {
      &layout->matrix, layout->batches, layout->batch_offsets, data, scale, 0, packed};
  gemm_pack(&packing, pool);
}

tfp_code product_gemm_create(tfp_call *call, struct contraction *contraction) {
  /* An ellipsis of unknown rank may yet turn up anywhere among the result's axes. */
  const char *equation = contraction_equation(call->data, call->attrs);
  if (contraction->result_rank == TFP_UNKNOWN_SIZE && strstr(equation, "->...") == NULL) {
    return TFP_OK;
  }
  struct layout layout;
  choose_sides(call, contraction, &layout);
  const tfp_tensor *right = host->call->input_value(call, layout.right_input);
  if (right == NULL || right->count == 0) {
    return TFP_OK;
  }
  struct epilogue epilogue = epilogue_read(call);
  const float *scale = NULL;
  TRY(epilogue_constant_scale(call, &epilogue, &scale));
  TRY(describe_right(call, &layout));
  call->state =
      host->call->allocate(call, (uint64_t)(layout.batches * packed_size(&layout)) * sizeof(float));
  if (call->state == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  pack_right(&layout, right->data, scale, call->state, call->pool);
  host->call->release_input(call, layout.right_input);
  return TFP_OK;
}

struct product_run {
  const struct gemm_product_plan *plan;
  const float *left;
  const float *right;
  const float *bias;
};

/* How many rows from `row` on, and before `end`, are evenly spaced. */
static int64_t even_rows(const struct axes *rows, int64_t row, int64_t end) {
  int64_t size = rows->axis[rows->count - 1].size;
  return rows->count == 1 ? end - row : min_i64(end - row, size - row % size);
}

static bool is_packed_ahead(const struct gemm_shape *shape) {
  return shape->right_stride == 0 && shape->unpacked == NULL;
}

static void locate(const void *context, struct gemm_block *block) {
  const struct product_run *run = context;
  const struct gemm_product_plan *plan = run->plan;
  const struct gemm_shape *shape = &plan->gemm.shape;
  block->bias = run->bias;
  block->right = run->right + (is_packed_ahead(shape) ? block->batch * plan->packed_size
                                                      : plan->layout.batch_offsets[block->batch]);
  bool scatters = plan->layout.scatters;
  int64_t step = scatters ? shape->columns : plan->rows.axis[plan->rows.count - 1].strides[RESULT];
  int64_t *offsets = block->row_offsets;
  for (int64_t row = block->first_row, end = row + block->rows; row < end;) {
    int64_t count = even_rows(&plan->rows, row, end);
    int64_t offset = scatters ? (block->batch * shape->rows + row) * step
                              : offset_of(&plan->batches, RESULT, block->batch) +
                                    offset_of(&plan->rows, RESULT, row);
    for (int64_t i = 0; i < count; i++) {
      *offsets++ = offset + i * step;
    }
    row += count;
  }
}

/* Replaces rows whose elements lie `stride` apart with dense copies. */
static void copy_rows(const struct gemm_block *block, int64_t stride) {
  int64_t patch_stride = gemm_patch_stride(block->run);
  int64_t pieces = block->segments * block->rows;
  for (int64_t first = 0; first < block->run; first += TILE_MAX_ROWS) {
    int64_t end = min_i64(block->run, first + TILE_MAX_ROWS);
    for (int64_t piece = 0; piece < pieces; piece++) {
      for (int64_t k = first; k < end; k++) {
        block->patch[piece * patch_stride + k] = block->left[piece][k * stride];
      }
    }
  }
  for (int64_t piece = 0; piece < pieces; piece++) {
    block->left[piece] = block->patch + piece * patch_stride;
  }
}

/* The same for rows that lie side by side: their copies are the lines of a panel. */
static void transpose_rows(const struct gemm_block *block, const int64_t *run_offsets) {
  struct panel_source source = {block->left[0], block->rows, 1, block->run, run_offsets};
  SIMD_PICK(pack_kernels)->pack(block->patch, &source);
  int64_t width = gemm_packed_size(1, block->run);
  for (int64_t row = 0; row < block->rows; row++) {
    block->left[row] = block->patch + row * width;
  }
}

static void gather(const void *context, const struct gemm_block *block) {
  const struct product_run *run = context;
  const struct gemm_product_plan *plan = run->plan;
  const float *batch =
      run->left + offset_of(&plan->batches, LEFT, block->batch) + block->first * plan->run_stride;
  int64_t step = plan->rows.axis[plan->rows.count - 1].strides[LEFT];
  const float **left = block->left;
  for (int64_t segment = 0; segment < block->segments; segment++) {
    const float *start = batch + plan->segment_offsets[block->first_segment + segment];
    for (int64_t row = block->first_row, end = row + block->rows; row < end;) {
      int64_t count = even_rows(&plan->rows, row, end);
      const float *line = start + offset_of(&plan->rows, LEFT, row);
      for (int64_t i = 0; i < count; i++) {
        *left++ = line + i * step;
      }
      row += count;
    }
  }
  if (plan->run_offsets != NULL) {
    transpose_rows(block, plan->run_offsets);
  } else if (plan->run_stride != 1) {
    copy_rows(block, plan->run_stride);
  }
}

static void scatter(const struct gemm_product_plan *plan, const float *from, float *result) {
  for (int64_t batch = 0; batch < plan->batches.size; batch++) {
    for (int64_t row = 0; row < plan->rows.size; row++) {
      float *line =
          result + offset_of(&plan->batches, RESULT, batch) + offset_of(&plan->rows, RESULT, row);
      for (int64_t column = 0; column < plan->gemm.shape.columns; column++) {
        line[plan->scatter_offsets[column]] = *from++;
      }
    }
  }
}

static void run_gemm(tfp_call *call) {
  const struct gemm_product_plan *plan = call->plan;
  const struct layout *layout = &plan->layout;
  struct epilogue_target target = epilogue_begin(call, &plan->epilogue);
  struct product_run run = {plan, call->inputs[1 - layout->right_input]->data, call->state,
                            target.bias};
  if (!is_packed_ahead(&plan->gemm.shape)) {
    run.right = call->inputs[layout->right_input]->data;
  } else if (call->state == NULL) {
    float *packed = scratch_at(call->scratch, plan->packed_offset);
    pack_right(layout, call->inputs[layout->right_input]->data, target.scale, packed, call->pool);
    run.right = packed;
  }
  struct gemm_job job = {
      .context = &run,
      .locate = locate,
      .gather = gather,
      .result =
          layout->scatters ? scratch_at(call->scratch, plan->unscattered_offset) : target.result,
      .residual = target.residual,
      .activation = target.activation,
      .scratch = scratch_at(call->scratch, plan->gemm_offset),
  };
  gemm_run(&plan->gemm, &job, call->pool);
  if (layout->scatters) {
    scatter(plan, job.result, target.result);
  }
  epilogue_end(call, &plan->epilogue);
}

static bool has_adjacent_columns(const struct gemm_matrix *matrix) {
  for (int64_t column = 0; column < matrix->columns; column++) {
    if (matrix->column_offsets[column] != column) {
      return false;
    }
  }
  return true;
}

/* Whether the right operand comes with each run, in one segment, and needs no scaling. */
static bool is_plain_matrix(const tfp_call *call, const struct gemm_product_plan *plan) {
  return call->state == NULL && plan->epilogue.epilogue.scale == 0 &&
         plan->layout.matrix.segments == 1;
}

static bool reads_in_place(const tfp_call *call, const struct gemm_product_plan *plan) {
  const struct gemm_matrix *matrix = &plan->layout.matrix;
  bool is_panel =
      matrix->run_stride == matrix->columns && matrix->columns == gemm_panel_width(matrix->columns);
  return is_plain_matrix(call, plan) && gemm_packed_size(1, matrix->columns) == matrix->columns &&
         (plan->rows.size <= IN_PLACE_ROWS || is_panel) && has_adjacent_columns(matrix);
}

/* Packing all of a large operand first would send it through memory twice. */
static bool packs_by_chunks(const tfp_call *call, const struct gemm_product_plan *plan,
                            const struct gemm_shape *shape) {
  return is_plain_matrix(call, plan) && shape->segments == 1 && shape->format == GEMM_PANELS &&
         shape->rows <= MOST_CHUNKED_ROWS &&
         shape->run * shape->columns > machine_caches().second / 4;
}

tfp_code product_gemm_plan(tfp_call *call, struct contraction *contraction) {
  struct gemm_product_plan *plan = call_zeroed(call, sizeof *plan);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  plan->base.run = run_gemm;
  struct layout *layout = &plan->layout;
  struct gemm_matrix left;
  int64_t scratch = 0;
  choose_sides(call, contraction, layout);
  TRY(epilogue_plan(call, contraction->result_dims, &scratch, &plan->epilogue));
  epilogue_offer_residual(call, &plan->epilogue);
  TRY(describe_right(call, layout));
  TRY(split_depth(call, layout, LEFT, &left));
  TRY(collect(call, layout, BATCH, 1U << LEFT | 1U << RESULT, &plan->batches));
  TRY(collect(call, layout, ROW, 1U << LEFT | 1U << RESULT, &plan->rows));
  plan->segment_offsets = left.segment_offsets;
  plan->run_stride = left.run_stride;
  plan->packed_size = packed_size(layout);
  struct gemm_shape shape = {
      .batches = layout->batches,
      .rows = plan->rows.size,
      .columns = layout->matrix.columns,
      .segments = left.segments,
      .run = left.run,
      .right_stride = reads_in_place(call, plan) ? layout->matrix.run_stride : 0,
      .needs_patch = left.run_stride != 1,
  };
  shape.format = shape.right_stride != 0 ? GEMM_PANELS : layout->matrix.format;
  if (shape.right_stride == 0 && packs_by_chunks(call, plan, &shape)) {
    shape.unpacked = &layout->matrix;
    shape.has_adjacent_columns = has_adjacent_columns(&layout->matrix);
  }
  if (left.run_stride != 1 && plan->rows.count == 1 && plan->rows.axis[0].strides[LEFT] == 1 &&
      left.segments == 1) {
    plan->run_offsets = gemm_even_offsets(call, min_i64(left.run, GEMM_MAX_RUN), left.run_stride);
    if (plan->run_offsets == NULL) {
      return TFP_RESOURCE_EXHAUSTED;
    }
  }
  plan->gemm_offset = scratch_add(&scratch, gemm_plan(&plan->gemm, &shape, call->threads));
  if (call->state == NULL && is_packed_ahead(&shape)) {
    plan->packed_offset = scratch_add_floats(&scratch, shape.batches * plan->packed_size);
  }
  if (layout->scatters) {
    struct axes columns;
    TRY(collect(call, layout, COLUMN, 1U << RESULT, &columns));
    TRY(list_offsets(call, &columns, RESULT, 1, &plan->scatter_offsets));
    plan->unscattered_offset = scratch_add_floats(&scratch, call->outputs[0]->count);
  }
  layout->contraction = NULL;
  host->call->reserve_scratch(call, (uint64_t)scratch);
  call->plan = plan;
  return TFP_OK;
}
