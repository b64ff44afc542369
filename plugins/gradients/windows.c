/* Ops that slide a window: convolutions, pools and patches. */
#include "gradients/shapes.h"

/* A convolution ties an image, a filter and a result together. Each of its three ops computes one
 * of them from the other two, so their gradients are the other two ops. */
enum role { IMAGE, FILTER, RESULT, ROLE_COUNT };

struct convolution {
  const char *const *ops; /* by the role that each computes */
  enum role computes;
};

static const char *const planar[] = {"Conv2DBackpropInput", "Conv2DBackpropFilter", "Conv2D"};
static const char *const spatial[] = {"Conv3DBackpropInputV2", "Conv3DBackpropFilterV2", "Conv3D"};
static const char *const depthwise[] = {"DepthwiseConv2dNativeBackpropInput",
                                        "DepthwiseConv2dNativeBackpropFilter",
                                        "DepthwiseConv2dNative"};

static term input_sizes(const struct site *at) {
  return as_vector_of(at, dims_of(at, this_input(at)), TFP_INT32);
}

static term of_convolution(const struct site *at) {
  const struct convolution *convolution = at->rule->detail;
  if (at->input == (int32_t)convolution->computes) {
    return NULL; /* It gives only a shape. */
  }
  term operands[ROLE_COUNT] = {at->in[IMAGE], at->in[FILTER],
                               convolution->computes == RESULT ? NULL : at->in[RESULT]};
  operands[convolution->computes] = at->g;
  if (at->input != RESULT) {
    operands[at->input] = input_sizes(at);
  }
  return first_of(add_op(at, convolution->ops[at->input], operands, at->input == RESULT ? 2 : 3,
                         NO_ATTRS, INHERITS));
}

static term of_dilation(const struct site *at) {
  return KIN(at, at->input == 0 ? "Dilation2DBackpropInput" : "Dilation2DBackpropFilter", at->in[0],
             at->in[1], at->g);
}

static term of_average_pool(const struct site *at) {
  return KIN(at, at->rule->partner, input_sizes(at), at->g);
}

static term of_max_pool(const struct site *at) {
  term *inputs = at->call->input_count == 1
                     ? (term[]){at->in[0], at->out, at->g}
                     : (term[]){at->in[0], at->out, at->g, at->in[1], at->in[2]};
  return first_of(
      add_op(at, at->rule->partner, inputs, at->call->input_count + 2, NO_ATTRS, INHERITS));
}

static term of_max_pool_with_argmax(const struct site *at) {
  return KIN(at, "MaxPoolGradWithArgmax", at->in[0], at->g, at->call->outputs[1]);
}

/* A max pool's backward op and its transpose are each other's gradients. */
static term of_routed_gradient(const struct site *at) {
  term *inputs = copy_of_inputs(at);
  if (inputs == NULL) {
    return NULL;
  }
  inputs[at->input] = at->g;
  return first_of(add_op(at, at->rule->partner, inputs, at->call->input_count, NO_ATTRS, INHERITS));
}

/* The op itself, run on pixel numbers, says where each element of a patch came from. */
static term of_patches(const struct site *at) {
  struct tuple dims = dims_of(at, at->in[0]);
  struct tuple batch = tuple_part(at, dims, 0, 1);
  struct tuple space = tuple_part(at, dims, 1, -1);
  struct tuple channels = tuple_part(at, dims, -1, END);
  /* From 1, so that padding becomes -1 and is dropped. */
  term pixels = plus(at, counting(at, JOIN(at, TUPLE(at, 1), space, TUPLE(at, 1))), 1);
  term sources = reshape(at, plus(at, KIN(at, at->call->op, pixels), -1), TUPLE(at, -1));
  term parts = reshape(at, at->g, JOIN(at, batch, dims_of(at, sources), channels));
  struct tuple swap = TUPLE(at, 1, 0, 2);
  term sums = OP(at, "UnsortedSegmentSum", transpose(at, parts, swap), sources,
                 as_scalar(at, tuple_product(at, space)));
  return reshape(at, transpose(at, sums, swap), dims);
}

static const char *beyond_the_transpose(const struct site *at) {
  if (strcmp(at->call->op, "MaxPool3DGradGrad") == 0 && type_of(at->in[0]) == TFP_DOUBLE) {
    return "float64, which MaxPool3DGrad lacks";
  }
  return strcmp(attr_string(at->call->attrs, "padding"), "EXPLICIT") == 0
             ? "explicit padding, which MaxPoolGradGrad lacks; pad the input with Pad"
             : NULL;
}

#define CONVOLUTION(name, family, role)                                                            \
  RULE(name, KEEPS_INPUTS, .each = of_convolution,                                                 \
       .detail = &(const struct convolution){family, role})
#define MAX_POOL(name, backward) RULE(name, KEEPS_BOTH, .of = {of_max_pool}, .partner = (backward))
#define ROUTES(name, input, transposed)                                                            \
  RULE(name, KEEPS(~IN(input), NONE), .of = {[input] = of_routed_gradient}, .each = no_gradient,   \
       .partner = (transposed), .obstacle = beyond_the_transpose)

static const tfp_gradient table[] = {
    {CONVOLUTION("Conv2D", planar, RESULT)},
    {CONVOLUTION("Conv2DBackpropFilter", planar, FILTER)},
    {CONVOLUTION("Conv2DBackpropFilterV2", planar, FILTER)},
    {CONVOLUTION("Conv2DBackpropInput", planar, IMAGE)},
    {CONVOLUTION("Conv3D", spatial, RESULT)},
    {CONVOLUTION("Conv3DBackpropFilterV2", spatial, FILTER)},
    {CONVOLUTION("Conv3DBackpropInputV2", spatial, IMAGE)},
    {CONVOLUTION("DepthwiseConv2dNative", depthwise, RESULT)},
    {CONVOLUTION("DepthwiseConv2dNativeBackpropFilter", depthwise, FILTER)},
    {CONVOLUTION("DepthwiseConv2dNativeBackpropInput", depthwise, IMAGE)},
    {RULE("Dilation2D", KEEPS_INPUTS, .each = of_dilation)},

    {RULE("AvgPool", KEEPS_NOTHING, .of = {of_average_pool}, .partner = "AvgPoolGrad")},
    {RULE("AvgPool3D", KEEPS_NOTHING, .of = {of_average_pool}, .partner = "AvgPool3DGrad")},
    {RULE("AvgPool3DGrad", KEEPS_NOTHING, .each = partner_of_gradient, .partner = "AvgPool3D")},
    {RULE("AvgPoolGrad", KEEPS_NOTHING, .each = partner_of_gradient, .partner = "AvgPool")},
    {MAX_POOL("MaxPool", "MaxPoolGrad")},
    {MAX_POOL("MaxPool3D", "MaxPool3DGrad")},
    {MAX_POOL("MaxPoolV2", "MaxPoolGradV2")},
    {RULE("MaxPoolWithArgmax", KEEPS(ALL, OUT(1)), .of = {of_max_pool_with_argmax})},
    {ROUTES("MaxPool3DGrad", 2, "MaxPool3DGradGrad")},
    {ROUTES("MaxPool3DGradGrad", 2, "MaxPool3DGrad")},
    {ROUTES("MaxPoolGrad", 2, "MaxPoolGradGrad")},
    {ROUTES("MaxPoolGradGrad", 2, "MaxPoolGrad")},
    {ROUTES("MaxPoolGradGradV2", 2, "MaxPoolGradV2")},
    {ROUTES("MaxPoolGradGradWithArgmax", 1, "MaxPoolGradWithArgmax")},
    {ROUTES("MaxPoolGradV2", 2, "MaxPoolGradGradV2")},
    {ROUTES("MaxPoolGradWithArgmax", 1, "MaxPoolGradGradWithArgmax")},

    {RULE("ExtractImagePatches", KEEPS_NOTHING, .of = {of_patches})},
    {RULE("ExtractVolumePatches", KEEPS_NOTHING, .of = {of_patches})},
};

const struct rules window_rules = {RULES(table)};
