#include "autodiff/eager_builder.h"

#include "autodiff/algebra.h"
#include "autodiff/backward.h"
#include "autodiff/recording.h"
#include "autodiff/transfers.h"
#include "eager/token.h"
#include "eager/wrapper.h"
#include "tensor/stream.h"
#include "tensor/string.h"

#include <stdlib.h>
#include <string.h>

/* Puts a plain value on every component of a wrapper. */
#define SPREAD_OP "_EagerConst"

static struct eager_builder *eager_of(struct builder *builder) {
  return (struct eager_builder *)builder;
}

/* Takes over the reference. */
static tfp_term *adopt_handle(struct builder *builder, tfp_handle *handle) {
  tfp_term *term = handle == NULL ? NULL : term_of_handle(handle, true);
  handle_unref(handle);
  return builder_adopt(builder, term);
}

tfp_term **eager_terms(struct builder *builder, tfp_handle *const *handles, int32_t count) {
  tfp_term **terms = builder_allocate(builder, (size_t)count + 1, sizeof *terms);
  for (int32_t i = 0; terms != NULL && i < count; i++) {
    terms[i] = handles[i] == NULL ? NULL : adopt_handle(builder, handle_ref(handles[i]));
  }
  return builder_failed(builder) ? NULL : terms;
}

tfp_code eager_handles(struct builder *builder, tfp_term *const *terms, int32_t count,
                       tfp_handle **handles) {
  for (int32_t i = 0; i < count; i++) {
    const tfp_term *dense = builder_failed(builder) ? NULL : algebra_dense(builder, terms[i]);
    handles[i] = dense == NULL ? NULL : handle_ref(dense->handle);
  }
  if (builder_failed(builder)) {
    handles_unref(handles, count);
  }
  return builder->status->code;
}

tfp_wrapper_device *eager_wrapper_of(tfp_term *const *terms, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    if (terms[i]->handle->target.wrapper != NULL) {
      return terms[i]->handle->target.wrapper;
    }
  }
  return NULL;
}

static bool packs(tfp_wrapper_device *wrapper) {
  return target_component_count((struct target){.wrapper = wrapper}) > 0;
}

static void add_attrs(struct op *op, const tfp_attrs *attrs) {
  for (int32_t i = 0; i < attrs->count; i++) {
    if (attr_goes_with_copies(attrs->items[i]->view.name)) {
      recipe_add_attr(op_recipe(op), attrs->items[i]);
    }
  }
}

static tfp_code start_op(struct builder *builder, const char *name, struct target target,
                         struct op **op) {
  const struct eager_builder *eager = eager_of(builder);
  TRY(op_create(eager->context, name, op, builder->status));
  (*op)->cancellation = token_ref(eager->cancellation);
  return op_prefer(*op, target, builder->status);
}

static tfp_term *spread(struct builder *builder, tfp_term *term, tfp_wrapper_device *wrapper) {
  struct op *op = NULL;
  tfp_handle *result = NULL;
  if (!builder_failed(builder) &&
      start_op(builder, SPREAD_OP, (struct target){.wrapper = wrapper}, &op) == TFP_OK &&
      op_add_input(op, term->handle, builder->status) == TFP_OK) {
    recording_execute(op, &result, &(int32_t){1}, builder->status);
  }
  op_destroy(op);
  return adopt_handle(builder, result);
}

/* What follows from plain values is the same on all components, so it is computed once. But each
 * component draws its own random numbers, and takes part in a collective. */
static struct target place_op(const struct builder *builder, const struct op_use *use,
                              tfp_term *const *inputs) {
  tfp_wrapper_device *wrapper = eager_wrapper_of(inputs, use->input_count);
  if (wrapper != NULL) {
    return (struct target){.wrapper = wrapper};
  }
  bool has_state = (use->def->flags & TFP_OP_STATEFUL) != 0;
  for (int32_t i = 0; i < use->input_count; i++) {
    has_state &= term_dtype(inputs[i]) != TFP_RESOURCE;
  }
  return has_state ? builder->target : (struct target){builder->target.device};
}

static bool peek(struct builder *builder, const tfp_term *term, struct tensor *value);

typedef ARRAY_OF(tfp_bytes) string_array;

static void collect_strings(struct builder *builder, const tfp_term *term, string_array *strings) {
  struct tensor value = {0};
  bool is_known = term_dtype(term) == TFP_STRING && peek(builder, term, &value);
  for (int64_t i = 0; is_known && i < value.view.count; i++) {
    tfp_bytes string = string_view((const tfp_string *)value.view.data + i);
    char *copy = builder_allocate(builder, string.size + 1, 1);
    if (copy == NULL ||
        !ARRAY_PUSH(strings, (tfp_bytes){memcpy(copy, string.data, string.size), string.size})) {
      builder_fail(builder, TFP_RESOURCE_EXHAUSTED, "out of memory");
    }
  }
  tensor_clear(&value);
}

/* An eager op is trusted unless it says otherwise. */
static tfp_code confine(struct builder *builder, struct op *op) {
  const struct eager_builder *eager = eager_of(builder);
  string_array strings = {0};
  for (size_t i = 0; i < COUNT_OF(eager->folders.names); i++) {
    const char *folder = eager->folders.names[i];
    if (!ARRAY_PUSH(&strings, bytes_of(folder != NULL ? folder : ""))) {
      builder_fail(builder, TFP_RESOURCE_EXHAUSTED, "out of memory");
    }
  }
  for (int32_t i = 0; i < eager->argument_count; i++) {
    collect_strings(builder, eager->arguments[i], &strings);
  }
  const struct attr attr = {{.name = CONFINED_ATTR,
                             .kind = TFP_ATTR_STRING,
                             .is_list = true,
                             .count = (int32_t)strings.count,
                             .strings = strings.items}};
  recipe_add_attr(op_recipe(op), &attr);
  free(strings.items);
  return builder->status->code;
}

static tfp_code fill_op(struct builder *builder, const struct op_use *use, tfp_term *const *inputs,
                        struct op **op) {
  struct target target = place_op(builder, use, inputs);
  TRY(start_op(builder, use->def->name, target, op));
  add_attrs(*op, use->attrs);
  if (!use->is_trusted && (use->def->flags & TFP_OP_USES_FILES) != 0) {
    TRY(confine(builder, *op));
  }
  for (int32_t i = 0; i < use->input_count; i++) {
    tfp_term *input = inputs[i];
    if (input->handle->target.wrapper != target.wrapper && packs(target.wrapper)) {
      input = spread(builder, input, target.wrapper);
    }
    TRY(input == NULL ? builder->status->code : op_add_input(*op, input->handle, builder->status));
  }
  for (int32_t i = 0; i < use->input_count; i++) {
    if (inputs[i]->is_spent) {
      handles_unref(&inputs[i]->handle, 1);
    }
  }
  return TFP_OK;
}

static tfp_code add(struct builder *builder, const struct op_use *use, tfp_term *const *inputs,
                    tfp_term **outputs) {
  int32_t count = use->output_count;
  struct op *op = NULL;
  tfp_handle **handles = builder_allocate(builder, (size_t)count, sizeof *handles);
  if (handles != NULL && fill_op(builder, use, inputs, &op) == TFP_OK &&
      recording_execute(op, handles, &count, builder->status) == TFP_OK) {
    for (int32_t i = 0; i < count && !builder_failed(builder); i++) {
      handle_wait(handles[i], builder->status);
    }
    for (int32_t i = 0; i < count && !builder_failed(builder); i++) {
      outputs[i] = term_of_handle(handles[i], true);
      if (outputs[i] != NULL) {
        outputs[i]->is_computed = true;
      }
    }
    handles_unref(handles, count);
  }
  op_destroy(op);
  return builder->status->code;
}

static tfp_code constant(struct builder *builder, const struct tensor *value, tfp_term **made) {
  tfp_handle *handle = NULL;
  TRY(handle_from_tensor(value, eager_of(builder)->context->host, &handle, builder->status));
  *made = term_of_handle(handle, true);
  handle_unref(handle);
  return TFP_OK;
}

static bool are_equal(const struct tensor *a, const struct tensor *b) {
  return dtype_is_plain(a->view.dtype) && shape_equal(shape_of(&a->view), shape_of(&b->view)) &&
         (a->view.count == 0 || memcmp(a->view.data, b->view.data, tensor_bytes(a)) == 0);
}

static bool read_handle(tfp_handle *handle, struct tensor *value, tfp_status *status);

static bool read_components(tfp_handle *packed, int32_t count, struct tensor *value,
                            tfp_status *status) {
  tfp_handle **components = calloc((size_t)count, sizeof *components);
  if (components == NULL) {
    status_no_memory(status);
    return false;
  }
  bool agree = target_unpack(packed->target, packed, components, count, status) == TFP_OK &&
               read_handle(components[0], value, status);
  for (int32_t i = 1; agree && i < count; i++) {
    struct tensor other = {0};
    agree = read_handle(components[i], &other, status) && are_equal(value, &other);
    tensor_clear(&other);
  }
  handles_unref(components, count);
  free(components);
  return agree;
}

/* False with no failure if the handle's components differ. */
static bool read_handle(tfp_handle *handle, struct tensor *value, tfp_status *status) {
  int32_t count = target_component_count(handle->target);
  if (count > 0) {
    return read_components(handle, count, value, status);
  }
  tfp_handle *on_host = NULL;
  bool is_read = handle_to_host(handle, &on_host, status) == TFP_OK &&
                 tensor_keep(value, &on_host->tensor, status) == TFP_OK;
  handle_unref(on_host);
  return is_read;
}

static bool peek(struct builder *builder, const tfp_term *term, struct tensor *value) {
  if (builder_failed(builder) || term->handle == NULL) {
    return false;
  }
  struct tape *hidden = recording_hide();
  bool is_read = read_handle(term->handle, value, builder->status);
  recording_restore(hidden);
  return is_read;
}

tfp_term **eager_unpack(struct builder *builder, tfp_term *packed) {
  int32_t count = target_component_count(packed->handle->target);
  tfp_handle **handles = builder_allocate(builder, (size_t)count, sizeof *handles);
  if (handles == NULL ||
      transfer_unpack(packed->handle, handles, count, builder->status) != TFP_OK) {
    return NULL;
  }
  tfp_term **components = eager_terms(builder, handles, count);
  handles_unref(handles, count);
  return components;
}

static tfp_term *copy_to(struct builder *builder, tfp_term *term, struct target target) {
  tfp_handle *copy = NULL;
  if (!builder_failed(builder)) {
    transfer_copy(term->handle, target, &copy, builder->status);
  }
  return adopt_handle(builder, copy);
}

static tfp_term *bring(struct builder *builder, tfp_term *term, struct target target);

/* A value that went to every component gets the sum of their gradients. */
static tfp_term *gather(struct builder *builder, tfp_term *packed, struct target target) {
  tfp_term **components = eager_unpack(builder, packed);
  tfp_term *sum = NULL;
  for (int32_t i = 0; components != NULL && components[i] != NULL; i++) {
    sum = algebra_sum(builder, sum, bring(builder, components[i], target));
  }
  return sum;
}

static tfp_term *bring(struct builder *builder, tfp_term *term, struct target target) {
  tfp_term *values = term_is_rows(term) ? term->rows.values : term;
  if (values->handle == NULL) {
    return builder_fail(builder, TFP_INTERNAL, "a gradient is a forward value that was not kept");
  }
  struct target from = values->handle->target;
  if (from.wrapper == target.wrapper && (from.device == target.device || term_is_rows(term))) {
    return term;
  }
  term = algebra_dense(builder, term);
  if (term == NULL) {
    return NULL;
  }
  if (packs(from.wrapper)) {
    return gather(builder, term, target);
  }
  if (from.wrapper != NULL) {
    term = copy_to(builder, term, (struct target){eager_of(builder)->context->host});
  }
  return packs(target.wrapper) ? spread(builder, term, target.wrapper)
                               : copy_to(builder, term, target);
}

tfp_code eager_results(struct builder *builder, tfp_term **terms, int32_t count,
                       tfp_handle **handles) {
  tfp_wrapper_device *wrapper = builder->target.wrapper;
  tfp_term **results = builder_allocate(builder, (size_t)count, sizeof *results);
  for (int32_t i = 0; results != NULL && i < count; i++) {
    results[i] = wrapper != NULL && terms[i]->handle->target.wrapper == NULL
                     ? spread(builder, terms[i], wrapper)
                     : builder_apply(builder, "Identity", terms[i]);
  }
  return results == NULL ? builder->status->code : eager_handles(builder, results, count, handles);
}

struct eager_builder eager_builder_make(struct context *context, tfp_status *status) {
  static const struct builder_class class = {add, constant, peek, bring};
  return (struct eager_builder){{&class, status}, context};
}
