#include "network.h"

#include "digits.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tfplug_tape.h>

enum { NARROW = 32, WIDE = 64, FEATURES = PIXELS / 4 * WIDE };

static const struct {
  const char *name;
  int rank;
  int64_t dims[4];
} weights[WEIGHTS] = {
    {"first/filter", 4, {3, 3, 1, NARROW}},     {"first/bias", 1, {NARROW}},
    {"second/filter", 4, {3, 3, NARROW, WIDE}}, {"second/bias", 1, {WIDE}},
    {"dense/matrix", 2, {FEATURES, CLASSES}},   {"dense/bias", 1, {CLASSES}},
};

static const float learning_rate = 0.003F;
static const float mean_decay = 0.9F;
static const float square_decay = 0.999F;
/* Much less, and Adam would blow the rounding in a tiny gradient up to a whole step. */
static const float epsilon = 1e-4F;

handle variable_read(const struct variable *variable) {
  TFE_Op *read = op("ReadVariableOp");
  TFE_OpSetAttrType(read, "dtype", TF_FLOAT);
  return RUN(read, variable->resource);
}

void variable_assign(const struct variable *variable, handle value) {
  RUN(op("AssignVariableOp"), variable->resource, replicate(value));
}

/* He's initialisation. A bias of 0 would put blank pixels right on the ReLU's kink, where rounding
 * decides the gradient. */
static void initialize(TF_Tensor *tensor, unsigned short seed[3]) {
  bool is_bias = TF_NumDims(tensor) == 1;
  int64_t count = TF_TensorElementCount(tensor);
  double inputs = (double)count / (double)TF_Dim(tensor, TF_NumDims(tensor) - 1);
  for (int64_t i = 0; i < count; i++) {
    ((float *)TF_TensorData(tensor))[i] =
        is_bias ? 0.01F : (float)((2 * erand48(seed) - 1) * sqrt(6 / inputs));
  }
}

void network_create(struct network *network) {
  static const char *const suffixes[] = {"", "/mean", "/square"};
  unsigned short seed[3] = {1, 2, 3};
  network->step = 0;
  for (int i = 0; i < VARIABLES; i++) {
    struct variable *variable = &network->variables[i];
    snprintf(variable->name, sizeof variable->name, "%s%s", weights[i / 3].name, suffixes[i % 3]);
    variable->rank = weights[i / 3].rank;
    variable->dims = weights[i / 3].dims;
    TFE_Op *create = op("VarHandleOp");
    TFE_OpSetAttrType(create, "dtype", TF_FLOAT);
    TFE_OpSetAttrString(create, "shared_name", variable->name, strlen(variable->name));
    TFE_OpSetAttrShape(create, "shape", variable->dims, variable->rank, status);
    variable->resource = RUN(create, NULL);
    TF_Tensor *value = new_tensor(TF_FLOAT, variable->rank, variable->dims);
    if (i % 3 == 0) {
      initialize(value, seed);
    }
    int earlier = mark();
    variable_assign(variable, on_host(value));
    release_since(earlier);
  }
}

static const struct variable *weight(const struct network *network, int index) {
  return &network->variables[(size_t)index * 3];
}

static TFE_Op *window_op(const char *name, int64_t stride) {
  TFE_Op *window = op(name);
  TFE_OpSetAttrIntList(window, "strides", (int64_t[]){1, stride, stride, 1}, 4);
  TFE_OpSetAttrString(window, "padding", "SAME", strlen("SAME"));
  return window;
}

static handle layer(const struct network *network, int index, TFE_Op *product, handle x) {
  x = RUN(product, x, variable_read(weight(network, 2 * index)));
  return RUN(op("BiasAdd"), x, variable_read(weight(network, 2 * index + 1)));
}

static handle logits(const struct network *network, handle x) {
  x = RUN(op("Relu"), layer(network, 0, window_op("Conv2D", 1), x));
  x = RUN(op("Relu"), layer(network, 1, window_op("Conv2D", 1), x));
  TFE_Op *pool = window_op("MaxPool", 2);
  TFE_OpSetAttrIntList(pool, "ksize", (int64_t[]){1, 2, 2, 1}, 4);
  x = RUN(op("Reshape"), RUN(pool, x), int_vector(2, (int32_t[]){-1, FEATURES}));
  return layer(network, 2, op("MatMul"), x);
}

handle network_classify(const struct network *network, handle images) {
  TF_Tensor *axis = new_tensor(TF_INT32, 0, NULL);
  *(int32_t *)TF_TensorData(axis) = 1;
  TFE_Op *best = op("ArgMax");
  TFE_OpSetAttrType(best, "output_type", TF_INT32);
  return RUN(best, logits(network, images), replicate(on_host(axis)));
}

/* Fills `results` with this worker's gradient for each weight, and then its loss. */
static void differentiate(const struct network *network, handle images, handle labels,
                          handle results[WEIGHTS + 1]) {
  tfp_tape *tape = tfp_tape_new(context, 0, status);
  check();
  handle sources[WEIGHTS];
  for (int i = 0; i < WEIGHTS; i++) {
    sources[i] = weight(network, i)->resource;
    tfp_tape_watch(tape, sources[i], status);
    check();
  }
  int earlier = mark();
  handle losses = RUN(op("SparseSoftmaxCrossEntropyWithLogits"), logits(network, images), labels);
  handle mean = RUN(op("Mean"), losses, int_vector(1, (int32_t[]){0}));
  results[WEIGHTS] = TFE_TensorHandleCopySharingTensor(mean, status);
  check();
  tfp_tape_gradient(tape, &mean, 1, NULL, sources, WEIGHTS, results, status);
  check();
  tfp_tape_delete(tape);
  release_since(earlier);
}

handle network_train(struct network *network, handle images, handle labels) {
  handle results[WEIGHTS + 1];
  differentiate(network, images, labels, results);
  const tfp_all_reduce_options options = {sizeof options, .mean = 1};
  tfp_all_reduce(context, results, WEIGHTS + 1, &options, status);
  check();

  network->step++;
  handle mean_power = scalar(powf(mean_decay, (float)network->step));
  handle square_power = scalar(powf(square_decay, (float)network->step));
  handle constants[] = {scalar(learning_rate), scalar(mean_decay), scalar(square_decay),
                        scalar(epsilon)};
  for (int i = 0; i < WEIGHTS; i++) {
    const struct variable *slots = weight(network, i);
    RUN(op("ResourceApplyAdam"), slots[0].resource, slots[1].resource, slots[2].resource,
        mean_power, square_power, constants[0], constants[1], constants[2], constants[3],
        temporary(results[i]));
  }
  return temporary(results[WEIGHTS]);
}
