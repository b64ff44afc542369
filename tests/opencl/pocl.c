#include "opencl/pocl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void free_list(void *list) {
  tfp_list_free(list);
}

const tfp_device_summary *opencl_summary(void) {
  TF_Status *status = test_status();
  const tfp_device_summary *const *devices = tfp_list_devices(status);
  assert_ok(status);
  test_defer(free_list, (void *)devices);
  while (*devices != NULL && strcmp((*devices)->type, "OPENCL") != 0) {
    devices++;
  }
  return *devices;
}

bool enable_opencl(const char *more) {
  const char *path = path_in(temp_folder(), "tfplug.conf");
  const char *config = test_format("[plugin.opencl]\nenabled = yes\n%s", more);
  write_whole_file(path, config, strlen(config));
  setenv("TFPLUG_CONFIG", path, 1);
  bool is_there = opencl_summary() != NULL;
  if (!is_there) {
    puts("skipped: there is no OpenCL device; install pocl-opencl-icd");
  }
  test_release();
  return is_there;
}
