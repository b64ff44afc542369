#include "autodiff/builder.h"

#include "autodiff/algebra.h"
#include "op/request.h"

#include <stdlib.h>
#include <string.h>

void *builder_fail(struct builder *builder, tfp_code code, const char *format, ...) {
  if (!builder_failed(builder)) {
    va_list arguments;
    va_start(arguments, format);
    status_vformat(builder->status, code, format, arguments);
    va_end(arguments);
  }
  return NULL;
}

static void drop(struct temporary temporary) {
  term_unref(temporary.term);
  free(temporary.memory);
}

void builder_release(struct builder *builder, size_t mark) {
  while (builder->temporaries.count > mark) {
    drop(builder->temporaries.items[--builder->temporaries.count]);
  }
}

void builder_free(struct builder *builder) {
  builder_release(builder, 0);
  free(builder->temporaries.items);
}

static bool hold(struct builder *builder, struct temporary temporary) {
  if (builder_failed(builder) || (temporary.term == NULL && temporary.memory == NULL) ||
      !ARRAY_PUSH(&builder->temporaries, temporary)) {
    builder_fail(builder, TFP_RESOURCE_EXHAUSTED, "out of memory");
    drop(temporary);
    return false;
  }
  return true;
}

tfp_term *builder_adopt(struct builder *builder, tfp_term *term) {
  return hold(builder, (struct temporary){.term = term}) ? term : NULL;
}

void *builder_allocate(struct builder *builder, size_t count, size_t size) {
  void *memory = count == 0 || size == 0 ? calloc(1, 1) : calloc(count, size);
  return hold(builder, (struct temporary){.memory = memory}) ? memory : NULL;
}

tfp_term *builder_constant(struct builder *builder, const struct tensor *value) {
  tfp_term *made = NULL;
  if (builder_failed(builder) || builder->class->constant(builder, value, &made) != TFP_OK) {
    return NULL;
  }
  return builder_adopt(builder, made);
}

tfp_term *builder_numbers(struct builder *builder, tfp_dtype dtype, tfp_shape shape,
                          const void *elements) {
  if (builder_failed(builder) || dtype_size(dtype) == 0 || !dtype_is_plain(dtype)) {
    return builder_fail(builder, TFP_INVALID_ARGUMENT, "a constant cannot be %s",
                        dtype_name(dtype));
  }
  struct tensor value = {0};
  if (tensor_create(&value, dtype, shape, builder->status) == TFP_OK && value.view.count > 0) {
    memcpy(value.view.data, elements, tensor_bytes(&value));
  }
  tfp_term *made = builder_constant(builder, &value);
  tensor_clear(&value);
  return made;
}

static tfp_term *operand(struct builder *builder, const char *op, int32_t index, tfp_term *term) {
  if (term == NULL) {
    return builder_fail(builder, TFP_INTERNAL, "input %d of %s is NULL", index, op);
  }
  term = algebra_dense(builder, term);
  if (term != NULL && term->handle == NULL && term->port.node == NULL) {
    return builder_fail(builder, TFP_INTERNAL,
                        "input %d of %s is a forward value that was not kept; its plugin must list "
                        "it in kept_inputs or kept_outputs",
                        index, op);
  }
  return term;
}

tfp_term **builder_add_settled(struct builder *builder, const struct op_use *use,
                               tfp_term *const *inputs) {
  size_t count = (size_t)use->output_count + 1 + (size_t)use->input_count;
  tfp_term **outputs = builder_allocate(builder, count, sizeof *outputs);
  if (outputs == NULL) {
    return NULL;
  }
  tfp_term **operands = outputs + use->output_count + 1;
  for (int32_t i = 0; i < use->input_count; i++) {
    operands[i] = operand(builder, use->def->name, i, inputs[i]);
  }
  if (builder_failed(builder) || builder->class->add(builder, use, operands, outputs) != TFP_OK) {
    return NULL;
  }
  for (int32_t i = 0; i < use->output_count; i++) {
    builder_adopt(builder, outputs[i]);
  }
  return builder_failed(builder) ? NULL : outputs;
}

static tfp_code settle(const tfp_term_request *request, const tfp_attrs *origin, tfp_attrs *attrs,
                       struct op_use *use, tfp_status *status) {
  TRY(op_def_find(request->op, &use->def, status));
  tfp_dtype *types = arena_zeroed(attrs->arena, (size_t)request->input_count, sizeof *types);
  if (types == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < request->input_count; i++) {
    if (request->inputs[i] == NULL) {
      return FAIL(status, TFP_INTERNAL, "input %d is NULL", i);
    }
    types[i] = term_dtype(request->inputs[i]);
  }
  for (int32_t i = 0; i < request->attr_count; i++) {
    TRY(attrs_set(attrs, request->attrs[i], status));
  }
  struct port_types outputs;
  TRY(attrs_settle_for_inputs(attrs, use->def, (struct port_types){request->input_count, types},
                              origin, status));
  TRY(port_types_of(use->def->outputs, use->def->output_count, attrs, attrs->arena, &outputs,
                    status));
  use->output_count = outputs.count;
  return TFP_OK;
}

tfp_term **builder_add(struct builder *builder, const tfp_term_request *request,
                       const tfp_attrs *origin) {
  if (builder_failed(builder)) {
    return NULL;
  }
  struct arena arena = {0};
  tfp_attrs attrs = {.arena = &arena};
  struct op_use use = {.attrs = &attrs, .input_count = request->input_count};
  tfp_term **outputs = NULL;
  if (settle(request, origin, &attrs, &use, builder->status) == TFP_OK) {
    outputs = builder_add_settled(builder, &use, request->inputs);
  } else {
    status_add_context(builder->status, "cannot add %s", request->op);
  }
  attrs_free(&attrs);
  arena_free(&arena);
  return outputs;
}

tfp_term *builder_apply(struct builder *builder, const char *op, tfp_term *input) {
  const tfp_term_request request = {.op = op, .inputs = &input, .input_count = 1};
  tfp_term **outputs = builder_add(builder, &request, NULL);
  return outputs == NULL ? NULL : outputs[0];
}
