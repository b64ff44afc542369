/* The opencl plugin's descriptor and options. */
#include "opencl/opencl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_MEBIBYTES (INT64_C(1) << 30)

const char accelerator_type[] = "OPENCL";
struct settings settings;

static const tfp_option *option_at(uint32_t index) {
  static const tfp_option options[] = {
      {TFP_OPTION_SIZE, "kind", "Which OpenCL devices to offer", "any", TFP_OPTION_CHOICE,
       .choices = "any gpu accelerator cpu"},
      {TFP_OPTION_SIZE, "memory_limit_mb", "The most memory to hold on each device, in MiB",
       "all of it", TFP_OPTION_INT, .lowest = 1, .highest = MOST_MEBIBYTES},
      {TFP_OPTION_SIZE, "cache", "Whether to keep compiled programs on disk", "yes",
       TFP_OPTION_BOOL},
      {TFP_OPTION_SIZE, "cache_dir", "The absolute path of the folder for them",
       "$XDG_CACHE_HOME/tfplug/opencl"},
  };
  return index < COUNT_OF(options) ? &options[index] : NULL;
}

static cl_device_type wanted_types(const tfp_options *options) {
  static const struct {
    const char *name;
    cl_device_type type;
  } kinds[] = {{"gpu", CL_DEVICE_TYPE_GPU},
               {"accelerator", CL_DEVICE_TYPE_ACCELERATOR},
               {"cpu", CL_DEVICE_TYPE_CPU}};
  const char *kind = host->option(options, "kind");
  for (size_t i = 0; kind != NULL && i < COUNT_OF(kinds); i++) {
    if (same_word(kind, kinds[i].name)) {
      return kinds[i].type;
    }
  }
  return CL_DEVICE_TYPE_ALL;
}

static bool is_absolute(const char *path) {
  return path != NULL && path[0] == '/';
}

static tfp_code choose_cache(const tfp_options *options, tfp_status *status) {
  int32_t caches = true;
  TRY(host->option_bool(options, "cache", &caches, status));
  const char *given = host->option(options, "cache_dir");
  if (given != NULL && !is_absolute(given)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "cache_dir must be an absolute path, not '%s'",
                given);
  }
  const char *const choices[][2] = {{given, ""},
                                    {secure_getenv("XDG_CACHE_HOME"), "/tfplug/opencl"},
                                    {secure_getenv("HOME"), "/.cache/tfplug/opencl"}};
  for (size_t i = 0; caches && i < COUNT_OF(choices); i++) {
    if (is_absolute(choices[i][0])) {
      return asprintf(&settings.cache, "%s%s", choices[i][0], choices[i][1]) < 0 ? no_memory(status)
                                                                                 : TFP_OK;
    }
  }
  return TFP_OK;
}

static tfp_code probe(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  host = services;
  return find_devices(wanted_types(options), &(struct settings){0}, status);
}

static tfp_code init(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  host = services;
  int64_t mebibytes = 0;
  TRY(host->option_int(options, "memory_limit_mb", 1, MOST_MEBIBYTES, &mebibytes, status));
  settings.memory_limit = (uint64_t)mebibytes << 20;
  TRY(find_devices(wanted_types(options), &settings, status));
  return choose_cache(options, status);
}

static const tfp_device_driver *driver_at(uint32_t index) {
  return index == 0 ? &accelerator_driver : NULL;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      BUNDLED_PLUGIN("opencl"),
      .probe = probe,
      .init = init,
      .kernel_at = accelerator_kernel_at,
      .fusion_at = accelerator_fusion_at,
      .driver_at = driver_at,
      .option_at = option_at,
  };
  return &descriptor;
}
