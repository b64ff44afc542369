/* The real library that PJRT_LIBRARY names, and modules for it. */
#ifndef TESTS_PJRT_XLA_H
#define TESTS_PJRT_XLA_H

#include "support/support.h"

enum { SKIPPED = 77 };

/* Turns the plugin on, with two devices and more lines of config. It loads `stand_in` unless that
 * is NULL. False, with the reason printed, if there is no real library. */
bool enable_pjrt(const char *stand_in, const char *more);

/* StableHLO for a main(ARGUMENTS) whose body ends by making %r, of type `result`. */
const char *module_text(const char *arguments, const char *body, const char *result);
/* %r = a * a + b, for tensors of the type. */
const char *square_plus(const char *type);

/* The attributes of an XlaCallModule with one output. */
#define MODULE(text, dtype, shape)                                                                 \
  ATTR_INT("version", 9), ATTR_STRING("module", text), ATTR_TYPES("Tout", dtype),                  \
      ATTR_SHAPES("Sout", shape)

/* How many modules were compiled since the last call. */
int count_compilations(void);

#endif
