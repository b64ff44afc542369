/* The gather and scatter engine: moves rows of any type that a list of numbers picks. */
#ifndef PLUGINS_CPU_ARRAY_INDEXED_H
#define PLUGINS_CPU_ARRAY_INDEXED_H

#include "cpu/array/arguments.h"
#include "cpu/array/copy.h"

/* A pick that gathers as zeros and scatters nothing. */
enum { NO_ROW = -1 };

/* The table is [batches, outer, rows, width] and the selection [batches, outer, picks, width].
 * Each batch has its own `picks` row numbers. */
struct indexed {
  tfp_dtype dtype;
  int64_t batches;
  int64_t outer;
  int64_t rows;
  int64_t picks;
  int64_t width;
};

/* Adds, or otherwise folds, `count` elements into others. */
typedef void (*row_combiner)(tfp_dtype dtype, void *to, const void *from, int64_t count);

tfp_code gather_rows(tfp_call *call, const struct indexed *layout, const int64_t *picked,
                     void *selection, const void *table);
/* For one batch and one outer position. Rows go in order; without `combine` the last one wins. */
tfp_code scatter_rows(tfp_call *call, const struct indexed *layout, const int64_t *picked,
                      void *table, const void *selection, row_combiner combine);

/* Checks that each index is in [0, rows), and widens it into `picked`. */
tfp_code pick_rows(tfp_call *call, const tfp_tensor *indices, int64_t rows, int64_t *picked);

/* For the ops whose indices are tuples along their last axis, which address the first axes of the
 * table. They have the attribute bad_indices_policy. */

/* The selection's shape. */
tfp_code tuples_select(tfp_call *call, tfp_shape table, tfp_shape indices,
                       struct partial_shape *selection);
/* Reserves the scratch for `picked`. */
tfp_code tuples_plan(tfp_call *call, const tfp_tensor *table, const tfp_tensor *indices);
/* After tuples_plan: fills the scratch with row numbers and gives the layout. */
tfp_code tuples_pick(tfp_call *call, const tfp_tensor *table, const tfp_tensor *indices,
                     const struct indexed **layout);

/* Reserves scratch for this many row numbers. */
tfp_code reserve_picks(tfp_call *call, int64_t count);

#endif
