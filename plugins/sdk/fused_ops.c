#include "sdk/fused_ops.h"

const struct contraction_form product_of_matrices = {{"transpose_a", "transpose_b"},
                                                     .broadcasts = true};
const struct contraction_form product_of_equal_batches = {{"adj_x", "adj_y"}, .is_batched = true};
const struct contraction_form product_of_batches = {
    {"adj_x", "adj_y"}, .is_batched = true, .broadcasts = true};
const struct contraction_form product_by_equation = {.broadcasts = true};
const struct contraction_form product_of_permuted = {.broadcasts = true, .digits_broadcast = true};
const struct contraction_form product_with_epilogue = {
    .broadcasts = true, .digits_broadcast = true, .extra_inputs = EPILOGUE_INPUT_COUNT};
