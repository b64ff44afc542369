/* The lists that tfp_list_free frees. */
#ifndef CORE_API_LIST_H
#define CORE_API_LIST_H

#include "base/arena.h"
#include "base/status.h"

#include <stdbool.h>

/* A client sees only `items`, which lead into the arena or to what lasts as long as the process. */
struct api_list {
  struct arena arena;
  const void *items[];
};

/* NULL if memory ran out. */
struct api_list *api_list_new(size_t count);
/* The items, unless memory ran out before the list or all `count` of them were made. */
const void *api_list_finish(struct api_list *list, size_t count, tfp_status *status);

/* A list of `count` pointers that takes over the arena, leaving it empty. NULL, with the status
 * set, if memory runs out now or did before, as `is_whole` says. */
const void *api_list_adopt(bool is_whole, struct arena *arena, const void *items, size_t count,
                           tfp_status *status);

#endif
