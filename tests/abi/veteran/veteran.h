/* A plugin as a vendor would have written it for 0.1. It offers every kind of table and calls every
 * table of services. It sees only that release's headers, so it must never need a change. */
#ifndef TESTS_ABI_VETERAN_VETERAN_H
#define TESTS_ABI_VETERAN_VETERAN_H

#include <tf_plugin/device.h>
#include <tf_plugin/filesystem.h>
#include <tf_plugin/fusion.h>
#include <tf_plugin/gradient.h>
#include <tf_plugin/kernel.h>
#include <tf_plugin/pass.h>
#include <tf_plugin/plugin.h>
#include <tf_plugin/transport.h>
#include <tf_plugin/variable.h>
#include <tf_plugin/wrapper.h>

#define TRY(expression)                                                                            \
  do {                                                                                             \
    tfp_code try_code = (expression);                                                              \
    if (try_code != TFP_OK) {                                                                      \
      return try_code;                                                                             \
    }                                                                                              \
  } while (0)

extern const tfp_host *host;
/* From the config. */
extern int64_t factor;

const tfp_op *op_at(uint32_t index);
const tfp_kernel *kernel_at(uint32_t index);
const tfp_gradient *gradient_at(uint32_t index);
const tfp_fusion *fusion_at(uint32_t index);
const tfp_pass *pass_at(uint32_t index);
const tfp_device_driver *driver_at(uint32_t index);
const tfp_wrapper *wrapper_at(uint32_t index);
const tfp_filesystem *filesystem_at(uint32_t index);
const tfp_transport *transport_at(uint32_t index);

#endif
