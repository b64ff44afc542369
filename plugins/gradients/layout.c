/* Ops that rearrange or repeat elements. */
#include "gradients/shapes.h"

static term of_transpose(const struct site *at) {
  struct tuple order = axes_from_front(at, elements_of(at, at->in[1]), at->in[0]);
  struct tuple axes = tuple_range(at, length_of(at, order));
  return OP(at, at->call->op, at->g, as_vector(at, tuple_put(at, axes, order, axes)));
}

static term of_roll(const struct site *at) {
  return OP(at, "Roll", at->g, neg(at, at->in[1]), at->in[2]);
}

static term of_tile(const struct site *at) {
  struct tuple dims = dims_of(at, at->in[0]);
  struct tuple split = tuple_interleave(at, elements_of(at, at->in[1]), dims);
  struct tuple copies = tuple_every(at, tuple_range(at, length_of(at, split)), 0, 2);
  return sum_over(at, reshape(at, at->g, split), copies, false);
}

#define UNDONE_BY(name, op)                                                                        \
  RULE(name, KEEPS(~IN(0), NONE), .of = {partner_in_place_of_op}, .partner = (op))

static const tfp_gradient table[] = {
    {UNDONE_BY("BatchToSpace", "SpaceToBatch")},
    {UNDONE_BY("BatchToSpaceND", "SpaceToBatchND")},
    {RULE("ConjugateTranspose", KEEPS_NOTHING, .of = {of_transpose})},
    {UNDONE_BY("DepthToSpace", "SpaceToDepth")},
    {RULE("ExpandDims", KEEPS_NOTHING, .of = {reshaped_back})},
    {UNDONE_BY("MirrorPad", "MirrorPadGrad")},
    {UNDONE_BY("MirrorPadGrad", "MirrorPad")},
    {RULE("Reshape", KEEPS_NOTHING, .of = {reshaped_back})},
    {UNDONE_BY("Reverse", "Reverse")},
    {UNDONE_BY("ReverseSequence", "ReverseSequence")},
    {UNDONE_BY("ReverseV2", "ReverseV2")},
    {RULE("Roll", KEEPS_NOTHING, .of = {of_roll})},
    {UNDONE_BY("SpaceToBatch", "BatchToSpace")},
    {UNDONE_BY("SpaceToBatchND", "BatchToSpaceND")},
    {UNDONE_BY("SpaceToDepth", "DepthToSpace")},
    {RULE("Squeeze", KEEPS_NOTHING, .of = {reshaped_back})},
    {RULE("Tile", KEEPS_NOTHING, .of = {of_tile})},
    {RULE("Transpose", KEEPS_NOTHING, .of = {of_transpose})},
};

const struct rules layout_rules = {RULES(table)};
