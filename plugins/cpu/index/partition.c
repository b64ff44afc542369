/* Ops that deal the rows of a tensor out to several, and put them together again. */
#include "cpu/index/families.h"
#include "cpu/index/picks.h"

/* Merges into `row` the shape that input `data` has after the shape of input `numbers`. */
static tfp_code merge_row_shape(tfp_call *call, int32_t data, int32_t numbers, const char *what,
                                struct partial_shape *row) {
  tfp_shape whole = shape_of(call->inputs[data]);
  int32_t rank = call->inputs[numbers]->rank;
  if (whole.rank == TFP_UNKNOWN_SIZE || rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  TRY(expect_shape(call, numbers, what,
                   (tfp_shape){(int32_t)min_i64(rank, whole.rank), whole.dims}));
  if (!shape_merge(row, shape_tail(whole, rank))) {
    return INVALID(call, "rows of shape %s cannot join rows of shape %s",
                   view_text(shape_tail(whole, rank)).text, view_text(shape_view(row)).text);
  }
  return TFP_OK;
}

static tfp_code infer_partition(tfp_call *call) {
  struct partial_shape shape = {TFP_UNKNOWN_SIZE};
  TRY(merge_row_shape(call, 0, 1, "partitions", &shape));
  TRY(shape_insert(call, &shape, 0, TFP_UNKNOWN_SIZE));
  for (int32_t i = 0; i < call->output_count; i++) {
    TRY(set_shape(call, i, shape_view(&shape)));
  }
  return TFP_OK;
}

static tfp_code run_partition(tfp_call *call) {
  const tfp_tensor *data = call->inputs[0];
  const tfp_tensor *partitions = call->inputs[1];
  const int64_t *ids;
  struct buckets buckets;
  TRY(ints_of(call, partitions, &ids));
  TRY(check_range(call, "partitions", ids, partitions->count, call->output_count));
  TRY(fill_buckets(call, ids, partitions->count, call->output_count, &buckets));
  for (int32_t i = 0; i < call->output_count; i++) {
    int64_t count = buckets.starts[i + 1] - buckets.starts[i];
    struct partial_shape shape;
    const tfp_tensor *part;
    TRY(shape_with_rows(call, count, shape_of(data), partitions->rank, &shape));
    TRY(new_output(call, i, shape_view(&shape), &part));
    struct indexed layout = {data->dtype, 1, 1, partitions->count, count, row_width(part)};
    TRY(gather_rows(call, &layout, buckets.order + buckets.starts[i], part->data, data->data));
  }
  return TFP_OK;
}

static tfp_code stitched_shape(tfp_call *call, int64_t rows, struct partial_shape *shape) {
  int32_t parts = call->input_count / 2;
  shape->rank = TFP_UNKNOWN_SIZE;
  for (int32_t i = 0; i < parts; i++) {
    TRY(merge_row_shape(call, parts + i, i, "each of indices", shape));
  }
  return shape_insert(call, shape, 0, rows);
}

static tfp_code infer_stitch(tfp_call *call) {
  struct partial_shape shape;
  TRY(stitched_shape(call, TFP_UNKNOWN_SIZE, &shape));
  return set_shape(call, 0, shape_view(&shape));
}

/* The last row for an index wins, and rows that no index names are zero. */
static tfp_code run_stitch(tfp_call *call) {
  int32_t parts = call->input_count / 2;
  int64_t rows = 0;
  for (int32_t part = 0; part < parts; part++) {
    const int32_t *indices = call->inputs[part]->data;
    for (int64_t i = 0; i < call->inputs[part]->count; i++) {
      rows = max_i64(rows, (int64_t)indices[i] + 1);
    }
  }
  struct partial_shape shape;
  const tfp_tensor *merged;
  TRY(stitched_shape(call, rows, &shape));
  TRY(output_zeros(call, 0, shape_view(&shape), &merged));
  for (int32_t part = 0; part < parts; part++) {
    struct scattering job = {NULL, merged->dtype, call->inputs[part]->count, row_width(merged)};
    TRY(ints_of(call, call->inputs[part], &job.to));
    TRY(check_range(call, "indices", job.to, job.count, rows));
    TRY(scatter_rows(&job, merged->data, call->inputs[parts + part]->data, call->status));
  }
  return TFP_OK;
}

#define STITCH(name)                                                                               \
  CPU_OP(name, "indices: N * int32; data: N * T", "merged: T", "N: int >= 1; T: type"),            \
      SIZED_BY_RUN(infer_stitch, run_stitch)

static const struct cpu_op ops[] = {
    {CPU_OP("DynamicPartition", "data: T; partitions: int32", "outputs: num_partitions * T",
            "num_partitions: int >= 1; T: type"),
     SIZED_BY_RUN(infer_partition, run_partition)},
    {STITCH("DynamicStitch")},
    {STITCH("ParallelDynamicStitch")},
};

const struct cpu_family partition_family = {CPU_OPS(ops)};
