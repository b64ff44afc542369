/* The cuda plugin's descriptor: NVIDIA's GPUs, as GPU:N. */
#include "cuda/gpu.h"

enum { MOST_MIB = 1 << 30, PER_MAJOR_VERSION = 1000 };

struct cuda_settings cuda_settings = {.graphs = 1};

static const tfp_option known_options[] = {
    {TFP_OPTION_SIZE, "tf32", "Whether products and convolutions may round their inputs to TF32",
     "no", TFP_OPTION_BOOL},
    {TFP_OPTION_SIZE, "graphs", "Whether a plan is replayed as a CUDA graph", "yes",
     TFP_OPTION_BOOL},
    {TFP_OPTION_SIZE, "memory_limit_mb", "The most memory for tensors on each GPU, in MiB",
     "all of it", TFP_OPTION_INT, .lowest = 1, .highest = MOST_MIB},
};

static const tfp_option *option_at(uint32_t index) {
  return index < COUNT_OF(known_options) ? &known_options[index] : NULL;
}

static const tfp_device_driver *driver_at(uint32_t index) {
  return index == 0 ? &accelerator_driver : NULL;
}

static tfp_code explain_absence(cudaError_t error, tfp_status *status) {
  int version = 0;
  cudaDriverGetVersion(&version);
  cudaGetLastError();
  if (version == 0 || error == cudaErrorStubLibrary) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "this machine has no NVIDIA driver (libcuda.so.1); install one for CUDA %d",
                CUDART_VERSION / PER_MAJOR_VERSION);
  }
  if (error == cudaErrorInsufficientDriver) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "the NVIDIA driver is for CUDA %d; install one for CUDA %d",
                version / PER_MAJOR_VERSION, CUDART_VERSION / PER_MAJOR_VERSION);
  }
  return FAIL(status, TFP_FAILED_PRECONDITION,
              "no GPU can be used: %s; see nvidia-smi and CUDA_VISIBLE_DEVICES",
              cudaGetErrorString(error));
}

static tfp_code probe(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  (void)options;
  host = services;
  int count = 0;
  cudaError_t error = cudaGetDeviceCount(&count);
  if (error != cudaSuccess || count == 0) {
    return explain_absence(error == cudaSuccess ? cudaErrorNoDevice : error, status);
  }
  for (int i = 0; i < count; i++) {
    int has_pools = 0;
    TRY(CUDA(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, i), status));
    if (!has_pools) {
      return FAIL(status, TFP_FAILED_PRECONDITION,
                  "GPU %d has no stream-ordered memory; hide it with CUDA_VISIBLE_DEVICES", i);
    }
  }
  return TFP_OK;
}

static tfp_code init(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  host = services;
  TRY(host->option_bool(options, "tf32", &cuda_settings.tf32, status));
  TRY(host->option_bool(options, "graphs", &cuda_settings.graphs, status));
  return host->option_int(options, "memory_limit_mb", 1, MOST_MIB, &cuda_settings.memory_mib,
                          status);
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      BUNDLED_PLUGIN("cuda"),
      .probe = probe,
      .init = init,
      .kernel_at = accelerator_kernel_at,
      .fusion_at = accelerator_fusion_at,
      .driver_at = driver_at,
      .option_at = option_at,
  };
  return &descriptor;
}
