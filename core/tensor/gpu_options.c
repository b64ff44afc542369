#include "tensor/gpu_options.h"

#include <stdlib.h>
#include <string.h>

static const char spaces[] = " \t\r\n";

static tfp_code add_visible(struct visible_devices *visible, long ordinal, const char *type,
                            int32_t present, tfp_status *status) {
  if (ordinal < 0 || ordinal >= present) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "GPUOptions.visible_device_list has %ld, but the %s devices go from 0 to %d",
                ordinal, type, present - 1);
  }
  for (int32_t i = 0; i < visible->count; i++) {
    if (visible->ordinals[i] == ordinal) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "GPUOptions.visible_device_list has %ld twice",
                  ordinal);
    }
  }
  if (visible->count == MOST_VISIBLE_DEVICES) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "GPUOptions.visible_device_list has more than %d devices", MOST_VISIBLE_DEVICES);
  }
  visible->ordinals[visible->count++] = (int32_t)ordinal;
  return TFP_OK;
}

static tfp_code read_list(const char *list, const char *type, int32_t present,
                          struct visible_devices *visible, tfp_status *status) {
  for (const char *next = list;;) {
    char *end = NULL;
    long ordinal = strtol(next, &end, 10);
    const char *after = end + strspn(end, spaces);
    if (end == next || (*after != ',' && *after != '\0')) {
      return FAIL(
          status, TFP_INVALID_ARGUMENT,
          "GPUOptions.visible_device_list is '%s'; give numbers between commas, as in '1,0'", list);
    }
    TRY(add_visible(visible, ordinal, type, present, status));
    if (*after == '\0') {
      return TFP_OK;
    }
    next = after + 1;
  }
}

tfp_code gpu_options_read(const struct gpu_options *options, const char *type, int32_t present,
                          struct visible_devices *visible, tfp_status *status) {
  visible->count = 0;
  if (options->has_virtual_devices) {
    return FAIL(status, TFP_UNIMPLEMENTED,
                "GPUOptions.experimental.virtual_devices is not supported; limit the memory with "
                "per_process_gpu_memory_fraction");
  }
  if (!(options->memory_fraction >= 0 && options->memory_fraction <= 1)) {
    return FAIL(status, options->memory_fraction > 1 ? TFP_UNIMPLEMENTED : TFP_INVALID_ARGUMENT,
                "GPUOptions.per_process_gpu_memory_fraction is %g; it must be from 0 to 1, since "
                "unified memory is not supported",
                options->memory_fraction);
  }
  const char *list = options->visible_device_list;
  return list == NULL || list[strspn(list, spaces)] == '\0'
             ? TFP_OK
             : read_list(list, type, present, visible, status);
}
