/* What a complete group computes. */
#ifndef PLUGINS_COLLECTIVE_EXCHANGE_H
#define PLUGINS_COLLECTIVE_EXCHANGE_H

#include "collective/group.h"

/* Fills each member's output from `count` elements of the inputs, starting at `first`. The members
 * agree with each other and are listed by rank. */
void exchange(const struct member *members, int64_t first, int64_t count);

#endif
