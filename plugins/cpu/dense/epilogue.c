#include "cpu/dense/epilogue.h"

#include "cpu/dense/machine.h"

#include <math.h>
#include <string.h>

static const struct activation no_activation = {.low = -INFINITY, .high = INFINITY};

static int32_t input_index(const tfp_call *call, int32_t which) {
  return call->input_count - EPILOGUE_INPUT_COUNT + which;
}

static int32_t unless_empty(const tfp_call *call, int32_t which) {
  int32_t input = input_index(call, which);
  return call->inputs[input]->count == 0 ? 0 : input;
}

struct activation activation_of(int64_t kind, float alpha) {
  struct activation activation = no_activation;
  if (kind == ACTIVATION_RELU || kind == ACTIVATION_RELU6) {
    activation = (struct activation){true, 0, kind == ACTIVATION_RELU ? INFINITY : 6};
  }
  activation.curve = SIMD_PICK(activation_kernels)->curves[kind];
  activation.alpha = alpha;
  return activation;
}

struct epilogue epilogue_read(const tfp_call *call) {
  struct epilogue epilogue = {no_activation};
  const tfp_attr *attr = attr_of(call->attrs, "activation");
  if (attr == NULL) {
    return epilogue;
  }
  epilogue.activation = activation_of(attr->ints[0], attr_float(call->attrs, "alpha"));
  epilogue.scale = unless_empty(call, EPILOGUE_SCALE);
  epilogue.bias = unless_empty(call, EPILOGUE_BIAS);
  if (attr_int(call->attrs, "has_residual")) {
    epilogue.residual = input_index(call, EPILOGUE_RESIDUAL);
  }
  return epilogue;
}

tfp_code epilogue_constant_scale(tfp_call *call, const struct epilogue *epilogue,
                                 const float **scale) {
  *scale = NULL;
  if (epilogue->scale != 0) {
    const tfp_tensor *value = host->call->input_value(call, epilogue->scale);
    if (value == NULL) {
      return FAIL(call->status, TFP_INTERNAL, "the scale of a fused product is no constant");
    }
    *scale = value->data;
  }
  return TFP_OK;
}

tfp_code epilogue_infer(tfp_call *call, int32_t rank, const int64_t *dims) {
  if (!attr_int(call->attrs, "has_residual")) {
    return host->call->set_shape(call, 0, rank, dims);
  }
  int64_t joint[TFP_MAX_RANK];
  const tfp_tensor *residual = call->inputs[input_index(call, EPILOGUE_RESIDUAL)];
  TRY(broadcast_shapes(call, (tfp_shape){rank, dims}, shape_of(residual), &rank, joint));
  return host->call->set_shape(call, 0, rank, joint);
}

tfp_code epilogue_plan(tfp_call *call, const int64_t *dims, int64_t *scratch,
                       struct epilogue_plan *plan) {
  *plan = (struct epilogue_plan){epilogue_read(call)};
  if (plan->epilogue.residual == 0) {
    return TFP_OK;
  }
  const tfp_tensor *residual = call->inputs[plan->epilogue.residual];
  size_t size = (size_t)residual->rank * sizeof *dims;
  if (memcmp(residual->dims, dims, size) == 0) {
    return TFP_OK;
  }
  int64_t *copy = host->call->allocate(call, size);
  if (copy == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  plan->product_dims = memcpy(copy, dims, size);
  plan->product_offset = scratch_add_floats(scratch, call->outputs[0]->count);
  return TFP_OK;
}

void epilogue_offer_residual(tfp_call *call, const struct epilogue_plan *plan) {
  if (plan->epilogue.residual != 0 && plan->product_dims == NULL) {
    host->call->allow_in_place(call, 0, plan->epilogue.residual);
  }
}

static const float *elements_of(const tfp_call *call, int32_t input) {
  return input == 0 ? NULL : call->inputs[input]->data;
}

struct epilogue_target epilogue_begin(const tfp_call *call, const struct epilogue_plan *plan) {
  const struct epilogue *epilogue = &plan->epilogue;
  struct epilogue_target target = {
      .result = call->outputs[0]->data,
      .scale = elements_of(call, epilogue->scale),
      .bias = elements_of(call, epilogue->bias),
      .residual = elements_of(call, epilogue->residual),
      .activation = &epilogue->activation,
  };
  if (plan->product_dims != NULL) {
    target.result = scratch_at(call->scratch, plan->product_offset);
    target.residual = NULL;
    target.activation = &no_activation;
  }
  return target;
}

/* Where line `line` of `result`, along its last axis, starts in a tensor that broadcasts to it. */
static int64_t line_start(const tfp_tensor *result, const int64_t *dims, int64_t line) {
  int64_t offset = 0;
  int64_t stride = dims[result->rank - 1];
  for (int32_t axis = result->rank - 2; axis >= 0; axis--) {
    offset += dims[axis] == 1 ? 0 : line % result->dims[axis] * stride;
    line /= result->dims[axis];
    stride *= dims[axis];
  }
  return offset;
}

void epilogue_end(const tfp_call *call, const struct epilogue_plan *plan) {
  if (plan->product_dims == NULL) {
    return;
  }
  const tfp_tensor *result = call->outputs[0];
  const tfp_tensor *residual = call->inputs[plan->epilogue.residual];
  const float *product = scratch_at(call->scratch, plan->product_offset);
  int64_t length = dim_of(result, -1);
  int64_t product_step = plan->product_dims[result->rank - 1] != 1;
  int64_t residual_step = dim_of(residual, -1) != 1;
  for (int64_t line = 0; line < result->count / length; line++) {
    float *to = (float *)result->data + line * length;
    const float *a = product + line_start(result, plan->product_dims, line);
    const float *b = (const float *)residual->data + line_start(result, residual->dims, line);
    for (int64_t i = 0; i < length; i++) {
      to[i] = a[i * product_step] + b[i * residual_step];
    }
    SIMD_PICK(activation_kernels)->finish(to, NULL, length, &plan->epilogue.activation);
  }
}
