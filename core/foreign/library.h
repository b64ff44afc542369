/* Makes plugins of the libraries that were written to TensorFlow's C interfaces. */
#ifndef CORE_FOREIGN_LIBRARY_H
#define CORE_FOREIGN_LIBRARY_H

#include "loader/library.h"

extern const struct library_adapter foreign_adapter;

#endif
