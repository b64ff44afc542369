/* Sparse tensors: a matrix of indices, a vector of values and a dense shape. */
#ifndef PLUGINS_CPU_INDEX_SPARSE_H
#define PLUGINS_CPU_INDEX_SPARSE_H

#include "cpu/index/picks.h"

/* Arguments for definitions. */
#define SPARSE(prefix) prefix "indices: int64; " prefix "values: T; " prefix "shape: int64"

/* What a shape function knows. */
struct sparse_size {
  int64_t count;
  int64_t rank;
};
#define ANY_SPARSE_SIZE ((struct sparse_size){TFP_UNKNOWN_SIZE, TFP_UNKNOWN_SIZE})

/* Checks that three inputs, `step` apart, make a sparse tensor. Merges its rank into the size, and
 * sets the count. */
tfp_code expect_spread_sparse(tfp_call *call, int32_t first, int32_t step,
                              struct sparse_size *size);
tfp_code expect_sparse(tfp_call *call, int32_t first, struct sparse_size *size);
/* The shapes of outputs 0 and 1, and of 2 if there is one. */
tfp_code set_sparse_shapes(tfp_call *call, int64_t count, int64_t rank);

struct sparse {
  int64_t count;
  int32_t rank;
  const int64_t *indices;
  const tfp_tensor *values;
  const int64_t *dims;
};

static inline const int64_t *sparse_index(const struct sparse *sparse, int64_t entry) {
  return sparse->indices + entry * sparse->rank;
}

static inline tfp_shape sparse_shape(const struct sparse *sparse) {
  return (tfp_shape){sparse->rank, sparse->dims};
}

/* In a run, after expect_sparse. INVALID_ARGUMENT for a negative size; indices are not checked. */
tfp_code read_spread_sparse(tfp_call *call, int32_t first, int32_t step, struct sparse *sparse);
tfp_code read_sparse(tfp_call *call, int32_t first, struct sparse *sparse);
tfp_code check_sparse_bounds(tfp_call *call, const struct sparse *sparse);
/* INVALID_ARGUMENT unless the indices ascend, with none repeated. */
tfp_code check_sparse_order(tfp_call *call, const struct sparse *sparse);

/* For each entry, the sum of its checked indices times these strides. */
tfp_code sparse_offsets(tfp_call *call, const struct sparse *sparse, const int64_t *strides,
                        int64_t **offsets);
/* Supplies an output with the indices of these entries. */
tfp_code output_indices(tfp_call *call, int32_t output, const struct sparse *sparse,
                        const int64_t *picked, int64_t count);

#endif
