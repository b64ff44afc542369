#include "base/listeners.h"

#include <stdatomic.h>
#include <stdlib.h>

struct listener {
  void (*listen)(const char *text);
  struct listener *_Atomic next;
};

static struct listener *_Atomic first;

bool listeners_add(void (*listener)(const char *text)) {
  struct listener *added = calloc(1, sizeof *added);
  if (added == NULL) {
    return false;
  }
  added->listen = listener;
  struct listener *_Atomic *link = &first;
  for (struct listener *found = NULL; !atomic_compare_exchange_strong(link, &found, added);
       found = NULL) {
    link = &found->next;
  }
  return true;
}

int32_t listeners_tell(const char *text) {
  int32_t count = 0;
  for (const struct listener *each = first; each != NULL; each = each->next, count++) {
    each->listen(text);
  }
  return count;
}
