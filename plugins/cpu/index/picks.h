/* Lists of positions, which this folder's ops compute and then turn into outputs. All memory lasts
 * until the phase ends. */
#ifndef PLUGINS_CPU_INDEX_PICKS_H
#define PLUGINS_CPU_INDEX_PICKS_H

#include "cpu/array/indexed.h"

#define INDEX_NAMES "{int32, int64}"

/* The rest of a row of `struct cpu_op` whose run supplies every output. */
#define SIZED_BY_RUN(infer_function, run_function)                                                 \
  .op.infer = (infer_function), .kernel.flags = TFP_KERNEL_SETS_OUTPUTS,                           \
  .kernel.run = (run_function)

#define VECTOR_OF(count) ((tfp_shape){1, (const int64_t[]){count}})
#define MATRIX_OF(rows, columns) ((tfp_shape){2, (const int64_t[]){rows, columns}})

/* The elements in each row of a tensor that is no scalar. */
static inline int64_t row_width(const tfp_tensor *tensor) {
  return dims_product(tensor->dims, 1, tensor->rank);
}

/* The shape of `table` from axis `first` on, after an axis of `rows`. */
tfp_code shape_with_rows(tfp_call *call, int64_t rows, tfp_shape table, int32_t first,
                         struct partial_shape *shape);
/* In a shape function: the value of a scalar that must not be negative, or TFP_UNKNOWN_SIZE. */
tfp_code read_size(tfp_call *call, int32_t input, const char *what, int64_t *size);

/* The elements of a tensor of any index type. Never NULL. */
tfp_code ints_of(tfp_call *call, const tfp_tensor *tensor, const int64_t **ints);
/* INVALID_ARGUMENT, naming `what`, unless each is in [0, limit). */
tfp_code check_range(tfp_call *call, const char *what, const int64_t *values, int64_t count,
                     int64_t limit);

/* Supplies an int32 or int64 output. */
tfp_code output_ints(tfp_call *call, int32_t output, tfp_shape shape, const int64_t *values);
/* Supplies an output of these rows of a table. */
tfp_code output_rows(tfp_call *call, int32_t output, const tfp_tensor *table, const int64_t *picked,
                     int64_t count);
/* Supplies an output of zeros. */
tfp_code output_zeros(tfp_call *call, int32_t output, tfp_shape shape, const tfp_tensor **tensor);

int compare_tuples(const int64_t *a, const int64_t *b, int64_t length);

/* The positions below `count` in ascending order of what stands there. Ties keep their order. */
typedef int (*position_comparer)(const void *context, int64_t a, int64_t b);
tfp_code sort_positions(tfp_call *call, int64_t count, position_comparer compare,
                        const void *context, int64_t **order);
tfp_code sort_tuples(tfp_call *call, const int64_t *tuples, int64_t count, int64_t length,
                     int64_t **order);

/* The different ones among some tuples, in ascending order, and which of them each tuple is. */
struct tuple_groups {
  int64_t count;
  int64_t *tuples;
  int64_t *ids;
};
tfp_code group_tuples(tfp_call *call, const int64_t *tuples, int64_t count, int64_t length,
                      struct tuple_groups *groups);

/* Positions by their ids, which are in range: bucket b is `order` from starts[b] to starts[b + 1].
 */
struct buckets {
  int64_t *starts;
  int64_t *order;
};
tfp_code fill_buckets(tfp_call *call, const int64_t *ids, int64_t count, int64_t bucket_count,
                      struct buckets *buckets);

#endif
