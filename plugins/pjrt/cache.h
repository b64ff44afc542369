/* The executables that were used last, by module, device, and types and shapes of inputs. */
#ifndef PLUGINS_PJRT_CACHE_H
#define PLUGINS_PJRT_CACHE_H

#include "pjrt/module.h"

/* Before the first use. At least 1. */
void cache_set_capacity(size_t executables);

/* Finds or compiles the executable for a call, for cache_release. Of threads that want the same
 * one, one compiles and the others wait. A failure is not remembered. */
tfp_code cache_acquire(const struct module *module, tfp_call *call,
                       const struct executable **executable);
void cache_release(const struct executable *executable);

#endif
