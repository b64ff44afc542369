/* Paddings, which the padding ops and the block ops read alike. */
#ifndef PLUGINS_CPU_ARRAY_PAD_H
#define PLUGINS_CPU_ARRAY_PAD_H

#include "cpu/array/mover.h"

/* Reads a matrix [rows, 2] of sizes before and after, and merges its height into `*rows`. */
tfp_code read_margins(struct mover *mover, int32_t input, const char *what, int64_t *rows,
                      struct ints *margins);

#endif
