#include "opencl/opencl.h"

#define ERROR(name, code)                                                                          \
  { name, code, #name }

static const struct {
  cl_int result;
  tfp_code code;
  const char *name;
} errors[] = {
    ERROR(CL_MEM_OBJECT_ALLOCATION_FAILURE, TFP_RESOURCE_EXHAUSTED),
    ERROR(CL_OUT_OF_RESOURCES, TFP_RESOURCE_EXHAUSTED),
    ERROR(CL_OUT_OF_HOST_MEMORY, TFP_RESOURCE_EXHAUSTED),
    ERROR(CL_INVALID_BUFFER_SIZE, TFP_RESOURCE_EXHAUSTED),
    ERROR(CL_INVALID_CONTEXT, TFP_INVALID_ARGUMENT),
    ERROR(CL_INVALID_MEM_OBJECT, TFP_INVALID_ARGUMENT),
    ERROR(CL_DEVICE_NOT_AVAILABLE, TFP_UNAVAILABLE),
    ERROR(CL_COMPILER_NOT_AVAILABLE, TFP_UNAVAILABLE),
    ERROR(CL_BUILD_PROGRAM_FAILURE, TFP_INTERNAL),
    ERROR(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, TFP_INTERNAL),
    ERROR(CL_INVALID_WORK_GROUP_SIZE, TFP_UNIMPLEMENTED),
};

tfp_code check_cl(cl_int result, const char *what, tfp_status *status) {
  if (result == CL_SUCCESS) {
    return TFP_OK;
  }
  for (size_t i = 0; i < COUNT_OF(errors); i++) {
    if (errors[i].result == result) {
      return FAIL(status, errors[i].code, "OpenCL cannot %s: %s", what, errors[i].name);
    }
  }
  return FAIL(status, TFP_INTERNAL, "OpenCL cannot %s: error %d", what, result);
}
