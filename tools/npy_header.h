/* What precedes the elements in a .npy file. */
#ifndef TOOLS_NPY_HEADER_H
#define TOOLS_NPY_HEADER_H

#include "failure.h"

#include <stdio.h>

/* NumPy's own limit. */
enum { NPY_MAX_RANK = 64 };

struct npy_header {
  /* NumPy's letter: b, i, u, f or c for numbers, S for bytes and U for UTF-32. */
  char kind;
  size_t item_size;
  bool big_endian;
  bool fortran_order;
  int rank;
  int64_t dims[NPY_MAX_RANK];
  /* Only reading sets these. */
  TF_DataType dtype;
  size_t count;
};

/* Leaves the file at the first element. */
bool npy_header_read(FILE *file, struct npy_header *header, TF_Status *status);
void npy_header_write(FILE *file, const struct npy_header *header);

/* The failure of a short read. Returns false. */
bool npy_ended_early(FILE *file, TF_Status *status);

#endif
