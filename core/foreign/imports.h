/* What a shared library expects of TensorFlow's, as its file tells before it is mapped. */
#ifndef CORE_FOREIGN_IMPORTS_H
#define CORE_FOREIGN_IMPORTS_H

#include <stdbool.h>

struct imports {
  /* It names one of TensorFlow's libraries, or a function of the C API. */
  bool needs_tensorflow;
  /* The first C++ symbol that only TensorFlow would supply, perhaps cut short; or "". */
  char cxx_symbol[160];
  int error; /* an errno, if the file could not be read */
};

/* A file that cannot be understood imports nothing: the loader says what is wrong with it. */
struct imports imports_of(int file);

#endif
