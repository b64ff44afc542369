/* NumPy's .npy files. */
#ifndef TOOLS_NPY_H
#define TOOLS_NPY_H

#include "failure.h"

#include <stdio.h>

/* Takes format versions 1 to 3, either byte order and either element order. Unicode strings become
 * UTF-8. Memory grows with the bytes that arrive, never with what the header merely claims. */
TF_Tensor *npy_read(FILE *file, TF_Status *status);
/* The same, with the path in its messages. */
TF_Tensor *npy_load(const char *path, TF_Status *status);

/* Strings become byte strings, bfloat16 becomes float32, and quantized types plain integers. The
 * caller checks the file for errors. */
bool npy_write(FILE *file, const TF_Tensor *tensor, TF_Status *status);

#endif
