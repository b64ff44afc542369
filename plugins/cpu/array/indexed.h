/* The gather and scatter engine: moves rows of any type that a list of numbers picks. */
#ifndef PLUGINS_CPU_ARRAY_INDEXED_H
#define PLUGINS_CPU_ARRAY_INDEXED_H

#include "cpu/array/copy.h"
#include "sdk/arguments.h"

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

tfp_code gather_rows(tfp_call *call, const struct indexed *layout, const int64_t *picked,
                     void *selection, const void *table);

struct function;

/* Folds `count` rows of a source into rows of a table, in order. */
struct scattering {
  const struct function *function; /* NULL replaces, so the last one wins */
  tfp_dtype dtype;
  int64_t count;
  int64_t width;
  const int64_t *to;
  const int64_t *from; /* NULL takes one row after another */
  bool repeats;        /* the source is one row, which serves for all */
};

/* Only strings and integer division can fail. */
tfp_code scatter_rows(const struct scattering *job, void *table, const void *source,
                      tfp_status *status);

/* Checks that each index is in [0, rows), and widens it into `picked`. */
tfp_code pick_rows(tfp_call *call, const tfp_tensor *indices, int64_t rows, int64_t *picked);

/* For the ops whose indices are tuples along their last axis, which address the first axes of the
 * table. They may have the attribute bad_indices_policy. */

/* The selection's shape. */
tfp_code tuples_select(tfp_call *call, tfp_shape table, tfp_shape indices,
                       struct partial_shape *selection);
/* Reserves the scratch for `picked`. */
tfp_code tuples_plan(tfp_call *call, const tfp_tensor *table, const tfp_tensor *indices);
/* After tuples_plan: fills the scratch with row numbers and gives the layout. */
tfp_code tuples_pick(tfp_call *call, const tfp_tensor *table, const tfp_tensor *indices,
                     const struct indexed **layout);
/* Both in one, for a table that only the run can see. */
tfp_code tuples_find(tfp_call *call, const tfp_tensor *table, const tfp_tensor *indices,
                     struct indexed *layout, int64_t **picked);

/* Reserves scratch for this many row numbers. */
tfp_code reserve_picks(tfp_call *call, int64_t count);

#endif
