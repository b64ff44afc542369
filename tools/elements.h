/* Tensors' elements, one at a time. */
#ifndef TOOLS_ELEMENTS_H
#define TOOLS_ELEMENTS_H

#include "failure.h"

/* No tensor or signature has more dimensions. */
enum { MAX_RANK = 254 };

/* NumPy's letter for how the type is stored: b, i, u, f, c or S; 0 if it has none. */
char type_kind(TF_DataType dtype);
/* The ordinary type of that letter and size in bytes; 0 if there is none. */
TF_DataType type_of_kind(char kind, size_t size);

/* By flat index, in which a complex element counts as two. Not for strings. */
double number_at(const TF_Tensor *tensor, int64_t index);

/* These two are false, and store nothing, if the type cannot hold the value. A floating-point type
 * rounds. */
bool set_number(TF_Tensor *tensor, int64_t index, double value);
bool set_integer(TF_Tensor *tensor, int64_t index, int64_t value);

/* Copies the bytes. */
bool set_string(TF_Tensor *tensor, int64_t index, const char *bytes, size_t size,
                TF_Status *status);

/* Zeros, or empty strings. */
TF_Tensor *new_tensor(TF_DataType dtype, int rank, const int64_t *dims, TF_Status *status);

#endif
