/* Failures that say nothing about the config or a plugin, so that the loader must try again. */
#ifndef CORE_LOADER_PASSING_H
#define CORE_LOADER_PASSING_H

#include <errno.h>
#include <stdbool.h>
#include <tf_plugin/base.h>

static inline bool is_passing(tfp_code code) {
  return code == TFP_RESOURCE_EXHAUSTED || code == TFP_UNAVAILABLE;
}

static inline tfp_code code_of_errno(int error) {
  if (error == ENOMEM || error == EMFILE || error == ENFILE) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  return error == EIO || error == ESTALE || error == ETIMEDOUT ? TFP_UNAVAILABLE
                                                               : TFP_FAILED_PRECONDITION;
}

#endif
