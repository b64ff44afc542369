/* Cuts a product into blocks that fit the caches, and runs the microkernels over them. */
#include "cpu/dense/gemm.h"

#include "cpu/dense/machine.h"
#include "cpu/dense/pairs.h"

enum {
  /* A multiple of every full tile's height. */
  ROW_QUANTUM = 24,
  MAX_BLOCK_SEGMENTS = 64,
  LEAST_CHUNK_DEPTH = 64,
  /* Bringing a float into the cache takes about as long as this many multiplications. */
  FETCH_COST = 8
};

/* The size of the pieces when `total` is cut evenly into as few as stay within `limit`. */
static int64_t even_piece(int64_t total, int64_t limit) {
  return total == 0 ? 1 : divide_up(total, divide_up(total, limit));
}

static void choose_depth(struct gemm *gemm, struct caches caches) {
  const struct gemm_shape *shape = &gemm->shape;
  /* The panel in use and the one being fetched take a third of the second cache. */
  int64_t limit = min_i64(GEMM_MAX_RUN, max_i64(128, caches.second / 6 / TILE_MAX_COLUMNS));
  if (shape->unpacked != NULL && shape->has_adjacent_columns) {
    /* A shallow chunk is a wide one, and so is read in long runs. But each revisits the result. */
    limit = min_i64(limit, max_i64(LEAST_CHUNK_DEPTH, 2 * shape->rows));
  }
  gemm->block_run = even_piece(shape->run, limit);
  if (gemm->block_run < shape->run) {
    gemm->block_run = min_i64(GEMM_MAX_RUN, round_up(gemm->block_run, CACHE_LINE_FLOATS));
    gemm->block_segments = 1;
  } else {
    limit = min_i64(MAX_BLOCK_SEGMENTS, limit / gemm->block_run);
    gemm->block_segments = even_piece(shape->segments, limit);
  }
}

static int64_t chunk_panel_step(const struct gemm *gemm) {
  return gemm_patch_stride(gemm->block_run * gemm->panel_width);
}

/* Transposing needs no more than one panel's columns to read long runs. */
static void choose_chunks(struct gemm *gemm, struct caches caches) {
  int64_t panels = divide_up(gemm->block_columns, gemm->panel_width);
  int64_t most = gemm->shape.has_adjacent_columns
                     ? caches.second / 4 / (gemm->block_run * gemm->panel_width)
                     : 1;
  gemm->chunk_columns = even_piece(panels, max_i64(1, most)) * gemm->panel_width;
}

static int64_t most_block_rows(const struct gemm *gemm, struct caches caches) {
  const struct gemm_shape *shape = &gemm->shape;
  int64_t depth = gemm->block_segments * gemm_patch_stride(gemm->block_run);
  /* A right operand that stays in the second cache costs nothing to go over again, so the rows
   * can be few enough to stay in the first. */
  bool right_is_small = shape->segments * shape->run * shape->columns <= caches.second / 4;
  int64_t rows = right_is_small ? caches.first / 2 / depth : caches.second / 2 / depth;
  rows = min_i64(rows, right_is_small ? 4 * ROW_QUANTUM : 12 * ROW_QUANTUM);
  return max_i64(ROW_QUANTUM, rows / ROW_QUANTUM * ROW_QUANTUM);
}

/* Picks the grid of blocks with which the busiest thread finishes first. */
static void choose_grid(struct gemm *gemm, int64_t most_rows, int64_t threads) {
  const struct gemm_shape *shape = &gemm->shape;
  int64_t panels = divide_up(shape->columns, gemm->panel_width);
  int64_t tile_rows = gemm->tiles->max_rows[gemm->panel_width / gemm->tiles->lanes - 1];
  int64_t fewest = divide_up(shape->rows, most_rows);
  double best = -1;
  for (int64_t across = 1; across <= min_i64(panels, threads); across++) {
    for (int64_t down = fewest; down < fewest + threads; down++) {
      int64_t rows = min_i64(shape->rows, round_up(divide_up(shape->rows, down), tile_rows));
      int64_t columns = divide_up(panels, across) * gemm->panel_width;
      int64_t row_blocks = divide_up(shape->rows, rows);
      int64_t column_blocks = divide_up(shape->columns, columns);
      int64_t rounds = divide_up(shape->batches * row_blocks * column_blocks, threads);
      double cost = (double)rounds * (double)(rows * columns + FETCH_COST * (rows + columns));
      if (best < 0 || cost < best) {
        best = cost;
        gemm->block_rows = rows;
        gemm->block_columns = columns;
        gemm->row_blocks = row_blocks;
        gemm->column_blocks = column_blocks;
      }
    }
  }
}

/* A worker's scratch starts with the row offsets. */
struct scratch_layout {
  int64_t left;
  int64_t patch;
  int64_t pairs;
  int64_t chunk;
  int64_t size;
};

static struct scratch_layout lay_out_scratch(const struct gemm *gemm) {
  struct scratch_layout layout = {0};
  int64_t pieces = gemm->block_rows * gemm->block_segments;
  scratch_add(&layout.size, gemm->block_rows * (int64_t)sizeof(int64_t));
  layout.left = scratch_add(&layout.size, pieces * (int64_t)sizeof(float *));
  layout.patch = scratch_add_floats(
      &layout.size, gemm->shape.needs_patch ? pieces * gemm_patch_stride(gemm->block_run) : 0);
  layout.pairs = scratch_add_floats(
      &layout.size,
      gemm->shape.format == GEMM_PAIRS ? pieces * gemm_patch_stride(gemm->block_run / 2) : 0);
  layout.chunk = scratch_add_floats(&layout.size, gemm->chunk_columns / gemm->panel_width *
                                                      chunk_panel_step(gemm));
  return layout;
}

int64_t gemm_plan(struct gemm *gemm, const struct gemm_shape *shape, int32_t threads) {
  struct caches caches = machine_caches();
  *gemm = (struct gemm){*shape, SIMD_PICK(tile_kernels), gemm_panel_width(shape->columns)};
  if (shape->format == GEMM_PAIRS) {
    gemm->tiles = cpu_pair_kernels->tiles;
  }
  /* Loading the right operand and storing the result cost something even with few rows. */
  double operations = (double)shape->batches * (double)(shape->rows + 2) *
                      (double)(shape->segments * shape->run + 4) *
                      (double)divide_up(shape->columns, gemm->tiles->lanes);
  int64_t useful = useful_threads(operations, threads);
  choose_depth(gemm, caches);
  choose_grid(gemm, most_block_rows(gemm, caches), useful);
  if (shape->unpacked != NULL) {
    choose_chunks(gemm, caches);
  }
  gemm->tasks = task_count(shape->batches * gemm->row_blocks * gemm->column_blocks, useful);
  gemm->worker_scratch = lay_out_scratch(gemm).size;
  return gemm->worker_scratch * (gemm->tasks == 1 ? 1 : threads);
}

void gemm_strip(const struct tile_kernels *tiles, struct strip *strip, int64_t rows,
                const float *next, int64_t ahead) {
  int64_t index = (strip->columns - 1) >> __builtin_ctzll((uint64_t)tiles->lanes);
  const tile_kernel *kernels = tiles->kernels[index];
  if (rows == 1) {
    kernels[0](strip, 0, 1);
    return;
  }
  /* Tiles of nearly equal height, since a very low one would be slow. */
  int64_t count = divide_up(rows, tiles->max_rows[index]);
  int64_t height = rows / count;
  int64_t taller = rows % count;
  int64_t steps = max_i64(1, count * strip->segments * strip->run);
  strip->prefetch = (uintptr_t)(ahead == 0 ? strip->panel : next);
  strip->prefetch_step = (uintptr_t)min_i64(64, divide_up(ahead * (int64_t)sizeof(float), steps));
  if (taller != 0) {
    kernels[height](strip, 0, taller);
  }
  kernels[height - 1](strip, taller * (height + 1), count - taller);
}

struct gemm_work {
  const struct gemm *gemm;
  const struct gemm_job *job;
  float *chunk; /* a worker's own */
};

/* The lines of the panel that starts at `column`, from depth `above` on. */
static const float *panel_at(const struct gemm *gemm, const float *right, int64_t column,
                             int64_t above, int64_t *stride) {
  const struct gemm_shape *shape = &gemm->shape;
  if (shape->right_stride != 0) {
    *stride = shape->right_stride;
    return right + above * *stride + column;
  }
  if (shape->format == GEMM_DOTS) {
    *stride = shape->segments * shape->run;
    return right + above;
  }
  int64_t lanes = gemm->tiles->lanes;
  *stride = min_i64(gemm->panel_width, (shape->columns - column + lanes - 1) & -lanes);
  int halves = shape->format == GEMM_PAIRS;
  return right + ((column * shape->segments * shape->run + above * *stride) >> halves);
}

/* The same for an operand that is packed as it is used. */
static const float *pack_panel(const struct gemm_work *work, const struct gemm_block *block,
                               int64_t first_column, int64_t column, int64_t end_column) {
  const struct gemm *gemm = work->gemm;
  const struct gemm_matrix *matrix = gemm->shape.unpacked;
  int64_t in_chunk = (column - first_column) % gemm->chunk_columns;
  int64_t columns = min_i64(gemm->chunk_columns, end_column - column);
  const float *lines = block->right + block->first * matrix->run_stride;
  if (!gemm->shape.has_adjacent_columns) {
    struct panel_source source = {lines, block->run, matrix->run_stride, columns,
                                  matrix->column_offsets + column};
    SIMD_PICK(pack_kernels)->pack(work->chunk, &source);
  } else if (in_chunk == 0) {
    struct line_packing packing = {
        lines + column,    matrix->run_stride,    block->run, columns, work->chunk,
        gemm->panel_width, chunk_panel_step(gemm)};
    SIMD_PICK(line_packer)->pack(&packing);
  }
  return work->chunk + in_chunk / gemm->panel_width * chunk_panel_step(gemm);
}

/* For all columns, which are one panel's. */
static void multiply_dots(const struct strip *whole, int64_t rows) {
  const struct dot_kernels *dots = SIMD_PICK(dot_kernels);
  int64_t width = even_piece(whole->columns, dots->max_columns);
  for (int64_t column = 0; column < whole->columns; column += width) {
    struct strip strip = *whole;
    strip.panel += column * strip.panel_stride;
    strip.bias = strip.bias == NULL ? NULL : strip.bias + column;
    strip.addend = strip.addend == NULL ? NULL : strip.addend + column;
    strip.result += column;
    dots->kernels[min_i64(width, whole->columns - column) - 1](&strip, rows);
  }
}

static void multiply_block(const struct gemm_work *work, const struct gemm_block *block,
                           int64_t first_column, int64_t end_column) {
  const struct gemm *gemm = work->gemm;
  const struct activation *activation = work->job->activation;
  int64_t depth = gemm->shape.segments * gemm->shape.run;
  int64_t above = block->first_segment * gemm->shape.run + block->first;
  int64_t lines = block->segments * block->run;
  bool is_last = above + lines == depth;
  int halves = gemm->shape.format == GEMM_PAIRS;
  const float *addend = above == 0 ? work->job->residual : work->job->result;
  struct strip strip = {
      .left = block->left,
      .left_stride = block->rows,
      .segments = block->segments,
      .run = block->run >> halves,
      .row_offsets = block->row_offsets,
      .clamps = is_last && activation->clamps,
      .low = activation->low,
      .high = activation->high,
  };
  for (int64_t column = first_column; column < end_column; column += gemm->panel_width) {
    strip.columns = min_i64(gemm->panel_width, end_column - column);
    if (gemm->shape.unpacked == NULL) {
      strip.panel = panel_at(gemm, block->right, column, above, &strip.panel_stride);
    } else {
      strip.panel = pack_panel(work, block, first_column, column, end_column);
      strip.panel_stride = gemm_packed_size(1, strip.columns);
    }
    strip.bias = above == 0 && block->bias != NULL ? block->bias + column : NULL;
    strip.addend = addend == NULL ? NULL : addend + column;
    strip.result = work->job->result + column;
    bool wraps = column + gemm->panel_width >= end_column;
    int64_t next_stride = 0;
    const float *next = NULL;
    if (gemm->shape.right_stride == 0 && gemm->shape.unpacked == NULL && !(wraps && is_last)) {
      next = panel_at(gemm, block->right, wraps ? first_column : column + gemm->panel_width,
                      wraps ? above + lines : above, &next_stride);
    }
    if (gemm->shape.format == GEMM_DOTS) {
      multiply_dots(&strip, block->rows);
    } else {
      gemm_strip(gemm->tiles, &strip, block->rows, next, lines * next_stride >> halves);
    }
    if (is_last && activation->curve != NULL) {
      activation->curve(strip.result, block->row_offsets, block->rows, strip.columns,
                        activation->alpha);
    }
  }
}

/* Goes through the whole depth, at least once even if there is none. */
static void multiply_rows(const struct gemm_work *work, struct gemm_block *block,
                          int64_t first_column, float *pairs) {
  const struct gemm *gemm = work->gemm;
  const struct gemm_shape *shape = &gemm->shape;
  int64_t end_column = min_i64(shape->columns, first_column + gemm->block_columns);
  work->job->locate(work->job->context, block);
  block->first_segment = 0;
  block->first = 0;
  if (shape->segments * shape->run == 0) {
    block->segments = 0;
    multiply_block(work, block, first_column, end_column);
    return;
  }
  for (; block->first_segment < shape->segments; block->first_segment += gemm->block_segments) {
    block->segments = min_i64(gemm->block_segments, shape->segments - block->first_segment);
    for (block->first = 0; block->first < shape->run; block->first += gemm->block_run) {
      block->run = min_i64(gemm->block_run, shape->run - block->first);
      work->job->gather(work->job->context, block);
      if (shape->format == GEMM_PAIRS) {
        cpu_pair_kernels->pair_runs(block->left, block->segments * block->rows, block->run, pairs,
                                    gemm_patch_stride(block->run / 2));
      }
      multiply_block(work, block, first_column, end_column);
    }
  }
}

static void gemm_task(void *context, int64_t task, int32_t worker) {
  struct gemm_work work = *(const struct gemm_work *)context;
  const struct gemm *gemm = work.gemm;
  void *scratch = scratch_at(work.job->scratch, worker * gemm->worker_scratch);
  struct scratch_layout layout = lay_out_scratch(gemm);
  work.chunk = scratch_at(scratch, layout.chunk);
  struct gemm_block block = {
      .row_offsets = scratch,
      .left = scratch_at(scratch, layout.left),
      .patch = scratch_at(scratch, layout.patch),
  };
  int64_t per_batch = gemm->row_blocks * gemm->column_blocks;
  int64_t units = gemm->shape.batches * per_batch;
  int64_t end = share_start(units, gemm->tasks, task + 1);
  for (int64_t unit = share_start(units, gemm->tasks, task); unit < end; unit++) {
    block.batch = unit / per_batch;
    block.first_row = unit % gemm->row_blocks * gemm->block_rows;
    block.rows = min_i64(gemm->block_rows, gemm->shape.rows - block.first_row);
    multiply_rows(&work, &block, unit % per_batch / gemm->row_blocks * gemm->block_columns,
                  scratch_at(scratch, layout.pairs));
  }
}

void gemm_run(const struct gemm *gemm, const struct gemm_job *job, tfp_pool *pool) {
  struct gemm_work work = {gemm, job};
  run_tasks(pool, gemm->tasks, gemm_task, &work);
}
