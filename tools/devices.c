/* tfplug devices */
#include "command.h"

#include <inttypes.h>
#include <stdio.h>

static bool list_devices(const struct arguments *arguments, TF_Status *status) {
  (void)arguments;
  const tfp_device_summary *const *devices = tfp_list_devices(status);
  if (devices == NULL) {
    return false;
  }
  for (size_t i = 0; devices[i] != NULL; i++) {
    printf("%s  %s", devices[i]->name, devices[i]->description);
    if (devices[i]->memory_bytes > 0) {
      printf(", %" PRIu64 " MiB", devices[i]->memory_bytes >> 20);
    }
    putchar('\n');
  }
  tfp_list_free(devices);
  return true;
}

const struct command devices_command = {
    .name = "devices",
    .summary = "List the devices",
    .run = list_devices,
};
