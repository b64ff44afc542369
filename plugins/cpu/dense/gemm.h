/* The float32 matrix product that serves MatMul, Einsum and the convolutions.
 *
 * The right operand is packed into panels of columns. The left one is never packed: its owner
 * says, block by block, where each row's pieces lie. The depth is `segments` pieces of `run`
 * adjacent elements, such as the taps of a filter and their channels. */
#ifndef PLUGINS_CPU_DENSE_GEMM_H
#define PLUGINS_CPU_DENSE_GEMM_H

#include "cpu/dense/activation.h"
#include "cpu/dense/tiles.h"

/* The most of a segment that one block takes. */
enum { GEMM_MAX_RUN = 1024 };

/* How a right operand is packed, and so which microkernels multiply by it. */
enum gemm_format {
  GEMM_PANELS, /* vectors run across the columns */
  GEMM_DOTS,   /* they run along the depth, where there are too few columns to fill one */
  GEMM_PAIRS   /* as panels, but each lane has the bfloat16 of two steps of the depth */
};

/* `run` is that of the left operand, as far as it is known. Whatever it turns out to be, it must be
 * a multiple of `unit`, and so must the right operand's. */
enum gemm_format gemm_choose_format(int64_t depth, int64_t run, int64_t unit, int64_t columns);
/* Roughly the multiply-adds of vectors that one row takes. */
double gemm_row_cost(enum gemm_format format, int64_t depth, int64_t run, int64_t columns);

/* The layout of a right operand, before packing. */
struct gemm_matrix {
  int64_t segments;
  const int64_t *segment_offsets;
  int64_t run;
  int64_t run_stride;
  int64_t columns;
  const int64_t *column_offsets;
  enum gemm_format format;
};

/* 0, step, 2 * step and so on, in memory from the call. NULL if that ran out. */
const int64_t *gemm_even_offsets(tfp_call *call, int64_t count, int64_t step);

/* All panels but the last are this wide. */
int64_t gemm_panel_width(int64_t columns);
/* In floats. */
int64_t gemm_packed_size(int64_t depth, int64_t columns);
/* The same for any format. */
int64_t gemm_format_size(enum gemm_format format, int64_t depth, int64_t columns);

/* Matrices of one layout, to be packed one after the other. */
struct gemm_packing {
  const struct gemm_matrix *matrix;
  int64_t count;
  const int64_t *offsets; /* of each in `data` */
  const float *data;
  const float *scale;   /* for each column, or NULL */
  int64_t scale_stride; /* from one matrix's to the next's */
  float *packed;
};
void gemm_pack(const struct gemm_packing *packing, tfp_pool *pool);

/* Some lines of a matrix whose columns are adjacent, and room for their panels. */
struct line_packing {
  const float *data;
  int64_t stride;
  int64_t depth;
  int64_t columns;
  float *panels;
  int64_t panel_width;
  int64_t panel_step;
};
struct line_packer {
  void (*pack)(const struct line_packing *packing);
};
SIMD_DECLARE(struct line_packer, line_packer);

struct gemm_shape {
  int64_t batches;
  int64_t rows;
  int64_t columns;
  int64_t segments;
  int64_t run;
  /* 0 if the right operand is packed. Otherwise it is read in place, with this many floats from
   * line to line, and its columns fill whole vectors. */
  int64_t right_stride;
  bool needs_patch;
  enum gemm_format format;
  /* Or NULL. The right operand's layout, if it is to be packed a chunk at a time, just before each
   * is used. Both operands have one segment, and `has_adjacent_columns` is about this one. */
  const struct gemm_matrix *unpacked;
  bool has_adjacent_columns;
};

/* How a product is cut into blocks and shared among threads. */
struct gemm {
  struct gemm_shape shape;
  const struct tile_kernels *tiles;
  int64_t panel_width;
  int64_t block_rows;
  int64_t block_columns;
  int64_t block_segments;
  int64_t block_run;
  int64_t chunk_columns;
  int64_t row_blocks;
  int64_t column_blocks;
  int64_t tasks;
  int64_t worker_scratch;
};
/* For at least one batch, row and column. Returns the bytes of scratch that it needs. */
int64_t gemm_plan(struct gemm *gemm, const struct gemm_shape *shape, int32_t threads);

/* Some rows of one batch, at some of the depth. */
struct gemm_block {
  int64_t batch;
  int64_t first_row;
  int64_t rows;
  /* `locate` sets these. */
  const float *right;
  const float *bias;
  int64_t *row_offsets;

  int64_t first_segment;
  int64_t segments;
  int64_t first; /* within each segment */
  int64_t run;
  /* `gather` sets left[segment * rows + row]. With `needs_patch`, it may build any of them in
   * `patch`, which has room for them all at multiples of gemm_patch_stride. */
  const float **left;
  float *patch;
};

static inline int64_t gemm_patch_stride(int64_t run) {
  /* The odd number of cache lines keeps rows from evicting each other. */
  return round_up(run, CACHE_LINE_FLOATS) | CACHE_LINE_FLOATS;
}

struct gemm_job {
  const void *context;
  void (*locate)(const void *context, struct gemm_block *block);
  void (*gather)(const void *context, const struct gemm_block *block);
  float *result;
  const float *residual; /* may be NULL or `result`, whose layout it has */
  const struct activation *activation;
  void *scratch;
};
void gemm_run(const struct gemm *gemm, const struct gemm_job *job, tfp_pool *pool);

/* Runs the microkernels down `rows` rows, fetching `ahead` floats from `next` meanwhile. */
void gemm_strip(const struct tile_kernels *tiles, struct strip *strip, int64_t rows,
                const float *next, int64_t ahead);

#endif
