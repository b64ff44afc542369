/* The microkernels of the float32 GEMM, and the copies that feed them. */
#ifndef PLUGINS_CPU_DENSE_TILES_H
#define PLUGINS_CPU_DENSE_TILES_H

#include "cpu/simd/dispatch.h"

enum { TILE_MAX_ROWS = 8, TILE_MAX_VECTORS = 4, TILE_MAX_COLUMNS = 64 };
enum { CACHE_LINE_FLOATS = 16 };

/* Rows of the left operand times one panel of the right one:
 *
 *   result = clamp(bias + addend + sum over segments and k < run of left[segment][row][k] * panel)
 *
 * The left operand is read where it lies, through a table of pointers. */
struct strip {
  const float *const *left;
  int64_t left_stride; /* from one segment's pointers to the next's */
  int64_t segments;
  int64_t run;
  /* One line of whole vectors for each segment and k. */
  const float *panel;
  int64_t panel_stride;
  int64_t columns;
  const float *bias;   /* may be NULL */
  const float *addend; /* may be NULL or `result`, whose layout it has */
  float *result;
  const int64_t *row_offsets; /* into both */
  bool clamps;
  float low;
  float high;
  /* Memory to fetch meanwhile. It advances by `prefetch_step` bytes with each k. */
  uintptr_t prefetch;
  uintptr_t prefetch_step;
};

/* Computes `count` tiles, one below the other, from row `row` on. */
typedef void (*tile_kernel)(struct strip *strip, int64_t row, int64_t count);

/* Part of a matrix, to be copied into a panel. */
struct panel_source {
  const float *data;
  int64_t depth;
  int64_t depth_stride;
  int64_t columns;
  const int64_t *column_offsets;
  const float *scale; /* for each column, or NULL */
};

struct tile_kernels {
  int64_t lanes;
  int64_t max_vectors;
  /* Both are indexed by the panel's vectors less one; the kernels then by rows less one. */
  int64_t max_rows[TILE_MAX_VECTORS];
  tile_kernel kernels[TILE_MAX_VECTORS][TILE_MAX_ROWS];
};
SIMD_DECLARE(struct tile_kernels, tile_kernels);

/* For a strip whose panel has its columns one after the other, `panel_stride` apart. */
typedef void (*dot_kernel)(const struct strip *strip, int64_t rows);

struct dot_kernels {
  int64_t max_columns;
  dot_kernel kernels[4]; /* by columns less one */
};
SIMD_DECLARE(struct dot_kernels, dot_kernels);

/* to = clamp(from * scale + offset), for some rows. */
struct row_copy {
  float *to;
  int64_t to_stride;
  const float *from;
  int64_t from_stride;
  int64_t rows;
  int64_t columns;
  /* For each column. If they are NULL, it only copies. */
  const float *scale;
  const float *offset;
  float low;
  float high;
};

struct pack_kernels {
  /* Pads each line with zeros to whole vectors. */
  void (*pack)(float *panel, const struct panel_source *source);
  void (*copy_rows)(const struct row_copy *copy);
  void (*multiply)(float *to, const float *a, const float *b, int64_t count);
};
SIMD_DECLARE(struct pack_kernels, pack_kernels);

#endif
