#include "api/list.h"

#include <stdlib.h>
#include <string.h>
#include <tfplug.h>

struct api_list *api_list_new(size_t count) {
  return calloc(1, sizeof(struct api_list) + (count + 1) * sizeof(void *));
}

void tfp_list_free(const void *list) {
  if (list != NULL) {
    struct api_list *whole =
        (struct api_list *)((const char *)list - offsetof(struct api_list, items));
    arena_free(&whole->arena);
    free(whole);
  }
}

const void *api_list_finish(struct api_list *list, size_t count, tfp_status *status) {
  bool complete = list != NULL;
  for (size_t i = 0; complete && i < count; i++) {
    complete = list->items[i] != NULL;
  }
  if (!complete) {
    tfp_list_free(list != NULL ? list->items : NULL);
    status_no_memory(status);
    return NULL;
  }
  return list->items;
}

const void *api_list_adopt(bool is_whole, struct arena *arena, const void *items, size_t count,
                           tfp_status *status) {
  struct api_list *list = is_whole ? api_list_new(count) : NULL;
  if (list == NULL) {
    arena_free(arena);
  } else {
    list->arena = *arena;
  }
  *arena = (struct arena){0};
  if (list != NULL && count > 0) {
    memcpy(list->items, items, count * sizeof(void *));
  }
  return api_list_finish(list, count, status);
}
