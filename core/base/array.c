#include "base/array.h"

#include <stdlib.h>
#include <string.h>

bool array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size) {
  if (needed <= *capacity) {
    return true;
  }
  size_t doubled = *capacity < 4 ? 4 : *capacity * 2;
  size_t grown = doubled < needed ? needed : doubled;
  void *elements = NULL;
  memcpy(&elements, items, sizeof elements);
  elements = reallocarray(elements, grown, item_size);
  if (elements == NULL) {
    return false;
  }
  memcpy(items, &elements, sizeof elements);
  *capacity = grown;
  return true;
}
