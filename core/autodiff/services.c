#include "autodiff/services.h"

#include "autodiff/algebra.h"
#include "loader/tables.h"

void gradient_call_run(struct gradient_call *call, const tfp_gradient *table) {
  struct builder *builder = call->builder;
  if (builder_failed(builder) || table->differentiate == NULL) {
    return;
  }
  /* A status of its own, so that the function cannot replace a failure that has stuck. */
  tfp_status own = {0};
  call->view.struct_size = TFP_BACKWARD_SIZE;
  call->view.data = table->data;
  call->view.status = &own;
  tfp_code code = table->differentiate(&call->view);
  call->view.status = NULL;
  if (code != TFP_OK) {
    builder_fail(builder, code, "%s",
                 own.code != TFP_OK ? status_message(&own) : "it gave no reason");
  }
  status_clear(&own);
}

static struct builder *builder_of(tfp_backward *call) {
  return gradient_call_of(call)->builder;
}

/* Shows the builder's failure to the gradient function. */
static void *reported(tfp_backward *call, void *result) {
  if (builder_failed(builder_of(call))) {
    status_copy(call->status, builder_of(call)->status);
    return NULL;
  }
  return result;
}

static const tfp_tensor *describe(const tfp_term *term) {
  static const tfp_tensor nothing = {
      .struct_size = TFP_TENSOR_SIZE, .rank = TFP_UNKNOWN_SIZE, .count = TFP_UNKNOWN_SIZE};
  return term == NULL ? &nothing : &term->known.view;
}

static const tfp_tensor *content(const tfp_term *term) {
  return term == NULL ? NULL : term_content((tfp_term *)term);
}

static const int64_t *ints(tfp_backward *call, tfp_term *term) {
  struct builder *builder = builder_of(call);
  tfp_dtype dtype = describe(term)->dtype;
  struct tensor value = {0};
  int64_t *widened = NULL;
  if ((dtype == TFP_INT32 || dtype == TFP_INT64) && builder->class->peek(builder, term, &value)) {
    widened = builder_allocate(builder, (size_t)value.view.count, sizeof *widened);
  }
  for (int64_t i = 0; widened != NULL && i < value.view.count; i++) {
    widened[i] = dtype == TFP_INT32 ? ((const int32_t *)value.view.data)[i]
                                    : ((const int64_t *)value.view.data)[i];
  }
  tensor_clear(&value);
  return reported(call, widened);
}

static void *allocate(tfp_backward *call, uint64_t size) {
  return reported(call, builder_allocate(builder_of(call), 1, size < SIZE_MAX ? size : SIZE_MAX));
}

static tfp_term *constant(tfp_backward *call, tfp_dtype dtype, int32_t rank, const int64_t *dims,
                          const void *elements) {
  return reported(call,
                  builder_numbers(builder_of(call), dtype, (tfp_shape){rank, dims}, elements));
}

static tfp_term *const *add_op(tfp_backward *call, const tfp_term_request *given) {
  tfp_term_request request;
  tables_copy_sized(&request, sizeof request, given);
  if (request.op == NULL || request.input_count < 0) {
    return reported(call, builder_fail(builder_of(call), TFP_INTERNAL,
                                       "a request has no op, or a negative input_count"));
  }
  tfp_term *first = request.input_count > 0 ? request.inputs[0] : NULL;
  if ((request.flags & TFP_TERM_SPENDS_FIRST) != 0 && first != NULL) {
    first->is_spent = first->is_computed && first->references == 1;
  }
  const tfp_attrs *origin = (request.flags & TFP_TERM_INHERITS_ATTRS) != 0 ? call->attrs : NULL;
  return reported(call, builder_add(builder_of(call), &request, origin));
}

static tfp_term *zeros(tfp_backward *call, tfp_term *like) {
  struct builder *builder = builder_of(call);
  return reported(call, like == NULL ? builder_fail(builder, TFP_INTERNAL, "`zeros` was given NULL")
                                     : algebra_zeros(builder, like, TFP_NO_TYPE));
}

static tfp_term *rows(tfp_backward *call, tfp_term *indices, tfp_term *values, tfp_term *like) {
  struct builder *builder = builder_of(call);
  const tfp_tensor *places = describe(indices);
  values = algebra_dense(builder, values);
  if (values == NULL || like == NULL || places->dtype != TFP_INT64 || places->rank == 0 ||
      places->rank > 1) {
    return reported(call, builder_fail(builder, TFP_INTERNAL,
                                       "`rows` takes an int64 vector, values and a forward input"));
  }
  return reported(call, builder_adopt(builder, term_of_rows((struct rows){indices, values, like})));
}

const tfp_gradient_services gradient_services = {
    .struct_size = TFP_GRADIENT_SERVICES_SIZE,
    .describe = describe,
    .content = content,
    .ints = ints,
    .allocate = allocate,
    .constant = constant,
    .add_op = add_op,
    .zeros = zeros,
    .rows = rows,
};
