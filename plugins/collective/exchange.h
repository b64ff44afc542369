/* What a complete group computes. */
#ifndef PLUGINS_COLLECTIVE_EXCHANGE_H
#define PLUGINS_COLLECTIVE_EXCHANGE_H

#include "collective/group.h"

/* Fills each member's output from `count` elements of the inputs, starting at `first`. The members
 * agree with each other and are listed by rank. */
void exchange(const struct member *members, int64_t first, int64_t count);

/* The steps of a collective that spans ranks, each over the same `count` elements. */

/* The bytes of one element of a partial result, in which 16-bit types are float32. */
int64_t partial_size(const struct member *members);
/* Merges the members' inputs. */
void reduce_to_partial(const struct member *members, int64_t first, int64_t count, void *partial);
void merge_partials(const struct member *members, void *to, const void *from, int64_t count);
/* Fills each member's output from the merged partial results of the whole group. */
void finish_reduction(const struct member *members, int64_t first, int64_t count,
                      const void *total);
/* Copies elements into each member's output. */
void hand_out(const struct member *members, int64_t position, int64_t count, const void *elements);

#endif
