#include "elementwise.h"

#include "families.h"
#include "layout.h"

#include <string.h>

tfp_code infer_broadcast(tfp_call *call) {
  int64_t dims[TFP_MAX_RANK];
  int32_t rank = 0;
  for (int32_t i = 0; i < call->input_count; i++) {
    TRY(broadcast_shapes(call, (tfp_shape){rank, dims}, shape_of(call->inputs[i]), &rank, dims));
  }
  return host->call->set_shape(call, 0, rank, dims);
}

bool merge_shape(int32_t *rank, int64_t *dims, const tfp_tensor *tensor) {
  if (tensor->rank == TFP_UNKNOWN_SIZE) {
    return true;
  }
  if (*rank == TFP_UNKNOWN_SIZE) {
    for (*rank = 0; *rank < tensor->rank; ++*rank) {
      dims[*rank] = TFP_UNKNOWN_SIZE;
    }
  }
  bool agree = *rank == tensor->rank;
  for (int32_t axis = 0; agree && axis < *rank; axis++) {
    agree = merge_dim(&dims[axis], tensor->dims[axis]);
  }
  return agree;
}

tfp_code infer_one_shape(tfp_call *call) {
  return infer_like_leading_inputs(call, call->input_count);
}

tfp_code infer_like_leading_inputs(tfp_call *call, int32_t count) {
  int64_t dims[TFP_MAX_RANK];
  int32_t rank = TFP_UNKNOWN_SIZE;
  for (int32_t i = 0; i < count; i++) {
    if (!merge_shape(&rank, dims, call->inputs[i])) {
      return INVALID(call, "all inputs must have one shape, but input %d has %s after %s", i,
                     shape_text(call->inputs[i]).text, dims_text(rank, dims).text);
    }
  }
  return host->call->set_shape(call, 0, rank, dims);
}

tfp_code plan_program(tfp_call *call, const struct program *program, const tfp_shape *shapes) {
  const tfp_tensor *output = call->outputs[0];
  tfp_shape seen[MOST_VALUES];
  for (int32_t i = 0; i < call->input_count; i++) {
    const tfp_tensor *input = call->inputs[i];
    seen[i] = shapes != NULL ? shapes[i] : shape_of(input);
    if (input->dtype == output->dtype && input->count == output->count) {
      host->call->allow_in_place(call, 0, i);
    }
  }
  struct schedule *schedule = NULL;
  TRY(schedule_plan(call, program, seen, &schedule));
  host->call->reserve_scratch(call, (uint64_t)schedule_scratch_size(schedule));
  call->plan = schedule;
  return TFP_OK;
}

float elementwise_parameter(const tfp_attrs *attrs) {
  const char *name = attr_of(attrs, "alpha") != NULL ? "alpha" : "tolerance";
  return attr_of(attrs, name) == NULL ? 0 : attr_float(attrs, name);
}

/* Quantized types compare like the integers that they are stored as. */
static tfp_dtype stored_type(tfp_dtype dtype) {
  static const tfp_dtype integers[] = {[1] = TFP_INT8, [2] = TFP_INT16, [4] = TFP_INT32};
  return type_among(dtype, NUMBER_TYPES | TYPE(BOOL)) ? dtype : integers[type_size(dtype)];
}

tfp_code plan_function(tfp_call *call, const tfp_shape *shapes) {
  struct program program;
  tfp_dtype dtype = stored_type(call->inputs[call->input_count - 1]->dtype);
  program_of(&program, call->data, dtype, elementwise_parameter(call->attrs));
  return plan_program(call, &program, shapes);
}

tfp_code plan_elementwise(tfp_call *call) {
  /* Strings and objects have nothing to plan. */
  bool is_plain = !type_among(call->inputs[call->input_count - 1]->dtype, VISITED_TYPES);
  return is_plain ? plan_function(call, NULL) : TFP_OK;
}

tfp_code plan_along_axis(tfp_call *call, int32_t index, int32_t axis) {
  int64_t dims[TFP_MAX_RANK];
  tfp_shape shapes[MOST_OPERANDS];
  for (int32_t i = 0; i < call->input_count; i++) {
    shapes[i] =
        i == index ? shape_along_axis(call->outputs[0], axis, dims) : shape_of(call->inputs[i]);
  }
  return plan_function(call, shapes);
}

tfp_code run_elementwise(tfp_call *call) {
  const void *inputs[MOST_VALUES];
  for (int32_t i = 0; i < call->input_count; i++) {
    inputs[i] = call->inputs[i]->data;
  }
  return schedule_run(call, call->plan, inputs, call->outputs[0]->data, call->scratch);
}

tfp_code visit_elements(tfp_call *call, const tfp_shape *shapes, element_visitor visit) {
  const tfp_tensor *output = call->outputs[0];
  if (output->count == 0) {
    return TFP_OK;
  }
  tfp_shape seen[MOST_OPERANDS];
  for (int32_t i = 0; i < call->input_count; i++) {
    seen[i] = shapes != NULL ? shapes[i] : shape_of(call->inputs[i]);
  }
  struct layout layout;
  TRY(layout_plan(call, shape_of(output), seen, call->input_count, &layout));
  struct element_row row = {.count = layout.dims[layout.rank - 1]};
  for (int64_t index = 0; index < output->count / row.count; index++) {
    row.out = element_at(output, index * row.count);
    for (int32_t i = 0; i < call->input_count; i++) {
      row.in[i] =
          element_at(call->inputs[i], layout_offset(&layout, i, layout.rank, index * row.count));
      row.steps[i] = layout_strides(&layout, i)[layout.rank - 1];
    }
    TRY(visit(call, &row));
  }
  return TFP_OK;
}

const struct function *elementwise_function(const char *op) {
  static const struct cpu_family *const families[] = {&binary_family, &activation_family,
                                                      &unary_family, &logic_family};
  for (size_t i = 0; i < COUNT_OF(families); i++) {
    for (size_t j = 0; j < families[i]->op_count; j++) {
      const struct cpu_op *row = &families[i]->ops[j];
      if (row->op.name[0] == op[0] && strcmp(row->op.name, op) == 0) {
        return row->op.infer == infer_broadcast ? row->kernel.data : NULL;
      }
    }
  }
  return NULL;
}
