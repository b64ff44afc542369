/* Runs models on a device and on the CPU, at batches of 1 and 32, compares the results, and prints
 * the median time of a whole run, copies included.
 *
 *   device DEVICE TOLERANCE MODEL...
 *
 * Inputs are made up: the first dimension of any size is the batch, and any other is 16. It fails
 * if a float differs by more than TOLERANCE times the output's largest. */
#include "timing.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <tfplug.h>

enum { MOST_PORTS = 16, MOST_RANK = 8, OTHER_SIZE = 16, WARM_UPS = 2, MOST_RUNS = 2000 };

struct request {
  const tfp_signature *signature;
  TF_Tensor *inputs[MOST_PORTS];
};

static TF_Status *status;

static void require(bool holds, const char *complaint) {
  if (!holds) {
    fprintf(stderr, "%s\n", complaint);
    exit(1);
  }
}

static void require_success(void) {
  require(TF_GetCode(status) == TF_OK, TF_Message(status));
}

/* Integers are 0 or 1, which any table of embeddings and any mask accepts. */
static TF_Tensor *make_up(const tfp_signature_tensor *port, int64_t batch) {
  size_t size = TF_DataTypeSize(port->dtype);
  require(port->rank >= 0 && port->rank <= MOST_RANK && size > 0,
          "an input is no tensor of numbers of known rank");
  int64_t dims[MOST_RANK];
  size_t count = 1;
  for (int32_t axis = 0; axis < port->rank; axis++) {
    dims[axis] = port->dims[axis] >= 0 ? port->dims[axis] : axis == 0 ? batch : OTHER_SIZE;
    count *= (size_t)dims[axis];
  }
  TF_Tensor *tensor = TF_AllocateTensor(port->dtype, dims, port->rank, count * size);
  require(tensor != NULL, "out of memory");
  char *bytes = memset(TF_TensorData(tensor), 0, count * size);
  for (size_t i = 0; i < count; i++) {
    if (port->dtype == TF_FLOAT) {
      ((float *)TF_TensorData(tensor))[i] = (float)drand48();
    } else {
      bytes[i * size] = (char)(drand48() < 0.75);
    }
  }
  return tensor;
}

static void delete_all(TF_Tensor *const *tensors, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    TF_DeleteTensor(tensors[i]);
  }
}

static void run(tfp_model *model, const struct request *request, TF_Tensor **outputs) {
  tfp_model_run(model, NULL, NULL, request->inputs, request->signature->input_count, NULL, outputs,
                request->signature->output_count, status);
  require_success();
}

/* In milliseconds. `outputs` get the last run's, which on a device that records is a replay. */
static double time_runs(tfp_model *model, const struct request *request, TF_Tensor **outputs) {
  static double times[MOST_RUNS];
  run(model, request, outputs);
  double end = seconds_now() + 1;
  size_t count = 0;
  for (; count < MOST_RUNS && (count <= WARM_UPS || seconds_now() < end); count++) {
    delete_all(outputs, request->signature->output_count);
    double start = seconds_now();
    run(model, request, outputs);
    times[count] = (seconds_now() - start) * 1e3;
  }
  return median(times + WARM_UPS, count - WARM_UPS);
}

/* As a part of the largest wanted element. Anything but floats must be equal. */
static double difference(const TF_Tensor *actual, const TF_Tensor *wanted) {
  size_t size = TF_TensorByteSize(wanted);
  if (TF_TensorByteSize(actual) != size) {
    return INFINITY;
  }
  if (TF_TensorType(wanted) != TF_FLOAT) {
    return memcmp(TF_TensorData(actual), TF_TensorData(wanted), size) == 0 ? 0 : INFINITY;
  }
  const float *a = TF_TensorData(actual);
  const float *b = TF_TensorData(wanted);
  double largest = 0;
  double worst = 0;
  for (size_t i = 0; i < size / sizeof(float); i++) {
    if (isfinite(a[i]) && isfinite(b[i])) {
      largest = fmax(largest, fabsf(b[i]));
      worst = fmax(worst, fabsf(a[i] - b[i]));
    } else if (a[i] != b[i] && !(isnan(a[i]) && isnan(b[i]))) {
      return INFINITY;
    }
  }
  return worst == 0 ? 0 : worst / largest;
}

static double compare(const char *name, tfp_model *on_device, tfp_model *on_cpu, int batch) {
  struct request request = {tfp_model_signature(on_cpu, NULL, status)};
  require_success();
  const tfp_signature *signature = request.signature;
  require(signature->input_count <= MOST_PORTS && signature->output_count <= MOST_PORTS,
          "the model has too many inputs or outputs");
  for (int32_t i = 0; i < signature->input_count; i++) {
    request.inputs[i] = make_up(signature->inputs[i], batch);
  }
  TF_Tensor *actual[MOST_PORTS] = {0};
  TF_Tensor *wanted[MOST_PORTS] = {0};
  double device_time = time_runs(on_device, &request, actual);
  double cpu_time = time_runs(on_cpu, &request, wanted);
  double worst = 0;
  for (int32_t i = 0; i < signature->output_count; i++) {
    worst = fmax(worst, difference(actual[i], wanted[i]));
  }
  printf("%5d %10.3f %10.3f %10.1e  %s\n", batch, device_time, cpu_time, worst, name);
  delete_all(actual, signature->output_count);
  delete_all(wanted, signature->output_count);
  delete_all(request.inputs, signature->input_count);
  return worst;
}

static tfp_model *open_on(const char *uri, const char *device) {
  const tfp_model_options options = {sizeof options, .device = device};
  tfp_model *model = tfp_model_open(uri, &options, status);
  require_success();
  return model;
}

int main(int argc, char **argv) {
  require(argc > 3, "usage: device DEVICE TOLERANCE MODEL...");
  status = TF_NewStatus();
  double worst = 0;
  printf("%5s %7s ms %7s ms %10s  %s\n", "batch", argv[1], "CPU:0", "difference", "model");
  for (int i = 3; i < argc; i++) {
    tfp_model *on_device = open_on(argv[i], argv[1]);
    tfp_model *on_cpu = open_on(argv[i], "CPU:0");
    worst = fmax(worst, compare(argv[i], on_device, on_cpu, 1));
    worst = fmax(worst, compare(argv[i], on_device, on_cpu, 32));
    tfp_model_close(on_device);
    tfp_model_close(on_cpu);
  }
  require(worst <= strtod(argv[2], NULL),
          "the device and the CPU differ by more than the tolerance");
  return 0;
}
