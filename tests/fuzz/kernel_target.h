/* What the kernel target covers. */
#ifndef TESTS_FUZZ_KERNEL_TARGET_H
#define TESTS_FUZZ_KERNEL_TARGET_H

#include "fuzz/fuzz.h"

/* Adds its seeds, and names each op with a kernel that none of them runs to the end. Returns how
 * many ops they do run. */
size_t add_kernel_seeds(struct seeds *seeds, struct text *missed);

#endif
