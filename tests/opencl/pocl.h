/* Starts a test program on the machine's OpenCL driver. */
#ifndef TESTS_OPENCL_POCL_H
#define TESTS_OPENCL_POCL_H

#include "support/support.h"

#include <tfplug.h>

#define OPENCL_0 "/device:OPENCL:0"
enum { SKIPPED = 77 };

/* Enables the plugin, with `more` after its key `enabled`. False if there is no device. */
bool enable_opencl(const char *more);
/* Until the test ends. NULL if there is none. */
const tfp_device_summary *opencl_summary(void);

#endif
