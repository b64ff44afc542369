/* A plugin with one sound op, and the fault that $FAULT names. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <tf_plugin/device.h>
#include <tf_plugin/filesystem.h>
#include <tf_plugin/fusion.h>
#include <tf_plugin/kernel.h>
#include <tf_plugin/plugin.h>

/* Fills a slot that the host must never get as far as calling. */
#define FILL(slot) ((slot) = (__typeof__(slot))(void (*)(void))abort)

static bool has(const char *fault) {
  const char *chosen = getenv("FAULT");
  return chosen != NULL && strcmp(chosen, fault) == 0;
}

static const tfp_op *op_at(uint32_t index) {
  static const tfp_op sound = {TFP_OP_SIZE, "Sound"};
  static const tfp_op misnamed = {TFP_OP_SIZE, "Two words"};
  if (index == 0 || has("endless")) {
    return &sound;
  }
  return index == 1 && has("op name") ? &misnamed : NULL;
}

static const tfp_kernel *kernel_at(uint32_t index) {
  static const tfp_kernel kernel = {TFP_KERNEL_SIZE, "Sound", "CPU"};
  return index == 0 && has("kernel") ? &kernel : NULL;
}

static const tfp_fusion *fusion_at(uint32_t index) {
  static const tfp_fusion fusion = {TFP_FUSION_SIZE, "pattern", "CPU"};
  return index == 0 && has("fusion") ? &fusion : NULL;
}

static const tfp_device_driver *driver_at(uint32_t index) {
  static tfp_device_driver driver = {TFP_DEVICE_DRIVER_SIZE, "FAULTY"};
  driver.flags = has("copies") ? 0 : TFP_DEVICE_HOST_MEMORY;
  FILL(driver.count);
  FILL(driver.open);
  FILL(driver.allocate);
  FILL(driver.deallocate);
  if (has("streams")) {
    FILL(driver.stream_create);
  }
  if (has("short driver")) {
    driver.struct_size = TFP_SIZE_THROUGH(tfp_device_driver, allocate);
  }
  return index == 0 ? &driver : NULL;
}

static const tfp_filesystem *filesystem_at(uint32_t index) {
  static tfp_filesystem filesystem = {TFP_FILESYSTEM_SIZE};
  filesystem.scheme = has("scheme") ? "Faulty" : "faulty";
  FILL(filesystem.stat);
  FILL(filesystem.reader_open);
  FILL(filesystem.reader_read);
  FILL(filesystem.reader_close);
  if (has("writer")) {
    FILL(filesystem.writer_open);
  }
  return index == 0 ? &filesystem : NULL;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static tfp_plugin descriptor = {
      .op_at = op_at,
      .kernel_at = kernel_at,
      .fusion_at = fusion_at,
      .driver_at = driver_at,
      .filesystem_at = filesystem_at,
  };
  descriptor.struct_size = has("unsized") ? 0 : TFP_PLUGIN_SIZE;
  descriptor.abi_major = TFP_ABI_MAJOR + has("later major");
  descriptor.name = has("other name") ? "impostor" : "faulty";
  descriptor.version = has("version") ? NULL : "1";
  if (getenv("FAULT") != NULL) {
    FILL(descriptor.init);
  }
  return has("null") ? NULL : &descriptor;
}
