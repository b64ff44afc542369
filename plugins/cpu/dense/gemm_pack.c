/* The packed form of a right operand: panel after panel, each with one line for every k. */
#include "cpu/dense/gemm.h"
#include "cpu/dense/machine.h"
#include "cpu/dense/pairs.h"

/* Crossing all panels at one depth reads the source in long runs, whichever way it lies. */
enum { PACK_DEPTH = 32, PACK_FLOATS_PER_TASK = 32 * 1024 };

const int64_t *gemm_even_offsets(tfp_call *call, int64_t count, int64_t step) {
  int64_t *offsets = host->call->allocate(call, (uint64_t)(count + 1) * sizeof *offsets);
  for (int64_t i = 0; offsets != NULL && i < count; i++) {
    offsets[i] = i * step;
  }
  return offsets;
}

int64_t gemm_panel_width(int64_t columns) {
  const struct tile_kernels *tiles = SIMD_PICK(tile_kernels);
  int64_t vectors = max_i64(1, divide_up(columns, tiles->lanes));
  int64_t panels = divide_up(vectors, tiles->max_vectors);
  /* A last panel of one vector would be slow. */
  int64_t widest = tiles->max_vectors;
  bool narrower_fits = widest > 2 && vectors % widest == 1 && vectors % (widest - 1) != 1;
  return (narrower_fits && panels > 1 ? widest - 1 : divide_up(vectors, panels)) * tiles->lanes;
}

int64_t gemm_packed_size(int64_t depth, int64_t columns) {
  return depth * round_up(columns, SIMD_PICK(tile_kernels)->lanes);
}

int64_t gemm_format_size(enum gemm_format format, int64_t depth, int64_t columns) {
  return format == GEMM_DOTS ? depth * columns
                             : gemm_packed_size(format == GEMM_PAIRS ? depth / 2 : depth, columns);
}

double gemm_row_cost(enum gemm_format format, int64_t depth, int64_t run, int64_t columns) {
  int64_t lanes = SIMD_PICK(tile_kernels)->lanes;
  if (format != GEMM_DOTS) {
    return (double)(format == GEMM_PAIRS ? depth / 2 : depth) * (double)divide_up(columns, lanes);
  }
  /* Dots wait for loads, start anew in each segment, and end by adding up their lanes. */
  double segments = (double)depth / (double)max_i64(1, run);
  double steps = segments * (double)divide_up(run, lanes);
  return steps * (1.2 * (double)columns + 1) + 3 * segments + 4 * (double)columns + 6;
}

enum gemm_format gemm_choose_format(int64_t depth, int64_t run, int64_t unit, int64_t columns) {
  /* Below these, converting the left operand costs more than it saves. */
  enum { FEWEST_PAIR_COLUMNS = 16, LEAST_PAIR_RUN = 16 };
  if (columns < SIMD_PICK(tile_kernels)->lanes &&
      gemm_row_cost(GEMM_DOTS, depth, run, columns) <
          0.9 * gemm_row_cost(GEMM_PANELS, depth, run, columns)) {
    return GEMM_DOTS;
  }
  bool pairs_fit = unit % 2 == 0 && run >= LEAST_PAIR_RUN && columns >= FEWEST_PAIR_COLUMNS;
  return cpu_pair_kernels != NULL && pairs_fit ? GEMM_PAIRS : GEMM_PANELS;
}

struct pack_work {
  const struct gemm_packing *packing;
  int64_t pieces; /* of each segment */
  int64_t units;
  int64_t tasks;
};

static void pack_dots(float *to, int64_t depth, const struct panel_source *source) {
  for (int64_t column = 0; column < source->columns; column++) {
    const float *from = source->data + source->column_offsets[column];
    float scale = source->scale == NULL ? 1 : source->scale[column];
    for (int64_t k = 0; k < source->depth; k++) {
      to[column * depth + k] = from[k * source->depth_stride] * scale;
    }
  }
}

/* `above` is how much of the `depth` comes before the source's part. */
static void pack_part(enum gemm_format format, float *panel, int64_t above, int64_t depth,
                      const struct panel_source *source) {
  if (format == GEMM_DOTS) {
    pack_dots(panel + above, depth, source);
    return;
  }
  float *to = panel + gemm_format_size(format, above, source->columns);
  float lines[PACK_DEPTH * TILE_MAX_COLUMNS];
  SIMD_PICK(pack_kernels)->pack(format == GEMM_PAIRS ? lines : to, source);
  if (format == GEMM_PAIRS) {
    cpu_pair_kernels->pair_lines(to, lines, source->depth, gemm_packed_size(1, source->columns));
  }
}

static void pack_piece(const struct gemm_packing *packing, int64_t index, int64_t segment,
                       int64_t first) {
  const struct gemm_matrix *matrix = packing->matrix;
  int64_t depth = matrix->segments * matrix->run;
  int64_t width = gemm_panel_width(matrix->columns);
  float *packed =
      packing->packed + index * gemm_format_size(matrix->format, depth, matrix->columns);
  struct panel_source source = {
      .data = packing->data + packing->offsets[index] + matrix->segment_offsets[segment] +
              first * matrix->run_stride,
      .depth = min_i64(PACK_DEPTH, matrix->run - first),
      .depth_stride = matrix->run_stride,
  };
  for (int64_t column = 0; column < matrix->columns; column += width) {
    source.columns = min_i64(width, matrix->columns - column);
    source.column_offsets = matrix->column_offsets + column;
    if (packing->scale != NULL) {
      source.scale = packing->scale + index * packing->scale_stride + column;
    }
    pack_part(matrix->format, packed + gemm_format_size(matrix->format, depth, column),
              segment * matrix->run + first, depth, &source);
  }
}

static void pack_task(void *context, int64_t task, int32_t worker) {
  (void)worker;
  const struct pack_work *work = context;
  int64_t segments = work->packing->matrix->segments;
  int64_t end = share_start(work->units, work->tasks, task + 1);
  for (int64_t unit = share_start(work->units, work->tasks, task); unit < end; unit++) {
    int64_t segment = unit / work->pieces;
    pack_piece(work->packing, segment / segments, segment % segments,
               unit % work->pieces * PACK_DEPTH);
  }
}

void gemm_pack(const struct gemm_packing *packing, tfp_pool *pool) {
  const struct gemm_matrix *matrix = packing->matrix;
  struct pack_work work = {packing, divide_up(matrix->run, PACK_DEPTH)};
  work.units = packing->count * matrix->segments * work.pieces;
  int64_t floats = packing->count * matrix->segments * matrix->run * matrix->columns;
  if (floats != 0) {
    work.tasks = min_i64(work.units, divide_up(floats, PACK_FLOATS_PER_TASK));
    run_tasks(pool, work.tasks, pack_task, &work);
  }
}
