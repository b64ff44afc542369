/* What the parts of the opencl plugin share. */
#ifndef PLUGINS_OPENCL_OPENCL_H
#define PLUGINS_OPENCL_OPENCL_H

#include "sdk/accelerator/launch.h"
#include "sdk/accelerator/memory.h"

#include <CL/cl.h>
#include <pthread.h>

enum { MOST_DEVICES = 64, TEXT_SIZE = 256 };

/* Fixed by `init`. */
struct settings {
  cl_device_id ids[MOST_DEVICES];
  int32_t count;
  uint64_t memory_limit; /* 0 for all of a device's */
  char *cache;           /* a folder, or NULL */
};
extern struct settings settings;

struct stream {
  cl_command_queue queue;
  cl_mem fault;
  bool may_have_fault; /* guarded by the device's `launching` */
};

struct device {
  cl_device_id id;
  cl_context context;
  char description[3 * TEXT_SIZE];
  uint64_t largest_buffer;
  struct memory_pool *pool;
  struct staging *staging;
  struct stream *own_stream; /* for calls that bring none */
  /* Guards `kernels`, and each kernel's arguments until it is queued. */
  pthread_mutex_t launching;
  cl_kernel kernels[ENTRY_COUNT];
};

/* TFP_OK for CL_SUCCESS. `what` completes "cannot ...". */
tfp_code check_cl(cl_int result, const char *what, tfp_status *status);

/* UNAVAILABLE, with the reason, if there is no device of the types that the plugin can use. */
tfp_code find_devices(cl_device_type types, struct settings *found, tfp_status *status);
/* The device's name, its platform's, and its driver's version. */
void describe_device(cl_device_id id, char *text, size_t size);

/* Builds one entry point of functions.cl, or takes it from the cache. */
tfp_code build_kernel(const struct device *device, int32_t entry, cl_kernel *kernel,
                      tfp_status *status);

#endif
