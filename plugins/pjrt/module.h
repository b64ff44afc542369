/* A StableHLO module, and what compiling it for some inputs gives. */
#ifndef PLUGINS_PJRT_MODULE_H
#define PLUGINS_PJRT_MODULE_H

#include "pjrt/driver.h"

enum { DIGEST_SIZE = 32, NO_PLATFORM_INDEX = -1 };

struct module {
  tfp_bytes code;
  unsigned char digest[DIGEST_SIZE];
  /* Which of several platforms this is. The module takes that as its first argument. */
  int32_t platform_index;
  bool uses_shardy;
};

struct executable {
  pjrt_executable *native;
  pjrt_buffer *platform_index; /* or NULL */
  size_t output_count;
};

/* For the call's device, and the types and shapes of its inputs. A failure leaves it zeroed. */
tfp_code module_compile(const struct module *module, tfp_call *call, struct executable *executable);
/* The library keeps what pending work needs. Accepts a zeroed one. */
void executable_free(struct executable *executable);

#endif
