/* The convolution ops: each picks a method, and packs its filter once if it can. */
#include "cpu/dense/conv.h"

#include "cpu/dense/channels_last.h"
#include "cpu/dense/conv_training.h"
#include "cpu/dense/machine.h"

/* A method and how it lays out the filter. As the state, it also holds the packed filter. */
struct prepared_filter {
  const struct conv_method *method;
  const void *layout;
  int64_t floats;
  float *packed;
};

struct conv_plan {
  struct convolution conv;
  struct channels_last channels;
  struct epilogue_plan epilogue;
  struct prepared_filter filter;
  const void *method_plan;
  bool is_gated;
  struct conv_parts *parts; /* or NULL */
  /* Where they are joined first, or -1 if the method needs no such copy. */
  int64_t joined_offset;
  int64_t packed_offset;
  int64_t method_offset;
};

static const struct conv_method *choose_method(const struct convolution *conv, bool is_constant) {
  if (conv->transposed) {
    return !is_constant && conv_flipped_pays(conv) ? &conv_flipped : &conv_transposed;
  }
  if (conv->groups > 1 && conv->group_sources == 1 && conv->window.rank == 4) {
    return &conv_depthwise;
  }
  bool may_transform = is_constant || conv_repays_transform(conv);
  return may_transform && conv_winograd_pays(conv) ? &conv_winograd : &conv_direct;
}

static tfp_code lay_out_filter(tfp_call *call, const struct convolution *conv, bool is_constant,
                               struct prepared_filter *filter) {
  bool is_bare = attr_of(call->attrs, "activation") == NULL;
  bool scatters = conv->transposed && !is_constant && is_bare && conv_scattered_pays(conv);
  filter->method = scatters ? &conv_scattered : choose_method(conv, is_constant);
  filter->layout = filter->method->lay_out(call, conv, &filter->floats);
  return filter->layout == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

static tfp_code resolve(tfp_call *call, struct convolution *conv) {
  if (!conv_has_parts(call)) {
    return convolution_resolve(call, conv);
  }
  int64_t dims[IMAGE_MAX_RANK];
  tfp_tensor whole = {.dims = dims};
  TRY(conv_parts_shape(call, &whole.rank, dims));
  return convolution_resolve_forward(call, &whole, call->inputs[CONVOLUTION_FILTER], conv);
}

static tfp_code create_conv(tfp_call *call) {
  struct convolution conv;
  TRY(resolve(call, &conv));
  if (call->inputs[CONVOLUTION_FILTER]->dtype != TFP_FLOAT || conv.groups == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  const tfp_tensor *weights = host->call->input_value(call, CONVOLUTION_FILTER);
  if (weights == NULL || weights->count == 0) {
    return TFP_OK;
  }
  struct epilogue epilogue = epilogue_read(call);
  const float *scale = NULL;
  TRY(epilogue_constant_scale(call, &epilogue, &scale));
  struct prepared_filter *filter = call_zeroed(call, sizeof *filter);
  if (filter == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  TRY(lay_out_filter(call, &conv, true, filter));
  filter->packed = host->call->allocate(call, (uint64_t)filter->floats * sizeof(float));
  if (filter->packed == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  filter->method->pack(filter->layout, weights->data, scale, filter->packed, call->pool);
  host->call->release_input(call, CONVOLUTION_FILTER);
  call->state = filter;
  return TFP_OK;
}

static bool has_gate(const tfp_call *call) {
  return attr_int_or(call->attrs, "has_gate", false) != 0;
}

/* A gate may broadcast the batch. */
static tfp_code resolve_gated(tfp_call *call, struct convolution *conv, int64_t *dims) {
  TRY(resolve(call, conv));
  if (has_gate(call)) {
    int32_t rank = 0;
    TRY(broadcast_shapes(call, shape_of(call->inputs[0]), shape_of(call->inputs[CONV_GATE]), &rank,
                         dims));
    conv->result.batch = rank == TFP_UNKNOWN_SIZE ? TFP_UNKNOWN_SIZE : dims[0];
  }
  image_to_dims(&conv->window, &conv->result, dims);
  return TFP_OK;
}

static tfp_code infer_fused_conv(tfp_call *call) {
  struct convolution conv;
  int64_t dims[TFP_MAX_RANK];
  TRY(resolve_gated(call, &conv, dims));
  return epilogue_infer(call, conv.window.rank, dims);
}

static tfp_code plan_parts(tfp_call *call, struct conv_plan *plan, int64_t *scratch) {
  const struct conv_method *method = plan->filter.method;
  const struct image *source = &plan->conv.source;
  TRY(conv_parts_plan(call, &plan->parts));
  plan->joined_offset = -1;
  if (method->reads_parts == NULL || !method->reads_parts(&plan->conv, plan->parts)) {
    plan->joined_offset = scratch_add_floats(scratch, image_count(source));
  }
  return TFP_OK;
}

static tfp_code plan_method(tfp_call *call, struct conv_plan *plan, int64_t *scratch) {
  if (call->state != NULL) {
    plan->filter = *(const struct prepared_filter *)call->state;
  } else {
    TRY(lay_out_filter(call, &plan->conv, false, &plan->filter));
    plan->packed_offset = scratch_add_floats(scratch, plan->filter.floats);
  }
  plan->is_gated = has_gate(call);
  struct conv_gating gating = {plan->conv.source.batch,
                               plan->is_gated ? call->inputs[CONV_GATE]->dims[0] : 0};
  if (conv_has_parts(call)) {
    TRY(plan_parts(call, plan, scratch));
    gating.has_parts = plan->joined_offset < 0;
  }
  const struct conv_method *method = plan->filter.method;
  int64_t bytes = 0;
  plan->method_plan = method->plan(call, plan->filter.layout, &plan->conv, gating, &bytes);
  plan->method_offset = scratch_add(scratch, bytes);
  if (method->overwrites_residual) {
    epilogue_offer_residual(call, &plan->epilogue);
  }
  return plan->method_plan == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

static tfp_code plan_conv(tfp_call *call) {
  if (call->outputs[0]->count == 0) {
    return TFP_OK;
  }
  struct conv_plan *plan = call_zeroed(call, sizeof *plan);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  struct convolution *conv = &plan->conv;
  int64_t dims[TFP_MAX_RANK];
  int64_t scratch = 0;
  TRY(resolve_gated(call, conv, dims));
  TRY(epilogue_plan(call, dims, &scratch, &plan->epilogue));
  plan->channels = channels_last_plan(call, &conv->window, &conv->source, &conv->result, &scratch);
  if (call->outputs[0]->dtype == TFP_FLOAT) {
    TRY(plan_method(call, plan, &scratch));
  } else {
    plan->method_offset = scratch_add(&scratch, conv_wide_scratch(call, conv));
  }
  host->call->reserve_scratch(call, (uint64_t)scratch);
  call->plan = plan;
  return TFP_OK;
}

static void take_parts(tfp_call *call, struct conv_operands *operands) {
  const struct conv_plan *plan = call->plan;
  conv_parts_bind(call, plan->parts);
  if (plan->joined_offset < 0) {
    operands->parts = plan->parts;
    return;
  }
  float *joined = scratch_at(call->scratch, plan->joined_offset);
  conv_parts_join(call, plan->parts, plan->conv.source.batch * image_pixels(&plan->conv.source),
                  joined);
  operands->source = joined;
}

static void run_method(tfp_call *call, const float *source, float *result) {
  const struct conv_plan *plan = call->plan;
  const struct prepared_filter *filter = &plan->filter;
  struct conv_operands operands = {
      .source = source,
      .gate = plan->is_gated ? call->inputs[CONV_GATE]->data : NULL,
      .packed = filter->packed,
      .target = epilogue_begin(call, &plan->epilogue),
      .scratch = scratch_at(call->scratch, plan->method_offset),
      .pool = call->pool,
  };
  if (plan->channels.transposes) {
    operands.target.result = result;
  }
  if (plan->parts != NULL) {
    take_parts(call, &operands);
  }
  if (filter->packed == NULL) {
    float *packed = scratch_at(call->scratch, plan->packed_offset);
    filter->method->pack(filter->layout, call->inputs[CONVOLUTION_FILTER]->data,
                         operands.target.scale, packed, call->pool);
    operands.packed = packed;
  }
  filter->method->run(plan->method_plan, &operands);
  epilogue_end(call, &plan->epilogue);
}

static tfp_code run_conv(tfp_call *call) {
  if (call->outputs[0]->count == 0) {
    return TFP_OK;
  }
  const struct conv_plan *plan = call->plan;
  tfp_tensor source = *call->inputs[plan->conv.source_input];
  tfp_tensor result = *call->outputs[0];
  channels_last_begin(&plan->channels, call->scratch, &source, &result);
  if (result.dtype == TFP_FLOAT) {
    run_method(call, source.data, result.data);
  } else {
    conv_wide_run(&plan->conv, &source, call->inputs[CONVOLUTION_FILTER], &result,
                  scratch_at(call->scratch, plan->method_offset));
  }
  channels_last_end(&plan->channels, call->scratch, call->outputs[0]);
  return TFP_OK;
}

static uint64_t rows_of_images(tfp_call *call) {
  return rows_that_match(call) & ~INPUT_BIT(CONVOLUTION_FILTER);
}

static const struct convolution_form forward_2d = {CONVOLUTION_FORWARD, 4};
static const struct convolution_form forward_3d = {CONVOLUTION_FORWARD, 5};
static const struct convolution_form forward = {CONVOLUTION_FORWARD};
static const struct convolution_form depthwise = {CONVOLUTION_DEPTHWISE, 4};
static const struct convolution_form transposed_2d = {CONVOLUTION_TRANSPOSED, 4};
static const struct convolution_form transposed_3d = {CONVOLUTION_TRANSPOSED, 5};
static const struct convolution_form transposed = {CONVOLUTION_TRANSPOSED};

#define CONVOLUTION(form, shape_function) CONVOLUTION_WITH(form, shape_function, 0)
#define TRANSPOSED(form, shape_function) CONVOLUTION_WITH(form, shape_function, INPUT_BIT(0))
#define CONVOLUTION_WITH(form, shape_function, sizes)                                              \
  .op.data = &(form), .op.infer = (shape_function), .op.row_inputs = rows_of_images,               \
  .op.shape_inputs = (sizes), .kernel.data = &(form), .kernel.create = create_conv,                \
  .kernel.plan = plan_conv, .kernel.run = run_conv
#define FLOATS "T: {half, bfloat16, float, double}; "
#define ATTRS_2D                                                                                   \
  "T: {half, bfloat16, float, double, int32}; strides: list(int); "                                \
  "use_cudnn_on_gpu: bool = true; " CONVOLUTION_WINDOW_2D

static const struct cpu_op ops[] = {
    {CPU_OP("Conv2D", "input: T; filter: T", "output: T", ATTRS_2D),
     CONVOLUTION(forward_2d, infer_convolution)},
    {CPU_OP("Conv3D", "input: T; filter: T", "output: T", CONVOLUTION_ATTRS_3D),
     CONVOLUTION(forward_3d, infer_convolution)},
    {CPU_OP("DepthwiseConv2dNative", "input: T; filter: T", "output: T",
            FLOATS "strides: list(int); " CONVOLUTION_WINDOW_2D),
     CONVOLUTION(depthwise, infer_convolution)},
    {CPU_OP("Conv2DBackpropInput", "input_sizes: int32; filter: T; out_backprop: T", "output: T",
            ATTRS_2D),
     TRANSPOSED(transposed_2d, infer_convolution)},
    {CPU_OP("Conv3DBackpropInputV2", "input_sizes: Tshape; filter: T; out_backprop: T", "output: T",
            CONVOLUTION_ATTRS_3D "; Tshape: {int32, int64} = DT_INT32"),
     TRANSPOSED(transposed_3d, infer_convolution)},
    {CPU_OP(FUSED_CONVOLUTION, "input: float; filter: float; gate: float; " EPILOGUE_INPUTS,
            "output: float", "has_gate: bool; " FUSED_WINDOW_ATTRS),
     CONVOLUTION(forward, infer_fused_conv)},
    {CPU_OP(JOINED_CONVOLUTION, CONV_PARTS_INPUTS EPILOGUE_INPUTS, "output: float",
            CONV_PARTS_ATTRS FUSED_WINDOW_ATTRS),
     CONVOLUTION(forward, infer_fused_conv)},
    {CPU_OP(FUSED_DEPTHWISE, "input: float; filter: float; " EPILOGUE_INPUTS, "output: float",
            FUSED_WINDOW_ATTRS),
     CONVOLUTION(depthwise, infer_fused_conv)},
    {CPU_OP(FUSED_TRANSPOSED,
            "input_sizes: Tshape; filter: float; out_backprop: float; " EPILOGUE_INPUTS,
            "output: float", "Tshape: {int32, int64}; " FUSED_WINDOW_ATTRS),
     TRANSPOSED(transposed, infer_fused_conv)},
};

const struct cpu_family cpu_conv_family = {CPU_OPS(ops)};
