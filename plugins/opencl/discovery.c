/* Finds the machine's OpenCL devices. */
#include "opencl/opencl.h"

#include <stdio.h>
#include <string.h>

enum { MOST_PLATFORMS = 16 };

static void read_text(cl_device_id id, cl_device_info which, char text[TEXT_SIZE]) {
  if (clGetDeviceInfo(id, which, TEXT_SIZE, text, NULL) != CL_SUCCESS) {
    text[0] = '\0';
  }
}

void describe_device(cl_device_id id, char *text, size_t size) {
  char name[TEXT_SIZE];
  char version[TEXT_SIZE];
  char platform_name[TEXT_SIZE] = "";
  cl_platform_id platform = NULL;
  read_text(id, CL_DEVICE_NAME, name);
  read_text(id, CL_DRIVER_VERSION, version);
  clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL);
  (void)snprintf(text, size, "%.200s (%.200s %.200s)", name, platform_name, version);
}

static bool is_usable(cl_device_id id) {
  static const char lowest[] = "OpenCL 1.2";
  char version[TEXT_SIZE];
  char profile[TEXT_SIZE];
  cl_bool compiles = CL_FALSE;
  size_t group_size = 0;
  read_text(id, CL_DEVICE_VERSION, version);
  read_text(id, CL_DEVICE_PROFILE, profile);
  clGetDeviceInfo(id, CL_DEVICE_COMPILER_AVAILABLE, sizeof compiles, &compiles, NULL);
  clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof group_size, &group_size, NULL);
  return strcmp(version, lowest) >= 0 && strcmp(profile, "FULL_PROFILE") == 0 && compiles &&
         group_size >= GROUP_SIZE;
}

/* Returns how many devices of the types the platform has, usable or not. */
static cl_uint add_devices(cl_platform_id platform, cl_device_type types, struct settings *found) {
  cl_device_id ids[MOST_DEVICES];
  cl_uint count = 0;
  if (clGetDeviceIDs(platform, types, MOST_DEVICES, ids, &count) != CL_SUCCESS) {
    return 0;
  }
  for (cl_uint i = 0; i < count && i < MOST_DEVICES && found->count < MOST_DEVICES; i++) {
    if (is_usable(ids[i])) {
      found->ids[found->count++] = ids[i];
    }
  }
  return count;
}

tfp_code find_devices(cl_device_type types, struct settings *found, tfp_status *status) {
  static const cl_device_type order[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR,
                                         CL_DEVICE_TYPE_CPU};
  cl_platform_id platforms[MOST_PLATFORMS];
  cl_uint count = 0;
  if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &count) != CL_SUCCESS || count == 0) {
    return FAIL(status, TFP_UNAVAILABLE,
                "there is no OpenCL driver; install your device's, or pocl-opencl-icd");
  }
  cl_uint seen = 0;
  found->count = 0;
  for (size_t i = 0; i < COUNT_OF(order); i++) {
    for (cl_uint p = 0; (types & order[i]) != 0 && p < count && p < MOST_PLATFORMS; p++) {
      seen += add_devices(platforms[p], order[i], found);
    }
  }
  if (seen == 0) {
    return FAIL(status, TFP_UNAVAILABLE, "the OpenCL drivers offer no device%s",
                types == CL_DEVICE_TYPE_ALL ? "" : " of the kind that the key 'kind' asks for");
  }
  if (found->count == 0) {
    return FAIL(status, TFP_UNAVAILABLE,
                "no device has the full profile of OpenCL 1.2, a compiler and groups of %d items",
                GROUP_SIZE);
  }
  return TFP_OK;
}
