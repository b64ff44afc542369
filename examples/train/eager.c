#include "eager.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TEMPORARIES = 1024, MOST_OUTPUTS = 2 };

TF_Status *status;
TFE_Context *context;
int component_count;

static const char *device;
static bool has_components;
static handle temporaries[MOST_TEMPORARIES];
static int temporary_count;

void fail(const char *format, ...) {
  char message[2000];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fprintf(stderr, "train: %s\n", message);
  exit(1);
}

void check(void) {
  if (TF_GetCode(status) != TF_OK) {
    fail("%s", TF_Message(status));
  }
}

void eager_open(const char *device_name, int threads) {
  /* A ConfigProto with intra_op_parallelism_threads. */
  const unsigned char config[] = {0x10, (unsigned char)threads};
  status = TF_NewStatus();
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_ContextOptionsSetConfig(options, config, sizeof config, status);
  check();
  context = TFE_NewContext(options, status);
  TFE_DeleteContextOptions(options);
  check();
  device = device_name;
  component_count = tfp_component_count(context, device, status);
  check();
  if (component_count > MOST_COMPONENTS) {
    fail("%s has more than %d components", device, MOST_COMPONENTS);
  }
  has_components = component_count > 0;
  component_count = has_components ? component_count : 1;
}

void eager_close(void) {
  release_since(0);
  TFE_DeleteContext(context);
  TF_DeleteStatus(status);
}

int mark(void) {
  return temporary_count;
}

void release_since(int earlier) {
  while (temporary_count > earlier) {
    TFE_DeleteTensorHandle(temporaries[--temporary_count]);
  }
}

handle temporary(handle value) {
  check();
  if (temporary_count == MOST_TEMPORARIES) {
    fail("more than %d handles are in use", MOST_TEMPORARIES);
  }
  temporaries[temporary_count++] = value;
  return value;
}

static TFE_Op *op_on(const char *name, const char *place) {
  TFE_Op *operation = TFE_NewOp(context, name, status);
  check();
  TFE_OpSetDevice(operation, place, status);
  check();
  return operation;
}

TFE_Op *op(const char *name) {
  return op_on(name, device);
}

TFE_Op *host_op(const char *name) {
  return op_on(name, "CPU:0");
}

handle run(TFE_Op *operation, const handle *inputs) {
  for (; *inputs != NULL; inputs++) {
    TFE_OpAddInput(operation, *inputs, status);
    check();
  }
  handle outputs[MOST_OUTPUTS] = {NULL};
  int count = MOST_OUTPUTS;
  TFE_Execute(operation, outputs, &count, status);
  TFE_DeleteOp(operation);
  check();
  for (int i = 0; i < count; i++) {
    temporary(outputs[i]);
  }
  return outputs[0];
}

TF_Tensor *new_tensor(TF_DataType type, int rank, const int64_t *dims) {
  size_t size = type == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(type);
  for (int i = 0; i < rank; i++) {
    size *= (size_t)dims[i];
  }
  TF_Tensor *tensor = TF_AllocateTensor(type, dims, rank, size);
  if (tensor == NULL) {
    fail("out of memory");
  }
  memset(TF_TensorData(tensor), 0, size);
  return tensor;
}

handle on_host(TF_Tensor *tensor) {
  handle value = temporary(TFE_NewTensorHandle(tensor, status));
  TF_DeleteTensor(tensor);
  return value;
}

handle scatter(TF_Tensor *const *parts) {
  handle values[MOST_COMPONENTS] = {NULL};
  for (int i = 0; i < component_count; i++) {
    values[i] = on_host(parts[i]);
  }
  return has_components ? temporary(tfp_pack(context, device, values, component_count, status))
                        : values[0];
}

handle replicate(handle value) {
  return has_components ? RUN(op("_EagerConst"), value) : value;
}

handle first_component(handle value) {
  if (!has_components) {
    return value;
  }
  handle values[MOST_COMPONENTS] = {NULL};
  tfp_unpack(value, values, component_count, status);
  check();
  for (int i = 1; i < component_count; i++) {
    TFE_DeleteTensorHandle(values[i]);
  }
  return temporary(values[0]);
}

handle scalar(float value) {
  TF_Tensor *tensor = new_tensor(TF_FLOAT, 0, NULL);
  *(float *)TF_TensorData(tensor) = value;
  return replicate(on_host(tensor));
}

handle int_vector(int count, const int32_t *values) {
  TF_Tensor *tensor = new_tensor(TF_INT32, 1, (int64_t[]){count});
  memcpy(TF_TensorData(tensor), values, TF_TensorByteSize(tensor));
  return replicate(on_host(tensor));
}

void read_value(handle value, void *elements, size_t size) {
  TF_Tensor *tensor = TFE_TensorHandleResolve(first_component(value), status);
  check();
  if (TF_TensorByteSize(tensor) != size) {
    fail("a value has %zu bytes instead of %zu", TF_TensorByteSize(tensor), size);
  }
  memcpy(elements, TF_TensorData(tensor), size);
  TF_DeleteTensor(tensor);
}
