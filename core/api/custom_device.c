/* TFE_CustomDevice, as an adapter onto the table of a wrapper device. */
#include "api/eager.h"
#include "eager/token.h"
#include "eager/wrapper_setup.h"

#include <stdio.h>
#include <stdlib.h>

struct custom_device {
  TFE_CustomDevice slots;
  void *info;
  TFE_Context *context;
};

struct custom_payload {
  void *data;
  TFE_CustomDeviceTensorHandle methods;
  /* The rank and then the dimensions, once something has needed them all. */
  _Atomic(int64_t *) shape;
};

void *api_custom_data(const tfp_handle *handle) {
  return ((const struct custom_payload *)handle->payload)->data;
}

const TFE_CustomDeviceTensorHandle *api_custom_methods(const tfp_handle *handle) {
  return &((const struct custom_payload *)handle->payload)->methods;
}

static void destroy(void *state) {
  struct custom_device *device = state;
  device->slots.delete_device(device->info);
  free(device);
}

/* The client's own kind of op, with the attributes that the inputs implied spelled out. */
static tfp_code rebuild_op(const struct operation *operation, struct op *op, tfp_status *status) {
  const tfp_operation *view = &operation->view;
  TRY(op_set_device(op, operation->wish, status));
  recipe_add_attrs(op_recipe(op), view->attrs);
  op->cancellation = token_ref(view->cancellation);
  const struct op_def *def = operation->form->use.def;
  tfp_handle *const *inputs = view->inputs;
  for (int32_t i = 0; i < def->input_count; i++) {
    int32_t length = arg_length(&def->inputs[i], view->attrs);
    TRY(op_add_inputs(op, inputs, length, arg_is_list(&def->inputs[i]), status));
    inputs += length;
  }
  return TFP_OK;
}

static tfp_code execute(void *state, const tfp_operation *view, tfp_handle **outputs,
                        tfp_status *status) {
  const struct custom_device *device = state;
  struct op *op = NULL;
  TRY(op_create(api_context(device->context), view->name, &op, status));
  int count = view->output_count;
  if (rebuild_op((const struct operation *)view, op, status) == TFP_OK) {
    device->slots.execute((const TFE_Op *)op, &count, (TFE_TensorHandle **)outputs,
                          (TF_Status *)status, device->info);
  }
  op_destroy(op);
  return status->code;
}

static tfp_code take_result(TFE_TensorHandle *made, tfp_handle **result, const tfp_status *status) {
  *result = api_handle(made);
  return status->code;
}

static tfp_code copy_on(void *state, tfp_handle *handle, tfp_handle **copy, tfp_status *status) {
  const struct custom_device *device = state;
  return take_result(device->slots.copy_tensor_to_device(device->context, client_handle(handle),
                                                         (TF_Status *)status, device->info),
                     copy, status);
}

static tfp_code copy_off(void *state, tfp_handle *handle, const char *target, tfp_handle **copy,
                         tfp_status *status) {
  const struct custom_device *device = state;
  return take_result(device->slots.copy_tensor_from_device(device->context, client_handle(handle),
                                                           target, (TF_Status *)status,
                                                           device->info),
                     copy, status);
}

static tfp_code pack(void *state, tfp_handle *const *components, int32_t count, tfp_handle **packed,
                     tfp_status *status) {
  const struct custom_device *device = state;
  if (device->slots.pack == NULL) {
    return FAIL(status, TFP_UNIMPLEMENTED, "the custom device has no pack function");
  }
  return take_result(device->slots.pack(device->context, (TFE_TensorHandle **)components, count,
                                        (TF_Status *)status, device->info),
                     packed, status);
}

static void decide_pin(void *state, const struct op *op, bool *pins) {
  const struct custom_device *device = state;
  if (device->slots.shall_pin_to_this_device != NULL) {
    tfp_status status = {0};
    bool answer = device->slots.shall_pin_to_this_device((const TFE_Op *)op, (TF_Status *)&status);
    *pins = status.code == TFP_OK ? answer : *pins;
    status_clear(&status);
  }
}

static void release(void *payload) {
  struct custom_payload *own = payload;
  own->methods.deallocator(own->data);
  free(own->shape);
  free(own);
}

static tfp_code ask_shape(struct custom_payload *payload, tfp_status *status) {
  int rank = payload->methods.num_dims(payload->data, (TF_Status *)status);
  TRY(status->code);
  if (rank < 0 || rank > TFP_MAX_RANK) {
    return FAIL(status, TFP_INTERNAL, "a custom device gave its handle the rank %d", rank);
  }
  int64_t *numbers = calloc((size_t)rank + 1, sizeof *numbers);
  if (numbers == NULL) {
    return status_no_memory(status);
  }
  numbers[0] = rank;
  for (int i = 0; status->code == TFP_OK && i < rank; i++) {
    numbers[i + 1] = payload->methods.dim(payload->data, i, (TF_Status *)status);
  }
  int64_t *none = NULL;
  if (status->code != TFP_OK || !atomic_compare_exchange_strong(&payload->shape, &none, numbers)) {
    free(numbers);
  }
  return status->code;
}

static tfp_code shape_of_payload(void *payload, tfp_shape *shape, tfp_status *status) {
  struct custom_payload *own = payload;
  if (own->shape == NULL) {
    TRY(ask_shape(own, status));
  }
  const int64_t *numbers = own->shape;
  *shape = (tfp_shape){(int32_t)numbers[0], numbers + 1};
  return TFP_OK;
}

static tfp_code summarize(void *payload, char *text, uint64_t capacity, tfp_status *status) {
  const struct custom_payload *own = payload;
  if (own->methods.summarize == NULL) {
    return FAIL(status, TFP_UNIMPLEMENTED, "the custom device has no summarize function");
  }
  TF_Buffer *summary = own->methods.summarize(own->data, (TF_Status *)status);
  tfp_bytes bytes = api_bytes(summary);
  (void)snprintf(text, capacity, "%.*s", (int)(bytes.size < INT_MAX ? bytes.size : INT_MAX),
                 bytes.data);
  TF_DeleteBuffer(summary);
  return status->code;
}

static const tfp_wrapper adapter = {
    .struct_size = TFP_WRAPPER_SIZE,
    .destroy = destroy,
    .execute = execute,
    .copy_on = copy_on,
    .copy_off = copy_off,
    .pack = pack,
    .release = release,
    .shape = shape_of_payload,
    .summarize = summarize,
};

static const struct custom_hooks hooks = {decide_pin};

static tfp_code register_device(struct custom_device device, const char *name, tfp_status *status) {
  if (device.slots.copy_tensor_to_device == NULL || device.slots.copy_tensor_from_device == NULL ||
      device.slots.execute == NULL || device.slots.delete_device == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "a custom device needs both copy functions, execute and delete_device");
  }
  struct custom_device *state = malloc(sizeof *state);
  if (state == NULL) {
    return status_no_memory(status);
  }
  *state = device;
  tfp_code code =
      wrapper_add_custom(api_context(device.context), name, &adapter, &hooks, state, status);
  if (code != TFP_OK) {
    free(state);
  }
  return code;
}

void TFE_RegisterCustomDevice(TFE_Context *context, TFE_CustomDevice device,
                              const char *device_name, void *device_info, TF_Status *status) {
  bool registered = api_enter(context, "context", status) == TFP_OK &&
                    register_device((struct custom_device){device, device_info, context},
                                    device_name, own_status(status)) == TFP_OK;
  if (!registered && device.delete_device != NULL) {
    device.delete_device(device_info);
  }
}

/* NULL unless it is the full name of one. */
static tfp_wrapper_device *wrapper_named(TFE_Context *context, const char *name) {
  tfp_wrapper_device *wrapper = api_context(context)->wrappers;
  while (wrapper != NULL && strcmp(wrapper->name, name) != 0) {
    wrapper = wrapper->next;
  }
  return wrapper;
}

bool TFE_IsCustomDevice(TFE_Context *context, const char *device_name) {
  return wrapper_named(context, device_name) != NULL;
}

static tfp_code new_payload(const tfp_wrapper_device *wrapper, const char *name,
                            struct custom_payload **payload, tfp_status *status) {
  if (wrapper == NULL || wrapper->custom == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "'%s' is not the full name of a custom device; register it first", name);
  }
  *payload = calloc(1, sizeof **payload);
  return *payload == NULL ? status_no_memory(status) : TFP_OK;
}

TFE_TensorHandle *TFE_NewCustomDeviceTensorHandle(TFE_Context *context, const char *device_name,
                                                  TF_DataType type, void *data,
                                                  TFE_CustomDeviceTensorHandle methods,
                                                  TF_Status *status) {
  tfp_wrapper_device *wrapper = wrapper_named(context, device_name);
  struct custom_payload *payload = NULL;
  if (new_payload(wrapper, device_name, &payload, api_status(status)) != TFP_OK) {
    methods.deallocator(data);
    return NULL;
  }
  payload->data = data;
  payload->methods = methods;
  tfp_handle *handle = NULL;
  handle_wrap(wrapper, type, payload, &handle, own_status(status));
  return client_handle(handle);
}
