/* XlaCallModule, which runs the StableHLO that jax2tf exports. */
#ifndef PLUGINS_PJRT_CALL_MODULE_H
#define PLUGINS_PJRT_CALL_MODULE_H

#include "sdk/sdk.h"

extern const tfp_op call_module_op;
extern const tfp_kernel call_module_kernel;

#endif
