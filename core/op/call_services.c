/* tfp_call_services. include/tf_plugin/kernel.h has the contract. */
#include "base/blocks.h"
#include "base/pool.h"
#include "op/call.h"
#include "op/cancellation.h"
#include "tensor/arrays.h"
#include "tensor/stream.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void *allocate(tfp_call *call, uint64_t size) {
  struct arena *arena = call_of(call)->memory;
  bool fits = size <= LARGEST_BLOCK && charge_add(&arena->charge, size);
  void *memory = fits ? arena_aligned(arena, size, BUFFER_ALIGNMENT) : NULL;
  if (memory == NULL) {
    status_format(call->status, TFP_RESOURCE_EXHAUSTED, "cannot allocate %" PRIu64 " bytes", size);
  } else if (call_of(call)->released_inputs != NULL) {
    /* Only `create` has those, and it allocates to pack weights. */
    block_prepare(memory, size);
  }
  return memory;
}

static bool has_elements(tfp_call *view, int32_t input) {
  struct call *call = call_of(view);
  call->consulted_inputs |= input_bit(input);
  struct fact *fact = call_input_fact(view, input);
  if (fact != NULL && !fact->has_value && fact->resolve != NULL &&
      call->value_failure.code == TFP_OK) {
    fact->resolve(fact, &call->value_failure);
  }
  const tfp_tensor *tensor = view->inputs[input];
  return tensor->count == 0 || (fact != NULL ? fact->has_value : tensor_has_elements(tensor));
}

/* A copy in host memory, until the phase ends. */
static const tfp_tensor *download(struct call *call, const struct tensor *tensor) {
  struct tensor *copy = arena_zeroed(&call->temporary, 1, sizeof *copy);
  void *data = arena_aligned(&call->temporary, tensor_bytes(tensor), BUFFER_ALIGNMENT);
  if (copy == NULL || data == NULL) {
    status_no_memory(&call->value_failure);
    return NULL;
  }
  const tfp_tensor *view = &tensor->view;
  copy->view =
      (tfp_tensor){TFP_TENSOR_SIZE, view->dtype, view->rank, view->dims, view->count, .data = data};
  return device_copy(copy, tensor, 0, &call->value_failure) == TFP_OK ? &copy->view : NULL;
}

static const tfp_tensor *input_value(tfp_call *call, int32_t input) {
  const tfp_tensor *tensor = call->inputs[input];
  if (has_elements(call, input)) {
    return tensor->memory == NULL || tensor->count == 0
               ? tensor
               : download(call_of(call), tensor_of(tensor));
  }
  call_of(call)->missed_a_value = true;
  return NULL;
}

static const int64_t *widen(struct call *call, const tfp_tensor *tensor) {
  int64_t *wide = arena_zeroed(&call->temporary, (size_t)tensor->count, sizeof *wide);
  if (wide == NULL) {
    status_no_memory(&call->value_failure);
    return NULL;
  }
  for (int64_t i = 0; i < tensor->count; i++) {
    wide[i] = ((const int32_t *)tensor->data)[i];
  }
  return wide;
}

static const int64_t *input_ints(tfp_call *call, int32_t input) {
  const tfp_tensor *tensor = call->inputs[input];
  if (tensor->dtype != TFP_INT32 && tensor->dtype != TFP_INT64) {
    status_format(&call_of(call)->value_failure, TFP_INVALID_ARGUMENT,
                  "input %d must be int32 or int64, not %s", input, dtype_name(tensor->dtype));
    return NULL;
  }
  tensor = input_value(call, input);
  if (tensor == NULL) {
    const struct fact *fact = call_input_fact(call, input);
    return fact == NULL ? NULL : fact->ints;
  }
  bool wide_already = tensor->dtype == TFP_INT64 && tensor->count > 0;
  return wide_already ? tensor->data : widen(call_of(call), tensor);
}

static tfp_code set_shape(tfp_call *call, int32_t output, int32_t rank, const int64_t *dims) {
  struct tensor *tensor = call_output(call, output);
  return tensor_describe(tensor, tensor->view.dtype, (tfp_shape){rank, dims}, call->status);
}

static tfp_code set_ints(tfp_call *call, int32_t output, const int64_t *values) {
  struct fact *fact = call_output_fact(call, output);
  return fact == NULL ? TFP_OK : fact_set_ints(fact, values, call->status);
}

static const tfp_tensor *input_content(tfp_call *call, int32_t input) {
  const struct fact *fact = call_input_fact(call, input);
  return fact == NULL || fact->content == NULL ? NULL : &fact->content->view;
}

static tfp_code set_content(tfp_call *call, int32_t output, tfp_dtype dtype, int32_t rank,
                            const int64_t *dims) {
  struct fact *fact = call_output_fact(call, output);
  tfp_shape shape = {rank, dims};
  return fact == NULL ? TFP_OK : fact_set_content(fact, dtype, shape, call->status);
}

static void release_input(tfp_call *call, int32_t input) {
  bool *released = call_of(call)->released_inputs;
  if (released != NULL) {
    released[input] = true;
  }
}

static void reserve_scratch(tfp_call *call, uint64_t size) {
  call_of(call)->scratch_size = size;
}

static tfp_code alias_output(tfp_call *call, int32_t output, int32_t input, int64_t first) {
  const tfp_tensor *from = call->inputs[input];
  const tfp_tensor *to = call->outputs[output];
  int64_t element_size = (int64_t)dtype_size(from->dtype);
  int64_t size = to->count * (int64_t)dtype_size(to->dtype);
  first = size == 0 ? 0 : first;
  bool same_kind =
      from->dtype == to->dtype || (dtype_is_plain(from->dtype) && dtype_is_plain(to->dtype));
  if (!same_kind || size < 0 || first < 0 || first > from->count ||
      size > (from->count - first) * element_size) {
    return FAIL(call->status, TFP_INTERNAL, "output %d does not lie within input %d", output,
                input);
  }
  struct output_plan *plan = &call_of(call)->output_plans[output];
  TRY(device_has_arrays(plan->home) ? array_check_view(from, to, call->status) : TFP_OK);
  plan->is_alias = true;
  plan->alias_input = input;
  plan->alias_offset = (size_t)(first * element_size);
  return TFP_OK;
}

static void allow_in_place(tfp_call *call, int32_t output, int32_t input) {
  const struct tensor *from = tensor_of(call->inputs[input]);
  const struct tensor *to = call_output(call, output);
  if (input <= LAST_INPUT_BIT && to->view.count > 0 && tensor_bytes(from) == tensor_bytes(to) &&
      dtype_size(from->view.dtype) == dtype_size(to->view.dtype) &&
      dtype_is_plain(from->view.dtype) && dtype_is_plain(to->view.dtype)) {
    call_of(call)->output_plans[output].in_place_inputs |= UINT64_C(1) << input;
  }
}

/* Later steps were planned for what `infer` said, so a kernel may not depart from it. */
static tfp_code check_output(tfp_call *call, int32_t output, tfp_dtype dtype, tfp_shape shape) {
  const tfp_tensor *expected = call->outputs[output];
  if (dtype != expected->dtype) {
    return FAIL(call->status, TFP_INVALID_ARGUMENT, "output %d should be %s, but is %s", output,
                dtype_name(expected->dtype), dtype_name(dtype));
  }
  if (!shape_compatible(shape, shape_of(expected))) {
    return FAIL(call->status, TFP_INVALID_ARGUMENT, "output %d should have shape %s, but has %s",
                output, shape_text(shape_of(expected)).text, shape_text(shape).text);
  }
  return TFP_OK;
}

static const tfp_tensor *allocate_output(tfp_call *call, int32_t output, int32_t rank,
                                         const int64_t *dims) {
  struct tensor *tensor = call_output(call, output);
  tfp_shape shape = {rank, dims};
  if (check_output(call, output, tensor->view.dtype, shape) != TFP_OK ||
      tensor_describe(tensor, tensor->view.dtype, shape, call->status) != TFP_OK ||
      tensor_allocate_at(tensor, call_of(call)->output_plans[output].home, call->status) !=
          TFP_OK) {
    return NULL;
  }
  return &tensor->view;
}

static tfp_code set_output(tfp_call *call, int32_t output, const tfp_tensor *tensor) {
  TRY(check_output(call, output, tensor->dtype, shape_of(tensor)));
  return tensor_transfer(call_output(call, output), tensor_of(tensor),
                         call_of(call)->output_plans[output].home, call->status);
}

static tfp_code adopt_output(tfp_call *call, int32_t output, void *memory) {
  tfp_device *device = call_of(call)->device;
  struct tensor array = {0};
  tfp_code code = array_adopt(&array, device, memory, call->status);
  if (code == TFP_OK) {
    code = set_output(call, output, &array.view);
  }
  tensor_clear(&array);
  return code;
}

static int32_t input_is_exclusive(tfp_call *call, int32_t input) {
  const bool *last_uses = call_of(call)->last_uses;
  return last_uses != NULL && last_uses[input] &&
         tensor_is_exclusive(tensor_of(call->inputs[input]));
}

static void identify_device(const tfp_call *call, const char **name, int32_t *ordinal,
                            uint64_t *incarnation) {
  const struct call *own = (const struct call *)call;
  const tfp_device *device = environment_identity(own->environment, own->device);
  *name = device->name;
  *ordinal = device->ordinal;
  *incarnation = device->incarnation;
}

static tfp_code shared_object(tfp_call *call, tfp_scope scope, tfp_bytes name,
                              tfp_object_maker make, void *context, tfp_object **object) {
  const struct environment *environment = call_of(call)->environment;
  struct resources *const scopes[] = {[TFP_SCOPE_SESSION] = environment->resources,
                                      [TFP_SCOPE_GRAPH] = environment->plan_resources,
                                      [TFP_SCOPE_RUN] = environment->run_resources};
  if (scope < 0 || scope > TFP_SCOPE_RUN) {
    return FAIL(call->status, TFP_INVALID_ARGUMENT, "there is no scope %d", scope);
  }
  if (scopes[scope] == NULL) {
    return make(context, object, call->status);
  }
  return resources_object(scopes[scope], name, make, context, object, call->status);
}

static const char *node_name(const tfp_call *call) {
  const char *name = ((const struct call *)call)->use->name;
  return name == NULL ? "" : name;
}

const tfp_call_services call_services = {
    .struct_size = TFP_CALL_SERVICES_SIZE,
    .attr = attrs_find,
    .allocate = allocate,
    .input_value = input_value,
    .input_ints = input_ints,
    .set_shape = set_shape,
    .set_ints = set_ints,
    .input_content = input_content,
    .set_content = set_content,
    .release_input = release_input,
    .reserve_scratch = reserve_scratch,
    .alias_output = alias_output,
    .allow_in_place = allow_in_place,
    .allocate_output = allocate_output,
    .set_output = set_output,
    .input_is_exclusive = input_is_exclusive,
    .parallel_for = pool_run,
    .complete = call_complete,
    .subscribe = cancellation_subscribe,
    .unsubscribe = cancellation_unsubscribe,
    .identify_device = identify_device,
    .shared_object = shared_object,
    .node_name = node_name,
    .adopt_output = adopt_output,
    .check_path = paths_check_call,
};
