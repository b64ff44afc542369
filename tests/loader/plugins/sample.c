/* A well-behaved plugin with ops, kernels, patterns and a device, built under two names. It appends
 * what happens to it to the file $SAMPLE_DIARY, and its options make it fail. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tf_plugin/device.h>
#include <tf_plugin/filesystem.h>
#include <tf_plugin/fusion.h>
#include <tf_plugin/kernel.h>
#include <tf_plugin/plugin.h>

#define UNUSED __attribute__((unused))

static void note(const char *event) {
  const char *path = getenv("SAMPLE_DIARY");
  FILE *diary = path == NULL ? NULL : fopen(path, "a");
  if (diary != NULL) {
    fprintf(diary, "%s.%s ", NAME, event);
    fclose(diary);
  }
}

__attribute__((constructor)) static void construct(void) {
  note("constructor");
}

static tfp_code probe(const tfp_host *host, const tfp_options *options, tfp_status *status) {
  note("probe");
  int32_t has_hardware = 1;
  tfp_code code = host->option_bool(options, "hardware", &has_hardware, status);
  return code != TFP_OK || has_hardware ? code
                                        : host->fail(status, TFP_UNAVAILABLE, "no card found");
}

static tfp_code init(const tfp_host *host, const tfp_options *options, tfp_status *status) {
  note("init");
  const char *greeting = host->option(options, "greeting");
  if (greeting != NULL) {
    note(greeting);
  }
  const char *forbidden_read = host->option(options, "read");
  if (forbidden_read != NULL) {
    uint32_t flags = 0;
    return host->file->abilities(forbidden_read, &flags, status);
  }
  int64_t code = TFP_OK;
  tfp_code parsed = host->option_int(options, "init_code", 0, TFP_UNAUTHENTICATED, &code, status);
  return parsed != TFP_OK ? parsed : (tfp_code)code;
}

static tfp_code run(UNUSED tfp_call *call) {
  return TFP_OK;
}

static const tfp_op *op_at(uint32_t index) {
  static const tfp_op ops[] = {
      {TFP_OP_SIZE, "Shared", .data = NAME},
      {TFP_OP_SIZE, "Only_" NAME, .data = NAME},
  };
  return index < 2 ? &ops[index] : NULL;
}

static const tfp_kernel *kernel_at(uint32_t index) {
  static const tfp_kernel kernels[] = {
      {TFP_KERNEL_SIZE, "Shared", "CPU", .data = NAME "1", .run = run},
      {TFP_KERNEL_SIZE, "Shared", "CPU", .data = NAME "2", .run = run},
  };
  return index < 2 ? &kernels[index] : NULL;
}

static tfp_code rewrite(UNUSED tfp_graph *graph, UNUSED tfp_node *root, UNUSED const void *data,
                        UNUSED tfp_status *status) {
  return TFP_OK;
}

static const tfp_fusion *fusion_at(uint32_t index) {
  static const tfp_fusion fusions[] = {
      {TFP_FUSION_SIZE, NAME ".late", "CPU", .stage = 20, .rewrite = rewrite},
      {TFP_FUSION_SIZE, NAME ".early", "CPU", .stage = 10, .rewrite = rewrite},
  };
  return index < 2 ? &fusions[index] : NULL;
}

static tfp_code count_devices(UNUSED int32_t requested, int32_t *count, UNUSED tfp_status *status) {
  *count = (int32_t)strlen(NAME);
  return TFP_OK;
}

static tfp_code open_device(UNUSED int32_t ordinal, void **device, UNUSED tfp_device_info *info,
                            UNUSED tfp_status *status) {
  *device = NULL;
  return TFP_OK;
}

static tfp_code allocate(UNUSED void *device, UNUSED void *stream, uint64_t size, void **memory,
                         UNUSED tfp_status *status) {
  return posix_memalign(memory, 64, size) == 0 ? TFP_OK : TFP_RESOURCE_EXHAUSTED;
}

static void deallocate(UNUSED void *device, UNUSED void *stream, void *memory,
                       UNUSED uint64_t size) {
  free(memory);
}

static const tfp_device_driver *driver_at(uint32_t index) {
  static const tfp_device_driver driver = {
      .struct_size = TFP_DEVICE_DRIVER_SIZE,
      .type = "SAMPLE",
      .flags = TFP_DEVICE_HOST_MEMORY,
      .count = count_devices,
      .open = open_device,
      .allocate = allocate,
      .deallocate = deallocate,
  };
  return index == 0 ? &driver : NULL;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      .struct_size = TFP_PLUGIN_SIZE,
      .abi_major = TFP_ABI_MAJOR,
      .abi_minor = TFP_ABI_MINOR,
      .name = NAME,
      .version = "1.2 \"beta\" ; #3",
      .flags = FLAGS,
      .probe = probe,
      .init = init,
      .op_at = op_at,
      .kernel_at = kernel_at,
      .fusion_at = fusion_at,
      .driver_at = driver_at,
  };
  return &descriptor;
}
