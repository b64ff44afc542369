/* Apart from support.h, since the real libtensorflow has no such models. */
#ifndef TESTS_SUPPORT_MODELS_H
#define TESTS_SUPPORT_MODELS_H

#include <tfplug.h>

/* For test_defer. */
static inline void close_model(void *model) {
  tfp_model_close(model);
}

#endif
