/* Growable arrays. */
#ifndef CORE_BASE_ARRAY_H
#define CORE_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Zero is an empty array; free(items) ends it. Growing moves the items. */
#define ARRAY_OF(...)                                                                              \
  struct {                                                                                         \
    __VA_ARGS__ *items;                                                                            \
    size_t count;                                                                                  \
    size_t capacity;                                                                               \
  }

/* Appends to the ARRAY_OF at `array`, which is evaluated several times. False if memory ran out. */
#define ARRAY_PUSH(array, ...)                                                                     \
  (array_reserve(&(array)->items, &(array)->capacity, (array)->count + 1,                          \
                 sizeof *(array)->items) &&                                                        \
   ((array)->items[(array)->count++] = (__VA_ARGS__), true))

/* `items` is the address of the pointer to the elements. */
bool array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);

#endif
