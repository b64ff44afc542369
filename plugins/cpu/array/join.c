/* Ops that join tensors along an axis, and those that take them apart again. */
#include "cpu/array/families.h"
#include "cpu/array/mover.h"

static const struct cpu_op ops[] = {
    {CPU_OP("Pack", "values: N * T", "output: T", "N: int >= 1; T: type; axis: int = 0"),
     MOVER_OP(describe_pack)},
    {CPU_OP("Unpack", "value: T", "output: num * T", "num: int >= 0; T: type; axis: int = 0"),
     MOVER_OP(describe_unpack)},
    {CPU_OP("Concat", "concat_dim: int32; values: N * T", "output: T", "N: int >= 2; T: type"),
     MOVER_OP(describe_concat)},
    {CPU_OP("ConcatV2", "values: N * T; axis: Tidx", "output: T",
            "N: int >= 2; T: type; Tidx: {int32, int64} = DT_INT32"),
     .op.row_inputs = rows_that_match, MOVER_OP(describe_concat_v2)},
    {CPU_OP("Split", "split_dim: int32; value: T", "output: num_split * T",
            "num_split: int >= 1; T: type"),
     .op.row_inputs = rows_that_match, MOVER_OP(describe_split)},
    {CPU_OP("SplitV", "value: T; size_splits: Tlen; split_dim: int32", "output: num_split * T",
            "num_split: int >= 1; T: type; Tlen: {int8, int32, int64} = DT_INT64"),
     .op.row_inputs = rows_that_match, MOVER_OP(describe_split_v)},
};

const struct cpu_family join_family = {CPU_OPS(ops)};
